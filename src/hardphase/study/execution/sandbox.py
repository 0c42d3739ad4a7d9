"""A worker process under supervision, so that a crash or a hang costs only its own trial."""

import contextlib
import io
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from hardphase._runtime.threads import ONE_THREAD
from hardphase.errors import InputError
from hardphase.study.execution.packing import PackedPlan
from hardphase.study.execution.plan import Job, JobOutcome, Row
from hardphase.study.execution.processes import end_family, resident_bytes

_PIPE_ERRORS = (EOFError, OSError, pickle.UnpicklingError)
_WORKER = "from hardphase.study.execution.worker import main; main()"


def _environment() -> dict[str, str]:
    inherited = dict(os.environ)
    # Dask sets this for its own workers, and it makes every array of a trial fault in fresh pages.
    inherited.pop("MALLOC_TRIM_THRESHOLD_", None)
    return inherited | ONE_THREAD


class _TimedOutError(Exception):
    """The worker's stopwatch has raised the alarm."""


class Sandbox:
    """Runs jobs in a child process, and starts a new one whenever that ends.

    `neighbours` is how many such workers share the machine's memory.
    """

    def __init__(self, packed: PackedPlan, neighbours: int) -> None:
        self._packed, self._neighbours = packed, neighbours
        self._process: subprocess.Popen[bytes] | None = None
        self._machine: dict[str, Any] | None = None
        self._closed = False
        # Until something dies, rows travel in bulk; afterwards singly, to show which trial did it.
        self._one_by_one = packed.timeout is not None
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def run(self, job: Job) -> JobOutcome:
        """A row for each unit. One that kills two workers in a row is recorded as crashed.

        The second try is what tells a faulty algorithm from a worker killed from outside.
        """
        rows: list[Row] = []
        suspect, seconds, timeout = None, 0.0, self._packed.timeout
        while len(rows) < len(job.units):
            process = self._process or self._start()
            began = heard = time.perf_counter()
            try:
                _send(process, (job._replace(units=job.units[len(rows) :]), self._one_by_one))
                while self._process and len(rows) < len(job.units):
                    finished, retiring = _receive(process)
                    rows += finished
                    heard = time.perf_counter()
                    if retiring:
                        self._stop()
            except (_TimedOutError, *_PIPE_ERRORS) as error:
                code, silence = self._stop(), time.perf_counter() - heard
                if self._packed.batched and not job.singly:
                    job = job._replace(singly=True)
                elif isinstance(error, _TimedOutError) and timeout is not None:
                    rows.append(Row("timeout", timeout, f"Passed the limit of {timeout:g} s", {}))
                elif self._one_by_one and suspect == len(rows) and not self._closed:
                    rows.append(Row("crashed", silence, f"The worker ended with code {code}", {}))
                else:
                    suspect = len(rows) if self._one_by_one else None
                self._one_by_one = True
            seconds += time.perf_counter() - began
        return JobOutcome(rows, seconds, self._machine)

    def memory(self) -> int:
        """The worker's resident bytes."""
        return resident_bytes(self._process.pid) if self._process else 0

    def _start(self) -> subprocess.Popen[bytes]:
        # Made with the worker, which deletes it if this process is killed.
        self._folder = self._folder or tempfile.TemporaryDirectory(
            prefix="hardphase-", ignore_cleanup_errors=True
        )
        folder, complaint = self._folder.name, None
        paths = {name: _unpack(folder, name, *file) for name, file in self._packed.files.items()}
        for _ in range(3):
            if self._closed:
                break
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _WORKER, str(os.getpid()), folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=folder if paths else None,
                env=_environment(),
                # Ctrl-C is for the coordinator: a worker that it killed would look like a crash.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            with contextlib.suppress(_TimedOutError, *_PIPE_ERRORS):
                _send(process, (self._packed, paths, self._neighbours))
                complaint, self._machine = _receive(process)
                if complaint is None and not self._closed:
                    return process
            self._stop()
            if complaint:
                break
        raise InputError(f"A worker could not start: {complaint or 'it ended at once'}.")

    def _stop(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        end_family(process.pid)
        with contextlib.suppress(OSError), process:
            pass
        return process.wait()

    def interrupt(self) -> None:
        """From any thread: end the worker for good, so that a `run` under way raises."""
        self._closed = True
        if process := self._process:
            end_family(process.pid)

    def close(self) -> None:
        """Release everything, once no `run` is under way."""
        self._closed = True
        self._stop()
        if self._folder is not None:
            self._folder.cleanup()


def _unpack(folder: str, name: str, data: bytes, mode: int) -> Path:
    parts = Path(name).parts[Path(name).is_absolute() :]
    path = Path(folder, *("_" if part == ".." else part for part in parts))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    path.chmod(mode | 0o600)
    return path


def _send(process: subprocess.Popen[bytes], message: Any) -> None:
    assert process.stdin is not None
    pickle.dump(message, process.stdin)
    process.stdin.flush()


def _receive(process: subprocess.Popen[bytes]) -> Any:
    assert isinstance(process.stdout, io.BufferedReader)
    # The stopwatch's alarm is text on the same pipe, where a message starts as pickles do.
    if process.stdout.peek(1)[:1] not in (pickle.PROTO, b""):
        raise _TimedOutError
    return pickle.load(process.stdout)
