"""A symmetric matrix rounded to 8 or 16 bits, behind `products.fast_operator`."""

import dataclasses
import math
from typing import Any, Self

import numpy as np

from hardphase._runtime.limits import require_memory
from hardphase.errors import InputError
from hardphase.methods.linalg import quantised_kernels as kernels
from hardphase.methods.linalg.bands import ROWS_TOGETHER, over_triangle
from hardphase.methods.matrices.moments import Moments

#: Rows are padded to whole turns of the vectorised loop.
_PADDING = 32


@dataclasses.dataclass(frozen=True, eq=False)
class QuantisedMatrix:
    """Below the diagonal, entry (i, j) of `exact` is near offsets[i] + unit steps[i] q_ij.

    Each row's whole numbers q span its range, and its offset makes its errors add up to 0, so
    that they act as a little more noise, even where the entries take few values.

    Attributes:
        entries: The q of row i, from `starts[i]` on.
        peaks: Each row's largest entry below the diagonal, without rounding.
        moments: Of the entries off the diagonal, without rounding.
    """

    exact: np.ndarray
    entries: np.ndarray
    starts: np.ndarray
    steps: np.ndarray
    unit: float
    offsets: np.ndarray
    diagonal: np.ndarray
    peaks: np.ndarray
    moments: Moments

    @property
    def shape(self) -> tuple[int, ...]:
        return self.exact.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.exact.dtype

    @property
    def error(self) -> float:
        """The deviation of a rounding error in the row with the widest range."""
        return self.unit / math.sqrt(12)

    def __matmul__(self, vectors: np.ndarray) -> np.ndarray:
        n = len(self.exact)
        if vectors.ndim not in (1, 2) or len(vectors) != n:
            raise InputError(f"Cannot multiply a matrix of shape {self.shape} by {vectors.shape}.")
        if vectors.ndim == 2:
            return np.array([self @ column for column in vectors.T]).T
        vector, product = np.ascontiguousarray(vectors, dtype=float), np.empty(n, self.exact.dtype)
        scaled, size = kernels.at_unit_size(vector, len(self.steps))
        parts = over_triangle(kernels.multiply, n, self.entries, self.starts, self.steps, scaled)
        total = sum(parts[1:], parts[0])
        kernels.restore(total, size * self.unit, self.offsets, self.diagonal, vector, product)
        return product

    def standardised(self) -> Self:
        """For products with a zero diagonal, and the other entries at mean 0 and variance 1."""
        mean, deviation = self.moments[0], self.moments[1] or 1.0
        return dataclasses.replace(
            self,
            unit=self.unit / deviation,
            offsets=(self.offsets - mean) / deviation,
            diagonal=np.zeros_like(self.diagonal),
        )


def quantise(matrix: np.ndarray, precision: float) -> QuantisedMatrix | None:
    """The smallest copy that errs by at most `precision` deviations of an entry, if there is one.

    The matrix must be finite. The cost is one pass over its lower triangle, or two.
    """
    # Gaussian entries have an error of about 0.01 in 8 bits.
    for integer, finest in ((np.int8, 0.01), (np.int16, 0.01 / 2**8)):
        if precision > finest:
            copy = _rounded_to(integer, matrix)
            if copy.error <= precision * copy.moments[1]:
                return copy
    return None


def _rounded_to(integer: type[np.integer], matrix: np.ndarray) -> QuantisedMatrix:
    n = len(matrix)
    size = matrix.nbytes + n * n * np.dtype(integer).itemsize / 2
    require_memory(size, "This matrix, with a rounded copy,")
    rows = np.arange(math.ceil(n / _PADDING) * _PADDING)
    starts = np.append(0, np.cumsum((rows // _PADDING + 1) * _PADDING))
    entries = np.empty(starts[math.ceil(n / ROWS_TOGETHER) * ROWS_TOGETHER], integer)
    entries[starts[n] :] = 0
    summary = np.zeros((5, n))
    over_triangle(kernels.round_rows, n, matrix, 0, np.iinfo(integer).max, entries, starts, summary)
    steps, offsets, peaks, means, deviations = summary
    unit, relative = float(steps.max()), np.zeros(len(rows), np.float32)
    relative[:n] = steps / (unit or 1)
    diagonal, moments = matrix.diagonal().astype(float), kernels.pooled(means, deviations)
    return QuantisedMatrix(
        matrix, entries, starts, relative, unit, offsets, diagonal, peaks, moments
    )
