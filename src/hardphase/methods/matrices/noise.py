"""Noise in a symmetric matrix that is heavy-tailed, or louder in some rows than in others."""

import math
from dataclasses import dataclass

import numpy as np

from hardphase._runtime.limits import require_memory
from hardphase._runtime.threads import in_parallel
from hardphase.data.symmetry import mirror_lower
from hardphase.methods.ensembles.stream import new_stream
from hardphase.methods.linalg.bands import over_triangle
from hardphase.methods.matrices import noise_kernels as kernels

#: Entries beyond this many deviations do not count further towards a row's scale.
HUBER_LEVEL = 3.0
#: A round corrects a row's scale by a factor of 2.4 at most, so these reach a factor of 1e15.
BALANCING_ROUNDS = 40
#: A row with few entries off the offset never reaches the others' level, and stops here.
LARGEST_SCALE = 1e8
#: A matrix is sparse if no more than this share of its entries differ from the median.
SPARSE_SHARE = 0.5
#: The final clipping may let the tails add this much to the variance.
TAIL_SHARE = 0.1
_ENTRIES_PER_TASK = 2**20


@dataclass(frozen=True, eq=False)
class Equalised:
    """About s_i s_j (Y_ij - offset), clipped, as float32 with zero diagonal and unit variance."""

    matrix: np.ndarray
    scales: np.ndarray
    offset: float


def equalise(matrix: np.ndarray) -> Equalised:
    """Centre a dense symmetric matrix, give all rows the same noise level, and clip its tails.

    The offset and the scales are Huber estimates, found by Sinkhorn's balancing. Scales and the
    clipping level depend only on the magnitudes |Y_ij - offset|. The cost is O(n^2).
    """
    n = len(matrix)
    require_memory(24 * n * n, "Equalising the noise")
    varying = varying_rows(matrix)
    if varying.all():
        return _equalise(matrix)
    # A constant row has no noise to scale, and scaling it up would make a pattern of its offset.
    entries, scales = np.zeros((n, n), dtype=np.float32), np.ones(n)
    if varying.sum() < 2:
        return Equalised(entries, scales, float(matrix[0, -1]))
    block = np.ix_(varying, varying)
    inner = _equalise(matrix[block])
    entries[block] = inner.matrix
    scales[varying], scales[~varying] = inner.scales, np.median(inner.scales)
    return Equalised(entries, scales, inner.offset)


def varying_rows(matrix: np.ndarray) -> np.ndarray:
    """Which rows hold two different values off the diagonal."""
    rows = np.arange(len(matrix))
    neighbours = matrix[rows, rows - 1]
    # Two entries settle most rows.
    varying = neighbours != matrix[rows, (rows + 1) % len(rows)]
    doubtful = rows[~varying]
    differs = matrix[doubtful] != neighbours[doubtful, None]
    differs[np.arange(len(doubtful)), doubtful] = False
    varying[doubtful] = differs.any(axis=1)
    return varying


def _equalise(matrix: np.ndarray) -> Equalised:
    n = len(matrix)
    entries, offset, unit = _near_unit_size(matrix)
    if unit == 0:
        return Equalised(entries, np.ones(n), offset)
    # In a sparse matrix, a row's few entries say little about its scale.
    sparse = np.count_nonzero(entries != 0) < SPARSE_SHARE * entries.size
    centre, scales = (0.0, np.ones(n)) if sparse else _balance(entries)
    kernels.rescale(entries, centre, scales.astype(np.float32))
    level = _level_for_wild_tails(entries) or _clipping_level(entries)
    np.clip(entries, -level, level, out=entries)
    _remove_trend(entries, scales)
    deviation = math.sqrt(np.einsum("ij,ij->i", entries, entries).mean(dtype=float) / (n - 1))
    entries /= np.float32(deviation or 1)
    return Equalised(
        entries, scales * math.sqrt(1 / (deviation or 1) / unit), offset + centre * unit
    )


