"""`study.toml`: a sweep's or a search's options, kept in a file."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hardphase.core.usercode import is_reference
from hardphase.errors import InputError, unknown
from hardphase.study.grid import parse_values
from hardphase.study.identity.series import Algorithm, split_algorithms
from hardphase.study.program import PREFIX

_ALGORITHM_KEYS = ("function", "name", "options", "setup", "files", "batch")
_LOCATED = {"problem", "metrics"}
_PLURALS = {"algorithm": "algorithms", "option": "options"}


def read_config(path: str | Path, encoding: str = "utf-8-sig") -> dict[str, Any]:
    """The keywords of `sweep` or `threshold` that a file holds. Its paths start at its folder.

    Keys are the command line's options, in any letter case. The model's parameters may stand
    among them, or in a table `[parameters]`.
    """
    path = Path(path)
    try:
        return _keywords(_plain_keys(_parsed(path.read_text(encoding))), path.parent)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: Its lists or tables are nested too deeply.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2]
        # Spelled in ASCII, a no-break space or a curly quote shows.
        raise InputError(f"It is not valid TOML: {error}, in {line[:80]!a}.") from None


def _keywords(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    table = _once((_PLURALS.get(key, key), value) for key, value in table.items())
    parameters, options = _table(table, "parameters"), _options(table)
    entries = table.pop("algorithms", None)
    config = _once([*_dotted(table).items(), *_dotted(parameters).items()])
    # A channel's reference is part of its cells' identity, so it must not depend on where we are.
    config |= {k: _located(v, folder.resolve()) for k, v in config.items() if k not in _LOCATED}
    config |= {"options": options} if options else {}
    if "out" in config:
        config["out"] = _path(config["out"], folder)
    for key in config.keys() & _LOCATED:
        config[key] = _located(config[key], folder)
    if entries is not None:
        entries = split_algorithms(entries, ()) if isinstance(entries, str) else entries
        entries = entries if isinstance(entries, list) else [entries]
        config["algorithms"] = [_algorithm(entry, folder) for entry in entries]
    return config


def option_values(name: str, value: Any) -> Any:
    """An option as typed: `4,8` and `1:9:2` are lists, which make one series each."""
    if not isinstance(value, str):
        return value
    words = {"true": True, "false": False, "none": None}
    values = [
        words.get(v.lower(), v) if isinstance(v, str) else v for v in parse_values(name, value)
    ]
    return values[0] if len(values) == 1 else values


def _plain_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    return _once((key.lower().replace("-", "_"), _plain_keys(item)) for key, item in value.items())


def _once(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise InputError(f"{key} is given twice. Keep one.")
        table[key] = value
    return table


def _table(parent: dict[str, Any], name: str) -> dict[str, Any]:
    """Take a table out of its parent."""
    table = parent.pop(name, {})
    if not isinstance(table, dict):
        raise InputError(f"{name} must be a table, as in {name} = {{ name = value }}.")
    return table


def _options(parent: dict[str, Any]) -> dict[str, Any]:
    return {name: option_values(name, value) for name, value in _table(parent, "options").items()}


def _path(text: Any, folder: Path) -> Path:
    if re.search(r"[\0-\x1f]", str(text)):
        raise InputError(
            f"In double quotes, a backslash starts an escape, which spoils the path {text!r}. "
            "Use single quotes or forward slashes."
        )
    return folder / Path(str(text)).expanduser()


def _dotted(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `prior.rho = 0.1` as a table; its `name` is then the prior itself."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        inner = value.items() if isinstance(value, dict) else [("name", value)]
        flat |= {key if setting == "name" else f"{key}.{setting}": item for setting, item in inner}
    return flat


def _located(entry: Any, folder: Path) -> Any:
    if isinstance(entry, list):
        return [_located(item, folder) for item in entry]
    is_file = isinstance(entry, str) and is_reference(entry) and not entry.startswith(PREFIX)
    return str(_path(entry, folder)) if is_file else entry


def _algorithm(entry: Any, folder: Path) -> Any:
    if not isinstance(entry, dict):
        return _located(str(entry).strip(), folder)
    for key in entry.keys() - set(_ALGORITHM_KEYS):
        raise unknown("key of an algorithm", key, _ALGORITHM_KEYS)
    if not isinstance(entry.get("function"), str):
        raise InputError('Each [[algorithms]] table needs function = "name" or "file.py:function".')
    files = entry.get("files", [])
    return Algorithm(
        _located(entry["function"], folder),
        name=entry.get("name"),
        options=_options(entry),
        setup=_located(entry.get("setup"), folder),
        files=[_path(file, folder) for file in (files if isinstance(files, list) else [files])],
        batch=entry.get("batch"),
    )
