"""Loops over the stripes of a `BitGraph`. Callers check the vertex numbers.

`blocks` is the same memory as uint64: each word is an 8 x 8 block, one column to a byte.
"""

import numpy as np

from hardphase._runtime.bit_intrinsics import byte_popcount, lowest_bit
from hardphase._runtime.jit import kernel

EACH_BYTE = np.uint64(0x0101010101010101)
BELOW_DIAGONAL = np.uint64(0x7F3F1F0F07030100)
#: A byte holds the sum of so many counts of up to eight.
_STRIPES_PER_BYTE = 28


@kernel
def count_into(
    stripes: np.ndarray,
    used: np.ndarray,
    members: np.ndarray,
    partial: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add to `counts` each vertex's neighbours among the `members` of the stripes that are `used`.

    Those come in fours, so that the waits for memory overlap. `partial` is a row of zero bytes.
    """
    for at in range(0, len(used), 4):
        a, b, c, d = used[at], used[at + 1], used[at + 2], used[at + 3]
        in_a, in_b, in_c, in_d = members[at], members[at + 1], members[at + 2], members[at + 3]
        for i in range(len(counts)):
            partial[i] += (
                byte_popcount(stripes[a, i] & in_a) + byte_popcount(stripes[b, i] & in_b)
                + byte_popcount(stripes[c, i] & in_c) + byte_popcount(stripes[d, i] & in_d)
            )  # fmt: skip
        if (at + 4) % _STRIPES_PER_BYTE == 0 or at + 4 == len(used):
            for i in range(len(counts)):
                counts[i] += partial[i]
                partial[i] = 0


@kernel
def copy_induced(stripes: np.ndarray, vertices: np.ndarray, induced: np.ndarray) -> None:
    """Fill the empty `induced` with the subgraph on `vertices`, in their order."""
    gathered = np.zeros(induced.shape[1], np.uint8)
    source = gathered.view(np.uint64)
    current = -1
    for position in range(len(vertices)):
        vertex = vertices[position]
        if vertex >> 3 != current:
            current = vertex >> 3
            stripe = stripes[current]
            for i in range(len(vertices)):
                gathered[i] = stripe[np.uint64(vertices[i])]
        target = induced[position >> 3].view(np.uint64)
        down, up = np.uint64(vertex & 7), np.uint64(position & 7)
        for i in range(len(target)):
            target[i] |= ((source[i] >> down) & EACH_BYTE) << up


@kernel
def paste_induced(stripes: np.ndarray, vertices: np.ndarray, induced: np.ndarray) -> None:
    """Overwrite the pairs inside `vertices` with the graph `induced`."""
    scattered, inside = np.zeros(stripes.shape[1], np.uint8), np.zeros(stripes.shape[1], np.uint8)
    for vertex in vertices:
        inside[vertex] = 1
    source, mask = scattered.view(np.uint64), inside.view(np.uint64)
    for position in range(len(vertices)):
        if position & 7 == 0:
            stripe = induced[position >> 3]
            for i in range(len(vertices)):
                scattered[np.uint64(vertices[i])] = stripe[i]
        target = stripes[vertices[position] >> 3].view(np.uint64)
        down, up = np.uint64(position & 7), np.uint64(vertices[position] & 7)
        for i in range(len(target)):
            target[i] = target[i] & ~(mask[i] << up) | (source[i] >> down & mask[i]) << up


@kernel
def pack_rows(adjacency: np.ndarray, stripes: np.ndarray) -> None:
    for u in range(len(adjacency)):
        row, stripe, bit = adjacency[u], stripes[u >> 3], np.uint8(1 << (u & 7))
        for v in range(len(row)):
            stripe[v] |= bit if row[v] else np.uint8(0)


@kernel
def add_edges(stripes: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> None:
    for edge in range(len(sources)):
        u, v = sources[edge], targets[edge]
        if u != v:
            stripes[u >> 3, v] |= 1 << (u & 7)
            stripes[v >> 3, u] |= 1 << (v & 7)


@kernel
def list_neighbours(blocks: np.ndarray, start: int, stop: int, indices: np.ndarray) -> None:
    """Write the sorted neighbour lists of the vertices `start` to `stop`, one after another."""
    filled = 0
    for vertex in range(start, stop):
        row, down = blocks[vertex >> 3], np.uint64(vertex & 7)
        for first in range(0, len(row), 8):
            bits = np.uint64(0)
            for i in range(8):
                # The product gathers the lowest bit of each byte in the top byte.
                spread = (row[first + i] >> down) & EACH_BYTE
                bits |= (
                    (spread * np.uint64(0x0102040810204080)) >> np.uint64(56) << np.uint64(8 * i)
                )
            while bits:
                indices[filled] = 8 * first + np.int64(lowest_bit(bits))
                filled += 1
                bits &= bits - np.uint64(1)


@kernel
def transposed(block: np.uint64) -> np.uint64:
    """The transpose of an 8 x 8 block."""
    swap = (block ^ (block >> np.uint64(7))) & np.uint64(0x00AA00AA00AA00AA)
    block ^= swap ^ (swap << np.uint64(7))
    swap = (block ^ (block >> np.uint64(14))) & np.uint64(0x0000CCCC0000CCCC)
    block ^= swap ^ (swap << np.uint64(14))
    swap = (block ^ (block >> np.uint64(28))) & np.uint64(0x00000000F0F0F0F0)
    return block ^ swap ^ (swap << np.uint64(28))


@kernel
def make_simple(blocks: np.ndarray) -> None:
    """Join each pair that is joined in either direction, and drop loops."""
    for band in range(0, len(blocks), 8):
        for column in range(band + 8):
            for stripe in range(max(band, column), band + 8):
                both = blocks[stripe, column] | transposed(blocks[column, stripe])
                if stripe == column:
                    both &= BELOW_DIAGONAL | transposed(BELOW_DIAGONAL)
                blocks[stripe, column], blocks[column, stripe] = both, transposed(both)
