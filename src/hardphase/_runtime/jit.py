"""The one way in which loops are compiled."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, overload

from numba.core import event

from hardphase._runtime.compiler import KernelDispatcher
from hardphase._runtime.kernel_cache import KernelCache
from hardphase._runtime.limits import work_clock

Kernel = Callable[..., Any]

#: Lets sums be reordered and so vectorised, while NaN and infinity keep their meaning.
REORDER = {"reassoc", "contract", "nsz", "arcp"}


@overload
def kernel(function: Kernel, /) -> Kernel: ...
@overload
def kernel(**options: Any) -> Callable[[Kernel], Kernel]: ...
def kernel(function: Kernel | None = None, /, **options: Any) -> Any:
    """`numba.njit` with a disk cache, without the GIL, and with NumPy's division by zero."""

    def decorate(function: Kernel) -> Kernel:
        settings = {"nogil": True, "error_model": "numpy"} | options
        compiled = KernelDispatcher(function, targetoptions=settings)
        compiled._cache = KernelCache(function, settings)
        return compiled

    return decorate if function is None else decorate(function)


class _Watcher(event.Listener):
    def __init__(self, start: Callable[[], object], end: Callable[[], object]) -> None:
        self._start, self._end, self._depth = start, end, 0

    def on_start(self, _: object) -> None:
        self._depth += 1
        if self._depth == 1:
            self._start()

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._end()


def watch_compiler(
    start: Callable[[], object], end: Callable[[], object], *, cached_too: bool
) -> AbstractContextManager[Any]:
    """While this is entered, call `start` and `end` around each compilation or cache load."""
    kind = "numba:compiler_lock" if cached_too else "numba:compile"
    return event.install_listener(kind, _Watcher(start, end))


event.register("numba:compile", _Watcher(work_clock.stop, work_clock.restart))
