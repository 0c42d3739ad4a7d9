"""The easy calls: solve, detect and look at the landscape, for any problem by name."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import (
    INJECTED,
    attached_to,
    call,
    hints_of,
    in_names,
    is_ours,
    keywords_of,
    name_of,
    names_of,
    select,
)
from hardphase.core.detection import Detector, Resampled
from hardphase.core.model import Model, sampling_generator
from hardphase.core.montecarlo import rejects_at
from hardphase.core.problem import Problem, ProblemLike, View
from hardphase.core.results import Detection, Result, Scores, as_subset, as_values
from hardphase.core.usercode import is_reference, load_object
from hardphase.core.validation import Count, Positive, Rng, coerce, validator
from hardphase.data.extent import extent_of
from hardphase.data.graphs.graph import Graph
from hardphase.errors import InputError, choose, unknown
from hardphase.problems import get_problem

_seconds = validator("time_limit", Positive | None)
#: The kinds of data that have a reader of their own name.
_READERS = {
    "graph": "read_graph",
    "weighted-graph": "read_graph",
    "matrix": "read_matrix",
    "table": "read_table",
    "formula": "read_formula",
    "numbers": "read_numbers",
}


def pick(what: str, name: str | None, choices: Mapping[str, Any], problem: Problem) -> str:
    """The registered spelling of `name` among a problem's `choices`; the first if it is None."""
    if not choices:
        raise InputError(f"{problem.name} has no {what}. It can do: {', '.join(problem.tasks)}.")
    return next(iter(choices)) if name is None else choose(what, name, {c: c for c in choices})


def find_algorithm(problem: Problem, algorithm: Any) -> tuple[str, Callable[..., Any]]:
    """The name and function of an algorithm given by name, as `file.py:function`, or as itself."""
    if isinstance(algorithm, str) and is_reference(algorithm):
        algorithm = load_object(algorithm)
    if callable(algorithm):
        return name_of(algorithm), algorithm
    name = pick("algorithm", algorithm, problem.algorithms, problem)
    return name, problem.algorithms[name]


def refuse_path(problem: Problem, data: Any) -> None:
    """Name the reader, if a file's path stands for the data. A user's own problem may take text."""
    if isinstance(data, str | os.PathLike) and is_ours(problem.model):
        response = ", response=COLUMN" * (problem.data == "regression")
        reader = f'io.load("{problem.data}", path{response}).data'
        reader = f"{_READERS[problem.data]}(path)" if problem.data in _READERS else reader
        raise InputError(f"Give the data, not a path. Read the file first, with hp.{reader}.")


def checked(
    problem: Problem, functions: Sequence[Callable[..., Any]], given: Mapping[str, Any], data: Any
) -> dict[str, Any]:
    """Validate known parameters and options. Each is used by one of `functions`, or refused."""
    fields = problem.model.annotations()
    if isinstance(given.get("start"), str) and given["start"] == "planted":
        raise InputError("Only a study knows the planted truth. Give start as an array.")
    given = {name: v for name, v in given.items() if v is not None or name not in fields}
    named = {name for function in functions for name in keywords_of(function)}
    usable = sorted(named - INJECTED.keys())
    for name in sorted(given.keys() - {*usable, *named & {"covariates"}}):
        if name == "seed":
            raise InputError("Pass the seed as rng, which also takes a generator.")
        if name not in fields:
            raise unknown("option", name, usable)
        # The data's own size may be restated, if rightly.
        if name not in ("n", "dim") or coerce(name, given[name], Count) != extent_of(data).get(
            name
        ):
            raise InputError(
                f"{name_of(functions[0])} has no use for {name} = {given[name]}. "
                f"Leave it out. It takes: {', '.join(usable) or 'nothing but the data'}."
            )
    ours = [getattr(function, "func", function) for function in functions if is_ours(function)]
    hints = {name: hint for function in ours for name, hint in hints_of(function).items()} | fields
    return {name: coerce(name, value, hints.get(name)) for name, value in given.items()}


