"""Fewer branches, by MaxSAT reasoning on the colour classes.

If unit propagation shows that no clique meets all of some classes, they add one vertex fewer than
their number (@li2017; @sansegundo2023). Each of those classes then gains one shared *token*, which
at most one of them may use in place of a vertex, so that they can take part in further conflicts.
"""

import numpy as np
from numpy import int64, uint64

from hardphase._runtime.bit_intrinsics import lowest_bit
from hardphase._runtime.bit_sets import BitSet, first, load, size_of, split, without_first
from hardphase._runtime.jit import kernel
from hardphase.problems.clique.search.colouring_bound import MEMBER, take_class, vertex_work

_ZERO, _ONE, _WORD = uint64(0), uint64(1), uint64(64)
_SATISFIED = uint64(2**63)
#: Token t is the member `_TOKEN + t`.
_TOKEN = uint64(2**24)
#: A step of propagation costs about as much as colouring so many vertices.
_STEP_COST = 4
#: For each colour: its tally and tokens; during a propagation, the tally left and the steps on
#: which its losses depend, one bit each. `unit` is the queue of classes with one member left.
CLASS = np.dtype([(name, np.uint64) for name in ("tally", "tokens", "left", "reasons", "unit")])


@kernel(_nrt=False, forceinline=True)
def prune_branches(
    rows: np.ndarray,
    candidates: BitSet,
    uncoloured: BitSet,
    count: uint64,
    class_of: np.ndarray,
    classes: np.ndarray,
) -> tuple[BitSet, int]:
    """Those uncoloured candidates that a clique of over `count` must meet, and the work.

    Each further class keeps the vertices that propagation refutes, and the others are branches.
    """
    covered, branches = candidates ^ uncoloured, uncoloured
    # Where a vertex rules out most others, it costs less to branch on it than to strike them.
    if 2 * size_of(covered & load(rows, first(uncoloured))) > size_of(covered):
        return branches, 0
    token, work = _ZERO, 0
    while uncoloured and token < _WORD:
        rest, _ = take_class(rows, uncoloured, count, class_of)
        waiting, uncoloured, before = uncoloured ^ rest, rest, branches
        tally = _ZERO
        while waiting:
            vertex, others = first(waiting), without_first(waiting)
            refuted, steps = _refute(rows, covered, vertex, count, token, class_of, classes)
            work += int(int64(count)) + _STEP_COST * vertex_work(rows) * steps
            if refuted:
                tally += MEMBER + vertex
                branches ^= waiting ^ others
            waiting = others
        if not tally:
            break
        covered |= before ^ branches
        classes[count].tally, classes[count].tokens = tally, _ONE << token
        count += _ONE
        for colour in range(count):
            classes[colour].tally += (classes[colour].tokens >> token) * (MEMBER + _TOKEN + token)
        token += _ONE
    return branches, work


@kernel(_nrt=False, forceinline=True)
def _refute(
    rows: np.ndarray,
    alive: BitSet,
    member: uint64,
    count: uint64,
    token: uint64,
    class_of: np.ndarray,
    classes: np.ndarray,
) -> tuple[bool, int]:
    """Take a vertex, then the last member of any class, until some class has none.

    If that happens, the classes that led to it are marked for the `token`. Returns whether it
    happened, and the number of steps.
    """
    units = _ZERO
    for colour in range(count):
        tally = classes[colour].tally
        classes[colour].left, classes[colour].reasons, classes[units].unit = tally, _ZERO, colour
        units += uint64(tally < MEMBER + MEMBER)
    step, reasons, empty = _ZERO, _ZERO, count
    while True:
        if member < _TOKEN:
            lost = alive & load(rows, member)
            alive ^= lost
            while lost:
                base, part, lost = split(lost)
                while part:
                    vertex, part = base + first(part), without_first(part)
                    units, empty = _lose(classes, class_of[vertex], vertex, reasons, units, empty)
        else:
            for colour in range(count):
                if classes[colour].tokens >> (member - _TOKEN) & _ONE:
                    units, empty = _lose(classes, colour, member, reasons, units, empty)
        if empty < count or step == min(units, _WORD):
            break
        unit = classes[classes[step].unit]
        member, reasons = unit.left - MEMBER, unit.reasons | _ONE << step
        unit.left = _SATISFIED
        step += _ONE
    if empty < count:
        classes[empty].tokens |= _ONE << token
        reasons = classes[empty].reasons
        while reasons:
            classes[classes[lowest_bit(reasons)].unit].tokens |= _ONE << token
            reasons &= reasons - _ONE
    return bool(empty < count), int(int64(step)) + 1


@kernel(_nrt=False, forceinline=True)
def _lose(
    classes: np.ndarray,
    colour: uint64,
    member: uint64,
    reasons: uint64,
    units: uint64,
    empty: uint64,
) -> tuple[uint64, uint64]:
    """Strike a member from its class, which is queued if one is left, and is `empty` if none is."""
    left = classes[colour].left - (MEMBER + member)
    classes[colour].left = left
    classes[colour].reasons |= reasons
    classes[units].unit = colour
    return units + uint64(left // MEMBER == _ONE), empty if left else colour
