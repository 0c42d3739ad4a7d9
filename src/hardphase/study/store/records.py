"""A store's contents, read once into plain objects and arrays."""

import functools
import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from hardphase.core.problem import Metric
from hardphase.errors import InputError, choose, unknown
from hardphase.study.execution.plan import FAILURES, STEPS
from hardphase.study.identity.series import LEVEL, starts_from_truth
from hardphase.study.statistics import intervals
from hardphase.study.store.database import TRIAL_COLUMNS, DamagedError, Store

#: It follows the label of a series that has an `alpha`. Release 0.2.0 stored it in the name.
SEARCH_MARK = " [search]"
DETECTION_METRICS = {
    "power": Metric("power", rate=True),
    "auc": Metric("area under the ROC curve"),
}


@dataclass(frozen=True)
class Point:
    """A grid point. `parameters` has those that were given as typed, and the rest as derived."""

    cell: int
    key: str
    given: dict[str, Any]
    parameters: dict[str, Any]
    exact: dict[str, Any]
    theory: dict[str, Any]


@dataclass(frozen=True)
class StoredSeries:
    """`label` is the name, marked where a later version of the code has taken that name over.

    `clean_up` says whether a user's answers came from the problem's rounding, if it has one.
    `alpha` is as for a `Series`.
    """

    id: int
    name: str
    label: str
    algorithm: str
    options: dict[str, Any]
    code: str
    current: bool
    clean_up: bool | None
    alpha: float | None

    @property
    def planted_start(self) -> bool:
        return starts_from_truth(self.options)

    @property
    def remark(self) -> str:
        """What a reader must know before comparing it with another series."""
        cleaned = {True: "our clean-up", False: "no clean-up", None: ""}[self.clean_up]
        return ", ".join(filter(None, ["started from the truth" * self.planted_start, cleaned]))


@dataclass(frozen=True)
class Sample:
    """The trials of one series in one cell, in order."""

    trials: np.ndarray
    status: np.ndarray
    seconds: np.ndarray
    errors: np.ndarray
    values: dict[str, np.ndarray]

    @classmethod
    def joined(cls, samples: list["Sample"]) -> "Sample":
        names = "trials", "status", "seconds", "errors"
        columns = {name: np.concatenate([getattr(s, name) for s in samples]) for name in names}
        values = {
            name: np.concatenate([s.values[name] for s in samples]) for name in samples[0].values
        }
        return cls(**columns, values=values)

    @functools.cached_property
    def failed(self) -> np.ndarray:
        return np.isin(self.status, FAILURES)

    @property
    def not_converged(self) -> int:
        return int(np.isin(self.status, ("not-converged", "diverged")).sum())

    @property
    def median_seconds(self) -> float:
        """NaN for answers that were made elsewhere, whose time is stored as 0."""
        return float(np.median(self.seconds)) if self.seconds.any() else np.nan

    def metric(self, name: str, alpha: float) -> np.ndarray:
        """A metric per trial, NaN where it failed; power is calibrated on this sample's nulls."""
        if name == "power" and self.has_statistics:
            planted, null = self.values["statistic"], self.values["null_statistic"]
            return intervals.rejections(planted, null, alpha).astype(float)
        return self.values.get(name, np.full(len(self.trials), np.nan))

    @property
    def has_statistics(self) -> bool:
        return "statistic" in self.values and not np.isnan(self.values["statistic"]).all()

    def interval(self, name: str, metric: Metric, alpha: float) -> intervals.Interval:
        if name in DETECTION_METRICS and self.has_statistics:
            pair = self.values["statistic"], self.values["null_statistic"]
            return (
                intervals.power(*pair, alpha)
                if name == "power"
                else intervals.area_under_roc(*pair)
            )
        return intervals.of_metric(self.metric(name, alpha), metric)


