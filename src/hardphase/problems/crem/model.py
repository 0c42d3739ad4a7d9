"""The continuous random energy model."""

import functools
import math
from typing import Annotated, Any, Literal

import numpy as np

from hardphase.core.charts import Chart, Curve, Layer, Rule
from hardphase.core.model import Model, parameter
from hardphase.core.results import Instance, Result
from hardphase.core.thresholds import Threshold, Verdict
from hardphase.core.validation import Bounds, Converted, Parsed
from hardphase.errors import InputError
from hardphase.methods.ensembles.gaussian_tree import index_of
from hardphase.problems.crem import theory
from hardphase.problems.crem.covariance import Covariance, as_covariance
from hardphase.problems.crem.tilting import tilted_key
from hardphase.problems.crem.tree import EXACT_DEPTH, Beta, Depth, EnergyTree, as_tree
from hardphase.problems.crem.weights import distances

#: What a sampler says about its own draw, which a sweep passes on.
_TRUST = ("effective_sample_size", "predicted_effective_fraction")
_IN_KL, _IN_VARIATION = "to sample within a KL divergence of o(N)", "to sample in total variation"


class CREM(Model):
    """A binary tree of depth N with Gaussian edges, and the Gibbs measure on its leaves.

    X_v is the sum of the edges on the way to v, and two leaves that part at level n have the
    covariance N A(n / N). A leaf weighs exp(beta X_v), so a large X is good. An instance is a key
    from which any part of the tree is generated on demand.

    The theory gives the `free_energy`, and the `algorithmic_free_energy` that block sampling
    reaches, whose shortfall is `kl_per_level`. It also gives the `maximum` of X / N, the `x_star`
    that polynomial time reaches, and the critical values `beta_c`, `beta_G` and their minimum,
    `beta_1` = `beta_2`.
    """

    depth: Depth = parameter("Number of levels.", symbol="depth $N$")
    beta: Beta = parameter("Inverse temperature.", symbol=r"$\beta$")
    covariance: Annotated[Converted[Covariance, Any], Parsed(as_covariance)] = parameter(
        "The function A: brw, concave[:B], convex[:P], piecewise, rem, grem[:V/V/...], "
        "points:X=A/X=A/... or table:A/A/...; a final @R puts the share R at the root.",
        default="brw",
    )
    tilt: Annotated[int, Bounds(at_least=0, at_most=12)] = parameter(
        "Draw the subtree that a Gibbs sample enters after so many levels of a branching random "
        "walk above it.",
        default=0,
    )

    added_later = ("tilt",)

    def draw(self, rng: np.random.Generator) -> Instance:
        # Any program that reads the JSON file keeps 53 bits of a number.
        tree = EnergyTree(self.depth, self.beta, self.covariance, int(rng.integers(2**53)))
        if self.tilt:
            tree = as_tree(tree.to_dict() | {"key": tilted_key(tree, self.tilt, rng)})
        return Instance(tree)

    def memory(self, lazy: bool = False) -> float:
        return 64 * self.depth

    def measure(self, instance: Instance, result: Result) -> dict[str, float]:
        """The leaf's energy, and up to depth 22 whatever exact distances the result allows.

        They need `result.details["law"]`: the log chance of each leaf, or a function that gives it.
        """
        tree = as_tree(instance.data)
        leaf = tree.checked(result.by_position)
        if len(leaf) != tree.depth:
            raise InputError(f"A leaf has {tree.depth} bits, not {len(leaf)}.")
        metrics = {"energy": tree.height(leaf) / tree.depth}
        metrics |= {name: result.metrics[name] for name in _TRUST if name in result.metrics}
        if tree.depth > EXACT_DEPTH:
            return metrics
        log_gibbs, law = tree.log_gibbs(), result.details.get("law")
        if (law := law() if callable(law) else law) is not None:
            metrics = distances(law, log_gibbs) | metrics
        if "log_weight" in result.metrics:
            log_partition = tree.beta * tree.height(leaf) - log_gibbs[index_of(leaf)]
            shortfall = min(result.metrics["log_weight"] - log_partition, 0)
            metrics["total_variation_bound"] = abs(math.expm1(shortfall))
        return metrics | (result.details["chain"].mixing() if "chain" in result.details else {})

    def thresholds(self) -> dict[str, Threshold]:
        found = theory.transitions(self.covariance)
        # With a jump, these values are only the limits of those for ever steeper slopes.
        status: Literal["conjecture", "theorem"]
        status = "conjecture" if theory.has_jumps(self.covariance) else "theorem"
        in_beta = functools.partial(Threshold, "beta", easy_above=False)
        return {
            "statistical": in_beta(math.inf, "statistical", "theorem", "listing the leaves"),
            "computational": in_beta(found.beta_g, "computational", status, "@ho2023", _IN_KL),
            "condensation": in_beta(found.beta_c, "static", "theorem", "@bovier2004"),
            "sequential": in_beta(found.beta_1, "sequential", status, "@lee2024", _IN_VARIATION),
        }

    def verdict(self) -> Verdict:
        if not self.beta or self.thresholds()["sequential"].passed_by(self.beta):
            return Verdict("easy", _IN_VARIATION)
        return super().verdict()

    def quantities(self, poly_degree: int | None = None) -> dict[str, Any]:
        covariance, found = self.covariance, theory.transitions(self.covariance)
        true = theory.free_energy(covariance, self.beta)
        reached = theory.free_energy(covariance, self.beta, algorithmic=True)
        return {
            "beta_c": found.beta_c,
            "beta_G": found.beta_g,
            "beta_2": found.beta_2,
            "beta_1": found.beta_1,
            "free_energy": true,
            "algorithmic_free_energy": reached,
            "kl_per_level": max(true - reached, 0.0),
            "energy": theory.mean_energy(covariance, self.beta),
            "maximum": theory.maximum(covariance),
            "x_star": theory.maximum(covariance, algorithmic=True),
        }

    def predictions(self) -> dict[str, dict[str, float]]:
        sampled = {"energy": theory.mean_energy(self.covariance, self.beta, algorithmic=True)}
        optimised = {"energy": theory.maximum(self.covariance, algorithmic=True)}
        return {
            "optimal": {"energy": theory.mean_energy(self.covariance, self.beta)},
            "block": sampled,
            "block-greedy": optimised,
        }

    def charts(self) -> list[Chart]:
        covariance, found = self.covariance, theory.transitions(self.covariance)
        hull = Curve(*theory.concave_hull(covariance), "concave hull", "dashed")
        betas = np.linspace(0, max(2.5, 1.2 * self.beta), 126)
        energies: list[Layer] = [
            Curve(betas, [theory.free_energy(covariance, b) for b in betas], "true"),
            Curve(
                betas,
                [theory.free_energy(covariance, b, algorithmic=True) for b in betas],
                "algorithmic",
                "dashed",
            ),
        ]
        marks = {r"$\beta_c$": found.beta_c, r"$\beta_G$": found.beta_g, "this model": self.beta}
        energies += [Rule(value, label) for label, value in marks.items() if value <= betas[-1]]
        return [
            Chart("Covariance", "$x$", "$A(x)$", [Curve(*covariance.knots, "$A$"), hull]),
            Chart("Free energy", r"$\beta$", r"$\lim\, (\log Z) / N$", energies),
        ]
