"""A search among the directions of a whitened table, and the moves that it can make."""

import math
from typing import Any

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.results import Result
from hardphase.errors import InputError
from hardphase.methods.fixed_point import iterate
from hardphase.methods.tables.hermite import Contrast, contrast_step, partial_trace
from hardphase.methods.tables.repeats import rounding_variances
from hardphase.methods.tables.units import standardised
from hardphase.methods.tables.whitening import principal_axes
from hardphase.problems.ngca.algorithms.index import learned_score, negentropy

#: Projections handled at once.
BATCH = 1 << 18


class DirectionSearch:
    """The most non-Gaussian direction met so far. Directions are columns, in white coordinates."""

    def __init__(
        self, table: np.ndarray, covariates: Any = None, deadline: Deadline | None = None
    ) -> None:
        self.deadline = deadline or Deadline(None)
        standard, units = standardised(table, covariates)
        spreads, axes = _axes_beyond_rounding(standard)
        rows, rank = len(table), len(spreads)
        if not rank:
            raise InputError("The table has no direction in which its rows differ.")
        # With nearly as many components as rows, any pattern at all is some projection.
        self.dim = rank if 2 * rank <= rows else min(rank, max(rows // 4, 1))
        filters = (axes / spreads)[:, : self.dim]
        # Products with a few directions are fastest on columns that are contiguous.
        self.points = (filters.T @ standard.T).astype(np.float32).T
        self.filters = filters / np.where(units > 0, units, np.inf)[:, None]
        self.best, self.negentropy = np.eye(self.dim, 1, dtype=np.float32), -math.inf

    @property
    def bar(self) -> float:
        """A negentropy far above that of any direction in Gaussian data."""
        rows = len(self.points)
        return 3 * (self.dim + 6 * rows**0.2) / rows

    @property
    def settled(self) -> bool:
        return self.dim == 1 or self.negentropy > self.bar

    @property
    def finished(self) -> bool:
        return self.settled or self.deadline.passed

    def batches(self, directions: np.ndarray) -> list[np.ndarray]:
        units, size = unit_columns(directions), max(BATCH // len(self.points), 8)
        return [units[:, start : start + size] for start in range(0, units.shape[1], size)]

    def negentropies(self, directions: np.ndarray) -> np.ndarray:
        return np.concatenate([negentropy(b.T @ self.points.T) for b in self.batches(directions)])

    def keep_best(self, directions: np.ndarray) -> np.ndarray:
        """The best of these, which is kept if it beats the best so far."""
        values = self.negentropies(directions)
        leader = unit_columns(directions[:, [values.argmax()]])
        if values.max() > self.negentropy:
            self.best, self.negentropy = leader, float(values.max())
        return leader

    def consider(self, directions: np.ndarray) -> None:
        """Keep the best of these, or what its own density makes of it, if that is better."""
        self.keep_best(self.follow(self.keep_best(directions), learned_score, steps=8))

    def has_rival(self, directions: np.ndarray) -> bool:
        """Whether any of these is plainly not Gaussian even across the best direction."""
        across = directions - self.best @ (self.best.T @ directions)
        across = across[:, np.linalg.norm(across, axis=0) > 0.1]
        return bool(across.size) and self.negentropies(across).max() > self.bar

    def follow(self, starts: np.ndarray, contrast: Contrast, steps: int) -> np.ndarray:
        """Where FastICA's iteration leads from each start."""

        def step(directions: np.ndarray) -> tuple[np.ndarray, float]:
            # The tiny multiple keeps a direction at which the step vanishes.
            following = unit_columns(
                contrast_step(self.points, directions, contrast) + 1e-9 * directions
            )
            return following, 1 - np.abs(np.sum(following * directions, axis=0)).min()

        runs = (
            iterate(step, batch, tolerance=1e-5, max_steps=steps, deadline=self.deadline)
            for batch in self.batches(starts)
        )
        return np.hstack([run.state for run in runs])

    def spectral(self, order: int) -> np.ndarray:
        """A Hermite tensor's partial trace if that is a vector, else its extreme eigenvectors."""
        trace = partial_trace(self.points, order)
        if order % 2:
            return (trace + 1e-12)[:, None]
        return np.linalg.eigh(trace)[1][:, np.array([0, 1, -2, -1]) % self.dim]

    def outlying(self, count: int) -> np.ndarray:
        """The directions of the farthest points."""
        lengths = np.einsum("ij,ij->i", self.points, self.points)
        farthest = lengths.argpartition(-min(count, len(lengths)))[-count:]
        return unit_columns(self.points[farthest[lengths[farthest] > 0]].T)

    def result(self) -> Result:
        """The best direction as weights on the table's own columns."""
        direction = self.best[:, 0].astype(float)
        weights = self.filters @ direction
        peak = weights[np.abs(weights).argmax()]
        weights /= peak
        projection = np.sign(peak) * (self.points @ self.best[:, 0]).astype(float)
        metrics = {"negentropy": float(negentropy(projection[None])[0]), "components": self.dim}
        return Result(
            weights / np.linalg.norm(weights),
            "time-limit" if self.deadline.passed else "ok",
            metrics=metrics,
            details={"projection": projection},
        )


def _axes_beyond_rounding(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The principal axes, less any of mostly rounding error, such as a column of totals adds."""
    spreads, axes = principal_axes(standard)
    kept = spreads**2 > 2 * rounding_variances(standard) @ axes**2
    return spreads[kept], axes[:, kept]


def unit_columns(directions: np.ndarray) -> np.ndarray:
    return (directions / np.linalg.norm(directions, axis=0)).astype(np.float32)
