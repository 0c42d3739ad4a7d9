"""Compiled loops that round a matrix to small whole numbers, and multiply by it."""

import math

import numpy as np

from hardphase._runtime.jit import REORDER, kernel
from hardphase._runtime.lanes import greater, greatest, least, lesser, load

f32 = np.float32

#: Smaller shares of a vector's size are dropped, since subnormal numbers are slow.
_NEGLIGIBLE = 1e-20
_WIDTH = 32


@kernel
def _range_of(row: np.ndarray, count: int) -> tuple[float, float]:
    """Of the first `count` entries. The compiler does not vectorise a plain loop of min and max."""
    low = high = row[0]
    if count < _WIDTH:
        for j in range(count):
            low, high = min(low, row[j]), max(high, row[j])
        return low, high
    lows = highs = load(row, count - _WIDTH, _WIDTH)
    for j in range(0, count - _WIDTH, _WIDTH):
        lows, highs = lesser(lows, load(row, j, _WIDTH)), greater(highs, load(row, j, _WIDTH))
    return least(lows), greatest(highs)


@kernel(fastmath=REORDER | {"nnan"})
def round_rows(
    first: int,
    stop: int,
    matrix: np.ndarray,
    width: int,
    limit: int,
    entries: np.ndarray,
    starts: np.ndarray,
    summary: np.ndarray,
) -> None:
    """Round the first `width` entries of each row, or with 0 those below the diagonal.

    Also fill in each row's step, offset, largest entry, mean and deviation.
    """
    real, tiny = matrix.dtype.type, 2.0**-126 if matrix.itemsize == 4 else 2.0**-1022
    for i in range(first, stop):
        row, target = matrix[i], entries[starts[i] : starts[i + 1]]
        count = width or i
        low, high = _range_of(row, count)
        middle = real(low + (high / 2 - low / 2))
        step = max(max(high - middle, middle - low) / limit, tiny)
        gain, total, squares, kept = real(1 / step), real(0), real(0), real(0)
        for j in range(count):
            level = (row[j] - middle) * gain
            whole = np.rint(level)
            target[j] = np.int32(whole)
            total, squares, kept = total + level, squares + level * level, kept + whole
        padding = target[count:]
        for j in range(len(padding)):
            padding[j] = 0
        if count:
            mean, step = total / count, step if high > low else 0.0
            summary[0, i], summary[1, i] = step, middle + step * (mean - kept / count)
            summary[2, i], summary[3, i] = high, middle + step * mean
            summary[4, i] = step * math.sqrt(max(squares / count - mean * mean, 0))


@kernel
def pooled(means: np.ndarray, deviations: np.ndarray) -> tuple[float, float]:
    """The mean and deviation of a triangle, from those of its rows, at any scale."""
    n = len(means)
    share, anchor = 2 / max(n * (n - 1), 1), means[n - 1]
    shift = unit = squares = 0.0
    for i in range(1, n):
        shift += i * share * (means[i] - anchor)
        unit = max(unit, abs(means[i] - anchor), deviations[i])
    for i in range(1, n if unit else 0):
        squares += i * (((means[i] - anchor - shift) / unit) ** 2 + (deviations[i] / unit) ** 2)
    return anchor + shift, unit * math.sqrt(share * squares)


def at_unit_size(vector: np.ndarray, length: int) -> tuple[np.ndarray, float]:
    """The vector over its mean magnitude, as float32 padded to `length`, and that magnitude."""
    scaled = np.zeros(length, f32)
    return scaled, _scale_into(vector, scaled)


@kernel(fastmath=REORDER)
def _scale_into(vector: np.ndarray, scaled: np.ndarray) -> float:
    size = 0.0
    for i in range(len(vector)):
        size += abs(vector[i])
    size = max(size / len(vector), 1e-300)
    for i in range(len(vector)):
        entry = vector[i] / size
        scaled[i] = 0 if abs(entry) < _NEGLIGIBLE else entry
    return size


@kernel(fastmath=REORDER)
def multiply(
    first: int, stop: int, entries: np.ndarray, starts: np.ndarray, steps: np.ndarray, x: np.ndarray
) -> np.ndarray:
    """What these rows and their mirror images add to the product, four rows at a time."""
    y = np.zeros(len(x), f32)
    for i in range(first, stop, 4):
        a, b = entries[starts[i] : starts[i + 1]], entries[starts[i + 1] :]
        c, d = entries[starts[i + 2] :], entries[starts[i + 3] :]
        by_a, by_b = steps[i] * x[i], steps[i + 1] * x[i + 1]
        by_c, by_d = steps[i + 2] * x[i + 2], steps[i + 3] * x[i + 3]
        of_a = of_b = of_c = of_d = f32(0)
        for j in range(len(a)):
            p, q, r, s, entry = f32(a[j]), f32(b[j]), f32(c[j]), f32(d[j]), x[j]
            of_a, of_b = of_a + p * entry, of_b + q * entry
            of_c, of_d = of_c + r * entry, of_d + s * entry
            y[j] += p * by_a + q * by_b + r * by_c + s * by_d
        y[i] += steps[i] * of_a
        y[i + 1] += steps[i + 1] * of_b
        y[i + 2] += steps[i + 2] * of_c
        y[i + 3] += steps[i + 3] * of_d
    return y


@kernel
def restore(
    total: np.ndarray,
    unit: float,
    offsets: np.ndarray,
    diagonal: np.ndarray,
    vector: np.ndarray,
    product: np.ndarray,
) -> None:
    """Scale the whole numbers' product, and add those of the offsets and the diagonal."""
    before = after = 0.0
    for i in range(len(vector)):
        after += offsets[i] * vector[i]
    for i in range(len(vector)):
        after -= offsets[i] * vector[i]
        product[i] = unit * total[i] + offsets[i] * before + after + diagonal[i] * vector[i]
        before += vector[i]


@kernel(fastmath=REORDER)
def dot_rows(entries: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    """y = entries x, four rows at a time."""
    for i in range(0, len(entries), 4):
        of_a = of_b = of_c = of_d = f32(0)
        for j in range(len(x)):
            of_a, of_b = of_a + f32(entries[i, j]) * x[j], of_b + f32(entries[i + 1, j]) * x[j]
            of_c, of_d = of_c + f32(entries[i + 2, j]) * x[j], of_d + f32(entries[i + 3, j]) * x[j]
        y[i], y[i + 1], y[i + 2], y[i + 3] = of_a, of_b, of_c, of_d


@kernel(fastmath=REORDER)
def add_rows(entries: np.ndarray, y: np.ndarray, x: np.ndarray) -> None:
    """x += y entries, four rows at a time."""
    for i in range(0, len(entries), 4):
        a, b, c, d = entries[i], entries[i + 1], entries[i + 2], entries[i + 3]
        by_a, by_b, by_c, by_d = y[i], y[i + 1], y[i + 2], y[i + 3]
        for j in range(len(x)):
            x[j] += f32(a[j]) * by_a + f32(b[j]) * by_b + f32(c[j]) * by_c + f32(d[j]) * by_d
