"""Partitions of high modularity, by local moves and aggregation."""

import numpy as np
from numpy import uint32

from hardphase._runtime.jit import kernel

#: Neighbour lists as `indptr` and `indices`, and beside `indices` float32 weights of either sign.
Lists = tuple[np.ndarray, np.ndarray, np.ndarray]


def louvain(
    lists: Lists, volumes: np.ndarray, resolution: float, rng: np.random.Generator
) -> np.ndarray:
    """Labels 0, 1, 2, ... that locally maximise sum_ij (A_ij - resolution v_i v_j) [g_i = g_j].

    Vertices move to the best neighbouring group, the groups become vertices, and so on
    (@blondel2008). Each level moves again on the way back. A move costs the vertex's degree,
    whatever the number of groups.
    """

    def moved(labels: np.ndarray) -> np.ndarray:
        n = len(labels)
        scratch = np.zeros(n), np.empty(n + 1, uint32), np.zeros(n, bool), np.ones(n, bool)
        totals = np.bincount(labels, volumes, n)
        _move(*lists, volumes, resolution, rng.permutation(n), labels, totals, *scratch)
        return compact(labels)

    labels = moved(np.arange(len(volumes), dtype=np.int32))
    if labels.max() == len(labels) - 1:
        return labels
    coarse = louvain(aggregated(lists, labels), np.bincount(labels, volumes), resolution, rng)
    return moved(coarse[labels])


def compact(labels: np.ndarray) -> np.ndarray:
    """The same partition, with its groups numbered without gaps."""
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]


def aggregated(lists: Lists, labels: np.ndarray) -> Lists:
    """The graph whose vertices are these groups, without loops."""
    groups, targets, sums = labels.max() + 1, np.empty_like(lists[1]), np.empty_like(lists[2])
    starts, slots = np.zeros(groups + 1, np.int64), np.full(groups, -1)
    _aggregate(*lists, labels, np.argsort(labels), slots, starts, targets, sums)
    return starts, targets[: starts[-1]], sums[: starts[-1]]


@kernel(_nrt=False)
def _move(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    volumes: np.ndarray,
    resolution: float,
    queue: np.ndarray,
    labels: np.ndarray,
    totals: np.ndarray,
    links: np.ndarray,
    met: np.ndarray,
    seen: np.ndarray,
    queued: np.ndarray,
) -> None:
    """Move the vertices in the circular `queue`, to which a move adds its neighbours.

    `totals` holds the groups' volumes, and the arrays after it are scratch.
    """
    n = len(labels)
    head, tail, waiting = 0, 0, n
    while waiting:
        v, count = queue[head], 0
        head, waiting, queued[v] = head + 1 if head + 1 < n else 0, waiting - 1, False
        for place in range(indptr[v], indptr[v + 1]):
            group = uint32(labels[uint32(indices[place])])
            links[group] += weights[place]
            met[count] = group
            count += not seen[group]
            seen[group] = True
        old = best = uint32(labels[v])
        totals[old] -= volumes[v]
        price = resolution * volumes[v]
        highest = links[old] - price * totals[old] + 1e-9 * (1 + volumes[v])
        for place in range(count):
            group = met[place]
            gain = links[group] - price * totals[group]
            if gain > highest:
                best, highest = group, gain
            links[group], seen[group] = 0, False
        labels[v] = best
        totals[best] += volumes[v]
        if best != old:
            for place in range(indptr[v], indptr[v + 1]):
                u = uint32(indices[place])
                if not queued[u] and labels[u] != best:
                    queue[tail], queued[u] = u, True
                    tail, waiting = tail + 1 if tail + 1 < n else 0, waiting + 1


@kernel(_nrt=False)
def _aggregate(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    by_group: np.ndarray,
    slots: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    sums: np.ndarray,
) -> None:
    count = 0
    for i in range(len(by_group)):
        v = by_group[i]
        own = labels[v]
        for place in range(indptr[v], indptr[v + 1]):
            other = uint32(labels[uint32(indices[place])])
            if other != own:
                if slots[other] < starts[own]:
                    slots[other], targets[count], sums[count] = count, other, 0
                    count += 1
                sums[slots[other]] += weights[place]
        starts[own + 1] = count
