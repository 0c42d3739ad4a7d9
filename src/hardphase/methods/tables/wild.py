"""Wild cells and rows: missing-value codes, slips of unit, and other lone values far from all else.

A value is far if a gap parts it from the inner half of the data, and that gap is over twice as wide
as all that lies inside it. A tail, however heavy, seldom has such a gap. Far rows that lie close to
each other are a group, and are not wild.
"""

import numpy as np
import scipy

from hardphase.methods.subsampling import thinned
from hardphase.methods.tables import wild_kernels as kernels
from hardphase.methods.tables.filling import with_means

#: A gap must be this many times the range of the values inside it.
GAP = 2.0
#: And this many, for a value that fills much of its column to be taken as a code.
CODE_GAP = 10.0
#: Among few values wide gaps are common, so there it must also be about this unlikely.
GAP_CHANCE = 1e-6
#: This many distinct far rows, close together, are a group.
SMALLEST_GROUP = 3
#: If more than this share of the rows are far and alone, they are a wide cloud and not wild.
MOST_WILD = 0.1
#: The rows on which columns are screened, and those among which a far row seeks its neighbours.
SCREENED, NEIGHBOURS = 64, 2048


def wild_cells(table: np.ndarray) -> np.ndarray:
    """Which cells are wild, in a table whose missing cells are NaN."""
    codes = np.zeros(table.shape, dtype=bool)
    offsets: dict[int, np.ndarray] = {}
    for index in _columns_with_gaps(table):
        column = table[:, index].astype(float)
        rising = np.sort(column[~np.isnan(column)])
        blocks = np.split(rising, _gaps(rising[None])[0].nonzero()[0] + 1)
        bulk = max(blocks, key=len)
        piles = [block for block in blocks if block is not bulk and block[0] == block[-1]]
        codes[:, index] = np.isin(column, [p[0] for p in piles if _is_code(p, bulk, len(rising))])
        far = ((column < bulk[0]) | (column > bulk[-1])) & ~np.isin(column, [p[0] for p in piles])
        if far.any():
            offsets[index] = np.where(far, (column - bulk[0]) / (np.ptp(bulk) or 1.0), 0.0)
    if offsets:
        far_parts = np.column_stack(list(offsets.values()))
        far = np.count_nonzero(far_parts, axis=1) > 0
        lone = _lone_rows(far_parts[far], far)
        codes[:, list(offsets)] |= (far_parts != 0) & lone[:, None]
    return codes


def _is_code(pile: np.ndarray, bulk: np.ndarray, rows: int) -> bool:
    """Whether one far value, however often repeated, stands for a missing one.

    It may instead be the floor of a measurement, as of a gene that is off in some of the cells.
    Such a value is zero, or else common and not very far.
    """
    if len(pile) < SMALLEST_GROUP:
        return True
    # Two or three measurements may lie close by chance, however often they are repeated.
    by_chance = _least_ratio(np.array(len(np.unique(bulk)))) if (bulk % 1).any() else 0
    very_far = np.abs(bulk[[0, -1]] - pile[0]).min() > max(CODE_GAP, by_chance) * np.ptp(bulk)
    return bool(pile[0] and (very_far or len(pile) <= MOST_WILD * rows))


def wild_counts(table: np.ndarray) -> np.ndarray:
    """Which of the wild cells of counts stay so, though one row may well have many of one kind.

    They are negative, or far on the scale of logarithms too, or fill their row with one value.
    """
    uniform = np.fmin.reduce(table, axis=1) == np.fmax.reduce(table, axis=1)
    return (table < 0) | wild_cells(np.log1p(np.abs(table))) | uniform[:, None]


