"""GML, as Newman, NetworkX and igraph write it."""

import html
import re
import sys

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase.data.graphs.network import Network
from hardphase.data.graphs.reading import objects
from hardphase.data.notes import shown
from hardphase.io.graph_formats.records import GraphRecords, Record
from hardphase.io.source import Source
from hardphase.io.text.cells import Cells

_SPACE, _QUOTE, _COMMENT, _OPEN, _CLOSE, _LF, _CR = b' "#[]\n\r'
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|\w{2,8});")


@kernel
def _scan(text: np.ndarray, starts: np.ndarray, ends: np.ndarray, parents: np.ndarray) -> int:
    """Find keys and values in turn, and for each pair the pair whose list holds it, or -1.

    Returns their count. The next place of `starts` and `ends` is a token astray, or else empty.
    """
    at, count, parent = 0, 0, -1
    while at < len(text):
        start, byte = at, text[at]
        at += 1
        if byte == _COMMENT:
            while at < len(text) and text[at] != _LF and text[at] != _CR:
                at += 1
        elif byte == _CLOSE and count % 2 == 0 and parent >= 0:
            parent = parents[parent]
        elif byte > _SPACE:
            while at < len(text) and byte != _OPEN and byte != _CLOSE:
                following = text[at]
                bound = (following <= _SPACE) | (following == _OPEN) | (following == _CLOSE)
                if following == _QUOTE or (bound and byte != _QUOTE):
                    at += byte == _QUOTE
                    break
                at += 1
            starts[count], ends[count], parents[count // 2] = start, at, parent
            if byte == _CLOSE or (count % 2 == 0 and (byte == _OPEN) | (byte == _QUOTE)):
                return count
            parent = count // 2 if byte == _OPEN else parent
            count += 1
    return count if parent < 0 and count % 2 == 0 else -1


def _pairs(source: Source) -> tuple[Cells, Cells, np.ndarray]:
    """The keys, their values, and their parents."""
    text = source.text
    starts, ends = np.zeros((2, len(text) + 1), np.uint32)
    parents = np.empty(len(text) // 2 + 1, np.int32)
    count = _scan(np.frombuffer(text, np.uint8), starts, ends, parents)
    if count < 0:
        raise source.error("The GML ends before its brackets close, so the file is cut short.")
    tokens = Cells(source, text, " ", starts, ends)
    if not (stray := tokens[count]).blank:
        raise stray.error(f"GML has a key and then a value; {shown(stray.word())} is astray.")
    return tokens[:count:2], tokens[1:count:2], parents[: count // 2]


def _unescaped(value: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), value)


def read_gml(source: Source) -> Network:
    keys, values, parents = _pairs(source)
    source.require_memory(200 * len(keys))
    names, initials = objects(map(sys.intern, map(str.lower, keys.words()))), values.initials
    is_list, quoted = initials == _OPEN, initials == _QUOTE
    values = values.at(values.starts + quoted, values.ends - quoted)

    def children(parent: int, key: str, lists: bool = True) -> np.ndarray:
        return np.flatnonzero((parents == parent) & (names == key) & (is_list == lists))

    def records_of(owners: np.ndarray) -> list[Record]:
        records: list[Record] = [{} for _ in owners]
        own = np.isin(parents, owners) & ~is_list
        rows = owners.searchsorted(parents[own]).tolist()
        for row, key, value in zip(rows, names[own], values[own].words(), strict=True):
            records[row][key] = _unescaped(value) if "&" in value else value
        return records

    graph, graphs = GraphRecords(source), children(-1, "graph")
    for first in graphs[:1]:
        graph.directed = "1" in values[children(first, "directed", lists=False)].words()
        for record in records_of(children(first, "node")):
            graph.add_vertex(record.get("id"), record)
        for record in records_of(children(first, "edge")):
            graph.add_edge(record.pop("source", None), record.pop("target", None), record)
    return graph.network(len(graphs), implied_vertices=False)
