"""Symmetric matrices, known through their products: all that Lanczos and AMP need."""

import functools
from typing import Any, Protocol

import numpy as np
import scipy

from hardphase._runtime.limits import require_memory
from hardphase.data.graphs.graph import Graph
from hardphase.data.objects import plain
from hardphase.data.symmetry import is_finite_and_symmetric
from hardphase.errors import InputError

#: Mirrored entries that agree to this share differ by rounding, and are averaged.
ROUNDING = 1e-5
#: Up to this many columns, separate products beat a general one.
FEW_COLUMNS = 5
#: Up to this many rows, SciPy's linear algebra saves less time than its import takes.
FEW_ROWS = 100


class Operator(Protocol):
    """A symmetric matrix with `@`, for a vector or an (n, k) block. Arrays are operators too."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __matmul__(self, vectors: np.ndarray, /) -> np.ndarray: ...


class DenseOperator:
    """A symmetric float array whose products read one triangle, and so half the memory.

    Products keep the array's precision, whereas NumPy would copy a float32 matrix to meet a
    float64 vector.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        if matrix.shape != (len(matrix), len(matrix)):
            raise InputError(f"The matrix must be square, not of shape {matrix.shape}.")
        self.matrix = np.ascontiguousarray(matrix, np.result_type(matrix, np.float32))
        self.shape, self.dtype = self.matrix.shape, self.matrix.dtype

    @functools.cached_property
    def _symv(self) -> Any:
        return scipy.linalg.get_blas_funcs("symv", dtype=self.dtype)

    def __matmul__(self, vectors: np.ndarray) -> np.ndarray:
        vectors = np.ascontiguousarray(vectors, dtype=self.dtype)
        if vectors.ndim not in (1, 2) or len(vectors) != self.shape[0]:
            raise InputError(f"Cannot multiply a matrix of shape {self.shape} by {vectors.shape}.")
        if len(vectors) <= FEW_ROWS:
            with np.errstate(over="ignore", invalid="ignore"):
                return self.matrix @ vectors
        if vectors.ndim == 1:
            # The transpose is the same matrix in Fortran's order, which spares BLAS a copy.
            return self._symv(1.0, self.matrix.T, vectors)
        if 0 < vectors.shape[1] <= FEW_COLUMNS:
            return np.column_stack([self @ column for column in vectors.T])
        return self.matrix @ vectors


def as_operator(matrix: Any) -> Operator:
    """The fastest form for the products of a matrix that is already known to be symmetric."""
    return DenseOperator(matrix) if isinstance(matrix, np.ndarray) else matrix


def as_symmetric(data: Any) -> Any:
    """A finite symmetric matrix: a C-ordered float32 or float64 array, or a `csr_array`.

    A DataFrame's columns are matched to its rows by name, where both bear the same names.
    """
    data = data.to_scipy() if isinstance(data, Graph) else plain(data)
    if not isinstance(data, np.ndarray) and scipy.sparse.issparse(data):
        _check_square(data)
        matrix = scipy.sparse.csr_array(data, dtype=float, copy=True)
        matrix.check_format()
        matrix.sum_duplicates()
        exact = np.isfinite(matrix.data).all() and (matrix != matrix.T).nnz == 0
    else:
        matrix = _as_floats(data)
        exact = is_finite_and_symmetric(matrix)
    return matrix if exact else _without_rounding(matrix)


def as_dense_symmetric(data: Any) -> np.ndarray:
    """`as_symmetric`, with a sparse matrix written out in full."""
    matrix = as_symmetric(data)
    if isinstance(matrix, np.ndarray):
        return matrix
    require_memory(16 * matrix.shape[0] ** 2, "This matrix, written out with its zeros,")
    return matrix.toarray()


def _as_floats(data: Any) -> np.ndarray:
    if hasattr(data, "columns") and data.columns.is_unique:
        same_names = len(data.index) == len(data.columns) and set(data.index) == set(data.columns)
        data = data.loc[:, data.index] if same_names else data
    if type(data) is not np.ndarray and np.ma.is_masked(data):
        raise InputError("The matrix has masked entries. Fill them in, or drop their rows.")
    try:
        array = np.asarray(data)
        array = array.astype(float) if array.dtype.kind in "OUS" else array
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError("The matrix must have rows of equal length, of numbers only.") from error
    _check_square(array)
    return np.ascontiguousarray(array, dtype=np.float32 if array.dtype == np.float32 else float)


def _check_square(matrix: Any) -> None:
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"The matrix must hold real numbers, not {matrix.dtype}.")
    if 0 in matrix.shape:
        raise InputError("The matrix is empty.")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"The matrix must be square, not of shape {matrix.shape}. "
            "For a table of samples and features, use the problem wishart."
        )


def _without_rounding(matrix: Any) -> Any:
    """Average a matrix with its transpose if only rounding parts them; else name the fault."""
    dense = isinstance(matrix, np.ndarray)
    entries = matrix.ravel() if dense else matrix.data
    if not np.isfinite(entries).all():
        marked = matrix.copy()
        (marked.ravel() if dense else marked.data)[:] = ~np.isfinite(entries)
        row, column = np.unravel_index(marked.argmax(), matrix.shape)
        raise InputError(
            f"The matrix holds {matrix[row, column]} in row {row}, column {column} (from 0). "
            "Fill it in, or drop that row and column."
        )
    half = matrix / 2
    mean = half + half.T
    excess = abs(half - half.T) - ROUNDING * abs(mean)
    # An entry that nearly cancels carries the rounding error of a typical one.
    if (worst := excess.max()) > 0 and worst > ROUNDING * np.median(np.abs(entries[entries != 0])):
        row, column = np.unravel_index(excess.argmax(), matrix.shape)
        raise InputError(
            f"The matrix is not symmetric: entry ({row}, {column}) is {matrix[row, column]:.7g} "
            f"and entry ({column}, {row}) is {matrix[column, row]:.7g}. If both halves measure "
            "the same pairs, or one is blank, add the matrix to its transpose."
        )
    return np.ascontiguousarray(mean) if dense else scipy.sparse.csr_array(mean)
