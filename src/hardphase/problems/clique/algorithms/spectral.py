"""The top eigenvector."""

import math

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Natural, Positive, Probability, Rng
from hardphase.methods.linalg.lanczos import MAX_STEPS, lanczos
from hardphase.problems.clique.graphs import CliqueGraph, as_clique_graph, background_density
from hardphase.problems.clique.rounding import clean_up, clique_result
from hardphase.problems.clique.theory import spectral_size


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

    The vector correlates with the clique when r = k / sqrt(n p / (1 - p)) is above 1 (@alon1998;
    @deshpande2015). Lanczos's iteration starts from the degrees, and each step multiplies the
    clique's share of the newest direction by r. So the clean-up is first tried after log(n / k)
    steps if r >= 1, and if it fails, again at convergence, after about 40 more products.

    If r < 1 the vector forgets the clique as it converges. The first try then comes after
    log(n / k) / (2 log(1 / r)) steps, as many as would reveal a clique of ratio 1 / r, and the
    second only if an eigenvalue has left the bulk. Given a `tolerance` for the residual, only the
    converged vector is tried; the default follows the eigenvalues' spacing at the edge, n^(-2/3).
    """
    deadline, n = Deadline(time_limit), graph.n
    density = background_density(graph, k, p)
    ratio, growth = max(k, 1) / spectral_size(n, density), math.log(n / max(k, 1))
    first_try = growth if ratio >= 1 else min(growth / (-2 * math.log(ratio)), MAX_STEPS)
    stages = [MAX_STEPS] if tolerance else [int(first_try) + 1, MAX_STEPS]
    tolerance = tolerance or min(1e-2, 5 * n ** (-2 / 3))
    operator = graph.centred(density, rough=tolerance >= 1e-2)
    bulk_edge = 2 * math.sqrt(n) * (1 + 2 * n ** (-2 / 3))
    # The degrees lean towards the clique, and the noise gives every eigenvector some weight.
    generator, excess = np.random.default_rng(rng), graph.degrees - graph.degrees.mean()
    start = excess + generator.normal(scale=0.3 * excess.std() or 1, size=n)
    for steps in stages:
        top = lanczos(
            operator,
            rng=generator,
            tolerance=tolerance,
            max_steps=steps,
            start=start,
            deadline=deadline,
        )
        best = clean_up(graph, top.vector, k)
        # The vector's largest entry is positive. Try the other sign unless the degrees agree.
        if len(best) < k and top.vector @ excess <= 0:
            best = max(best, clean_up(graph, -top.vector, k), key=len)
        if len(best) >= k or top.status != "not-converged" or (ratio < 1 and top.value < bulk_edge):
            break
        start = top.vector
    return clique_result(graph, best, k, deadline=deadline)
