"""Approximate message passing on a spiked matrix."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.channels import ChannelLike
from hardphase.core.priors import Prior, PriorLike, as_prior
from hardphase.core.results import Change, Result
from hardphase.core.validation import Count, NonNegative, Positive, Rng
from hardphase.errors import InputError
from hardphase.methods.amp.denoisers import learn_prior, likelier_sign, scalar_denoiser
from hardphase.methods.amp.empirical_bayes import fit_mixture, log_likelihood
from hardphase.methods.amp.symmetric import Damping, Denoiser, Iterate, given_start, pass_messages
from hardphase.methods.linalg.products import COARSE
from hardphase.methods.matrices.gram import Samples
from hardphase.problems.spiked import denoisers
from hardphase.problems.spiked.correlations import GramSpectrum
from hardphase.problems.spiked.preparation import fit_spectrum
from hardphase.problems.spiked.rotation import separating_rotation
from hardphase.problems.spiked.scores import as_outputs, scored
from hardphase.problems.spiked.spectrum import Eigensolver, Matrix, Spectrum

#: AMP mends what its start lacks, so the eigenvectors need little precision.
START_TOLERANCE = 3e-3
#: Without a prior, a spike that the spectrum does not show must reach this evidence in these steps.
EVIDENCE = 15
TRIAL_STEPS = 40
#: The evidence holds only at a fixed point, which this relative change is near enough to.
SETTLED = 0.02


@algorithm(as_outputs)
def amp(
    matrix: Matrix,
    *,
    prior: PriorLike | None = None,
    snr: NonNegative | None = None,
    rank: Count = 1,
    channel: ChannelLike | None = None,
    noise_level: Positive | None = None,
    samples: Samples | None = None,
    gram: bool | None = None,
    start: ArrayLike | None = None,
    damping: Damping = 0.0,
    steps: Count = 100,
    tolerance: Positive = 3e-3,
    exact_products: bool = False,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Bayes-optimal approximate message passing from a spectral start; learns an unknown prior.

    A step is h = Y m - b m_old and m = E[x | h], with the Onsager coefficient b the mean slope of
    that denoiser (@montanari2021). The answer is the posterior mean of x, with E x^2 = 1. The trace
    holds |m|^2 / n, which follows state evolution. The first m is `start` if that is given, and
    must then owe nothing to the noise. Otherwise it comes from the top eigenvectors, rotated to
    independent columns, or from the prior's mean where that is all there is.

    Without a prior, each step fits one to h by the NPMLE (@zhong2022). If no eigenvalue stands
    out, that fit is kept only once it has settled at a log-likelihood ratio above 15, since near
    the threshold a prior learned from a dense spike does worse than PCA. The entries of a Gram
    matrix (see `pca`) are dependent, so its eigenvectors are denoised once, and no step follows.
    Given a `channel`, the matrix is replaced by its scores, which is optimal (@lesieur2017a).

    A step costs `rank` products of O(n^2). Unless `exact_products`, they may round the entries by
    5 `tolerance` of the noise's deviation, up to 1.5%.

    The matrix is prepared from 30 rows on, and its products are rounded from 1,000. An outsized
    diagonal is removed with the offset. Unless most entries are equal, unequal noise is equalised
    and heavy tails are clipped, and the prior is then learned. An `snr` that the spectrum
    contradicts twofold is estimated instead, and is None within the bulk. With a mean, AMP is
    Bayes-optimal for up to 1,024 joint values of a row.

    >>> signs = np.resize([1.0, -1.0], 200)
    >>> noise = np.random.default_rng(0).standard_normal((200, 200))
    >>> found = amp(noise + noise.T + np.outer(signs, signs), prior="rademacher", rng=0)
    >>> round(float(abs(found.answer @ signs)) / 200, 2)
    1.0
    """
    prior, deadline = None if prior is None else as_prior(prior), Deadline(time_limit)
    matrix, noise_level = scored(matrix, channel, noise_level)
    precision = 0 if exact_products else min(5 * tolerance, COARSE)
    spectrum = fit_spectrum(
        matrix,
        rank,
        Eigensolver(np.random.default_rng(rng), START_TOLERANCE, precision, deadline),
        noise_level=noise_level,
        samples=samples,
        gram=gram,
        signal_has_mean=prior is not None and not prior.centred,
    )
    prior, snr, overrides = _believed(spectrum, prior, snr)
    spectrum = dataclasses.replace(spectrum, changes=spectrum.changes + overrides)
    first = None if start is None else _checked_start(start, spectrum)
    if isinstance(spectrum, GramSpectrum):
        return spectrum.result(_denoised_once(spectrum, prior), spectrum.status, steps=0)
    if spectrum.status == "time-limit":
        return spectrum.result(spectrum.shrunk(), spectrum.status, steps=0)
    return _iterate(spectrum, prior, snr, first, damping, steps, tolerance, deadline)


