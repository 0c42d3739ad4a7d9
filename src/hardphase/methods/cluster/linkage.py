"""Groups from merging the closest pair, again and again."""

from typing import Literal

import numpy as np
import scipy

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import Deadline, require_memory
from hardphase.core.results import Status
from hardphase.methods.cluster.kmeans import group_means, nearest, squared_norms
from hardphase.methods.subsampling import Rows, largest_in_time

Linkage = Literal["ward", "single", "average", "complete"]

#: Up to this many points a column, a table of all distances costs less than searching anew.
POINTS_PER_COLUMN = 20
#: Up to this many points SciPy's tree takes a millisecond or two, so no kernel is worth compiling.
FEW_POINTS = 400
#: Inner products lose a squared distance that is a smaller share than this of the squared norms.
RESOLVED = 1e-9
#: Coordinates that the kernel reads before it returns to Python.
SLICE = 200_000_000
#: Under a time limit, the first sample.
FIRST_ROWS = 256


def link(
    points: np.ndarray, groups: int, linkage: Linkage, deadline: Deadline
) -> tuple[np.ndarray, Status]:
    """The labels when `groups` are left.

    A tree is of no use until it is whole. So under a time limit a sample may be linked, and other
    points then take the nearest group's mean.
    """

    def labels_of(rows: Rows) -> np.ndarray:
        some = points[rows]
        return cut(merges(some, linkage), groups) if groups > 1 else np.zeros(len(some), int)

    labels, sample = largest_in_time(labels_of, len(points), FIRST_ROWS + groups, 2, deadline)
    if sample is None:
        return labels, "ok"
    return nearest(points, group_means(points[sample], labels)), "time-limit"


def merges(points: np.ndarray, linkage: Linkage = "ward") -> np.ndarray:
    """The tree: for each of the n - 1 merges, the cheapest first, a point of either group.

    The first of the two stands for the merged group from then on.
    """
    rows, dim = points.shape
    if rows < 2 or (linkage == "ward" and rows > max(POINTS_PER_COLUMN * dim, FEW_POINTS)):
        return _ward_merges(points)
    require_memory(16 * rows**2, "Linkage of so many points", "Use auto or lloyd.")
    tree = scipy.cluster.hierarchy.linkage(_distances(points), linkage)[:, :2].astype(int)
    members = list(range(rows))
    for part in tree[:, 0].tolist():
        members.append(members[part])
    return np.array(members)[tree]


def cut(tree: np.ndarray, groups: int) -> np.ndarray:
    """The labels 0, 1, 2, ..., in order of appearance, when the `merges` leave so many groups."""
    roots, made = np.arange(len(tree) + 1), tree[: max(len(tree) + 1 - groups, 0)]
    roots[made[:, 1]] = made[:, 0]
    while (roots[roots] != roots).any():
        roots = roots[roots]
    _, first, labels = np.unique(roots, return_index=True, return_inverse=True)
    return first.argsort().argsort()[labels]


def _distances(points: np.ndarray) -> np.ndarray:
    """The distances of the pairs i < j."""
    if len(points) <= POINTS_PER_COLUMN * points.shape[1]:
        squares, halves = points @ points.T, squared_norms(points) / 2
        squares -= halves
        squares -= halves[:, None]
        squares = scipy.spatial.distance.squareform(squares, checks=False)
        squares *= -2
        if squares.min() > RESOLVED * halves.max():
            return np.sqrt(squares, out=squares)
    return scipy.spatial.distance.pdist(points)


def _ward_merges(points: np.ndarray) -> np.ndarray:
    """Ward's tree by the nearest-neighbour chain, in O(n d) memory."""
    rows, dim = points.shape
    centres = np.zeros((dim + -dim % 4, rows))
    centres[:dim] = points.T
    sizes, members, chain = np.ones(rows), np.arange(rows), np.zeros(rows, dtype=int)
    pairs, costs = np.empty((rows - 1, 2), dtype=int), np.empty(rows - 1)
    left, length, added = rows, 0, np.empty(rows)
    state = centres, sizes, members, chain, pairs, costs, added, added.view(np.int64)
    while left > 1:
        left, length = _follow_chain(*state, left, length)
    return pairs[costs.argsort(kind="stable")]


@kernel
def _follow_chain(
    centres: np.ndarray,
    sizes: np.ndarray,
    members: np.ndarray,
    chain: np.ndarray,
    pairs: np.ndarray,
    costs: np.ndarray,
    added: np.ndarray,
    added_bits: np.ndarray,
    left: int,
    length: int,
) -> tuple[int, int]:
    """Go from each group to its nearest, and merge where that leads back into the chain.

    Ward's rule never brings a merged group nearer than both parts, so the order does not matter.
    The groups fill the first `left` columns, and the chain has `length` of them.
    """
    for _ in range(1 + SLICE // centres.size):
        if left == 1:
            break
        length = max(length, 1)
        last = chain[length - 1]
        other = _nearest_group(centres, sizes, left, last, added, added_bits)
        place = length - 1
        while place >= 0 and chain[place] != other:
            place -= 1
        if place < 0:
            chain[length] = other
            length += 1
            continue
        done, kept, freed = len(sizes) - left, min(last, other), max(last, other)
        pairs[done, 0], pairs[done, 1], costs[done] = members[kept], members[freed], added[other]
        left, length = left - 1, place
        share = sizes[freed] / (sizes[kept] + sizes[freed])
        for k in range(len(centres)):
            centres[k, kept] += share * (centres[k, freed] - centres[k, kept])
            centres[k, freed] = centres[k, left]
        sizes[kept] += sizes[freed]
        sizes[freed], members[freed] = sizes[left], members[left]
        for place in range(max(length, 1)):
            if chain[place] == left:
                chain[place] = kept if freed == left else freed
    return left, length


@kernel
def _nearest_group(
    centres: np.ndarray,
    sizes: np.ndarray,
    left: int,
    group: int,
    added: np.ndarray,
    added_bits: np.ndarray,
) -> int:
    """The group whose merger with this one adds the least inertia; `added` gets each amount."""
    for j in range(left):
        added[j] = 0.0
    for k in range(0, len(centres), 4):
        a, b, c, d = centres[k], centres[k + 1], centres[k + 2], centres[k + 3]
        w, x, y, z = a[group], b[group], c[group], d[group]
        for j in range(left):
            p, q, r, s = a[j] - w, b[j] - x, c[j] - y, d[j] - z
            added[j] += p * p + q * q + r * r + s * s
    size = sizes[group]
    for j in range(left):
        added[j] *= size * sizes[j] / (size + sizes[j])
    added[group] = np.inf
    # The amounts are not negative, so their bits rank them, in a loop that can be vectorised.
    least, best = added_bits[group], 0
    for j in range(left):
        least = min(least, added_bits[j])
    while added_bits[best] != least:
        best += 1
    return best
