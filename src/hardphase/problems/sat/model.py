"""Random k-SAT."""

import math
from typing import Annotated, Any

import numpy as np

from hardphase.core.charts import Chart
from hardphase.core.model import parameter
from hardphase.core.results import Instance
from hardphase.core.thresholds import Threshold, Verdict
from hardphase.core.validation import Bounds, NonNegative
from hardphase.data.formula import as_literals
from hardphase.methods.factor_graphs import formulas
from hardphase.problems.sat import planting, theory
from hardphase.theory.cavity.phases import phase_chart, search_verdict


class RandomSAT(formulas.FormulaModel):
    """Random k-SAT: round(ratio n) clauses, each on k distinct variables with fair signs.

    A planted formula holds only clauses that a hidden assignment satisfies, reweighted so that
    the counts of literals do not give it away. The null is the random formula.

    A planted clause with t true literals has the weight w^t, with (1 - w) (1 + w)^(k - 1) = 1.
    """

    ratio: NonNegative = parameter("Clauses per variable.", symbol=r"clauses per variable $\alpha$")
    width: Annotated[int, Bounds(at_least=2, at_most=40)] = parameter(
        "Literals in a clause, k.", default=3, symbol="width $k$"
    )

    def draw(self, rng: np.random.Generator) -> Instance:
        if not self.planted:
            return self.draw_null(rng)
        truth, law = rng.integers(2, size=self.n, dtype=bool), planting.true_literal_law(self.width)
        counts = rng.choice(len(law), round(self.ratio * self.n), p=law)
        true = rng.permuted(np.arange(self.width) < counts[:, None], axis=1)
        formula = formulas.random_formula(self.n, true, truth, rng, parity=False)
        return Instance(formula, as_literals(truth))

    def draw_null(self, rng: np.random.Generator) -> Instance:
        signs = rng.integers(2, size=(round(self.ratio * self.n), self.width), dtype=bool)
        return Instance(formulas.random_formula(self.n, signs, np.ones(self.n, bool), rng, False))

    def thresholds(self) -> dict[str, Threshold]:
        return theory.thresholds(self.width, self.planted)

    def verdict(self) -> Verdict:
        if self.width == 2 and self.planted:
            return Verdict("easy")
        # Propagating unit clauses, with random choices between them, works up to this ratio.
        if self.ratio < 2**self.width / self.width and self.width > 2:
            return Verdict("easy")
        return search_verdict(self.thresholds(), self.ratio, self.planted)

    def quantities(self, poly_degree: int | None = None) -> dict[str, Any]:
        bound = theory.first_moment_ratio(self.width)
        return {
            "clauses": round(self.ratio * self.n),
            "first_moment_ratio": bound,
            "annealed_entropy": math.log(2) * (1 - self.ratio / bound),
        }

    def charts(self) -> list[Chart]:
        def verdict(ratio: float) -> Verdict:
            return self.replace(ratio=ratio).verdict()

        return [phase_chart(self.thresholds(), verdict, self.ratio, "clauses per variable")]
