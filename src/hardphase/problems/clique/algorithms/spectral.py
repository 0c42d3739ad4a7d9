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
    clique's share of the newest direction by r. The clean-up is tried as soon as the estimated
    eigenvalue leaves the bulk, and again at convergence, after up to about 40 products.

    Below r = 1 the eigenvector forgets the clique. So unless an eigenvalue leaves the bulk, it
    stops after log(n / k) / (2 log(1 / r)) steps, as many as would reveal a clique of ratio 1 / r.
    A `tolerance` for the residual turns that off; by default it follows the spacing of
    eigenvalues at the edge of the bulk, n^(-2/3).
    """
    deadline = Deadline(time_limit)
    density = background_density(graph, k, p)
    # The degrees lean towards the clique, and the noise gives every eigenvector some weight.
    generator, excess = np.random.default_rng(rng), graph.degrees - graph.degrees.mean()
    start = excess + generator.normal(scale=0.3 * excess.std() or 1, size=graph.n)
    steps = MAX_STEPS if tolerance else _useful_steps(graph.n, max(k, 1), density)
    tolerance = tolerance or min(1e-2, 5 * graph.n ** (-2 / 3))
    operator = graph.centred(density, rough=tolerance >= 1e-2)
    bulk_edge = 2 * math.sqrt(graph.n) * (1 + 2 * graph.n ** (-2 / 3))
    # Outside the bulk, a vector leans towards the clique long before it has converged.
    for beyond, max_steps in (bulk_edge, steps), (None, MAX_STEPS):
        top = lanczos(
            operator,
            rng=generator,
            tolerance=tolerance,
            max_steps=max_steps,
            start=start,
            beyond=beyond,
            deadline=deadline,
        )
        best = clean_up(graph, top.vector, k)
        # The vector's largest entry is positive. Try the other sign unless the degrees agree.
        if len(best) < k and top.vector @ excess <= 0:
            best = max(best, clean_up(graph, -top.vector, k), key=len)
        if len(best) >= k or top.status != "not-converged" or top.value < bulk_edge:
            break
        start = top.vector
    return clique_result(graph, best, k, deadline=deadline)


def _useful_steps(n: int, k: int, p: float) -> int:
    decay = math.log(spectral_size(n, p) / k)
    return min(int(math.log(n / k) / (2 * decay)) + 1, MAX_STEPS) if decay > 0 else MAX_STEPS
