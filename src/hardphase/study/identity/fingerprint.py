"""A hash of what a user's function is, so that rows of changed code are told apart.

It covers the function's code, the user's functions, classes and values that it refers to, and the
syntax trees of the modules that it uses. Comments, and other definitions in its own file, such as
the grid, leave it alone. What only shows when the function runs is left to `study.reuse`.
"""

import contextlib
import copyreg
import functools
import hashlib
import pickle
import re
import sys
import types
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from hardphase.study.identity import sources

_ATOMS = (types.NoneType, bool, int, float, complex, str, bytes, PurePath)
#: What Python, `dataclass` or `Model` writes into a class, and which follows from the rest of it.
_CLASS_BOOKKEEPING = {
    *("__module__", "__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__"),
    *("__annotations__", "__dataclass_fields__", "_abc_impl", "_annotations"),
    *("__annotate_func__", "__annotations_cache__"),
}


def fingerprint(*things: Any) -> str:
    """Twelve hexadecimal digits that change when the behaviour of any of `things` may have."""
    walk, hasher = _Walk(), hashlib.sha256()
    for piece in walk.pieces(things):
        data = piece if isinstance(piece, bytes) else repr(piece).encode()
        hasher.update(b"%d:%b" % (len(data), data))
    files, packages = sources.reachable(walk.modules)
    digests = sorted([*map(sources.file_digest, files.values()), *packages.values()])
    hasher.update(repr(digests).encode())
    return hasher.hexdigest()[:12]


def globals_used(function: types.FunctionType) -> dict[str, Any]:
    """The globals that a function names or, if it looks names up as it runs, that it could."""
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    steps = list(sources.instructions(function.__code__))
    names = [step.argval for step in steps if step.opname in loads]
    if {"globals", "eval", "exec"} & set(names):
        texts = [step.argval for step in steps if isinstance(step.argval, str)]
        names += re.findall(r"\b(?!__)\w+", " ".join(texts))
        names += [
            name
            for name, value in function.__globals__.items()
            if isinstance(value, (*_ATOMS, types.FunctionType, type)) and not name.startswith("__")
        ]
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def home_of(definition: Any) -> dict[str, Any]:
    """The namespace of the module in which a function or a class was written."""
    if isinstance(definition, types.FunctionType):
        return definition.__globals__
    return getattr(sys.modules.get(definition.__module__), "__dict__", {})


class _Walk:
    """Spells out objects, and notes the modules whose files count too."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        # Holding each object keeps its id from being reused.
        self._seen: dict[int, tuple[int, Any]] = {}

    def pieces(self, thing: Any) -> Iterator[Any]:
        if isinstance(thing, _ATOMS):
            yield from (type(thing).__name__, thing)
        elif type(thing) is np.ndarray and not thing.dtype.hasobject:
            yield from (thing.shape, thing.dtype.descr, thing.tobytes())
        elif id(thing) in self._seen:
            yield "again", self._seen[id(thing)][0]
        else:
            # Equal tuples may or may not be one object, by chance.
            if type(thing) not in (tuple, frozenset):
                self._seen[id(thing)] = len(self._seen), thing
            parts = self._parts(thing)
            yield type(thing).__name__, len(parts)
            for part in parts:
                yield from self.pieces(part)

    def _parts(self, thing: Any) -> list[Any]:
        if type(thing) in (list, tuple):
            return list(thing)
        if type(thing) in (dict, types.MappingProxyType):
            return list(thing.items())
        if isinstance(thing, set | frozenset):
            return sorted(map(fingerprint, thing))
        if isinstance(thing, types.CodeType):
            names = "code", "names", "varnames", "consts", "exceptiontable", "argcount", "flags"
            return [getattr(thing, f"co_{name}") for name in names]
        if isinstance(thing, functools.partial):
            return [thing.func, thing.args, thing.keywords]
        if isinstance(thing, types.MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, property):
            return [thing.fget, thing.fset]
        if isinstance(thing, types.ModuleType):
            return self._module_parts(thing)
        if isinstance(thing, types.FunctionType):
            return self._function_parts(thing)
        if isinstance(thing, type):
            return self._class_parts(thing)
        if hasattr(thing, "py_func") and hasattr(thing, "targetoptions"):  # Compiled by Numba.
            return [thing.py_func, thing.targetoptions]
        if hasattr(thing, "__wrapped__") and not sources.is_users(home_of(type(thing))):
            # A library's wrapper, such as a cache, whose other state comes and goes.
            return [thing.__wrapped__, _settings(getattr(thing, "__dict__", {}).values())]
        return _pickled_parts(thing)

    def _module_parts(self, module: types.ModuleType) -> list[Any]:
        self.modules.add(module.__name__)
        if not sources.is_users(vars(module)):
            return [module.__name__]
        return [item for item in vars(module).items() if not item[0].startswith("__")]

    def _class_parts(self, kind: type) -> list[Any]:
        if not sources.is_users(home_of(kind)):
            self.modules.add(kind.__module__)
            return [kind.__module__, kind.__qualname__]
        members = [item for item in vars(kind).items() if item[0] not in _CLASS_BOOKKEEPING]
        return [kind.__bases__, members]

    def _function_parts(self, function: types.FunctionType) -> list[Any]:
        home, enclosed = function.__globals__, []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # A cell may still be empty.
                enclosed.append(cell.cell_contents)
        if not sources.is_users(home):
            self.modules.add(home["__name__"])
            return [home["__name__"], function.__qualname__, vars(function), _settings(enclosed)]
        self.modules |= sources.imported_by(function)
        file = Path(home.get("__file__") or "")
        # What a script runs is the study itself.
        imported = home.get("__name__") != "__main__" and file.is_file()
        return [
            function.__code__,
            (function.__defaults__, function.__kwdefaults__, vars(function), enclosed),
            globals_used(function),
            tuple(sources.effects_of(file) if imported else ()),
        ]


def _settings(values: Any) -> tuple[Any, ...]:
    """Of what a library's wrapper holds, its plain settings and the functions that it wraps."""
    return tuple(value for value in values if isinstance(value, (*_ATOMS, types.FunctionType)))


def _pickled_parts(thing: Any) -> list[Any]:
    """An object's state is what pickling would save of it."""
    reducer = copyreg.dispatch_table.get(type(thing))
    try:
        reduced = reducer(thing) if reducer else thing.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    except Exception:  # Locks, handles and foreign functions each refuse in their own way.
        return [type(thing)]
    if isinstance(reduced, str):
        return [getattr(thing, "__module__", None), reduced]
    return [type(thing), *reduced[1:3], *(tuple(items or ()) for items in reduced[3:5])]
