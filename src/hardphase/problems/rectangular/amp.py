"""Two-sided approximate message passing."""

import numpy as np
from numpy.typing import ArrayLike

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.channels import ChannelLike
from hardphase.core.priors import PriorLike, as_prior
from hardphase.core.results import Result
from hardphase.core.validation import Count, NonNegative, Positive, Rng
from hardphase.methods.amp.rectangular import two_sided_amp
from hardphase.methods.amp.symmetric import Damping, given_start
from hardphase.methods.linalg.products import COARSE
from hardphase.problems.rectangular.spectrum import Table, as_rectangle, fit_spectrum

#: AMP mends what its start lacks, so the singular vectors need little precision.
START_TOLERANCE = 3e-3


@algorithm(as_rectangle)
def amp(
    table: Table,
    *,
    prior: PriorLike | None = None,
    row_prior: PriorLike | None = None,
    snr: NonNegative | None = None,
    channel: ChannelLike | None = None,
    start: ArrayLike | None = None,
    damping: Damping = 0.0,
    steps: Count = 100,
    tolerance: Positive = 3e-3,
    exact_products: bool = False,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Bayes-optimal two-sided AMP from a spectral start; learns the priors that are not given.

    A step is u = E[u | Y v - b_v u_old] and then v = E[v | Y^T u - b_u v], where each Onsager
    coefficient b is the sum of that denoiser's slopes (@lesieur2017a). It costs two products. The
    answer is the posterior mean of v, and `details["row_estimate"]` that of u. `start` is a v.
    Unless `exact_products`, those of a large table may round its entries by 5 `tolerance` of the
    noise's deviation, up to 1.5%.

    >>> import hardphase as hp
    >>> model = hp.SpikedRectangle(n=300, dim=600, snr=3, prior="sparse-rademacher:0.1")
    >>> instance = model.sample(rng=0)
    >>> model.score(instance, amp(instance.data, rng=0))["overlap"] > 0.75
    True
    """
    generator, deadline = np.random.default_rng(rng), Deadline(time_limit)
    first = None if start is None else given_start(start, table.shape[1])
    precision = 0 if exact_products else min(5 * tolerance, COARSE)
    spectrum = fit_spectrum(table, channel, generator, START_TOLERANCE, deadline, precision)
    fit = two_sided_amp(
        spectrum.table,
        spectrum.triple,
        row_prior=None if row_prior is None else as_prior(row_prior),
        prior=None if prior is None else as_prior(prior),
        snr=snr,
        start=first,
        damping=damping,
        max_steps=steps,
        tolerance=tolerance,
        deadline=deadline,
    )
    return spectrum.result(fit._replace(status="time-limit") if deadline.passed else fit)
