import functools
import itertools
import math
import sys

import numpy as np
import pytest

import hardphase as hp
from hardphase._runtime.limits import Deadline, work_clock
from hardphase.problems.tensor.kikuchi import KikuchiMatrix
from hardphase.problems.tensor.packed import as_tensor, subsets
from hardphase.problems.tensor.partial_trace import traced_directions


def noise(n, order):
    return hp.SpikedTensor(n=n, snr=0, order=order).sample(rng=0).data


@pytest.mark.parametrize("order", [3, 4, 5])
def test_a_packed_tensor_is_the_symmetrised_array(order, rng):
    raw, x = rng.standard_normal((6,) * order), rng.standard_normal(6)
    symmetric = np.mean(
        [raw.transpose(axes) for axes in itertools.permutations(range(order))], axis=0
    )
    np.testing.assert_allclose(np.asarray(as_tensor(raw)), symmetric, atol=1e-12)
    contracted = functools.reduce(np.dot, [x] * (order - 1), symmetric)
    np.testing.assert_allclose(
        as_tensor(raw) @ x, contracted / math.factorial(order - 1), atol=1e-4
    )


def test_the_sampler_has_the_stated_signal_and_noise():
    model = hp.SpikedTensor(n=60, strength=2000)
    instance = model.sample(rng=0)
    spike = functools.reduce(np.multiply.outer, [instance.truth] * 3)
    residual = np.asarray(instance.data) - math.sqrt(2000 * 2 / 60**2) * spike
    assert abs(np.mean(residual * spike)) < 0.02
    assert residual[:20, 20:40, 40:].var() == pytest.approx(1, rel=0.05)
    assert np.einsum("iij->ij", residual)[:30, 30:].var() == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize(("order", "level"), [(3, 1), (3, 2), (4, 2), (4, 3), (5, 3)])
def test_kikuchi_entries_are_those_of_symmetric_differences(order, level, rng, monkeypatch):
    monkeypatch.setattr(sys.modules[KikuchiMatrix.__module__], "_BAND", 100)
    tensor = noise(8, order)
    dense, rows, columns = np.asarray(tensor), subsets(8, level), subsets(8, level + order % 2)
    differences = [[tuple(set(row) ^ set(column)) for column in columns] for row in rows]
    matrix = np.array([[dense[d] if len(d) == order else 0 for d in row] for row in differences])
    expected, vector = matrix @ matrix.T if order % 2 else matrix, rng.standard_normal(len(rows))
    product = KikuchiMatrix(tensor, level, Deadline(None)) @ vector
    np.testing.assert_allclose(product, expected @ vector, atol=1e-3)


def test_kikuchi_keeps_its_earlier_steps_when_the_time_ends_within_a_product(monkeypatch):
    model = hp.SpikedTensor(n=30, snr=20)
    instance, overlaps = model.sample(0), []
    for looks in 1, 14, 15, 16, 17:
        monkeypatch.setattr(work_clock, "now", itertools.count().__next__)
        result = hp.tensor.kikuchi(instance.data, steps=0, time_limit=looks, rng=0)
        assert result.status == "time-limit"
        overlaps.append(model.score(instance, result)["overlap"])
    assert overlaps[0] < 0.5
    assert min(overlaps[1:]) > 0.9


@pytest.mark.parametrize(
    ("order", "vector", "matrix"), [(3, "ijj", "abk,k"), (5, "ijjkk", "abkjj,k")]
)
def test_the_partial_trace_is_that_of_the_array(order, vector, matrix):
    tensor = noise(7, order)
    traced = np.einsum(vector, np.asarray(tensor))
    top = np.linalg.eigh(np.einsum(matrix, np.asarray(tensor), traced))[1][:, -1]
    first, second = traced_directions(tensor)
    assert abs(first @ top) == pytest.approx(1, abs=1e-4)
    np.testing.assert_allclose(second, traced, atol=1e-4)


def test_amp_from_the_truth_stays_at_the_best_overlap():
    model, overlaps = hp.SpikedTensor(n=200, strength=7, prior="spherical"), []
    for seed in range(6):
        instance = model.sample(rng=seed)
        result = hp.tensor.amp(instance.data, start=instance.truth)
        overlaps.append(model.score(instance, result)["overlap"])
    assert model.quantities()["amp_overlap"] == 0
    assert np.mean(overlaps) == pytest.approx(model.quantities()["overlap"], abs=0.03)


@pytest.mark.parametrize(
    "known",
    [
        {"order": 3, "n": 60},
        {"order": 4, "n": 30, "prior": "two-point:0.3"},
        {"order": 5, "n": 20},
        {"order": 3, "n": 60, "channel": "student:1"},
        {"order": 3, "n": 60, "channel": "bernoulli:0.3"},
    ],
    ids=str,
)
def test_the_default_succeeds_where_it_is_easy_and_fails_where_it_is_not(known):
    spectral = hp.SpikedTensor(snr=1, **known).thresholds()["spectral"].value
    for factor, phases in ((2, ["easy"]), (0.2, ["hard", "impossible"])):
        model, overlaps = hp.SpikedTensor(snr=factor * spectral, **known), []
        for seed in range(3):
            instance = model.sample(rng=seed)
            result = hp.solve(
                "tensor", instance.data, prior=model.prior, channel=model.channel, rng=0
            )
            overlaps.append(model.score(instance, result)["overlap"])
        assert model.phase() in phases
        assert (np.median(overlaps) > 0.5) == (factor > 1)


@pytest.mark.parametrize("algorithm", ["auto", "unfolding", "partial-trace", "kikuchi"])
def test_a_users_array_needs_no_symmetry_or_scale(algorithm, rng):
    x = rng.choice([-1, 1], 30)
    array = 1e30 * (0.15 * np.einsum("i,j,k", x, x, x) + rng.standard_normal((30,) * 3))
    array[3, 4, 5] = np.nan
    result = hp.solve("tensor", array, algorithm=algorithm, rng=0)
    assert (result.answer @ x) ** 2 > 0.8 * 30 * (result.answer @ result.answer)
    assert hp.solve("tensor", array, algorithm=algorithm, time_limit=1e-9).status == "time-limit"


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.eye(3), "spiked"),
        (np.ones((3, 4, 3)), "equal sides"),
        (np.full((3,) * 3, np.inf), "infinity"),
    ],
)
def test_bad_arrays_are_refused(array, words):
    with pytest.raises(hp.InputError, match=words):
        hp.solve("tensor", array)


def test_a_small_tensor_is_not_called_impossible_where_fast_algorithms_may_work():
    small, large = (hp.SpikedTensor(n=n, strength=5, order=4, prior="gaussian") for n in (20, 200))
    assert small.strength < small.thresholds()["statistical"].value
    assert (small.phase(), large.phase()) == ("undetermined", "impossible")
