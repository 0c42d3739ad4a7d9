"""Greedy independent sets."""

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Rng
from hardphase.data.graphs.convert import as_graph
from hardphase.data.graphs.graph import Graph, SparseGraph
from hardphase.methods.ranking import stable_order
from hardphase.problems.independent_set.answers import verified


@algorithm(as_graph, answer="subset")
def greedy(graph: Graph, *, rng: Rng = None) -> Result:
    """Take a vertex of least degree, remove it with its neighbours, and repeat, in O(n + m).

    On random cubic graphs it reaches the density 6 log(3 / 2) - 2. If it never has
    to take a vertex of degree above 1, the set is `optimal`.

    >>> greedy([("a", "b"), ("b", "c")], rng=0).answer
    ['a', 'c']
    """
    members, safe = least_degree_order(graph.to_sparse(), np.random.default_rng(rng))
    return verified(graph, members, optimal=safe == len(members))


def least_degree_order(graph: SparseGraph, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """The vertices as they are taken, and how many of the first lie in some largest set."""
    shuffled, degrees = rng.permutation(graph.n), graph.degrees.astype(np.int32)
    order = shuffled[stable_order(degrees[shuffled])].astype(np.int32)
    places, members = np.empty_like(order), np.empty(graph.n, np.int64)
    places[order] = np.arange(graph.n)
    starts, gone = np.append(0, np.bincount(degrees).cumsum()), np.zeros(graph.n, bool)
    size, safe = _least_degree(
        graph.indptr,
        graph.indices,
        degrees,
        order,
        places,
        starts,
        gone,
        np.empty_like(order),
        members,
    )
    return members[:size], safe


@kernel(_nrt=False)
def _least_degree(
    indptr: np.ndarray,
    indices: np.ndarray,
    degrees: np.ndarray,
    order: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    gone: np.ndarray,
    removed: np.ndarray,
    members: np.ndarray,
) -> tuple[int, int]:
    """The vertices stand sorted by degree in `order`, where degree d begins at `starts[d]`."""
    size = safe = 0
    for front in range(len(order)):
        vertex = order[front]
        if gone[vertex]:
            continue
        safe += int(safe == size and degrees[vertex] <= 1)
        members[size], size, gone[vertex] = vertex, size + 1, True
        count = 0
        for neighbour in indices[indptr[vertex] : indptr[vertex + 1]]:
            removed[count], count = neighbour, count + (not gone[neighbour])
            gone[neighbour] = True
        for neighbour in removed[:count]:
            for other in indices[indptr[neighbour] : indptr[neighbour + 1]]:
                if not gone[other]:
                    # It changes places with the first of its degree, and the border moves past it.
                    first = max(starts[degrees[other]], front + 1)
                    rival = order[first]
                    order[places[other]], places[rival] = rival, places[other]
                    order[first], places[other] = other, first
                    starts[degrees[other]] = first + 1
                    degrees[other] -= 1
    return size, safe
