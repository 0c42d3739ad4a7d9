"""Compiled loops over text. A cell is the bytes `text[start:end]`; none becomes a Python object."""

import numpy as np

from hardphase._runtime.jit import kernel

#: A cell is blank, a word, TRUE or FALSE, a whole number spelled as Python spells it, any other
#: number that Python reads, or digits with commas or several points, as countries differ.
BLANK, WORD, TRUTH, INTEGER, REAL, MARKED = range(6)
#: A comment mark counts before a space or a second mark only, or before anything.
BEFORE_SPACE, ALWAYS = 1, 2

#: What a byte is to `split`: a cell's content, padding, or the end of a cell or line.
CONTENT, PADDING, SEPARATOR, NEWLINE = range(4)
#: `encode` hashes this many cells before it looks them up.
BATCH = 64

_SPACE, _ZERO = b" 0"
_PLUS, _COMMA, _MINUS, _POINT, _LOWER_E, _UPPER_E = b"+,-.eE"
_EXACT_DIGITS = 15
#: By the number of bytes from the point on.
_DIVISORS = np.array([1, *(10**places for places in range(_EXACT_DIGITS + 1))], float)
_NAN = int(np.float64("nan").view(np.int64))
_ONE, _HALF = np.uint64(1), np.uint64(32)
_FALSE, _TRUE = (int.from_bytes(word) for word in (b"false", b"true"))


@kernel
def _closing_quote(text: np.ndarray, at: int) -> int:
    quote = text[at]
    at += 1
    while at < len(text):
        if text[at] == quote:
            if at + 1 == len(text) or text[at + 1] != quote:
                return at
            at += 1
        at += 1
    return -1


@kernel
def split(
    text: np.ndarray,
    roles: np.ndarray,
    spaced: bool,
    quote: int,
    marks: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    widths: np.ndarray,
) -> tuple[int, int, int]:
    """Fill in the cells and each row's width; return their counts, and any unclosed quote's offset.

    `roles` and `marks` have an entry for each byte. If `spaced`, padding separates too. Cells are
    trimmed. Comment lines, blank rows and the blank cells that end a row are dropped.
    """
    size, boundary = len(text), PADDING if spaced else SEPARATOR
    at = cells = rows = size - size  # For a literal 0, callees would be compiled twice.
    while at < size:
        first = filled = cells
        while at < size:
            byte = text[np.uint64(at)]
            if roles[byte] == PADDING:
                at += 1
                continue
            if roles[byte] == NEWLINE:
                break
            if marks[byte] and (cells == first or spaced):
                alone = at + 1 == size or text[at + 1] <= _SPACE or text[at + 1] == byte
                if alone or (marks[byte] == ALWAYS and cells == first):
                    while at < size and roles[text[at]] != NEWLINE:
                        at += 1
                    break
            start, end = at, -1
            if byte == quote:
                closing = _closing_quote(text, at)
                if closing < 0:
                    return cells, rows, at
                after = closing + 1
                while not spaced and after < size and roles[text[after]] == PADDING:
                    after += 1
                if after == size or roles[text[after]] != CONTENT:
                    start, end, at = at + 1, closing, after
                    while start < end and text[start] <= _SPACE:
                        start += 1
            if end < 0:
                while at < size and roles[text[np.uint64(at)]] < boundary:
                    at += 1
                end = at
            while end > start and text[np.uint64(end - 1)] <= _SPACE:
                end -= 1
            starts[cells], ends[cells] = start, end
            cells += 1
            if end > start:
                filled = cells
            if at < size and roles[text[np.uint64(at)]] == SEPARATOR:
                at += 1
        at += 1
        cells = filled
        if cells > first:
            widths[rows] = cells - first
            rows += 1
    return cells, rows, -1


@kernel
def _kind_of_number(text: np.ndarray, at: int, end: int) -> int:
    digits = points = commas = 0
    while at < end:
        if _ZERO <= text[at] <= _ZERO + 9:
            digits += 1
        elif text[at] == _POINT:
            points += 1
        elif text[at] == _COMMA:
            commas += 1
        else:
            break
        at += 1
    if at + 1 < end and (text[at] == _LOWER_E or text[at] == _UPPER_E):
        at += 2 if at + 2 < end and (text[at + 1] == _PLUS or text[at + 1] == _MINUS) else 1
        while at < end and _ZERO <= text[at] <= _ZERO + 9:
            at += 1
    if at < end or digits == 0:
        return WORD
    return MARKED if commas or points > 1 else REAL


