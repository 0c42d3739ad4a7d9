"""The default of `solve`: quick searches first, and a Markov chain where they fail."""

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result, Status
from hardphase.core.validation import Count, NonNegative, Positive, Rng
from hardphase.data.operator import as_dense_symmetric
from hardphase.errors import InputError
from hardphase.methods.blocks.growth import block_sum, boost, require_size
from hardphase.methods.blocks.recovery import find_block
from hardphase.methods.blocks.rounding import settle
from hardphase.methods.linalg.products import standardise
from hardphase.methods.matrices.moments import residual_noise
from hardphase.methods.matrices.noise import equalise
from hardphase.problems.sparse_pca.algorithms.metropolis import metropolis
from hardphase.problems.sparse_pca.algorithms.truncated_power import best_of_starts
from hardphase.problems.sparse_pca.supports import found

_MOST_STEPS = 3 * 10**6


@algorithm(as_dense_symmetric, answer="rows")
def auto(
    matrix: np.ndarray,
    k: Count | None = None,
    *,
    amplitude: NonNegative | None = None,
    time_limit: Positive | None = None,
    exact_products: bool = False,
    rng: Rng = None,
) -> Result:
    """AMP, BP and the truncated power method, then Metropolis if they find nothing convincing.

    An unknown amplitude, the noise level and any offset are read from the matrix. Heavy-tailed or
    unequal noise is equalised. Without `k`, the support's size is read too, Metropolis is left
    out, and the answer is empty unless some block is `convincing`. The cost is a few dozen
    products of O(n^2) for each size tried, and up to 3 million steps of Metropolis.
    """
    n, generator = len(matrix), np.random.default_rng(rng)
    require_size(matrix, k or 0)
    if amplitude is not None and k is None:
        raise InputError("The amplitude says how far entries are raised only with k. Give k too.")
    deadline, data = Deadline(time_limit), standardise(matrix, exact_products)
    mean = amplitude / k if amplitude and k else None
    first = find_block(data, k and k / n, generator, deadline, exact_products, mean)
    members, convincing = first.answer, first.metrics["convincing"]
    if k is None or (convincing and len(members) == k) or deadline.passed:
        members = members if k in (None, len(members)) else boost(matrix, members, k or 0)
        return found(matrix, members, _status(deadline), convincing=convincing)
    moments = data.moments
    irregular = residual_noise(matrix, np.array(moments[:1]), np.ones((n, 1)), moments)[1]
    data = standardise(equalise(matrix).matrix, exact_products) if irregular else data
    searched = data.matrix
    blocks = [boost(searched, members, k), best_of_starts(data, k, deadline)]
    if seconds := deadline.remaining:
        steps, limit = min(_MOST_STEPS, 300 * k * n), time_limit and seconds
        blocks.append(metropolis(searched, k, budget=steps, time_limit=limit, rng=generator).answer)
    members = max(blocks, key=lambda block: block_sum(searched, block))
    if not (convincing or irregular):
        convincing = settle(matrix, [members], k / n, moments=moments).metrics["convincing"]
    return found(matrix, members, _status(deadline), convincing=convincing)


def _status(deadline: Deadline) -> Status:
    return "time-limit" if deadline.passed else "ok"
