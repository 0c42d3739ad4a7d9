"""Answers and planted truths, as CSV in the user's own names, and other people's label files."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hardphase.core.calling import Shape
from hardphase.core.results import Result
from hardphase.core.validation import plain_data
from hardphase.data.notes import shown
from hardphase.data.words import whole_number
from hardphase.errors import InputError
from hardphase.io.binary import read_container
from hardphase.io.output import as_typed, atomic_write, write_csv
from hardphase.io.source import PathLike, Source, extension_of
from hardphase.io.text.cells import Cells, spelled
from hardphase.io.text.codes import factorize
from hardphase.io.text.grid import grid_of
from hardphase.io.text.rows import WHOLE_LINE, Rows, read_rows

#: The header of the label files of the clustering benchmarks by Fränti and others.
_PARTITIONING = re.compile(rb"VQ PARTITIONING.*?-{5,}", re.S)
#: The line on which a SAT solver gives its verdict, in the competitions' format or in MiniSat's.
_SAT_VERDICT = re.compile(rb"(?m)^s (SATISFIABLE|UNSATISFIABLE|UNKNOWN)\s*$|\ASAT\s+(?=-?\d+ -?\d)")
_LITERALS = re.compile(rb"(?m)^(?:v +)?(-?\d[-\d \r]*)$")
_SETS = ("subset", "rows")


def _frame(answer: Any, shape: Shape, names: Any, details: dict[str, Any]) -> pd.DataFrame:
    """A row for each member of a set, or else for each vertex, row or coordinate."""
    if shape == "other":
        return _other_frame(plain_data(answer), names)
    values = np.asarray(answer)
    members = values.astype(np.int64) if shape in _SETS else np.arange(len(values))
    size = len(names) if names is not None else None if shape in _SETS else len(values)
    named = names is not None and shape != "rows" and (shape in _SETS or size == len(values))
    key = "name" if named or shape in ("subset", "assignment") else "row"
    columns = {key: np.asarray(names, object)[members] if named else members}
    if shape not in _SETS:
        columns |= _columns("value", values)
    for label, column in details.items():
        if isinstance(column, np.ndarray) and column.ndim in (1, 2) and len(column) == size:
            columns |= _columns(label, column[members], first=int(shape != "assignment"))
    return pd.DataFrame(columns)


def _columns(label: str, values: np.ndarray, first: int = 1) -> dict[str, np.ndarray]:
    """Columns are numbered from `first`, which is 0 where they belong to groups counted from 0."""
    values = values.astype(np.int8) if values.dtype == bool else values
    if values.ndim == 1:
        return {label: values}
    flat = values.reshape(len(values), values[:1].size)
    return {f"{label}_{number}": column for number, column in enumerate(flat.T, first)}


def _other_frame(answer: Any, names: Any) -> pd.DataFrame:
    """A long table of a list of records, whose fields may be dicts or lists; else plain values."""
    items = answer if isinstance(answer, list) else [answer]
    if items and all(isinstance(item, dict) for item in items):
        rows = [
            (number, quantity, name, value)
            for number, record in enumerate(items, 1)
            for quantity, field in record.items()
            for name, value in _entries(field, names)
        ]
        return pd.DataFrame(rows, columns=["item", "quantity", "name", "value"], dtype=object)
    if items and all(isinstance(item, list) for item in items):
        return pd.DataFrame(items).rename(columns=lambda number: f"value_{number + 1}")
    return pd.DataFrame({"value": items})


def _entries(field: Any, names: Any) -> Iterable[tuple[Any, Any]]:
    """A list with an entry for each row goes by the rows' names."""
    if not isinstance(field, list):
        return field.items() if isinstance(field, dict) else [("", field)]
    named = names is not None and len(field) == len(names)
    return zip(names, field, strict=True) if named else enumerate(field)


def _write(answer: Any, shape: Shape, path: PathLike, names: Any, details: dict[str, Any]) -> None:
    extension = extension_of(path)
    if extension == "npy" and np.asarray(answer).dtype.kind != "O":
        with atomic_write(path) as temporary, temporary.open("wb") as file:
            np.save(file, answer, allow_pickle=False)
    elif extension in ("npy", "xlsx", "json", "mtx"):
        raise InputError(f"{path}: this is written as CSV. Give the file the extension .csv.")
    else:
        write_csv(_frame(answer, shape, names, details), path)


def save_answer(result: Result, shape: Shape, path: PathLike, names: Any = None) -> None:
    """Write a result as CSV, with a column for each detail that has an entry per vertex or row."""
    as_shown = shape == "other" and extension_of(path) != "npy"
    _write(result.answer if as_shown else result.by_position, shape, path, names, result.details)


def save_truth(truth: Any, shape: Shape, path: PathLike, names: Any = None) -> None:
    """Write what was planted, in the form of an answer."""
    if truth is None:
        raise InputError("Nothing is planted in this instance, so it has no truth to write.")
    _write(truth, shape, path, names, {})


