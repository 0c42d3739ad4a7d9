"""Lists of numbers, and small parameter files."""

import json
import re
from decimal import Decimal
from typing import Any

import numpy as np

from hardphase.data.notes import counted, shown
from hardphase.data.words import counts_up, is_number
from hardphase.io.binary import format_of, read_container
from hardphase.io.source import Source, line_at
from hardphase.io.text.cells import Cells
from hardphase.io.text.grid import Grid, choose_columns, grid_of
from hardphase.io.text.headers import note_column_numbers
from hardphase.io.text.rows import SAMPLE, Rows, read_rows, sample_lines

DIGIT_LIMIT = 100_000
PARAMETERS_LIMIT = 10**7


def number_rows(source: Source, gaps: bool = False) -> Rows:
    """Rows that may be one column of numbers, where `""` is how pandas writes a missing one."""
    text = None if source.container else source.text
    if text and (marked := re.search(rb'""(?<=[\r\n]"")(?=[\r\n]+[-+\d.])', text)):
        if not gaps:
            line = line_at(text, marked.end())
            raise source.error('The value "" is missing. Fill it in, or delete its line.', line)
        source.text = re.sub(rb'(?<=[\r\n])""(?=[\r\n])', b"NaN", text)
    rows = _keeping_decimal_commas(source)
    top, bottom = rows.cells.starts[[int(rows.cells[:SAMPLE].numeric.argmax()), -1]]
    empty_row = re.compile(rb"\n\t*[\r\n]|\r\r").search
    if rows.usual_width == 1 and empty_row(rows.cells.text, top, bottom):
        source.note("Left out the empty rows between the numbers; positions do not count them.")
    return rows


def _keeping_decimal_commas(source: Source) -> Rows:
    """Rows in which a comma inside a lone number is not taken for a separator."""
    if source.container or "separator" in source.options:
        return read_rows(source)
    if source.text.lstrip().startswith(b"["):  # As Python, JSON and R print a list.
        text = re.sub(rb"(?m)^ *\[\d+\](?= +[-\d])", b"", source.text)
        return read_rows(source, text=text.translate(bytes.maketrans(b"[],", b"   ")))
    lines = [line.strip().rstrip(",;") for line in sample_lines(source.text)]
    numbered = lines[:1] == [",0"]  # The header that pandas writes above a Series.
    body = [line for line in lines if re.search(r"^[+-]?[\d.,]", line) and not numbered]
    _refuse_spaced_thousands(source, body)
    doubtful = [line for line in body if "," in line]
    header = lines[: lines.index(body[0])][-1:] if body else []
    if len(body) > 1 and doubtful and all(map(is_number, body)) and "," not in "".join(header):
        if "decimal" not in source.options:
            raise source.error(
                f"{shown(doubtful[0])} may be one number or several. "
                "Pass --decimal , or --decimal . for one, or --separator , for several."
            )
        source.options["separator"] = "space"
    return read_rows(source)


def _refuse_spaced_thousands(source: Source, lines: list[str]) -> None:
    if not all(re.fullmatch(r"-?\d{1,3}( \d{3})*([.,]\d+)?", line) for line in lines):
        return
    ragged = len({line.count(" ") for line in lines[1:-1]}) > 1
    for line in lines:
        if " 0" in line or (ragged and " " in line):
            raise source.error(
                f"{shown(line)} may be one number or several. "
                "Remove the spaces for one, or pass --separator space for several."
            )


def _number_cells(source: Source) -> Cells:
    """A list's numbers: a column of a table, or else every cell in reading order."""
    rows = number_rows(source)
    pairs = rows[int(rows.widths[0] == 1 and not rows.row(0).numeric[0]) :]  # As R heads a vector.
    indexed = len(pairs) > 3 and (pairs.widths == 2).all() and counts_up(pairs.leading.words())
    tabular = indexed or "columns" in source.options or source.options.get("header")
    if not (tabular or rows.cells.blank[0]):
        if len(rows) == 1:
            return _without_count(source, rows.cells, alone=False)
        titled = not rows.row(0).numeric.any() and rows.widths[0] + 1 < rows[1:].usual_width
        body = rows[int(titled) :]
        if body.row(0).numeric.all() and 2 * body.cells.numeric.sum() > len(body.cells):
            if titled:
                source.note(f"Left out the title {shown(' '.join(rows.row(0).words()))}.")
            if len(body) > 2 and (body.widths == 2).all():
                raise source.error(
                    "It has two columns of numbers. Pass --columns 2 for one, or 1,2 for both."
                )
            note_column_numbers(body.row(0))
            return _without_count(source, body.cells, alone=body.widths[0] == 1)
    grid = grid_of(rows)
    columns = grid.chosen("columns") or numeric_columns(grid, indexed or 0 in grid.identifiers())
    if len(columns) > 1 and "columns" in source.options:
        return _without_count(source, grid.cells[:, columns].ravel(), alone=False)
    if len(columns) != 1:
        raise source.error(f"It has {len(columns)} columns of numbers. Name one with --columns.")
    if grid.has_header:
        source.note(f"Read the column {shown(grid.names[columns[0]])}.")
    elif len(grid.names) > 1:
        source.note(f"Read column {columns[0] + 1}.")
    return _without_count(source, grid.cells[:, columns[0]], alone=False)


