import itertools

import networkx
import numpy as np
import pytest

import hardphase as hp
from hardphase import io
from hardphase._runtime.limits import Deadline
from hardphase.data.graphs.convert import as_graph, as_network
from hardphase.data.graphs.graph import SparseGraph
from hardphase.data.graphs.network import Network
from hardphase.errors import InputError
from hardphase.methods.graphs.louvain import louvain
from hardphase.problems.sbm.networks import code_kernels, gibbs
from hardphase.problems.sbm.networks.code import Code, label_length
from hardphase.problems.sbm.networks.layers import Layers
from hardphase.problems.sbm.networks.ties import Ties, as_ties
from hardphase.problems.sbm.planting import plant_groups
from hardphase.problems.sbm.reporting import describe
from hardphase.problems.sbm.spectra.outliers import outlier_count

N = 160
LABELS = np.arange(N) % 4
SAME = LABELS[:, None] == LABELS


def ari(result, truth):
    return hp.sbm.agreement(result.by_position, truth)["adjusted_rand"]


def symmetric(matrix):
    return np.triu(matrix, 1) + np.triu(matrix, 1).T


def weighted(rng, same=SAME):
    return symmetric((rng.random((N, N)) < 0.25) * rng.lognormal(2.0 * same, 0.5, (N, N)))


def signed(rng, same=SAME):
    return symmetric((rng.random((N, N)) < 0.2) * np.where(same, 1, -1))


def directed(rng, same=SAME):
    ahead = (LABELS - LABELS[:, None]) % 4 if same is SAME else np.zeros((N, N), int)
    arcs = rng.random((N, N)) < np.array([0.1, 0.2, 0.1, 0])[ahead]
    return networkx.from_numpy_array(arcs, create_using=networkx.DiGraph, edge_attr=None)


def two_mode(rng, same=SAME):
    sides = np.arange(N) >= 60
    ties = (rng.random((N, N)) < np.where(same, 0.5, 0.03)) & (sides[:, None] < sides)
    return Network(N, *np.nonzero(ties), sides=sides)


def test_undeclared_sides_get_a_hint_that_finds_the_groups(rng):
    declared = two_mode(rng)
    listed = declared.replaced(sides=None)
    assert "--two-mode" in hp.solve("sbm", listed, rng=0).summary
    result = hp.solve("sbm", as_network(listed, two_mode=True), rng=0)
    assert ari(result, LABELS) > 0.95
    assert "--two-mode" not in result.summary
    assert "--two-mode" not in hp.solve("sbm", networkx.ring_of_cliques(4, 8), rng=0).summary


ASPECTS = {"weights": weighted, "signs": signed, "directions": directed, "sides": two_mode}


@pytest.mark.parametrize("aspect", ASPECTS)
def test_each_aspect_shows_groups_and_invents_none(aspect):
    rng = np.random.default_rng(0)
    network, noise = ASPECTS[aspect](rng), ASPECTS[aspect](rng, rng.random((N, N)) < 0.25)
    assert ari(hp.solve("sbm", network, rng=0), LABELS) > 0.95
    assert hp.detect("sbm", network, rng=0).p_value < 1e-6
    assert hp.detect("sbm", noise, rng=0).p_value == 1
    if aspect == "sides":
        assert ari(hp.solve("sbm", noise, sides=False, rng=0), noise.sides) == 1
    else:
        assert hp.solve("sbm", network, rng=0, **{aspect: False}).metrics["groups"] == 1


@pytest.mark.parametrize("aspect", ASPECTS)
def test_power_plants_groups_in_noise_of_the_same_kind(aspect):
    rng = np.random.default_rng(0)
    network = as_network(ASPECTS[aspect](rng))
    noise, planted = (plant_groups(network, eta, N, rng) for eta in (0, 0.8))
    assert (noise.directed, noise.sides is None) == (network.directed, network.sides is None)
    assert noise.edge_count == pytest.approx(network.edge_count, rel=0.12)
    if network.values is not None:
        assert noise.values.mean() == pytest.approx(network.values.mean(), rel=0.15)
    assert [hp.sbm.count_groups(each, rng=0) for each in (noise, planted)] == [1, 2]


