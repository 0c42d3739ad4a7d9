"""The graph on each root's earlier neighbours, as a small bit matrix."""

import numpy as np
from numpy import uint32, uint64

from hardphase._runtime.bit_sets import empty_sets
from hardphase._runtime.jit import kernel
from hardphase.problems.clique.search.ordering import Ordering

_ONE = uint64(1)
#: A batch ends after about so many rows, or so much work.
_BATCH_ROWS, _BATCH_WORK = 2**12, 2**18


class Neighbourhoods:
    """Room for the matrices of a batch of roots, one below the other in `rows`.

    Row i of a matrix is the set of those j for which the root's earlier neighbours i and j are
    *not* adjacent, since colouring and propagation both ask for that. Bits past the last
    neighbour mean nothing.
    """

    def __init__(self, ordering: Ordering) -> None:
        self._ordering = ordering
        self.rows = empty_sets(_BATCH_ROWS + ordering.width + 128, ordering.width)
        self._bit_of = np.zeros(len(ordering.vertices), np.uint64)

    def pack(self, roots: np.ndarray, allowed: np.ndarray, size: int) -> tuple[np.ndarray, int]:
        """The first row of each of the first few roots, and the work.

        A root that is not allowed, or cannot beat `size`, gets no rows.
        """
        ordering, offsets = self._ordering, np.empty(min(len(roots), _BATCH_ROWS), np.int64)
        words = self.rows.view(np.uint64).reshape(len(self.rows), -1)
        count, work = _pack(
            ordering.starts, ordering.earlier, ordering.bounds, allowed, roots,
            offsets, words, self._bit_of, size,
        )  # fmt: skip
        return offsets[:count], work


@kernel(_nrt=False)
def _pack(
    starts: np.ndarray,
    earlier: np.ndarray,
    bounds: np.ndarray,
    allowed: np.ndarray,
    roots: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    bit_of: np.ndarray,
    size: int,
) -> tuple[int, int]:
    """Fill `rows` and `offsets`, and return the number of roots done and the work."""
    done = top = work = 0
    while done < len(offsets) and top < _BATCH_ROWS and work < _BATCH_WORK:
        root = roots[done]
        offsets[done] = top
        done += 1
        work += 2
        if bounds[root] <= size or not allowed[root]:
            continue
        begin, count = starts[root], starts[root + 1] - starts[root]
        bands = (count + 63) >> 6
        for i in range(count):
            bit_of[earlier[begin + i]] = _ONE << uint64(i & 63)
        for i in range(count):
            edge, stop = starts[earlier[begin + i]], starts[earlier[begin + i] + 1]
            work += stop - edge + bands
            # Both lists are sorted, so the neighbours that fall in one word come together.
            for word in range(bands):
                end = 64 * word + 63
                limit, bits = earlier[begin + (end if end < count else count - 1)], uint64(0)
                while edge < stop and earlier[uint64(edge)] <= limit:
                    bits |= bit_of[uint32(earlier[uint64(edge)])]
                    edge += 1
                rows[top + i, word] = ~bits
        for i in range(count):
            bit_of[earlier[begin + i]] = 0
        side = 2
        while side < count and side < 64:
            side *= 2
        for band in range(bands):
            for word in range(band + 1):
                _mirror(rows, top + 64 * band, word, top + 64 * word, band, side)
        top += count
    return done, work


@kernel(_nrt=False)
def _mirror(
    rows: np.ndarray, top: int, word: int, image_top: int, image_word: int, side: int
) -> None:
    """Intersect one square tile of bits with the transpose of another.

    It swaps ever smaller blocks across the diagonal, in the last 64 rows.
    """
    spare = len(rows) - 64
    for i in range(side):
        rows[spare + i, 0] = rows[top + i, word]
    half = side >> 1
    mask = (_ONE << uint64(half)) - _ONE
    while half:
        for pair in range(side >> 1):
            upper = uint64(spare + pair + (pair & -half))
            lower = upper + uint64(half)
            swap = (rows[upper, 0] >> uint64(half) ^ rows[lower, 0]) & mask
            rows[upper, 0] ^= swap << uint64(half)
            rows[lower, 0] ^= swap
        half >>= 1
        mask ^= mask << uint64(half)
    for i in range(side):
        rows[image_top + i, image_word] &= rows[spare + i, 0]
