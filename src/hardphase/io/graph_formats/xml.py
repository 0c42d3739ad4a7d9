"""GraphML and GEXF, which differ only in how they declare and attach attributes."""

import io
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import ParseError, iterparse

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from hardphase.data.graphs.network import Network
from hardphase.io.graph_formats.records import GraphRecords, Record
from hardphase.io.source import Source

#: Stands for a number, so that the attribute may be the weight, and reads as none.
_CHANGING = "1 of several values over time"
_STRUCTURE = ("id", "source", "target", "directed", "type", "sourceport", "targetport")


def _tag(element: Any) -> str:
    return element.tag.rpartition("}")[2]


def _events(source: Source) -> Iterator[tuple[str, Any]]:
    """An XML file states its own encoding."""
    try:
        # Entities are declared before the first element, so the slow, safe parser stops there.
        next(ElementTree.iterparse(io.BytesIO(source.data), ("start",)))
        yield from iterparse(io.BytesIO(source.data), ("start", "end"))
    except DefusedXmlException:
        raise source.error("It declares XML entities, which are never expanded.") from None
    except (ParseError, LookupError, ValueError) as error:
        raise source.error(f"The XML is damaged or cut short ({error}).") from None


def _record(element: Any, titles: dict[str, str]) -> Record:
    """A node's or an edge's attributes by title, with yEd's drawn label as `label`."""
    found: Record = {}
    for child in element.iter():
        tag = _tag(child)
        key = child.get("key" if tag == "data" else "for")
        value = child.get("value", (child.text or "").strip())
        if tag == "NodeLabel" and value:
            found.setdefault("label", value)
        elif key is not None and value:
            title = titles.get(key, key.lower())
            timed = "start" in child.attrib or "end" in child.attrib or "timestamp" in child.attrib
            found[title] = _CHANGING if timed and found.get(title, value) != value else value
    return {key: value for key, value in element.items() if key not in _STRUCTURE} | found


def read_xml(source: Source) -> Network:
    """The first graph, with any that are nested in its nodes."""
    records, depth, graphs, default = GraphRecords(source), 0, 0, False
    titles: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
    defaults: dict[str, Record] = {"node": {}, "edge": {}}
    edges = []

    def declare(owner: str, element: Any) -> None:
        title = (element.get("attr.name") or element.get("title") or element.get("id", "")).lower()
        for kind in defaults.keys() & ({"node", "edge"} if owner == "all" else {owner}):
            titles[kind][element.get("id")] = title
            if default := element.findtext("{*}default"):
                defaults[kind][title] = default.strip()

    for event, element in _events(source):
        tag = _tag(element)
        if tag == "graph":
            depth += 1 if event == "start" else -1
            if event == "start" and depth == 1:
                graphs += 1
                default = element.get("edgedefault", element.get("defaultedgetype")) == "directed"
        elif event == "start" or graphs > 1:
            continue
        elif tag == "key":
            declare(element.get("for", "all"), element)
        elif tag == "attributes":
            for attribute in element:
                declare(element.get("class", "node"), attribute)
        elif tag == "hyperedge":
            raise source.error("It holds hyperedges, and only graphs can be read.")
        elif tag in defaults and depth:
            record = defaults[tag] | _record(element, titles[tag])
            if tag == "node":
                records.add_vertex(element.get("id"), record)
            else:
                kind = element.get("directed", element.get("type"))
                is_arc = default if kind is None else kind in ("true", "1", "directed")
                edges.append(([element.get("source"), element.get("target")], record, is_arc))
            element.clear()
    records.directed = any(is_arc for *_, is_arc in edges)
    for ends, record, is_arc in edges:
        records.add_edge(ends, record, both_ways=records.directed and not is_arc)
    network = records.network(graphs, implied_vertices=True)
    unknown = network.values is not None and np.isnan(network.values).any()
    if unknown and any(_CHANGING in record.values() for record in records.edges):
        network.doubt = (
            f"{source.path}: The edges' weights are dynamic: they change over time. Export one "
            "time step, or pass --weight none to use no weights."
        )
    return network
