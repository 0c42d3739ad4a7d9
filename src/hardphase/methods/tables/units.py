"""Centred and rescaled columns, whatever the size of their units."""

from typing import Any

import numpy as np

from hardphase.data.table import residuals
from hardphase.methods.tables.wild_kernels import ranges


def standardised(
    table: np.ndarray, covariates: Any = None, *, alike: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The residuals of the columns in units that give each the variance 1, and those units.

    With `alike` they share the unit that makes their mean variance 1. A column without residuals
    stays zero, and has the unit 0.
    """
    table = np.asarray(table if covariates is None else residuals(table, covariates), float)
    # Taking off the first row makes a constant column exactly zero.
    points = np.subtract(table, table[0], order="C")
    # In units of its peak, no column's squares overflow.
    peaks = np.abs(ranges(points)).max(axis=0)
    points /= np.where(peaks > 0, peaks, 1)
    points -= points.mean(axis=0)
    units = peaks * np.sqrt(np.einsum("ij,ij->j", points, points) / len(points))
    if alike and units.any():
        units[units > 0] = np.hypot.reduce(units) / np.sqrt(np.count_nonzero(units))
    points *= peaks / np.where(units > 0, units, 1)
    return points, units
