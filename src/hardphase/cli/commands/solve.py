"""`hardphase solve PROBLEM FILE`."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from hardphase import io
from hardphase._runtime.limits import work_clock
from hardphase.analysis.notes import collecting_notes
from hardphase.analysis.showing import Shown
from hardphase.cli import flags
from hardphase.cli.answers import answer_json, input_sizes, spelled
from hardphase.cli.invocation import Invocation
from hardphase.cli.output import print_changes, print_facts, print_json, print_table, write_charts
from hardphase.cli.waiting import working
from hardphase.core.calling import names_of
from hardphase.core.charts import Chart, Curve, literal
from hardphase.core.problem import Problem
from hardphase.core.results import Result
from hardphase.core.validation import Positive, coerce
from hardphase.errors import InputError
from hardphase.problems.verbs import find_algorithm, solve
from hardphase.report.tables import Table, as_text
from hardphase.study.config import option_values

log = logging.getLogger(__name__)

_SETS = ("subset", "rows")


def run(invocation: Invocation) -> None:
    problem = invocation.problem()
    _add_flags(invocation, problem)
    arguments = invocation.parse()
    assert problem is not None
    flags.check_outputs([arguments.out, arguments.plot], [arguments.file, arguments.truth])
    name, function = find_algorithm(problem, arguments.algorithm)
    options = {k: option_values(k, v) for k, v in flags.pairs(arguments.option, "--option").items()}
    if arguments.time_limit is not None:
        options["time_limit"] = coerce("--time-limit", arguments.time_limit, Positive)
    seed = flags.seed_of(invocation)
    with working(), collecting_notes():
        loaded = flags.read_input(invocation, problem)
        names, extent = names_of(loaded.data), input_sizes(problem, loaded.data)
        truth = _truth(problem, arguments.truth, loaded, names, extent)
        options |= flags.model_values(invocation, problem) | flags.given_with(loaded)
        began = work_clock.now()
        result = solve(
            problem, loaded.data, algorithm=function, certify=arguments.certify, rng=seed, **options
        )
        seconds = work_clock.now() - began
        shown = None
        described = _has_table(problem, result) or "description" in result.details
        if arguments.plot or (described and not arguments.json):
            shown = Shown.of(problem, problem.prepare(loaded.data), result, function, options, seed)
    metrics = dict(result.metrics)
    if truth is not None and problem.compare is not None:
        metrics |= problem.compare(result.by_position, truth)
    facts = {"problem": problem.name, "algorithm": name, "status": result.status, "seed": seed}
    facts |= {"summary": result.summary} if result.summary else {}
    print_changes(result.changes)
    if arguments.json:
        timed = {"seconds": seconds, "metrics": metrics}
        print_json(facts | timed | answer_json(problem, loaded.data, result))
    else:
        _print(
            problem, loaded.data, result, shown, facts | {"seconds": round(seconds, 3)} | metrics
        )
    if arguments.out:
        io.save_answer(result, problem.answer, arguments.out, names)
    if arguments.plot and shown:
        write_charts(shown.charts() if problem.picture else _charts(result), arguments.plot)


def _add_flags(invocation: Invocation, problem: Problem | None) -> None:
    known = ", ".join(problem.algorithms) if problem else "a name"
    invocation.flag("algorithm", f"{known}, or file.py:function; the first is the default")
    flags.add_option(invocation, "an option of the algorithm; `hardphase list PROBLEM` names them")
    invocation.flag(
        "time_limit", "return the best answer so far after this long", metavar="SECONDS"
    )
    invocation.flag("certify", "also prove a bound on the optimum", action="store_true")
    invocation.flag("truth", "score the answer against this", type=Path, metavar="FILE")
    invocation.flag("out", "write the answer as CSV", type=Path, metavar="FILE")
    invocation.flag("plot", "draw the answer", type=Path, metavar="FILE")
    flags.add_seed(invocation)
    if problem is not None:
        flags.add_known(invocation, problem, problem.algorithms.values())
    flags.add_input(invocation, problem)


def _truth(
    problem: Problem, path: Path | None, loaded: Any, names: Any, extent: dict[str, int]
) -> Any:
    if path is None:
        return loaded.labels
    if problem.compare is None:
        raise InputError(f"{problem.name} has no planted truth to score against.")
    return io.load_truth(path, problem.answer, names, extent["n"])


def _has_table(problem: Problem, result: Result) -> bool:
    """Whether a table describes the answer better than its own entries do."""
    if problem.reporter is None or not result.summary or problem.answer in _SETS:
        return False
    return not problem.reporter.summarise(result).empty


def _print(
    problem: Problem, data: Any, result: Result, shown: Shown | None, facts: dict[str, Any]
) -> None:
    """The facts, and then the first table of the answer's description, or the answer itself."""
    names = names_of(data)
    if problem.answer in _SETS:
        facts["answer"] = " ".join(map(str, spelled(result, problem, names)))
    elif not result.summary:
        facts["answer"] = spelled(result, problem, names)
    if shown is not None and shown.descriptive:
        facts["description"] = f"Not evidence, but the best description: {shown.result.summary}"
    print_facts(facts)
    if shown is not None and _has_table(problem, result):
        for listing in shown.description(names).listings[:1]:
            rows = [[as_text(cell).replace("\n", "; ") for cell in row] for row in listing.rows]
            print()
            print_table(Table(listing.header, rows))
        log.info("--out or --json gives the whole answer, and `hardphase analyse` a report.")


def _charts(result: Result) -> list[Chart]:
    """For a problem without a picture: the run's trace, and the answer itself."""
    charts = [
        Chart(
            "", "step", literal(name), [Curve(np.arange(len(values)), values, style="line-points")]
        )
        for name, values in result.trace.items()
        if np.ndim(values) == 1 and len(values) > 1
    ]
    values = np.asarray(result.by_position)
    if values.ndim == 1 and values.dtype.kind in "biuf":
        cloud = Curve(np.arange(len(values)), values, style="cloud")
        charts.append(Chart("", "position", "answer", [cloud]))
    return charts
