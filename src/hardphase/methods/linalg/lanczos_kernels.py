"""The arithmetic of a Lanczos step, and a quick look at its progress."""

import math

import numpy as np

from hardphase._runtime.jit import kernel

#: Without `arcp`, since the reciprocal of a tiny scale overflows.
_SUMS = {"reassoc", "contract", "nsz"}


@kernel(fastmath=_SUMS)
def orthonormalise(
    basis: np.ndarray, size: int, sign: float, probe: np.ndarray, drift: float
) -> tuple[float, float, float, bool]:
    """Make row `size` a unit vector orthogonal to the rows before it, times `sign`, at any scale.

    An image lies along the last two rows, but for rounding errors that grow from step to step.
    `probe` is an irregular sum of all the rows, and they are passed over only if the image's
    cosine with it has reached `drift`, or nearly all of it has cancelled. Returns the image's
    length, its weight on the last row, the length of what was left, and whether that pass was made.
    """
    image, real = basis[size], basis.dtype.type
    scale = 0.0
    for j in range(len(image)):
        scale += abs(image[j]) * (1 / len(image))
    if not 0 < scale < math.inf:
        return scale, 0.0, 0.0, False
    # The least normal number; with `np.finfo`, loading this kernel would import scipy.linalg.
    unit = real(max(scale, 2.0**-126 if basis.itemsize == 4 else 2.0**-1022))
    for j in range(len(image)):
        image[j] /= unit
    weight = removed = left = 0.0
    for attempt in range(3):
        last, squares = _project_out(basis[0 if attempt else max(size - 2, 0) : size], image)
        weight, removed = weight + last, removed + squares
        left = along = 0.0
        for j in range(len(image)):
            left += np.float64(image[j]) * image[j]
            along += np.float64(image[j]) * probe[j]
        # One whole pass is enough, unless it cancels most of what was left.
        if left > squares if attempt else left > squares / 100 and left > (along / drift) ** 2:
            break
    factor = real(sign / math.sqrt(left) if left > 1e-60 else 0.0)
    share = real(1 + size * 0.6180339887 % 1)
    for j in range(len(image)):
        image[j] *= factor
        probe[j] += share * image[j]
    return unit * math.sqrt(removed + left), unit * weight, unit * math.sqrt(left), attempt > 0


@kernel(fastmath=_SUMS)
def _project_out(rows: np.ndarray, image: np.ndarray) -> tuple[float, float]:
    """Take out four rows at a time, while they are in the cache.

    Returns the last row's weight, and the sum of all weights' squares.
    """
    zero, last, squares = rows.dtype.type(0), 0.0, 0.0
    # A short first group repeats row 0 at the weight 0.
    for stop in range((len(rows) - 1) % 4 + 1, len(rows) + 1, 4):
        a, b = rows[max(stop - 4, 0)], rows[max(stop - 3, 0)]
        c, d = rows[max(stop - 2, 0)], rows[stop - 1]
        on_a = on_b = on_c = on_d = zero
        for j in range(len(image)):
            on_a += a[j] * image[j]
            on_b += b[j] * image[j]
            on_c += c[j] * image[j]
            on_d += d[j] * image[j]
        on_a = on_a if stop > 3 else zero
        on_b = on_b if stop > 2 else zero
        on_c = on_c if stop > 1 else zero
        for j in range(len(image)):
            image[j] -= on_a * a[j] + on_b * b[j] + on_c * c[j] + on_d * d[j]
        last = on_d
        squares += on_a * on_a + on_b * on_b + on_c * on_c + on_d * on_d
    return last, squares


def top_ritz_pair(projection: np.ndarray, size: int, kept: int) -> tuple[float, float]:
    """A tight upper bound on the top eigenvalue, and the size of its unit vector's last entry.

    Below the diagonal, column i holds one entry, in row max(i + 1, `kept`). Elimination therefore
    costs O(size), and serves bisection and then inverse iteration. Dropping those entries' signs
    changes only the vector's, and makes it positive.
    """
    return _top_pair(projection, kept, np.empty(size + 1), np.empty(size), np.ones(size + 1))


@kernel
def _top_pair(
    projection: np.ndarray, kept: int, pivots: np.ndarray, ratios: np.ndarray, vector: np.ndarray
) -> tuple[float, float]:
    size, low, width = len(ratios), -math.inf, 2.0**-1022
    for i in range(size):
        low = max(low, projection[i, i])
        width += 2 * abs(projection[max(i + 1, kept), i])
    high = low + width
    for _ in range(30):
        middle = low / 2 + high / 2
        if lies_above(middle, projection, kept, pivots, ratios):
            high = middle
        else:
            low = middle
    lies_above(high, projection, kept, pivots, ratios)
    for _ in range(2):
        for i in range(size):
            vector[max(i + 1, kept)] += ratios[i] * vector[i]
        vector[size] = squares = 0.0
        for i in range(size - 1, -1, -1):
            vector[i] = vector[i] * (width / pivots[i]) + ratios[i] * vector[max(i + 1, kept)]
            squares += vector[i] * vector[i]
    return high, vector[size - 1] / math.sqrt(squares)


@kernel
def lies_above(
    level: float, projection: np.ndarray, kept: int, pivots: np.ndarray, ratios: np.ndarray
) -> bool:
    """Whether level I - projection is positive definite. If so, its factors are filled in."""
    for i in range(len(pivots)):
        pivots[i] = level - projection[i, i]
    for i in range(len(ratios)):
        if not pivots[i] > 0:
            return False
        link = abs(projection[max(i + 1, kept), i])
        ratios[i] = link / pivots[i]
        pivots[max(i + 1, kept)] -= link * ratios[i]
    return True
