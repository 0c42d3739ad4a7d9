"""Exact k-means, by dynamic programming over subsets."""

from typing import Any, Unpack

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive
from hardphase.data.table import as_cells
from hardphase.errors import InputError
from hardphase.methods.cluster.kmeans import squared_norms
from hardphase.methods.cluster.linkage import cut, merges
from hardphase.problems.mixture.cloud import Cloud, TableOptions

MOST_POINTS = 18


@algorithm(as_cells, answer="labels")
def exact(
    table: Any,
    groups: Count,
    *,
    time_limit: Positive | None = None,
    **options: Unpack[TableOptions],
) -> Result:
    """The partition of least inertia, for at most 18 points, in O(groups 3^n) time.

    The least inertia of a set S in k groups is the minimum, over its subsets G, of that of G plus
    that of S - G in k - 1 groups. If time runs out, the answer is Ward's.
    """
    if len(table) > MOST_POINTS:
        raise InputError(f"exact takes at most {MOST_POINTS} points, not {len(table)}. Use sdp.")
    deadline, cloud = Deadline(time_limit), Cloud.as_given(table, groups, **options)
    rows = len(cloud.points)
    gains = -_subset_inertias(np.linalg.qr(cloud.points.T).R.T)
    gains[0] = -np.inf
    # The last point's group is chosen last, so the others are subsets of the first half.
    best, choices = gains[: len(gains) // 2], []
    for _ in range(groups - 2):
        if deadline.passed:
            return cloud.result(cut(merges(cloud.points), groups), "time-limit", optimal=False)
        before, best, choice = best, np.full(len(best), -np.inf), np.zeros(len(best), np.int64)
        _add_group(gains, before, best, choice)
        choices.append(choice)
    left = int((best + gains[: len(best) - 1 : -1]).argmax()) if groups > 1 else 0
    labels = left >> np.arange(rows) & 1
    for choice in reversed(choices):
        left ^= choice[left]
        labels += left >> np.arange(rows) & 1
    return cloud.result(labels, optimal=True)


def _subset_inertias(points: np.ndarray) -> np.ndarray:
    """Each subset's inertia by Welford's update, in which a far point costs the rest no digits."""
    means, inertias = np.zeros((1 << len(points), points.shape[1])), np.zeros(1 << len(points))
    for place, point in enumerate(points):
        without, within = slice(1 << place), slice(1 << place, 2 << place)
        sizes, gaps = np.bitwise_count(np.arange(1 << place)), point - means[without]
        inertias[within] = inertias[without] + squared_norms(gaps) * sizes / (sizes + 1)
        means[within] = means[without] + gaps / (sizes[:, None] + 1.0)
    return inertias


@kernel
def _add_group(
    gains: np.ndarray, best: np.ndarray, following: np.ndarray, choice: np.ndarray
) -> None:
    """For every subset, its best split into one more group, and that group."""
    for subset in range(1, len(best)):
        # The new group leaves out the lowest member, so that each split is met once.
        others = subset & (subset - 1)
        group = others
        while group:
            total = gains[group] + best[subset ^ group]
            if total > following[subset]:
                following[subset], choice[subset] = total, group
            group = (group - 1) & others
