"""Part of the spectrum of a dense symmetric matrix, by LAPACK."""

import contextlib

import numpy as np
import scipy

from hardphase.data.operator import FEW_ROWS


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
