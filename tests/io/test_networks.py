"""A graph keeps its weights, signs, directions and sides, whatever it is read from."""

import json
import xml.etree.ElementTree as ET

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy

import hardphase as hp
from hardphase.cli import main
from hardphase.data.graphs.convert import as_network, as_weighted_graph
from hardphase.io import load, read_quadratic, save

ARCS = {("a", "b"): 2.5, ("b", "a"): -1.0, ("b", "c"): 4.0, ("c", "d"): 0.5}
SIDES = scipy.sparse.csr_array([[1, 1, 0], [0, 1, 1]])


def ties_of(network):
    matrix = network.adjacency().tocoo()
    names = network.names.astype(str)
    return dict(
        zip(zip(names[matrix.row], names[matrix.col], strict=True), matrix.data, strict=True)
    )


def test_every_route_keeps_signed_arcs(tmp_path):
    graph = nx.DiGraph([(*pair, {"strength": weight}) for pair, weight in ARCS.items()])
    frame = nx.to_pandas_edgelist(graph, "From", "To")[["strength", "From", "To"]]
    matrix = nx.to_pandas_adjacency(graph, weight="strength")
    held = [graph, frame, matrix, matrix.reset_index(), [(*pair, w) for pair, w in ARCS.items()]]
    held.append(pytest.importorskip("polars").from_pandas(frame))
    held.append(
        pytest.importorskip("igraph").Graph.DataFrame(frame.iloc[:, [1, 2, 0]], use_vids=False)
    )
    writers = {
        "edges.csv": lambda path: frame.to_csv(path, index=False),
        "edges.parquet": frame.to_parquet,
        "matrix.csv": matrix.to_csv,
        "graph.graphml": lambda path: nx.write_graphml(graph, path),
        "graph.gexf": lambda path: nx.write_gexf(graph, path),
        "graph.gml": lambda path: nx.write_gml(graph, path),
    }
    for name, write in writers.items():
        write(tmp_path / name)
        held.append(hp.read_graph(tmp_path / name))
    for data in held:
        assert ties_of(as_network(data)) == ARCS
        positive = hp.as_graph(data)
        assert positive.names[positive.edges()].tolist() == [["b", "c"], ["c", "d"]]
        with pytest.raises(hp.InputError, match=r"'[ab]', '[ab]'.*--repeats"):
            as_weighted_graph(data)
        assert np.asarray(as_weighted_graph(as_network(data, repeats="sum")))[0, 1] == 1.5


@pytest.mark.parametrize(
    ("text", "options", "directed"),
    [
        ("1 2\n2 3\n3 4\n", {}, False),
        ("1 2\n2 3\n3 4\n", {"directed": True}, True),
        ("1 2\n2 1\n2 3\n3 4\n", {}, True),
        ("1 2\n2 1\n2 3\n3 4\n", {"directed": False}, False),
        ("1 2 3\n2 1 3.0000001\n2 4 1\n4 2 1\n", {}, False),
        ("% asym unweighted\n1 2\n2 3\n3 4\n", {}, True),
        ("Source,Target,Type\n1,2,Directed\n2,3,Directed\n", {}, True),
        ("*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n", {}, True),
    ],
)
def test_directions(text, options, directed, file):
    matrix = hp.read_graph(file(text), **options).adjacency()
    assert ((matrix != matrix.T).nnz > 0) == directed


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("% bip posweighted\n% 4 2 3\n1 1\n1 2\n2 2\n2 3\n", {}),
        ("customer_id,product_id\n1,1\n1,2\n2,2\n2,3\n", {}),
        ("customer_id,product_id\n1.0,1.0\n1.0,2.0\n2.0,2.0\n2.0,3.0\n", {}),
        ("1 1\n1 2\n2 2\n2 3\n", {"two_mode": True}),
        ("actor,film\nann,x1\nann,x2\nbo,x2\nbo,x3\n", {"header": True}),
        (",x,y,z\nann,1,1,0\nbo,0,1,1\n", {}),
        ("1 1 0\n0 1 1\n", {"format": "matrix"}),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 4\n1 1\n1 2\n2 2\n2 3\n", {}),
        ("*Vertices 5 2\n*Edges\n1 3\n1 4\n2 4\n2 5\n", {}),
        ("*Vertices 5 2\n*Matrix\n1 1 0\n0 1 1\n", {}),
        ("\n".join(nx.generate_graphml(nx.bipartite.from_biadjacency_matrix(SIDES))), {}),
    ],
)  # fmt: skip
def test_two_sides_stay_apart(text, options, file):
    network = hp.read_graph(file(text), **options)
    assert len(set(network.names)) == 5
    between = np.asarray(network)[np.ix_(~network.sides, network.sides)]
    assert between.tolist() == [[1, 1, 0], [0, 1, 1]]


