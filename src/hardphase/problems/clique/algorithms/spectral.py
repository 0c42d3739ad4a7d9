"""The top eigenvector."""

import math

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Natural, Positive, Probability, Rng
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.problems.clique.graphs import CliqueGraph, as_clique_graph, background_density
from hardphase.problems.clique.rounding import clean_up, clique_result


@algorithm(as_clique_graph, answer="subset")
def spectral(
    graph: CliqueGraph,
    k: Natural,
    *,
    p: Probability | None = None,
    tolerance: Positive | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """The top eigenvector of A - p, then the clean-up.

    The vector correlates with the clique when k > sqrt(n p / (1 - p)) (@alon1998;
    @deshpande2015). The default `tolerance` follows the spacing of
    eigenvalues at the edge of the bulk, n^(-2/3), and takes up to about 40 products with the graph.
    The clean-up is also tried as soon as the estimated eigenvalue leaves the bulk.
    """
    deadline = Deadline(time_limit)
    density = background_density(graph, k, p)
    # The degrees lean towards the clique, and the noise gives every eigenvector some weight.
    generator, excess = np.random.default_rng(rng), graph.degrees - graph.degrees.mean()
    start = excess + generator.normal(scale=0.3 * excess.std() or 1, size=graph.n)
    tolerance = tolerance or min(1e-2, 5 * graph.n ** (-2 / 3))
    operator = graph.centred(density, rough=tolerance >= 1e-2)
    bulk_edge = 2 * math.sqrt(graph.n) * (1 + 2 * graph.n ** (-2 / 3))
    # Outside the bulk, a vector leans towards the clique long before it has converged.
    for beyond in (bulk_edge, None):
        top = lanczos(
            operator,
            rng=generator,
            tolerance=tolerance,
            start=start,
            beyond=beyond,
            deadline=deadline,
        )
        best = clean_up(graph, top.vector, k)
        # The vector's largest entry is positive. Try the other sign unless the degrees agree.
        if len(best) < k and top.vector @ excess <= 0:
            best = max(best, clean_up(graph, -top.vector, k), key=len)
        if len(best) >= k or top.status != "not-converged":
            break
        start = top.vector
    return clique_result(graph, best, k, deadline=deadline)
