"""An answer against the labels that came with the data, which the analysis did not aim at."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hardphase.core.reporting import Description, Listing
from hardphase.data.notes import counted
from hardphase.methods.describing.words import MOST_LISTED, cut_short
from hardphase.report.tables import as_text

MOST_TABLES, MOST_VALUES = 6, 10
MISSING = "(missing)"


def cross_tables(description: Description, labels: Mapping[str, pd.Series]) -> list[Listing]:
    """A table for each label that sorts the members into classes, rather than naming each."""
    tables = []
    for title, values in labels.items():
        codes, classes = _classes(values)
        if not classes:
            continue
        if description.groups is not None:
            tables.append(_counts(title, description.groups, codes, classes))
        elif description.scores:
            tables.append(_means(title, description.scores, codes, classes))
        if len(tables) == MOST_TABLES:
            break
    return tables


def _classes(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each member's class, and the classes' names by frequency or number. The rarest are pooled."""
    # A vertex's attribute can be any object, even one that cannot be hashed.
    codes, distinct = pd.factorize(
        values.map(as_text, "ignore") if values.dtype == object else values
    )
    if len(distinct) > len(values) / 2:
        return codes, []
    names = np.array([*(as_text(value) or MISSING for value in distinct), MISSING], dtype=object)
    texts = pd.Series(names[codes])
    if len(counts := texts.value_counts()) == 1:
        return codes, []
    classes = counts.index[: MOST_VALUES - (len(counts) > MOST_VALUES)]
    if classes.str.isdecimal().all():
        classes = classes[np.argsort(classes.astype(float))]
    others = [f"({counted(len(counts) - len(classes), 'other')})"] * (len(classes) < len(counts))
    return classes.get_indexer(texts) % (len(classes) + 1), [*classes, *others]


def _counts(title: str, groups: np.ndarray, codes: np.ndarray, classes: list[str]) -> Listing:
    sizes = pd.Series(groups).value_counts()
    rows = [
        [
            group,
            *(
                f"{n:,}" if n else ""
                for n in np.bincount(codes[groups == group], None, len(classes))
            ),
        ]
        for group in sorted(sizes.index[:MOST_LISTED])
    ]
    text = "The members of each group that have each value." + cut_short(len(sizes), "groups")
    return Listing(f"Against {title}", text, ["group", *classes], rows)


def _means(
    title: str, scores: Mapping[str, np.ndarray], codes: np.ndarray, classes: list[str]
) -> Listing:
    frame = pd.DataFrame(scores)
    means = ((frame - frame.mean()) / frame.std()).groupby(codes).mean()
    rows = [
        [name, f"{np.count_nonzero(codes == code):,}", *(f"{x:+z.2f}" for x in means.loc[code])]
        for code, name in enumerate(classes)
    ]
    text = "The mean score of the rows that have each value, in standard deviations from the mean."
    return Listing(f"Against {title}", text, ["value", "rows", *scores], rows)
