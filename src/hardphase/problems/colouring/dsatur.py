"""Greedy colouring by saturation."""

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive
from hardphase.data.graphs.convert import as_graph
from hardphase.data.graphs.graph import Graph, SparseGraph
from hardphase.methods.ranking import falling_order
from hardphase.problems.colouring.answers import verified

#: The ends of edges that one compiled call handles, on average, so that Ctrl-C is heard.
_SLICE = 2**19


@algorithm(as_graph, answer="assignment")
def dsatur(
    graph: Graph, colours: Count | None = None, *, time_limit: Positive | None = None
) -> Result:
    """Colour next the vertex whose neighbours show the most colours (@brelaz1979).

    It takes the first colour that they lack or, if all of `colours` are taken, their rarest. Ties
    go to the higher degree. It is exact on bipartite graphs, and costs O(m log n). If the time
    runs out, the remaining vertices are coloured in order of degree.

    >>> dsatur([("a", "b"), ("b", "c")]).answer
    {'a': 1, 'b': 0, 'c': 1}
    """
    deadline = Deadline(time_limit)
    labels = saturation_colouring(graph.to_sparse(), colours, deadline)
    return verified(graph, labels, "time-limit" if deadline.passed else "not-converged")


def saturation_colouring(graph: SparseGraph, colours: int | None, deadline: Deadline) -> np.ndarray:
    """Each vertex's colour."""
    n, colours = graph.n, min(colours or graph.n, graph.n)
    labels, order = np.full(n, -1, np.int32), falling_order(graph.degrees)
    # A tournament of keys: node i holds the larger of 2 i and 2 i + 1, and v has the leaf n + v.
    tree, level = np.zeros(2 * n, np.int64), n
    tree[n + order] = np.arange(n)[::-1]
    while level > 1:
        level, end = (level + 1) // 2, level
        tree[level:end] = np.maximum(
            tree[2 * level : 2 * end : 2], tree[2 * level + 1 : 2 * end : 2]
        )
    seen, counts = np.full(2 * len(graph.indices), -1, np.int32), np.empty(colours, np.int32)
    step = 1 + _SLICE * n // (len(graph.indices) + n + 1)
    for done in range(0, n, step):
        count = min(step, n - done)
        _dsatur(graph.indptr, graph.indices, count, order, tree, seen, counts, labels)
        if deadline.passed:
            break
    colour_in_order(graph.indptr, graph.indices, order[labels[order] < 0], counts, labels)
    return labels


@kernel(_nrt=False)
def _dsatur(
    indptr: np.ndarray,
    indices: np.ndarray,
    count: int,
    order: np.ndarray,
    tree: np.ndarray,
    seen: np.ndarray,
    counts: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Colour `count` more vertices. A key is a place from the end of `order`, plus n a colour seen.

    Beside its neighbours, a vertex lists the colours that it has `seen`, in a hash table.
    """
    n = len(labels)
    for _ in range(count):
        vertex = order[n - 1 - tree[1] % n]
        neighbours = indices[indptr[vertex] : indptr[vertex + 1]]
        labels[vertex] = colour = _rarest_colour(labels, neighbours, counts)
        tree[n + vertex], node = -1, n + vertex
        while node > 1:
            tree[node >> 1], node = max(tree[node], tree[node ^ 1]), node >> 1
        for other in neighbours:
            if labels[other] < 0 and _is_new(
                seen[2 * indptr[other] : 2 * indptr[other + 1]], colour
            ):
                node, key = n + other, tree[n + other] + n
                while node and tree[node] < key:
                    tree[node], node = key, node >> 1


@kernel
def _is_new(table: np.ndarray, colour: int) -> bool:
    place = colour % len(table)
    while table[place] >= 0 and table[place] != colour:
        place = (place + 1) % len(table)
    new, table[place] = table[place] < 0, colour
    return new


@kernel(_nrt=False)
def colour_in_order(
    indptr: np.ndarray,
    indices: np.ndarray,
    order: np.ndarray,
    counts: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Give these vertices their rarest colours in turn. `counts` is scratch, an entry a colour."""
    for vertex in order:
        labels[vertex] = _rarest_colour(
            labels, indices[indptr[vertex] : indptr[vertex + 1]], counts
        )


@kernel
def _rarest_colour(labels: np.ndarray, neighbours: np.ndarray, counts: np.ndarray) -> int:
    """The first of the colours that fewest of the neighbours have; -1 marks those without one."""
    colours, rarest = min(len(counts), len(neighbours) + 1), 0
    for colour in range(colours):
        counts[colour] = 0
    for other in neighbours:
        if 0 <= labels[other] < colours:
            counts[labels[other]] += 1
    for colour in range(colours):
        rarest = colour if counts[colour] < counts[rarest] else rarest
    return rarest
