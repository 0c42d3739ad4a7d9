"""Tabu search for colouring."""

import numpy as np

from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Rng
from hardphase.data.graphs.convert import as_graph
from hardphase.data.graphs.graph import Graph
from hardphase.methods.factor_graphs.local_search import Effort
from hardphase.problems.colouring.answers import Colours, verified
from hardphase.problems.colouring.dsatur import saturation_colouring
from hardphase.problems.colouring.walker import ColouringWalker, usual_effort


@algorithm(as_graph, answer="assignment")
def tabucol(
    graph: Graph,
    colours: Colours,
    *,
    guided: bool = False,
    budget: Count | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Make the best move of a vertex in conflict, and ban its undoing for a while (@hertz1987).

    It starts from DSATUR's colours. A ban lasts for 0 to 9 moves and 1.2 more for each conflict,
    and yields to a move that beats the best colouring. A move looks at every colour for
    every conflict, and `budget` counts those looks. So it costs O(conflicts colours + degree),
    and suits small dense graphs.

    If `guided`, it makes no move that loses, and adds to the weight of an edge in conflict
    whenever none gains. That suits structured graphs, where wrong vertices lock each other in.
    """
    effort, sparse = Effort(budget, time_limit, usual_effort(graph)), graph.to_sparse()
    start = saturation_colouring(sparse, colours, effort.deadline)
    walker = ColouringWalker(sparse, colours, start, np.random.default_rng(rng)).tabu(
        effort, guided=guided
    )
    return verified(graph, walker.best, effort.status(False), steps=effort.steps)