def test_a_complete_matrix_of_similarities_is_split_by_its_weights():
    rng = np.random.default_rng(0)
    similarities = symmetric(rng.normal(0.3 + 0.2 * SAME, 0.1))
    assert ari(hp.solve("sbm", similarities, rng=0), LABELS) == 1
    assert ari(hp.solve("sbm", 1e-9 * np.expm1(9 * similarities), rng=0), LABELS) == 1


def test_activity_and_age_are_not_groups():
    rng = np.random.default_rng(0)
    activity = rng.lognormal(0.3, 0.9, 120)
    contacts = symmetric(rng.poisson(np.outer(activity, activity)))
    citations = networkx.DiGraph(list(networkx.gnp_random_graph(300, 0.05, 0).edges))
    assert hp.sbm.count_groups(contacts, rng=0) == hp.sbm.count_groups(citations, rng=0) == 1


def test_strata_of_strength_or_degree_are_not_groups():
    rng = np.random.default_rng(0)
    activity = rng.lognormal(0, 1, 150)
    products = np.outer(activity, activity)
    gravity = symmetric(products * rng.lognormal(0, 0.15, products.shape))
    nested = symmetric(rng.random(products.shape) < 0.3 * products)
    assert hp.sbm.count_groups(gravity, rng=0) == hp.sbm.count_groups(nested, rng=0) == 1


@pytest.mark.parametrize("n", [20, 30])
def test_noise_in_which_vertices_are_tied_to_nearly_all_has_no_groups(n):
    rng, ego = np.random.default_rng(n), networkx.gnp_random_graph(2 * n, 2 / n, 2)
    ego.add_edges_from(("ego", v) for v in range(2 * n))
    networks = [
        symmetric(rng.choice([-1, 1], (n, n))),
        symmetric(rng.random((n, n))),
        networkx.gnp_random_graph(n, 0.9, 1),
        networkx.tournament.random_tournament(n, 2),
        networkx.wheel_graph(3 * n),
        ego,
    ]
    assert [hp.sbm.count_groups(network, rng=1) for network in networks] == [1] * 6


@pytest.mark.parametrize("scale", [1e-300, 1e308])
def test_the_weighted_modularity_holds_at_any_scale(scale):
    graph = networkx.barbell_graph(8, 0)
    graph.edges[7, 8]["weight"] = 0.5
    expected = networkx.community.modularity(graph, [range(8), range(8, 16)])
    result = hp.solve("sbm", scale * networkx.to_numpy_array(graph), rng=0)
    assert result.metrics["weighted_modularity"] == pytest.approx(expected)


def test_a_long_directed_cycle_of_groups_is_counted():
    rng, labels = np.random.default_rng(0), np.arange(275) % 11
    arcs = rng.random((275, 275)) < np.where((labels - labels[:, None]) % 11 == 1, 0.4, 0.01)
    assert ari(hp.solve("sbm", Network(275, *np.nonzero(arcs), oriented=True), rng=0), labels) == 1


@pytest.mark.parametrize("groups", [None, 2, 5])
def test_odd_little_networks_get_an_answer(groups):
    rng = np.random.default_rng(0)
    for _ in range(12):
        n, count = int(rng.integers(5, 12)), int(rng.integers(1, 30))
        values = rng.choice(rng.choice([-1e300, -1, 0, 1e-300, 1, 2], 2), count)
        sides = rng.random(n) < 0.5 if rng.random() < 0.3 else None
        ends, oriented = rng.integers(n, size=(2, count)), bool(rng.integers(2))
        network = Network(n, *ends, values, oriented=oriented, sides=sides)
        result = hp.solve("sbm", network, groups=groups, rng=0)
        assert sum(result.details["sizes"]) == n
        assert result.metrics["groups"] == len(result.details["sizes"]) <= (groups or n)
        assert np.isfinite([result.metrics["score"], *result.details["confidence"]]).all()


def test_random_teams_get_one_group_and_a_description():
    rng = np.random.default_rng(0)
    teams = networkx.empty_graph(400)
    for _ in range(220):
        teams.update(networkx.complete_graph(rng.choice(400, rng.integers(3, 7), False).tolist()))
    result = hp.solve("sbm", teams, rng=0)
    assert (result.metrics["groups"], result.details["sizes"]) == (1, [400])
    assert next(iter(result.details["scores"].items())) == (1, 0)
    description = hp.sbm.to_networkx(hp.Result(result.details["description"]))
    assert networkx.community.modularity(teams, description) > 0.4


