"""Tables of samples and features, with NaN for a missing cell.

A table's layout is told from its first rows, and PyArrow then reads the rest. What it cannot
take as it stands (aligned columns, totals, a spoilt cell whose line we name) goes cell by cell.
"""

import copy
import dataclasses
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from hardphase.data.notes import counted, listed
from hardphase.data.objects import filled_in
from hardphase.data.regression import Regression
from hardphase.data.table import identifier_columns
from hardphase.data.totals import EXTREME, MOST_SUMMARIES, SUMMARY, computed_row
from hardphase.data.words import MISSING, counts_up, is_missing
from hardphase.io import matrices
from hardphase.io.arff import ARFF_START, read_arff
from hardphase.io.binary import format_of
from hardphase.io.lists import number_rows
from hardphase.io.options import Loaded
from hardphase.io.source import Source
from hardphase.io.text.cells import Cells
from hardphase.io.text.grid import Grid, choose_columns, doubt_about_totals, grid_of
from hardphase.io.text.kernels import MARKED
from hardphase.io.text.rows import SAMPLE, read_rows, sample_lines

#: A number with a sign, a unit or another exponent, which must not pass for text.
_DRESSED_NUMBER = re.compile(
    r"[^\w\s]{0,2} ?\d[\d.,\s]*([dDe]?[+-][\d.e]+[ij]?|\s[^\W\d]\w{0,2})?\W?"
)
#: As much of Europe writes it. No number has its points in these places.
_DATE = re.compile(r"\d\d?\.\d\d?\.(\d\d){1,2}|\d{4}\.\d\d?\.\d\d?")
_HEAD = re.compile(rb"(?:[^\n]*\n){%d}" % (2 * SAMPLE))
_ROLES = ("columns", "label_column", "covariates", "categories", "response")


def load_table(source: Source) -> Loaded:
    """The numeric and categorical columns as a DataFrame, with labels and covariates beside it."""
    return _divided(source, *_frame(source))


def load_regression(source: Source) -> Loaded:
    """A table, and apart from it the column `response`; without a header, the last column."""
    frame, ids = _frame(source)
    unnamed = counts_up(list(frame.columns))
    if "response" not in source.options and not (unnamed or "response" in frame):
        raise source.error(f"Name the column to explain with --response: {listed(frame.columns)}.")
    if source.options.setdefault("response", "last" if unnamed else "response") == "last":
        source.note("Took the last column as the response.")
    loaded = _divided(source, frame, ids, response=True)
    return dataclasses.replace(loaded, data=Regression(loaded.data, loaded.labels), labels=None)


def _frame(source: Source) -> tuple[pd.DataFrame, set[int]]:
    """Every column, as numbers or as text, and those that only name or count the rows."""
    form, transpose = format_of(source, "arff", "mtx"), source.options.get("transpose")
    if "format" not in source.options and ARFF_START.search(source.data[: 2**16]):
        form = "arff"
    if form not in ("text", "arff"):
        stored = filled_in(matrices.read_array(source))
        stored = stored.T if transpose else stored
        if isinstance(stored, pd.DataFrame):
            return stored.rename(columns=str), identifier_columns(stored)
        names = [str(column + 1) for column in range(stored.shape[1])]
        return pd.DataFrame(stored, columns=names, dtype=float, copy=False), set()
    if form == "text" and not transpose and (tidy := _read_tidy(source)):
        return tidy
    grid, nominal = read_arff(source) if form == "arff" else (_grid(source), set())
    if 2 * len(nominal) > len(grid.names) + 1 and not {"columns", "categories"} & {*source.options}:
        nominal = _using_nominal(grid, nominal)
    if not transpose:
        ids = grid.identifiers()
        return _cell_by_cell(grid, nominal, ids), ids
    named = 0 in grid.identifiers() or matrices.has_row_names(grid)
    cells = grid.cells[:, int(named) :].transpose()
    names = grid.cells[:, 0].words() if named else [str(c + 1) for c in range(cells.shape[1])]
    frame = _cell_by_cell(Grid(cells, names, named), set(), set())
    return frame.set_axis(grid.names[int(named) :]) if grid.has_header else frame, set()


def _using_nominal(grid: Grid, nominal: set[int]) -> set[int]:
    """Use the nominal attributes but the class, by default the last. Returns those kept as text."""
    source, classes = grid.cells.source, grid.chosen("label_column") or [len(grid.names) - 1]
    worded = {c for c in nominal if not grid.cells[:, c].numeric.any()} - {*classes}
    source.options["categories"] = [grid.names[column] for column in sorted(worded)]
    source.note("Most attributes are nominal. Words are categories, and numbered levels numbers.")
    return worded | (nominal & {*classes})


