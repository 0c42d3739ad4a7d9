"""Thresholds, and the verdict that they allow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from hardphase.core.bibliography import keys_in, spelled_out

Phase = Literal["impossible", "hard", "easy", "undetermined"]


@dataclass(frozen=True)
class Threshold:
    """The value of a model's parameter at which something becomes possible.

    Attributes:
        kind: `statistical`, `computational`, the name of the algorithm that it belongs to, or
            another word (`static`) for a transition of the model itself.
        status: A `scaling` is known only up to constants and logarithms.
        source: Where it comes from. Each `@key` of the bibliography is spelled out, and is
            listed in `cites`.
        scope: What it speaks of, as words that can follow a phase: "in nearly linear time".
        asymptotic: It is a limit of large sizes, not a statement about this one.
        easy_above: Whether larger values of the parameter are the easier ones.
        regime: The condition under which it holds, such as "groups much fewer than sqrt(n)".
        in_regime: Whether this model meets that condition. If not, it gives no verdict.
        error: How far an estimated `value` may be off, about two standard errors. Within that
            distance it gives no verdict.
    """

    parameter: str
    value: float
    kind: str
    status: Literal["theorem", "conjecture", "scaling"]
    source: str
    scope: str = ""
    asymptotic: bool = True
    easy_above: bool = True
    regime: str = ""
    in_regime: bool = True
    error: float = 0.0
    cites: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "cites", (*self.cites, *keys_in(self.source)))
        object.__setattr__(self, "source", spelled_out(self.source))
        object.__setattr__(self, "in_regime", bool(self.in_regime))

    def passed_by(self, value: float) -> bool:
        """Whether `value` lies strictly on the easy side."""
        return bool(value > self.value if self.easy_above else value < self.value)

    def why_silent(self, value: float) -> str:
        """Why this threshold says nothing about `value`; empty if it does say something."""
        if not self.in_regime:
            return f"holds only for {self.regime}"
        if self.status == "scaling":
            return "is known only up to constants and logarithms"
        if abs(value - self.value) < self.error:
            return f"is {self.value:.4g} +- {self.error:.2g} in {self.parameter}, too near to tell"
        return ""


@dataclass(frozen=True)
class Verdict:
    """A phase with its scope or, where it is undetermined, the reason. `str` gives it in words."""

    phase: Phase
    scope: str = ""
    reason: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.phase, self.scope, self.reason and f"({self.reason})"]))


def verdict_of(thresholds: Mapping[str, Threshold], parameters: Mapping[str, float]) -> Verdict:
    """What the thresholds named `statistical` and `computational` say of these parameters."""
    passed, reasons = {}, []
    for name in ("statistical", "computational"):
        if (threshold := thresholds.get(name)) is None:
            reasons.append(f"no {name} threshold is known")
        elif why := threshold.why_silent(parameters[threshold.parameter]):
            reasons.append(f"the {name} threshold {why}")
        else:
            passed[name] = threshold.passed_by(parameters[threshold.parameter])
    match passed.get("statistical"), passed.get("computational"):
        # A limit of large sizes yields to algorithms that work, or may work, at this size.
        case False, _ if thresholds["statistical"].asymptotic and _may_be_easy(
            thresholds.get("computational"), parameters
        ):
            return Verdict("undetermined", reason="the two thresholds cross at this size")
        case False, _:
            return Verdict("impossible", thresholds["statistical"].scope)
        case _, True:
            return Verdict("easy", thresholds["computational"].scope)
        case True, False:
            return Verdict("hard", thresholds["computational"].scope)
    return Verdict("undetermined", reason="; ".join(reasons))


def _may_be_easy(threshold: Threshold | None, parameters: Mapping[str, float]) -> bool:
    """Whether a threshold that holds here is passed, or is within its error of that."""
    if threshold is None or not threshold.in_regime or threshold.status == "scaling":
        return False
    value = parameters[threshold.parameter]
    return threshold.passed_by(value) or abs(value - threshold.value) < threshold.error
