"""The one place where delimited text, or a workbook, becomes rows of cells."""

import functools
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from hardphase.data.notes import counted, shown
from hardphase.data.words import is_fault, is_number
from hardphase.io.source import Source, line_at
from hardphase.io.text import kernels
from hardphase.io.text.cells import Cells
from hardphase.io.text.kernels import ALWAYS, BEFORE_SPACE
from hardphase.io.text.workbook import is_workbook, sheet_as_text

#: As a separator: the whole line is one cell.
WHOLE_LINE = "\0"
#: How many rows are looked at to tell the separator and the layout.
SAMPLE = 200
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " ", "none": WHOLE_LINE}
_MARKS = "#%"
_NO_BREAK_PADDING = re.compile(rb'(?<![^\s,;|"])(\xc2\xa0){1,8}|(\xc2\xa0){1,8}(?![^\s,;|"])')


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of unequal width: each row's cells follow those of the row before it."""

    cells: Cells
    widths: np.ndarray

    def __len__(self) -> int:
        return len(self.widths)

    @functools.cached_property
    def offsets(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.widths, dtype=np.int64)])

    def __getitem__(self, chosen: Any) -> "Rows":
        """The rows of a slice or a Boolean mask."""
        if not isinstance(chosen, slice):
            return Rows(self.cells[np.repeat(chosen, self.widths)], self.widths[chosen])
        start, stop, _ = chosen.indices(len(self))
        first = int(self.widths[:start].sum())
        last = len(self.cells) if stop == len(self) else int(self.widths[:stop].sum())
        return Rows(self.cells[first:last], self.widths[start:stop])

    def row(self, number: int) -> Cells:
        return self[number : number + 1].cells

    @property
    def leading(self) -> Cells:
        """The first cell of each row."""
        return self.cells[self.offsets[:-1]]

    @property
    def usual_width(self) -> int:
        """The commonest width near the top; among equally common ones, the largest."""
        counts = Counter(self.widths[:SAMPLE].tolist())
        return max(counts, key=lambda width: (counts[width], width), default=0)

    def block(self, width: int) -> Cells:
        """The first `width` cells of each row as a rectangle, padded with blank cells."""
        cells = self.cells
        if (self.widths == width).all():
            shape = len(self), width
            return cells.at(cells.starts.reshape(shape), cells.ends.reshape(shape))
        cells.source.require_memory(40 * len(self) * width)
        wanted, last = self.offsets[:-1, None] + np.arange(width), self.offsets[1:, None] - 1
        block = cells[np.minimum(wanted, last)]
        return block.at(np.where(wanted > last, block.ends, block.starts), block.ends)

    def exactly(self, widths: tuple[int, ...], form: str) -> Cells:
        """A rectangle of rows that each have one of `widths`, as lines of this `form` do."""
        wrong = ~np.isin(self.widths, widths)
        if wrong.any():
            row = self.row(int(wrong.argmax()))
            raise row.error(f"Expected {form}, not {shown(' '.join(row[:20].words()))}.")
        return self.block(int(self.widths.max(initial=min(widths))))


def split(
    source: Source,
    text: bytes,
    separator: str = " ",
    marks: str = _MARKS,
    quote: str = '"',
    when: int = ALWAYS,
) -> Rows:
    """The rows of a text whose dialect is known. `marks` start comment lines."""
    table = np.zeros(256, np.uint8)
    table[list(marks.encode())] = when
    roles = np.full(256, kernels.CONTENT, np.uint8)
    roles[: ord(" ")], roles[list(b"\r\n")] = kernels.PADDING, kernels.NEWLINE
    roles[ord(separator)], roles[ord(" ")] = kernels.SEPARATOR, kernels.PADDING
    buffer, spaced = np.frombuffer(text, np.uint8), separator == " "
    most_rows = 1 + sum(int(np.count_nonzero(buffer == byte)) for byte in b"\r\n" if byte in text)
    breaks = np.count_nonzero(buffer <= ord(" ") if spaced else buffer == ord(separator))
    most_cells = int(breaks) + (1 if spaced else most_rows)
    source.require_memory(len(text) + 8 * most_cells + 4 * most_rows)
    starts, ends = np.empty((2, most_cells), np.uint32)
    widths = np.empty(most_rows, np.int32)
    cells, rows, unclosed = kernels.split(
        buffer, roles, spaced, ord(quote or "\0"), table, starts, ends, widths
    )
    if unclosed >= 0:
        raise source.error("A quote opens here and never closes.", line_at(text, unclosed))
    source.require_memory(len(text) + 48 * cells)
    return Rows(Cells(source, text, separator, starts[:cells], ends[:cells]), widths[:rows])


def read_rows(source: Source, *, text: bytes | None = None, otherwise: str = " ") -> Rows:
    """The rows of a workbook or of delimited text. With no separator in sight, use `otherwise`."""
    if is_workbook(source):
        rows = _without_comments(source, _plain(sheet_as_text(source)), "\t")
    else:
        text = _plain(source.text if text is None else text)
        lines = sample_lines(text)
        hint = re.match(rb'"?sep=([ -~\t])"?[\r\n]', text)
        if hint:
            text = text[hint.end() - 1 :]
        stated = source.options.get("separator", hint[1].decode() if hint else "")
        separator = _SEPARATORS.get(stated, stated) or _guess_separator(lines) or otherwise
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise source.error(f"--separator must be one character, tab or space, not {stated!r}.")
        rows = _without_terminators(_without_comments(source, text, separator), lines)
    if not len(rows):
        raise source.error("It holds no data, only blank lines or comments.")
    return rows


