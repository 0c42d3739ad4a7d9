import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_t
from sklearn.utils.estimator_checks import check_estimator

import hardphase as hp
from hardphase._runtime.limits import Deadline
from hardphase.methods.cluster import student
from hardphase.methods.cluster.kmeans import group_means, inertia
from hardphase.methods.cluster.partitions import adjusted_rand, matched_accuracy
from hardphase.methods.cluster.softmax import softmax as softmax32
from hardphase.problems.mixture.fitting import starts

ALGORITHMS = list(hp.mixture.PROBLEM.algorithms)


def clusters(rng, n, dim, groups, separation, means="orthogonal"):
    model = hp.GaussianClusters(n=n, dim=dim, groups=groups, separation=separation, means=means)
    instance = model.sample(rng)
    return instance.data, instance.truth


@pytest.mark.parametrize("means", ["gaussian", "orthogonal", "signed"])
def test_the_sampler_follows_the_model(rng, means):
    instance = hp.GaussianClusters(n=4000, dim=6, groups=4, separation=9, means=means).sample(rng)
    centres = instance.latent["means"]
    gram = centres @ centres.T / 9
    assert np.allclose(gram.diagonal(), 1)
    if means != "gaussian":
        assert np.allclose(gram, np.eye(4) - (means == "signed") * np.roll(np.eye(4), 2, axis=0))
    assert np.allclose(np.cov((instance.data - centres[instance.truth]).T), np.eye(6), atol=0.1)


@pytest.mark.parametrize(("groups", "means"), [(3, "signed"), (8, "signed"), (4, "orthogonal")])
def test_means_that_do_not_fit_are_refused(groups, means):
    with pytest.raises(hp.InputError, match="means"):
        hp.GaussianClusters(n=20, dim=3, groups=groups, separation=1, means=means)


@pytest.mark.parametrize("name", ALGORITHMS)
@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_scale_offset_and_constant_columns_do_no_harm(rng, name, scale):
    truth = np.arange(16) % 4
    points = 20 * np.vstack([np.eye(2), -np.eye(2)])[truth] + rng.standard_normal((16, 2))
    table = np.column_stack([points + 1e4, np.full(16, 0.1)]) * scale
    result = hp.solve("mixture", table, groups=4, algorithm=name, rng=rng)
    assert matched_accuracy(result.answer, truth) == 1
    assert result.metrics["inertia"] / scale**2 == pytest.approx(inertia(points, truth))


@pytest.mark.parametrize("name", ALGORITHMS)
def test_repeated_points(name):
    table = [[0, 0], [0, 0], [1, 1], [1, 1]]
    assert hp.solve("mixture", table, groups=2, algorithm=name, rng=0).answer.tolist() == [
        0,
        0,
        1,
        1,
    ]
    with pytest.raises(hp.InputError, match="only 2 distinct"):
        hp.solve("mixture", table, groups=3, algorithm=name)


@pytest.mark.parametrize("table", [[[1.0, 2.0]], np.ones((9, 2)), [[0.0], [1.0]]])
def test_tables_with_nothing_to_split(table):
    assert hp.solve("mixture", table, rng=0).metrics["groups"] == 1
    assert hp.detect("mixture", table, rng=0).p_value == 1


def test_exact_k_means_is_optimal_and_the_relaxation_bounds_it(rng):
    points = rng.standard_normal((7, 2))
    least = min(inertia(points, np.array([0, *z])) for z in itertools.product(range(3), repeat=6))
    assert hp.mixture.exact(points, 3).metrics["inertia"] == pytest.approx(least)
    for steps in (1, 5, 300):
        assert (
            hp.mixture.sdp(points, 3, steps=steps, rng=rng).metrics["lower_bound"] <= least + 1e-9
        )


@pytest.mark.parametrize(("n", "tightness"), [(60, 0.98), (600, 0.5)])
def test_certificates_are_bounds(rng, n, tightness):
    table, _ = clusters(rng, n, 8, 3, 60)
    metrics = hp.solve("mixture", table, groups=3, certify=True, rng=rng).metrics
    assert tightness <= metrics["lower_bound"] / metrics["inertia"] <= 1 + 1e-9


def test_the_default_finds_signed_means_where_k_means_fails(rng):
    model = hp.GaussianClusters(n=2000, dim=20, groups=40, separation=7, means="signed")
    instance = model.sample(rng)
    result = hp.mixture.auto(3 * instance.data + 7, 40, rng=rng)
    assert result.metrics["method"] == "order4"
    assert model.score(instance, result)["oracle_gap"] < 0.05
    lloyd = hp.mixture.lloyd(instance.data, 40, starts=1, rng=rng)
    assert model.score(instance, lloyd)["oracle_gap"] > 0.2