@kernel
def classify(
    text: np.ndarray, starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray, values: np.ndarray
) -> None:
    """Fill in each cell's kind and value: an integer, or for a `REAL` the bits of a float.

    That float is NaN if it has an exponent or too many digits for one division to round it well.
    """
    for cell in range(len(starts)):
        start, end = np.int64(starts[cell]), np.int64(ends[cell])
        if start == end:
            kinds[cell], values[cell] = BLANK, _NAN
            continue
        sign = text[np.uint64(start)]
        first = at = start + ((sign == _MINUS) | (sign == _PLUS))
        value, point = 0, end
        while at < end:
            byte = text[np.uint64(at)]
            if _ZERO <= byte <= _ZERO + 9:
                value = value * 10 + (byte - _ZERO)
            elif byte == _POINT and point == end:
                point = at
            else:
                break
            at += 1
        digits, signum = end - first - (point < end), 1 - 2 * (sign == _MINUS)
        if at == end and digits:
            plain = point == end and sign != _PLUS and (text[first] != _ZERO or end - start == 1)
            if digits > _EXACT_DIGITS:
                kinds[cell], values[cell] = REAL, _NAN
            elif plain:
                kinds[cell], values[cell] = INTEGER, signum * value
            else:
                real = np.float64(value / _DIVISORS[end - point] * signum)
                kinds[cell], values[cell] = REAL, real.view(np.int64)
            continue
        lowered = 0
        while start < end <= start + 5:
            lowered = (lowered << 8) | text[start] | _SPACE
            start += 1
        is_truth = (lowered == _FALSE) | (lowered == _TRUE)
        kinds[cell] = TRUTH if is_truth else _kind_of_number(text, first, end)
        values[cell] = lowered == _TRUE if is_truth else _NAN


@kernel
def join(text: np.ndarray, starts: np.ndarray, ends: np.ndarray, joined: np.ndarray) -> None:
    """Copy the cells into `joined`, each followed by a NUL."""
    size = 0
    for cell in range(len(starts)):
        for at in range(starts[cell], ends[cell]):
            joined[size] = text[at]
            size += 1
        joined[size] = 0
        size += 1


@kernel
def encode(
    text: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    salt: np.uint64,
    table: np.ndarray,
    keys: np.ndarray,
    names: np.ndarray,
    codes: np.ndarray,
    first: int,
    seen: int,
    size: int,
) -> tuple[int, int, int]:
    """Number the cells' texts as they first appear, from `first` on, until `table` is half full.

    `names[:size]` holds the `seen` distinct texts, with a NUL after each. A row of the hash table
    has a text's key, and then its place in `names` (above) and its code plus one (below). Returns
    the new `first`, `seen` and `size`.
    """
    last = np.uint64(len(table) - 1)
    while first < len(starts) and 2 * (seen + BATCH) <= len(table):
        count = BATCH if first + BATCH < len(starts) else len(starts) - first
        for place in range(count):
            key = np.uint64(0)
            for at in range(starts[first + place], ends[first + place]):
                key = (key ^ text[at]) * salt
            keys[place] = key ^ (key >> _HALF)
        # Touching a batch's rows and names first lets their fetches from memory overlap.
        for place in range(count):
            codes[first] = names[table[keys[place] & last, 1] >> _HALF]
        for place in range(count):
            key, start, end = keys[place], starts[first], ends[first]
            slot = key & last
            while table[slot, 1]:
                if table[slot, 0] == key:
                    name, byte = table[slot, 1] >> _HALF, np.uint64(start)
                    while byte < end and names[name] == text[byte]:
                        name, byte = name + _ONE, byte + _ONE
                    if byte == end and names[name] == 0:
                        break
                slot = (slot + _ONE) & last
            if not table[slot, 1]:
                seen += 1
                table[slot, 0], table[slot, 1] = key, (size << 32) | seen
                for at in range(start, end):
                    names[size] = text[at]
                    size += 1
                size += 1
            codes[first] = np.int32(table[slot, 1]) - 1
            first += 1
    return first, seen, size


@kernel
def rehash(table: np.ndarray, larger: np.ndarray) -> None:
    """Move the rows of `encode`'s hash table into a larger one of zeros."""
    last = np.uint64(len(larger) - 1)
    for old in range(len(table)):
        if table[old, 1]:
            slot = table[old, 0] & last
            while larger[slot, 1]:
                slot = (slot + _ONE) & last
            larger[slot, 0], larger[slot, 1] = table[old, 0], table[old, 1]
