"""QUBO and Ising problems as a form in signs alone: linear terms couple to one extra spin."""

import math
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from hardphase.core.results import as_values
from hardphase.data.quadratic import BinaryQuadratic
from hardphase.errors import InputError
from hardphase.methods.ising.couplings import EPSILON, require_addable, signs_of
from hardphase.methods.ising.objective import Objective, as_signs

#: Sums of whole numbers and their halves are exact in floating point below this.
EXACT_BELOW = 2**49
#: A search proves nothing once rounding could reach this share of the optimum.
RESOLUTION = 1e-6


class WithLinearTerms(Objective):
    """A `BinaryQuadratic` in its own convention.

    With the symmetric part S of its matrix, its linear terms l and an extra spin s_0 = 1, an Ising
    model is s^T S s + s_0 l . s. For binary x = (1 + s) / 2, four times the objective is
    s^T S s + 2 s_0 (S 1 + l) . s + 1^T S 1 + 2 l . 1.
    """

    def __init__(self, problem: BinaryQuadratic) -> None:
        self._problem, self._binary = problem, problem.variables == "binary"
        self.sense = 1 if problem.sense == "max" else -1
        terms = np.concatenate([[problem.offset], problem.linear, problem.matrix.data])
        sizes = np.abs(terms)
        require_addable(sizes.max())
        whole = bool(sizes.sum() < EXACT_BELOW and (terms == np.rint(terms)).all())
        symmetric = (problem.matrix + problem.matrix.T).tocsr() / 2
        fields, offset, divisor = problem.linear / 2, problem.offset, 1
        if self._binary:
            fields, divisor = symmetric.sum(axis=1) + problem.linear, 4
            offset = 4 * offset + 2 * math.fsum(problem.linear) + math.fsum(problem.matrix.data)
        border = scipy.sparse.csr_array(fields[None, :])
        matrix = self.sense * scipy.sparse.block_array([[None, border], [border.T, symmetric]])
        super().__init__(
            matrix.tocsr(), problem.names, "objective", divisor, self.sense * offset, whole
        )
        self.n, self._smallest = problem.n, sizes[sizes > 0].min(initial=math.inf)
        longest = np.bincount(np.concatenate(problem.matrix.coords)).max(initial=0)
        self.error = 0.0 if whole else 4 * (longest + 4) * EPSILON * float(sizes.sum())

    def answer_of(self, signs: np.ndarray) -> np.ndarray:
        spins = super().answer_of(signs)[1:]
        return (spins + 1) // 2 if self._binary else spins

    def signs_of(self, answer: ArrayLike) -> np.ndarray:
        if not self._binary:
            return np.append(1, as_signs(answer, self.n))
        values = as_values(answer, self.n)
        if values.ndim != 1 or not np.isin(values, (0, 1)).all():
            raise InputError("The answer must hold 0 or 1 for each variable.")
        return np.append(1, 2.0 * values - 1)

    def value_of(self, signs: np.ndarray) -> float:
        value = self._problem.value(self.answer_of(signs))
        return int(value) if self.whole else value

    def resolves(self, value: float) -> bool:
        return bool(self.error <= RESOLUTION * max(abs(value), self._smallest))


def round_scores(data: Any, scores: np.ndarray) -> np.ndarray:
    """The signs of soft scores; for binary variables, 0 in place of -1."""
    binary = isinstance(data, BinaryQuadratic) and data.variables == "binary"
    return signs_of(scores).clip(min=0 if binary else -1)
