import numpy as np
import pytest
import scipy.stats

import hardphase as hp
from hardphase.methods.matrices.gram import as_correlations
from hardphase.problems.spiked.model import compare
from hardphase.theory import replica


def wigner(n, rng):
    upper = np.triu(rng.standard_normal((n, n)), 1)
    return upper + upper.T


def kinds(found):
    return [change.kind for change in found.changes]


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("samples", [25, 300])
def test_covariances_of_independent_variables_have_uniform_p_values(samples, known, rng):
    options = {"samples": samples} if known else {}
    p_values = [
        hp.detect(
            "spiked",
            np.cov(rng.standard_normal((50, samples)) * rng.lognormal(size=(50, 1))),
            draws=9,
            rng=rng,
            **options,
        ).p_value
        for _ in range(80)
    ]
    assert 0.45 < np.mean(p_values) < 0.7
    assert np.mean(np.array(p_values) <= 0.1) < 0.2


def test_the_null_draws_have_the_law_of_sample_correlations(rng):
    def top(entries):
        return np.linalg.eigvalsh(entries)[-1]

    tables = rng.standard_normal((300, 12, 8))
    null = as_correlations(np.corrcoef(tables[0]), samples=8)
    drawn = [1 + top(null.independent(rng).entries) for _ in tables]
    assert scipy.stats.ks_2samp(drawn, [top(np.corrcoef(t)) for t in tables]).pvalue > 0.001


def test_a_factor_in_correlations_comes_with_its_samples_share_and_overlap(rng):
    loadings = rng.choice([-0.3, 0.3], 150)
    matrix = np.corrcoef(np.outer(loadings, rng.standard_normal(200)) + rng.normal(size=(150, 200)))
    result = hp.spiked.pca(matrix, rng=0)
    assert kinds(result) == kinds(hp.detect("spiked", matrix, draws=19, rng=0)) == ["gram"]
    assert result.metrics["samples"] == pytest.approx(200, rel=0.08)
    assert result.metrics["variance_share"] == pytest.approx(np.linalg.eigvalsh(matrix)[-1] / 150)
    overlap = compare(result.answer, loadings)["overlap"]
    assert result.metrics["expected_overlap"] == pytest.approx(overlap, abs=0.03)
    assert compare(hp.spiked.amp(matrix, rng=0).answer, loadings)["overlap"] > 0.98 > overlap


def test_a_general_factor_is_no_offset_and_an_offset_is_no_factor(rng):
    general = np.corrcoef(rng.standard_normal((60, 200)) + 0.7 * rng.standard_normal(200))
    assert hp.detect("spiked", general, draws=19, rng=0).p_value == 0.05
    assert compare(hp.spiked.amp(general, rng=0).answer, np.ones(60))["overlap"] > 0.95
    for diagonal in (np.full(200, 90.0), rng.uniform(60, 200, 200)):
        assert as_correlations(wigner(200, rng) + 20 + np.diag(diagonal)) is None


def test_correlations_less_the_identity_are_tested_as_correlations(rng):
    whole = np.corrcoef(rng.standard_normal((100, 30)))
    hollow = whole - np.eye(100)
    assert hollow.diagonal().any()
    found, expected = (hp.detect("spiked", each, rng=0, draws=39) for each in (hollow, whole))
    assert found.p_value == expected.p_value


def test_a_constant_variable_and_a_blank_diagonal_are_allowed(rng):
    table = rng.standard_normal((30, 100)) + 2 * rng.standard_normal(100)
    blank = np.corrcoef(table) - np.eye(30)
    np.fill_diagonal(blank, 0)
    assert hp.spiked.pca(blank, samples=100, rng=0).metrics["variance_share"] > 0.7
    table[4] = 1
    assert hp.spiked.amp(np.cov(table), rng=0).answer[4] == 0
    with pytest.raises(hp.InputError, match="no correlation"):
        hp.solve("spiked", wigner(30, rng), samples=100)


