"""Replicas of one spin system under Metropolis sweeps, at temperatures that follow the data."""

import itertools
import math
from typing import Any

import numpy as np
import scipy

from hardphase._runtime.lanes import aligned
from hardphase._runtime.limits import require_memory
from hardphase.methods.ising.couplings import Couplings
from hardphase.methods.ising.local_moves import excitation_sizes
from hardphase.methods.ising.metropolis.kernels import (
    BLOCK,
    LANES,
    NOISE_SIZE,
    greedy_colours,
    sweep_by_colour,
    sweep_side_by_side,
    sweep_with_fields,
    values_side_by_side,
)
from hardphase.methods.ising.rows import rows_of
from hardphase.methods.linalg.precise import bands
from hardphase.methods.ranking import stable_order

#: Up to this size, even dense couplings are faster with replicas side by side.
SMALL = 128
#: Fewer sparse replicas than this are faster one at a time.
FEW_REPLICAS = 4
DENSE_TEAMS = 8
#: The (weight, field) types to try, narrowest first.
COMPRESSED_TYPES = ((np.int8, np.int8), (np.int16, np.int16), (np.int32, np.int32))
DENSE_TYPES = ((np.int8, np.int16), (np.int8, np.int32), (np.int32, np.int32))


def temperature_range(couplings: Couplings) -> tuple[float, float]:
    """Where the stiff spins start to freeze, and where even the loose ones have frozen.

    The weight of x is exp(x^T J x / 2T). A mean-field glass freezes at the root mean square
    field, and a sparser one lower, by about the factor degree / (degree + 1). Penalty terms
    make the fields large under random signs and then cancel, so the cold end also lies well below
    the small fields of a local maximum.
    """
    coupled = couplings.field_sizes > 0
    if not coupled.any():
        return 1.0, 1.0
    sizes = couplings.field_sizes[coupled]
    degree = np.mean((couplings.absolute_sums[coupled] / sizes) ** 2)
    loose, stiff = np.quantile(sizes, [0.1, 0.9])
    softest = np.quantile(np.append(excitation_sizes(couplings), stiff), 0.1)
    return 0.8 * stiff * degree / (degree + 1), min(0.11 * loose, softest / 3)


def _nearly_whole(values: np.ndarray) -> bool:
    return bool((abs(np.rint(values) - values) <= 1e-5 * abs(values)).all())


def _grid(couplings: Couplings, cold: float, choices: Any) -> tuple[float, Any, Any]:
    """The step of an integer grid for the weights, and the narrowest types that hold them.

    Either the weights are multiples of the step, or rounding moves a field by far less than the
    lowest temperature. The last choice always serves.
    """
    pieces = [couplings.weights[band] for band in bands(couplings.weights)]
    smallest = couplings.smallest if couplings.entries else 1.0
    degree = int(np.diff(couplings.rows.starts).max())
    for weight_type, field_type in choices:
        # Rounding adds up to half a step for each weight of a row.
        room = max(np.iinfo(field_type).max - degree / 2, 1)
        step = max(
            couplings.largest / np.iinfo(weight_type).max, couplings.absolute_sums.max() / room
        )
        if step <= smallest and all(_nearly_whole(piece / smallest) for piece in pieces):
            return smallest, weight_type, field_type
        if step * math.sqrt(degree / 12) <= cold / 6:
            break
    return step, weight_type, field_type


