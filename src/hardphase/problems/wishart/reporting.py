"""Principal components in a report: their words, their loadings and their pictures."""

from typing import Any, Unpack

import numpy as np

from hardphase.core.charts import Chart, Dots, HeatMap, short_label
from hardphase.core.reporting import Description, Listing, Reporter, Summary
from hardphase.core.results import Result
from hardphase.data.notes import counted
from hardphase.methods.describing import directions
from hardphase.methods.describing.matrices import SPARE_EIGENVALUES, spectrum_chart
from hardphase.methods.describing.words import (
    MOST_LISTED,
    column_names,
    cut_short,
    largest,
    number,
    percent,
)
from hardphase.methods.tables.cleaning import Options, clean
from hardphase.problems.wishart.columns import End, eigenpairs, standardise
from hardphase.problems.wishart.fitting import fit_components
from hardphase.problems.wishart.pca import pca

MOST_POINTS, MOST_COLUMNS, MOST_CROSSED = 5000, 28, 5


def _components(result: Result) -> list[dict[str, Any]]:
    """The records that our algorithms give. A user's may give bare vectors instead."""
    answer = result.answer if isinstance(result.answer, list) else []
    return [record for record in answer if isinstance(record, dict) and "loadings" in record]


def summarise(result: Result) -> Summary:
    """The number of components, and their share of the variance."""
    loadings = np.asarray(result.by_position)
    count = loadings.shape[1] if loadings.ndim == 2 else 1
    share = result.metrics.get("variance_share")
    held = "" if share is None else f", with {percent(share)} of the standardised columns' variance"
    sentence = f"{counted(count, 'component')}{held}." if count else "No component stands out."
    if low := sum(each["strength"] < 0 for each in _components(result)):
        which = "it" if count == 1 else f"{low} of them"
        sentence += f" Along {which} the columns vary less than noise would."
    return Summary(sentence, not count, {"components": count})


def fallback(
    table: Any,
    _: Result,
    covariates: Any = None,
    rng: np.random.Generator | None = None,
    **cleaning: Unpack[Options],
) -> Result:
    """The leading component, untested."""
    return pca(table, covariates=covariates, rng=rng, **cleaning)


def describe(_: Any, result: Result) -> Description:
    """Each component's size, p-value and largest loadings."""
    components, rows = _components(result), []
    for place, each in enumerate(components[:MOST_LISTED], 1):
        weights, names = np.array([*each["loadings"].values()]), column_names(each["loadings"])
        p_value = number(each["p_value"]) if "p_value" in each else None
        share, strength = percent(each["variance_share"]), number(each["strength"])
        sure = percent(each["expected_overlap"])
        rows.append([place, share, strength, p_value, sure, directions.leading(weights, names)])
    text = (
        "Strength is the variance that a component adds, in units of each column's own noise; a "
        "negative one is a combination of columns that varies too little. Accuracy is the squared "
        "cosine expected between the loadings and the true direction. A component's overall sign "
        "means nothing." + cut_short(len(components), "components")
    )
    header = ["component", "variance", "strength", "p", "accuracy", "largest loadings"]
    scores = {f"component {i}": c["scores"] for i, c in enumerate(components[:MOST_CROSSED], 1)}
    return Description([Listing("The components", text, header, rows)], scores=scores)


def picture(
    table: Any,
    result: Result,
    covariates: Any = None,
    noise_level: float | None = None,
    rng: np.random.Generator | None = None,
    **cleaning: Unpack[Options],
) -> list[Chart]:
    """The spectrum against the noise's edge, the loadings by name, and the rows' scores."""
    generator, components = np.random.default_rng(rng), _components(result)
    columns = standardise(clean(table, covariates, **cleaning), noise_level, generator)
    ends: list[End] = ["bottom" if each["strength"] < 0 else "top" for each in components]
    # Rescaling the columns around a component that was not tested would lift it out of the noise.
    whiten = noise_level is None and all("p_value" in each for each in components)
    columns = fit_components(columns, ends, whiten, generator).columns
    tops, bottoms = ends.count("top"), ends.count("bottom")
    count = min(tops + SPARE_EIGENVALUES, columns.highest_rank + 1 - bottoms)
    low = sorted((each["eigenvalue"] for each in components if each["strength"] < 0), reverse=True)
    values = np.append(eigenpairs(columns.values, count, "top", generator)[0] / columns.dof, low)
    places, root = np.arange(len(values)), np.sqrt(columns.aspect)
    edges = [(1 + root) ** 2] + [(1 - root) ** 2] * bool(bottoms)
    caption = (
        "Independent columns would leave the eigenvalues below about the dotted line (Marchenko "
        "and Pastur's edge). Those in colour are the components above. The test uses shuffled "
        "tables, not this line."
    )
    charts = [spectrum_chart(values, (places < tops) | (places >= count), edges, caption)]
    if components:
        charts.append(_loadings(components[:MOST_LISTED]))
    if len(components) > 1:
        rows = generator.permutation(len(table))[:MOST_POINTS]
        dots = Dots(components[0]["scores"][rows], components[1]["scores"][rows])
        caption = "Each dot is a row." + f" These are {len(rows):,} of them." * (
            len(rows) < len(table)
        )
        charts.append(Chart("The rows", "component 1", "component 2", [dots], caption=caption))
    return charts


def _loadings(components: list[dict[str, Any]]) -> Chart:
    names = list(dict.fromkeys(name for each in components for name in each["loadings"]))
    weights = np.array([[each["loadings"].get(name, 0) for each in components] for name in names])
    shown = np.sort(largest(np.abs(weights).max(axis=1), MOST_COLUMNS))
    numbers, reach = np.arange(1, len(components) + 1), np.abs(weights).max()
    places, titles = np.arange(len(shown)), column_names(names[column] for column in shown)
    heat_map = HeatMap(numbers, places, weights[shown], "loading", (-reach, reach), "RdBu")
    ticks = {
        "x": {float(place): str(place) for place in numbers},
        "y": {float(place): short_label(title) for place, title in enumerate(titles)},
    }
    caption = "Columns of one colour in a component rise and fall together."
    caption += f" These are the {len(shown)} with the largest loadings." * (len(shown) < len(names))
    limits = len(shown) - 0.5, -0.5
    return Chart(
        "Loadings", "component", "", [heat_map], y_limits=limits, ticks=ticks, caption=caption
    )


REPORTER = Reporter(
    question="Does this table have real principal components?",
    found="The columns of this table vary together, beyond what noise explains.",
    absent="There is no evidence that the columns of this table vary together.",
    summarise=summarise,
    describe=describe,
    agreement=directions.agreement,
    measure=directions.MEASURE,
    fallback=fallback,
    planted="a component that adds {} times the variance of one column's noise",
)