def wild_rows(table: np.ndarray) -> np.ndarray:
    """Which rows are far from the centre and alone, though perhaps no one cell of theirs is."""
    rows = len(table)
    if rows < SMALLEST_GROUP:
        return np.zeros(rows, dtype=bool)
    low, high = np.nan_to_num(kernels.ranges(table), posinf=0, neginf=0)
    spans = np.where(high > low, high - low, np.inf)
    sample = with_means((thinned(table, SCREENED) - low) / spans)
    # The floor keeps a rare value, as of a flag, from making its row far.
    centre, units = np.median(sample, axis=0), np.maximum(sample.std(axis=0), 1 / 8)
    centre, gains = low + centre * (high - low), 1 / spans / units
    radii = kernels.radii(table, centre, gains)
    rising, inside = np.sort(radii), np.arange(rows // 2 + 1, rows)
    inner, outer = rising[inside - 1], rising[inside]
    far = radii > inner[(inner > 0) & (outer > (1 + _least_ratio(inside)) * inner)].min(
        initial=np.inf
    )
    return _lone_rows(np.nan_to_num((table[far] - centre) * gains), far)


def _columns_with_gaps(table: np.ndarray) -> np.ndarray:
    """The columns worth sorting in full, judged by a sample of each and its extremes."""
    sample = thinned(table, SCREENED)
    if len(sample) < len(table):
        extremes = kernels.ranges(table)
        sample = np.vstack([sample, np.where(np.isinf(extremes), np.nan, extremes)])
    columns = np.array(sample.T, dtype=float, order="C")
    columns.sort()
    lengths = np.count_nonzero(~np.isnan(columns), axis=1)
    found = np.zeros(len(columns), dtype=bool)
    for length in np.unique(lengths[lengths > 2]):
        found[lengths == length] = _gaps(columns[lengths == length, :length]).any(axis=1)
    return np.flatnonzero(found)


def _gaps(rising: np.ndarray) -> np.ndarray:
    """For rows of sorted values, which steps from one value to the next are gaps.

    The range inside a step reaches to the other end of the shortest half of the values. It counts
    as at least three of the smallest steps, for values on a lattice. Where that half is one value,
    such as the zeros of amounts, the others' median distance from it stands for that step.
    """
    count = rising.shape[1]
    half, steps = count // 2 + 1, np.diff(rising)
    starts = (rising[:, half - 1 :] - rising[:, : count - half + 1]).argmin(axis=1)[:, None]
    low, high = (np.take_along_axis(rising, starts + shift, axis=1) for shift in (0, half - 1))
    finest = np.where(steps > 0, steps, np.inf).min(axis=1, keepdims=True)
    for row in np.flatnonzero((low == high)[:, 0] & np.isfinite(finest[:, 0])):
        distances = np.abs(rising[row] - low[row])
        finest[row] = np.quantile(distances[distances > 0], 0.5, method="lower")
    inside = np.maximum(np.maximum(rising[:, :-1] - low, high - rising[:, 1:]), 3 * finest)
    # The other tail is taken to reach as far as this one, since it may hold wild values itself.
    inside += np.maximum(inside - (high - low), 0)
    return steps > _least_ratio(np.array(half)) * inside


def _least_ratio(inside: np.ndarray) -> np.ndarray:
    """A gap beyond m values exceeds r times their range with a chance of about (1 + r)^(1 - m)."""
    return np.maximum(GAP, GAP_CHANCE ** (-1 / np.maximum(inside - 1, 1)) - 1)


def _lone_rows(offsets: np.ndarray, far: np.ndarray) -> np.ndarray:
    """Which `far` rows, at these offsets from the bulk, have too few others within half that."""
    lone = np.zeros(len(far), dtype=bool)
    if far.any():
        points = offsets / np.abs(offsets).max()
        others = np.unique(thinned(points, NEIGHBOURS), axis=0)
        reach = scipy.spatial.KDTree(others).query(points, k=[SMALLEST_GROUP])[0][:, 0]
        lone[far] = reach > np.linalg.norm(points, axis=1) / 2
    return lone & (lone.sum() <= max(MOST_WILD * len(far), 1))
