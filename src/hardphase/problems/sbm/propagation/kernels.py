"""The compiled loops of belief propagation.

Vertices are sorted by degree and cut into runs of one degree: rows of first vertex, count, degree
and first slot. Messages are stored at the receiver. A run holds the first message of each of its
vertices, then the second of each, and so on. Its update copies them to a row for each group, and
is then a few flat loops, which vectorise for any number of groups.
"""

import math

import numpy as np
from numpy import float32, uint32, uint64

from hardphase._runtime.jit import REORDER, kernel

#: Keeps beliefs clear of subnormal numbers, which are slow.
_TINY = float32(1e-20)
#: The logarithm of the smallest product that is kept in single precision, and in double.
_DEPTH, _WIDE_DEPTH = 40.0, 640.0

_loop = kernel(fastmath=REORDER, _nrt=False)


@_loop
def link_messages(
    indptr: np.ndarray,
    indices: np.ndarray,
    firsts: np.ndarray,
    cursors: np.ndarray,
    replies: np.ndarray,
) -> None:
    """For the slot of each message j -> i, find the slot of i -> j.

    Each vertex has its first slot in `firsts`, and in `cursors` again, beside its run's count.
    """
    for vertex in range(len(firsts)):
        slot, stride = firsts[vertex], cursors[vertex, 1]
        for place in range(indptr[vertex], indptr[vertex + 1]):
            # Lists are sorted, so this vertex is the next one in its neighbour's list.
            neighbour = uint32(indices[uint64(place)])
            replies[slot] = cursors[neighbour, 0]
            cursors[neighbour, 0] += cursors[neighbour, 1]
            slot += stride


@_loop
def announce(runs: np.ndarray, replies: np.ndarray, marginals: np.ndarray, out: np.ndarray) -> None:
    """Let each vertex send its marginal along all of its edges."""
    for run in range(len(runs)):
        first, count = runs[run, 0], runs[run, 1]
        for a in range(len(marginals)):
            for slot in range(runs[run, 3], runs[run, 3] + count * runs[run, 2], count):
                for i in range(count):
                    out[replies[uint64(slot + i)], a] = marginals[a, uint64(first + i)]


@_loop
def sweep_runs(
    full: bool,
    dense: bool,
    log_prior: np.ndarray,
    rate_across: float,
    rates: np.ndarray,
    across: np.float32,
    coupling: np.ndarray,
    depth: float,
    damping: np.float32,
    runs: np.ndarray,
    run_weights: np.ndarray,
    replies: np.ndarray,
    messages: np.ndarray,
    marginals: np.ndarray,
    masses: np.ndarray,
    pair_counts: np.ndarray,
    heard: np.ndarray,
    factors: np.ndarray,
    beliefs: np.ndarray,
    totals: np.ndarray,
    field: np.ndarray,
    spared: np.ndarray,
    logs: np.ndarray,
) -> tuple[float, float, float]:
    """Update these runs of vertices in place. The arrays from `heard` on are scratch.

    Args:
        full: Read all of `rates` and `coupling`, and not only their diagonals.
        dense: The mean field stands for non-edges, so `spared` gives back the neighbours' part.
        rates: Plus `rate_across`, minus the log of the chance of no edge between two groups.
        coupling: Plus `across`, the chance of an edge, scaled to run from exp(-depth) to 1.
        damping: The share of each old message and marginal that stays.
        masses: The weighted sum of the marginals, kept up to date.
        pair_counts: Gains the expected ends of edges between two groups, over their scaled chance.

    Returns:
        The squared change of the marginals, their squared length, and these vertices' share of
        sum_i log Z_i - sum_(ij) log Z_ij in the scaled chances.
    """
    q, safe = len(masses), int(_WIDE_DEPTH / depth)
    change = length = log_partition = 0.0
    for run in range(len(runs)):
        first, count, degree, slot = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        weight, width = run_weights[run], count * degree
        others, top = -weight, -np.inf
        for a in range(q):
            others += masses[a]
            for s in range(width):
                heard[a, s], factors[a, s] = messages[uint64(slot + s), a], across
        # The factor of each message, and the mean field of the non-edges.
        for a in range(q):
            expected = rate_across * others
            for b in range(0 if full else a, q if full else a + 1):
                expected += rates[a, b] * (masses[b] - weight * marginals[b, first])
                excess = coupling[a, b]
                for s in range(width):
                    factors[a, s] += excess * heard[b, s]
            field[a] = log_prior[a] - weight * expected
            top = field[a] if field[a] > top else top
        # The beliefs are their product.
        if dense or degree * depth > _DEPTH:
            for i in range(count):
                log_partition += _multiply_in_logs(
                    full, dense, rate_across, rates, safe, i, count, degree,
                    heard, factors, field, spared, logs, beliefs,
                )  # fmt: skip
        else:
            log_partition += top * count
            for a in range(q):
                prior = math.exp(max(field[a] - top, -_DEPTH))
                for i in range(count):
                    beliefs[a, i] = prior
                for j in range(degree):
                    for i in range(count):
                        beliefs[a, i] *= factors[a, uint64(j * count + i)]
        log_partition += _normalise(beliefs, count, _DEPTH, totals)
        for a in range(q):
            gained = moved = size = float32(0)
            for i in range(count):
                belief, vertex = beliefs[a, i], uint64(first + i)
                lag = marginals[a, vertex] - belief
                marginals[a, vertex] = belief + damping * lag
                gained, moved, size = gained - lag, moved + lag * lag, size + belief * belief
            masses[a] += weight * (1 - damping) * gained
            change, length = change + np.float64(moved), length + np.float64(size)
            # Each factor gives way to its cavity: the belief without it.
            for j in range(degree):
                for i in range(count):
                    place = uint64(j * count + i)
                    factors[a, place] = beliefs[a, i] / factors[a, place]
            for b in range(0 if full else a, q if full else a + 1):
                ends = float32(0)
                for s in range(width):
                    ends += factors[a, s] * heard[b, s]
                pair_counts[a, b] += ends
        # A cavity's total is 1 / Z_ij, and each edge is met from both of its ends.
        log_partition += _normalise(factors, width, depth, totals) / 2
        for a in range(q):
            for s in range(width):
                reply, cavity = replies[uint64(slot + s)], factors[a, s]
                if damping:
                    cavity += damping * (messages[reply, a] - cavity)
                messages[reply, a] = cavity
    return change, length, log_partition


