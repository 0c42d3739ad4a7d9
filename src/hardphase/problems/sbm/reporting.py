"""Communities in a report: their words, their description and their pictures."""

import dataclasses

import numpy as np
import scipy

from hardphase.core.charts import Chart, Tag
from hardphase.core.reporting import Description, Listing, Reporter, Summary
from hardphase.core.results import Result
from hardphase.data.graphs.graph import Graph
from hardphase.data.graphs.network import Network
from hardphase.data.notes import counted
from hardphase.methods.describing import groups, networks
from hardphase.methods.describing.matrices import sorted_matrix
from hardphase.methods.describing.words import cut_short, largest, named, number, percent
from hardphase.problems.sbm.networks.ties import Ties
from hardphase.problems.sbm.networks.weights import halvings

HUBS_LISTED, HUBS_TAGGED, MOST_GROUPS_DRAWN = 5, 8, 60


def _ties(graph: Graph, weights: bool, signs: bool) -> "scipy.sparse.csr_array":
    matrix = Ties.of(graph, weights, signs).graph.to_scipy()
    # Weights that are all alike are dropped there, and their sign with them.
    hostile = isinstance(graph, Network) and graph.values is not None and (graph.values <= 0).all()
    return -abs(matrix) if hostile and signs else matrix


def summarise(result: Result) -> Summary:
    """The groups' sizes, and what a reader would wrongly assume of them."""
    summary = groups.summarise(result, "vertices")
    if summary.empty:
        return summary
    sentence, modularity = summary.sentence, result.metrics.get("modularity", 0)
    if isolated := result.details.get("isolated"):
        sentence += f" That counts {isolated:,} without ties."
    if max(modularity, result.metrics.get("weighted_modularity", modularity)) < 0:
        sentence += " They keep fewer ties inside than chance would, like roles or sides."
    if result.details.get("undeclared_sides"):
        sentence += (
            " Every tie runs from one set of vertices to another. If these are two kinds of thing, "
            "read the network with --two-mode (in Python, two_mode=True)."
        )
    return dataclasses.replace(summary, sentence=sentence)


def describe(
    graph: Graph,
    result: Result,
    weights: bool = True,
    signs: bool = True,
    directions: bool = True,
    sides: bool = True,
) -> Description:
    """Each group's size, how much it keeps to itself, and its best-connected members."""
    labels, ties = groups.labels_of(result), _ties(graph, weights, signs)
    degrees, sizes = np.diff(ties.indptr), np.bincount(labels)
    signed, modes = bool((ties.data < 0).any()), getattr(graph, "sides", None)
    kinds = {"positive ties inside": ties > 0, "negative ties inside": ties < 0}
    kinds = kinds if signed else {"ties inside": ties != 0}
    if weighted := bool(ties.nnz and np.ptp(abs(ties.data))):
        positive = ties.maximum(0)
        kinds["positive " * signed + "weight inside"] = positive / (positive.max() or 1)
    inside = {}
    for title, kind in kinds.items():
        counts = networks.between_groups(kind, labels)
        pairs = zip(counts.diagonal(), counts.sum(axis=1), strict=True)
        inside[title] = [percent(own / every) if every else "has none" for own, every in pairs]
    header = ["group", "vertices", "share", *inside, "mean ties", "best connected"]
    rows = []
    for group in groups.largest_groups(labels):
        members = np.flatnonzero(labels == group)
        hubs = members[largest(degrees[members], HUBS_LISTED)]
        size = f"{len(members):,}"
        if modes is not None:
            size += f" ({np.sum(~modes[members]):,} + {np.sum(modes[members]):,})"
        shares = percent(len(members) / graph.n), *(share[group] for share in inside.values())
        named_hubs = ", ".join(named(graph.names, hubs, "vertex"))
        rows.append([group, size, *shares, number(degrees[members].mean()), named_hubs])
    text = (
        '"Ties inside" is the share of a group\'s ties that stay within it. '
        "With no structure it would be near the group's share of the network."
        + " Groups may show in the share of their weight alone." * weighted
        + " In brackets are the vertices of each side." * (modes is not None)
        + cut_short(int(np.count_nonzero(sizes)), "groups, the largest")
    )
    if isolated := np.count_nonzero(degrees == 0):
        text += f" Vertices without ties ({isolated:,}) have a group, but no evidence for it."
    scores = result.details.get("scores", {})
    rivals = groups.rivals(
        "The evidence for the best partition of each size that was tried, against one group, as a "
        "natural logarithm. A gap of 3 is a factor of 20.",
        "evidence",
        ((count, f"{score:,.1f}") for count, score in scores.items()),
    )
    uncertain = groups.least_certain(result, graph.names, "vertex", degrees > 0)
    listings = [Listing("The groups", text, header, rows), *uncertain]
    notes = _notes(graph, ties) + _uses(graph, result, weights, signs, directions, sides)
    return Description(listings, labels, doubts=rivals, notes=notes)


