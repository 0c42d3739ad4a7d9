"""Branch and bound on bit sets, with colouring and MaxSAT bounds, that can pause and go on.

Each vertex in turn is the root: the last vertex, in the ordering, of the cliques sought. Its
earlier neighbours are packed into a small bit matrix, so a sparse graph stays sparse.
"""

import numpy as np
from numpy import int64, uint64

from hardphase._runtime.bit_sets import BitSet, empty_sets, last, load, size_of, store, toggled
from hardphase._runtime.jit import kernel
from hardphase.problems.clique.search.arc_consistency import VARIABLE, select_class
from hardphase.problems.clique.search.colouring_bound import MEMBER, take_class, vertex_work
from hardphase.problems.clique.search.maxsat_bound import CLASS, prune_branches
from hardphase.problems.clique.search.neighbourhoods import Neighbourhoods
from hardphase.problems.clique.search.ordering import Ordering

_NODE_WORK = 24
#: A root that takes more work than this is deep enough for the strong bounds to pay.
_EASY_ROOT = 2**17
#: The root in hand, its first row, the depth in it and the work on it; and the depth below which
#: the search keeps one colouring, with its number of classes, or 0 if it keeps none.
_ROOT, _OFFSET, _DEPTH, _ON_ROOT, _KEPT_DEPTH, _KEPT = range(6)

#: The working memory of the strong bounds: `CLASS` and `VARIABLE` records, and each class's set.
_Strong = tuple[np.ndarray, np.ndarray, np.ndarray]


class BranchAndBound:
    """The search of some roots, for cliques of more than `floor` vertices.

    `best` is the last clique that it found itself. It uses only the positions that are `allowed`.
    Unless it starts `strong`, it bounds by colouring alone until it meets a hard root, so an easy
    graph never waits for the other bounds to compile.
    """

    def __init__(
        self, ordering: Ordering, roots: np.ndarray, floor: int = 0, *, strong: bool = False
    ) -> None:
        self.ordering, self.floor, self.strong = ordering, floor, strong
        self.assign(roots)
        self.best = np.arange(0)
        self.work = 0
        self.allowed = np.ones(len(ordering.vertices), bool)
        width, room = ordering.width, ordering.width + 2
        self._neighbourhoods = Neighbourhoods(ordering)
        self._levels = empty_sets(2 * room, width)
        self._path, self._found, self._class_of = np.empty((3, room), np.uint64)
        self._memory = np.zeros(room, CLASS), np.zeros(room, VARIABLE), empty_sets(room, width)
        self._state = np.array([0, 0, -1, 0, 0, 0])

    @property
    def finished(self) -> bool:
        return not self._in_root and not len(self.roots)

    @property
    def _in_root(self) -> bool:
        return bool(self._state[_DEPTH] >= 0)

    def assign(self, roots: np.ndarray) -> None:
        """Replace the roots that it has yet to begin."""
        self.roots, self._offsets = np.ascontiguousarray(roots), np.arange(0)

    def advance(
        self, size: int, work: int, work_per_root: int = 2**62, enough: int = 2**62
    ) -> None:
        """Spend about `work` word operations on looking for a clique of more than `size`.

        It leaves a root after `work_per_root`, and takes no new one once it has `enough` vertices.
        """
        ordering, state = self.ordering, self._state
        size, stop = max(size, self.floor), self.work + work
        while self.work < stop and (self._in_root or (len(self.roots) and size < enough)):
            if not self._in_root and not len(self._offsets):
                self._offsets, spent = self._neighbourhoods.pack(self.roots, self.allowed, size)
                self.work += spent
            ration = max(stop - self.work, 1) if self.strong else min(work, _EASY_ROOT)
            taken, reached, spent = _search(
                ordering.starts, ordering.earlier, ordering.bounds, self.allowed, self.roots,
                self._offsets, self._neighbourhoods.rows, self._levels, self._path, self._found,
                self._class_of, self._memory if self.strong else None, state,
                size, enough, ration, work_per_root,
            )  # fmt: skip
            self.roots, self._offsets = self.roots[taken:], self._offsets[taken:]
            self.work += spent
            if reached > size:
                self.best, size = ordering.vertices[self._found[:reached]].astype(np.int64), reached
            if not self.strong and self._in_root and state[_ON_ROOT] > _EASY_ROOT:
                self.strong, state[_DEPTH] = True, -1
                self.assign(np.insert(self.roots, 0, state[_ROOT]))