def _plain(text: bytes) -> bytes:
    """Without Markdown's fences and rules, or no-break spaces around cells."""
    if text.startswith((b"```", b"|")):
        text = re.sub(rb"(?m)^(```\w*|\|[-:| ]+(?=\r?$))", b"", text)
    if not text.isascii() and b"\xc2\xa0" in text:
        text = _NO_BREAK_PADDING.sub(b"", text)
    return text


def sample_lines(text: bytes) -> list[str]:
    """The first lines that are not comments, with what stands in quotes hidden."""
    top = re.sub(r'"[^"]*"', '""', text[: 2**20].decode(errors="ignore"))
    lines = (match[0].strip(" ") for match in re.finditer(r"[^\r\n]+", top))
    data = (line for line in lines if line.strip() and not re.match(r"([#%])(\s|\1|$)|sep=", line))
    return list(islice(data, SAMPLE))


def _guess_separator(lines: list[str]) -> str | None:
    """Of the separators that most lines hold, the one whose count varies least."""
    steadiness = {}
    for separator in "\t;|,":
        counts = Counter(line.count(separator) for line in lines)
        inside = [separator in line.strip().strip(separator) for line in lines]
        if any(inside) and 2 * counts[0] <= len(lines):
            del counts[0]
            steadiness[separator] = max(counts.values())
    best = max(steadiness, key=steadiness.__getitem__, default=None)
    body = [line.split() for line in lines[len(lines) // 2 :]]
    if best == "," and all(len(words) > 1 for words in body):
        unspaced = [line for line in lines if len(line.split()) == 1]
        marked = [word for words in (*body, unspaced) for word in words if "," in word]
        return None if all(is_number(word) and word.strip(",") == word for word in marked) else best
    if best == "\t" and all(is_number(word) for words in body for word in words):
        return None if any(re.search(r"\d +[-\d]", line) for line in lines[1:]) else best
    return best


def _without_comments(source: Source, text: bytes, separator: str) -> Rows:
    """Split the text, and leave out the lines that start with `#` or `%` and cannot be data."""
    stated = source.options.get("comments")
    if stated is not None:
        if not stated.isascii():
            raise source.error(f"--comments takes ASCII characters or none, not {stated!r}.")
        return split(source, text, separator, "" if stated.lower() == "none" else stated)
    rows = split(source, text, separator, _MARKS if separator == " " else "", when=BEFORE_SPACE)
    if not len(rows) or not any(mark in text for mark in _MARKS.encode()):
        return rows
    leading = rows.leading
    initials = leading.initials
    marked = np.flatnonzero((initials == ord("#")) | (initials == ord("%")))
    # A quoted cell is text, but a workbook's cells have no other form.
    quoted = np.frombuffer(text, np.uint8)[np.maximum(leading.starts[marked], 1) - 1] == ord('"')
    marked = marked if is_workbook(source) else marked[~quoted]
    unmarked = np.setdiff1d(np.arange(min(len(rows), len(marked) + SAMPLE)), marked)
    model = rows.row(int(unmarked[len(unmarked) // 2])) if len(unmarked) else None
    cells = rows[: 10 * SAMPLE]
    tags = set(np.delete(cells.cells.initials, cells.offsets[:-1])) & set(_MARKS.encode())
    comments = np.zeros(len(rows), bool)
    for row, first in zip(marked, leading[marked].words(), strict=True):
        spaced = bool(re.match(r"([#%])(\s|\1)", first)) or (len(first) == 1 == rows.widths[row])
        if spaced or not (len(first) == 1 or ord(first[0]) in tags or is_fault(first)):
            line = rows.cells[rows.offsets[row] : rows.offsets[row + 1]]
            comments[row] = _is_comment(line, model, spaced, bool((unmarked[:1] < row).any()))
    count = int(comments.sum())
    if comments[:count].all() and not (count and rows.row(count - 1).numeric[1:].any()):
        return rows[count:]
    source.note(f"Left out {counted(count, 'comment line')}.")
    return rows[~comments]


def _is_comment(line: Cells, model: Cells | None, spaced: bool, below_data: bool) -> bool:
    """A marked line may be data if rows start with a name, and it is like the `model` row."""
    if model is None or len(line) != len(model) or model.numeric[0] or (spaced and len(line) == 1):
        return True
    if not (line.numeric.any() or (below_data and not model.numeric.any())):
        return True
    mark = line.word()[0]
    if mark == "%" and not line.word().startswith("%%"):
        return False
    raise line.error(
        f"{shown(line.word())} may start a comment or a row of data. "
        f"Pass --comments '{mark}' to skip such lines, or --comments none to read them."
    )


def _without_terminators(rows: Rows, lines: list[str]) -> Rows:
    """Drop a comma or semicolon that ends every line and separates nothing."""
    body = lines[len(lines) // 2 :]
    for mark in ";,".replace(rows.cells.separator, ""):
        if body and sum(line.rstrip().endswith(mark) for line in body) >= max(len(body) - 1, 1):
            text = re.sub(rb"%b(?=[ \t]*([\r\n]|\Z))" % mark.encode(), b"", rows.cells.text)
            return _without_comments(rows.cells.source, text, rows.cells.separator)
    return rows
