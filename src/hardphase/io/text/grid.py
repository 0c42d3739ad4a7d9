"""The layout of a table: its rectangle, index column and totals, and the choice of columns."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from hardphase.data.notes import counted, shown
from hardphase.data.totals import MOST_SUMMARIES, SUMMARY, extreme_rows, sums_up
from hardphase.data.words import identifiers, is_missing, is_number, key_of
from hardphase.errors import InputError, unknown
from hardphase.io.text.cells import Cells
from hardphase.io.text.headers import (
    commented_names,
    is_heading,
    note_column_numbers,
    shows_header,
    without_title,
)
from hardphase.io.text.rows import SAMPLE, Rows

#: A header is told from about this many cells, so from fewer rows of a wide table.
_CELLS_JUDGED = 200_000


@dataclass(frozen=True, eq=False)
class Grid:
    """A rectangle of cells. Without a header, the columns' names are their numbers from 1."""

    cells: Cells
    names: list[str]
    has_header: bool

    def of(self, columns: list[int]) -> "Grid":
        return Grid(self.cells[:, columns], [self.names[c] for c in columns], self.has_header)

    def find(self, keys: Collection[str]) -> list[int]:
        """The columns whose name is one of `keys`."""
        return [column for column, name in enumerate(self.names) if key_of(name) in keys]

    def chosen(self, option: str) -> list[int]:
        """The columns that a reading option names."""
        return choose_columns(self.cells.source.options.get(option), self.names)

    def identifiers(self) -> set[int]:
        """The columns that only name or count the rows."""
        names = self.names if self.has_header else [None] * len(self.names)
        return identifiers(names, lambda column, rows: self.cells[rows, column].words())


def choose_columns(wanted: Any, names: list[str]) -> list[int]:
    """Positions, from names, numbers from 1 (or back from -1), ranges such as 2-5, or `last`."""
    if wanted is None:
        return []
    exact = {name: column for column, name in reversed(list(enumerate(names)))}
    loose = {"last": len(names) - 1} | {key_of(name): column for name, column in exact.items()}
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in exact else wanted.split(",")
    columns: list[int] = []
    for item in map(str.strip, map(str, wanted if np.iterable(wanted) else [wanted])):
        span = re.fullmatch(r"(-?\d{1,9})(?:[-:](\d{1,9}))?", item)
        if item in exact:
            columns.append(exact[item])
        elif span:
            first = int(span[1]) + (len(names) + 1) * (int(span[1]) < 0)
            last = int(span[2] or first)
            if not 1 <= first <= last <= len(names):
                raise InputError(f"There is no column {item}: they count from 1 to {len(names)}.")
            columns += range(first - 1, last)
        elif key_of(item) in loose:
            columns.append(loose[key_of(item)])
        else:
            raise unknown("column", item, names[:100])
    return list(dict.fromkeys(columns))


