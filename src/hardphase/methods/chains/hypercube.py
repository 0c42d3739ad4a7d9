"""Signs with pairwise couplings, under single flips."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hardphase.core.results import as_values
from hardphase.data.operator import as_dense_symmetric
from hardphase.errors import InputError
from hardphase.methods.chains.landscape import Landscape, StateSpace, require_listable
from hardphase.methods.ensembles.stream import to_below


class Flips(NamedTuple):
    """A walker on signs x, which keeps `fields` = 2 J x + h."""

    state: np.ndarray
    fields: np.ndarray
    couplings: np.ndarray
    reference: np.ndarray

    def propose(self, word: np.uint64) -> int:
        return to_below(word, len(self.state))

    def change(self, move: int) -> float:
        return 2 * self.state[move] * self.fields[move] - 4 * self.couplings[move, move]

    def log_hastings(self, move: int) -> float:
        return 0.0

    def overlap_change(self, move: int) -> int:
        return -self.state[move] * self.reference[move]

    def apply(self, move: int) -> None:
        self.state[move] = -self.state[move]
        step, row = 4.0 * self.state[move], self.couplings[move]
        for i in range(len(row)):
            self.fields[i] += step * row[i]

    def move_count(self) -> int:
        return len(self.state)

    def move(self, index: int) -> int:
        return index


class Hypercube(Landscape):
    """Signs x with the energy -x^T J x - h^T x; a move flips one sign.

    The overlap counts the signs that agree with `reference` (all +1 by default). A proposal costs
    O(1), and an accepted one O(n).
    """

    def __init__(
        self, couplings: Any, fields: ArrayLike | None = None, *, reference: ArrayLike | None = None
    ) -> None:
        self.couplings = as_dense_symmetric(couplings)
        self.n = self.largest_overlap = len(self.couplings)
        self.fields = np.zeros(self.n) if fields is None else self._vector(fields)
        self.reference = self.checked(np.ones(self.n) if reference is None else reference)

    def _vector(self, values: ArrayLike) -> np.ndarray:
        if np.shape(values) != (self.n,):
            raise InputError(
                f"Expected {self.n} numbers, one a sign, not shape {np.shape(values)}."
            )
        return as_values(values, self.n).astype(float)

    def default_start(self, rng: np.random.Generator) -> np.ndarray:
        return 2 * rng.integers(2, size=self.n) - 1

    def checked(self, state: ArrayLike) -> np.ndarray:
        signs = self._vector(state)
        if (abs(signs) != 1).any():
            raise InputError("A state of the hypercube holds only +1 and -1.")
        return signs.astype(np.int64)

    def _coupled(self, signs: np.ndarray) -> np.ndarray:
        return np.einsum("ij,j->i", self.couplings, signs, dtype=float)

    def energy(self, state: ArrayLike) -> float:
        signs = self.checked(state)
        return -float(signs @ (self._coupled(signs) + self.fields))

    def overlap(self, state: ArrayLike) -> int:
        return int((self.checked(state) == self.reference).sum())

    def walker(self, state: np.ndarray) -> Flips:
        fields = 2 * self._coupled(state) + self.fields
        return Flips(state.copy(), fields, self.couplings, self.reference)

    def space(self) -> StateSpace:
        """State number s has +1 wherever s has a binary digit 1, from the lowest digit on."""
        require_listable(self.n * 2 ** (self.n - 1), f"The hypercube of dimension {self.n}")
        digits = (np.arange(2**self.n)[:, None] >> np.arange(self.n)) & 1
        signs = (2 * digits - 1).astype(np.int8)
        energies = -((signs @ self.couplings.astype(float) + self.fields) * signs).sum(axis=1)
        tails, flipped = np.nonzero(signs < 0)
        overlaps = (signs == self.reference).sum(axis=1)
        heads = tails + (1 << flipped)
        return StateSpace(signs, energies, overlaps, tails, heads, 1 / self.n, 1 / self.n)
