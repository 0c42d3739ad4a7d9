"""The default search for a raised block of unknown size, in noise of unknown law."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.results import Result, Status
from hardphase.methods.blocks.bp import bp_scores
from hardphase.methods.blocks.growth import truncated_power
from hardphase.methods.blocks.rounding import (
    best_block,
    describe,
    largest_pairs,
    settle,
    sizes_to_try,
)
from hardphase.methods.blocks.scores import amp_scores
from hardphase.methods.linalg.products import Standardised, standardise
from hardphase.methods.matrices.moments import Moments, residual_noise
from hardphase.methods.matrices.noise import equalise, flip_signs, shuffle_pairs, varying_rows

AMP_STEPS = 60
SEED_PAIRS = 20
#: In noise that is not Gaussian, a block must beat those of scrambled copies by this factor.
MARGIN = 1.5


def find_block(
    data: Standardised,
    rho: float | None,
    rng: np.random.Generator,
    deadline: Deadline,
    exact_products: bool = False,
    mean: float | None = None,
) -> Result:
    """Grow blocks from AMP and from the largest entries, and `settle` on one.

    If what it leaves is heavy-tailed or unequal, the search is repeated on the equalised matrix.
    If the noise is Gaussian and nothing convinces, belief propagation looks for a small block.
    `mean` is how far the block's entries are raised, if that is known.
    """
    n = len(data.matrix)
    sizes = sizes_to_try(n, rho)

    def all_starts(
        searched: Standardised, mean: float | None = None
    ) -> tuple[list[np.ndarray], Status]:
        starts, status = cleaned_supports(searched, sizes, amp_scores, deadline, mean=mean)
        return [*starts, *largest_pairs(searched, SEED_PAIRS)], status

    starts, status = all_starts(data, mean)
    result = settle(data.matrix, starts, rho, status, moments=data.moments)
    if not _has_irregular_noise(data.matrix, result.answer, data.moments):
        # Above about sqrt(n) rows, the likelihood ratios are linear in the entries, as in AMP.
        small = [k for k in sizes if 3 < k < 2 * math.sqrt(n)]
        if result.metrics["convincing"] or deadline.passed or not small:
            return result
        more, status = cleaned_supports(data, small, bp_scores, deadline, mean=mean)
        return settle(data.matrix, more + starts, rho, status, moments=data.moments)
    equalised, by_chance = equalise(data.matrix).matrix, 0.0
    for scramble in (flip_signs, shuffle_pairs) * 2:
        if deadline.passed:
            # The evidence assumed Gaussian noise, and there is no time to calibrate it.
            return Result(result.answer, "time-limit", result.metrics | {"convincing": False})
        copy = standardise(scramble(equalised, rng), exact_products)
        best = best_block(copy.matrix, all_starts(copy)[0], copy.moments)
        by_chance = max(by_chance, best.evidence)
    searched = standardise(equalised, exact_products)
    starts, status = all_starts(searched)
    result = settle(equalised, starts, rho, status, MARGIN * by_chance, searched.moments)
    described = describe(data.matrix, result.answer, data.moments)
    return dataclasses.replace(result, metrics=result.metrics | described)


def cleaned_supports(
    data: Standardised,
    sizes: list[int],
    scorer: Callable[..., tuple[np.ndarray, Status]],
    deadline: Deadline,
    **options: Any,
) -> tuple[list[np.ndarray], Status]:
    """The support that AMP or BP finds at each size, and the status of the last, steadiest run."""
    starts: list[np.ndarray] = []
    status: Status = "ok"
    for k in sizes:
        scores, status = scorer(data, k, deadline=deadline, **options)
        starts.append(truncated_power(data.matrix, scores, k))
        if deadline.passed:
            return starts, "time-limit"
    return starts, status


def _has_irregular_noise(matrix: np.ndarray, block: np.ndarray, moments: Moments) -> bool:
    n, size = len(matrix), len(block)
    # A few rows that are filled with a low code make all the noisy ones seem raised.
    if n / 2 < size < n and not np.delete(varying_rows(matrix), block).any():
        return bool(varying_rows(matrix[np.ix_(block, block)]).any())
    # A block of two is a single entry, which may itself be the noise's tail.
    lift = (describe(matrix, block, moments)["amplitude"] or 0.0) if size > 2 else 0.0
    offset = moments[0] - lift * size * (size - 1) / max(n * (n - 1), 1)
    vectors = np.zeros((n, 2))
    vectors[:, 0] = vectors[block, 1] = 1
    return residual_noise(matrix, np.array([offset, lift]), vectors, moments)[1]
