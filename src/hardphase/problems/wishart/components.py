"""The principal components that are more than noise."""

import dataclasses
import math
from typing import Any, Unpack

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Probability, Rng
from hardphase.data.table import as_cells
from hardphase.errors import InputError
from hardphase.methods.tables.cleaning import Options, clean
from hardphase.problems.wishart.columns import standardise
from hardphase.problems.wishart.fitting import fit_components
from hardphase.problems.wishart.loadings import report
from hardphase.problems.wishart.significance import significant_components


@algorithm(as_cells)
def components(
    table: Any,
    *,
    spike: float | None = None,
    noise_level: Positive | None = None,
    covariates: Any = None,
    level: Probability = 0.05,
    draws: Count = 199,
    most: Count = 50,
    sparse: bool = False,
    nonzeros: Count | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
    **cleaning: Unpack[Options],
) -> Result:
    """The significant components, each with a p-value, debiased strength, scores and loadings.

    Each eigenvalue in turn is tested against tables in which the earlier components are removed
    and every column is shuffled (parallel analysis with deflation; @dobriban2019), up to `most`.
    A tall table is also searched for directions of low variance, of negative strength. Strengths
    and loadings are in units of each column's own noise. `sparse` zeroes the loadings that noise
    explains, at a false discovery rate of 2%, and `nonzeros` keeps that many.

    A draw costs O(n dim min(n, dim, 600)). A null takes 20 draws or so, and serves all later
    components that exceed them. Only the last few components take all `draws`. At the time limit,
    the answer holds the components that the draws so far have shown to be significant.

    After the first component, a negative spike must be 1.5 times as strong as the next positive
    one. The depth of counts is regressed out, and a category's loading contrasts it with those
    after it.

    The metric `reached_most` says that the search stopped at `most`.

    >>> rng = np.random.default_rng(0)
    >>> table = rng.standard_normal((300, 20))
    >>> table[:, :5] += rng.standard_normal((300, 1))
    >>> [list(found["loadings"]) for found in components(table, sparse=True, rng=0).answer]
    [[0, 1, 2, 3, 4]]
    """
    if level < 1 / (draws + 1):
        raise InputError(f"A level of {level:g} needs at least {math.ceil(1 / level) - 1} draws.")
    generator, deadline, whiten = np.random.default_rng(rng), Deadline(time_limit), not noise_level
    cleaned = clean(table, covariates, **cleaning)
    tested = standardise(cleaned, noise_level)
    found = significant_components(tested, spike, whiten, level, draws, most, generator, deadline)
    columns = standardise(cleaned, noise_level, generator)
    fit = fit_components(columns, [finding.end for finding in found], whiten, generator, deadline)
    result = report(cleaned, columns, fit, sparse, nonzeros)
    return dataclasses.replace(
        result,
        answer=[
            {"p_value": finding.p_value} | component
            for finding, component in zip(found, result.answer, strict=True)
        ],
        status="time-limit" if deadline.passed else "ok",
        metrics=result.metrics | {"reached_most": len(found) == most},
        changes=result.changes + tested.changes,
    )
