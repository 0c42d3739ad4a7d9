"""EM for a given number of groups: over starts and shapes, and on a sample of a long table."""

from collections.abc import Callable

import numpy as np

from hardphase._runtime.limits import Deadline, require_memory
from hardphase.methods.cluster.kmeans import (
    group_means,
    nearest,
    spread_centres,
    squared_norms,
)
from hardphase.methods.cluster.student import (
    CovarianceFamily,
    MixtureFit,
    Shape,
    fit_mixture,
    rounded,
)
from hardphase.methods.tables.whitening import principal_axes
from hardphase.problems.mixture.cloud import Grouping, Labelling, count_distinct
from hardphase.problems.mixture.fitting.starts import first_partitions
from hardphase.problems.mixture.valleys.depth import deep_columns

SCREENING_STEPS, BRIEF_STEPS, STEPS = 4, 12, 200
#: The least sample, in all and for each group.
SAMPLE, SAMPLE_PER_GROUP = 10_000, 300
#: The `Fit.signal` at which a sample shows the groups, and at which more rows add nothing.
VISIBLE, AMPLE = 20, 1000
CHECKED_ROWS, CHECKED_AXES = 2000, 10
#: A covariance for each group needs every product of two cells in a row; at most this many.
MOST_PRODUCTS = 2**24


class MixtureSearch:
    """EM on one set of centred rows."""

    def __init__(
        self, rows: np.ndarray, rng: np.random.Generator, deadline: Deadline, shape: Shape | None
    ) -> None:
        self.points, self.rng, self.deadline = rounded(rows), rng, deadline
        shapes: list[Shape] = ["spherical", "diagonal", "tied"]
        self.shapes = [shape] if shape else shapes[: 2 + (len(rows) >= 3 * rows.shape[1])]

    def screen(self, groups: int) -> MixtureFit:
        """The start and shape of most evidence, after a few steps of each."""
        rows, dim = self.points.rows.shape
        size = 48 * rows * groups + 40 * dim**2 * ("tied" in self.shapes)
        require_memory(size, f"Fitting {groups} groups", "Take fewer rows, columns or groups.")
        fits = []
        for labels in first_partitions(self.points.rows, groups, self.rng):
            fits.append(self.best_shape(labels))
            if self.deadline.passed:
                break
        return max(fits, key=lambda fit: fit.log_evidence)

    def best_shape(self, labels: np.ndarray) -> MixtureFit:
        shapes = self.shapes[:1] if self.deadline.passed else self.shapes
        fits = (self._fit(labels, CovarianceFamily(shape), SCREENING_STEPS) for shape in shapes)
        return max(fits, key=lambda fit: fit.log_evidence)

    def finish(self, fit: MixtureFit, steps: int = STEPS) -> MixtureFit:
        """The converged fit, with a scale for each group if the evidence asks for that."""
        equal = self._fit(fit, fit.family, steps)
        if fit.family.unequal or fit.family.shape == "full":
            return equal
        unequal = self._fit(equal, CovarianceFamily(fit.family.shape, unequal=True), steps)
        return max(equal, unequal, key=lambda fit: fit.log_evidence)

    def _fit(
        self, start: np.ndarray | MixtureFit, family: CovarianceFamily, steps: int
    ) -> MixtureFit:
        return fit_mixture(self.points, start, family, steps, self.deadline)


def is_faint(fit: MixtureFit) -> bool:
    """Whether the groups look Gaussian, and either overlap or have poorly determined means."""
    count, rows = fit.weighted.shape
    clear = fit.responsibilities.max(axis=0).mean() > 0.9 and fit.signal > 100
    return fit.mixture.dof >= 64 and fit.signal * count < 2 * rows and not clear


def as_grouping(fit: MixtureFit) -> Grouping:
    """The fit, to set beside other methods.

    Its predictive score charges Akaike's one nat for each parameter. The means pay up to double
    where the groups overlap or are faint, since the labels then adapt to noise too.
    """
    means, overlap = fit.mixture.means, 1 - float(fit.responsibilities.max(axis=0).mean())
    rate = min(1 + 2 * (overlap + 1 / max(fit.signal, 1)), 2)
    charge = rate * means.size + fit.family.parameters(*means.shape)
    predictive = (fit.log_likelihood - charge) / fit.weighted.shape[1]
    return Grouping(fit.method, fit.responsibilities, predictive, fit.status)


