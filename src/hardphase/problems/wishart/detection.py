"""The extreme eigenvalues of a table, against tables with each column shuffled."""

import itertools
import math
from typing import Any, Unpack

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.detection import Computed, Detector
from hardphase.core.montecarlo import FIRST_DRAWS, PValue, SharedDraws
from hardphase.core.results import Change
from hardphase.core.validation import Count, Positive, Rng
from hardphase.data.table import as_cells
from hardphase.methods.amp.bipartite import Gram
from hardphase.methods.linalg.lanczos import spectrum_ends
from hardphase.methods.tables.cleaning import Options, clean
from hardphase.problems.wishart.columns import (
    Columns,
    End,
    bulk_edge,
    edge_score,
    gram,
    standardise,
)
from hardphase.problems.wishart.nulls import scramblers

#: Beyond this aspect the bulk nearly touches 0, and its low end is searched only on request.
WIDEST_TWO_SIDED = 0.8
#: Scores that only float32's rounding parts count as tied.
TIED = 1e-3
#: Normalising counts takes two dimensions from the columns: their total and their mean logarithm.
DEPTH_DIMENSIONS = 2


def ends_to_search(columns: Columns, spike: float | None) -> tuple[End, ...]:
    """The end that a known spike's sign points to; otherwise both, where the table is tall."""
    if spike is None:
        both = columns.aspect <= WIDEST_TWO_SIDED and not columns.compositional
        return ("top", "bottom") if both else ("top",)
    return ("bottom",) if spike < 0 and columns.aspect < 1 else ("top",)


def extreme_score(
    values: np.ndarray, columns: Columns, ends: tuple[End, ...], rng: np.random.Generator
) -> float:
    """The highest `edge_score` of `values`, a table shaped like `columns`, at those ends."""
    size, width = min(values.shape), 4 * math.sqrt(columns.dof * len(columns.values))
    # Lanczos parts two eigenvalues in a multiple of sqrt(the bulk's width / their gap) steps.
    steps = math.ceil(3 * math.sqrt(width / min(bulk_edge(columns, end)[1] for end in ends)))
    if 2 * steps > size:
        lowest, highest = np.linalg.eigvalsh(gram(values))[[0, -1]].tolist()
    else:
        # Forming the Gram matrix costs about as much as size / 15 products without it.
        operator = gram(values) if 15 * steps > size or "bottom" in ends else Gram(values.T)
        lowest, highest = spectrum_ends(operator, steps, rng)
    return max(edge_score(highest if end == "top" else lowest, columns, end) for end in ends)


def null_scores(
    values: np.ndarray,
    basis: np.ndarray,
    columns: Columns,
    ends: tuple[End, ...],
    rng: np.random.Generator,
    deadline: Deadline | None = None,
) -> SharedDraws:
    """Draws of `extreme_score` on `values` scrambled; of several ways to scramble, the highest."""
    if columns.compositional and len(values) > 2 * DEPTH_DIMENSIONS:
        # The same variance in fewer dimensions, as the table has once its depths are out.
        values = values[DEPTH_DIMENSIONS:] / math.sqrt(1 - DEPTH_DIMENSIONS / len(values))
    ways, smooth = scramblers(values, basis, columns.serial, rng)
    first: list[list[float]] = []

    def simulate() -> float:
        scores = [extreme_score(scramble(), columns, ends, rng) for scramble in ways]
        first.append(scores)
        if len(first) == FIRST_DRAWS:
            # A way whose scores all lie below those of another would only cost time.
            floor = np.min(first, axis=0).max()
            ways[:] = itertools.compress(ways, np.max(first, axis=0) >= floor)
        return TIED + max(scores)

    return SharedDraws(simulate, 1.0 if smooth else None, deadline)


@algorithm(as_cells)
def extreme_eigenvalue(
    table: Any,
    *,
    spike: float | None = None,
    noise_level: Positive | None = None,
    covariates: Any = None,
    rng: Rng = None,
    **cleaning: Unpack[Options],
) -> float:
    """How far the correlation matrix's spectrum sticks out of the bulk, on the Tracy-Widom scale.

    It looks at the top, and in a tall table also at the bottom; a known `spike` picks the end by
    its sign. Given a `noise_level`, it uses the covariance instead. The cost is
    O(n dim min(n, dim, 600)).
    """
    columns = standardise(clean(table, covariates, **cleaning), noise_level)
    ends = ends_to_search(columns, spike)
    values = columns.values.astype(np.float32, copy=False)
    return extreme_score(values, columns, ends, np.random.default_rng(rng))


def _under_shuffling(
    table: Any,
    observed: float,
    rng: np.random.Generator,
    spike: float | None = None,
    noise_level: Positive | None = None,
    covariates: Any = None,
    draws: Count = 199,
    **cleaning: Unpack[Options],
) -> PValue:
    columns = standardise(clean(table, covariates, **cleaning), noise_level)
    ends = ends_to_search(columns, spike)
    return null_scores(columns.values, columns.basis, columns, ends, rng).p_value(observed, draws)


def _changes(table: Any, covariates: Any = None, **cleaning: Unpack[Options]) -> tuple[Change, ...]:
    cleaned = clean(table, covariates, **cleaning)
    return cleaned.changes + standardise(cleaned, None).changes


_PERMUTATION = Computed(
    "Uncorrelated columns, each with its own distribution and autocorrelation", _under_shuffling
)

TESTS = {"spectral": Detector(extreme_eigenvalue, {"permutation": _PERMUTATION}, changes=_changes)}
