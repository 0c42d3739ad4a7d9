"""A user's own states, moves and energy: in plain Python, or compiled."""

import functools
import itertools
import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from hardphase._runtime.dispatch import NO_COUNTING, uncached
from hardphase.core.validation import Count, coerce
from hardphase.errors import InputError
from hardphase.methods.chains import loops
from hardphase.methods.chains.landscape import Landscape, StateSpace
from hardphase.methods.ensembles.stream import to_below

#: The most states that are listed by calling a user's functions.
MOST_OWN_STATES = 2**16

_serial_numbers = itertools.count()


class Custom(Landscape):
    """Any hashable states, with `neighbours(state)` and `energy(state)` in plain Python.

    A chain proposes a uniform entry of `neighbours(state)`. The lists may differ in length and
    repeat a state: the Hastings factor corrects for both. An infinite energy forbids a state.
    `overlap(state)`, if given, is a whole number from 0 to `largest_overlap`.
    """

    compiled = False

    def __init__(
        self,
        start: Hashable,
        neighbours: Callable[[Any], Iterable[Any]],
        energy: Callable[[Any], float],
        *,
        overlap: Callable[[Any], int] = lambda state: 0,
        largest_overlap: int = 0,
    ) -> None:
        self.start, self.largest_overlap = self.checked(start), largest_overlap
        remember = functools.lru_cache(maxsize=1024)
        self.neighbours = remember(lambda state: list(neighbours(state)))
        self._energy, self._overlap = remember(energy), overlap

    @staticmethod
    def advance(*arguments: Any) -> Any:
        # A forbidden move at beta = 0 costs NaN, which the loop rejects.
        with np.errstate(invalid="ignore"):
            return loops.advance.py_func(*arguments)  # type: ignore[attr-defined]

    descend = staticmethod(loops.descend.py_func)  # type: ignore[attr-defined]

    def default_start(self, rng: np.random.Generator) -> Any:
        return self.start

    def checked(self, state: Any) -> Any:
        if not isinstance(state, Hashable):
            raise InputError(f"A state must be hashable: use a tuple, not {type(state).__name__}.")
        return state

    def energy(self, state: Any) -> float:
        energy = float(self._energy(state))
        if not energy > -math.inf:
            raise InputError(f"The energy of the state {state!r} is {energy}.")
        return energy

    def overlap(self, state: Any) -> int:
        overlap = int(self._overlap(state))
        if not 0 <= overlap <= self.largest_overlap:
            raise InputError(f"The overlap {overlap} of {state!r} is not in 0 to largest_overlap.")
        return overlap

    def proposal(self, state: Any, target: Any) -> float:
        """The chance that `state` proposes `target`."""
        neighbours = self.neighbours(state)
        return neighbours.count(target) / max(len(neighbours), 1)

    def walker(self, state: Any) -> "_Steps":
        return _Steps(np.fromiter([state], dtype=object), self)

    def decode(self, stored: np.ndarray) -> Any:
        return stored[0]

    def space(self) -> StateSpace:
        """The states of finite energy that `start` can reach, in breadth-first order."""
        states, numbers, edges = [self.start], {self.start: 0}, []
        for tail, state in enumerate(states):
            for target in dict.fromkeys(self.neighbours(state)):
                back = self.proposal(target, state)
                if back == 0 or self.energy(target) == math.inf:
                    continue
                head = numbers.setdefault(target, len(states))
                if head == len(states):
                    states.append(target)
                if head > tail:
                    edges.append((tail, head, self.proposal(state, target), back))
            if len(states) > MOST_OWN_STATES:
                raise InputError(
                    f"Exact analysis lists at most {MOST_OWN_STATES:,} of your states."
                )
        tails, heads, forward, backward = np.reshape(edges, (-1, 4)).T
        energies = np.array([self.energy(state) for state in states])
        overlaps = np.array([self.overlap(state) for state in states])
        ends = tails.astype(np.int64), heads.astype(np.int64)
        return StateSpace(states, energies, overlaps, *ends, forward, backward)


