"""Two ways to describe a random symmetric signal matrix X: by latent labels, or by moments."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hardphase.errors import InputError
from hardphase.theory.lowdegree.multigraphs import Multigraph

MAX_LABELS = 40


@dataclass(frozen=True)
class MomentModel:
    """A signal whose law is unchanged by renumbering the vertices, given by its moments.

    Where the functions return `Fraction`s or integers, the recursion is exact, and much slower.

    Attributes:
        moment: `graph` to E of the product of X over the edges of that `Multigraph`.
        target_moment: The same for a rooted graph, with the quantity x to be estimated, which
            belongs to vertex 0, as a further factor.
        target_second_moment: E x^2, which the bound on the error needs.
        independent: Entries on disjoint sets of vertices are independent, as they are when each
            vertex draws its own label. Then only connected graphs are asked for.
        support: The least and greatest value of an entry, which Bernoulli noise needs. Adding a
            constant to X changes no bound, so the moments may then be those of X less a constant.

    A block of height 0.05, which each vertex joins with the chance 0.01:

    >>> from hardphase.theory import correlation_bound
    >>> def moment(graph):
    ...     return 0.05**graph.size * 0.01**graph.vertices
    >>> block = MomentModel(moment, moment, target_second_moment=0.01, independent=True)
    >>> round(correlation_bound(block, n=1000, degree=4).mmse, 4)
    0.0099
    """

    moment: Callable[[Multigraph], Any]
    target_moment: Callable[[Multigraph], Any] | None = None
    target_second_moment: float | None = None
    independent: bool = False
    support: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False, init=False)
class LatentModel:
    """Each vertex draws a label from `weights`, and X_ij = kernel[label of i, label of j].

    `diagonal` gives X_ii by label (by default, the kernel's diagonal), and `target` the quantity
    to be estimated, by the label of vertex 0. There are at most 40 labels.
    """

    weights: np.ndarray
    kernel: np.ndarray
    diagonal: np.ndarray
    target: np.ndarray | None

    def __init__(
        self,
        weights: ArrayLike,
        kernel: ArrayLike,
        diagonal: ArrayLike | None = None,
        target: ArrayLike | None = None,
    ) -> None:
        labels = np.size(weights)
        if not 1 <= labels <= MAX_LABELS:
            raise InputError(f"Give 1 to {MAX_LABELS} labels, or else a MomentModel.")
        masses = _numbers("weights", weights, (labels,))
        if masses.min() < 0 or masses.max() == 0:
            raise InputError("The weights must be at least 0, and not all 0.")
        matrix = _numbers("kernel", kernel, (labels, labels))
        if np.abs(matrix - matrix.T).max() > 1e-12 * np.abs(matrix).max():
            raise InputError("The kernel must be symmetric.")
        used = masses > 0
        loops = matrix.diagonal() if diagonal is None else _numbers("diagonal", diagonal, (labels,))
        aim = None if target is None else _numbers("target", target, (labels,))[used]
        values = masses[used] / masses.sum(), matrix[np.ix_(used, used)], loops[used], aim
        for field, value in zip(dataclasses.fields(self), values, strict=True):
            object.__setattr__(self, field.name, value)

    @property
    def means(self) -> tuple[float, float]:
        """The mean entry off the diagonal, and on it."""
        return self.weights @ self.kernel @ self.weights, self.weights @ self.diagonal

    def moments(self, less: tuple[float, float] = (0.0, 0.0)) -> MomentModel:
        """The moments of X less a constant off the diagonal, and another on it."""
        contract = functools.partial(
            _contract, self.weights, self.kernel - less[0], self.diagonal - less[1]
        )
        support = float(self.kernel.min()), float(self.kernel.max())
        if self.target is None:
            return MomentModel(contract, independent=True, support=support)
        second = float(self.weights @ self.target**2)
        return MomentModel(
            contract, functools.partial(contract, target=self.target), second, True, support
        )


def _numbers(name: str, values: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if array.shape != shape or not np.isfinite(array).all():
        raise InputError(f"The {name} must be finite numbers of shape {shape}, by label.")
    return array


def _contract(
    weights: np.ndarray,
    kernel: np.ndarray,
    diagonal: np.ndarray,
    graph: Multigraph,
    target: np.ndarray | None = None,
) -> float:
    """The average over all labellings, summing out the least linked vertex each time."""
    masses = dict.fromkeys(range(graph.vertices), weights)
    if target is not None:
        masses[0] = weights * target
    links: dict[int, dict[int, np.ndarray]] = {vertex: {} for vertex in masses}

    def join(u: int, v: int, matrix: np.ndarray) -> None:
        links[u][v] = matrix * links[u][v] if v in links[u] else matrix
        links[v][u] = links[u][v].T

    for u, v in graph.edges:
        if u == v:
            masses[u] = masses[u] * diagonal
        else:
            join(u, v, kernel)
    total = 1.0
    while links:
        fewest, vertex = min((len(around), vertex) for vertex, around in links.items())
        if fewest > 2:
            return total * _contract_core(masses, links)
        mass = masses.pop(vertex)
        ends = [(other, links[other].pop(vertex)) for other in links.pop(vertex)]
        match ends:
            case []:
                total *= float(mass.sum())
            case [(u, matrix)]:
                masses[u] = masses[u] * matrix.dot(mass)
            case [(u, first), (v, second)]:
                join(u, v, (first * mass).dot(second.T))
    return total


def _contract_core(masses: dict[int, np.ndarray], links: dict[int, dict[int, np.ndarray]]) -> float:
    """What is left when all vertices have three neighbours or more, which takes six edges."""
    operands: list[Any] = []
    for u, around in links.items():
        operands += [masses[u], [u]]
        operands += [part for v in around if u < v for part in (around[v], [u, v])]
    return float(np.einsum(*operands, [], optimize=("greedy", MAX_LABELS**4)))
