"""A chain on a small landscape, written out: its Gibbs measure, spectral gap and law over time."""

import functools
import math
from collections.abc import Iterable, Iterator

import numpy as np
import scipy
from numpy.typing import ArrayLike

from hardphase._runtime.limits import require_memory
from hardphase.core.results import as_subset
from hardphase.core.validation import Natural, coerce
from hardphase.errors import InputError
from hardphase.methods.chains.analysis import conductance as bottlenecks
from hardphase.methods.chains.analysis import powers
from hardphase.methods.chains.analysis.kernels import eliminate
from hardphase.methods.chains.landscape import Landscape
from hardphase.methods.chains.walk import Rule, dynamics_on
from hardphase.methods.linalg.eigenpairs import some_eigenpairs
from hardphase.methods.linalg.lanczos import lanczos

#: Up to this many states, the spectrum is that of a dense matrix.
_DENSE_STATES = 2000
#: Log weights below this are too near the end of double precision to divide by.
LEAST_LOG_WEIGHT = -600.0


def exact(landscape: Landscape, beta: float, *, rule: Rule = "metropolis") -> "ExactChain":
    """The chain that `run` simulates, with every state and transition listed."""
    return ExactChain(landscape, beta, rule)


class ExactChain:
    """A reversible chain in full. A law is an array in the order of `states`.

    `forward[e]` is the chance of a step from `tails[e]` to `heads[e]`, and `backward[e]` that of
    the step back.

    `gibbs` is its stationary law.
    """

    def __init__(self, landscape: Landscape, beta: float, rule: Rule = "metropolis") -> None:
        dynamics, space = dynamics_on(landscape, beta, rule), landscape.space()
        if len(space.energies) < 2:
            raise InputError("The landscape has a single state, so there is no chain to analyse.")
        require_memory(64 * len(space.tails) + 128 * len(space.energies), "This chain, listed,")
        self.states, self.energies, self.overlaps = space.states, space.energies, space.overlaps
        self.tails, self.heads = space.tails, space.heads
        self.log_gibbs = scipy.special.log_softmax(-dynamics.beta * space.energies)
        self.gibbs = np.exp(self.log_gibbs)
        with np.errstate(divide="ignore"):
            log_ratio = np.log(space.backward) - np.log(space.forward)
        log_ratio = log_ratio + self.log_gibbs[self.heads] - self.log_gibbs[self.tails]
        accept = scipy.special.expit if dynamics.glauber else lambda x: np.exp(np.minimum(x, 0))
        self.forward = space.forward * accept(log_ratio)
        self.backward = space.backward * accept(-log_ratio)
        self.is_tree = np.array_equal(self.heads, np.arange(1, len(self.gibbs)))

    @property
    def flows(self) -> np.ndarray:
        """The stationary flow pi(x) P(x, y) through each edge."""
        self._require_weights()
        return self.gibbs[self.tails] * self.forward

    def _require_weights(self) -> None:
        if self.log_gibbs.min() < LEAST_LOG_WEIGHT:
            raise InputError("Some states weigh less than floating point can hold. Lower beta.")

    def transition_matrix(self) -> "scipy.sparse.csr_array":
        """P, as a sparse matrix whose rows sum to 1."""
        ends = np.r_[self.tails, self.heads], np.r_[self.heads, self.tails]
        shape = len(self.gibbs), len(self.gibbs)
        moves = scipy.sparse.csr_array((np.r_[self.forward, self.backward], ends), shape=shape)
        return moves + scipy.sparse.diags_array(1 - moves.sum(axis=1))

    def law_after(self, steps: int, start: ArrayLike = 0) -> np.ndarray:
        """The law after `steps` steps from a state's number or from a law, to about 1e-12.

        It takes about 8 sqrt(t) products, or on a tree some 40 linear solves however large t is.
        From a state that weighs less than exp(-20), it takes t products.
        """
        return next(self.laws_after([steps], start))

    def laws_after(self, times: Iterable[int], start: ArrayLike = 0) -> Iterator[np.ndarray]:
        """`law_after` each of `times`, with the work shared between them."""
        times, law = [coerce("steps", steps, Natural) for steps in times], self._as_law(start)
        edges = self.tails, self.heads, self.forward, self.backward
        rarity = -self.log_gibbs.min(where=law > 0, initial=0)
        # A tree has as many states as edges, so sharing would cost memory and save little time.
        for group in [[steps] for steps in times] if self.is_tree else [times]:
            if rarity > 20 or max(group, default=0) < 64:
                laws = powers.by_steps(edges, law, group)
            elif self.is_tree and (solved := powers.by_solves(edges, law, *group)) is not None:
                laws = [solved]
            else:
                laws = powers.by_products(edges, law, group, rarity)
            yield from (each.clip(min=0) for each in laws)

    def _as_law(self, start: ArrayLike) -> np.ndarray:
        if np.ndim(start) == 0:
            size = len(self.gibbs)
            return np.bincount(as_subset([start], size), minlength=size).astype(float)
        law = np.array(start, dtype=float)
        if law.shape != self.gibbs.shape or (law < 0).any() or not abs(law.sum() - 1) < 1e-6:
            raise InputError("A start is a state's number, or a chance for each state.")
        return law

    def total_variation(self, times: Iterable[int], start: ArrayLike = 0) -> np.ndarray:
        """The distance of the chain's law from the Gibbs measure, at each of `times`."""
        return np.array([abs(law - self.gibbs).sum() / 2 for law in self.laws_after(times, start)])

    def spectral_gap(self) -> float:
        """1 minus the second largest eigenvalue of P.

        On a tree it has eight correct digits however small it is; elsewhere, an error near 1e-14.
        """
        return self._tree_gap() if self.is_tree else self._slowest_mode[0]

    def conductance(self, s: float = 0.0) -> bottlenecks.Conductance:
        """The least Q(S, not S) / (pi(S) - s) over the sets with s < pi(S) <= 1/2.

        With s = 0 this is the conductance, and with s > 0 the s-conductance of Lovasz and
        Simonovits, which overlooks bottlenecks around sets too light to matter. Finding it is
        NP-hard in general, so the answer is an interval. That is a single value for up to 22
        states, and for the conductance of any tree.
        """
        s = coerce("s", s, bottlenecks.Slack)
        if len(self.gibbs) <= bottlenecks.MOST_STATES:
            return bottlenecks.by_enumeration(self.gibbs, self.tails, self.heads, self.flows, s)
        if self.is_tree:
            return bottlenecks.of_tree(self.gibbs, self.tails, self.flows, s)
        gap, mode = self._slowest_mode
        return bottlenecks.by_sweep(self.gibbs, self.tails, self.heads, self.flows, s, gap, mode)

    @functools.cached_property
    def _slowest_mode(self) -> tuple[float, np.ndarray]:
        """The gap, and its eigenfunction."""
        self._require_weights()
        size, root = len(self.gibbs), np.sqrt(self.gibbs)
        scale = scipy.sparse.diags_array(root)
        symmetric = scale @ self.transition_matrix() @ scale.power(-1)
        if size <= _DENSE_STATES:
            deflated = symmetric.toarray() - 2 * np.outer(root, root)
            values, vectors = some_eigenpairs(deflated, size - 1, size)
            return max(1 - float(values[0]), 0.0), vectors[:, 0] / root
        operator = scipy.sparse.linalg.LinearOperator(
            (size, size), lambda v: symmetric @ v + v - 2 * root * (root @ v), dtype=float
        )
        pair = lanczos(operator, rng=np.random.default_rng(0), tolerance=1e-11, max_steps=20_000)
        if pair.status != "ok":
            raise InputError("The spectral gap is too small to resolve at this size. Lower beta.")
        return max(2 - float(pair.value), 0.0), pair.vector / root

    def _tree_gap(self) -> float:
        """Bisect the gap's logarithm, by counting the eigenvalues of I - P below each guess."""
        self._require_weights()
        low, high, pivots = -700.0, 1.0, np.empty(len(self.gibbs))
        while high - low > 1e-8:
            middle = (low + high) / 2
            below = eliminate(self.tails, self.forward, self.backward, -math.exp(middle), pivots)
            low, high = (low, middle) if below > 1 else (middle, high)
        return math.exp((low + high) / 2)
