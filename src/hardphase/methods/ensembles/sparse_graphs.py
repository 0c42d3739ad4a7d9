"""Random graphs, drawn in time linear in their edges."""

import math

import numpy as np
from numpy import uint64

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import require_memory
from hardphase.data.graphs.graph import SparseGraph
from hardphase.errors import InputError
from hardphase.methods.graphs.rewiring import complement, matched, rarely_collides, rewired
from hardphase.methods.ranking import stable_order

_BATCH = 2**14
_WEIGHT_CLASSES = 24


def erdos_renyi(n: int, p: float, rng: np.random.Generator) -> SparseGraph:
    """G(n, p), in O(n + m) time."""
    return block_graph(np.zeros(n, np.uint8), np.array([[p]]), rng)


def block_graph(
    labels: np.ndarray,
    probabilities: np.ndarray,
    rng: np.random.Generator,
    weights: np.ndarray | None = None,
) -> SparseGraph:
    """Join i and j with chance min(1, w_i w_j probabilities[labels[i], labels[j]]).

    Between two classes of vertices the gaps from edge to edge are geometric (Batagelj and Brandes,
    2005), so the cost is O(n + m) plus a little for each pair of classes. A class is a label and,
    with `weights`, a range of them within a factor of two; its pairs are drawn at the rate of
    its heaviest vertices, and then thinned.
    """
    if weights is None:
        return SparseGraph.from_edges(len(labels), *_block_edges(labels, probabilities, rng))
    heaviest = weights.max(initial=0) or 1.0
    halvings = -np.log2(np.maximum(weights / heaviest, 2.0 ** (1 - _WEIGHT_CLASSES)))
    keys = labels.astype(np.int64) * _WEIGHT_CLASSES + halvings.astype(np.int64)
    kinds, classes = np.unique(keys, return_inverse=True)
    ceilings = np.zeros(len(kinds))
    np.maximum.at(ceilings, classes, weights)
    groups = kinds // _WEIGHT_CLASSES
    require_memory(48 * len(kinds) ** 2, "A degree-corrected model with so many groups")
    bounds = np.minimum(np.outer(ceilings, ceilings) * probabilities[np.ix_(groups, groups)], 1)
    u, v = _block_edges(classes, bounds, rng)
    probabilities = weights[u] * weights[v] * probabilities[labels[u], labels[v]]
    kept = rng.random(len(u)) * bounds[classes[u], classes[v]] < probabilities
    return SparseGraph.from_edges(len(labels), u[kept], v[kept])


def _block_edges(
    labels: np.ndarray, probabilities: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of each edge, from one walk through the pairs of each two classes."""
    sizes = np.bincount(labels, minlength=len(probabilities))
    starts = np.concatenate([[0], np.cumsum(sizes)])
    members = stable_order(labels).astype(np.int32)
    expected = (sizes @ probabilities @ sizes - sizes @ probabilities.diagonal()) / 2
    require_memory(16 * expected + 28 * len(labels), "This random graph")
    with np.errstate(divide="ignore"):
        spacings = -1 / np.log1p(-np.minimum(probabilities, 1.0))
    room = int(expected + 6 * math.sqrt(max(expected, 0))) + _BATCH
    sources, targets = np.empty(room, np.int32), np.empty(room, np.int32)
    waits = np.empty(min(_BATCH, int(1.2 * expected) + probabilities.size + 16))
    state = np.array([0, 0, 0, -1, 0])
    while state[0] < len(sizes):
        if state[4] + _BATCH > len(sources):
            sources, targets = (np.resize(ends, 2 * len(ends)) for ends in (sources, targets))
        rng.standard_exponential(out=waits)
        _skip_through(members, starts, spacings, waits, state, sources, targets)
    return sources[: state[4]], targets[: state[4]]


@kernel(_nrt=False)
def _skip_through(
    members: np.ndarray,
    starts: np.ndarray,
    spacings: np.ndarray,
    waits: np.ndarray,
    state: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
) -> None:
    """Spend the exponential `waits`. The state is two classes, a row and column, and a count."""
    a, b, row, column, count = state[0], state[1], state[2], state[3], state[4]
    used = 0
    while used < len(waits) and a < len(spacings):
        rows, columns = members[starts[a] : starts[a + 1]], members[starts[b] : starts[b + 1]]
        height, width, spacing = len(rows), len(columns), spacings[a, b]
        # Between classes all rows are equally wide. Within one, row r has r columns.
        slope, base = (1, 0) if a == b else (0, width)
        if width == 0 or not spacing < np.inf:
            row = height
        while used < len(waits) and row < height:
            column += 1 + int(min(waits[uint64(used)] * spacing, 2.0**62))
            used += 1
            # One step down needs no branch, which would be mispredicted at every row's end.
            length = base + slope * row
            over = np.int64(column >= length)
            row, column = row + over, column - (length & -over)
            while column >= base + slope * row and row < height:
                down = 1 if a == b else column // width
                row, column = row + down, column - down * (base + slope * row)
            if row < height:
                sources[uint64(count)] = rows[uint64(row)]
                targets[uint64(count)] = columns[uint64(column)]
                count += 1
        if row >= height:
            row, column = 0, -1
            a, b = (a + 1, 0) if a == b else (a, b + 1)
    state[0], state[1], state[2], state[3], state[4] = a, b, row, column, count


def require_regular(n: int, degree: int) -> None:
    """Refuse a size and degree that no simple graph has."""
    if not 0 <= degree < n or n * degree % 2:
        raise InputError(
            f"No graph on {n} vertices has every degree {degree}: the degree must be below n, "
            "and one of the two must be even."
        )


def random_regular(n: int, degree: int, rng: np.random.Generator) -> SparseGraph:
    """A simple graph in which every vertex has this degree, close to uniform among them.

    It is a mended random matching or, if too dense for that, a rewired circulant graph.
    """
    require_regular(n, degree)
    if 2 * degree > n:
        return complement(random_regular(n, n - 1 - degree, rng))
    require_memory(40 * n * degree, "This regular graph")
    if rarely_collides(degree, n * degree):
        return SparseGraph.from_edges(
            n, *matched(np.repeat(np.arange(n, dtype=np.int32), degree), rng).T
        )
    order = rng.permutation(n).astype(np.int32)
    sources = [order] * (degree // 2) + [order[: n // 2 * (degree % 2)]]
    targets = [np.roll(order, step + 1) for step in range(degree // 2)]
    targets.append(order[n // 2 :][: len(sources[-1])])
    return rewired(SparseGraph.from_edges(n, np.concatenate(sources), np.concatenate(targets)), rng)
