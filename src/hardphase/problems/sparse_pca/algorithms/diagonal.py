"""The largest diagonal entries."""

import numpy as np

from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count
from hardphase.data.operator import as_dense_symmetric
from hardphase.methods.blocks.growth import require_size
from hardphase.problems.sparse_pca.supports import from_scores


@algorithm(as_dense_symmetric, answer="rows")
def diagonal(matrix: np.ndarray, k: Count, *, clean_up: bool = True) -> Result:
    """The k largest diagonal entries, cleaned up by the truncated power method.

    Alone, they are the support once the amplitude is of the order of k sqrt(log(n) / n)
    (@johnstone2009). The cost is O(k n), after the O(n^2) check of the matrix.
    """
    require_size(matrix, k)
    return from_scores(matrix, matrix.diagonal(), k, clean_up)
