"""Two ways to judge a polynomial as a test, and an example on which they disagree."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from hardphase.core.model import Model
from hardphase.core.validation import Bounds, Probability, Rng, coerce
from hardphase.methods.tables.hermite import hermite_means
from hardphase.theory.separability import separation

Source = Model | Callable[[np.random.Generator], Any]


@dataclass(frozen=True)
class Assessment:
    """How well a polynomial p tells a model from its null. Intervals hold at 95%.

    Attributes:
        advantage: gamma, the gap between the means of p over the larger standard deviation.
        goodness: beta, the power minus the false alarms of p's best threshold test. The threshold
            is chosen on one set of draws, and measured on another.
        rejects_above: Whether that test rejects when p exceeds `threshold`, or when it does not.
    """

    advantage: float
    advantage_interval: tuple[float, float]
    goodness: float
    goodness_interval: tuple[float, float]
    threshold: float
    rejects_above: bool


def assess_polynomial(
    model: Source,
    polynomial: Callable[..., float],
    *,
    null: Source | None = None,
    trials: int = 400,
    rng: Rng = None,
) -> Assessment:
    """Measure the advantage of `polynomial(data)`, and how good its best threshold test is.

    These are Definitions 1.2 and 1.3 of @diakonikolas2025. It draws
    `trials` fresh instances of the model and of its null, or of `null` if that is given.

    The result's `advantage` is the gap in means over the deviation, and its `goodness` the best
    threshold test's power minus its false alarms.
    """
    found = separation(model, polynomial, null=null, trials=trials, rng=rng)
    (null_seen, null_fresh), (seen, fresh) = (
        np.array_split(values, 2) for values in (found.null_values, found.planted_values)
    )
    levels = np.unique(np.concatenate([null_seen, seen]))
    levels = np.append(levels[:-1] / 2 + levels[1:] / 2, levels[-1])
    gaps = _share_above(seen, levels) - _share_above(null_seen, levels)
    best = np.abs(gaps).argmax()
    gap = _share_above(fresh, levels[best]) - _share_above(null_fresh, levels[best])
    goodness = float(gap if gaps[best] >= 0 else -gap)
    margin = math.sqrt(math.log(2 / 0.05) / len(fresh))  # Hoeffding's inequality
    interval = max(goodness - margin, -1.0), min(goodness + margin, 1.0)
    threshold, above = float(levels[best]), bool(gaps[best] >= 0)
    return Assessment(found.gap, found.gap_interval, goodness, interval, threshold, above)


def _share_above(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    return 1 - np.searchsorted(np.sort(values), levels, side="right") / len(values)


@dataclass(frozen=True)
class GapExample:
    """One sample: an atom at 0 (the null) or at `gap`, replaced by N(0, 1) with the chance `noise`.

    The test x > gap / 2 is nearly perfect, yet no polynomial of low degree has much advantage
    (Diakonikolas, Kane, Liu and Pittas 2025, Appendix B).
    """

    gap: float = 1e-3
    noise: float = 0.05

    def __post_init__(self) -> None:
        for name in ("gap", "noise"):
            object.__setattr__(self, name, coerce(name, getattr(self, name), Probability))

    def planted(self, rng: np.random.Generator) -> float:
        """Draw the sample under the alternative."""
        return rng.standard_normal() if rng.random() < self.noise else self.gap

    def null(self, rng: np.random.Generator) -> float:
        """Draw the sample under the null."""
        return rng.standard_normal() if rng.random() < self.noise else 0.0

    def advantage_bound(self, degree: int) -> float:
        """The largest gap in means, over the deviation under the null, at this degree."""
        degree = coerce("degree", degree, Annotated[int, Bounds(at_least=1, at_most=1000)])
        at_zero, at_gap = hermite_means(np.array([0, self.gap]), 0, degree)[1:].T
        kept = 1 - self.noise
        covariance = self.noise * (np.eye(degree) + kept * np.outer(at_zero, at_zero))
        shift = kept * (at_gap - at_zero)
        return math.sqrt(shift @ np.linalg.solve(covariance, shift))
