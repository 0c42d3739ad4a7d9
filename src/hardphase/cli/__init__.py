"""The command line. Each command is a module with `run(invocation)`, imported only when used."""

import argparse
import functools
import gc
import importlib
import logging
import os
import sys
import warnings
from collections.abc import Sequence

import hardphase
from hardphase.cli.interrupt import Interrupt
from hardphase.cli.invocation import Invocation, Parser
from hardphase.errors import InputError, choose

PURPOSE = "Where is a hidden signal impossible, hard or easy to find?"
COMMANDS = {
    "list": "Show the problems, or one problem's parameters, algorithms and tests",
    "sample": "Draw an instance and write it to a file",
    "analyse": "Test a file, find what it hides, and write a report to hand on",
    "solve": "Find what is hidden in a file",
    "detect": "Test whether a file hides anything",
    "power": "Find the weakest signal that could be detected in noise like a file's",
    "theory": "Compute thresholds, the phase and finite-size quantities",
    "sweep": "Run algorithms over a grid, and draw the phase diagram",
    "threshold": "Search for the point where an algorithm starts to work",
    "freeze": "Write a set of instances for others to answer, and its key",
    "score": "Check answers to a frozen set, and store them as a study",
    "landscape": "Look at wells, hitting times, overlap gaps and spectral gaps",
    "report": "Summarise a study, and redraw its figure and report",
    "export": "Write a study's trials as CSV, or its table as LaTeX",
    "merge": "Join studies, such as the shards of a job array",
    "replay": "Rebuild one stored trial and run it again",
    "teach": "Lessons, the community game and jigsaw cards",
}

BAD_INPUT = 2


class _Notes(logging.Handler):
    """Writes to standard error as it is at the time, since a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    notes = _Notes()
    log = logging.getLogger("hardphase")
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            # Python forgets what it has shown whenever a library changes the filters.
            once = functools.cache(functools.partial(log.warning, "Note: %s"))
            warnings.showwarning = lambda message, *_, **__: once(str(message))
            _dispatch(words)
        sys.stdout.flush()
    except SystemExit as done:
        return int(done.code or 0)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; Python must not complain as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError, MemoryError) as error:
        print(f"hardphase: {_message(error)}", file=sys.stderr)
        return BAD_INPUT
    finally:
        log.removeHandler(notes)
    return 0


def program() -> int:
    """`main`, for a process that does nothing else."""
    # Imports make many objects and little garbage, and searching them at start and at exit
    # is much of a small command's time.
    gc.set_threshold(100_000)
    interrupt = Interrupt()
    try:
        code = main()
    finally:
        # Libraries turn a KeyboardInterrupt into other errors, such as one of importing.
        if interrupt.noticed:
            sys.stdout.flush()
            interrupt.end()
    gc.freeze()
    return code


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Choose a smaller size."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def _dispatch(words: list[str]) -> None:
    if words and not words[0].startswith("-"):
        name = choose("command", words[0], {name: name for name in COMMANDS})
        command = importlib.import_module(f"hardphase.cli.commands.{name}")
        command.run(Invocation(name, COMMANDS[name], words[1:]))
        return
    listing = "\n".join(f"  {name:<11}{about}" for name, about in COMMANDS.items())
    parser = Parser(
        prog="hardphase",
        usage="hardphase COMMAND [PROBLEM] ...",
        description=f"{PURPOSE}\n\ncommands:\n{listing}",
        epilog="For a problem's options: hardphase sweep clique --help",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"hardphase {hardphase.__version__}")
    parser.parse_args(words)
    parser.print_help()
