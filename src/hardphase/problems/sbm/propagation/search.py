"""Runs of belief propagation from several starts, of which the most evident one wins."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.data.graphs.graph import SparseGraph
from hardphase.problems.sbm.blocks import Blocks, Form, estimate_blocks
from hardphase.problems.sbm.degrees import excess_degree
from hardphase.problems.sbm.embedding import kmeans, unit_rows
from hardphase.problems.sbm.partition import by_size, pair_counts, timed
from hardphase.problems.sbm.propagation.messages import TOLERANCE, BetheFit, Propagation
from hardphase.problems.sbm.spectra.operators import extreme, largest
from hardphase.problems.sbm.spectra.outliers import regularised

SWEEPS = 200
#: Above this many vertices, eigenvectors would take several times the memory of the messages.
_MOST_FOR_EIGENVECTORS = 2_000_000


class PropagationSearch:
    """Belief propagation on one graph, for a fixed number of groups."""

    def __init__(
        self,
        graph: SparseGraph,
        groups: int,
        degree_corrected: bool,
        rng: np.random.Generator,
        deadline: Deadline,
        sweeps: int = SWEEPS,
        tolerance: float = TOLERANCE,
    ) -> None:
        self.graph, self.groups, self.rng, self.deadline = graph, groups, rng, deadline
        self.propagation = Propagation(graph, groups, degree_corrected)
        self.limits = sweeps, tolerance, deadline

    def run(self, start: np.ndarray, blocks: Blocks | None, learn: Form | None) -> BetheFit:
        """One run from these marginals; without `blocks`, from the parameters that fit them."""
        self.propagation.start(start)
        blocks = blocks or self._blocks_of(start.argmax(axis=1), learn or "full")
        return self.propagation.settle(blocks, learn, *self.limits)

    def infer(self, blocks: Blocks) -> BetheFit:
        """The fixed point for known parameters."""
        fit = self._from_noise(blocks, None)
        # Unless all groups are alike, a run may settle with two of them exchanged.
        for _ in range(3 if blocks.form != "uniform" or np.ptp(blocks.fractions) else 0):
            if not self.deadline.passed:
                fit = _most_evident(fit, self._from_noise(blocks, None))
        for labels in self._spectral_labels() if self._may_be_trapped(fit) else ():
            renamed = np.empty(self.groups, np.int64)
            renamed[by_size(labels, self.groups)] = np.argsort(-blocks.fractions, kind="stable")
            fit = _most_evident(fit, self.run(softened(renamed[labels], self.groups), blocks, None))
        return replace(fit, status=timed(self.deadline, fit.status))

    def learn(self, form: Form = "full", guess: Blocks | None = None) -> BetheFit:
        """First one contrast, of either sign, which noise cannot mislead; then the whole form.

        A `guess` at the parameters is one more start.
        """
        graph, groups = self.graph, self.groups
        eta = min(math.sqrt(2 / max(excess_degree(graph), 1)), 0.9)
        degree = 2 * graph.edge_count / graph.n
        fit = self._from_noise(Blocks.symmetric(groups, degree, eta), "uniform")
        found = self._has_found(fit)
        if not found and not self.deadline.passed:
            opposed = Blocks.symmetric(groups, degree, -min(eta, 0.9 / (groups - 1)))
            fit = _most_evident(fit, self._from_noise(opposed, "uniform"))
        doubtful = not self._has_found(fit) or self._may_be_trapped(fit)
        if not self.deadline.passed:
            if not found:
                self.propagation.start(fit.marginals)
            last = self.propagation.settle(fit.blocks, form, *self.limits, least=3)
            fit = replace(last, changes=fit.changes + last.changes)
        if guess and not self.deadline.passed:
            fit = _most_evident(fit, self.run(self.infer(guess).marginals, guess, form))
        for labels in self._spectral_labels() if doubtful else ():
            fit = _most_evident(fit, self.run(softened(labels, groups), None, form))
        return replace(fit, status=timed(self.deadline, fit.status))

    def _from_noise(self, blocks: Blocks, learn: Form | None) -> BetheFit:
        return self.run(random_marginals(self.graph.n, blocks.fractions, self.rng), blocks, learn)

    def _has_found(self, fit: BetheFit) -> bool:
        return fit.status == "ok" and fit.evidence > self.groups * math.log(self.graph.n)

    def _may_be_trapped(self, fit: BetheFit) -> bool:
        """Strong couplings can freeze a random start with two groups merged and one split."""
        strong = fit.blocks.snrs[-1] > 3
        return bool(strong and (self.groups > 2 or self.graph.n < 10_000 or fit.status != "ok"))

    def _spectral_labels(self) -> Iterator[np.ndarray]:
        """k-means on the top eigenvectors; and on those at both ends, if the bottom matters."""
        if self.graph.n > _MOST_FOR_EIGENVECTORS or self.deadline.passed:
            return
        matrix, groups, rng = regularised(self.graph).matrix, self.groups, self.rng
        top = extreme(matrix, groups, "top", rng, self.deadline)
        yield kmeans(unit_rows(top[1] * np.maximum(top[0], 0)), groups, rng)
        lowest = extreme(matrix, 1, "bottom", rng, self.deadline)[0][0]
        if -lowest > top[0][-1] and not self.deadline.passed:
            values, vectors = extreme(matrix, groups - 1, "bottom", rng, self.deadline)
            values, vectors = largest(groups, top, (-values, vectors))
            yield kmeans(unit_rows(vectors * values), groups, rng)

    def _blocks_of(self, labels: np.ndarray, form: Form) -> Blocks:
        n, counts = self.graph.n, pair_counts(self.graph, labels, self.groups)
        sizes, ends = np.bincount(labels, minlength=self.groups), counts.sum()
        masses = counts.sum(axis=1) * n / ends if self.propagation.degree_corrected else 1.0 * sizes
        return estimate_blocks(counts, masses, (sizes + 1) / (n + self.groups), ends, form)


def random_marginals(n: int, fractions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The prior, with noise that breaks the symmetry between the groups."""
    # A stream of its own, or a sampler with the same seed would have drawn the truth from these.
    noise = np.random.default_rng(rng.integers(2**63))
    marginals = noise.random((n, len(fractions)), np.float32)
    marginals += np.float32(0.01)
    if np.ptp(fractions):
        marginals *= fractions.astype(np.float32)
    marginals /= (marginals @ np.ones(len(fractions), np.float32))[:, None]
    return marginals


def softened(labels: np.ndarray, groups: int) -> np.ndarray:
    """Marginals that lean towards these labels."""
    return (0.9 * np.eye(groups) + 0.1 / groups).astype(np.float32)[labels]


def _most_evident(*fits: BetheFit) -> BetheFit:
    return max(fits, key=lambda fit: fit.evidence)
