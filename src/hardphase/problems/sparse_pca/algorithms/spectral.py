"""The top eigenvector."""

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Rng
from hardphase.data.operator import as_dense_symmetric
from hardphase.methods.blocks.growth import require_size
from hardphase.methods.blocks.scores import spectral_scores
from hardphase.methods.linalg.products import standardise
from hardphase.problems.sparse_pca.supports import from_scores


@algorithm(as_dense_symmetric, answer="rows")
def spectral(
    matrix: np.ndarray,
    k: Count,
    *,
    clean_up: bool = True,
    time_limit: Positive | None = None,
    exact_products: bool = False,
    rng: Rng = None,
) -> Result:
    """The k largest entries of the top eigenvector, cleaned up by the truncated power method.

    The eigenvector sees the spike above amplitude 1 (@benaychgeorges2011). The cost is a few dozen
    products of O(n^2).
    """
    require_size(matrix, k)
    deadline, data = Deadline(time_limit), standardise(matrix, exact_products)
    scores, status = spectral_scores(data, np.random.default_rng(rng), deadline)
    return from_scores(matrix, scores, k, clean_up, status)
