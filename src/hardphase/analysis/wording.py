"""The sentences that are the same for every problem."""

from typing import TYPE_CHECKING

import numpy as np

from hardphase.core.problem import Problem
from hardphase.core.results import Detection, Status
from hardphase.data.notes import counted

if TYPE_CHECKING:
    from hardphase.study.power import PowerAnalysis

#: A smaller p-value says more about a formula's tail than about the data.
SMALLEST_SHOWN = 1e-6
#: Answers count as stable, and as fairly stable, from these agreements.
STABLE, FAIRLY_STABLE = 0.9, 0.7

ENDINGS: dict[Status, str] = {
    "time-limit": "The search was stopped by its time limit, so a better answer may exist.",
    "not-converged": "The search had not settled when it ended, so treat its answer with care.",
    "diverged": "The search diverged, so its answer cannot be relied on.",
}


def p_text(p_value: float) -> str:
    """`p = 0.012`, or `p < 0.000001`."""
    if p_value < SMALLEST_SHOWN:
        return f"p < {SMALLEST_SHOWN:f}"
    return f"p = {np.format_float_positional(p_value, 2, fractional=False, trim='-')}"


def p_origin(found: Detection) -> str:
    """How the p-value was made."""
    sets = counted(found.draws, "simulated data set")
    if found.method == "simulated":
        floor = found.p_value <= 1 / (found.draws + 1)
        least = " None went as far as the data, so more draws could lower p." * floor
        return f"It comes from {sets}.{least}"
    return {
        "exact": "It comes from a formula.",
        "bound": "It is an upper bound, so the true chance may be smaller.",
        "extrapolated": f"It is extrapolated from {sets}.",
    }[found.method]


def null_text(problem: Problem, found: Detection) -> str:
    """What the test's null keeps."""
    known = problem.tests[found.test].nulls if found.test in problem.tests else {}
    return known[found.null].about if found.null in known else found.null


def stability_text(stability: float) -> str:
    """What an agreement over seeds means."""
    if stability >= STABLE:
        return "The answer is stable."
    if stability >= FAIRLY_STABLE:
        return "The outline of the answer is stable, but its details change with the seed."
    return "The answer changes with the seed. Do not rely on its details."


def power_text(power: "PowerAnalysis | str", problem: Problem) -> str:
    """What could have been found."""
    assert problem.reporter is not None
    assert problem.planting is not None
    planted, whole = problem.reporter.planted, problem.planting.whole
    if isinstance(power, str):
        return (
            f"A weak signal could have been missed; how weak was not worked out. {power} "
            "The option --power-time allows more time."
        )
    weakest = power.weakest
    if weakest.estimate is None:
        signal = planted.format("x")
        return f"We planted {signal} in noise like this data, for a range of x. {weakest.remark}"
    strength, low, high = (f"{x:.2g}" if x < 10 and not whole else f"{x:,.0f}" for x in
                           (weakest.estimate, weakest.low or 0, weakest.high or 0))  # fmt: skip
    return (
        "What could have been found? Planted in noise like this data, the following is detected "
        f"{power.power:.0%} of the time: {planted.format(strength)}. The 95% interval of that "
        f"figure is {low} to {high}, from {weakest.trials} trials. Anything weaker may well have "
        "been missed."
    )


def other_nulls(problem: Problem, found: Detection) -> list[tuple[str, float]]:
    """What each null that was tested beside the default keeps, and its p-value."""
    beside = problem.tests[found.test].beside if found.test in problem.tests else ()
    return [
        (problem.tests[test].nulls[null].about, found.details[f"{null}_p_value"])
        for test, null in beside
        if f"{null}_p_value" in found.details
    ]
