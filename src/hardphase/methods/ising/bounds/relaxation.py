"""The semidefinite relaxation: maximise <J, V V^T> over matrices V with unit rows."""

import functools
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy

from hardphase._runtime.lanes import aligned
from hardphase._runtime.limits import Deadline, require_memory, work_clock
from hardphase.core.results import Status
from hardphase.core.validation import Bounds
from hardphase.methods.ensembles.goe import standard_normals
from hardphase.methods.ising.bounds.cholesky import Unproved, require_time
from hardphase.methods.ising.bounds.mixing import WIDTH, mixer
from hardphase.methods.ising.couplings import Couplings
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.methods.linalg.precise import bands

Tolerance = Annotated[float, Bounds(at_least=1e-9, below=1)]

#: A dimension is unused when it holds this share of the weight of the largest.
SPARE = 1e-5
#: Relative errors down to this are within reach of float32, which is twice as fast.
ROUGH = 1e-5
#: The square of a field below this could underflow in float32.
FAINTEST = 1e-12
#: The multipliers, in float64, take about as long as this many sweeps.
CLOSING_SWEEPS = 5


@dataclass(frozen=True, eq=False)
class Relaxation:
    """Unit vectors, and the multipliers y_i = <v_i, (J V)_i>, whose sum is their value.

    `excess` estimates the top eigenvalue of J - Diag(y). It is 0 at the optimum, and the optimum
    is at most sum(y) + n times its true value. It is None if time ran out first.
    """

    vectors: np.ndarray
    multipliers: np.ndarray
    excess: float | None
    tolerance: float
    status: Status

    @property
    def value(self) -> float:
        return float(self.multipliers.sum())


def top_eigenvalue(
    couplings: Couplings,
    shifts: np.ndarray,
    accuracy: float,
    deadline: Deadline,
    rng: np.random.Generator,
    start: np.ndarray | None = None,
) -> float:
    """An estimate from below of the top eigenvalue of J - Diag(shifts). It is not a bound."""
    # Lanczos's tolerance is relative, so lift an eigenvalue that may be near zero.
    lift = couplings.field_sizes.max() + np.abs(shifts).max() or 1.0
    matrix = couplings.precise if couplings.dense or accuracy < ROUGH * lift else couplings.fast
    diagonal = (lift - shifts).astype(matrix.dtype)

    def multiply(vector: np.ndarray) -> np.ndarray:
        require_time(deadline)
        return matrix @ vector + diagonal * vector

    lifted = scipy.sparse.linalg.LinearOperator(matrix.shape, multiply, dtype=matrix.dtype)
    top = lanczos(lifted, rng=rng, tolerance=accuracy / lift, max_steps=400, start=start)
    return top.value - lift


def _widened(vectors: np.ndarray, extra: int, rng: np.random.Generator) -> np.ndarray:
    n, rank = vectors.shape
    require_memory(32.0 * n * (rank + extra), "The semidefinite relaxation")
    noise = standard_normals((n, extra), rng, 0.05 / math.sqrt(extra))
    return aligned(_unit_rows(np.hstack([vectors, noise], dtype=vectors.dtype)))


def _unit_rows(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def relax(
    couplings: Couplings,
    tolerance: float | None,
    sweeps: float | None,
    deadline: Deadline,
    rng: np.random.Generator,
) -> Relaxation:
    """The mixing method of @wang2017, to an estimated relative gap.

    The rank starts far below the sqrt(2n) that always suffices. It doubles if the vectors have
    converged and the gap has not closed. By default the tolerance is 1e-6 up to 1000 spins and
    1e-4 above, and the sweeps are as many as take some seconds.
    """
    n = couplings.n
    tolerance = tolerance or (1e-6 if n <= 1000 else 1e-4)
    sweeps = sweeps or int(np.clip(1e9 / (couplings.entries + 30 * n), 50, 20_000))
    sizes = couplings.field_sizes[couplings.absolute_sums > 0]
    precision = np.float32 if (sizes > FAINTEST).all() else np.float64
    vectors = _widened(np.empty((n, 0), precision), WIDTH if n <= 700 else 2 * WIDTH, rng)
    residual_target, sweep = 10 * tolerance, mixer(couplings, vectors.dtype)
    while True:
        count = int(min(sweeps, 5, 1 + 5e7 / ((couplings.entries + n) * vectors.shape[1])))
        began = work_clock.now()
        mean, residual = [sweep(vectors) for _ in range(count)][-1]
        sweeps -= count
        late = deadline.remaining <= CLOSING_SWEEPS * (work_clock.now() - began) / count
        if residual < ROUGH * mean and vectors.dtype == np.float32:
            vectors = aligned(_unit_rows(vectors.astype(np.float64)))
            sweep = mixer(couplings, vectors.dtype)
        if residual > residual_target * mean and sweeps > 0 and not late:
            continue
        precise = _unit_rows(vectors.astype(np.float64))
        multipliers, slack = lagrange_multipliers(couplings, precise)
        ended = functools.partial(Relaxation, precise, multipliers, tolerance=tolerance)
        if late:
            return ended(None, status="time-limit")
        wanted = tolerance * mean / 2
        enough = wanted if sweeps > 0 else math.inf
        try:
            excess = estimate_excess(
                couplings, precise, multipliers, slack, tolerance, deadline, rng, enough
            )
        except Unproved:
            return ended(None, status="time-limit")
        if excess <= wanted or not couplings.entries:
            return ended(excess, status="ok")
        if sweeps <= 0:
            return ended(excess, status="not-converged")
        if excess > 10 * residual and vectors.shape[1] ** 2 < 2 * n:
            vectors = _widened(vectors, vectors.shape[1], rng)
        else:
            residual_target = residual / mean * max(tolerance * mean / (3 * excess), 0.1)


def lagrange_multipliers(
    couplings: Couplings, vectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The multipliers y, and the slack (J - Diag(y)) V."""
    slack = couplings.fields(vectors)
    multipliers = np.einsum("ij,ij->i", slack, vectors)
    for band in bands(slack):
        slack[band] -= multipliers[band, None] * vectors[band]
    return multipliers, slack


def estimate_excess(
    couplings: Couplings,
    vectors: np.ndarray,
    multipliers: np.ndarray,
    slack: np.ndarray,
    tolerance: float,
    deadline: Deadline,
    rng: np.random.Generator,
    enough: float = math.inf,
) -> float:
    """Estimate the top eigenvalue of J - Diag(y); only roughly, once it is above `enough`."""
    require_time(deadline)
    residual = float(np.linalg.norm(slack)) / math.sqrt(couplings.n)
    accuracy = max(residual / 10, tolerance * abs(multipliers.mean()))
    sizes, axes = np.linalg.eigh(vectors.T @ vectors)
    kept = sizes > 1e-13 * sizes[-1]
    whitening = axes[:, kept] / np.sqrt(sizes[kept])
    projection = whitening.T @ (vectors.T @ slack) @ whitening
    start = vectors @ (whitening @ np.linalg.eigh(projection)[1][:, -1])
    excess = top_eigenvalue(couplings, multipliers, accuracy, deadline, rng, start)
    # Vectors with a dimension to spare would have grown into any better direction. Without one,
    # the top eigenvector may lie wholly outside their span.
    if sizes[0] > SPARE * sizes[-1] and excess <= enough:
        excess = max(excess, top_eigenvalue(couplings, multipliers, accuracy, deadline, rng))
    return excess