def label_rows(
    rows: np.ndarray,
    groups: int,
    learn: Callable[[MixtureSearch], Grouping],
    rng: np.random.Generator,
    deadline: Deadline,
    shape: Shape | None = None,
) -> Labelling:
    """What `learn` finds: on a sample if that shows the groups, and else on all the rows.

    A sample gains the rows that lie farthest from it, so that it holds the small groups too.
    """
    size = max(SAMPLE, SAMPLE_PER_GROUP * groups, 20 * rows.shape[1])
    while 2 * size < len(rows):
        sample = rng.choice(len(rows), size, replace=False)
        far = _farthest(rows, sample, groups, rng)
        some = rows[np.union1d(sample, far)]
        if count_distinct(some, groups) == groups:
            search = MixtureSearch(some, rng, deadline, shape)
            found = learn(search)
            fit = search.finish(
                search.best_shape(found.responsibilities.argmax(axis=0)), BRIEF_STEPS
            )
            if deadline.passed or (fit.signal > VISIBLE and len(fit.weighted) == groups):
                blur = search.points.blur
                if fit.signal < AMPLE and not deadline.passed:
                    more = rng.permutation(len(rows))[: int(size * AMPLE / fit.signal)]
                    points = rounded(rows[np.union1d(more, far)])
                    start = fit.mixture.classify(points.rows, blur)[0]
                    fit = fit_mixture(points, start, fit.family, BRIEF_STEPS, deadline)
                return Labelling(*fit.mixture.classify(rows, blur), found.method, found.status)
        size *= 4
    return learn(MixtureSearch(rows, rng, deadline, shape)).labelling()


def misshapen(
    rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator, deadline: Deadline
) -> bool:
    """Whether the groups are no ellipsoids: a column has a valley in them, or halves fit better."""
    some = rng.permutation(len(rows))[:CHECKED_ROWS]
    rows, labels = rows[some] - rows[some].mean(axis=0), labels[some]
    if len(rows) < 4 * labels.max() + 4 or not rows.any():
        return False
    if deep_columns(rows - group_means(rows, labels)[labels]).any():
        return True
    rows, halves = rows @ principal_axes(rows, CHECKED_AXES)[1], 2 * labels
    for label in np.unique(labels):
        within = rows[labels == label] - rows[labels == label].mean(axis=0)
        halves[labels == label] += within @ np.linalg.eigh(within.T @ within)[1][:, -1] > 0
    points, family = rounded(rows), CovarianceFamily("tied", unequal=True)
    whole, halved = (
        fit_mixture(points, start, family, SCREENING_STEPS, deadline) for start in (labels, halves)
    )
    return halved.bic > whole.bic


def with_own_covariances(
    rows: np.ndarray, found: Labelling, groups: int, rng: np.random.Generator, deadline: Deadline
) -> Labelling:
    """Groups with a covariance each, if they have more evidence than those `found` with one."""
    parameters = CovarianceFamily("full").parameters(groups, rows.shape[1])
    if parameters >= 2 * len(rows) or rows.size * rows.shape[1] > MOST_PRODUCTS:
        return found
    common, own = (MixtureSearch(rows, rng, deadline, shape) for shape in (None, "full"))
    to_beat, fit = common.finish(common.best_shape(found.labels)), own.finish(own.screen(groups))
    better = fit.log_evidence > to_beat.log_evidence and len(np.unique(fit.labels)) == groups
    return as_grouping(fit).labelling() if better else found


def _farthest(
    rows: np.ndarray, sample: np.ndarray, groups: int, rng: np.random.Generator
) -> np.ndarray:
    """A hundredth as many rows as the sample has: the farthest from its k-means++ centres."""
    centres, count = spread_centres(rows[sample], groups, rng), len(sample) // 100
    blocks = np.array_split(rows, len(rows) // SAMPLE)
    apart = np.concatenate(
        [squared_norms(part - centres[nearest(part, centres)]) for part in blocks]
    )
    return apart.argpartition(-count)[-count:]
