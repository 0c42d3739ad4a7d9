import itertools

import networkx as nx
import numpy as np
import pytest

import hardphase as hp
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.errors import InputError
from hardphase.problems.clique import PROBLEM, cavity_fields
from hardphase.problems.clique.graphs import ListGraph
from hardphase.problems.clique.rounding import clean_up

NEED_K = ["degree", "dekel", "spectral", "message-passing", "amp", "amp-guess", "metropolis"]


def recovers(name, model, rng, **options):
    instance = model.sample(rng)
    result = hp.solve("clique", instance.data, algorithm=name, k=model.k, rng=rng, **options)
    return model.score(instance, result)["exact"]


@pytest.mark.parametrize("name", NEED_K)
@pytest.mark.parametrize(
    ("n", "k", "p"), [(400, 40, 0.5), (600, 22, 0.1), (400, 110, 0.85), (300, 250, 0.5)]
)
def test_a_large_clique_is_recovered_at_any_density(name, n, k, p, rng):
    assert recovers(name, hp.PlantedClique(n=n, k=k, p=p), rng)


@pytest.mark.parametrize("name", [name for name in PROBLEM.algorithms if name != "message-passing"])
def test_a_sparse_graph_stays_sparse(name, rng):
    model = hp.PlantedClique(n=5000, k=25, p=0.002)
    assert isinstance(model.sample(rng).data, ListGraph)
    assert recovers(name, model, rng)


def test_amp_beats_spectral_and_guessing_beats_amp(rng):
    def successes(name, kappa, trials):
        return sum(
            recovers(name, hp.PlantedClique(n=2000, kappa=kappa), rng) for _ in range(trials)
        )

    assert successes("amp", 0.85, 30) >= 19
    assert successes("spectral", 0.8, 30) <= 11
    assert successes("amp", 0.6, 30) <= 9
    assert successes("amp-guess", 0.6, 8) >= 4


def test_metropolis_does_not_freeze_on_a_larger_clique(rng):
    for k in (40, 70):
        model = hp.PlantedClique(n=1500, k=k)
        assert sum(recovers("metropolis", model, rng) for _ in range(8)) >= 7


def test_a_planted_start_keeps_a_clique_that_amp_does_not_find():
    model = hp.PlantedClique(n=4000, k=24)
    instance = model.sample(0)
    found = [hp.clique.amp(instance.data, 24, start=start) for start in (None, instance.truth)]
    assert [model.score(instance, result)["exact"] for result in found] == [0, 1]


def test_a_passed_time_limit_ends_an_iteration():
    graph = hp.PlantedClique(n=1000, k=20).sample(0).data
    for name in ("amp", "amp-guess", "spectral", "message-passing"):
        result = hp.solve("clique", graph, algorithm=name, k=20, time_limit=1e-9, rng=0)
        assert result.status == "time-limit", name


def test_threads_do_not_change_the_guessed_clique(monkeypatch):
    monkeypatch.setattr("hardphase.problems.clique.algorithms.amp_guess._SHARED_FROM", 0)
    for k in (14, 20):
        graph, answers = hp.PlantedClique(n=800, k=k).sample(0).data, []
        for threads in "13":
            monkeypatch.setenv("HARDPHASE_THREADS", threads)
            answers.append(hp.clique.amp_guess(graph, k, budget=20).answer)
        assert np.array_equal(*answers)


def test_the_cavity_step_turns_a_mean_of_three_into_zero(rng):
    n, naive, cavity = 1000, [], []
    for _ in range(10):
        upper = np.triu(rng.standard_normal((n, n)), 1) / np.sqrt(n)
        noise = upper + upper.T
        _, second = itertools.islice(cavity_fields(noise, lambda z: z * z * z, cavity=False), 2)
        np.testing.assert_allclose(second, noise @ noise.sum(axis=1) ** 3, atol=1e-9)
        naive.append(second.mean())
        _, second = itertools.islice(cavity_fields(noise, lambda z: z * z * z), 2)
        cavity.append(second.mean())
    assert np.mean(naive) == pytest.approx(3, abs=0.35)
    assert np.mean(cavity) == pytest.approx(0, abs=0.25)


