"""Threshold search: the parameter at which an algorithm starts to work, with an interval."""

import dataclasses
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from hardphase.core.problem import Metric, Problem, ProblemLike, Task
from hardphase.core.validation import Bounds, Positive, coerce
from hardphase.errors import InputError, unknown
from hardphase.problems import get_problem
from hardphase.report.page import Section, notebook_html
from hardphase.study.grid import Cell, expand, values_of, with_objects
from hardphase.study.identity.series import AlgorithmLike
from hardphase.study.phases import is_whole
from hardphase.study.session import Session
from hardphase.study.settings import (
    Metrics,
    Representation,
    Settings,
    declared_metric,
    keywords_given,
)
from hardphase.study.statistics.goal import Goal
from hardphase.study.statistics.probing import FIRST_PLACES, FIRST_TRIALS, Prober
from hardphase.study.store.database import as_json
from hardphase.study.store.records import DETECTION_METRICS
from hardphase.study.study import Study
from hardphase.study.views.tables import search_table

#: The bracket may be at most this many tolerances wide.
FINEST = 1000
MOST_SEARCHES = 64
_OWN = ("vary", "tolerance", "budget", "metric", "level")

REMARKS = {
    "ok": "",
    "no-transition": "The bracket holds no transition: success stays {side} the level all through.",
    "budget": "The budget ran out before the tolerance was reached.",
    "stalled": "More trials no longer narrow the interval: the curve jumps here, or is flat.",
}


@dataclass(frozen=True)
class Search:
    """Where one algorithm's success crosses the level. Without a transition, that is None.

    `status` is `ok`, `no-transition`, `budget` or `stalled`, and `remark` puts it in words.
    """

    algorithm: str
    parameters: dict[str, Any]
    vary: str
    metric: str
    level: float
    status: str
    estimate: float | None
    low: float | None
    high: float | None
    trials: int
    failed: int
    remark: str

    def _repr_html_(self) -> str:
        return notebook_html([Section("", table=search_table([vars(self)]))])


@dataclass(frozen=True)
class Thresholds(Search):
    """The first search's fields, every search (one per algorithm and size), and their study."""

    searches: list[Search] = field(repr=False)
    study: Study = field(repr=False)

    def _repr_html_(self) -> str:
        table = search_table([vars(search) for search in self.searches])
        return notebook_html([Section("", figure=self.study.plot(), table=table)])


def threshold(
    problem: ProblemLike,
    *,
    between: Sequence[float] | str,
    vary: str | None = None,
    tolerance: float | None = None,
    budget: int = 5000,
    metric: str | None = None,
    level: float | None = None,
    algorithms: AlgorithmLike | Sequence[AlgorithmLike] | None = None,
    options: Mapping[str, Any] | None = None,
    metrics: Metrics | None = None,
    task: Task | None = None,
    alpha: float | None = None,
    out: str | Path | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: object = None,
    trial_timeout: float | None = None,
    retry_failed: bool = False,
    representation: Representation | None = None,
    progress: bool = True,
    **parameters: Any,
) -> Thresholds:
    """Find where success crosses a level, placing each trial where it teaches most.

    The interval is a posterior one, over monotone curves. Over sizes, the width runs from 25% to
    75%, and the extrapolation assumes a drift proportional to it. For the task `detect`, a trial
    uses up to 99 fresh null draws, which puts a Gaussian statistic's threshold about 2% too high.

    Args:
        problem: As for `sweep`.
        between: The two ends of the bracket.
        vary: The parameter to move; by default the problem's signal.
        tolerance: The half-width of the 95% interval to stop at; by default 2% of the bracket.
        budget: The most trials that one search may use.
        metric: By default the problem's main one.
        level: For a rate, the rate whose place is sought (0.5). For any other metric, the value
            that half of the trials reach; by default the middle of its range.
        parameters: The model's other ones. Lists of them, or of algorithms, make one search each.

    The remaining keywords are those of `sweep`.
    """
    given = keywords_given(threshold, locals())
    source, problem = problem, get_problem(problem)
    settings, axes = Settings.split(problem, {k: v for k, v in given.items() if k not in _OWN})
    vary = _varied(problem, vary, axes)
    low, high = _bracket(between)
    tolerance = coerce("tolerance", tolerance, Positive | None) or (high - low) / 50
    if (high - low) / tolerance > FINEST:
        raise InputError(f"The tolerance is under 1/{FINEST} of the bracket; narrow the bracket.")
    smallest = Annotated[int, Bounds(at_least=FIRST_PLACES * FIRST_TRIALS)]
    budget = coerce("budget", budget, smallest)
    goal = _goal(problem, settings, metric, level)
    settings = settings.called_as("threshold", problem, {"between": (low, high)} | given)
    starts = expand(source, problem.model, axes | {vary: low})
    ends = expand(source, problem.model, axes | {vary: high})
    with Session.open(problem, starts + ends, settings, decide_each=True) as session:
        count = len(session.plan.series)
        if count * len(starts) > MOST_SEARCHES:
            raise InputError(f"That makes more than {MOST_SEARCHES} searches; run fewer at once.")
        runs = [
            _Run(
                session, start, index, vary, goal, Prober(low, high, goal.share, tolerance, budget)
            )
            for start in starts
            for index in range(count)
        ]
        while wanted := [need for run in runs for need in run.plan()]:
            session.run(session.backlogs(wanted))
            for run in runs:
                run.learn()
        searches = [run.conclude() for run in runs]
        study = Study.conclude(session)
    return Thresholds(**vars(searches[0]), searches=searches, study=study)


