"""Greedy colouring, the first bound: a clique has at most one vertex in each class."""

import numpy as np
from numpy import uint64

from hardphase._runtime.bit_sets import BitSet, first, load, without_first
from hardphase._runtime.jit import kernel

#: A class's tally is the sum of `MEMBER + v` over its members, so it names the last one left.
MEMBER = uint64(2**40)


@kernel(_nrt=False, forceinline=True)
def take_class(
    rows: np.ndarray, uncoloured: BitSet, colour: uint64, class_of: np.ndarray
) -> tuple[BitSet, uint64]:
    """Give a colour to a greedy independent set. Returns the vertices left, and its tally."""
    fitting, tally = uncoloured, uint64(0)
    while fitting:
        vertex, others = first(fitting), without_first(fitting)
        uncoloured ^= fitting ^ others
        fitting = others & load(rows, vertex)
        class_of[vertex] = colour
        tally += MEMBER + vertex
    return uncoloured, tally


@kernel(_nrt=False, forceinline=True)
def vertex_work(rows: np.ndarray) -> int:
    """The word operations that it takes to find a vertex in a set and apply its row."""
    return 4 + rows.itemsize // 8
