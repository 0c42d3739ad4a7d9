"""From a network to its best partition and that partition's score, for `auto` and for the test."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.data.graphs.graph import SparseGraph
from hardphase.methods.graphs.triangles import closed_share
from hardphase.problems.sbm.networks import constants
from hardphase.problems.sbm.networks.contest import Contest
from hardphase.problems.sbm.networks.layers import Layers
from hardphase.problems.sbm.networks.ties import Ties
from hardphase.problems.sbm.propagation.messages import BetheFit
from hardphase.problems.sbm.propagation.search import PropagationSearch
from hardphase.problems.sbm.spectra.outliers import most_outliers, outlier_count


@dataclass(frozen=True, eq=False)
class Inference:
    """The best partition's score. It is BP's `fit` if there is one, and else the contest's best."""

    score: float = 0.0
    contest: Contest | None = None
    fit: BetheFit | None = None

    @property
    def groups(self) -> int:
        """The number of groups that the evidence supports."""
        if self.fit is None:
            return self.contest.supported if self.contest else 1
        return self.fit.marginals.shape[1] if self.score >= constants.EVIDENCE else 1

    @property
    def occupied(self) -> int:
        """The number of groups that are some vertex's likeliest."""
        if self.fit is None:
            return self.groups
        return len(np.unique(self.fit.marginals.argmax(axis=1)))

    @property
    def least_snr(self) -> float:
        """That of the faintest contrast between the groups that BP has fitted."""
        return 0.0 if self.fit is None else float(self.fit.blocks.snrs[0])

    @property
    def scores(self) -> dict[int, float]:
        """The best score for each number of groups that was tried, the highest first."""
        candidates = self.contest.candidates if self.contest else []
        tried = [(0.0, 1), *((each.score, each.groups) for each in candidates)]
        if self.fit is not None:
            tried.append((self.score, self.fit.marginals.shape[1]))
        best = {groups: score for score, groups in sorted(tried)}
        return dict(sorted(best.items(), key=lambda item: -item[1]))


def infer(
    ties: Ties, groups: int | None, rng: np.random.Generator, deadline: Deadline
) -> Inference:
    """Score candidates by the code. Where there is hardly any closure, let BP compete.

    The code pays for every label, which faint groups cannot afford. BP's Bethe likelihood is the
    same ratio with the labels summed out, but holds only without closure.
    """
    graph, few = ties.graph, groups is not None and groups <= constants.FEW_GROUPS
    if not graph.edge_count:
        return Inference()
    if groups and few and ties.plain and closed_share(graph) < constants.TREE_LIKE:
        fit = _propagated(graph, groups, rng, deadline)
        return Inference(_bethe_score(fit), None, fit)
    contest = Contest(Layers.of(ties, deadline), groups, rng, deadline)
    # BP sees only the pairs, in which senders and receivers, or two sides, would seem to be groups.
    oriented = ties.ways is not None or ties.sides is not None
    if oriented or contest.code.closure > constants.LITTLE_CLOSURE:
        contest.run()
        return _by_code(contest)
    return _with_little_closure(ties, contest)


def _by_code(contest: Contest) -> Inference:
    return Inference(contest.best.score if contest.candidates else 0.0, contest)


def _with_little_closure(ties: Ties, contest: Contest) -> Inference:
    """On a plain graph BP wins by its score; with weights, only if the code finds nothing."""
    graph, groups, rng, deadline = ties.graph, contest.groups, contest.rng, contest.deadline
    many, most, layers = constants.MANY_GROUPS, most_outliers(graph.n), contest.layers
    hubs = layers.graph.degrees > constants.HUB * math.sqrt(2 * graph.edge_count)
    thinned = contest.code.without_closure(constants.LITTLE_CLOSURE, ~hubs)
    opened = max(graph.edge_count - thinned.edge_count - layers.graph.degrees[hubs].sum(), 0)
    count = groups or outlier_count(thinned, many, rng, deadline, opened)
    # On a large plain graph, a few eigenvalues show all groups but those of low degree.
    thorough = not ties.plain or _has_uneven_degrees(graph) or contest.runs > 1 or count >= many
    if thorough or (count == 1 and contest.probe()):
        contest.run()
    if contest.supported >= (many if ties.plain else 2):
        return _by_code(contest)
    if count == many and not groups:
        count = outlier_count(thinned, most, rng, deadline, opened)
    count = groups or max(count, contest.supported)
    if not 1 < count <= most or (deadline.passed and contest.candidates):
        return _by_code(contest)

    def by_bp(count: int) -> Inference:
        fit = _propagated(graph, count, rng, deadline)
        score = _bethe_score(fit)
        if hubs.any() and thinned.edge_count:
            score = min(score, _bethe_score(_propagated(thinned, count, rng, deadline)))
        labels = fit.marginals.argmax(axis=1)[layers.linked]
        return Inference(contest.code.beyond_strata(score, labels), contest, fit)

    found = by_bp(count) if groups else _recounted(by_bp, count, most, contest)
    bar = _by_code(contest).score if ties.plain else constants.EVIDENCE
    # BP can miss small groups that have paid for their labels in the code.
    wins = found.score > bar and (groups or found.occupied >= contest.supported)
    return found if wins or not contest.candidates else _by_code(contest)


def _recounted(
    by_bp: Callable[[int], Inference], count: int, most: int, contest: Contest
) -> Inference:
    """BP's best fit near a count of eigenvalues, which chance can raise and the bulk can hide.

    A fit explains its count if each of its contrasts passes the Kesten-Stigum bound.
    """
    found, n = by_bp(count), contest.layers.graph.n
    doubtful = count > 2 and (contest.runs > 1 or found.least_snr < 1)
    if doubtful and not contest.deadline.passed and (fewer := by_bp(count - 1)).score > found.score:
        found = fewer
    while (
        1 < found.groups < most
        and 1 < found.least_snr < 1 + constants.CRITICAL_WINDOW * (found.groups / n) ** (1 / 3)
        and not contest.deadline.passed
    ):
        more = by_bp(found.groups + 1)
        if more.score <= found.score or more.least_snr < 1:
            break
        found = more
    return found


def _has_uneven_degrees(graph: SparseGraph) -> bool:
    return bool(graph.degrees.var() > constants.OVERDISPERSION * graph.degrees.mean())


def _propagated(
    graph: SparseGraph, groups: int, rng: np.random.Generator, deadline: Deadline
) -> BetheFit:
    search = PropagationSearch(graph, groups, _has_uneven_degrees(graph), rng, deadline)
    return search.learn("full" if groups <= constants.FEW_GROUPS else "diagonal")


def _bethe_score(fit: BetheFit) -> float:
    """The Bethe log likelihood ratio, less BIC's price of a contrast for each further group."""
    n, groups = fit.marginals.shape
    return float(fit.evidence - (groups - 1) * math.log(n) / 2)
