"""Sharing a pass over a matrix between threads."""

import itertools
import math
from collections.abc import Callable
from typing import Any, TypeVar

from hardphase._runtime.threads import in_parallel

R = TypeVar("R")

_ENTRIES_PER_BAND = 4_000_000
_MOST_BANDS = 32
#: Bands start at multiples of this many rows.
ROWS_TOGETHER = 4


def over_triangle(work: Callable[..., R], n: int, *arguments: Any) -> list[R]:
    """`work(first, stop, *arguments)` for bands of rows of equal area, which depend on n alone."""
    count = min(n * n // (4 * _ENTRIES_PER_BAND) * 2, _MOST_BANDS)
    if count == 0:
        return [work(0, n, *arguments)]
    tops = [int(n * math.sqrt(i / count)) // ROWS_TOGETHER * ROWS_TOGETHER for i in range(count)]
    return in_parallel(lambda rows: work(*rows, *arguments), itertools.pairwise([*tops, n]))


def over_rows(work: Callable[[slice], R], rows: int, columns: int) -> list[R]:
    """`work(band)` for bands of equally many rows, which depend on the shape alone."""
    count = max(min(rows * columns // (2 * _ENTRIES_PER_BAND) * 2, _MOST_BANDS), 1)
    height = math.ceil(rows / count / ROWS_TOGETHER) * ROWS_TOGETHER
    return in_parallel(work, (slice(top, top + height) for top in range(0, rows, height)))
