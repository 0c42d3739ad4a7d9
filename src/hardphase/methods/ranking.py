"""The order of many scores, and the highest few."""

import numpy as np


def stable_order(keys: np.ndarray) -> np.ndarray:
    """Sorts whole numbers from 0 up. NumPy takes linear time on those that fit 16 bits."""
    return keys.astype(np.min_scalar_type(keys.max(initial=0)), copy=False).argsort(kind="stable")


def falling_order(keys: np.ndarray) -> np.ndarray:
    """Like `stable_order`, from the largest down."""
    return stable_order(keys.max(initial=0) - keys)


def top_k(scores: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k highest scores, in increasing order; ties go to the earlier."""
    if not 0 < k < len(scores):
        return np.arange(min(k, len(scores)))
    cut = np.partition(scores, -k)[-k]
    chosen = np.flatnonzero(scores >= cut)
    if len(chosen) > k:
        tied = np.flatnonzero(scores[chosen] == cut)
        return np.delete(chosen, tied[k - len(chosen) :])
    # Partitioning puts NaN on top, and sorting the negated scores puts it last.
    return chosen if len(chosen) == k else np.sort(np.argsort(-scores, kind="stable")[:k])
