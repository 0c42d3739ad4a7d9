"""Approximate message passing."""

import numpy as np
from numpy.typing import ArrayLike

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive
from hardphase.data.operator import as_dense_symmetric
from hardphase.methods.blocks.growth import require_size
from hardphase.methods.blocks.scores import amp_scores
from hardphase.methods.linalg.products import standardise
from hardphase.problems.sparse_pca.supports import from_scores


@algorithm(as_dense_symmetric, answer="rows")
def amp(
    matrix: np.ndarray,
    k: Count,
    *,
    steps: Count = 60,
    clean_up: bool = True,
    start: ArrayLike | None = None,
    time_limit: Positive | None = None,
    exact_products: bool = False,
) -> Result:
    """Approximate message passing, cleaned up by the truncated power method.

    A step is p = logistic(m (Y p - b p_old) + c), with the Onsager coefficient b and the c that
    makes sum p = k, in O(n^2). It learns the entries' lift m and the noise level. For k from
    sqrt(n) on and far below n, it works above amplitude 1 / sqrt(e) (@hajek2018). `start` lists
    rows to start from.

    >>> import hardphase as hp
    >>> instance = hp.SparseSpike(n=300, k=20, amplitude=2).sample(rng=0)
    >>> amp(instance.data, 20).answer.tolist() == instance.truth.tolist()
    True
    """
    require_size(matrix, k)
    deadline, data = Deadline(time_limit), standardise(matrix, exact_products)
    scores, status = amp_scores(data, k, start=start, max_steps=steps, deadline=deadline)
    return from_scores(matrix, scores, k, clean_up, status)
