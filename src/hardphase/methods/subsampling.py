"""Samples of a table's rows, for work that need not read them all or has no time to."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from hardphase._runtime.limits import Deadline

T = TypeVar("T")
Rows = slice | np.ndarray


def one_in(stride: int, rows: int) -> Rows:
    """One row of each `stride` in turn, the same on every call.

    Its place is drawn, since even steps would meet only one of the groups that take turns.
    """
    if stride == 1:
        return slice(None)
    starts = np.arange(0, rows, stride)
    return np.random.default_rng(0).integers(starts, np.minimum(starts + stride, rows))


def thinned(table: np.ndarray, most: int) -> np.ndarray:
    """At most so many rows, from all along the table."""
    return table[one_in(math.ceil(len(table) / most), len(table))]


def largest_in_time(
    work: Callable[[Rows], T], rows: int, fewest: int, exponent: int, deadline: Deadline
) -> tuple[T, Rows | None]:
    """`work` on as many rows as time allows; and those, or None if they are all.

    Under a limit it starts from `fewest` rows or more, and goes on to larger samples while they
    should end in time, if the cost grows at most as the number of rows to this `exponent`.
    """
    stride = max(rows // fewest, 1) if deadline.remaining < math.inf else 1
    while True:
        before, some = deadline.remaining, one_in(stride, rows)
        done = work(some)
        if stride == 1:
            return done, None
        growth = (deadline.remaining / max(before - deadline.remaining, 1e-9)) ** (1 / exponent)
        following = 1 if growth > stride else (stride + 1) // 2
        if growth * following <= stride:
            return done, some
        stride = following