@kernel(_nrt=False)
def _search(
    starts: np.ndarray,
    earlier: np.ndarray,
    bounds: np.ndarray,
    allowed: np.ndarray,
    roots: np.ndarray,
    offsets: np.ndarray,
    batch: np.ndarray,
    levels: np.ndarray,
    path: np.ndarray,
    found: np.ndarray,
    class_of: np.ndarray,
    strong: _Strong | None,
    state: np.ndarray,
    size: int,
    enough: int,
    work: int,
    work_per_root: int,
) -> tuple[int, int, int]:
    """Search on. Returns the number of roots begun, the size reached, and the work.

    At each depth the clique is the root and `path[:depth]`. A level holds two sets: its candidates,
    and those of them on which it has yet to branch.
    """
    depth, taken, spent = state[_DEPTH], 0, 0
    rows = batch[state[_OFFSET] :]
    while spent < work:
        if depth >= 0:
            branches = load(levels, 2 * depth + 1)
            if not branches or state[_ON_ROOT] >= work_per_root:
                depth -= 1
                continue
            path[depth] = vertex = last(branches)
            candidates = toggled(load(levels, 2 * depth), vertex)
            store(levels, 2 * depth, candidates)
            store(levels, 2 * depth + 1, toggled(branches, vertex))
            candidates &= ~load(rows, vertex)
        elif taken < len(offsets) and size < enough:
            root, offset = roots[taken], offsets[taken]
            taken += 1
            if bounds[root] <= size or not allowed[root]:
                continue
            state[_ROOT], state[_OFFSET], state[_ON_ROOT] = root, offset, 0
            rows, candidates = batch[offset:], load(levels, 0) ^ load(levels, 0)
            for i in range(starts[root + 1] - starts[root]):
                if allowed[earlier[starts[root] + i]]:
                    candidates = toggled(candidates, i)
        else:
            break
        depth += 1
        if depth >= size:
            size = depth + 1
            for i in range(depth):
                found[i] = earlier[starts[state[_ROOT]] + int64(path[i])]
            found[depth] = state[_ROOT]
        if strong is None:
            branches, used = _colour(rows, candidates, size - depth - 1, class_of, None)
        else:
            candidates, branches, used = _narrow(
                rows, candidates, size, depth, class_of, strong, state
            )
        store(levels, 2 * depth, candidates)
        store(levels, 2 * depth + 1, branches)
        spent += used
        state[_ON_ROOT] += used
    state[_DEPTH] = depth
    return taken, size, spent


@kernel(_nrt=False, forceinline=True)
def _colour(
    rows: np.ndarray, uncoloured: BitSet, count: int, class_of: np.ndarray, strong: _Strong | None
) -> tuple[BitSet, int]:
    """The vertices that `count` colours leave, which any larger clique must meet, and the work."""
    work = _NODE_WORK
    for colour in range(uint64(count)):
        if size_of(uncoloured) <= count - int64(colour):
            return uncoloured ^ uncoloured, work
        rest, tally = take_class(rows, uncoloured, colour, class_of)
        if strong is not None:
            classes, _, members = strong
            classes[colour].tally, classes[colour].tokens = tally, 0
            store(members, colour, uncoloured ^ rest)
        uncoloured = rest
        work += vertex_work(rows) * int(int64(tally // MEMBER))
    return uncoloured, work


@kernel(_nrt=False, forceinline=True)
def _narrow(
    rows: np.ndarray,
    candidates: BitSet,
    size: int,
    depth: int,
    class_of: np.ndarray,
    strong: _Strong,
    state: np.ndarray,
) -> tuple[BitSet, BitSet, int]:
    """The candidates and the branches of a node under the strong bounds, and the work."""
    classes, variables, members = strong
    count, work = size - depth - 1, 0
    if depth <= state[_KEPT_DEPTH] or not state[_KEPT]:
        state[_KEPT_DEPTH], state[_KEPT] = depth, 0
        rest, work = _colour(rows, candidates, count, class_of, strong)
        if not rest:
            return candidates, rest, work
        if take_class(rows, rest, uint64(count), class_of)[0]:
            branches, more = prune_branches(
                rows, candidates, rest, uint64(count), class_of, classes
            )
            return candidates, branches, work + more
        # With just one class too many, a larger clique has to meet them all.
        store(members, count, rest)
        state[_KEPT] = count + 1
        for colour in range(count + 1):
            variables[colour].failures = 1
    candidates, branches, more = select_class(
        rows, candidates, count + 1, members, variables, state[_KEPT]
    )
    return candidates, branches, work + more
