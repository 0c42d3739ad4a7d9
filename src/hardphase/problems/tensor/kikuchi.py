"""The Kikuchi hierarchy of spectral methods, whose lowest level is the unfolding."""

import math
from collections.abc import Iterator

import numpy as np

from hardphase._runtime.limits import Deadline, require_memory
from hardphase.core.calling import algorithm
from hardphase.core.channels import ChannelLike
from hardphase.core.results import Result, Status
from hardphase.core.validation import Count, Natural, Positive, Rng
from hardphase.errors import InputError
from hardphase.methods.linalg.eigenpairs import some_eigenpairs
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.problems.tensor.estimates import polished, standardised
from hardphase.problems.tensor.packed import SymmetricTensor, as_tensor, bands, subsets, unions

_MOST_PRODUCTS = 100
#: The entries of the unfolding between two looks at the clock.
_BAND = 2**20


@algorithm(as_tensor)
def kikuchi(
    tensor: SymmetricTensor,
    *,
    level: Count | None = None,
    channel: ChannelLike | None = None,
    steps: Natural = 50,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """The top eigenvector of the Kikuchi matrix on sets of `level` indices (@wein2019).

    Its entry for two sets is the tensor's at their symmetric difference, if that has p indices. At
    an odd order the columns are sets of one more index, and the top singular vector is taken. Each
    level, from p // 2 on, needs a smaller snr and costs n times more: a product takes about
    n^(level + p / 2). The default is p // 2 + 1. Up to `steps` of power iteration follow.
    """
    deadline, data = Deadline(time_limit), standardised(tensor, channel)
    level = level or min(data.order // 2 + 1, data.n - (data.order + 1) // 2)
    vector, status = kikuchi_direction(data, level, np.random.default_rng(rng), deadline)
    return polished(data, vector, status, steps, deadline)


def kikuchi_direction(
    tensor: SymmetricTensor, level: int, rng: np.random.Generator, deadline: Deadline
) -> tuple[np.ndarray, Status]:
    """The estimate of x that the top eigenvector votes for."""
    n, p = tensor.n, tensor.order
    if not p // 2 <= level <= n - (p + 1) // 2:
        raise InputError(f"level must be from {p // 2} to {n - (p + 1) // 2}, not {level}.")
    matrix = KikuchiMatrix(tensor, level, deadline)
    top = lanczos(
        matrix, rng=rng, tolerance=matrix.tolerance, max_steps=_MOST_PRODUCTS, deadline=deadline
    )
    # The vector is near x^S over the sets S, so that its entries for R + {i} are near x^R x_i.
    votes = np.append(top.vector, 0)[unions(n, subsets(n, 1), subsets(n, level - 1))]
    if level == 1:
        return votes[:, 0].astype(float), top.status
    return some_eigenpairs((votes @ votes.T).astype(float), n - 1, n)[1][:, 0], top.status


class KikuchiMatrix:
    """K, or at an odd order K K^T, known through its products.

    A row's set and a column's are R + A and R + B, for the shared R. So a product gathers the
    vector by (A, R), multiplies by the unfolding from A to B, and adds up by (B, R). It goes band
    by band of B. One that the deadline cuts short is zero, which leaves Lanczos its earlier steps.
    """

    dtype = np.dtype(np.float32)

    def __init__(self, tensor: SymmetricTensor, level: int, deadline: Deadline) -> None:
        n, half, self._odd = tensor.n, tensor.order // 2, tensor.order % 2
        rows, columns = math.comb(n, level), math.comb(n, level + self._odd)
        table = math.comb(n, half + self._odd) * math.comb(n, level - half)
        size = 40 * table + 300 * rows + 4 * math.comb(n, half) * math.comb(n, half + self._odd)
        require_memory(size, f"The Kikuchi matrix of level {level}", "Choose a lower one.")
        left, right, shared = (subsets(n, size) for size in (half, half + self._odd, level - half))
        # Place 0 of a vector stands for sets that meet.
        self._rows, self._deadline = unions(n, left, shared) + 1, deadline
        self._bands = [
            (tensor.unfolded(right[band], left, disjoint=True), unions(n, right[band], shared) + 1)
            for band in bands(len(right), max(len(left), len(shared)), _BAND)
            if not deadline.passed
        ]
        self.shape, self._columns = (rows, rows), columns
        # The bulk of K K^T is narrow beside its centre, and Lanczos's tolerance is relative.
        self.tolerance = 0.01 * math.sqrt(rows / columns)

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        gathered = np.append(0, vector).astype(np.float32)[self._rows]
        image: np.ndarray = np.zeros(self._columns + 1, np.float32)
        for unfolding, columns in self._in_time():
            np.add.at(image, columns.ravel(), (unfolding @ gathered).ravel())
        if self._odd:
            image[0], back = 0, np.zeros_like(gathered)
            for unfolding, columns in self._in_time():
                back += unfolding.T @ image[columns]
            image = np.bincount(self._rows.ravel(), back.ravel(), len(vector) + 1)
        return image[1:] * (not self._deadline.passed)

    def _in_time(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return (band for band in self._bands if not self._deadline.passed)
