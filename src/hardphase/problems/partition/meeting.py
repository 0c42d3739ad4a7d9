"""Meeting in the middle: the closest pair between the signed sums of two halves of the list.

A half's sums are those of two quarters, and are made a window of values at a time. With one
window this is the method of @horowitz1974; with many it has the 2^(n/4) memory of
@schroeppel1981, by sorting batches where they keep heaps. Since sums come in pairs
of opposite sign, only the positive ones are made.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase._runtime.threads import in_parallel
from hardphase.problems.partition.search import MACHINE_BITS, MOST_PIECES, Allowance, Incumbent

_WINDOW = 2**19
#: Rounding four quarter sums moves a difference by under 2 either way.
_SLACK = 4
#: With more near ties than this, the leading bits are too few and the search uses all bits.
_TIE_LIMIT = 2**12


class _TooManyTies(Exception):
    pass


def _distinct_sums(numbers: list[int], dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """The signed sums in rising order, and for each a mask of the numbers that are subtracted."""
    sums: np.ndarray = np.array([sum(numbers)], dtype)
    masks = np.zeros(1, np.int64)
    for bit, number in enumerate(numbers):
        # Both halves are sorted, so the sort only merges them.
        sums, kept = np.unique(np.concatenate([sums, sums - 2 * number]), return_index=True)
        masks = np.concatenate([masks, masks | 1 << bit])[kept]
    return sums, masks


@kernel
def _fill(
    outer: np.ndarray, inner: np.ndarray, begins: np.ndarray, ends: np.ndarray, out: np.ndarray
) -> None:
    size = 0
    for row in range(len(outer)):
        base, run = outer[row], inner[begins[row] : ends[row]]
        target = out[size : size + len(run)]
        for at in range(len(run)):
            target[at] = base + run[at]
        size += len(run)


@kernel(inline="always")
def _mark(table: np.ndarray, cell: int) -> None:
    table[np.uint64(cell >> 3)] |= 1 << (cell & 7)


@kernel
def _sieve(marking: np.ndarray, tested: np.ndarray, bounds: np.ndarray, table: np.ndarray) -> int:
    """Move to the front, and count, the `tested` values near a `marking` one or near an end.

    The range from `low` to `high` is cut into cells of 2^shift values, a bit of `table` each.
    """
    low, high, reach, shift = bounds
    table[:] = 0
    for at in range(-2, len(marking)):
        value = marking[at] if at >= 0 else low if at == -1 else high
        cell = (value - low - reach) >> shift
        _mark(table, max(cell, 0))
        if (value - low + reach) >> shift != cell:
            _mark(table, min(value + reach, high) - low >> shift)
    count = 0
    for value in tested:
        cell = np.uint64((value - low) >> shift)
        tested[count] = value
        count += table[cell >> np.uint64(3)] >> (np.int64(cell) & 7) & 1
    return count


@kernel
def _close_pairs(tagged: np.ndarray, radius: int, slack: int, found: np.ndarray) -> tuple[int, int]:
    """Note the neighbours from opposite halves within `radius`, which shrinks as they are met."""
    count = 0
    for at in range(len(tagged) - 1):
        gap = (tagged[at + 1] >> 1) - (tagged[at] >> 1)
        if gap <= radius and (tagged[at] ^ tagged[at + 1]) & 1:
            if gap + slack < radius - slack or slack == 0:
                count = 0
            radius = min(radius, gap + slack)
            found[count] = at
            count += 1
    return count, radius


@dataclass(eq=False)
class _Half:
    """Two quarters' distinct sums in rising order, each with the index of one way to reach it."""

    sizes: list[int]
    exact: list[np.ndarray]
    indices: list[np.ndarray]
    outer: np.ndarray
    inner: np.ndarray

    @classmethod
    def of(cls, numbers: list[int], shift: int, dtype: type) -> "_Half":
        quarters = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
        wide = sum(numbers).bit_length() > MACHINE_BITS + 1
        sums = (_distinct_sums(quarter, object if wide else np.int64) for quarter in quarters)
        exact, indices = zip(*sums, strict=True)
        outer, inner = ((each.astype(object) >> shift if shift else each) for each in exact)
        sizes = [len(quarter) for quarter in quarters]
        return cls(sizes, [*exact], [*indices], outer.astype(dtype), inner.astype(dtype))

    def below(self, value: int) -> np.ndarray:
        """For each outer sum, how many inner ones keep the total under `value`."""
        return np.searchsorted(self.inner, value - self.outer)

    def members(self, low: int, high: int, most: int) -> list[tuple[int, int, int]]:
        """Up to `most` of the sums in a range: the exact value, and its place in each quarter."""
        begins, ends = self.below(low), self.below(high + 1)
        found = []
        for row in np.flatnonzero(ends > begins).tolist():
            for column in range(begins[row], ends[row]):
                found.append((int(self.exact[0][row]) + int(self.exact[1][column]), row, column))
                if len(found) == most:
                    return found
        return found

    def signs(self, places: tuple[int, ...], direction: int) -> list[int]:
        return [
            direction * (1 - 2 * (int(indices[place]) >> bit & 1))
            for size, indices, place in zip(self.sizes, self.indices, places, strict=True)
            for bit in range(size)
        ]


