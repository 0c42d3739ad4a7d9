"""The block of largest sum, by branch and bound."""

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result, Status
from hardphase.core.validation import Count, Positive, Probability, Rng
from hardphase.data.operator import as_dense_symmetric
from hardphase.errors import InputError
from hardphase.methods.blocks.growth import block_sum, require_size, truncated_power
from hardphase.methods.blocks.recovery import find_block
from hardphase.methods.blocks.rounding import describe
from hardphase.methods.blocks.search import DEFAULT_NODES, best_support
from hardphase.methods.linalg.products import standardise


@algorithm(as_dense_symmetric, answer="rows")
def exact(
    matrix: np.ndarray,
    *,
    rho: Probability | None = None,
    k: Count | None = None,
    budget: Count | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """The block of `k` rows with the largest sum, by branch and bound.

    That is the maximum-likelihood support of that size. Without `k`, it is the size that `auto`
    settles on: that of a convincing block, or else rho n. The worst case takes C(n, k) nodes,
    and `optimal` says whether the search ended within its `budget` of nodes.
    """
    deadline = Deadline(time_limit)
    if k is not None:
        require_size(matrix, k)
    share = rho if k is None else k / len(matrix)
    guess = find_block(standardise(matrix), share, np.random.default_rng(rng), deadline).answer
    if k is None and not len(guess):
        raise InputError("No block stands out to suggest a size. Give rho, or the option k.")
    if k is not None and len(guess) != k:
        guess = truncated_power(matrix, matrix[guess].sum(axis=0), k)
    nodes = DEFAULT_NODES if budget is None and time_limit is None else budget
    found, proved = best_support(matrix, len(guess), budget=nodes, start=guess, deadline=deadline)
    status: Status = "ok" if proved else "time-limit" if deadline.passed else "not-converged"
    metrics = {"block_sum": block_sum(matrix, found), "optimal": proved}
    return Result(found, status, describe(matrix, found) | metrics)
