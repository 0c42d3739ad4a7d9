import numpy as np
import pytest

from hardphase._runtime.bit_sets import (
    empty_sets,
    first,
    last,
    load,
    size_of,
    split,
    store,
    toggled,
    without_first,
)
from hardphase._runtime.jit import kernel


@kernel
def combine(sets, number):
    a, b = load(sets, 0), load(sets, 1)
    store(sets, 2, a & ~b)
    store(sets, 3, toggled(a | b, number))
    store(sets, 4, without_first(a) ^ b)
    common, total = bool(a & b), 0
    while b:
        base, part, b = split(b)
        while part:
            total, part = total + np.int64(base + first(part)), without_first(part)
    return first(a), last(a), size_of(a), common, total


@pytest.mark.parametrize("capacity", [5, 190, 630, 700])
def test_sets_agree_with_pythons(capacity, rng):
    sets = empty_sets(5, capacity)
    rows = sets.view(np.uint8).reshape(5, -1)
    for size in [1, 2, 3, capacity // 2, capacity] * 10:
        a, b = (set(rng.choice(capacity, size, replace=False).tolist()) for _ in range(2))
        number = int(rng.integers(capacity))
        for row, members in zip(rows, (a, b), strict=False):
            row[:] = np.packbits(np.isin(range(8 * len(row)), list(members)), bitorder="little")
        assert combine(sets, number) == (min(a), max(a), size, bool(a & b), sum(b))
        found = [set(np.flatnonzero(np.unpackbits(row, bitorder="little"))) for row in rows[2:]]
        assert found == [a - b, (a | b) ^ {number}, (a - {min(a)}) ^ b]
