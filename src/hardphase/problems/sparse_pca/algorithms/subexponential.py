"""Exhaustive search over smaller subsets of rows."""

import math

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result, Status
from hardphase.core.validation import Count, NonNegative, Positive
from hardphase.data.operator import as_dense_symmetric
from hardphase.methods.blocks.growth import block_sum, boost, require_size
from hardphase.methods.blocks.search import best_support
from hardphase.problems.sparse_pca.supports import found

#: The default budget of the exhaustive search is this many row entries.
_USUAL_ENTRIES = 5 * 10**8


@algorithm(as_dense_symmetric, answer="rows")
def subexponential(
    matrix: np.ndarray,
    k: Count,
    *,
    amplitude: NonNegative | None = None,
    subset_size: Count | None = None,
    budget: Count | None = None,
    time_limit: Positive | None = None,
) -> Result:
    """Find the subset of `subset_size` rows with the largest block sum, and boost it to k rows.

    With k' of the order of k^2 log(n) / (amplitude^2 n), that subset lies in the support, so the
    time n^k' is subexponential (@ding2023). The default k' is
    6 k^2 log(n / k) / (amplitude^2 n), half as much again as ties with noise, and at most k; or 3,
    if the amplitude is unknown. The search is by branch and bound, and is `not-converged` if it
    runs out of its `budget` of nodes.
    """
    n, deadline = len(matrix), Deadline(time_limit)
    require_size(matrix, k)
    size = subset_size or _informative_size(n, k, amplitude)
    require_size(matrix, size, "subset_size")
    nodes = budget or (None if time_limit else _USUAL_ENTRIES // n)
    seed, proved = best_support(matrix, size, budget=nodes, deadline=deadline)
    status: Status = "ok" if proved else "time-limit" if deadline.passed else "not-converged"
    numbers = {"subset_size": size, "subset_sum": block_sum(matrix, seed)}
    return found(matrix, boost(matrix, seed, k), status, **numbers)


def _informative_size(n: int, k: int, amplitude: float | None) -> int:
    if amplitude is None:
        return min(3, k)
    needed, signal = 6 * k**2 * math.log(n / k), amplitude**2 * n
    return k if needed >= k * signal else math.ceil(needed / signal)