class Records:
    """Everything in a store."""

    def __init__(self, store: Store) -> None:
        # One transaction, so that a sweep under way cannot change the tables between reads.
        store.commit()
        store.connection.execute("BEGIN")
        try:
            self._read(Store(store.connection))
        except (KeyError, TypeError) as error:
            raise DamagedError(f"a record lacks a field, or has a wrong one: {error}") from error
        store.commit()

    def _read(self, store: Store) -> None:
        self.settings = store.settings()
        if not self.settings:
            raise InputError("The study is empty: run its sweep first.")
        self.runs = [json.loads(record) for (record,) in store.read("record", "runs ORDER BY id")]
        self.searches = [json.loads(a) for (a,) in store.read("answer", "searches ORDER BY id")]
        self.series = _series(store, self.settings["alpha"])
        earlier = {(s.name, s.code): s.label for s in self.series if not s.current}
        for search in self.searches:
            search["algorithm"] = earlier.get(
                (search["algorithm"], search["code"]), search["algorithm"]
            )
        self.samples = _samples(store)
        self.points = _points(store)
        self.metrics = self._metrics(store)
        self.alpha: float = self.settings["alpha"]
        self.phases = {
            line: json.loads(text) for line, text in store.read("line, record", "phases")
        }

    def _metrics(self, store: Store) -> dict[str, Metric]:
        if self.settings["task"] == "detect":
            calibrated = any(sample.has_statistics for sample in self.samples.values())
            return dict(list(DETECTION_METRICS.items())[: 1 + calibrated])
        metrics: dict[str, Metric] = {}
        unscored: dict[str, Metric] = {}
        for name, text in store.read("name, declaration", "metrics ORDER BY id"):
            values = np.concatenate(
                [[], *(sample.values[name] for sample in self.samples.values())]
            )
            values = values[~np.isnan(values)]
            if text is not None:
                fields = json.loads(text)
                declared = Metric(**fields | {k: float(fields[k]) for k in ("low", "high")})
                (metrics if len(values) else unscored)[name] = declared
            elif len(values) and name != STEPS:
                binary = np.isin(values, (0, 1)).all()
                metrics[name] = Metric(name, rate=True) if binary else Metric.unbounded(name)
        # The main metric is the first that some trial has, or with no scores at all the problem's.
        return metrics or dict([*unscored.items()][:1])

    def metric_name(self, name: str | None) -> str:
        """`name` as the study spells it; the main metric if it is None."""
        names = {known: known for known in self.metrics}
        return next(iter(names)) if name is None else choose("metric", name, names)

    def select(self, where: dict[str, Any] | None = None) -> list[Point]:
        """The points that have trials and whose parameters match `where`."""
        sampled = {cell for cell, _ in self.samples}
        points = [point for point in self.points if point.cell in sampled]
        for name, wanted in (where or {}).items():
            if not any(name in point.parameters for point in self.points):
                raise unknown("parameter", name, self.points[0].parameters)
            present = dict.fromkeys(str(point.parameters.get(name)) for point in points)
            allowed = wanted if isinstance(wanted, list | tuple) else [wanted]
            points = [p for p in points if any(_same(p.parameters.get(name), w) for w in allowed)]
            if not points:
                raise InputError(f"No cell has {name} = {wanted}; there is {', '.join(present)}.")
        return points

    def varying(self, points: list[Point]) -> list[str]:
        """The given parameters that differ between points, with one name for k and kappa."""
        given = {name for point in points for name in point.given}
        one_of = self.settings["one_of"]
        if given >= set(one_of):
            given -= set(one_of[1:] if self.settings["signal"] not in one_of else one_of) - {
                self.settings["signal"]
            }
        names = dict.fromkeys(name for p in points for name in p.parameters if name in given)
        return [name for name in names if len({str(p.parameters.get(name)) for p in points}) > 1]

    def others(self, points: list[Point], axis: str) -> list[str]:
        """The parameters that vary besides `axis`."""
        return [name for name in self.varying(points) if name not in self._names_for(axis)]

    def beside(self, point: Point, axis: str) -> dict[str, Any]:
        """The given parameters that stay as they are while `axis` moves."""
        return {k: v for k, v in sorted(point.given.items()) if k not in self._names_for(axis)}

    def _names_for(self, axis: str) -> list[str]:
        return self.settings["one_of"] if axis in self.settings["one_of"] else [axis]

    @property
    def missing_shards(self) -> list[str]:
        """The shards, such as "3/8", that no run has done since the last run of the whole."""
        done: dict[int, set[int]] = {}
        for run in sorted(self.runs, key=lambda run: run["started"]):
            index, count = run.get("shard") or (0, 1)
            done = {} if count == 1 else done | {count: {*done.get(count, ()), index}}
        return [
            f"{index}/{count}"
            for count, indices in done.items()
            for index in range(0 not in indices, count + (0 not in indices))
            if index not in indices
        ]

    @property
    def current_series(self) -> list[StoredSeries]:
        sampled = {series for _, series in self.samples}
        return [series for series in self.series if series.current and series.id in sampled]


