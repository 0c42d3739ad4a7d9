"""Approximate message passing."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float32
from numpy.typing import ArrayLike

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result, as_subset
from hardphase.core.validation import Count, Natural, Positive, Probability
from hardphase.methods.amp.symmetric import Iterate, pass_messages
from hardphase.methods.elementary import exp32
from hardphase.problems.clique.graphs import CliqueGraph, as_clique_graph, background_density
from hardphase.problems.clique.rounding import (
    ROUNDS_ON_THE_WAY,
    clean_up,
    clique_result,
    refine,
)

#: The clean-up is tried once the beliefs' sum of squares is this share of a found clique's.
_PROMISING = 0.2
_SETTLED = 1e-2


@dataclass(frozen=True)
class Denoiser:
    """The posterior mean: the chance that a vertex is in the clique, given its field.

    A pair has the likelihood ratio 1 + x_i x_j (A_ij - p) / p. To second order in the beliefs m,
    the log odds are log(k / (n - k)) + g h - g^2 |m|^2 / 2, with g^2 = (1 - p) / p and h the
    field of the standardised adjacency matrix.
    """

    n: int
    k: int
    p: float

    @property
    def prior(self) -> float:
        return min(max(self.k, 1), self.n - 0.5) / self.n

    def __call__(self, field: np.ndarray, power: float) -> np.ndarray:
        gain = math.sqrt((1 - self.p) / self.p)
        against = math.log(1 / self.prior - 1) + gain**2 * power / 2
        return _logistic(field.astype(float32, copy=False).ravel(), gain, against).reshape(
            field.shape
        )


@kernel(fastmath={"contract"})
def _logistic(field: np.ndarray, gain: float, against: float) -> np.ndarray:
    out = np.empty_like(field)
    for i in range(len(field)):
        # The cap keeps squares of small beliefs clear of the slow subnormal numbers.
        exponent = min(max(float32(against) - float32(gain) * field[i], float32(-40)), float32(40))
        out[i] = float32(1) / (float32(1) + exp32(exponent))
    return out


def amp_scores(
    graph: CliqueGraph,
    k: int,
    p: float,
    steps: int,
    deadline: Deadline | None = None,
    start: np.ndarray | None = None,
) -> tuple[np.ndarray, list[float]]:
    """AMP's scores, whose k highest are a clique if it met one, and each step's |m|^2 / k."""
    posterior = Denoiser(graph.n, k, p)
    gain = math.sqrt((1 - p) / p)
    overlaps: list[float] = []
    cleaned: list[np.ndarray] = []
    next_try = 0

    def denoise(field: np.ndarray, old: np.ndarray, _: int) -> tuple[np.ndarray, float]:
        beliefs = posterior(field, float(old @ old))
        overlaps.append(float(beliefs @ beliefs) / k)
        # An edge multiplies the odds by 1 + m (1 - p) / p, and a missing one by about exp(-m).
        factors = 1 + beliefs * gain**2
        message = p * (np.log(factors) + beliefs)
        return message, gain * float((beliefs - beliefs**2) @ (p + (1 - p) / factors))

    def found(current: Iterate) -> bool:
        nonlocal next_try
        if overlaps[-1] < _PROMISING or current.step < next_try:
            return False
        next_try = current.step + 1 + min(current.step // 4, 2)
        scores, success = refine(graph, current.field, k, ROUNDS_ON_THE_WAY)
        if success:
            cleaned.append(scores)
        return success

    operator = graph.centred(p)
    if start is None:
        # All beliefs start equal, so the degrees give the first field without a product.
        beliefs = np.full(graph.n, posterior.prior, operator.dtype)
        field = beliefs * (graph.degrees - p * (graph.n - 1)) / math.sqrt(p * (1 - p))
    else:
        beliefs = np.zeros(graph.n, operator.dtype)
        beliefs[start] = 1
        field = operator @ beliefs
    message, onsager = denoise(field.astype(operator.dtype), beliefs, 0)
    run = pass_messages(
        operator, denoise, message, memory=onsager * beliefs,
        max_steps=steps, tolerance=_SETTLED, stop=found, deadline=deadline,
    )  # fmt: skip
    return cleaned[0] if cleaned else run.state.field, overlaps


@algorithm(as_clique_graph, answer="subset")
def amp(
    graph: CliqueGraph,
    k: Natural,
    *,
    p: Probability | None = None,
    steps: Count = 60,
    start: ArrayLike | None = None,
    time_limit: Positive | None = None,
) -> Result:
    """Approximate message passing with the posterior-mean denoiser, then the clean-up.

    With W = (A - p) / p, g^2 = (1 - p) / p and the Onsager coefficient b, a step is

        field     theta = W u - b u_old
        beliefs   m = logistic(theta + log(k / (n - k)) - g^2 |u|^2 / 2)
        messages  u = p (m + log(1 + g^2 m)), which is m to first order.

    It is the cavity iteration of @deshpande2015 in O(n) memory beside the graph, at one product a
    step. It starts from the prior, or from the row numbers in `start`. The trace holds |m|^2 / k,
    AMP's own estimate of its overlap.

    Unless p is given, it is estimated. A clique smaller than k has the status `not-converged`.
    Cliques of a few dozen vertices fluctuate, and need a larger k than state evolution predicts.

    >>> import hardphase as hp
    >>> model = hp.PlantedClique(n=1000, kappa=1.2)
    >>> instance = model.sample(rng=0)
    >>> model.score(instance, amp(instance.data, k=model.k))["exact"]
    1.0
    """
    deadline, density = Deadline(time_limit), background_density(graph, k, p)
    members = None if start is None else as_subset(start, graph.n)
    scores, overlaps = amp_scores(graph, max(k, 1), density, steps, deadline, members)
    best = clean_up(graph, scores, k)
    return clique_result(graph, best, k, deadline=deadline, trace={"overlap": overlaps})
