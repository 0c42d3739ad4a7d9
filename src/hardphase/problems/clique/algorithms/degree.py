"""The highest degrees."""

from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Natural
from hardphase.problems.clique.graphs import CliqueGraph, as_clique_graph
from hardphase.problems.clique.rounding import clean_up, clique_result


@algorithm(as_clique_graph, answer="subset")
def degree(graph: CliqueGraph, k: Natural) -> Result:
    """The k highest degrees, then the clean-up.

    Degrees alone need k of order sqrt(n log n) (@kucera1995). It costs one pass over the graph.
    As for every method that is given k, the status `not-converged` means a clique smaller than k.
    """
    return clique_result(graph, clean_up(graph, graph.degrees, k), k)
