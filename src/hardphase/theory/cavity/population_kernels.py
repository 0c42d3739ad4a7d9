"""The compiled loops of population dynamics.

A pool of messages has the shape (members, values, layers). Layer 0 is the informed message. Where
there is a layer 1 it is the plain message; otherwise that is uniform.
"""

import math

import numpy as np
from numpy import uint64

from hardphase._runtime.jit import REORDER, kernel
from hardphase._runtime.lanes import load, store
from hardphase.methods.ensembles.stream import next_below, next_word, to_below

#: Stands for 0 where a logarithm is taken.
TINY = 1e-13
#: Terms are added so many numbers at a time, and so need as many spare ones at their end.
LANES = 8


@kernel(fastmath=REORDER)
def factor_messages(
    pool: np.ndarray,
    background: float,
    tuples: np.ndarray,
    excess: np.ndarray,
    count: int,
    stream: np.ndarray,
) -> np.ndarray:
    """Sum the factor over all its variables but one, each a random member, randomly shifted."""
    size, values, layers = pool.shape
    exceptions, width = tuples.shape
    messages = np.full((count, values, layers), background)
    products = np.empty((layers, exceptions))
    for message in range(count):
        root = message % width
        for layer in range(layers):
            for e in range(exceptions):
                products[layer, e] = excess[e]
        for slot in range(width):
            if slot != root:
                member, shift = uint64(next_below(stream, size)), next_below(stream, values)
                for e in range(exceptions):
                    value = _wrapped(tuples[e, slot] + shift, values)
                    for layer in range(layers):
                        products[layer, e] *= pool[member, value, layer]
        for e in range(exceptions):
            for layer in range(layers):
                messages[message, uint64(tuples[e, root]), layer] += products[layer, e]
    return messages


@kernel(inline="always")
def _wrapped(value: int, values: int) -> np.uint64:
    return uint64(value - values * (value >= values))