class _Steps(NamedTuple):
    """The walker of `Custom`. A move is the state that it leads to."""

    state: np.ndarray
    landscape: Custom

    def propose(self, word: np.uint64) -> Any:
        count = self.move_count()
        return self.move(to_below(word, count)) if count else self.state[0]

    def change(self, move: Any) -> float:
        return self.landscape.energy(move) - self.landscape.energy(self.state[0])

    def log_hastings(self, move: Any) -> float:
        back = self.landscape.proposal(move, self.state[0])
        return math.log(back / self.landscape.proposal(self.state[0], move)) if back else -math.inf

    def overlap_change(self, move: Any) -> int:
        return self.landscape.overlap(move) - self.landscape.overlap(self.state[0])

    def apply(self, move: Any) -> None:
        self.state[0] = move

    def move_count(self) -> int:
        return len(self.landscape.neighbours(self.state[0]))

    def move(self, index: int) -> Any:
        return self.landscape.neighbours(self.state[0])[index]


class Compiled(Landscape):
    """States that are vectors, with numbered moves and an incremental energy, compiled by Numba.

    `apply(state, move)` makes move 0 to `moves` - 1 in place, and `change(state, move)` gives the
    change of energy that it would cause (infinity forbids it). Moves are proposed uniformly, so as
    many must lead back as lead forth: flips, swaps, or steps up and down. `energy(state)` is not
    compiled. The loop is compiled anew for each such landscape, with bounds checks on your code.

    An Ising ring, whose energy per spin is -tanh(beta):

    >>> from hardphase.methods.chains import run
    >>> def flip(spins, i):
    ...     spins[i] = -spins[i]
    >>> def change(spins, i):
    ...     return 2.0 * spins[i] * (spins[i - 1] + spins[(i + 1) % len(spins)])
    >>> ring = Compiled(
    ...     np.ones(100), 100, apply=flip, change=change, energy=lambda x: -x @ np.roll(x, 1)
    ... )
    >>> round(float(run(ring, 0.5, 10**6, rule="glauber", rng=0).energies.mean()) / 100, 2)
    -0.46
    """

    def __init__(
        self,
        start: Any,
        moves: int,
        *,
        apply: Callable[[np.ndarray, int], None],
        change: Callable[[np.ndarray, int], float],
        energy: Callable[[np.ndarray], float],
    ) -> None:
        self.start, self.moves = np.array(start), coerce("moves", moves, Count)
        if self.start.ndim != 1 or self.start.dtype.kind not in "biuf":
            raise InputError("The start of a compiled landscape must be a vector of numbers.")
        self._apply, self._change = (uncached(f, boundscheck=True) for f in (apply, change))
        self._energy = energy
        self._walker = _walker_type(self.moves, self._apply, self._change)
        self.advance, self.descend = (
            uncached(loop, nogil=True, **NO_COUNTING) for loop in (loops.advance, loops.descend)
        )

    def default_start(self, rng: np.random.Generator) -> np.ndarray:
        return self.start

    def checked(self, state: Any) -> np.ndarray:
        if np.shape(state) != self.start.shape:
            raise InputError(f"A state has the shape {self.start.shape}, not {np.shape(state)}.")
        return np.array(state, dtype=self.start.dtype)

    def energy(self, state: Any) -> float:
        return float(self._energy(self.checked(state)))

    def overlap(self, state: Any) -> int:
        return 0

    def walker(self, state: np.ndarray) -> Any:
        return self._walker(state.copy())

    def _neighbours(self, state: tuple[Any, ...]) -> Iterable[tuple[Any, ...]]:
        for move in range(self.moves):
            moved = self.checked(state)
            if self._change(moved, move) < math.inf:
                self._apply(moved, move)
            yield tuple(moved.tolist())

    def space(self) -> StateSpace:
        """The states that `start` can reach, as tuples."""
        return Custom(tuple(self.start.tolist()), self._neighbours, self.energy).space()


def _walker_type(moves: int, apply: Callable[..., None], change: Callable[..., float]) -> Any:
    class Moves(NamedTuple):
        state: np.ndarray

        def propose(self, word: np.uint64) -> int:
            return to_below(word, moves)

        def change(self, move: int) -> float:
            return change(self.state, move)

        def log_hastings(self, move: int) -> float:
            return 0.0

        def overlap_change(self, move: int) -> int:
            return 0

        def apply(self, move: int) -> None:
            apply(self.state, move)

        def move_count(self) -> int:
            return moves

        def move(self, index: int) -> int:
            return index

    # Numba's dispatcher tells named tuples apart by their names and fields alone.
    Moves.__name__ += str(next(_serial_numbers))
    return Moves
