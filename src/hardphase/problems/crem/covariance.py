"""The covariance function A, and the text that names it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from hardphase.core.validation import Bounds, Fraction, coerce
from hardphase.errors import InputError, choose, unknown

Knots = tuple[np.ndarray, np.ndarray]
_RootShare = Annotated[float, Bounds(at_least=0, below=1)]

#: A user's function is read at this many equal steps, and taken as linear between them.
TABLE_STEPS = 1000
_ROUNDING = 1e-9

#: Smooth shapes are drawn through Chebyshev points, which crowd the ends, where slopes are extreme.
_GRID = np.sin(np.linspace(0, np.pi / 2, 4097)) ** 2


def _concave(bend: float = 0.5) -> Callable[[np.ndarray], np.ndarray]:
    bend = coerce("The bend of a concave covariance", bend, Fraction)
    return lambda x: x + bend * x * (1 - x)


def _convex(power: float = 2) -> Callable[[np.ndarray], np.ndarray]:
    power = coerce("The power of a convex covariance", power, Annotated[float, Bounds(at_least=1)])
    return lambda x: x**power


def _grem(*shares: float) -> Knots:
    variances = np.array(shares or (0.6, 0.4))
    if variances.min() < 0 or variances.sum() <= 0:
        raise InputError("The variances of a GREM must be at least 0, and not all 0.")
    places = np.arange(len(variances) + 1) / len(variances)
    heights = np.r_[0, np.cumsum(variances)] / variances.sum()
    return np.repeat(places, 2)[1:], np.repeat(heights, 2)[:-1]


def _points(*numbers: float) -> Knots:
    return np.array(numbers[::2]), np.array(numbers[1::2])


#: Each shape gives a function, or the knots of a broken line in which a repeated x is a jump.
SHAPES: dict[str, Callable[..., Any]] = {
    "brw": lambda: _points(0, 0, 1, 1),
    "concave": _concave,
    "convex": _convex,
    "piecewise": lambda: _points(0, 0, 0.25, 0.25, 0.5, 0.75, 1, 1),
    "rem": lambda: _grem(1),
    "grem": _grem,
    "points": _points,
    "table": lambda *values: (np.linspace(0, 1, len(values)), np.array(values)),
}


@dataclass(frozen=True)
class Covariance:
    """A non-decreasing, right-continuous A on [0, 1] with A(1) = 1: `root` + (1 - `root`) x shape.

    | text | A(x) |
    |---|---|
    | `brw` | x, the branching random walk |
    | `concave`, `concave:B` | x + B x (1 - x); B is 0.5 by default |
    | `convex`, `convex:P` | x^P; P is 2 by default |
    | `piecewise` | slopes 1, 2 and 1/2, which change at 1/4 and 1/2 |
    | `rem` | 0 until it jumps at 1, so that the leaves are independent |
    | `grem`, `grem:V/V/...` | equally spaced jumps in these proportions; by default 0.6/0.4 |
    | `points:X=A/X=A/...` | the broken line through these points |
    | `table:A/A/...` | the broken line through these equally spaced values |
    | any of them, then `@R` | the same, with the share R of the variance moved to the root |
    """

    shape: str
    numbers: tuple[float, ...] = ()
    root: float = 0.0

    def __post_init__(self) -> None:
        places, values = self.knots
        if len(places) != len(values) or len(places) < 2 or (places[0], places[-1]) != (0, 1):
            raise InputError("A covariance needs values from x = 0 to x = 1.")
        if np.diff(places).min() < 0 or np.diff(values, prepend=0).min() < -_ROUNDING:
            raise InputError("A covariance must start at 0 or above, and never decrease.")
        if abs(values[-1] - 1) > _ROUNDING:
            raise InputError(f"A covariance has A(1) = 1, not {values[-1]:g}. Divide it by that.")

    def _shape(self) -> Any:
        try:
            return SHAPES[self.shape](*self.numbers)
        except TypeError as error:
            raise InputError(f"The covariance {self.shape} takes fewer numbers.") from error

    @functools.cached_property
    def knots(self) -> Knots:
        """The corners (x, A(x)) of A as a broken line."""
        shape = self._shape()
        places, values = (_GRID, shape(_GRID)) if callable(shape) else shape
        return places.astype(float), self.root + (1 - self.root) * values

    def __call__(self, x: ArrayLike) -> np.ndarray:
        shape, x = self._shape(), np.asarray(x, dtype=float)
        if callable(shape):
            return self.root + (1 - self.root) * shape(x)
        places, values = self.knots
        if (places[:-1] < places[1:]).all():
            return np.interp(x, places, values)
        left = np.searchsorted(places, x, side="right") - 1
        return np.where(places[left] == x, values[left], np.interp(x, places, values))

    def __str__(self) -> str:
        words = [repr(number).removesuffix(".0") for number in self.numbers]
        if self.shape == "points":
            words = [f"{x}={value}" for x, value in zip(words[::2], words[1::2], strict=True)]
        numbers = ":" + "/".join(words) if words else ""
        return self.shape + numbers + (f"@{self.root!r}" if self.root else "")


def as_covariance(value: Any, **settings: Any) -> Covariance:
    """From text, a function on [0, 1], equally spaced values, or a list of points (x, A(x)).

    A function is read at multiples of 1/1000. Among points, a repeated x is a jump.
    """
    for name in settings.keys() - {"root"}:
        raise unknown("setting of the covariance", name, ["root"])
    if isinstance(value, Covariance) and not settings:
        return value
    root: Any = 0
    if isinstance(value, str | Covariance):
        text, _, root = str(value).partition("@")
        name, _, listed = text.partition(":")
        shape = choose("covariance", name.strip(), {shape: shape for shape in SHAPES})
        numbers = listed.replace("=", "/").split("/") if listed else []
    elif callable(value):
        shape = "table"
        numbers = [f"{float(value(step / TABLE_STEPS)):.13g}" for step in range(TABLE_STEPS + 1)]
    else:
        entries = np.array(value, dtype=object)
        shape, numbers = "points" if entries.shape[1:] == (2,) else "table", list(entries.flat)
    return Covariance(
        shape,
        tuple(coerce("A number of the covariance", number, float) for number in numbers),
        coerce("covariance.root", settings.get("root", root or 0), _RootShare),
    )
