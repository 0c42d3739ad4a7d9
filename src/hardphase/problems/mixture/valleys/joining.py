"""Groups from a mixture's components: join those that the shallowest valley parts, and repeat.

A skewed, flat or curved group takes several components to describe, with no valley between them.
"""

import functools
import math

import numpy as np

from hardphase.methods.cluster.kmeans import group_means
from hardphase.problems.mixture.fitting.bic import FittedComponents
from hardphase.problems.mixture.valleys import depth

#: A component lies on its group's ridge if its peak is at least this share of the highest.
RIDGE = 1 / 3
#: The least sum of products of responsibilities, for two components that share rows.
SHARED = 0.1
#: In bins of a line that has two sets' medians at 0 and 1: around those, and between them.
PEAKS, MIDDLES = ((10, 19), (29, 38)), ((19, 29), (19, 24), (21, 27), (24, 29))


def join(description: FittedComponents, copies: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Each component's group at every stage down to one group, and the valley of each join.

    `copies` is the jittered sample along the description's axes.
    """
    labels, peaks = description.fit.labels, description.fit.mixture.log_peaks
    present, means = np.unique(labels), group_means(copies[0], labels)
    sphere = depth.whitener(copies[0], labels, means)
    # Two components are linked if their means are neighbours, or if they share rows.
    shares = description.fit.responsibilities[present]
    linked = np.triu(shares @ shares.T > SHARED, 1)
    linked[tuple(depth.neighbours(means[present] @ sphere))] = True
    white, links = copies @ sphere, present[np.argwhere(linked)]

    def whole(first: tuple[int, ...], second: tuple[int, ...]) -> float:
        return valley_depth(white[:, np.isin(labels, first)], white[:, np.isin(labels, second)])

    @functools.cache
    def parting(first: tuple[int, ...], second: tuple[int, ...]) -> float:
        if len(first + second) == 2:
            return whole(first, second)
        # A curved group has a valley on a straight line, but none along its ridge. Where the ridges
        # do not meet, a flank lies between them, and may hide a valley that the whole groups show.
        floor = min(peaks[list(first)].max(), peaks[list(second)].max()) + math.log(RIDGE)
        across = links[np.isin(links, first).any(axis=1) & np.isin(links, second).any(axis=1)]
        local = np.array([parting((a,), (b,)) for a, b in across.tolist()])
        ridges = peaks[across].min(axis=1) > floor
        return local[ridges].min() if ridges.any() else max(local.min(), whole(first, second))

    # A component that is no row's likeliest goes with any other.
    owners = np.full(len(peaks), present[0])
    parts: dict[int, tuple[int, ...]] = {k: (k,) for k in present.tolist()}
    owners[present] = present
    stages, depths = [np.unique(owners, return_inverse=True)[1]], []
    while pairs := {(a, b) for a, b in np.sort(owners[links]).tolist() if a != b}:
        shallowest, a, b = min((parting(parts[a], parts[b]), a, b) for a, b in pairs)
        parts[a] += parts.pop(b)
        owners[owners == b] = a
        stages.append(np.unique(owners, return_inverse=True)[1])
        depths.append(shallowest)
    return stages, np.array(depths)


def valley_depth(first: np.ndarray, second: np.ndarray) -> float:
    """The valley between two sets of rows (copies, rows, axes), on their linear discriminant.

    Each row is left out of its own discriminant, since in many dimensions its pull would dig a
    valley. The rows' scatter within components is taken to be near the identity.
    """
    rows = np.concatenate([first, second], axis=1)
    rows -= rows.mean(axis=1, keepdims=True)
    (_, count, dim), sides = rows.shape, np.repeat([0.0, 1.0], [first.shape[1], second.shape[1]])
    # Ridge regression of the side on the row, in which the common scatter counts as much as these
    # rows' own, with the usual formula for leaving one out.
    solved = rows @ np.linalg.inv(rows.mT @ rows + count * np.eye(dim))
    errors = sides - sides.mean() - np.matvec(solved, sides @ rows)
    places = sides - errors / np.maximum(1 - 1 / count - np.vecdot(solved, rows), 1e-9)
    low, high = np.median(places[:, sides == 0]), np.median(places[:, sides == 1])
    if high <= low:
        return 0.0
    lines = depth.between((places - low) / (high - low))
    depths = [
        max(min(depth.contrast(counts, *peak, *middle) for peak in PEAKS) for middle in MIDDLES)
        for counts in depth.running_counts(lines, np.ones(count, bool))[0]
    ]
    return float(np.mean(depths))
