"""Repeated rows and repeated values, which a model of continuous noise takes for structure."""

from typing import Any

import numpy as np

from hardphase.data.table import covariate_basis
from hardphase.methods.subsampling import thinned

#: With fewer distinct rows than this, the repeats are the data.
LEAST_ORIGINALS = 12
#: A value is common if more than this share of the distinct rows have it, and more than this many.
COMMON_SHARE, COMMON_ROWS = 0.02, 4


def count_levels(table: np.ndarray) -> np.ndarray:
    """The number of distinct values in each column."""
    return 1 + np.count_nonzero(np.diff(sorted_columns(table, len(table))), axis=1)


def original_rows(table: np.ndarray) -> np.ndarray:
    """The numbers of the rows that are not copies of earlier ones.

    Equal rows count as copies only if two columns are too fine to have agreed by chance. Rows made
    of common values alone, such as the zeros of amounts, are never copies.
    """
    every = np.arange(len(table))
    cells = np.ascontiguousarray(table + 0.0)  # adding zero turns -0.0 into 0.0
    words = cells.view(f"u{cells.itemsize}")
    weights = np.random.default_rng(0).integers(2**64, size=(table.shape[1], 1), dtype=np.uint64)
    if count_levels(words @ weights)[0] == len(table):  # All checksums differ.
        return every
    whole_rows = cells.view(f"V{cells[0].nbytes}").ravel()
    _, first, codes = np.unique(whole_rows, return_index=True, return_inverse=True)
    if not LEAST_ORIGINALS <= len(first) < len(table):
        return every
    if np.count_nonzero(2 * count_levels(table[first]) > len(first)) < 2:
        return every
    kept = _all_common(table[first])[codes]
    kept[first] = True
    return every[kept]


def _all_common(table: np.ndarray) -> np.ndarray:
    """For each row, whether every one of its values is common in its column."""
    common = np.ones(len(table), dtype=bool)
    for column in table.T:
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        common &= counts[codes] > max(COMMON_SHARE * len(table), COMMON_ROWS)
        if not common.any():
            break
    return common


def without_copies(table: np.ndarray, covariates: Any) -> tuple[np.ndarray, Any]:
    """The original rows of a table and of its covariates."""
    rows = original_rows(table)
    if len(rows) == len(table):
        return table, covariates
    return table[rows], covariates_of(rows, covariates, len(table))


def covariates_of(rows: np.ndarray, covariates: Any, total: int) -> np.ndarray | None:
    """Covariates for some of the `total` rows, with batches as the whole table has them."""
    return None if covariates is None else covariate_basis(covariates, total)[rows]


def smallest_steps(table: np.ndarray) -> np.ndarray:
    """The least gap between two values of each column, on a few thousand rows; 0 if constant."""
    steps = np.diff(sorted_columns(table, 4096))
    ranges = steps.sum(axis=1, keepdims=True)
    smallest = np.where(steps > 1e-9 * ranges, steps, np.inf).min(axis=1, initial=np.inf)
    unseen = np.isinf(smallest)
    smallest[unseen] = np.ptp(table[:, unseen], axis=0)
    return smallest


def rounding_variances(table: np.ndarray) -> np.ndarray:
    """The variance that rounding adds to each column.

    It is 0 where a step exceeds the column's deviation, since such values are levels of their own.
    """
    steps = smallest_steps(table)
    return np.where(steps < table.std(axis=0), steps**2 / 12, 0)


def sorted_columns(table: np.ndarray, most: int) -> np.ndarray:
    """A row for each column: its rising values, on at most so many rows."""
    columns = thinned(table, most).T.copy()
    columns.sort()
    return columns
