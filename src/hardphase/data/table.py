"""Tables of samples in rows and features in columns."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from hardphase._runtime.limits import require_memory
from hardphase.data.notes import listed, note
from hardphase.data.objects import filled_in, plain
from hardphase.data.totals import MOST_SUMMARIES, SUMMARY, computed_row, extreme_rows
from hardphase.data.words import identifiers
from hardphase.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

#: A covariate of whole numbers with at most this many values is taken to name batches.
MOST_NUMBERED_BATCHES = 24


def as_cells(data: Any) -> "np.ndarray | pd.DataFrame":
    """A table with nothing left out: NaN is a missing cell, and only infinities are refused.

    A pandas or Polars frame or an AnnData gives a DataFrame, with its names and its columns of
    text. Anything else gives a C-ordered array of floats, in which a vector is one column and
    single precision is kept.
    """
    table = filled_in(plain(data))
    if hasattr(table, "iloc"):
        table = (table.to_frame() if table.ndim == 1 else table).infer_objects()
        # A table from `read_table` has been through this, under the user's options.
        table = table if "notes" in table.attrs else _samples_of(table)
    else:
        table = _real_array(table)
        table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or table.size == 0:
        raise InputError(f"A table needs rows and columns, and this has the shape {table.shape}.")
    _refuse(np.isinf, "infinite", _numeric(table))
    return table


def as_table(data: Any) -> np.ndarray:
    """The numeric columns of `as_cells`, as a C-ordered float64 array with no missing cell."""
    cells = as_cells(data)
    numbers = _numeric(cells)
    if not numbers.size:
        raise InputError("The table has no column of numbers.")
    if numbers.shape != cells.shape:
        text = cells.columns.difference(numbers.columns, sort=False)  # type: ignore[union-attr]
        note(f"Left out the columns that are not numbers: {listed(text)}.")
    return np.ascontiguousarray(_refuse(np.isnan, "missing", numbers), float)


def identifier_columns(frame: Any) -> set[int]:
    """The columns of a DataFrame that only name or count its rows."""
    names = [name if isinstance(name, str) else None for name in frame.columns.tolist()]
    return identifiers(names, lambda column, rows: [*map(str, frame.iloc[rows, column].tolist())])


def _samples_of(frame: Any) -> Any:
    """The frame without its columns of ids. A row of totals is refused, as in a file."""
    last = frame.iloc[-MOST_SUMMARIES:]
    texts = last.iloc[:, [dtype.kind == "O" for dtype in last.dtypes]].to_numpy()
    words = {
        row: [*map(str, [name, *cells])]
        for row, (name, cells) in enumerate(
            zip(last.index, texts, strict=True), len(frame) - len(last)
        )
    }

    def numbers() -> np.ndarray:
        return _numeric(frame).to_numpy(float, na_value=np.nan)

    label = next((word for row in words.values() for word in row if SUMMARY.fullmatch(word)), None)
    if label and computed_row(numbers(), named=True):
        raise InputError(f"The row {label!r} sums up the others. Drop it, or rename it.")
    if extreme_rows(words, numbers):
        raise InputError("The rows called min and max sum up the others. Drop or rename them.")
    if not (ids := sorted(identifier_columns(frame))):
        return frame
    note(f"Left out the columns of ids: {listed(frame.columns[ids])}.")
    return frame.iloc[:, [column for column in range(frame.shape[1]) if column not in ids]]


def _numeric(table: Any) -> Any:
    if isinstance(table, np.ndarray):
        return table
    return table.iloc[:, [dtype.kind in "biuf" for dtype in table.dtypes]]


def _refuse(is_faulty: np.ufunc, fault: str, table: Any) -> np.ndarray:
    """A table's numbers, if no cell is faulty."""
    named = hasattr(table, "iloc")
    values = table.to_numpy(dtype=float, na_value=np.nan) if named else table
    flat = values.ravel("K")
    # One pass of BLAS shows that all are finite, unless the squares overflow.
    if not math.isfinite(np.vdot(flat, flat)) and (faulty := is_faulty(values)).any():
        row, column = np.unravel_index(faulty.argmax(), faulty.shape)
        if named:
            row, column = table.index[row], table.columns[column]
        raise InputError(
            f"The cell in row {row}, column {column} is {fault}. Fill it in, or leave out its row."
        )
    return values


def _real_array(data: Any) -> np.ndarray:
    try:
        if not np.iscomplexobj(data):
            if type(data) is not np.ndarray:
                data = np.ma.filled(np.ma.asarray(data, dtype=float), np.nan)
            return np.ascontiguousarray(data, data.dtype if data.dtype == np.float32 else float)
    except (TypeError, ValueError):
        pass
    raise InputError("A table must hold real numbers, in rows of equal length.")


def covariate_basis(covariates: Any, rows: int) -> np.ndarray:
    """Orthonormal columns that span the constant and the covariates, of shape (rows, q).

    Text, and whole numbers with a few repeated values, name batches: each gets its own mean.
    Other numbers enter linearly.
    """
    if covariates is None:
        return np.full((rows, 1), rows**-0.5)
    import pandas as pd

    frame = pd.DataFrame(covariates).infer_objects()
    if len(frame) != rows:
        raise InputError(f"The covariates have {len(frame)} rows, and the table has {rows}.")
    design = np.hstack([np.ones((rows, 1)), *(_regressors(column) for _, column in frame.items())])
    basis = scipy.linalg.orth(design, rcond=1e-10)
    if basis.shape[1] >= rows:
        raise InputError("The covariates explain every row. Leave out any that names each row.")
    return basis


def _regressors(column: Any) -> np.ndarray:
    codes, levels = column.factorize()
    numeric = column.dtype.kind in "biuf"
    values = column.to_numpy(dtype=float, na_value=np.nan) if numeric else codes
    missing = np.flatnonzero((codes < 0) | ~np.isfinite(values))
    if missing.size:
        raise InputError(
            f"The covariate {column.name} has no value in row {column.index[missing[0]]}. "
            "Fill it in, or leave out that row."
        )
    few = len(levels) <= min(MOST_NUMBERED_BATCHES, len(codes) // 3)
    if numeric and not (few and (values == np.round(values)).all()):
        return ((values - values.mean()) / (np.ptp(values) or 1.0))[:, None]
    require_memory(32 * len(codes) * len(levels), f"The covariate {column.name}", "Leave it out.")
    return codes[:, None] == np.arange(len(levels))


def residuals(table: np.ndarray, covariates: Any = None) -> np.ndarray:
    """A centred copy of the table, with the covariates regressed out by least squares.

    A column that is constant, or that the covariates explain, becomes exactly zero.
    """
    remainder = table - table[0]
    if covariates is None:
        remainder -= remainder.mean(axis=0)
        return remainder
    basis = covariate_basis(covariates, len(table))
    before = np.abs(remainder).max(axis=0)
    remainder -= basis @ (basis.T @ remainder)
    remainder[:, np.abs(remainder).max(axis=0) <= 1e-10 * before] = 0
    return remainder
