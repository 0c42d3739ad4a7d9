"""`hardphase analyse PROBLEM FILE --out DIR`."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

from hardphase.analysis import wording
from hardphase.analysis.analyse import analyse
from hardphase.analysis.findings import ANSWER, REPORT
from hardphase.cli import flags
from hardphase.cli.answers import answer_json
from hardphase.cli.commands.detect import add_test_flags
from hardphase.cli.invocation import Invocation
from hardphase.cli.output import print_changes, print_facts, print_json
from hardphase.cli.waiting import working
from hardphase.errors import InputError
from hardphase.report.progress import progress
from hardphase.study.config import option_values

log = logging.getLogger(__name__)


def run(invocation: Invocation) -> None:
    problem = invocation.problem()
    if problem is not None and problem.reporter is None:
        raise InputError(f"{problem.name} has no report. Use solve and detect.")
    flag = invocation.flag
    flag("out", f"the folder for {REPORT} and {ANSWER}", type=Path, metavar="DIR")
    flag("labels", "known classes to cross the answer with", "own", type=Path, metavar="FILE")
    flag("algorithm", "as for solve", "own")
    flag("time_limit", "for each search, as for solve", "own", metavar="SECONDS")
    flag("seeds", "further seeds for the stability (default: 1 to 4, as time allows)", "own")
    flag("power_time", "to say what could have been found (default 5)", "own", metavar="SECONDS")
    flag("draws", "the most null draws (usually 199)", "test")
    flags.add_option(invocation, "an option of the algorithm or of the test")
    if problem is not None:
        flags.add_known(invocation, problem, problem.algorithms.values())
    add_test_flags(invocation, problem)
    arguments = invocation.parse()
    assert problem is not None
    files = {"answer_file": ANSWER, "report": REPORT} if arguments.out else {}
    paths = {key: arguments.out / name for key, name in files.items()}
    if arguments.out and arguments.out.is_dir():
        flags.check_outputs(paths.values(), [arguments.file, arguments.labels])
    options = {k: option_values(k, v) for k, v in flags.pairs(arguments.option, "--option").items()}
    options |= flags.model_values(invocation, problem)
    options |= invocation.values("own") | invocation.values("test")
    seed = flags.seed_of(invocation)
    line = invocation.line + f" --seed {seed}" * (arguments.seed is None)
    with working(), _stages_in_logs():
        loaded = flags.read_input(invocation, problem)
        found = analyse(problem, loaded, out=arguments.out, seed=seed, command=line, **options)
    changes = list(dict.fromkeys(found.detection.changes + found.result.changes))
    print_changes(changes)
    if arguments.json:
        print_json(found.to_dict() | answer_json(problem, loaded.data, found.result) | paths)
    else:
        facts = {"verdict": found.verdict, "p_value": float(f"{found.p_value:.2g}")}
        facts["answer" if found.found or found.summary.empty else "not evidence"] = (
            found.result.summary
        )
        stability = f"{found.stability:.2f}. {wording.stability_text(found.stability)}"
        print_facts(facts | {"stability": stability, "status": found.result.status, "seed": seed})
    if paths:
        log.info("Wrote %s and %s.", paths["report"], paths["answer_file"])
    else:
        log.info("--out DIR writes the report.")


@contextlib.contextmanager
def _stages_in_logs() -> Iterator[None]:
    """A line for each stage, unless a terminal shows them in place."""
    lines = logging.StreamHandler(sys.stderr)
    lines.setLevel(logging.CRITICAL if sys.stderr.isatty() else logging.INFO)
    lines.setFormatter(logging.Formatter("Now %(message)s."))
    progress.addHandler(lines)
    try:
        yield
    finally:
        progress.removeHandler(lines)
