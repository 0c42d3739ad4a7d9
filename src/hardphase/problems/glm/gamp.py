"""Generalised approximate message passing."""

import math

import numpy as np
from numpy.typing import ArrayLike

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.channels import ChannelLike, OutputChannel, as_channel
from hardphase.core.priors import Prior, PriorLike, as_prior
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Rng
from hardphase.methods.amp.bipartite import Rectangle, SideDenoiser, pass_both_ways, product
from hardphase.methods.amp.denoisers import likelier_sign
from hardphase.methods.amp.symmetric import Damping, Iterate, given_start
from hardphase.methods.linalg.products import COARSE, fast_table
from hardphase.problems.glm.measurements import (
    CheckedRegression,
    as_regression,
    outputs_of,
    require_moderate,
)
from hardphase.problems.glm.spectral import spectral_estimate

#: Without a floor, the variance underflows just after exact recovery, and the estimate is lost.
LEAST_VARIANCE = 1e-10
#: The error that is assumed of a start that the user gives.
START_VARIANCE = 1e-4
#: An estimate whose mean square is this many times the prior's has diverged.
LARGEST_SQUARE = 100


@algorithm(as_regression, answer="assignment")
def gamp(
    data: CheckedRegression,
    prior: PriorLike,
    channel: ChannelLike,
    *,
    start: ArrayLike | None = None,
    damping: Damping | None = None,
    steps: Count = 300,
    tolerance: Positive = 1e-3,
    exact_products: bool = False,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Bayes-optimal GAMP, for a design of independent entries with mean 0 and variance 1 / n.

    A step is omega = B x - v g, then the output score g(y, omega, v) with gamma = -sum dg / n, and
    then x, v = the posterior mean and mean variance given the field B^T g + gamma x (@rangan2011).
    It costs two products. The start is the prior's mean, or spectral where that mean is a fixed
    point. By default the `damping` starts at 0, or at 0.3 for an even channel, and grows if x
    oscillates. A run that diverges answers with the prior's mean. The trace holds v, which follows
    state evolution. Unless `exact_products`, a large design is mostly read from a copy in 8 bits,
    which adds up to 1.5% to the squared error in each step.

    >>> import hardphase as hp
    >>> model = hp.GeneralizedLinear(n=500, ratio=2, prior="rademacher", channel="sign")
    >>> instance = model.sample(rng=0)
    >>> result = gamp(instance.data, "rademacher", "sign")
    >>> bool((np.sign(result.answer) == instance.truth).all())
    True
    """
    prior, channel, deadline = as_prior(prior), as_channel(channel), Deadline(time_limit)
    require_moderate(data)
    design, y = data.design, outputs_of(channel, data.responses)
    rough: Rectangle = design
    if isinstance(design, np.ndarray) and not exact_products:
        rough = fast_table(design, COARSE * math.sqrt(data.column_squares.mean() / len(y)))
    first, variance = first_estimate(rough, y, prior, channel, start, rng, deadline)
    trace: list[float] = []
    outputs, inputs = _denoisers(y, prior, channel, len(first), trace)
    end = pass_both_ways(
        rough,
        outputs if rough is design else _refined(outputs, design, rough),
        inputs,
        first,
        onsager=variance,
        max_steps=steps,
        tolerance=tolerance,
        damping=0.3 * channel.even if damping is None else damping,
        adaptive=damping is None,
        deadline=deadline,
    )
    estimate, error = end.state.columns.estimate, trace[-1]
    if end.status == "diverged":
        estimate, error = np.full_like(estimate, prior.mean), 1 - prior.mean**2
    metrics = {"expected_mse": error, "steps": end.steps}
    return Result(estimate, end.status, metrics, {"expected_mse": trace, "change": end.changes})


def first_estimate(
    design: Rectangle,
    y: np.ndarray,
    prior: Prior,
    channel: OutputChannel | None,
    given: ArrayLike | None,
    rng: Rng,
    deadline: Deadline,
) -> tuple[np.ndarray, float]:
    """With its error: the user's, or the prior's mean, or spectral if that is a fixed point."""
    n = design.shape[1]
    if given is not None:
        return given_start(given, n), START_VARIANCE
    if channel is None or not (channel.even and prior.centred):
        return np.full(n, prior.mean), max(1 - prior.mean**2, LEAST_VARIANCE)
    generator = np.random.default_rng(rng)
    first = spectral_estimate(design, y, channel, generator, deadline, largest_offset=1.0)[0]
    q = min(first @ first / n, 0.99)
    if not prior.symmetric:
        observed = first / math.sqrt(q * (1 - q))
        first *= likelier_sign(observed, prior, math.sqrt(q / (1 - q)))
    # The eigenvector has fitted the design's noise, and at its full length would count that twice.
    return first / 2, 1 - q / 4


def _denoisers(
    y: np.ndarray, prior: Prior, channel: OutputChannel, n: int, trace: list[float]
) -> tuple[SideDenoiser, SideDenoiser]:
    precision = 1e-12

    def outputs(omega: np.ndarray, source: Iterate) -> tuple[np.ndarray, float]:
        nonlocal precision
        _, scores, curvatures = channel.evidence(y, omega, float(source.onsager))
        # Near exact recovery, no row of a finite design may lie close enough to the channel's edge
        # to have a curvature. A precision of 0 would forget the estimate, so it at most halves.
        precision = max(curvatures.sum() / n, precision / 2, 1e-12)
        return scores, -precision

    def inputs(field: np.ndarray, source: Iterate) -> tuple[np.ndarray, float]:
        mean, variances = prior.posterior(field, -float(source.onsager))
        trace.append(max(variances.sum() / n, LEAST_VARIANCE))
        return (mean if mean @ mean < LARGEST_SQUARE * n else mean * math.nan), trace[-1]

    return outputs, inputs


def _refined(outputs: SideDenoiser, design: Rectangle, rough: Rectangle) -> SideDenoiser:
    """The denoiser for a `rough` copy's products, mended by iterative refinement.

    What the rounding took from one exact product is added to the later ones. They then err by
    `COARSE` times the distance that x has moved since, so it is renewed as x settles.
    """
    lost, variance = np.zeros(design.shape[0]), 1.0

    def refined(omega: np.ndarray, source: Iterate) -> tuple[np.ndarray, float | np.ndarray]:
        nonlocal lost, variance
        if source.onsager < COARSE * variance:
            lost = product(design, source.estimate) - product(rough, source.estimate)
            variance = float(source.onsager)
        return outputs(omega + lost, source)

    return refined
