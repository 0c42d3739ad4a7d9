"""The semidefinite relaxation, with hyperplane rounding."""

import dataclasses
import math

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Rng
from hardphase.methods.ising.bounds.relaxation import Tolerance, relax
from hardphase.methods.ising.couplings import Couplings, Found, signs_of
from hardphase.methods.ising.objective import Objective


def sdp(
    data: Objective,
    *,
    tolerance: Tolerance | None = None,
    hyperplanes: Count = 256,
    budget: Count | None = None,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """The semidefinite relaxation, rounded by the best of some random hyperplanes (@goemans1995).

    It is solved in low rank by the mixing method of @wang2017, v_i <- (J V)_i / |(J V)_i| with
    over-relaxation, to the relative `tolerance` (1e-6 up to 1000 spins, else 1e-4). That takes at
    most `budget` sweeps of O(rank x nonzero entries). The metric `relaxation` is the value that
    the vectors reach; `certify` gives a proved bound. `details["vectors"]` holds them.
    """
    generator, couplings = np.random.default_rng(rng), data.couplings
    deadline = data.deadline(time_limit)
    relaxed = relax(couplings, tolerance, budget, Deadline(0.8 * deadline.remaining), generator)
    signs = _round_by_hyperplanes(couplings, relaxed.vectors, hyperplanes, deadline, generator)
    result = data.report(Found(signs, relaxed.status), relaxation=data.convert(relaxed.value))
    return dataclasses.replace(result, details={"vectors": relaxed.vectors[-data.n :]})


def _round_by_hyperplanes(
    couplings: Couplings,
    vectors: np.ndarray,
    count: int,
    deadline: Deadline,
    rng: np.random.Generator,
) -> np.ndarray:
    """The best of `count` roundings sign(V g), for Gaussian g."""
    best, record, single = np.ones(couplings.n, np.int8), -math.inf, vectors.astype(np.float32)
    for done in range(0, count, 32):
        batch = 1 if deadline.passed else min(32, count - done)
        normals = rng.standard_normal((vectors.shape[1], batch), np.float32)
        population = signs_of(single @ normals).T
        values = couplings.values(population)
        if values.max() > record:
            best, record = population[values.argmax()], values.max()
        if deadline.passed:
            break
    return best
