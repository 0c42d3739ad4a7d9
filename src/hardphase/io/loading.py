"""The public readers. Each takes a path and the options that `options_of` lists for its kind."""

import dataclasses
import logging
from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from hardphase.core.validation import coerce
from hardphase.data.formula import Formula
from hardphase.data.graphs.graph import Graph
from hardphase.data.notes import counted, note
from hardphase.data.quadratic import BinaryQuadratic
from hardphase.errors import InputError, unknown
from hardphase.io import binary, formulas, graphs, lists, matrices, names, priors
from hardphase.io.options import Loaded, options_of
from hardphase.io.source import PathLike, Source

if TYPE_CHECKING:
    import pandas as pd
    import scipy

_LISTS = ("columns", "label_column", "covariates", "categories")


def _table(source: Source, with_response: bool = False) -> Loaded:
    from hardphase.io import tables  # It imports pandas, which a graph does not need.

    return tables.load_regression(source) if with_response else tables.load_table(source)


def _tensor(source: Source) -> np.ndarray:
    return binary.read_container(source, "npz" if source.container == "npz" else "npy")


def _with_summary(
    read: Callable[[Source], Any], summary: Callable[[Any], str]
) -> Callable[[Source], Loaded]:
    return lambda source: Loaded(data := read(source), summary(data))


_LOADERS: dict[str, Callable[[Source], Loaded]] = {
    "graph": graphs.load_graph,
    "weighted-graph": lambda source: graphs.load_graph(source, weights_matter=True),
    "couplings": lambda source: graphs.load_objective(source, cut=False),
    "cut": lambda source: graphs.load_objective(source, cut=True),
    "matrix": _with_summary(matrices.read_array, matrices.sizes_of),
    "table": _table,
    "regression": lambda source: _table(source, with_response=True),
    "vector": _with_summary(lists.read_vector, lambda data: counted(len(data), "number")),
    "formula": formulas.load_formula,
    "numbers": _with_summary(lists.read_exact, lambda data: counted(len(data), "number")),
    "tensor": _with_summary(_tensor, lambda data: f"an array of shape {data.shape}"),
    "parameters": _with_summary(lists.read_parameters, lambda data: counted(len(data), "field")),
    "prior": _with_summary(priors.read_prior, lambda data: counted(len(data[0]), "value")),
    "names": _with_summary(names.read_names, lambda data: counted(len(data), "name")),
}


def load(kind: str, path: PathLike, **options: Any) -> Loaded:
    """Read a file as the kind of data that a problem takes, with a summary and notes."""
    types = {option.name: option.type for option in options_of(kind)}
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in types:
            raise unknown(f"option for reading {kind} files", name, types)
        if name not in _LISTS:
            given[name] = coerce(name, value, bool) if types[name] is bool else str(value)
    source = Source(path, given)
    try:
        loaded = _LOADERS[kind](source)
    except MemoryError:
        raise source.error("There is not enough memory to read it.") from None
    except InputError as error:
        named = str(error).startswith(str(source.path))
        raise (error if named else source.error(str(error))) from None
    if kind == "table":
        loaded.data.attrs["notes"] = tuple(source.notes)
    summary = f"Read {loaded.summary} from {source.path.name}."
    return dataclasses.replace(loaded, summary=summary, notes=tuple(source.notes))


def _logged(loaded: Loaded) -> Any:
    logging.getLogger("hardphase.io").info("%s", loaded.summary)
    for text in loaded.notes:
        note(text)
    return loaded.data


def read_graph(path: PathLike, **options: Any) -> Graph:
    """Read a graph, whose `names` are strings spelled as in the file.

    It is a `Network`, with the file's weights, signs, directions, sides and vertex attributes,
    unless the file is a symmetric matrix of 0s and 1s. It takes edge lists, adjacency lists and
    matrices (as text, xlsx or Parquet), DIMACS, METIS, Gset, Matrix Market, .npy, .npz, GML,
    GraphML, GEXF and Pajek, plain or gzipped. The options are those of `as_network`, and `format`,
    `columns`, `header`, `separator`, `decimal`, `comments`, `totals`, `encoding` and `sheet`.

    A file's labels are the names if every vertex has its own, and else its ids are. A matrix's rows
    count from 0, but Matrix Market's coordinate form keeps its ids from 1. In two-mode data, a name
    on both sides gains its column's name, as in `userId:7`. Of several graphs in one file, the
    first is read. Text is inferred as by `read_table`; between spaces, a name that holds a space
    needs quotes.

    Ids that have lost digits, such as Excel's `1.23457E+11`, are refused, and so is a file with
    fewer edges than it states; a DIMACS header may count each edge once or twice. A weight that is
    missing, changes over time, or may be a category stops only the problems that need weights.
    """
    return _logged(load("graph", path, **options))