def test_the_default_beats_k_means_on_random_directions(rng):
    table, truth = clusters(rng, 2000, 20, 40, 7, "gaussian")
    ours, lloyd = (
        hp.mixture.auto(table, 40, rng=rng),
        hp.mixture.lloyd(table, 40, starts=2, rng=rng),
    )
    assert matched_accuracy(ours.answer, truth) > matched_accuracy(lloyd.answer, truth) + 0.05


def test_unequal_sizes_spreads_and_units(rng):
    truth = np.repeat([0, 1, 2], [500, 80, 20])
    table = 12 * np.eye(3, 5)[truth] + np.array([1, 2, 0.5])[truth, None] * rng.normal(
        size=(600, 5)
    )
    result = hp.mixture.auto(table * [1, 1e3, 1e-2, 1e4, 1], rng=rng)
    assert adjusted_rand(result.answer, truth) > 0.97


@pytest.mark.parametrize("distance", [60, 1e6])
def test_outliers_claim_no_group(rng, distance):
    table, truth = clusters(rng, 400, 5, 3, 30)
    table[:3] = distance * rng.standard_normal((3, 5))
    assert matched_accuracy(hp.mixture.auto(table, 3, rng=rng).answer, truth) > 0.98


def test_parallel_cigars(rng):
    truth = np.arange(400) % 2
    table = (rng.standard_normal((400, 2)) * [30, 1] + np.outer(truth, [0, 9])) @ [[1, 1], [1, -1]]
    assert matched_accuracy(hp.mixture.auto(table, 2, rng=rng).answer, truth) > 0.99


@pytest.mark.parametrize(
    ("n", "dim", "groups"), [(300, 4, 1), (60, 600, 1), (60, 600, 3), (600, 12, 7)]
)
def test_the_number_of_groups_is_found(rng, n, dim, groups):
    table, _ = clusters(rng, n, dim, groups, 40 + dim / 10)
    assert hp.mixture.auto(table, rng=rng).metrics["groups"] == groups


def test_a_long_table_is_fitted_on_a_sample_that_holds_its_small_group(rng):
    table, truth = clusters(rng, 100_000, 4, 3, 50)
    table[:8], truth[:8] = rng.normal(-12, 1, (8, 4)), 3
    found = hp.mixture.auto(table, 4, rng=rng).answer
    assert matched_accuracy(found, truth) > 0.9999
    assert np.flatnonzero(found == found[0]).tolist() == list(range(8))


def test_batches_are_regressed_out(rng):
    table, truth = clusters(rng, 200, 5, 2, 30)
    batch = rng.choice(["monday", "friday"], 200)
    frame = pd.DataFrame(table + 40 * (batch == "monday")[:, None])
    assert matched_accuracy(hp.mixture.auto(frame, 2, rng=rng).answer, batch) == 1
    result = hp.solve("mixture", frame, groups=2, covariates=batch, rng=rng)
    assert matched_accuracy(result.answer, truth) > 0.99


def test_scores_are_rounded_and_nonsense_is_refused(rng):
    model = hp.GaussianClusters(n=30, dim=3, groups=3, separation=4)
    instance = model.sample(rng)
    oracle = hp.Scores(instance.data @ instance.latent["means"].T)
    assert model.score(instance, oracle)["oracle_gap"] <= 0
    with pytest.raises(hp.InputError, match="whole number"):
        model.score(instance, rng.random(30))


@pytest.mark.parametrize(
    ("name", "label", "groups", "k_means"),
    [
        ("iris.arff", "class", 3, 0.73),
        ("wine.arff", "class", 3, 0.897),
        ("R15.arff", "class", 15, 0.993),
    ],
)
def test_public_tables(shared, rng, name, label, groups, k_means):
    table = hp.read_table(shared / "data/points" / name, label_column=label)
    found = hp.solve("mixture", table, groups=groups, rng=rng).answer
    assert adjusted_rand(found, table.attrs["labels"]) > k_means - 0.03
    assert hp.detect("mixture", table, draws=79, rng=rng).p_value <= 0.05


def test_the_estimator(rng):
    check_estimator(hp.mixture.MixtureClustering(2), on_skip=None)
    table, truth = clusters(rng, 400, 4, 3, 50)
    table *= [1, 1, 1, 1000]
    fitted = hp.mixture.MixtureClustering(random_state=0).fit(table[:300])
    assert fitted.cluster_centers_.shape == (3, 4)
    assert matched_accuracy(np.append(fitted.labels_, fitted.predict(table[300:])), truth) > 0.99


