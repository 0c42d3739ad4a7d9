"""One trial: draw the instance, run a series on it, and score what comes back."""

import contextlib
import copy
import dataclasses
import errno
import inspect
import json
import math
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hardphase.core.calling import is_ours, select
from hardphase.core.model import Model
from hardphase.core.montecarlo import rejects_at
from hardphase.core.results import Instance, Result, Scores
from hardphase.errors import InputError
from hardphase.study.exchange import Exchange
from hardphase.study.execution.plan import STEPS, Job, Observations, Plan, Row
from hardphase.study.execution.stopwatch import Stopwatch
from hardphase.study.grid import with_objects
from hardphase.study.identity.inputs import InputWatcher
from hardphase.study.identity.seeds import generator
from hardphase.study.identity.sketch import sketch
from hardphase.study.program import Program, ProgramFiles

#: Our own algorithms import libraries on their first call, which must not time a trial out.
IMPORT_ALLOWANCE = 3.0
#: In each cell, a worker sketches this many answers of a user's series, for later spot checks.
SKETCHES = 3

_MUTABLE = (np.ndarray, list, dict, set)


class TrialRunner:
    """Runs a plan's trials in this process.

    `paths` says where shipped files have been put, `alarm` is the stopwatch's, and programs' files
    go under `scratch`.
    """

    def __init__(
        self,
        plan: Plan,
        paths: Mapping[str, Path] | None = None,
        alarm: int | None = None,
        scratch: Path | None = None,
    ) -> None:
        self.plan, self.stopwatch = plan, Stopwatch(alarm)
        self.model: Model
        #: Whether the last row failed for want of memory or of file handles.
        self.exhausted = False
        self._paths, self._scratch = paths or {}, scratch
        self._exchange = Exchange(plan.problem)
        self._own_model = is_ours(plan.problem.model)
        self._key, self._seconds = "", 0.0
        self._extras: dict[int, dict[str, Any]] = {}
        self._watchers: dict[int, InputWatcher] = defaultdict(InputWatcher)
        self._sketched: Counter[tuple[str, int]] = Counter()
        self._checking = False
        self._keywords: dict[int, dict[str, Any]] = {}
        self._drawn: dict[tuple[int, bool], Instance] = {}
        self._to_batch: dict[int, list[int]] = {}
        self._ahead: dict[tuple[int, int, bool], tuple[Instance, Any, float]] = {}

    def rows(self, job: Job) -> Iterator[Row]:
        """A row for each unit, whatever the algorithm raises."""
        self.enter(job.key)
        self._checking = job.spot_check
        self._to_batch = {
            index: [trial for trial, other in job.units if other == index]
            for index, series in enumerate(self.plan.series)
            if series.batch and not job.singly and self.plan.alpha is None
        }
        for trial, index in job.units:
            self._drawn = {at: drawn for at, drawn in self._drawn.items() if at[0] >= trial}
            yield self._row(trial, index)
        self._drawn, self._ahead = {}, {}

    def enter(self, key: str) -> None:
        """Move to a cell. The model is rebuilt from its key, so nothing else can affect a row."""
        if key != self._key:
            parameters = with_objects(json.loads(key), self.plan.objects)
            self._key, self.model = key, self.plan.problem.model.build(parameters)
            self._keywords, self._drawn, self._ahead = {}, {}, {}

    def instance(self, trial: int, planted: bool = True) -> Instance:
        """A trial's instance, which its series share unless it is drawn lazily."""
        if (instance := self._drawn.get((trial, planted))) is None:
            rng = generator(self.plan.seed, self._key, trial, "instance" if planted else "null")
            sample = self.model.sample if planted else self.model.sample_null
            instance = sample(rng, lazy=self.plan.lazy)
            if not self.plan.lazy:
                self._drawn[trial, planted] = instance
        return instance

    def run(self, trial: int, index: int) -> tuple[Result, dict[str, float]]:
        """One series on one trial: its result and metrics. Errors are raised."""
        return self._run(trial, index)[1:]

    def _row(self, trial: int, index: int) -> Row:
        watcher = self._watchers[index] if self.plan.series[index].runs_users_code else None
        self.exhausted = False
        try:
            with watcher or contextlib.nullcontext():
                outcome, result, metrics = self._run(trial, index)
        except (Exception, SystemExit) as error:
            # Compiled code and imports can wrap Ctrl-C in another error, which is no trial's fault.
            if interrupt := _interrupt_behind(error):
                raise interrupt from None
            self.exhausted = _is_exhaustion(error)
            message = f"{type(error).__name__}: {error}"[:500]
            evidence = Observations(None, watcher.take(), None) if watcher else None
            return Row("error", self._seconds, message, {}, evidence)
        evidence = self._evidence(index, outcome, result, watcher) if watcher else None
        return Row(result.status, self._seconds, None, metrics, evidence)

    def _evidence(
        self, index: int, outcome: Any, result: Result, watcher: InputWatcher
    ) -> Observations | None:
        inputs, problem = watcher.take(), self.plan.problem
        self._sketched[self._key, index] += 1
        if self._sketched[self._key, index] > SKETCHES and not self._checking:
            return Observations(None, inputs, None) if inputs else None
        soft, rounds = isinstance(outcome, Scores), has_rounding(problem.model)
        marked = rounds and self.plan.task != "detect" and not self.plan.series[index].ours
        answer = outcome.values if soft else result.by_position
        return Observations(sketch(answer), inputs, soft if marked else None)

    def _run(self, trial: int, index: int) -> tuple[Any, Result, dict[str, float]]:
        self._seconds = 0.0
        instance, outcome = self._outcome(trial, index, planted=True)
        if self.plan.task == "detect":
            return outcome, Result(outcome), self._detection(trial, index, _statistic(outcome))
        if isinstance(outcome, Scores):
            self.plan.problem.require_rounding()
        # A user's model or metric may hang, or write to what it is given.
        if self._own_model:
            result, metrics = self._scored(instance, outcome)
        else:
            self.stopwatch.reset(self.plan.timeout)
            result, metrics = self.stopwatch.time(self._scored, self._private(instance), outcome)
        for name, measure in self.plan.metrics.items():
            self.stopwatch.reset(self.plan.timeout)
            value = self.stopwatch.time(measure, self._private(instance), copy.deepcopy(result))
            metrics[name] = float(value)
        for name, value in metrics.items():
            if math.isnan(value):
                raise InputError(f"The metric {name} is NaN.")
        if isinstance(steps := result.metrics.get("steps"), int | float | np.number):
            metrics[STEPS] = float(steps)
        return outcome, result, metrics

    def _scored(self, instance: Instance, outcome: Any) -> tuple[Result, dict[str, float]]:
        result = self.model.as_result(instance.data, outcome)
        return result, self.model.score(instance, result)

    def _private(self, instance: Instance) -> Instance:
        """A copy for a user's function. Lazy data is drawn afresh for each series anyway."""
        data = instance.data if self.plan.lazy else _copied(instance.data)
        truth, latent = _copied(instance.truth), copy.deepcopy(instance.latent)
        return dataclasses.replace(instance, data=data, truth=truth, latent=latent)

    def _detection(self, trial: int, index: int, observed: float) -> dict[str, float]:
        if self.plan.alpha is None:
            null = _statistic(self._outcome(trial, index, planted=False)[1])
            return {"statistic": observed, "null_statistic": null}
        rng = generator(self.plan.seed, self._key, trial, "null")

        def simulate() -> float:
            null = self.model.sample_null(rng, lazy=self.plan.lazy)
            return _statistic(self._call([trial], index, [null])[0])

        return {"power": float(rejects_at(self.plan.alpha, observed, simulate))}

    def _outcome(self, trial: int, index: int, planted: bool) -> tuple[Instance, Any]:
        """A trial's instance, and what the series makes of it."""
        if index in self._to_batch and (trial, index, planted) not in self._ahead:
            self._run_ahead(trial, index, planted)
        if ready := self._ahead.pop((trial, index, planted), None):
            self._seconds += ready[2]
            return ready[:2]
        instance = self.instance(trial, planted)
        return instance, self._call([trial], index, [instance])[0]

    def _run_ahead(self, first: int, index: int, planted: bool) -> None:
        """Give a batched function its next trials. If that fails, each runs alone to show which."""
        later = [trial for trial in self._to_batch[index] if trial >= first]
        trials, before = later[: self.plan.series[index].batch], self._seconds
        try:
            instances = [self.instance(trial, planted) for trial in trials]
            outcomes = self._call(trials, index, instances)
        except (Exception, SystemExit):
            del self._to_batch[index]
        else:
            share = (self._seconds - before) / len(trials)
            for trial, instance, outcome in zip(trials, instances, outcomes, strict=True):
                self._ahead[trial, index, planted] = instance, outcome, share
        self._seconds = before

    def _call(self, trials: list[int], index: int, instances: list[Instance]) -> list[Any]:
        series, limit = self.plan.series[index], self.plan.timeout
        if limit is not None:
            allowance = IMPORT_ALLOWANCE if series.ours and index not in self._extras else 0
            limit = limit * len(trials) + allowance
        keywords = self._keywords_for(trials, index)
        if series.planted_start:
            truths = [_truth_of(one) for one in instances]
            keywords["start"] = truths if series.batch else truths[0]
        self.stopwatch.reset(limit)
        try:
            if isinstance(series.function, Program):
                return [self._run_program(series.function, instances[0], keywords)]
            shared = series.ours or self.plan.lazy
            data = [one.data if shared else _copied(one.data) for one in instances]
            outcome = self.stopwatch.time(
                series.function, data if series.batch else data[0], **keywords
            )
        finally:
            self._seconds += self.stopwatch.seconds
        return _one_each(outcome, len(trials)) if series.batch else [outcome]

    def _run_program(self, program: Program, instance: Instance, keywords: dict[str, Any]) -> Any:
        with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
            written = self._exchange.write(instance, Path(folder, "instance"))
            files = ProgramFiles(written, Path(folder, "answer.csv"), self._paths)
            self.stopwatch.time(program, files, **keywords)
            try:
                if self.plan.task == "detect":
                    return float(files.answer.read_text())
                return self._exchange.read_answer(instance, files.answer)
            except ValueError as error:
                # The folder's name would make each failure look like a different one.
                raise InputError(str(error).replace(str(files.answer), "The answer")) from None

    def _keywords_for(self, trials: list[int], index: int) -> dict[str, Any]:
        series = self.plan.series[index]
        if index not in self._keywords:
            offered = self.model.public() | {"time_limit": None} | self._extras_of(index)
            offered |= series.options | dict.fromkeys(["rng", *["rngs"] * bool(series.batch)])
            chosen = select(series.function, offered, series.name)
            self._keywords[index] = chosen | series.options
        keywords = dict(self._keywords[index])
        for name, value in () if series.ours else keywords.items():
            if isinstance(value, _MUTABLE) and name not in self._extras[index]:
                keywords[name] = copy.deepcopy(value)
        if "rng" in keywords:
            keywords["rng"] = generator(self.plan.seed, self._key, trials[0], "algorithm")
        if series.batch and "rngs" in keywords:
            keywords["rngs"] = [
                generator(self.plan.seed, self._key, t, "algorithm") for t in trials
            ]
        return keywords

    def _extras_of(self, index: int) -> dict[str, Any]:
        """What a series' set-up and files add to its keywords."""
        if index not in self._extras:
            series = self.plan.series[index]
            extras: dict[str, Any] = {"files": [self._paths.get(f, Path(f)) for f in series.files]}
            if series.setup is not None:
                named = inspect.signature(series.setup).parameters
                offered = extras | series.options
                state = series.setup(**{k: v for k, v in offered.items() if k in named})
                extras |= {"state": state} | (state if isinstance(state, dict) else {})
            self._extras[index] = extras
        return self._extras[index]


