"""A table without the valleys that rounding makes, seen along its leading axes."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from hardphase.data.table import residuals
from hardphase.methods.tables.cleaning import Cleaned
from hardphase.methods.tables.filling import with_means, with_neighbours
from hardphase.methods.tables.repeats import original_rows
from hardphase.methods.tables.units import standardised
from hardphase.methods.tables.whitening import principal_axes

#: Tables with their ties broken at random.
COPIES = 4
#: A column with at most this many values is ordinal: the gaps between them mean nothing.
MOST_LEVELS = 10
#: So is one with a pile of equal values that holds this share of its rows, or half as many as the
#: values within a tenth of its range.
LARGE_PILE = 0.05
#: A view has the principal axes that stand above the noise, within these bounds.
FEWEST_AXES, MOST_AXES = 10, 100
ROWS_PER_AXIS = 8


@dataclass(frozen=True, eq=False)
class Untied:
    """A table whose ties are broken at random.

    Attributes:
        table: The expectation of every row, in standardised columns.
        units: What those columns were divided by.
        sample: Some of its rows, with no copies, in an order that ignores the table's own.
        jitter: (copies, sample rows, columns), draws of what breaking the ties adds to them.
    """

    table: np.ndarray
    units: np.ndarray
    sample: np.ndarray
    jitter: np.ndarray

    @classmethod
    def of(cls, cleaned: Cleaned, most_rows: int, rng: np.random.Generator) -> "Untied":
        values = cleaned.values.astype(float)
        plain = standardised(with_means(values))[0]
        rows = original_rows(plain)
        rows = rows[(plain @ np.sqrt(np.arange(2, 2 + plain.shape[1])))[rows].argsort()]
        rows = rng.permutation(rows)[:most_rows]
        ordered = np.sort(values[rows], axis=0)
        tied = np.flatnonzero((ordered[1:] == ordered[:-1]).any(axis=0))
        jitter = np.zeros((COPIES if tied.size else 1, len(rows), values.shape[1]), np.float32)
        spreads = np.zeros(values.shape[1])
        for place in tied:
            jitter[:, :, place], spreads[place] = _untie(values[:, place], rows, rng)
        table, units = standardised(residuals(with_neighbours(values), cleaned.covariates))
        jitter *= spreads / np.where(units > 0, units, np.inf)
        # The unit includes the jitter, so that a coarse column counts for less.
        widths = np.sqrt(1 + jitter[0].var(axis=0))
        table /= widths
        return cls(table, units * widths, table[rows], jitter / widths)

    @property
    def trivial(self) -> bool:
        """Whether there are too few rows, or too few that differ, for any valley."""
        return len(self.sample) < 4 or not np.ptp(self.sample, axis=0).any()

    def principal(self, weights: np.ndarray) -> np.ndarray:
        """The leading axes (columns, axes) once the columns are multiplied by `weights`."""
        weighted = (self.sample - self.sample.mean(axis=0)) * weights
        rows, dim = weighted.shape
        spreads, axes = principal_axes(weighted, min(max(rows // ROWS_PER_AXIS, 2), MOST_AXES))
        # Marchenko and Pastur's edge, for noise as strong as the average column.
        edge = math.sqrt(np.mean(weighted**2)) * (1 + math.sqrt(dim / rows))
        return (axes * weights[:, None])[:, : max(np.sum(spreads > edge), FEWEST_AXES)]

    def views(self) -> list[np.ndarray]:
        """The leading axes of the standardised columns, those whitened, and those in own units."""
        axes = self.principal(np.ones(len(self.units)))
        spreads = ((self.sample + self.jitter[0]) @ axes).std(axis=0)
        return [axes, axes / spreads, self.principal(self.units / self.units.max())]

    def copies(self, axes: np.ndarray) -> np.ndarray:
        """The jittered samples along some axes, as (copies, rows, axes)."""
        return self.sample @ axes + self.jitter @ axes.astype(np.float32)


def _untie(
    column: np.ndarray, rows: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Draws of the jitter of some rows, and its unit. The column becomes its own expectation.

    A rounded value is spread over its step. Where the values are few, or one is piled high as the
    zeros of amounts are, only their order is kept: each is spread over its range of normal scores.
    """
    seen = ~np.isnan(column[rows])
    levels, codes, ties = np.unique(column[rows][seen], return_inverse=True, return_counts=True)
    jitter, shares = np.zeros((COPIES, len(rows))), rng.random((COPIES, len(codes)))
    beside = np.maximum(np.r_[0, ties[:-1]], np.r_[ties[1:], 0])
    if len(levels) == 1:
        return jitter, 0.0
    unit = float(np.ptp(levels))
    below = np.r_[0, ties.cumsum()]
    near = np.diff(below[levels.searchsorted([levels - unit / 10, levels + unit / 10])], axis=0)[0]
    piled = (ties > 2 * beside + 5) & ((ties > LARGE_PILE * len(codes)) | (3 * ties > near))
    if len(levels) > MOST_LEVELS and not piled.any():
        steps = np.minimum(np.diff(levels, prepend=-np.inf), np.diff(levels, append=np.inf))
        jitter[:, seen] = steps[codes] / unit * (shares - 0.5)
        return jitter, unit
    unit *= float(np.std(levels[codes] / unit))
    bounds, widths = below / len(codes), ties / len(codes)
    densities = np.exp(-(scipy.special.ndtri(bounds) ** 2) / 2) / math.sqrt(2 * math.pi)
    scores = -np.diff(densities) / widths
    jitter[:, seen] = scipy.special.ndtri(bounds[codes] + widths[codes] * shares) - scores[codes]
    column[:] = unit * np.interp(column, levels, scores)
    return jitter, unit
