import itertools

import numpy as np
import pandas as pd
import pytest

import hardphase as hp
from hardphase.problems.wishart import theory
from hardphase.problems.wishart.planting import plant


def factor_table(n, dim, factors, rng):
    """Heavy-tailed noise of a different size in each column, on a different scale again."""
    noise = rng.standard_t(5, (n, dim)) * rng.lognormal(sigma=0.3, size=dim)
    signal = rng.standard_normal((n, factors)) @ rng.standard_normal((factors, dim))
    return (signal + noise) * 10 ** rng.uniform(-50, 50, dim)


@pytest.mark.parametrize("spike", [2.0, -0.8])
def test_the_sample_covariance_is_the_spiked_one(spike):
    instance = hp.SpikedWishart(n=40_000, dim=4, spike=spike).sample(rng=0)
    expected = np.eye(4) + spike * np.outer(instance.truth, instance.truth) / 4
    np.testing.assert_allclose(np.cov(instance.data.T), expected, atol=0.04)


@pytest.mark.parametrize(
    ("n", "dim", "spike"), [(1600, 800, 2), (300, 2400, 12), (2000, 200, -0.6)]
)
def test_pca_follows_the_theory_and_debiases_the_strength(n, dim, spike):
    model = hp.SpikedWishart(n=n, dim=dim, spike=spike)
    instance, limits = model.sample(rng=1), model.quantities()
    result = hp.wishart.pca(instance.data, spike=spike, rng=0)
    (component,) = result.answer
    assert component["eigenvalue"] == pytest.approx(limits["spike_eigenvalue"], rel=0.1)
    assert component["strength"] == pytest.approx(spike, rel=0.15)
    assert model.score(instance, result)["overlap"] == pytest.approx(
        limits["pca_overlap"], abs=0.06
    )


@pytest.mark.parametrize(("spike", "aspect"), [(3, 0.5), (-0.9, 0.2), (5, 4)])
def test_the_eigenvalue_map_is_inverted(spike, aspect):
    value = theory.spike_eigenvalue(spike, aspect)
    assert theory.spike_from_eigenvalue(value, aspect) == pytest.approx(spike)


@pytest.mark.parametrize("spike", [0.5, -0.5])
def test_the_low_degree_norm_against_moments_and_direct_integration(spike):
    def norm(n, dim, degree):
        model = hp.SpikedWishart(n=n, dim=dim, spike=spike)
        return np.exp(model.quantities(poly_degree=degree)["log_low_degree"])

    # At degree 2 the ratio's coefficients are the mean covariance, here spike / dim times I.
    assert norm(7, 5, 3) == pytest.approx(1 + 7 * 5 * (spike / 5) ** 2 / 2)
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    points, weights = np.array(list(itertools.product(nodes, nodes))), weights / weights.sum()
    along = points @ np.array([[1, 1], [1, -1]]) / 2**0.5
    ratio = np.exp(along**2 / 2 * spike / (1 + spike)).mean(axis=1) / (1 + spike) ** 0.5
    assert norm(1, 2, 60) == pytest.approx(np.outer(weights, weights).ravel() @ ratio**2)


def test_the_phase_is_easy_on_both_sides():
    phases = [
        hp.SpikedWishart(n=400, dim=100, spike=spike, prior="gaussian").phase()
        for spike in (-0.6, -0.4, 0.4, 0.6)
    ]
    assert phases == ["easy", "impossible", "impossible", "easy"]


@pytest.mark.parametrize(
    ("n", "dim", "factors"), [(1000, 12, 2), (40, 300, 2), (150, 40, 4), (80, 20, 0)]
)
def test_the_number_of_components_is_right_in_unequal_noise(n, dim, factors, rng):
    ranks = [
        hp.solve("wishart", factor_table(n, dim, factors, rng), draws=39, rng=rng).metrics["rank"]
        for _ in range(15)
    ]
    assert ranks.count(factors) >= 12


def test_the_null_keeps_skewed_and_rare_columns(rng):
    def table():
        return np.hstack([rng.lognormal(0, 2, (60, 15)), rng.random((60, 15)) < 0.04])

    p_values = np.array(
        [hp.detect("wishart", table(), draws=9, rng=rng).p_value for _ in range(150)]
    )
    assert 0.03 < np.mean(p_values <= 0.1) < 0.18


def test_a_direction_of_low_variance_is_found_unasked():
    model = hp.SpikedWishart(n=600, dim=60, spike=-0.8)
    instance = model.sample(rng=2)
    result = hp.solve("wishart", instance.data, draws=39, rng=0)
    assert result.answer[0]["strength"] == pytest.approx(-0.8, abs=0.05)
    assert model.score(instance, result)["overlap"] > 0.9
    assert hp.detect("wishart", instance.data, draws=39, rng=0).p_value == 0.025


@pytest.mark.parametrize("option", [{"sparse": True}, {"nonzeros": 5}])
def test_sparse_loadings_carry_the_columns_names(option, rng):
    frame = pd.DataFrame(rng.standard_normal((400, 80)), columns=[f"gene {i}" for i in range(80)])
    factor = rng.standard_normal(400)
    frame.iloc[:, 10:15] += factor[:, None]
    frame["gene 0"] = 7.0
    (component,) = hp.solve("wishart", frame, rng=0, **option).answer
    assert list(component["loadings"]) == [f"gene {i}" for i in range(10, 15)]
    assert component["p_value"] == 0.005
    assert component["strength"] == pytest.approx(5, rel=0.25)
    assert np.corrcoef(component["scores"], factor)[0, 1] > 0.85


