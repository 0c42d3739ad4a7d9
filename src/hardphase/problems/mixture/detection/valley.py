"""The default test: choose a valley on half of the rows, and measure it on the other half."""

from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.montecarlo import PValue, monte_carlo
from hardphase.core.results import Change
from hardphase.core.validation import Count
from hardphase.data.table import as_cells
from hardphase.methods.cluster.kmeans import group_means, nearest, squared_norms
from hardphase.methods.cluster.linkage import cut, merges
from hardphase.methods.tables.cleaning import Cleaned, clean
from hardphase.problems.mixture.cloud import TableOptions
from hardphase.problems.mixture.valleys import depth
from hardphase.problems.mixture.valleys.views import Untied

MOST_ROWS, DRAWS = 10_000, 999
#: Beyond this many rows the null's law no longer changes. Its tail is exponential, at this scale.
NULL_ROWS, TAIL_SCALE = 1000, 0.3
#: Random halvings of the rows. Each half chooses once, and measures once.
HALVINGS = 6
#: Lines join the clusters at these cuts of Ward's tree, which is grown on at most `TREE_ROWS`.
CUTS, TREE_ROWS = (2, 3, 5, 9, 20, 80), 1000
ROWS_PER_CLUSTER = 10


@algorithm(as_cells)
def valley(table: Any, *, most_rows: Count = MOST_ROWS, **options: Unpack[TableOptions]) -> float:
    """The depth of a valley in the density, in standard errors, on rows that did not choose it.

    Half of the rows choose a line, and three windows on it. The lines are the columns, the
    principal axes, and those between neighbouring clusters, of all rows or of those in a tube
    around the line. The other half are counted in the windows. A log-concave or elliptical law has
    one peak on every such line, so its middle window cannot be the thinnest. The statistic is the
    mean over 12 halves. It depends on no seed, nor on the order of the rows. On at most
    `most_rows` rows, the cost is O(n d min(n, d)).

    Its null is calibrated on a uniform line, the least favourable case, and is conservative
    elsewhere. `detect` gives `gaussian_p_value`, that of `clumping`, beside it.

    >>> rows = np.random.default_rng(0).random((300, 2))
    >>> valley(rows) < 1 < 3 < valley(rows + 2 * (np.arange(300) % 2)[:, None])
    True
    """
    return held_out_depth(clean(table, **options), most_rows, Deadline(None))


def changes(table: Any, **options: Unpack[TableOptions]) -> Sequence[Change]:
    """What the tests do to a table."""
    return clean(table, **options).changes


def flat_p_value(
    table: Any, observed: float, draws: Count = DRAWS, most_rows: Count = MOST_ROWS
) -> PValue:
    """The p-value under a uniform law on one line, the least favourable law with one peak.

    As in the dip test, nothing is fitted. With more lines the halves agree less, so their mean
    varies less and the test is conservative.
    """
    rows, rng = min(len(table), most_rows, NULL_ROWS), np.random.default_rng(0)

    def simulate() -> float:
        line = depth.across(rng.random((rows, 1)))
        return float(np.mean([depth.held_out(line, half) for half in _halves(rows, rng)]))

    return monte_carlo(observed, simulate, draws, tail_scale=TAIL_SCALE)


def held_out_depth(cleaned: Cleaned, most_rows: int, deadline: Deadline) -> float:
    """The statistic `valley` of a cleaned table. Halves that time leaves out count as 0."""
    rng = np.random.default_rng(0)
    untied = Untied.of(cleaned, most_rows, rng)
    if untied.trivial:
        return 0.0
    views, depths = [untied.copies(axes) for axes in untied.views()], []
    for turn, half in enumerate(_halves(len(untied.sample), rng)):
        copy = turn // 2 % len(untied.jitter)
        lines = [depth.across(untied.sample + untied.jitter[copy], half)]
        for view in views:
            if deadline.passed:
                break
            lines += [depth.across(view[copy], half), *_lines_between_clusters(view[copy], half)]
        depths.append(depth.held_out(np.vstack(lines), half))
        if deadline.passed:
            break
    return sum(depths) / (2 * HALVINGS)


def _halves(rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for _ in range(HALVINGS):
        half = rng.permutation(rows) % 2 == 0
        yield from (half, ~half)


def _lines_between_clusters(points: np.ndarray, half: np.ndarray) -> Iterator[np.ndarray]:
    """Every row's place on lines between the clusters of a half; -1 if outside a line's tube."""
    some = points[half][:TREE_ROWS]
    tree = merges(some)
    for count in CUTS:
        if count > max(len(some) // ROWS_PER_CLUSTER, 2):
            break
        labels = cut(tree, count)
        for _ in range(2):  # Linear discriminant analysis turns each cut towards its valley.
            means = group_means(some, labels)
            sphere = depth.whitener(some, labels, means)
            centres = means @ sphere
            labels = nearest(some @ sphere, centres)
        # Only the span of the centres tells the clusters apart.
        span = np.linalg.qr((centres[1:] - centres[0]).T)[0]
        white, centres = points @ (sphere @ span), centres @ span
        first, second = depth.neighbours(centres)
        starts, steps = centres[first], centres[second] - centres[first]
        lengths = squared_norms(steps)[:, None] + 1e-300
        along = (steps @ white.T - np.vecdot(steps, starts)[:, None]) / lengths
        away = squared_norms(white) - 2 * starts @ white.T + squared_norms(starts)[:, None]
        # The tube is convex, and holds nearly all of a Gaussian cluster on the line.
        inside = away - along**2 * lengths < 2 * white.shape[1]
        places = depth.between(along)
        yield np.where(inside, places, -1)
        if count < CUTS[-1]:  # Among very many clusters, the others fill any valley.
            yield places
