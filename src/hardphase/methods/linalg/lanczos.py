"""A few extreme eigenpairs of a symmetric operator."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hardphase._runtime.limits import Deadline, require_memory
from hardphase.core.results import Status
from hardphase.core.validation import Rng
from hardphase.data.operator import Operator
from hardphase.errors import InputError
from hardphase.methods.linalg.lanczos_kernels import lies_above, orthonormalise, top_ritz_pair

_SPARE_VECTORS = 40
_LONGEST_WAIT = 8
#: Rounding blurs a repeated eigenvalue, and leaves up to this share of an exhausted space's image.
_BLUR = 1e-13


@dataclass(frozen=True, eq=False)
class Eigenpairs:
    """Eigenvalues, the most extreme first, and unit eigenvectors as columns.

    Attributes:
        residuals: The length of `A v - value v`, for each pair.
        steps: The number of products with the operator.
    """

    values: np.ndarray
    vectors: np.ndarray
    residuals: np.ndarray
    status: Status
    steps: int

    @property
    def value(self) -> float:
        return float(self.values[0])

    @property
    def vector(self) -> np.ndarray:
        return self.vectors[:, 0]


def lanczos(
    operator: Any,
    count: int = 1,
    *,
    rng: Rng,
    end: Literal["top", "bottom"] = "top",
    tolerance: float = 1e-3,
    max_steps: int = 2000,
    start: np.ndarray | None = None,
    beyond: float | None = None,
    deadline: Deadline | None = None,
) -> Eigenpairs:
    """The `count` largest or smallest eigenvalues of a symmetric operator, with their vectors.

    Lanczos's iteration, kept orthogonal to rounding, with thick restarts; in float32 if that is
    the operator's `dtype` and otherwise in float64. It stops once |A v - value v| is at most
    `tolerance` |value| for every pair. Each vector's entry of largest magnitude is positive.
    Given `beyond`, it also stops, converged or not, once its first value is more extreme than that.
    Past the `deadline` it stops with the best pairs so far.

    The iteration sees only what its start (random by default) has weight on, and so may count a
    repeated eigenvalue once, unless the operator has so few distinct ones that it exhausts them.
    A step costs one product and at most O(n (count + 20)) arithmetic.
    """
    n = operator.shape[0]
    if n == 0:
        raise InputError("A matrix without rows has no eigenvalues.")
    count = min(count, n)
    space = _KrylovSpace(operator, 2 * count + _SPARE_VECTORS, end, np.random.default_rng(rng))
    space.begin(start)
    last_step = max(max_steps, count)
    next_check, settled = count, None
    for step in range(1, last_step + 1):
        if not space.extend():
            nothing = np.full(count, np.nan)
            return Eigenpairs(nothing, np.zeros((n, count)), nothing, "diverged", step)
        passed = beyond is not None and space.reaches(beyond)
        late = deadline is not None and deadline.passed
        passed = passed or late
        due = step >= next_check and settled is None
        if due and count == 1 and (excess := space.top_excess(tolerance)) > 1:
            due, next_check = False, step + _wait(excess, space.size, n)
        if space.size >= count and (
            due or passed or space.exhausted or space.full or step == last_step
        ):
            values, rotation, residuals = space.ritz_pairs()
            wanted = np.maximum(tolerance * np.abs(values[:count]), space.rounding)
            excess = float(np.max(residuals[:count] / wanted))
            # An exhausted space holds each eigenvalue once, so go on while new starts add copies.
            complete = settled is None and not space.exhausted
            if space.exhausted:
                repeated = settled is not None and (values[:count] - settled <= wanted).all()
                complete, settled = count == 1 or space.size == n or repeated, values[:count]
            converged = complete and excess <= 1
            if converged or passed or step == last_step:
                break
            next_check = step + _wait(excess, space.size, n)
            if space.full:
                space.restart(values, rotation, keep=count + (space.size - count) // 3)
        if space.exhausted:
            space.begin(None)
    vectors = (rotation[:, :count].T.astype(space.basis.dtype) @ space.basis[: space.size]).T
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
    status: Status = "ok" if converged else "time-limit" if late else "not-converged"
    return Eigenpairs(space.sign * values[:count] + 0.0, vectors, residuals[:count], status, step)


def spectrum_ends(operator: Operator, steps: int, rng: np.random.Generator) -> tuple[float, float]:
    """The least and greatest Ritz values after so many steps. They lie within the spectrum."""
    space = _KrylovSpace(operator, steps, "top", rng)
    space.begin(None)
    while space.extend() and not (space.full or space.exhausted):
        pass
    values = np.linalg.eigvalsh(space.projection[: space.size, : space.size], UPLO="L")
    return float(values[0]), float(values[-1])


def _wait(excess: float, size: int, n: int) -> int:
    """Steps until the next check: as the residual suggests, but enough to outweigh its cost."""
    expected = min(1 + int(2.5 * math.log(max(excess, 1))), _LONGEST_WAIT)
    return max(expected, min(6 * size * size // n, size // 3))


class _KrylovSpace:
    """An orthonormal basis, and the operator (negated for the bottom end) projected on it.

    Row `size` of the basis is the next direction, to which `link` couples the last one.
    """

    def __init__(self, operator: Any, room: int, end: str, rng: np.random.Generator) -> None:
        n = operator.shape[0]
        dtype: Any = np.dtype(np.float32 if operator.dtype == np.float32 else np.float64)
        room = min(room, n)
        require_memory(1.5 * room * n * dtype.itemsize, "The eigensolver")
        self.operator, self.rng = operator, rng
        self.sign = {"top": 1.0, "bottom": -1.0}[end]
        self.basis = np.empty((room + 1, n), dtype)
        self.projection = np.zeros((room + 1, room + 1))
        self.size = self.kept = 0
        self.link = 0.0
        self.rounding = float(np.finfo(np.float64).tiny)
        self._precision = 16 * float(np.finfo(dtype).eps)
        self._probe, self._must_clean = np.zeros(n, dtype), False

    @property
    def full(self) -> bool:
        return self.size == len(self.basis) - 1

    @property
    def exhausted(self) -> bool:
        return self.link == 0

    def begin(self, start: np.ndarray | None) -> None:
        """Take `start`, or a random vector, as the next direction."""
        direction = self.basis[self.size]
        if start is None or not np.any(start):
            direction[:] = self.rng.standard_normal(len(direction), dtype=direction.dtype)
        else:
            direction[:] = start / np.abs(start).max()
        orthonormalise(self.basis, self.size, 1.0, self._probe, 0.0)

    def extend(self) -> bool:
        """Take the next direction into the space. False if its product is not finite."""
        last = self.size
        self.basis[last + 1] = self.operator @ self.basis[last]
        drift = 0.0 if self._must_clean else self._precision
        length, diagonal, left, cleaned = orthonormalise(
            self.basis, last + 1, self.sign, self._probe, drift
        )
        # An error lives on in two successive directions, so both are cleaned.
        self._must_clean = cleaned and not self._must_clean
        if not math.isfinite(length):
            return False
        self.rounding = max(self.rounding, self._precision * length)
        self.size += 1
        goes_on = left > max(self.rounding, _BLUR * length) and self.size < self.basis.shape[1]
        self.link = left if goes_on else 0.0
        self.projection[last, last] = self.sign * diagonal
        self.projection[last + 1, last] = self.link
        return True

    def reaches(self, level: float) -> bool:
        """Whether a Ritz value lies at `level` or beyond."""
        pivots, ratios = np.empty(self.size + 1), np.empty(self.size)
        return not lies_above(self.sign * level, self.projection, self.kept, pivots, ratios)

    def top_excess(self, tolerance: float) -> float:
        """The top pair's residual over the one wanted, at far less cost than `ritz_pairs`."""
        value, last_entry = top_ritz_pair(self.projection, self.size, self.kept)
        return self.link * last_entry / max(tolerance * abs(value), self.rounding)

    def ritz_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Ritz values from the top, their vectors in this basis, and their residuals."""
        values, rotation = np.linalg.eigh(self.projection[: self.size, : self.size], UPLO="L")
        return values[::-1], rotation[:, ::-1], self.link * np.abs(rotation[-1, ::-1])

    def restart(self, values: np.ndarray, rotation: np.ndarray, keep: int) -> None:
        """Shrink the space to its best `keep` Ritz vectors."""
        kept = rotation[:, :keep]
        self.basis[:keep] = kept.T.astype(self.basis.dtype) @ self.basis[: self.size]
        self.basis[keep] = self.basis[self.size]
        self.projection[:] = 0
        np.fill_diagonal(self.projection[:keep, :keep], values[:keep])
        self.projection[keep, :keep] = self.link * kept[-1]
        self.size, self.kept, self._must_clean = keep, keep, True
        self._probe[:] = (
            np.linspace(1, 2, keep + 1, dtype=self.basis.dtype) @ self.basis[: keep + 1]
        )
