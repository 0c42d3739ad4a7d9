"""A Markov chain on subsets of rows."""

import dataclasses
import math

import numpy as np

from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import LARGEST_INTEGER, Count, NonNegative, Positive, Rng
from hardphase.data.operator import as_dense_symmetric
from hardphase.methods import chains
from hardphase.methods.blocks.growth import boost, require_size
from hardphase.methods.matrices.moments import off_diagonal_moments
from hardphase.problems.sparse_pca.supports import found
from hardphase.problems.sparse_pca.wells import condensation_beta

_USUAL_STEPS = 10**7
#: The default beta, as a share of the one at which the Gibbs measure of pure noise condenses.
_WARMTH = 0.75


@algorithm(as_dense_symmetric, answer="rows")
def metropolis(
    matrix: np.ndarray,
    k: Count,
    *,
    subset_size: Count | None = None,
    beta: NonNegative | None = None,
    budget: Count | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """The Metropolis chain on subsets of `subset_size` rows, with the best one boosted to k.

    A subset v weighs exp(beta v^T Y v), and a step offers to swap one member. By default the
    subsets have k rows, and beta follows the noise level and stays short of the glassy phase. The
    `budget` is the number of steps, each O(1), or O(n) if accepted. The trace holds v^T Y v along
    the way. Source: @benarous2023.
    """
    n, size = len(matrix), subset_size or k
    require_size(matrix, k)
    require_size(matrix, size, "subset_size")
    if beta is None:
        deviation = off_diagonal_moments(matrix)[1] or 1.0
        beta = _WARMTH * condensation_beta(n, size) / math.sqrt(n) / deviation
    usual = min(_USUAL_STEPS, 1000 * size * n)
    steps = budget or (LARGEST_INTEGER // 4 if time_limit else usual)
    run = chains.run(chains.Subsets(matrix, size), beta, steps, time_limit=time_limit, rng=rng)
    numbers = {"beta": beta, "steps": run.steps, "acceptance": run.acceptance}
    result = found(matrix, boost(matrix, run.best_state, k), run.status, **numbers)
    return dataclasses.replace(result, trace={"block_sum": -run.energies})
