"""Tests for a planted clique, their nulls, and planting in graphs like a user's."""

import math

import numpy as np
import scipy

from hardphase.core.calling import algorithm
from hardphase.core.detection import Computed, Detector, Resampled
from hardphase.core.problem import Planting
from hardphase.core.validation import Count, Probability, Rng
from hardphase.data.graphs.bit_kernels import paste_induced
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.errors import InputError
from hardphase.methods.ensembles.dense_graphs import random_bit_graph
from hardphase.methods.graphs.triangles import signed_triangle_count
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.problems.clique.algorithms.auto import auto
from hardphase.problems.clique.graphs import CliqueGraph, as_clique_graph, background_density
from hardphase.problems.clique.model import with_clique
from hardphase.problems.clique.nulls import (
    CliqueExplainedByDegrees,
    ExplainedByDegrees,
    same_degrees,
    same_density,
)
from hardphase.problems.clique.theory import log_expected_cliques
from hardphase.theory.numerics.binomial import binomial_tail


@algorithm(as_clique_graph)
def clique_size(graph: CliqueGraph, *, budget: Count = 2**22, rng: Rng = None) -> float:
    """The size of the clique that `auto` finds within a fixed budget of work.

    It costs that `budget` of word operations, and O(n^2) for AMP.

    The null `degrees` draws uniform graphs with the data's degrees. For a graph with hubs, each
    draw also samples a fitted Chung-Lu model, which joins hubs more often, and the larger statistic
    stands. That costs power: at n = 400 and kappa = 1.4, the test `spectral` rejects about 60% of
    the time, and 90% against uniform graphs alone. Where the first moment shows that no draw could
    hold the clique found, the p-value is a `bound`.
    """
    return float(auto(graph, budget=budget, time_limit=None, rng=rng).metrics["size"])


@algorithm(as_clique_graph)
def edge_count(graph: CliqueGraph) -> float:
    """The number of edges, from one pass. It can only be tested against a known p."""
    return float(graph.edge_count)


@algorithm(as_clique_graph)
def max_degree(graph: CliqueGraph) -> float:
    """The largest degree, from one pass over the graph."""
    return float(graph.degrees.max())


@algorithm(as_clique_graph)
def top_eigenvalue(graph: CliqueGraph, *, p: Probability | None = None, rng: Rng = None) -> float:
    """The top eigenvalue of (A - p) / sqrt(n p (1 - p)), which tends to 2 in a dense G(n, p).

    It costs some tens of products with the graph.
    """
    operator = graph.centred(background_density(graph, p=p))
    return lanczos(operator, rng=rng, tolerance=3e-3).value / math.sqrt(graph.n)


@algorithm(as_clique_graph)
def signed_triangles(graph: CliqueGraph, *, p: Probability | None = None) -> float:
    """The sum over triples of (A_ij - p)(A_jk - p)(A_ik - p), over its deviation in G(n, p).

    It costs O(m n / 64) for m edges as bits, and O(m^1.5) as lists.
    """
    density = background_density(graph, p=p)
    variance = max(math.comb(graph.n, 3), 1) * (density * (1 - density)) ** 3
    return signed_triangle_count(graph, density) / math.sqrt(variance)


def _edge_count_p_value(graph: CliqueGraph, observed: float, p: Probability) -> float:
    return binomial_tail(observed, math.comb(graph.n, 2), p)


def _max_degree_p_value(graph: CliqueGraph, observed: float, p: Probability | None = None) -> float:
    """As if the degrees were independent, which by Harris's inequality errs on the safe side."""
    tail = binomial_tail(observed, graph.n - 1, graph.density if p is None else p)
    return -float(np.expm1(scipy.special.xlog1py(graph.n, -tail)))


def _clique_size_p_value(
    graph: CliqueGraph, observed: float, p: Probability | None = None
) -> float:
    """The mean number of such cliques bounds the chance of one, given p or given the edge count."""
    if observed < 2:
        return 1.0
    density = graph.density if p is None else p
    return math.exp(min(log_expected_cliques(graph.n, int(observed), density), 0))


_GNP = "G(n, p); p is the graph's density unless it is given, as it must be for edge-count"
_DEGREES = ExplainedByDegrees("Random graphs with the same degrees", same_degrees)
_RESAMPLED = {"degrees": _DEGREES, "gnp": Resampled(_GNP, same_density)}

TESTS = {
    "clique-size": Detector(
        clique_size,
        {
            "degrees": CliqueExplainedByDegrees(_DEGREES.about, same_degrees),
            "gnp": Computed(_GNP, _clique_size_p_value, "bound"),
        },
    ),
    "spectral": Detector(top_eigenvalue, _RESAMPLED),
    "signed-triangles": Detector(signed_triangles, _RESAMPLED),
    "max-degree": Detector(max_degree, {"gnp": Computed(_GNP, _max_degree_p_value, "bound")}),
    "edge-count": Detector(edge_count, {"gnp": Computed(_GNP, _edge_count_p_value)}),
}


def _bracket(graph: CliqueGraph) -> tuple[float, float]:
    natural = clique_size(graph, rng=0)
    return 2, min(graph.n, math.ceil(3 * natural + 3 * math.sqrt(graph.degrees.mean())))


def _plant(graph: CliqueGraph, strength: float, size: int, rng: np.random.Generator) -> CliqueGraph:
    """A clique on random vertices of a random graph with the user's degrees."""
    if size != graph.n:
        raise InputError("A clique is planted only at the graph's own size: more vertices hide it.")
    if strength > graph.n:
        raise InputError(f"A clique of k = {strength:g} does not fit in {graph.n} vertices.")
    noise, members = same_degrees(graph, rng), rng.choice(graph.n, int(strength), replace=False)
    if not isinstance(noise, BitGraph):
        return with_clique(noise, members)
    paste_induced(noise.stripes, members, random_bit_graph(len(members), 1.0, rng).stripes)
    return BitGraph(noise.n, noise.stripes)


PLANTING = Planting("k", _bracket, _plant, whole=True, grows_with_size=False)
