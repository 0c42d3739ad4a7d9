"""The default: groups that valleys part, or the best fit of a given number of them."""

import functools
from typing import Annotated, Any, Unpack

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Bounds, Count, Positive, Rng
from hardphase.data.table import as_cells
from hardphase.errors import InputError
from hardphase.methods.cluster.partitions import adjusted_rand
from hardphase.methods.cluster.student import log_determinant, sphered
from hardphase.methods.tables.cleaning import clean
from hardphase.problems.mixture.algorithms.amp import averaged_runs
from hardphase.problems.mixture.algorithms.order4 import signed_axes
from hardphase.problems.mixture.cloud import Cloud, Grouping, Labelling, TableOptions
from hardphase.problems.mixture.detection import valley
from hardphase.problems.mixture.fitting.bic import ANY_COUNT, MOST_ROWS, describe
from hardphase.problems.mixture.fitting.search import (
    BRIEF_STEPS,
    MixtureSearch,
    as_grouping,
    is_faint,
    label_rows,
    misshapen,
    with_own_covariances,
)
from hardphase.problems.mixture.valleys.consensus import Consensus, JoiningStage
from hardphase.problems.mixture.valleys.views import Untied

#: The level at which the test must reject one group.
LEVEL = 0.05


@algorithm(as_cells, answer="labels")
def auto(
    table: Any,
    groups: Count | None = None,
    *,
    p_value: Annotated[float, Bounds(at_least=0, at_most=1)] | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
    **options: Unpack[TableOptions],
) -> Result:
    """Find the groups that valleys of the density part, or the best fit of a given number.

    Without `groups` there is one group unless the test `valley` rejects at the level 0.05. Then the
    `components` of each view of the table are joined where no valley parts them, and the answer is
    the partition that agrees best with the others. The details hold each row's `confidence`, the
    weights of the rival `counts`, and the `description` by components. If `detect` has been run
    already, give its `p_value`, and the test is not repeated.

    With `groups`, `em` runs, and also `amp` and `order4` if the groups look Gaussian and overlap.
    The best predictive likelihood wins, unless a covariance for each group has more evidence, or
    the groups cut across valleys. The metric `method` names the winner. Long tables are fitted on
    a sample, so the cost is linear in n.

    A missing cell is taken from the five nearest rows. A wild row is marked in `set_aside`, and
    goes with the largest group at confidence 0. Only `auto`, `components` and `em` set rows aside
    or normalise counts unasked. `covariates` are regressed out; among them, text and whole numbers
    with at most 24 values that repeat name batches.

    >>> rows = np.random.default_rng(0).normal(size=(90, 2)) + 10 * (np.arange(90) % 3)[:, None]
    >>> auto(rows, rng=0).answer[:6].tolist()
    [0, 1, 2, 0, 1, 2]
    """
    deadline, cloud = Deadline(time_limit), Cloud.of(clean(table, **options), groups or 1)
    generator = np.random.default_rng(rng)
    if groups is None:
        return _any_number(cloud, p_value, generator, deadline)
    if p_value is not None:
        raise InputError("With groups given, nothing is tested. Leave out p_value.")
    learn = functools.partial(_best_fit, groups=groups)
    found = label_rows(cloud.points, groups, learn, generator, deadline)
    open_to_doubt = groups in ANY_COUNT[1:] and not deadline.passed
    if open_to_doubt and misshapen(cloud.points, found.labels, generator, deadline):
        found = with_own_covariances(cloud.points, found, groups, generator, deadline)
        found = _along_valleys(cloud, found, groups, generator, deadline)
    return cloud.report(found, deadline)


def _any_number(
    cloud: Cloud, p_value: float | None, rng: np.random.Generator, deadline: Deadline
) -> Result:
    rows = len(cloud.points)
    found = Labelling(np.zeros(rows, dtype=int), np.ones(rows), "no valley")
    details: dict[str, Any] = {"description": found.labels, "counts": {1: 1.0}}
    if p_value is None:
        # The test may take half of the time, so that some is left for an answer.
        half = Deadline(deadline.remaining / 2)
        depth = valley.held_out_depth(cloud.cleaned, valley.MOST_ROWS, half)
        p_value = valley.flat_p_value(cloud.cleaned.kept, depth).value
    wanted = p_value <= LEVEL or not deadline.passed
    if wanted and not (untied := Untied.of(cloud.cleaned, MOST_ROWS, rng)).trivial:
        described = describe(untied, deadline)
        details["description"] = max(described, key=lambda d: d.gain).classify(untied.table)[0]
        if p_value <= LEVEL:
            consensus = Consensus(untied, described, deadline)
            if not (cut := consensus.best()):
                # The test has seen a valley, so one is enough, though BIC may have overlooked it.
                described = describe(untied, deadline, ANY_COUNT[1:])
                consensus = Consensus(untied, described, deadline, lenient=True)
                cut = consensus.best(2) if consensus.likely else None
            if cut:
                found, details["counts"] = _labelling(consensus, cut), consensus.counts()
            else:
                found = Labelling(found.labels, found.confidence, "a ridge joins the peaks")
    details["confidence"] = found.confidence
    return cloud.result(found.labels, "ok", details, deadline, method=found.method, p_value=p_value)


def _labelling(consensus: Consensus, cut: JoiningStage) -> Labelling:
    method = f"em ({len(cut.owners)} components, joined where no valley parts them)"
    return Labelling(*consensus.classify(cut), method)


def _best_fit(search: MixtureSearch, groups: int) -> Grouping:
    """EM's fit, or for faint groups the better of `order4` and `amp` if it predicts better."""
    fit, rng, deadline = search.screen(groups), search.rng, search.deadline
    if groups > 1 and is_faint(fit) and not deadline.passed:
        fit = search.finish(fit, BRIEF_STEPS)
        points = sphered(search.points.rows, fit.mixture.root)
        rivals = [axes] if (axes := signed_axes(points, groups, rng, deadline)) else []
        to_beat = axes.predictive if axes else -np.inf
        rivals.append(averaged_runs(points, groups, rng, deadline, to_beat=to_beat))
        rival = max(rivals, key=lambda each: each.predictive)
        if rival.predictive + log_determinant(fit.mixture.root) > as_grouping(fit).predictive:
            return rival
    return as_grouping(search.finish(fit))


def _along_valleys(
    cloud: Cloud, found: Labelling, groups: int, rng: np.random.Generator, deadline: Deadline
) -> Labelling:
    """If valleys part so many groups or more: `found` or joined components, as fits them best."""
    untied = Untied.of(cloud.cleaned, MOST_ROWS, rng)
    consensus = Consensus(untied, describe(untied, deadline, ANY_COUNT[groups - 1 :]), deadline)
    free, given = consensus.best(), consensus.best(groups)
    if free is None or given is None or not (given.weight or free.groups > groups):
        return found
    parted = free.description.classify(untied.table, free.owners)[0]
    joined = _labelling(consensus, given)
    return max(found, joined, key=lambda each: adjusted_rand(each.labels, parted))