def meet_in_the_middle(best: Incumbent, allowance: Allowance) -> bool:
    """Improve `best`, and say whether that proved it optimal.

    Wide numbers are searched in their leading bits, and every near tie is then judged exactly.
    """
    try:
        return _search(best, allowance, best.shift, np.int64)
    except _TooManyTies:
        return _search(best, allowance, 0, object)


def _search(best: Incumbent, allowance: Allowance, shift: int, dtype: type) -> bool:
    # Alternate numbers make halves of similar spread, so that their sums interleave closely.
    halves = [_Half.of(best.numbers[side::2], shift, dtype) for side in (0, 1)]
    slack = 2 * _SLACK if shift else 0
    radius = (best.difference >> shift) + slack
    last: np.ndarray = np.empty(0, dtype)
    for batch in _batches(halves, -slack, (sum(best.numbers[::2]) >> shift) + 1):
        made = in_parallel(functools.partial(_sorted_sums, halves, radius), batch)
        for window, sums in zip(batch, made, strict=True):
            if allowance.spent:
                return False
            tagged = np.concatenate([last, sums])
            radius, last = _judge(best, halves, tagged, radius, slack), tagged[-1:].copy()
            if best.unbeatable:
                return True
            allowance.work -= sum(window.counts) * (100 if dtype is object else 1)
            allowance.work -= len(halves[0].outer)
    return True


class _Window(NamedTuple):
    """The values from `low` up to `high`: each half's `below` at both ends, and its count."""

    low: int
    high: int
    begins: list[np.ndarray]
    ends: list[np.ndarray]
    counts: list[int]


