"""How well any statistic separates a model from its null, measured by simulation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hardphase.core.calling import call, name_of
from hardphase.core.charts import Chart, Curve
from hardphase.core.model import Model
from hardphase.core.validation import Bounds, Probability, Rng, coerce
from hardphase.errors import InputError

#: Means this many standard deviations apart count as strongly separated: by Cantelli's inequality
#: a threshold between them then errs at most one time in ten.
STRONG_GAP = 6.0
_RESAMPLES = 400


class RocCurve(NamedTuple):
    """The rates of false alarms and of detections, as the threshold falls."""

    false_alarms: np.ndarray
    power: np.ndarray

    @property
    def area(self) -> float:
        """The chance that a planted value exceeds a null one, with ties counted as half."""
        return float(np.trapezoid(self.power, self.false_alarms))


@dataclass(frozen=True, eq=False)
class Separation:
    """A statistic's values under both laws, and what they show.

    Attributes:
        verdict: `strong` if the gap is surely above 6, `weak` if it is surely above 0, else
            `none`. The terms are asymptotic: strong separation is a gap that grows without bound
            with n, weak separation one that stays away from 0, so compare several sizes.
        gap: |E_P f - E_Q f| over the larger of the two standard deviations.
        gap_interval: A bootstrap interval for the gap.
        auc: The area under the ROC curve of the test that rejects for large values.
        total_variation_bound: A lower confidence bound on the total variation between the laws.
    """

    verdict: str
    gap: float
    gap_interval: tuple[float, float]
    auc: float
    total_variation_bound: float
    roc: RocCurve = field(repr=False)
    null_values: np.ndarray = field(repr=False)
    planted_values: np.ndarray = field(repr=False)

    def chart(self) -> Chart:
        """The ROC curve, beside that of guessing."""
        curves = [
            Curve(*self.roc, f"area {self.auc:.3f}"),
            Curve([0, 1], [0, 1], "guessing", "dashed"),
        ]
        return Chart("ROC curve", "false alarms", "power", curves, x_limits=(0, 1))


def roc_curve(null_values: ArrayLike, planted_values: ArrayLike) -> RocCurve:
    """The ROC curve of the test that rejects when a statistic is large, from (0, 0) to (1, 1)."""
    samples = [
        np.sort(np.asarray(v, dtype=float), axis=None) for v in (null_values, planted_values)
    ]
    if any(not sample.size or np.isnan(sample).any() for sample in samples):
        raise InputError("An ROC curve needs values under both laws, without NaN.")
    thresholds = np.unique(np.concatenate(samples))[::-1]
    return RocCurve(*(np.append(0, 1 - np.searchsorted(s, thresholds) / len(s)) for s in samples))


def separation(
    model: Model | Callable[[np.random.Generator], Any],
    statistic: Callable[..., float],
    *,
    null: Model | Callable[[np.random.Generator], Any] | None = None,
    trials: int = 200,
    confidence: float = 0.95,
    rng: Rng = None,
) -> Separation:
    """Measure how well `statistic(data)` tells a model from its null, on `trials` draws of each.

    The statistic gets the public parameters that it names, and `rng`. `null` is another model to
    test against; either may be a function of a generator that returns data. The bound on total
    variation is the largest gap between the two empirical distribution functions, less the
    allowance of Dvoretzky, Kiefer and Wolfowitz for each.

    The verdict is `strong` if the gap is surely above 6, and `weak` if it is surely above 0. The
    result's `chart()` is the ROC curve.
    """
    if not callable(statistic):
        raise InputError("Call separation(model, statistic), with a function of the data second.")
    trials = coerce("trials", trials, Annotated[int, Bounds(at_least=20, at_most=10**7)])
    risk = 1 - coerce("confidence", confidence, Probability)
    generator = np.random.default_rng(rng)
    offered = (model.public() if isinstance(model, Model) else {}) | {"rng": generator}

    def values(draw: Callable[[np.random.Generator], Any]) -> np.ndarray:
        return np.array([_number(statistic, draw(generator), offered) for _ in range(trials)])

    if null is not None:
        null_values = values(_sampler(null))
    elif isinstance(model, Model):
        null_values = values(lambda rng: model.sample_null(rng).data)
    else:
        raise InputError("A model that is given as a function needs null= too.")
    return _assess(null_values, values(_sampler(model)), risk, generator)


def _sampler(model: Any) -> Callable[[np.random.Generator], Any]:
    if isinstance(model, Model):
        return lambda rng: model.sample(rng).data
    if not callable(model) or isinstance(model, type):
        raise InputError(
            "A model is an object such as hp.GaussianShift(mu=1), or a function of rng."
        )
    return model


def _number(statistic: Callable[..., float], data: Any, offered: dict[str, Any]) -> float:
    value = np.asarray(call(statistic, data, offered))
    if value.size != 1 or value.dtype.kind not in "biuf" or not np.isfinite(value).all():
        raise InputError(f"The statistic {name_of(statistic)} must return one finite number.")
    return float(value.item())


def _signed_gap(null: np.ndarray, planted: np.ndarray) -> float:
    difference, spread = planted.mean() - null.mean(), max(null.std(ddof=1), planted.std(ddof=1))
    # The floor keeps constant statistics finite, on values that were scaled to at most 1.
    return float(difference / max(spread, 1e-15))


def _assess(
    null: np.ndarray, planted: np.ndarray, risk: float, rng: np.random.Generator
) -> Separation:
    both = np.array([null, planted]) - null[0]
    both /= np.abs(both).max() or 1
    gap = _signed_gap(*both)
    resampled = [_signed_gap(*(rng.choice(v, len(v)) for v in both)) for _ in range(_RESAMPLES)]
    low, high = np.quantile(math.copysign(1, gap) * np.array(resampled), [risk / 2, 1 - risk / 2])
    roc = roc_curve(null, planted)
    allowance = 2 * math.sqrt(math.log(4 / risk) / (2 * len(null)))
    bound = max(float(np.abs(roc.power - roc.false_alarms).max()) - allowance, 0.0)
    verdict = "strong" if low > STRONG_GAP else "weak" if low > 0 else "none"
    interval = (max(float(low), 0.0), float(max(high, -low)))
    return Separation(verdict, abs(gap), interval, roc.area, bound, roc, null, planted)
