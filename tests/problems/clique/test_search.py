import itertools
import math

import igraph
import numpy as np
import pytest

import hardphase as hp
from hardphase._runtime.bit_sets import empty_sets, load, store
from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import Deadline
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.data.graphs.graph import SparseGraph
from hardphase.methods.ensembles.dense_graphs import random_bit_graph
from hardphase.methods.ensembles.sparse_graphs import block_graph
from hardphase.problems.clique.search.branch_and_bound import BranchAndBound
from hardphase.problems.clique.search.colouring_bound import take_class
from hardphase.problems.clique.search.maxsat_bound import CLASS, prune_branches
from hardphase.problems.clique.search.ordering import Ordering
from hardphase.problems.clique.search.partition import independent_sets
from hardphase.problems.clique.search.weighted_walk import WeightedWalk


def ordered(graph):
    return Ordering.of(graph, Deadline(None))


def peer(graph):
    return igraph.Graph(graph.n, graph.edges().tolist())


def model_rb(variables, values, rng, planted=True):
    """Shuffled, a vertex for each value of each variable, near the threshold of satisfiability."""
    joined = np.ones((variables, values, variables, values), bool)
    for _ in range(round(variables * math.log(values) / math.log(4 / 3))):
        a, b = rng.choice(variables, 2, replace=False)
        joined[a, :, b] &= rng.random((values, values)) > 0.25
        joined[b, :, a] = joined[a, :, b].T
    joined[:, 0, :, 0] |= planted
    joined[np.arange(variables), :, np.arange(variables)] = False
    order = rng.permutation(variables * values)
    return BitGraph.from_adjacency(joined.reshape(len(order), -1)[np.ix_(order, order)])


def joined_cycles(lengths):
    """The complement of disjoint cycles. Colours overcount its clique by one for each odd cycle."""
    ends = np.cumsum([0, *lengths])
    missing = np.zeros((ends[-1], ends[-1]), bool)
    for first, stop in itertools.pairwise(ends):
        missing[np.arange(first, stop), np.roll(np.arange(first, stop), 1)] = True
    return BitGraph.from_adjacency(~(missing | missing.T))


def assert_exact(ordering, graph, largest):
    """With the bar just below the clique number, any unsound bound loses the clique."""
    for strong in False, True:
        brancher = BranchAndBound(ordering, np.arange(graph.n), strong=strong)
        brancher.advance(largest - 1, 10**10)
        assert brancher.finished
        assert len(brancher.best) == largest
        assert graph.subgraph(brancher.best).edge_count == math.comb(largest, 2)


@pytest.mark.parametrize(("n", "p"), [(8, 0.5), (30, 0.85), (70, 0.6), (150, 0.45), (450, 0.2)])
def test_searches_agree_with_igraph(n, p, rng):
    for _ in range(8):
        graph = random_bit_graph(n, p, rng)
        proved = {"size": peer(graph).clique_number(), "optimal": True}
        assert hp.clique.exact(graph).metrics == proved
        assert hp.clique.exact(graph.subgraph(rng.permutation(n))).metrics == proved
        assert hp.clique.auto(graph, rng=rng).metrics == proved
        walk = hp.clique.local_search(graph, proved["size"], rng=rng)
        assert walk.metrics["size"] == proved["size"]


def test_a_heavy_tailed_sparse_graph(rng):
    weights = np.minimum(rng.pareto(1.5, 20_000) + 1, 100)
    graph = block_graph(np.zeros(20_000, int), np.array([[5e-5]]), rng, weights)
    assert ordered(graph).width == max(peer(graph).coreness())
    assert hp.clique.auto(graph).metrics == {"size": peer(graph).clique_number(), "optimal": True}


@pytest.mark.parametrize("core", [1, 20])
def test_vertices_outside_the_core_are_searched_too(core, rng, monkeypatch):
    monkeypatch.setattr("hardphase.problems.clique.search.ordering._CORE", core)
    for _ in range(6):
        graph = block_graph(np.zeros(3000, int), np.array([[2e-4]]), rng, rng.pareto(2, 3000) + 1)
        hidden = np.argsort(graph.degrees)[: rng.integers(2, 7)]
        edges = np.vstack([graph.edges(), list(itertools.combinations(hidden, 2))])
        graph = SparseGraph.from_edges(3000, *edges.T)
        proved = {"size": peer(graph).clique_number(), "optimal": True}
        assert hp.clique.exact(graph).metrics == proved


@pytest.mark.parametrize("slice_", [50, 2**20])
def test_the_ordering_always_peels_a_least_degree(slice_, rng, monkeypatch):
    monkeypatch.setattr("hardphase.problems.clique.search.ordering._SLICE", slice_)
    graph = random_bit_graph(90, 0.4, rng)
    ordering = ordered(graph)
    matrix = np.asarray(graph.subgraph(ordering.vertices))
    for last in range(90):
        earlier = ordering.earlier[ordering.starts[last] : ordering.starts[last + 1]]
        assert np.array_equal(earlier, np.flatnonzero(matrix[last, :last]))
        assert len(earlier) == matrix[: last + 1, : last + 1].sum(axis=0).min()