@pytest.mark.parametrize("band", [6, 2**16])
def test_cavity_fields_are_the_sums_that_leave_one_out(band, rng, monkeypatch):
    monkeypatch.setattr(
        "hardphase.problems.clique.algorithms.message_passing._MESSAGES_PER_BAND", band
    )
    monkeypatch.setattr("hardphase.problems.clique.algorithms.message_passing._BANDS_PER_TASK", 2)
    upper = np.triu(rng.standard_normal((5, 5)), 1)
    matrix, messages = upper + upper.T, np.ones((5, 5))
    for field in itertools.islice(cavity_fields(matrix, np.tanh), 4):
        terms = matrix * np.tanh(messages)
        np.testing.assert_allclose(field, terms.sum(axis=0))
        messages = np.array([[np.delete(terms[:, i], j).sum() for j in range(5)] for i in range(5)])


AWKWARD = {
    "one vertex": nx.empty_graph(1),
    "one edge": nx.path_graph(2),
    "no edges": nx.empty_graph(70),
    "complete": nx.complete_graph(70),
    "star": nx.star_graph(2500),
    "bipartite": nx.complete_bipartite_graph(20, 20),
    "named": nx.les_miserables_graph(),
}


@pytest.mark.parametrize("name", PROBLEM.algorithms)
@pytest.mark.parametrize("shape", AWKWARD)
def test_every_answer_is_a_clique_in_the_users_names(name, shape):
    graph = AWKWARD[shape]
    largest = max(map(len, nx.find_cliques(graph)))
    options = {"budget": 50} if name in ("amp-guess", "metropolis") else {}
    options |= {"steps": 3} if name == "message-passing" else {}
    for k in {0, 1, min(5, len(graph)), len(graph)}:
        result = hp.solve("clique", graph, algorithm=name, k=k, rng=0, **options)
        size = len(set(result.answer))
        assert all(graph.has_edge(*pair) for pair in itertools.combinations(result.answer, 2))
        assert result.metrics["size"] == size >= 1
        assert size == largest or not result.metrics["optimal"]
        assert result.status != "ok" or size >= k or result.metrics["optimal"]


def test_the_clean_up_keeps_rival_extensions_apart(rng):
    for _ in range(100):
        graph = hp.PlantedClique(n=30, k=0, p=0.8).sample(rng).data
        assert graph.subgraph(clean_up(graph, rng.random(30), 4)).density == 1


def test_scores_get_the_clean_up(rng):
    model = hp.PlantedClique(n=500, k=40)
    instance = model.sample(rng)
    scores = np.zeros(500)
    scores[instance.truth[:20]] = np.inf
    assert model.score(instance, hp.Scores(scores))["exact"] == 1
    assert model.score(instance, instance.truth[:10]) == {"exact": 0, "overlap": 0.25}
    assert model.score(instance, np.arange(500))["overlap"] == 40 / 500


def test_the_model_plants_its_truth(rng):
    model = hp.PlantedClique(n=900, kappa=0.7, p=0.2)
    instance = model.sample(rng)
    assert isinstance(instance.data, BitGraph)
    assert len(instance.truth) == model.k == 21
    assert np.asarray(instance.data)[np.ix_(instance.truth, instance.truth)].sum() == 21 * 20
    assert model.sample_null(rng).data.density == pytest.approx(0.2, abs=0.003)


def test_impossible_requests_are_refused():
    with pytest.raises(InputError, match="does not fit"):
        hp.PlantedClique(n=10, k=11)
    with pytest.raises(InputError, match="memory"):
        hp.PlantedClique(n=10**8, k=10).sample()
    for name in [*NEED_K, "auto", "local-search"]:
        with pytest.raises(InputError, match="more than"):
            hp.solve("clique", nx.path_graph(4), algorithm=name, k=5)


def test_spectral_finds_a_clique_that_the_degrees_do_not_show(rng):
    instance = hp.PlantedClique(n=2000, k=80).sample(rng)
    matrix, others = np.asarray(instance.data, bool), np.setdiff1d(range(2000), instance.truth)
    for member in instance.truth:
        cut = rng.choice(others[matrix[member, others]], 40, replace=False)
        matrix[member, cut] = matrix[cut, member] = False
    assert np.array_equal(hp.clique.spectral(matrix, 80, rng=rng).answer, instance.truth)
