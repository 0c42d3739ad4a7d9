"""GraphML and GEXF, which differ only in how they declare and attach attributes."""

import io
from xml.etree.ElementTree import ParseError
from xml.parsers import expat

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from hardphase.data.graphs.network import Network
from hardphase.errors import InputError
from hardphase.io.graph_formats.records import GraphRecords, Record
from hardphase.io.source import Source

#: Stands for a number, so that the attribute may be the weight, and reads as none.
_CHANGING = "1 of several values over time"
_STRUCTURE = {"id", "source", "target", "directed", "type", "sourceport", "targetport"}
_TIMES = {"start", "end", "timestamp"}


class _Handlers:
    """Records straight from the parser's events; a tree of elements would take twice the time."""

    def __init__(self, records: GraphRecords, parser: expat.XMLParserType) -> None:
        self.records, self.parser = records, parser
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        self.graphs, self.depth, self.directed = 0, 0, False
        self.is_arc: list[bool] = []
        self.titles: dict[str, Record] = {"node": {}, "edge": {}}
        self.defaults: dict[str, Record] = {"node": {}, "edge": {}}
        #: The open elements, each with the text before its first child.
        self.open: list[tuple[str, Record, list[str]]] = []
        #: The open nodes and edges, each with its values so far.
        self.owners: list[tuple[str, Record]] = []
        self.default = ""

    def start(self, name: str, attributes: Record) -> None:
        tag, text = name.rpartition("}")[2], list[str]()
        self.parser.CharacterDataHandler = text.append
        self.open.append((tag, attributes, text))
        if tag in self.titles:
            self.owners.append((tag, {}))
        elif tag == "graph":
            self.depth += 1
            if self.depth == 1:
                self.graphs += 1
                kind = attributes.get("edgedefault", attributes.get("defaultedgetype"))
                self.directed = kind == "directed"

    def end(self, _: str) -> None:
        self.parser.CharacterDataHandler = None
        tag, attributes, text = self.open.pop()
        if tag in self.titles:
            found = self.owners.pop()[1]
            if self.graphs == 1 and self.depth:
                self.add(tag, attributes, found)
        elif tag == "graph":
            self.depth -= 1
        elif self.graphs > 1:
            return
        elif tag == "hyperedge":
            raise self.records.source.error("It holds hyperedges, and only graphs can be read.")
        elif tag == "default":
            self.default = "".join(text).strip()
        elif tag == "key":
            self.declare(attributes.get("for", "all"), attributes)
        elif tag == "attribute" and self.open:
            self.declare(self.open[-1][1].get("class", "node"), attributes)
        elif self.owners and (value := attributes.get("value", "".join(text).strip())):
            (kind, found), key = self.owners[-1], attributes.get("key" if tag == "data" else "for")
            if tag == "NodeLabel":  # As yEd draws it.
                found.setdefault("label", value)
            elif key is not None:
                title = self.titles[kind].get(key) or key.lower()
                changes = found.get(title, value) != value and not _TIMES.isdisjoint(attributes)
                found[title] = _CHANGING if changes else value

    def declare(self, owner: str, attributes: Record) -> None:
        key = attributes.get("id", "")
        title = (attributes.get("attr.name") or attributes.get("title") or key).lower()
        for kind in self.titles.keys() & ({"node", "edge"} if owner == "all" else {owner}):
            self.titles[kind][key] = title
            if self.default:
                self.defaults[kind][title] = self.default
        self.default = ""

    def add(self, tag: str, attributes: Record, found: Record) -> None:
        record = self.defaults[tag].copy()
        for key, value in attributes.items():
            if key not in _STRUCTURE:
                record[key] = value
        record |= found
        if tag == "node":
            self.records.add_vertex(attributes.get("id"), record)
        else:
            self.records.add_edge(attributes.get("source"), attributes.get("target"), record)
            kind = attributes.get("directed", attributes.get("type"))
            self.is_arc.append(self.directed if kind is None else kind in ("true", "1", "directed"))


def read_xml(source: Source) -> Network:
    """The first graph, with any that are nested in its nodes. The file states its own encoding."""
    records = GraphRecords(source)
    handlers = _Handlers(records, expat.ParserCreate(namespace_separator="}"))
    try:
        # Entities are declared before the first element, so the slow, safe parser stops there.
        next(ElementTree.iterparse(io.BytesIO(source.data), ("start",)))
        handlers.parser.Parse(source.data, True)
    except InputError:
        raise
    except DefusedXmlException:
        raise source.error("It declares XML entities, which are never expanded.") from None
    except (ParseError, expat.ExpatError, LookupError, ValueError) as error:
        raise source.error(f"The XML is damaged or cut short ({error}).") from None
    records.directed = any(handlers.is_arc)
    for edge in np.flatnonzero(np.not_equal(handlers.is_arc, records.directed)):
        records.add_edge(records.ends[2 * edge + 1], records.ends[2 * edge], records.edges[edge])
    network = records.network(handlers.graphs, implied_vertices=True)
    unknown = network.values is not None and np.isnan(network.values).any()
    if unknown and any(_CHANGING in record.values() for record in records.edges):
        network.doubt = (
            f"{source.path}: The edges' weights are dynamic: they change over time. Export one "
            "time step, or pass --weight none to use no weights."
        )
    return network
