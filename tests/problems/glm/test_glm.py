import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LassoCV
from sklearn.utils.estimator_checks import check_estimator

import hardphase as hp

SPARSE = "gauss-bernoulli:0.1"


@pytest.mark.parametrize(
    ("prior", "channel", "ratio"),
    [
        (SPARSE, "gaussian:0.01", 0.5),
        (SPARSE, "gaussian:0", 0.25),
        (SPARSE, "laplace:0.1", 0.5),
        ("rademacher", "sign", 1),
        ("rademacher", "sign", 1.7),
        ("rademacher", "door", 2),
        ("gaussian", "abs", 1.4),
        ("gaussian", "missing:0.3", 2),
        ("two-point:0.3", "abs", 1.2),
        (hp.priors.Discrete([0, 2], [3, 1]), "probit:0.1", 0.6),
    ],
    ids=str,
)
@pytest.mark.slow
def test_gamp_and_the_spectral_method_reach_their_predicted_errors(prior, channel, ratio):
    model = hp.GeneralizedLinear(n=20_000, ratio=ratio, prior=prior, channel=channel)
    instance, predicted = model.sample(rng=1, lazy=True), model.predictions()
    result = hp.solve("glm", instance.data, prior=prior, channel=channel, rng=0)
    assert result.status == "ok"
    assert model.score(instance, result) == pytest.approx(predicted["gamp"], abs=0.02)
    spectral = model.score(instance, hp.glm.spectral(instance.data, channel, rng=0))
    assert spectral["overlap"] == pytest.approx(predicted["spectral"]["overlap"], abs=0.03)


def test_in_the_hard_phase_only_a_planted_start_recovers():
    model = hp.GeneralizedLinear(n=3000, ratio=1.3, prior="rademacher", channel="sign")
    instance = model.sample(rng=0, lazy=True)
    blind, told = (
        model.score(instance, hp.glm.gamp(instance.data, "rademacher", "sign", start=start))["mse"]
        for start in (None, instance.truth)
    )
    assert (model.phase(), blind > 0.2, told < 1e-3) == ("hard", True, True)
    assert [model.replace(ratio=ratio).phase() for ratio in (1.2, 1.5)] == ["impossible", "easy"]


def test_the_generalisation_error_is_that_of_new_rows(rng):
    model = hp.GeneralizedLinear(n=200, ratio=3, prior="gaussian", channel="logistic:3")
    instance, rows = model.sample(rng=0), rng.standard_normal((40_000, 200)) / 200**0.5
    result = hp.glm.gamp(instance.data, "gaussian", "logistic:3")
    wrong = np.sign(rows @ result.answer) != model.channel.draw(rows @ instance.truth, rng)
    assert model.score(instance, result)["generalisation_error"] == pytest.approx(
        wrong.mean(), abs=0.01
    )


@pytest.mark.parametrize(("ratio", "recovers"), [(0.22, False), (0.45, True)])
def test_the_lasso_recovers_only_above_donoho_and_tanners_threshold(ratio, recovers):
    model = hp.GeneralizedLinear(
        n=300, ratio=ratio, prior="sparse-rademacher:0.1", channel="gaussian:0"
    )
    instance = model.sample(rng=0)
    result = hp.glm.lasso(instance.data, channel="gaussian:0")
    assert (
        (model.score(instance, result)["mse"] < 1e-6)
        == recovers
        == model.thresholds()["l1"].passed_by(ratio)
    )


@pytest.mark.parametrize("channel", ["gaussian:0.001", "probit:0.01"])
def test_a_design_that_makes_gamp_diverge_falls_to_vamp(channel, rng):
    model = hp.GeneralizedLinear(n=300, ratio=2, channel=channel)
    instance = model.sample(rng=0)
    design = 0.9 * instance.data.design + 0.43 * 300**-0.5
    data = design, model.channel.draw(design @ instance.truth, rng)
    failed = hp.glm.gamp(data, SPARSE, channel)
    assert failed.status != "ok" and np.abs(failed.answer).max() < 100
    result = hp.solve("glm", data, prior=SPARSE, channel=channel)
    assert (result.status, model.score(instance, result)["overlap"] > 0.9) == ("ok", True)


