"""Population dynamics: the law of BP's messages on an infinite random factor graph.

A solution is drawn from the Gibbs measure and revealed far away. Each member of the population
is an informed message, which has heard of it, beside the plain message, which has not. This is
the cavity method at Parisi parameter 1 (@mezard2006, @montanari2008). For a balanced factor the
plain message is uniform, and it is also the Bayes posterior of the planted model.

No true values are stored. By Bayes' rule, the messages that reach a variable of true value s are
those of the pool, drawn with the weight r(s) = informed(s) / plain(s). So even a finite pool is
an exact posterior, and no imbalance between the values can grow.
"""

from typing import NamedTuple

import numpy as np

from hardphase.errors import InputError
from hardphase.methods.ensembles.stream import new_stream
from hardphase.methods.factor_graphs.degrees import DegreeLaw, excess, poisson, stratified
from hardphase.methods.factor_graphs.factor import Factor
from hardphase.theory.cavity import population_kernels as kernels
from hardphase.theory.cavity.terms import Terms


class FreeEntropy(NamedTuple):
    """The Bethe free entropy per variable, informed less plain, and its derivative in log degree.

    It is the planted model's log-likelihood ratio, and minus the complexity of the clusters.
    """

    value: float
    slope: float


class Population:
    """Messages from variables to factors, of which a share starts with its true value revealed.

    Attributes:
        information: The mean divergence of the informed messages from the plain ones, as a share
            of the plain ones' entropy: 0 if they know nothing, and 1 if they know the solution.
    """

    def __init__(
        self, factor: Factor, size: int, revealed: float, degrees: DegreeLaw = poisson
    ) -> None:
        require_unbiased(factor)
        self._degrees, self._rng, self.size = degrees, np.random.default_rng(0), size
        self.factor, self.information = factor, revealed
        self._pool = np.full((size, factor.values, 1 if factor.balanced else 2), 1 / factor.values)
        self._pool[: round(revealed * size), :, 0] = np.arange(factor.values) == 0

    def step(self, mean_degree: float) -> FreeEntropy:
        """Replace every member by a BP update, and measure the free entropy on the way.

        With k variables in a factor and d factors at a variable, that is
        d E[r log r] - E[KL(informed marginal, plain marginal)] - d (1 - 1 / k) E[z log z],
        where z is a factor's normalisation under informed messages over that under plain ones.
        """
        factor, stream = self.factor, new_stream(self._rng)
        ratios = self._likelihood_ratios(stream)
        logs = np.log(ratios)
        of_variable, of_cavity = kernels.edge_terms(self._pool, ratios, logs, stream)
        terms = Terms(logs, ratios[:, :, 0], self._rng)
        if self._degrees is poisson:
            self._pool, divergence, entropy = self._heard(
                terms.poisson_sums(mean_degree, self.size)
            )
            self.information = divergence / entropy
        else:
            pmf = self._degrees(mean_degree)
            self._pool, divergence, entropy = self._heard(terms.sums(excess(pmf), self.size))
            self.information = divergence / entropy
            divergence = self._heard(terms.sums(pmf, self.size))[1]
        if factor.symmetric and factor.values > 2:
            kernels.shuffle_values(self._pool, stream)
        slope = mean_degree * of_cavity / factor.width
        return FreeEntropy(mean_degree * (of_variable - of_cavity) - divergence + slope, slope)

    @property
    def accuracy(self) -> float:
        """The chance that an informed message's likeliest value is the true one."""
        return float(self._pool[:, :, 0].max(axis=1).mean())

    def _likelihood_ratios(self, stream: np.ndarray) -> np.ndarray:
        """Messages from factors: r in layer 0, beside any plain message."""
        factor, count = self.factor, self.size * (self.factor.width - 1)
        messages = kernels.factor_messages(
            self._pool, factor.background, factor.tuples, factor.excess, count, stream
        )
        messages = np.maximum(messages / factor.mean, kernels.TINY)
        if not factor.balanced:
            messages[:, :, 0] /= messages[:, :, 1]
        return messages

    def _heard(self, fields: np.ndarray) -> tuple[np.ndarray, float, float]:
        """The messages of variables whose true value is 0, their divergence and their entropy."""
        pool, (divergences, entropies) = np.empty(fields.shape), np.empty((2, len(fields)))
        kernels.normalise(fields, pool, divergences, entropies)
        if self.factor.balanced:
            return pool, float(divergences.mean()), float(entropies.mean())
        # The true value is drawn from the plain message, so 0 has that chance.
        pmf = pool[:, 0, 1] / pool[:, 0, 1].sum()
        kept = pool[stratified(pmf, self.size, self._rng)]
        return kept, float(pmf @ divergences), float(pmf @ entropies)


def require_unbiased(factor: Factor) -> None:
    """Refuse a factor under which some value is commoner than another."""
    if not (factor.signed or factor.cyclic):
        raise InputError(
            "The cavity method here needs all values to be equally likely: give the factor random "
            "signs, or a table that stays the same when 1 is added to every value."
        )
