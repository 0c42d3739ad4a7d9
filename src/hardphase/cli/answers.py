"""An answer as the JSON of `solve` and `analyse` has it."""

import dataclasses
from typing import Any

import numpy as np

from hardphase.core.calling import in_names, names_of
from hardphase.core.problem import Problem
from hardphase.core.results import Result
from hardphase.data.extent import extent_of
from hardphase.data.graphs.network import Network

#: A detail that has no entry per vertex or row goes into the JSON if it is no longer than this.
_LONGEST_DETAIL = 1000


def answer_json(problem: Problem, data: Any, result: Result) -> dict[str, Any]:
    """The input's size, the answer with its details, and the changes, in the data's names."""
    names, extent = names_of(data), input_sizes(problem, data)
    rows = {"names": names} if names is not None and hasattr(data, "iloc") else {}
    return {
        "input": extent,
        "answer": spelled(result, problem, names),
        "details": _details(result, problem, names, extent["n"]),
        **rows,
        "changes": [dataclasses.asdict(change) for change in result.changes],
    }


def input_sizes(problem: Problem, data: Any) -> dict[str, int]:
    """The data's extent. The edges that count are those that the problem uses."""
    reduced = isinstance(data, Network) and problem.data == "graph"
    return extent_of(problem.prepare(data) if reduced else data)


def spelled(result: Result, problem: Problem, names: np.ndarray | None) -> Any:
    """The answer with its vertices' names as text; a matrix's rows count from 0."""
    if problem.answer == "subset":
        return [str(name) for name in in_names(result, "subset", names).answer]
    if problem.answer == "assignment":
        return _by_name(result.by_position, names)
    return result.by_position if problem.answer == "labels" else result.answer


def _by_name(values: Any, names: np.ndarray | None) -> dict[str, Any]:
    listed = np.asarray(values).tolist()
    return dict(zip(map(str, range(len(listed)) if names is None else names), listed, strict=True))


def _details(result: Result, problem: Problem, names: np.ndarray | None, n: int) -> dict[str, Any]:
    """The by-products that are numbers or lists. Those of each vertex have the answer's form."""
    details: dict[str, Any] = {}
    for key, value in result.details.items():
        if isinstance(value, np.ndarray) and value.shape == (n,):
            by_name = problem.answer in ("assignment", "subset")
            details[key] = _by_name(value, names) if by_name else value
        elif np.isscalar(value) or (
            isinstance(value, list | np.ndarray)
            and getattr(value, "size", len(value)) <= _LONGEST_DETAIL
        ):
            details[key] = value
    return details
