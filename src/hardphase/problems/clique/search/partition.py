"""A colouring by successive largest independent sets, for graphs with hidden colour classes."""

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.problems.clique.search.branch_and_bound import BranchAndBound
from hardphase.problems.clique.search.ordering import Ordering

#: The work between two looks at the clock.
_SLICE = 2**24


def independent_sets(graph: BitGraph, work: int, deadline: Deadline) -> list[np.ndarray] | None:
    """Take a largest independent set away until no vertex is left (@li2017).

    Among sets of one size, those of low degree come last, where a search branches first.
    Gives None if that takes more than `work` word operations, or the deadline passes.
    """
    ordering = Ordering.of(BitGraph.from_adjacency(~np.asarray(graph, bool)), deadline)
    if ordering is None:
        return None
    positions = np.argsort(ordering.vertices)
    search = BranchAndBound(ordering, np.arange(graph.n))

    def can_go_on() -> bool:
        return not search.finished and search.work < work and not deadline.passed

    while can_go_on():
        search.advance(len(search.best), min(work, _SLICE))
    sets: list[np.ndarray] = []
    for size in range(len(search.best), 0, -1):
        if not search.finished:
            return None
        # A root without a set of this size will have none later, so one pass finds them all.
        search.assign(np.flatnonzero(search.allowed))
        while can_go_on():
            search.best = np.arange(0)
            search.advance(size - 1, min(work, _SLICE), enough=size)
            if len(search.best):
                sets.append(search.best)
                search.allowed[positions[search.best]] = False
    degrees = graph.degrees
    sets.sort(key=lambda members: (-len(members), -degrees[members].mean()))
    return sets if search.finished else None
