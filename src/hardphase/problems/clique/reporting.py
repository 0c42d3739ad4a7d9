"""A clique in a report: its words, its members and its pictures."""

import numpy as np

from hardphase.core.charts import Chart, Dots
from hardphase.core.reporting import Description, Listing, Reporter, Summary
from hardphase.core.results import Result
from hardphase.data.notes import counted
from hardphase.methods.agreement import compare_subsets
from hardphase.methods.describing import networks
from hardphase.methods.describing.matrices import sorted_matrix
from hardphase.methods.describing.words import largest, named
from hardphase.problems.clique.graphs import CliqueGraph

MOST_MEMBERS, NEAR_MISSES = 60, 5
#: The pictures show so many vertices beside the clique, or as many as it has.
NEIGHBOURS = 50


def summarise(result: Result) -> Summary:
    """The clique's size, and whether it is proved largest."""
    size = len(result.by_position)
    proof = "No clique is larger." if result.metrics.get("optimal") else "A larger one may exist."
    sentence = f"A clique of {counted(size, 'vertex', 'vertices')}. {proof}"
    return Summary(sentence, not size, {"sizes": [size]})


def _nearest(graph: CliqueGraph, members: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The other vertices with most ties into the clique, and the numbers of those ties."""
    counts = graph.counts_into(members).astype(np.int64)
    counts[members] = 0
    others = largest(counts, min(most, int(np.count_nonzero(counts))))
    return others, counts[others]


def describe(graph: CliqueGraph, result: Result) -> Description:
    """The members, and the vertices that come nearest to being one."""
    members, degrees = np.asarray(result.by_position, np.int64), graph.degrees
    listed = members[largest(degrees[members], MOST_MEMBERS)]
    text = (
        f"Each is tied to all the others. In brackets are its ties in all; the network's mean is "
        f"{degrees.mean():,.1f}." + " answer.csv has every member." * (len(listed) < len(members))
    )
    names = zip(named(graph.names, listed, "vertex"), degrees[listed], strict=True)
    rows = [[", ".join(f"{name} ({degree:,})" for name, degree in names)]]
    others, counts = _nearest(graph, members, NEAR_MISSES)
    misses = zip(named(graph.names, others, "vertex"), counts, strict=True)
    listings = [
        Listing("The members", text, ["members"], rows),
        Listing(
            "Nearly members",
            "The other vertices with most ties into the clique.",
            ["vertex", "members tied to it"],
            [[name, f"{count} of {len(members)}"] for name, count in misses],
        ),
    ]
    inside = np.isin(np.arange(graph.n), members)
    return Description(listings, np.where(inside, "in the clique", "outside"))


def picture(graph: CliqueGraph, result: Result) -> list[Chart]:
    """The clique among its nearest neighbours, as a drawing and as a matrix."""
    members = np.asarray(result.by_position, np.int64)[: networks.MOST_VERTICES // 2]
    if not (size := len(members)):
        return []
    shown = np.concatenate([members, _nearest(graph, members, max(NEIGHBOURS, size))[0]])
    ties, places = graph.subgraph(shown).to_scipy(), np.arange(len(shown))
    # The clique on a ring, where all of its ties can be seen, and the others on a wider one.
    inside = places < size
    angles = np.where(inside, places / size, (places - size) / max(len(shown) - size, 1))
    ring = np.where(inside, 1, 1.6) * np.exp(2j * np.pi * angles)
    links = np.column_stack(ties.nonzero())
    links = links[(links[:, 0] < links[:, 1]) & inside[links[:, 0]]]
    strengths = np.where(inside[links[:, 1]], 1.0, 0.0)
    dots = Dots(ring.real, ring.imag, inside - 1, 0.5 + 1.5 * inside, links, strengths)
    tags = networks.name_tags(dots, places[:size], named(graph.names, members, "vertex"))
    around = counted(len(shown) - size, "other vertex", "other vertices")
    caption = f"The inner ring is the clique; the outer has the {around} with most ties into it."
    ticks = {size / 2: "clique", (size + len(shown)) / 2: "others"}
    return [
        Chart("The clique", "", "", [dots, *tags], bare=True, caption=caption),
        sorted_matrix(
            ties, places, "Who is tied to whom", "", f"The clique, then {around}.", ticks
        ),
    ]


REPORTER = Reporter(
    question="Does this network hide a clique?",
    found="This network has a clique that is larger than its degrees explain.",
    absent="There is no evidence of a clique that is larger than this network's degrees explain.",
    summarise=summarise,
    describe=describe,
    agreement=lambda first, second: compare_subsets(first, second)["overlap"],
    measure="the share of members in common",
    sources=("deshpande2015", "pullan2006", "tomita2003"),
    planted="a clique of {} vertices",
)
