"""Single passes over a table whose missing cells are NaN."""

import numpy as np

from hardphase._runtime.jit import REORDER, kernel


def ranges(table: np.ndarray) -> np.ndarray:
    """Each column's least and greatest value, as two rows; inf and -inf for an empty one."""
    found = np.full((2, table.shape[1]), [[np.inf], [-np.inf]], table.dtype)
    _widen(table, *found)
    return found.astype(float)


def radii(table: np.ndarray, centre: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """The length of each row of (table - centre) gains, without its missing cells."""
    squares = np.empty(len(table))
    _squared_radii(table, centre, gains, squares)
    return np.sqrt(squares)


@kernel
def _widen(table: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            cell = table[i, j]
            low[j] = cell if cell < low[j] else low[j]
            high[j] = cell if cell > high[j] else high[j]


@kernel(fastmath=REORDER)
def _squared_radii(
    table: np.ndarray, centre: np.ndarray, gains: np.ndarray, squares: np.ndarray
) -> None:
    for i in range(table.shape[0]):
        total = 0.0
        for j in range(table.shape[1]):
            offset = (table[i, j] - centre[j]) * gains[j]
            total += offset * offset if offset == offset else 0.0
        squares[i] = total
