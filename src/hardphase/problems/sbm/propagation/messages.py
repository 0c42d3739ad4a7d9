"""One run of belief propagation, with a step of EM after each sweep.

With c the affinity matrix, p the fractions and w the vertices' weights, i sends to its neighbour j

    psi[i -> j](a)  ~  p_a exp(-w_i h_a)  prod_(k ~ i, k != j)  sum_b c_ab psi[k -> i](b),

where the mean field h_a = sum_k w_k sum_b c_ab psi_k(b) / n stands for the non-edges. The marginal
psi_i takes the product over all neighbours (@decelle2011).
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from hardphase._runtime.limits import Deadline, require_memory
from hardphase.core.results import Status
from hardphase.data.graphs.graph import SparseGraph
from hardphase.errors import InputError
from hardphase.methods.fixed_point import iterate
from hardphase.methods.ranking import stable_order
from hardphase.problems.sbm.blocks import Blocks, Form, estimate_blocks
from hardphase.problems.sbm.degrees import excess_degree
from hardphase.problems.sbm.propagation import kernels

TOLERANCE = 0.03
#: The smallest affinity, as a share of the largest, so that no single edge is impossible.
_FLOOR = 1e-5
_DENSEST = 0.95
#: The numbers in a run's messages, so that it stays in the first-level cache up to 8 groups.
_RUN = 2**12
#: The numbers in the messages that one compiled call updates, so that Ctrl-C is heard.
_SLICE = 2**24
#: Damping rises after this many sweeps without progress, up to the most.
_PATIENCE, _MOST_DAMPING = 12, 0.875


@dataclass(frozen=True, eq=False)
class BetheFit:
    """Marginals by vertex, and `evidence`: the Bethe log-likelihood ratio against one group."""

    marginals: np.ndarray
    blocks: Blocks
    evidence: float
    status: Status
    changes: list[float]
    degree_corrected: bool

    def reordered(self, order: np.ndarray) -> "BetheFit":
        """The same fit, in which group `order[a]` is called a."""
        blocks = Blocks(self.blocks.affinity[np.ix_(order, order)], self.blocks.fractions[order])
        return replace(self, marginals=np.take(self.marginals, order, axis=1), blocks=blocks)


@dataclass
class _Damping:
    """The `share` of each old message that stays. Hard constraints and short loops need it.

    Marginals that grow out of noise move by less than their spread, and oscillating ones by more.
    From the sweep `late` on, any lack of progress counts as oscillation.
    """

    late: int
    share: float = 0.0
    stalled: int = 0
    lifted: bool = False
    movements: list[float] = field(default_factory=list)

    def update(self, movement: float, spread: float) -> None:
        if movement > spread or len(self.movements) >= self.late:
            self.stalled += movement > 0.9 * min(self.movements[-_PATIENCE:], default=math.inf)
        elif self.share and movement < spread / 2 and not self.lifted:
            # Noise from the start looks like oscillation for a while, so one lapse is forgiven.
            self.share, self.stalled, self.lifted = 0.0, 0, True
        if self.stalled == _PATIENCE:
            self.share, self.stalled = min((1 + self.share) / 2, _MOST_DAMPING), 0
        self.movements.append(movement)


class Propagation:
    """One graph laid out for message passing. With degree correction, w_i is d_i over the mean."""

    def __init__(self, graph: SparseGraph, groups: int, degree_corrected: bool) -> None:
        if graph.edge_count >= 2**31:
            raise InputError("Belief propagation takes fewer than 2^31 edges.")
        require_memory(
            8 * (groups + 3) * graph.edge_count + (16 * groups + 32) * graph.n,
            f"Belief propagation with {groups} groups",
            "Ask for fewer groups.",
        )
        self.n, self.groups, self.ends = graph.n, groups, 2 * graph.edge_count
        self.degree_corrected = degree_corrected
        degrees = graph.degrees
        self.order = stable_order(degrees).astype(np.int32)
        self.runs = _runs(np.bincount(degrees), excess_degree(graph) + 1, groups)
        self.position = np.empty_like(self.order)
        self.position[self.order] = np.arange(self.n, dtype=np.int32)
        firsts, counts, run_degrees, slots = self.runs.T
        cursors = np.repeat(np.column_stack([slots - firsts, counts]).astype(np.uint32), counts, 0)
        cursors[:, 0] += np.arange(self.n, dtype=np.uint32)
        cursors, self.replies = cursors.take(self.position, axis=0), np.empty(self.ends, np.uint32)
        lists = graph.indptr, graph.indices
        kernels.link_messages(*lists, cursors[:, 0].copy(), cursors, self.replies)
        self.messages = np.empty((self.ends, groups), np.float32)
        width = (counts * run_degrees.clip(1)).max()
        self.scratch = (
            *np.empty((3, groups, width), np.float32),
            np.empty(width, np.float32),
            *np.empty((3, groups)),
        )
        scaled = run_degrees * (self.n / self.ends)
        self.run_weights = scaled if degree_corrected else np.ones(len(self.runs))
        self.dense = groups * graph.density > 0.01
        self.plain = self._bernoulli(np.array(self.ends / (self.n - 1)))

    def start(self, marginals: np.ndarray) -> None:
        """Begin from these marginals, given by vertex."""
        self.marginals = marginals.astype(np.float32, copy=False).T.take(self.order, axis=1)
        kernels.announce(self.runs, self.replies, self.marginals, self.messages)
        self.masses = np.add.reduceat(self.marginals, self.runs[:, 0], axis=1) @ self.run_weights

    def settle(
        self,
        blocks: Blocks,
        learn: Form | None,
        sweeps: int,
        tolerance: float,
        deadline: Deadline,
        least: int = 1,
    ) -> BetheFit:
        """Sweep from the present messages, and `learn` an affinity matrix of that form.

        A sweep's change is how far the marginals move, over their distance from the prior. It
        stops when that is under `tolerance`. Settled messages move only after the parameters have,
        so new learning needs a `least` number of sweeps.
        """
        full = "full" in (blocks.form, learn)
        self.evidence, damping = 0.0, _Damping(late=sweeps // 2)
        changes: list[float] = []

        def step(blocks: Blocks) -> tuple[Blocks, float]:
            movement, spread, pair_counts = self._sweep(blocks, full, damping.share)
            damping.update(movement, spread)
            changes.append(movement / spread)
            return self._maximise(blocks, pair_counts, learn) if learn else blocks, changes[-1]

        def settled(_: Blocks) -> bool:
            return changes[-1] <= tolerance and len(changes) >= min(least, sweeps)

        end = iterate(step, blocks, tolerance=-1, max_steps=sweeps, stop=settled, deadline=deadline)
        self.evidence -= self._self_pairs(end.state) / 2
        marginals = np.take(self.marginals, self.position, axis=1).T
        return BetheFit(
            marginals, end.state, self.evidence, end.status, end.changes, self.degree_corrected
        )

    def _sweep(self, blocks: Blocks, full: bool, damping: float) -> tuple[float, float, np.ndarray]:
        """How far the marginals move, how far they lie from the prior, and the expected edges."""
        probabilities, rates = self._bernoulli(blocks.affinity)
        highest = probabilities.max()
        coupling = np.maximum(probabilities / highest, _FLOOR).astype(np.float32)
        across, rate = (np.float32(0), 0.0) if full else (coupling[0, 1], rates[0, 1])
        model = np.log(blocks.fractions), rate, rates - rate, across, coupling - across
        depth = -math.log(min(coupling.min(), 0.999))
        sums, pair_counts = np.zeros(3), np.zeros((self.groups, self.groups))
        step = math.ceil(len(self.runs) * _SLICE / self.messages.size)
        for first in range(0, len(self.runs), step):
            part = slice(first, first + step)
            sums += kernels.sweep_runs(
                full, self.dense, *model, depth, np.float32(damping), self.runs[part],
                self.run_weights[part], self.replies, self.messages, self.marginals, self.masses,
                pair_counts, *self.scratch,
            )  # fmt: skip
        change, length, log_partition = sums
        plain_chance, plain_rate = self.plain
        absent = self.n * (self.n - 1) - self.ends * self.dense
        # The mean field counts each pair from both ends, so half of it is given back.
        self.evidence = (
            log_partition
            + self.ends / 2 * math.log(highest / plain_chance)
            + (self.masses @ rates @ self.masses + plain_rate * absent) / 2
        )
        spread = length / self.n - blocks.fractions @ blocks.fractions
        return math.sqrt(change / self.n), math.sqrt(max(spread, 1e-5)), pair_counts * coupling

    def _self_pairs(self, blocks: Blocks) -> float:
        """What the sum over pairs of masses wrongly counts for each vertex with itself."""
        weighted = self.marginals
        if self.degree_corrected:
            weights = np.repeat(self.run_weights, self.runs[:, 1])
            weighted = weighted * weights.astype(np.float32)
        return float(np.vdot(weighted @ weighted.T, self._bernoulli(blocks.affinity)[1]))

    def _bernoulli(self, affinity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chance of an edge, and -log of the chance of none; the same in a sparse graph."""
        probabilities = affinity / self.n
        if not self.dense:
            return probabilities, probabilities
        probabilities = np.minimum(probabilities, _DENSEST)
        return probabilities, -np.log1p(-probabilities)

    def _maximise(self, blocks: Blocks, pair_counts: np.ndarray, form: Form) -> Blocks:
        """EM's M step: each affinity becomes its expected edges over its expected pairs."""
        fractions = blocks.fractions
        if form != "uniform":
            sizes = self.marginals.sum(axis=1).astype(float) + 1
            fractions = sizes / sizes.sum()
        return estimate_blocks(pair_counts, self.masses, fractions, self.ends, form)


def _runs(histogram: np.ndarray, excess: float, groups: int) -> np.ndarray:
    """Cut the vertices, sorted by degree, into rows of first vertex, count, degree and slot.

    A run is updated at once, so it is kept too small to swing the mean field.
    """
    degrees = np.flatnonzero(histogram)
    counts = histogram[degrees]
    n, ends = counts.sum(), counts @ degrees
    slots = min(ends / (8 * excess), _RUN / min(groups, 8)) / np.maximum(degrees, 1)
    longest = np.maximum(np.minimum(slots, n / excess / 8), 1).astype(np.int64)
    pieces = -(-counts // longest)
    sizes, run_degrees = np.repeat(longest, pieces), np.repeat(degrees, pieces)
    sizes[np.cumsum(pieces) - 1] -= pieces * longest - counts
    stops, spans = np.cumsum(sizes), sizes * run_degrees
    return np.column_stack([stops - sizes, sizes, run_degrees, np.cumsum(spans) - spans])