def _grid(source: Source) -> Grid:
    # Under a header without a comma, 1,5 may be one number.
    lone_header = not source.container and "," not in "".join(sample_lines(source.text)[:1])
    rows = number_rows(source, gaps=True) if lone_header else read_rows(source)
    return grid_of(rows, otherwise=_heads_categories, whole_rows=True)


def _heads_categories(cells: Cells) -> bool:
    """Above columns of words, a header's words do not come again."""
    return not any(cells[1:, column].holds(word) for column, word in enumerate(cells[0].words()))


def _roles(source: Source, names: list[str]) -> dict[str, list[int]]:
    """The columns that each option names. `--categories all` is for every column of text."""
    given = {role: source.options.get(role) for role in _ROLES}
    if given["categories"] == "all" and "all" not in names:
        given["categories"] = None
    return {role: choose_columns(wanted, names) for role, wanted in given.items()}


def _text_columns(grid: Grid, nominal: set[int], ids: set[int]) -> np.ndarray:
    """Which columns are kept as text: those of mostly words, and those that are not in use."""
    numeric = grid.cells.numeric
    is_text = 2 * numeric.sum(axis=0) <= len(numeric)
    for column in np.flatnonzero(is_text):
        others = [w for w in grid.cells[~numeric[:, column], column].words() if not is_missing(w)]
        words = sum(not _DRESSED_NUMBER.fullmatch(word) for word in others)
        numbers = int(numeric[:, column].sum()) + len(others) - words
        is_text[column] = numbers <= words > 0 and not numbers == words == 1
    for column in np.flatnonzero((grid.cells.scanned[0] == MARKED).any(axis=0)):
        is_text[column] |= all(map(_DATE.fullmatch, grid.cells[numeric[:, column], column].words()))
    roles = _roles(grid.cells.source, grid.names)
    named = {*roles["columns"], *roles["covariates"], *roles["response"]}
    unused = {*range(len(is_text))} if roles["columns"] else ids
    declared = nominal - {*roles["columns"], *roles["response"]}
    is_text[[*declared, *(unused - named), *roles["label_column"], *roles["categories"]]] = True
    return is_text


def _cell_by_cell(grid: Grid, nominal: set[int], ids: set[int]) -> pd.DataFrame:
    cells, is_text = grid.cells, _text_columns(grid, nominal, ids)
    numeric = np.flatnonzero(~is_text)
    block = cells[:, numeric] if is_text.any() else cells
    values = block.checked_numbers([grid.names[column] for column in numeric], gaps=True)
    texts = {int(column): cells[:, column].words() for column in np.flatnonzero(is_text)}
    frame = pd.DataFrame(values, columns=numeric, copy=False)
    if texts:
        frame = pd.concat([frame, pd.DataFrame(texts, dtype=str)], axis=1).sort_index(axis=1)
    frame.columns = pd.Index(grid.names)
    kept = cells.source.options.get("totals") is False
    if not kept and (row := _total_in(frame, values)) is not None:
        raise doubt_about_totals(cells[row])
    return frame


def _total_in(frame: pd.DataFrame, values: np.ndarray) -> int | None:
    """A row that is called a total, or that follows from those above it."""
    if frame.dtypes.iloc[0].kind != "f":
        called = frame.iloc[:, 0].str.fullmatch(r"(grand |sub)?totals?:?", case=False).to_numpy()
        if 0 < called.mean() < 0.5:
            return int(called.argmax())
    return computed_row(values, named=values.shape != frame.shape)


def _read_tidy(source: Source) -> tuple[pd.DataFrame, set[int]] | None:
    """A long table by PyArrow; None if it is short, or if anything below its head is irregular."""
    head = None if source.container else _HEAD.match(source.text)
    if head is None or {"comments", "totals"} & {*source.options}:
        return None
    probe = copy.copy(source)
    probe.text, probe.notes, probe.options = head[0], [], dict(source.options)
    try:
        grid = _grid(probe)
        ids = grid.identifiers()
        if grid.cells.text != head[0] or len(grid.names) == 1:
            return None
        frame = _parsed(source.text, grid, _text_columns(grid, set(), ids))
    except ValueError:  # Both our errors and PyArrow's.
        return None
    numbers, texts = frame.select_dtypes(float), frame.select_dtypes(exclude=float)
    values = numbers.to_numpy()
    last_words = texts.iloc[-MOST_SUMMARIES:].to_numpy().ravel()
    gaps = not np.isfinite(np.vdot(values.ravel("K"), values.ravel("K")))
    if (
        (gaps and (np.isinf(values).any() or np.isnan(values).all(axis=1).any()))
        or any(SUMMARY.fullmatch(word) or EXTREME.fullmatch(word) for word in last_words)
        or (0 in texts and texts[0].str.match("[#%]").any())
        or not all(texts[column].is_unique for column in ids & {*texts})
        or _total_in(frame, values) is not None
    ):
        return None
    source.notes += probe.notes
    return frame.set_axis(grid.names, axis=1), ids


