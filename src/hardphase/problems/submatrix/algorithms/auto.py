"""The default search for a raised block."""

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import NonNegative, Positive, Probability, Rng
from hardphase.data.operator import as_dense_symmetric
from hardphase.methods.blocks.recovery import find_block
from hardphase.methods.linalg.products import standardise


@algorithm(as_dense_symmetric, answer="rows")
def auto(
    matrix: np.ndarray,
    *,
    rho: Probability | None = None,
    amplitude: NonNegative | None = None,
    time_limit: Positive | None = None,
    exact_products: bool = False,
    rng: Rng = None,
) -> Result:
    """AMP, BP and growth from the largest entries; equalises heavy-tailed or unequal noise.

    Unless given, the block's size and amplitude are read from the matrix, as are the
    noise level and any offset. With no `rho` and no convincing block, the answer is empty. The cost
    is a few dozen products for each of the log_3 n sizes tried.

    The size k maximises the log-likelihood ratio less log C(n, k), and the block is `convincing` if
    that exceeds log n. From 1,000 rows, products use a copy that is rounded by up to 1.5% of the
    entries' deviation, unless `exact_products` is set.

    >>> import hardphase as hp
    >>> instance = hp.PlantedSubmatrix(n=200, rho=0.1, amplitude=2).sample(rng=0)
    >>> auto(instance.data, rng=0).answer.tolist() == instance.truth.tolist()
    True
    """
    deadline, generator = Deadline(time_limit), np.random.default_rng(rng)
    return find_block(
        standardise(matrix, exact_products), rho, generator, deadline, exact_products, amplitude
    )
