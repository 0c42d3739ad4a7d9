"""k-means, in single precision where that is enough."""

import numpy as np

from hardphase._runtime.jit import REORDER, kernel
from hardphase._runtime.limits import Deadline
from hardphase.methods.fixed_point import FixedPoint, iterate

#: Lloyd's steps end when at most this share of the points moves. A mere start need not converge.
CONVERGED, STEPS = 5e-4, 300
SETTLED, SETTLING_STEPS = 5e-3, 30
#: Single precision cannot rank the centres of groups that hold under this share of the variance.
TIGHT = 1e-3
#: Products of a point and a centre that are formed at once, to stay in the cache.
BATCH = 1 << 16


def k_means(
    points: np.ndarray, count: int, rng: np.random.Generator, starts: int, deadline: Deadline
) -> FixedPoint:
    """Of several runs of Lloyd's algorithm on centred points, the labels of least inertia."""

    def best_run(points: np.ndarray) -> FixedPoint:
        seeds = (
            spread_centres(points, count, rng)
            for run in range(starts)
            if not (run and deadline.passed)
        )
        runs = (_lloyd(points, centres, CONVERGED, STEPS, deadline) for centres in seeds)
        return min(runs, key=lambda run: inertia(points, run.state))

    rough = best_run(points.astype(np.float32))
    return best_run(points) if is_tight(points, rough.state) else rough


def is_tight(points: np.ndarray, labels: np.ndarray) -> bool:
    """Whether labels that were found in single precision may owe something to its rounding."""
    return bool(inertia(points, labels) < TIGHT * np.vdot(points, points))


def settle(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Labels after a few of Lloyd's steps from the centres; no group is empty."""
    return _lloyd(points, centres, SETTLED, SETTLING_STEPS).state


def group_means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean of each group 0, 1, 2, ...; zero for an empty one."""
    sizes = np.bincount(labels)
    sums = np.zeros((len(sizes), points.shape[1]))
    _add_rows(np.ascontiguousarray(points), labels.astype(np.intp).reshape(len(points)), sums)
    return sums / np.maximum(sizes, 1)[:, None]


def inertia(points: np.ndarray, labels: np.ndarray) -> float:
    """The k-means objective: the sum of squared distances to the groups' means."""
    points = np.ascontiguousarray(points)
    return _scatter(points, labels.astype(np.intp), group_means(points, labels))


def squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The number of each point's nearest centre."""
    centres = centres.astype(np.result_type(points, np.float32))
    labels, peaks = np.zeros(len(points), np.int32), np.full(len(points), -np.inf, centres.dtype)
    halves, size = squared_norms(centres) / 2, max(BATCH // len(centres), 256)
    for start in range(0, len(points), size):
        batch = slice(start, start + size)
        _highest(centres @ points[batch].T, halves, peaks[batch], labels[batch])
    return labels.astype(np.intp)


def spread_centres(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++ (@arthur2007)."""
    norms, tries = squared_norms(points), 2 + int(np.log(count))
    chosen, closest = [], np.full_like(norms, np.inf)
    candidates, columns = rng.integers(len(points), size=1), np.ascontiguousarray(points.T)
    for shares in np.sort(rng.random((count, tries))):
        distances = points[candidates] @ columns
        best = _closest_with_each(distances, norms, norms[candidates], closest)
        chosen.append(candidates[best])
        closest = distances[best]
        candidates = np.empty(tries, np.intp)
        _quantile_places(closest, shares, candidates)
    return points[chosen]


def _lloyd(
    points: np.ndarray,
    centres: np.ndarray,
    tolerance: float,
    steps: int,
    deadline: Deadline | None = None,
) -> FixedPoint:
    points = np.ascontiguousarray(points)

    def assign(means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels = nearest(points, means)
        sizes = np.bincount(labels, minlength=len(means))
        for empty in np.flatnonzero(sizes == 0):
            far = np.where(sizes[labels] > 1, squared_norms(points - means[labels]), -1).argmax()
            sizes[labels[far]] -= 1
            labels[far], sizes[empty] = empty, 1
        return labels, sizes[:, None]

    def step(labels: np.ndarray) -> tuple[np.ndarray, float]:
        following, counts = assign(sums / sizes)
        sizes[:] = counts
        return following, _move_rows(points, labels, following, sums) / len(points)

    first, sizes = assign(centres)
    sums = group_means(points, first) * sizes
    return iterate(step, first, tolerance=tolerance, max_steps=steps, deadline=deadline)


@kernel
def _add_rows(points: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(points)):
        total, point = sums[labels[i]], points[i]
        for j in range(len(point)):
            total[j] += point[j]


@kernel
def _move_rows(points: np.ndarray, before: np.ndarray, after: np.ndarray, sums: np.ndarray) -> int:
    """Mend the groups' sums for the points whose labels changed, and count those."""
    moved = 0
    for i in range(len(points)):
        if before[i] != after[i]:
            moved += 1
            for j in range(points.shape[1]):
                sums[before[i], j] -= points[i, j]
                sums[after[i], j] += points[i, j]
    return moved


@kernel(fastmath=REORDER)
def _scatter(points: np.ndarray, labels: np.ndarray, means: np.ndarray) -> float:
    total = 0.0
    for i in range(len(points)):
        mean, point = means[labels[i]], points[i]
        for j in range(len(point)):
            total += (point[j] - mean[j]) * (point[j] - mean[j])
    return total


@kernel
def _highest(scores: np.ndarray, costs: np.ndarray, peaks: np.ndarray, rows: np.ndarray) -> None:
    """For each column, the first row whose score most exceeds its cost, and by how much."""
    for k in range(scores.shape[0]):
        cost = costs[k]
        for i in range(scores.shape[1]):
            excess, peak, row = scores[k, i] - cost, peaks[i], rows[i]
            rows[i] = max(row, np.int32(k) if excess > peak else np.int32(0))
            peaks[i] = excess if excess > peak else peak


@kernel(fastmath=REORDER)
def _closest_with_each(
    products: np.ndarray, norms: np.ndarray, own_norms: np.ndarray, closest: np.ndarray
) -> int:
    """Turn each candidate's products into the squared distances that it leaves; name the best."""
    best, least, zero = 0, np.inf, norms.dtype.type(0)
    for k in range(len(products)):
        row, own, total = products[k], own_norms[k], 0.0
        for i in range(len(row)):
            row[i] = min(max(norms[i] + own - row[i] - row[i], zero), closest[i])
            total += row[i]
        if total < least:
            best, least = k, total
    return best


@kernel(fastmath=REORDER)
def _quantile_places(weights: np.ndarray, shares: np.ndarray, places: np.ndarray) -> None:
    """Where the running sum of the weights passes each of these rising shares of their total."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
    place, passed = 0, np.float64(weights[0])
    for k in range(len(shares)):
        while passed <= shares[k] * total and place < len(weights) - 1:
            place += 1
            passed += weights[place]
        places[k] = place
