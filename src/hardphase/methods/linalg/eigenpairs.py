"""Part of the spectrum of a symmetric matrix."""

import contextlib

import numpy as np
import scipy

from hardphase.data.operator import FEW_ROWS, Operator


def some_eigenpairs(matrix: np.ndarray, first: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues from `first` up to `stop` in rising order, with their vectors as columns."""
    if len(matrix) > max(FEW_ROWS, 8 * (stop - first)):
        # Among equal eigenvalues, as of one-hot columns, LAPACK may fail or find too few.
        with contextlib.suppress(np.linalg.LinAlgError):
            values, vectors = scipy.linalg.eigh(matrix, subset_by_index=(first, stop - 1))
            if len(values) == stop - first:
                return values, vectors
    values, vectors = np.linalg.eigh(matrix)
    return values[first:stop], vectors[:, first:stop]


def spectrum_ends(operator: Operator, steps: int, rng: np.random.Generator) -> tuple[float, float]:
    """The least and greatest Ritz values after so many steps of the three-term recurrence.

    They lie within the spectrum. No vectors are wanted, so none are kept or made orthogonal: the
    rounding errors only repeat values that have converged.
    """
    vector = rng.standard_normal(operator.shape[0], operator.dtype)
    vector /= np.linalg.norm(vector)
    previous, diagonal, links = np.zeros_like(vector), [], [0.0]
    axpy, dot, norm = scipy.linalg.get_blas_funcs(("axpy", "dot", "nrm2"), [vector])
    tiny = float(np.finfo(vector.dtype).tiny)
    for _ in range(steps):
        image = axpy(previous, operator @ vector, a=-links[-1])
        diagonal.append(dot(image, vector))
        image = axpy(vector, image, a=-diagonal[-1])
        links.append(norm(image))
        if links[-1] <= tiny:
            break
        previous, vector = vector, image / links[-1]
    values = np.linalg.eigvalsh(np.diag(diagonal) + np.diag(links[1:-1], -1))
    return float(values[0]), float(values[-1])
