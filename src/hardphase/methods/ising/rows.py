"""Compressed rows, and the compiled passes over them that every search shares."""

import math
from typing import Any, NamedTuple

import numpy as np

from hardphase._runtime.jit import REORDER, kernel

#: Entries that are worth handing to a thread.
SHARE = 2**19


class CompressedRows(NamedTuple):
    """Compressed rows, so that one kernel serves both storages.

    Entry k of row i is `weights[starts[i] + k]`, in column `columns[column_starts[i] + k]`.
    The rows of a dense matrix all share one list of columns.
    """

    starts: np.ndarray
    column_starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray


def rows_of(matrix: Any) -> CompressedRows:
    """Of a C-ordered square array or a `csr_array`."""
    if isinstance(matrix, np.ndarray):
        starts = np.arange(len(matrix) + 1, dtype=np.int64) * len(matrix)
        columns = np.arange(len(matrix), dtype=np.uint32)
        return CompressedRows(starts, np.zeros_like(starts), columns, matrix.ravel())
    starts = matrix.indptr.astype(np.int64, copy=False)
    return CompressedRows(starts, starts, matrix.indices.astype(np.uint32), matrix.data)


def shares(rows: CompressedRows) -> list[tuple[int, int]]:
    """Ranges of rows, of about `SHARE` entries each."""
    cuts = rows.starts.searchsorted(np.arange(SHARE, len(rows.weights) - SHARE // 2, SHARE))
    return list(zip([0, *cuts], [*cuts, len(rows.starts) - 1], strict=True))


@kernel(fastmath=REORDER)
def measure(
    rows: CompressedRows, first: int, last: int, sums: np.ndarray
) -> tuple[float, float, int]:
    """The largest size in some rows, the least but for zero, and how many are not zero.

    Each row's sum of sizes and of squares go to `sums`.
    """
    largest, least, count = 0.0, math.inf, 0
    for spin in range(first, last):
        sizes = squares = 0.0
        for weight in rows.weights[rows.starts[spin] : rows.starts[spin + 1]]:
            size = np.float64(abs(weight))
            if size > 0:
                sizes, squares, count = sizes + size, squares + size * size, count + 1
                largest = max(largest, size)
                least = min(least, size)
        sums[0, spin], sums[1, spin] = sizes, squares
    return largest, least, count
