"""What the theory says of one model, or of a grid of them."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hardphase.core.calling import hints_of, keywords_of
from hardphase.core.charts import Chart, Curve, Layer, Span, literal
from hardphase.core.model import Model
from hardphase.core.problem import ProblemLike
from hardphase.core.thresholds import Threshold, Verdict
from hardphase.core.validation import Natural, coerce, plain_data
from hardphase.errors import InputError, unknown
from hardphase.problems import get_problem
from hardphase.report.page import Section, notebook_html
from hardphase.report.progress import counting
from hardphase.report.tables import Table
from hardphase.study.grid import expand, objects_in, values_of, with_objects
from hardphase.study.phases import stretches
from hardphase.study.views.phase_map import phase_map
from hardphase.study.views.points import describe
from hardphase.study.views.tables import threshold_table

if TYPE_CHECKING:
    from pandas import DataFrame

    from hardphase.theory.lowdegree.growth import Onset

MOST_GRID_CELLS = 10_000
MOST_PANELS = 9
SIZES = ("n", "dim")


@dataclass(frozen=True)
class Theory:
    """A model's thresholds, its phase, and finite-size quantities."""

    model: Model
    thresholds: dict[str, Threshold]
    phase: str
    quantities: dict[str, Any]
    options: dict[str, Any]
    verdict: Verdict

    def charts(self) -> list[Chart]:
        """The figure of `hardphase theory --plot`, for `hp.draw`."""
        charts = self.model.charts(**_accepted(type(self.model).charts, self.options))
        if not charts:
            raise InputError("This model's theory has no figure at one point; give a range.")
        return charts

    def numbers(self) -> dict[str, Any]:
        """Everything as JSON data."""
        return plain_data({
            "parameters": self.model.parameters() | self.options,
            "thresholds": {name: dataclasses.asdict(t) for name, t in self.thresholds.items()},
            "phase": self.phase,
            "verdict": str(self.verdict),
            "quantities": self.quantities,
        })  # fmt: skip

    def _repr_html_(self) -> str:
        heading = f"{type(self.model).__name__}, {describe(self.model.parameters())}"
        facts = Table(
            ["quantity", "value"], [["phase", str(self.verdict)], *self.quantities.items()]
        )
        charts = self.model.charts(**_accepted(type(self.model).charts, self.options))
        return notebook_html([
            _with_figure(heading, charts, facts),
            Section("", table=threshold_table(self.numbers()["thresholds"])),
        ])  # fmt: skip


def _with_figure(text: str, charts: list[Chart], table: Table) -> Section:
    from hardphase.report.draw import draw

    return Section("", text, draw(charts) if charts else None, table)


def theory_options(model_type: type[Model]) -> dict[str, Any]:
    """The keywords that a model's theory takes, with their annotations."""
    methods = model_type.charts, model_type.quantities
    return {name: hints_of(m).get(name) for m in methods for name in keywords_of(m)}


def _accepted(method: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in keywords_of(method)}


def theory_of(model: Model, poly_degree: int | None = None, **options: Any) -> Theory:
    """What `hardphase theory` prints. `poly_degree` is the D of the low-degree quantities."""
    if not isinstance(model, Model):
        raise InputError("theory_of takes a model, such as hp.PlantedClique(n=1000, k=20).")
    known = theory_options(type(model))
    if poly_degree is not None:
        options["poly_degree"] = coerce("poly_degree", poly_degree, Natural)
    for name in options.keys() - known.keys():
        raise unknown("option", name, known)
    options = {name: coerce(name, value, known[name]) for name, value in options.items()}
    quantities = model.quantities(**_accepted(type(model).quantities, options))
    verdict = model.stated_verdict()
    return Theory(model, model.thresholds(), verdict.phase, quantities, options, verdict)


