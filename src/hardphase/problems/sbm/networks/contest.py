"""The search for the partition of highest score."""

import bisect
import math
from dataclasses import dataclass

import numpy as np

from hardphase._runtime.limits import Deadline, require_memory
from hardphase.methods.graphs.louvain import compact
from hardphase.problems.sbm.blocks import Form
from hardphase.problems.sbm.networks import constants, gibbs
from hardphase.problems.sbm.networks.candidates import LocalMoves, clusters, embedding
from hardphase.problems.sbm.networks.code import Code
from hardphase.problems.sbm.networks.layers import Layers


@dataclass(frozen=True, eq=False)
class Candidate:
    """Labels without gaps, and their score. `full` groups need not be communities."""

    score: float
    labels: np.ndarray
    groups: int
    full: bool


class Contest:
    """Candidates for one network, the best first; none has more than `groups` if that is given."""

    def __init__(
        self, layers: Layers, groups: int | None, rng: np.random.Generator, deadline: Deadline
    ) -> None:
        self.layers, self.groups, self.rng, self.deadline = layers, groups, rng, deadline
        edges = layers.graph.edge_count
        require_memory(160 * edges + 300 * layers.graph.n, "The search for communities")
        self.runs = 1 + max(math.ceil(math.log2(constants.LARGE / edges)), 0)
        orders = min(max(constants.ORDERED_EDGES // edges, 1), constants.MOST_ORDERS)
        self.code, self.moves = Code(layers, orders), LocalMoves(layers)
        self.candidates: list[Candidate] = []
        self._scores: dict[tuple[bool, bytes], float] = {}

    @property
    def best(self) -> Candidate:
        return self.candidates[0]

    @property
    def supported(self) -> int:
        """The number of groups for which there is evidence so far."""
        return self.best.groups if self.candidates and self.best.score >= constants.EVIDENCE else 1

    def run(self) -> None:
        """Gather candidates, polish the best few of different sizes, and merge or split groups."""
        self._scan_resolutions()
        if max(self.groups or 0, self.supported) <= constants.MANY_GROUPS:
            self._scan_spectrum(2, constants.FEW_GROUPS, full=False)
            # Where most edges close triads, groups are communities.
            transitive = self.code.closure > 1 / 2 and self.supported > 1
            if self.layers.sides is None and not transitive:
                self._scan_spectrum(2, constants.FEW_GROUPS, full=True)
        firsts = {(each.groups, each.full): each for each in reversed(self.candidates)}
        leaders = [each for each in self.candidates if self.groups or each in firsts.values()]
        for candidate in leaders[: constants.POLISHED * self.runs]:
            self._climb(candidate)
        for candidate in [] if self.groups else self.candidates[: self.runs]:
            self._merge(candidate)
        if not self.groups and 1 < self.supported <= constants.FEW_GROUPS:
            self._join_twins()
            self._split()

    def probe(self) -> bool:
        """Whether one run finds evidence, at a resolution that leaves noise in one piece."""
        if not self.deadline.passed:
            self._enter(self.moves.without_trees(self.moves.partition(0.5, self.rng)), full=False)
        return self.supported > 1

    def _scan_resolutions(self) -> None:
        """Double the resolution until the score falls; then make more runs near its peak."""
        scores: dict[float, float] = {}

        def attempt(power: float) -> int:
            found = self.moves.without_trees(self.moves.partition(2.0**power, self.rng))
            entry = self._enter(self.moves.merged(found, self.groups or len(found)), full=False)
            scores[power] = entry.score if entry else -math.inf
            return int(found.max()) + 1

        n, previous = self.layers.graph.n, 0
        for power in range(-2, n.bit_length()):
            count = attempt(power)
            # Before there is evidence, a falling score may yet rise again among small groups.
            exhausted = count > n / constants.FEW_GROUPS or count < previous / 2
            enough = count >= self.groups if self.groups else self.supported > 1 or exhausted
            falling = power > 0 and scores[power] < scores[power - 1]
            if self.deadline.passed or (enough and falling):
                break
            previous = max(previous, count)
        peak = max(scores, key=scores.__getitem__)
        for offset in [-0.5, 0.5] + [0, -0.5, 0.5] * (self.runs - 1):
            if not self.deadline.passed:
                attempt(peak + offset)

    def _scan_spectrum(self, least: int, most: int, full: bool) -> None:
        """Cluster the leading eigenvectors into each of these numbers of groups, or the given."""
        shapes = [(count, count) for count in range(least, most + 1)]
        if self.groups:
            # An eigenvector may belong to a dense knot and not to a group, so more are tried.
            shapes = [(self.groups, self.groups + extra) for extra in range(3)]
        if self.deadline.passed:
            return
        points = embedding(self.layers, shapes[-1][1], full, self.rng, self.deadline)
        for count, width in shapes * math.ceil(self.runs / 2):
            if self.deadline.passed:
                return
            entry = self._polished(clusters(points[:, :width], count, self.rng), full)
            # A label holds log k nats, so the score is unlikely to grow faster than that.
            hope = entry.score * math.log(most, count) if entry and count > 2 else math.inf
            if self.runs == 1 and self.supported > 1 and hope < self.best.score and not self.groups:
                return
        if full and not self.groups and self.supported == most < constants.MANY_GROUPS:
            self._scan_spectrum(most + 1, 2 * most, full)

    def _climb(self, candidate: Candidate) -> None:
        """Polish again and again, while that gains."""
        while polished := self._polished(candidate.labels, candidate.full):
            if polished.score - candidate.score < constants.GAIN * abs(self.best.score) + 1:
                break
            candidate = polished

    def _merge(self, candidate: Candidate) -> None:
        """Merge a few groups at a time, until that has stopped gaining."""
        misses, highest = 0, candidate.score
        while misses <= self.runs and candidate.groups > 2 and not self.deadline.passed:
            fewer = candidate.groups - math.ceil(candidate.groups / (3 + self.runs))
            labels = self.moves.merged(candidate.labels, fewer)
            if (merged := self._polished(labels, candidate.full)) is None:
                break
            misses = 0 if merged.score > highest else misses + 1
            candidate, highest = merged, max(highest, merged.score)

    def _join_twins(self) -> None:
        """Join like groups while that gains. `_merge` takes the smallest, which may be a hub."""
        before = None
        while (best := self.best) is not before and best.groups > 2 and not self.deadline.passed:
            before = best
            self._enter(self.moves.twins_joined(best.labels), best.full)

    def _split(self) -> None:
        """Try each of the best groups in parts. Beside a large group, small ones share a label."""
        whole = self.best
        parts = self.moves.within(whole.labels, self.rng)
        for group in range(whole.groups):
            labels = np.where(whole.labels == group, self.best.groups + parts, self.best.labels)
            if not self.deadline.passed:
                self._enter(compact(labels), whole.full)

    def _polished(self, labels: np.ndarray, full: bool) -> Candidate | None:
        """Enter the labels after Gibbs sweeps, of which the last is greedy."""
        for left in reversed(range(constants.SWEEPS)):
            if self.deadline.passed:
                return None
            noise = self.rng.random(len(labels)) if left else np.full(len(labels), gibbs.GREEDY)
            labels = gibbs.sweep(self.layers, labels, full, noise)
        return self._enter(compact(labels), full)

    def _enter(self, labels: np.ndarray, full: bool) -> Candidate | None:
        """Score the labels and rank them among the candidates, if they have groups."""
        if not labels.any():
            return None
        # Searches often return to a partition, whose groups are here named by their first members.
        firsts = np.empty(labels.max() + 1, np.int32)
        firsts[labels[::-1]] = np.arange(len(labels))
        key = full, firsts.take(labels).tobytes()
        if key not in self._scores:
            self._scores[key] = self._score(labels, full)
        candidate = Candidate(self._scores[key], labels, len(firsts), full)
        least = self.groups or 0
        bisect.insort(
            self.candidates, candidate, key=lambda each: (each.groups < least, -each.score)
        )
        return candidate

    def _score(self, labels: np.ndarray, full: bool) -> float:
        """The score under the form of preferences that suits these labels."""
        forms: list[Form] = ["uniform", "full"] if full else ["uniform"]
        if not self.groups:
            # Where the groups are rationed, a preference for each would spend one on a dense knot.
            forms.append("diagonal")
        score, form = max((self.code.score(labels, form), form) for form in forms)
        # Only a candidate that would lead is worth the check.
        if not self.groups and score > max(self.best.score if self.candidates else 0, 0):
            return min(score, self.code.score_without_order(labels, form))
        return score
