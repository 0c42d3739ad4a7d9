"""Scores for the rows of a hidden set S in a dense symmetric matrix Y = mean 1_S 1_S^T + noise.

The noise may have any level and any common offset: both are read from the matrix.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from hardphase._runtime.jit import REORDER, kernel
from hardphase._runtime.limits import Deadline
from hardphase.core.results import Status, as_subset
from hardphase.data.operator import DenseOperator
from hardphase.errors import InputError
from hardphase.methods.amp.symmetric import pass_messages
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.methods.linalg.products import Standardised

SHIFT_STEPS = 200
#: Only the order of the eigenvector's largest entries is used, and they are cleaned up.
SPECTRAL_TOLERANCE = 5e-3


def row_sum_scores(matrix: np.ndarray) -> np.ndarray:
    """The sum of each row."""
    return (DenseOperator(matrix) @ np.ones(len(matrix))).astype(float)


def spectral_scores(
    data: Standardised, rng: np.random.Generator, deadline: Deadline | None = None
) -> tuple[np.ndarray, Status]:
    """The top eigenvector of the centred matrix, with most of its weight on the positive side."""
    top = lanczos(
        data.operator, rng=rng, tolerance=SPECTRAL_TOLERANCE, max_steps=300, deadline=deadline
    )
    vector = top.vector.astype(float)
    return vector if vector @ np.abs(vector) >= 0 else -vector, top.status


def amp_scores(
    data: Standardised,
    k: float,
    *,
    mean: float | None = None,
    start: ArrayLike | None = None,
    max_steps: int = 60,
    deadline: Deadline | None = None,
) -> tuple[np.ndarray, Status]:
    """Each row's log-odds of being in S, by AMP from the uniform start or from the rows `start`.

    With Y standardised and m the mean in those units, a step is h = Y p - b p_old with the Onsager
    coefficient b = m sum p (1 - p), and then p = logistic(m h + c), with c such that sum p = k. An
    unknown m is learned by EM, and kept above sqrt(n / e) / k, below which AMP finds nothing
    (@hajek2018). A step costs O(n^2).
    """
    n = len(data.matrix)
    if not 0 < k < n:
        return np.zeros(n), "ok"
    denoiser = _SupportDenoiser(n, k, None if mean is None else lift_of(data, mean))
    first = first_beliefs(n, k, start)
    end = pass_messages(
        data.operator, denoiser, first, max_steps=max_steps, tolerance=1e-2, deadline=deadline
    )
    return denoiser.log_odds, end.status


def lift_of(data: Standardised, mean: float) -> float:
    """A mean in deviations of the entries. None of n^2 entries can be over n deviations out."""
    return min(mean / (data.moments[1] or 1), len(data.matrix))


def first_beliefs(n: int, k: float, rows: ArrayLike | None) -> np.ndarray:
    """Each row's probability of membership: 1 for the given rows, or else k / n for all."""
    if rows is None:
        return np.full(n, k / n)
    try:
        members = as_subset(rows, n)
    except InputError:
        members = np.empty(0, dtype=int)
    if not len(members):
        raise InputError(
            f"start must list row numbers from 0 to {n - 1}. Only a study can start at 'planted'."
        )
    return np.bincount(members, minlength=n).astype(float)


class _SupportDenoiser:
    def __init__(self, n: int, k: float, strength: float | None) -> None:
        self._k = float(k)
        self._weakest = math.sqrt(n / math.e) / k if strength is None else None
        self._strength = math.sqrt(n) / k if strength is None else strength
        self.log_odds = np.zeros(n)

    def __call__(self, field: np.ndarray, old: np.ndarray, step: int) -> tuple[np.ndarray, float]:
        field, k = np.asarray(field, dtype=float), self._k
        self.log_odds, members, variance = with_expected_size(self._strength * field, k)
        onsager = self._strength * variance
        if self._weakest is not None:
            # A member's field exceeds the others' by the strength times sum p_old^2.
            lift = members @ (field - field.sum() / len(field)) / (k * (1 - k / len(field)))
            self._strength = max(lift / (old @ old), self._weakest)
        return members, onsager


def with_expected_size(evidence: np.ndarray, k: float) -> tuple[np.ndarray, np.ndarray, float]:
    """Log-odds shifted so that their probabilities p add up to k, those p, and sum p (1 - p)."""
    log_odds, probabilities = np.empty((2, len(evidence)))
    return log_odds, probabilities, _shift(evidence, k, log_odds, probabilities)


@kernel(fastmath=REORDER)
def _shift(evidence: np.ndarray, k: float, against: np.ndarray, probabilities: np.ndarray) -> float:
    """`against` holds the odds against each row, and in the end its shifted log-odds.

    Newton's steps on the log of sum p take a few passes, which share their exponentials while
    the shift moves little. One that leaves the bracket gives way to bisection.
    """
    even = math.log(k / (len(evidence) - k))
    low, high = np.inf, -np.inf
    for value in evidence:
        low, high = min(low, even - value - 1), max(high, even - value + 1)
    shift, anchor = min(max(even, low), high), np.inf
    for _ in range(SHIFT_STEPS):
        if abs(shift - anchor) > 100:
            anchor = shift
            for i in range(len(evidence)):
                against[i] = math.exp(min(max(-evidence[i] - anchor, -200.0), 200.0))
        factor, total, squares, used = math.exp(anchor - shift), 0.0, 0.0, shift
        for i in range(len(evidence)):
            probabilities[i] = 1 / (1 + factor * against[i])
            total, squares = total + probabilities[i], squares + probabilities[i] ** 2
        excess, slope = math.log(total / k), 1 - squares / total
        low, high = (low, shift) if excess > 0 else (shift, high)
        if min(abs(excess), high - low) < 1e-4:
            break
        newton = shift - excess / max(slope, 1e-12)
        shift = newton if low < newton < high else (low + high) / 2
    for i in range(len(evidence)):
        against[i] = evidence[i] + used
    return total - squares
