"""Fast products with a dense matrix, for iterations that read it many times.

Such products are limited by memory bandwidth, so a large matrix is read from a copy in 8 or 16
bits. Callers state the precision that they need and get an `Operator`; precision 0 is exact.
"""

from typing import NamedTuple

import numpy as np

from hardphase._runtime.limits import require_memory
from hardphase.data.operator import DenseOperator, Operator
from hardphase.methods.linalg.quantised import QuantisedMatrix, quantise
from hardphase.methods.linalg.quantised_table import QuantisedTable
from hardphase.methods.matrices.moments import Moments, off_diagonal_moments

#: Errors of this share of the entries' standard deviation add 0.02% to their variance.
COARSE = 0.015
#: A smaller matrix is read from the cache, so that a copy saves no time.
_FEWEST_ROWS = 1000
#: Likewise for a table, whose rows must also be long enough to repay a scale each.
_FEWEST_CELLS, _FEWEST_COLUMNS = 2_000_000, 64


def fast_operator(matrix: np.ndarray, precision: float = COARSE) -> Operator:
    """Products whose entries err by at most `precision` times their standard deviation."""
    return _quantised(matrix, precision) or DenseOperator(matrix)


def fast_table(table: np.ndarray, error: float) -> np.ndarray | QuantisedTable:
    """A finite table, or for a large one a copy whose entries err by at most `error`."""
    large = table.size >= _FEWEST_CELLS and table.shape[1] >= _FEWEST_COLUMNS
    if not (error and large and table.flags.c_contiguous):
        return table
    copy = QuantisedTable.of(table)
    return copy if copy.error <= error else table


def entry_error(operator: Operator) -> float:
    """The standard deviation of the errors in the entries that an operator multiplies by."""
    return operator.error if isinstance(operator, QuantisedMatrix | QuantisedTable) else 0.0


def known_moments(operator: Operator) -> Moments | None:
    """Those of the entries off the diagonal, if making the operator has measured them."""
    return operator.moments if isinstance(operator, QuantisedMatrix) else None


class Standardised(NamedTuple):
    """A matrix, with products in which its diagonal is 0 and the rest has mean 0 and variance 1.

    Attributes:
        moments: The mean and standard deviation of the matrix off its diagonal.
        peaks: Each row's largest entry left of the diagonal.
    """

    matrix: np.ndarray
    operator: Operator
    moments: Moments
    peaks: np.ndarray


def standardise(matrix: np.ndarray, exact_products: bool = False) -> Standardised:
    """Summarise a finite symmetric matrix, and prepare its standardised products."""
    if copy := _quantised(matrix, 0 if exact_products else COARSE):
        return Standardised(matrix, copy.standardised(), copy.moments, copy.peaks)
    require_memory(2.25 * matrix.nbytes, "This matrix, with a standardised copy,")
    mean, deviation = moments = off_diagonal_moments(matrix)
    with np.errstate(over="ignore"):
        scaled = matrix - mean
        scaled /= deviation or 1
    np.fill_diagonal(scaled, 0)
    peaks = matrix.max(axis=1, where=np.tri(len(matrix), k=-1, dtype=bool), initial=-np.inf)
    return Standardised(matrix, DenseOperator(scaled), moments, peaks)


def _quantised(matrix: np.ndarray, precision: float) -> QuantisedMatrix | None:
    return quantise(matrix, precision) if len(matrix) >= _FEWEST_ROWS else None
