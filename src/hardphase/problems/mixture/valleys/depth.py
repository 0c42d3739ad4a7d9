"""The depth of a valley in a histogram, and the lines on which one is sought.

A valley is three windows in a row, of which the middle one is the thinnest. A law with one peak
has none. Its depth is the signed root of the likelihood ratio between the rates in the middle
window and in the poorer side, and so is in standard errors.
"""

import math

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase.methods.cluster.kmeans import squared_norms

BINS = 48
#: The widths of the windows, in bins.
SIDE, MIDDLES = 5, (5, 9)
#: The histogram of a line between two centres reaches this share of their distance past each.
OVERHANG = 0.75
#: A depth that a column of noise seldom has.
DEEP = 3.5


def between(places: np.ndarray) -> np.ndarray:
    """Places on a line with two centres at 0 and 1, as shares of its histogram's range."""
    return (places + OVERHANG) / (1 + 2 * OVERHANG)


def across(points: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Each column as a line, scaled so that these rows, but for their extremes, fill it."""
    ordered = np.sort(points[rows], axis=0)
    low, high = ordered[len(ordered) // 200], ordered[-1 - len(ordered) // 200]
    return (0.05 + 0.9 * (points - low) / np.where(high > low, high - low, 1)).T


def neighbours(centres: np.ndarray) -> np.ndarray:
    """The pairs i < j to both of which no third centre is nearer, as two rows. They link all."""
    apart = squared_norms(centres)[:, None] + squared_norms(centres) - 2 * centres @ centres.T
    detours = np.array([np.maximum(row, apart).min(axis=1) for row in apart])
    return np.array(np.nonzero(np.triu(apart <= detours + 1e-9 * apart.max(), 1)))


def whitener(points: np.ndarray, labels: np.ndarray, means: np.ndarray) -> np.ndarray:
    """A matrix that makes the covariance within the groups about the identity."""
    within = points - means[labels]
    scatter = within.T @ within + np.diag(squared_norms(within.T) / len(points) + 1e-12)
    return np.linalg.inv(np.linalg.cholesky(scatter / len(points))).T


def running_counts(lines: np.ndarray, half: np.ndarray) -> np.ndarray:
    """How many rows lie between 0 and each edge of a bin, as (2, lines, edges).

    The rows of `half` are counted in the first part, and the others in the second.
    """
    counts = np.zeros((2, len(lines), BINS + 1), np.int64)
    _count(np.ascontiguousarray(lines), half, counts)
    return counts.cumsum(axis=2)


@kernel
def _count(lines: np.ndarray, half: np.ndarray, counts: np.ndarray) -> None:
    for k in range(lines.shape[0]):
        for i in range(lines.shape[1]):
            place = lines[k, i]
            if 0 <= place < 1:
                counts[1 - half[i], k, 1 + np.int64(place * BINS)] += 1


@kernel
def best_valley(counts: np.ndarray, measured: np.ndarray) -> tuple[float, float]:
    """The score of the best valley in some running counts, and its depth in the `measured` ones.

    The score is the product of both sides' contrasts, the poorer one twice, so that a gap beside a
    large peak beats a ripple in a tail. The sides are measured a bin wider each way, since the
    fullest windows of a sample lie a little off its law's peaks.
    """
    best, depth = 0.0, 0.0
    for width in MIDDLES:
        for low in range(SIDE, BINS - SIDE - width + 1):
            high = low + width
            a, b = _fullest(counts, np.int64(0), low), _fullest(counts, high, np.int64(BINS))
            left = contrast(counts, a, a + SIDE, low, high)
            right = contrast(counts, b, b + SIDE, low, high)
            if min(left, right) > 0 and left * right * min(left, right) > best:
                best = left * right * min(left, right)
                left = contrast(measured, max(a - 1, 0), min(a + SIDE + 1, low), low, high)
                right = contrast(measured, max(b - 1, high), min(b + SIDE + 1, BINS), low, high)
                depth = max(min(left, right), 0.0)
    return best, depth


@kernel
def _fullest(counts: np.ndarray, first: int, last: int) -> int:
    """Where the fullest window of `SIDE` bins starts, among the bins `first:last`."""
    best, most = first, -1
    for start in range(first, last - SIDE + 1):
        if counts[start + SIDE] - counts[start] > most:
            best, most = start, counts[start + SIDE] - counts[start]
    return best


@kernel
def contrast(counts: np.ndarray, first: int, last: int, low: int, high: int) -> float:
    """By how many standard errors the bins `first:last` are fuller than the bins `low:high`."""
    side, middle = counts[last] - counts[first], counts[high] - counts[low]
    expected = (side + middle) * (last - first) / (last - first + high - low)
    ratio = side * math.log(side / expected) if side else 0.0
    ratio += middle * math.log(middle / (side + middle - expected)) if middle else 0.0
    return math.copysign(math.sqrt(2 * abs(ratio)), side - expected)


def deep_columns(points: np.ndarray) -> np.ndarray:
    """Which columns have a valley of their own."""
    counts = running_counts(across(points), np.ones(len(points), bool))[0]
    return np.array([best_valley(each, each)[1] > DEEP for each in counts])


def held_out(lines: np.ndarray, half: np.ndarray) -> float:
    """The depth, among the other rows, of the best valley among those of `half`."""
    found = map(best_valley, *running_counts(lines, half))
    return max(found, key=lambda valley: valley[0])[1]
