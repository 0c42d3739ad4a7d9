"""The multigraph Hermite polynomials of @carpentier2026, equations 14 to 17.

They belong to the model with signed means and groups = 2 dim, at unit noise. The quantity to
estimate is x, which is 1 if two given points lie on the same axis, whatever their signs.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from hardphase._runtime.limits import require_memory
from hardphase.core.calling import algorithm
from hardphase.core.validation import NonNegative, Positive
from hardphase.data.table import as_table
from hardphase.errors import InputError
from hardphase.problems.mixture.templates import Edges, Template, component_mean, sorted_edges

#: Edges left after a Wick expansion, the loops that closed, and the pairs taken at corrected nodes.
Term = tuple[Edges, int, int]

MOST_LABELLINGS = 2_000_000


def labelled_polynomial(
    table: np.ndarray, edges: Edges, labellings: np.ndarray, separation: float = 0.0
) -> np.ndarray:
    """Equation 15, for each row of `labellings`, which gives every node a distinct point.

    It contracts the points' Hermite tensors along the edges. A node of degree 2 other than the
    roots takes x x' - (1 + separation / d) I instead (equation 14). Without such nodes it is an
    unbiased estimate of the product of <mean_u, mean_v> over the edges.
    """
    dim = table.shape[1]

    @functools.cache
    def inner(u: int, v: int) -> np.ndarray:
        return np.einsum("ij,ij->i", table[labellings[:, u]], table[labellings[:, v]])

    total = np.zeros(len(labellings))
    for (left, cycles, corrected), count in _wick_terms(edges).items():
        weight = count * float(dim) ** cycles * (1 + separation / dim) ** corrected
        total += weight * math.prod(inner(u, v) for u, v in left)
    return total


@algorithm(as_table)
def template_polynomial(
    table: np.ndarray, template: Template, separation: NonNegative = 0.0
) -> float:
    """The centred polynomial of equation 16 for the first two rows, summed over all labellings.

    It takes O(n^(nodes - 2) d) time, and at most two million labellings.

    The means are signed, with 2 d groups, and the noise has variance 1. For example, the double
    path is `Template(((0, 2), (0, 2), (1, 2), (1, 2)))`.
    """
    (rows, dim), free = table.shape, template.nodes - 2
    if rows < template.nodes or math.perm(rows - 2, free) > MOST_LABELLINGS:
        raise InputError(
            f"This template needs at least {template.nodes} points, and at most "
            f"{MOST_LABELLINGS:,} ways to place its nodes on them."
        )
    labellings = ((0, 1, *rest) for rest in itertools.permutations(range(2, rows), free))
    total = 0.0
    while batch := list(itertools.islice(labellings, 4096)):
        factors = [
            labelled_polynomial(table, part, np.array(batch), separation)
            - component_mean(part, dim, separation)
            for part in template.components()
        ]
        total += np.prod(factors, axis=0).sum()
    return float(total)


DOUBLE_EDGE = Template(((0, 1), (0, 1)))
DOUBLE_PATH = Template(((0, 2), (0, 2), (1, 2), (1, 2)))


@algorithm(as_table)
def same_group_scores(table: np.ndarray, separation: Positive) -> np.ndarray:
    """For every pair of points, a polynomial estimate of whether they share an axis.

    It is 1 / d plus the polynomials of the double edge and of the double path through a third
    point, each weighted by E[x P] / V(G). The cost is O(n^3) time and O(n^2) memory.
    """
    rows, dim = table.shape
    if rows < 3:
        raise InputError("The pairwise statistic needs at least 3 points.")
    require_memory(56 * rows**2, "The pairwise statistic")
    gram = table @ table.T
    norms = gram.diagonal()
    edge = gram**2 - norms - norms[:, None] + dim
    # For A = x x' - I and B = y y' - I, a third point z adds
    # (z'Az - tr A)(z'Bz - tr B) - 4 z'ABz + 2 tr AB. Sum over all z, and take off z = x and z = y.
    through = gram @ gram
    lengths = through.diagonal()
    path = edge @ edge - 4 * (gram * through - lengths - lengths[:, None] + norms.sum())
    own = edge.diagonal() * edge - 4 * (norms - 1) * (gram**2 - norms)
    path += 2 * (rows - 2) * edge - own - own.T
    scores = np.full((rows, rows), 1 / dim)
    for template, values in ((DOUBLE_EDGE, edge), (DOUBLE_PATH, path)):
        mean = math.perm(rows - 2, template.nodes - 2) * component_mean(
            template.edges, dim, separation
        )
        weight = template.covariance(rows, dim, separation) / template.variance_proxy(rows, dim)
        scores += weight * (values - mean)
    np.fill_diagonal(scores, 1)
    return scores


@functools.cache
def _wick_terms(edges: Edges) -> Counter[Term]:
    """Expand each Hermite tensor as a signed sum over partial pairings of its node's edge ends."""
    ends = list(itertools.chain(*edges))
    by_node = {node: [end for end, at in enumerate(ends) if at == node] for node in set(ends)}
    terms = Counter[Term]()
    for choice in itertools.product(*map(_partial_pairings, by_node.values())):
        pairs = list(itertools.chain(*choice))
        corrected = sum(ends[a] > 1 and len(by_node[ends[a]]) == 2 for a, _ in pairs)
        # Edge e has the ends 2e and 2e + 1. Each pair splices two paths, or closes one.
        far, cycles = {end: end ^ 1 for end in range(len(ends))}, 0
        for a, b in pairs:
            beyond_a, beyond_b = far.pop(a), far.pop(b)
            if beyond_a == b:
                cycles += 1
            else:
                far[beyond_a], far[beyond_b] = beyond_b, beyond_a
        left = sorted_edges([(ends[a], ends[b]) for a, b in far.items() if a < b])
        terms[left, cycles, corrected] += (-1) ** len(pairs)
    return terms


def _partial_pairings(ends: list[int]) -> Iterator[list[tuple[int, int]]]:
    if not ends:
        yield []
        return
    first, *rest = ends
    yield from _partial_pairings(rest)
    for partner in rest:
        for others in _partial_pairings([end for end in rest if end != partner]):
            yield [(first, partner), *others]
