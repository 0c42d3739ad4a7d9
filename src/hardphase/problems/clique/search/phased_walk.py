"""Local search among cliques, by additions and swaps, that can pause and go on.

The rules follow the phased local search of @pullan2006. For each vertex, the number of members
that it is not adjacent to is kept in bit planes, so a move updates 64 vertices at a time.
"""

import numpy as np
from numpy import uint64

from hardphase._runtime.bit_intrinsics import highest_bit, lowest_bit
from hardphase._runtime.jit import kernel
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.methods.ensembles.stream import new_stream, next_below, next_word

_ONE = uint64(1)
_MOVE_WORK = 60
#: In each cycle of climbs, ties go first to chance, then to rarely used vertices, then to degree.
_BY_CHANCE, _BY_PENALTY, _CYCLE = 50, 150, 200
#: The penalties' decay adapts so that this share of the vertices has one.
_PENALISED = 0.75
_MEMBERS, _FITTING, _NEARLY, _USED, _FIRST, _ALL, _PLANES = range(7)
_SIZE, _CLIMBS, _DELAY, _WAITED = range(4)


class PhasedWalk:
    """A walk among the cliques of a graph, which stops at one of `enough` vertices.

    `best` is the largest that it found itself, in the `labels` of the graph's vertices.
    """

    finished = False

    def __init__(
        self, graph: BitGraph, labels: np.ndarray, enough: int, rng: np.random.Generator
    ) -> None:
        self.best = np.arange(0)
        self.work = 0
        self._enough = enough
        self._labels, self._rows, self._stream = labels, graph.words(), new_stream(rng)
        self._sets = np.zeros((_PLANES + 32, self._rows.shape[1]), np.uint64)
        everyone = np.arange(64 * self._rows.shape[1]) < graph.n
        self._sets[_ALL] = self._sets[_FITTING] = np.packbits(everyone, bitorder="little").view(
            np.uint64
        )
        # One row of ranks for each phase; of the vertices on offer, the lowest is chosen.
        self._ranks = np.zeros((3, graph.n), np.int32)
        self._ranks[2] = graph.n - graph.degrees
        self._counters = np.array([0, 0, 2, 0])

    def advance(self, size: int, work: int) -> None:
        """Spend about `work` word operations on beating `size`."""
        found = np.zeros(self._rows.shape[1], np.uint64)
        self.work += _walk(
            self._rows, self._sets, self._ranks, self._counters, self._stream,
            found, size, self._enough, work,
        )  # fmt: skip
        if found.any():
            self.best = self._labels[
                np.flatnonzero(np.unpackbits(found.view(np.uint8), bitorder="little"))
            ]


@kernel(_nrt=False)
def _walk(
    rows: np.ndarray,
    sets: np.ndarray,
    ranks: np.ndarray,
    counters: np.ndarray,
    stream: np.ndarray,
    found: np.ndarray,
    size: int,
    enough: int,
    work: int,
) -> int:
    spent = 0
    while spent < work and size < enough:
        turn = counters[_CLIMBS] % _CYCLE
        phase = (turn >= _BY_CHANCE) + (turn >= _BY_PENALTY)
        spent += _climb(rows, sets, ranks[phase], counters, stream)
        if counters[_SIZE] > size:
            size = counters[_SIZE]
            for word in range(len(found)):
                found[word] = sets[_MEMBERS, word]
        counters[_CLIMBS] += 1
        if phase == 1:
            _penalise(sets[_MEMBERS], ranks[1], counters)
            for plane in range(_PLANES, _PLANES + _planes_for(counters[_SIZE])):
                for word in range(len(found)):
                    sets[plane, word] = 0
            for word in range(len(found)):
                sets[_MEMBERS, word] = 0
            counters[_SIZE] = 0
            spent += len(rows)
        vertex = next_below(stream, len(rows))
        if not sets[_MEMBERS, vertex >> 6] >> uint64(vertex & 63) & _ONE:
            spent += _force(rows, sets, counters, vertex)
        spent += _MOVE_WORK
    return spent


