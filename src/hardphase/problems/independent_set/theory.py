"""The density of the largest independent set of a sparse random graph, and of greedy's."""

import functools
import math

import numpy as np
import scipy

from hardphase.theory.cavity.estimate import Measurement, controlled_mean, mean_of
from hardphase.theory.cavity.terms import Terms

entr = scipy.special.entr


def first_moment_density(degree: float, regular: bool) -> float:
    """The density a at which the expected number of independent sets falls below 1.

    Its logarithm per vertex is -a log a + (d - 1) (1 - a) log(1 - a) - (d / 2) (1 - 2a) log(1 - 2a)
    on regular graphs, and H(a) + (d / 2) log(1 - a^2) on G(n, m).
    """

    def entropy(a: float) -> float:
        if regular:
            return entr(a) - (degree - 1) * entr(1 - a) + degree / 2 * entr(1 - 2 * a)
        return entr(a) + entr(1 - a) + degree / 2 * math.log1p(-a * a)

    most = 1 - 1e-12 if not (regular and degree) else 0.5
    if degree == 0 or entropy(most) > -1e-12:
        return round(most, 9)
    return scipy.optimize.brentq(entropy, 0.1 / (degree + 1), most, xtol=1e-14)


def greedy_density(degree: float, regular: bool) -> float:
    """That of greedy in random order (@wormald1995)."""
    if not regular or degree == 0:
        return math.log1p(degree) / degree if degree else 1.0
    if degree in (1, 2):
        return 0.5 if degree == 1 else -math.expm1(-2) / 2
    return (1 - (degree - 1) ** (-2 / (degree - 2))) / 2


def is_solved_by_leaves(degree: float, regular: bool) -> bool:
    """Whether taking leaves removes nearly all of the graph (@karp1981), or it is only cycles."""
    return degree <= (2 if regular else math.e)


@functools.lru_cache(maxsize=1024)
def one_rsb_density(degree: float, regular: bool) -> Measurement:
    """The optimum as one step of replica symmetry breaking has it (@barbier2013).

    With the weight L for each member, a vertex is frozen inside with the chance
    p = L P / (1 + (L - 1) P), where P is the product of 1 - p over its other neighbours. The
    density is the least, over L, of
    (E log(1 + (L - 1) P) - (d / 2) E log(1 - (1 - 1 / L) p p')) / log L. That minimum is
    flat, so the regular graph's best L also serves where the degrees vary.
    """
    if is_solved_by_leaves(degree, regular):
        w = float(scipy.special.lambertw(degree).real)
        return Measurement(1.0 if not degree else 0.5 if regular else (2 + w) * w / (2 * degree))
    bounds = 0.1, 12 + 2 * math.log(degree)
    found = scipy.optimize.minimize_scalar(_on_regular, bounds=bounds, args=(degree,))
    return Measurement(float(found.fun)) if regular else _on_poisson(found.x, degree, 200)


def _frozen(log_product: np.ndarray | float, y: float) -> np.ndarray:
    """p, for y = log L."""
    return np.exp(y + log_product) / (1 + math.expm1(y) * np.exp(log_product))


def _on_regular(y: float, degree: float) -> float:
    p = scipy.optimize.brentq(
        lambda p: p - _frozen((degree - 1) * math.log1p(-p), y), 0, 1 - 1e-15, xtol=1e-15
    )
    site = math.log1p(math.expm1(y) * (1 - p) ** degree)
    return (site - degree / 2 * math.log1p(math.expm1(-y) * p * p)) / y


def _on_poisson(y: float, degree: float, steps: int, size: int = 2**13) -> Measurement:
    """By population dynamics. Whole updates would oscillate, so a step renews a part."""
    rng, parts = np.random.default_rng(0), math.ceil(2 + y)
    pool, values = np.full(size, math.log(degree) / degree), np.empty(10 * parts + steps)
    for step in range(len(values)):
        logs = np.log(np.maximum(1 - pool, 1e-12))
        sums = Terms(logs[:, None, None], np.ones((size, 1)), rng).poisson_sums(degree, size)
        sums = sums.ravel().astype(float)
        surplus, pairs = sums - degree * logs.mean(), pool * rng.permutation(pool)
        site = controlled_mean(np.log1p(math.expm1(y) * np.exp(sums)), surplus[None])
        edge = controlled_mean(np.log1p(math.expm1(-y) * pairs), pairs[None] - pool.mean() ** 2)
        values[step] = (site - degree / 2 * edge) / y
        renewed = rng.random(size) < 1 / parts
        pool = np.where(renewed, _frozen(rng.permutation(sums), y), pool)
    return mean_of(values[-steps:])