@pytest.mark.parametrize("strength", [3, 300])
@pytest.mark.parametrize("factor", [3, 1e6])
def test_a_loud_row_is_equalised_and_named_at_any_strength(factor, strength, rng):
    signs, scales = rng.choice([-1.0, 1.0], 250), np.where(np.arange(250) == 7, factor, 1.0)
    noise = wigner(250, rng) * np.outer(scales, scales)
    result = hp.spiked.amp(noise + strength / 250**0.5 * np.outer(signs, signs), rng=0)
    assert [(change.kind, change.rows) for change in result.changes] == [("equalised", (7,))]
    assert result.details["noise_scale"][7] == pytest.approx(factor, rel=0.25)
    assert result.metrics["snr"] == pytest.approx(strength**2, rel=0.2)
    assert compare(result.answer, signs)["overlap"] > 0.95


def test_a_signal_that_grows_with_the_noise_keeps_its_loud_rows(rng):
    instance, scales = hp.SpikedWigner(n=300, snr=16).sample(rng), rng.lognormal(0, 1, 300)
    answer = hp.spiked.pca(instance.data * np.outer(scales, scales), rng=0).answer
    assert compare(answer, instance.truth * scales)["overlap"] > 0.85


def test_a_second_spike_is_not_unequal_noise(rng):
    data = hp.SpikedWigner(n=300, snr=400, prior="sparse-rademacher:0.2", rank=2).sample(rng).data
    assert not hp.spiked.pca(data, rng=0).metrics["equalised"]


def test_the_result_says_what_was_overridden(rng):
    data = hp.SpikedWigner(n=300, snr=4).sample(rng).data
    assert kinds(hp.spiked.amp(data, prior="rademacher", snr=4, rng=0)) == []
    assert kinds(hp.spiked.amp(data, prior="rademacher", snr=40, rng=0)) == ["snr"]
    scales = rng.lognormal(0, 0.5, 300)
    result = hp.spiked.amp(data * np.outer(scales, scales), prior="rademacher", snr=4, rng=0)
    assert kinds(result) == ["equalised", "prior", "snr"]


def test_a_planted_start_stays_on_the_branch_that_the_spectral_one_misses():
    model = hp.SpikedWigner(n=20_000, snr=0.85, prior="sparse-rademacher:0.02")
    assert model.phase() == "hard"
    instance, overlaps = model.sample(rng=0, lazy=True), []
    for start in (instance.truth, None):
        result = hp.spiked.amp(instance.data, prior=model.prior, snr=model.snr, start=start, rng=1)
        overlaps.append(model.score(instance, result)["overlap"])
    assert overlaps == pytest.approx([replica.best_overlap(model.prior, model.snr), 0], abs=0.06)
    with pytest.raises(hp.InputError, match="Only a study"):
        hp.spiked.amp(np.eye(3), start="planted")


@pytest.mark.parametrize("algorithm", ["amp", "pca"])
def test_a_time_limit_ends_the_search(algorithm, rng):
    result = hp.solve("spiked", wigner(200, rng), algorithm=algorithm, time_limit=1e-9, rng=0)
    assert result.status == "time-limit"
    assert np.isfinite(result.answer).all()


@pytest.mark.parametrize(
    ("parameters", "phase", "reason"),
    [
        ({"n": 400, "snr": 0.5, "rank": 30}, "undetermined", "rank"),
        ({"n": 1000, "snr": 0.95, "rank": 4}, "undetermined", "too near"),
        ({"n": 1000, "snr": 0.5, "rank": 4}, "impossible", ""),
        ({"n": 1000, "snr": 0.9, "prior": "sparse-rademacher:0.002"}, "undetermined", "entries"),
        ({"n": 2000, "snr": 0.9, "prior": "sparse-rademacher:0.01"}, "undetermined", "square root"),
        ({"n": 2000, "snr": 2, "prior": "sparse-rademacher:0.01"}, "easy", ""),
    ],
)
def test_verdicts_keep_to_their_regimes(parameters, phase, reason):
    verdict = hp.SpikedWigner(**parameters).verdict()
    assert verdict.phase == phase
    assert reason in verdict.reason
