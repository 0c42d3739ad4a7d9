"""What a sweep would cost, before it is run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hardphase.core.problem import ProblemLike
from hardphase.problems import get_problem
from hardphase.report.progress import counting, showing_progress
from hardphase.study.execution.executors import LocalExecutor, default_workers, worker_bytes
from hardphase.study.execution.plan import Job, Plan
from hardphase.study.grid import Cell, expand
from hardphase.study.session import Session
from hardphase.study.settings import Settings, instance_bytes, make_plan
from hardphase.study.store.database import FILE_NAME, Store
from hardphase.study.sweep import checked_trials, parse_shard

#: This many cells, spread over the grid, are timed.
CELLS_TIMED = 8


@dataclass(frozen=True)
class Estimate:
    """What a sweep would take: its missing trials, wall-clock seconds and bytes of memory."""

    cells: int
    algorithms: list[str]
    trials: int
    workers: int
    seconds: float
    memory: float


def dry_run(
    problem: ProblemLike,
    *,
    trials: int = 100,
    tolerance: float | None = None,
    shard: str | tuple[int, int] | None = None,
    **keywords: Any,
) -> Estimate:
    """Estimate a sweep's time and memory from a trial in each of a few cells, and store nothing.

    It takes the arguments of `sweep`. With a tolerance, the time is an upper bound.
    """
    source, problem = problem, get_problem(problem)
    settings, axes = Settings.split(problem, keywords)
    cells = list({cell.key: cell for cell in expand(source, problem.model, axes)}.values())
    trials = checked_trials(problem, settings, trials, len(cells))
    with Store.open(None, create=True) as scratch:
        if settings.out is not None and Path(settings.out, FILE_NAME).exists():
            with Store.open(Path(settings.out)) as stored:
                scratch = scratch.copy(stored)
        plan = make_plan(problem, cells, settings, scratch.settings())
        held = instance_bytes(plan, cells)
        session = Session(scratch, plan, settings, cells)
        session.register(spot_check=False)
        wanted = [(cell, range(len(plan.series)), trials) for cell in cells]
        backlogs = session.backlogs(wanted, parse_shard(shard, settings, tolerance))
    counts = {backlog.key: len(backlog.trials) for backlog in backlogs}
    ordered = sorted((c for c in cells if c.key in counts), key=lambda c: c.model.memory(plan.lazy))
    with showing_progress(settings.progress):
        costs, resident = _time_cells(plan, ordered)
    workers = settings.workers or default_workers(held)
    work = sum(cost * counts[cell.key] for cost, cell in zip(costs, ordered, strict=True))
    memory = workers * max(resident + held, worker_bytes(held))
    names = [series.name for series in plan.series]
    return Estimate(len(cells), names, sum(counts.values()), workers, work / workers, memory)


def _time_cells(plan: Plan, cells: Sequence[Cell]) -> tuple[list[float], int]:
    """Seconds per trial in each cell, interpolated between a few; and a worker's resident bytes."""
    if not cells:
        return [], 0
    timed = np.unique(np.linspace(0, len(cells) - 1, CELLS_TIMED).round().astype(int))
    executor = LocalExecutor(plan, 1)

    def seconds(cell: Cell, trials: range) -> float:
        units = [(trial, index) for trial in trials for index in range(len(plan.series))]
        return executor.collect(executor.submit(Job(cell.key, units))).seconds / len(trials)

    def steady(cell: Cell) -> float:
        first = seconds(cell, range(1))
        # The first trial may have compiled a kernel, so it counts only if repeating it is dear.
        repeats = min(int(0.1 / first) + 1, 1000)
        return first if first > 60 else seconds(cell, range(1, 1 + repeats))

    try:
        costs = [steady(cells[index]) for index in counting(timed, "cells timed")]
        return np.interp(range(len(cells)), timed, costs).tolist(), executor.sandboxes[0].memory()
    finally:
        executor.close()
