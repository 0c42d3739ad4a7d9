"""The p-spin Hamiltonian H(x) = <Y, x^(tensor p)> / n^((p + 1) / 2)."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hardphase.core.calling import algorithm
from hardphase.core.results import as_values
from hardphase.errors import InputError
from hardphase.methods.linalg.precise import bands, precise_product
from hardphase.methods.overlap_gap.corners import rotate

LARGEST = np.float64(1e250)


def as_tensor(data: object) -> np.ndarray:
    """A finite C-ordered float array with at least two axes, all of one length."""
    try:
        tensor = np.asarray(data)
    except ValueError as error:
        raise InputError("The tensor must have the same length along every axis.") from error
    if tensor.dtype.kind not in "biuf":
        raise InputError(f"The tensor must be an array of real numbers, not of {tensor.dtype}.")
    if tensor.ndim < 2 or len(set(tensor.shape)) != 1 or not tensor.size:
        raise InputError(f"The tensor must have a shape such as (n, n, n), not {tensor.shape}.")
    tensor = np.ascontiguousarray(tensor, np.float32 if tensor.dtype == np.float32 else np.float64)
    pieces = (tensor[band] for band in bands(tensor))
    if not all(-LARGEST < piece.min() <= piece.max() < LARGEST for piece in pieces):
        raise InputError("The tensor holds NaN, infinity or entries too large to add up.")
    return tensor


def on_sphere(vector: np.ndarray) -> np.ndarray:
    """`vector` rescaled to length sqrt(n)."""
    if vector.ndim != 1 or not vector.any():
        raise InputError("The answer must be a nonzero vector, to be put on the sphere.")
    vector = vector.astype(np.float64)
    vector /= np.abs(vector).max()
    return vector / math.sqrt(np.mean(vector**2))


@algorithm(as_tensor)
def energy(tensor: np.ndarray, vector: ArrayLike) -> float:
    """H at `vector`, which is first rescaled to the sphere of radius sqrt(n). It costs O(n^p)."""
    return evaluate(tensor, vector)


def evaluate(tensor: np.ndarray, vector: ArrayLike) -> float:
    """`energy`, of a tensor that has been checked."""
    n = len(tensor)
    unit = on_sphere(as_values(vector, n)) / math.sqrt(n)
    for _ in range(tensor.ndim):
        tensor = precise_product(tensor.reshape(-1, n), unit)
    return float(tensor[0]) / math.sqrt(n)


def interpolate(first: Any, second: Any, angle: float) -> np.ndarray:
    """cos(angle) Y + sin(angle) Y'. For independent Gaussian tensors it has their law."""
    ends = as_tensor(first), as_tensor(second)
    if ends[0].shape != ends[1].shape:
        raise InputError(f"The tensors differ in shape: {ends[0].shape} and {ends[1].shape}.")
    return rotate(*ends, angle)
