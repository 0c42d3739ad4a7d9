"""The truncated power method, from several starts."""

import itertools

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Natural, Positive
from hardphase.data.operator import as_dense_symmetric
from hardphase.methods.blocks import growth
from hardphase.methods.blocks.growth import require_size
from hardphase.methods.blocks.rounding import largest_pairs
from hardphase.methods.linalg.products import Standardised, standardise
from hardphase.problems.sparse_pca.supports import found

SEED_PAIRS = 50


@algorithm(as_dense_symmetric, answer="rows")
def truncated_power(
    matrix: np.ndarray,
    k: Count,
    *,
    pairs: Natural = SEED_PAIRS,
    time_limit: Positive | None = None,
    exact_products: bool = False,
) -> Result:
    """The truncated power method, from the row sums, the diagonal and the largest entries.

    A round multiplies by the present support and keeps the k largest entries, in O(k n). Each of
    the `pairs` largest entries is grown to k rows, and the block with the largest sum wins.
    Finding them costs O(n^2). Source: @yuan2013.
    """
    require_size(matrix, k)
    deadline = Deadline(time_limit)
    members = best_of_starts(standardise(matrix, exact_products), k, deadline, pairs)
    return found(matrix, members, "time-limit" if deadline.passed else "ok")


def best_of_starts(
    data: Standardised, k: int, deadline: Deadline, pairs: int = SEED_PAIRS
) -> np.ndarray:
    """What `truncated_power` finds."""
    matrix = data.matrix
    scores = data.operator @ np.ones(len(matrix)), matrix.diagonal()
    blocks = [growth.truncated_power(matrix, each, k) for each in scores]
    seeds = itertools.takewhile(lambda _: not deadline.passed, largest_pairs(data, pairs))
    blocks += [growth.boost(matrix, pair, k) for pair in seeds]
    return max(blocks, key=lambda block: growth.block_sum(matrix, block))