def _notes(graph: Graph, ties: "scipy.sparse.csr_array") -> list[str]:
    if not isinstance(graph, Network):
        return []
    loops = int(np.count_nonzero(graph.sources == graph.targets))
    distinct = graph.adjacency(weighted=False).nnz if graph.directed else ties.nnz // 2
    repeats = len(graph.sources) - loops - distinct
    notes = {
        f"Left out {counted(loops, 'self-loop')}.": loops,
        f"Merged or left out {counted(repeats, 'tie')} listed again or of weight 0.": repeats,
    }
    return [note for note, applies in notes.items() if applies]


def _uses(
    graph: Graph, result: Result, weights: bool, signs: bool, directions: bool, sides: bool
) -> list[str]:
    """What was made of the ties' weights, signs, directions and sides."""
    ties = Ties.of(graph, weights, signs, directions, sides)
    values = ties.graph.weights
    ranked = values is not None and bool(np.ptp(abs(values)))
    weak = 1 - 0.5 ** halvings(ties.graph) if ranked else 0
    unused = directions and getattr(graph, "directed", False) and ties.ways is None
    asked = {"weights": weights, "signs": signs, "directions": directions, "sides": sides}
    off = [name for name, on in asked.items() if not on]
    by_pairs = not ties.plain and "modularity" in result.metrics and "score" not in result.metrics
    notes = {
        "Only the ranks of the weights are used, and larger means closer.": ranked,
        f"The network is dense, so the weakest {weak:.0%} of its ties, for the activity of their "
        "ends, were left out. The tables and pictures count them all.": weak,
        "Directions were not used, as no one-way ties form a cycle.": unused,
        f"Ignored, as asked: {', '.join(off)}.": off,
        "Unlike the default, this search sees only which pairs have a positive tie.": by_pairs,
    }
    return [note for note, applies in notes.items() if applies]


def picture(
    graph: Graph,
    result: Result,
    weights: bool = True,
    signs: bool = True,
    rng: np.random.Generator | None = None,
) -> list[Chart]:
    """The network coloured by group, or the graph of groups if it is large; and its matrix."""
    labels, ties = groups.labels_of(result), _ties(graph, weights, signs)
    generator, degrees = np.random.default_rng(rng), np.diff(ties.indptr)
    charts = [_sorted_ties(ties, labels, generator)]
    if graph.n <= networks.MOST_VERTICES:
        dots = networks.laid_out(ties, labels, degrees, generator)
        busiest = largest(degrees, HUBS_TAGGED if graph.names is not None else 0)
        # A number would be taken for a group's.
        hubs = [hub for hub in busiest if not named(graph.names, [hub])[0].isdigit()]
        tags = groups.group_tags(np.column_stack([dots.x, dots.y]), labels)
        tags += networks.name_tags(dots, hubs, named(graph.names, hubs))
        caption = (
            "Colours and framed numbers are groups, and larger dots have more ties. "
            "The layout pulls tied vertices together, and was not told the groups."
            + " Red ties are negative." * bool((ties.data < 0).any())
            + " Only some ties are drawn, the strongest first."
            * (2 * np.size(dots.strengths) < ties.nnz)
        )
        return [Chart("The network", "", "", [dots, *tags], bare=True, caption=caption), *charts]
    return [_graph_of_groups(ties, labels, generator), *charts] if labels.any() else charts


def _graph_of_groups(
    ties: "scipy.sparse.csr_array", labels: np.ndarray, rng: np.random.Generator
) -> Chart:
    sizes = np.bincount(labels)
    shown = largest(sizes, min(MOST_GROUPS_DRAWN, int(np.count_nonzero(sizes))))
    counts = networks.between_groups(ties.sign(), labels)[shown][:, shown]
    dots = networks.laid_out(counts, shown, sizes[shown], rng)
    dots = dataclasses.replace(dots, sizes=2 + 30 * sizes[shown] / sizes.max())
    places = zip(np.asarray(dots.x), np.asarray(dots.y), shown.tolist(), strict=True)
    tags = [Tag(x, y, str(group), group) for x, y, group in places]
    caption = (
        f"The network is too large to draw, so each dot is one of the {len(shown)} largest groups. "
        "Larger dots have more members, and heavier lines stand for more ties."
    )
    return Chart("The groups and their ties", "", "", [dots, *tags], bare=True, caption=caption)


def _sorted_ties(
    ties: "scipy.sparse.csr_array", labels: np.ndarray, rng: np.random.Generator
) -> Chart:
    sizes = np.bincount(labels)
    middles = sizes.cumsum() - sizes / 2
    ticks = {middles[group]: str(group) for group in np.flatnonzero(sizes > len(labels) / 30)}
    # The file's own order could show patterns that are not the groups'.
    order = np.lexsort((rng.random(len(labels)), labels))
    caption = "Vertices are sorted by group. A group that keeps to itself is a dark square."
    return sorted_matrix(ties, order, "Who is tied to whom", "vertices, by group", caption, ticks)


REPORTER = Reporter(
    question="Does this network have communities?",
    found="This network has communities.",
    absent="There is no evidence of communities, beyond friends of friends being friends.",
    summarise=summarise,
    describe=describe,
    agreement=groups.agreement,
    measure=groups.MEASURE,
    fallback=groups.description_of,
    sources=("karrer2011", "decelle2011"),
    planted="equal groups with the contrast eta = {} (at 1, no tie leaves its group)",
)
