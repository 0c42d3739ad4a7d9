"""Tables like a user's, but with no correlation between the columns."""

import math
from collections.abc import Callable

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase._runtime.threads import in_parallel
from hardphase.core.montecarlo import SMALLEST_SMOOTH
from hardphase.methods.ensembles.stream import new_stream, next_word, to_below, word_at
from hardphase.methods.tables.series import decorrelating_transforms
from hardphase.problems.wishart.columns import peaks_of, sums_of_squares

Scrambler = Callable[[], np.ndarray]

#: A cell with more of its column's variance than this can make a large correlation on its own.
LOUDEST_CELL = 0.2
ENTRIES_PER_TASK = 2**21


def scramblers(
    values: np.ndarray, basis: np.ndarray, serial: bool, rng: np.random.Generator
) -> tuple[list[Scrambler], bool]:
    """The ways to scramble that this table calls for, and whether their nulls have light tails.

    Shuffling always serves. Where some samples seem louder than others, the cells' signs are
    flipped as well. Where the samples are `serial`, so are the signs of each column's
    frequencies, which keeps its spectrum. An orthogonal transform to those need not be undone.

    `values` has a column of the table in each row, orthogonal to the orthonormal `basis`.
    """
    values = np.array(values, dtype=np.float32, order="C")
    light = len(basis) >= SMALLEST_SMOOTH and _has_light_tails(values)
    flippers = [_flipper(values, basis, rng)] if _has_loud_samples(values) else []
    for transform in decorrelating_transforms(values.T) if serial else ():
        coefficients = np.ascontiguousarray(transform(values.T).T)
        flippers.append(_flipper(coefficients, transform(basis), rng))
        light = light and _has_light_tails(coefficients)
    return [_shuffler(values, basis, rng), *flippers], light


def _has_light_tails(values: np.ndarray) -> bool:
    """Whether no cell holds much of its column's variance.

    Two cells of that share in one row make a spike of its size, which a wide table's bulk hides.
    """
    share = max(LOUDEST_CELL, math.sqrt(len(values) / values.shape[1]) / 2)
    return bool((peaks_of(values) ** 2 <= share * sums_of_squares(values)).all())


def _has_loud_samples(values: np.ndarray) -> bool:
    """Whether the samples' lengths vary a standard error more than independent columns give."""
    squares = np.square(values / (np.abs(values).max() or 1))
    totals = squares.sum(axis=0)
    return bool(totals.var() > (1 + math.sqrt(2 / len(totals))) * squares.var(axis=1).sum())


def _shuffler(values: np.ndarray, basis: np.ndarray, rng: np.random.Generator) -> Scrambler:
    """Shuffle each column, in place.

    That would hand back the degrees of freedom that were regressed out, so as many samples are
    dropped, and the rest scaled up to the same sum of squares.
    """
    kept = len(basis) - basis.shape[1] + 1
    blocks = np.array_split(values, min(values.size // ENTRIES_PER_TASK or 1, len(values)))
    jobs = [(block, new_stream(rng)) for block in blocks]
    values *= math.sqrt(len(basis) / kept)

    def shuffled() -> np.ndarray:
        in_parallel(lambda job: _shuffle_rows(*job), jobs)
        return values[:, :kept]

    return shuffled


def _flipper(values: np.ndarray, basis: np.ndarray, rng: np.random.Generator) -> Scrambler:
    """Give each cell a random sign, and then regress and scale as the table was.

    Least squares spreads a loud sample over the others, so the signs flip about a weighted fit.
    """
    lengths, loudness = np.sqrt(sums_of_squares(values)), sums_of_squares(values.T)
    weighted = basis / np.maximum(loudness, np.median(loudness) + 1e-9 * loudness.max())[:, None]
    fitting = (weighted @ np.linalg.inv(basis.T @ weighted)).astype(np.float32)
    basis = basis.astype(np.float32)
    noise = values - (values @ fitting) @ basis.T
    table = np.empty_like(values)

    def flipped() -> np.ndarray:
        _flip_cells(noise, new_stream(rng)[0], table)
        np.subtract(table, np.dot(table @ basis, basis.T), out=table)
        scales = lengths / (np.sqrt(np.vecdot(table, table)) + 1e-30)
        return np.multiply(table, scales.astype(np.float32)[:, None], out=table)

    return flipped


@kernel
def _shuffle_rows(values: np.ndarray, stream: np.ndarray) -> None:
    key, count = next_word(stream), 0
    for row in values:
        for last in range(np.uint64(1), np.uint64(len(row))):
            other = np.uint64(to_below(word_at(key, count), np.int64(last) + 1))
            row[last], row[other] = row[other], row[last]
            count += 1


@kernel
def _flip_cells(values: np.ndarray, key: np.uint64, flipped: np.ndarray) -> None:
    rows, length = values.shape
    for i in range(rows):
        for j in range(length):
            entry = values[i, j]
            flipped[i, j] = -entry if np.int64(word_at(key, i * length + j)) < 0 else entry