@kernel
def alias_table(weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Walker's table for drawing labels by weight: a row has a 32-bit bar, and two labels."""
    size = len(weights)
    mass = weights * (size / weights.sum())
    table, order = np.empty((size, 3), np.uint32), np.empty(size + 1, np.int64)
    light, heavy = 0, size
    for row in range(size):
        table[row, 0], table[row, 1], table[row, 2] = 0, labels[row], labels[row]
        order[light] = order[heavy - 1] = row
        light, heavy = light + (mass[row] < 1), heavy - (mass[row] >= 1)
    # Light rows are topped up from the first heavy one, which is next in line once it is light.
    for place in range(size):
        if place >= heavy or heavy == size:
            break
        row, donor = order[place], order[heavy]
        table[row, 0], table[row, 2] = np.uint32(max(mass[row], 0) * 2**32), labels[donor]
        mass[donor] -= 1 - mass[row]
        heavy += mass[donor] < 1
    return table


@kernel(_nrt=False)
def write_twice(rows: np.ndarray, out: np.ndarray) -> None:
    """Each row twice over, so that a cyclic shift of it is a stretch of `out`."""
    size, length = rows.shape
    for place in range(length):
        for member in range(size):
            first = uint64(2 * length * member + place)
            out[first] = out[first + uint64(length)] = rows[member, place]


@kernel(fastmath=REORDER)
def largest_entries(rows: np.ndarray) -> np.ndarray:
    """The largest size of an entry, for each member."""
    largest = np.zeros(len(rows))
    for member in range(len(rows)):
        for a in range(rows.shape[1]):
            for layer in range(rows.shape[2]):
                largest[member] = max(largest[member], abs(rows[member, a, layer]))
    return largest


@kernel(_nrt=False)
def random_sums(
    terms: np.ndarray,
    table: np.ndarray,
    length: int,
    counts: np.ndarray,
    stream: np.ndarray,
    starts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For each count, add up so many stretches of `terms`, whose starts are drawn from `table`.

    The `sums`, zero at first, are flat too. What one spills past its end, the next overwrites.
    """
    zero = load(sums, 0, LANES)
    for member in range(len(counts)):
        for draw in range(counts[member]):
            word = next_word(stream)
            row = uint64(to_below(word, len(table)))
            starts[draw] = table[row, 1 + uint64(np.uint32(word) >= table[row, 0])]
        for place in range(0, length, LANES):
            total = zero
            for draw in range(counts[member]):
                total = total + load(terms, starts[draw] + place, LANES)
            store(sums, member * length + place, total)


@kernel(fastmath=REORDER)
def normalise(
    fields: np.ndarray, pool: np.ndarray, divergences: np.ndarray, entropies: np.ndarray
) -> None:
    """Messages from sums of log likelihood ratios (layer 0) and of log plain messages (layer 1).

    With them come each one's divergence from its plain message, and that one's entropy.
    """
    size, values, layers = fields.shape
    logs, uniform = np.empty((layers, values)), -math.log(values)
    for member in range(size):
        for layer in range(layers - 1, -1, -1):
            top, total = -np.inf, 0.0
            for a in range(values):
                logs[layer, a] = fields[member, a, layer] + (
                    logs[1, a] if layer < layers - 1 else 0
                )
                top = max(top, logs[layer, a])
            for a in range(values):
                pool[member, a, layer] = math.exp(max(logs[layer, a] - top, -60.0))
                total += pool[member, a, layer]
            top += math.log(total)
            for a in range(values):
                pool[member, a, layer] /= total
                logs[layer, a] -= top
        divergence = entropy = 0.0
        for a in range(values):
            plain = logs[1, a] if layers > 1 else uniform
            divergence += pool[member, a, 0] * (logs[0, a] - plain)
            entropy -= pool[member, a, layers - 1] * plain
        divergences[member], entropies[member] = divergence, entropy


@kernel
def shuffle_values(pool: np.ndarray, stream: np.ndarray) -> None:
    """Rename each member's values at random."""
    for member in range(len(pool)):
        for a in range(1, pool.shape[1]):
            b = uint64(next_below(stream, a + 1))
            for layer in range(pool.shape[2]):
                held = pool[member, a, layer]
                pool[member, a, layer] = pool[member, b, layer]
                pool[member, b, layer] = held


@kernel(fastmath=REORDER)
def edge_terms(
    pool: np.ndarray, ratios: np.ndarray, logs: np.ndarray, stream: np.ndarray
) -> tuple[float, float]:
    """What a factor's message tells of its variable, and what it tells of a cavity message.

    These are E r log r and E z log z, over random members in all their shifts; r is in `ratios`,
    beside any plain messages. Both have mean 1, so x log x - x + 1 is averaged: it varies less.
    """
    count, values, layers = ratios.shape
    cavity, cavity_plain = np.empty(2 * values), np.full(2 * values, 1 / values)
    informed, plain, gain = np.empty(values), np.ones(values), np.empty(values)
    of_variable = of_cavity = 0.0
    for message in range(count):
        member = uint64(next_below(stream, len(pool)))
        for a in range(values):
            cavity[a] = cavity[a + values] = pool[member, a, 0]
            if layers > 1:
                cavity_plain[a] = cavity_plain[a + values] = pool[member, a, 1]
                plain[a] = ratios[message, a, 1]
            ratio = ratios[message, a, 0]
            informed[a] = plain[a] * ratio
            gain[a] = plain[a] * (ratio * logs[message, a, 0] - ratio + 1)
        for shift in range(values):
            joint = joint_plain = gained = 0.0
            for a in range(values):
                joint += cavity[uint64(a + shift)] * informed[a]
                joint_plain += cavity_plain[uint64(a + shift)] * plain[a]
                gained += cavity_plain[uint64(a + shift)] * gain[a]
            z = joint / joint_plain
            of_variable += gained / joint_plain
            of_cavity += z * math.log(z) - z + 1
    return of_variable / (count * values), of_cavity / (count * values)
