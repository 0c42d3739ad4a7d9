"""First partitions for EM: k-means, in each of the scalings that can suit a table."""

import bisect
from collections.abc import Iterator

import numpy as np

from hardphase.methods.cluster.kmeans import (
    group_means,
    inertia,
    settle,
    spread_centres,
    squared_norms,
)
from hardphase.methods.tables.units import standardised
from hardphase.methods.tables.whitening import principal_axes, principal_components
from hardphase.problems.mixture.cloud import count_distinct

#: Restarts are added until rows x columns x groups x restarts reaches this.
RESTART_WORK, RESTARTS = 10_000_000, 5
#: They end sooner if the two least inertias are within this factor: the best was found twice.
AGREEING = 1.001
#: Up to this many columns, k-means needs no projection and can search whitened points.
FEW_COLUMNS = 16
#: Up to this many groups, one start looks for groups of a few points.
FEW_GROUPS, FEW_POINTS = 5, 5


def first_partitions(
    points: np.ndarray, groups: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """A partition for each scaling, and one that favours small groups."""
    for view in _scalings(points):
        yield partition(view, groups, rng, RESTARTS)
    if 1 < groups <= FEW_GROUPS:
        yield _merged_k_means(_reduced(points, 2 * groups + 4), groups, rng, small_groups=True)


def _scalings(points: np.ndarray) -> Iterator[np.ndarray]:
    """The points as they are, with the columns' units removed, and whitened."""
    yield points
    rows, dim = points.shape
    # Dividing by sqrt(m4 / m2), not by the deviation, keeps columns of rare events from dominating.
    squares, units = standardised(points)
    squares *= squares
    widths = np.where(units > 0, units * np.sqrt(squared_norms(squares.T) / rows), 1)
    if np.log(widths).std() > 0.1:
        yield points / widths
    if 1 < dim <= min(FEW_COLUMNS, rows // 20):
        yield principal_components(points / widths).points


def partition(points: np.ndarray, groups: int, rng: np.random.Generator, most: int) -> np.ndarray:
    """The best of up to `most` runs of k-means, on the leading principal axes if there are many."""
    if groups == 1:
        return np.zeros(len(points), dtype=int)
    points = _reduced(points, groups)
    restarts = int(np.clip(RESTART_WORK // (points.size * groups), 1, most))
    runs: list[tuple[float, np.ndarray]] = []
    while len(runs) < restarts and not (len(runs) > 1 and runs[1][0] <= AGREEING * runs[0][0]):
        labels = _merged_k_means(points, groups, rng)
        bisect.insort(runs, (inertia(points, labels), labels), key=lambda run: run[0])
    return runs[0][1]


def projected(points: np.ndarray, groups: int) -> np.ndarray:
    """Centred points on as many principal axes as the groups' means can span."""
    if not 1 < groups <= points.shape[1]:
        return points
    scores = points @ principal_axes(points, groups - 1)[1]
    return scores if count_distinct(scores, groups) == groups else points


def _reduced(points: np.ndarray, groups: int) -> np.ndarray:
    return projected(points, groups) if points.shape[1] > FEW_COLUMNS else points


def _merged_k_means(
    points: np.ndarray, groups: int, rng: np.random.Generator, small_groups: bool = False
) -> np.ndarray:
    """k-means with spare centres, merged by Ward's rule; it seldom leaves a cluster without one.

    That rule would sooner halve a large group than keep a small one. With `small_groups` there
    are more centres, and sizes beyond a few points do not count.
    """
    spare = count_distinct(points, 2 * groups + 8 if small_groups else groups + groups // 2 + 1)
    labels = settle(points, spread_centres(points, spare, rng))
    centres, sizes = group_means(points, labels), np.bincount(labels).astype(float)
    while len(centres) > groups:
        lengths = squared_norms(centres)
        slack = 1 / (np.minimum(sizes, FEW_POINTS) if small_groups else sizes)
        costs = (lengths + lengths[:, None] - 2 * centres @ centres.T) / (slack + slack[:, None])
        np.fill_diagonal(costs, np.inf)
        pair = list(np.unravel_index(costs.argmin(), costs.shape))
        centres[pair[0]] = sizes[pair] @ centres[pair] / sizes[pair].sum()
        sizes[pair[0]] = sizes[pair].sum()
        centres, sizes = np.delete(centres, pair[1], axis=0), np.delete(sizes, pair[1])
    return settle(points, centres)