def one_factor(rng, n, dim):
    return rng.standard_normal((n, dim)) + rng.standard_normal((n, 1))


ONE_GROUP = {
    "correlated": lambda rng: one_factor(rng, 300, 8),
    "correlated and wide": lambda rng: one_factor(rng, 60, 150),
    "skewed": lambda rng: rng.exponential(size=(300, 2)),
    "flat": lambda rng: rng.random((500, 2)),
    "counts": lambda rng: rng.poisson(2, (300, 8)),
    "flags": lambda rng: rng.random((300, 8)) < 0.3,
    "copied rows": lambda rng: np.repeat(one_factor(rng, 80, 8), 3, axis=0),
}


@pytest.mark.parametrize("kind", ONE_GROUP)
def test_one_group_is_counted_as_one(rng, kind):
    assert hp.mixture.auto(ONE_GROUP[kind](rng), rng=rng).metrics["groups"] == 1


def test_skewed_groups_are_not_split(rng):
    truth = np.arange(450) % 3
    table = 9 * np.eye(3)[truth] + rng.exponential(size=(450, 3))
    result = hp.mixture.auto(table, rng=rng)
    assert result.metrics["groups"] == 3
    assert matched_accuracy(result.answer, truth) > 0.98


@pytest.mark.parametrize("groups", [2, None])
def test_a_group_of_one_row_in_a_hundred(rng, groups):
    truth = np.arange(2000) < 20
    table = rng.standard_normal((2000, 5)) + 4 * truth[:, None]
    assert adjusted_rand(hp.mixture.auto(table, groups, rng=rng).answer, truth) > 0.95


def test_groups_in_flags(rng):
    truth = np.arange(300) % 3
    table = rng.random((300, 30)) < np.where(np.arange(30) % 3 == truth[:, None], 0.9, 0.1)
    assert adjusted_rand(hp.mixture.auto(table, rng=rng).answer, truth) > 0.95


@pytest.mark.parametrize("linkage", ["ward", "single", "average", "complete"])
@pytest.mark.parametrize("shape", [(500, 5), (100, 2), (40, 30)])
def test_linkage_agrees_with_scipy(rng, linkage, shape):
    table = rng.standard_normal(shape)
    tree = hierarchy.linkage(table, linkage)
    for groups in (2, 7, 35):
        found = hp.mixture.hierarchical(table, groups, linkage=linkage).answer
        assert adjusted_rand(found, hierarchy.fcluster(tree, groups, "maxclust")) == 1


@pytest.mark.parametrize("rows", [200, 600])
def test_wards_rule_keeps_equal_points_together_among_ties(rng, rows):
    table = rng.integers(3, size=(rows, 2))
    assert adjusted_rand(hp.mixture.hierarchical(table, 9).answer, table @ [1, 3]) == 1
    assert hp.mixture.hierarchical(table, 4).metrics["groups"] == 4


def test_lloyd_ends_with_each_point_at_its_nearest_mean(rng):
    table = rng.standard_normal((500, 3))
    labels = hp.mixture.lloyd(table, 6, rng=rng).answer
    distances = np.linalg.norm(table[:, None] - group_means(table, labels), axis=2)
    assert (distances[np.arange(500), labels] <= distances.min(axis=1) + 1e-5).all()


@pytest.mark.parametrize("name", ["lloyd", "auto"])
def test_close_groups_are_told_apart_beside_a_distant_one(rng, name):
    truth = np.arange(300) % 3
    table = np.array([[0, 0], [15, 0], [1e6, 1e6]])[truth] + rng.standard_normal((300, 2))
    result = hp.solve("mixture", table, groups=3, algorithm=name, rng=rng)
    assert matched_accuracy(result.answer, truth) == 1


@pytest.mark.parametrize("groups", [1, 2, 4, 6])
def test_exact_k_means_is_optimal_for_any_number_of_groups(rng, groups):
    points = rng.standard_normal((6, 9))
    labellings = itertools.product(*(range(min(groups, place + 1)) for place in range(6)))
    least = min(inertia(points, np.array(labels)) for labels in labellings)
    found = hp.mixture.exact(points, groups).metrics
    assert (found["groups"], found["inertia"]) == (groups, pytest.approx(least))


def test_the_softmax_agrees_with_scipy(rng):
    logits, offsets = 20 * rng.standard_normal((5, 700), np.float32), np.arange(5.0)
    exact = logits + offsets[:, None]
    assert softmax32(logits, offsets) == pytest.approx(logsumexp(exact, axis=0), abs=1e-4)
    assert np.allclose(logits, softmax(exact, axis=0), rtol=1e-4, atol=1e-12)


