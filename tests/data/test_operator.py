import itertools

import numpy as np
import pandas as pd
import pytest
import scipy

from hardphase.data.operator import DenseOperator, as_dense_symmetric, as_symmetric
from hardphase.data.symmetry import is_finite_and_symmetric, mirror_lower
from hardphase.errors import InputError

MATRIX = np.array([[1.0, 2, 0], [2, 5, -3], [0, -3, 4]])


@pytest.mark.parametrize("n", [1, 2, 64])
@pytest.mark.parametrize("columns", [(), (2,), (6,)])
def test_products_match_numpy(n, columns, rng):
    matrix = rng.standard_normal((n, n), dtype=np.float32)
    matrix += matrix.T
    vectors = rng.standard_normal((n, *columns))
    product = DenseOperator(matrix) @ vectors
    assert product.dtype == np.float32
    np.testing.assert_allclose(product, matrix @ vectors, atol=1e-3)


def test_a_vector_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match="Cannot multiply"):
        DenseOperator(MATRIX) @ np.ones(2)


@pytest.mark.parametrize(
    "held",
    [
        MATRIX.astype(np.int8),
        MATRIX.tolist(),
        np.asfortranarray(MATRIX),
        np.repeat(MATRIX, 2, axis=1)[:, ::2],
        scipy.sparse.coo_matrix(MATRIX),
        pd.DataFrame(MATRIX, index=list("abc"), columns=list("abc"))[list("cab")],
        MATRIX + np.triu(np.full((3, 3), 1e-9)),
        scipy.sparse.csr_array(MATRIX + np.triu(np.full((3, 3), 1e-9))),
    ],
)
def test_what_users_hold_becomes_the_same_matrix(held):
    matrix = as_dense_symmetric(held)
    np.testing.assert_allclose(matrix, MATRIX, atol=1e-8)
    assert np.array_equal(matrix, matrix.T)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([[1, np.nan], [np.nan, 1]], "nan in row 0, column 1"),
        ([[1, 0], [0, np.inf]], "inf in row 1, column 1"),
        ([[1e9, 1, 1], [2, 1, 1], [1, 1, 1]], "not symmetric"),
        ([[0, 1e-30], [0, 0]], "not symmetric"),
        ([[1, 2, 3], [2, 1, 3]], "square"),
        ([[1, 1j], [1j, 1]], "real"),
        (np.empty((0, 0)), "empty"),
    ],
)
def test_bad_matrices_are_refused_with_their_cause(form, entries, cause):
    with pytest.raises(InputError, match=cause):
        as_symmetric(form(np.array(entries)))


@pytest.mark.parametrize("rows", [[[1, 2], [2]], [["a", "b"], ["b", "a"]]])
def test_ragged_rows_and_text_are_refused(rows):
    with pytest.raises(InputError, match="equal length"):
        as_symmetric(rows)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n", [3, 8, 21, 1031])
def test_one_wrong_entry_is_seen_wherever_it_lies(n, dtype, rng):
    matrix = rng.standard_normal((n, n)).astype(dtype)
    expected = np.tril(matrix) + np.tril(matrix, -1).T
    mirror_lower(matrix)
    assert np.array_equal(matrix, expected)
    assert is_finite_and_symmetric(matrix)
    places = range(n) if n < 30 else (0, 511, 512, 700, n - 8, n - 1)
    for row, column in itertools.product(places, repeat=2):
        entry = matrix[row, column]
        matrix[row, column] = np.inf if row == column else np.nextafter(entry, dtype(99))
        assert not is_finite_and_symmetric(matrix)
        matrix[row, column] = entry


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_differences_of_sign_or_exponent_alone_do_not_cancel(dtype, rng):
    for n in range(2, 40):
        upper = np.triu(rng.choice([-1, 1], (n, n)), 1).astype(dtype)
        assert is_finite_and_symmetric(upper + upper.T)
        assert not any(is_finite_and_symmetric(upper + by * upper.T) for by in (-1, 0, 2, np.nan))


def test_zeros_of_either_sign_are_symmetric():
    assert not as_symmetric(np.array([[0.0, -0.0], [0.0, 0.0]])).any()