@kernel(_nrt=False)
def _climb(
    rows: np.ndarray, sets: np.ndarray, ranks: np.ndarray, counters: np.ndarray, stream: np.ndarray
) -> int:
    """Add while any vertex fits; then swap in new ones, while a first member still remains."""
    words, spent = rows.shape[1], 0
    for word in range(words):
        sets[_USED, word] = 0
    stuck = False
    while True:
        vertex = _choose(sets[_FITTING], ranks, stream)
        if vertex < 0:
            remains = uint64(0)
            for word in range(words):
                if not stuck:
                    sets[_FIRST, word] = sets[_MEMBERS, word]
                remains |= sets[_FIRST, word] & sets[_MEMBERS, word]
                sets[_USED, word] |= sets[_MEMBERS, word]
                sets[_NEARLY, word] &= ~sets[_USED, word]
            stuck = True
            vertex = _choose(sets[_NEARLY], ranks, stream)
            if vertex < 0 or not remains:
                return spent
        spent += _force(rows, sets, counters, vertex)


@kernel(_nrt=False)
def _choose(offered: np.ndarray, ranks: np.ndarray, stream: np.ndarray) -> int:
    """A vertex of lowest rank in the set, or -1. A random hash breaks ties."""
    salt = next_word(stream) | _ONE
    lowest = ~uint64(0)
    for word in range(len(offered)):
        bits = offered[word]
        while bits:
            vertex = uint64(word << 6) | lowest_bit(bits)
            bits &= bits - _ONE
            tie_break = ((vertex ^ (salt >> uint64(40))) * salt) >> uint64(48)
            lowest = min(
                lowest, uint64(ranks[vertex]) << uint64(40) | tie_break << uint64(24) | vertex
            )
    return -1 if lowest == ~uint64(0) else int(np.int64(lowest & uint64(2**24 - 1)))


@kernel(_nrt=False)
def _planes_for(size: int) -> int:
    return int(np.int64(highest_bit(uint64(size) | _ONE))) + 1


@kernel(_nrt=False)
def _force(rows: np.ndarray, sets: np.ndarray, counters: np.ndarray, vertex: int) -> int:
    """Add a vertex, drop the members that it is not adjacent to, and return the work."""
    words, moves = rows.shape[1], 1
    planes = _planes_for(counters[_SIZE] + 1)
    for word in range(words):
        clashing = sets[_MEMBERS, word] & ~rows[vertex, word]
        sets[_MEMBERS, word] ^= clashing
        while clashing:
            _recount(rows[uint64(word << 6) | lowest_bit(clashing)], sets, planes, ~uint64(0))
            clashing &= clashing - _ONE
            moves += 1
    sets[_MEMBERS, vertex >> 6] |= _ONE << uint64(vertex & 63)
    _recount(rows[vertex], sets, planes, uint64(0))
    counters[_SIZE] += 2 - moves
    return moves * (_MOVE_WORK + words * planes)


@kernel(_nrt=False)
def _recount(row: np.ndarray, sets: np.ndarray, planes: int, down: int) -> None:
    """Count one up, or down, at a row's non-neighbours, and note who is now at 0 and at 1."""
    for word in range(len(row)):
        carry, ones = ~row[word], sets[_PLANES, word]
        sets[_PLANES, word] = ones ^ carry
        low = sets[_ALL, word]
        flipped = ones ^ carry
        carry &= ones ^ down
        for plane in range(_PLANES + 1, _PLANES + planes):
            bits = sets[uint64(plane), word]
            sets[uint64(plane), word] = bits ^ carry
            low &= ~(bits ^ carry)
            carry &= bits ^ down
        sets[_FITTING, word], sets[_NEARLY, word] = low & ~flipped, low & flipped


@kernel(_nrt=False)
def _penalise(members: np.ndarray, penalties: np.ndarray, counters: np.ndarray) -> None:
    for word in range(len(members)):
        bits = members[word]
        while bits:
            penalties[uint64(word << 6) | lowest_bit(bits)] += 1
            bits &= bits - _ONE
    counters[_WAITED] += 1
    if counters[_WAITED] >= counters[_DELAY]:
        penalised = 0
        for vertex in range(len(penalties)):
            penalties[vertex] = min(max(penalties[vertex] - 1, 0), 2**20)
            penalised += penalties[vertex] > 0
        too_few = penalised < _PENALISED * len(penalties)
        counters[_DELAY] = max(counters[_DELAY] + (1 if too_few else -1), 1)
        counters[_WAITED] = 0
