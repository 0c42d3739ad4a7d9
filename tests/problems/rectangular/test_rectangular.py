import numpy as np
import pytest

import hardphase as hp

WITH_MEAN = hp.priors.Discrete([0, 5**0.5], [0.8, 0.2])


@pytest.mark.parametrize(
    ("known", "learns"),
    [
        ({"dim": 60_000, "snr": 1.5, "prior": "gauss-bernoulli:0.1"}, True),
        ({"dim": 20_000, "snr": 2, "prior": "two-point:0.1", "row_prior": "rademacher"}, True),
        ({"dim": 40_000, "snr": 0.6, "prior": WITH_MEAN}, False),
        ({"dim": 40_000, "snr": 0.6, "prior": "gaussian", "row_prior": WITH_MEAN}, False),
    ],
    ids=str,
)
def test_amp_reaches_its_state_evolution(known, learns):
    model = hp.SpikedRectangle(n=40_000, **known)
    instance, predicted = model.sample(rng=1, lazy=True), model.predictions()["amp"]
    told = {name: getattr(model, name) for name in ("snr", "prior", "row_prior", "channel")}
    for options in [told, {}][: 1 + learns]:
        result = hp.solve("rectangular", instance.data, rng=0, **options)
        assert model.score(instance, result) == pytest.approx(predicted, abs=0.035)


@pytest.mark.parametrize(
    "channel", ["student:2", "missing:0.5", "poisson:2", "bernoulli:0.3", "gaussian:9"]
)
def test_the_score_transform_gives_the_gaussian_overlap(channel):
    model = hp.SpikedRectangle(n=600, dim=900, snr=3, row_prior="rademacher", channel=channel)
    instance = model.sample(rng=0)
    for name in ("pca", "amp"):
        told = {"prior": "rademacher"} if name == "amp" else {}
        result = hp.solve(
            "rectangular", instance.data, algorithm=name, channel=channel, rng=0, **told
        )
        predicted = model.predictions()[name]["overlap"]
        assert model.score(instance, result)["overlap"] == pytest.approx(predicted, abs=0.06)


def test_an_unknown_noise_level_is_read_from_the_table():
    table = hp.SpikedRectangle(n=300, dim=200, snr=4).sample(rng=0).data
    plain, scaled = (hp.solve("rectangular", factor * table, rng=0) for factor in (1, 1e-20))
    assert plain.metrics["snr"] == pytest.approx(4, rel=0.25)
    np.testing.assert_allclose(scaled.answer, plain.answer, atol=0.01)


def test_a_sparse_graph_is_outside_the_regime_and_a_strong_spike_is_refused():
    model = hp.SpikedRectangle(n=1000, dim=1000, snr=2, channel="bernoulli:0.005")
    assert "informative entries" in model.verdict().reason
    with pytest.raises(hp.InputError, match="takes signal entries"):
        model.replace(snr=100).sample(rng=0)


@pytest.mark.parametrize("table", [np.zeros((5, 4)), np.ones((5, 4)), [[1.0, 2.0]]])
def test_a_table_without_noise_has_a_finite_answer(table):
    assert np.isfinite(hp.solve("rectangular", table, rng=0).answer).all()


@pytest.mark.parametrize(("snr", "unit"), [(3, 1), (3, 1e-30), (1e7, 1)])
def test_a_rounded_table_gives_the_exact_ones_answer(snr, unit):
    table = unit * hp.SpikedRectangle(n=1500, dim=1400, snr=snr).sample(rng=0).data
    table[0, 0] = np.nan
    rough, exact = (hp.rectangular.amp(table, exact_products=e, rng=0) for e in (False, True))
    assert rough.metrics["snr"] == pytest.approx(exact.metrics["snr"], rel=0.01)
    assert np.linalg.norm(rough.answer - exact.answer) < 0.03 * np.linalg.norm(exact.answer)
