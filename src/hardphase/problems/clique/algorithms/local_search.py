"""Phased local search, and edge weighting on very dense graphs."""

from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Natural, Positive, Rng
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.problems.clique.graphs import CliqueGraph, as_clique_graph
from hardphase.problems.clique.search.portfolio import Portfolio


@algorithm(as_clique_graph, answer="subset")
def local_search(
    graph: CliqueGraph,
    k: Natural | None = None,
    *,
    budget: Count | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """A walk among cliques by additions and swaps, with penalties on often used vertices.

    It follows the phased local search of @pullan2006, at O(n log(k) / 64) a move. From a density of
    0.8, a second walk puts weights on missing edges (@cai2013), at O(n) a move. Given k, it stops
    at the first clique of k vertices. The `budget` counts word operations; without a time limit it
    is 2e8.

    It keeps to the 16,384 highest degrees of a dense graph. In a sparse one it looks briefly around
    each vertex, and then keeps to the densest 2048. The second walk needs at most 4096 vertices.
    """
    search = Portfolio(graph, k, budget, time_limit, usual=2 * 10**8)
    search.run_greedy()
    if not isinstance(graph, BitGraph):
        search.search_each_neighbourhood()
    search.add_walks(1.0, rng)
    search.run()
    return search.result()
