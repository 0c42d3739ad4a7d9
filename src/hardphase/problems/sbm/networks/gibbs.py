"""Gibbs sampling of labels in the degree-corrected block model, with a layer for each kind."""

import math

import numpy as np
from numpy import uint32

from hardphase._runtime.jit import REORDER, kernel
from hardphase.problems.sbm.networks import constants
from hardphase.problems.sbm.networks.layers import Layers

#: In place of a uniform number, this takes the likeliest group.
GREEDY = -1.0


def sweep(layers: Layers, labels: np.ndarray, full: bool, noise: np.ndarray) -> np.ndarray:
    """The labels after the preferences w have been fitted, and each vertex drawn anew.

    Vertex v has d[t] edges of kind t, of which e[t, b] lead to group b. That group has the size
    n_b, and holds the share f[t, b] of those edges' possible ends. Then v joins a with chance

        n_a exp sum_t sum_b (e[t, b] log w[t, a, b] - d[t] w[t, a, b] f[t, b]),

    normalised. `noise` has a uniform number for each vertex. Unless w is `full`, it has one value
    across groups. Among many groups only the neighbours' are tried, so a sweep costs O(m).
    """
    graph, labels, groups = layers.graph, labels.copy(), labels.max() + 1
    lists = graph.indptr, graph.indices, layers.kinds
    counts = np.zeros((len(layers.reverse), groups, groups if full else 2), np.int64)
    _count(*lists, labels, full, counts)
    volumes = counts.sum(axis=2)
    totals = volumes.sum(axis=1)
    shares = volumes[layers.reverse] / totals[:, None]
    if full:
        preference = (counts + 0.5) / (volumes[:, :, None] * shares[:, None] + 0.5)
    else:
        due = volumes[:, :, None] * np.dstack([1 - shares, shares])
        common = (counts.sum(axis=1) + 0.5) / (due.sum(axis=1) + 0.5)
        # A group's own rate, seen from both ends, is taken halfway to the common one, lest one
        # loose group collect every doubtful vertex.
        own = (counts[:, :, 1] + 1) / (due[:, :, 1] + 1 / common[:, 1:])
        preference = np.repeat(common[:, None], groups, axis=1)
        preference[:, :, 1] = np.sqrt(np.sqrt(own * own[layers.reverse]) * common[:, 1:])
    every = full or groups <= constants.FEW_GROUPS
    model = layers.reverse, totals, shares, np.bincount(labels), preference, np.log(preference)
    scratch = (
        np.zeros(len(totals)),
        np.zeros(shares.shape),
        np.zeros(groups),
        np.zeros(groups, bool),
    )
    _draw(*lists, *model, full, every, noise, labels, np.arange(groups + 1, dtype=uint32), *scratch)
    return labels


@kernel(_nrt=False)
def _count(
    indptr: np.ndarray,
    indices: np.ndarray,
    kinds: np.ndarray,
    labels: np.ndarray,
    full: bool,
    counts: np.ndarray,
) -> None:
    """Count edges by kind and group: to each group if `full`, and else outside and inside."""
    for v in range(len(labels)):
        own = uint32(labels[v])
        for place in range(indptr[v], indptr[v + 1]):
            other = uint32(labels[uint32(indices[place])])
            counts[kinds[place], own, other if full else uint32(other == own)] += 1


@kernel(fastmath=REORDER, _nrt=False)
def _draw(
    indptr: np.ndarray,
    indices: np.ndarray,
    kinds: np.ndarray,
    reverse: np.ndarray,
    totals: np.ndarray,
    shares: np.ndarray,
    sizes: np.ndarray,
    preference: np.ndarray,
    logs: np.ndarray,
    full: bool,
    every: bool,
    noise: np.ndarray,
    labels: np.ndarray,
    tried: np.ndarray,
    degrees: np.ndarray,
    links: np.ndarray,
    fields: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Draw each vertex's label in turn. The arrays from `tried` on are scratch."""
    count, groups = shares.shape
    for v in range(len(labels)):
        old, choices = uint32(labels[v]), groups
        if not every:
            tried[0], seen[old], choices = old, True, 1
        for place in range(indptr[v], indptr[v + 1]):
            group = uint32(labels[uint32(indices[place])])
            links[kinds[place], group] += 1
            degrees[kinds[place]] += 1
            if not every:
                tried[choices] = group
                choices += not seen[group]
                seen[group] = True
        sizes[old] -= 1
        for t in range(count):
            shares[reverse[t], old] -= degrees[t] / totals[t]
        for t in range(count):
            for i in range(choices if degrees[t] else 0):
                a = tried[i]
                if full:
                    field = 0.0
                    for b in range(groups):
                        field += links[t, b] * logs[t, a, b]
                        field -= degrees[t] * preference[t, a, b] * shares[t, b]
                else:
                    field = links[t, a] * (logs[t, a, 1] - logs[t, a, 0])
                    field -= degrees[t] * (preference[t, a, 1] - preference[t, a, 0]) * shares[t, a]
                fields[i] += field
        new = tried[_choose(fields, choices, tried, sizes, noise[v])]
        labels[v] = new
        sizes[new] += 1
        for t in range(count):
            shares[reverse[t], new] += degrees[t] / totals[t]
            for i in range(choices if degrees[t] else 0):
                links[t, tried[i]] = 0
            degrees[t] = 0
        for i in range(choices):
            fields[i], seen[tried[i]] = 0, False


@kernel(forceinline=True)
def _choose(
    fields: np.ndarray, choices: int, tried: np.ndarray, sizes: np.ndarray, noise: float
) -> int:
    """One of the first `choices`, in proportion to its group's size times exp(field)."""
    highest, total, best = fields[0], 0.0, 0
    for i in range(choices):
        highest = fields[i] if fields[i] > highest else highest
    for i in range(choices):
        fields[i] = (sizes[tried[i]] + 1e-9) * math.exp(max(fields[i] - highest, -50))
        total += fields[i]
    left = noise * total - fields[0]
    for i in range(1, choices):
        if left > 0 or (noise == GREEDY and fields[i] > fields[best]):
            best, left = i, left - fields[i]
    return best
