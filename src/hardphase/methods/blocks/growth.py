"""Improving a set of rows by the sums over it: at one size, or at the size that the data favour."""

import math

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase.errors import InputError
from hardphase.methods.matrices.moments import Moments, off_diagonal_moments
from hardphase.methods.ranking import top_k

CLEAN_UP_ROUNDS = 30


def require_size(matrix: np.ndarray, size: int, name: str = "k") -> None:
    """Refuse a support that is not smaller than the matrix."""
    if size >= len(matrix):
        raise InputError(f"{name} must be below the number of rows, {len(matrix)}, not {size}.")


def block_sum(matrix: np.ndarray, support: np.ndarray) -> float:
    """1_S^T Y 1_S."""
    rows = np.asarray(support, dtype=np.int64)
    return float(matrix[rows[:, None], rows].sum(dtype=float))


def truncated_power(matrix: np.ndarray, scores: np.ndarray, k: int) -> np.ndarray:
    """From the k highest scores, move to the k rows with the highest sums over the present set.

    This is the truncated power method on 0/1 vectors. It ends when the block's sum no longer
    rises. A round costs O(n) for each row that joins or leaves.
    """
    return boost(matrix, top_k(scores, k), k) if k > 1 else top_k(matrix.diagonal(), k)


def boost(matrix: np.ndarray, seed: np.ndarray, k: int) -> np.ndarray:
    """Grow or shrink a few good rows to k, by the sums over them and the truncated power method.

    A set at most doubles at a time, since its best candidates are likelier to be right.
    """
    if k < 2:
        return top_k(matrix.diagonal(), k)
    return np.flatnonzero(_boost(matrix, _mask(matrix, seed), min(k, len(matrix))))


def resize_support(
    matrix: np.ndarray, support: np.ndarray, moments: Moments | None = None
) -> tuple[np.ndarray, float]:
    """Let a set grow or shrink to the size that the data favour; return it with its evidence.

    The evidence of a set of k rows is the log-likelihood ratio of "its pairs are raised", at the
    best mean, offset and noise level, less log C(n, k). It is negative for sets that noise alone
    explains. Each round ranks the rows by their means over the set, and takes the best head of
    that list.
    """
    n, (centre, deviation) = len(matrix), moments or off_diagonal_moments(matrix)
    if n < 3 or deviation == 0 or len(support) == 0:
        return support, -math.inf
    best, record = _mask(matrix, support), -math.inf
    inside, sums = np.zeros(n, bool), np.zeros(n)
    for _ in range(CLEAN_UP_ROUNDS):
        head = np.zeros(n, bool)
        evidence = _best_head(matrix, inside, sums, best, float(centre), float(deviation), head)
        if not evidence > record + 1e-6:
            break
        best, record = head, evidence
    return best.nonzero()[0], record


def log_likelihood_ratio(matrix: np.ndarray, support: np.ndarray, moments: Moments) -> float:
    """Of "this set's pairs are raised", at the best mean, offset and noise level."""
    within, pairs = math.comb(len(support), 2), math.comb(len(matrix), 2)
    if not (0 < within < pairs and moments[1]):
        return 0.0
    mean = off_diagonal_moments(matrix[np.ix_(support, support)])[0]
    return _log_likelihood_ratio(
        within * (mean - moments[0]) / moments[1], 1.0 * within, 1.0 * pairs
    )


@kernel
def _log_likelihood_ratio(total: float, within: float, pairs: float) -> float:
    """For standardised entries, of which `within` among `pairs` add up to `total`."""
    explained = max(total, 0) ** 2 / (within * (pairs - within))
    return -pairs / 2 * math.log1p(-min(explained, 1 - 1e-12))


def _mask(matrix: np.ndarray, support: np.ndarray) -> np.ndarray:
    inside = np.zeros(len(matrix), bool)
    inside[support] = True
    return inside