def solve(
    problem: ProblemLike,
    data: Any,
    *,
    algorithm: str | Callable[..., Any] | None = None,
    certify: bool = False,
    rng: Rng = None,
    **options: Any,
) -> Result:
    """Find what is hidden in `data`, by the problem's best default or by the named `algorithm`.

    Further keywords are parameters that are known (`k=60`) and the algorithm's options. With
    `certify`, the metrics gain a proved bound on the optimum.
    """
    problem = get_problem(problem)
    name, function = find_algorithm(problem, algorithm)
    refuse_path(problem, data)
    options = attached_to(data) | options
    if certify and problem.certify is None:
        raise InputError(f"{problem.name} has no certificate to offer.")
    ours = is_ours(function)
    own = ours or function in problem.algorithms.values()
    # An algorithm of ours that names no time limit makes one pass, and has nowhere to stop.
    limited = "time_limit" in options
    seconds = _seconds(options.pop("time_limit", None))
    if seconds and not ours and "time_limit" not in keywords_of(function):
        raise InputError(f"{name} cannot keep a time limit: it has no parameter time_limit.")
    deadline = Deadline(seconds)
    users = [function, *_helpers(problem, ours, certify)]
    offered = checked(problem, users, options, data) | {"rng": np.random.default_rng(rng)}
    if limited:
        # A certificate shares the limit with the search.
        offered["time_limit"] = seconds / 2 if seconds and certify else seconds
    result = call(function, data if own else problem.as_sampled(data), offered, name)
    if not (own and isinstance(result, Result)):
        result = _adopt(problem, data, result, offered)
    if certify and problem.certify is not None:
        if seconds:
            offered["time_limit"] = max(deadline.remaining, 1e-3)
        bounds = call(problem.certify, problem.prepare(data), offered | {"result": result})
        result = dataclasses.replace(result, metrics=result.metrics | bounds)
    # A user's function may answer in any form.
    return problem.summarised(result) if own else result


def _helpers(problem: Problem, ours: bool, certify: bool) -> list[Callable[..., Any]]:
    """What may use a keyword of `solve`, beside the algorithm."""
    helpers: list[Any] = [problem.certify if certify else None]
    if not ours:
        helpers.append(problem.model.__init__ if problem.rounds_itself else problem.model.rounding)
    return [helper for helper in helpers if helper is not None]


def _rounded(problem: Problem, data: Any, scores: np.ndarray, known: dict[str, Any]) -> Any:
    """The answer that scores give on a user's data, whose model is known only in part."""
    problem.require_rounding()
    if problem.rounds_itself:
        fields = problem.model.annotations()
        stated = extent_of(data) | known
        parameters = {name: value for name, value in stated.items() if name in fields}
        return problem.model.build(parameters).round_scores(data, scores)
    rounding = problem.model.rounding
    return call(rounding, data, known | {"scores": scores}, "Rounding") if rounding else scores


def _adopt(problem: Problem, data: Any, outcome: Any, known: dict[str, Any]) -> Result:
    """What a user's function returned, as a result in the data's names."""
    prepared = problem.prepare(data)
    if isinstance(outcome, Scores):
        outcome = _rounded(problem, prepared, outcome.checked(), known)
    result = outcome if isinstance(outcome, Result) else Result(outcome)
    names = names_of(prepared)
    if names is None and problem.answer == "subset" and isinstance(prepared, Graph):
        as_subset(result.by_position, prepared.n)
    if names is None or problem.answer not in ("subset", "assignment"):
        return result
    check = as_subset if problem.answer == "subset" else as_values
    result = dataclasses.replace(result, by_position=check(result.by_position, len(names)))
    return in_names(result, problem.answer, names)


