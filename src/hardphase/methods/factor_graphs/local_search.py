"""What every local search needs: an allowance of work, and a record of its best state."""

import math
from collections.abc import Callable

import numpy as np
import scipy
from numpy import uint64

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import Deadline, work_clock
from hardphase.core.results import Status

#: The clock is read about this often, in seconds.
_SLICE = 0.01


class Effort:
    """A `budget` of steps and a time limit. With neither, the `usual` number of steps."""

    def __init__(self, budget: int | None, time_limit: float | None, usual: float) -> None:
        self.budget = budget or (usual if time_limit is None else math.inf)
        self.deadline, self.steps = Deadline(time_limit), 0

    @property
    def spent(self) -> bool:
        return self.steps >= self.budget or self.deadline.passed

    def spend(self, advance: Callable[[int], int], most: float = math.inf) -> None:
        """Call `advance(count)`, which returns the steps it took, until it takes fewer."""
        end, count = min(self.budget, self.steps + most), 256
        while self.steps < end and not self.deadline.passed:
            began, asked = work_clock.now(), math.ceil(min(count, end - self.steps))
            taken = advance(asked)
            self.steps += taken
            if taken < asked:
                return
            count *= 1 + (work_clock.now() - began < _SLICE)

    def status(self, solved: bool) -> Status:
        return "ok" if solved else "time-limit" if self.deadline.passed else "not-converged"


def usual_steps(n: int) -> int:
    """Of order n^2, as solvers near a threshold need, up to some seconds; then of order n."""
    return min(200 * n * n, 2 * 10**8 + 100 * n) + 1000


def packed_type(largest: int, most_count: int) -> tuple[type, int]:
    """The narrowest word that holds a number above a count, and the bits of that count."""
    bits = int(most_count).bit_length()
    return np.uint32 if int(largest).bit_length() + bits <= 32 else np.uint64, bits


@kernel(inline="always")
def note_move(trail: np.ndarray, moves: int, variable: int) -> int:
    """List a variable that has changed since the best state. `trail` has n + 1 places."""
    trail[uint64(moves)] = variable
    return min(moves + 1, len(trail) - 1)


@kernel(inline="always")
def keep_best(state: np.ndarray, best: np.ndarray, trail: np.ndarray, moves: int) -> None:
    """Make `best` equal `state`, at a cost of at most the moves since it last did."""
    for place in range(moves):
        variable = uint64(trail[place]) if moves < len(state) else uint64(place)
        best[variable] = state[variable]


def occurrences(starts: np.ndarray, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The transpose of uint32 lists of keys below `count`: for each key, the lists that hold it."""
    lists = np.ones(len(keys), bool), keys.view(np.int32), starts.view(np.int32)
    held = scipy.sparse.csr_array(lists, (len(starts) - 1, count)).tocsc()
    return held.indptr.astype(np.uint32), held.indices.astype(np.uint32)


def usual_noise(choices: int) -> float:
    """Focused Metropolis's noise for clauses of this width, or for so many colours.

    It passes through the published values: 0.37, 0.293 and 0.25 for 3, 4 and 5.
    """
    return 0.37 * (3 / max(choices, 3)) ** 0.79
