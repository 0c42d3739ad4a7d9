"""Writing graphs, in forms that read back the same here and in NetworkX, SciPy or NumPy."""

import re
import string
from collections.abc import Iterator
from typing import IO
from xml.sax.saxutils import escape

import numpy as np

from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.data.graphs.graph import Graph
from hardphase.errors import InputError
from hardphase.io.text.cells import spelled

_BLOCK = 2**20
_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
#: A format's head, a vertex's line, what follows these, an edge's line, and its tail. In a line,
#: {0} and {1} are a vertex's id and name, or an edge's ends; {2} is its weight and {3} its number.
#: What stands «so» is written only where there are weights.
_TEMPLATES = {
    "dimacs": ("p edge {n} {m}\n", "", "", "e {0} {1}« {2}»\n", ""),
    "gset": ("{n} {m}\n", "", "", "{0} {1} {2}\n", ""),
    "mtx": (
        "%%MatrixMarket matrix coordinate {field} symmetric\n{n} {n} {m}\n",
        "",
        "",
        "{1} {0}« {2}»\n",
        "",
    ),
    "net": ("*Vertices {n}\n", '{0} "{0}"\n', "*Edges\n", "{0} {1}« {2}»\n", ""),
    "gml": (
        "graph [\n",
        'node [ id {0} label "{1}" ]\n',
        "",
        "edge [ source {0} target {1}« weight {2}» ]\n",
        "]\n",
    ),
    "graphml": (
        _XML + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
        '«<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n»'
        '<graph edgedefault="undirected">\n',
        '<node id="{0}"><data key="label">{1}</data></node>\n',
        "",
        '<edge source="{0}" target="{1}">«<data key="weight">{2}</data>»</edge>\n',
        "</graph>\n</graphml>\n",
    ),
    "gexf": (
        _XML + '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        '<graph defaultedgetype="undirected">\n<nodes>\n',
        '<node id="{0}" label="{1}"/>\n',
        "</nodes>\n<edges>\n",
        '<edge id="{3}" source="{0}" target="{1}"« weight="{2}"»/>\n',
        "</edges>\n</graph>\n</gexf>\n",
    ),
}
_ALIASES = dict.fromkeys(["clq", "col", "mis"], "dimacs") | dict.fromkeys(["mc", "rudy"], "gset")
SEPARATORS = {"csv": ",", "tsv": "\t", "txt": " ", "dat": " ", "": " "}
_LISTS = SEPARATORS | dict.fromkeys(["edges", "edgelist", "el", "adjlist"], " ")
EXTENSIONS = (*_LISTS, *_TEMPLATES, *_ALIASES, "npy")


def write_graph(file: IO[bytes], graph: Graph, extension: str) -> np.ndarray:
    """Returns the names that the vertices have in the file: some formats count from 1."""
    form, weighted = _ALIASES.get(extension, extension), graph.weights is not None
    if weighted and form == "adjlist":
        raise InputError("An adjacency list cannot hold weights. Write .edges or .gset.")
    from_one = form in ("dimacs", "gset", "mtx", "net")
    ids = spelled(np.arange(graph.n) + from_one)
    keeps_names = graph.names is not None and not from_one and form != "npy"
    names = np.fromiter(map(str, np.asarray(graph.names)), object) if keeps_names else ids
    if form == "npy":
        _write_adjacency(file, graph)
    elif form in _LISTS:
        separator = _LISTS[form]
        quoted = np.fromiter(map(_quoted, names), object) if keeps_names else ids
        if separator != " " or (names != ids).any():
            file.write(
                separator.join(["source", "target", "weight"][: 2 + weighted]).encode() + b"\n"
            )
        _write_edges(
            file, graph, quoted, separator.join(["{0}", "{1}", "{2}"][: 2 + weighted]) + "\n"
        )
        file.write("".join(quoted[graph.degrees == 0] + (separator.strip(" ") + "\n")).encode())
    else:
        parts = (re.sub("(?s)«(.*?)»", r"\1" * weighted, part) for part in _TEMPLATES[form])
        head, vertex, middle, edge, tail = parts
        head = head.format(n=graph.n, m=graph.edge_count, field="real" if weighted else "pattern")
        labels = (escape(name, {'"': "&quot;"}) for name in names)
        text = head + "".join(map(vertex.format, ids, labels) if vertex else ()) + middle
        file.write(text.encode("ascii", "xmlcharrefreplace"))
        _write_edges(file, graph, ids, edge)
        file.write(tail.encode())
    return names


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if re.search(r'[\s,;|"]|^[#%]', name) else name


def _write_edges(file: IO[bytes], graph: Graph, names: np.ndarray, line: str) -> None:
    """Each name is joined to the text before it once, and not once for each of its edges."""
    *fields, (tail, *_) = string.Formatter().parse(line)
    spelled_ends = {key: text + names for text, key, *_ in fields if key in ("0", "1")}
    count = 0
    for ends, weights in _edge_blocks(graph):
        pieces = np.empty((len(ends), len(fields) + 1), object)
        for column, (text, key, *_) in enumerate(fields):
            if key in spelled_ends:
                pieces[:, column] = spelled_ends[key][ends[:, int(key)]]
            elif key == "2":
                distinct, which = np.unique(weights, return_inverse=True)
                words = np.fromiter(map(_spelled_weight, distinct.tolist()), object)
                pieces[:, column] = (text + words)[which]
            else:
                pieces[:, column] = text + spelled(np.arange(count, count + len(ends)))
        pieces[:, -1] = tail
        file.write("".join(pieces.ravel().tolist()).encode())
        count += len(ends)


def _edge_blocks(graph: Graph) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each edge once, the smaller end first, and its weight, in blocks of bounded size."""
    if isinstance(graph, BitGraph):
        for start in range(0, graph.n, step := 1 + _BLOCK // (graph.n + 1)):
            ends = np.argwhere(np.triu(graph.adjacency_rows(start, start + step), start + 1))
            yield ends + np.array([start, 0]), np.ones(len(ends))
    else:
        ends, weights = graph.edges(), graph.to_sparse().edge_weights()
        for start in range(0, len(ends), _BLOCK):
            yield ends[start : start + _BLOCK], weights[start : start + _BLOCK]


def _spelled_weight(weight: float) -> str:
    """As GML requires: no point in a 32-bit integer, and one before any exponent."""
    text = repr(weight).removesuffix(".0" if abs(weight) < 2**31 else "")
    return text if "." in text else text.replace("e", ".0e")


def _write_adjacency(file: IO[bytes], graph: Graph) -> None:
    dtype = np.dtype(np.int8 if graph.weights is None else float)
    header = {"descr": dtype.str, "fortran_order": False, "shape": (graph.n, graph.n)}
    np.lib.format.write_array_header_1_0(file, header)
    matrix = graph if isinstance(graph, BitGraph) else graph.to_scipy()
    for start in range(0, graph.n, step := 1 + _BLOCK // (graph.n + 1)):
        if isinstance(matrix, BitGraph):
            file.write(matrix.adjacency_rows(start, start + step).tobytes())
        else:
            file.write(matrix[start : start + step].toarray().astype(dtype).tobytes())