def _parsed(text: bytes, head: Grid, is_text: np.ndarray) -> pd.DataFrame:
    """The rows from the first of `head` on, as numbers or as text."""
    types = {str(c): pa.string() if worded else pa.float64() for c, worded in enumerate(is_text)}
    missing = {case(word) for word in MISSING for case in (str.lower, str.upper, str.title)}
    mark = head.cells[:, ~is_text].decimal_mark()
    # Each block costs time in every column, so those of a wide table must hold many rows.
    block = int(np.clip(len(head.cells.text), 2**20, 2**30))
    table = pyarrow.csv.read_csv(
        pa.py_buffer(text)[text.rfind(b"\n", 0, int(head.cells.starts[0, 0])) + 1 :],
        pyarrow.csv.ReadOptions(column_names=list(types), block_size=block),
        pyarrow.csv.ParseOptions(delimiter=head.cells.separator),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=missing, decimal_point=mark),
    )
    frame = table.to_pandas().rename(columns=int)
    for column in np.flatnonzero(is_text):
        frame[column] = frame[column].str.strip()
    return frame


def _divided(source: Source, frame: pd.DataFrame, ids: set[int], response: bool = False) -> Loaded:
    """Take the labels, the covariates and the rows' names out, and leave other text out."""
    names, roles = list(frame.columns), _roles(source, list(frame.columns))
    label, chosen = roles["response" if response else "label_column"], roles["columns"]
    if len(label) > 1:
        raise source.error("--label-column and --response each name one column.")
    taken = {*label, *roles["covariates"]}
    candidates = [c for c in chosen or range(len(names)) if c not in taken]
    candidates += [c for c in roles["categories"] if c not in candidates]
    worded = {c for c, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"}
    asked = {*chosen, *roles["categories"]}
    naming = sorted((ids if chosen else ids | (worded & {0})) - taken - asked)
    naming = [column for column in naming if frame.iloc[:, column].is_unique][:1]
    if naming and isinstance(frame.index, pd.RangeIndex):
        frame.index = pd.Index(frame.iloc[:, naming[0]], name=names[naming[0]] or None)
        source.note(f"Took column {naming[0] + 1} as the rows' names.")
        candidates = [column for column in candidates if column != naming[0]]
    kept = asked | {c for c, dtype in enumerate(frame.dtypes) if dtype == "category"}
    if source.options.get("categories") == "all" or ({*candidates} <= worded | ids and not kept):
        kept |= {c for c in worded - ids if not frame.iloc[:, c].is_unique}
    if spare := [c for c in candidates if c in worded | ids and c not in kept]:
        source.note(
            f"Left out the columns of text or ids: {listed(names[c] for c in spare)}. "
            "--categories keeps text."
        )
    features = [column for column in candidates if column not in spare]
    if not features:
        raise source.error("It has no column of numbers. Check --separator and --columns.")
    table = frame if features == [*range(len(names))] else frame.iloc[:, features]
    for place, column in enumerate(features):
        if column in worded or column in roles["categories"]:
            table.isetitem(place, _with_gaps(table.iloc[:, place]).astype("category").array)
    if missing := int(np.count_nonzero(table.isna())):
        source.note(f"{counted(missing, 'cell is', 'cells are')} missing.")
    for column in taken - {*roles["response"]}:
        if (gaps := frame.iloc[:, column].isna() | (frame.iloc[:, column] == "")).any():
            raise source.error(f"Row {gaps.argmax() + 1:,} has no {names[column]!r}. Fill it in.")
    labels = frame.iloc[:, label[0]] if label else None
    return Loaded(
        table,
        matrices.sizes_of(table),
        labels=labels if response or labels is None else labels.to_numpy(),
        covariates=frame.iloc[:, roles["covariates"]] if roles["covariates"] else None,
        left_out=frame.iloc[:, [column for column in spare if column not in ids]],
    )


def _with_gaps(column: pd.Series) -> pd.Series:
    return column.mask(column.astype(str).str.lower().isin(MISSING - {"none"}))
