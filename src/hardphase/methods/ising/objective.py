"""What a problem must say to use this package: its couplings, and how it reports their value."""

from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hardphase._runtime.limits import Deadline, work_clock
from hardphase.core.calling import algorithm
from hardphase.core.results import Result, as_values
from hardphase.errors import InputError
from hardphase.methods.ising.couplings import Couplings, Found

P = ParamSpec("P")
R = TypeVar("R")


class Objective:
    """The maximum of `(offset + x^T matrix x) / divisor` over signs, reported as `metric`.

    Attributes:
        n: The number of the user's variables, which are the last n spins.
        whole: Every value is a whole number.
        sense: -1 if the user minimises, and so is told the negative of this value.
        error: How far rounding in building `matrix` and `offset` may have moved their sum.
    """

    sense, error = 1, 0.0

    def __init__(
        self,
        matrix: Any,
        names: np.ndarray | None,
        metric: str,
        divisor: float,
        offset: float = 0.0,
        whole: bool = False,
    ) -> None:
        self.began = work_clock.now()
        self.couplings, self.names, self.n = Couplings(matrix), names, matrix.shape[0]
        self.metric, self.divisor, self.offset, self.whole = metric, divisor, offset, whole

    @property
    def bound_name(self) -> str:
        return "upper_bound" if self.sense > 0 else "lower_bound"

    def deadline(self, time_limit: float | None) -> Deadline:
        """A limit that counts the time spent on checking and laying out the couplings."""
        spent = work_clock.now() - self.began
        return Deadline(None if time_limit is None else time_limit - spent)

    def convert(self, value: Any) -> Any:
        """The reported value, from x^T J x in the units of `couplings`."""
        return self.sense * (self.offset + self.couplings.in_full(value)) / self.divisor

    def value_of(self, signs: np.ndarray) -> float:
        """The reported value of these signs."""
        return float(self.convert(self.couplings.values(signs)))

    def answer_of(self, signs: np.ndarray) -> np.ndarray:
        """The user's variables. Flipping all signs changes nothing, so the first is made +1."""
        return signs.astype(np.int64) * int(signs[0])

    def signs_of(self, answer: ArrayLike) -> np.ndarray:
        """The inverse of `answer_of`, for an answer that may be a user's."""
        return as_signs(answer, self.n)

    def resolves(self, value: float) -> bool:
        """Whether rounding is negligible beside `value`, so that a search can prove it optimal."""
        return True

    def report(self, found: Found, **metrics: float) -> Result:
        trace = {self.metric: self.convert(np.array(found.history))} if found.history else {}
        if len(found.population):
            trace[f"replica_{self.metric}"] = self.convert(found.values)
        value = self.value_of(found.signs)
        reported = {self.metric: value, "optimal": found.optimal and self.resolves(value)}
        return Result(self.answer_of(found.signs), found.status, reported | metrics, trace)


def as_signs(answer: ArrayLike, size: int) -> np.ndarray:
    """A user's answer as floats, each +1 or -1."""
    signs = as_values(answer, size).astype(np.float64)
    if signs.ndim != 1 or (np.abs(signs) != 1).any():
        raise InputError("The answer must hold +1 or -1 for each spin, or be hp.Scores(values).")
    return signs


class Publisher:
    """Turns functions of an `Objective` into the public functions of `module`, which take data."""

    def __init__(self, prepare: Callable[[Any], Objective], module: str) -> None:
        self._prepare, self._module = prepare, module

    def _timed(self, data: object) -> Objective:
        began = work_clock.now()
        objective = self._prepare(data)
        objective.began = began
        return objective

    def __call__(
        self, function: Callable[Concatenate[Objective, P], R]
    ) -> Callable[Concatenate[object, P], R]:
        public = algorithm(self._timed, "assignment")(function)
        # Pickle finds a function by its module and name.
        public.__module__ = self._module
        return public
