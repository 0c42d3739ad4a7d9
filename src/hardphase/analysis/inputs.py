"""What an analysis is given: the data, what was assumed in reading it, and any labels."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from hardphase import io
from hardphase.core.calling import attached_to
from hardphase.core.problem import Problem
from hardphase.data.graphs.convert import as_network
from hardphase.data.graphs.graph import Graph
from hardphase.data.graphs.network import Network
from hardphase.data.notes import counted, listed, note
from hardphase.data.objects import plain
from hardphase.errors import InputError
from hardphase.io.options import Loaded

MOST_COLUMNS = 12


def as_loaded(problem: Problem, data: Any, reading: Mapping[str, Any]) -> Loaded:
    """A file's contents, or an object in memory in the same form, which has no summary yet."""
    if isinstance(data, str | os.PathLike):
        loaded = io.load(problem.data, data, **reading)
        for text in loaded.notes:
            note(text)
        return loaded
    if isinstance(data, Loaded):
        return data
    data = plain(data)
    if problem.data == "graph" and (reading or not isinstance(data, Graph | np.ndarray)):
        # A problem's own conversion may drop the vertices' attributes.
        data = as_network(data, **reading)
    attrs = data.attrs if hasattr(data, "iloc") else {}
    notes = attrs.get("notes", getattr(data, "notes", ()) if isinstance(data, Network) else ())
    return Loaded(data, "", tuple(notes), attrs.get("labels"), attached_to(data).get("covariates"))


def in_words(extent: Mapping[str, int]) -> str:
    """The size of a graph or a table, for a sentence."""
    if "edges" in extent:
        return (
            f"{counted(extent['n'], 'vertex', 'vertices')} and {counted(extent['edges'], 'edge')}"
        )
    return f"{counted(extent['n'], 'row')} and {counted(extent['dim'], 'column')}"


def features_of(data: Any) -> list[str]:
    """What a reader should know of the data beside its size: its columns, or its kind of ties."""
    if isinstance(data, pd.DataFrame):
        numbers = data.select_dtypes("number")
        constant = numbers.columns[(numbers.min() == numbers.max()).fillna(False).to_numpy(bool)]
        kinds = {"Columns": data.columns, "Columns that do not vary": constant}
        return [f"{kind}: {listed(c, MOST_COLUMNS)}." for kind, c in kinds.items() if len(c)]
    if not isinstance(data, Network):
        return []
    features = []
    if data.values is not None and len(data.values):
        low, high = np.nanmin(data.values), np.nanmax(data.values)
        features.append(f"The ties have weights from {low:.4g} to {high:.4g}.")
    if data.sides is not None:
        first, second = np.bincount(data.sides, minlength=2)
        features.append(f"The network has two sides, of {first:,} and {second:,} vertices.")
    return features + ["The ties have directions."] * data.directed


def assumptions_of(problem: Problem, options: Mapping[str, Any]) -> list[str]:
    """What the user's options take for granted, which a reader could mistake for a finding."""
    sentences = []
    if (covariates := options.get("covariates")) is not None:
        titles = [title for title in pd.DataFrame(covariates).columns if isinstance(title, str)]
        sentences.append(f"Regressed out the covariates{' ' * bool(titles)}{listed(titles)}.")
    known = [f"{k} = {v}" for k, v in options.items() if k in problem.model.annotations()]
    return sentences + [f"Given, and not estimated: {', '.join(known)}."] * bool(known)


def labels_of(
    loaded: Loaded, data: Any, given: Any, names: np.ndarray | None, size: int
) -> dict[str, pd.Series]:
    """By title, each vertex's or row's value of everything that could be crossed with an answer."""
    columns: list[tuple[Any, Any]] = []
    if given is not None:
        columns += _aligned(given, names, size).items()
    if loaded.labels is not None and not isinstance(loaded.data, Network):
        columns.append(("the label column", loaded.labels))
    if loaded.left_out is not None:
        columns += loaded.left_out.items()
    if isinstance(data, pd.DataFrame):
        columns += data.select_dtypes(exclude=["number", "bool"]).items()
    elif isinstance(loaded.data, Network):
        columns += loaded.data.attributes.items()
    return {str(title): pd.Series(values).reset_index(drop=True) for title, values in columns}


def _aligned(labels: Any, names: np.ndarray | None, size: int) -> pd.DataFrame:
    """Labels in the data's order: by name where they have names, and else as they stand."""
    if isinstance(labels, str | os.PathLike):
        labels = io.load("table", labels, categories="all").data
    elif isinstance(labels, Mapping):
        labels = pd.Series(list(labels.values()), _spelled(labels))
    frame = pd.DataFrame(labels).rename(columns={0: "the labels"})
    if not isinstance(frame.index, pd.RangeIndex):
        wanted = _spelled(range(size) if names is None else names.tolist())
        frame = frame.set_axis(_spelled(frame.index))
        if not frame.index.is_unique or not wanted.isin(frame.index).any():
            raise InputError(
                f"Give the labels once for each of the names {listed(wanted[:3])}, ..."
            )
        return frame.reindex(wanted)
    if len(frame) != size:
        raise InputError(f"There are {len(frame):,} labels without names, and {size:,} are needed.")
    return frame


def _spelled(names: Iterable[Any]) -> pd.Index:
    """Names as text, so that those of a file match numbers, and a tuple stays one name."""
    return pd.Index([str(name) for name in names])
