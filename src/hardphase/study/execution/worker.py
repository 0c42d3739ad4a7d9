"""A worker process: it reads a plan and then jobs from its coordinator, and answers with rows."""

import contextlib
import os
import pickle
import shutil
import sys
import threading
import time
import warnings
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from hardphase._runtime.limits import memory_limit
from hardphase.study.execution.processes import end_family

SECONDS_BETWEEN_LOOKS = 0.01


def main() -> None:
    """Serve the process whose id is the first argument, with the second as a scratch folder."""
    scratch, coordinator = Path(sys.argv.pop()), int(sys.argv.pop())
    requests, replies = _private_pipes()
    threading.Thread(target=_follow, args=(coordinator, scratch), daemon=True).start()
    with contextlib.suppress(EOFError, BrokenPipeError):
        _serve(requests, replies, scratch)
        # The coordinator ends this process, and its children with it.
        requests.read()
    _end_as_orphan(scratch)


def _end_as_orphan(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    end_family(os.getpid())


def _serve(requests: BinaryIO, replies: BinaryIO, scratch: Path) -> None:
    from hardphase._runtime.jit import watch_compiler
    from hardphase.study.execution.trial import TrialRunner
    from hardphase.study.store.environment import machine_record

    def reply(*message: Any) -> None:
        pickle.dump(message, replies)
        replies.flush()

    packed, paths, neighbours = pickle.load(requests)
    # The coordinator has loaded the same code, and shown its warnings.
    show, warnings.showwarning = warnings.showwarning, lambda *_, **__: None
    try:
        runner = TrialRunner(packed.unpack(), paths, replies.fileno(), scratch)
    except Exception as error:
        reply(f"{type(error).__name__}: {error}", None)
        return
    warnings.showwarning = show
    reply(None, machine_record())
    has_leaked, fresh = _leak_gauge(memory_limit() / neighbours), True
    with watch_compiler(runner.stopwatch.pause, runner.stopwatch.resume, cached_too=True):
        while True:
            job, one_by_one = pickle.load(requests)
            runner.enter(job.key)
            rows, size = [], runner.model.memory()
            for (_, series), row in zip(job.units, runner.rows(job), strict=True):
                # A trial that ran out of room may have paid for earlier ones: it is run afresh.
                rows += [row] * (fresh or not runner.exhausted)
                fresh = False
                if runner.exhausted or has_leaked((series, size)):
                    reply(rows, True)
                    return
                if one_by_one:
                    reply(rows, False)
                    rows = []
            if rows:
                reply(rows, False)


def _leak_gauge(share: float) -> Callable[[Hashable], bool]:
    """Says whether this process has taken half of the room that it had after a first trial.

    A new kind of work, such as another series or a larger instance, may rightly need more.
    """
    process, kinds = psutil.Process(), set[Hashable]()
    most = looked = 0.0

    def has_leaked(kind: Hashable) -> bool:
        nonlocal most, looked
        if kind in kinds and time.monotonic() - looked < SECONDS_BETWEEN_LOOKS:
            return False
        looked, resident = time.monotonic(), process.memory_info().rss
        if kind not in kinds:
            kinds.add(kind)
            most = max((resident + share) / 2, 1.5 * resident)
        return resident > most

    return has_leaked


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Take standard input and output for ourselves; what an algorithm prints goes to stderr."""
    descriptors, nothing = (os.dup(0), os.dup(1)), os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):
        # A forked child that held the pipes would hide this process's end from the coordinator.
        os.register_at_fork(after_in_child=lambda: [os.dup2(nothing, d) for d in descriptors])
    return os.fdopen(descriptors[0], "rb"), os.fdopen(descriptors[1], "wb")


def _follow(coordinator: int, scratch: Path) -> None:
    """End with the coordinator, even if it was killed while an algorithm hangs here.

    It need not be the parent: on Windows, a virtual environment's launcher stands between.
    """
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(coordinator)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    _end_as_orphan(scratch)
