import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy

import hardphase as hp
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.data.graphs.convert import as_weighted_graph
from hardphase.io import load

TRIANGLE = {("007", "7"): 0.5, ("7", "NA"): -2.0, ("007", "NA"): 1500.25, ("NA", "Zoë"): 1.0}
ROWS = "007,7,0.5\n7,NA,-2\nNA,007,1500.25\nZoë,NA,1\n"
HEADER = "source,target,weight\n"


def edges_of(graph):
    matrix = graph.to_scipy().tocoo()
    entries = zip(graph.names[matrix.row], graph.names[matrix.col], matrix.data, strict=True)
    return {(one, other): weight for one, other, weight in entries if one < other}


SPELLINGS = {
    "bare": ROWS,
    "header": HEADER + ROWS,
    "header in capitals": "FROM,To,Weight\n" + ROWS,
    "unknown header": "person,friend,hours\n" + ROWS,
    "tabs": (HEADER + ROWS).replace(",", "\t"),
    "spaces": ROWS.replace(",", "   "),
    "bars": ROWS.replace(",", "|"),
    "space after commas": ROWS.replace(",", ", "),
    "decimal commas": (HEADER + ROWS).replace(",", ";").replace(".", ","),
    "decimal commas and spaces": ROWS.replace(",", " ").replace(".", ","),
    "thousands": ROWS.replace("1500.25", '"1,500.25"'),
    "byte-order mark": "\ufeff" + HEADER + ROWS,
    "windows": (HEADER + ROWS).replace("\n", "\r\n"),
    "old mac": (HEADER + ROWS).replace("\n", "\r"),
    "decomposed accent": ROWS.replace("ë", "e\u0308"),
    "title": "Our survey,,\n,,\n" + HEADER + ROWS,
    "title of three words": "Our big survey\n" + (HEADER + ROWS).replace(",", " "),
    "comments": "# Nodes: 4\n%note\n" + ROWS.replace("\n", "\n# checked\n", 1),
    "blank rows": HEADER + ROWS.replace("\n", "\n\n  \n,,\n"),
    "ending semicolons": ROWS.replace(",", "\t").replace("\n", ";\n"),
    "hint for Excel": "sep=;\n" + ROWS.replace(",", ";"),
    "fence": "```csv\n" + ROWS + "```\n",
    "quoted": "".join('"' + row.replace(",", '","') + '"\n' for row in ROWS.split()),
    "index": "," + HEADER + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS.split())),
    "R": HEADER + "".join(f'"{i}",{row}\n' for i, row in enumerate(ROWS.split(), 1)),
    "reversed": "".join(",".join(row.split(",")[::-1]) + "\n" for row in (HEADER + ROWS).split()),
    "weight first": "w,from,to\n0.5,007,7\n-2,7,NA\n1500.25,NA,007\n1,Zoë,NA\n",
    "extra column": HEADER.replace("\n", ",type\n") + ROWS.replace("\n", ",Undirected\n"),
    "totals": HEADER + ROWS + "Total,,1499.75\n",
    "both ways": ROWS + "7,007,0.5\n7,7,3\n",
    "networkx": "".join("{} {} {{'weight': {}}}\n".format(*row.split(",")) for row in ROWS.split()),
    "gzip": gzip.compress(ROWS.encode(), mtime=0),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_an_edge_list_is_the_same_graph(spelling, file):
    graph = load("weighted-graph", file(SPELLINGS[spelling])).data
    assert (edges_of(graph), graph.n) == (TRIANGLE, 4)


def test_a_workbook_with_a_sheet_of_notes_first(tmp_path):
    rows = [(*pair, weight) for pair, weight in TRIANGLE.items()]
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["Exported"]}).to_excel(book, sheet_name="Notes", index=False)
        frame = pd.DataFrame(rows, columns=["From", "To", "Weight"])
        frame.to_excel(book, sheet_name="Edges", startrow=2, startcol=1, index=False)
    assert edges_of(hp.read_graph(tmp_path / "book.xlsx")) == TRIANGLE
    with pytest.raises(hp.InputError, match="Edges"):
        hp.read_graph(tmp_path / "book.xlsx", sheet="Edge")


