"""Graphs with a sign on each edge."""

import copy
import functools
from typing import Any

import numpy as np
from numpy import float32, uint32, uint64

from hardphase._runtime.jit import REORDER, kernel
from hardphase.data.graphs.convert import as_weighted_graph
from hardphase.data.graphs.graph import SparseGraph
from hardphase.errors import InputError


class SignedGraph(SparseGraph):
    """A graph whose edges weigh +1 or -1. Each edge is also listed once, at its lower end.

    Attributes:
        later: From `starts[v]` to `starts[v + 1]`, the neighbours of v that are above it.
        positive: Beside `later`, and so in the order of `edges()`, whether the sign is +1.
    """

    def __init__(self, graph: SparseGraph, positive: np.ndarray) -> None:
        self.n, self.names = graph.n, graph.names
        self.indptr, self.indices, self.positive = graph.indptr, graph.indices, positive
        starts, later = np.zeros(graph.n + 1, np.int64), np.empty(graph.edge_count + 1, np.int32)
        _list_later(graph.indptr, graph.indices, starts, later)
        self.starts, self.later = starts, later[:-1]

    @functools.cached_property
    def weights(self) -> np.ndarray | None:  # type: ignore[override]
        return self.with_weights(2.0 * self.positive - 1).weights

    @property
    def positive_share(self) -> float:
        return np.count_nonzero(self.positive) / self.edge_count

    def noise_share(self, hidden_share: float) -> float:
        """The share of positive signs outside a hidden set of this share of the vertices."""
        inside = min(hidden_share**2, 1 - 1e-12)
        return max((self.positive_share - inside) / (1 - inside), 0.0)

    def with_signs(self, positive: np.ndarray) -> "SignedGraph":
        """The same edges with other signs."""
        other = copy.copy(self)
        vars(other).pop("weights", None)
        other.positive = positive
        return other

    def centred_sums(self) -> np.ndarray:
        """Each vertex's sum of signs, less the mean sign for each of its edges."""
        counts = np.zeros(self.n, np.int32)
        _count_positive(self.starts, self.later, self.positive, counts)
        return 2 * (counts - self.positive_share * self.degrees)


class CentredSigns:
    """The operator of the signs less their mean outside a hidden set."""

    dtype = np.dtype(np.float32)

    def __init__(self, graph: SignedGraph, hidden_share: float) -> None:
        self._graph, self.shape = graph, (graph.n, graph.n)
        self._entries = 2 * (np.arange(2) - graph.noise_share(hidden_share)).astype(np.float32)

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        graph, product = self._graph, np.zeros(len(vector), np.float32)
        _add_product(graph.starts, graph.later, graph.positive, self._entries, vector, product)
        return product


def as_signed_graph(data: Any) -> SignedGraph:
    """A graph whose edges each weigh +1 or -1."""
    # Once `weights` has been handed out or set, it may have changed, and so it is read afresh.
    if isinstance(data, SignedGraph) and "weights" not in vars(data):
        return data
    graph = as_weighted_graph(data)
    signs = np.empty(0) if graph.weights is None else graph.edge_weights()
    if not len(signs) or (np.abs(signs) != 1).any():
        raise InputError("hidden-set needs a graph with edges, each of weight +1 or -1.")
    return SignedGraph(graph, signs > 0)


def require_size(graph: SignedGraph, k: int | None) -> None:
    """Refuse a set that is larger than the graph."""
    if k is not None and k > graph.n:
        raise InputError(f"k = {k} exceeds the graph's {graph.n} vertices.")


@kernel
def _list_later(
    indptr: np.ndarray, indices: np.ndarray, starts: np.ndarray, later: np.ndarray
) -> None:
    count = 0
    for u in range(len(indptr) - 1):
        for place in range(indptr[u], indptr[u + 1]):
            later[uint64(count)] = indices[uint64(place)]
            count += u < indices[uint64(place)]
        starts[u + 1] = count


@kernel
def _count_positive(
    starts: np.ndarray, later: np.ndarray, positive: np.ndarray, counts: np.ndarray
) -> None:
    for u in range(len(counts)):
        own = 0
        for edge in range(uint64(starts[u]), uint64(starts[u + 1])):
            sign = positive[edge]
            counts[uint32(later[edge])] += sign
            own += sign
        counts[u] += own


@kernel(fastmath=REORDER)
def _add_product(
    starts: np.ndarray,
    later: np.ndarray,
    positive: np.ndarray,
    entries: np.ndarray,
    vector: np.ndarray,
    product: np.ndarray,
) -> None:
    for u in range(len(vector)):
        total, own = float32(0), vector[u]
        for edge in range(uint64(starts[u]), uint64(starts[u + 1])):
            v, entry = uint32(later[edge]), entries[np.uint8(positive[edge])]
            total += entry * vector[v]
            product[v] += entry * own
        product[u] += total
