"""The default: AMP from ever costlier spectral starts, until one leads to a fixed point."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core import priors
from hardphase.core.calling import algorithm
from hardphase.core.channels import ChannelLike
from hardphase.core.priors import Prior, PriorLike, as_prior
from hardphase.core.results import Result
from hardphase.core.validation import Positive, Rng
from hardphase.problems.tensor.amp import run_amp
from hardphase.problems.tensor.estimates import power_steps, standardised
from hardphase.problems.tensor.kikuchi import kikuchi_direction
from hardphase.problems.tensor.packed import SymmetricTensor, as_tensor
from hardphase.problems.tensor.partial_trace import traced_directions

#: Of power iteration, and then of AMP, from each start.
STEPS = 25


@algorithm(as_tensor)
def auto(
    tensor: SymmetricTensor,
    *,
    prior: PriorLike | None = None,
    channel: ChannelLike | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Power steps and AMP from the partial trace and, if they fail, from the unfolding.

    In noise AMP keeps wandering, so the status `ok` says that it has found a fixed point. Otherwise
    the answer is the run with the largest likelihood.

    Half of the trials reach a squared cosine of 0.5 at an amplitude of about 0.42 n^(-3/4) for
    order 3 and n = 200, and of 0.26 / n for order 4 and n = 60.

    >>> import hardphase as hp
    >>> model = hp.SpikedTensor(n=50, snr=5)
    >>> instance = model.sample(rng=0)
    >>> model.score(instance, auto(instance.data, prior="rademacher", rng=0))["overlap"] > 0.99
    True
    """
    deadline, law = Deadline(time_limit), as_prior(prior or priors.Gaussian())
    data, runs = standardised(tensor, channel), []
    # At an even order, an eigenvector's sign is kept, and matters to an asymmetric prior.
    signs = (1,) if law.symmetric or data.order % 2 else (1, -1)
    for start in _starts(data, law, np.random.default_rng(rng), deadline):
        climbed = power_steps(data, start, STEPS, deadline).state
        runs += [run_amp(data, law, sign * climbed, deadline, STEPS) for sign in signs]
        best = max(runs, key=lambda run: run.metrics["eigenvalue"])
        if deadline.passed:
            return dataclasses.replace(best, status="time-limit")
        if best.status == "ok":
            break
    return best


def _starts(
    tensor: SymmetricTensor, prior: Prior, rng: np.random.Generator, deadline: Deadline
) -> Iterator[np.ndarray]:
    yield from traced_directions(tensor)
    if not prior.centred:
        yield np.ones(tensor.n)
    yield kikuchi_direction(tensor, tensor.order // 2, rng, deadline)[0]