@pytest.mark.parametrize(
    ("text", "message", "options", "edges"),
    [
        ("ann bob\ncy di\n", "--header", {"header": False}, 2),
        ("who whom\ncy di\n", "--header", {"header": True}, 1),
        ("a,b\n#c,a\nb,c\n", "--comments", {"comments": "none"}, 3),
        ("a,b\n#c,a\nb,c\n", "--comments", {"comments": "#"}, 2),
        ("a;b;1,234\nb;c;2\n", "--decimal", {"decimal": ","}, 2),
        ("a b 1\nb a 2\n", "--repeats", {"repeats": "sum"}, 1),
        ("3 2\n1 2\n1 3\n", "--format", {"format": "gset"}, 2),
        ("3 2\n1 2\n1 3\n", "--format", {"format": "edges"}, 3),
        ("1 2\n2 3\n2\n", "line 3.*--format", {"format": "adjacency"}, 2),
        ("é b\nb é\n".encode("cp1252"), "--encoding", {"encoding": "cp1252"}, 1),
        ("a b\nb c\nc a\n".encode("utf-16"), "--encoding", {"encoding": "utf-16"}, 3),
        ("0,5,6\n1,6,7\n2,5,7\n3,7,8\n4,8,9\n", "--columns", {"columns": "2,3"}, 5),
        ("1 2 1 70\n2 3 1 80\n1 3 1 90\n3 4 1 95\n", "--format", {"format": "edges"}, 4),
        ("0.5 1 2\n0.7 2 3\n", "--columns", {"columns": "2,3,1"}, 2),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(text, message, options, edges, file):
    with pytest.raises(hp.InputError, match=message):
        as_weighted_graph(load("weighted-graph", file(text)).data)
    assert load("weighted-graph", file(text), **options).data.edge_count == edges


@pytest.mark.parametrize(
    ("text", "names", "edges"),
    [
        ("5 10\n5 999999999999\n", ["5", "10", "999999999999"], 2),
        ("1 99999999999999999999\n1 -1\n", ["1", "99999999999999999999", "-1"], 2),
        ("1,2.0\n3,1.0\n", ["1", "2", "3"], 2),
        ("#a,#b\n#b,#c\n", ["#a", "#b", "#c"], 2),
        ('"Lee, Ann","Bo ""B"""\nCy,"Lee, Ann"\n', ["Lee, Ann", 'Bo "B"', "Cy"], 2),
        ("long_name_1 long_name_2\nb long_name_1\n", ["long_name_1", "long_name_2", "b"], 2),
        ("0 1 2\n0 2 0.5\n1 2 1.5\n2 3 1\n", ["0", "1", "2", "3"], 4),
        ("a -> b\nb -> c\n", ["a", "b", "c"], 2),
        ("Network of 2024\n\n1 2\n2 3\n", ["1", "2", "3"], 2),
        ("id,friend_id,weight\n1,2,3\n2,3,4\n5,1,1\n", ["1", "2", "3", "5"], 3),
        ("V1,V2,V3\n0,1,0\n1,0,1\n0,1,0\n", ["V1", "V2", "V3"], 2),
        ("0 1 2 3\n1 2 3\n2 3\n3\n", ["0", "1", "2", "3"], 6),
        ("0 1\n1 2\n3\n", ["0", "1", "2", "3"], 2),
        ("5 6\n1 2\n1 3\n1 4\n2 3\n2 4\n3 4\n", ["1", "2", "3", "4", "5"], 6),
        ("0 1 1\n1 0 0\n1 0 0\n", ["0", "1", "2"], 2),
        ("0 1 -1 1\n1 0 -1 -1\n-1 -1 0 1\n1 -1 1 0\n", ["0", "1", "2", "3"], 3),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", ["a", "b", "c"], 2),
        ("id,c,b,a\na,0,1,0\nb,1,0,1\nc,0,1,0\n", ["a", "b", "c"], 2),
        ("a b c\n0 1 0\n1 0 1\n0 1 0\n", ["a", "b", "c"], 2),
        (",0,1,2\n0,0,1,0\n1,1,0,1\n2,0,1,0\n", ["0", "1", "2"], 2),
        ("0,1,2,3\n0,1,0,0\n1,0,0,0\n0,0,0,0\n0,0,0,0\n", ["0", "1", "2", "3"], 1),
        ("a: b c\nb: a\nc: a d e f\nd: c\ne: c f\n", [*"abcdef"], 6),
        ("c hi\np edge 3 2\ne 1 2\ne 2 3\n", ["1", "2", "3"], 2),
        ("p col 4 4\ne 1 2\ne 2 3\n", ["1", "2", "3", "4"], 2),
        (b"11\np edge 3 2\n\x00\x80\x40", ["1", "2", "3"], 2),
        ("graph [ node [ id 4 ] node [ id 7 label \"x\" ] ]", ["4", "7"], 0),
        ('*Vertices 3\n1 "x"\n2 "x"\n*Arcs\n1 2 1\n2 1 1\n', ["1", "2", "3"], 1),
        ('*Network n\n*vertices 3\n1 "a b"\n2 c\n3 d\n*Edgeslist\n1 2 3\n', ["a b", "c", "d"], 2),
        ("*Vertices 2\n*Matrix\n0 1\n1 0\n", ["1", "2"], 1),
    ],
)  # fmt: skip
def test_vertices_are_named_as_in_the_file(text, names, edges, file):
    graph = hp.as_graph(hp.read_graph(file(text)))
    assert (graph.names.tolist(), graph.edge_count) == (names, edges)


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_a_matrix_market_pattern_that_lists_both_ways_has_weight_one(symmetry, file):
    path = file(f"%%MatrixMarket matrix coordinate pattern {symmetry}\n3 3 2\n1 2\n2 1\n")
    assert edges_of(load("weighted-graph", path).data) == {("1", "2"): 1}
    assert np.array_equal(hp.read_matrix(path).toarray(), scipy.io.mmread(path).toarray())


def test_what_a_problem_merges_or_leaves_out_is_said(file, caplog):
    loaded = load("graph", file("1 2 5\n2 1 5\n1 1 2\n2 3 1\n3 4 0\n"))
    assert loaded.summary == "Read 4 vertices and 3 weighted edges (edge list) from data.txt."
    assert hp.as_graph(loaded.data).edge_count == 2
    assert caplog.messages == [
        "Dropped the edges' weights.",
        "Left out 1 tie of pairs with a negative or zero weight.",
        "Left out 1 self-loop.",
        "Merged 1 edge listed twice or both ways.",
    ]


def test_differing_weights_of_a_pair_are_combined_as_asked(file):
    path = file("a b 1\nb a 3\nb c 5\nc b 5\nc d 1\n")
    assert edges_of(hp.read_graph(path)) == {("a", "b"): 2, ("b", "c"): 5, ("c", "d"): 1}
    assert edges_of(hp.read_graph(path, repeats="sum"))["a", "b"] == 4


def test_couplings_keep_a_matrix_whole_and_a_graph_weighted(file):
    assert load("couplings", file("0.5 -1\n-1 2\n")).data.tolist() == [[0.5, -1], [-1, 2]]
    assert edges_of(load("couplings", file("3 1\n1 3 -2\n")).data) == {("1", "3"): -2}


def test_many_names_short_and_long_keep_their_edges(file, rng):
    names = np.array([f"{'v' * (number % 13 + 1)}{number}" for number in range(40_000)])
    pairs = np.column_stack([names, np.roll(names, 1)])[rng.permutation(len(names))]
    graph = hp.read_graph(file("\n".join(map(" ".join, pairs))))
    assert edges_of(graph).keys() == set(map(tuple, np.sort(pairs).tolist()))


def test_only_dense_graphs_become_bits(file):
    path = file("".join(f"{v} {v + 1}\n" for v in range(1000)))
    assert not isinstance(hp.as_graph(hp.read_graph(path)), BitGraph)
    path = file("".join(f"{u} {v}\n" for v in range(100) for u in range(v)))
    assert isinstance(hp.as_graph(hp.read_graph(path)), BitGraph)


@pytest.mark.parametrize("form", ["gml", "graphml", "gexf", "pajek", "edgelist", "adjlist"])
def test_what_networkx_writes(form, tmp_path):
    graph = nx.Graph([(*pair, {"weight": weight}) for pair, weight in TRIANGLE.items()])
    getattr(nx, f"write_{form}")(graph, tmp_path / f"graph.{form}")
    expected = dict.fromkeys(TRIANGLE, 1) if form == "adjlist" else TRIANGLE
    assert edges_of(hp.read_graph(tmp_path / f"graph.{form}")) == expected


def test_an_array_of_pairs_is_an_edge_list(tmp_path):
    np.save(tmp_path / "pairs.npy", [[0, 5], [5, 9], [9, 0]])
    assert edges_of(hp.read_graph(tmp_path / "pairs.npy")).keys() == {
        ("0", "5"),
        ("5", "9"),
        ("0", "9"),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p edge 4 3\ne 1 2\ne 2 3\n", "cut short"),
        ("p edge 4 1\ne 1 5\n", "line 2.*1 to 4"),
        ("p edge 4 2\ne 1 2\ne 3\n", "line 3"),
        (b"11\np edge 3 2\n\x00\x80", "cut short"),
        ("4 3\n1 2 1\n2 3 1\n", "cut short"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n", "cut short"),
        ("%%MatrixMarket matrix coordinate complex general\n2 2 1\n1 2 1 1\n", "real, integer"),
        ("graph [ node [ id 1 ] node [ id 2 ]", "cut short"),
        ("graph [\nnode [ id ] ]", "line 2.*astray"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "no node's id"),
        ('<graphml><graph><node id="1"/>', "cut short"),
        (gzip.compress(ROWS.encode(), mtime=0)[:-9], "cut short"),
        ("1 2 0.5\n2 3 nan\n3 4 1\n4 5 1\n", "line 2.*'nan'"),
        ("1 2\n2 3 4 5\n3 4\n", "line 2"),
        ('1,2\n"2,3\n', "line 2.*quote"),
        ("0 1 0 1 1\n1 0 1 1 0\n0 1 0 0 0\n", "no square matrix"),
        ("(1, 2)\n(2, 3)\n(1, 3)\n", "do not look like"),
        ("# nothing\n", "no data"),
        ("source,target\n", "no data"),
        ("", "empty"),
    ],
)
def test_damage_is_named(text, message, file):
    with pytest.raises(hp.InputError, match=message):
        as_weighted_graph(hp.read_graph(file(text)))