def read_quadratic(path: PathLike, **options: Any) -> BinaryQuadratic:
    """Read a QUBO or Ising problem, as qbsolv, dimod and Biq Mac write them.

    A matrix or a list of terms needs `format="qubo"` or `"ising"`. It is to be minimised, unless
    `maximise=True`.

    Biq Mac lists one triangle of a symmetric matrix, so its entries off the diagonal count twice.
    Without a format, `sk` refuses a weighted edge list with loops, since they may be linear terms.
    """
    loaded = load("couplings", path, **options)
    if not isinstance(loaded.data, BinaryQuadratic):
        raise InputError(f'{path}: Say what its variables are, with format="qubo" or "ising".')
    return _logged(loaded)


def read_matrix(
    path: PathLike, **options: Any
) -> "np.ndarray | scipy.sparse.csr_array | pd.DataFrame":
    """Read an array, a sparse array, or a DataFrame if it has names. A missing cell is NaN.

    Text is inferred as by `read_table`. Repeated entries of a Matrix Market file add up, as in
    SciPy.
    """
    return _logged(load("matrix", path, **options))


def read_table(path: PathLike, **options: Any) -> "pd.DataFrame":
    """Read text, xlsx, ARFF, Parquet, .h5ad or an array as a DataFrame of samples in rows.

    A missing cell is NaN. `columns`, `categories`, `label_column` and `covariates` take names, or
    numbers from 1. Text is left out unless it is named, and is then of the dtype `category`. The
    labels, covariates and notes are in `attrs`. `transpose` takes a column for each sample.

    Cells are separated by commas, semicolons, tabs, bars or spaces. `TRUE` and `FALSE` are 1 and 0,
    and a line that ends early is an error. A header may stand in a comment, as NumPy's `savetxt`
    writes it, unless the separator is a space. A first row of numbers is a header if it holds years
    or positions above fractions, or ids beside a word such as `sample`; `0,1,2` above whole numbers
    is read as data, with a note. A leading column that counts ten or more rows is left out, and a
    table of text alone is read as categories.

    The default `sheet` is the first with at least half the cells of the largest, and its formulas
    need stored values, which any spreadsheet saves. If most attributes of an ARFF file are nominal,
    they are used, with numbered levels as numbers, but not the last, which Weka takes as the class.
    In an .h5ad file, `label_column` and `covariates` name columns of `obs`.
    """
    loaded = load("table", path, **options)
    table = _logged(loaded)
    if loaded.labels is not None:
        table.attrs["labels"] = loaded.labels.tolist()
    if loaded.covariates is not None:
        table.attrs["covariates"] = loaded.covariates.to_dict("list")
    return table


def read_formula(path: PathLike, **options: Any) -> Formula:
    """Read DIMACS CNF, plain or gzipped. Lines that start with x are parity constraints.

    A clause ends at its 0, on whichever line, and a line `%` ends the file, as in SATLIB. The
    header `p cnf VARIABLES CLAUSES` must be right.
    """
    return _logged(load("formula", path, **options))


def read_numbers(path: PathLike, **options: Any) -> list[int | Decimal]:
    """Read a list of numbers exactly, as Python integers of any size and Decimals.

    A first number on its own line that equals the count of the rest is left out as their count,
    unless `count=False`.

    The numbers may stand in any layout, or in one column of a table; two columns of numbers need
    `columns`. An empty row is skipped with a note, and a missing value is refused. `count=True`
    reads a count that shares its line.
    """
    return _logged(load("numbers", path, **options))


def read_prior(path: PathLike, **options: Any) -> tuple[np.ndarray, np.ndarray]:
    """Read a discrete prior's values and weights, as they stand in two columns or two rows.

    The values come first, unless a header says otherwise, and `1/3` is a number. Under an unknown
    header, or with two rows and two columns, the weights must add up to 1, or the columns be headed
    `value` and `weight`.
    """
    return _logged(load("prior", path, **options))


def read_names(path: PathLike, **options: Any) -> list[str]:
    """Read a class list from text, CSV or xlsx: a name for each row, in order."""
    return _logged(load("names", path, **options))
