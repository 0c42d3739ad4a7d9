import numpy as np
import pandas as pd
import pytest

import hardphase as hp
from hardphase import ngca


def level(draw, rng, trials=30, **options):
    found = (hp.detect("ngca", draw(), draws=9, rng=rng, **options) for _ in range(trials))
    return np.mean([each.p_value <= 0.1 for each in found])


@pytest.mark.parametrize("test", ngca.PROBLEM.tests)
def test_a_label_column_is_no_direction_unless_asked(test, rng):
    share = 0.03 if test == "norm-power" else 0.2

    def table():
        return np.c_[rng.standard_normal((200, 3)), rng.random(200) < share]

    assert level(table, rng, test=test) < 0.27
    assert level(table, rng, 6, test=test, keep_flags=True) > 0.6


@pytest.mark.parametrize("null", ["elliptical", "gaussian"])
def test_missing_cells_keep_the_level(null, rng):
    def table():
        whole = rng.standard_normal((300, 4)) + 3 * rng.standard_normal((300, 1))
        return np.where(rng.random(whole.shape) < [0.3, 0.1, 0.1, 0], np.nan, whole)

    assert level(table, rng, null=null) < 0.27


def test_random_walks_hold_no_direction(rng):
    assert level(lambda: rng.standard_normal((100, 2)).cumsum(axis=0), rng, 20) < 0.31


def test_the_direction_is_found_past_a_flag_a_code_and_holes(rng):
    instance = hp.HiddenDirection(n=1500, dim=5, hidden="pancakes:2").sample(rng)
    frame = pd.DataFrame(np.where(rng.random((1500, 5)) < 0.03, np.nan, instance.data))
    frame.insert(0, "flag", rng.random(1500) < 0.5)
    frame.iloc[9, 1:] = -9999
    result = hp.solve("ngca", frame, rng=0)
    assert [change.kind for change in result.changes] == ["flags", "wild-rows", "missing-cells"]
    assert result.answer[0] == 0
    assert (result.answer[1:] @ instance.truth) ** 2 > 0.98
    assert np.isnan(result.details["projection"][9])
    assert ngca.PROBLEM.picture(frame, result)


@pytest.mark.parametrize("algorithm", sorted(ngca.PROBLEM.algorithms.keys() - {"covariance"}))
def test_a_time_limit_ends_the_search(algorithm, rng):
    result = hp.solve("ngca", rng.standard_normal((200, 4)), algorithm=algorithm, time_limit=1e-9)
    assert result.status == "time-limit"
    assert np.linalg.norm(result.answer) == pytest.approx(1)


def test_the_rounding_of_a_column_of_totals_is_no_direction(rng):
    def with_total(parts):
        return np.c_[parts, parts.sum(axis=1)].round(2)

    assert level(lambda: with_total(rng.standard_normal((400, 3))), rng) < 0.27
    parts = np.c_[rng.standard_normal((400, 2)), rng.random(400)]
    projection = hp.solve("ngca", with_total(parts), rng=rng).details["projection"]
    assert abs(np.corrcoef(projection, parts[:, 2])[0, 1]) > 0.95
