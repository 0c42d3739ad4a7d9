"""Vector approximate message passing, for any design, with what is unknown learned."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hardphase._runtime.limits import Deadline
from hardphase.core import channels, priors
from hardphase.core.calling import algorithm
from hardphase.core.channels import ChannelLike, OutputChannel, as_channel
from hardphase.core.priors import Prior, PriorLike, as_prior
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Rng
from hardphase.errors import InputError
from hardphase.methods.amp.spike_and_slab import Slab, SpikeAndSlab
from hardphase.methods.amp.symmetric import Damping
from hardphase.methods.fixed_point import iterate
from hardphase.methods.subsampling import Rows, largest_in_time
from hardphase.problems.glm.gamp import LEAST_VARIANCE, first_estimate
from hardphase.problems.glm.linear_stage import LEAST, LinearStage
from hardphase.problems.glm.measurements import (
    CheckedRegression,
    Standardised,
    as_regression,
    outputs_of,
    require_moderate,
)

#: A posterior variance is kept this share below the one before, so that the extrinsic is finite.
_MARGIN = 1e-3
#: A step that turns back shortens all later ones by this factor, which ends any cycle.
_SLOWING = 1.1
#: Under a time limit, the first sample has so many rows, and rows times columns squared.
_FIRST_ROWS, _FIRST_WORK = 200, 10**9


class Belief(NamedTuple):
    """Independent Gaussians of one variance."""

    mean: np.ndarray
    variance: float

    def without(self, incoming: "Belief") -> "Belief":
        """The extrinsic belief: this posterior divided by what came in. It is the Onsager term."""
        share = min(self.variance / incoming.variance, 1 - _MARGIN)
        mean = (self.mean - share * incoming.mean) / (1 - share)
        return Belief(mean, max(incoming.variance * share / (1 - share), LEAST))

    def damped(self, before: "Belief", damping: float) -> "Belief":
        deviation = (1 - damping) * math.sqrt(self.variance) + damping * math.sqrt(before.variance)
        return Belief((1 - damping) * self.mean + damping * before.mean, deviation**2)


class State(NamedTuple):
    """The posterior of x, the messages to and from the prior, and the one to the channel."""

    posterior: Belief
    to_prior: Belief
    from_prior: Belief
    z: Belief
    noise: float
    move: np.ndarray
    slowing: float = 1.0


@algorithm(as_regression, answer="assignment")
def vamp(
    data: CheckedRegression,
    prior: PriorLike | None = None,
    channel: ChannelLike | None = None,
    *,
    start: ArrayLike | None = None,
    damping: Damping = 0.3,
    steps: Count = 200,
    tolerance: Positive = 0.01,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Damped VAMP, for any design; it learns an unknown sparse prior, and unknown Gaussian noise.

    It alternates ridge regression towards the prior's last message with the prior's denoiser, and
    each passes on its posterior divided by what it was sent (@rangan2019). A channel is a third
    such factor. The cost is one singular value decomposition, and two products a step. It
    stops once a step moves x by `tolerance` posterior standard deviations. If the time limit
    leaves no room for the whole decomposition, it fits a sample, and reports `rows_used`.

    Without a `prior`, the columns may have any scales and means, an intercept is fitted, and
    `details["probability"]` is each coefficient's probability of being nonzero. If the iteration
    does not settle, the answer is its ridge fit of the least generalised cross-validation error.
    """
    if not isinstance(data.design, np.ndarray):
        raise InputError("VAMP needs the design's entries. Choose the dense representation.")
    options = _Options(damping, steps, tolerance, Deadline(time_limit))
    channel = None if channel is None else as_channel(channel)
    y, law = outputs_of(channel, data.responses), None if prior is None else as_prior(prior)
    if prior is None and start is not None:
        raise InputError("A start needs a prior: without one, VAMP starts from ridge regression.")
    if prior is not None:
        require_moderate(data)
        if not data.design.any():
            raise InputError("No column of the design varies, so there is nothing to regress on.")

    def fit(rows: Rows) -> Result:
        design = data.design[rows]
        if law is None:
            return _learned(design, y[rows], channel, options, rng)
        stage = LinearStage(design.astype(float, copy=False), len(design))
        first = first_estimate(design, y[rows], law, channel, start, rng, options.deadline)
        return _run(stage, y[rows], law, channel, Belief(*first), options)

    fewest = max(_FIRST_ROWS, _FIRST_WORK // data.design.shape[1] ** 2)
    result, sample = largest_in_time(fit, len(y), fewest, 3, options.deadline)
    if sample is None:
        return result
    metrics = result.metrics | {"rows_used": len(y[sample])}
    return dataclasses.replace(result, status="time-limit", metrics=metrics)


class _Options(NamedTuple):
    damping: float
    steps: int
    tolerance: float
    deadline: Deadline


def _learned(
    design: np.ndarray, y: np.ndarray, channel: OutputChannel | None, options: _Options, rng: Rng
) -> Result:
    """Fit standardised columns under a spike-and-slab prior, and restore the user's units."""
    rows, n = design.shape
    standard = Standardised(design, 1 / n)
    columns, varies = standard.columns, standard.varies
    offset, unit = 0.0, 1.0
    if linear := channel is None or isinstance(channel, channels.Gaussian):
        offset = float(y.mean())
        unit = float(np.ptp(y) and np.ptp(y) * np.std(y / np.ptp(y)))
    else:
        columns = np.column_stack([columns, np.full(rows, n**-0.5)])
    coefficients, probabilities = np.zeros((2, n))
    if not (unit and varies.any()):
        metrics = {"intercept": offset, "expected_nonzero": 0.0, "steps": 0}
        metrics["noise_variance"] = unit**2 * linear
        return Result(coefficients, metrics=metrics, details={"probability": probabilities})
    if isinstance(channel, channels.Gaussian):
        channel = channels.Gaussian(max(channel.variance / unit**2, LEAST_VARIANCE))
    stage, y = LinearStage(columns, rows - linear), (y - offset) / unit
    first = first_estimate(columns, y, priors.Gaussian(), channel, None, rng, options.deadline)
    prior = SpikeAndSlab(Slab(rho=0.5, variance=2.0))
    found = _run(stage, y, prior, channel, Belief(*first), options)
    used, offset = varies.sum(), offset if linear else found.answer[-1] * n**-0.5
    coefficients, intercept = standard.restored(unit * found.answer[:used], offset)
    probabilities[varies] = found.details["probability"][:used]
    metrics = {"intercept": intercept, "expected_nonzero": float(probabilities.sum())}
    if channel is None:
        metrics["noise_variance"] = unit * unit * found.metrics["noise_variance"]
    metrics["steps"] = found.metrics["steps"]
    return Result(coefficients, found.status, metrics, found.trace, {"probability": probabilities})


def _run(
    stage: LinearStage,
    y: np.ndarray,
    prior: Prior | SpikeAndSlab,
    channel: OutputChannel | None,
    first: Belief,
    options: _Options,
) -> Result:
    linear = channel is None or isinstance(channel, channels.Gaussian)
    learning, projected = isinstance(prior, SpikeAndSlab), stage.project(y) if linear else None
    best: tuple[float, State] | None = None

    def step(state: State) -> tuple[State, float]:
        nonlocal best
        (centre, variance), noise, z = state.from_prior, state.noise, state.z
        damping = 1 - (1 - options.damping) / state.slowing
        if channel is None or linear:
            assert projected is not None
            residuals = stage.residuals(projected, centre)
            if learning or channel is None:
                variance, noise = stage.tuned(residuals, variance, noise, channel is None)
        else:
            _, scores, curvatures = channel.evidence(y, *z)
            narrowed = z.variance * (1 - z.variance * curvatures.mean())
            observed = Belief(z.mean + z.variance * scores, narrowed).without(z)
            residuals, noise = stage.residuals(stage.project(observed.mean), centre), observed[1]
        fit = stage.fit(residuals, centre, variance, noise)
        if not linear:
            fitted = Belief(stage.design @ fit.mean, noise * fit.dof / len(y))
            z = fitted.without(observed).damped(z, damping)
        to_prior = Belief(fit.mean, fit.variance).without(Belief(centre, variance))
        mean, variances = prior.posterior(to_prior.mean / to_prior.variance, 1 / to_prior.variance)
        posterior = Belief(mean, float(variances.mean()))
        message = posterior.without(to_prior).damped(Belief(centre, variance), damping)
        move = mean - state.posterior.mean
        slowing = state.slowing * (_SLOWING if move @ state.move < 0 else 1)
        following = State(posterior, to_prior, message, z, noise, move, slowing)
        error = fit.squared_residual / max(stage.rows - fit.dof, LEAST) ** 2
        if best is None or error < best[0]:
            scored = following._replace(posterior=Belief(fit.mean, fit.variance))
            best = error, scored
        moved = np.mean(move**2) / max(posterior.variance, LEAST)
        return following, slowing * math.sqrt(moved)

    noise = channel.variance if isinstance(channel, channels.Gaussian) else float(y.var()) / 2
    z = Belief(stage.design @ first.mean, first.variance * stage.squares.sum() / len(y))
    end = iterate(
        step,
        State(first, first, first, z, max(noise, LEAST), np.zeros(stage.n)),
        tolerance=options.tolerance,
        max_steps=options.steps,
        deadline=options.deadline,
    )
    state = best[1] if end.status != "ok" and linear and best else end.state
    metrics = {"expected_mse": state.posterior.variance, "steps": end.steps}
    metrics |= {"noise_variance": state.noise} if channel is None else {}
    details, (mean, variance) = {}, state.to_prior
    if isinstance(prior, SpikeAndSlab):
        details["probability"] = prior.inclusion(mean / variance, 1 / variance)
    return Result(state.posterior.mean, end.status, metrics, {"change": end.changes}, details)