def _batches(halves: list[_Half], low: int, top: int) -> Iterator[list[_Window]]:
    """Successive windows, each with few enough sums to hold, in batches for the threads."""
    longest, wide = max(len(half.outer) for half in halves), halves[0].outer.dtype.hasobject
    capacity = max(_WINDOW // 16, 4 * longest) if wide else max(_WINDOW, 16 * longest)
    # A narrow first window finds a small radius, with which the sieve spares most of the sorting.
    width = (top - low) // min(longest**2 // 2**13 + 1, 256) + 1

    def below(value: int) -> list[np.ndarray]:
        return [half.below(value) for half in halves]

    begins, done = below(low), 0
    while low < top:
        # Batches grow slowly, so that little is made in vain when a perfect split ends the search.
        # Python's own integers gain nothing from threads, and a batch would overrun a time limit.
        size, batch = 1 if wide else min(2 * (done // 12) or 1, MOST_PIECES), []
        edges = [*range(low + width, top, width)[:size], top][:size]
        for high, ends in zip(edges, in_parallel(below, edges), strict=True):
            counts = [int((end - begin).sum()) for begin, end in zip(begins, ends, strict=True)]
            if sum(counts) > capacity:
                if high - low == 1:
                    raise _TooManyTies
                width = max((high - low) * capacity // (2 * sum(counts)), 1)
                break
            batch.append(_Window(low, high, begins, ends, counts))
            low, begins = high, ends
        else:
            width *= min(max(capacity // (2 * sum(counts) + 1), 1), 16)
        done += len(batch)
        yield batch


def _sorted_sums(halves: list[_Half], radius: int, window: _Window) -> np.ndarray:
    """The window's sums that may be in a close pair: doubled, with their half in the lowest bit."""
    dtype = halves[0].outer.dtype
    sums = [np.empty(count, dtype) for count in window.counts]
    for side, half in enumerate(halves):
        runs = window.begins[side], window.ends[side]
        _for(dtype, _fill)(2 * half.outer + side, 2 * half.inner, *runs, sums[side])
    if not dtype.hasobject:
        sums = _sieved(sums, 2 * window.low, 2 * window.high, 2 * radius + 1)
    tagged = np.concatenate(sums)
    tagged.sort()
    return tagged


def _for(dtype: np.dtype, loop: Any) -> Any:
    """A kernel, or for Python's own integers the same loop uncompiled."""
    return loop.py_func if dtype.hasobject else loop


def _sieved(sums: list[np.ndarray], low: int, high: int, reach: int) -> list[np.ndarray]:
    """Without most of the sums that have none of the other half within `reach`."""
    cells = 32 * len(sums[0]) + 1
    shift = max((high - low) // cells, 2 * reach).bit_length()
    if (high - low) >> shift < 2:
        return sums
    table = np.empty((high - low >> shift) // 8 + 1, np.uint8)
    bounds = np.array([low, high, reach, shift])
    left, right = sums
    right = right[: _sieve(left, right, bounds, table)]
    return [left[: _sieve(right, left, bounds, table)], right]


def _judge(
    best: Incumbent, halves: list[_Half], tagged: np.ndarray, radius: int, slack: int
) -> int:
    """Offer the window's closest pairs, and return the radius within which a better one lies."""
    found = np.empty(len(tagged), np.int32)
    count, radius = _for(tagged.dtype, _close_pairs)(tagged, radius, slack, found)
    found = found[:count]
    found = found[(tagged[found + 1] >> 1) - (tagged[found] >> 1) <= radius]
    if len(found) > _TIE_LIMIT // 16:
        raise _TooManyTies
    for at in found.tolist():
        pair = [int(value) >> 1 for value in tagged[at : at + 2]]
        if slack:
            ranges, most = [(pair[1] - radius, pair[0] + radius)] * 2, _TIE_LIMIT
        else:
            ranges, most = [(value, value) for value in pair[:: -1 if tagged[at] & 1 else 1]], 1
        members = [half.members(*span, most) for half, span in zip(halves, ranges, strict=True)]
        if max(map(len, members)) == _TIE_LIMIT:
            raise _TooManyTies
        _offer_closest(best, halves, members)
    return radius if slack else max(min(radius, best.difference - 1), 0)


def _offer_closest(
    best: Incumbent, halves: list[_Half], members: list[list[tuple[int, int, int]]]
) -> None:
    merged = sorted((value, side, at) for side in (0, 1) for value, *at in members[side])
    neighbours = (pair for pair in itertools.pairwise(merged) if pair[0][1] != pair[1][1])
    signs = [0] * len(best.numbers)
    for _, side, places in min(neighbours, key=lambda pair: pair[1][0] - pair[0][0]):
        signs[side::2] = halves[side].signs(tuple(places), 1 - 2 * side)
    best.offer(signs)
