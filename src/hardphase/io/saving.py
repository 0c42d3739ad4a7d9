"""Writing instances, in formats that read back the same here and in NetworkX, SciPy or NumPy."""

import contextlib
import gzip
import json
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from hardphase.core.validation import plain_data
from hardphase.data.graphs.graph import Graph
from hardphase.data.objects import filled_in
from hardphase.data.regression import Regression
from hardphase.errors import InputError
from hardphase.io.formulas import cnf_bytes
from hardphase.io.graph_formats.writers import EXTENSIONS, SEPARATORS, write_graph
from hardphase.io.output import atomic_write, write_csv
from hardphase.io.source import PathLike, extension_of
from hardphase.io.text.cells import spelled


def save(kind: str, data: Any, path: PathLike) -> np.ndarray | None:
    """Write an instance atomically, in the format of the path's extension, gzipped for `.gz`.

    Returns the names that a graph's vertices, or a design's columns, have in that file.

    Every graph format keeps isolated vertices. In an edge list, NetworkX sees them with
    `read_adjlist`, and skips them with `read_edgelist`.
    """
    extension = extension_of(path)
    if isinstance(data, Graph):
        _checked(extension, EXTENSIONS, "graph", path)
        with _opened(path) as file:
            return write_graph(file, data, extension)
    if isinstance(data, Regression):
        import pandas as pd

        numbers = spelled(np.arange(data.design.shape[1]) + (extension != "csv"))
        names = "x" + numbers if extension == "csv" else numbers
        table = np.column_stack([data.design, data.responses])
        save("table", pd.DataFrame(table, columns=[*names, "response"]), path)
        return names
    if kind == "parameters":
        fields = data.to_dict() if hasattr(data, "to_dict") else data
        with _opened(path) as file:
            file.write(json.dumps(plain_data(fields), indent=2).encode() + b"\n")
    elif kind == "formula":
        _checked(extension, ["cnf", "dimacs"], "formula", path)
        with _opened(path) as file:
            file.write(cnf_bytes(data))
    elif kind == "numbers" and extension != "npy":
        _checked(extension, [*SEPARATORS, "npy"], "list", path)
        _save_numbers(np.asarray(data, object).tolist(), path)
    elif hasattr(data, "iloc") and extension == "csv":
        plain = all(str(name) == str(row) for row, name in enumerate(data.index))
        write_csv(data if plain else data.reset_index(names="", allow_duplicates=True), path)
    else:
        formats = {"tensor": [], "vector": [*SEPARATORS]}.get(kind, [*SEPARATORS, "mtx"])
        _save_array(data, path, _checked(extension, ["npy", *formats], kind, path))
    return None


def _checked(extension: str, choices: Any, what: str, path: PathLike) -> str:
    if extension not in choices:
        listing = ", ".join(f".{choice}" for choice in choices if choice)
        raise InputError(f"{path}: a {what} is written as one of {listing}.")
    return extension


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[Any]:
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        if Path(path).suffix.lower() != ".gz":
            yield file
            return
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
            yield packed


def _save_numbers(numbers: list[Any], path: PathLike) -> None:
    # In full, since a float's shortest spelling is a slightly different number.
    words = [
        str(x) if type(x) is int and abs(x) < 2**64 else format(Decimal(x), "f") for x in numbers
    ]
    looks_counted = words[:1] == [str(len(words) - 1)]
    with _opened(path) as file:
        between = SEPARATORS[extension_of(path)] if looks_counted else "\n"
        file.write(between.join(words).encode() + b"\n")


def _save_array(data: Any, path: PathLike, extension: str) -> None:
    array = (
        data if extension == "mtx" and scipy.sparse.issparse(data) else np.asarray(filled_in(data))
    )
    if array.dtype.kind == "O":
        raise InputError(f"{path}: these numbers do not fit in .{extension}. Write a .txt file.")
    with _opened(path) as file:
        if extension == "npy":
            np.save(file, array, allow_pickle=False)
        elif extension == "mtx":
            scipy.io.mmwrite(file, array.astype(float))
        else:
            rows = array.reshape(len(array), -1)
            for row in rows.astype(np.uint8) if array.dtype == bool else rows:
                file.write(SEPARATORS[extension].join(map(repr, row.tolist())).encode() + b"\n")
