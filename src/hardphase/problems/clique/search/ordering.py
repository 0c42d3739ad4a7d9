"""A graph's vertices in the order of a search, each with its earlier neighbours."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import uint32, uint64

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import Deadline, require_memory
from hardphase.data.graphs.graph import Graph
from hardphase.methods.ranking import falling_order
from hardphase.problems.clique.graphs import CliqueGraph

#: A slice visits so many vertices and ends of edges.
_SLICE = 2**20
#: Peeling reads memory at random, so it keeps to as many vertices as fit the cache.
_CORE = 2**16


@dataclass(frozen=True, eq=False)
class Ordering:
    """The vertices by position.

    Attributes:
        earlier: From `starts[i]` to `starts[i + 1]`, the sorted positions of those neighbours of
            position i that come before it.
        bounds: For each position, a bound on the cliques that have it as their last vertex.
    """

    vertices: np.ndarray
    starts: np.ndarray
    earlier: np.ndarray
    bounds: np.ndarray

    @functools.cached_property
    def width(self) -> int:
        """The length of the longest list of earlier neighbours."""
        return int(np.diff(self.starts).max())

    @property
    def head(self) -> np.ndarray:
        """The first vertices, for as long as they are a clique."""
        complete = np.diff(self.starts) == np.arange(len(self.vertices))
        return self.vertices[: np.count_nonzero(np.logical_and.accumulate(complete))].astype(int)

    @classmethod
    def of(cls, graph: CliqueGraph, deadline: Deadline, size: int = 0) -> "Ordering | None":
        """The vertices with enough neighbours for a clique of more than `size`, densest first.

        Those of highest degree are in smallest-last order, which leaves each few earlier
        neighbours. The rest have few anyway, and follow by degree. It costs O(n + m), and gives
        None if the deadline passes first.
        """
        require_memory(12 * graph.edge_count + 64 * graph.n, "The exact search of this graph")
        degrees = graph.degrees
        vertices = falling_order(degrees)[: np.count_nonzero(degrees >= size)].astype(np.int32)
        core = np.sort(vertices[:_CORE])
        peeled = _smallest_last(graph if len(core) == graph.n else graph.subgraph(core), deadline)
        if peeled is None:
            return None
        vertices[:_CORE] = core[peeled]
        return cls.along(graph, vertices, deadline)

    @classmethod
    def along(cls, graph: Graph, vertices: np.ndarray, deadline: Deadline) -> "Ordering | None":
        """The subgraph on these vertices, in their order; None if the deadline passes first."""
        count, vertices = len(vertices), vertices.astype(np.int32)
        lists = *_lists_of(graph), vertices, _positions_of(vertices, graph.n)
        starts = np.zeros(count + 1, np.int64)
        if not _in_slices(functools.partial(_count_earlier, *lists, starts[1:]), graph.n, deadline):
            return None
        np.cumsum(starts, out=starts)
        earlier = np.empty(starts[-1] + 1, np.int32)
        colours, bounds, seen_by = np.full((3, count), -1, np.int32)
        stages = (
            functools.partial(_list_earlier, *lists, starts.copy(), earlier),
            functools.partial(_count_colours, starts, earlier, seen_by, colours, bounds),
        )
        if not all(_in_slices(stage, count, deadline) for stage in stages):
            return None
        return cls(vertices, starts, earlier, bounds)


def _smallest_last(graph: Graph, deadline: Deadline) -> np.ndarray | None:
    degrees = graph.degrees.astype(np.int32)
    vertices = falling_order(degrees).astype(np.int32)
    ends = np.bincount(degrees)[::-1].cumsum()[::-1].astype(np.int32)
    peel = functools.partial(
        _peel, *_lists_of(graph), vertices, _positions_of(vertices, graph.n), ends, degrees
    )
    return vertices if _in_slices(peel, graph.n, deadline) else None


def _positions_of(vertices: np.ndarray, n: int) -> np.ndarray:
    """Each vertex's place in `vertices`; one that is not there comes just after them."""
    positions = np.full(n, len(vertices), np.int32)
    positions[vertices] = np.arange(len(vertices))
    return positions


