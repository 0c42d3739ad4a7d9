"""A random constraint problem from a user's own factor table and law of degrees."""

import functools
import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.charts import Chart
from hardphase.core.model import Model, parameter
from hardphase.core.problem import Metric, Problem
from hardphase.core.results import Instance, Result, as_values
from hardphase.core.thresholds import Threshold, Verdict
from hardphase.core.validation import Count, NonNegative, Positive, Rng
from hardphase.errors import InputError
from hardphase.methods.factor_graphs.bp import Reinforcement, propagate
from hardphase.methods.factor_graphs.degrees import DegreeLaw, as_degree_law
from hardphase.methods.factor_graphs.factor import Factor
from hardphase.methods.factor_graphs.formulas import require_width
from hardphase.methods.factor_graphs.graph import FactorGraph, as_factor_graph, random_constraints
from hardphase.theory.cavity.phases import measured_thresholds, phase_chart, search_verdict


class FactorModel(Model):
    """round(ratio n) copies of one factor, each on distinct random variables.

    A subclass sets `table`, and may set `signed` and `degrees`. If planted, each copy is drawn by
    its weight at a hidden uniform assignment.

    A message of BP costs one product for each entry of the table that differs from the commonest.

    >>> class NotAllEqual(FactorModel):
    ...     table = [[[0, 1], [1, 1]], [[1, 1], [1, 0]]]
    >>> model = NotAllEqual(n=200, ratio=1)
    >>> bp(model.sample(rng=0).data, rng=0).metrics["violated"]
    0
    """

    #: The weight of each assignment of one constraint, with an axis for each variable.
    table: ClassVar[ArrayLike]
    #: Whether each constraint sees each variable shifted at random; for two values, negated.
    signed: ClassVar[bool] = False
    #: `poisson`, `regular`, or a function from a mean degree to the chances of 0, 1, 2, ...
    degrees: ClassVar[str | Callable[[float], ArrayLike]] = "poisson"

    n: Count = parameter("Number of variables.", symbol="$n$")
    ratio: NonNegative = parameter("Constraints per variable.", symbol="constraints per variable")
    planted: bool = parameter("Hide an assignment.", default=False)

    @classmethod
    def problem(cls, name: str) -> Problem:
        """This model as a problem for sweeps and the command line, solved by `bp`."""
        return Problem(
            name=name,
            model=cls,
            signal="ratio",
            goal="optimise",
            metrics={
                "solved": Metric("share solved", rate=True),
                "violated": Metric("violated constraints", higher_is_better=False, high=math.inf),
                "overlap": Metric("overlap with the planted assignment"),
            },
            data="parameters",
            prepare=as_factor_graph,
            algorithms={"bp": bp},
        )

    @functools.cached_property
    def _factor(self) -> Factor:
        if not hasattr(self, "table"):
            raise InputError(f"{type(self).__name__} needs a table: set it in a subclass.")
        return Factor.from_table(self.table, self.signed)

    @property
    def _degrees(self) -> DegreeLaw:
        return as_degree_law(type(self).degrees)

    def check(self) -> None:
        require_width(self.n, self._factor.width)

    def memory(self, lazy: bool = False) -> float:
        return self.n * (40 + 50 * self.ratio * self._factor.width)

    def draw(self, rng: np.random.Generator) -> Instance:
        if not self.planted:
            return self.draw_null(rng)
        truth = rng.permutation(np.arange(self.n) % self._factor.values)
        return Instance(self._graph(rng, truth), truth)

    def draw_null(self, rng: np.random.Generator) -> Instance:
        return Instance(self._graph(rng, None))

    def _graph(self, rng: np.random.Generator, truth: np.ndarray | None) -> FactorGraph:
        factor, count = self._factor, round(self.ratio * self.n)
        constraints = random_constraints(factor, self.n, count, rng, self._degrees, truth)
        return FactorGraph(self.n, factor.values, [constraints])

    def measure(self, instance: Instance, result: Result) -> dict[str, float]:
        answer, factor = as_values(result.by_position, self.n), self._factor
        violated = instance.data.violated(answer)
        found = {"solved": float(not violated), "violated": violated}
        if instance.truth is not None:
            accuracy = factor.agreement(answer.astype(np.int64), instance.truth)
            found["overlap"] = max(factor.values * accuracy - 1, 0) / (factor.values - 1)
        return found

    @staticmethod
    def rounding(data: Any, scores: np.ndarray) -> np.ndarray:
        """Each variable takes the value of its highest score."""
        if scores.shape != (data.n, data.values):
            raise InputError("The scores must have a row for each variable, and a column a value.")
        return scores.argmax(axis=1)

    def thresholds(self) -> dict[str, Threshold]:
        if self._why_no_theory():
            return {}
        return dict(measured_thresholds(self._factor, "ratio", self._factor.width, self._degrees))

    def _why_no_theory(self) -> str:
        factor = self._factor
        if not (factor.signed or factor.cyclic):
            return "the table favours some values over others"
        if self.planted and not factor.balanced:
            return "the signs of the planted constraints leak the assignment"
        return ""

    def verdict(self) -> Verdict:
        if reason := self._why_no_theory():
            return Verdict("undetermined", reason=reason)
        if not len(self._factor.forbidden()):
            return Verdict("undetermined", reason="no assignment is forbidden; see the thresholds")
        return search_verdict(self.thresholds(), self.ratio, self.planted)

    def charts(self) -> list[Chart]:
        def verdict(ratio: float) -> Verdict:
            return self.replace(ratio=ratio).verdict()

        known = self.thresholds()
        return (
            [phase_chart(known, verdict, self.ratio, "constraints per variable")] if known else []
        )


@algorithm(as_factor_graph)
def bp(
    graph: FactorGraph,
    *,
    reinforcement: Reinforcement = 0.002,
    steps: Count = 1000,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Belief propagation, reinforced until its marginals name a solution (@chavas2005).

    A constraint tells a variable the sum, over the other variables' values, of its weight times
    their cavity marginals. With `reinforcement` 0 it runs to a fixed point, whose `marginals` are
    in the details. A sweep is linear in the constraints, and in the table's uncommon entries.
    """
    end = propagate(graph, reinforcement, steps, Deadline(time_limit), np.random.default_rng(rng))
    violated = graph.violated(end.assignment)
    metrics = {"solved": not violated, "violated": violated, "steps": end.steps}
    return Result(end.assignment, end.status, metrics, details={"marginals": end.marginals})