def correlated(rng, rows=150, n=300):
    design = rng.standard_normal((rows, n))
    for column in range(1, n):
        design[:, column] = 0.6 * design[:, column - 1] + 0.8 * design[:, column]
    truth = np.zeros(n)
    truth[rng.choice(n, 10, replace=False)] = rng.choice([-1, 1], 10)
    return design, truth, design @ truth + 0.5 * rng.standard_normal(rows)


def test_a_table_of_any_scales_gets_coefficients_by_name(rng):
    design, truth, y = correlated(rng)
    scales = 10.0 ** rng.integers(-8, 9, 300)
    table = pd.DataFrame((design + 40) * scales).add_prefix("c").assign(constant=7.0)
    result = hp.solve("glm", (table, pd.Series(1e5 * y + 3)[::-1]))
    found = np.array([result.answer[f"c{j}"] for j in range(300)]) * scales / 1e5
    assert np.sum((found - truth) ** 2) < np.sum((LassoCV().fit(design, y).coef_ - truth) ** 2) / 2
    assert (result.details["probability"] > 0.5).tolist() == [*(truth != 0), False]
    assert result.metrics["noise_variance"] == pytest.approx(0.25e10, rel=0.3)
    fitted = table.to_numpy() @ result.by_position + result.metrics["intercept"]
    assert np.mean(fitted) == pytest.approx(np.mean(1e5 * y + 3))


@pytest.mark.parametrize("dtype", [float, np.float32])
def test_the_lasso_fits_an_intercept_and_columns_of_any_scales(dtype, rng):
    plain, scales = rng.standard_normal((200, 8)), np.geomspace(1e-3, 1e3, 8)
    y = 100 + plain[:, [0, 7]] @ [3, -2] + 0.1 * rng.standard_normal(200)
    design = np.column_stack([(plain + 5) * scales, np.ones(200)]).astype(dtype)
    result = hp.solve("glm", (design, y), algorithm="lasso")
    assert result.answer * [*scales, 1] == pytest.approx([3, 0, 0, 0, 0, 0, 0, -2, 0], abs=0.05)
    assert result.metrics["intercept"] == pytest.approx(95, abs=0.5)
    constant = hp.glm.lasso((design[:, -1:], y))
    assert (constant.answer[0], constant.metrics["intercept"]) == (0, y.mean())


def test_labels_of_zero_and_one_get_an_intercept(rng):
    design = rng.standard_normal((1500, 20)) + 2
    y = rng.random(1500) < 1 / (1 + np.exp(3 - 2 * design[:, 4]))
    result = hp.solve("glm", (design, y), channel="logistic")
    assert (result.answer[4], result.metrics["intercept"]) == pytest.approx((2, -3), abs=0.5)
    assert np.flatnonzero(result.details["probability"] > 0.5).tolist() == [4]


def test_a_small_coefficient_is_found_beside_a_huge_one(rng):
    design = rng.standard_normal((200, 20))
    result = hp.solve("glm", (design, design[:, :2] @ [1e4, 0.1] + 0.1 * rng.standard_normal(200)))
    assert result.answer[1] == pytest.approx(0.1, abs=0.03)


def test_noise_has_no_likely_coefficient(rng):
    result = hp.solve("glm", (rng.standard_normal((200, 100)), rng.standard_normal(200)))
    assert result.details["probability"].max() < 0.5
    assert result.answer @ result.answer < 0.05


def test_a_run_that_is_cut_short_still_fits(rng):
    design, _, y = correlated(rng)
    result = hp.solve("glm", (design, y), time_limit=1e-9)
    assert result.status == "time-limit"
    assert np.std(y - design @ result.answer) < y.std()


