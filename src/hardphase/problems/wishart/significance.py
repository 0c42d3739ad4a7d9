"""Which of a table's components are more than noise."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.montecarlo import FIRST_DRAWS, PValue, SharedDraws
from hardphase.problems.wishart import theory
from hardphase.problems.wishart.columns import (
    Columns,
    End,
    edge_score,
    eigenpairs,
    noise_variances,
    sums_of_squares,
    without,
)
from hardphase.problems.wishart.detection import ends_to_search, null_scores
from hardphase.problems.wishart.fitting import fit_components

#: A spike of either sign pushes the rest of a correlation matrix's spectrum the other way, by
#: as much if it lies on two columns. So a negative spike leads only if it is this much stronger.
LEAD = 1.5


class Finding(NamedTuple):
    """A significant component: the end of the spectrum that it lies at, and its p-value."""

    end: End
    p_value: float


def significant_components(
    columns: Columns,
    spike: float | None,
    whiten: bool,
    level: float,
    draws: int,
    most: int,
    rng: np.random.Generator,
    deadline: Deadline,
) -> list[Finding]:
    """Peel components off the spectrum's ends, the stronger first, while they pass the test.

    Strong components leave standardised columns with unequal noise, which would hide weak ones.
    So `whiten` evens it out before each new null is drawn.

    On the way down, a component passes once it beats the first 1 / `level` draws. All `draws` are
    then spent on the last one, and on those before it until one beats them all. That one vouches
    for the earlier ones, since a rank above k is also above any smaller number.
    """
    ends, most = ends_to_search(columns, spike), min(most, columns.highest_rank)
    most = min(most, _most_testable(len(columns.values))) if whiten else most
    # One null for the more extreme end lets both be tried at a single level.
    first_null = null_scores(columns.values, columns.basis, columns, ends, rng, deadline)
    few = min(max(math.ceil(1 / level) - 1, FIRST_DRAWS), draws)
    found: list[End] = []
    p_values: list[PValue] = []

    def spectrum_after(taken: list[End]) -> _Spectrum:
        even = columns
        if whiten and taken:
            even = fit_components(columns, taken, True, rng, deadline).columns
        return _Spectrum(even, {end: taken.count(end) for end in ends}, rng)

    def new_null(spectrum: _Spectrum, end: End) -> SharedDraws:
        return spectrum.deflated_null(end, deadline) if any(spectrum.taken.values()) else first_null

    spectrum, null, score = spectrum_after([]), first_null, 0.0
    while len(found) < most and not (spectrum.is_used_up() or deadline.passed):
        borrows = not found or spectrum.clears(null, few)
        spectrum = spectrum if borrows else spectrum_after(found)
        for end in spectrum.candidates():
            latest = null if borrows else new_null(spectrum, end)
            if not _is_unbeaten(p_value := latest.p_value(spectrum.score(end), few, 0)):
                p_value = latest.p_value(spectrum.score(end), draws, level)
            if p_value.value <= level:
                break
        else:
            break
        null, score = latest, spectrum.score(end)
        found.append(end)
        p_values.append(p_value)
        spectrum.taken[end] += 1

    values = [p_value.value for p_value in p_values]
    later = null.p_value(score, draws, 0) if found else PValue(1, "simulated")
    for place in reversed(range(len(found))):
        if not _is_unbeaten(p_values[place]):
            continue
        if not (_is_unbeaten(later) or deadline.passed):
            spectrum, end = spectrum_after(found[:place]), found[place]
            later = new_null(spectrum, end).p_value(spectrum.score(end), draws, level)
        # Draws that the time limit cut short do not overrule the first ones.
        values[place] = min(later.value, values[place]) if deadline.passed else later.value
    findings = map(Finding, found, itertools.accumulate(values, max))
    return [finding for finding in findings if finding.p_value <= level]


def _is_unbeaten(p_value: PValue) -> bool:
    """Whether no draw has reached the statistic."""
    return p_value.value <= 1 / (p_value.draws + 1)


def _most_testable(dim: int) -> int:
    """With k components and a noise level for each column, (dim - k)^2 - dim - k must be positive
    for any correlation to be left over, and so to show one more."""
    return max(sum((dim - k) ** 2 > dim + k for k in range(dim)), 1)


class _Spectrum:
    """The eigenpairs at each end, computed as far as they are needed, and how many are `taken`."""

    def __init__(self, columns: Columns, taken: dict[End, int], rng: np.random.Generator) -> None:
        self._columns, self.taken, self._rng = columns, taken, rng
        self._trace = float(sums_of_squares(columns.values).sum())
        self._pairs = {end: eigenpairs(columns.values, taken[end] + 1, end, rng) for end in taken}

    def _next_value(self, end: End) -> float:
        known = len(self._pairs[end][0])
        if self.taken[end] == known:
            count = min(4 * known, self._columns.highest_rank)
            self._pairs[end] = eigenpairs(self._columns.values, count, end, self._rng)
        return float(self._pairs[end][0][self.taken[end]])

    def score(self, end: End) -> float:
        return edge_score(self._next_value(end), self._columns, end)

    def is_used_up(self) -> bool:
        """Whether the components taken leave nothing but rounding error."""
        return "top" in self.taken and self._next_value("top") < 1e-10 * self._trace

    def candidates(self) -> list[End]:
        """The ends to try next, in order. After the first component, the bottom must lead."""
        if len(self.taken) == 1:
            return list(self.taken)
        count = sum(self.taken.values())
        left = self._trace - sum(self._pairs[end][0][:n].sum() for end, n in self.taken.items())
        bulk = max(left, 1e-10 * self._trace) / (len(self._columns.values) - count)
        top, bottom = (
            abs(theory.spike_from_eigenvalue(self._next_value(end) / bulk, self._columns.aspect))
            for end in self.taken
        )
        if bottom > LEAD * top:
            return ["bottom", "top"]
        return ["top"] if count else ["top", "bottom"]

    def clears(self, earlier: SharedDraws, draws: int) -> bool:
        """Whether the next component beats these draws of an earlier null, and so needs no new one.

        That holds only at the top, and while all spikes taken are positive, since these lower it.
        """
        return (
            not self.taken.get("bottom")
            and self.candidates() == ["top"]
            and _is_unbeaten(earlier.p_value(self.score("top"), draws, 0))
        )

    def deflated_null(self, end: End, deadline: Deadline) -> SharedDraws:
        """Scramble what the components leave, with each column restored to its own noise."""
        columns = self._columns
        vectors = np.hstack([self._pairs[side][1][:, :n] for side, n in self.taken.items()])
        residual, dof = without(columns.values, vectors), columns.dof - vectors.shape[1]
        wanted = dof * noise_variances(columns, vectors)
        residual *= np.sqrt(wanted / np.maximum(sums_of_squares(residual), 1e-30))[:, None]
        scores = columns.values.T @ vectors.astype(columns.values.dtype)
        basis = np.linalg.qr(np.hstack([columns.basis, scores]))[0]
        return null_scores(residual, basis, columns, (end,), self._rng, deadline)
