"""DIMACS CNF, with CryptoMiniSat's lines for parity constraints (`x1 -2 3 0`)."""

import re

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase.data.formula import MOST_LITERALS, Formula
from hardphase.data.notes import counted, shown
from hardphase.io.options import Loaded
from hardphase.io.source import Source, line_at

_HEADER = re.compile(rb"(?:\s|c[^\r\n]*)*+(p[ \t]+cnf[ \t]+(\d{1,18})[ \t]+(\d{1,18})(?!\S))?")
_NEWLINE, _RETURN, _SPACE, _MINUS, _ZERO, _COMMENT, _END, _PARITY = b"\n\r -0c%x"


def load_formula(source: Source) -> Loaded:
    """A clause ends at its 0, on whichever line. A line `%` ends the file, as in SATLIB."""
    text = source.text
    header = _HEADER.match(text)
    assert header is not None
    if not header[1]:
        message = "Expected the DIMACS header `p cnf VARIABLES CLAUSES`."
        raise source.error(message, line_at(text, header.end()))
    n, stated = int(header[2]), int(header[3])
    if n > MOST_LITERALS:
        raise source.error(f"A formula can have at most {MOST_LITERALS:,} variables, not {n:,}.")
    source.require_memory(80 * n + 12 * len(text))
    room = np.empty(len(text) // 2 + 1, np.int32)
    count, marks, fault = _scan(np.frombuffer(text, np.uint8), header.end(), n, room)
    numbers = room[:count]
    if fault >= 0:
        word = shown(text[fault : fault + 50].split()[0].decode(errors="replace"))
        message = f"Expected a literal between -{n} and {n}, or 0 to end a clause, not {word}."
        raise source.error(message, line_at(text, fault))
    # The last clause's 0 may be left out: the count of clauses shows if more was lost.
    unended = len(numbers) > 0 and numbers[-1] != 0
    ends = np.flatnonzero(np.append(numbers, 0) == 0 if unended else numbers == 0)
    if len(ends) != stated:
        raise source.error(
            f"The header states {counted(stated, 'clause')}, and the file holds {len(ends):,}. "
            "If it is complete and each clause ends with 0, correct the header."
        )
    if 0 < marks != stated:
        raise source.error(
            "It mixes clauses with parity constraints (x), and no solver takes both."
        )
    if unended:
        source.note("The last clause has no closing 0; check that the file was not cut short.")
    starts = np.append(0, ends - np.arange(stated))
    formula = Formula(n, starts, numbers[numbers != 0], parity=marks > 0)
    clauses = counted(stated, "parity constraint" if marks else "clause")
    return Loaded(formula, f"{counted(n, 'variable')} and {clauses}")


@kernel
def _scan(text: np.ndarray, at: int, n: int, numbers: np.ndarray) -> tuple[int, int, int]:
    """Fill in `numbers`. Returns their count, that of the x marks, and a fault's offset or -1."""
    count = marks = 0
    line_start = marked = False
    while at < len(text) and not (line_start and text[at] == _END):
        if text[at] <= _SPACE:
            line_start |= text[at] == _NEWLINE or text[at] == _RETURN
            at += 1
        elif text[at] == _COMMENT:
            while at < len(text) and text[at] != _NEWLINE and text[at] != _RETURN:
                at += 1
        elif text[at] == _PARITY and not marked and (count == 0 or numbers[count - 1] == 0):
            marks, at, marked = marks + 1, at + 1, True
        else:
            start, negative, size = at, text[at] == _MINUS, 0
            at += negative
            while at < len(text) and _ZERO <= text[at] <= _ZERO + 9 and size <= n:
                size, at = 10 * size + text[at] - _ZERO, at + 1
            ended = at == len(text) or text[at] <= _SPACE
            if size > n or not ended or (negative and size == 0):
                return 0, 0, start
            numbers[count] = -size if negative else size
            count, line_start, marked = count + 1, False, False
    return count, marks, -1


def cnf_bytes(formula: Formula) -> bytes:
    """The formula as a DIMACS file."""
    header = f"p cnf {formula.n} {formula.clause_count}\n".encode()
    digits = len(str(formula.n))
    return header + _spell(formula.starts, formula.literals, formula.parity, digits).tobytes()


@kernel
def _spell(starts: np.ndarray, literals: np.ndarray, parity: bool, digits: int) -> np.ndarray:
    """The clauses' lines, written from the last byte to the first."""
    text = np.empty((digits + 2) * len(literals) + 3 * len(starts), np.uint8)
    at = len(text)
    for clause in range(len(starts) - 2, -1, -1):
        at -= 2
        text[at], text[at + 1] = _ZERO, _NEWLINE
        for place in range(starts[clause + 1] - 1, starts[clause] - 1, -1):
            at, size = at - 1, abs(literals[place])
            text[at] = _SPACE
            while size:
                at -= 1
                text[at], size = _ZERO + size % 10, size // 10
            if literals[place] < 0:
                at -= 1
                text[at] = _MINUS
        if parity:
            at -= 1
            text[at] = _PARITY
    return text[at:]
