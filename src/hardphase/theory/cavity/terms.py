"""Sums of a random number of random terms: the fields that a variable's factors put on it."""

import math

import numpy as np

from hardphase.methods.ensembles.stream import new_stream
from hardphase.methods.factor_graphs.degrees import poisson, stratified
from hardphase.theory.cavity import population_kernels as kernels

#: A Poisson sum of more small terms than this is built from four sums of a quarter as many.
_MOST_TERMS = 24
#: Larger terms may be rare and yet decisive, and so are always drawn one by one.
_LARGEST_SMALL_TERM = 3


class Terms:
    """Rows of numbers to be added up at random, each in any cyclic shift of its values.

    `rows` has the shape (members, values, layers), and `weights` (members, values): one for each
    member and shift.
    """

    def __init__(self, rows: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> None:
        self._rows, self._weights, self._rng = rows, weights, rng

    def sums(self, pmf: np.ndarray, size: int) -> np.ndarray:
        """`size` sums, whose numbers of terms have this pmf."""
        members, values, layers = self._rows.shape
        doubled = np.zeros(2 * self._rows.size + kernels.LANES, np.float32)
        kernels.write_twice(self._rows.reshape(members, -1), doubled)
        places = np.arange(members * values, dtype=np.uint32)
        starts = (places + places // values * values) * layers
        table = kernels.alias_table(self._weights.ravel(), starts)
        sums = self._drawn(doubled, table, stratified(pmf, size, self._rng))
        return sums.reshape(size, values, layers)

    def poisson_sums(self, mean: float, size: int) -> np.ndarray:
        """The same for Poisson numbers of terms, of which the small ones cost only log(mean)."""
        if mean <= 2 * _MOST_TERMS:
            return self.sums(poisson(mean), size)
        small = kernels.largest_entries(self._rows) <= _LARGEST_SMALL_TERM
        sums = np.zeros((size, *self._rows.shape[1:]), np.float32)
        for chosen, is_small in ((small, True), (~small, False)):
            if chosen.any():
                rows, weights = (
                    each.compress(chosen, axis=0) for each in (self._rows, self._weights)
                )
                part, count = (
                    Terms(rows, weights, self._rng),
                    mean * weights.sum() / self._weights.sum(),
                )
                sums += (
                    part._by_quarters(count, size) if is_small else part.sums(poisson(count), size)
                )
        return sums

    def _by_quarters(self, mean: float, size: int) -> np.ndarray:
        """Sums in random order. Their mean is put in exactly: its error would grow fourfold."""
        levels = max(math.ceil(math.log(mean / _MOST_TERMS, 4)), 1)
        sums = self.sums(poisson(mean / 4**levels), size).reshape(size, -1)
        length, fours = sums.shape[1], np.full(size, 4)
        table = kernels.alias_table(np.ones(size), np.arange(size, dtype=np.uint32) * length)
        for _ in range(levels):
            centred = sums - np.ones(size, np.float32) @ sums / size
            sums = self._drawn(
                np.append(centred, np.zeros(kernels.LANES, np.float32)), table, fours
            )
        totals = np.tensordot(self._weights, self._rows, (0, 0)) / self._weights.sum()
        term = sum(np.roll(total, -shift, axis=0) for shift, total in enumerate(totals))
        return sums.reshape(size, *self._rows.shape[1:]) + np.float32(mean * term)

    def _drawn(self, terms: np.ndarray, table: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """A row for each count: the sum of so many of the flat `terms`."""
        length, starts = self._rows[0].size, np.empty(counts.max(), np.uint32)
        sums = np.zeros(len(counts) * length + kernels.LANES, np.float32)
        kernels.random_sums(terms, table, length, counts, new_stream(self._rng), starts, sums)
        return sums[: -kernels.LANES].reshape(-1, length)
