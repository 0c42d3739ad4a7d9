"""The Metropolis chain on sets of k vertices."""

import math

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import (
    LARGEST_INTEGER,
    Count,
    Natural,
    NonNegative,
    Positive,
    Probability,
    Rng,
)
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.errors import InputError
from hardphase.problems.clique.graphs import CliqueGraph, as_clique_graph, background_density
from hardphase.problems.clique.rounding import clean_up, clique_result
from hardphase.theory.numerics.binomial import log_binomial

_MOST_SPARSE_VERTICES = 2**14
_USUAL_STEPS = 2 * 10**7
#: Shares from 0.65 to 0.75 did equally well, for k from 14 to 60 and p from 0.2 to 0.8.
_SHARE_OF_FREEZING = 0.7


@algorithm(as_clique_graph, answer="subset")
def metropolis(
    graph: CliqueGraph,
    k: Natural,
    *,
    p: Probability | None = None,
    beta: NonNegative | None = None,
    budget: Count | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """The Metropolis chain on sets of k vertices, from a random one, then the clean-up.

    A set with e edges has the weight exp(beta e), and a step offers to swap one member. The chain
    stops at a clique. The `budget` is the number of steps, 2e7 unless a time limit is given; a step
    costs O(1), or O(n) if it is accepted. The trace holds the number of edges along the way.

    @gamarnik2019 study the landscape that slows it.
    The chain freezes among sets of k random vertices as beta nears the critical value of a random
    energy model, sqrt(2 log C(n, k) / (C(k, 2) p (1 - p))). The default beta is 0.7 of that.

    It refuses a sparse graph of more than 16,384 vertices.
    """
    from hardphase.methods import chains

    density = background_density(graph, k, p)
    if not 1 < k < graph.n:
        return clique_result(graph, clean_up(graph, graph.degrees, k), k)
    if not isinstance(graph, BitGraph) and graph.n > _MOST_SPARSE_VERTICES:
        raise InputError(
            f"metropolis takes sparse graphs of up to {_MOST_SPARSE_VERTICES:,} vertices. Use auto."
        )
    steps = budget or (LARGEST_INTEGER // 4 if time_limit else _USUAL_STEPS)
    if beta is None:
        variance = math.comb(k, 2) * density * (1 - density)
        beta = _SHARE_OF_FREEZING * math.sqrt(2 * log_binomial(graph.n, k) / variance)
    deadline = Deadline(time_limit)
    # The landscape counts each edge twice.
    run = chains.run(
        chains.Subsets(graph, k),
        beta / 2,
        steps,
        until_energy=-k * (k - 1),
        time_limit=time_limit,
        rng=rng,
    )
    members = np.zeros(graph.n)
    members[run.best_state] = 1
    best = clean_up(graph, members, k)
    return clique_result(graph, best, k, deadline=deadline, trace={"edges": -run.energies / 2})
