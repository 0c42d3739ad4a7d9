"""A largest clique, proved."""

from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Natural, Positive
from hardphase.problems.clique.graphs import (
    CliqueGraph,
    as_clique_graph,
)
from hardphase.problems.clique.search.portfolio import Portfolio


@algorithm(as_clique_graph, answer="subset")
def exact(
    graph: CliqueGraph,
    k: Natural | None = None,
    *,
    budget: Count | None = None,
    time_limit: Positive | None = 60.0,
) -> Result:
    """A largest clique, by branch and bound on bit sets with colouring and MaxSAT bounds.

    A clique C with the candidates P is abandoned once |C| + colours(P) is no more than the best
    size so far (@tomita2003). Each set of colour classes that no clique meets in full, as found by
    unit propagation, counts one colour less (@li2017; @sansegundo2023). Vertices of low degree are
    dropped first (@chang2019). In a dense graph a second search asks for a clique as large as the
    colouring by successive largest independent sets, which settles graphs with hidden classes.

    The time is exponential in the graph's degeneracy and linear in its size. A little local search
    runs alongside, to raise the bar early. If the time limit or the `budget` of word operations
    (5e9 without a time limit) ends it first, the metric `optimal` is false. Given k, it also stops
    at the first clique of k vertices.

    The second search runs from a density of 0.6, on at most 4096 vertices. A dense graph's edges
    are first listed, at 12 bytes each, and the time limit waits for that. The search is compiled
    once for each length of bit set, so a graph of a new size may first wait a second or two.
    """
    search = Portfolio(graph, k, budget, time_limit, usual=5 * 10**9)
    search.run_greedy()
    search.add_proof(share=4.0)
    search.add_walks(0.1, rng=0)
    search.run()
    return search.result(must_prove=True)
