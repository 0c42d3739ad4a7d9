"""How far two partitions agree, whatever their groups are called."""

import numpy as np
import scipy


def _codes(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def matched_accuracy(labels: np.ndarray, truth: np.ndarray) -> float:
    """The share of items labelled correctly under the best one-to-one matching of groups."""
    ours, theirs = _codes(labels), _codes(truth)
    counts = np.zeros((ours.max() + 1, theirs.max() + 1))
    np.add.at(counts, (ours, theirs), 1)
    matching = scipy.optimize.linear_sum_assignment(counts, maximize=True)
    return float(counts[matching].sum() / len(labels))


def adjusted_rand(labels: np.ndarray, truth: np.ndarray) -> float:
    """The adjusted Rand index: 1 for equal partitions, and 0 on average for unrelated ones."""
    first, second = _codes(labels), _codes(truth)
    joint = np.unique(first * len(second) + second, return_counts=True)[1]
    both, ours, theirs, every = (
        float(np.sum(sizes * (sizes - 1.0)))
        for sizes in (joint, np.bincount(first), np.bincount(second), len(labels))
    )
    if both == ours == theirs:
        return 1.0
    chance = ours * theirs / every
    return (both - chance) / ((ours + theirs) / 2 - chance)
