"""The compiled loops of structured Gaussian elimination. A matrix has 64 columns in each word."""

import numpy as np
from numpy import uint64

from hardphase._runtime.bit_intrinsics import popcount
from hardphase._runtime.jit import kernel
from hardphase.problems.xorsat.equations import Equations

#: Dense rows are worked out this many columns at a time, which keeps that memory linear.
STRIP_WORDS = 8
STRIP_BITS = 64 * STRIP_WORDS
#: Rows are added so many words at a time, which keeps `add_pivots`'s tables in the cache.
BAND_WORDS = 32
_ONE = uint64(1)


@kernel
def triangulate(
    system: Equations,
    offsets: np.ndarray,
    holders: np.ndarray,
    candidates: np.ndarray,
    unknowns: np.ndarray,
    known: np.ndarray,
    work: np.ndarray,
) -> tuple[int, int, int]:
    """List the equations that solve for a variable, those pivots, the free variables and the rest.

    These go to the first four rows of `work`, which starts at zero; their lengths are returned.
    When no equation has one of its `unknowns` left, the next of the `candidates` is declared free.
    """
    equations, pivots, free, dense, ready, sums = (
        work[0],
        work[1],
        work[2],
        work[3],
        work[4],
        work[5],
    )
    size = uint64(0)
    for equation in range(len(unknowns)):
        for place in range(system.starts[equation], system.starts[equation + 1]):
            sums[equation] ^= system.variables[place]
        ready[size] = equation
        size += uint64(unknowns[equation] <= 1)
    done, tried, solved, freed, left = uint64(0), 0, 0, 0, 0
    while done < size or tried < len(candidates):
        if done < size:
            equation, done = ready[done], done + _ONE
            if unknowns[equation] == 0:
                dense[left], left = equation, left + 1
                continue
            variable = sums[equation]
            equations[solved], pivots[solved], solved = equation, variable, solved + 1
        else:
            variable, tried = candidates[tried], tried + 1
            if known[variable]:
                continue
            free[freed], freed = variable, freed + 1
        known[variable] = True
        for place in range(offsets[variable], offsets[variable + 1]):
            ready[size] = holder = holders[place]
            unknowns[holder] -= 1
            sums[holder] ^= variable
            size += uint64(unknowns[holder] == 1)
    return solved, freed, left


@kernel(_nrt=False)
def fill_strip(starts: np.ndarray, terms: np.ndarray, forms: np.ndarray) -> None:
    """Make the last rows of `forms`, in turn, the sums of the earlier rows that `terms` lists."""
    first = len(forms) - (len(starts) - 1)
    for equation in range(len(starts) - 1):
        row = uint64(first + equation)
        for word in range(STRIP_WORDS):
            forms[row, word] = 0
        for place in range(starts[equation], starts[equation + 1]):
            term = uint64(terms[place])
            for word in range(STRIP_WORDS if term != row else 0):
                forms[row, word] ^= forms[term, word]


@kernel(_nrt=False)
def choose_pivots(
    rows: np.ndarray, panel: np.ndarray, columns: int, pivots: np.ndarray, sums: np.ndarray
) -> int:
    """Plan the elimination of the first `columns` bits of `panel`, a copy of a word of each row.

    The pivots' rows move to the top, their columns go to `pivots`, and their number is returned.
    Bit k of `sums[r]` says that row r must gain the k-th of those rows, as it stands now.
    """
    rank = 0
    for column in range(columns):
        bit, found = _ONE << uint64(column), rank
        while found < len(rows) and not panel[found] & bit:
            found += 1
        if found == len(rows):
            continue
        for word in range(rows.shape[1]):
            rows[rank, word], rows[found, word] = rows[found, word], rows[rank, word]
        pivot, panel[found] = panel[found], panel[rank]
        sums[rank], sums[found] = sums[found], sums[rank]
        made_of = sums[rank] | _ONE << uint64(rank)
        pivots[rank], rank = column, rank + 1
        for row in range(uint64(rank), uint64(len(rows))):
            holds = ~uint64(0) if panel[row] & bit else uint64(0)
            panel[row] ^= pivot & holds
            sums[row] ^= made_of & holds
    return rank


@kernel(_nrt=False)
def add_pivots(
    rows: np.ndarray, sums: np.ndarray, rank: int, first: int, tables: np.ndarray
) -> None:
    """Carry out that plan in the band of words from `first` on, by the Four Russians' method.

    Each of the 8 `tables` gets all 256 sums of 8 pivots' rows, so a row gains 8 sums and not 32.
    """
    width = min(BAND_WORDS, rows.shape[1] - first)
    for pivot in range(rank):
        table, known, source = tables[pivot >> 3], 1 << (pivot & 7), rows[pivot, first:]
        for entry in range(known):
            old, new = table[entry], table[known + entry]
            for word in range(width):
                new[word] = old[word] ^ source[word]
    for row in range(len(rows)):
        target, plan = rows[row, first:], sums[row]
        for word in range(width):
            total = target[word]
            for byte in range(8):
                total ^= tables[byte, plan >> uint64(8 * byte) & uint64(255), word]
            target[word] = total


@kernel
def back_substitute(matrix: np.ndarray, pivots: np.ndarray, packed: np.ndarray) -> None:
    """Set the pivots' bits in `packed`, so that its product with each echelon row is even."""
    for row in range(len(pivots) - 1, -1, -1):
        total = uint64(0)
        for word in range(len(packed)):
            total ^= matrix[row, word] & packed[word]
        packed[pivots[row] // 64] |= uint64(popcount(total) & 1) << uint64(pivots[row] % 64)
