"""Clauses as the solvers hold them, and unit propagation.

Variable v, counted from 0, has the literals 2 v (true) and 2 v + 1 (false).
"""

import functools
from typing import Self

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase.data.formula import Formula
from hardphase.methods.factor_graphs.local_search import occurrences

#: The value of a variable that has none yet.
FREE = 2


class Clauses:
    """Clauses without a repeated variable, none of them empty."""

    def __init__(self, n: int, starts: np.ndarray, literals: np.ndarray) -> None:
        self.n, self.starts, self.literals = n, starts, literals
        self.count = len(starts) - 1

    @classmethod
    def of(cls, formula: Formula) -> Self:
        """Without the clauses that always or never hold, which no assignment can affect."""
        starts, literals = (
            np.zeros(len(formula.starts), np.uint32),
            np.empty(len(formula.literals), np.uint32),
        )
        last_seen = np.full(2 * formula.n, -1, np.int32)
        count = _clean(formula.starts, formula.literals, last_seen, starts, literals)
        return cls(formula.n, starts[: count + 1], literals[: starts[count]])

    @functools.cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts).astype(np.int32)

    @property
    def usual_width(self) -> int:
        return round(len(self.literals) / max(self.count, 1))

    @functools.cached_property
    def holders(self) -> tuple[np.ndarray, np.ndarray]:
        """For each literal, the clauses that hold it: offsets, and a flat list."""
        return occurrences(self.starts, self.literals, 2 * self.n)


class Partial:
    """An assignment that grows, and is always closed under unit propagation.

    Attributes:
        values: 0, 1 or `FREE` for each variable.
        contradicted: Whether some clause has lost all its literals.
    """

    def __init__(self, clauses: Clauses) -> None:
        self._clauses, self.contradicted = clauses, False
        self.values = np.full(clauses.n, FREE, np.uint8)
        self._open = clauses.widths.copy()
        self.fix(clauses.literals[clauses.starts[:-1][clauses.widths == 1]])

    def fix(self, literals: np.ndarray) -> None:
        """Make each of these literals true, unless it has been decided by then."""
        clauses = self._clauses
        lists, stack = (
            (clauses.starts, clauses.literals, *clauses.holders),
            np.empty(clauses.n, np.int64),
        )
        self.contradicted |= _propagate(*lists, self.values, self._open, literals, stack)

    def rest(self, clauses: Clauses) -> tuple[Clauses, np.ndarray]:
        """What is left of some clauses, and where its literals stood among theirs."""
        starts, places = np.zeros(clauses.count + 2, np.uint32), np.empty_like(clauses.literals)
        count = _undecided(clauses.starts, clauses.literals, self.values, starts, places)
        starts, places = starts[: count + 1], places[: starts[count]]
        return Clauses(clauses.n, starts, clauses.literals[places]), places

    def completed(self, values: np.ndarray) -> np.ndarray:
        """With these values for the free variables."""
        return np.where(self.values == FREE, values, self.values)


@kernel
def _clean(
    starts: np.ndarray,
    signed: np.ndarray,
    last_seen: np.ndarray,
    kept: np.ndarray,
    literals: np.ndarray,
) -> int:
    """Write the clauses that matter to `kept` and `literals`, and return their number."""
    count = 0
    for clause in range(len(starts) - 1):
        end, tautology = np.int64(kept[count]), False
        for place in range(starts[clause], starts[clause + 1]):
            literal = 2 * (abs(signed[place]) - 1) + (signed[place] < 0)
            tautology |= last_seen[literal ^ 1] == clause
            literals[end] = literal
            end += last_seen[literal] != clause
            last_seen[literal] = clause
        if end > kept[count] and not tautology:
            count += 1
            kept[count] = end
    return count


@kernel
def _propagate(
    starts: np.ndarray,
    literals: np.ndarray,
    offsets: np.ndarray,
    holders: np.ndarray,
    values: np.ndarray,
    not_false: np.ndarray,
    chosen: np.ndarray,
    stack: np.ndarray,
) -> bool:
    """Whether a contradiction arose. `not_false` counts each clause's true and free literals."""
    contradicted = False
    for choice in chosen:
        if values[choice >> 1] != FREE:
            continue
        values[choice >> 1], stack[0], size = 1 - (choice & 1), choice, 1
        while size:
            size -= 1
            false = stack[size] ^ 1
            for clause in holders[offsets[false] : offsets[false + 1]]:
                not_false[clause] -= 1
                contradicted |= not_false[clause] == 0
                if not_false[clause] == 1:
                    for literal in literals[starts[clause] : starts[clause + 1]]:
                        if values[literal >> 1] == FREE:
                            values[literal >> 1], stack[size] = 1 - (literal & 1), literal
                            size += 1
    return contradicted


@kernel
def _undecided(
    starts: np.ndarray,
    literals: np.ndarray,
    values: np.ndarray,
    kept: np.ndarray,
    places: np.ndarray,
) -> int:
    """Write the open clauses' starts and their free literals' places, and return their number."""
    count = begin = 0
    for clause in range(len(starts) - 1):
        end, satisfied = begin, False
        for place in range(starts[clause], starts[clause + 1]):
            value = values[literals[place] >> 1]
            satisfied |= value == 1 - (literals[place] & 1)
            places[np.uint64(end)] = place
            end += value == FREE
        stays = (end > begin) & (not satisfied)
        kept[count + 1] = end
        count, begin = count + stays, end if stays else begin
    return count
