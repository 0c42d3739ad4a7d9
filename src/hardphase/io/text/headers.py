"""What stands above a table's data: titles, and a header, which may be numbers or a comment."""

import re
import string
from collections.abc import Callable

import numpy as np

from hardphase.data.notes import counted, shown
from hardphase.data.words import counts_up, is_fault, is_missing, is_number
from hardphase.io.text.cells import Cells
from hardphase.io.text.kernels import INTEGER
from hardphase.io.text.rows import SAMPLE, Rows

_TITLE_ROWS = 20
_LONGEST_COMMENT = 2**20
_SHAPES = str.maketrans(string.digits + string.ascii_letters, "0" * 10 + "a" * 26 + "A" * 26)


def is_heading(words: list[str]) -> bool:
    """Whether a row could be a title or a header, rather than data with gaps."""
    filled = [word for word in words if word]
    gaps = sum(
        is_missing(word) or is_fault(word) or word.lower() in ("true", "false") for word in filled
    )
    return not any(map(is_number, filled)) and 2 * gaps < max(len(filled), 1)


def without_title(rows: Rows, width: int, known: Callable[[list[str]], bool]) -> Rows:
    """Leave out the first lines that can be neither the header nor data."""
    top = [rows.row(number) for number in range(min(len(rows), _TITLE_ROWS))]
    skipped = 0
    while skipped + 1 < len(top) and _is_title(top[skipped : skipped + 3], width, known):
        skipped += 1
    if skipped:
        title, (*rest, last) = shown(" ".join(top[0].words()).strip()), top[skipped - 1].words()
        below = [line.words() for line in top[skipped : skipped + 2]]
        headed = known(below[0]) or [*map(is_heading, below)] == [True, False]
        if rest and not (headed or is_number(last)) and rows[skipped:SAMPLE].cells.holds(last):
            raise top[skipped - 1].error(
                f"It may be a title or data, since {shown(last)} comes again below. Start a title "
                "with '# ', or put a name with spaces in quotes."
            )
        rows.cells.source.note(f"Left out {counted(skipped, 'title line')}: {title}.")
    return rows[skipped:]


def _is_title(lines: list[Cells], width: int, known: Callable[[list[str]], bool]) -> bool:
    row, below, *further = (line.words() for line in lines)
    if known(row) or is_number(row[0]):
        return False
    set_apart = lines[1].line > lines[0].line + 1
    narrow = len(row) < width or 2 * sum(map(bool, row)) < width
    groups_columns = "" in row[1:]  # As the upper row of a header of two does.
    above_header = is_heading(below) and (known(below) or not all(map(is_heading, further)))
    if above_header and (set_apart or narrow or groups_columns or known(below)):
        return True
    if set_apart and len(row) != width:
        return True
    if not (is_heading(row) or len(row) <= 2 < width - 1):
        return False
    if narrow:
        # A header one cell short stands over row names.
        return not (1 < len(row) == width - 1 and not is_heading(below))
    # Between spaces a sentence has more cells than the data, but so has `New York Boston`.
    too_wide = lines[0].separator == " " and len(row) > width > 1
    return too_wide and above_header


def shows_header(sample: Cells) -> bool | None:
    """Whether the first row is a header, judged by the columns of numbers; None without any."""
    top, body = sample[0], sample[1:]
    words = top.words()
    if len(body) and len(words) > 1 and not words[0] and not body[:, 0].blank.any():
        numbered = counts_up(body[:, 0].words()) or counts_up(words[1:])
        if is_heading(words) or numbered or not body[:, 0].numeric.all():
            return True
    above_names = min(body.shape) > 1 and not body[:, :2].numeric.any()
    if above_names and words[0] == "0" and counts_up(words):
        return True
    numeric = 2 * body.numeric.sum(axis=0) > (~body.blank).sum(axis=0)
    if not numeric.any():
        return None
    labels = numeric & top.numeric
    if not labels.any():
        # Above a lone column, "about 12" is more likely a spoilt number than a name.
        spoilt = len(words) == 1 and re.search(r"(^|\s)\W?\d", words[0])
        return not spoilt and not all(map(is_missing, top[numeric].words()))
    # One word among numbers may be a spoilt cell, but not several that outnumber them.
    named = [word for word in top[numeric].words() if is_heading([word]) and word]
    if len(set(named)) > labels.sum():
        return True
    return _has_numbers_as_names(sample, labels)


def _has_numbers_as_names(sample: Cells, labels: np.ndarray) -> bool:
    """Whether the first row's numbers in these columns are years, positions or ids.

    Stops where they are unlike the numbers below them, and may yet be data.
    """
    top, body, firsts = sample[0, labels], sample[1:, labels], sample[:, 0].words()
    # On this scale no difference overflows.
    names, values = (cells.numbers().clip(-1e300, 1e300) for cells in (top, body))
    if len(set(names)) < len(names):
        return False
    # `sample` above s0, s1, s2, or above A, B, C, is no sample's name.
    shapes = [re.sub(r"(.)\1+", r"\1", word.translate(_SHAPES)) for word in firsts]
    worded, whole, several = is_heading(firsts[:1]), top.all_integers, len(names) > 1
    corner = worded and several and len(body) > 2 and shapes[0] not in shapes[1:]
    years = whole and (np.diff(names) > 0).all() and names[0] > 1800 and names[-1] < 2200
    positions = several and counts_up(top.words())
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    outside = (np.maximum(names - high, low - names) > 2 * (high - low)) & (high > low)
    far = len(names) > 2 - worded and len(body) > 4 - 2 * worded and outside.mean() > 0.75
    # The chance that a row of data has whole numbers in all of these columns.
    chance = (((body.scanned[0] == INTEGER).sum(axis=0) + 1) / (len(body) + 2)).prod()
    rare = whole and len(names) > 2 - worded and chance < (0.01 if worded else 0.001)
    if (
        ((years or positions) and (values > np.floor(values)).any(axis=0).all())
        or (positions and names[0] == 0 and len(names) > 4 and len(sample) != len(labels))
        or (worded and several and years)
        or (corner and far and whole)
    ):
        top.source.note(f"Took line {top.line} as the columns' names; --no-header keeps it.")
        return True
    ordered = abs(np.sign(np.diff(names)).sum()) == len(names) - 1
    if rare or (far and (whole or ordered)) or (corner and ordered and len({*shapes}) == 2):
        raise top.error("The first row may name the columns. Pass --header or --no-header.")
    return False


def note_column_numbers(top: Cells) -> None:
    """Say that a row 0, 1, 2, ... counts as data, in the kinds of file where pandas writes one."""
    source = top.source
    doubtful = source.extension in ("csv", "tsv", "xlsx") and "header" not in source.options
    if doubtful and top.word() == "0" and counts_up(top.words()):
        source.note(f"Read line {top.line} as data. If pandas wrote it as a header, pass --header.")


def commented_names(cells: Cells) -> list[str] | None:
    """The names in a comment just above the cells, where NumPy's `savetxt` puts its header."""
    start = int(cells.starts[0, 0])
    above = cells.text[max(start - _LONGEST_COMMENT, 0) : start] + b"|"
    comment = b"".join(above.splitlines()[-2:-1]).decode(errors="ignore").lstrip('"')
    if not comment.startswith(("#", "%")):
        return None
    words = comment.lstrip("#%").split(None if cells.separator == " " else cells.separator)
    names = [word.strip(' "') for word in words]
    return names if len(names) == cells.shape[1] > 1 and is_heading(names) else None
