"""GML, as Newman, NetworkX and igraph write it."""

import html
import re

from hardphase.data.graphs.network import Network
from hardphase.data.notes import shown
from hardphase.io.graph_formats.records import GraphRecords, Record
from hardphase.io.source import Source

_TOKEN = re.compile(r'"[^"]*"?|#[^\r\n]*|[\[\]]|[^\s\[\]"]+')
_ENTITY = re.compile(r"&(#\d{1,7}|#x[0-9a-fA-F]{1,6}|\w{2,8});")


def _unescaped(quoted: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), quoted.strip('"'))


def read_gml(source: Source) -> Network:
    records = GraphRecords(source)
    path: list[str] = []
    record: Record = {}
    key, graphs = None, 0
    for match in _TOKEN.finditer(source.text.decode()):
        token = match[0]
        if token[0] == "#":
            continue
        if key is None and token == "]" and path:
            if path == ["graph", "node"] and graphs == 1:
                records.add_vertex(record.get("id"), record)
            elif path == ["graph", "edge"] and graphs == 1:
                ends = [record.pop(end, None) for end in ("source", "target")]
                records.add_edge(ends, record)
            path.pop()
        elif key is None and token[0] not in '[]"':
            key = token.lower()
        elif key is None or token == "]":
            line = match.string.count("\n", 0, match.start()) + 1
            raise source.error(f"GML has a key and then a value; {shown(token)} is astray.", line)
        elif token == "[":
            path.append(key)
            graphs += path == ["graph"]
            key, record = None, {} if len(path) == 2 else record
        else:
            if len(path) == 2:
                record[key] = _unescaped(token) if token[0] == '"' else token
            elif (path, key, token, graphs) == (["graph"], "directed", "1", 1):
                records.directed = True
            key = None
    if path or key is not None:
        raise source.error("The GML ends before its brackets close, so the file is cut short.")
    return records.network(graphs, implied_vertices=False)
