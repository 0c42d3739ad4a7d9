"""Rebuilding a stored trial, to debug it."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hardphase.core.model import Model
from hardphase.core.problem import Problem
from hardphase.core.results import Instance, Result
from hardphase.errors import InputError
from hardphase.problems import get_problem, list_problems
from hardphase.study.execution.plan import Plan
from hardphase.study.execution.trial import TrialRunner
from hardphase.study.identity.series import (
    Algorithm,
    Series,
    as_algorithm,
    functions_of,
    named_by_file,
    resolve_series,
)
from hardphase.study.store.records import Point, Records, StoredSeries


@dataclass(frozen=True, eq=False)
class Replay:
    """A trial's model and instance, and the row that was stored for it."""

    model: Model
    instance: Instance
    algorithm: str
    trial: int
    stored: dict[str, Any]
    _runner: TrialRunner = field(repr=False)

    def run(self) -> tuple[Result, dict[str, float]]:
        """Run the algorithm here, with the trial's own randomness: its result and its metrics."""
        self.require_code()
        return self._runner.run(self.trial, 0)

    def require_code(self) -> None:
        if not self._runner.plan.series:
            raise InputError(
                f"A study stores no code: pass {self.algorithm} again, as a function, as "
                "file.py:function or as run:COMMAND."
            )


def rebuild(
    records: Records, algorithm: Any, trial: int | None, where: dict[str, Any] | None, problem: Any
) -> Replay:
    settings = records.settings
    if problem is None and settings["problem"] not in list_problems():
        raise InputError(f"A study stores no code: pass the problem {settings['problem']} again.")
    problem = get_problem(problem or settings["problem"])
    if problem.model.__name__ != settings["model"]:
        raise InputError(
            f"A study stores no code: pass the model {settings['model']} as the problem."
        )
    current = records.current_series
    named = [series for series in current if series.label == algorithm]
    given = None if algorithm is None or named else as_algorithm(algorithm)
    if given is not None and (long_name := as_algorithm(named_by_file(algorithm)).name):
        named = [series for series in current if series.label.partition("(")[0] == long_name]
    candidates = named or [s for s in current if given is None or _matches(s, given)]
    point, stored, row = _find(records, records.select(where), candidates, trial)
    sample = records.samples[point.cell, stored.id]
    model = problem.model.build(dict(point.given))
    series = _series(problem, settings["task"], stored, given, model)
    lazy = settings["representation"] == "lazy"
    runner = TrialRunner(
        Plan(problem, settings["task"], settings["seed"], series, lazy, alpha=stored.alpha)
    )
    runner.enter(point.key)
    number = int(sample.trials[row])
    kept = {"status": str(sample.status[row]), "seconds": float(sample.seconds[row])}
    kept |= {"error": sample.errors[row]}
    kept |= {name: float(v[row]) for name, v in sample.values.items() if not np.isnan(v[row])}
    return Replay(runner.model, runner.instance(number), stored.label, number, kept, runner)


def _matches(series: StoredSeries, given: Algorithm) -> bool:
    return series.label == given.name or series.algorithm == given.base_name


def _find(
    records: Records, points: list[Point], series: list[StoredSeries], trial: int | None
) -> tuple[Point, StoredSeries, int]:
    """The trial asked for; of several that fit, the first that failed."""
    found = []
    for point in points:
        for one in series:
            if sample := records.samples.get((point.cell, one.id)):
                rows = np.flatnonzero(
                    sample.trials >= 0 if trial is None else sample.trials == trial
                )
                if len(rows):
                    row = rows[np.argmax(sample.failed[rows])]
                    found.append((bool(sample.failed[row]), point, one, int(row)))
    if not found:
        labels = ", ".join(one.label for one in records.current_series)
        raise InputError(f"The study has no such trial. Its algorithms are: {labels}.")
    return max(found, key=lambda entry: entry[0])[1:]


def _series(
    problem: Problem, task: str, stored: StoredSeries, given: Algorithm | None, model: Model
) -> list[Series]:
    if given is None and stored.algorithm not in functions_of(problem, task):
        return []
    given = given or Algorithm(stored.algorithm)
    # Plain options come from the store, which says which of a list this series had.
    unstorable = {k: v for k, v in given.options.items() if not _is_plain(v)}
    options = {k: [v] for k, v in stored.options.items()} | unstorable
    return resolve_series(problem, task, dataclasses.replace(given, options=options), {}, model)[:1]


def _is_plain(value: Any) -> bool:
    values = value if isinstance(value, list) else [value]
    return all(isinstance(item, bool | int | float | str | None) for item in values)
