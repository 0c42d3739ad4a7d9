"""The noise level of a dense symmetric matrix, before and after a signal is taken out."""

import math

import numpy as np
import scipy

from hardphase._runtime.jit import REORDER, kernel
from hardphase.methods.linalg.bands import over_triangle

#: The mean and standard deviation off the diagonal, which spare a callee its own pass.
Moments = tuple[float, float]

#: Noise below this share of the signal is lost in rounding.
QUIETEST = 1e-7
#: The chance that equal noise has a row that is taken for a loud one.
LOUD_BY_CHANCE = 1e-3


def off_diagonal_moments(matrix: np.ndarray) -> Moments:
    """The mean and standard deviation of the entries off the diagonal, at any scale."""
    n = len(matrix)
    if n < 2:
        return 0.0, 0.0
    anchor, pairs = float(matrix[1, 0]), n * (n - 1) / 2
    # The first unit serves unless the squares overflow or underflow.
    for unit in (1.0, 2.0**600, 2.0**-600):
        sums = over_triangle(_power_sums, n, matrix, anchor, 1 / unit)
        shift, square = (sum(column) / pairs for column in zip(*sums, strict=True))
        if 1e-280 < square < math.inf:
            return anchor + unit * shift, unit * math.sqrt(max(square - shift**2, 0))
    return anchor, 0.0


@kernel(fastmath=REORDER)
def _power_sums(
    first: int, stop: int, matrix: np.ndarray, anchor: float, gain: float
) -> tuple[float, float]:
    total = squares = 0.0
    for i in range(first, stop):
        for j in range(i):
            excess = _scaled(matrix[i, j], anchor, gain)
            total, squares = total + excess, squares + excess * excess
    return total, squares


@kernel(fastmath=False)
def _scaled(entry: float, anchor: float, gain: float) -> float:
    """Apart, so that the compiler does not put off the scaling until after the squares."""
    return (entry - anchor) * gain


def residual_noise(
    matrix: np.ndarray,
    values: np.ndarray,
    vectors: np.ndarray,
    moments: Moments | None = None,
    *,
    negligible: float = 0.1,
) -> tuple[float, bool]:
    """The level of Y - sum of value v v^T off the diagonal, with 1 for GOE(n), and whether that
    noise has heavier tails or less equal rows than the GOE's. The v are the columns of `vectors`.

    Noise with at most the `negligible` share of the entries' variance counts as regular.
    """
    (n, rank), real = vectors.shape, matrix.dtype
    mean, deviation = moments or off_diagonal_moments(matrix)
    unit = math.hypot(mean, deviation) or float(np.abs(values).max())
    if unit == 0:
        return 1.0, False
    unit, rows = max(unit, float(np.finfo(real).tiny)), np.array(vectors.T, real, order="C")

    def band_sums(first: int, stop: int) -> tuple[np.ndarray, float]:
        squares, signal = np.zeros((2, n), real)
        fourth = _residual_sums(first, stop, matrix, 1 / unit, values / unit, rows, signal, squares)
        return squares.astype(float), fourth

    parts = over_triangle(band_sums, n)
    squares, fourth = (np.sum(column, axis=0) for column in zip(*parts, strict=True))
    total, entries = squares.sum(), n * (n - 1)
    residual_dof = max(entries - rank * (2 * n - rank - 1), 1)
    level = max(unit * math.sqrt(n * total / residual_dof), QUIETEST * float(np.abs(values).max()))
    if total <= negligible * entries * (deviation / unit) ** 2 or deviation == 0:
        return level, False
    kurtosis = entries * fourth / total**2
    # Under equal noise, a row's variance over the mean is about a chi-square over its dof.
    variances, dof = squares / squares.mean(), 2 * (n - 1) / max(kurtosis - 1, 2)
    loudest = max(scipy.special.chdtri(dof, LOUD_BY_CHANCE / n) / dof, 1.2)
    unequal = np.var(variances) > 4 / n + 0.01 or variances.max() > loudest
    return level, bool(kurtosis > 4 + 40 / n or unequal)


@kernel(fastmath=REORDER)
def _residual_sums(
    first: int,
    stop: int,
    matrix: np.ndarray,
    gain: float,
    values: np.ndarray,
    vectors: np.ndarray,
    signal: np.ndarray,
    squares: np.ndarray,
) -> float:
    """For R = gain Y - sum of value v v^T over the rows v of `vectors`: add these rows and their
    mirror images to each row's `squares` of R off the diagonal, and give their sum of R^4."""
    real, fourth = matrix.dtype.type, 0.0
    for i in range(first, stop):
        for spike in range(1, len(values)):
            weight, carried = real(values[spike] * vectors[spike, i]), real(spike > 1)
            for j in range(i):
                signal[j] = carried * signal[j] + weight * vectors[spike, j]
        weight, own, own_fourth = real(values[0] * vectors[0, i]), real(0), real(0)
        for j in range(i):
            residual = matrix[i, j] * real(gain) - signal[j] - weight * vectors[0, j]
            square = residual * residual
            own, own_fourth = own + square, own_fourth + square * square
            squares[j] += square
        squares[i] += own
        fourth += 2 * own_fourth
    return fourth
