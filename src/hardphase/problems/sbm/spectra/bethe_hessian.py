"""Spectral clustering by the Bethe Hessian."""

import math

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Rng
from hardphase.data.graphs.convert import as_graph
from hardphase.data.graphs.graph import Graph
from hardphase.problems.sbm.degrees import excess_degree
from hardphase.problems.sbm.embedding import kmeans, unit_rows
from hardphase.problems.sbm.partition import labelled, one_group, require_groups, timed
from hardphase.problems.sbm.spectra.operators import Adjacency, extreme, largest
from hardphase.problems.sbm.spectra.outliers import beyond, most_outliers


@algorithm(as_graph, answer="assignment")
def bethe_hessian(
    graph: Graph,
    groups: Count | None = None,
    *,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """k-means on the lowest eigenvectors of H(r) = (r^2 - 1) I - r A + D and of H(-r).

    r^2 is the excess degree. It works down to the Kesten-Stigum threshold (@saade2014). Without
    `groups`, they are counted by the negative eigenvalues, which small cliques inflate; `auto`
    allows for that. Rows are scaled to length 1, for the sake of hubs. Each of Lanczos's steps
    costs O(m + n groups).
    """
    rng, deadline = np.random.default_rng(rng), Deadline(time_limit)
    require_groups(graph, groups)
    groups = groups or negative_eigenvalues(graph, rng, deadline)
    if groups == 1 or not graph.edge_count:
        return one_group(graph, groups, timed(deadline))
    r = bulk_radius(graph)

    def lowest(sign: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The top eigenpairs of r^2 I - H(sign r), whose values of interest lie away from zero."""
        diagonal = (sign * (1 - graph.degrees)).astype(np.float32)
        matrix = Adjacency(graph, scales=r**0.5, diagonal=diagonal)
        # A hub puts an eigenvalue of about its degree at the other end.
        depth = float(graph.degrees.max())
        values, vectors = extreme(
            matrix, count, "top" if sign > 0 else "bottom", rng, deadline, 3e-3, depth
        )
        return sign * values, vectors

    values, vectors = lowest(1, groups)
    if values[-1] < r * r:
        values, vectors = largest(groups, (values, vectors), lowest(-1, groups - 1))
    labels = kmeans(unit_rows(vectors), groups, rng)
    return labelled(graph, labels, timed(deadline), details={"eigenvalues": r * r - values})


def bulk_radius(graph: Graph) -> float:
    """The radius of the non-backtracking matrix's bulk: the root of the excess degree."""
    return math.sqrt(max(excess_degree(graph), 1.1))


def negative_eigenvalues(graph: Graph, rng: np.random.Generator, deadline: Deadline) -> int:
    """Those of H(r) and H(-r), from the better-conditioned matrix that `outliers` describes."""
    r = bulk_radius(graph)
    matrix = Adjacency(graph, scales=np.sqrt(r / (graph.degrees + r * r - 1)))
    return max(beyond(matrix, 1.0, 1.0, most_outliers(graph.n), rng, deadline), 1)
