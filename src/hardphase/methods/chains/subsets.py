"""Subsets of one size, under swaps of one member."""

import itertools
import math
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from hardphase.core.results import as_subset
from hardphase.core.validation import Count, coerce
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.data.graphs.convert import as_graph
from hardphase.data.graphs.graph import Graph
from hardphase.data.operator import as_dense_symmetric
from hardphase.errors import InputError
from hardphase.methods.chains.landscape import Landscape, StateSpace, require_listable
from hardphase.methods.chains.swaps import GraphSwaps, LightSwaps, Swaps


class Subsets(Landscape):
    """The 0/1 vectors v with `size` ones and the energy -v^T M v; a move swaps one member.

    M is a symmetric matrix, or a graph's adjacency matrix, which is kept at one bit a pair. A state
    is its sorted row numbers, and its overlap counts those that are `marked`. A proposal costs
    O(1), and an accepted one O(n); while many are accepted, each costs O(size) instead.
    """

    def __init__(self, matrix: Any, size: int, *, marked: ArrayLike = ()) -> None:
        self.matrix: Any
        # The graphs of NetworkX and igraph both have this method.
        if isinstance(matrix, Graph) or hasattr(matrix, "is_directed"):
            self.matrix = BitGraph.from_graph(as_graph(matrix))
            self._entries = self.matrix.words().view(np.uint32)
            self.diagonal = np.zeros(self.matrix.n)
        else:
            self.matrix = self._entries = as_dense_symmetric(matrix)
            self.diagonal = self.matrix.diagonal().astype(float)
        self.n, self.size = self.matrix.shape[0], coerce("size", size, Count)
        if self.size >= self.n:
            raise InputError(f"A subset of {size} among {self.n} has no swap. Choose fewer.")
        self.marked = np.zeros(self.n, np.int8)
        self.marked[as_subset(marked, self.n)] = 1
        self.marks = int(self.marked.sum())
        self.smallest_overlap = max(self.size + self.marks - self.n, 0)
        self.largest_overlap = min(self.size, self.marks)

    def default_start(self, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(self.n, self.size, replace=False)

    def start_with(self, overlap: int, rng: np.random.Generator) -> np.ndarray:
        """A uniform state among those of this overlap."""
        marked = rng.choice(np.flatnonzero(self.marked), overlap, replace=False)
        others = rng.choice(np.flatnonzero(self.marked == 0), self.size - overlap, replace=False)
        return np.sort(np.concatenate([marked, others]))

    def checked(self, state: ArrayLike) -> np.ndarray:
        members = as_subset(state, self.n)
        if len(members) != self.size:
            raise InputError(f"A state has {self.size} distinct members, not {len(members)}.")
        return members

    def energy(self, state: ArrayLike) -> float:
        members = self.checked(state)
        if isinstance(self.matrix, BitGraph):
            return -float(self.matrix.counts_into(members)[members].sum())
        return -float(self.matrix[np.ix_(members, members)].sum(dtype=float))

    def overlap(self, state: ArrayLike) -> int:
        return int(self.marked[self.checked(state)].sum())

    def walker(self, state: np.ndarray) -> Any:
        order = np.concatenate([state, np.delete(np.arange(self.n), state)]).astype(np.uint32)
        kind = GraphSwaps if isinstance(self.matrix, BitGraph) else Swaps
        tables = self._gains(state), self._entries, self.diagonal
        return kind(order[: self.size], order, self.marked, *tables)

    def _gains(self, members: np.ndarray) -> np.ndarray:
        if isinstance(self.matrix, BitGraph):
            counts = self.matrix.counts_into(members).astype(np.int32)
            return np.pad(counts, (0, 32 * self._entries.shape[1] - self.n))
        return 2 * self.matrix[members].sum(axis=0, dtype=float) + self.diagonal

    def suited(self, walker: Any, acceptance: float) -> Any:
        # Updating an outsider's gain costs about a quarter of fetching one entry to sum it afresh.
        light = acceptance * self.n > 4 * self.size + 8
        if light and type(walker) is Swaps:
            return LightSwaps(*walker)
        if not light and type(walker) is LightSwaps:
            return Swaps(*walker)._replace(gains=self._gains(walker.state))
        return walker

    def decode(self, stored: np.ndarray) -> np.ndarray:
        return np.sort(stored).astype(np.int64)

    def space(self) -> StateSpace:
        """The states are in lexicographic order."""
        n, size = self.n, self.size
        degree = size * (n - size)
        require_listable(scipy.special.comb(n, size) * degree / 2, f"The space of {size} among {n}")
        states = np.array(list(itertools.combinations(range(n), size)))
        matrix = np.asarray(self.matrix, dtype=float)
        energies = -np.sum([matrix[row[:, None], states].sum(axis=1) for row in states.T], axis=0)
        # Neighbours are the states that share all members but one.
        ranks = [_rank(np.delete(states, dropped, axis=1)) for dropped in range(size)]
        families = np.argsort(np.concatenate(ranks)).reshape(math.comb(n, size - 1), -1)
        tails, heads = (
            families[:, side].ravel() % len(states) for side in np.triu_indices(n - size + 1, 1)
        )
        overlaps = self.marked[states].sum(axis=1)
        return StateSpace(states, energies, overlaps, tails, heads, 1 / degree, 1 / degree)


def overlap_log_law(n: int, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
    """The overlaps that uniform subsets of two sizes can have, and their log chances."""
    inside = np.arange(max(first + second - n, 0), min(first, second) + 1)
    parts = inside, first - inside, second - inside, n - first - second + inside
    return inside, scipy.special.log_softmax(-scipy.special.gammaln(np.add(parts, 1)).sum(axis=0))


def _rank(subsets: np.ndarray) -> np.ndarray:
    """Each sorted row's number in the combinatorial number system."""
    return np.rint(scipy.special.comb(subsets, np.arange(1, subsets.shape[1] + 1))).sum(axis=1)
