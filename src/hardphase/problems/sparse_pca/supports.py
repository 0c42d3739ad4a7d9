"""From scores to a support, and from a support to a result."""

import numpy as np

from hardphase.core.results import Result, Status
from hardphase.methods.blocks import growth
from hardphase.methods.ranking import top_k


def found(matrix: np.ndarray, members: np.ndarray, status: Status = "ok", **more: float) -> Result:
    """A support with its size, its block's sum v^T Y v, and the amplitude that this suggests."""
    size, total, amplitude = len(members), growth.block_sum(matrix, members), None
    if size > 1:
        pairs = total - matrix[members, members].sum(dtype=float)
        others = np.delete(matrix[members].mean(axis=0, dtype=float), members).mean()
        amplitude = float(pairs / (size - 1) - size * others)
    metrics = {"size": size, "block_sum": total, "amplitude": amplitude}
    return Result(members, status, metrics | more)


def from_scores(
    matrix: np.ndarray, scores: np.ndarray, k: int, clean_up: bool, status: Status = "ok"
) -> Result:
    members = growth.truncated_power(matrix, scores, k) if clean_up else top_k(scores, k)
    return found(matrix, members, status)