def grid_of(
    rows: Rows,
    *,
    known: Callable[[list[str]], bool] = lambda words: False,
    otherwise: Callable[[Cells], bool] = lambda cells: False,
    least_width: int = 1,
    whole_rows: bool = False,
) -> Grid:
    """Find the header and the data below it.

    `known` recognises a header by its words. `otherwise` decides where there are no numbers to
    tell it by. With `whole_rows`, a line that ends early is refused, not filled with blanks.
    """
    source = rows.cells.source
    width = max(rows[:SAMPLE][rows.widths[:SAMPLE] >= least_width].usual_width, least_width)
    rows = without_title(rows, width, known)
    top, stated = rows.row(0).words(), source.options.get("header")
    names = None if stated is False else _uneven_header(rows, width)
    if names is None:
        heading = len(top) if is_heading(top) else 0
        width = max(width, heading, _ending_in_blanks(rows[:SAMPLE], width))
    rows = rows[int(names is not None) :]
    cells = _rectangle(rows, width, whole_rows)
    sample = cells[: np.clip(_CELLS_JUDGED // width, SAMPLE // 10, SAMPLE)]
    has_header = stated if stated is not None or names else shows_header(sample)
    if names is None and not has_header and stated is None and not known(top):
        commented = commented_names(cells)
        # Between spaces, any remark of the right length would pass for names.
        if commented and (known(commented) or (has_header is False and cells.separator != " ")):
            source.note(f"Took the columns' names from the comment on line {cells.line - 1}.")
            names = commented
    if names is None and (otherwise(cells) if has_header is None else has_header):
        if len(cells) == 1:
            raise cells.error("There is a header and no data. If it is data, pass --no-header.")
        names, cells = cells[0].words(), cells[1:]
    if names is None:
        note_column_numbers(cells[0])
    numbers = [str(column + 1) for column in range(width)]
    grid = _without_blank_columns(Grid(cells, names or numbers, names is not None), least_width)
    cells = _without_remarks(grid.cells) if whole_rows else grid.cells
    return Grid(_without_totals(cells), grid.names, grid.has_header)


def _without_remarks(cells: Cells) -> Cells:
    """Leave out a first row that has no value, as one of units, and a footnote's sentence."""
    while len(cells) > 1 and cells.shape[1] > 1:
        first, last = cells[0].words(), cells[-1].words()
        above = all(map(is_missing, first))
        if not (above or (not any(last[1:]) and re.search(r": | \S+ ", last[0]))):
            break
        cells.source.note(f"Left out line {cells[0 if above else -1].line}, which has no value.")
        cells = cells[1:] if above else cells[:-1]
    return cells


def _uneven_header(rows: Rows, width: int) -> list[str] | None:
    """A header as R writes it, with no cell over the rows' names."""
    top = rows.row(0).words()
    if len(rows) == 1 or not is_heading(top):
        return None
    if rows.cells.separator == " " and len(top) > max(width, rows.widths[1:SAMPLE].max()):
        raise rows.cells.error(
            f"It has {len(top)} cells where other lines have {width}. Put a name with spaces "
            "in quotes, or a blank line below a title, or name the --separator."
        )
    if len(top) != width - 1 or (rows.widths[1:SAMPLE] != width).any():
        return None
    firsts = rows[1:].leading.words()
    distinct = len(set(firsts)) == len(firsts) and {*top}.isdisjoint(rows[1:SAMPLE].cells.words())
    fractions = any("." in word and is_number(word) for word in firsts)
    if fractions or not distinct:
        return None
    rows.cells.source.note(f"Took line {rows.cells.line} as a header that lacks its first cell.")
    return ["", *top]


def _goes_on(rows: Rows) -> np.ndarray:
    """For each row, whether a separator follows its last cell, as before an empty one."""
    cells, separator = rows.cells, re.escape(rows.cells.separator.encode())
    follows = re.compile(rb' *"? *' + separator).match
    ends = cells.ends[rows.offsets[1:] - 1].tolist()
    return np.array([separator != rb"\ " and bool(follows(cells.text, end)) for end in ends], bool)


def _ending_in_blanks(rows: Rows, width: int) -> int:
    """The width of the widest row, if all narrower ones go on with empty cells."""
    widest = int(rows.widths.max())
    return widest if _goes_on(rows[rows.widths < widest]).all() else width


def _rectangle(rows: Rows, width: int, whole_rows: bool) -> Cells:
    odd = rows.widths > width
    if odd.any() and rows.cells.separator == "\t":
        # Tabs that were doubled to line the columns up.
        kept = ~(rows.cells.blank & np.repeat(odd, rows.widths))
        widths = np.add.reduceat(kept, rows.offsets[:-1], dtype=np.int32)
        if (widths[odd] == width).all():
            return _rectangle(Rows(rows.cells[kept], widths), width, whole_rows)
    if whole_rows and (short := rows.widths < width).any():
        odd[short] = ~_goes_on(rows[short])
    if odd.any():
        row = rows.row(int(odd.argmax()))
        raise row.error(
            f"It has {counted(len(row), 'cell')} where other lines have {width}. "
            "Correct or delete the line, or name the separator with --separator."
        )
    return rows.block(width)


def _without_blank_columns(grid: Grid, least_width: int) -> Grid:
    if not grid.cells[0].blank.any():
        return grid
    used = np.array([grid.has_header and bool(name) for name in grid.names])
    used |= ~grid.cells.blank.all(axis=0)
    used[:least_width] |= used.sum() < least_width
    return grid.of(np.flatnonzero(used).tolist())


def _without_totals(cells: Cells) -> Cells:
    """Leave out last rows called totals, means or extremes, if the first of them is one."""
    stated = cells.source.options.get("totals")
    if stated is False or len(cells) < 3 or cells.shape[1] < 2:
        return cells
    last = range(max(len(cells) - MOST_SUMMARIES, 2), len(cells))
    texts = {row: cells[row][~cells[row].numeric].words() for row in last}
    words = {row: [word for word in texts[row] if not is_missing(word)] for row in last}
    # A word that stands higher up too, such as a grade `average`, is data.
    labels = {row: word for row in last for word in filter(SUMMARY.fullmatch, words[row])}
    called = [r for r, w in labels.items() if cells[r].numeric.any() and not cells[:r].holds(w)]
    extremes = extreme_rows(words, cells.numbers)
    called = sorted({*called, *extremes})
    if not (called or stated):
        return cells
    first = called[0] if called else len(cells) - 1
    if not stated:
        values = cells[: first + 1].numbers()
        ways = np.nansum, np.nanmean
        fits = first in extremes or any(sums_up(column, ways, 1e-2) for column in values.T)
        # Beside another word, as in `Total,BP,3`, it may be the name of something.
        placed = first + len(called) == len(cells) and len(words[first]) == 1
        if not (fits or placed or len(called) > 1):
            return cells
        if not (fits and placed):
            raise doubt_about_totals(cells[first])
    rows = counted(len(cells) - first, "row")
    cells.source.note(f"Left out {rows} of totals, from line {cells[first].line}.")
    return cells[:first]


def doubt_about_totals(row: Cells) -> InputError:
    return row.error(
        f"The row {shown(' '.join(row[:3].words()))} may sum up others, or be data. "
        "Delete it, or pass --totals to leave out such last rows, or --no-totals to read it."
    )
