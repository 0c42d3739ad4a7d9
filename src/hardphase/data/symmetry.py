"""Comparing a dense matrix with its transpose, and making it equal to it."""

import numpy as np

from hardphase._runtime.jit import kernel

u32 = np.uint32

_ODD = u32(0x9E3779B1)
#: A row of a tile is long enough for the processor to read ahead.
_TILE = 256


def is_finite_and_symmetric(matrix: np.ndarray) -> bool:
    """For a square C-ordered array, by Freivalds's check on the entries' bits.

    Each row must have the checksum of its column, which takes one pass in the order of memory.
    Unequal entries upset two checksums of 32 bits, and escape about once in 10^9 matrices.
    """
    words = matrix.view(f"u{matrix.itemsize}")
    exponent = matrix.dtype.type(np.inf).view(words.dtype)
    weights = np.random.default_rng(0).integers(2**32, size=len(matrix), dtype=u32) | 1
    by_row, by_column = np.zeros((2, len(matrix)), u32)
    finite = _checksums(words, exponent, weights, by_row, by_column)
    return finite and np.array_equal(by_row, by_column)


@kernel
def _checksums(
    words: np.ndarray, exponent: int, weights: np.ndarray, by_row: np.ndarray, by_column: np.ndarray
) -> bool:
    """Add up the weighted words. False if an exponent is full, as in NaN and infinity."""
    for i in range(len(words)):
        weight, total, full = weights[i], u32(0), False
        for j in range(len(words)):
            full |= words[i, j] & exponent == exponent
            word = u32(words[i, j] + u32(words[i, j] >> u32(32)) * _ODD)
            # A product moves a difference only upwards, so the sign must also reach the low bits.
            word = u32(word ^ (word >> u32(16)) ^ (word >> u32(31)))
            total = u32(total + word * weights[j])
            by_column[j] += word * weight
        if full:
            return False
        by_row[i] = total
    return True


@kernel
def mirror_lower(matrix: np.ndarray) -> None:
    """Copy the lower triangle of a square array into the upper, in tiles that fit the cache."""
    n = len(matrix)
    for top in range(0, n, _TILE):
        for left in range(top, n, _TILE):
            for i in range(top, min(top + _TILE, n)):
                first = max(left, i + 1)
                row, column = matrix[i, first : left + _TILE], matrix[first : left + _TILE, i]
                for j in range(len(row)):
                    row[j] = column[j]
