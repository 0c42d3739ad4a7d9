"""What every partition's description has, of vertices or of rows."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from hardphase.core.charts import Tag
from hardphase.core.reporting import Listing, Summary
from hardphase.core.results import Result
from hardphase.methods.cluster.partitions import adjusted_rand
from hardphase.methods.describing.words import MOST_LISTED, Names, in_words, largest, named, percent

#: A member is listed as uncertain if its group's probability is below this.
SURE = 0.95
MOST_UNCERTAIN, MOST_RIVALS = 10, 5
MEASURE = "the adjusted Rand index"


def labels_of(result: Result) -> np.ndarray:
    """Each member's group, as a number from 0, whatever labels a user's algorithm gave."""
    labels = np.asarray(result.by_position)
    usable = labels.dtype.kind == "i" and bool(((labels >= 0) & (labels < len(labels))).all())
    return labels if usable else np.unique(labels, return_inverse=True)[1]


def summarise(result: Result, members: str) -> Summary:
    """The number of groups and their sizes."""
    sizes = [size for size in np.bincount(labels_of(result)).tolist() if size]
    if len(sizes) <= 1:
        sentence = (
            f"One group of all {sum(sizes):,} {members}." if sizes != [1] else "A group of one."
        )
    elif len(sizes) <= 8:
        listing = in_words((f"{size:,}" for size in sorted(sizes, reverse=True)), 8)
        sentence = f"{len(sizes)} groups, of {listing} {members}."
    else:
        sentence = f"{len(sizes):,} groups, of {max(sizes):,} down to {min(sizes):,} {members}."
    return Summary(sentence, len(sizes) <= 1, {"groups": len(sizes), "sizes": sizes})


def agreement(labels: np.ndarray, others: np.ndarray) -> float:
    """The adjusted Rand index, with anything below chance as 0."""
    return max(adjusted_rand(labels, others), 0.0)


def description_of(_: object, result: Result) -> Result | None:
    """The descriptive partition that an algorithm offers beside an answer of one group."""
    labels = result.details.get("description")
    if labels is None or not np.ptp(labels):
        return None
    details = {key: value for key, value in result.details.items() if key != "confidence"}
    return dataclasses.replace(result, answer=labels, by_position=labels, details=details)


def largest_groups(labels: np.ndarray) -> list[int]:
    """The groups that a table has room for: the largest, in their own order."""
    sizes = np.bincount(labels)
    return sorted(group for group in largest(sizes, MOST_LISTED).tolist() if sizes[group])


def least_certain(result: Result, names: Names, noun: str, placed: np.ndarray) -> list[Listing]:
    """Those of the members that were `placed` on evidence whose group is most in doubt."""
    if (confidence := result.details.get("confidence")) is None:
        return []
    doubtful = np.flatnonzero((confidence < SURE) & placed)
    worst = doubtful[largest(1 - confidence[doubtful], MOST_UNCERTAIN)]
    text = (
        f"The group is less than {SURE:.0%} sure for {len(doubtful):,} of {placed.sum():,}. "
        "answer.csv has every member's confidence."
    )
    columns = named(names, worst, noun), labels_of(result)[worst], map(percent, confidence[worst])
    header = [noun, "group", "probability"]
    return [Listing("The least certain members", text, header, list(zip(*columns, strict=True)))]


def rivals(text: str, measure: str, counts: Iterable[tuple[int, str]]) -> list[Listing]:
    """The numbers of groups that competed, the best first."""
    rows = list(counts)[:MOST_RIVALS]
    return [Listing("Other numbers of groups", text, ["groups", measure], rows)] * (len(rows) > 1)


def group_tags(points: np.ndarray, labels: np.ndarray) -> list[Tag]:
    """Each large group's number, on its most central point, so that colour is not needed."""
    tags = []
    for group in largest_groups(labels) if labels.any() else ():
        own = points[labels == group]
        offsets = (own - np.median(own, axis=0)) / (points.std(axis=0) + 1e-300)
        x, y = own[np.abs(offsets).sum(axis=1).argmin()]
        tags.append(Tag(x, y, str(group), group))
    return tags
