"""Rows that only sum up a table, in a file or a DataFrame."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|average|avg|mean|median|mittelwert|sd|std|stdev):?",
    re.I,
)
EXTREME = re.compile(r"(min|max)(imum|\.)?:?", re.I)
#: How many of the last rows are looked at.
MOST_SUMMARIES = 8


def sums_up(column: np.ndarray, ways: Iterable[Any], tolerance: float) -> bool:
    """Whether the last number follows from the others in one of these ways, such as `np.nansum`."""
    with warnings.catch_warnings(action="ignore"):  # About columns without numbers.
        return any(np.isclose(way(column[:-1]), column[-1], tolerance, 0) for way in ways)


def extreme_rows(
    words: Mapping[int, Iterable[str]], numbers: Callable[[], np.ndarray]
) -> list[int]:
    """The rows called min and max, if there are both, and each is that of all the rows above them.

    Either alone proves little: Min and Max are names too, and scores tie.
    """
    called = {
        found[1].lower(): row
        for row, texts in words.items()
        for found in filter(None, map(EXTREME.fullmatch, texts))
    }
    rows = sorted({*called.values()})
    if len(rows) < 2 or rows[0] < 2:
        return []
    values = numbers()
    fits = [
        sums_up(values[[*range(rows[0]), called[name]], column], [way], 1e-2)
        for name, way in (("min", np.nanmin), ("max", np.nanmax))
        for column in np.flatnonzero(np.isfinite(values[rows]).all(axis=0))
    ]
    return rows if fits and all(fits) else []


def computed_row(values: np.ndarray, named: bool) -> int | None:
    """A last row that is the sum of those above it in every column; or their mean, if `named`."""
    for row in range(max(len(values) - MOST_SUMMARIES, 4 - named), len(values)):
        columns = [values[: row + 1, column] for column in np.flatnonzero(np.isfinite(values[row]))]
        for way in (np.nansum, np.nanmean) if named else (np.nansum,):
            fits = all(sums_up(column, [way], 1e-4) for column in columns)
            if fits and sum(column[-1] not in (0, column[0]) for column in columns) > 1:
                return row
    return None