@_loop
def _multiply_in_logs(
    full: bool,
    dense: bool,
    rate_across: float,
    rates: np.ndarray,
    safe: int,
    i: int,
    count: int,
    degree: int,
    heard: np.ndarray,
    factors: np.ndarray,
    field: np.ndarray,
    spared: np.ndarray,
    logs: np.ndarray,
    beliefs: np.ndarray,
) -> float:
    """The belief of a run's vertex i, with a logarithm after every `safe` factors.

    `spared` is what the mean field wrongly charges for non-edges to the vertex's own neighbours.
    Returns the log of the belief's scale, less the half of `spared` that is the neighbours' share.
    """
    q, peak = len(field), -np.inf
    for a in range(q):
        spared[a] = rate_across * degree * dense
    for a in range(q):
        logs[a], total = field[a], 0.0
        for start in range(0, degree, safe):
            product = 1.0
            for j in range(start, start + safe if start + safe < degree else degree):
                place = uint64(j * count + i)
                product, total = product * factors[a, place], total + heard[a, place]
            logs[a] += math.log(product)
        for b in range(0 if full else a, q if full else a + 1):
            spared[b] += rates[b, a] * total * dense
    for a in range(q):
        logs[a] += spared[a]
        peak = logs[a] if logs[a] > peak else peak
    total = shared = 0.0
    for a in range(q):
        beliefs[a, i] = belief = math.exp(max(logs[a] - peak, -_DEPTH))
        total, shared = total + belief, shared + belief * spared[a]
    return peak - shared / total / 2


@_loop
def _normalise(rows: np.ndarray, width: int, depth: float, totals: np.ndarray) -> float:
    """Scale the first `width` columns to sum to 1; returns the sum of the logs of their totals.

    Those logs are at most `depth` in size. They are slow, so one serves as many totals as can be
    multiplied safely.
    """
    for s in range(width):
        totals[s] = 0
    for a in range(len(rows)):
        for s in range(width):
            totals[s] += rows[a, s]
    for a in range(len(rows)):
        for s in range(width):
            rows[a, s] = rows[a, s] / totals[s] + _TINY
    log_sum, span = 0.0, int(_WIDE_DEPTH / depth)
    for first in range(0, width, span):
        product = 1.0
        for s in range(span if first + span < width else width - first):
            product *= totals[uint64(first + s)]
        log_sum += math.log(product)
    return log_sum