def detect(
    problem: ProblemLike,
    data: Any,
    *,
    test: str | Callable[..., Any] | None = None,
    null: str | None = None,
    draws: int | None = None,
    rng: Rng = None,
    **options: Any,
) -> Detection:
    """Test whether anything is hidden in `data`.

    The default test and null keep the data's nuisance structure. `draws` caps the simulations of
    a null, and the result says how many were made. `test` may be your own statistic,
    which is then compared with a resampled null.
    """
    problem = get_problem(problem)
    refuse_path(problem, data)
    by_default = test is None and null is None
    name, detector, null = find_test(problem, test, null)
    if draws is not None:
        draws = coerce("draws", draws, Count)
    prepared, observed, offered = _observe(problem, data, detector, null, rng, options)
    offered |= {} if draws is None else {"draws": draws}
    found = detector.nulls[null].assess(prepared, observed, detector.statistic, offered)
    details = {}
    for other, other_null in detector.beside if by_default else ():
        statistic, reference = (
            problem.tests[other].statistic,
            problem.tests[other].nulls[other_null],
        )
        value = float(call(statistic, prepared, offered))
        p_value = reference.assess(prepared, value, statistic, offered).value
        details[f"{other_null}_p_value"] = p_value
    changes = tuple(call(detector.changes, prepared, offered)) if detector.changes else ()
    return problem.judged(
        Detection(name, null, observed, found.value, found.method, found.draws, details, changes)
    )


def rejects(
    problem: Problem,
    data: Any,
    alpha: float,
    rng: Rng,
    test: Any = None,
    null: str | None = None,
    **options: Any,
) -> bool:
    """Whether `detect` rejects at level `alpha`, simulating no more than that question needs."""
    test, detector, null = find_test(problem, test, null)
    prepared, observed, offered = _observe(problem, data, detector, null, rng, options)
    reference = detector.nulls[null]
    if not isinstance(reference, Resampled):
        return reference.assess(prepared, observed, detector.statistic, offered).value <= alpha
    return rejects_at(alpha, observed, reference.simulator(prepared, detector.statistic, offered))


def _observe(
    problem: Problem, data: Any, detector: Detector, null: str, rng: Rng, options: dict[str, Any]
) -> tuple[Any, float, dict[str, Any]]:
    functions = detector.statistic, detector.nulls[null].function
    offered = checked(problem, functions, attached_to(data) | options, data)
    offered["rng"] = np.random.default_rng(rng)
    prepared = problem.prepare(data) if is_ours(detector.statistic) else problem.as_sampled(data)
    return prepared, float(call(detector.statistic, prepared, offered)), offered


def find_test(problem: Problem, test: Any, null: str | None) -> tuple[str, Detector, str]:
    """The test's name, the test, and its null's name, with the defaults filled in."""
    name, detector = _find_detector(problem, test, null)
    return name, detector, pick(f"null of the {name} test", null, detector.nulls, problem)


def _find_detector(problem: Problem, test: Any, null: str | None) -> tuple[str, Detector]:
    """With a null but no test named, it is the first test that is valid under that null."""
    if isinstance(test, str) and is_reference(test):
        test = load_object(test)
    if callable(test):
        nulls = [item for detector in problem.tests.values() for item in detector.nulls.items()]
        resampled: dict[str, Resampled] = {}
        for name, reference in nulls:
            if isinstance(reference, Resampled):
                resampled.setdefault(name, reference)
        return name_of(test), Detector(test, resampled)
    fitting = (name for name, detector in problem.tests.items() if null in detector.nulls)
    name = pick("test", test or next(fitting, None), problem.tests, problem)
    return name, problem.tests[name]


def landscape(model: Model, view: str | None = None, *, rng: Rng = None, **options: Any) -> View:
    """One look at a model's landscape, such as its wells or overlap gap: numbers and charts."""
    problem = get_problem(model)
    name = pick("view", view, problem.views, problem)
    function = problem.views[name]
    named = keywords_of(function)
    for option in options.keys() - named.keys():
        raise unknown(f"option of the {name} view", option, sorted(named.keys() - {"rng"}))
    if "algorithm" in options:
        options["algorithm"] = find_algorithm(problem, options["algorithm"])[1]
    hints = hints_of(function)
    offered = {key: coerce(key, value, hints.get(key)) for key, value in options.items()}
    offered["rng"] = sampling_generator(rng)
    return function(model, **select(function, offered, f"The {name} view"))
