"""Where solutions cease to exist: the zero of the complexity of survey propagation.

A survey gives the share of the clusters of solutions in which a variable is frozen to each value
(@mezard2002). A factor forbids a value when its other variables are frozen to the rest of a
forbidden assignment. That is its only way to do so if `applies`.
"""

import math

import numpy as np
import scipy

from hardphase.methods.ensembles.stream import new_stream
from hardphase.methods.factor_graphs.degrees import DegreeLaw, excess, poisson
from hardphase.methods.factor_graphs.factor import Factor
from hardphase.theory.cavity import population_kernels as kernels
from hardphase.theory.cavity.estimate import (
    MOST_STEPS,
    Measurement,
    controlled_mean,
    mean_of,
    sampled,
)
from hardphase.theory.cavity.terms import Terms

_STEERING, _GAIN = 80, 0.15
#: Surveys that constrain the solutions less than this have become trivial.
_LEAST_SLOPE = 1e-3


def applies(factor: Factor) -> bool:
    """Whether some assignments are forbidden, no two of which differ in one variable alone.

    The factor must also have two values, or treat all its values alike.
    """
    forbidden = factor.forbidden()
    rests = (np.delete(forbidden, slot, axis=1) for slot in range(factor.width))
    apart = all(len(np.unique(rest, axis=0)) == len(rest) for rest in rests)
    return len(forbidden) > 0 and apart and (factor.values == 2 or factor.symmetric)


class _Surveys:
    """A population of surveys from variables, all frozen at the start."""

    def __init__(self, factor: Factor, degrees: DegreeLaw, size: int) -> None:
        self._factor, self._degrees, self._rng = factor, degrees, np.random.default_rng(0)
        self._forbidden, q = factor.forbidden(), factor.values
        self._pool = np.full((size, q, 1), 1 / q)
        # By inclusion and exclusion, all that is needed is the chance that no value of a set is
        # forbidden. Where the values are alike, that depends on the set's size alone.
        if factor.symmetric:
            self._sets = np.tril(np.ones((q, q)))
            signs = (-1.0) ** np.arange(q)
            self._allowed = signs * scipy.special.comb(q, np.arange(1, q + 1))
            self._frozen = np.outer(signs * scipy.special.comb(q - 1, np.arange(q)), np.ones(q))
        else:
            self._sets = np.array([[1.0, 0], [1, 1], [0, 1], [1, 1]])
            self._allowed = np.array([1.0, -1, 1, 0])
            self._frozen = np.array([[1.0, 0], [-1, -1], [0, 1], [0, 0]])

    def step(self, mean_degree: float) -> tuple[float, float]:
        """Update all surveys. Returns the complexity, and its derivative in the log degree."""
        factor, size, stream = self._factor, len(self._pool), new_stream(self._rng)
        count, ones = size * (factor.width - 1), np.ones(len(self._forbidden))
        warnings = kernels.factor_messages(self._pool, 0.0, self._forbidden, ones, count, stream)
        slope = mean_degree / factor.width * self._log_chance_of_no_clash(warnings[:, :, 0])
        logs = np.log(np.maximum(1 - warnings[:, :, 0] @ self._sets.T, kernels.TINY))
        # With signs, a shift by one value swaps the two halves of a row.
        shifts = 1 if factor.symmetric else 2
        terms = Terms(logs.reshape(count, shifts, -1), np.ones((count, shifts)), self._rng)
        if self._degrees is poisson:
            sums = whole = terms.poisson_sums(mean_degree, size)
        else:
            pmf = self._degrees(mean_degree)
            sums, whole = terms.sums(excess(pmf), size), terms.sums(pmf, size)
        free = np.exp(sums.reshape(size, -1), dtype=float)
        self._pool = np.clip(free @ self._frozen / (free @ self._allowed)[:, None], 0, 1)[..., None]
        whole = whole.reshape(size, -1).astype(float)
        surplus = whole.mean(axis=1) - mean_degree * logs.mean()
        site = controlled_mean(np.log(np.exp(whole) @ self._allowed), surplus[None])
        return float(site - (factor.width - 1) * slope), float(slope)

    def _log_chance_of_no_clash(self, warnings: np.ndarray) -> float:
        """Its mean over pairs of a warning and a survey. Two moments of the clashes are exact."""
        pool, count = self._pool[:, :, 0], len(warnings)
        cavities = pool.take(self._rng.integers(len(pool), size=count), axis=0)
        clashes, pairs = np.einsum("ij,ij->i", warnings, cavities), count * len(pool)
        first = np.einsum("ij->j", warnings) @ np.einsum("ij->j", pool) / pairs
        second = np.vdot(warnings.T @ warnings, pool.T @ pool) / pairs
        controls = np.array([clashes - first, clashes**2 - second])
        return controlled_mean(np.log(np.maximum(1 - clashes, kernels.TINY)), controls)


def satisfiability(
    factor: Factor,
    degrees: DegreeLaw = poisson,
    size: int = 2**13,
    precision: float = 1e-3,
    most: int = MOST_STEPS,
) -> Measurement | None:
    """The mean degree at which the complexity is zero; None where the surveys become trivial first.

    Damped Newton steps bring the degree down from the first moment's bound. There it is held, and
    a last step is averaged until its relative error is about `precision`, or for `most` steps.
    """
    surveys, path = _Surveys(factor, degrees, size), []
    share = len(factor.forbidden()) * float(factor.values) ** -factor.width
    degree = factor.width * math.log(factor.values) / -math.log1p(-share)
    for _ in range(_STEERING):
        complexity, slope = surveys.step(degree)
        if slope > -_LEAST_SLOPE:
            return None
        degree *= 1 - _GAIN * min(max(complexity / slope, -0.1), 0.2)
        path.append(degree)
    degree = float(np.mean(path[_STEERING // 2 :]))

    def newton(history: np.ndarray) -> Measurement:
        return mean_of(1 - history[:, 0] / history[:, 1].mean())

    history = sampled(lambda: surveys.step(degree), precision, most, newton)
    return newton(history).scaled(degree) if history[-1, 1] < -_LEAST_SLOPE else None
