"""The overlap gap: all near-optimal splits, and the Gibbs weight at each distance from the best."""

import math
from typing import Annotated

import numpy as np
import scipy

from hardphase._runtime.jit import kernel
from hardphase.core.charts import Chart, Curve, Span
from hardphase.core.problem import View
from hardphase.core.validation import Bounds, Natural, Positive, Rng
from hardphase.errors import InputError
from hardphase.problems.partition import theory
from hardphase.problems.partition.algorithms.exact import exact
from hardphase.problems.partition.model import NumberPartitioning
from hardphase.problems.partition.search import MACHINE_BITS
from hardphase.problems.partition.weights import as_weights, magnitudes

SIZE_LIMIT = 40
SOLUTION_LIMIT = 30_000
#: A term smaller by a factor e^60 is lost in a double, even 2^20 times over.
_NEGLIGIBLE = 60.0


def splits_within(numbers: list[int], radius: int) -> tuple[np.ndarray, np.ndarray]:
    """Every split of difference at most `radius` that adds the last number, the best first.

    Returns the differences, and masks whose bit i says that number i is subtracted.
    """
    middle = len(numbers) // 2
    left = _signed_sums(numbers[:middle])
    right = -(_signed_sums(numbers[middle:-1]) + numbers[-1])
    left_order, right_order = left.argsort(), right.argsort()
    left, right = left[left_order], right[right_order]
    begins = left.searchsorted(right - radius)
    counts = left.searchsorted(right + radius, side="right") - begins
    if counts.sum() > SOLUTION_LIMIT:
        raise InputError(
            f"There are {counts.sum():,} solutions at this level, and the limit is "
            f"{SOLUTION_LIMIT:,}. Raise epsilon, or use more bits."
        )
    rows = np.repeat(np.arange(len(right)), counts)
    columns = np.arange(len(rows)) + np.repeat(begins - np.cumsum(counts) + counts, counts)
    differences = np.abs(left[columns] - right[rows])
    masks = left_order[columns] | right_order[rows] << middle
    order = np.lexsort([masks, differences])
    return differences[order], masks[order]


