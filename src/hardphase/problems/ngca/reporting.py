"""A non-Gaussian direction in a report: its words, its columns and its picture."""

from typing import Any, Unpack

import numpy as np
import scipy

from hardphase.core.charts import Chart, Curve
from hardphase.core.reporting import Description, Listing, Reporter, Summary
from hardphase.core.results import Result
from hardphase.data.notes import counted
from hardphase.data.table import as_table
from hardphase.methods.describing import directions
from hardphase.methods.describing.words import MOST_LISTED, column_names, cut_short, largest, number
from hardphase.methods.tables.units import standardised
from hardphase.methods.tables.whitening import whiten
from hardphase.problems.ngca.laws.law import normal_density
from hardphase.problems.ngca.preparation import DirectionOptions, completed


def _projection(table: Any, result: Result) -> np.ndarray:
    """Each row's place along the direction; NaN for one that was set aside."""
    projection = result.details.get("projection")
    return as_table(table) @ np.asarray(result.by_position) if projection is None else projection


def summarise(result: Result) -> Summary:
    """How far from Gaussian the direction is."""
    sentence = f"One direction among the {counted(len(result.by_position), 'column')}"
    if (negentropy := result.metrics.get("negentropy")) is not None:
        sentence += f", with a negentropy of {number(negentropy)} (a Gaussian has 0)"
    return Summary(sentence + ".", facts={"components": 1})


def describe(
    table: Any, result: Result, covariates: Any = None, **options: Unpack[DirectionOptions]
) -> Description:
    """The columns that make up the direction, on a common scale."""
    cleaned, projection = completed(table, covariates, **options), _projection(table, result)
    weights, titles = np.asarray(result.by_position)[cleaned.used], column_names(cleaned.names)
    columns, deviations = standardised(cleaned.values, cleaned.covariates)
    along, scaled = projection[cleaned.kept], weights * deviations
    scaled /= scipy.linalg.norm(scaled) or 1
    correlations = standardised(along[:, None])[0][:, 0] @ columns / len(along)
    rows = [
        [titles[c], f"{scaled[c]:+z.2f}", number(weights[c]), f"{correlations[c]:+z.2f}"]
        for c in largest(scaled, MOST_LISTED)
    ]
    text = (
        "The direction is a weighted sum of the columns. Standardised weights can be compared "
        "with each other. The overall sign means nothing." + cut_short(len(titles), "columns")
    )
    header = ["column", "standardised weight", "weight in its own units", "correlation"]
    names = np.full(len(cleaned.used), "(left out)", dtype=object)
    names[cleaned.used] = titles
    return Description(
        [Listing("The direction", text, header, rows)],
        scores={"direction": projection},
        answer_names=names.tolist(),
    )


def picture(table: Any, result: Result) -> list[Chart]:
    """The rows' histogram along the direction, against a Gaussian."""
    projection = _projection(table, result)
    values = whiten(projection[~np.isnan(projection), None]).points
    heights, edges = np.histogram(values, min(2 * int(len(table) ** 0.4), 100), density=True)
    x = np.linspace(-4, 4, 201)
    curves = [
        Curve((edges[1:] + edges[:-1]) / 2, heights, "the rows", "bars"),
        Curve(x, normal_density(x), "a Gaussian", "dashed"),
    ]
    caption = (
        "Take care: the direction was chosen to look as unlike a Gaussian as it can, which "
        "flatters it. The p-value allows for that."
    )
    axis = "standardised projection"
    return [Chart("Along the direction found", axis, "density", curves, caption=caption)]


REPORTER = Reporter(
    question="Does this table hide a non-Gaussian direction?",
    found="Along one direction, the rows of this table have a shape of their own.",
    absent="There is no evidence of a special, non-Gaussian direction in this table.",
    summarise=summarise,
    describe=describe,
    agreement=directions.agreement,
    measure=directions.MEASURE,
)
