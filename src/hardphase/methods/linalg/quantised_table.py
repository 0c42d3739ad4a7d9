"""A rectangular matrix rounded to 8 bits, behind `products.fast_table`."""

import dataclasses
import math
from typing import Self

import numpy as np

from hardphase._runtime.limits import require_memory
from hardphase.methods.linalg import quantised_kernels as kernels
from hardphase.methods.linalg.bands import ROWS_TOGETHER, over_rows


@dataclasses.dataclass(frozen=True, eq=False)
class QuantisedTable:
    """Entry (i, j) is near offsets[i] + steps[i] entries[i, j], as in a `QuantisedMatrix`.

    It has `.T`, and `@` for one vector. `entries` ends with up to three rows of zeros.
    """

    entries: np.ndarray
    steps: np.ndarray
    offsets: np.ndarray
    transposed: bool = False

    dtype = np.dtype(float)

    @classmethod
    def of(cls, table: np.ndarray) -> Self:
        """From a finite C-ordered array, in one pass."""
        (rows, columns), summary = table.shape, np.zeros((5, len(table)))
        require_memory(table.nbytes + table.size, "This table, with a rounded copy,")
        entries = np.zeros((rows + -rows % ROWS_TOGETHER, columns), np.int8)
        arguments = table, columns, 127, entries.ravel(), columns * np.arange(rows + 1), summary
        over_rows(
            lambda band: kernels.round_rows(*band.indices(rows)[:2], *arguments), *table.shape
        )
        return cls(entries, summary[0], summary[1])

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.steps), self.entries.shape[1])[:: -1 if self.transposed else 1]

    @property
    def error(self) -> float:
        """The deviation of a rounding error in the row with the widest range."""
        return float(self.steps.max()) / math.sqrt(12)

    @property
    def T(self) -> Self:
        return dataclasses.replace(self, transposed=not self.transposed)

    def __truediv__(self, divisor: float) -> Self:
        return dataclasses.replace(self, steps=self.steps / divisor, offsets=self.offsets / divisor)

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        return self._from_left(vector) if self.transposed else self._from_right(vector)

    def _from_right(self, vector: np.ndarray) -> np.ndarray:
        (x, size), y = kernels.at_unit_size(vector, len(vector)), np.empty(len(self.entries), "f")
        over_rows(lambda band: kernels.dot_rows(self.entries[band], x, y[band]), len(y), len(x))
        return size * self.steps * y[: len(self.steps)] + self.offsets * vector.sum()

    def _from_left(self, vector: np.ndarray) -> np.ndarray:
        y, size = kernels.at_unit_size(self.steps * vector, len(self.entries))

        def part(band: slice) -> np.ndarray:
            kernels.add_rows(self.entries[band], y[band], x := np.zeros(self.shape[0], "f"))
            return x

        total = np.sum(over_rows(part, *self.entries.shape), axis=0, dtype=float)
        return size * total + self.offsets @ vector