def test_the_estimator_is_a_scikit_learn_regressor():
    check_estimator(hp.glm.SparseRegression(), on_skip=None)
    design, y = load_diabetes(return_X_y=True)
    ours, lasso = (
        each.fit(design[:300], y[:300]) for each in (hp.glm.SparseRegression(), LassoCV())
    )
    assert ours.score(design[300:], y[300:]) > lasso.score(design[300:], y[300:]) - 0.02


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (np.eye(3), {}, "a pair"),
        ((np.eye(3), [1, 2]), {}, "one response for each"),
        (([[1, np.nan], [2, 3]], [1, 2]), {}, "row 0"),
        (([["a"], ["b"]], [1, 2]), {}, "real numbers"),
        ((np.eye(3), [1, 2, np.nan]), {}, "responses"),
        ((np.eye(3), [1, 2, 3]), {"channel": "sign"}, "cannot give the output 2"),
    ],
)
def test_bad_data_are_refused(data, options, words):
    with pytest.raises(hp.InputError, match=words):
        hp.solve("glm", data, **options)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    ("prior", "channel", "ratio"),
    [
        ("rademacher", "sign", 2),
        ("rademacher", "door", 2.5),
        ("rademacher", "laplace:0.3", 3),
        ("rademacher", "gaussian:0", 0.65),
        (SPARSE, "gaussian:0", 0.35),
    ],
)
def test_gamp_keeps_an_exact_recovery_on_small_designs(prior, channel, ratio, lazy):
    model = hp.GeneralizedLinear(n=300, ratio=ratio, prior=prior, channel=channel)
    for seed in range(12):
        instance = model.sample(rng=seed, lazy=lazy)
        result = hp.glm.gamp(instance.data, prior, channel, rng=0)
        assert result.status == "ok"
        assert model.score(instance, result)["overlap"] > 0.98


@pytest.mark.parametrize("channel", ["gaussian:0", "gaussian:1e-6", "gaussian:0.01", "sign"])
def test_a_rounded_design_costs_no_accuracy_at_any_noise(channel):
    model = hp.GeneralizedLinear(n=2100, ratio=0.5, channel=channel)
    instance = model.sample(rng=0)
    rough, exact = (
        hp.glm.gamp(instance.data, SPARSE, channel, tolerance=1e-5, exact_products=exact)
        for exact in (False, True)
    )
    errors = [model.score(instance, result)["mse"] for result in (rough, exact)]
    assert not np.array_equal(rough.answer, exact.answer)
    assert errors[0] == pytest.approx(errors[1], rel=0.05, abs=1e-9)


def test_out_of_time_vamp_fits_a_sample_of_the_rows_and_the_lasso_stops():
    instance = hp.GeneralizedLinear(n=2400, ratio=0.25).sample(rng=0)
    hurried = hp.glm.vamp(instance.data, time_limit=1e-9)
    assert (hurried.status, hurried.metrics["rows_used"]) == ("time-limit", 200)
    patient, free = (hp.glm.vamp(instance.data, time_limit=limit) for limit in (1e6, None))
    np.testing.assert_array_equal(patient.answer, free.answer)
    stopped = hp.glm.lasso(instance.data, time_limit=1e-9)
    assert (stopped.status, stopped.metrics["nonzero"]) == ("time-limit", 0)


def test_a_response_filled_with_a_code_is_set_aside_and_named(rng):
    design = rng.standard_normal((150, 10))
    responses = 20 + 3 * design[:, 2] + rng.standard_normal(150)
    responses[[8, 90]], design[8] = -9999, -9999
    result = hp.solve("glm", (design, responses))
    assert result.by_position == pytest.approx(3 * (np.arange(10) == 2), abs=0.3)
    assert [(change.kind, change.rows) for change in result.changes] == [("wild-rows", (8, 90))]
    assert not hp.solve("glm", (design, responses), keep_wild=True).changes
