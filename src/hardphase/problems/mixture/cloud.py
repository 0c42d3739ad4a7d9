"""What every clustering algorithm starts from and ends with."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import scipy

from hardphase._runtime.limits import Deadline
from hardphase.core.results import Result, Status
from hardphase.errors import InputError
from hardphase.methods.cluster.kmeans import group_means, inertia
from hardphase.methods.tables.cleaning import Cleaned, Options, clean
from hardphase.methods.tables.filling import with_neighbours
from hardphase.methods.tables.units import standardised


class TableOptions(Options, total=False):
    """The options of `clean`, with the covariates that are to be regressed out."""

    covariates: Any


@dataclass(frozen=True, eq=False)
class Grouping:
    """What a probabilistic method found.

    Attributes:
        responsibilities: (groups, n), the posterior probability of each group for each point.
        predictive: An estimate of a fresh point's mean log-likelihood, by which methods compete.
    """

    method: str
    responsibilities: np.ndarray
    predictive: float
    status: Status

    def labelling(self) -> "Labelling":
        shares = self.responsibilities
        return Labelling(shares.argmax(axis=0), shares.max(axis=0), self.method, self.status)


@dataclass(frozen=True, eq=False)
class Labelling:
    """Every point's group with its probability, and the method that found them."""

    labels: np.ndarray
    confidence: np.ndarray
    method: str
    status: Status = "ok"


@dataclass(frozen=True, eq=False)
class Cloud:
    """A cleaned table's varying columns, centred, in a `unit` that makes the mean variance 1."""

    points: np.ndarray
    unit: float
    cleaned: Cleaned
    #: Which cells of the points are not filled in.
    seen: np.ndarray

    @classmethod
    def of(cls, cleaned: Cleaned, groups: int = 1) -> "Cloud":
        """The cloud of a table that has enough distinct rows for `groups`."""
        points, units = standardised(
            with_neighbours(cleaned.values), cleaned.covariates, alike=True
        )
        distinct = count_distinct(points, groups)
        if distinct < groups:
            raise InputError(
                f"There {'is' if distinct == 1 else 'are'} only {distinct} distinct among the "
                f"{len(points)} points, too few for {groups} groups. Ask for at most {distinct}."
            )
        seen = ~np.isnan(cleaned.values)
        if not units.all():
            seen = seen[:, units > 0]
            points = points.compress(units > 0, axis=1) if units.any() else points[:, :1].copy()
        return cls(points, float(units.max()) or 1.0, cleaned, seen)

    @classmethod
    def as_given(cls, table: Any, groups: int, **options: Unpack[TableOptions]) -> "Cloud":
        """For the textbook algorithms, which by default keep every row and leave counts raw."""
        defaults: TableOptions = {"counts": False, "keep_wild": True}
        return cls.of(clean(table, **(defaults | options)), groups)

    def result(
        self,
        labels: np.ndarray,
        status: Status = "ok",
        details: dict[str, Any] | None = None,
        deadline: Deadline | None = None,
        **metrics: Any,
    ) -> Result:
        """A result for every row of the user's table. The arrays in `details` are by point.

        A row that was set aside is put in the largest group, with the confidence 0. A row with
        missing cells loses the confidence that only their filling gave it.
        """
        spread = inertia(self.points, labels) * self.unit * self.unit
        details = dict(details or {})
        if "confidence" in details:
            confidence = details["confidence"]
            if not self.seen.all():
                confidence = confidence * _left_by_missing_cells(self.points, labels, self.seen)
            details["confidence"] = self.cleaned.on_all_rows(confidence, 0)
        if "description" in details:
            details["description"] = self._on_all_rows(details["description"])
        if not self.cleaned.kept.all():
            details["set_aside"] = ~self.cleaned.kept
        labels = self._on_all_rows(labels)
        metrics = {"groups": int(labels.max()) + 1, "inertia": spread} | metrics
        status = "time-limit" if deadline is not None and deadline.passed else status
        return self.cleaned.report(Result(labels, status, metrics, details=details))

    def report(self, found: Labelling, deadline: Deadline) -> Result:
        """The result of a method that gives a `confidence`."""
        details = {"confidence": found.confidence}
        return self.result(found.labels, found.status, details, deadline, method=found.method)

    def _on_all_rows(self, labels: np.ndarray) -> np.ndarray:
        """Labels for the user's rows, numbered from 0 in order of appearance."""
        labels = self.cleaned.on_all_rows(labels, int(np.bincount(labels).argmax()))
        first = np.full(labels.max() + 1, len(labels))
        np.minimum.at(first, labels, np.arange(len(labels)))
        return first.argsort().argsort()[labels]


def cleaned_as(result: Result, table: Any, **options: Unpack[TableOptions]) -> Cleaned:
    """The table as the algorithm behind a result took it."""
    kinds = {change.kind for change in result.changes}
    options |= {"counts": "counts" in kinds, "keep_wild": not kinds & {"wild-rows", "wild-cells"}}
    return clean(table, **options)


def _left_by_missing_cells(points: np.ndarray, labels: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The share of each row's confidence that does not rest on its filled cells.

    It is the ratio of its group's posterior without and with them, for Gaussian groups with a
    common variance in each column, under which leaving a cell out marginalises it.
    """
    means, rows = group_means(points, labels), np.flatnonzero(~seen.all(axis=1))
    precisions = 1 / (np.mean((points - means[labels]) ** 2, axis=0) + 1e-6 * points.var(axis=0))
    priors, shares = np.log(np.bincount(labels) + 1e-300), np.ones(len(points))

    def log_posterior(weights: np.ndarray) -> np.ndarray:
        logits = priors + (weights * points[rows]) @ means.T - weights @ (means.T**2 / 2)
        return scipy.special.log_softmax(logits, axis=1)[np.arange(len(rows)), labels[rows]]

    lost = log_posterior(precisions * seen[rows]) - log_posterior(precisions)
    shares[rows] = np.exp(np.minimum(lost, 0))
    return shares


def count_distinct(table: np.ndarray, enough: int) -> int:
    """The number of distinct rows, counted no further than `enough`."""
    seen = set()
    for row in table:
        seen.add((row + 0.0).tobytes())  # adding zero turns -0.0 into 0.0
        if len(seen) == enough:
            break
    return len(seen)
