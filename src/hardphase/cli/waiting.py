"""While a command computes: say that it does."""

import contextlib
import logging
from collections.abc import Iterator

from hardphase._runtime.jit import watch_compiler
from hardphase.report.progress import showing_progress

log = logging.getLogger(__name__)


@contextlib.contextmanager
def working() -> Iterator[None]:
    """Show progress, and say once if kernels are being compiled."""
    unsaid = ["Compiling kernels for this machine; later runs start at once."]

    def say() -> None:
        while unsaid:
            log.info(unsaid.pop())

    with watch_compiler(say, lambda: None, cached_too=False), showing_progress():
        yield