@pytest.mark.parametrize("easy", [1, 300, 10**9])
@pytest.mark.parametrize("work", [1, 1000])
def test_branching_survives_pauses_and_the_change_of_bounds(work, easy, rng, monkeypatch):
    monkeypatch.setattr("hardphase.problems.clique.search.branch_and_bound._EASY_ROOT", easy)
    graph = random_bit_graph(260, 0.35, rng, blocks=[(np.arange(0, 260, 26), 1.0)])
    brancher = BranchAndBound(ordered(graph), np.arange(260))
    while not brancher.finished:
        brancher.advance(len(brancher.best), work)
    assert len(brancher.best) == peer(graph).clique_number()
    assert graph.subgraph(brancher.best).density == 1
    assert brancher.strong == (easy < 10**9)


@pytest.mark.parametrize(("n", "p"), [(25, 0.9), (40, 0.75), (130, 0.6)])
def test_the_bounds_never_cut_off_the_largest_clique(n, p, rng):
    for _ in range(3000 // n**2 * 10 + 1):
        graph = random_bit_graph(n, p, rng)
        largest = peer(graph).clique_number()
        assert_exact(ordered(graph), graph, largest)
        assert_exact(Ordering.along(graph, rng.permutation(n), Deadline(None)), graph, largest)


@pytest.mark.parametrize("planted", [False, True])
def test_the_bounds_are_sound_on_constraint_problems(planted, rng):
    for _ in range(25):
        graph = model_rb(rng.integers(5, 12), rng.integers(3, 8), rng, planted)
        sets = independent_sets(graph, 10**9, Deadline(None))
        by_sets = Ordering.along(graph, np.concatenate(sets), Deadline(None))
        for ordering in ordered(graph), by_sets:
            assert_exact(ordering, graph, peer(graph).clique_number())


def test_long_bit_sets_give_the_same_search(rng):
    for graph in random_bit_graph(150, 0.6, rng), model_rb(14, 9, rng, planted=False):
        short, long = ordered(graph), ordered(graph)
        vars(long)["width"] = 700
        for ordering in short, long:
            assert_exact(ordering, graph, peer(graph).clique_number())


@pytest.mark.parametrize("n", [600, 700])
def test_a_hubs_neighbourhood_fills_many_words(n, rng):
    matrix = np.array(random_bit_graph(n, 0.15, rng), bool)
    matrix[-1, :-1] = matrix[:-1, -1] = True
    graph = BitGraph.from_adjacency(matrix)
    ordering = Ordering.along(graph, np.arange(n), Deadline(None))
    assert_exact(ordering, graph, peer(graph).clique_number())


@pytest.mark.parametrize("cycles", [3, 8, 20])
def test_conflicts_among_many_classes_are_counted_once(cycles, rng):
    lengths = rng.integers(3, 8, cycles)
    graph = joined_cycles(lengths).subgraph(rng.permutation(lengths.sum()))
    assert_exact(ordered(graph), graph, (lengths // 2).sum())


@kernel
def select_branches(rows, colours, class_of, classes):
    """Replace the candidates, in the last row, by the branches."""
    candidates = rest = load(rows, len(rows) - 1)
    for colour in range(np.uint64(colours)):
        rest, classes[colour].tally = take_class(rows, rest, colour, class_of)
    branches, _ = prune_branches(rows, candidates, rest, np.uint64(colours), class_of, classes)
    store(rows, len(rows) - 1, branches)


@pytest.mark.parametrize("cycles", [10, 100])
def test_no_large_clique_avoids_the_branches(cycles):
    """A hundred pentagons give more conflicts than a word has tokens."""
    fifths_last = np.argsort(np.arange(5 * cycles) % 5 == 4, kind="stable")
    graph, counts = joined_cycles([5] * cycles).subgraph(fifths_last), []
    rows, missing = empty_sets(graph.n + 1, graph.n), peer(graph).complementer(loops=False)
    words = graph.words()
    rows["words"][:-1, : words.shape[1]] = ~words
    for colours in range(2 * cycles - 3, 2 * cycles + 1):
        rows["words"][-1, : words.shape[1]] = np.bitwise_or.reduce(words)
        select_branches(rows, colours, np.zeros(graph.n, np.uint64), np.zeros(graph.n, CLASS))
        branches = np.unpackbits(rows[-1:].view(np.uint8), bitorder="little")[: graph.n]
        rest = missing.subgraph(np.flatnonzero(branches == 0).tolist())
        assert sum(part.independence_number() for part in rest.decompose()) <= colours
        counts.append(branches.sum())
    assert counts[-1] == max(cycles - 64, 0)


def test_the_partition_takes_a_largest_independent_set_each_time(rng):
    graph = random_bit_graph(80, 0.7, rng)
    sets = independent_sets(graph, 10**9, Deadline(None))
    assert sorted(np.concatenate(sets)) == list(range(80))
    for i, members in enumerate(sets):
        assert graph.subgraph(members).edge_count == 0
        assert len(members) == peer(graph.subgraph(np.concatenate(sets[i:]))).independence_number()
    assert independent_sets(graph, 100, Deadline(None)) is None


def test_the_default_proves_a_hidden_assignment(rng):
    result = hp.clique.auto(model_rb(30, 15, rng), budget=10**9, time_limit=None, rng=rng)
    assert result.metrics == {"size": 30, "optimal": True}


def test_a_bound_that_no_clique_meets_comes_down(rng):
    graphs = [model_rb(22, 12, rng, planted=False) for _ in range(4)]
    sizes = [hp.clique.exact(graph).metrics["size"] for graph in graphs]
    assert min(sizes) < 22
    for graph, size in zip(graphs, sizes, strict=True):
        assert_exact(ordered(graph), graph, size)


@pytest.mark.parametrize("work", [1000, 10**6])
def test_the_weighted_walk_finds_a_hidden_assignment(work, rng):
    graph = model_rb(22, 12, rng)
    walk = WeightedWalk(graph, 22, rng)
    while len(walk.best) < 22 and walk.work < 10**9:
        walk.advance(0, work)
    assert graph.subgraph(walk.best).edge_count == math.comb(22, 2)


def test_the_weighted_walk_keeps_its_costs_true_when_weights_shrink(rng):
    graph = joined_cycles([5, 7, 9])
    walk = WeightedWalk(graph, 10, rng)
    walk.advance(0, 10**6)
    assert graph.subgraph(walk.best).edge_count == math.comb(9, 2) == math.comb(len(walk.best), 2)
    assert walk._weights.sum() / 2 < 22 * 13
    members = walk._members[:10]
    assert np.array_equal(walk._cost % 2**29, walk._weights[members].sum(axis=0))


def test_branching_alone_finds_a_clique_that_spans_many_words(rng):
    instance = hp.PlantedClique(n=400, k=150).sample(rng)
    brancher = BranchAndBound(ordered(instance.data), np.arange(399, -1, -1))
    brancher.advance(0, 10**10)
    assert np.array_equal(np.sort(brancher.best), instance.truth)


def test_the_default_needs_no_k(rng):
    instance = hp.PlantedClique(n=6000, kappa=0.95).sample(rng)
    result = hp.solve("clique", instance.data, budget=10**6, time_limit=None, rng=rng)
    assert np.array_equal(result.answer, instance.truth)


def test_the_default_guesses_neighbourhoods_where_amp_fails():
    model = hp.PlantedClique(n=8000, kappa=0.56)
    instance = model.sample(np.random.default_rng(1))
    assert hp.clique.amp(instance.data, model.k).status == "not-converged"
    assert hp.clique.local_search(instance.data, model.k, rng=0).status == "not-converged"
    result = hp.clique.auto(instance.data, model.k, time_limit=None, rng=0)
    assert np.array_equal(result.answer, instance.truth)


def test_an_unfinished_search_says_so(rng):
    graph = random_bit_graph(600, 0.9, rng)
    for result, status in (
        (hp.clique.exact(graph, budget=10**6), "not-converged"),
        (hp.clique.exact(graph, time_limit=0.01), "time-limit"),
        (hp.clique.auto(graph, time_limit=0.01), "time-limit"),
    ):
        assert (result.status, result.metrics["optimal"]) == (status, False)


@pytest.mark.parametrize("name", ["auto", "exact", "local-search"])
@pytest.mark.parametrize(("n", "p"), [(2000, 0.5), (30_000, 2e-3)])
def test_the_time_limit_cuts_the_ordering_short(name, n, p):
    graph = hp.PlantedClique(n=n, k=0, p=p).sample(0).data
    assert Ordering.of(graph, Deadline(0)) is None
    result = hp.solve("clique", graph, algorithm=name, time_limit=1e-9)
    assert (result.status, result.metrics["optimal"]) == ("time-limit", False)
    assert result.metrics["size"] >= 2


def test_the_default_passes_messages_on_lists_of_high_degree():
    instance = hp.PlantedClique(n=10_000, k=25, p=0.03).sample(0)
    result = hp.clique.auto(instance.data, budget=1, time_limit=None)
    assert np.array_equal(result.answer, instance.truth)


def test_threads_do_not_change_the_answer(monkeypatch):
    graph = hp.PlantedClique(n=1500, k=0).sample(0).data
    answers = []
    for threads in "13":
        monkeypatch.setenv("HARDPHASE_THREADS", threads)
        answers.append(hp.clique.auto(graph, budget=5 * 10**7, time_limit=None, rng=1).answer)
    assert np.array_equal(*answers)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("brock200_2.clq", 12),
        ("C125.9.clq", 34),
        ("MANN_a27.clq.b.gz", 126),
        ("homer.col", 13),
        ("gen400_p0.9_55.clq.gz", 55),
    ],
)
def test_dimacs_instances_are_proved(name, size, shared):
    graph = hp.read_graph(shared / "data/clique" / name)
    assert hp.clique.exact(graph).metrics == {"size": size, "optimal": True}