@kernel
def _boost(matrix: np.ndarray, best: np.ndarray, k: int) -> np.ndarray:
    inside, sums = np.zeros(len(matrix), np.bool_), np.zeros(len(matrix))
    while True:
        size = _move(matrix, inside, sums, best)
        if size != k:
            scores = _means(inside, sums, size)
            for i in range(len(matrix) if size < k else 0):
                scores[i] = math.inf if inside[i] else sums[i]
            size = min(max(2 * size, 2), k)
            best = _members(_ranking(scores, size), len(matrix))
        proposal, record = best, -math.inf
        for _ in range(CLEAN_UP_ROUNDS + 1):
            _move(matrix, inside, sums, proposal)
            total = 0.0
            for i in range(len(matrix)):
                total += sums[i] + matrix[i, i] if inside[i] else 0.0
            if not total > record:
                break
            best, record = proposal, total
            proposal = _members(_ranking(_means(inside, sums, size), size), len(matrix))
        if size == k:
            return best


@kernel
def _best_head(
    matrix: np.ndarray,
    inside: np.ndarray,
    sums: np.ndarray,
    present: np.ndarray,
    centre: float,
    deviation: float,
    head: np.ndarray,
) -> float:
    """Of the rows ranked over the `present` set, mark the `head` of most evidence; give that."""
    n, size = len(matrix), _move(matrix, inside, sums, present)
    ranked = _ranking(_means(inside, sums, size), min(2 * size + 8, n - 1))
    pairs, total, log_choices = n * (n - 1) / 2, 0.0, math.log(n)
    best, record = 0, -math.inf
    for last in range(1, len(ranked)):
        row, within = matrix[ranked[last]], last * (last + 1) / 2
        for j in range(last):
            total += row[ranked[j]] - centre
        log_choices += math.log((n - last) / (last + 1))
        evidence = _log_likelihood_ratio(total / deviation, within, pairs) - log_choices
        if evidence > record:
            best, record = last + 1, evidence
    for place in range(best):
        head[ranked[place]] = True
    return record


@kernel
def _move(matrix: np.ndarray, inside: np.ndarray, sums: np.ndarray, wanted: np.ndarray) -> int:
    """Turn the set `inside` into `wanted`, keeping each row's sum over it. Returns its size.

    The sums leave out the diagonal, where a huge entry would cost them their digits.
    """
    size = 0
    for i in range(len(matrix)):
        size += wanted[i]
        if inside[i] != wanted[i]:
            inside[i], sign, own = wanted[i], 1.0 if wanted[i] else -1.0, sums[i]
            for j in range(len(matrix)):
                sums[j] += sign * matrix[i, j]
            sums[i] = own
    return size


@kernel
def _means(inside: np.ndarray, sums: np.ndarray, size: int) -> np.ndarray:
    """`size` times each row's mean over the set, without its own diagonal entry."""
    means = sums.copy()
    for i in range(len(sums)):
        if inside[i]:
            means[i] *= size / max(size - 1, 1)
    return means


@kernel
def _members(rows: np.ndarray, n: int) -> np.ndarray:
    inside = np.zeros(n, np.bool_)
    for row in rows:
        inside[row] = True
    return inside


@kernel
def _ranking(scores: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k highest scores, from the top. A heap has the lowest at its root."""
    heap, keys = np.empty(k, np.uint64), np.empty(k)
    for i in range(len(scores)):
        if i < k or scores[i] > keys[0]:
            _sink(heap, keys, k - 1 - i if i < k else 0, k, i, scores[i])
    for size in range(k - 1, 0, -1):
        lowest = heap[0]
        _sink(heap, keys, 0, size, heap[size], keys[size])
        heap[size] = lowest
    return heap


@kernel
def _sink(heap: np.ndarray, keys: np.ndarray, place: int, size: int, item: int, key: float) -> None:
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += keys[min(child + 1, size - 1)] < keys[child]
        if not keys[child] < key:
            break
        heap[place], keys[place], place = heap[child], keys[child], child
    heap[place], keys[place] = item, key
