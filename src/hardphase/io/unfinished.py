"""The temporary files of writes that are under way, for a process that must end at once."""

from pathlib import Path

unfinished: set[Path] = set()


def discard_unfinished() -> None:
    """Delete them, as their writers would have."""
    for path in list(unfinished):
        path.unlink(missing_ok=True)