def test_amp_from_the_planted_start_stays_where_its_own_start_cannot_go(rng):
    model = hp.GaussianClusters(n=2000, dim=1000, groups=20, separation=13)
    instance = model.sample(rng)
    own, planted = (
        model.score(instance, hp.mixture.amp(instance.data, 20, steps=20, rng=rng, **start))[
            "accuracy"
        ]
        for start in ({"starts": 1}, {"start": instance.truth})
    )
    assert own < planted - 0.1
    assert planted == pytest.approx(model.quantities()["informed_amp_accuracy"], abs=0.08)
    with pytest.raises(hp.InputError, match="one of 3 labels"):
        hp.mixture.amp(instance.data, 3, start=instance.truth)


@pytest.mark.parametrize("linkage", ["ward", "single"])
def test_linkage_of_a_wide_table_sees_past_a_far_point(rng, linkage):
    truth = np.append(np.arange(40) % 2, 2)
    table = rng.standard_normal((41, 5)) + np.array([0, 10, 1e11])[truth, None]
    assert adjusted_rand(hp.mixture.hierarchical(table, 3, linkage=linkage).answer, truth) == 1


def test_a_far_point_spoils_neither_the_optimum_nor_its_bound(rng):
    for distance in np.geomspace(1e7, 1e10, 30):
        table = rng.standard_normal((8, 2))
        least = hp.mixture.exact(table[1:], 2).metrics["inertia"]
        table[0] = distance
        assert hp.mixture.exact(table, 3).metrics["inertia"] == pytest.approx(least, rel=1e-4)
        assert hp.mixture.sdp(table, 3, steps=20, rng=rng).metrics["lower_bound"] <= least


@pytest.mark.parametrize("groups", [4, 12])
def test_amp_outlives_runs_that_diverge_in_a_plane(rng, groups):
    for _ in range(200 // groups):
        table, truth = clusters(rng, 900, 2, groups, 400, "gaussian")
        result = hp.mixture.amp(table, groups, rng=rng)
        assert np.isfinite(result.details["confidence"]).all()
        assert result.metrics["inertia"] < 1.5 * inertia(table, truth)


@pytest.mark.parametrize("shape", ["spherical", "diagonal", "tied", "full"])
def test_a_fitted_mixture_has_scipys_student_densities(rng, shape):
    table, truth = clusters(rng, 300, 4, 3, 9)
    table = table @ rng.normal(size=(4, 4)) / np.sqrt(rng.chisquare(6, (300, 1)))
    points, family = (
        student.Points(table, np.zeros(4)),
        student.CovarianceFamily(shape, shape != "full"),
    )
    first, fit = (student.fit_mixture(points, truth, family, n, Deadline(None)) for n in (1, 30))
    mixture = fit.mixture
    roots = np.broadcast_to(
        np.diag(mixture.root) if mixture.root.ndim == 1 else mixture.root, (3, 4, 4)
    )
    parts = zip(mixture.weights, mixture.means, mixture.scales, roots, strict=True)
    densities = np.array([
        weight * multivariate_t(mean, scale * np.linalg.inv(root.T @ root), mixture.dof).pdf(table)
        for weight, mean, scale, root in parts
    ])  # fmt: skip
    assert fit.log_likelihood == pytest.approx(np.log(densities.sum(axis=0)).sum(), abs=0.05)
    assert np.allclose(fit.responsibilities, densities / densities.sum(axis=0), atol=1e-3)
    assert fit.log_likelihood > first.log_likelihood


def test_given_groups_may_each_have_their_own_covariance(rng):
    truth = np.arange(600) % 2
    crossing = rng.standard_normal((600, 3)) * np.array([[6, 0.3, 1], [0.3, 6, 1]])[truth]
    result = hp.solve("mixture", crossing + np.outer(truth, [1, 1, 0]), groups=2, rng=rng)
    assert matched_accuracy(result.answer, truth) > 0.9


def test_restarts_end_once_the_best_partition_comes_twice(monkeypatch, rng):
    points = np.array([[0.0], [1], [10], [11]])
    poor, best = np.array([0, 1, 1, 1]), np.array([0, 0, 1, 1])
    runs = iter([best, poor, poor, best, None])
    monkeypatch.setattr(starts, "_merged_k_means", lambda *_: next(runs))
    assert starts.partition(points, 2, rng, most=5) is best
    assert list(runs) == [None]
