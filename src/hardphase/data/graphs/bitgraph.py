"""A dense graph at one bit a pair."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hardphase._runtime.limits import require_memory
from hardphase.data.graphs import bit_kernels
from hardphase.data.graphs.bit_product import exact_product, rounded_product
from hardphase.data.graphs.graph import Graph, SparseGraph
from hardphase.errors import InputError

_CACHE_LINE = 64
_PAIRS_PER_SLICE = 2**25


def is_dense(n: int, edge_count: int) -> bool:
    """Whether a bit a pair, in blocks of 64 by 64, takes less room than neighbour lists."""
    return max(n, 64) ** 2 / 8 < 8 * edge_count


def empty_stripes(n: int, allocate: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
    """The stripes of n vertices without edges, padded to a multiple of 64 and aligned to it.

    A caller that overwrites them all may `allocate` with `np.empty`.
    """
    width = -(-n // 64) * 64
    size = width * width // 8
    require_memory(size, f"A dense graph on {n:,} vertices")
    memory = allocate(size + _CACHE_LINE, np.uint8)
    first = -memory.ctypes.data % _CACHE_LINE
    return memory[first : first + size].reshape(width // 8, width)


class BitGraph(Graph):
    """A graph in n^2 / 8 bytes. `graph @ vector` multiplies by its adjacency matrix.

    Bit b of `stripes[s, v]` says whether v is adjacent to 8 s + b. So a stripe interleaves eight
    rows of the matrix, and one byte shuffle serves 32 vertices of a product at once.
    """

    dtype = np.dtype(np.float64)

    def __init__(self, n: int, stripes: np.ndarray, names: np.ndarray | None = None) -> None:
        width = -(-n // 64) * 64
        if stripes.shape != (width // 8, width) or stripes.dtype != np.uint8:
            raise InputError("Build a BitGraph with from_adjacency, from_edges or from_graph.")
        self.n, self.stripes, self.names = n, np.ascontiguousarray(stripes), names

    @classmethod
    def from_adjacency(cls, adjacency: np.ndarray, names: np.ndarray | None = None) -> "BitGraph":
        """From a Boolean matrix. An entry on either side makes an edge, and loops are dropped."""
        n = len(adjacency)
        if adjacency.shape != (n, n):
            raise InputError(f"An adjacency matrix must be square, not of shape {adjacency.shape}.")
        stripes = empty_stripes(n)
        rows = adjacency.T if adjacency.flags.f_contiguous else adjacency
        bit_kernels.pack_rows(np.require(rows, bool, "C").view(np.uint8), stripes)
        bit_kernels.make_simple(stripes.view(np.uint64))
        return cls(n, stripes, names)

    @classmethod
    def from_edges(
        cls, n: int, sources: ArrayLike, targets: ArrayLike, names: np.ndarray | None = None
    ) -> "BitGraph":
        """Drop loops, and merge repeats in either direction."""
        ends = checked_vertices(sources, n), checked_vertices(targets, n)
        if len(ends[0]) != len(ends[1]):
            raise InputError("Each edge needs one source and one target.")
        stripes = empty_stripes(n)
        bit_kernels.add_edges(stripes, *ends)
        return cls(n, stripes, names)

    @classmethod
    def from_graph(cls, graph: Graph) -> "BitGraph":
        """The same graph, with its names and without any weights."""
        if isinstance(graph, BitGraph):
            return graph
        sparse = graph.to_sparse()
        sources = np.repeat(np.arange(graph.n), sparse.degrees)
        return cls.from_edges(graph.n, sources, sparse.indices, graph.names)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, self.n

    @property
    def degrees(self) -> np.ndarray:
        return self._degrees.copy()

    @functools.cached_property
    def _degrees(self) -> np.ndarray:
        return self.counts_into(np.arange(self.n))

    def neighbours(self, vertex: int) -> np.ndarray:
        """The sorted neighbours of one vertex."""
        return np.flatnonzero(self.rows_of([vertex])[0])

    def neighbours_among(self, vertex: int, others: np.ndarray) -> np.ndarray:
        """Those of `others` that are adjacent to one vertex."""
        return others[self.stripes[vertex >> 3].take(others) & (1 << (vertex & 7)) != 0]

    def counts_into(self, vertices: ArrayLike) -> np.ndarray:
        """For every vertex, how many of `vertices` it is adjacent to."""
        chosen = np.zeros(self.stripes.shape[1], bool)
        chosen[checked_vertices(vertices, self.n)] = True
        members = np.packbits(chosen, bitorder="little")
        # Empty stripes, which sort last, fill up the last four.
        used = np.argsort(members == 0, kind="stable")[: -(-np.count_nonzero(members) // 4) * 4]
        partial, counts = np.zeros(self.n, np.uint8), np.zeros(self.n, np.int64)
        bit_kernels.count_into(self.stripes, used, members[used], partial, counts)
        return counts

    def subgraph(self, vertices: ArrayLike) -> "BitGraph":
        """The induced subgraph, without names; its vertex i is `vertices[i]`."""
        chosen = checked_vertices(vertices, self.n)
        stripes = empty_stripes(len(chosen))
        bit_kernels.copy_induced(self.stripes, chosen, stripes)
        return BitGraph(len(chosen), stripes)

    def rows_of(self, vertices: ArrayLike) -> np.ndarray:
        """These rows of the adjacency matrix, as Booleans."""
        chosen = checked_vertices(vertices, self.n)
        rows = self.stripes[chosen >> 3, : self.n]
        rows >>= (chosen & 7).astype(np.uint8)[:, None]
        rows &= 1
        return rows.view(bool)

    def adjacency_rows(self, start: int, stop: int) -> np.ndarray:
        """Rows `start` to `stop` of the adjacency matrix, as Booleans."""
        return self.rows_of(np.arange(start, min(stop, self.n)))

    def words(self) -> np.ndarray:
        """A copy with a bit set a row: v is bit `v % 64` of the uint64 in column `v // 64`."""
        rows = np.empty((self.n, len(self.stripes)), np.uint8)
        for first in range(0, len(self.stripes), _CACHE_LINE):
            band = slice(first, first + _CACHE_LINE)
            rows[:, band] = self.stripes[band, : self.n].T
        return rows.view(np.uint64)

    def centred(self, p: float, *, rough: bool = False) -> "CentredBits":
        """The operator (A - p) / sqrt(p (1 - p)), with zeros on its diagonal."""
        return CentredBits(self, p, rough)

    def to_sparse(self) -> SparseGraph:
        indptr = np.concatenate([[0], np.cumsum(self._degrees)])
        require_memory(4 * indptr[-1], "The neighbour lists of this dense graph")
        indices = np.empty(indptr[-1], np.int32)
        blocks, step = self.stripes.view(np.uint64), 1 + _PAIRS_PER_SLICE // (self.n + 1)
        for start in range(0, self.n, step):
            stop = min(start + step, self.n)
            bit_kernels.list_neighbours(blocks, start, stop, indices[indptr[start] :])
        return SparseGraph(indptr, indices, names=self.names)

    def __matmul__(self, vectors: ArrayLike) -> np.ndarray:
        return _by_column(lambda vector: exact_product(self.stripes, vector), vectors, self.n)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        kind = np.dtype(np.float32 if dtype is None else dtype)
        require_memory((1 + kind.itemsize) * self.n**2, "The dense adjacency matrix")
        return np.asarray(self.adjacency_rows(0, self.n), dtype=kind)


@dataclass(frozen=True, eq=False)
class CentredBits:
    """A bit graph's standardised adjacency matrix.

    Products have a relative error near 2e-4. `rough` ones, at 5e-2, take half the time.
    """

    graph: BitGraph
    p: float
    rough: bool = False
    dtype = np.dtype(np.float32)

    @property
    def shape(self) -> tuple[int, int]:
        return self.graph.shape

    def __matmul__(self, vectors: ArrayLike) -> np.ndarray:
        return _by_column(self._times, vectors, self.graph.n)

    def _times(self, vector: np.ndarray) -> np.ndarray:
        scale = 1 / math.sqrt(self.p * (1 - self.p))
        return rounded_product(self.graph.stripes, vector, self.p, scale, 1 if self.rough else 2)


def checked_vertices(vertices: ArrayLike, n: int) -> np.ndarray:
    """Vertex numbers as the int64 array that kernels may trust."""
    numbers = np.asarray(vertices)
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise InputError("Vertices must be given as a list of row numbers.")
    numbers = np.ascontiguousarray(numbers, dtype=np.int64)
    # Read as unsigned, a negative number is too large.
    if numbers.size and numbers.view(np.uint64).max() >= n:
        raise InputError(f"A vertex number lies outside 0 to {n - 1}.")
    return numbers


def _by_column(times: Callable[[np.ndarray], np.ndarray], vectors: ArrayLike, n: int) -> np.ndarray:
    array = np.asarray(vectors)
    if array.ndim not in (1, 2) or len(array) != n:
        raise InputError(
            f"A graph on {n} vertices cannot multiply an array of shape {array.shape}."
        )
    return times(array) if array.ndim == 1 else np.apply_along_axis(times, 0, array)
