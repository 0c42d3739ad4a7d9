"""Writing files so that a reader never meets half of one, nor a spreadsheet a formula."""

import contextlib
import csv
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hardphase.errors import InputError
from hardphase.io.source import PathLike
from hardphase.io.unfinished import unfinished

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_HAZARD = re.compile(r"^[#%]|[;\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|[+-]inf", re.A)


@contextlib.contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """A temporary path with the same extension, which becomes `path` if the block succeeds."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            yield target  # A pipe or a device must be written to, not replaced.
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".{secrets.token_hex(4)}-{target.name[-100:]}")
        unfinished.add(temporary)
        try:
            yield temporary
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
            unfinished.discard(temporary)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None


def as_text(value: Any) -> Any:
    """`value`, behind an apostrophe if a spreadsheet would take it for a formula."""
    risky = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return "'" + value if risky else value


def as_typed(text: str) -> str:
    """The inverse of `as_text`."""
    return text[1:] if text[:1] == "'" and as_text(text[1:]) == text else text


def write_csv(frame: Any, path: PathLike) -> None:
    """Write a DataFrame without its index, atomically, with text that stays text."""
    safe = frame.copy()
    hazard = False
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufmM":
            column = np.fromiter(map(as_text, frame.iloc[:, position].tolist()), object)
            hazard |= any(isinstance(cell, str) and _HAZARD.search(cell) for cell in column)
            safe.isetitem(position, column)
    safe.columns = [as_text(name) for name in frame.columns]
    # Quotes keep such text from being read as a comment, or as two cells in another country.
    quoting = csv.QUOTE_NONNUMERIC if hazard else csv.QUOTE_MINIMAL
    with atomic_write(path) as temporary:
        safe.to_csv(temporary, index=False, lineterminator="\n", quoting=quoting)
