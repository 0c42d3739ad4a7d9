"""A problem: all that commands, sweeps and the conformance suite need to know about it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from hardphase.core.calling import Shape
from hardphase.core.charts import Chart
from hardphase.core.detection import Detector
from hardphase.core.model import Model
from hardphase.core.reporting import LEVEL, Reporter
from hardphase.core.results import Detection, Result
from hardphase.errors import InputError

Task = Literal["recover", "optimise", "sample", "detect"]
DataKind = Literal[
    "graph",
    "weighted-graph",
    "couplings",
    "matrix",
    "table",
    "vector",
    "numbers",
    "tensor",
    "regression",
    "formula",
    "cut",
    "parameters",
]


@dataclass(frozen=True)
class Metric:
    """A score's axis label, direction and range. A `rate` is 0 or 1 in each trial."""

    label: str
    higher_is_better: bool = True
    low: float = 0.0
    high: float = 1.0
    rate: bool = False

    @classmethod
    def unbounded(cls, label: str, higher_is_better: bool = True) -> "Metric":
        return cls(label, higher_is_better, -math.inf, math.inf)


@dataclass(frozen=True)
class Examples:
    """Parameters for the conformance suite and for help texts.

    Every algorithm and test runs on `tiny` in milliseconds, within `options`. On `strong`, the
    default and sweep algorithms each reach `reaches` in the main metric and the default test
    rejects, in well under a second.
    """

    tiny: Mapping[str, Any]
    strong: Mapping[str, Any]
    reaches: float = 0.9
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Planting:
    """How to hide a signal in noise like a user's data, for `hardphase power`.

    Attributes:
        parameter: The name of the signal's strength.
        bracket: `(data, ...)` to a strength too weak to detect and one that is surely enough.
        plant: `(data, strength, size, rng, ...)` to fresh noise fitted to the data, of `size`
            vertices or rows, with a signal in it; strength 0 plants nothing. A fixed strength
            must not get harder to detect as the size grows, unless `grows_with_size` is False.
        whole: The strength is a whole number.
    """

    parameter: str
    bracket: Callable[..., tuple[float, float]]
    plant: Callable[..., Any]
    whole: bool = False
    grows_with_size: bool = True


@dataclass(frozen=True, eq=False)
class View:
    """The numbers and the figure of one look at a landscape."""

    quantities: dict[str, Any]
    charts: list[Chart]


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """A model with its algorithms and tests.

    An algorithm is `function(data, ...)`. It gets whatever it names of the model's `public()`
    values and `rng`; its other keywords are options. An anytime algorithm names `budget` (units
    of work) and `time_limit` (seconds), and stops at whichever comes first. Sweeps pass
    `time_limit=None`; with neither, it must choose a moderate budget of its own.

    Attributes:
        signal: The field along which the phase diagram runs.
        metrics: What the model's `score` returns; the first is the main one.
        goal: What the algorithms do. With `tests`, the problem has the task `detect` too.
        data: The kind of file that holds an instance.
        extension: That of an instance's usual file, where it is not its kind's.
        prepare: Turns whatever a user holds into the data that tests and hooks are given.
        plain: Turns it into what the sampler draws, where `prepare` keeps more, such as a
            table's names and missing cells.
        algorithms: By name; the first is the default of `solve`.
        sweep_algorithms: Those that a sweep compares by default; unset, the first algorithm.
        product_only: The algorithms and tests that work on a lazily drawn `Operator`.
        tests: By name; the first is the default of `detect`.
        compare: `(answer, truth)`, both by position, to metrics, for `solve --truth`.
        certify: `(data, result, ...)` to further metrics such as `upper_bound`.
        picture: `(data, result, ...)` to the figure of `solve --plot` and of `analyse`.
        reporter: The problem's words and descriptions, with which it can be analysed.
        views: By name, `function(model, ...)`, for `hardphase landscape`; the first is the
            default. A keyword `algorithm` is given a function, ours or the user's.
    """

    name: str
    model: type[Model]
    signal: str
    metrics: Mapping[str, Metric]
    goal: Literal["recover", "optimise", "sample"] = "recover"
    data: DataKind = "tensor"
    extension: str = ""
    answer: Shape = "values"
    prepare: Callable[[Any], Any] = np.asarray
    plain: Callable[[Any], Any] | None = None
    algorithms: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    sweep_algorithms: Sequence[str] = ()
    product_only: Sequence[str] = ()
    tests: Mapping[str, Detector] = field(default_factory=dict)
    examples: Examples | None = None
    compare: Callable[[Any, Any], dict[str, float]] | None = None
    certify: Callable[..., dict[str, Any]] | None = None
    picture: Callable[..., list[Chart]] | None = None
    reporter: Reporter | None = None
    planting: Planting | None = None
    views: Mapping[str, Callable[..., View]] = field(default_factory=dict)

    @property
    def tasks(self) -> tuple[Task, ...]:
        """What can be swept, the default first."""
        solving: tuple[Task, ...] = (self.goal,) if self.metrics else ()
        return (*solving, "detect") if self.tests or not solving else solving

    @property
    def rounds_itself(self) -> bool:
        """Whether the model has its own `round_scores`, which needs a whole model."""
        return self.model.round_scores is not Model.round_scores

    def as_sampled(self, data: Any) -> Any:
        """The data in the form that a user's function also gets in a study."""
        return (self.plain or self.prepare)(data)

    def require_rounding(self) -> None:
        """Refuse soft scores where they are no answer as they stand, and nothing rounds them."""
        own = self.model.rounding is not None or self.rounds_itself
        if self.answer in ("subset", "rows") and not own:
            raise InputError(
                f"{self.model.__name__} cannot round hp.Scores to a set of rows. Give it a method "
                "round_scores(data, values), or return the row numbers."
            )

    def summarised(self, result: Result) -> Result:
        """The result with its summary, if the problem has words for one."""
        if self.reporter is None:
            return result
        return replace(result, summary=self.reporter.summarise(result).sentence)

    def judged(self, found: Detection) -> Detection:
        """The detection with its verdict. Only the default test speaks in the problem's words.

        Other nulls keep less of the data, and can be rejected for other reasons.
        """
        name, default = next(iter(self.tests.items()))
        rejected = found.p_value <= LEVEL
        if self.reporter and (found.test, found.null) == (name, next(iter(default.nulls))):
            verdict = self.reporter.found if rejected else self.reporter.absent
        else:
            verdict = f"At level {LEVEL}, this null is {'' if rejected else 'not '}rejected."
        return replace(found, verdict=verdict)

    @property
    def main_metric(self) -> str:
        return next(iter(self.metrics))


#: A problem, its name, `file.py:NAME`, its model's class, or a model.
ProblemLike = Problem | str | type[Model] | Model
