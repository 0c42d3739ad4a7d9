import collections
import itertools
import sys

import networkx as nx
import numpy as np
import pytest
import scipy

import hardphase as hp
from hardphase.errors import InputError
from hardphase.methods.factor_graphs.local_search import Effort
from hardphase.problems.colouring.core import Core
from hardphase.problems.colouring.dsatur import saturation_colouring
from hardphase.problems.colouring.walker import ColouringWalker


def clashes(graph, answer):
    return sum(answer[u] == answer[v] for u, v in graph.edges())


def test_graphs_are_uniform_among_those_with_so_many_edges():
    model = hp.Colouring(n=4, mean_degree=1)
    counts = collections.Counter(model.sample(seed).data.edges().tobytes() for seed in range(600))
    assert len(counts) == 15
    assert scipy.stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_a_planted_graph_can_hold_every_pair_across_its_classes():
    model = hp.Colouring(n=10, mean_degree=6.6, planted=True)
    instance = model.sample(0)
    assert np.array_equal(instance.data, instance.truth[:, None] != instance.truth)
    assert model.score(instance, 5 - instance.truth) == {
        "solved": 1, "conflicts": 0, "colours": 3, "overlap": 1,
    }  # fmt: skip
    assert not model.score(instance, np.arange(10))["solved"]
    with pytest.raises(InputError, match=r"at most 6\.6"):
        model.replace(mean_degree=6.8)


@pytest.mark.parametrize("name", ["auto", "focused-metropolis", "tabucol"])
def test_small_graphs_get_their_fewest_conflicts(name):
    colourings = np.array(list(itertools.product(range(3), repeat=8)))
    for edges in range(10, 28, 3):
        graph = nx.gnm_random_graph(8, edges, seed=edges)
        u, v = np.array(graph.edges).T
        least = (colourings[:, u] == colourings[:, v]).sum(axis=1).min()
        found = hp.solve("colouring", graph, algorithm=name, colours=3, rng=0)
        assert found.metrics["conflicts"] == clashes(graph, found.answer) == least
        assert found.status == ("not-converged" if least else "ok")


@pytest.mark.parametrize(
    ("graph", "number"),
    [
        (nx.empty_graph(3), 1),
        (nx.grid_2d_graph(6, 7), 2),
        (nx.petersen_graph(), 3),
        (nx.mycielski_graph(5), 5),
        (nx.complete_graph(70), 70),
    ],
)
def test_without_a_count_the_chromatic_number_is_found(graph, number):
    found = hp.solve("colouring", graph, budget=10**5, rng=0)
    assert (found.metrics["colours"], clashes(graph, found.answer)) == (number, 0)
    assert found.metrics["optimal"] == (number != 5)
    assert found.status == "ok"


def test_the_walker_keeps_its_conflicts(rng):
    graph = hp.Colouring(n=60, mean_degree=12).sample(0).data
    walker = ColouringWalker(graph, 4, rng.integers(4, size=60), rng)
    walker = walker.metropolis(0.3, Effort(3000, None, 0)).tabu(Effort(3000, None, 0))
    state = walker._state
    ends = state.labels[graph.edges()]
    assert sorted(state.conflicts[: state.counts[0]]) == [*np.flatnonzero(ends[:, 0] == ends[:, 1])]
    assert np.array_equal(state.neighbours, np.asarray(graph) @ np.eye(4)[state.labels])
    assert walker.fewest == clashes(graph, walker.best)


def test_the_core_is_networkxs():
    graph = hp.Colouring(n=500, mean_degree=3.8).sample(0).data
    assert Core(graph, 3).vertices.tolist() == sorted(nx.k_core(graph.to_networkx(), 3)) != []


@pytest.mark.parametrize("name", ["auto", "bp"])
def test_a_planted_colouring_is_found_above_kesten_stigum(name):
    model = hp.Colouring(n=3000, mean_degree=19, colours=5, planted=True)
    instance = model.sample(0)
    scores = model.score(
        instance, hp.solve("colouring", instance.data, algorithm=name, colours=5, rng=0)
    )
    assert scores["solved"]
    assert scores["overlap"] > 0.95


@pytest.mark.parametrize("name", ["auto", "focused-metropolis", "tabucol", "bp"])
def test_a_time_limit_is_kept(name):
    graph = hp.Colouring(n=500, mean_degree=8).sample(0).data
    found = hp.solve("colouring", graph, algorithm=name, colours=3, time_limit=1e-3)
    assert found.status == "time-limit"
    assert found.metrics["conflicts"] == clashes(graph, found.answer) > 0


@pytest.mark.parametrize("n", [1, 2, 37, 64, 101])
def test_dsatur_follows_its_definition(n):
    graph, labels = nx.gnp_random_graph(n, 0.3, n), {}

    def seen(vertex):
        return {labels[other] for other in graph[vertex] if other in labels}

    for _ in graph:
        vertex = max(set(graph) - set(labels), key=lambda v: (len(seen(v)), graph.degree[v], -v))
        labels[vertex] = min(set(range(n)) - seen(vertex))
    assert hp.colouring.dsatur(graph).by_position.tolist() == [labels[v] for v in graph]


def test_dsatur_out_of_time_still_colours_properly_and_proves_nothing(monkeypatch):
    monkeypatch.setattr(sys.modules[saturation_colouring.__module__], "_SLICE", 1)
    graph = nx.random_labeled_tree(300, seed=0)
    found = hp.colouring.auto(graph, time_limit=1e-9)
    assert (found.metrics["conflicts"], found.metrics["colours"]) == (0, 3)
    assert not found.metrics["optimal"]


def test_five_colours_have_the_published_thresholds():
    model = hp.Colouring(n=1000, mean_degree=1, colours=5)
    known = {name: threshold.value for name, threshold in model.thresholds().items()}
    assert known["clustering"] == pytest.approx(12.837, rel=0.006)
    assert known["condensation"] == pytest.approx(13.23, rel=0.004)
    assert known["satisfiability"] == pytest.approx(13.669, rel=0.002)
    assert known["kesten-stigum"] == pytest.approx(16)
    for planted, phases in (False, ["impossible"] * 2), (True, ["hard", "easy"]):
        found = [model.replace(mean_degree=c, planted=planted).phase() for c in (12, 13.3, 15, 17)]
        assert found == ["easy", "undetermined", *phases]


def test_many_colours_have_a_hard_phase():
    phases = [hp.Colouring(n=10**4, mean_degree=c, colours=50).phase() for c in (40, 350, 400)]
    assert hp.Colouring(n=10**7, mean_degree=12_000, colours=1000).phase() == "hard"
    assert phases == ["easy", "hard", "impossible"]


@pytest.mark.parametrize(("name", "number"), [("queen6_6", 7), ("le450_5a", 5), ("le450_15c", 15)])
def test_public_graphs_get_their_chromatic_number(shared, name, number):
    graph = hp.read_graph(shared / f"data/constraint/{name}.col")
    assert hp.solve("colouring", graph, colours=number, rng=0).metrics["conflicts"] == 0