def numeric_columns(grid: Grid, indexed: bool) -> list[int]:
    numeric = grid.cells.numeric.any(axis=0) | (len(grid.names) == 1)
    return [column for column in np.flatnonzero(numeric).tolist() if column or not indexed]


def _without_count(source: Source, cells: Cells, alone: bool) -> Cells:
    """Leave out a first number that stands on its own line and equals the count of the rest."""
    stated, first, rest = source.options.get("count"), cells.word(), len(cells) - 1
    matches = first == str(rest) and rest > 0
    if stated and not matches:
        raise cells.error(f"The count is {shown(first)}, and {counted(rest, 'number')} follow.")
    if matches and stated is None:
        source.note(
            f"Read the first number, {first}, as the count of the rest; --no-count keeps it."
            if alone
            else f"Kept the first number, {first}; --count reads it as the count of the rest."
        )
    elif stated is None and alone and first.isdigit() and _only_first_stands_alone(cells):
        raise cells.error(
            f"{shown(first)} stands alone like a count, but {counted(rest, 'number')} follow. "
            "The file may be cut short; if it is one of the numbers, pass --no-count."
        )
    return cells[1:] if matches and (alone if stated is None else stated) else cells


def _only_first_stands_alone(cells: Cells) -> bool:
    return len(cells) > 4 and cells[1].line == cells[4].line


def _stored_list(source: Source, form: str) -> np.ndarray:
    stored = read_container(source, form)
    if hasattr(stored, "iloc"):
        chosen = choose_columns(source.options.get("columns"), [*map(str, stored.columns)])
        stored = stored.iloc[:, chosen] if chosen else stored.select_dtypes("number")
    array = np.asarray(stored)
    if array.dtype.kind not in "biuf" or array.size != max(array.shape):
        raise source.error(
            f"A list is one column of numbers, and this has the shape {stored.shape}."
        )
    if not (finite := np.isfinite(array.ravel())).all():
        raise source.error(f"Entry {finite.argmin():,} is missing or infinite. Fill it in.")
    return array.ravel()


def read_vector(source: Source) -> np.ndarray:
    if (form := format_of(source)) != "text":
        array = _stored_list(source, form)
        return array if array.dtype == np.float32 else array.astype(float, copy=False)
    source.options.setdefault("count", False)  # Only lists to be partitioned often have one.
    return _number_cells(source).checked_numbers()


def read_exact(source: Source) -> list[int | Decimal]:
    """Python integers of any size, and Decimals for numbers with a fraction."""
    if (form := format_of(source)) != "text":
        numbers = _stored_list(source, form).tolist()
        return [Decimal(x) if isinstance(x, float) else int(x) for x in numbers]
    cells = _number_cells(source)
    if cells.all_integers:
        return cells.scanned[1].tolist()
    words = cells.plain_numbers()
    cells.require(np.array([bool(word) for word in words]))
    lengths = [_digits(word) for word in words]
    if max(lengths) > DIGIT_LIMIT:
        raise cells[lengths.index(max(lengths))].error(
            f"A number written out may have at most {DIGIT_LIMIT:,} digits."
        )
    source.require_memory(len(words) * (200 + max(lengths)))
    return [int(Decimal(word)) if word.lstrip("+-").isdigit() else Decimal(word) for word in words]


def _digits(word: str) -> int:
    mantissa, _, exponent = word.lower().partition("e")
    return len(mantissa) + int(exponent.lstrip("+-0")[:9] or 0)


def read_parameters(source: Source) -> dict[str, Any]:
    if len(source.data) > PARAMETERS_LIMIT:
        raise source.error(f"A file of parameters may have at most {PARAMETERS_LIMIT:,} bytes.")
    text = source.text
    try:
        parameters = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise source.error(f"It is not JSON ({error}).") from None
    if not isinstance(parameters, dict):
        raise source.error('Expected a JSON object, such as {"depth": 20}.')
    return parameters
