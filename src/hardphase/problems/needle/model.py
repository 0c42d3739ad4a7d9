"""One raised coordinate among 2^n, where recovery goes from nothing to all at one snr."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from hardphase.core.charts import Chart, Curve, Layer, Rule
from hardphase.core.model import Model, parameter
from hardphase.core.results import Instance, Result, as_subset, as_values
from hardphase.core.thresholds import Threshold
from hardphase.core.validation import Bounds
from hardphase.errors import InputError
from hardphase.methods.ensembles.goe import standard_normals
from hardphase.problems.needle import theory
from hardphase.theory.criteria import model_quantities
from hardphase.theory.lowdegree.norms import Degree
from hardphase.theory.overlap.additive import additive_model
from hardphase.theory.overlap.laws import Atoms


class Needle(Model):
    """Y = sqrt(snr n) e_s + Z in dimension 2^n, with s uniform and Z standard normal."""

    n: Annotated[int, Bounds(at_least=1, at_most=1000)] = parameter(
        "The haystack has 2^n coordinates.", symbol="$n$"
    )
    snr: Annotated[float, Bounds(at_least=0, at_most=1e6)] = parameter(
        "The needle's squared height over n.", symbol="snr"
    )

    def memory(self, lazy: bool = False) -> float:
        return 4.0 * 2**self.n

    def draw(self, rng: np.random.Generator) -> Instance:
        values, place = self.draw_null(rng).data, rng.integers(2**self.n, size=1)
        values[place] += math.sqrt(self.snr * self.n)
        return Instance(values, place)

    def draw_null(self, rng: np.random.Generator) -> Instance:
        return Instance(standard_normals((2**self.n,), rng))

    @staticmethod
    def rounding(data: Any, scores: np.ndarray) -> np.ndarray:
        return np.array([np.argmax(as_values(scores, len(data)))])

    def measure(self, instance: Instance, result: Result) -> dict[str, float]:
        chosen = as_subset(np.atleast_1d(result.by_position), 2**self.n)
        exact = compare(chosen, instance.truth)["exact"]
        if "posterior" not in result.details:
            return {"exact": exact, "squared_error": 2 - 2 * exact}
        estimate = as_values(result.details["posterior"], 2**self.n)
        error = estimate @ estimate - 2 * estimate[instance.truth].sum() + 1
        return {"exact": exact, "squared_error": max(error, 0.0)}

    def thresholds(self) -> dict[str, Threshold]:
        scopes = {
            "statistical": "to recover as n grows",
            "computational": "in one pass over the 2^n coordinates",
        }
        return {
            kind: Threshold("snr", theory.THRESHOLD, kind, "theorem", "@miolane2018", scope)
            for kind, scope in scopes.items()
        }

    def quantities(self, poly_degree: Degree | None = None) -> dict[str, Any]:
        free_energy, mmse = theory.free_energy_and_mmse(self.n, self.snr)
        log_weights = np.array([math.log1p(-(2.0**-self.n)), -self.n * math.log(2)])
        same_place = Atoms(np.array([0.0, 1.0]), log_weights)
        model = additive_model(overlap=same_place, amplitude=math.sqrt(self.snr * self.n))
        return {
            "free_energy": free_energy,
            "limiting_free_energy": theory.limiting_free_energy(self.snr),
            "mutual_information": self.snr / 2 - free_energy,
            "mmse": mmse,
            "best_recovery_rate": theory.chance_of_largest(self.n, self.snr),
        } | model_quantities(model, poly_degree)

    def predictions(self) -> dict[str, dict[str, float]]:
        rate = theory.chance_of_largest(self.n, self.snr)
        mmse = theory.free_energy_and_mmse(self.n, self.snr)[1]
        return {"optimal": {"exact": rate, "squared_error": mmse}}

    def charts(self) -> list[Chart]:
        end, edge = max(3.0, 1.2 * self.snr), theory.THRESHOLD
        near = edge + np.linspace(-4, 4, 9) / math.sqrt(self.n)
        grid = np.union1d(np.linspace(0, end, 25), near[(near > 0) & (near < end)])
        energies, errors = np.transpose([theory.free_energy_and_mmse(self.n, snr) for snr in grid])
        label, here = f"n = {self.n}", Rule(self.snr, f"snr = {self.snr:.3g}")
        limit = Curve([0, edge, end], [0, 0, theory.limiting_free_energy(end)], "limit", "dashed")
        step = Curve([0, edge, edge, end], [1, 1, 0, 0], "limit", "dashed")
        first: list[Layer] = [Curve(grid, energies, label), limit, here]
        second: list[Layer] = [Curve(grid, errors, label), step, here]
        return [
            Chart("Free energy", "snr", "$F_n$", first),
            Chart("All or nothing", "snr", "MMSE", second),
        ]


def compare(answer: ArrayLike, truth: ArrayLike) -> dict[str, float]:
    """Whether the one coordinate that an answer names is the needle."""
    if np.size(answer) != 1:
        raise InputError("The answer must be one row number, or hp.Scores(values).")
    return {"exact": float(np.array_equal(np.ravel(answer), np.ravel(truth)))}
