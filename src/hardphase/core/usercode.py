"""The user's own code: loading it from `file.py:name`."""

import hashlib
import importlib.machinery
import importlib.util
import inspect
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from hardphase.core.validation import coerce
from hardphase.errors import InputError, unknown


def is_reference(text: str) -> bool:
    """Whether `text` has the form `file.py:name`."""
    return re.fullmatch(r".+\.py:\w+", text) is not None


def load_object(reference: str) -> Any:
    """Run the file of `file.py:name`, unless that very text has been run, and return `name`."""
    file, _, name = reference.rpartition(":")
    module = _load_module(Path(file).expanduser())
    if not hasattr(module, name):
        raise unknown(f"name in {file}:", name, [n for n in vars(module) if not n.startswith("_")])
    return getattr(module, name)


def load_with_settings(reference: str, settings: Mapping[str, Any]) -> Any:
    """The object of `file.py:name` or, if that is a function, its value at numeric `settings`."""
    found = load_object(reference)
    if not inspect.isfunction(found):
        if settings:
            raise InputError(
                f"{reference} has no setting {next(iter(settings))}. "
                "Name a function that takes it and returns the object."
            )
        return found
    numbers = {name: coerce(name, value, float) for name, value in settings.items()}
    arguments = {name: int(x) if x.is_integer() else x for name, x in numbers.items()}
    try:
        return found(**arguments)
    except Exception as error:
        raise InputError(f"{reference} raised {type(error).__name__}: {error}") from error


def _load_module(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    file, source = path.resolve(), path.read_bytes()
    # As for a script, the file's neighbours can be imported.
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    name = _module_name(file)
    if getattr(sys.modules.get(name), "__source__", None) == source:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module)["__source__"] = source
    try:
        exec(compile(source, file, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        raise InputError(f"{path} could not be run: {type(error).__name__}: {error}") from error
    return module


def _module_name(file: Path) -> str:
    """The file's own name, by which a process that it starts imports it, unless that is taken."""
    importlib.invalidate_caches()
    found = importlib.machinery.PathFinder.find_spec(file.stem)
    loaded = sys.modules.get(file.stem)
    free = file.stem not in sys.stdlib_module_names and (not loaded or "__source__" in vars(loaded))
    if free and found and found.origin and Path(found.origin).resolve() == file:
        return file.stem
    return "hardphase_user_" + hashlib.sha256(bytes(file)).hexdigest()[:16]
