"""The k rows whose block has the largest sum, by branch and bound."""

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import Deadline, require_memory
from hardphase.methods.blocks.growth import block_sum, truncated_power
from hardphase.methods.blocks.scores import row_sum_scores
from hardphase.methods.linalg.precise import bands

DEFAULT_NODES = 2_000_000
ENTRIES_PER_SLICE = 10_000_000


def best_support(
    matrix: np.ndarray,
    k: int,
    *,
    budget: int | None = DEFAULT_NODES,
    start: np.ndarray | None = None,
    deadline: Deadline | None = None,
) -> tuple[np.ndarray, bool]:
    """Maximise 1_S^T Y 1_S over sets of k rows; return the best set, and whether that is proved.

    With r rows still to choose, a candidate adds at most its diagonal entry, twice its sum over
    the chosen rows, and the r - 1 largest entries of its own row. A branch is cut when its r best
    candidates cannot beat the best set so far, which is `start` at first. A node costs O(n), and
    the worst case has C(n, k) of them; `budget` caps their number.
    """
    n = len(matrix)
    best = truncated_power(matrix, row_sum_scores(matrix), k) if start is None else start
    if not 1 < k < n:
        return best, True
    require_memory(matrix.nbytes + 32 * n * k, "The exact search")
    best = np.array(best, dtype=np.int64)
    record = np.array([block_sum(matrix, best)])
    stack = _root(matrix, k)
    allowance = _allowances(matrix, k)
    depth, left = 0, np.inf if budget is None else budget
    while depth >= 0 and left > 0 and not (deadline and deadline.passed):
        nodes = int(min(left, ENTRIES_PER_SLICE // (n + k * k) + 1))
        depth = _search(matrix, allowance, *stack, depth, best, record, nodes)
        left -= nodes
    return np.sort(best), depth < 0


def _root(matrix: np.ndarray, k: int) -> tuple[np.ndarray, ...]:
    """For each depth: the candidates, their gains, their number, the block's sum, the row taken."""
    n = len(matrix)
    candidates, gains = np.empty((k, n), dtype=np.int64), np.empty((k, n))
    candidates[0], gains[0] = np.arange(n), matrix.diagonal()
    return candidates, gains, np.full(k, n, dtype=np.int64), np.zeros(k), np.zeros(k, np.int64)


def _allowances(matrix: np.ndarray, k: int) -> np.ndarray:
    """Entry (r, i) is the sum of the r largest entries of row i off the diagonal."""
    allowance, places = np.zeros((k, len(matrix))), np.arange(len(matrix))
    for band in bands(matrix):
        negated = -matrix[band]
        negated[places[: len(negated)], places[band]] = np.inf
        negated.partition(k - 2, axis=1)
        allowance[1:, band] = -np.sort(negated[:, : k - 1], axis=1).cumsum(axis=1, dtype=float).T
    return allowance


@kernel
def _search(
    matrix: np.ndarray,
    allowance: np.ndarray,
    candidates: np.ndarray,
    gains: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    chosen: np.ndarray,
    depth: int,
    best: np.ndarray,
    record: np.ndarray,
    nodes: int,
) -> int:
    """Go on for `nodes` nodes, and return the depth reached: -1 once the search is over."""
    k = len(chosen)
    leaders = np.empty(k)
    for _ in range(nodes):
        missing, count = k - depth, counts[depth]
        rows, gain, extra = candidates[depth], gains[depth], allowance[missing - 1]
        favourite = _rank(rows, gain, extra, count, leaders[:missing])
        slack = sums[depth] - record[0]
        for place in range(missing):
            slack += leaders[place]
        if not slack > 0:
            depth -= 1
            if depth < 0:
                break
            continue
        row, total = rows[favourite], sums[depth] + gain[favourite]
        chosen[depth] = row
        count = counts[depth] = count - 1
        rows[favourite], gain[favourite] = rows[count], gain[count]
        if missing == 1:
            record[0] = total
            for place in range(k):
                best[place] = chosen[place]
            continue
        # A candidate that cannot even replace the last of the leaders is of no use below.
        floor, kept = leaders[missing - 1] - slack, 0
        depth += 1
        for i in range(count):
            candidates[depth, kept] = rows[i]
            gains[depth, kept] = gain[i] + 2 * matrix[row, rows[i]]
            kept += gain[i] + extra[rows[i]] >= floor
        counts[depth], sums[depth] = kept, total
    return depth


@kernel
def _rank(
    rows: np.ndarray, gain: np.ndarray, extra: np.ndarray, count: int, leaders: np.ndarray
) -> int:
    """Fill `leaders` with the highest hopes, in falling order; return the position of the first."""
    last, favourite = len(leaders) - 1, 0
    for place in range(last + 1):
        leaders[place] = -np.inf
    for i in range(count):
        hope = gain[i] + extra[rows[i]]
        if hope > leaders[last]:
            place = last
            while place > 0 and hope > leaders[place - 1]:
                leaders[place] = leaders[place - 1]
                place -= 1
            leaders[place] = hope
            if place == 0:
                favourite = i
    return favourite
