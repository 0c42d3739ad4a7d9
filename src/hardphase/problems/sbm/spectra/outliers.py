"""The real eigenvalues of the non-backtracking matrix that leave its bulk.

By the Ihara-Bass formula, r is an eigenvalue exactly when the Bethe Hessian
(r^2 - 1) I - r A + D is singular. So by Sylvester's law the real eigenvalues beyond r match those
of r M A M beyond 1, where M = (D + r^2 - 1)^(-1/2).
"""

import math

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.data.graphs.graph import Graph
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.problems.sbm.degrees import DegreeModel, excess_degree
from hardphase.problems.sbm.spectra.operators import (
    Adjacency,
    Deflated,
    End,
    Linear,
    lanczos_steps,
)


def regularised(graph: Graph) -> Deflated:
    """r M (A - E[A | degrees]) M, with r^2 the mean degree.

    That stands in for the excess degree, which one hub could make arbitrarily large. The
    expectation is kept as the few eigenpairs that matter: one, or more if there are hubs.
    """
    degrees = graph.degrees
    slack = max(degrees.sum() / np.count_nonzero(degrees) - 1, 1)
    scales = np.sqrt(math.sqrt(slack + 1) / (degrees + slack))
    model = DegreeModel.fit(degrees)
    loads = scales * degrees / model.degrees[model.classes]
    lengths = np.sqrt(np.bincount(model.classes, loads**2))
    values, vectors = np.linalg.eigh(model.probabilities * np.outer(lengths, lengths))
    kept = np.abs(values) > 0.05
    vectors = loads[:, None] * (vectors[:, kept] / lengths[:, None])[model.classes]
    mean = (part.astype(np.float32) for part in (values[kept], vectors))
    return Deflated(Adjacency(graph, scales=scales), *mean)


def bulk_edge(graph: Graph) -> float:
    """Where the bulk of `regularised` ends for Poisson degrees. Other degrees end it sooner."""
    linked = int(np.count_nonzero(graph.degrees))
    return math.sqrt(1 - 2 * graph.edge_count / max(linked * (linked - 1), 1))


def outlier_count(
    graph: Graph, most: int, rng: np.random.Generator, deadline: Deadline, opened: int = 0
) -> int:
    """One more than the eigenvalues of `regularised` that leave its bulk; at most `most`.

    The edge wanders on the scale n^(-2/3), by the law of Tracy and Widom, and the bar is one such
    unit beyond it. If t triangles were `opened` that chance had made, the bulk is skewed, and its
    lower edge moves out by 3 t / (n d^(3/2)).
    """
    if not graph.edge_count:
        return 1
    bar = bulk_edge(graph) + graph.n ** (-2 / 3)
    skew = 3 * opened / (graph.n * max(excess_degree(graph), 1) ** 1.5)
    return 1 + beyond(regularised(graph), bar, bar + skew, most - 1, rng, deadline)


def beyond(
    operator: Linear,
    top: float,
    bottom: float,
    most: int,
    rng: np.random.Generator,
    deadline: Deadline,
) -> int:
    """How many eigenvalues lie over `top` or under -`bottom`, up to `most`, by deflation."""
    count, tolerance = 0, min(0.01, operator.shape[0] ** -0.5)
    ends: dict[End, tuple[int, float]] = {"top": (1, top), "bottom": (-1, bottom)}
    for end, (sign, bar) in ends.items():
        asked = 1
        while count < most and not deadline.passed:
            asked = min(asked, most - count)
            found = lanczos(
                operator, asked, rng=rng, end=end, tolerance=tolerance,
                max_steps=lanczos_steps(asked), deadline=deadline,
            )  # fmt: skip
            outside = sign * found.values > bar
            if not outside.any():
                break
            values = found.values[outside].astype(np.float32)
            operator = Deflated(operator, values, found.vectors[:, outside])
            count += len(values)
            asked = 3 * asked if outside.all() else 1
    return count


def most_outliers(n: int) -> int:
    """Where a count by eigenvalues stops, since k eigenvectors cost n k^2."""
    return int(np.clip(math.sqrt(1e9 / n), 8, 256))
