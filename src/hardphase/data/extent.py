"""The size of a user's data, in the names that models give it."""

from collections.abc import Sized
from typing import Any

from hardphase.data.graphs.graph import Graph
from hardphase.data.regression import Regression


def extent_of(data: Any) -> dict[str, int]:
    """`n`, and whichever of `dim`, `rows` and `edges` the data has. Empty if it has no length."""
    if isinstance(data, Regression):
        return {"n": data.design.shape[1], "rows": len(data.design)}
    if isinstance(data, Graph):
        return {"n": data.n, "edges": data.edge_count}
    if isinstance(data, dict):
        return {"n": data.get("depth", len(data))}
    shape = getattr(data, "shape", None) or ((len(data),) if isinstance(data, Sized) else ())
    return dict(zip(("n", "dim"), shape, strict=False))
