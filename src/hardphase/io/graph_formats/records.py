"""What the readers share: options, names, and vertices and edges that are records."""

from dataclasses import dataclass, field

import numpy as np

from hardphase.core.validation import coerce
from hardphase.data.graphs.convert import network_of_records
from hardphase.data.graphs.network import Network, Repeats
from hardphase.data.graphs.reading import Reading
from hardphase.data.notes import counted, shown
from hardphase.io.source import Source

Record = dict[str, str]


def reading_of(source: Source) -> Reading:
    """What the options say about a file's network."""
    weight, directed, two_mode = map(source.options.get, ("weight", "directed", "two_mode"))
    repeats = coerce("repeats", source.options.get("repeats"), Repeats | None)
    return Reading(weight, directed, two_mode, repeats, source.note)


def best_names(ids: list[str], labels: list[str | None]) -> np.ndarray:
    """The labels if every vertex has one of its own, and else the ids."""
    return np.array(labels if all(labels) and len(set(labels)) == len(ids) else ids, object)


@dataclass
class GraphRecords:
    """A graph's vertices by id, and its edges, as they come."""

    source: Source
    vertices: dict[str, Record] = field(default_factory=dict)
    ends: list[str] = field(default_factory=list)
    edges: list[Record] = field(default_factory=list)
    directed: bool = False

    def add_vertex(self, identifier: str | None, record: Record) -> None:
        if identifier is None:
            identifier = record.get("label", f"node {len(self.vertices) + 1}")
        if identifier in self.vertices:
            raise self.source.error(f"Two nodes have the id {shown(identifier)}.")
        self.vertices[identifier] = record

    def add_edge(self, source: str | None, target: str | None, record: Record) -> None:
        if source is None or target is None:
            raise self.source.error(f"Edge number {len(self.edges) + 1:,} lacks an end.")
        self.ends += source, target
        self.edges.append(record)

    def network(self, graphs: int, implied_vertices: bool) -> Network:
        """With `implied_vertices`, an edge may end at a vertex that has no record."""
        if not graphs:
            raise self.source.error("It holds no graph.")
        if graphs > 1:
            self.source.note(f"It holds {graphs} graphs, and only the first was read.")
        place = {identifier: position for position, identifier in enumerate(self.vertices)}
        positions = [place.setdefault(end, len(place)) for end in self.ends]
        if strangers := list(place)[len(self.vertices) :]:
            if not implied_vertices:
                raise self.source.error(
                    f"An edge ends at {shown(strangers[0])}, which is no node's id."
                )
            self.source.note(f"Added {counted(len(strangers), 'node')} that only edges name.")
            self.vertices |= {end: {} for end in strangers}
        ends, records = np.array(positions, np.int32).reshape(-1, 2), list(self.vertices.values())
        labels = [record.get("label", record.get("name")) for record in records]
        names, reading = best_names(list(place), labels), reading_of(self.source)
        return network_of_records(names, records, ends, self.edges, self.directed, reading)
