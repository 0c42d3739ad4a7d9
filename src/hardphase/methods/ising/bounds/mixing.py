"""A sweep of the mixing method: each unit vector turns towards its field, and a little past it."""

import math
from collections.abc import Callable

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase._runtime.lanes import add_up, load, spread, store
from hardphase.methods.ising.couplings import Couplings
from hardphase.methods.ising.rows import CompressedRows, rows_of

#: The rank is a multiple of this.
WIDTH = 16
#: Dense vectors are turned in blocks of this many, whose fields from outside are one product.
BLOCK = 128
#: Over-relaxation. News travels slowly across a sparse graph, which therefore wants more.
DENSE_MOMENTUM, SPARSE_MOMENTUM = 0.86, 0.92


@kernel
def _mix(
    rows: CompressedRows, vectors: np.ndarray, outside: np.ndarray, momentum: float
) -> tuple[float, float]:
    """Turn each vector by its row, and by its row of the fields from `outside` if there are any.

    Gives the sum of the fields' parts along their vectors, and the sum of squares of the rest.
    """
    n, rank = vectors.shape
    field = np.zeros(rank, vectors.dtype)
    # The square of a fainter field could underflow.
    zero, faintest = load(field, 0, WIDTH), 1e-18 if vectors.itemsize == 4 else 1e-150
    value, residual = 0.0, zero
    for row in range(n):
        place, shift = row * rank, rows.column_starts[row] - rows.starts[row]
        squares = products = zero
        for start in range(0, rank, WIDTH):
            # Two running sums, so that an addition need not wait for the one before.
            total, other = zero, load(outside, place + start, WIDTH) if outside.size else zero
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                part = load(vectors, rows.columns[np.uint64(entry + shift)] * rank + start, WIDTH)
                total, other = other, total + part * spread(rows.weights[np.uint64(entry)], zero)
            total = total + other
            store(field, start, total)
            squares = squares + total * total
            products = products + total * load(vectors, place + start, WIDTH)
        length, along = math.sqrt(add_up(squares)), add_up(products)
        value += along
        if length > faintest:
            shrink = 1 / math.sqrt(1 + 2 * momentum * (1 + momentum) * (1 - along / length))
            forward, back = shrink * (1 + momentum) / length, shrink * momentum
            for start in range(0, rank, WIDTH):
                pull, own = load(field, start, WIDTH), load(vectors, place + start, WIDTH)
                slack = pull - spread(along, zero) * own
                residual = residual + slack * slack
                turned = spread(forward, zero) * pull - spread(back, zero) * own
                store(vectors, place + start, turned)
    return value, add_up(residual)


def mixer(couplings: Couplings, precision: np.dtype) -> Callable[[np.ndarray], tuple[float, float]]:
    """A sweep, in place, over vectors of this precision.

    It gives the mean part of the fields along their vectors, and the root mean square of the rest.
    """
    n = couplings.n

    def sparse_sweep(vectors: np.ndarray) -> tuple[float, float]:
        value, residual = _mix(rows, vectors, vectors[:0], SPARSE_MOMENTUM)
        return abs(value) / n, math.sqrt(residual / n)

    if not couplings.dense:
        rows = couplings.rows._replace(weights=couplings.weights.astype(precision, copy=False))
        return sparse_sweep
    matrix = couplings.single if precision == np.float32 else couplings.precise.matrix
    blocks = [slice(top, top + BLOCK) for top in range(0, n, BLOCK)]
    corners = [rows_of(matrix[block, block].copy()) for block in blocks]

    def dense_sweep(vectors: np.ndarray) -> tuple[float, float]:
        sums = []
        for block, corner in zip(blocks, corners, strict=True):
            own, vectors[block] = vectors[block].copy(), 0
            sums.append(_mix(corner, own, matrix[block] @ vectors, DENSE_MOMENTUM))
            vectors[block] = own
        value, residual = map(sum, zip(*sums, strict=True))
        return abs(value) / n, math.sqrt(residual / n)

    return dense_sweep
