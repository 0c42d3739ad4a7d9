"""A symmetric tensor that stores each distinct entry once, in about n^p / p! numbers."""

import functools
import math
from typing import Any

import numpy as np
import scipy

from hardphase._runtime.limits import require_memory
from hardphase.data.objects import plain
from hardphase.errors import InputError
from hardphase.problems.tensor import kernels

HIGHEST_ORDER = 8
_PAIRS_AT_ONCE = 2**17


def multisets(n: int, size: int) -> np.ndarray:
    """All rows i_1 <= ... <= i_size below n, with i_1 changing fastest."""
    rows = np.zeros((1, 0), np.int32)
    for width in range(size):
        counts = [math.comb(top + width, width) for top in range(n)]
        lower = np.concatenate([rows[:count] for count in counts])
        rows = np.column_stack([lower, np.repeat(np.arange(n, dtype=np.int32), counts)])
    return rows


def subsets(n: int, size: int) -> np.ndarray:
    """All rows i_1 < ... < i_size below n, in the same order."""
    return multisets(n - size + 1, size) + np.arange(size, dtype=np.int32)


def _rank_terms(n: int, size: int, repeating: bool) -> np.ndarray:
    """A row's place in its list is the sum of these terms over its indices."""
    places = np.arange(size)[:, None]
    return np.rint(scipy.special.comb(np.arange(n) + repeating * places, places + 1)).astype(int)


def unions(n: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The place among `subsets` of each pair's union; -1 if the two meet."""
    terms = _rank_terms(n, left.shape[1] + right.shape[1], repeating=False)
    return kernels.merged_ranks(left, right, terms, True)


def packed_size(n: int, order: int) -> int:
    return math.comb(n + order - 1, order)


class SymmetricTensor:
    """The `entries` with i_1 <= ... <= i_p, with i_1 changing fastest. `np.asarray` unpacks it.

    `tensor @ x` sums Y x ... x over all sets of p - 1 other indices, at one pass over the entries.
    """

    def __init__(self, n: int, order: int, entries: np.ndarray) -> None:
        self.n, self.order, self.entries = n, order, entries
        self.shape, self.dtype = (n,) * order, entries.dtype

    def __len__(self) -> int:
        return self.n

    def __repr__(self) -> str:
        return f"SymmetricTensor(n={self.n}, order={self.order}, entries={self.entries!r})"

    @functools.cached_property
    def heads(self) -> np.ndarray:
        return multisets(self.n, self.order - 1)

    def repeats(self) -> np.ndarray:
        """For each entry, p! over its number of places: its noise's variance once symmetrised."""
        out = np.empty(len(self.entries), np.float32)
        kernels.repeats(self.heads, out)
        return out

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        if np.shape(vector) != (self.n,):
            raise InputError(f"Cannot contract a tensor of side {self.n} with {np.shape(vector)}.")
        size = float(np.abs(vector).max()) or 1.0
        # Scaled to unit size and rounded, no product underflows in float32, which would be slow.
        unit = np.round(np.divide(vector, size), 7).astype(np.float32)
        gradient = kernels.contract(self.heads, self.entries, unit)
        return size ** (self.order - 1) * gradient.astype(float)

    def positions(self, left: np.ndarray, right: np.ndarray, disjoint: bool = False) -> np.ndarray:
        """Where each pair of sorted rows of indices is stored; with `disjoint`, -1 if they meet."""
        return kernels.merged_ranks(left, right, self._terms, disjoint)

    @functools.cached_property
    def _terms(self) -> np.ndarray:
        return _rank_terms(self.n, self.order, repeating=True)

    def unfolded(self, left: np.ndarray, right: np.ndarray, disjoint: bool = False) -> np.ndarray:
        """The entries for each pair of sorted rows of indices; with `disjoint`, 0 if they meet."""
        require_memory(self.dtype.itemsize * len(left) * len(right), "This tensor, unfolded,")
        matrix = np.empty((len(left), len(right)), self.dtype)
        for band in bands(len(left), len(right)):
            positions = self.positions(left[band], right, disjoint)
            np.multiply(self.entries[positions], positions >= 0, out=matrix[band])
        return matrix

    def __array__(self, dtype: Any = None, copy: object = None) -> np.ndarray:
        require_memory(
            self.dtype.itemsize * self.n**self.order, "This tensor, written out in full,"
        )
        return np.asarray(self.unfolded(*_all_indices(self.shape)).reshape(self.shape), dtype)


def bands(rows: int, width: int, pairs: int = _PAIRS_AT_ONCE) -> list[slice]:
    height = max(pairs // width, 1)
    return [slice(top, top + height) for top in range(0, rows, height)]


def _all_indices(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Every tuple of the first half of the indices, and of the second, each sorted."""
    half = len(shape) // 2
    left, right = (
        np.ascontiguousarray(np.sort(np.indices(part, np.int32).reshape(len(part), -1).T, axis=1))
        for part in (shape[:half], shape[half:])
    )
    return left, right


def as_tensor(data: Any) -> SymmetricTensor:
    """A packed tensor as it is; an array of equal sides is averaged over its axes' permutations."""
    if isinstance(data, SymmetricTensor):
        return data
    try:
        array = np.asarray(plain(data))
    except ValueError:
        raise InputError("The tensor must be an array of numbers.") from None
    if array.dtype.kind not in "biuf" or not 3 <= array.ndim <= HIGHEST_ORDER:
        raise InputError(
            f"The tensor must be an array of real numbers with 3 to {HIGHEST_ORDER} axes, not "
            f"{array.ndim} of {array.dtype}. For a matrix, use the problem spiked."
        )
    if len(set(array.shape)) > 1 or len(array) < array.ndim:
        raise InputError(
            f"The tensor needs equal sides of {array.ndim} or more, not {array.shape}."
        )
    n, order = len(array), array.ndim
    tensor = SymmetricTensor(n, order, np.zeros(packed_size(n, order)))
    left, right = _all_indices(array.shape)
    flat = array.reshape(len(left), -1)
    for band in bands(*flat.shape):
        np.add.at(
            tensor.entries,
            tensor.positions(left[band], right).ravel(),
            flat[band].ravel().astype(float),
        )
    tensor.entries *= tensor.repeats()
    tensor.entries /= math.factorial(order)
    return tensor
