"""Multigraphs with two roots, which index polynomials of a point cloud, and their moments."""

import functools
import itertools
import math
from collections import Counter
from dataclasses import dataclass

import scipy

from hardphase.errors import InputError
from hardphase.theory.lowdegree.multigraphs import multigraphs

Edges = tuple[tuple[int, int], ...]

MOST_EDGES = 6


@dataclass(frozen=True)
class Template:
    """A multigraph, loops allowed, whose nodes 0 and 1 stand for the two points in question."""

    edges: Edges

    def __post_init__(self) -> None:
        object.__setattr__(self, "edges", sorted_edges(self.edges))
        if not 0 < len(self.edges) <= MOST_EDGES:
            raise InputError(f"A template has 1 to {MOST_EDGES} edges.")
        if set(self.degrees) | {0, 1} != set(range(self.nodes)):
            raise InputError("Number a template's nodes 0, 1, 2, ... without gaps.")

    @property
    def degrees(self) -> Counter[int]:
        return Counter(itertools.chain(*self.edges))

    @property
    def nodes(self) -> int:
        return len(set(self.degrees) | {0, 1})

    @property
    def automorphisms(self) -> int:
        """Symmetries that fix both roots, with parallel edges permuted and loops flipped."""
        renamings = ((0, 1, *rest) for rest in itertools.permutations(range(2, self.nodes)))
        count = sum(
            sorted_edges([(to[u], to[v]) for u, v in self.edges]) == self.edges for to in renamings
        )
        parallel = math.prod(map(math.factorial, Counter(self.edges).values()))
        return count * parallel * 2 ** sum(u == v for u, v in self.edges)

    def variance_proxy(self, n: int, dim: int) -> float:
        """|Aut(G)| d^|E| (n - 2)! / (n - |V|)!, equation 17."""
        return float(self.automorphisms * dim ** len(self.edges) * math.perm(n - 2, self.nodes - 2))

    def components(self) -> list[Edges]:
        """The edges of each connected component."""
        parts: list[Edges] = []
        for edge in self.edges:
            touched = [part for part in parts if set(edge) & set(itertools.chain(*part))]
            parts = [part for part in parts if part not in touched] + [sum(touched, (edge,))]
        return parts

    def covariance(self, n: int, dim: int, separation: float) -> float:
        """E[x P], for the template's centred polynomial P."""
        if len(self.components()) > 1 or not {0, 1} <= set(self.degrees):
            return 0.0
        mean = component_mean(self.edges, dim, separation)
        return math.perm(n - 2, self.nodes - 2) * (1 - 1 / dim) * mean


def log_correlation_bound(n: int, dim: int, separation: float, edges: int) -> float:
    """The log of the sum of E[x P_G]^2 / V(G) over even templates with at most so many edges.

    Up to a factor that tends to 1 where the polynomials are nearly orthogonal, it bounds the
    squared correlation of x with any polynomial of twice that degree. The constant gives 1 / d^2.

    That factor tends to 1 only well below the threshold `moderate-dimensional`.
    """
    terms = [-2 * math.log(dim)]
    for size in range(2, edges + 1 if separation > 0 and dim > 1 else 0):
        for nodes, weight in _template_weights(size).items():
            if nodes <= n:
                placings = weight * math.perm(n - 2, nodes - 2) * (1 - 1 / dim) ** 2
                signal = 2 * size * math.log(separation) - (size + 2 * nodes - 2) * math.log(dim)
                terms.append(math.log(placings) + signal)
    return float(scipy.special.logsumexp(terms))


@functools.cache
def _template_weights(size: int) -> dict[int, float]:
    """By number of nodes, the sum of 1 / |Aut(G)| over the templates that correlate with x.

    Those are connected and even, and only their roots may have degree 2.
    """
    weights: dict[int, float] = {}
    for shape in multigraphs(size):
        thin = {node for node, degree in enumerate(shape.degrees) if degree == 2}
        if len(thin) > 2 or any(degree % 2 for degree in shape.degrees):
            continue
        rootings = sum(
            thin <= set(ends) for ends in itertools.permutations(range(shape.vertices), 2)
        )
        symmetries = (
            shape.automorphisms * shape.factorial * 2 ** sum(u == v for u, v in shape.edges)
        )
        if rootings:
            weights[shape.vertices] = weights.get(shape.vertices, 0) + rootings / symmetries
    return weights


def sorted_edges(edges: Edges | list[tuple[int, int]]) -> Edges:
    return tuple(sorted((min(edge), max(edge)) for edge in edges))


def component_mean(edges: Edges, dim: int, separation: float) -> float:
    """The mean of a connected template's labelled polynomial: all its points must share an axis."""
    degrees = Counter(itertools.chain(*edges))
    if any(degree % 2 or (degree == 2 and node > 1) for node, degree in degrees.items()):
        return 0.0
    return separation ** len(edges) / dim ** (len(degrees) - 1)
