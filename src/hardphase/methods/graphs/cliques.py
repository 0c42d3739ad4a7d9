"""A graph as small cliques and plain edges, which a null can then scatter."""

import math

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase.data.graphs.graph import Graph, SparseGraph
from hardphase.data.graphs.graph_kernels import place_of
from hardphase.methods.graphs.rewiring import rewired, shuffled_cliques, union_of_cliques


def pieces(graph: Graph) -> list[np.ndarray]:
    """The plain edges and then cliques that share no edge, one in each row of an array by size.

    Cliques are grown greedily to at most log2(n) vertices. They start only from edges whose ends
    would have under one common neighbour by chance.
    """
    sparse, degrees = graph.to_sparse(), graph.degrees.astype(float)
    edges, claimed = sparse.edges(), np.zeros(len(sparse.indices), bool)
    seeds = edges[degrees[edges].prod(axis=1) * (degrees @ degrees) < degrees.sum() ** 2]
    rows = np.full((len(edges) // 3, max(int(math.log2(max(graph.n, 1))), 2)), -1, np.int32)
    scratch = np.empty(rows.shape[1], np.int32), np.full(graph.n, -1, np.int32)
    rows = rows[: _pack(sparse.indptr, sparse.indices, seeds, claimed, rows, *scratch)]
    sizes = np.count_nonzero(rows >= 0, axis=1)
    plain = edges[~claimed[np.repeat(np.arange(graph.n), graph.degrees) < sparse.indices]]
    return [plain, *(rows[sizes == size, :size] for size in np.unique(sizes))]


def scattered(graph: Graph, rng: np.random.Generator) -> SparseGraph:
    """A random graph in which each vertex keeps its degree and its number of small cliques."""
    parts = pieces(graph)
    if len(parts) == 1:
        return rewired(graph, rng)
    return union_of_cliques(graph.n, shuffled_cliques(graph.n, parts, rng))


@kernel(_nrt=False)
def _pack(
    indptr: np.ndarray,
    indices: np.ndarray,
    seeds: np.ndarray,
    claimed: np.ndarray,
    out: np.ndarray,
    clique: np.ndarray,
    friend_of: np.ndarray,
) -> int:
    """Grow a clique from each of the `seeds`, which are sorted; returns the rows that it filled."""
    count = 0
    for seed in range(len(seeds)):
        u, v, size = seeds[seed, 0], seeds[seed, 1], 2
        for place in range(indptr[u], indptr[u + 1] if friend_of[v] != u else 0):
            friend_of[indices[place]] = u
        clique[0], clique[1] = u, v
        for w in indices[indptr[v] : indptr[v + 1]]:
            if friend_of[w] != u or claimed[place_of(indptr, indices, u, v)]:
                continue
            for member in clique[:size]:
                place = place_of(indptr, indices, member, w)
                if place < 0 or claimed[place] or size == len(clique):
                    break
            else:
                clique[size] = w
                size += 1
        if size > 2:
            for i in range(size):
                out[count, i] = clique[i]
                for j in range(size):
                    if i != j:
                        claimed[place_of(indptr, indices, clique[i], clique[j])] = True
            count += 1
    return count
