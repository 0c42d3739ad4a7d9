"""Spectral tests for planted signs. The quiet planting, with its GOE spectrum, evades them all."""

import math
from typing import Any

import numpy as np
import scipy

from hardphase._runtime.limits import require_memory
from hardphase.core.calling import algorithm
from hardphase.core.detection import Detector, Resampled
from hardphase.core.validation import Probability, Rng
from hardphase.data.operator import as_operator
from hardphase.methods.ensembles.goe import goe
from hardphase.methods.ising.couplings import Couplings, random_signs
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.methods.matrices.noise import flip_signs
from hardphase.problems.sk.algorithms import as_matrix

#: What is left of 1 + c^2 - c lambda for an eigenvalue beyond c + 1 / c.
JUST_INSIDE = 1e-9


def _scale(couplings: Couplings) -> float:
    """The root mean square length of a row, without the diagonal, which no signs can change."""
    return math.sqrt(couplings.field_sizes @ couplings.field_sizes / couplings.n) or 1.0


@algorithm(as_matrix)
def top_eigenvalue(matrix: Any, *, exact_products: bool = False, rng: Rng = None) -> float:
    """The top eigenvalue of the couplings, scaled so that the GOE's tends to 2.

    A naive or conditioned planting of energy c > 1 moves it to c + 1 / c. The cost is some tens of
    products with the couplings, which are rounded for speed unless `exact_products` is set.
    """
    couplings = Couplings(matrix)
    operator = couplings.precise if exact_products else couplings.fast
    return lanczos(operator, rng=rng).value / _scale(couplings)


@algorithm(as_matrix)
def log_determinant(matrix: Any, *, alternative: Probability = 0.9) -> float:
    """The sum over eigenvalues of -log(1 + c^2 - c lambda), which has some power below c = 1.

    Up to a constant it is the log likelihood ratio of the spectrum for a weak spike c, the
    `alternative`. An eigenvalue beyond c + 1 / c counts as if just inside, plus n c times its
    excess, so that a strong spike stands out from those of the null. The cost is O(n^3).
    """
    couplings = Couplings(matrix)
    require_memory(16.0 * couplings.n**2, "The log-determinant", "Use the test spectral.")
    shifted = couplings.single if couplings.dense else couplings.single.toarray()
    shifted *= -alternative / _scale(couplings)
    np.fill_diagonal(shifted, 1 + alternative**2)
    # Cholesky's factor costs a twentieth of the spectrum. In a large matrix it pays to move a few
    # outlying eigenvalues to 1, so that the factor exists.
    most_moved, outliers = min(couplings.n // 200, 4), list[float]()
    while True:
        factor, fault = scipy.linalg.lapack.spotrf(shifted.T, lower=True, clean=False)
        if not fault or len(outliers) == most_moved:
            break
        outlier = lanczos(as_operator(shifted), end="bottom", rng=0)
        outliers.append(outlier.value)
        shifted += np.outer(outlier.vector, (1 - outlier.value) * outlier.vector)
    terms = np.linalg.eigvalsh(shifted) if fault else factor.diagonal() ** 2
    terms = np.append(terms, outliers)
    return -float(np.sum(np.log(np.maximum(terms, JUST_INSIDE)) + couplings.n * terms.clip(max=0)))


def _with_random_signs(data: object, rng: np.random.Generator) -> Any:
    matrix = as_matrix(data)
    if scipy.sparse.issparse(matrix):
        upper = scipy.sparse.triu(matrix, 1, format="csr")
        upper.data *= random_signs(upper.nnz, rng)
        return upper + upper.T
    return flip_signs(matrix, rng)


def _goe_like(data: object, rng: np.random.Generator) -> np.ndarray:
    n = as_matrix(data).shape[0]
    require_memory(32.0 * n**2, "The null goe", "Use the null signs.")
    return goe(n, rng)


_NULLS = {
    "signs": Resampled("The same sizes of couplings, with independent signs.", _with_random_signs),
    "goe": Resampled("Independent Gaussian couplings of one variance.", _goe_like),
}
TESTS = {
    "spectral": Detector(top_eigenvalue, _NULLS),
    "log-determinant": Detector(log_determinant, _NULLS),
}