def pairs_by_distance(masks: np.ndarray, n: int) -> np.ndarray:
    """How many pairs lie at each distance from 1 to n / 2, a split and its mirror being one."""
    counts = np.zeros(n + 1, np.int64)
    for row in range(1, len(masks)):
        counts += np.bincount(np.bitwise_count(masks[:row] ^ masks[row]), minlength=n + 1)
    distances = np.arange(1, n // 2 + 1)
    return counts[distances] + counts[n - distances] * (2 * distances < n)


@kernel
def _log_weight_below(upper: np.ndarray, lower: np.ndarray, beta: float) -> float:
    """log of the sum of exp(-beta (u - l)) over the pairs with l <= u, both lists rising."""
    passed, behind, peak, total = 0, 0.0, -np.inf, 0.0
    for value in upper:
        while passed < len(lower) and lower[passed] <= value:
            # `behind` is the weight of all the passed values, seen from the last of them.
            decay = beta * (lower[passed] - lower[passed - 1]) if passed else np.inf
            behind = 1.0 + (behind * math.exp(-decay) if decay < _NEGLIGIBLE else 0.0)
            passed += 1
        if passed:
            exponent = -beta * (value - lower[passed - 1])
            if exponent > peak:
                total, peak = total * math.exp(peak - exponent), exponent
            if exponent > peak - _NEGLIGIBLE:
                total += behind * math.exp(exponent - peak)
    return peak + math.log(total) if total else -np.inf


def log_weights_by_distance(signed: list[int], beta: float) -> np.ndarray:
    """log of the sum of exp(-beta |sum|) over the ways to flip k = 0, ..., n of the numbers.

    All 2^n terms count, in about n 2^(n/2) steps.
    """
    n, groups = len(signed), []
    for half in (signed[: n // 2], [-number for number in signed[n // 2 :]]):
        sums = _signed_sums(half)
        flips = np.bitwise_count(np.arange(len(sums)))
        groups.append([np.sort(sums[flips == count]) for count in range(len(half) + 1)])
    logs = np.full(n + 1, -np.inf)
    for left_flips, left in enumerate(groups[0]):
        for right_flips, right in enumerate(groups[1]):
            # Shifting by one makes the second sum run over strictly positive gaps only.
            both = _log_weight_below(left, right, beta), _log_weight_below(right - 1, left, beta)
            distance = left_flips + right_flips
            logs[distance] = np.logaddexp(logs[distance], np.logaddexp(both[0], both[1] - beta))
    return logs


def overlap_gap(
    model: NumberPartitioning,
    *,
    epsilon: Annotated[float, Bounds(above=0.5, at_most=1)] = 0.75,
    beta: Annotated[Positive, Bounds(at_most=1e100)] | None = None,
    listed: Natural = 5,
    rng: Rng = None,
) -> View:
    """All splits of energy at most 2^(-epsilon n), their overlaps, and the well around the best.

    The energy is the difference over sqrt(n), for numbers of mean square 1. The Gibbs measure, at
    `beta` = n 2^(epsilon n) unless given, is exact. Its three regions are the optimum, the splits
    whose overlap with it lies in the forbidden band [rho, 1), and the far ones with an overlap
    between -rho and rho (@gamarnik2023). The best `listed` solutions are spelled out.

    Their log weights are `log_gibbs_optimum`, `log_gibbs_band` and `log_gibbs_far`.
    """
    n = model.n
    if not 4 <= n <= SIZE_LIMIT:
        raise InputError(f"Listing every solution needs n from 4 to {SIZE_LIMIT}, not {n:,}.")
    weights = as_weights(model.sample(rng).data)
    sizes = list(magnitudes(weights.limbs))
    shift = max(sum(sizes).bit_length() - MACHINE_BITS, 0)
    numbers = [size >> shift for size in sizes]
    energy_of_unit = float(weights.unit) * 2 ** (shift - model.log2_scale) / math.sqrt(n)
    level, rho = 2 ** (-epsilon * n), theory.forbidden_overlap(epsilon)
    beta = n / level if beta is None else beta

    differences, masks = splits_within(numbers, int(level / energy_of_unit))
    signs = (1 - 2 * (masks[:listed, None] >> np.arange(n) & 1)) * weights.orientation
    pairs, overlaps = pairs_by_distance(masks, n), 1 - 2 * np.arange(n + 1) / n
    band = (overlaps >= rho) & (overlaps > 0) & (overlaps < 1)
    best = [int(sign) * number for sign, number in zip(exact(numbers).answer, numbers, strict=True)]
    logs = log_weights_by_distance(best, beta * energy_of_unit)
    logs -= scipy.special.logsumexp(logs)
    far = ~(band | band[::-1]) & (np.abs(overlaps) < 1)
    regions = {"far": logs[far], "band": logs[band], "optimum": logs[:1]}
    log_gibbs = {name: float(np.logaddexp.reduce(part)) for name, part in regions.items()}
    seen = overlaps[1 : n // 2 + 1][pairs > 0]
    quantities = {
        "energy_level": level,
        "least_energy": abs(sum(best)) * energy_of_unit,
        "solutions": len(masks),
        "forbidden_overlap": rho,
        "largest_overlap": float(seen.max()) if len(seen) else None,
        "pairs_in_band": int(pairs[band[1 : n // 2 + 1]].sum()),
        "expected_pairs_in_band": theory.expected_pairs(n, epsilon)[band[1 : n // 2 + 1]].sum(),
        "beta": beta,
        **{f"log_gibbs_{name}": value for name, value in log_gibbs.items()},
        "well_depth": min(log_gibbs["far"], log_gibbs["optimum"]) - log_gibbs["band"],
        "best_solutions": [
            {"signs": "".join("+" if sign > 0 else "-" for sign in row), "energy": energy}
            for row, energy in zip(signs, (differences * energy_of_unit).tolist(), strict=False)
        ],
    }
    return View(quantities, _charts(n, epsilon, rho, pairs, logs))


def _charts(n: int, epsilon: float, rho: float, pairs: np.ndarray, logs: np.ndarray) -> list[Chart]:
    overlaps, band = 1 - 2 * np.arange(n // 2 + 1) / n, Span(rho, 1, "forbidden")
    found = Curve(overlaps[1:][pairs > 0], pairs[pairs > 0], "all pairs of solutions", "points")
    expected = Curve(overlaps[1:], theory.expected_pairs(n, epsilon), "first moment", "dashed")
    barrier = Curve(overlaps, 1 - logs[: n // 2 + 1], style="line-points")
    title = rf"Solutions of energy at most $2^{{-{epsilon:g}\,n}}$, $n = {n}$"
    return [
        Chart(title, "overlap", "pairs", [band, expected, found], log_y=True),
        Chart(
            "The well around the optimum",
            "overlap with the optimum",
            r"$1 - \log$ Gibbs weight",
            [band, barrier],
            log_y=True,
        ),
    ]


def _signed_sums(numbers: list[int]) -> np.ndarray:
    """All 2^n signed sums. Number i is subtracted in those whose index has bit i set."""
    sums = np.array([sum(numbers)], np.int64)
    for number in numbers:
        sums = np.concatenate([sums, sums - 2 * number])
    return sums
