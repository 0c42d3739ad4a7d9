import numpy as np
import pytest
import scipy

from hardphase.errors import InputError
from hardphase.methods.linalg.lanczos import lanczos, spectrum_ends
from hardphase.methods.linalg.lanczos_kernels import top_ritz_pair


def symmetric(n, seed=0):
    noise = np.random.default_rng(seed).standard_normal((n, n))
    return noise + noise.T


@pytest.mark.parametrize("n", [1, 2, 3, 45, 300])
@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("end", ["top", "bottom"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-10)])
def test_agrees_with_lapack(n, count, end, dtype, tolerance):
    matrix = symmetric(n).astype(dtype)
    found = lanczos(matrix, count, rng=1, end=end, tolerance=tolerance)
    spectrum = np.linalg.eigvalsh(matrix)
    expected = (spectrum[::-1] if end == "top" else spectrum)[:count]
    assert found.status == "ok"
    assert found.vectors.dtype == dtype
    np.testing.assert_allclose(found.values, expected, rtol=10 * tolerance)
    np.testing.assert_allclose(found.vectors.T @ found.vectors, np.eye(len(expected)), atol=1e-5)
    residuals = np.linalg.norm(matrix @ found.vectors - found.vectors * found.values, axis=0)
    assert (residuals <= 2 * tolerance * np.abs(expected)).all()


def test_one_seed_gives_one_vector_and_all_seeds_one_sign():
    matrix = symmetric(100)
    first, again, other = (lanczos(matrix, rng=seed, tolerance=1e-8) for seed in (0, 0, 1))
    assert np.array_equal(first.vector, again.vector)
    assert first.vector @ other.vector > 0.999


@pytest.mark.parametrize("count", [1, 3])
def test_zero_matrix(count):
    found = lanczos(scipy.sparse.csr_array((500, 500)), count, rng=0)
    assert found.status == "ok"
    assert not found.values.any()
    np.testing.assert_allclose(found.vectors.T @ found.vectors, np.eye(count), atol=1e-12)


def test_repeated_eigenvalues_of_disjoint_cliques():
    matrix = np.kron(np.eye(4), 1 - np.eye(30))
    np.testing.assert_allclose(lanczos(matrix, 5, rng=0).values, [29, 29, 29, 29, -1])


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_scale_does_not_matter(scale):
    matrix = symmetric(80).astype(np.float32)
    assert lanczos(matrix * scale, rng=0).value / scale == pytest.approx(
        lanczos(matrix, rng=0).value, rel=1e-4
    )


def test_an_eigenvalue_of_zero_converges():
    adjacency = (symmetric(200) > 2) * 1.0
    laplacian = np.diag(adjacency.sum(axis=1)) - adjacency
    found = lanczos(laplacian, 2, rng=0, end="bottom")
    assert found.status == "ok"
    np.testing.assert_allclose(found.values, np.linalg.eigvalsh(laplacian)[:2], atol=1e-4)


def test_a_good_start_saves_steps():
    matrix = symmetric(300)
    cold = lanczos(matrix, rng=0)
    assert lanczos(matrix, rng=0, start=cold.vector).steps < cold.steps / 4


def test_failures_are_reported():
    assert lanczos(symmetric(300), rng=0, max_steps=5).status == "not-converged"
    assert lanczos(np.full((4, 4), np.nan), rng=0).status == "diverged"
    with pytest.raises(InputError):
        lanczos(np.zeros((0, 0)), rng=0)


@pytest.mark.parametrize(("end", "sign"), [("top", 1), ("bottom", -1)])
def test_it_stops_at_the_first_step_beyond_a_level(end, sign):
    matrix = sign * np.diag(np.append(np.linspace(-2, 2, 499), 2.1))
    early = lanczos(matrix, rng=0, end=end, tolerance=1e-9, beyond=sign * 2.02)
    before = lanczos(matrix, rng=0, end=end, tolerance=1e-9, max_steps=early.steps - 1)
    assert sign * before.value < 2.02 < sign * early.value
    assert early.status == "not-converged"
    assert lanczos(matrix, rng=0, end=end, beyond=sign * 2.2).value == pytest.approx(
        sign * 2.1, 1e-4
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("outliers", [[1.001, 1.002], [1.02, 1.5, 30]])
def test_a_long_run_keeps_its_vectors_orthogonal_and_its_residuals_true(outliers, dtype):
    matrix = scipy.sparse.diags_array(np.append(np.linspace(-1, 1, 3000), outliers).astype(dtype))
    pairs = lanczos(matrix, 4, rng=0, tolerance=1e-12, max_steps=150)
    vectors, rounding = pairs.vectors.astype(float), 200 * np.finfo(dtype).eps
    residuals = np.linalg.norm(matrix @ vectors - vectors * pairs.values, axis=0)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(4), atol=rounding)
    np.testing.assert_allclose(pairs.residuals, residuals, atol=rounding * max(outliers))


@pytest.mark.parametrize("n", [45, 150])
def test_few_distinct_eigenvalues_keep_their_copies_when_rounding_blurs_them(n):
    for seed in range(10):
        rotation = np.linalg.eigh(symmetric(n, seed))[1]
        matrix = (rotation * (np.arange(n) % 5 - 2)) @ rotation.T
        np.testing.assert_allclose(lanczos(matrix, 3, rng=seed).values, 2)


def test_vectors_stay_orthogonal_where_a_large_shift_cancels_most_of_each_product():
    matrix = np.diag(1000 + np.linspace(-1, 1, 45, dtype=np.float32))
    for seed in range(100):
        vectors = lanczos(matrix, 6, rng=seed).vectors.astype(float)
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(6), atol=5e-6)


@pytest.mark.parametrize(("size", "kept"), [(1, 0), (2, 0), (12, 0), (6, 5), (12, 5)])
@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_the_quick_look_at_the_top_pair_agrees_with_lapack(size, kept, scale, rng):
    projection, columns = np.diag(rng.standard_normal(size + 1)), np.arange(size)
    projection[np.maximum(columns + 1, kept), columns] = rng.standard_normal(size)
    values, vectors = np.linalg.eigh(projection[:size, :size], UPLO="L")
    value, last_entry = top_ritz_pair(scale * projection, size, kept)
    assert value / scale == pytest.approx(values[-1], abs=1e-7)
    assert last_entry == pytest.approx(abs(vectors[-1, -1]), rel=1e-4)


@pytest.mark.parametrize("distinct", [1, 3, 400])
def test_one_run_gives_both_ends_of_the_spectrum(distinct, rng):
    matrix = np.diag(np.resize(np.linspace(-2, 5, distinct), 400)).astype(np.float32)
    ends = matrix.diagonal().min(), matrix.diagonal().max()
    np.testing.assert_allclose(spectrum_ends(matrix, 120, rng), ends, atol=1e-3)
