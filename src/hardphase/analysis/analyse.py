"""The verb `analyse`: test, solve, solve again with other seeds, and describe."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hardphase import io
from hardphase._runtime.limits import work_clock
from hardphase.analysis import inputs
from hardphase.analysis.cross_tables import cross_tables
from hardphase.analysis.findings import Analysis, Method
from hardphase.analysis.notes import collecting_notes
from hardphase.analysis.showing import Shown, named_by
from hardphase.core.calling import INJECTED, keywords_of, names_of
from hardphase.core.problem import Problem, ProblemLike
from hardphase.core.reporting import LEVEL
from hardphase.core.results import Detection, Result
from hardphase.core.validation import Count, Natural, NonNegative, Rng, coerce
from hardphase.data.extent import extent_of
from hardphase.data.graphs.convert import as_network
from hardphase.errors import InputError, unknown
from hardphase.problems import get_problem
from hardphase.problems.verbs import detect, find_algorithm, find_test, solve
from hardphase.report.progress import progress, showing_progress
from hardphase.study.identity.seeds import fresh_seed
from hardphase.study.power import PowerAnalysis, power

T = TypeVar("T")

#: Unless it is told how many, the search is repeated with up to so many further seeds, for as
#: long as the repeats fit in so many seconds, and at least once.
MOST_SEEDS, SECONDS_FOR_SEEDS = 4, 2.0
#: The source of the routine behind every simulated p-value.
SEQUENTIAL_SOURCE = "besag1991"


def analyse(
    problem: ProblemLike,
    data: Any,
    *,
    out: str | Path | None = None,
    labels: Any = None,
    algorithm: str | Callable[..., Any] | None = None,
    test: str | None = None,
    null: str | None = None,
    draws: int | None = None,
    time_limit: float | None = None,
    seeds: int | None = None,
    power_time: float = 5.0,
    seed: int | None = None,
    rng: Rng = None,
    command: str = "",
    **options: Any,
) -> Analysis:
    """Test `data`, find what it hides, and say so in a report that a colleague can read.

    Args:
        problem: One that has a `reporter`.
        data: Whatever `solve` takes, or a file's path.
        out: A folder for `report.html` and `answer.csv`.
        labels: Known classes to cross the answer with: in the data's order, or by name in a dict,
            Series, DataFrame or file. Columns of text and vertex attributes are crossed anyway.
        algorithm: With `time_limit`, as for `solve`.
        test: With `null` and `draws`, as for `detect`.
        seeds: How many further seeds the stability is measured on. Unset, 1 to 4, as time allows.
        power_time: If nothing is found, the seconds in which `power` may say what could have been.
        seed: The answer and p-value are those of `solve` and `detect` with this as their `rng`.
            Unset, it is `rng` if that is a number, and else is drawn and reported.
        command: What the report shows as having made it; unset, this call.
        options: Those of the algorithm and of the test, and those of a path's reader or of
            `as_network`.

    >>> import networkx
    >>> found = analyse("sbm", networkx.ring_of_cliques(4, 8), seed=0)
    >>> found.verdict, found.sizes, found.stability
    ('This network has communities.', [8, 8, 8, 8], 1.0)
    """
    problem = get_problem(problem)
    if problem.reporter is None:
        raise InputError(f"{problem.name} has no report. Use solve and detect.")
    seed, seeds = _seed_of(seed, rng), coerce("seeds", seeds, Count | None)
    power_time = coerce("power_time", power_time, NonNegative)
    testing = _given(test=test, null=null)
    solving = _given(algorithm=algorithm, time_limit=time_limit)
    asked = options | testing | solving | _given(draws=draws, labels=labels, seeds=seeds, seed=seed)
    command = command or _as_call(problem, data, asked)
    name, function = find_algorithm(problem, algorithm)
    test, detector, null = find_test(problem, test, null)
    testers = [detector.statistic, detector.nulls[null].function]
    reading = _reading_options(problem, data, [function, *testers], options)
    options = {key: value for key, value in options.items() if key not in reading}
    folder = None if out is None else _folder(out)

    with showing_progress(), collecting_notes() as notes:
        loaded = inputs.as_loaded(problem, data, reading)
        prepared, names = problem.prepare(loaded.data), names_of(loaded.data)
        names = names_of(prepared) if names is None else names
        extent = extent_of(prepared)
        classes = inputs.labels_of(loaded, prepared, labels, names, extent["n"])
        # As in `solve`, covariates reach every function, and any that cannot use them refuses.
        always = _given(covariates=options.get("covariates", loaded.covariates))
        testing |= named_by(testers, options) | always
        solving |= named_by([function], options) | always

        progress.info("testing")
        detection, test_seconds = _timed(
            detect, problem, prepared, draws=draws, rng=seed, **testing
        )
        # A search that would run the default test itself is told its result.
        same_test = draws is None and testing.keys() <= solving.keys()
        if same_test and algorithm is None and not options.keys() & problem.model.annotations():
            solving = named_by([function], {"p_value": detection.p_value}) | solving
        progress.info("searching")
        result, seconds = _timed(solve, problem, prepared, rng=seed, **solving)
        result = problem.summarised(result)
        seeds = seeds or int(np.clip(SECONDS_FOR_SEEDS / max(seconds, 1e-3), 1, MOST_SEEDS))
        agreements = _agreements(problem, prepared, result, solving, seed, seeds)
        missed: PowerAnalysis | str | None = None
        if detection.p_value > LEVEL and problem.planting is not None:
            missed = _power(problem, prepared, testing, seed, power_time, test_seconds)
        progress.info("describing and drawing")
        shown = Shown.of(problem, prepared, result, algorithm, solving, seed)
        description = shown.description(names)
        charts = shown.charts(evidence=detection.p_value <= LEVEL)

    notes += [*_changes(detection, result), *description.notes]
    notes += inputs.assumptions_of(problem, options | always)
    # Crossing an answer with a column that it was fitted to would prove nothing.
    used = {
        str(c) for change in result.changes if change.kind == "categories" for c in change.columns
    }
    classes = {title: values for title, values in classes.items() if title not in used}
    methods = [
        Method.of("test", test, detector.statistic, [SEQUENTIAL_SOURCE] * (detection.draws > 0)),
        Method.of("search", name, function, problem.reporter.sources if algorithm is None else ()),
    ]
    analysis = Analysis(
        problem=problem,
        read=loaded.summary or f"The data has {inputs.in_words(extent)}.",
        features=inputs.features_of(prepared),
        changes=list(dict.fromkeys([*loaded.notes, *notes])),
        detection=detection,
        result=result,
        described=shown.result if shown.descriptive else None,
        description=description,
        cross_tables=cross_tables(description, classes),
        charts=charts,
        agreements=agreements,
        power=missed,
        methods=methods,
        names=names,
        seed=seed,
        command=command,
    )
    if folder is not None:
        analysis.write(folder)
    return analysis


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _seed_of(seed: int | None, rng: Rng) -> int:
    if seed is not None and rng is not None:
        raise InputError("Give seed or rng, not both.")
    if isinstance(rng, np.random.Generator | np.random.SeedSequence):
        return int(np.random.default_rng(rng).integers(2**31))
    given = coerce("seed", rng if seed is None else seed, Natural | None)
    return fresh_seed() if given is None else given


def _as_call(problem: Problem, data: Any, asked: Mapping[str, Any]) -> str:
    """The call, with a name in place of any value that is more than a few words."""

    def text(name: str, value: Any) -> str:
        value = str(value) if isinstance(value, Path) else value
        brief = isinstance(value, str | int | float | list) and len(repr(value)) <= 200
        return repr(value) if brief else name

    keywords = ", ".join(f"{name}={text(name, value)}" for name, value in asked.items())
    return f"hp.analyse({problem.name!r}, {text('data', data)}, {keywords})"


def _reading_options(
    problem: Problem, data: Any, functions: list[Callable[..., Any]], options: Mapping[str, Any]
) -> dict[str, Any]:
    """The `options` that say how to read the data. Any that nothing would use is refused."""
    readers = {option.name for option in io.options_of(problem.data)}
    if not isinstance(data, str | os.PathLike):
        readers &= keywords_of(as_network).keys()
    named = {name for function in functions for name in keywords_of(function)}
    usable = readers | (named - INJECTED.keys()) | (named & {"covariates"})
    for name in sorted(options.keys() - usable):
        raise unknown("option", name, sorted(usable))
    return {name: value for name, value in options.items() if name in readers}


def _folder(out: str | Path) -> Path:
    """Made before any work, so that a bad name costs none."""
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out} cannot be made a folder: {error.strerror}.") from None
    return Path(out)


def _changes(detection: Detection, result: Result) -> list[str]:
    """What the test and the search did to the data, told apart where they did it differently."""
    tested, searched = ({c.note: c.kind for c in each.changes} for each in (detection, result))
    notes = []
    for own, other, role in (tested, searched, "test"), (searched, tested, "search"):
        for note, kind in own.items():
            differs = note not in other and kind in other.values()
            notes.append(f"For the {role}: {note}" if differs else note)
    return notes


def _timed(verb: Callable[..., T], *arguments: Any, **keywords: Any) -> tuple[T, float]:
    began = work_clock.now()
    return verb(*arguments, **keywords), work_clock.now() - began


def _agreements(
    problem: Problem, data: Any, result: Result, solving: dict[str, Any], seed: int, count: int
) -> list[tuple[int, float, str]]:
    """For each of the next seeds: it, its answer's agreement with `result`, and that answer."""
    assert problem.reporter is not None
    rows = []
    for other in range(seed + 1, seed + count + 1):
        progress.info("searching again, %d of %d", other - seed, count)
        again = solve(problem, data, rng=other, **solving)
        agreement = problem.reporter.agreement(result.by_position, again.by_position)
        rows.append((other, min(float(agreement), 1.0), problem.summarised(again).summary))
    return rows


def _power(
    problem: Problem, data: Any, testing: dict[str, Any], seed: int, limit: float, one_test: float
) -> PowerAnalysis | str:
    """What could have been found, or else why that is not known."""
    # `power` times a trial before it decides, and even that one must not overrun the limit.
    if 5 * one_test > limit:
        return f"It would take longer than the {limit:g} s allowed."
    progress.info("finding what could have been detected")
    try:
        return power(problem, data, precision=0.2, time_limit=limit, seed=seed, **testing)
    except InputError as error:
        return str(error)