def test_numbers_that_may_name_one_kind_or_two(file):
    path = file("reader,book\n1,2\n2,3\n3,3\n")
    for read in (hp.read_graph, lambda path, **said: as_network(pd.read_csv(path), **said)):
        with pytest.raises(hp.InputError, match="--two-mode"):
            read(path)
        assert [read(path, two_mode=said).n for said in (True, False)] == [5, 3]
    assert hp.read_graph(file("follower_id,followee_id\n1,2\n2,3\n3,3\n")).n == 3


def test_a_column_that_may_be_a_category_stops_only_what_needs_weights(file):
    path = file("source,target,layer\na,b,0\nb,c,2\nc,a,1\n")
    for data in (hp.read_graph(path), pd.read_csv(path)):
        assert hp.as_graph(data).edge_count == 3
        with pytest.raises(hp.InputError, match="--weight 'layer'"):
            as_weighted_graph(data)
    assert as_weighted_graph(hp.read_graph(path, weight="layer")).weights.sum() == 6
    assert as_weighted_graph(hp.read_graph(path, weight="none")).weights is None


def test_signs_beside_weights_and_signs_that_are_spoilt(file):
    network = hp.read_graph(file("from,to,weight,sign\na,b,3,-1\nb,c,2,1\n"))
    assert network.values.tolist() == [-3, 2]
    for text in ("from,to,sign\na,b,+\nb,c,-\n", "from,to,weight\na,b,1\nb,c,2\nc,d,(3)\n"):
        with pytest.raises(hp.InputError, match=r"'sign'|line 4"):
            hp.read_graph(file(text))


