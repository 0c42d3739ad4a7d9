"""Several cores for one solve. Kernels release the GIL, so plain threads serve."""

import contextlib
import functools
import importlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from hardphase._runtime.limits import core_count
from hardphase.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

#: The environment that keeps a child process, and every library in it, to one core.
ONE_THREAD = dict.fromkeys(
    (
        "HARDPHASE_THREADS",
        "NUMBA_NUM_THREADS",
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)
_THREAD_NAME = "hardphase-kernel"
_LIMITING = threading.Lock()
_open_limits: list[Any] = []


def thread_count() -> int:
    """`HARDPHASE_THREADS` if it is set, as in a study's workers; else the cores that we may use."""
    return _count(os.environ.get("HARDPHASE_THREADS"))


@functools.cache
def _count(chosen: str | None) -> int:
    if chosen and not (chosen.strip().isdecimal() and int(chosen)):
        raise InputError(f"HARDPHASE_THREADS must be a whole number above 0, not {chosen!r}.")
    return int(chosen) if chosen else core_count()


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, since a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(threads, thread_name_prefix=_THREAD_NAME)


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`[function(item) for item in items]` on `thread_count()` threads.

    Split the work by its size and not by the thread count, and the result is the same on every
    machine. A hand-over costs about 50 microseconds. Nested calls run in their own thread.
    """
    work = list(items)
    threads = thread_count() if len(work) > 1 else 1
    if threads == 1 or threading.current_thread().name.startswith(_THREAD_NAME):
        return [function(item) for item in work]
    return list(_pool(threads, os.getpid()).map(function, work))


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """A context for `in_parallel` work that is mixed with BLAS calls.

    BLAS's own threads spin after each call, which takes the cores from ours, and they change how
    its sums are rounded.
    """
    with _LIMITING:
        limit = _thread_pools().limit(limits=1, user_api="blas")
        # A call that overlaps another thread's would take that one's limit for the user's own.
        _open_limits.append(first := _open_limits[0] if _open_limits else limit)
    try:
        yield
    finally:
        with _LIMITING:
            _open_limits.pop()
            first.restore_original_limits()


@functools.cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    importlib.import_module("scipy.linalg")  # SciPy has a BLAS of its own.
    return ThreadpoolController()
