"""The part of a graph that makes it hard to colour."""

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase.data.graphs.graph import SparseGraph
from hardphase.methods.factor_graphs.random_graphs import induced
from hardphase.problems.colouring.dsatur import colour_in_order


class Core:
    """What is left when vertices with fewer neighbours than colours are removed, one by one.

    Put back in reverse, each of those finds a free colour.
    """

    def __init__(self, whole: SparseGraph, colours: int) -> None:
        self._whole, self._colours = whole, colours
        degrees = whole.degrees
        # The queue starts with the vertices that are removable at once, and has room for all.
        queue, size = np.argsort(degrees >= colours, kind="stable"), int(np.sum(degrees < colours))
        self._removed = queue[: _remove(whole.indptr, whole.indices, colours, degrees, queue, size)]
        self.vertices = np.delete(np.arange(whole.n), self._removed)
        self.graph = induced(whole, self.vertices)

    def extended(self, labels: np.ndarray) -> np.ndarray:
        """A colouring of the whole graph, with no more conflicts than this one of the core."""
        whole = np.full(self._whole.n, -1, np.int32)
        whole[self.vertices] = labels
        lists, counts = (self._whole.indptr, self._whole.indices), np.empty(self._colours, np.int32)
        colour_in_order(*lists, self._removed[::-1].copy(), counts, whole)
        return whole


@kernel(_nrt=False)
def _remove(
    indptr: np.ndarray,
    indices: np.ndarray,
    colours: int,
    degrees: np.ndarray,
    queue: np.ndarray,
    size: int,
) -> int:
    """Remove the first `size` vertices of the queue, and all that join it; returns their number."""
    done = 0
    while done < size:
        for other in indices[indptr[queue[done]] : indptr[queue[done] + 1]]:
            degrees[other] -= 1
            if degrees[other] == colours - 1:
                queue[size], size = other, size + 1
        done += 1
    return size