def _believed(
    spectrum: Spectrum, prior: Prior | None, snr: float | None
) -> tuple[Prior | None, float | None, tuple[Change, ...]]:
    """The given prior and snr, or None in place of one that does not fit, and the reasons."""
    changes = []
    rescaled = spectrum.scales is not None and np.ptp(spectrum.scales) > 1e-3 * spectrum.scales[0]
    if prior is not None and rescaled:
        note = "Learned the prior in place of the given one, since scaling the rows changes it."
        prior, changes = None, [Change("prior", note)]
    if snr is None:
        return prior, None, tuple(changes)
    shown = spectrum.snrs[-1]
    if prior is None or spectrum.scales is not None:
        reason = "it serves only with a given prior, on independent noise of one level"
    # A denoiser that expects a far stronger spike than there is would round it to zero.
    elif not 0.5 < shown / max(snr, 1) < 2:
        reason = f"the spectrum shows {'at most 1' if shown == 1 else format(shown, '.3g')}"
    else:
        return prior, snr, ()
    note = f"Estimated the snr in place of the given {snr:g}, since {reason}."
    return prior, None, (*changes, Change("snr", note))


def _checked_start(start: ArrayLike, spectrum: Spectrum) -> np.ndarray:
    """The user's start as an (n, k) estimate for the spectrum's operator."""
    if isinstance(spectrum, GramSpectrum):
        raise InputError("AMP takes no steps on a Gram matrix. Leave out start, or set gram=false.")
    n, rank = spectrum.vectors.shape
    scales = np.ones(n) if spectrum.scales is None else spectrum.scales
    return given_start(start, n, rank) * (scales / np.median(scales))[:, None]


def _denoised_once(spectrum: Spectrum, prior: Prior | None) -> np.ndarray:
    """E[x | v] for each eigenvector that stands out, where sqrt(n) v = sqrt(c) x + N(0, 1 - c)."""
    estimate = spectrum.shrunk()
    for index, overlap in enumerate(np.minimum(spectrum.overlaps[: spectrum.outliers], 1 - 1e-9)):
        observed = spectrum.vectors[:, index] * math.sqrt(len(estimate) / (1 - overlap))
        if prior is None:
            estimate[:, index] = learn_prior(observed, observed).mean
        else:
            gain = math.sqrt(overlap / (1 - overlap))
            observed *= likelier_sign(observed, prior, gain)
            estimate[:, index] = prior.posterior(gain * observed, gain**2)[0]
    # A constant variable has no part in any component.
    return estimate * (spectrum.vectors != 0)


