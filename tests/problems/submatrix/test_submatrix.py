import numpy as np
import pytest

import hardphase as hp
from hardphase.methods.blocks.growth import block_sum
from hardphase.problems.submatrix.theory import detection_regime, recovery_regime


def test_the_sampler_has_the_stated_means_and_variances():
    instance = hp.PlantedSubmatrix(n=900, rho=0.2, amplitude=0.7).sample(rng=0)
    members = np.isin(np.arange(900), instance.truth)
    noise = instance.data - 0.7 * np.outer(members, members)
    assert members.mean() == pytest.approx(0.2, abs=0.04)
    assert abs(noise[np.ix_(members, members)].mean()) < 0.03
    assert (noise.var(), noise.diagonal().var()) == pytest.approx((1, 2), rel=0.12)


def test_exponents_are_another_way_to_give_the_same_model():
    model = hp.PlantedSubmatrix(n=10_000, a=0.25, b=0.5)
    assert model.canonical() == pytest.approx({"n": 10_000, "rho": 0.01, "amplitude": 0.1})
    assert model.exponents == pytest.approx((0.25, 0.5))
    with pytest.raises(hp.InputError, match="exactly one of rho"):
        hp.PlantedSubmatrix(n=100, rho=0.1, b=0.5, amplitude=1)


@pytest.mark.parametrize(
    ("a", "b", "recovery", "detection"),
    [
        (0.1, 0.3, "easy", "easy"),
        (0.3, 0.3, "hard", "easy"),
        (0.6, 0.1, "impossible", "easy"),
        (0.1, 0.6, "hard", "hard"),
        (0.3, 0.6, "impossible", "impossible"),
    ],
)
def test_the_phase_diagram(a, b, recovery, detection):
    assert (recovery_regime(a, b), detection_regime(a, b)) == (recovery, detection)


def test_the_thresholds_scale_as_the_diagram_says():
    small, large = (hp.PlantedSubmatrix(n=n, a=0.2, b=0.4).thresholds() for n in (10**10, 10**12))
    for name, exponent in {"computational": 0.1, "statistical": 0.3, "sum": 0.2}.items():
        assert np.log10(small[name].value / large[name].value) / 2 == pytest.approx(
            exponent, abs=0.03
        )
    assert hp.PlantedSubmatrix(n=10**10, a=0.2, b=0.4).phase() == "hard"


def test_the_cumulant_bound_is_the_reference_value():
    found = hp.PlantedSubmatrix(n=3, rho=0.3, amplitude=0.7).quantities(poly_degree=3)
    assert np.exp(found["log_correlation_bound"]) == pytest.approx(0.11876094154367144)


@pytest.mark.parametrize("degree", [0, 1, 2, 3])
@pytest.mark.parametrize(("rho", "amplitude"), [(0.3, 0.7), (0.05, 0.02), (0.9, 0.01), (0.2, 0)])
def test_the_closed_form_lies_above_the_cumulant_sum_and_the_optimum(rho, amplitude, degree):
    found = hp.PlantedSubmatrix(n=3, rho=rho, amplitude=amplitude).quantities(poly_degree=degree)
    closed, cumulant = np.exp([found["log_closed_form_bound"], found["log_correlation_bound"]])
    signal = hp.theory.LatentModel([1 - rho, rho], np.diag([0, amplitude]), target=[0, 1])
    optimum = hp.theory.exact_correlation(signal, n=3, degree=degree).squared_correlation
    assert optimum - 1e-12 <= cumulant <= closed + 1e-12
    common = degree * (degree + 1) ** 2 * amplitude**2
    terms = [
        (common * degree) ** h * (common * rho**2 * 3) ** (d - h)
        for d in range(degree + 1)
        for h in range(d + 1)
    ]
    assert closed == pytest.approx(rho**2 * sum(terms))


def test_the_closed_form_rules_out_high_degrees_only_in_the_hard_regime():
    def gain(a):
        model = hp.PlantedSubmatrix(n=10**18, a=a, b=0.3)
        return model.quantities(poly_degree=20)["log_closed_form_bound"] - 2 * np.log(model.rho)

    assert recovery_regime(0.34, 0.3) == "hard" and 0 < gain(0.34) < 0.1
    assert recovery_regime(0.19, 0.3) == "easy" and gain(0.19) > 100


def test_amp_reaches_the_predicted_overlap():
    model = hp.PlantedSubmatrix(n=2500, rho=0.2, amplitude=0.13)
    instance = model.sample(rng=1)
    result = hp.submatrix.amp(instance.data, rho=0.2, amplitude=0.13)
    predicted = model.predictions()["amp"]["overlap"]
    assert 0.6 < predicted < 0.9
    assert model.score(instance, result)["overlap"] == pytest.approx(predicted, abs=0.07)


@pytest.mark.parametrize(("rho", "amplitude"), [(0.012, 6), (0.1, 1.2), (0.6, 1), (0.1, 1e6)])
def test_the_default_needs_no_parameter_scale_or_row_order(rho, amplitude, rng):
    instance = hp.PlantedSubmatrix(n=400, rho=rho, amplitude=amplitude).sample(rng=2)
    order = rng.permutation(400)
    result = hp.solve("submatrix", 50 * instance.data[np.ix_(order, order)] - 9, rng=0)
    assert sorted(order[result.answer]) == instance.truth.tolist()
    assert result.metrics["amplitude"] == pytest.approx(50 * amplitude, rel=0.2)


