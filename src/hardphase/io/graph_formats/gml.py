"""GML, as Newman, NetworkX and igraph write it."""

import html
import re

from hardphase.data.graphs.network import Network
from hardphase.data.notes import shown
from hardphase.io.graph_formats.records import GraphRecords, Record
from hardphase.io.source import Source

_GAP, _WORD, _QUOTED = r"\s*+(?:#[^\r\n]*+\s*+)*+", r'[^\s\[\]"]++', r'"[^"]*+"?'
#: A key, if one stands here, and the next token, which is empty at the end of the text.
_ENTRY = re.compile(rf"{_GAP}({_WORD})?{_GAP}({_WORD}|{_QUOTED}|.?)")
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|\w{2,8});")


def _unescaped(quoted: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), quoted.strip('"'))


def read_gml(source: Source) -> Network:
    records = GraphRecords(source)
    path: list[str] = []
    record: Record = {}
    graphs = 0
    for match in _ENTRY.finditer(source.text.decode()):
        key, token = match.groups()
        if key and token == "[":
            path.append(key.lower())
            graphs += path == ["graph"]
            record = {} if len(path) == 2 else record
        elif key and token and token != "]":
            if len(path) == 2:
                record[key.lower()] = _unescaped(token) if token[0] == '"' else token
            elif (path, key.lower(), token, graphs) == (["graph"], "directed", "1", 1):
                records.directed = True
        elif not key and token == "]" and path:
            if path == ["graph", "edge"] and graphs == 1:
                records.add_edge(record.pop("source", None), record.pop("target", None), record)
            elif path == ["graph", "node"] and graphs == 1:
                records.add_vertex(record.get("id"), record)
            path.pop()
        elif token:
            line = match.string.count("\n", 0, match.start(2)) + 1
            raise source.error(f"GML has a key and then a value; {shown(token)} is astray.", line)
        elif key or path:
            raise source.error("The GML ends before its brackets close, so the file is cut short.")
    return records.network(graphs, implied_vertices=False)
