"""AMP in the neighbourhood of a guessed member."""

import functools

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase._runtime.threads import in_parallel, thread_count
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Natural, Positive, Probability
from hardphase.methods.ranking import falling_order, top_k
from hardphase.problems.clique.algorithms.amp import amp_scores
from hardphase.problems.clique.graphs import CliqueGraph, as_clique_graph, background_density
from hardphase.problems.clique.rounding import (
    ROUNDS_ON_THE_WAY,
    clean_up,
    clique_result,
    greedy_clique,
    refine,
)

#: In smaller neighbourhoods, threads would mostly wait for the interpreter.
_SHARED_FROM = 4000


def guessed_clique(
    graph: CliqueGraph, vertex: int, k: int, p: float, steps: int, deadline: Deadline
) -> np.ndarray:
    """A clique through `vertex`: one of k vertices if AMP finds the rest among its neighbours."""
    around = graph.neighbours(vertex)
    if not 1 < k <= len(around) + 1:
        return np.array([vertex])
    inside = graph.subgraph(around)
    scores, _ = amp_scores(inside, k - 1, p, steps, deadline)
    scores, found = refine(inside, scores, k - 1, ROUNDS_ON_THE_WAY)
    return np.append(around[top_k(scores, k - 1 if found else 1)], vertex)


@algorithm(as_clique_graph, answer="subset")
def amp_guess(
    graph: CliqueGraph,
    k: Natural,
    *,
    p: Probability | None = None,
    steps: Count = 30,
    budget: Count | None = None,
    time_limit: Positive | None = None,
) -> Result:
    """AMP, restarted in the neighbourhood of one guessed vertex after another, by degree.

    A right guess shrinks n to n p and so raises kappa by about 1 / sqrt(p) (@alon1998).
    The `budget` is the number of guesses, 200 unless a time limit is given, and each
    costs p^2 of a run of `amp`.
    """
    deadline = Deadline(time_limit)
    density = background_density(graph, k, p)
    best = clean_up(graph, amp_scores(graph, max(k, 1), density, 2 * steps, deadline)[0], k)
    degrees = graph.degrees
    guesses = falling_order(degrees)[: budget or (None if time_limit else 200)]
    guess = functools.partial(guessed_clique, graph, k=k, p=density, steps=steps, deadline=deadline)
    together = thread_count() if graph.n * density >= _SHARED_FROM else 1
    for first in range(0, len(guesses), together):
        if len(best) >= k or deadline.passed:
            break
        # The first to succeed stands, so the number of threads does not matter.
        best = max(best, *in_parallel(guess, guesses[first : first + together]), key=len)
    return clique_result(graph, greedy_clique(graph, degrees, best), k, deadline=deadline)
