"""Grid points as figures need them: grouped, described, and with a horizontal axis chosen."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from hardphase.core.charts import literal
from hardphase.core.model import Model
from hardphase.errors import InputError, unknown
from hardphase.study.store.records import Point, Records


def group_by(points: list[Point], names: list[str]) -> dict[str, list[Point]]:
    """Points by their values of `names`, under a title such as "n = 1,000"."""
    groups, titles = defaultdict(list), dict[str, str]()
    for point in points:
        values = {name: point.parameters.get(name) for name in names}
        if str(values) not in titles:
            title = describe(values)
            # Two long values may look alike once they are shortened.
            titles[str(values)] = f"{title} ({len(titles) + 1})" if title in groups else title
        groups[titles[str(values)]].append(point)
    return groups


def describe(parameters: Mapping[str, Any]) -> str:
    def show(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int | float):
            return f"{value:,.10g}"
        text = re.sub(r"\d+\.\d{5,}", lambda number: f"{float(number[0]):.3g}", str(value))
        text = re.sub(r"^.*[/\\](?=[^/\\]+\.py:)|#[0-9a-f]+$", "", text)  # A channel's file.
        return text if len(text) <= 48 else text[:45] + "..."

    return ", ".join(f"{name} = {show(value)}" for name, value in parameters.items())


def is_numeric(points: list[Point], name: str) -> bool:
    return all(isinstance(point.parameters.get(name), int | float) for point in points)


def is_geometric(values: np.ndarray) -> bool:
    """Whether the values are spread evenly on a logarithmic axis, and not on a linear one."""
    if len(values) < 3 or values[0] <= 0 or values[-1] < 4 * values[0]:
        return False
    steps, ratios = np.diff(values), np.diff(np.log(values))
    return bool(ratios.std() / ratios.mean() < 0.5 * steps.std() / steps.mean())


def symbols_of(model_type: type[Model]) -> dict[str, str]:
    """Each parameter's label on an axis."""
    fields = dataclasses.fields(model_type)
    return {field.name: field.metadata.get("symbol") or field.name for field in fields}


def symbol_of(symbols: Mapping[str, str], name: str) -> str:
    return symbols.get(name, literal(name.replace(".", "'s ")))


def choose_x(records: Records, points: list[Point], x: str | None = None) -> str:
    """The horizontal axis: the signal if it varies, or else whatever does."""
    if x is not None:
        if x not in points[0].parameters:
            raise unknown("parameter", x, points[0].parameters)
        if not is_numeric(points, x):
            raise InputError(f"{x} is not a number, so it cannot be the horizontal axis.")
        return x
    signal, one_of = records.settings["signal"], records.settings["one_of"]
    signals = [signal, *(one_of if signal in one_of else ())]
    varying = records.varying(points)
    candidates = [*(s for s in signals if s in varying), *varying[::-1], signal, *points[0].given]
    return next((name for name in candidates if is_numeric(points, name)), signal)
