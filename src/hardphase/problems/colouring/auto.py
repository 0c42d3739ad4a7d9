"""The default solver."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Rng
from hardphase.data.graphs.convert import as_graph
from hardphase.data.graphs.graph import Graph, SparseGraph
from hardphase.methods.factor_graphs.bp import propagate
from hardphase.methods.factor_graphs.local_search import Effort, usual_noise
from hardphase.methods.ranking import falling_order
from hardphase.problems.colouring.answers import Colours, conflicts, verified
from hardphase.problems.colouring.bp import factor_graph
from hardphase.problems.colouring.core import Core
from hardphase.problems.colouring.dsatur import saturation_colouring
from hardphase.problems.colouring.walker import ColouringWalker, usual_effort

#: Steps for each vertex in a short search, and BP's sweeps.
_SHORT, _SWEEPS = 200, 300
#: Each turn is so much longer than the last, and cools from this noise in so many stages.
_GROWTH, _HOTTEST, _STAGES = 1.2, 0.4, 20


@algorithm(as_graph, answer="assignment")
def auto(
    graph: Graph,
    colours: Colours | None = None,
    *,
    budget: Count | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Find a colouring with so many `colours` or, without them, with as few as it can.

    Vertices of low degree are set aside. After DSATUR come a short focused Metropolis search and,
    on dense graphs, BP. Then Metropolis at a fixed noise takes turns with Metropolis that cools and
    is finished by TabuCol. `budget` counts their steps. If they fail, the answer has the fewest
    conflicts seen, which proves nothing. Without `colours`, it starts from DSATUR's number and
    takes one away at a time; it is `optimal` if it meets a lower bound.

    >>> auto([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)], rng=0).metrics["colours"]
    3
    """
    effort, sparse = Effort(budget, time_limit, usual_effort(graph)), graph.to_sparse()
    generator = np.random.default_rng(rng)
    if colours is not None:
        labels = _search(sparse, colours, effort, generator)
        return verified(graph, labels, effort.status(False), steps=effort.steps)
    labels = saturation_colouring(sparse, None, effort.deadline)
    least = _least_colours(sparse, int(labels.max(initial=0)) + 1, effort.deadline)
    while (used := labels.max(initial=-1) + 1) > least and not effort.spent:
        fewer = _search(sparse, int(used) - 1, effort, generator)
        if not conflicts(sparse, fewer):
            labels = np.unique(fewer, return_inverse=True)[1]
    found = verified(graph, labels, "ok", steps=effort.steps, optimal=bool(used <= least))
    return dataclasses.replace(
        found, status=effort.status(used <= least or not effort.deadline.passed)
    )


def _least_colours(graph: SparseGraph, enough: int, deadline: Deadline) -> int:
    """The size of a clique, grown greedily from each of a few vertices of high degree, or 3.

    DSATUR finds any colouring with fewer than 3, unless it ran out of time.
    """
    largest, degrees = 2 if deadline.passed else 3, graph.degrees
    for vertex in falling_order(degrees)[:50]:
        if largest >= enough or deadline.passed:
            break
        size, candidates = 1, graph.neighbours(vertex)
        while len(candidates):
            joined = graph.neighbours(candidates[degrees[candidates].argmax()])
            size, candidates = size + 1, np.intersect1d(candidates, joined, assume_unique=True)
        largest = max(largest, size)
    return largest


def _search(
    graph: SparseGraph, colours: int, effort: Effort, rng: np.random.Generator
) -> np.ndarray:
    """The best colouring found with at most so many colours."""
    core = Core(graph, colours)
    best = saturation_colouring(core.graph, colours, effort.deadline)
    if fewest := conflicts(core.graph, best):
        for walker in _attempts(core.graph, colours, best, effort, rng):
            if walker.fewest < fewest:
                best, fewest = walker.best.copy(), walker.fewest
            if not fewest or effort.spent:
                break
    return core.extended(best)


def _attempts(
    graph: SparseGraph, colours: int, start: np.ndarray, effort: Effort, rng: np.random.Generator
) -> Iterator[ColouringWalker]:
    # A run of this length does best a little below the published noise.
    noise, length = 0.96 * usual_noise(colours), float(_SHORT * graph.n)
    yield (
        focused := ColouringWalker(graph, colours, start, rng).metropolis(noise / 2, effort, length)
    )
    # BP can find a planted colouring only above the Kesten-Stigum degree.
    degrees = graph.degrees
    if degrees @ (degrees - 1) > (colours - 1) ** 2 * degrees.sum():
        beliefs = propagate(factor_graph(graph, colours), 0, _SWEEPS, effort.deadline, rng)
        yield ColouringWalker(graph, colours, beliefs.assignment, rng).metropolis(
            noise / 2, effort, length
        )
    share = 1.0
    while True:
        length *= _GROWTH
        yield focused.metropolis(noise, effort, length)
        # The usual noise suits random graphs. Cooling passes through whichever suits another, and
        # loses its share of the time while it does no better.
        cooled, turn = (
            ColouringWalker(graph, colours, rng.integers(colours, size=graph.n), rng),
            share * length,
        )
        for stage in np.geomspace(_HOTTEST, noise / 2, _STAGES):
            cooled.metropolis(stage, effort, turn / 2 / _STAGES)
        yield cooled
        yield (guided := cooled.tabu(effort, turn / 4, guided=True))
        yield (plain := cooled.tabu(effort, turn / 4))
        share = (
            1 if min(guided.fewest, plain.fewest) <= focused.fewest else max(share / _GROWTH, 1 / 8)
        )