class SpinSystem:
    """Couplings laid out for sweeps. It is read-only, so threads may share one.

    Sparse or small couplings are `compressed`: rows of CSR, in which spin i is row `places[i]`.
    """

    def __init__(self, couplings: Couplings) -> None:
        self.couplings = couplings
        self.hot, self.cold = temperature_range(couplings)
        self.compressed = not couplings.dense or couplings.n <= SMALL
        choices = COMPRESSED_TYPES if self.compressed else DENSE_TYPES
        self.step, weight_type, self.field_type = _grid(couplings, self.cold, choices)
        if self.compressed:
            self._lay_out_sparse(weight_type)
        else:
            n = couplings.n
            self.weights = aligned(np.zeros((n, n + -n % BLOCK), weight_type))
            for band in bands(self.weights):
                self.weights[band, :n] = np.rint(couplings.matrix[band] * np.float64(1 / self.step))
            self.totals = self.weights.sum(axis=0, dtype=self.field_type)

    def _lay_out_sparse(self, weight_type: Any) -> None:
        matrix = scipy.sparse.csr_array(self.couplings.matrix)
        # Spins of one colour do not depend on each other, and runs of one degree keep the loop's
        # branch predictable.
        colours, degrees = greedy_colours(rows_of(matrix)), np.diff(matrix.indptr)
        order = stable_order(colours * (degrees.max() + np.int64(1)) + degrees)
        ends = np.cumsum(np.bincount(colours))
        firsts = [np.arange(*span, BLOCK) for span in itertools.pairwise([0, *ends])]
        self.blocks = np.concatenate([*firsts, ends[-1:]])
        self.places = np.empty(len(colours), np.uint32)
        self.places[order] = np.arange(len(colours))
        whole = np.rint(matrix.data * np.float64(1 / self.step)).astype(weight_type)
        matrix = scipy.sparse.csr_array((whole, matrix.indices, matrix.indptr), matrix.shape)
        matrix = matrix[order]
        self.starts, self.weights = matrix.indptr.astype(np.uint64), matrix.data
        self.columns = self.places.take(matrix.indices)
        self.matrix = scipy.sparse.csr_array(
            (self.weights, self.columns.view(np.int32), matrix.indptr), matrix.shape
        )
        self.totals = self.matrix @ np.ones(len(colours), weight_type)

    def cooling(self, progress: np.ndarray) -> np.ndarray:
        """From hot at 0 to cold at 1: linearly, or nearly geometrically over a wide range."""
        if not self.compressed:
            # Here only flips cost time, so it pays to leave the hot end sooner.
            return 0.88 * self.hot * (1.75 * self.cold / self.hot) ** progress
        power = 2 / max(2, math.log(self.hot / self.cold))
        return (self.hot**power * (1 - progress) + self.cold**power * progress) ** (1 / power)

    def _side_by_side(self, count: int) -> bool:
        return self.compressed and (count >= FEW_REPLICAS or self.couplings.n <= SMALL)

    def team(self, count: int, rng: np.random.Generator) -> "Replicas":
        """`count` random replicas, or `LANES` of them where they run side by side."""
        if self._side_by_side(count):
            return _SideBySide(self, rng)
        return (_ByColour if self.compressed else _WithFields)(self, count, rng)

    def teams(self, count: int, rng: np.random.Generator) -> list["Replicas"]:
        """At least `count` random replicas, in independent teams for threads to share out."""
        require_memory(16.0 * count * self.couplings.n, f"{count:,} replicas", "Ask for fewer.")
        teams = -(-count // LANES) if self._side_by_side(count) else min(count, DENSE_TEAMS)
        return [
            self.team((count + index) // teams, np.random.default_rng(seed))
            for index, seed in enumerate(rng.integers(2**63, size=teams))
        ]


class Replicas:
    """Replica r is swept at `ladder[r]` times the temperature given."""

    def __init__(self, system: SpinSystem, count: int, rng: np.random.Generator) -> None:
        self.system, self.count, self.rng = system, count, rng
        self.ladder = np.ones(count, np.float32)

    @property
    def sweeps_per_slice(self) -> int:
        """How many sweeps take about ten milliseconds."""
        n, entries = self.system.couplings.n, self.system.couplings.entries
        work = entries + 8 * n if self.system.compressed else self.count * n * (4 + n // 100)
        return max(1, 20_000_000 // work)

    def sweep(self, temperatures: np.ndarray) -> None:
        """One sweep of every replica at each temperature in turn."""
        halves = (temperatures / (2 * self.system.step)).astype(np.float32)
        self._sweep(halves, self.rng.standard_exponential(NOISE_SIZE + BLOCK, dtype=np.float32))

    def _sweep(self, halves: np.ndarray, noise: np.ndarray) -> None:
        raise NotImplementedError

    def signs(self) -> np.ndarray:
        """One row for each replica."""
        raise NotImplementedError

    def values(self) -> np.ndarray:
        """Each replica's x^T J x, up to the rounding of the weights."""
        raise NotImplementedError


class _SideBySide(Replicas):
    def __init__(self, system: SpinSystem, rng: np.random.Generator) -> None:
        super().__init__(system, LANES, rng)
        shape = system.couplings.n, LANES // 8
        bits = np.unpackbits(rng.integers(256, size=shape, dtype=np.uint8), axis=1)
        self.masks = aligned(-bits.astype(system.field_type))

    def _sweep(self, halves: np.ndarray, noise: np.ndarray) -> None:
        system, walks = self.system, self.rng.integers(NOISE_SIZE, size=(len(halves), 2))
        layout = system.starts, system.columns, system.weights, system.totals
        sweep_side_by_side(*layout, self.masks, halves, self.ladder, noise, walks)

    def signs(self) -> np.ndarray:
        return (self.masks.take(self.system.places, axis=0).astype(np.int8, copy=False) | 1).T

    def values(self) -> np.ndarray:
        system, values = self.system, np.zeros(LANES, np.int64)
        layout = system.starts, system.columns, system.weights, system.totals
        values_side_by_side(*layout, self.masks, values)
        return system.step * values


class _ByColour(Replicas):
    def __init__(self, system: SpinSystem, count: int, rng: np.random.Generator) -> None:
        super().__init__(system, count, rng)
        n = system.couplings.n
        self.masks = -rng.integers(2, size=(count, n + BLOCK), dtype=system.field_type)
        self.totals, self.down = np.pad(system.totals, (0, BLOCK)), np.zeros_like(self.masks)
        self.down[:, :n] = (system.matrix @ -self.masks[:, :n].T).T

    def _sweep(self, halves: np.ndarray, noise: np.ndarray) -> None:
        system = self.system
        layout = system.starts, system.columns, system.weights, self.totals, system.blocks
        for masks, down, rung in zip(self.masks, self.down, self.ladder, strict=True):
            walks = self.rng.integers(NOISE_SIZE, size=(len(halves), 2))
            sweep_by_colour(*layout, masks, down, rung * halves, noise, walks)

    def signs(self) -> np.ndarray:
        return self.masks.take(self.system.places, axis=1).astype(np.int8, copy=False) | 1

    def values(self) -> np.ndarray:
        return self.system.step * ((self.masks | 1) * (self.totals - 2.0 * self.down)).sum(axis=1)


class _WithFields(Replicas):
    def __init__(self, system: SpinSystem, count: int, rng: np.random.Generator) -> None:
        super().__init__(system, count, rng)
        self.masks = -rng.integers(2, size=(count, len(system.totals)), dtype=system.field_type)
        sums = [
            system.weights[row < 0].sum(axis=0, dtype=system.field_type) for row in self.signs()
        ]
        self.down = aligned(np.array(sums))

    def _sweep(self, halves: np.ndarray, noise: np.ndarray) -> None:
        system = self.system
        walks = self.rng.integers(NOISE_SIZE, size=(len(halves), self.count, 2))
        layout = system.weights, system.totals
        sweep_with_fields(*layout, self.masks, self.down, halves, self.ladder, noise, walks)

    def signs(self) -> np.ndarray:
        return self.masks[:, : self.system.couplings.n].astype(np.int8) | 1

    def values(self) -> np.ndarray:
        fields = (self.system.totals - 2.0 * self.down)[:, : self.system.couplings.n]
        return self.system.step * (self.signs() * fields).sum(axis=1)