def test_exact_search_says_whether_it_finished():
    matrix = hp.PlantedSubmatrix(n=60, rho=0.1, amplitude=0).sample(rng=3).data
    full, short = (hp.submatrix.exact(matrix, k=6, budget=b, rng=0) for b in (None, 5))
    assert (full.status, full.metrics["optimal"]) == ("ok", True)
    assert (short.status, short.metrics["optimal"]) == ("not-converged", False)
    assert full.metrics["block_sum"] == block_sum(matrix, full.answer) >= short.metrics["block_sum"]


def test_the_sum_detects_a_block_that_cannot_be_found():
    model = hp.PlantedSubmatrix(n=1000, rho=0.3, amplitude=0.07)
    assert hp.detect("submatrix", model.sample(rng=4).data, test="sum").p_value < 0.01
    assert hp.solve("submatrix", model.sample(rng=4).data, rng=0).metrics["size"] == 0


@pytest.mark.parametrize("algorithm", ["auto", "row-sums", "spectral", "amp"])
@pytest.mark.parametrize("matrix", [np.zeros((9, 9)), np.ones((9, 9)), [[1.0]], np.eye(2)])
def test_a_matrix_without_contrast_has_no_block(algorithm, matrix):
    assert len(hp.solve("submatrix", matrix, algorithm=algorithm, rng=0).answer) == 0


def test_a_wide_block_is_hard_where_the_replica_curve_says_so():
    n, rho = 10**9, 0.015
    prior = hp.priors.Discrete([0, rho**-0.5], [1 - rho, rho])
    ((opens, closes),) = hp.theory.replica.transitions(prior).hard_phases
    assert closes > 1.05 / np.e
    phases = {0.97 * opens: "impossible", 1.03 * opens: "hard", 0.97 * closes: "hard"}
    for snr, phase in (phases | {1.03 * closes: "easy"}).items():
        assert hp.PlantedSubmatrix(n=n, rho=rho, amplitude=(snr / n) ** 0.5 / rho).phase() == phase
        assert hp.SparseSpike(n=6 * 10**7, k=9 * 10**5, amplitude=snr**0.5).phase() == phase


def test_a_narrow_block_has_the_threshold_of_its_likelihood_ratios():
    model = hp.PlantedSubmatrix(n=10**6, rho=1e-4, amplitude=2.5)
    found = model.thresholds()
    assert found["computational"].value == pytest.approx(np.log1p(100 / np.e) ** 0.5, rel=1e-3)
    assert found["amp"].value > 2 * model.amplitude
    assert model.phase() == "easy"


@pytest.mark.parametrize("rho", [0.002, 0.01, 0.03, 0.2, 0.7])
def test_phases_are_monotone_and_the_default_succeeds_where_it_is_easy(rho):
    models = [hp.PlantedSubmatrix(n=2000, rho=rho, amplitude=a) for a in np.geomspace(0.01, 8, 60)]
    phases = [model.phase() for model in models]
    ranks = [["impossible", "hard", "easy"].index(p) for p in phases if p != "undetermined"]
    assert ranks == sorted(ranks)
    model = models[phases.index("easy") + 2]
    overlaps = []
    for seed in range(3):
        instance = model.sample(rng=seed)
        result = hp.solve("submatrix", instance.data, rho=rho, rng=0)
        overlaps.append(model.score(instance, result)["overlap"])
    assert np.median(overlaps) > (1 + rho) / 2


def test_bp_finds_a_block_below_the_threshold_of_amp():
    model, found = hp.SparseSpike(n=1500, k=12, amplitude=2 * 12 / 1500**0.5), {"amp": 0, "bp": 0}
    assert model.amplitude < model.thresholds()["amp"].value
    for seed in range(6):
        instance = model.sample(rng=seed)
        for name in found:
            result = hp.solve("submatrix", instance.data, algorithm=name, rho=12 / 1500)
            found[name] += model.score(instance, result)["overlap"] / 6
    assert found["bp"] > 0.7 > found["amp"]


def test_amp_keeps_a_planted_start_that_it_would_not_find():
    model = hp.SparseSpike(n=3000, k=15, amplitude=1.5 * 15 / 3000**0.5)
    instance = model.sample(rng=0)
    blind, told = (hp.sparse_pca.amp(instance.data, 15, start=s) for s in (None, instance.truth))
    assert (
        model.score(instance, blind)["overlap"] < 0.3 < 0.8 < model.score(instance, told)["overlap"]
    )
    with pytest.raises(hp.InputError, match="Only a study"):
        hp.submatrix.amp(instance.data, start="planted")


@pytest.mark.parametrize("problem", ["submatrix", "sparse-pca"])
def test_every_search_stops_at_its_time_limit(problem):
    matrix = hp.SparseSpike(n=300, k=10, amplitude=0).sample(rng=0).data
    known = {"rho": 0.03} if problem == "submatrix" else {"k": 10}
    for name in hp.get_problem(problem).algorithms.keys() - {"row-sums", "diagonal"}:
        result = hp.solve(problem, matrix, algorithm=name, time_limit=1e-9, rng=0, **known)
        assert (result.status, len(result.answer) > 0) == ("time-limit", True), name


@pytest.mark.parametrize("problem", ["submatrix", "sparse-pca"])
def test_rows_filled_with_a_code_hide_no_block(problem, rng):
    matrix = np.triu(rng.standard_normal((120, 120)))
    matrix += matrix.T
    matrix[:15, :15] += 2.5
    matrix[[40, 70, 99]] = matrix[:, [40, 70, 99]] = -999
    assert hp.solve(problem, matrix, rng=0).answer.tolist() == list(range(15))
    noiseless = np.pad(np.ones((30, 30)), (0, 10))
    assert hp.solve(problem, noiseless, rng=0).answer.tolist() == list(range(30))