def test_hundreds_of_groups_are_counted():
    instance = hp.StochasticBlockModel(n=6000, groups=300, mean_degree=12, eta=0.8).sample(rng=0)
    result = hp.solve("sbm", instance.data, rng=0)
    assert result.metrics["groups"] == pytest.approx(300, abs=3)
    assert ari(result, instance.truth) > 0.98


def test_a_vertex_between_two_groups_is_unsure():
    graph = networkx.ring_of_cliques(6, 8)
    graph.add_edges_from(("bridge", v) for v in (2, 3, 10, 11))
    confidence = hp.solve("sbm", graph, rng=0).details["confidence"]
    assert confidence[-1] < 0.9 < 0.99 < confidence[:-1].min()


def test_the_answer_converts_to_networkx_and_igraph():
    igraph = pytest.importorskip("igraph")
    graph = networkx.relabel_nodes(networkx.ring_of_cliques(5, 6), "v{}".format)
    found = hp.sbm.to_networkx(hp.solve("sbm", graph, rng=0))
    assert sorted(map(sorted, found)) == sorted(map(sorted, np.reshape(list(graph), (5, 6))))
    other = igraph.Graph.from_networkx(graph)
    result = hp.solve("sbm", other, rng=0)
    assert hp.sbm.to_igraph(result, other).modularity == pytest.approx(result.metrics["modularity"])
    with pytest.raises(InputError, match="30 vertices"):
        hp.sbm.to_igraph(result, igraph.Graph(3))


@pytest.mark.parametrize("name", ["netscience", "asoiaf", "rfid"])
def test_the_seed_hardly_changes_the_count(shared, name):
    network = io.load("graph", shared / f"data/everyday/{name}.edges.csv").data
    counts = [hp.sbm.count_groups(network, rng=seed) for seed in range(3)]
    assert max(counts) <= 1.5 * min(counts)


def test_the_chances_of_all_possible_names_sum_to_one():
    """The last vertex names 0 and 1, and then each of the others in turn."""
    base = networkx.gnp_random_graph(12, 0.5, 0)
    labels, closure, free = np.arange(14, dtype=np.int32) % 3, [], []
    for name in range(2, 12):
        # A later vertex names all the rest, so that each has the same stubs in every case.
        ties = [(12, 0), (12, 1), (12, name), *((13, v) for v in range(2, 12) if v != name)]
        graph = SparseGraph.from_edges(14, *np.transpose([*base.edges, *ties]))
        lower = np.tril(np.asarray(graph)).astype(np.int32)
        starts, names = np.append(0, lower.sum(axis=1).cumsum()), np.nonzero(lower)[1]
        lists = starts, names, np.zeros(len(names), np.uint8), lower.sum(axis=0)[:, None]
        own, offers = code_kernels.free_stubs(*lists, labels, True)
        place, preference = starts[12] + 2, np.array([1, 2, 5])
        free.append(own[place] * preference[name % 3] / (offers[place] @ preference))
        closure.append(code_kernels.closure_chances(*lists, graph.indptr, graph.indices, 9)[place])
    assert (sum(free), sum(closure)) == pytest.approx((1, 1))


def test_the_labels_code_is_complete():
    partitions = {
        tuple(np.unique(labels, return_index=True)[1][list(labels)])
        for labels in itertools.product(range(2), repeat=6)
        if len(set(labels)) == 2
    }
    sizes = [np.unique(each, return_counts=True)[1] for each in partitions]
    # Two of the seven equally likely pairs of sizes leave a group empty.
    assert sum(np.exp(-label_length(each)) for each in sizes) == pytest.approx(5 / 7)


def test_the_score_of_the_truth_is_near_the_block_models_own():
    instance = hp.StochasticBlockModel(n=2000, mean_degree=12, eta=0.7).sample(rng=0)
    code = Code(Layers.of(Ties(instance.data), Deadline(None)), 1)
    information = np.log(2) + 0.85 * np.log(0.85) + 0.15 * np.log(0.15)
    expected = instance.data.edge_count * information - 2000 * np.log(2)
    assert code.closure < 0.03
    assert code.score(instance.truth.astype(np.int32), "uniform") == pytest.approx(expected, 0.1)


