"""Gaussian elimination modulo 2, kept sparse for as long as it can be."""

import numpy as np
import scipy

from hardphase._runtime.limits import Deadline, require_memory
from hardphase.core.calling import algorithm
from hardphase.core.results import Result, Status
from hardphase.core.validation import Positive
from hardphase.data.formula import Formula, as_parity_formula
from hardphase.methods.factor_graphs.formulas import verified
from hardphase.methods.factor_graphs.local_search import occurrences
from hardphase.methods.ranking import falling_order
from hardphase.problems.xorsat import elimination_kernels as kernels
from hardphase.problems.xorsat.equations import Equations, Order, equations_of, peel, substitute


@algorithm(as_parity_formula)
def elimination(formula: Formula, *, time_limit: Positive | None = None) -> Result:
    """Solve the equations, or prove them `unsatisfiable`, by structured Gaussian elimination.

    Peeling leaves the 2-core. There, an equation with one unknown is solved for it, and when there
    is none the commonest unknown is declared free (@genuzio2016). The remaining equations are a
    dense system in the f `free` variables, about 5% of n at width 3 and ratio 0.9. Writing it
    down takes f^2 / 8 bytes and f / 512 passes over the core, and solving it f^3 / 1500 operations
    on words. If the equations contradict each other, the answer satisfies a largest independent set
    of them.

    >>> elimination([[1, 2], [2, 3], [-3]]).answer.tolist()
    [-1, 2, -3]
    """
    deadline, system = Deadline(time_limit), equations_of(formula)
    leaves, degrees = peel(system)
    order, free, dense = _triangulated(system, leaves, degrees)
    values = np.zeros(system.n, np.uint8)
    matrix = _dense_system(system, order, free, dense, deadline)
    solution = None if matrix is None else _solve_dense(matrix, len(free), deadline)
    values[free] = 0 if solution is None else solution
    substitute(system, order, values)
    substitute(system, leaves, values)
    status: Status = "time-limit" if solution is None else "ok"
    result = verified(formula, values, status, free=len(free))
    result.metrics["unsatisfiable"] = solution is not None and not result.metrics["solved"]
    return result


def _triangulated(
    system: Equations, leaves: Order, degrees: np.ndarray
) -> tuple[Order, np.ndarray, np.ndarray]:
    """In the core: the equations that solve for a variable, the free variables, and the rest."""
    commonest = falling_order(degrees)[: np.count_nonzero(degrees)]
    unknowns, known = np.diff(system.starts), np.zeros(system.n, bool)
    unknowns[leaves.equations] = 2**31  # So these are never taken up.
    work = np.zeros((6, max(system.n, len(unknowns)) + 1), np.uint32)
    holders = occurrences(system.starts, system.variables, system.n)
    solved, free, dense = kernels.triangulate(system, *holders, commonest, unknowns, known, work)
    return Order(*work[:2, :solved]), work[2, :free], work[3, :dense]


def _dense_system(
    system: Equations, order: Order, free: np.ndarray, dense: np.ndarray, deadline: Deadline
) -> np.ndarray | None:
    """The `dense` equations in the free variables, and then the constant 1; None if time runs out.

    Each of those and each equation has a form: its bits in one strip of the columns. A variable
    that was solved for has its equation's form.
    """
    inputs, equations = len(free) + 1, np.concatenate([order.equations, dense])
    strips = len(free) // kernels.STRIP_BITS + 1
    size = kernels.STRIP_BITS / 8 * (strips * len(dense) + inputs + len(equations))
    require_memory(size, f"Elimination on {len(free):,} variables", "Choose a smaller system.")
    form_of = np.zeros(system.n, np.int32)
    form_of[free], form_of[order.pivots] = (
        np.arange(len(free)),
        inputs + np.arange(len(order.pivots)),
    )
    lists = np.ones(len(system.variables), bool), form_of[system.variables], system.starts
    terms = scipy.sparse.csr_array(lists, (len(system.sides), system.n + 1))[equations]
    sides = system.sides[equations]
    starts = terms.indptr + np.append(0, np.cumsum(sides, dtype=np.int64))
    terms = np.insert(terms.indices.astype(np.int32), terms.indptr[1:][sides > 0], len(free))
    forms = np.empty((inputs + len(equations), kernels.STRIP_WORDS), np.uint64)
    matrix = np.empty((len(dense), strips, kernels.STRIP_WORDS), np.uint64)
    for strip in range(strips):
        first = strip * kernels.STRIP_BITS
        forms[:inputs] = 0
        bits = np.arange(min(kernels.STRIP_BITS, inputs - first), dtype=np.uint64)
        forms[first + bits, bits // 64] = 1 << bits % 64
        kernels.fill_strip(starts, terms, forms)
        matrix[:, strip] = forms[len(forms) - len(dense) :]
        if deadline.passed:
            return None
    return matrix.reshape(len(dense), strips * kernels.STRIP_WORDS)


def _solve_dense(matrix: np.ndarray, unknowns: int, deadline: Deadline) -> np.ndarray | None:
    """The unknowns' values, by eliminating a word of columns at a time; None if time runs out."""
    pivots, rank = np.empty(unknowns, np.int64), 0
    tables = np.zeros((8, 256, kernels.BAND_WORDS), np.uint64)
    for word, first in enumerate(range(0, unknowns, 64)):
        rows, sums = matrix[rank:], np.zeros(len(matrix) - rank, np.uint64)
        columns, panel = min(64, unknowns - first), rows[:, word].copy()
        found = kernels.choose_pivots(rows, panel, columns, pivots[rank:], sums)
        pivots[rank : rank + found] += first
        rank += found
        for band in range(word - word % kernels.STRIP_WORDS, rows.shape[1], kernels.BAND_WORDS):
            kernels.add_pivots(rows, sums, found, band, tables)
            if deadline.passed:
                return None
    packed = np.zeros(matrix.shape[1], np.uint64)
    packed[unknowns // 64] = 1 << unknowns % 64
    kernels.back_substitute(matrix, pivots[:rank], packed)
    return np.unpackbits(packed.view(np.uint8), count=unknowns, bitorder="little")
