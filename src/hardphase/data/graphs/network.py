"""A user's network with nothing left out, and the reductions that problems ask of it."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy

from hardphase._runtime.limits import require_memory
from hardphase.data.graphs.bitgraph import BitGraph, is_dense
from hardphase.data.graphs.graph import Graph, SparseGraph
from hardphase.data.notes import counted, note, shown
from hardphase.errors import InputError

#: Weights that differ by less than this share are one number, rounded in two ways.
ROUNDING = 1e-6

COMPLETE = "Every pair has a weight, so the graph is complete. Keep only the strong ties."

Repeats = Literal["sum", "mean"]


@dataclass(eq=False, repr=False)
class Network(Graph):
    """Ties as they were listed, with their weights, signs, directions, loops and repeats.

    A problem takes what it can use through `positive_ties`, `signed_weights` or `adjacency`, each
    of which notes what it leaves out. As a `Graph` (`edges`, `degrees`, `weights`, `to_scipy`) it
    is undirected and simple, and a pair that is listed with several weights has their mean.

    Attributes:
        sources, targets: The ends of each tie, as vertex numbers.
        values: Each tie's weight, of either sign, and NaN where it is missing; or None.
        oriented: Whether the data says that ties are arcs; None where it does not say.
        sides: For two-mode data, True for each vertex of the second kind.
        attributes: By name, a value for each vertex, and None where it has none.
        repeats: How the weights of a repeated pair combine, if the user has said.
        doubt: Why the weights cannot be relied on, if they cannot. It stops only what needs their
            exact values, and a doubtful 0 removes no tie.
        only_loops: Whether the user has said that loops are no linear terms, by naming a format.
        notes: What the reader of a file assumed or left out.
    """

    n: int
    sources: np.ndarray
    targets: np.ndarray
    values: np.ndarray | None = None
    names: np.ndarray | None = None
    oriented: bool | None = None
    sides: np.ndarray | None = None
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    repeats: Repeats | None = None
    doubt: str | None = None
    only_loops: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.sources = np.ascontiguousarray(self.sources, np.int32)
        self.targets = np.ascontiguousarray(self.targets, np.int32)
        if self.values is not None:
            values = np.asarray(self.values, float)
            self.values = None if (values == 1).all() else values

    def replaced(self, **changes: Any) -> "Network":
        """A network with these attributes changed."""
        return Network(**{part.name: getattr(self, part.name) for part in fields(self)} | changes)

    @cached_property
    def directed(self) -> bool:
        """As the data says; else whether some pairs, but not all, are listed alike both ways."""
        if self.oriented is not None or self.sides is not None:
            return bool(self.oriented) and self.sides is None
        if self.edge_count == np.count_nonzero(self.sources != self.targets):
            return False
        arcs = self._matrix(np.ones(len(self.sources))).astype(bool)
        if not arcs.multiply(arcs.T).nnz or not (
            (arcs != arcs.T).nnz or self._conflict() is not None
        ):
            return False
        note("Some pairs are listed both ways, so the edges are arcs; --no-directed says not.")
        return True

    @cached_property
    def positive_ties(self) -> Graph:
        """The simple undirected graph of the pairs that have a tie and no negative one."""
        sources, targets, values = self.sources, self.targets, self.values
        if values is not None:
            kept = ~(values < 0 if self.doubt else values <= 0)
            if (values < 0).any():
                pairs = self._pairs()
                kept &= ~np.isin(pairs, pairs[values < 0])
            sources, targets = sources[kept], targets[kept]
            note("Dropped the edges' weights.")
            if absent := len(kept) - len(sources):
                note(f"Left out {counted(absent, 'tie')} of pairs with a negative or zero weight.")
        graph: Graph
        if is_dense(self.n, len(sources)):
            graph = BitGraph.from_edges(self.n, sources, targets, self.names)
        elif len(sources) == len(self.sources):
            graph = self._unweighted
        else:
            graph = SparseGraph.from_edges(self.n, sources, targets, names=self.names)
        if values is not None and self.n > 3 and graph.density == 1:
            note(COMPLETE)
        self._note_simplified(sources, targets, graph)
        return graph

    @cached_property
    def signed_weights(self) -> SparseGraph:
        """The simple undirected graph with weights of either sign, which are None if all are 1."""
        self._require_weights()
        if self.doubt is not None:
            raise InputError(self.doubt)
        if self.repeats is None and (tie := self._conflict()) is not None:
            raise InputError(
                f"The pair {self._pair(tie)} is listed with two different weights. "
                "Pass --repeats sum or --repeats mean to combine them."
            )
        self._note_simplified(self.sources, self.targets, self._simple)
        return self._simple

    def adjacency(self, weighted: bool = True) -> "scipy.sparse.csr_array":
        """The signed weights without loops; entry (u, v) is the arc u to v if it is `directed`.

        An undirected network's matrix is symmetric. A tie that is listed again with the same
        weight counts once, and different weights add up, unless `repeats` says otherwise.
        Without `weighted`, every nonzero entry is 1.
        """
        if weighted:
            self._require_weights()
        pairs = self._pairs(ordered=self.directed)
        values = np.ones(len(pairs)) if self.values is None else self.values
        if not weighted:
            values = (values != 0).astype(float)
        _, first, pair_of, counts = np.unique(
            pairs, return_index=True, return_inverse=True, return_counts=True
        )
        copies = np.allclose(values, values[first][pair_of], rtol=ROUNDING, atol=0)
        if (self.repeats or ("mean" if copies else "sum")) == "mean":
            values = values / counts[pair_of]
        matrix = self._matrix(values)
        matrix = matrix if self.directed else matrix + matrix.T
        matrix.eliminate_zeros()
        return matrix if weighted else matrix.sign()

    def to_sparse(self) -> SparseGraph:
        return self._simple

    @property
    def weights(self) -> np.ndarray | None:  # type: ignore[override]
        return self._simple.weights

    @property
    def degrees(self) -> np.ndarray:
        return self._unweighted.degrees

    def neighbours(self, vertex: int) -> np.ndarray:
        """The sorted neighbours of one vertex, in either direction."""
        return self._unweighted.neighbours(vertex)

    def __matmul__(self, vectors: Any) -> np.ndarray:
        return self._simple @ vectors

    @cached_property
    def _unweighted(self) -> SparseGraph:
        return SparseGraph.from_edges(self.n, self.sources, self.targets, names=self.names)

    @cached_property
    def _simple(self) -> SparseGraph:
        graph = self._unweighted
        if self.values is None and self.repeats != "sum":
            return graph
        proper = self.sources != self.targets
        values = np.ones(len(proper)) if self.values is None else self.values
        # Sorted pairs are in the order of `edges()`.
        pair_of = np.unique(self._pairs()[proper], return_inverse=True)[1]
        totals = np.bincount(pair_of, values[proper])
        return graph.with_weights(
            totals if self.repeats == "sum" else totals / np.bincount(pair_of), allow_missing=True
        )

    def _pairs(self, ordered: bool = False) -> np.ndarray:
        """One number for each tie, which is the same for ties between the same vertices."""
        first, second = self.sources, self.targets
        if not ordered:
            first, second = np.minimum(first, second), np.maximum(first, second)
        return first.astype(np.int64) * self.n + second

    def _matrix(self, values: np.ndarray) -> "scipy.sparse.csr_array":
        require_memory(48 * len(values), "The matrix of this network")
        proper = self.sources != self.targets
        ends = self.sources[proper], self.targets[proper]
        return scipy.sparse.csr_array((values[proper], ends), (self.n, self.n))

    def _conflict(self) -> int | None:
        """A tie whose pair is listed with another weight too."""
        if self.values is None or self.edge_count == len(self.values):
            return None
        _, first, pair_of = np.unique(self._pairs(), return_index=True, return_inverse=True)
        scale = ROUNDING * np.abs(np.nan_to_num(self.values)).max()
        differs = np.abs(self.values - self.values[first][pair_of]) > scale
        ties = np.flatnonzero(differs & (self.sources != self.targets))
        return int(ties[0]) if len(ties) else None

    def _pair(self, tie: int) -> str:
        ends = [self.sources[tie], self.targets[tie]]
        return ", ".join(map(shown, ends if self.names is None else self.names[ends]))

    def _require_weights(self) -> None:
        if self.values is not None and not (finite := np.isfinite(self.values)).all():
            raise InputError(
                self.doubt
                or f"The weight of the edge {self._pair(int(finite.argmin()))} is missing, NaN or "
                "infinite, or not a number. Give it one, or pass --weight none to use no weights."
            )

    def _note_simplified(self, sources: np.ndarray, targets: np.ndarray, graph: Graph) -> None:
        if self.oriented and self.sides is None:
            note("Dropped the edges' directions.")
        if loops := int(np.count_nonzero(sources == targets)):
            note(f"Left out {counted(loops, 'self-loop')}.")
        if repeats := len(sources) - loops - graph.edge_count:
            note(f"Merged {counted(repeats, 'edge')} listed twice or both ways.")
