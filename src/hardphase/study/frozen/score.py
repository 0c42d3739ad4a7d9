"""Scoring outside answers to a frozen set, into an ordinary study."""

import itertools
import logging
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hardphase.core.model import Model
from hardphase.core.problem import Problem, ProblemLike
from hardphase.errors import InputError
from hardphase.problems import get_problem, list_problems
from hardphase.report.progress import counting, showing_progress
from hardphase.study.exchange import Exchange
from hardphase.study.execution.plan import Observations, Row
from hardphase.study.execution.trial import has_rounding
from hardphase.study.frozen.freeze import checksum
from hardphase.study.frozen.key import CHECKSUMS, DESCRIPTION, FrozenEntry, Key, read_json
from hardphase.study.identity.seeds import digest
from hardphase.study.identity.series import OUTSIDE, Series
from hardphase.study.identity.sketch import agree
from hardphase.study.session import Session
from hardphase.study.settings import Settings
from hardphase.study.study import Study

log = logging.getLogger(__name__)


@showing_progress()
def score(
    folder: str | Path,
    answers: str | Path,
    *,
    key: str | Path,
    name: str | None = None,
    out: str | Path | None = None,
    problem: ProblemLike | None = None,
) -> Study:
    """Check the answers to a frozen set, and store them as one series of a study.

    A missing or malformed answer is a failed trial, with the worst value of each bounded metric.

    Args:
        folder: The set.
        answers: The folder of `<id>.csv` files, in any form that `solve --truth` reads.
        key: The set's key.
        name: The series' name; by default that of the answers' folder.
        out: The study's folder. A later `sweep` into it meets the same instances.
        problem: Your own problem, of which a key holds only the name.
    """
    folder, answers, secret = Path(folder), Path(answers), Key.read(Path(key))
    if read_json(folder / DESCRIPTION, "hardphase set").get("set") != secret.set_id:
        raise InputError(f"{key} is not the key of the set in {folder}.")
    if not answers.is_dir():
        raise InputError(f"{answers} is not a folder of answers.")
    if out is not None and Path(out).resolve().is_relative_to(folder.resolve()):
        raise InputError("A study gives away the answers: keep it outside the set's folder.")
    problem, name = _problem_of(secret, problem), name or answers.resolve().name
    cells = secret.cells(problem)
    _verify(folder)
    if not all(map(agree, map(secret.sketch, cells), secret.sketches)):
        raise InputError(
            "The model no longer draws the instances of this set. Score it with the code and the "
            "NumPy that froze it."
        )
    entries = [entry for cell in cells for entry in secret.entries(cell)]
    files = {entry.id: answers / f"{entry.id}.csv" for entry in entries}
    given = {id: checksum(file) for id, file in files.items() if file.is_file()}
    if strangers := sorted(
        {file.name for file in answers.iterdir()} - {f"{id}.csv" for id in files}
    ):
        log.warning(
            "%d files answer no instance of the set, such as %s.", len(strangers), strangers[0]
        )
    code = f"{digest(secret.set_id, given):032x}"[:12]
    # Its function stands for one that ran elsewhere, and is never called.
    series = Series(name, OUTSIDE, {}, code, lambda data: None, ours=False)
    command = f"hardphase score {folder} {answers} --name {name}"
    settings = Settings(
        algorithms=[series], out=out, seed=secret.seed, representation="dense", command=command
    )
    exchange = Exchange(problem, secret.extension)
    with Session.open(problem, cells, settings) as session:
        session.store.put_settings({"blind": not secret.labelled})
        (series_id,) = session.series_ids
        session.store.put_evidence(
            series_id, Observations(None, {}, False if has_rounding(problem.model) else None)
        )
        answered = itertools.groupby(counting(entries, "answers"), lambda entry: entry.cell)
        rows_of = {}
        for cell, group in answered:
            model, cell_id = cell.as_run, session.cell_id(cell)
            rows_of[cell_id] = [_row(model, secret, e, exchange, files[e.id]) for e in group]
        anywhere = _scored(itertools.chain(*rows_of.values())) or {problem.main_metric}
        for cell_id, rows in rows_of.items():
            worst = _worst(problem, _scored(rows) or anywhere)
            session.store.put_rows(
                (cell_id, series_id, trial, row._replace(metrics=row.metrics or worst))
                for trial, row in enumerate(rows)
            )
        return Study.conclude(session)


def _problem_of(key: Key, given: ProblemLike | None) -> Problem:
    if given is None and key.problem not in list_problems():
        raise InputError(f"A key holds no code: pass the problem {key.problem} again.")
    problem = get_problem(given or key.problem)
    if problem.name != key.problem:
        raise InputError(f"The set is one of {key.problem}, not of {problem.name}.")
    return problem


def _verify(folder: Path) -> None:
    if not (folder / CHECKSUMS).is_file():
        raise InputError(f"{folder} was not finished: run its freeze command again.")
    lines = (folder / CHECKSUMS).read_text(errors="replace").splitlines()
    for line in counting(lines, "files checked"):
        expected, _, name = line.partition("  ")
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise InputError(
                f"{folder / name} is missing, or does not match its checksum. Delete it, and run "
                "the set's freeze command again."
            )


def _row(model: Model, key: Key, entry: FrozenEntry, exchange: Exchange, file: Path) -> Row:
    if not file.is_file():
        return Row("missing", 0.0, f"There is no answer {file.name}.", {})
    instance = key.instance(entry.cell, entry.trial)
    try:
        metrics = model.score(instance, exchange.read_answer(instance, file))
        if any(map(math.isnan, metrics.values())):
            raise InputError("It gives a metric of NaN.")
    except Exception as error:  # No answer may stop the scoring of the others.
        cause = str(error).replace(f"{file}", "").lstrip(",: ")
        return Row("malformed", 0.0, f"{file.name}: {cause}"[:500], {})
    return Row("ok", 0.0, None, metrics)


def _scored(rows: Iterable[Row]) -> set[str]:
    return {name for row in rows for name in row.metrics}


def _worst(problem: Problem, names: set[str]) -> dict[str, Any]:
    """What a miss scores, so that leaving out hard instances gains nothing."""
    ends = {k: m.low if m.higher_is_better else m.high for k, m in problem.metrics.items()}
    return {name: end for name, end in ends.items() if name in names and math.isfinite(end)}
