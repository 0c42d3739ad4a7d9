"""Cells of a text, held as offsets, and their reading as words or numbers."""

import functools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from hardphase.data.notes import shown
from hardphase.data.words import WRITTEN_WITH, is_missing, is_number
from hardphase.errors import InputError, choose
from hardphase.io.source import Source, line_at
from hardphase.io.text import kernels
from hardphase.io.text.kernels import INTEGER, MARKED, REAL, TRUTH, WORD

_MARKS = {".": ".", ",": ",", "point": ".", "comma": ","}


@dataclass(frozen=True, eq=False)
class Cells:
    """An array, of any shape, of pieces of `text`. `separator` is what stood between them."""

    source: Source
    text: bytes
    separator: str
    starts: np.ndarray
    ends: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.starts.shape

    def __len__(self) -> int:
        return len(self.starts)

    def at(self, starts: Any, ends: Any) -> "Cells":
        """Other cells of the same text."""
        return Cells(self.source, self.text, self.separator, np.asarray(starts), np.asarray(ends))

    def __getitem__(self, index: Any) -> "Cells":
        return self.at(self.starts[index], self.ends[index])

    def ravel(self) -> "Cells":
        return self.at(self.starts.ravel(), self.ends.ravel())

    def transpose(self) -> "Cells":
        return self.at(self.starts.T, self.ends.T)

    @property
    def blank(self) -> np.ndarray:
        return self.starts == self.ends

    @property
    def initials(self) -> np.ndarray:
        """Each cell's first byte."""
        return np.frombuffer(self.text, np.uint8).take(self.starts, mode="clip")

    @property
    def line(self) -> int:
        """The line of the first cell."""
        return line_at(self.text, int(self.starts.flat[0]))

    def error(self, message: str) -> InputError:
        return self.source.error(message, self.line)

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The text and the flat offsets, as kernels take them."""
        return np.frombuffer(self.text, np.uint8), self.starts.ravel(), self.ends.ravel()

    def joined(self) -> np.ndarray:
        """The cells' bytes, with a NUL after each."""
        joined = np.empty(int((self.ends - self.starts).sum()) + self.starts.size, np.uint8)
        kernels.join(*self.arrays(), joined)
        return joined

    def words(self) -> list[str]:
        """The cells' texts, row after row."""
        self.source.require_memory(80 * self.starts.size)
        return str(self.joined().data, "utf-8").replace('""', '"').split("\0")[:-1]

    def word(self) -> str:
        """The first cell's text."""
        return self.ravel()[:1].words()[0]

    @functools.cached_property
    def scanned(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's kind and value, as `kernels.classify` gives them."""
        kinds, values = np.empty(self.shape, np.uint8), np.empty(self.shape, np.int64)
        kernels.classify(*self.arrays(), kinds.reshape(-1), values.reshape(-1))
        return kinds, values

    @property
    def numeric(self) -> np.ndarray:
        return self.scanned[0] > WORD

    @property
    def all_integers(self) -> bool:
        return all((cells.scanned[0] == INTEGER).all() for cells in (self[:100], self))

    def holds(self, word: str) -> bool:
        """Whether any cell is `word`."""
        wanted = word.replace('"', '""').encode()
        starts = self.starts[self.ends - self.starts == len(wanted)]
        for offset, byte in reversed(list(enumerate(wanted))):
            starts = starts[np.frombuffer(self.text, np.uint8)[offset:][starts] == byte]
        return len(starts) > 0

    def integers(self, what: str, low: int, high: int) -> np.ndarray:
        """Whole numbers from `low` to `high`, or an error at the first cell that is not one."""
        values = self.scanned[1] if self.all_integers else self.numbers()
        wrong = ~((values >= low) & (values <= high) & (values == np.floor(values)))
        if wrong.any():
            cell = self[wrong]
            raise cell.error(
                f"{what} must be a whole number from {low:,} to {high:,}, not {shown(cell.word())}."
            )
        return values.astype(np.int64, copy=False)

    def numbers(self) -> np.ndarray:
        """The cells as correctly rounded floats, with NaN where there is no number."""
        (kinds, scanned), local = self.scanned, self._may_be_local()
        real = kinds >= REAL
        values = np.where((kinds == INTEGER) | (kinds == TRUTH), scanned, scanned.view(float))
        if not local:
            real &= np.isnan(values)
        if real.any():
            import pyarrow.compute

            cells = self[real]
            if local:
                words = pyarrow.array([word or "nan" for word in cells.plain_numbers()])
            else:
                whole = pyarrow.array([cells.joined()[:-1].tobytes()], pyarrow.large_binary())
                words = pyarrow.compute.split_pattern(whole, b"\0").values
            values[real] = words.cast("float64").to_numpy()
        return values

    def checked_numbers(self, columns: list[str] | None = None, gaps: bool = False) -> np.ndarray:
        """Finite numbers, or an error at the first other cell. With `gaps`, missing is NaN."""
        values = self.numbers()
        sound = np.isfinite(values)
        if gaps and not sound.all():
            sound[~sound] = [is_missing(word) for word in self[~sound].words()]
        self.require(sound, columns)
        return values

    def require(self, sound: np.ndarray, columns: list[str] | None = None) -> None:
        """Raise for the first cell that is not `sound`."""
        if sound.all():
            return
        place = np.unravel_index(np.argmin(sound), sound.shape)
        cell = self[place]
        column = f" in column {shown(columns[place[-1]])}" if columns else ""
        if cell.blank:
            raise cell.error(f"The cell{column} is empty. Fill it in, or delete the row.")
        raise cell.error(
            f"{shown(cell.word())}{column} is not a finite number. Correct it or delete the row; "
            "--header marks a first line as names, and --columns picks the columns."
        )

    def _may_be_local(self) -> bool:
        """Whether the numbers may have a decimal comma or thousands marks."""
        stated = "decimal" in self.source.options
        return stated or self.separator == ";" or bool((self.scanned[0] == MARKED).any())

    def plain_numbers(self) -> list[str]:
        """Each cell spelled as Python reads numbers, or "" if it is not one."""
        mark = self.decimal_mark()
        fits, thousands = WRITTEN_WITH[mark], "," if mark == "." else "."
        words = self.words()
        return [w.replace(thousands, "").replace(mark, ".") if fits(w) else "" for w in words]

    def decimal_mark(self) -> str:
        """The stated mark, or that of the first number that can be read in only one way."""
        if "decimal" in self.source.options:
            return choose("decimal mark", self.source.options["decimal"], _MARKS)
        marked = self[self.scanned[0] >= REAL]
        words = marked.words() if self._may_be_local() else []
        point, comma = WRITTEN_WITH.values()
        telling = (word for word in words if bool(point(word)) != bool(comma(word)))
        clear = next(telling, None)
        mark, other = ",." if clear and comma(clear) else ".,"
        unclear = {other} if clear else {mark, other}
        doubtful = [at for at, word in enumerate(words) if unclear & {*word} and is_number(word)]
        # 1.234 among 0,5 and 2,5 may well be a slip, unless 1.234,5 stands there too.
        grouped = any(len(re.findall("[.,]", words[at])) > 1 for at in doubtful)
        if doubtful and not grouped:
            raise marked[doubtful[0]].error(
                f"The mark in {shown(words[doubtful[0]])} may be a decimal or a thousands mark. "
                "Use one decimal mark, and name it with --decimal . or --decimal ,"
            )
        return mark


def spelled(numbers: np.ndarray) -> np.ndarray:
    """Whole numbers as an array of names."""
    return np.fromiter(map(str, numbers.tolist()), object, len(numbers))
