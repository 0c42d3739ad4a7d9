"""A random constraint problem's thresholds, and the phase of its search problem."""

import functools
import itertools
import math
from collections.abc import Callable, Mapping

import scipy

from hardphase.core.charts import Chart, Layer, Rule, Span
from hardphase.core.thresholds import Threshold, Verdict
from hardphase.methods.factor_graphs.degrees import DegreeLaw, poisson
from hardphase.methods.factor_graphs.factor import Factor
from hardphase.theory.cavity import surveys
from hardphase.theory.cavity.estimate import MOST_STEPS, Measurement
from hardphase.theory.cavity.transitions import transitions

#: The relative error that is aimed for. Plain messages add noise, and with them it is doubled.
_PRECISION = 0.0015
#: That a run may compute in order to reach it.
_MOST_MESSAGES = 15 * 10**6
_MEASURED = "The cavity method (@montanari2008), by population dynamics"
_SURVEYS = "Survey propagation (@mezard2002), by population dynamics"


def threshold(
    parameter: str, name: str, found: Measurement, source: str, proved: bool = False
) -> Threshold:
    """A threshold in the density of constraints, above which things are harder, if not for BP."""
    kind = "statistical" if name == "satisfiability" else "static"
    return Threshold(
        parameter, found.value, kind, "theorem" if proved else "conjecture", source,
        easy_above=name == "kesten-stigum", error=found.error,
    )  # fmt: skip


@functools.lru_cache(maxsize=64)
def measured_thresholds(
    factor: Factor, parameter: str, unit: int, degrees: DegreeLaw = poisson
) -> Mapping[str, Threshold]:
    """The transitions and, where surveys apply, satisfiability, as mean degrees over `unit`."""
    at, scale = functools.partial(threshold, parameter), 1 / unit
    # A member's cost and its precision rise with the values. Few messages of a wide factor matter.
    size = 2 ** min(max(12 + factor.width, 16), 18) // max(factor.values, 8)
    most = min(max(_MOST_MESSAGES // (size * (factor.width - 1)), 40), MOST_STEPS)
    precision = _PRECISION * (1 if factor.balanced else 2)
    spinodal, condensation, instability = transitions(factor, degrees, size, precision, most)
    found = {
        "clustering": at("clustering", spinodal.scaled(scale), _MEASURED),
        "condensation": at("condensation", condensation.scaled(scale), _MEASURED),
    }
    if surveys.applies(factor) and (
        zero := surveys.satisfiability(factor, degrees, size, precision / 2, most)
    ):
        found["satisfiability"] = at("satisfiability", zero.scaled(scale), _SURVEYS)
    source = _MEASURED if instability.error else "The instability of uniform messages"
    return found | {"kesten-stigum": at("kesten-stigum", instability.scaled(scale), source)}


def core_degree(others: int) -> float:
    """The least d at which x = (1 - exp(-d x))^others has a positive root.

    That is where frozen variables appear, if each needs `others` independent supports.
    """
    if others == 1:
        return 1.0
    root = scipy.optimize.brentq(
        lambda x: math.expm1(x) - others * x, 1e-3, 2 + 2 * math.log(others), xtol=1e-14
    )
    return float(root / (-math.expm1(-root)) ** others)


def search_verdict(known: Mapping[str, Threshold], density: float, planted: bool) -> Verdict:
    """How hard it is to find a solution.

    It is easy until the solutions cluster, and thought hard once they freeze. A planted instance
    always has a solution, which BP finds above the Kesten-Stigum threshold.
    """

    def side(name: str) -> int:
        if (mark := known.get(name)) is None or mark.why_silent(density):
            return 0
        return 1 if density > mark.value else -1

    if side("satisfiability") > 0 and not planted:
        return Verdict("impossible")
    if side("clustering") < 0 or (planted and side("kesten-stigum") > 0):
        return Verdict("easy")
    frozen = max(side("freezing"), side("satisfiability")) > 0
    for name in [
        "kesten-stigum" if planted else "satisfiability",
        *([] if frozen else ["clustering"]),
    ]:
        if name not in known:
            return Verdict("undetermined", reason=f"no {name} threshold is known")
        if not side(name):
            why = known[name].why_silent(density)
            return Verdict("undetermined", reason=f"the {name} threshold {why}")
    if frozen:
        return Verdict("hard")
    reason = "the solutions cluster but are not frozen, and good solvers reach part of this range"
    return Verdict("undetermined", reason=reason)


def phase_chart(
    known: Mapping[str, Threshold], verdict: Callable[[float], Verdict], density: float, label: str
) -> Chart:
    """The phases and thresholds along the density of constraints."""
    marks = {name: each.value for name, each in known.items() if math.isfinite(each.value)}
    cuts = sorted({0.7 * min(density, *marks.values()), *marks.values()})
    cuts.append(1.1 * max(density, cuts[-1]))
    spans = (Span(a, b, verdict((a + b) / 2).phase) for a, b in itertools.pairwise(cuts))
    layers: list[Layer] = [span for span in spans if span.label != "undetermined"]
    layers += [Rule(value, name) for name, value in (marks | {"this model": density}).items()]
    return Chart("Thresholds", label, "", layers, x_limits=(cuts[0], cuts[-1]))
