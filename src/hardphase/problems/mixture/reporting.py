"""Clusters in a report: their words, the columns that tell them apart, and their plane."""

import functools
from typing import Any, Unpack

import numpy as np

from hardphase.core.charts import Chart, Dots, short_label
from hardphase.core.reporting import Description, Listing, Reporter
from hardphase.core.results import Result
from hardphase.data.table import residuals
from hardphase.methods.describing import groups
from hardphase.methods.describing.words import (
    Names,
    column_names,
    cut_short,
    largest,
    number,
    percent,
)
from hardphase.methods.tables.filling import with_means, with_neighbours
from hardphase.methods.tables.units import standardised
from hardphase.problems.mixture.cloud import TableOptions, cleaned_as

MOST_POINTS, COLUMNS_LISTED = 5000, 4
#: A column tells a group apart if its mean there is this many deviations from the others'.
LEAST_EFFECT = 0.5
#: Among more principal axes than one for so many rows, any labels could be separated.
ROWS_PER_AXIS, MOST_AXES = 10, 30


def describe(
    table: Any, result: Result, names: Names = None, **options: Unpack[TableOptions]
) -> Description:
    """Each group's size, and the columns in which it differs most from the other rows."""
    cleaned, labels = cleaned_as(result, table, **options), groups.labels_of(result)
    titles, used = column_names(cleaned.names), labels[cleaned.kept]
    known, values = ~np.isnan(cleaned.values), np.nan_to_num(cleaned.values)
    totals, counts = values.sum(axis=0, dtype=float), known.sum(axis=0)
    deviations, rows = standardised(with_means(cleaned.values))[1], []
    for group in groups.largest_groups(used):
        total, count = values[used == group].sum(axis=0, dtype=float), known[used == group].sum(0)
        with np.errstate(invalid="ignore", divide="ignore"):
            inside, outside = total / count, (totals - total) / (counts - count)
            effects = np.nan_to_num((inside - outside) / deviations, posinf=0, neginf=0)
        telling = "\n".join(
            _contrast(titles[c], inside[c], outside[c], cleaned.columns[c].category is not None)
            for c in largest(effects, COLUMNS_LISTED)
            if abs(effects[c]) >= LEAST_EFFECT
        )
        size = np.count_nonzero(labels == group)
        rows.append([group, f"{size:,}", percent(size / len(labels)), telling or "no one column"])
    text = (
        "For each group, the columns that differ most: its mean against that of all other rows"
        + (", on the scale of normalised logarithms." if cleaned.depths is not None else ".")
        + cut_short(len(np.unique(labels)), "groups, the largest")
    )
    if aside := np.count_nonzero(~cleaned.kept):
        text += f" Rows that were set aside ({aside:,}) count with the largest group."
    listing = Listing("The groups", text, ["group", "rows", "share", "what sets it apart"], rows)
    rivals = groups.rivals(
        "The support that each number of groups has, among the fits that were tried.",
        "support",
        ((count, percent(share)) for count, share in result.details.get("counts", {}).items()),
    )
    uncertain = groups.least_certain(result, names, "row", cleaned.kept)
    return Description([listing, *uncertain] if used.any() else [], labels, {}, rivals)


def _contrast(title: str, inside: float, outside: float, is_category: bool) -> str:
    if is_category:
        return f"{title}: {percent(inside)} against {percent(outside)}"
    way = "high" if inside > outside else "low"
    return f"{way} {title}: {number(inside)} against {number(outside)}"


def picture(
    table: Any,
    result: Result,
    rng: np.random.Generator | None = None,
    **options: Unpack[TableOptions],
) -> list[Chart]:
    """The rows in the plane that best separates their groups, or in their own two columns."""
    cleaned, generator = cleaned_as(result, table, **options), np.random.default_rng(rng)
    labels, titles = groups.labels_of(result)[cleaned.kept], column_names(cleaned.names)
    rows = generator.permutation(len(labels))[:MOST_POINTS]
    caption = "Each dot is a row." + " Colours and framed numbers are groups." * bool(labels.any())
    caption += f" These are {len(rows):,} rows, drawn at random." * (len(rows) < len(labels))
    values, labels = with_neighbours(cleaned.values[rows]).astype(float), labels[rows]
    covariates = None if cleaned.covariates is None else _at(cleaned.covariates, rows)
    if min(values.shape) <= 2:
        values = values if covariates is None else residuals(values, covariates)
        points = np.column_stack([values, generator.random(len(rows))])[:, :2]
        axes = [*map(short_label, titles), "random, to spread the dots"]
        return [_scatter("The rows", points, labels, axes, caption)]
    values = standardised(values, covariates)[0]
    points = _discriminants(values, labels)
    axes = [_axis_label(values.T @ axis, titles) for axis in points.T]
    if not labels.any():
        return [_scatter("The rows on their principal axes", points, labels, axes, caption)]
    caption += (
        " Take care: this plane was chosen to separate these groups, so it flatters them. "
        "Even one cloud, cut in pieces, looks orderly in such a plane."
    )
    charts = [_scatter("The plane that best separates the groups", points, labels, axes, caption)]
    if labels.max() >= 3 and points.shape[1] >= 4:
        caption = "Groups that overlap in the first plane may part in this one, chosen likewise."
        charts.append(_scatter("The next best plane", points[:, 2:], labels, axes[2:], caption))
    return charts


def _scatter(
    title: str, points: np.ndarray, labels: np.ndarray, axes: list[str], caption: str
) -> Chart:
    dots, tags = Dots(points[:, 0], points[:, 1], labels), groups.group_tags(points[:, :2], labels)
    return Chart(title, axes[0], axes[1], [dots, *tags], caption=caption)


def _at(covariates: Any, rows: np.ndarray) -> Any:
    import pandas as pd

    return pd.DataFrame(covariates).iloc[rows]


def _discriminants(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Fisher's first four discriminants, among the leading principal axes of standardised columns.

    Where the groups' means span fewer, the widest directions left follow.
    """
    from sklearn.utils.extmath import randomized_svd

    count = int(np.clip(len(values) // ROWS_PER_AXIS, 2, MOST_AXES))
    basis, spreads, _ = randomized_svd(values, count, random_state=0)
    # On these axes the total covariance is the identity, so only the means' scatter is needed.
    basis, variances = basis * (spreads > 1e-8 * spreads[0]), spreads**2
    members = labels == np.unique(labels)[:, None]
    means = members @ basis / np.sqrt(members.sum(axis=1, keepdims=True))
    scatter = means.T @ means + 1e-6 * np.diag(variances / (variances[0] or 1))
    return basis @ np.linalg.eigh(scatter)[1][:, :-5:-1] * np.sqrt(len(values))


def _axis_label(products: np.ndarray, titles: list[str]) -> str:
    """The two columns that go most with an axis."""
    ways = (("high " if products[c] > 0 else "low ") + short_label(titles[c], 20)
            for c in largest(products, 2))  # fmt: skip
    return f"towards {', '.join(ways)}"


REPORTER = Reporter(
    question="Does this table have clusters?",
    found="The rows of this table fall into separate clusters.",
    absent="There is no evidence of separate clusters in this table.",
    summarise=functools.partial(groups.summarise, members="rows"),
    describe=describe,
    agreement=groups.agreement,
    measure=groups.MEASURE,
    fallback=groups.description_of,
    planted="equal groups with the separation {} (a mean's squared distance from the centre, in "
    "units of the noise)",
    sources=("peel2000",),
)
