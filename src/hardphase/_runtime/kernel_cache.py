"""A disk cache of compiled kernels, in place of Numba's.

Numba numbers its files through an index that it updates without a lock, and checks only a kernel's
own source file, so it can load the wrong machine code. Here a file is named by a hash of all that
its code depends on, and is written atomically. Numba has no public interface for this, so any
failure, of the disk or of a changed internal, counts as a miss.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs

from hardphase._runtime import compiler
from hardphase._runtime.ahead import compiled_by_helper

_STARTED = time.time()
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache:
    """What a Numba dispatcher expects of its `_cache`."""

    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        self._function, self._options = function, options

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = self._load(signature, context)
        if found is None and self._is_writable() and compiled_by_helper(self._function, signature):
            return self._load(signature, context)
        return found

    def _is_writable(self) -> bool:
        """Whether a helper would have a folder in which to leave its work."""
        for folder in self._folders():
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                if os.access(folder, os.W_OK):
                    return True
        return False

    def _load(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            from numba.core.compiler import CompileResult
            from numba.core.runtime import rtsys

            for path in self._paths(signature, context.codegen()):
                if payload := _read(path):
                    # Finished machine code needs only the memory runtime, not the whole compiler.
                    rtsys.initialize(context)
                    return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            from numba.core.serialize import dumps

            # Such code holds addresses that are valid only in this process.
            if compiled.lifted or compiled.library.has_dynamic_globals:
                return
            payload = dumps(compiled._reduce())
            for path in self._paths(signature, compiled.codegen):
                with contextlib.suppress(OSError):
                    _write(path, payload)
                    break

    @property
    def cache_path(self) -> str:
        return str(self._folders()[0])

    def flush(self) -> None:
        """Nothing can be stale, so there is nothing to forget."""

    def _folders(self) -> list[Path]:
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            return [Path(chosen) / "hardphase"]
        beside = Path(self._function.__code__.co_filename).parent / "__pycache__"
        return [beside, platformdirs.user_cache_path("hardphase")]

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        function = self._function
        homes = {compiler.__name__, function.__module__, *_class_homes(signature)}
        parts = (
            (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__),
            codegen.magic_tuple(),
            sorted(item for item in os.environ.items() if _affects_code(item[0])),
            (function.__module__, function.__qualname__, function.__code__.co_firstlineno),
            sorted((k, sorted(v) if isinstance(v, set) else v) for k, v in self._options.items()),
            [pickle.dumps(cell.cell_contents) for cell in function.__closure__ or ()],
            str(signature),
            [_source_hash(home) for home in sorted(homes)],
        )
        name = f"{function.__name__}-{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}.nbc"
        return [folder / name for folder in self._folders()]


def _affects_code(variable: str) -> bool:
    return variable.startswith("NUMBA_") and "CACHE" not in variable and "THREAD" not in variable


def _read(path: Path) -> bytes | None:
    """A file's payload, if it is whole. LLVM would crash on damaged machine code."""
    with contextlib.suppress(OSError):
        content = path.read_bytes()
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum == hashlib.sha256(path.name.encode() + payload).digest():
            return payload
    return None


def _write(path: Path, payload: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{uuid.uuid4().hex[:16]}")
    try:
        partial.write_bytes(hashlib.sha256(path.name.encode() + payload).digest() + payload)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _class_homes(types: Any) -> Iterator[str]:
    """The modules of the named tuples in a signature, whose methods a kernel may compile in."""
    for kind in getattr(types, "args", types):
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield kind.instance_class.__module__
        if isinstance(kind, numba.types.BaseTuple):
            yield from _class_homes(kind.types)


@functools.cache
def _source_hash(module: str) -> bytes:
    """A hash of a module and of those in its package whose compiled code it can reach.

    Their constants count too, since Numba freezes those that were imported from anywhere.
    """
    package, reached, waiting = module.partition(".")[0] + ".", {module}, [module]
    digest = hashlib.sha256()
    while waiting:
        namespace = vars(sys.modules[waiting.pop()])
        file = Path(namespace["__file__"])
        digest.update(file.read_bytes())
        if _STARTED < file.stat().st_mtime <= time.time():
            raise OSError(f"{file} may have changed since it was imported.")
        for name, value in list(namespace.items()):
            if not name.startswith("__") and _is_constant(value):
                digest.update(name.encode() + _bytes_of(value))
            # Which submodules a package holds depends on what has been imported so far.
            elif isinstance(value, ModuleType) and "__path__" in namespace:
                continue
            elif (home := _home_of(value)).startswith(package) and home not in reached:
                reached.add(home)
                waiting.append(home)
    return digest.digest()


def _home_of(value: Any) -> str:
    """The module that defines something which a kernel can call or construct."""
    if isinstance(value, ModuleType):
        return value.__name__
    named_tuple = isinstance(value, type) and issubclass(value, tuple)
    if named_tuple or any(kind.__module__.startswith("numba.") for kind in type(value).__mro__):
        return str(getattr(value, "__module__", ""))
    return ""


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | complex | str | np.generic | np.ndarray)


def _bytes_of(constant: Any) -> bytes:
    if isinstance(constant, tuple):
        return b",".join(map(_bytes_of, constant))
    numeric_array = isinstance(constant, np.ndarray) and constant.dtype != object
    return repr(constant).encode() + (constant.tobytes() if numeric_array else b"")