@pytest.mark.parametrize("full", [False, True])
def test_gibbs_samples_agree_with_bps_marginals(full):
    rng = np.random.default_rng(0)
    graph = hp.StochasticBlockModel(n=1000, mean_degree=12, eta=0.55).sample(rng=0).data
    fit = hp.sbm.bp(graph, 2, degree_corrected=True, rng=0)
    layers, samples = Layers.of(Ties(graph), Deadline(None)), [fit.answer.astype(np.int32)]
    for _ in range(150):
        samples.append(gibbs.sweep(layers, samples[-1], full, rng.random(1000)))
    gaps = np.mean(samples, axis=0) - fit.details["marginals"][:, 1]
    assert np.abs(gaps).mean() < 0.02


def test_louvain_reaches_the_karate_clubs_best_modularity():
    club = networkx.karate_club_graph()
    graph, rng = as_graph(club).to_sparse(), np.random.default_rng(0)
    lists = graph.indptr, graph.indices, np.ones(156, np.float32)
    runs = (hp.Result(louvain(lists, 1.0 * graph.degrees, 1 / 156, rng)) for _ in range(10))
    best = max(networkx.community.modularity(club, hp.sbm.to_networkx(r), None) for r in runs)
    assert best == pytest.approx(0.4198, abs=1e-4)


def test_a_report_shows_groups_that_lie_in_the_weights_alone():
    graph = networkx.complete_graph(6)
    for u, v in graph.edges:
        graph[u][v]["weight"] = 6.0 if u // 3 == v // 3 else 1.0
    table = describe(as_ties(graph), hp.Result(np.arange(6) // 3)).listings[0]
    row = dict(zip(table.header, table.rows[0], strict=True))
    assert (row["ties inside"], row["weight inside"]) == ("40%", "80%")


@pytest.mark.parametrize("seed", [1, 2])
def test_leaving_out_chance_triangles_adds_no_groups(seed):
    graph = hp.StochasticBlockModel(n=20000, mean_degree=30, snr=2, groups=4).sample(seed).data
    assert hp.sbm.count_groups(graph, rng=0) == 4


def test_an_eigenvalue_too_many_is_taken_back_on_a_large_graph(monkeypatch):
    graph = hp.StochasticBlockModel(n=12000, mean_degree=10, snr=2).sample(0).data
    monkeypatch.setattr("hardphase.problems.sbm.networks.inference.outlier_count", lambda *_: 3)
    assert hp.sbm.count_groups(graph, rng=0) == 2


def test_faint_groups_are_counted_although_the_bulk_hides_their_eigenvalues():
    graph = hp.StochasticBlockModel(n=4000, mean_degree=30, snr=1.5, groups=10).sample(0).data
    assert outlier_count(graph, 32, np.random.default_rng(0), Deadline(None)) < 10
    assert hp.sbm.count_groups(graph, rng=0) == 10


def test_a_small_group_of_low_degree_is_found_beside_a_large_dense_one(rng):
    labels = 1 * (np.arange(730) < 30)
    chances = np.where(labels[:, None] == labels, 0.25, 0.008)
    result = hp.solve("sbm", symmetric(1 * (rng.random(chances.shape) < chances)), rng=rng)
    assert ari(result, labels) > 0.95


def test_small_groups_beside_a_large_one_stay_apart(rng):
    labels = np.repeat(np.arange(4), [400, 35, 25, 25])
    chances = np.where(labels[:, None] == labels, 0.3, 0.012)
    result = hp.solve("sbm", symmetric(1 * (rng.random(chances.shape) < chances)), rng=rng)
    assert result.metrics["groups"] == 4
    assert ari(result, labels) > 0.98


def test_a_vertex_tied_to_all_others_splits_no_group(rng):
    labels = np.arange(450) % 3
    ties = rng.random((450, 450)) < np.where(labels[:, None] == labels, 0.08, 0.005)
    ties[0] = True
    assert ari(hp.solve("sbm", symmetric(1 * ties), rng=rng), labels) > 0.97


def test_a_tiny_group_is_found_in_a_large_graph_of_even_degrees(rng):
    inside = np.argwhere(np.triu(rng.random((25, 25)) < 0.4, 1))
    across = np.c_[rng.integers(25, size=100), rng.integers(25, 4000, 100)]
    edges = np.r_[inside, across, rng.integers(25, 4000, (80_000, 2))]
    result = hp.solve("sbm", SparseGraph.from_edges(4000, *edges.T), rng=rng)
    assert ari(result, 1 * (np.arange(4000) < 25)) > 0.95
