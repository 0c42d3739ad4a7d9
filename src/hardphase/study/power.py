"""Power analysis: the weakest signal that would be detected in noise like a user's data."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hardphase._runtime.limits import Deadline, work_clock
from hardphase.core.calling import attached_to, call, hints_of, keywords_of, summary_of
from hardphase.core.model import Model
from hardphase.core.problem import Metric, Planting, Problem, ProblemLike
from hardphase.core.results import Instance, Result
from hardphase.core.validation import Positive, Probability, coerce
from hardphase.data.notes import counted
from hardphase.errors import InputError
from hardphase.problems import get_problem
from hardphase.problems.verbs import find_test, refuse_path, rejects
from hardphase.report.progress import count, showing_progress
from hardphase.study.identity.seeds import fresh_seed
from hardphase.study.search import Thresholds, threshold
from hardphase.study.statistics.probing import FIRST_PLACES, FIRST_TRIALS, Prober

#: Sizes are searched up to this many doublings of the data's own.
MOST_DOUBLINGS = 6
#: The most trials of one search, and those that it needs before it can place anything.
MOST_TRIALS, LEAST_TRIALS = 400, FIRST_PLACES * FIRST_TRIALS


@dataclass(frozen=True)
class PowerEstimate:
    """An estimate with its 95% interval. Where none was found, they are None, and it says why."""

    estimate: float | None
    low: float | None
    high: float | None
    trials: int
    remark: str = ""


@dataclass(frozen=True)
class PowerAnalysis:
    """`weakest` is a value of `parameter`; `size_needed` is for `signal`, in vertices or rows."""

    parameter: str
    size: int
    power: float
    alpha: float
    seed: int
    weakest: PowerEstimate
    signal: float | None
    size_needed: PowerEstimate | None
    assumptions: dict[str, Any]


@dataclass(frozen=True)
class _Experiment:
    """Plant a signal, and run the very test that `detect` would."""

    problem: Problem
    planting: Planting
    data: Any
    alpha: float
    choices: dict[str, Any]

    def rejects(self, strength: float, size: int, rng: np.random.Generator) -> bool:
        strength = round(strength) if self.planting.whole else strength
        offered = self.choices | {"strength": strength, "size": size, "rng": rng}
        planted = call(self.planting.plant, self.data, offered)
        # The test is not told what was planted, and planted data is free of the covariates.
        withheld = {*keywords_of(self.planting.plant), "covariates"}
        choices = {name: value for name, value in self.choices.items() if name not in withheld}
        return rejects(self.problem, planted, self.alpha, rng, **choices)


class _Design(Model):
    """Logarithms, so that a search spreads its trials evenly over ratios."""

    log_strength: float
    log_size: float

    def draw(self, rng: np.random.Generator) -> Instance:
        return Instance((math.exp(self.log_strength), round(math.exp(self.log_size))))

    def measure(self, instance: Instance, result: Result) -> dict[str, float]:
        return {"power": result.answer}


def planting_options(planting: Planting) -> dict[str, inspect.Parameter]:
    """What a user may choose about the planted signal, such as its number of groups."""
    named = keywords_of(planting.plant).items()
    return {k: v for k, v in named if k not in ("strength", "size", "rng", "covariates")}


def power(
    problem: ProblemLike,
    data: Any,
    *,
    signal: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    precision: float = 0.1,
    time_limit: float | None = None,
    seed: int | None = None,
    workers: int | None = None,
    progress: bool = True,
    **choices: Any,
) -> PowerAnalysis:
    """Plant signals in noise fitted to `data`, and see which ones `detect` finds.

    Args:
        problem: One that can plant a signal.
        data: The user's data.
        signal: A strength for which to find the size needed; unset, that search is left out.
        power: The chance of detection that is wanted.
        alpha: The test's level.
        precision: The relative half-width of the strength's interval; the size's is twice that.
        time_limit: Seconds after which the search for the weakest signal ends, with the interval
            that it has. It then runs in this process, and cannot look for a size.
        seed: Unset, one is drawn and reported.
        workers: As for `sweep`.
        progress: As for `sweep`.
        choices: `test`, `null` and options, as for `detect`, and those of the planted signal,
            such as `groups`.
    """
    problem = get_problem(problem)
    if problem.planting is None:
        raise InputError(f"{problem.name} cannot plant signals in noise like yours.")
    power, alpha = coerce("power", power, Probability), coerce("alpha", alpha, Probability)
    signal, precision = (
        coerce("signal", signal, Positive | None),
        coerce("precision", precision, Positive),
    )
    if power <= alpha:
        raise InputError(f"power must be above the test's level, {alpha}.")
    deadline = Deadline(coerce("time_limit", time_limit, Positive | None))
    if time_limit is not None and (signal is not None or workers):
        raise InputError("A time limit serves neither signal nor workers. Leave out one of them.")
    if "rng" in choices:
        raise InputError("Like a study, power takes seed=, not rng=.")
    for name in choices.keys() & {"strength", "size"}:
        raise InputError(f"power searches over the {name} itself. To fix a strength, give signal.")
    if "covariates" in choices and "covariates" not in keywords_of(problem.planting.plant):
        raise InputError(f"The power analysis of {problem.name} has no use for covariates.")
    planted = {
        name: keyword.default for name, keyword in planting_options(problem.planting).items()
    }
    hints = hints_of(problem.planting.plant)
    planted |= {
        name: coerce(name, choices[name], hints.get(name))
        for name in planted.keys() & choices.keys()
    }
    test, _, null = find_test(problem, choices.get("test"), choices.get("null"))
    assumptions = {
        "test": test,
        "null": null,
        "planted": summary_of(problem.planting.plant),
    } | planted
    refuse_path(problem, data)
    choices = attached_to(data) | choices | planted
    data, seed = problem.prepare(data), fresh_seed() if seed is None else seed
    size = data.shape[0] if hasattr(data, "shape") else len(data)
    experiment = _Experiment(problem, problem.planting, data, alpha, choices)
    weak, strong = call(problem.planting.bracket, data, choices)
    # Once here, so that a mistake is an error and not a study of failed trials.
    began = work_clock.now()
    experiment.rejects(strong, size, np.random.default_rng(seed))
    # That was the dearest kind of trial: about half of a search's stop early, for want of signal.
    if (seconds := LEAST_TRIALS / 2 * (work_clock.now() - began)) > deadline.remaining:
        raise InputError(f"A power analysis of this data needs {math.ceil(seconds):,} s or more.")
    design = Problem(
        name="power",
        model=_Design,
        signal="log_strength",
        metrics={"power": Metric("power", rate=True)},
        algorithms={"detect": lambda design, rng: experiment.rejects(design[0], design[1], rng)},
    )

    def search(
        vary: str, low: float, high: float, tolerance: float, **fixed: float
    ) -> PowerEstimate:
        ends = math.log(low), math.log(high)
        shared: dict[str, Any] = {"seed": seed, "workers": workers, "progress": progress} | fixed
        found = threshold(
            design,
            vary=vary,
            between=ends,
            tolerance=tolerance,
            level=power,
            budget=MOST_TRIALS,
            **shared,
        )
        return _estimate(found, low, high)

    weak = max(weak, strong / 100)
    if time_limit is None:
        weakest = search("log_strength", weak, strong, precision, log_size=math.log(size))
    else:
        prober = Prober(math.log(weak), math.log(strong), power, precision, MOST_TRIALS)
        with showing_progress(progress):
            weakest = _weakest_in_time(experiment, prober, size, power, seed, deadline)
    needed = None
    if signal is not None:
        needed = _size_needed(experiment, search, signal, size, weakest, precision, power)
    return PowerAnalysis(
        problem.planting.parameter, size, power, alpha, seed, weakest, signal, needed, assumptions
    )


def _weakest_in_time(
    experiment: _Experiment, prober: Prober, size: int, power: float, seed: int, deadline: Deadline
) -> PowerEstimate:
    """The search of `threshold`, trial by trial, since a study can stop only between rounds."""
    rng, found = np.random.default_rng(seed), 0
    while not deadline.passed and (planned := prober.next_round()):
        for place in rng.permutation(np.repeat(list(planned), list(planned.values()))).tolist():
            if not deadline.passed:
                found += (rejected := experiment.rejects(math.exp(place), size, rng))
                prober.observe(place, int(rejected), 1)
                count(f"{counted(prober.trials, 'trial')} so far", None)
    if prober.trials < LEAST_TRIALS:
        raise InputError(f"The power analysis had time for only {counted(prober.trials, 'trial')}.")
    estimate, low, high = map(math.exp, prober.crossing.interval())
    least, most = math.exp(prober.crossing.low), math.exp(prober.crossing.high)
    if prober.ending == "no-transition" or not least <= estimate <= most:
        return _outside(found > power * prober.trials, least, most, prober.trials)
    remark = "" if prober.ending == "ok" else "It ended before it reached the precision."
    if low < least or high > most:
        remark = f"{remark} The interval is cut at the strengths that were tried.".lstrip()
    return PowerEstimate(estimate, max(low, least), min(high, most), prober.trials, remark)


def _outside(enough: bool, least: float, most: float, trials: int) -> PowerEstimate:
    """Where everything that was tried is enough, or nothing."""
    if enough:
        remark = f"Even {least:.4g}, the least that was tried, is enough."
    else:
        remark = f"Even {most:.4g}, the most that was tried, is not enough."
    return PowerEstimate(None, None, None, trials, remark)


def _estimate(search: Thresholds, least: float, most: float) -> PowerEstimate:
    if search.failed > search.trials / 10:
        raise InputError(f"{search.failed} of {search.trials} simulations failed; see above.")
    ends = search.estimate, search.low, search.high
    estimate, low, high = (None if end is None else math.exp(end) for end in ends)
    if estimate is None:
        enough = search.study.trials()["power"].mean() > search.level
        return _outside(enough, least, most, search.trials)
    return PowerEstimate(estimate, low, high, search.trials, search.remark)


def _size_needed(
    experiment: _Experiment,
    search: Callable[..., PowerEstimate],
    signal: float,
    size: int,
    weakest: PowerEstimate,
    precision: float,
    power: float,
) -> PowerEstimate:
    if not experiment.planting.grows_with_size:
        remark = "A signal of this strength does not get easier to detect as the data grows."
        return PowerEstimate(None, None, None, 0, remark)
    if weakest.high is not None and signal >= weakest.high:
        return PowerEstimate(None, None, None, 0, "The present size is enough.")
    # Large instances are dear, so the bracket ends at the first size that seems to be enough.
    rng, largest = np.random.default_rng(size), 2 * size
    while largest < size * 2**MOST_DOUBLINGS and not all(
        experiment.rejects(signal, largest, rng) for _ in range(math.ceil(1.5 / (1 - power)))
    ):
        largest *= 2
    smallest = max(size / 2, largest / 8)
    return search("log_size", smallest, 1.5 * largest, 2 * precision, log_strength=math.log(signal))