GEXF = """<gexf><graph mode="dynamic"><nodes><node id="x"/><node id="y"/></nodes><edges>
<edge source="x" target="y"><attvalues><attvalue for="weight" value="7" start="1"/>
<attvalue for="weight" value="0" start="2"/></attvalues></edge></edges></graph></gexf>"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [("*Vertices 2\n*Edges\n1 2 nan\n", "'1', '2' is missing"), (GEXF, "change over time")],
)
def test_an_edge_without_one_weight_stays_an_edge(text, cause, file):
    network = hp.read_graph(file(text))
    assert hp.as_graph(network).edge_count == 1
    with pytest.raises(hp.InputError, match=cause):
        as_weighted_graph(network)


@pytest.mark.parametrize(
    ("text", "names", "edges"),
    [
        ("% a path and a lone vertex\n4 2\n2\n1 4\n\n2\n", "1234", 2),
        ("4 4\n2 4\n1 3\n2 4\n1 3\n", "1234", 4),
        ("3 2 011\n9 2 5\n8 1 5 3 7\n9 2 7\n", "123", 2),
        ('*Vertices 2\n0 "p"\n1 "q"\n*Edges\n0 1\n', "pq", 1),
        ("N\t4\nM\t2\ne\t1\t2\ne\t2\t3\n", "1234", 2),
        ("%MatrixMarket matrix coordinate unsigned-integer symmetric\n3 3 1\n2 1 7\n", "123", 1),
        ('# note\n*Vertices 2\n1 "p"\n2 "q"\n*Links 1\n1 2 0.5\n', "pq", 1),
        ('graph [ node [ id 1 ] node [label "z"] edge [source 1 target 1 value "x"] ]', "1z", 0),
        ('graph [ # "\nNode[id 1 label"]"g[label "z"]]node[id 2 label "&#35;"]'
         'edge[source # ]\n1 target 2]] graph [ node [ id 7 ] ]', "]#", 1),
        ('<graphml><graph><node id="p"/></graph><graph><node id="q"/></graph></graphml>', "p", 0),
        ('<graphml><graph><node id="p"><graph><node id="q"/></graph></node>'
         '<edge source="p" target="r"/></graph></graphml>', "qpr", 1),
        ('<graphml xmlns:y="y"><graph><node id="n0"><data key="d">'
         '<y:S><y:NodeLabel>p<y:M/>q</y:NodeLabel></y:S></data></node></graph></graphml>', "p", 0),
    ],
)  # fmt: skip
def test_dialects(text, names, edges, file):
    graph = hp.read_graph(file(text))
    assert (graph.names.tolist(), graph.edge_count) == ([*names], edges)


def test_graphml_with_defaults_and_edges_of_both_kinds(file):
    text = """<graphml><key id="w" for="edge" attr.name="Weight"><default>3</default></key>
    <graph><node id="p"/><node id="q"/><node id="r"/><edge source="p" target="q" directed="true"/>
    <edge source="r" target="q"><data key="w"> 4 </data></edge></graph></graphml>"""
    network = hp.read_graph(file(text))
    ties = zip(network.sources, network.targets, network.values, strict=True)
    assert sorted(ties) == [(0, 1, 3), (1, 2, 4), (2, 1, 4)]


def test_a_first_edge_with_a_spaced_name_is_no_title(file):
    with pytest.raises(hp.InputError, match="line 1"):
        hp.read_graph(file("San Jose Reno\nReno Boise\nBoise Reno\n"))


def test_sparse_npz(tmp_path):
    matrix = scipy.sparse.csc_array([[0, 2.0, 0], [2, 0, -1], [0, -1, 0]])
    scipy.sparse.save_npz(tmp_path / "m.npz", matrix)
    assert np.array_equal(hp.read_graph(tmp_path / "m.npz"), matrix.toarray())
    matrix.indices[0] = 99
    scipy.sparse.save_npz(tmp_path / "m.npz", matrix)
    with pytest.raises(hp.InputError, match="not a readable"):
        hp.read_matrix(tmp_path / "m.npz")


def test_each_edge_of_our_gexf_has_its_own_id(tmp_path):
    save("graph", hp.as_graph(np.ones((4, 4))), tmp_path / "g.gexf")
    edges = ET.parse(tmp_path / "g.gexf").findall(".//{*}edge")
    assert len({edge.attrib["id"] for edge in edges}) == 6


@pytest.mark.parametrize(
    ("name", "text", "options", "values"),
    [
        ("q.qubo", "c x\np qubo 0 2 2 1\n0 0 -3\n1 1 2\n0 1 5\n", {}, [0, -3, 2, 4]),
        ("q.coo", "# vartype=BINARY\n0 0 -3\n1 1 2\n0 1 5\n", {}, [0, -3, 2, 4]),
        ("q.coo", "# vartype=SPIN\n0 0 -3\n1 1 2\n0 1 5\n", {}, [6, -10, 0, 4]),
        ("q.sparse", "2 3\n1 1 -3\n2 2 2\n1 2 5\n", {}, [0, -3, 2, 9]),
        ("q.csv", "i,j,value\n0,0,-3\n1,1,2\n0,1,5\n", {"format": "ising"}, [6, -10, 0, 4]),
        ("q.csv", "-3.5,5\n0,2\n", {"format": "qubo"}, [0, -3.5, 2, 3.5]),
        ("q.csv", "-3,5\n0,2\n", {"format": "qubo"}, [0, -3, 2, 4]),
        ("q.csv", "-3,5,0\n0,2,1\n0,0,7\n", {"format": "qubo"}, [0, -3, 2, 4]),
    ],
)
def test_quadratic_problems_keep_their_own_convention(name, text, options, values, file):
    problem = read_quadratic(file(text, name), **options)
    low = -1 if problem.variables == "spin" else 0
    points = [[low, low], [1, low], [low, 1], [1, 1]]
    assert [problem.value(point + [0] * (problem.n - 2)) for point in points] == values


@pytest.mark.parametrize("text", ["0 0 -3\n1 1 2\n0 1 5\n1 2 1\n", "2 3\n1 1 -3\n2 2 2\n1 2 5\n"])
def test_loops_that_may_be_linear_terms_are_never_dropped(text, file):
    with pytest.raises(hp.InputError, match="--format qubo"):
        load("couplings", file(text))


def test_the_command_line_maximises_a_qubo_in_its_own_names(file, capsys):
    path = file("p qubo 0 9 2 1\n4 4 -3\n7 7 2\n4 7 5\n")
    assert main(["solve", "maxcut", str(path), "--maximise", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["answer"], printed["metrics"]["objective"]) == ({"4": 1, "7": 1}, 4)


def test_a_dense_matrix_of_signs_is_never_listed_for_a_plain_graph(tmp_path, rng, monkeypatch):
    signs = np.triu(rng.choice([-1, 1], (70, 70)), 1).astype(np.int8)
    np.save(tmp_path / "signs.npy", signs + signs.T)
    monkeypatch.setattr("hardphase.data.graphs.adjacency._listed_ties", None)
    assert np.array_equal(hp.as_graph(hp.read_graph(tmp_path / "signs.npy")), signs + signs.T > 0)


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("a b {'strength': 2.5}\nb c {'strength': np.float64(-1.5)}\n", 1),
        ("1 2 {'sign': -1, 'colour': 'red'}\n2 3 {'sign': 1}\n3 1 {}\n", 2),
        ("source,target,polarity,meetings\na,b,1,4\nb,c,-1,5\na,c,1,6\n", 2),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1 -4\n3 1 2\n", 1),
        ("graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 weight -INF ] ]", 0),
    ],
)
def test_a_negative_tie_is_no_edge_wherever_its_sign_stands(text, edges, file):
    assert hp.as_graph(hp.read_graph(file(text))).edge_count == edges


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,mood\na,b,positive\nb,c,negative\n", "'mood' as 1 and -1"),
        ('graph [node [id 1] node [id 2] edge [source 1 target 2 weight "-0,5"]]', "'-0,5'"),
        ('graph [node [id 1] node [id 2] edge [source 1 target 2 weight "heavy"]]', "not a number"),
        (GEXF.replace('"weight"', '"strength"'), "change over time"),
    ],
)
def test_a_weight_that_is_no_number_never_becomes_one(text, message, file):
    with pytest.raises(hp.InputError, match=message):
        as_weighted_graph(hp.read_graph(file(text)))


@pytest.mark.parametrize(
    ("text", "vertices", "edges"),
    [
        ("producer_id,product_id\n1,1\n1,2\n2,1\n3,2\n", 5, 4),
        ("citing_id,cited_id\n1,2\n2,3\n3,1\n", 3, 3),
        ("fromUser,to_user\n1,2\n2,3\n3,1\n", 3, 3),
        ("user,item,rating,time\n1,1,4.5,70\n1,3,4,80\n2,1,5,90\n2,2,1,95\n", 5, 4),
        ("guest,table_id,weight\nann,7,2\nbo,7,3\ncy,9,1\n", 5, 3),
        ("guest,tea,gala,walk\nann,1,1,0\nbo,1,0,1\ncy,0,1,1\n", 6, 6),
        ("guest,tea,gala,walk\nann,1,1,0\nbo,0,1,1\ncy,1,1,0\ndi,1,0,0\n", 7, 7),
    ],
)
def test_a_file_and_its_dataframe_have_the_same_sides(text, vertices, edges, file):
    for data in (hp.read_graph(file(text)), as_network(pd.read_csv(file(text)))):
        assert (data.n, data.edge_count) == (vertices, edges)


def test_konect_keeps_its_sides_behind_a_byte_order_mark_and_checks_its_count(file):
    network = hp.read_graph(file("\ufeff% bip unweighted\n% 4 2 2\n1 1\n1 2\n2 1\n"))
    assert network.n == 4 and "cut short" in network.notes[0]


def test_a_damaged_metis_file_is_no_edge_list(file):
    with pytest.raises(hp.InputError, match="cut short"):
        hp.read_graph(file("4 5\n2 4\n1 3\n2 4\n1 3\n", "ring.graph"))


@pytest.mark.parametrize(
    "text", ["San Jose Reno\n\nReno Boise\nBoise Reno\n", "ann bo\n\nbo cy 2\ncy ann 3\ncy di 1\n"]
)
def test_a_line_that_ends_in_a_vertex_is_no_title(text, file):
    with pytest.raises(hp.InputError, match="line 1"):
        hp.read_graph(file(text))


def test_a_vertex_may_be_called_total(file):
    path = file("from,to,weight\nShell,BP,1\nBP,Eni,2\nEni,Shell,3\nTotal,BP,5\n")
    assert hp.read_graph(path).edge_count == 4


def test_ends_in_an_index_and_weights_in_dicts_keep_their_ties():
    triples = [(*pair, {"weight": weight}) for pair, weight in ARCS.items()]
    indexed = pd.Series(ARCS).rename_axis(["from", "to"]).to_frame("weight")
    for data in (triples, indexed):
        assert ties_of(as_network(data)) == ARCS


def test_a_multiline_adjacency_list_is_not_read_as_a_plain_one(tmp_path):
    nx.write_multiline_adjlist(nx.path_graph(4), tmp_path / "g.adjlist")
    with pytest.raises(hp.InputError, match="Expected two vertices"):
        hp.read_graph(tmp_path / "g.adjlist")


@pytest.mark.parametrize(
    ("name", "cells", "weighted"),
    [
        ("passengers", range(20)[::-1], True),
        ("since", [1990 + 7 * v % 20 for v in range(20)], False),
        ("ts", range(1_600_000_000, 1_600_002_000, 100), False),
        ("edge_type", [1, 2, 3, 2] * 5, False),
    ],
)
def test_counts_are_weights_but_codes_are_not(name, cells, weighted, file):
    rows = "".join(f"v{v},v{v + 1},{cell}\n" for v, cell in enumerate(cells))
    network = hp.read_graph(file(f"from,to,{name}\n{rows}"))
    assert network.adjacency().sum() == 2 * (sum(cells) if weighted else 20)
    assert hp.as_graph(network).edge_count == 20
    with pytest.raises(hp.InputError, match="may be weights or not"):
        hp.solve("maxcut", network)


@pytest.mark.parametrize(
    ("names", "cells"),
    [("calls", "{few}"), ("married", "{flag}"), ("calls,texts", "{v},{few}"), ("eid", "{v}")],
)
def test_a_column_that_may_be_weights_or_codes_stops_what_uses_weights(names, cells, file):
    rows = (f"v{v},v{v + 1},{cells.format(v=v, few=v % 3 + 1, flag=v % 2)}\n" for v in range(20))
    network = hp.read_graph(file(f"from,to,{names}\n{''.join(rows)}"))
    with pytest.raises(hp.InputError, match=f"--weight '{names.split(',')[0]}'"):
        hp.detect("sbm", network)
    assert hp.solve("sbm", network, weights=False).metrics["groups"] >= 1
    assert hp.as_graph(network).edge_count == 20
