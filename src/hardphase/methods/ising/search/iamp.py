"""Incremental approximate message passing."""

import math
from typing import Annotated

import numpy as np

from hardphase._runtime.jit import REORDER, kernel
from hardphase._runtime.limits import Deadline
from hardphase.core.validation import Bounds
from hardphase.methods.amp.symmetric import pass_messages
from hardphase.methods.ising.couplings import Couplings, Found
from hardphase.methods.ising.local_moves import round_sequentially

#: The steps cannot be finer than the grid of the Parisi equation resolves.
Increments = Annotated[int, Bounds(at_least=2, at_most=1500)]
#: Evenly spaced X, and a row for each step of the Parisi equation's gamma Phi_x and Phi_xx there.
Control = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel(fastmath=REORDER)
def _advance(
    control: Control,
    step: int,
    field: np.ndarray,
    cavity: np.ndarray,
    magnetisations: np.ndarray,
    increment: np.ndarray,
) -> float:
    """One step of X and m, in place, along the noise `field`. Sets dm; gives the mean gain."""
    grid, drifts, gains = control[0], control[1][step], control[2][step]
    n, interval, one = len(field), 1 / len(control[1]), np.uint32(1)
    power = 0.0
    for spin in range(n):
        power += np.float64(field[spin]) ** 2
    stretch = math.sqrt(interval * n / power) if power else 0.0
    total = squares = 0.0
    origin, density, end = grid[0], 1 / (grid[1] - grid[0]), len(grid) - 1.001
    for spin in range(n):
        place = (cavity[spin] - origin) * density
        place = min(place, end) if place > 0 else 0.0
        cell = np.uint32(place)
        part, noise = place - cell, stretch * field[spin]
        gain = gains[cell] + part * (gains[cell + one] - gains[cell])
        drift = drifts[cell] + part * (drifts[cell + one] - drifts[cell])
        cavity[spin] += drift * interval + noise
        increment[spin] = gain * noise
        total += gain
        squares += gain * gain
    shrink = math.sqrt(n / squares) if squares else 0.0
    for spin in range(n):
        increment[spin] *= shrink
        magnetisations[spin] += increment[spin]
    return shrink * total / n


def incremental_amp(
    couplings: Couplings,
    control: Control,
    deadline: Deadline,
    rng: np.random.Generator,
    centred: bool = False,
) -> Found:
    """The incremental AMP of @montanari2019, then sequential rounding and nothing else.

    Each increment is dm = Phi_xx(t, X) dz, where dz is J times the last increment, with its
    Onsager correction, and dX = gamma Phi_x dt + dz. Both factors are rescaled to their limiting
    sizes, which makes the method blind to J's scale and steadier at finite n. With `centred`, J's
    mean is taken out, as the weights of a cut need.
    """
    steps = len(control[1])
    mean = float(couplings.weights.sum()) / couplings.n**2 if centred else 0.0
    scale = math.sqrt(max(np.mean(couplings.field_sizes**2) - couplings.n * mean**2, 0))
    cavity = rng.standard_normal(couplings.n) / math.sqrt(steps)
    magnetisations = cavity.copy()

    def denoise(field: np.ndarray, last: np.ndarray, step: int) -> tuple[np.ndarray, float]:
        if centred:
            field -= mean * last.sum()
        increment = np.empty(len(field), np.float32)
        gain = _advance(control, step + 1, field, cavity, magnetisations, increment)
        return increment, scale * gain

    start = cavity.astype(np.float32)
    ended = pass_messages(couplings.fast, denoise, start, max_steps=steps - 1, deadline=deadline)
    cut_short = ended.state.step < steps - 1 and deadline.passed
    return Found(round_sequentially(couplings, magnetisations), "time-limit" if cut_short else "ok")
