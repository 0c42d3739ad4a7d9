"""Approximate message passing on a rectangular operator, with a denoiser for each side."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.data.operator import Operator
from hardphase.methods.amp.symmetric import Iterate, relative_change
from hardphase.methods.fixed_point import FixedPoint, iterate

#: `(field, the other side's iterate that made it)` to `(new estimate, Onsager coefficient)`.
SideDenoiser = Callable[[np.ndarray, Iterate], tuple[np.ndarray, float | np.ndarray]]
#: Under adaptive damping, a step that turns back shortens all later ones by this factor.
_SHORTENING = 0.9


class Rectangle(Operator, Protocol):
    """A matrix with `@` and a transpose. Arrays are such matrices."""

    @property
    def T(self) -> Operator: ...


class Sides(NamedTuple):
    """The iterates with an entry for each row, and for each column."""

    rows: Iterate
    columns: Iterate


def product(operator: Operator, vectors: np.ndarray) -> np.ndarray:
    """In the operator's precision: NumPy would copy a float32 matrix to meet a float64 vector."""
    return (operator @ vectors.astype(operator.dtype, copy=False)).astype(float, copy=False)


def pass_both_ways(
    operator: Rectangle,
    denoise_rows: SideDenoiser,
    denoise_columns: SideDenoiser,
    start: np.ndarray,
    *,
    onsager: float = 0.0,
    memory: np.ndarray | None = None,
    max_steps: int,
    tolerance: float,
    damping: float = 0.0,
    adaptive: bool = False,
    stop: Callable[[Sides], bool] | None = None,
    deadline: Deadline | None = None,
) -> FixedPoint[Sides]:
    """Two-sided AMP: u = f(A v - b_v u_old), and then v = g(A^T u - b_u v), from v = `start`.

    Each Onsager coefficient is the variance of an entry of A times the sum of its denoiser's
    derivatives. `onsager` is that of the start, and the other keywords are as in `pass_messages`.
    GAMP is the case in which u is the output channel's score. If `adaptive`, the damping grows
    whenever v turns back, which ends the oscillations that a finite matrix can have.
    """
    transposed, last_move = operator.T, np.zeros_like(start)

    def side(matrix: Operator, denoise: SideDenoiser, source: Iterate) -> Iterate:
        field = product(matrix, source.estimate) - source.correction
        return source.following(field, *denoise(field, source))

    def advance(current: Sides) -> tuple[Sides, float]:
        nonlocal damping, last_move
        begun = current.columns.step > 0
        rows = side(operator, denoise_rows, current.columns)
        rows = rows.damped(current.rows if begun else None, damping)
        columns = side(transposed, denoise_columns, rows)
        change = relative_change(current.columns.estimate, columns.estimate)
        move = columns.estimate - current.columns.estimate
        if adaptive and _turns_back(last_move, move):
            damping = 1 - (1 - damping) * _SHORTENING
        last_move = move
        return Sides(rows, columns.damped(current.columns if begun else None, damping)), change

    nothing = np.zeros((operator.shape[0], *start.shape[1:]))
    first = Iterate(start, start, 0.0 if memory is None else memory, 0, onsager)
    return iterate(
        advance,
        Sides(Iterate(nothing, nothing, 0.0, 0), first),
        tolerance=tolerance,
        max_steps=max_steps,
        stop=stop,
        deadline=deadline,
    )


def _turns_back(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two moves part by over 120 degrees. Under state evolution they are orthogonal."""
    return bool(2 * np.vdot(first, second) < -np.linalg.norm(first) * np.linalg.norm(second))


class Gram:
    """A^T diag(weights) A, known through its products."""

    def __init__(self, operator: Rectangle, weights: np.ndarray | float = 1.0) -> None:
        self.shape, self.dtype = (operator.shape[1],) * 2, operator.dtype
        self._operator, self._weights = operator, np.asarray(weights, dtype=operator.dtype)

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        return self._operator.T @ (self._weights * (self._operator @ vector))
