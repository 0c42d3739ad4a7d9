"""Cutting the missing trials into jobs, and keeping the workers fed with them."""

import collections
import datetime
import queue
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hardphase.report.progress import BAR_INTERVAL, count
from hardphase.study.execution.executors import Executor
from hardphase.study.execution.plan import Job, JobOutcome

LARGEST_JOB = 5000
#: The most work that a crash of the coordinator can lose.
SECONDS_BETWEEN_COMMITS = 1.0


@dataclass
class Backlog:
    """A cell's missing trials: `missing[i, j]` is trial `trials[i]` of `series[j]`.

    A job takes a multiple of `stride` trials, which fills the lists of a batched function.
    """

    key: str
    cell: int
    trials: np.ndarray
    series: Sequence[int]
    missing: np.ndarray
    stride: int = 1
    sent: int = 0
    done: int = 0
    seconds_each: float | None = None

    def take(self, job_seconds: float) -> Job:
        """The next trials. Jobs grow gradually, since a few quick trials may be luck."""
        fitting = 1 if self.seconds_each is None else job_seconds / max(self.seconds_each, 1e-6)
        size = self.stride * max(1, int(min(fitting, 16 * self.done, LARGEST_JOB) / self.stride))
        rows, columns = np.nonzero(self.missing[self.sent : self.sent + size])
        trials, series = self.trials[rows + self.sent], np.asarray(self.series)[columns]
        self.sent += size
        return Job(self.key, list(zip(trials.tolist(), series.tolist(), strict=True)))

    def record(self, job: Job, seconds: float) -> None:
        size = len({trial for trial, _ in job.units})
        latest = seconds / size
        # The first job may have paid for compilation, so it is forgotten at once.
        earlier = self.seconds_each if self.done > self.stride and self.seconds_each else latest
        self.seconds_each = (earlier + latest) / 2
        self.done += size


def drain(
    backlogs: Sequence[Backlog],
    executor: Executor,
    keep: Callable[[Backlog, Job, JobOutcome], None],
    commit: Callable[[], None],
    earlier: int,
) -> None:
    """Run every backlog, in turn so that an interrupted study has some of each cell.

    `earlier` is the number of trials that earlier rounds ran.
    """
    waiting = collections.deque(backlogs)
    in_flight: dict[Any, tuple[Backlog, Job]] = {}
    arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()
    committed, counted = time.monotonic(), 0.0
    try:
        while waiting or in_flight:
            slots = executor.slots()
            while waiting and len(in_flight) < 2 * slots + 1:
                backlog = waiting.popleft()
                job = backlog.take(executor.job_seconds)
                if backlog.sent < len(backlog.trials):
                    waiting.append(backlog)
                pending = executor.submit(job)
                in_flight[pending] = backlog, job
                pending.add_done_callback(arrived.put)
            try:
                pending = arrived.get(timeout=0.2)
            except queue.Empty:
                pass
            else:
                backlog, job = in_flight.pop(pending)
                outcome = executor.collect(pending)
                backlog.record(job, outcome.seconds)
                keep(backlog, job, outcome)
            if time.monotonic() - committed > SECONDS_BETWEEN_COMMITS:
                commit()
                committed = time.monotonic()
            if time.monotonic() - counted > BAR_INTERVAL:
                _count(backlogs, slots, earlier)
                counted = time.monotonic()
    finally:
        commit()


def _count(backlogs: Sequence[Backlog], slots: int, earlier: int) -> None:
    done, total = sum(b.done for b in backlogs), sum(len(b.trials) for b in backlogs)
    if earlier:  # A run in rounds knows neither its total nor its time left.
        return count(f"{earlier + done:,} trials so far", None)
    known = [b.seconds_each for b in backlogs if b.seconds_each is not None]
    if not known:
        return count(f"0 of {total:,} trials (a first run also compiles its kernels)", None)
    typical = float(np.median(known))
    costs = (b.seconds_each if b.done > 1 and b.seconds_each else typical for b in backlogs)
    work = sum(cost * (len(b.trials) - b.done) for cost, b in zip(costs, backlogs, strict=True))
    left = datetime.timedelta(seconds=round(work / slots))
    return count(f"{done:,} of {total:,} trials, about {left} left", done / total)