@dataclass(frozen=True)
class TheoryGrid:
    """The theory in each cell, and where the low-degree norm starts to grow, if that was fitted."""

    given: list[dict[str, Any]]
    cells: list[Theory]
    signal: str
    onset: "Onset | None"

    @property
    def varying(self) -> list[str]:
        return [name for name in self.given[0] if len({str(g[name]) for g in self.given}) > 1]

    @property
    def scalar_quantities(self) -> list[str]:
        """The quantities that are single numbers or flags, and so fit in a table."""
        items = (item for cell in self.cells for item in cell.quantities.items())
        return list(dict.fromkeys(name for name, value in items if isinstance(value, int | float)))

    def table(self) -> "DataFrame":
        """A DataFrame with a row per cell."""
        import pandas as pd

        pairs = zip(self.given, self.cells, strict=True)
        return pd.DataFrame(
            [
                given | {"phase": cell.phase, "verdict": str(cell.verdict)} | cell.quantities
                for given, cell in pairs
            ]
        )

    def summary(self) -> Table:
        """Each cell's verdict and a few of the quantities that change; `table` has them all."""
        columns = sorted(self._changing(1), key=lambda name: "low_degree" not in name)[:6]
        rows = [
            [*map(given.get, self.varying), str(cell.verdict), *map(cell.quantities.get, columns)]
            for given, cell in zip(self.given, self.cells, strict=True)
        ]
        return Table([*self.varying, "phase", *columns], rows)

    def _repr_html_(self) -> str:
        return notebook_html([_with_figure("", self._diagrams() or self._curves(), self.summary())])

    def charts(self) -> list[Chart]:
        """Over two parameters, the phase diagram; else each quantity that changes, as a curve.

        A grid with a `poly_degree` is about the low-degree quantities, and keeps their curves.
        """
        return self._diagrams() or self._curves() or self.cells[0].charts()

    @property
    def _axes(self) -> list[str]:
        """The numeric parameters that vary: the signal first, and then from the last."""
        numeric = [k for k in reversed(self.varying) if isinstance(self.given[0][k], int | float)]
        return sorted(numeric, key=lambda name: name != self.signal)

    def _changing(self, more_than: int) -> list[str]:
        values = {
            name: {c.quantities.get(name) for c in self.cells} for name in self.scalar_quantities
        }
        return [name for name in values if len(values[name]) > more_than]

    def _settings(self, axes: list[str]) -> list[dict[str, Any]]:
        """Each distinct setting of the parameters other than `axes`."""
        left_out = {*axes, "poly_degree"}
        found = ({k: v for k, v in given.items() if k not in left_out} for given in self.given)
        objects = objects_in(cell.model for cell in self.cells)
        return [with_objects(one, objects) for one in {str(one): one for one in found}.values()]

    def _diagrams(self) -> list[Chart]:
        if len(self._axes) < 2 or "poly_degree" in self.given[0]:
            return []
        axes = {name: [given[name] for given in self.given] for name in self._axes[:2]}
        settings = self._settings([*axes])[:MOST_PANELS]
        maps = (phase_map(type(self.cells[0].model), fixed, axes) for fixed in settings)
        return [chart for chart in maps if chart is not None]

    def _curves(self) -> list[Chart]:
        if not self._axes:
            return []
        x = self._axes[0]
        lines: dict[str, list[tuple[float, Theory]]] = {}
        for given, cell in zip(self.given, self.cells, strict=True):
            label = ", ".join(f"{name} = {given[name]}" for name in self.varying if name != x)
            lines.setdefault(literal(label), []).append((given[x], cell))
        charts, regions = [], self._regions(x)
        for name in self._changing(2)[:MOST_PANELS]:
            curves = [
                Curve(
                    [at for at, _ in line],
                    [c.quantities.get(name, math.nan) for _, c in line],
                    label,
                )
                for label, line in lines.items()
            ]
            charts.append(Chart("", literal(x), literal(name.replace("_", " ")), curves + regions))
        return charts

    def _regions(self, x: str) -> list[Layer]:
        """The phases along x, if no other parameter of the model varies."""
        fixed, *others = self._settings([x])
        if others or x == "poly_degree":
            return []
        places = sorted({given[x] for given in self.given})
        found = stretches(type(self.cells[0].model), fixed, x, places)
        spans: list[Layer] = [Span(s.low, s.high, s.phase, literal(s.scope)) for s in found]
        return spans if any(stretch.phase != "undetermined" for stretch in found) else []


def theory_grid(problem: ProblemLike, **keywords: Any) -> TheoryGrid:
    """The theory over lists or ranges of parameters and of `poly_degree`, as `sweep` takes them."""
    source, problem = problem, get_problem(problem)
    known = theory_options(problem.model).keys() - problem.model.annotations().keys()
    options = {name: keywords.pop(name) for name in known & keywords.keys()}
    degrees = values_of("poly_degree", options.pop("poly_degree", None))
    cells = expand(source, problem.model, keywords)
    if len(cells) * len(degrees) > MOST_GRID_CELLS:
        raise InputError(f"The grid has more than {MOST_GRID_CELLS:,} cells; make it coarser.")
    points = [(cell, degree) for cell in cells for degree in degrees]
    given = [c.given | ({} if degree is None else {"poly_degree": degree}) for c, degree in points]
    theories = [
        theory_of(cell.model, degree, **options) for cell, degree in counting(points, "cells")
    ]
    one_of = problem.model.one_of if problem.signal in problem.model.one_of else ()
    grid = TheoryGrid(given, theories, problem.signal, None)
    if problem.signal not in keywords:
        spare = [name for name in grid.varying if name not in (*SIZES, "poly_degree")]
        signal = next((name for name in (*one_of, *spare) if name in keywords), problem.signal)
        grid = dataclasses.replace(grid, signal=signal)
    return dataclasses.replace(grid, onset=_onset(grid))


def _onset(grid: TheoryGrid) -> "Onset | None":
    """Fitted only when the signal varies, and nothing else does but the size and the degree."""
    names = "log_low_degree", "log_low_degree_bound"
    norms = [next((c.quantities[n] for n in names if n in c.quantities), None) for c in grid.cells]
    others = set(grid.varying) - {grid.signal, "poly_degree"}
    if (
        grid.signal not in grid.varying
        or set(norms) == {None}
        or "poly_degree" not in grid.given[0]
    ):
        return None
    if len(others) > 1 or not others <= set(SIZES):
        return None
    from hardphase.theory.lowdegree.growth import fit_onset

    size = next(iter(others), "n")
    sizes, degrees, signals = (
        [given.get(name, 1) for given in grid.given] for name in (size, "poly_degree", grid.signal)
    )
    return fit_onset(sizes, degrees, signals, np.array(norms, dtype=float))
