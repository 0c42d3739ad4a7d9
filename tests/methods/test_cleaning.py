import numpy as np
import pandas as pd
import pytest
from sklearn.impute import KNNImputer

from hardphase.errors import InputError
from hardphase.methods.tables.cleaning import clean
from hardphase.methods.tables.filling import with_draws, with_means, with_neighbours


def normal(rows=200, columns=5, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, columns))


def touched(cleaned):
    return {change.kind: (change.rows, change.columns) for change in cleaned.changes}


def poisson(seed=0, spread=0.6):
    rng = np.random.default_rng(seed)
    depths = rng.lognormal(0, spread, 150)
    return rng.poisson(np.outer(depths, rng.lognormal(1, 1, 60))).astype(float), depths


@pytest.mark.parametrize("rows", [1, 2, 3, 6, 12, 40, 5000])
def test_plain_tables_are_left_as_they_are(rows):
    for seed in range(20):
        table = normal(rows, 4, seed)
        cleaned = clean(table)
        assert cleaned.values is table
        assert cleaned.changes == ()


@pytest.mark.parametrize("code", [-9999, 99, 1e300])
@pytest.mark.parametrize("rows", [30, 5001])
def test_a_code_is_named_in_rows_and_in_cells(code, rows):
    frame = pd.DataFrame(normal(rows), columns=list("abcde")).rename(index="r{}".format)
    frame.iloc[[4, 7]] = code
    frame.iloc[10, 2] = code
    cleaned = clean(frame)
    assert touched(cleaned) == {"wild-rows": (("r4", "r7"), ()), "wild-cells": (("r10",), ("c",))}
    assert np.argwhere(np.isnan(cleaned.values)).tolist() == [[8, 2]]
    assert np.isnan(cleaned.on_all_rows(cleaned.values)[[4, 7]]).all()
    np.testing.assert_array_equal(cleaned.transform(frame)[cleaned.kept], cleaned.values)
    assert clean(frame, keep_wild=True).changes == ()


def test_a_code_in_a_third_of_a_column_of_ratings_is_missing():
    table = np.random.default_rng(0).integers(1, 6, (90, 4)).astype(float)
    table[:30, 1] = 99
    assert touched(clean(table)) == {"wild-cells": (tuple(range(30)), (1,))}


@pytest.mark.parametrize(("size", "columns"), [(4, 3), (5, 300), (80, 2)])
def test_a_far_group_stays_and_a_lone_row_beside_it_does_not(size, columns):
    table = normal(200, columns)
    table[:size] += 500
    table[150] *= -3000
    assert touched(clean(table)) == {"wild-rows": ((150,), ())}


@pytest.mark.parametrize(("size", "shift"), [(90, 0), (90, -3), (10, 0)])
def test_a_gene_that_is_off_in_one_group_holds_no_code(size, shift):
    table = 6 + 0.2 * normal()
    table[:size, 0] = 0
    assert clean(table + shift).changes == ()


def test_rare_amounts_among_zeros_are_not_wild():
    table = np.exp(normal() / 3) * (normal(seed=1) > 1.8)
    assert clean(table).changes == ()


def test_a_loud_row_is_wild_though_none_of_its_cells_is():
    table = normal(200, 100)
    table[3] = 6 * np.sign(table[3])
    assert touched(clean(table)) == {"wild-rows": ((3,), ())}


def test_a_loose_cloud_around_a_tight_one_stays():
    table = normal(200, 30)
    table[:120] *= 1e-3
    assert clean(table).kept.all()


def test_counts_lose_their_depth():
    table, depths = poisson()
    table[5], table[9] = 9999, 0
    cleaned = clean(table)
    assert touched(cleaned).keys() == {"counts", "wild-rows", "empty-rows"}
    assert np.corrcoef(cleaned.depths, depths[cleaned.kept])[0, 1] > 0.98
    np.testing.assert_allclose(np.ptp(np.expm1(cleaned.values).sum(axis=1)), 0, atol=1e-9)
    np.testing.assert_allclose(cleaned.transform(table)[cleaned.kept], cleaned.values)
    assert "counts" not in touched(clean(table, counts=False))
    with pytest.raises(InputError, match="negative"):
        clean(normal(), counts=True)


