"""Progress on standard error: a bar on a terminal or in a notebook, else a line now and then.

Long work logs to `hardphase.progress`: a stage at the level INFO, and a step within it at DEBUG.
A thread shows the latest of each, so the display stays alive even inside compiled code.
"""

import contextlib
import logging
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar, cast

T = TypeVar("T")

progress = logging.getLogger("hardphase.progress")

#: Seconds before a bar appears, between its updates, and between lines where there is no bar.
FIRST_WAIT, BAR_INTERVAL, LINE_INTERVAL = 1.0, 0.25, 10.0


def count(text: str, share: float | None) -> None:
    """Say how far the present stage is, and what share of it that makes, if that is known."""
    progress.debug("%s", text, extra={"share": share})


def counting(items: Iterable[T], noun: str, total: int | None = None) -> Iterator[T]:
    """The `items`, counted as they are taken. Those without a length need their `total`."""
    total = len(cast(Sized, items)) if total is None else total
    for done, item in enumerate(items):
        count(f"{done:,} of {total:,} {noun}", done / total)
        yield item


class _Status(logging.Handler):
    """The latest stage, count and step. A new one ends those that were within the old."""

    def __init__(self) -> None:
        super().__init__()
        self._began, self._parts = time.monotonic(), ["", "", ""]
        self.share: float | None = None

    def emit(self, record: logging.LogRecord) -> None:
        depth = 0 if record.levelno > logging.DEBUG else 1 if hasattr(record, "share") else 2
        self._parts = [*self._parts[:depth], record.getMessage(), "", ""][:3]
        if depth < 2:
            self.share = getattr(record, "share", None)

    @property
    def line(self) -> str:
        doing = ", ".join(filter(None, self._parts))
        return f"Working for {time.monotonic() - self._began:.0f} s{': ' * bool(doing)}{doing}"


@contextlib.contextmanager
def showing_progress(show: bool = True) -> Iterator[None]:
    """Show the progress of the block, unless an outer one does."""
    if not show or any(isinstance(handler, _Status) for handler in progress.handlers):
        yield
        return
    status, ended = _Status(), threading.Event()
    thread = threading.Thread(target=_show, args=(status, ended), daemon=True)
    level, propagate = progress.level, progress.propagate
    progress.setLevel(logging.DEBUG)
    progress.propagate = False
    progress.addHandler(status)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        progress.removeHandler(status)
        progress.setLevel(level)
        progress.propagate = propagate
        thread.join()


def _show(status: _Status, ended: threading.Event) -> None:
    if ended.wait(FIRST_WAIT):
        return
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        while not ended.wait(LINE_INTERVAL):
            print(status.line, file=sys.stderr, flush=True)
        return
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(20), TextColumn("{task.description}", markup=False)
    # What is printed meanwhile goes above the bar, but must never leave a pipe for the terminal.
    settings = {"transient": True, "auto_refresh": False, "redirect_stdout": sys.stdout.isatty()}
    with Progress(*columns, console=console, **settings) as bar:  # type: ignore[arg-type]
        console.show_cursor()  # A process that is killed could not show it again.
        while not ended.is_set():
            total = None if status.share is None else 1
            task = bar.add_task(status.line, total=total)
            bar.update(task, completed=status.share)
            bar.refresh()
            ended.wait(BAR_INTERVAL)
            bar.remove_task(task)