def load_truth(path: PathLike, shape: Shape, names: Any, size: int) -> np.ndarray:
    """A truth by position: the members of a set, or else a value for each of `size` rows.

    Values come one a line in order, or with a name first and the value last. Labels that are not
    numbers are numbered from 0. A SAT solver's output gives its literals.
    """
    source = Source(path, {})
    if source.container == "npy":
        return _checked_array(source, read_container(source, "npy"), shape, size)
    text = b"" if source.container else source.text
    if header := _PARTITIONING.match(text):
        text = b"\n" * header[0].count(b"\n") + text[header.end() :]
    if verdict := _SAT_VERDICT.search(text):
        literals = b" ".join(_LITERALS.findall(text)).split()
        if not literals:
            raise source.error(f"It says {shown(verdict[0].decode().strip())}, with no assignment.")
        text = b"\n".join(literal for literal in literals if literal != b"0")
    labels = spelled(np.arange(size)) if names is None or shape == "rows" else names
    place = {str(name): position for position, name in enumerate(labels)}
    lone = re.match(rb'"?(name|row)"?[\r\n]', text)
    rows = read_rows(source, text=text, otherwise=WHOLE_LINE if lone else " ")
    if len(rows) == 1 and len(rows.cells) == size:
        rows = Rows(rows.cells, np.ones(size, np.int32))
    if shape not in _SETS:
        return _values_by_position(rows, labels, place)
    lasts = rows.cells[rows.offsets[1:] - 1][-size:]
    if len(rows) in (size, size + 1) and _marks_members(lasts.numbers(), size):
        return np.flatnonzero(_values_by_position(rows, labels, place))
    return _members(rows, place, size)


def _marks_members(values: np.ndarray, size: int) -> bool:
    """Whether a set is given as a 0 or a 1 for each row, rather than by its members."""
    return values.shape == (size,) and size > 2 and bool(np.isin(values, (0, 1)).all())


def _members(rows: Rows, place: dict[str, int], size: int) -> np.ndarray:
    top, cells = rows.row(0).word(), rows.cells
    if top.casefold() in ("name", "row", "vertex", "node", "id"):
        cells = rows[1:].leading
    elif not top:  # A written index.
        cells = rows[1:].exactly((2,), "a row's number and a member")[:, 1]
    members, counts = np.unique(_positions(cells, place, size), return_counts=True)
    if (counts > 1).any():
        raise cells.source.error(
            "It lists a member twice. Give each once, or a 0 or a 1 for every row or vertex."
        )
    return members


def _values_by_position(rows: Rows, labels: Any, place: dict[str, int]) -> np.ndarray:
    source, size = rows.cells.source, len(labels)
    grid = grid_of(rows, otherwise=lambda cells: len(cells) == size + 1)
    ours = grid.find({"value"}) or [c for c, n in enumerate(grid.names) if n.startswith("value_")]
    cells = grid.cells[:, ours or [-1]]
    keyed = len(grid.names) > len(ours or [-1])
    if grid.names[0] == "row" or not keyed:
        # A vector may have an entry per column of the data, so its length is the problem's affair.
        # So it is where the data has no rows.
        order = np.arange(len(cells)) if ours or not size else _in_order(source, len(cells), size)
    else:
        order = _row_of_each(source, _positions(grid.cells[:, 0], place, size), labels)
    values = _values(cells[order])
    return values[:, 0] if values.shape[1] == 1 and "value_1" not in grid.names else values


def _checked_array(source: Source, array: np.ndarray, shape: Shape, size: int) -> np.ndarray:
    if shape in _SETS and _marks_members(array, size):
        return np.flatnonzero(array)
    if shape in _SETS and not (array.ndim == 1 and np.isin(array, np.arange(size)).all()):
        raise source.error(f"Expected a list of row numbers from 0 to {size - 1:,}.")
    if shape == "assignment":
        _in_order(source, len(array), size)
    return array.astype(np.int64) if shape in _SETS else array


def _in_order(source: Source, count: int, size: int) -> np.ndarray:
    if count != size:
        raise source.error(
            f"It holds {count:,} values, and the data has {size:,} rows or vertices."
        )
    return np.arange(size)


def _positions(cells: Cells, place: dict[str, int], size: int) -> np.ndarray:
    """Where each name stands in the data. A full list may count from 0 and the data from 1."""
    words = [word if word in place else _as_name(word, place) for word in cells.words()]
    if len(words) == size and not place.keys() >= set(words) and cells.all_integers:
        for shift in (1, -1):
            shifted = spelled(cells.scanned[1] + shift).tolist()
            if place.keys() == set(shifted):
                words = shifted
    for row, word in enumerate(words):
        if word not in place:
            raise cells[row].error(f"The data has no vertex or row called {shown(word)}.")
    return np.array([place[word] for word in words], np.int64)


def _as_name(word: str, place: dict[str, int]) -> str:
    """A name that was written as a float, or guarded against being taken for a formula."""
    return whole_number(word) if "." in word and whole_number(word) in place else as_typed(word)


def _row_of_each(source: Source, positions: np.ndarray, labels: Any) -> np.ndarray:
    counts = np.bincount(positions, minlength=len(labels))
    if (counts != 1).any():
        odd = int(np.argmax(counts != 1))
        raise source.error(f"It has {counts[odd]} values for {shown(str(labels[odd]))}, not one.")
    return np.argsort(positions)


def _values(cells: Cells) -> np.ndarray:
    cells.require(~cells.blank)
    if cells.all_integers:
        return cells.scanned[1]
    return cells.checked_numbers() if cells.numeric.all() else factorize(cells)[0]
