"""Compiling on several cores, which Numba does not do in one process.

`first_calls.json` lists the kernels that each problem's default `solve` calls, in order. When one
of them is not in the cache, helper processes compile that list from its end into the cache, while
this process goes on from the start. A wrong entry costs only a helper's time.
"""

import atexit
import contextlib
import functools
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from numba.core import types
from numba.core.registry import cpu_target

from hardphase._runtime.limits import work_clock
from hardphase._runtime.threads import ONE_THREAD, thread_count

FILE = Path(__file__).with_name("first_calls.json")
#: A helper needs half a second to start, and a list takes a few seconds in all.
MOST_HELPERS = 3


def call_text(function: Callable[..., Any], signature: Sequence[types.Type]) -> str:
    """A kernel with its arguments' types, as in `module:name [int32[::1], float64]`."""
    return f"{function.__module__}:{function.__name__} {_types_text(signature)}"


def _types_text(kinds: Sequence[types.Type]) -> str:
    return f"[{', '.join(map(_type_text, kinds))}]"


def _type_text(kind: types.Type) -> str:
    if isinstance(kind, types.Array) and kind.layout == "C":
        array = f"{_type_text(kind.dtype)}[{':, ' * (kind.ndim - 1)}::1]"
        return array if kind.mutable else f"{array}.copy(readonly=True)"
    if isinstance(kind, types.BaseNamedTuple):
        name = f"{kind.instance_class.__module__}:{kind.instance_class.__name__}"
        return f"BaseTuple.from_types({_types_text(kind)}, resolve_name('{name}'))"
    if isinstance(kind, types.BaseTuple):
        return f"Tuple({_types_text(kind)})"
    return "boolean" if kind == types.boolean else repr(kind)


def parse_call(text: str) -> tuple[Any, tuple[types.Type, ...]]:
    """The kernel and the signature that `call_text` wrote."""
    name, _, signature = text.partition(" ")
    return resolve_name(name), tuple(eval(signature, vars(types) | {"resolve_name": resolve_name}))


def compiled_by_helper(function: Callable[..., Any], signature: Sequence[types.Type]) -> bool:
    """After a miss in the cache: wait if a helper has begun this kernel, or else take it over."""
    call, process = call_text(function, signature), os.getpid()
    for problem, calls in _lists().items():
        if problem in sys.modules and call in calls and thread_count() > 1:
            job = _jobs(problem, process)[call]
            if job.cancel():
                return False
            work_clock.stop()
            try:
                return job.result()
            finally:
                work_clock.restart()
    return False


@functools.cache
def _lists() -> dict[str, list[str]]:
    return json.loads(FILE.read_bytes())


@functools.cache
def _jobs(problem: str, process: int) -> dict[str, Future[bool]]:
    # Keyed by process, since a forked child inherits the jobs but not the threads that end them.
    jobs: dict[str, Future[bool]] = {call: Future() for call in _lists()[problem]}
    waiting = reversed(jobs.items())
    for _ in range(min(thread_count() - 1, MOST_HELPERS)):
        threading.Thread(target=_supervise, args=(waiting,), daemon=True).start()
    return jobs


def _supervise(waiting: Iterator[tuple[str, Future[bool]]]) -> None:
    """Hand jobs to one helper until they run out, or it fails."""
    command = sys.executable, "-P", "-m", __name__
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    alone = os.environ | ONE_THREAD
    with (
        contextlib.suppress(OSError),
        subprocess.Popen(command, **pipes, stderr=subprocess.DEVNULL, env=alone) as helper,
    ):
        assert helper.stdin is not None and helper.stdout is not None
        atexit.register(helper.kill)
        ready = helper.stdout.read(1)
        for call, job in waiting:
            if ready and job.set_running_or_notify_cancel():
                try:
                    helper.stdin.write(f"{call}\n".encode())
                    ready = helper.stdout.read(1)
                finally:
                    job.set_result(True)


def _serve() -> None:
    """A helper: write a byte whenever it is ready, and compile each call that it then reads."""
    # Numba sets itself up in the first compilation, which nobody should be waiting for.
    cpu_target.target_context.refresh()
    os.write(sys.stdout.fileno(), b".")
    for line in sys.stdin:
        with contextlib.suppress(Exception):
            kernel, signature = parse_call(line)
            kernel.compile(signature)
        os.write(sys.stdout.fileno(), b".")


if __name__ == "__main__":
    _serve()
