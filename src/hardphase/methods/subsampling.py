"""Keeping a time limit with work that cannot stop halfway, such as a decomposition."""

from collections.abc import Callable
from typing import TypeVar

from hardphase._runtime.limits import Deadline

T = TypeVar("T")


def largest_in_time(
    work: Callable[[slice], T], rows: int, fewest: int, exponent: int, deadline: Deadline
) -> tuple[T, slice | None]:
    """`work` on evenly spaced rows, as many as time allows; and those, or None if they are all.

    Under a limit it starts from `fewest` rows or more, and goes on to larger samples while they
    should end in time, if the cost grows at most as the number of rows to this `exponent`.
    """
    stride = max(rows // fewest, 1) if deadline.remaining < float("inf") else 1
    while True:
        before, some = deadline.remaining, slice(None, None, stride)
        done = work(some)
        if stride == 1:
            return done, None
        growth = (deadline.remaining / max(before - deadline.remaining, 1e-9)) ** (1 / exponent)
        following = 1 if growth > stride else (stride + 1) // 2
        if growth * following <= stride:
            return done, some
        stride = following
