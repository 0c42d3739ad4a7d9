"""Local search among sets one larger than the best clique, with weights on the missing edges.

This is NuMVC (@cai2013) on the complement. A missing edge gains weight while both of its ends are
in the set, which drives the search out of the traps that hold a walk among cliques.
"""

import numpy as np
from numpy import int32, uint32

from hardphase._runtime.jit import kernel
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.methods.ensembles.stream import new_stream, next_below

#: A vertex's number fits in so many bits.
VERTEX_BITS = 12
_STEP_WORK = 50
#: As in the paper, weights shrink to this share once their mean is half the number of vertices.
#: They also start at that lower level, since weights of 1 make the first steps far too noisy.
_KEPT = 0.3
_HEAVIEST = 2**15 - 1
_SIZE, _CLASHES, _STEP, _GAINED, _JOINING = range(5)
#: Added to a member's cost, so that the least cost is an outsider's.
_INSIDE = 2**29


class WeightedWalk:
    """A walk that stops at a clique of `enough` vertices. It takes 2 n^2 bytes.

    `best` is the largest that it found itself. A vertex's cost is the weight of the edges that it
    misses towards the set. A member that has just joined may leave only after a non-neighbour has
    moved.
    """

    finished = False

    def __init__(self, graph: BitGraph, enough: int, rng: np.random.Generator) -> None:
        self.best = np.arange(0)
        self.work = 0
        self._enough, self._stream = enough, new_stream(rng)
        # Rows of whole registers spare the loops their remainders.
        n, padded = graph.n, graph.stripes.shape[1]
        self._weights = np.zeros((n, padded), np.int16)
        self._weights[:, :n] = ~graph.adjacency_rows(0, n) * np.int16(1 + _KEPT * n / 2)
        np.fill_diagonal(self._weights, 0)
        self._cost, self._moved, self._may_leave, self._members = np.zeros((4, padded), np.int32)
        self._cost[n:] = _INSIDE
        self._clashes = np.zeros((n * (n - 1) // 2 - graph.edge_count + 1, 2), np.int32)
        self._counters = np.zeros(5, np.int64)
        self._counters[_GAINED] = self._weights.sum() // 2
        self._headroom = len(self._clashes) * (n // 2 + 2)

    def advance(self, size: int, work: int) -> None:
        """Spend about `work` word operations on beating `size`."""
        counters, per_step = self._counters, _STEP_WORK + len(self._cost) // 8 + size
        stop = counters[_STEP] + work // per_step + 1
        while counters[_STEP] < stop and max(size, len(self.best)) < self._enough:
            before = counters[_STEP]
            _walk(
                self._weights, self._cost, self._moved, self._may_leave, self._members,
                self._clashes, counters, self._stream, stop, self._headroom,
            )  # fmt: skip
            self.work += int(counters[_STEP] - before) * per_step
            if not counters[_CLASHES]:
                self.best = self._members[: counters[_SIZE]].astype(np.int64)
            if counters[_GAINED] >= self._headroom:
                self._forget()

    def _forget(self) -> None:
        self._weights = np.ceil(self._weights * np.float32(_KEPT)).astype(np.int16)
        members, n = self._members[: self._counters[_SIZE]], len(self._weights)
        self._cost[:n] = self._weights[members, :n].sum(axis=0)
        self._cost[members] += _INSIDE
        self._counters[_GAINED] = self._weights.sum() // 2


@kernel(_nrt=False)
def _walk(
    weights: np.ndarray,
    cost: np.ndarray,
    moved: np.ndarray,
    may_leave: np.ndarray,
    members: np.ndarray,
    clashes: np.ndarray,
    counters: np.ndarray,
    stream: np.ndarray,
    stop: int,
    headroom: int,
) -> None:
    """Grow a clique by a vertex, then swap until the set is a clique again or the steps run out.

    A step adds the outsider of least cost, drops an end of a random clash (a missing edge in the
    set), and raises the weights of the clashes that remain.
    """
    size, count, step = counters[_SIZE], counters[_CLASHES], counters[_STEP]
    joining = counters[_JOINING]
    while step < stop and counters[_GAINED] < headroom:
        step += 1
        growing, gained = count == 0, weights[joining]
        before = count
        for i in range(size):
            clashes[uint32(count), 1] = members[i]
            count += gained[uint32(members[i])] > 0
        for i in range(before, count):
            clashes[i, 0], may_leave[uint32(clashes[i, 1])] = joining, 1
        members[size], moved[joining], may_leave[joining] = joining, step, 0
        cost[joining] += _INSIDE
        if growing:
            size += 1
            leaving, sign = joining, 0
        else:
            clash = next_below(stream, count)
            u, v = clashes[clash, 0], clashes[clash, 1]
            lead = cost[u] + gained[u] - cost[v] - gained[v]
            dearer = lead > 0 or (lead == 0 and moved[u] < moved[v])
            leaving, sign = u if may_leave[u] and (dearer or not may_leave[v]) else v, 1
            moved[leaving] = step
            place = 0
            while members[place] != leaving:
                place += 1
            members[place] = joining
        joining = _swap(cost, moved, gained, weights[leaving], sign, step)
        if not growing:
            cost[leaving] -= _INSIDE
            count = _raise_weights(weights, cost, may_leave, clashes, count, leaving)
            counters[_GAINED] += count
        if count == 0:
            break
    counters[_SIZE], counters[_CLASHES], counters[_STEP] = size, count, step
    counters[_JOINING] = joining


@kernel(_nrt=False)
def _swap(
    cost: np.ndarray, moved: np.ndarray, gained: np.ndarray, lost: np.ndarray, sign: int, step: int
) -> int:
    """Update the costs, and give the vertex of least cost; of those, the longest at rest."""
    # Each cast keeps the arithmetic in 32 bits, which doubles the vertices in a register.
    least = oldest = never = int32(2**31 - 1)
    for v in range(len(cost)):
        cost[v] = new = int32(cost[v] + int32(gained[v] - int32(lost[v] * int32(sign))))
        least = min(least, new)
    for v in range(len(cost)):
        key = int32(int32(int32(moved[v] - int32(step)) << VERTEX_BITS) + int32(v))
        oldest = min(oldest, key if cost[v] == least else never)
    return oldest & 2**VERTEX_BITS - 1


@kernel(_nrt=False)
def _raise_weights(
    weights: np.ndarray,
    cost: np.ndarray,
    may_leave: np.ndarray,
    clashes: np.ndarray,
    count: int,
    gone: int,
) -> int:
    """Drop the clashes of the vertex that has `gone`, raise the others' weights, and count them."""
    kept = 0
    for i in range(count):
        u, v = uint32(clashes[i, 0]), uint32(clashes[i, 1])
        if u == gone or v == gone:
            may_leave[u] = may_leave[v] = 1
            continue
        clashes[kept, 0], clashes[kept, 1] = u, v
        kept += 1
        if weights[u, v] < _HEAVIEST:
            weights[u, v] += 1
            weights[v, u] += 1
            cost[u] += 1
            cost[v] += 1
    return kept
