"""The scalar Gaussian channel y = sqrt(gamma) x + z, with x from a prior and z standard normal.

Logarithms are natural. Each function takes one `gamma` or an array of them, and integrates over
y to about ten digits, at a cost linear in the prior's components. Source: @miolane2018.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hardphase.core.priors import Prior, as_prior
from hardphase.core.priors.gaussian_mixture import Mixture
from hardphase.core.validation import NonNegative, coerce
from hardphase.errors import InputError
from hardphase.theory.numerics.quadrature import rule_between

# Past this, y cannot hold both the signal and the noise in one float.
LARGEST_GAMMA = 1e15
# Each component is followed for this many standard deviations.
_REACH = 9
_WINDOW = np.arange(-_REACH, _REACH + 2)
# Nodes and integrands are formed in blocks of about this many numbers, which stay in the cache.
_BLOCK = 2**13
# At a large gamma few components are near any one node, so a block of nodes need not be small.
_FEWEST_NODES = 512


class Response(NamedTuple):
    """All that is averaged over y. `slope` and `curvature` are the overlap's two derivatives."""

    mmse: Any
    information: Any
    overlap: Any
    slope: Any
    curvature: Any


def posterior_mean(prior: Prior | str, y: ArrayLike, gamma: float) -> np.ndarray:
    """E[x | y], the estimate with the least mean squared error."""
    gamma = coerce("gamma", gamma, NonNegative)
    return as_prior(prior).posterior(math.sqrt(gamma) * np.asarray(y), gamma)[0]


def mmse(prior: Prior | str, gamma: ArrayLike) -> Any:
    """The least mean squared error, E (x - E[x | y])^2."""
    return response(prior, gamma).mmse


def overlap(prior: Prior | str, gamma: ArrayLike) -> Any:
    """E x E[x | y] = E E[x | y]^2 = 1 - mmse, computed so that small values keep their digits."""
    return response(prior, gamma).overlap


def mutual_information(prior: Prior | str, gamma: ArrayLike) -> Any:
    """I(x; y), in nats."""
    return response(prior, gamma).information


def free_energy(prior: Prior | str, gamma: ArrayLike) -> Any:
    """psi(gamma) = E log E_x exp(sqrt(gamma) y x - gamma x^2 / 2) = gamma / 2 - I(x; y)."""
    return np.asarray(gamma) / 2 - mutual_information(prior, gamma)


def response(prior: Prior | str, gamma: ArrayLike) -> Response:
    """The error, the information, and the overlap with its derivatives in gamma, in one pass.

    With the posterior's central moments M2 and M3, those are E M2^2 and E[M3^2 - 2 M2^3].
    """
    mixture, gammas = as_prior(prior).mixture, np.asarray(gamma, dtype=float)
    if not ((gammas >= 0) & (gammas <= LARGEST_GAMMA)).all():
        raise InputError(f"The signal-to-noise ratio must lie between 0 and {LARGEST_GAMMA:g}.")
    flat, averages = gammas.ravel(), np.empty((len(Response._fields), gammas.size))
    step = max(_BLOCK // (len(mixture.weights) * len(_WINDOW)), 1)
    for start in range(0, len(flat), step):
        averages[:, start : start + step] = _averages(mixture, flat[start : start + step])
    return Response(*averages.reshape(5, *gammas.shape) if gammas.ndim else averages[:, 0].tolist())


def _averages(mixture: Mixture, gammas: np.ndarray) -> np.ndarray:
    """The fields of `Response`, in rows."""
    owners, y, lengths = _nodes(mixture, gammas)
    roots, sums = np.sqrt(gammas)[owners], np.empty((6, len(y)))
    step = max(_BLOCK // len(mixture.weights), _FEWEST_NODES)
    for start in range(0, len(y), step):
        block = slice(start, start + step)
        near = (
            _near(mixture, gammas[0], y[block]) if len(gammas) == 1 and step < len(y) else mixture
        )
        sums[:, block] = _integrands(near, roots[block], y[block])
    sums[0] *= lengths
    sums[1:] *= sums[0]
    totals = np.add.reduceat(sums, np.searchsorted(owners, np.arange(len(gammas))), axis=1)
    averages = totals[1:] / totals[0]
    within_components = np.log1p(gammas[:, None] * mixture.variances) @ mixture.weights / 2
    averages[1] = np.maximum(averages[1], 0) + within_components
    return averages


def _nodes(mixture: Mixture, gammas: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each node of the rules for y: the number of its gamma, its place and its weight."""
    centres = np.sqrt(gammas)[:, None] * mixture.means
    spreads = np.sqrt(1 + gammas[:, None] * mixture.variances)
    # The faster the posterior can turn from one component to another, the narrower the panels.
    steepness = np.ptp(centres, axis=1) + _REACH * np.ptp(spreads**-2, axis=1)
    widths = 3 / np.minimum(np.maximum(steepness, 1), 3)[:, None]
    # They surround every component, however rare or far off it is, and equal ones fall together.
    units, most = widths * spreads, np.ceil(_REACH / widths)
    window = np.minimum(np.maximum(_WINDOW, -most), most + 1)[:, None]
    edges = units[..., None] * (np.floor(centres / units)[..., None] + window)
    edges = np.sort(edges.reshape(len(gammas), -1))
    owners, panels = np.nonzero(edges[:, 1:] > edges[:, :-1])
    y, lengths = rule_between(edges[owners, panels], edges[owners, panels + 1])
    return owners.repeat(y.shape[1]), y.ravel(), lengths.ravel()


def _near(mixture: Mixture, gamma: float, y: np.ndarray) -> Mixture:
    """The components that matter at some of these sorted nodes."""
    centres = math.sqrt(gamma) * mixture.means
    gaps = np.maximum(y[0] - centres, centres - y[-1]) / np.sqrt(1 + gamma * mixture.variances)
    kept = gaps <= max(gaps.min(), _REACH + 2)
    return Mixture(*(column[kept] for column in mixture))


def _integrands(mixture: Mixture, root_gamma: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """The density of y up to a constant, and then what each field of `Response` averages."""
    weights, centres, variances = mixture.weights, mixture.means[:, None], mixture.variances
    normal = variances.any()
    # With many components, fresh arrays would cost more than the arithmetic, so two are reused.
    logs, shares = np.empty((2, len(weights), len(y)))
    residuals = np.subtract(y, np.multiply(centres, root_gamma, out=shares), out=shares)
    np.square(residuals, out=logs)
    if normal:
        shrinkage = 1 / (1 + variances[:, None] * root_gamma**2)
        logs = logs * shrinkage - np.log(shrinkage)
        spreads = variances[:, None] * shrinkage
        centres = centres + root_gamma * spreads * residuals
    logs *= -0.5
    # The floor keeps the density positive between far components, and clear of slow subnormals.
    density = weights @ np.exp(np.maximum(logs, -300, out=shares), out=shares)
    shares *= 1 / density
    # What y says about the component: unlike a difference of entropies, it keeps small values.
    logs -= np.log(density)
    information = weights @ np.multiply(shares, logs, out=logs)
    mean = weights @ np.multiply(shares, centres, out=logs)
    deviations = np.subtract(centres, mean, out=logs)
    second = third = np.zeros(len(y))
    if normal:
        second, third = weights @ (shares * spreads), 3 * weights @ (shares * spreads * deviations)
    shares *= deviations
    second = second + weights @ np.multiply(shares, deviations, out=shares)
    third = third + weights @ np.multiply(shares, deviations, out=shares)
    slope = second**2
    return [density, second, information, mean**2, slope, third**2 - 2 * slope * second]