def has_rounding(model: type[Model]) -> bool:
    return model.rounding is not None or model.round_scores is not Model.round_scores


def _copied(data: Any) -> Any:
    return data.copy() if type(data) is np.ndarray else copy.deepcopy(data)


def _truth_of(instance: Instance) -> Any:
    if instance.truth is None:
        raise InputError("Nothing is planted in this model, so start=planted means nothing.")
    return _copied(instance.truth)


def _one_each(outcome: Any, count: int) -> list[Any]:
    """A batched function's answers. One `Scores` may hold a row for each instance."""
    if isinstance(outcome, Scores):
        outcome = [Scores(row) for row in outcome.values]  # type: ignore[union-attr]
    if not hasattr(outcome, "__len__") or len(outcome) != count:
        raise InputError("A batched function must return a list, with an answer for each instance.")
    return list(outcome)


def _interrupt_behind(error: BaseException | None) -> KeyboardInterrupt | None:
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__
    return error


def _is_exhaustion(error: BaseException) -> bool:
    spent = (errno.ENOMEM, errno.EMFILE, errno.EAGAIN)
    return isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno in spent)


def _statistic(outcome: Any) -> float:
    if isinstance(outcome, float) and not math.isnan(outcome):
        return float(outcome)
    number = np.asarray(outcome)
    if number.size != 1 or math.isnan(value := float(number.item())):
        raise InputError("A statistic must be one number, large when something is hidden.")
    return value