def _iterate(
    spectrum: Spectrum,
    prior: Prior | None,
    snr: float | None,
    start: np.ndarray | None,
    damping: float,
    steps: int,
    tolerance: float,
    deadline: Deadline,
) -> Result:
    """The AMP loop, on a matrix whose noise is like the model's."""
    estimate, rank = spectrum.shrunk(), len(spectrum.values)
    if start is None and rank == 1 and not spectrum.outliers:
        mean = _starting_mean(spectrum, prior)
        start = np.full_like(estimate, mean) if mean else None
    on_trial = start is None and prior is None and not spectrum.outliers
    # Spikes that are neither seen nor vouched for keep PCA's estimate.
    vouched = start is not None or (prior is not None and (snr is not None or not prior.centred))
    active = rank if vouched else max(spectrum.outliers, 1)
    denoise, memory = _denoiser(spectrum, active, prior, snr), None
    if start is None:
        start, memory = _spectral_start(spectrum, active, denoise, prior)
    lengths: list[float] = []

    def has_faded(state: Iterate) -> bool:
        lengths.append(float(np.mean(state.estimate**2)))
        return lengths[-1] * len(estimate) < 0.1

    end = pass_messages(
        spectrum.operator,
        denoise,
        start,
        memory=memory,
        max_steps=min(steps, TRIAL_STEPS) if on_trial else steps,
        tolerance=tolerance,
        damping=damping,
        stop=has_faded,
        deadline=deadline,
    )
    # A prior that is learned from noise still fits something. That is no reason to leave PCA.
    settled = end.changes[-1] < SETTLED
    if on_trial and not (settled and _evidence(end.state, spectrum.noise_level) > EVIDENCE):
        status = end.status if end.status == "time-limit" else "ok"
        return spectrum.result(estimate, status, steps=end.steps)
    estimate[:, :active] = end.state.estimate
    result = spectrum.result(estimate, end.status, steps=end.steps)
    result.trace.update(expected_overlap=lengths, change=end.changes)
    return result


def _evidence(state: Iterate, noise_level: float) -> float:
    """The log-likelihood ratio of a spike, n (psi(g) - g q / 4) with g = snr q, from the field."""
    overlap = float(np.mean(state.estimate**2))
    observed = state.field[:, 0] / (noise_level * math.sqrt(overlap))
    mixture = fit_mixture(observed)
    return log_likelihood(observed, mixture) - len(observed) * mixture.moment(2) * overlap / 4


def _denoiser(spectrum: Spectrum, rank: int, prior: Prior | None, snr: float | None) -> Denoiser:
    level = spectrum.noise_level
    if (
        prior is not None
        and rank > 1
        and not prior.centred
        and len(prior.mixture.weights) ** rank <= denoisers.MOST_ROWS
    ):
        # The top eigenvector is the sum of the spikes, which their common mean strengthens.
        shown = spectrum.snrs[0] / (1 + (rank - 1) * prior.mean**2) ** 2
        return denoisers.JointDenoiser(prior, rank, shown if snr is None else snr, level)
    return denoisers.ColumnDenoiser([scalar_denoiser(prior, snr) for _ in range(rank)], level)


def _starting_mean(spectrum: Spectrum, prior: Prior | None) -> float:
    """The prior's mean; without a prior, 1 if the entries' mean is plainly positive, else 0."""
    if prior is not None:
        return prior.mean
    n = len(spectrum.vectors)
    total = np.sum(spectrum.operator @ np.ones(n), dtype=float) / spectrum.noise_level
    return float(total > 4 * math.sqrt(2 * n))


def _spectral_start(
    spectrum: Spectrum, rank: int, denoise: Denoiser, prior: Prior | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """The first estimate, and the Onsager correction of its product.

    An eigenvector with the strength t = sqrt(snr) is a fixed point of linear AMP, with the
    estimate m and the field t m. The first estimate denoises that field.
    """
    n = len(spectrum.vectors)
    # Within n^(-1/3) of the threshold, the eigenvalue says nothing about the strength.
    strengths = np.sqrt(np.maximum(spectrum.snrs[:rank], 1 + n ** (-1 / 3)))
    estimate = spectrum.vectors[:, :rank] * np.sqrt(n * (strengths - 1 / strengths))
    field = estimate * strengths
    rotation = separating_rotation(estimate)
    if prior is not None and not prior.symmetric:
        for column in rotation.T:
            observed = field @ column / math.sqrt(np.mean((estimate @ column) ** 2))
            gain = math.sqrt(max(np.mean(observed**2) - 1, 1 / n))
            column *= likelier_sign(observed, prior, gain)
    rotation /= math.sqrt(strengths.mean())
    estimate, field = estimate @ rotation, field @ rotation
    start, onsager = denoise(spectrum.noise_level * field, estimate, 0)
    return start, estimate @ np.transpose(onsager)