def _varied(problem: Problem, vary: str | None, axes: dict[str, Any]) -> str:
    fields = problem.model.annotations()
    name = (vary or problem.signal).replace("-", "_")
    if name.partition(".")[0] not in fields:
        raise unknown("parameter", name, fields)
    if name in axes:
        raise InputError(f"{name} is the parameter to vary, so it takes no value of its own.")
    return name


def _bracket(between: Any) -> tuple[float, float]:
    ends = sorted(coerce("between", end, float) for end in values_of("between", between))
    if len(ends) != 2 or ends[0] == ends[1]:
        raise InputError(f"between needs two different numbers, such as 0.3,2, not {between}.")
    return ends[0], ends[1]


def _goal(problem: Problem, settings: Settings, metric: str | None, level: float | None) -> Goal:
    if settings.task_in(problem) == "detect":
        known = {"power": DETECTION_METRICS["power"]}
    else:
        own = settings.user_metrics(problem)
        declared = {name: declared_metric(name, function) for name, function in own.items()}
        known = {**problem.metrics, **{k: v or Metric.unbounded(k) for k, v in declared.items()}}
    return Goal.choose(known, metric, level)


class _Run:
    """One search: it turns the prober's places into cells, and their stored trials into counts."""

    def __init__(
        self, session: Session, start: Cell, index: int, vary: str, goal: Goal, prober: Prober
    ) -> None:
        self.session, self.index, self.prober = session, index, prober
        self.vary, self.goal = vary, goal
        self.fixed = {name: value for name, value in start.given.items() if name != vary}
        self._used: Counter[str] = Counter()
        self._round: list[tuple[Cell, range]] = []
        self._failed = self._successes = 0
        self._binary = True

    def plan(self) -> list[tuple[Cell, list[int], int]]:
        self._round = []
        for place, count in ({} if self.prober.ending else self.prober.next_round()).items():
            cell = self._cell_near(place)
            self._round.append((cell, range(self._used[cell.key], self._used[cell.key] + count)))
            self._used[cell.key] += count
        return [(cell, [self.index], trials.stop) for cell, trials in self._round]

    def _cell_near(self, place: float) -> Cell:
        """Places are rounded to a decimal lattice, so that rounds and reruns share their cells."""
        model_type, crossing = self.session.plan.problem.model, self.prober.crossing
        step = 10.0 ** math.floor(math.log10(self.prober.tolerance))
        step *= 0.5 if self.prober.tolerance < 2 * step else 1
        place = min(max(float(f"{round(place / step) * step:.12g}"), crossing.low), crossing.high)
        if is_whole(model_type, self.vary):
            place = round(place)
        fixed = with_objects(self.fixed, self.session.plan.objects)
        cell = Cell.build(model_type, fixed | {self.vary: place})
        if self.vary in model_type.one_of[1:]:
            # kappa moves in steps, since k is whole: one point a cell, at its true place.
            true_place = float(f"{cell.as_run.parameters()[self.vary]:.6g}")
            cell = dataclasses.replace(cell, given=cell.given | {self.vary: true_place})
        return cell

    def learn(self) -> None:
        series = self.session.series_ids[self.index]
        for cell, trials in self._round:
            values = self.session.store.values(
                self.session.cell_id(cell), series, self.goal.name, trials
            )
            successes = self.goal.successes(values)
            self._failed += int(np.isnan(values).sum())
            self._successes += successes
            self._binary &= bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
            self.prober.observe(cell.given[self.vary], successes, len(trials))

    def conclude(self) -> Search:
        prober, goal = self.prober, self.goal
        status = prober.ending or "budget"
        side = "above" if self._successes > goal.share * prober.trials else "below"
        estimate, low, high = (
            [None] * 3 if status == "no-transition" else prober.crossing.interval()
        )
        series, finished = self.session.plan.series[self.index], prober.trials - self._failed
        unbounded = math.isinf(goal.metric.high)
        if finished and self._binary and unbounded and 0 < goal.level < 1 and goal.level != 0.5:
            raise InputError(
                f"{goal.name} is always 0 or 1. If it is a rate, annotate it `-> bool`."
            )
        question = series.name, self.fixed, self.vary, goal.name, goal.level
        remark = REMARKS[status].format(side=side) if finished else "Every trial failed."
        search = Search(*question, status, estimate, low, high, prober.trials, self._failed, remark)
        answer = as_json(vars(search) | {"code": series.code})
        self.session.store.add(
            "searches", {"question": as_json([series.code, *question])}, answer=answer
        )
        return search