def test_a_batch_effect_is_no_component_once_it_is_a_covariate(rng):
    batch = np.arange(60) % 6
    tables = [
        rng.standard_normal((60, 200)) + rng.standard_normal((6, 200))[batch] for _ in range(20)
    ]
    assert hp.solve("wishart", tables[0], draws=39, rng=0).metrics["rank"] == 5
    p_values = [hp.detect("wishart", t, covariates=batch, draws=19, rng=0).p_value for t in tables]
    assert np.sum(np.array(p_values) <= 0.1) <= 5


@pytest.mark.parametrize("table", [np.ones((9, 4)), np.arange(9.0), np.eye(2), [[1, np.nan]] * 5])
def test_tables_without_room_for_a_component_are_refused(table):
    with pytest.raises(hp.InputError):
        hp.solve("wishart", table)


def test_a_table_without_noise_has_its_own_rank(rng):
    table = rng.standard_normal((50, 2)) @ rng.standard_normal((2, 12))
    assert hp.solve("wishart", table, draws=39, rng=0).metrics["rank"] == 2


def test_planting_gives_the_strength_asked_for(rng):
    planted = plant(factor_table(200, 40, 2, rng), 3.0, 3000, rng)
    (component,) = hp.solve("wishart", planted, draws=99, level=0.01, rng=0).answer
    assert component["strength"] == pytest.approx(3, rel=0.12)


@pytest.mark.parametrize("shape", [(300, 10), (100, 60), (30, 300)])
def test_loud_rows_are_no_component_and_hide_none(shape, rng):
    def noise():
        return rng.standard_normal(shape) * rng.lognormal(sigma=0.5, size=(shape[0], 1))

    p_values = np.array(
        [hp.detect("wishart", noise(), draws=9, rng=rng).p_value for _ in range(60)]
    )
    assert np.mean(p_values <= 0.1) < 0.22
    factor = np.outer(rng.standard_normal(shape[0]), rng.choice([-1.5, 1.5], shape[1]))
    assert hp.detect("wishart", noise() + factor, draws=19, rng=rng).p_value == 0.05


def spiked_table(strengths, n, dim, rng):
    """A Gaussian table with these spikes along random directions, and those directions."""
    directions = np.linalg.qr(rng.standard_normal((dim, len(strengths))))[0]
    noise = rng.standard_normal((n, dim))
    stretches = np.sqrt(1 + np.array(strengths)) - 1
    return noise + (noise @ directions * stretches) @ directions.T, directions


@pytest.mark.parametrize("strengths", [[-0.5], [-1], [-0.9, -0.7], [3, -0.9], [100, 8, 1]])
def test_each_spike_is_found_with_its_own_sign_and_strength(strengths, rng):
    table, directions = spiked_table(strengths, 2000, 24, rng)
    result = hp.solve("wishart", table, draws=99, level=0.01, rng=0)
    assert [c["strength"] for c in result.answer] == pytest.approx(strengths, rel=0.2)
    assert (np.sum(result.by_position * directions, axis=0) ** 2 > 0.85).all()


def test_two_correlated_columns_are_one_positive_component(rng):
    table = rng.standard_normal((500, 20))
    table[:, :2] += rng.standard_normal((500, 1))
    (component,) = hp.solve("wishart", table, draws=99, level=0.01, rng=0).answer
    assert component["strength"] == pytest.approx(2, rel=0.3)


def test_whitening_does_not_inflate_a_component_of_noise(rng):
    fits = [hp.wishart.pca(rng.standard_normal((300, 5)), rng=0) for _ in range(40)]
    assert max(fit.answer[0]["strength"] for fit in fits) < 1


def test_three_columns_with_loud_rows_keep_the_level(rng):
    def noise():
        return rng.standard_normal((100, 3)) * rng.lognormal(sigma=0.4, size=(100, 1))

    p_values = [hp.detect("wishart", noise(), draws=9, rng=rng).p_value for _ in range(600)]
    assert 0.06 < np.mean(np.array(p_values) <= 0.1) < 0.13


def test_no_more_components_are_claimed_than_the_columns_can_show(rng):
    assert hp.solve("wishart", factor_table(500, 4, 3, rng), rng=0).metrics["rank"] <= 2


def test_single_precision_near_its_largest_number(rng):
    table = spiked_table([4], 400, 10, rng)[0].astype(np.float32)
    small, large = (hp.wishart.pca(table * np.float32(scale), rng=0) for scale in (1, 1e37))
    np.testing.assert_allclose(small.by_position, large.by_position, atol=1e-4)


def test_a_component_is_found_among_equal_eigenvalues():
    for size in range(101, 125):
        result = hp.wishart.pca(np.eye(size), noise_level=1, rng=0)
        assert result.answer[0]["eigenvalue"] == pytest.approx(1 / (size - 1))


@pytest.mark.parametrize(
    ("n", "dim", "spike"), [(500, 390, -0.5), (800, 400, -0.5), (150, 600, 1), (1400, 700, 1)]
)
def test_the_statistic_of_noise_is_its_extreme_eigenvalue_at_any_aspect(rng, n, dim, spike):
    table = rng.standard_normal((n, dim))
    centred, side = table - table.mean(axis=0), np.sign(spike)
    value = np.linalg.svdvals(centred)[0 if spike > 0 else -1] ** 2
    root = (n - 1) ** 0.5 + side * dim**0.5
    expected = side * (value - root**2) / (root * (dim**-0.5 + side * (n - 1) ** -0.5) ** (1 / 3))
    found = hp.wishart.extreme_eigenvalue(table, spike=spike, noise_level=1, rng=rng)
    assert found == pytest.approx(expected, abs=0.3)