def _near_unit_size(matrix: np.ndarray) -> tuple[np.ndarray, float, float]:
    """(Y - median) / typical size as float32, with those two numbers."""
    n = len(matrix)
    rows = np.arange(0, n, 1 + n // 64)
    sample = matrix[rows][rows[:, None] != np.arange(n)].astype(float)
    offset = float(np.median(sample)) if sample.size else 0.0
    entries = matrix - matrix.dtype.type(offset)
    np.fill_diagonal(entries, 0)
    sizes = np.abs(sample - offset)
    unit = float(np.median(sizes[sizes > 0]) if sizes.any() else np.abs(entries).max())
    with np.errstate(over="ignore"):
        entries /= unit or 1
    return np.clip(entries, -1e12, 1e12, out=entries).astype(np.float32, copy=False), offset, unit


def _balance(entries: np.ndarray) -> tuple[float, np.ndarray]:
    n = len(entries)
    centre, scales = 0.0, np.ones(n)
    for _ in range(BALANCING_ROUNDS):
        arguments = entries, centre, scales.astype(np.float32), HUBER_LEVEL
        sums = np.sum(over_triangle(kernels.clipped_moments, n, *arguments), axis=0)
        squares, centre = sums[:n] / (n - 1), centre + sums[n] / sums[n + 1]
        # A row that is silent so far gains at most a factor of ten a round.
        loudness = np.log(np.maximum(squares, 1e-2))
        # A common factor acts on both ends of an entry, and so needs half the correction.
        scales *= np.exp(-0.4 * (loudness - loudness.mean()) - 0.25 * loudness.mean())
        capped = scales > LARGEST_SCALE
        scales[capped] = LARGEST_SCALE
        if np.abs(loudness[~capped]).max(initial=0) < 0.02:
            break
    return centre, scales


def _level_for_wild_tails(entries: np.ndarray) -> float | None:
    """Twice the median magnitude, if clipping there triples a weak signal's power, as in Cauchy
    noise. A median near 0 marks a sparse matrix instead."""
    sizes = np.abs(entries[:: 1 + len(entries) // 64]).astype(float)
    low = 2 * float(np.median(sizes))

    def power(level: float) -> float:
        return float(np.mean(sizes < level) ** 2 / np.mean(np.minimum(sizes, level) ** 2))

    return low if low > 0.1 and power(low) > 3 * power(HUBER_LEVEL) else None


def _clipping_level(entries: np.ndarray) -> float:
    """As high as the tails allow, since a sparse signal lies in a few large entries.

    It stays below sqrt(n) / 2, half the size at which one entry makes an eigenvalue of its own.
    """
    tail = np.abs(entries[(entries > HUBER_LEVEL) | (entries < -HUBER_LEVEL)]).astype(float)
    level = HUBER_LEVEL
    while (higher := 1.25 * level) <= math.sqrt(len(entries)) / 2:
        if (np.minimum(tail, higher) ** 2 - HUBER_LEVEL**2).sum() > TAIL_SHARE * entries.size:
            break
        level = higher
    return level


def _remove_trend(entries: np.ndarray, scales: np.ndarray) -> None:
    """Regress out a + b s_i s_j, the mean that centring and clipping leave in skewed noise."""
    basis = np.stack([np.ones_like(scales), scales / scales.max()]).astype(np.float32)
    exact = basis.astype(float)
    gram = (exact @ exact.T) ** 2 - exact**2 @ exact.T**2
    moments = np.einsum("ai,ai->a", exact, basis @ entries)
    constant, slope = np.linalg.lstsq(gram, moments, rcond=1e-6)[0]
    kernels.subtract_trend(entries, constant, slope, basis[1])


def flip_signs(matrix: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The matrix with a random sign on each pair, which keeps every magnitude in its place."""
    n, flipped = len(matrix), np.empty_like(matrix)
    keys, step = rng.integers(1 << 32, size=(2, n), dtype=np.uint32), 1 + _ENTRIES_PER_TASK // n
    in_parallel(
        lambda top: kernels.flip_into(matrix, keys, flipped, top, min(top + step, n)),
        range(0, n, step),
    )
    return flipped


def shuffle_pairs(matrix: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The entries off the diagonal in a random order, which keeps their law, skew included."""
    shuffled = np.empty(matrix.shape, matrix.dtype)
    kernels.shuffle_into(matrix, new_stream(rng)[0], shuffled)
    mirror_lower(shuffled)
    return shuffled
