"""Branching when a larger clique needs a vertex from every colour class.

The classes are then the variables of a constraint problem. The search keeps them, where a fresh
colouring would blur them, and drops the candidates that some class rules out (@sansegundo2023).
"""

import numpy as np

from hardphase._runtime.bit_sets import BitSet, first, load, size_of, without_first
from hardphase._runtime.jit import kernel
from hardphase.problems.clique.search.colouring_bound import vertex_work

#: A larger class seldom rules out a candidate.
_FEW = 2
#: For each colour: its size when last seen, and the dead ends that it has caused, plus one.
VARIABLE = np.dtype([("size", np.int64), ("failures", np.int64)])


@kernel(_nrt=False, forceinline=True)
def select_class(
    rows: np.ndarray,
    candidates: BitSet,
    needed: int,
    members: np.ndarray,
    variables: np.ndarray,
    count: int,
) -> tuple[BitSet, BitSet, int]:
    """The candidates that remain, those of the class on which to branch, and the work.

    The candidates lie in at most `needed` of the `count` classes. The class chosen has the fewest
    members for the dead ends that it has caused (the dom/wdeg rule).
    """
    for colour in range(count):
        variables[colour].size = 0
    work, chosen, changed = 0, 0, True
    while changed:
        changed, alive, least = False, 0, np.inf
        for colour in range(count):
            variable, domain = variables[colour], load(members, colour) & candidates
            size, before = size_of(domain), variable.size
            variable.size = size
            work += vertex_work(rows) // 2
            if size:
                alive += 1
                # A class of one has already had its effect, so it comes last.
                score = size / variable.failures if size > 1 else 2.0**62
                if score < least:
                    chosen, least = colour, score
                if size <= _FEW and size != before:
                    lost = candidates ^ domain
                    while domain:
                        lost &= load(rows, first(domain))
                        domain = without_first(domain)
                    changed |= bool(lost)
                    candidates ^= lost
                    work += vertex_work(rows) * size
            elif before:
                variable.failures += 1
                return candidates, domain, work
        if alive < needed:
            return candidates, candidates ^ candidates, work
    return candidates, candidates & load(members, chosen), work
