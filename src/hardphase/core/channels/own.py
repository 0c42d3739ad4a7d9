"""A channel of the user's own log-density."""

import functools
import hashlib
from collections.abc import Iterable

import numpy as np

from hardphase.core.channels.base import OutputChannel
from hardphase.core.channels.quadrature import Draw, LogDensity
from hardphase.errors import InputError

MOST_VALUES = 1000


class Channel(OutputChannel):
    """Your own channel, from `log_density(y, z)` and `draw(z, rng)`, which both take arrays.

    Discrete outputs are listed in `values`. The density may lack a constant factor.

    >>> cauchy = Channel(
    ...     lambda y, z: -np.log1p((y - z) ** 2), lambda z, rng: z + rng.standard_cauchy(z.shape)
    ... )
    >>> round(cauchy.fisher_information, 4)
    0.5
    """

    name = "own"
    #: No text rebuilds it, so a study sends the object itself to its workers.
    by_value = True

    def __init__(
        self, log_density: LogDensity, draw: Draw, values: Iterable[float] | None = None
    ) -> None:
        if not (callable(log_density) and callable(draw)):
            raise InputError("A channel needs two functions: log_density(y, z) and draw(z, rng).")
        self._log_density, self._draw = log_density, draw
        self._values = None if values is None else _distinct(values)
        # The `file.py:name` from which it was loaded, if it was, with any settings.
        self.reference = self.name

    @property
    def values(self) -> tuple[float, ...] | None:
        return self._values

    def log_density(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        y, z = np.broadcast_arrays(y, z)
        with np.errstate(all="ignore"):
            logs = np.asarray(self._log_density(y, z), dtype=float)
        if logs.shape != y.shape:
            raise InputError(
                "A channel's log_density(y, z) must give a number for each entry of y."
            )
        # The logarithm of a negative number, say, lies outside the support.
        return np.where(np.isnan(logs), -np.inf, logs)

    def draw(self, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        outputs = np.asarray(self._draw(z, rng), dtype=float)
        if outputs.shape != z.shape:
            raise InputError("A channel's draw(z, rng) must give an output for each entry of z.")
        return outputs

    @functools.cached_property
    def digest(self) -> str:
        """A hash of what it does on fixed inputs, so that a study notices when that changes."""
        rng = np.random.default_rng(0)
        z = rng.standard_normal(512) * np.geomspace(1e-3, 2, 512)
        y = self.draw(z, rng)
        probes = np.concatenate([y, self.log_density(y, z), self.log_density(y, z[::-1])])
        text = " ".join(f"{value:.6g}" for value in [*probes, *(self.values or ())])
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def __str__(self) -> str:
        return f"{self.reference}#{self.digest}"

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Channel) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def _distinct(values: Iterable[float]) -> tuple[float, ...]:
    try:
        distinct = np.unique(np.array(list(values), dtype=float))
    except (TypeError, ValueError):
        raise InputError("A channel's values must be a list of numbers.") from None
    if not (2 <= len(distinct) <= MOST_VALUES and np.isfinite(distinct).all()):
        raise InputError(f"A channel needs from 2 to {MOST_VALUES:,} distinct, finite values.")
    return tuple(distinct.tolist())