def _same(value: Any, wanted: Any) -> bool:
    try:
        return bool(np.isclose(float(value), float(wanted), rtol=1e-9, atol=0))
    except (TypeError, ValueError):
        return str(value) == str(wanted)


def _series(store: Store, study_alpha: float) -> list[StoredSeries]:
    rows = store.read("id, name, algorithm, options, code", "series ORDER BY last_run DESC, id")
    seen: Counter[str] = Counter()
    cleaned = {id: bool(applied) for id, applied in store.read("series, applied", "clean_up")}
    series = []
    for id, stored_name, algorithm, text, code in rows:
        name, options = stored_name.removesuffix(SEARCH_MARK), json.loads(text)
        alpha = options.pop(LEVEL, None if name == stored_name else study_alpha)
        shown = name + SEARCH_MARK * bool(alpha)
        label = f"{shown} [earlier code {seen[shown]}: {code}]" if seen[shown] else shown
        marks = not seen[shown], cleaned.get(id), alpha
        series.append(StoredSeries(id, name, label, algorithm, options, code, *marks))
        seen[shown] += 1
    return sorted(series, key=lambda one: one.id)


def _points(store: Store) -> list[Point]:
    rows = store.read(
        "cell, key, given, parameters, theory",
        "points JOIN cells ON cell = cells.id ORDER BY points.id",
    )
    points = []
    for cell, key, *texts in rows:
        given, exact, theory = (json.loads(text or "{}") for text in texts)
        points.append(Point(cell, key, given, exact | given, given | exact, theory))

    first_seen: dict[str, int] = {}

    def order(point: Point) -> list[float]:
        """Numbers rise; other values, such as priors, stay in the order that they were given in."""
        values = [value for name, value in point.parameters.items() if name in point.given]
        return [
            v if isinstance(v, int | float) else first_seen.setdefault(str(v), len(first_seen))
            for v in values
        ]

    return sorted(points, key=order)


def _samples(store: Store) -> dict[tuple[int, int], Sample]:
    columns = [*TRIAL_COLUMNS, *store.columns.values()]
    kinds = [np.int64, np.int64, np.int64, "U13", float, object] + [float] * len(store.columns)
    query = f"SELECT {', '.join(columns)} FROM trials ORDER BY cell, series, trial"
    table = np.fromiter(store.connection.execute(query), list(zip(columns, kinds, strict=True)))
    changes = np.flatnonzero(np.diff(table["cell"]) | np.diff(table["series"])) + 1
    return {
        (int(rows["cell"][0]), int(rows["series"][0])): Sample(
            rows["trial"],
            rows["status"],
            rows["seconds"],
            rows["error"],
            {name: rows[column] for name, column in store.columns.items()},
        )
        for rows in np.split(table, changes)
        if len(rows)
    }
