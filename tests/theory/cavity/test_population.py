import numpy as np
import pytest
import scipy

from hardphase.errors import InputError
from hardphase.methods.factor_graphs.degrees import regular
from hardphase.methods.factor_graphs.factor import Factor
from hardphase.theory.cavity.estimate import Measurement, controlled_mean
from hardphase.theory.cavity.population import Population
from hardphase.theory.cavity.population_kernels import alias_table
from hardphase.theory.cavity.transitions import kesten_stigum, transitions

PARITY = Factor.from_table(np.indices((2, 2, 2)).sum(axis=0) % 2, signed=True)


def settled(factor, degree, steps=30):
    population = Population(factor, 4096, revealed=1.0)
    history = [(population.step(degree).value, population.information) for _ in range(2 * steps)]
    return np.mean(history[steps:], axis=0)


def test_the_alias_table_holds_each_weight(rng):
    weights = rng.exponential(size=200) ** 3 * (rng.random(200) < 0.8)
    bars, own, other = alias_table(weights, np.arange(200)).T
    held = np.bincount(own, bars / 2**32, 200) + np.bincount(other, 1 - bars / 2**32, 200)
    assert held / 200 == pytest.approx(weights / weights.sum(), abs=1e-9)


def test_controls_take_their_noise_out_of_a_mean(rng):
    controls = rng.standard_normal((2, 400))
    values = 3 + np.array([5, -2]) @ controls + 0.01 * rng.standard_normal(400)
    assert controlled_mean(values, controls) == pytest.approx(3, abs=0.002)
    assert controlled_mean(values, 0 * controls) == pytest.approx(values.mean())


def test_parity_checks_have_the_erasure_fixed_point():
    degree = 2.9
    known = scipy.optimize.brentq(lambda x: 1 - np.exp(-degree * x * x) - x, 0.75, 1)
    entropy = np.log(2) * (degree * known**2 - 2 / 3 * degree * known**3 - known)
    assert settled(PARITY, degree) == pytest.approx([entropy, known], abs=0.006)


def test_a_large_degree_gives_the_gaussian_channel(rng):
    groups, snr, eta = 6, 1.3, 1e-3
    noise, overlap = rng.standard_normal((20000, groups)), 1.0
    for _ in range(25):
        precision = snr * groups * overlap
        beliefs = scipy.special.softmax(precision**0.5 * noise + precision * np.eye(groups)[0], 1)
        overlap = (groups * (beliefs**2).sum(axis=1).mean() - 1) / (groups - 1)
    information = 1 - scipy.special.entr(beliefs).sum(axis=1).mean() / np.log(groups)
    factor = Factor.potts(groups, 1 + (groups - 1) * eta, 1 - eta)
    assert settled(factor, snr / eta**2)[1] == pytest.approx(information, abs=0.015)


def test_first_order_transitions_match_the_closed_form():
    found = transitions(PARITY, size=4096, most=80)
    assert found.spinodal.value == pytest.approx(3 * 0.818469, abs=2 * found.spinodal.error)
    assert found.condensation.value == pytest.approx(3 * 0.917935, abs=2 * found.condensation.error)
    assert found.spinodal.error < 0.03
    assert found.kesten_stigum.value == np.inf


def test_a_continuous_transition_is_at_the_instability():
    found = transitions(Factor.potts(3, 0), size=2048, most=40)
    assert [estimate.value for estimate in found] == pytest.approx([4, 4, 4])


def test_the_instability_counts_the_other_edges_of_a_regular_graph():
    assert kesten_stigum(Factor.potts(4, 0), regular).value == pytest.approx(10)


def test_an_estimate_outside_its_bounds_admits_it():
    assert Measurement(1.0, 0.2).within(0.9, 5) == pytest.approx((1.05, 0.15))
    assert Measurement(1.0, 0.1).within(2, 5) == pytest.approx((2, 1.1))


def test_a_biased_table_is_refused():
    with pytest.raises(InputError, match="equally likely"):
        transitions(Factor.from_table([[1, 1], [1, 0]]))
