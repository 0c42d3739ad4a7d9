"""A measured number with its error."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

_BLOCKS = 10
_BURN_IN, _LEAST_STEPS, MOST_STEPS = 10, 40, 640
#: Student's 97.5% point for the mean of that many blocks.
_QUANTILE = 2.26


class Measurement(NamedTuple):
    """A value, and the half-width of its 95% interval."""

    value: float
    error: float = 0.0

    @property
    def low(self) -> float:
        return self.value - self.error

    @property
    def high(self) -> float:
        return self.value + self.error

    def scaled(self, factor: float) -> "Measurement":
        return Measurement(self.value * factor, self.error * factor)

    def exp(self) -> "Measurement":
        return Measurement(1.0, self.error).scaled(math.exp(self.value))

    def within(self, low: float, high: float) -> "Measurement":
        """With the knowledge that the truth lies between two bounds.

        The interval is cut to them. If it misses them, the error grows to reach back to the value.
        """
        start, end = max(self.low, low), min(self.high, high)
        if start <= end:
            return Measurement((start + end) / 2, (end - start) / 2)
        nearest = min(max(self.value, low), high)
        return Measurement(nearest, abs(nearest - self.value) + self.error)


def mean_of(series: np.ndarray) -> Measurement:
    """The mean of a correlated series, with its error from the means of consecutive blocks."""
    means = [block.mean() for block in np.array_split(series, _BLOCKS)]
    return Measurement(
        float(series.mean()), float(_QUANTILE * np.std(means, ddof=1) / _BLOCKS**0.5)
    )


def controlled_mean(values: np.ndarray, controls: np.ndarray) -> float:
    """The mean of `values`, less its regression on the rows of `controls`, whose true mean is 0."""
    drifts = controls.mean(axis=1)
    centred = controls - drifts[:, None]
    return float(values.mean() - drifts @ np.linalg.lstsq(centred @ centred.T, centred @ values)[0])


def sampled(
    step: Callable[[], Sequence[float]],
    precision: float,
    most: int,
    estimate: Callable[[np.ndarray], Measurement],
) -> np.ndarray:
    """A row for each step after a burn-in, until their `estimate` is within `precision`.

    The number of steps is doubled up to `most`. The error is then whatever it is measured to be.
    """
    history = [step() for _ in range(_BURN_IN + min(_LEAST_STEPS, most))][_BURN_IN:]
    while len(history) < most and estimate(np.array(history)).error > precision:
        history += [step() for _ in range(min(len(history), most - len(history)))]
    return np.array(history)
