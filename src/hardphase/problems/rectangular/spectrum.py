"""A table in units of its noise, and its top singular triple."""

import math
from typing import Any, NamedTuple

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core import channels
from hardphase.core.channels import ChannelLike, as_channel
from hardphase.core.results import Result, Status
from hardphase.data.table import as_cells
from hardphase.errors import InputError
from hardphase.methods.amp.bipartite import Rectangle
from hardphase.methods.amp.rectangular import Factors, Triple, top_triple
from hardphase.methods.amp.universality import is_moderate, standard_scores
from hardphase.methods.ensembles.lazy_gaussian import LazyGaussian
from hardphase.methods.linalg.products import entry_error, fast_table

#: With a sum of squares within this factor of 1, no product overflows or underflows in float32.
LARGEST_TOTAL = 1e20

Table = np.ndarray | LazyGaussian


def as_rectangle(data: Any) -> Table:
    """A lazily drawn table as it is, and anything else as a float array, with NaN where missing."""
    if isinstance(data, LazyGaussian):
        return data
    cells = as_cells(data)
    try:
        return cells if isinstance(cells, np.ndarray) else cells.to_numpy(dtype=float)
    except (TypeError, ValueError):
        raise InputError("The table must hold numbers only. Leave out its other columns.") from None


class TopTriple(NamedTuple):
    """The table with noise of variance 1, and its top triple."""

    table: Rectangle
    triple: Triple
    status: Status

    def result(self, fit: Factors) -> Result:
        metrics = {
            "snr": self.triple.snr if self.triple.snr > 1 else None,
            "expected_overlap": min(float(np.mean(fit.columns**2)), 1.0),
            "steps": fit.steps,
        }
        return Result(fit.columns, fit.status, metrics, details={"row_estimate": fit.rows})


def fit_spectrum(
    table: Table,
    channel: ChannelLike | None,
    rng: np.random.Generator,
    tolerance: float,
    deadline: Deadline,
    precision: float = 0.0,
) -> TopTriple:
    """Through a known channel, the table is its scores. Otherwise its noise is Gaussian, of the
    level that the top triple leaves, and a missing cell counts as 0, which is its score.

    Products may round the entries by `precision` deviations of the noise.
    """
    known = None if channel is None else as_channel(channel)
    if isinstance(table, LazyGaussian):
        if known not in (None, channels.Gaussian()):
            raise InputError(
                "A lazily drawn table has standard Gaussian noise, and no other channel."
            )
        return TopTriple(table, *top_triple(table, rng, tolerance, deadline))
    if known is not None:
        is_score = known == channels.Gaussian() and is_moderate(table)
        scores = fast_table(table if is_score else standard_scores(known, table), precision)
        return TopTriple(scores, *top_triple(scores, rng, tolerance, deadline))
    if not 1 / LARGEST_TOTAL < (total := _sum_of_squares(table)) < LARGEST_TOTAL:
        table = np.where(np.isnan(table), 0, table)
        table /= max(table.max(), -table.min()) or 1
        total = _sum_of_squares(table)
    (n, m), operator = table.shape, fast_table(table, precision * math.sqrt(total / table.size))
    triple, status = top_triple(operator, rng, tolerance, deadline)
    # The floor is the rounding of the entries, for a table of rank one.
    left = max(total - triple.value**2, 1e-12 * total)
    level = math.sqrt(left / max((n - 1) * (m - 1), 1)) or 1.0
    if entry_error(operator) > precision * level:
        # The signal dwarfs the noise, which the rounding would bury.
        return fit_spectrum(table, None, rng, tolerance, deadline)
    return TopTriple(operator / level, triple._replace(value=triple.value / level), status)


def _sum_of_squares(table: np.ndarray) -> float:
    """NaN if a cell is missing."""
    with np.errstate(over="ignore"):
        return float(np.vecdot(table, table).sum(dtype=float))
