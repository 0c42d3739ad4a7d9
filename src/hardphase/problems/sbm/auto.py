"""The default algorithm, for real networks."""

from dataclasses import replace

import numpy as np
import scipy

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, NonNegative, Positive, Rng
from hardphase.data.graphs.graph import Graph
from hardphase.data.graphs.network import Network
from hardphase.data.graphs.reading import roles_played
from hardphase.errors import InputError
from hardphase.problems.sbm.blocks import MOST_GROUPS, estimate_blocks
from hardphase.problems.sbm.bp import bp, result_of
from hardphase.problems.sbm.networks.consensus import likeliest, votes
from hardphase.problems.sbm.networks.contest import Contest
from hardphase.problems.sbm.networks.inference import Inference, infer
from hardphase.problems.sbm.networks.ties import Ties, as_ties
from hardphase.problems.sbm.partition import (
    by_size,
    labelled,
    modularity,
    one_group,
    pair_counts,
    require_groups,
    timed,
)


@algorithm(as_ties, answer="assignment")
def auto(
    graph: Graph,
    groups: Count | None = None,
    *,
    weights: bool = True,
    signs: bool = True,
    directions: bool = True,
    sides: bool = True,
    eta: float | None = None,
    snr: NonNegative | None = None,
    mean_degree: Positive | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Communities in a real network, with their number and each vertex's confidence.

    Local moves (@blondel2008), eigenvectors and Gibbs sampling propose partitions, and one score
    chooses among them:

        score = log P(network | groups) - log P(network | one group) - the labels' length - BIC.

    Both likelihoods keep the degrees and know that friends of friends become friends. Where there
    is hardly any such closure, the non-backtracking count and `bp` compete too. Under log(20) nats,
    which is where the default test has p = 0.05, the answer is one group. The cost is near O(m)
    for any number of groups, beside that of listing triangles.

    Args:
        groups: Their number, if it is known.
        weights: Use the sizes of the weights. Only their ranks matter, and larger is closer.
        signs: Tell negative ties from positive ones.
        directions: Tell the arcs out of a vertex from those into it.
        sides: In two-mode data, do not count the two sides as groups.
        eta: With `snr` and `mean_degree`, the parameters of the symmetric model. If they are
            known, `bp` is the best algorithm, and is run with them.

    Returns:
        Groups numbered from the largest down, which an isolated vertex joins. The metrics hold
        their number, `groups`, the `score`, the `modularity`, and with weights the
        `weighted_modularity` of the positive ones. The details hold the `sizes`, the number of
        `isolated` vertices, each vertex's `confidence`, and `scores`: the best one for each number
        of groups tried, the highest first. Where the evidence supports one group only,
        `description` is a partition of high modularity, which is no finding.
        `undeclared_sides` marks a network that could be two-mode, but was not read so.

    >>> import networkx
    >>> auto(networkx.ring_of_cliques(6, 5), rng=0).details["sizes"]
    [5, 5, 5, 5, 5, 5]
    """
    require_groups(graph, groups)
    rng, deadline = np.random.default_rng(rng), Deadline(time_limit)
    if (eta, snr, mean_degree) != (None, None, None):
        if not (weights and signs and directions and sides):
            raise InputError("With eta or snr, no weights, signs, directions or sides are used.")
        result = bp(
            graph, groups, eta=eta, snr=snr, mean_degree=mean_degree, time_limit=time_limit, rng=rng
        )
    else:
        ties = Ties.of(graph, weights, signs, directions, sides)
        found = Inference() if groups == 1 else infer(ties, groups, rng, deadline)
        result = _answer(ties.graph, found, groups, deadline)
        result.metrics["score"], result.details["scores"] = found.score, found.scores
        result.details["isolated"] = int(np.count_nonzero(ties.graph.degrees == 0))
        if sides and _has_undeclared_sides(graph):
            result.details["undeclared_sides"] = True
        if (values := ties.graph.weights) is not None:
            weighted = modularity(ties.graph, result.by_position, values.clip(0))
            result.metrics["weighted_modularity"] = weighted
    result.details["sizes"] = np.bincount(result.by_position).tolist()
    return result


@algorithm(as_ties)
def count_groups(graph: Graph, *, rng: Rng = None) -> int:
    """The number of groups that `auto` finds, which is one in a network that has none."""
    return auto(graph, rng=rng).metrics["groups"]


def _has_undeclared_sides(graph: Graph) -> bool:
    """Whether no vertex is both a source and a target. Only the user knows if that is a finding."""
    if not isinstance(graph, Network) or graph.sides is not None:
        return False
    is_source, is_target = roles_played(graph)
    return bool(is_source.any() and not (is_source & is_target).any())


def _answer(graph: Graph, found: Inference, groups: int | None, deadline: Deadline) -> Result:
    contest = found.contest
    if groups or found.groups > 1:
        if found.fit is not None:
            labels, order = _decided(found.fit.marginals, groups)
            result = result_of(graph, found.fit.reordered(order), labels)
            return replace(result, status=timed(deadline, result.status))
        if contest and contest.candidates:
            return _voted(graph, contest, groups)
    description = _description(contest) if contest and not deadline.passed else None
    result = one_group(graph, groups or 1, timed(deadline))
    if description is not None:
        result.details["description"] = description
    return result


def _description(contest: Contest) -> np.ndarray:
    """A partition of high modularity, in which the isolated vertices share a group."""
    found = contest.moves.partition(1.0, contest.rng)
    labels = np.full(len(contest.layers.linked), found.max() + 1)
    labels[contest.layers.linked] = found
    return np.argsort(by_size(labels, 1))[labels]


def _voted(graph: Graph, contest: Contest, groups: int | None) -> Result:
    """The plurality of the votes. Tables with a column for each group are kept if they are few."""
    linked, shares = contest.layers.linked, votes(contest)
    shares.resize(shares.shape[0], groups or shares.shape[1])
    chosen, order = _decided(shares, groups)
    shares, fractions = shares[:, order], np.bincount(chosen) / len(chosen)
    labels, confidence = np.zeros(graph.n, np.int64), np.full(graph.n, fractions[0])
    labels[linked] = chosen
    confidence[linked] = shares[np.arange(len(chosen)), chosen].clip(max=1)
    details = {"confidence": confidence, "fractions": fractions}
    if len(order) <= MOST_GROUPS and graph.n * len(order) <= 2**22:
        details["marginals"] = np.tile(fractions.astype(np.float32), (graph.n, 1))
        details["marginals"][linked] = shares.astype(np.float32).toarray()
        counts = pair_counts(graph, labels, len(order))
        masses = counts.sum(axis=1) * graph.n / counts.sum()
        blocks = estimate_blocks(counts, masses, fractions, counts.sum(), "full")
        details["affinity"] = blocks.affinity
    metrics = {
        "bethe_free_energy": None,
        "evidence": contest.best.score,
        "degree_corrected": True,
        "steps": len(contest.candidates),
    }
    return labelled(graph, labels, timed(contest.deadline), metrics, details=details)


def _decided(
    marginals: np.ndarray | scipy.sparse.csr_array, groups: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest groups, renumbered by falling size, and the column that each number stands for.

    An empty group is dropped, or if `groups` were asked for, takes the vertex that suits it best.
    """
    labels, count = likeliest(marginals), marginals.shape[1]
    sizes = np.bincount(labels, minlength=count)
    for group in np.flatnonzero(sizes == 0) if groups and groups <= len(labels) else ():
        suits = marginals @ (np.arange(count) == group)
        vertex = np.where(sizes[labels] > 1, suits, -1).argmax()
        sizes[labels[vertex]] -= 1
        labels[vertex], sizes[group] = group, 1
    order = by_size(labels, count)
    return np.argsort(order)[labels], order[: np.count_nonzero(sizes)]