def _lists_of(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    sparse = graph.to_sparse()
    indptr = np.require(sparse.indptr, np.int64, ["C", "W"])
    return indptr, np.require(sparse.indices, np.int32, ["C", "W"])


def _in_slices(advance: Callable[[int, int], int], n: int, deadline: Deadline) -> bool:
    """Whether `done = advance(done, work)` gets through n vertices before the deadline."""
    done = advance(0, _SLICE)
    while done < n and not deadline.passed:
        done = advance(done, _SLICE)
    return done == n


@kernel(_nrt=False)
def _peel(
    indptr: np.ndarray,
    indices: np.ndarray,
    vertices: np.ndarray,
    positions: np.ndarray,
    ends: np.ndarray,
    degrees: np.ndarray,
    done: int,
    work: int,
) -> int:
    """Take the last vertex away, again and again.

    The vertices that remain stay sorted by falling degree: `ends[d]` of them have d or more.
    """
    while done < len(vertices) and work > 0:
        done += 1
        last = len(vertices) - done
        vertex = vertices[last]
        work -= 1 + indptr[vertex + 1] - indptr[vertex]
        for edge in range(indptr[vertex], indptr[vertex + 1]):
            other = uint32(indices[uint64(edge)])
            here = positions[other]
            if here < last:
                degree = uint32(degrees[other])
                there = min(ends[degree], last) - 1
                displaced = vertices[uint32(there)]
                vertices[uint32(here)], positions[uint32(displaced)] = displaced, here
                vertices[uint32(there)], positions[other] = other, there
                ends[degree] = there
                degrees[other] -= 1
    return done


@kernel(_nrt=False)
def _count_earlier(
    indptr: np.ndarray,
    indices: np.ndarray,
    vertices: np.ndarray,
    positions: np.ndarray,
    counts: np.ndarray,
    vertex: int,
    work: int,
) -> int:
    while vertex < len(positions) and work > 0:
        position, count = positions[vertex], 0
        work -= 1 + indptr[vertex + 1] - indptr[vertex]
        if position < len(vertices):
            for edge in range(indptr[vertex], indptr[vertex + 1]):
                count += positions[uint32(indices[uint64(edge)])] < position
            counts[position] = count
        vertex += 1
    return vertex


@kernel(_nrt=False)
def _list_earlier(
    indptr: np.ndarray,
    indices: np.ndarray,
    vertices: np.ndarray,
    positions: np.ndarray,
    filled: np.ndarray,
    earlier: np.ndarray,
    position: int,
    work: int,
) -> int:
    spare = len(earlier) - 1
    while position < len(vertices) and work > 0:
        vertex = vertices[position]
        work -= 1 + indptr[vertex + 1] - indptr[vertex]
        for edge in range(indptr[vertex], indptr[vertex + 1]):
            other = uint32(positions[uint32(indices[uint64(edge)])])
            # Writing the unwanted half to a spare slot avoids a branch that cannot be predicted.
            wanted = (other > position) & (other < len(vertices))
            earlier[uint64(spare + wanted * (filled[other] - spare))] = position
            filled[other] += wanted
        position += 1
    return position


@kernel(_nrt=False)
def _count_colours(
    starts: np.ndarray,
    earlier: np.ndarray,
    seen_by: np.ndarray,
    colours: np.ndarray,
    bounds: np.ndarray,
    position: int,
    work: int,
) -> int:
    """Colour greedily; a clique has no two vertices of one colour."""
    while position < len(bounds) and work > 0:
        work -= 1 + starts[position + 1] - starts[position]
        distinct = 1
        for edge in range(starts[position], starts[position + 1]):
            colour = uint32(colours[uint32(earlier[uint64(edge)])])
            distinct += seen_by[colour] != position
            seen_by[colour] = position
        free = 0
        while seen_by[free] == position:
            free += 1
        colours[position], bounds[position] = free, distinct
        position += 1
    return position