def test_other_whole_numbers_are_not_counts():
    rng = np.random.default_rng(1)
    shared = normal(300, 20) + normal(300, 1, seed=2)
    ratings, pixels = np.clip(3 + shared, 1, 5), np.clip(4 + 6 * shared, 0, 16)
    lengths = rng.uniform(200, 400, 20) + rng.uniform(15, 30, 20) * shared
    for table in (ratings, pixels, lengths, poisson(spread=0)[0]):
        assert "counts" not in touched(clean(table.round()))


def test_categories_are_used_on_request_and_new_rows_are_encoded_alike():
    frame = pd.DataFrame({"x": normal(12)[:, 0], "site": ["b", "a", None] * 4})
    assert touched(clean(frame)) == {"text": ((), ("site",))}
    cleaned = clean(frame, categorical=True)
    assert cleaned.names == ["x", "site=a", "site=b"]
    assert "4 cells" in cleaned.changes[-1].note
    new = pd.DataFrame({"x": [0.0, 0.0], "site": ["a", "z"]})
    assert cleaned.transform(new).tolist() == [[0, 1, 0], [0, 0, 0]]
    assert clean(frame[["site"]]).names == ["site=a", "site=b"]


def test_flags_and_row_numbers_go_on_request_but_ratings_stay():
    rng = np.random.default_rng(0)
    table = np.c_[normal(90, 2), rng.integers(0, [2, 3, 5, 5, 5], (90, 5)), np.arange(90)]
    assert touched(clean(table, keep_flags=False)) == {"flags": ((), (2, 3, 7))}
    assert clean(table[:, 2:4], keep_flags=False).changes == ()


def test_covariates_follow_their_rows():
    table, batches = normal(60), np.arange(60) % 2
    table[0] = np.nan
    basis = clean(table, batches).covariates
    assert len(basis) == 59
    assert np.linalg.lstsq(basis, batches[1:])[1] < 1e-20


def test_drawn_cells_keep_the_covariance_and_means_do_not():
    table = normal(3000, 4) @ np.triu(np.ones((4, 4)))
    holed = np.where(np.random.default_rng(1).random(table.shape) < 0.2, np.nan, table)
    drawn = with_draws(holed, np.random.default_rng(2))
    np.testing.assert_allclose(np.cov(drawn.T), np.cov(table.T), rtol=0.06)
    np.testing.assert_array_equal(drawn[~np.isnan(holed)], table[~np.isnan(holed)])
    assert np.cov(with_means(holed).T)[2, 3] < 0.7 * np.cov(table.T)[2, 3]


def test_columns_of_lists_and_dates_are_left_out():
    frame = pd.DataFrame(normal(40)).assign(tags=[[1]] * 40, day=pd.date_range("2020", periods=40))
    cleaned = clean(frame)
    assert cleaned.values.shape == (40, 5)
    assert "neither numbers" in cleaned.changes[0].note


def test_repeats_of_three_rows_are_not_wild():
    table = np.tile([[0.13, 1.7], [0.21, 2.9], [6.4, 0.3]], (20, 1))
    assert not np.isnan(clean(table).values).any()
    assert not clean(table).changes


def test_neighbours_fill_as_scikit_learn_does(rng):
    table = rng.standard_normal((600, 9)) * np.geomspace(1, 1e4, 9) + 50
    table[:, 3:][rng.random((600, 6)) < [0.05, 0.05, 0.3, 0.3, 0.9, 0.995]] = np.nan
    table[:2, 8] = 1, 2
    centre, units = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
    expected = centre + units * KNNImputer().fit_transform((table - centre) / units)
    np.testing.assert_allclose(with_neighbours(table), expected, rtol=1e-9)


def test_a_row_that_shares_no_column_with_any_donor_gets_the_mean():
    table = np.full((40, 2), np.nan)
    table[:20, 0], table[20:, 1] = np.arange(20), np.arange(20) + 100
    filled = with_neighbours(table)
    np.testing.assert_allclose(filled[20:, 0], 9.5)
    np.testing.assert_allclose(filled[:20, 1], 109.5)


@pytest.mark.parametrize("groups", [2, 3, 4])
def test_groups_that_take_turns_are_each_filled_from_their_own_rows(groups, rng):
    whole = 20.0 * (np.arange(1000 * groups) % groups)[:, None] + rng.random((1000 * groups, 3))
    table = whole.copy()
    table[rng.random(len(table)) < 0.2, 0] = np.nan
    np.testing.assert_allclose(with_neighbours(table), whole, atol=1)
