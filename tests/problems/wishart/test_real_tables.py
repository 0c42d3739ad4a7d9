import itertools

import numpy as np
import pandas as pd
import pytest
import scipy.signal

import hardphase as hp
from hardphase._runtime.limits import Deadline
from hardphase.problems.wishart import detection, theory


def series(memory, shape, rng):
    return scipy.signal.lfilter([1], [1, -memory], rng.standard_normal(shape), axis=0)


def level(draw, rng, trials=60, **options):
    found = (hp.detect("wishart", draw(), draws=9, rng=rng, **options) for _ in range(trials))
    return np.mean([each.p_value <= 0.1 for each in found])


def kinds(found):
    return [change.kind for change in found.changes]


@pytest.mark.parametrize(
    ("memory", "shape"), [(1, (120, 6)), (0.5, (600, 8)), (-0.8, (80, 5)), (0.8, (30, 60))]
)
def test_independent_series_are_no_component_and_hide_none(memory, shape, rng):
    assert level(lambda: series(memory, shape, rng), rng) < 0.22
    table = series(memory, shape, rng) + 3 * series(memory, (shape[0], 1), rng)
    found = hp.detect("wishart", table, draws=39, rng=rng)
    assert (found.p_value, kinds(found)) == (0.025, ["autocorrelation"])


def test_rows_sorted_by_group_are_no_series(rng):
    table = rng.standard_normal((90, 200)) + np.repeat(rng.standard_normal((6, 200)), 15, axis=0)
    result = hp.solve("wishart", table, draws=99, level=0.01, rng=0)
    assert (result.metrics["rank"], result.changes) == (5, ())


def test_more_sorted_groups_than_columns_are_no_series(rng):
    table = rng.standard_normal((200, 4)) + np.repeat(rng.normal(0, 3, (5, 4)), 40, axis=0)
    found = hp.detect("wishart", table, draws=19, rng=0)
    assert (found.p_value, found.changes) == (0.05, ())


def test_missing_cells_keep_the_level_and_the_strength(rng):
    def holed(table):
        shares = rng.uniform(0, 0.4, (len(table), 1))
        return np.where(rng.random(table.shape) < shares, np.nan, table)

    assert level(lambda: holed(rng.exponential(size=(100, 10))), rng) < 0.22
    table = holed(hp.SpikedWishart(n=1500, dim=12, spike=6).sample(rng).data)
    table[:, 3] = np.nan
    result = hp.solve("wishart", table, draws=99, level=0.01, rng=0)
    assert [each["strength"] for each in result.answer] == pytest.approx([5.5], rel=0.15)
    assert result.by_position.shape == (12, 1)
    assert result.by_position[3] == 0


def test_a_code_row_is_named_and_has_no_score(rng):
    frame = pd.DataFrame(rng.standard_normal((150, 8)) + rng.standard_normal((150, 1)))
    share = np.linalg.eigvalsh(frame.drop(20).corr())[-1] / 8
    frame.iloc[20] = -999
    result = hp.solve("wishart", frame, level=0.01, rng=0)
    assert [change.rows for change in result.changes] == [(20,)]
    assert np.flatnonzero(np.isnan(result.details["score_1"])).tolist() == [20]
    assert result.answer[0]["variance_share"] == pytest.approx(share, rel=0.01)
    assert hp.detect("wishart", frame, draws=19, rng=0).changes == result.changes


def test_depth_is_no_component_of_counts_unless_asked(rng):
    def counts():
        return rng.poisson(np.outer(rng.lognormal(0, 0.5, 80), rng.lognormal(1, 1, 30)))

    assert level(counts, rng) < 0.22
    assert level(counts, rng, 5, counts=False) == 1


def test_a_category_is_not_correlated_with_itself(rng):
    def frame(shift):
        site = rng.integers(4, size=120)
        numbers = rng.standard_normal((120, 3)) + shift * np.outer(site == 0, [1, 0, 0])
        return pd.DataFrame(numbers).assign(site=np.array(list("abcd"))[site])

    assert level(lambda: frame(0), rng, categorical=True) < 0.22
    result = hp.solve("wishart", frame(3), categorical=True, nonzeros=2, rng=0)
    assert list(result.answer[0]["loadings"]) == [0, "site=a"]


@pytest.mark.parametrize(("allowed", "p_values"), [(5, set()), (24, {1 / 25})])
def test_a_time_limit_stops_the_draws_and_keeps_what_they_show(rng, monkeypatch, allowed, p_values):
    made, score = [], detection.extreme_score
    monkeypatch.setattr(detection, "extreme_score", lambda *a: made.append(1) or score(*a))
    monkeypatch.setattr(detection, "scramblers", lambda values, *_: ([lambda: 0 * values], False))
    monkeypatch.setattr(Deadline, "passed", property(lambda _: len(made) >= allowed))
    table = rng.standard_normal((200, 30)) + rng.normal(size=(200, 5)) @ rng.normal(size=(5, 30))
    result = hp.solve("wishart", table, spike=1, time_limit=1, rng=0)
    assert (result.status, len(made)) == ("time-limit", allowed)
    assert {component["p_value"] for component in result.answer} == p_values


def test_the_phases_of_a_negative_spike_of_signs():
    def phases(dim, spikes):
        return [hp.SpikedWishart(n=1000, dim=dim, spike=spike).phase() for spike in spikes]

    assert phases(2000, (-0.5, -0.975, -0.99)) == ["impossible", "undetermined", "hard"]
    assert phases(250, (-0.49, -0.51)) == ["impossible", "easy"]


def test_the_second_moment_bound_parts_bounded_from_growing_moments():
    def log_moment(spike, dim):
        overlaps = np.linspace(-1, 1, dim + 1)
        weights = scipy.stats.binom.logpmf(np.arange(dim + 1), dim, 0.5)
        return scipy.special.logsumexp(weights - dim / 2 * np.log1p(-((spike * overlaps) ** 2)))

    bound = theory.second_moment_spike(1.0)
    assert log_moment(0.99 * bound, 4000) < 1 < 20 < log_moment(1.01 * bound, 4000)


def test_a_search_of_all_signs_finds_what_the_exhaustive_bound_says(rng):
    signs = np.array(list(itertools.product([-1, 1], repeat=14))) / 14**0.5
    lowest = [
        np.mean((signs @ rng.standard_normal((14, 14))) ** 2, axis=1).min() for _ in range(30)
    ]
    floor = 1 - theory.exhaustive_spike(1.0, -1)
    assert floor < np.median(lowest) < 2 * floor


def test_copies_of_rows_make_no_component_and_hide_none(rng):
    def copied(loading=0):
        table = rng.standard_normal((50, 8)) + loading * rng.standard_normal((50, 1))
        return rng.permutation(np.repeat(table, 4, axis=0))

    assert level(copied, rng) < 0.22
    found = hp.solve("wishart", copied(1.5), rng=rng)
    assert (len(found.answer), len(found.answer[0]["scores"])) == (1, 200)
    assert "150 in all" in found.changes[kinds(found).index("copies")].note


def test_a_direction_of_low_variance_is_called_so(rng):
    table = rng.standard_normal((400, 10))
    table -= 0.8 * table.mean(axis=1, keepdims=True)
    assert "vary less than noise" in hp.analyse("wishart", table, seed=0, seeds=1).result.summary
