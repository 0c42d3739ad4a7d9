"""The default on tables as they come."""

import numpy as np
import pandas as pd
import pytest

import hardphase as hp
from hardphase.methods.cluster.partitions import adjusted_rand


def blobs(rng, sizes, dim, apart=9):
    truth = rng.permutation(np.repeat(range(len(sizes)), sizes))
    frame = np.linalg.qr(rng.standard_normal((dim, len(sizes))))[0].T
    return apart / 2**0.5 * frame[truth] + rng.standard_normal((len(truth), dim)), truth


def principal_scores(rng):
    table, truth = blobs(rng, [70] * 3, 100, 11)
    left, values, _ = np.linalg.svd(table - table.mean(axis=0), full_matrices=False)
    return (left * values)[:, :35], truth


def one_column(rng):
    table, truth = rng.standard_normal((300, 40)), np.arange(300) % 2
    table[:, 17] = (table[:, 17] + 9 * truth) / 4.6
    return table, truth


def rings(rng):
    angles, truth = rng.uniform(0, 2 * np.pi, 900), np.arange(900) % 3 > 0
    circle = np.c_[np.cos(angles), np.sin(angles)]
    return circle * (1 + 1.5 * truth[:, None]) + rng.normal(0, 0.12, (900, 2)), truth


def raw_counts(rng):
    truth, rates = np.arange(200) % 2, rng.gamma(2, 2, 60) * rng.lognormal(0, 0.5, (2, 60))
    return rng.poisson(rates[truth] * rng.lognormal(0, 0.7, (200, 1))), truth


def missing_cells(rng):
    table, truth = blobs(rng, [80] * 3, 8)
    return np.where(rng.random(table.shape) < 0.08, np.nan, table), truth


def categories(rng):
    truth = np.arange(240) % 3
    answers = np.where(rng.random((240, 12)) < 0.8, truth[:, None], rng.integers(3, size=(240, 12)))
    return pd.DataFrame(np.array(["yes", "no", "maybe"])[answers]), truth


@pytest.mark.parametrize(
    "draw", [principal_scores, one_column, rings, raw_counts, missing_cells, categories]
)
def test_groups_are_detected_and_found_with_or_without_their_count(rng, draw):
    table, truth = draw(rng)
    free, count = hp.solve("mixture", table, rng=rng), len(np.unique(truth))
    assert free.metrics["p_value"] == hp.detect("mixture", table, null="unimodal").p_value <= 0.05
    assert free.metrics["groups"] == count == next(iter(free.details["counts"]))
    assert adjusted_rand(free.answer, truth) > 0.93
    assert adjusted_rand(hp.solve("mixture", table, groups=count, rng=rng).answer, truth) > 0.93


def test_one_group_comes_with_its_description(rng):
    truth = np.arange(500) % 2
    table = rng.standard_normal((500, 6)) * np.where(truth, 1, 3)[:, None] + truth[:, None]
    found, described = hp.mixture.auto(table, rng=0), hp.mixture.components(table, rng=0)
    assert (found.metrics["groups"], found.details["counts"]) == (1, {1: 1})
    assert next(iter(described.details["counts"])) == described.metrics["groups"] == 2
    assert (found.details["description"] == described.answer).all()
    assert adjusted_rand(described.answer, truth) > 0.7


def test_a_wild_row_is_named_and_the_index_is_kept(rng):
    table, truth = blobs(rng, [50] * 3, 5)
    frame = pd.DataFrame(table, index=[f"plant {i}" for i in range(150)])
    frame.loc["plant 31"] = -999
    result = hp.solve("mixture", frame, certify=True, rng=rng)
    assert result.answer.index.equals(frame.index)
    assert adjusted_rand(np.delete(result.by_position, 31), np.delete(truth, 31)) == 1
    assert [change.rows for change in result.changes] == [("plant 31",)]
    assert np.flatnonzero(result.details["set_aside"]).tolist() == [31]
    assert result.details["confidence"][31] == 0
    assert 0.9 < result.metrics["lower_bound"] / result.metrics["inertia"] <= 1 + 1e-9


def test_the_count_is_the_same_for_any_seed_and_order_of_rows(shared, rng):
    table = hp.read_table(shared / "data/points/iris.arff", label_column="class").to_numpy()
    found = [hp.mixture.auto(rng.permutation(table), rng=rng) for _ in range(8)]
    assert len({result.metrics["groups"] for result in found}) == 1


def test_a_doubtful_valley_lowers_the_confidence_of_its_groups():
    normal = np.sort(np.random.default_rng(0).standard_normal((100, 100))).mean(axis=0)
    result = hp.mixture.auto(np.r_[normal, normal + 3.2, normal + 30], rng=0)
    confidence = result.details["confidence"]
    assert set(result.details["counts"]) == {2, 3}
    assert confidence[:200].max() < 0.97 < confidence[200:].min()


@pytest.mark.parametrize("name", hp.mixture.PROBLEM.algorithms)
def test_a_time_limit_that_has_passed_still_gives_an_answer(rng, name):
    rows = {"exact": 16, "sdp": 60}.get(name, 700)
    table, groups = blobs(rng, [rows // 4] * 4, 6, 3)[0], None if name == "auto" else 4
    result = hp.solve("mixture", table, algorithm=name, groups=groups, time_limit=1e-9, rng=rng)
    assert (result.status, len(result.answer)) == ("time-limit", rows)


def test_the_estimator_judges_new_rows_of_curved_groups_with_missing_cells(rng):
    (table, truth), (fresh, answers) = rings(rng), rings(rng)
    fitted = hp.mixture.MixtureClustering(random_state=0).fit(table)
    assert adjusted_rand(np.r_[fitted.labels_, fitted.predict(fresh)], np.r_[truth, answers]) > 0.97
    shares = fitted.predict_proba([[np.nan, 2.5], [0, 1]])
    assert shares.sum(axis=1) == pytest.approx(1)
    assert shares.max(axis=1) == pytest.approx(1, abs=0.02)
    assert shares[0].argmax() != shares[1].argmax()


def test_the_estimators_score_is_a_log_density(rng):
    table = 5 * blobs(rng, [1000] * 2, 3, 20)[0]
    entropy = np.log(2) + 1.5 * np.log(2 * np.pi * np.e * 25)
    fitted = hp.mixture.MixtureClustering(2, random_state=0).fit(table[:1000])
    assert fitted.score(table[1000:]) == pytest.approx(-entropy, abs=0.15)


def test_a_small_group_is_reported_whenever_the_test_sees_it(rng):
    found = [hp.mixture.auto(blobs(rng, [290, 10], 4, 8)[0], rng=rng).metrics for _ in range(8)]
    assert [each["groups"] for each in found] == [1 + (each["p_value"] <= 0.05) for each in found]
    assert sum(each["groups"] == 2 for each in found) >= 6


@pytest.mark.parametrize("groups", [None, 3])
def test_a_row_is_only_as_sure_as_its_own_cells_make_it(rng, groups):
    truth = np.arange(300) % 3
    table = rng.standard_normal((300, 4)) + np.outer(truth, [10, 10, 0, 0])
    table[:10, :2] = table[10:20, 1:] = np.nan
    confidence = hp.solve("mixture", table, groups=groups, rng=rng).details["confidence"]
    assert confidence[:10].max() < 0.5
    assert confidence[10:20].min() > 0.9
