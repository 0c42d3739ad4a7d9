"""Three ways to fill a table's missing cells, which are NaN.

None changes the table that it is given. Which one keeps a test's level depends on the null.
"""

import numpy as np
import scipy

from hardphase._runtime.jit import kernel
from hardphase.methods.subsampling import thinned

#: Rounds of stochastic EM. Each forgets a share of the start: that of the information observed.
ROUNDS = 12
#: A missing cell is the mean of its column over `NEIGHBOURS` near rows, among at most `DONORS`.
NEIGHBOURS, DONORS = 5, 1000


def with_means(table: np.ndarray) -> np.ndarray:
    """Each missing cell as its column's mean, which leaves independent columns independent."""
    missing = np.isnan(table)
    if not missing.any():
        return table
    means = np.nansum(table, axis=0) / np.maximum(len(table) - missing.sum(axis=0), 1)
    return np.where(missing, means.astype(table.dtype), table)


def with_neighbours(table: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
    """Each missing cell from the nearest rows that have it, of `known` or of the table itself.

    A column's mean, or a regression, would put the row between the groups. Distance is the mean
    square over the standardised columns that both rows have, as in scikit-learn's `KNNImputer`.
    """
    incomplete = np.flatnonzero(np.isnan(table).any(axis=1))
    if not incomplete.size:
        return table
    known = table if known is None else known
    centre, units = np.nanmean(known, axis=0, dtype=float), np.nanstd(known, axis=0, dtype=float)
    units[units == 0] = 1
    donors = (thinned(known, DONORS) - centre) / units
    theirs, given, filled = np.nan_to_num(donors.T), 1.0 * ~np.isnan(donors.T), table.astype(float)
    for batch in np.array_split(incomplete, 1 + len(incomplete) // 256):
        rows = np.ascontiguousarray((table[batch] - centre) / units)
        own, seen = np.nan_to_num(rows), 1.0 * ~np.isnan(rows)
        squares, shared = own**2 @ given - 2 * own @ theirs + seen @ theirs**2, seen @ given
        distances = np.divide(squares, shared, out=np.full_like(shared, np.inf), where=shared > 0)
        _fill_from(donors, distances.argsort(axis=1), np.count_nonzero(shared, axis=1), rows)
        filled[batch] = np.where(seen, table[batch], centre + units * rows)
    return filled


@kernel
def _fill_from(
    donors: np.ndarray, nearest: np.ndarray, comparable: np.ndarray, rows: np.ndarray
) -> None:
    """Row i shares a column with its first `comparable[i]` donors. Without any, a cell gets 0."""
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            if rows[i, j] == rows[i, j]:
                continue
            total, count, place = 0.0, 0, 0
            while count < NEIGHBOURS and place < comparable[i]:
                cell, place = donors[nearest[i, place], j], place + 1
                if cell == cell:
                    total, count = total + cell, count + 1
            rows[i, j] = total / max(count, 1)


def with_draws(table: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each missing cell drawn given the rest of its row, which keeps the covariance.

    This is stochastic EM for a Gaussian of precision P. The missing part m of a row has the mean
    -P_mm^-1 P_mo x_o and the covariance P_mm^-1, scaled as in a Student law of the table's
    kurtosis so that heavy tails stay elliptical. Without twice as many rows as columns P cannot be
    estimated, and a cell is drawn from its column. A round costs O(n d^2).
    """
    missing = np.isnan(table)
    if not missing.any():
        return table
    filled = table.astype(float)
    for column, holes in zip(filled.T, missing.T, strict=True):
        column[holes] = rng.choice(column[~holes], holes.sum())
    varying = np.ptp(filled, axis=0) > 0
    if len(table) < 2 * varying.sum():
        return filled
    centre, units = filled[:, varying].mean(axis=0), filled[:, varying].std(axis=0)
    points, holes = (filled[:, varying] - centre) / units, missing[:, varying]
    for _ in range(ROUNDS):
        _redraw(points, holes, rng)
    filled[:, varying] = np.where(holes, centre + units * points, filled[:, varying])
    return filled


def _redraw(points: np.ndarray, missing: np.ndarray, rng: np.random.Generator) -> None:
    """One round, in place. Rows that miss equally many cells are solved together."""
    rows, dim = points.shape
    centre, counts = points.mean(axis=0), missing.sum(axis=1)
    centred = points - centre
    precision = scipy.linalg.inv(centred.T @ centred / rows + 1e-9 * np.eye(dim))
    dof = _student_dof(np.einsum("ij,ij->i", centred @ precision, centred), dim)
    centred[missing] = 0
    products = centred @ precision
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for batch in np.array_split(alike, min(1 + len(alike) * count**2 // 2**20, len(alike))):
            places = missing[batch].nonzero()[1].reshape(-1, count)
            blocks = precision[places[:, :, None], places[:, None, :]]
            cross = products[batch[:, None], places]
            means = -np.linalg.solve(blocks, cross[..., None])[..., 0]
            distances = (products[batch] * centred[batch]).sum(axis=1) + (cross * means).sum(axis=1)
            scales = (dof - 2 + np.maximum(distances, 0)) / rng.chisquare(
                dof + dim - count, len(batch)
            )
            roots = np.linalg.cholesky(blocks).transpose(0, 2, 1)
            noise = np.linalg.solve(roots, rng.standard_normal((len(batch), count, 1)))[..., 0]
            points[batch[:, None], places] = (
                centre[places] + means + np.sqrt(scales)[:, None] * noise
            )


def _student_dof(distances: np.ndarray, dim: int) -> float:
    """The degrees of freedom that Mardia's kurtosis implies; very many for a Gaussian."""
    excess = np.mean(distances**2) / (dim * (dim + 2)) - 1
    return 4 + 2 / max(float(excess), 1e-6)
