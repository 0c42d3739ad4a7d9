"""Partitions worth scoring: from local moves at all scales, and from the spectrum."""

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.methods.graphs.louvain import aggregated, compact, louvain
from hardphase.problems.sbm.embedding import kmeans, unit_rows
from hardphase.problems.sbm.networks.layers import Layers
from hardphase.problems.sbm.spectra.operators import Adjacency, Linear, Squares, extreme


class LocalMoves:
    """Louvain's method on the layers' pulls. Negative ties repel, and have no volume."""

    def __init__(self, layers: Layers) -> None:
        self.graph = graph = layers.graph
        self.lists = graph.indptr, graph.indices, layers.pulls
        self.volumes = np.add.reduceat(layers.pulls.clip(0), graph.indptr[:-1], dtype=float)
        self.total = max(self.volumes.sum(), 1)

    def partition(self, resolution: float, rng: np.random.Generator) -> np.ndarray:
        """Groups of high modularity; a higher resolution gives smaller ones."""
        return louvain(self.lists, self.volumes, resolution / self.total, rng)

    def within(self, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Parts of high modularity in each group, which is taken as a network of its own."""
        starts, others, pulls = self.lists
        inside = pulls * (np.repeat(labels, self.graph.degrees) == labels.take(others))
        volumes = np.add.reduceat(inside.clip(0), starts[:-1], dtype=float)
        totals = np.maximum(np.bincount(labels, volumes), 1)
        return louvain((starts, others, inside), volumes / np.sqrt(totals)[labels], 1.0, rng)

    def twins_joined(self, labels: np.ndarray) -> np.ndarray:
        """One label for the two groups that spread their ties over all groups most alike."""
        (_, others, pulls), groups = self.lists, labels.max() + 1
        cells = np.repeat(labels, self.graph.degrees) * groups + labels.take(others)
        profiles = unit_rows(np.bincount(cells, pulls, groups**2).reshape(groups, groups))
        pairs = np.triu_indices(groups, 1)
        closest = (profiles @ profiles.T)[pairs].argmax()
        return compact(np.where(labels == pairs[1][closest], pairs[0][closest], labels))

    def without_trees(self, labels: np.ndarray) -> np.ndarray:
        """Groups without a cycle show nothing, and share one label."""
        owners = np.repeat(labels, self.graph.degrees)
        inside = np.bincount(owners, owners == labels.take(self.graph.indices))
        return compact(np.where((inside >= 2 * np.bincount(labels))[labels], labels + 1, 0))

    def merged(self, labels: np.ndarray, groups: int) -> np.ndarray:
        """At most `groups` groups: in turn, the smallest few join the best ones for modularity."""
        lists, volumes, joined = self.lists, self.volumes, labels
        while (count := joined.max() + 1) > groups:
            lists, volumes = aggregated(lists, joined), np.bincount(joined, volumes)
            starts, others, links = lists
            order, step = np.argsort(volumes), min(count - groups, 1 + count // 16)
            leaving, prices = np.isin(np.arange(count), order[:step]), volumes / self.total
            # Among the groups that it has no link to, the smallest that stays is best.
            joined = np.where(leaving, order[step], np.arange(count)).astype(np.int32)
            owners = np.repeat(np.arange(count), np.diff(starts))
            gains = links - prices[owners] * (volumes[others] - volumes[order[step]])
            better = np.flatnonzero(leaving[owners] & ~leaving[others] & (gains > 0))
            better = better[np.argsort(gains[better])]
            joined[owners[better]] = others[better]
            joined = compact(joined)
            labels = joined[labels]
        return labels


def embedding(
    layers: Layers, count: int, any_shape: bool, rng: np.random.Generator, deadline: Deadline
) -> np.ndarray:
    """Leading eigenvectors of the regularised matrix S of the pulls, times their eigenvalues.

    Those at the top show communities. For groups of `any_shape` they are those of S^2 - K^2, where
    K is antisymmetric and holds the directions.
    """
    graph = layers.graph
    strengths = np.add.reduceat(abs(layers.pulls), graph.indptr[:-1])
    scales = (strengths + strengths.mean()) ** -0.5
    operator: Linear = Adjacency(graph, layers.pulls, scales)
    if any_shape:
        terms = [(1, operator)]
        if layers.ways is not None:
            terms.append((-1, Adjacency(graph, layers.pulls * layers.ways, scales)))
        operator = Squares(terms)
    values, vectors = extreme(operator, count, "top", rng, deadline, 0.02)
    return vectors * values.clip(0)


def clusters(points: np.ndarray, groups: int, rng: np.random.Generator) -> np.ndarray:
    """k-means on the directions of the rows."""
    return compact(kmeans(unit_rows(points), groups, rng))
