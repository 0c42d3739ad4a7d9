import numpy as np
import pytest

from hardphase.data.operator import DenseOperator
from hardphase.methods.linalg import bands
from hardphase.methods.linalg.products import COARSE, entry_error, fast_operator, standardise
from hardphase.methods.linalg.quantised import quantise
from hardphase.methods.linalg.quantised_table import QuantisedTable
from hardphase.methods.matrices.moments import off_diagonal_moments, residual_noise

ENTRIES = {
    "gaussian": lambda shape, rng: rng.standard_normal(shape, np.float32),
    "offset": lambda shape, rng: rng.standard_normal(shape, np.float32) + 300,
    "tiny": lambda shape, rng: 1e-200 * rng.standard_normal(shape),
    "huge": lambda shape, rng: 1e200 * rng.standard_cauchy(shape),
    "three values": lambda shape, rng: rng.choice([0, 0.3, 1], shape, p=[0.1, 0.8, 0.1]),
    "sparse": lambda shape, rng: rng.exponential(size=shape) * (rng.random(shape) < 0.02),
}


def symmetric(kind, n, rng):
    entries = ENTRIES[kind]((n, n), rng)
    return np.tril(entries) + np.tril(entries, -1).T


@pytest.mark.parametrize("precision", [COARSE, 1e-3])
@pytest.mark.parametrize("kind", ENTRIES)
def test_rounding_acts_as_noise_of_the_stated_size(kind, precision, rng):
    n = 203
    matrix = symmetric(kind, n, rng)
    rounded, unit = quantise(matrix, precision), float(np.abs(matrix).max())
    errors = (rounded @ np.eye(n) - matrix).astype(float) / unit
    error = rounded.error / unit + np.finfo(matrix.dtype).eps
    assert rounded.error <= precision * rounded.moments[1]
    assert np.linalg.norm(errors, 2) < 3 * error * n**0.5
    pairs = matrix[np.tril_indices(n, -1)].astype(float) / unit
    for moments in (rounded.moments, off_diagonal_moments(matrix)):
        assert np.divide(moments, unit) == pytest.approx(
            [pairs.mean(), pairs.std()], abs=1e-5 * pairs.std()
        )


@pytest.mark.parametrize("n", [3, 5, 32, 33, 70])
def test_bands_of_any_size_give_the_standardised_product(n, rng, monkeypatch):
    monkeypatch.setattr(bands, "_ENTRIES_PER_BAND", 100)
    matrix, vector = 7 * symmetric("gaussian", n, rng) + 3, rng.standard_normal(n)
    mean, deviation = off_diagonal_moments(matrix)
    standard = (matrix - mean) / (deviation or 1) * (1 - np.eye(n))
    product = quantise(matrix, 1e-3).standardised() @ vector
    np.testing.assert_allclose(product, standard @ vector, atol=2e-3)


def test_the_residual_noise_is_that_of_the_written_out_residual(rng, monkeypatch):
    monkeypatch.setattr(bands, "_ENTRIES_PER_BAND", 1000)
    noise, vectors = symmetric("gaussian", 150, rng), rng.standard_normal((150, 3))
    values = np.array([0.5, -0.2, 0.3])
    level, irregular = residual_noise(noise + (vectors * values) @ vectors.T, values, vectors)
    squares = (noise**2).sum() - (noise.diagonal() ** 2).sum()
    assert level == pytest.approx((150 * squares / (150 * 149 - 3 * 296)) ** 0.5, rel=1e-5)
    assert not irregular


def test_a_constant_matrix_has_no_deviation_and_no_error():
    rounded = quantise(np.full((9, 9), 0.1), COARSE)
    assert (rounded.moments, rounded.error) == ((0.1, 0), 0)


def test_a_precision_beyond_sixteen_bits_gets_the_matrix_itself(rng):
    assert isinstance(fast_operator(symmetric("gaussian", 1000, rng), 1e-5), DenseOperator)
    assert isinstance(fast_operator(symmetric("sparse", 1000, rng), 5e-5), DenseOperator)


def test_exact_products_differ_from_the_fast_ones_only_by_the_stated_error(rng):
    matrix, vector = 7 * symmetric("gaussian", 1000, rng) + 3, rng.standard_normal(1000)
    fast, exact = standardise(matrix), standardise(matrix, exact_products=True)
    mean, deviation = exact.moments
    expected = (matrix.astype(float) - mean) / deviation * (1 - np.eye(1000)) @ vector
    assert entry_error(exact.operator) == 0 < entry_error(fast.operator) < COARSE
    np.testing.assert_allclose(exact.operator @ vector, expected, atol=1e-3)
    assert 0.01 < np.std(fast.operator @ vector - expected) < COARSE * 1000**0.5
    np.testing.assert_array_equal(fast.peaks[1:], exact.peaks[1:])


@pytest.mark.parametrize("shape", [(1, 1), (7, 40), (203, 65)])
@pytest.mark.parametrize("kind", ENTRIES)
def test_a_rounded_table_and_its_transpose_err_as_stated(kind, shape, rng, monkeypatch):
    monkeypatch.setattr(bands, "_ENTRIES_PER_BAND", 1000)
    table = ENTRIES[kind](shape, rng)
    unit = float(np.abs(table).max()) or 1.0
    rounded = QuantisedTable.of(table) / unit
    for operator, exact in ((rounded, table / unit), (rounded.T, table.T / unit)):
        vector = rng.standard_normal(exact.shape[1])
        error = (rounded.error + 1e-6) * np.linalg.norm(vector)
        assert operator.shape == exact.shape
        np.testing.assert_allclose(operator @ vector, exact @ vector, rtol=0, atol=5 * error)
