"""One run on a study: its lock, store, plan and workers. Sweeps and searches both go through it."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import hardphase
from hardphase.core.problem import Problem
from hardphase.report.progress import counting, progress, showing_progress
from hardphase.study.execution.executors import (
    Executor,
    InlineExecutor,
    LocalExecutor,
    default_workers,
)
from hardphase.study.execution.plan import Job, JobOutcome, Observations, Plan, Row
from hardphase.study.execution.schedule import Backlog, drain
from hardphase.study.grid import Cell
from hardphase.study.identity.fingerprint import fingerprint
from hardphase.study.identity.seeds import digest
from hardphase.study.identity.series import Series
from hardphase.study.reuse import settled
from hardphase.study.settings import Settings, declared_metric, instance_bytes, make_plan
from hardphase.study.store.borders import store_borders
from hardphase.study.store.cell_theory import theory_record
from hardphase.study.store.database import FILE_NAME, Store, as_json
from hardphase.study.store.environment import run_record
from hardphase.study.store.folder import locked_store
from hardphase.study.store.records import Records
from hardphase.study.views.points import symbols_of

log = logging.getLogger(__name__)


class Session:
    """Makes sure that trials exist. Workers start only to run one, or to check a stored one."""

    def __init__(self, store: Store, plan: Plan, settings: Settings, cells: Sequence[Cell]) -> None:
        self.store, self.plan, self.settings = store, plan, settings
        self.workers = settings.workers
        if self.workers is None:
            self.workers = default_workers(instance_bytes(plan, cells))
        self._executor: Executor | None = None
        self._trials_run = 0
        self._cells: dict[str, tuple[int, Cell]] = {}
        self._retried: set[tuple[int, int]] = set()
        self._wanted: dict[tuple[int, int], int] = {}
        self._rows_run = 0
        self._run = run_record(settings.command)
        self.series_ids: list[int] = []

    @classmethod
    @contextlib.contextmanager
    def open(
        cls,
        problem: Problem,
        cells: Sequence[Cell],
        settings: Settings,
        decide_each: bool = False,
        shard: tuple[int, int] = (0, 1),
    ) -> Iterator["Session"]:
        folder = None if settings.out is None else Path(settings.out)
        is_new = folder is None or not (folder / FILE_NAME).exists()
        # Bad input is refused before a folder is made.
        plan = make_plan(problem, cells, settings, {}, decide_each) if is_new else None
        with showing_progress(settings.progress), locked_store(folder) as store:
            stored = store.settings()
            if plan is None or stored:
                plan = make_plan(problem, cells, settings, stored, decide_each)
            if settings.seed is None and not stored.get("blind"):
                log.info("Seed %d.", plan.seed)
            with contextlib.closing(cls(store, plan, settings, cells)) as session:
                session.register(shard)
                try:
                    yield session
                except KeyboardInterrupt:
                    if folder is not None:
                        log.warning(
                            "Finished trials are kept in %s; run it again to go on.", folder
                        )
                    raise

    def register(self, shard: tuple[int, int] = (0, 1), spot_check: bool = True) -> None:
        """Enter this run in the store, and settle which stored rows its series go on with."""
        plan, problem, store = self.plan, self.plan.problem, self.store
        store.put_settings({
            "problem": problem.name,
            "model": problem.model.__name__,
            "task": plan.task,
            "seed": plan.seed,
            "representation": "lazy" if plan.lazy else "dense",
            "alpha": self.settings.alpha or store.settings().get("alpha", 0.05),
            "signal": problem.signal,
            "one_of": problem.model.one_of,
            "symbols": symbols_of(problem.model),
        })  # fmt: skip
        declared = {} if plan.task == "detect" else problem.metrics
        for name, metric in declared.items():
            store.add_metric(name, metric)
        for name, function in plan.metrics.items():
            store.add_metric(name, declared_metric(name, function))
        self._run |= {"shard": shard} if shard[1] > 1 else {}
        self._run_id = store.add("runs", {"record": as_json(self._run)})
        series = [self._enter(index, spot_check) for index in range(len(plan.series))]
        self.plan = dataclasses.replace(plan, series=series)
        store.commit()

    def _enter(self, index: int, spot_check: bool) -> Series:
        inputs: dict[str, str] = {}

        def run_one(job: Job) -> Row:
            executor = self._started()
            (row,) = executor.collect(executor.submit(job)).rows
            # A worker reports each file only once.
            inputs.update(row.evidence.inputs if row.evidence else {})
            return row

        series = settled(
            self.store, self.plan.series[index], index, run_one if spot_check else None
        )
        self.series_ids.append(
            self.store.add("series", series.identity, last_run=self._run["started"])
        )
        self.store.put_evidence(self.series_ids[-1], Observations(None, inputs, None))
        return series

    @property
    def reused(self) -> int:
        """How many of the rows that were asked for were stored already."""
        return max(sum(self._wanted.values()) - self._rows_run, 0)

    def cell_id(self, cell: Cell) -> int:
        """Enter a grid point in the store."""
        if cell.key not in self._cells:
            parameters = as_json(cell.as_run.parameters())
            self._cells[cell.key] = (
                self.store.add("cells", {"key": cell.key}, parameters=parameters),
                cell,
            )
        id = self._cells[cell.key][0]
        self.store.add("points", {"cell": id, "given": as_json(dict(sorted(cell.given.items())))})
        return id

    def backlogs(
        self, wanted: Iterable[tuple[Cell, Sequence[int], int]], shard: tuple[int, int] = (0, 1)
    ) -> list[Backlog]:
        """What is missing of the first `count` trials of each `(cell, series indices, count)`."""
        counts: dict[tuple[str, int], dict[int, int]] = {}
        for cell, series, count in wanted:
            needs = counts.setdefault((cell.key, self.cell_id(cell)), {})
            needs |= {index: max(count, needs.get(index, 0)) for index in series}
        backlogs = []
        for (key, id), needs in counts.items():
            missing = np.arange(max(needs.values()))[:, None] < np.array([*needs.values()])
            numbers = np.arange(len(missing)) + digest(key) % shard[1]
            missing[numbers % shard[1] != shard[0] % shard[1]] = False
            for column, index in enumerate(needs):
                self._wanted[id, index] = max(
                    self._wanted.get((id, index), 0), int(missing[:, column].sum())
                )
                finished = self._finished(id, self.series_ids[index])
                missing[finished[finished < len(missing)], column] = False
            trials, stride = np.flatnonzero(missing.any(axis=1)), self.plan.instances_at_once
            if len(trials):
                backlogs.append(Backlog(key, id, trials, [*needs], missing[trials], stride))
        return backlogs

    def _finished(self, cell: int, series: int) -> np.ndarray:
        if self.settings.retry_failed and (cell, series) not in self._retried:
            self._retried.add((cell, series))
            self.store.forget_failures(cell, series)
        return self.store.finished(cell, series, self.plan.timeout)

    def run(self, backlogs: Sequence[Backlog]) -> None:
        self.store.commit()
        if backlogs:
            drain(backlogs, self._started(), self._keep, self.store.commit, self._trials_run)
            self._trials_run += sum(backlog.done for backlog in backlogs)

    def _started(self) -> Executor:
        self._executor = self._executor or self._start()
        return self._executor

    def _start(self) -> Executor:
        if self.settings.scheduler is not None:
            from hardphase.study.execution.cluster import DaskExecutor

            return DaskExecutor(self.plan, self.settings.scheduler)
        return LocalExecutor(self.plan, self.workers) if self.workers else InlineExecutor(self.plan)

    def _keep(self, backlog: Backlog, job: Job, outcome: JobOutcome) -> None:
        self.store.put_rows(
            (backlog.cell, self.series_ids[index], trial, row)
            for (trial, index), row in zip(job.units, outcome.rows, strict=True)
        )
        self._rows_run += len(outcome.rows)
        if self.settings.scheduler is not None and outcome.environment:
            self._note_worker(outcome.environment)

    def _note_worker(self, machine: dict[str, Any]) -> None:
        """Record what a cluster's trials really ran on."""
        if machine not in self._run.setdefault("workers", []):
            self._run["workers"].append(machine)
            self.store.add("runs", {"id": self._run_id}, record=as_json(self._run))
            for name, version in machine["versions"].items() - self._run["versions"].items():
                ours = self._run["versions"][name]
                log.warning("A worker has %s %s, and this machine %s.", name, version, ours)

    def finish(self) -> Records:
        """Stop the workers, and store the theory, so that a report needs no code."""
        self.close()
        code = fingerprint(hardphase.__version__, self.plan.problem.model)
        lacking = self.store.read(
            "key", "cells WHERE json_extract(theory, '$.code') IS NOT ?", code
        )
        seen: dict[str, Any] | None = {} if len(self._cells) > 2 else None
        progress.info("computing the theory")
        for key in counting({key for (key,) in lacking} & self._cells.keys(), "cells"):
            record = theory_record(self._cells[key][1].as_run, seen) | {"code": code}
            self.store.add("cells", {"key": key}, theory=as_json(record))
        progress.info("finding the borders between phases")
        records = Records(self.store)
        store_borders(self.store, records, self.plan, code)
        return records

    def close(self) -> None:
        executor, self._executor = self._executor, None
        if executor is not None:
            executor.close()
