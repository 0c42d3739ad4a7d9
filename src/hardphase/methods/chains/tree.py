"""All nodes of a Gaussian tree, under steps to the parent or a child."""

from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from hardphase.core.results import as_values
from hardphase.core.validation import Natural, coerce
from hardphase.errors import InputError
from hardphase.methods.chains.landscape import Landscape, StateSpace, require_listable
from hardphase.methods.ensembles.gaussian_tree import GaussianTree, child_of, gaussian_of, index_of
from hardphase.methods.ensembles.stream import to_below, to_uniform

_UP = -1


class Climbs(NamedTuple):
    """A walker that keeps the keys and energies of its way from the root.

    `state` is its level, and then its bits. A move is `_UP`, or the number of a child. The edge
    into level t adds `rises[t] + slopes[t] z` to the energy. The root's children lie on level
    `first`; it proposes them by `cumulative` chances, which `log_hastings_down` corrects.
    """

    state: np.ndarray
    keys: np.ndarray
    energies: np.ndarray
    rises: np.ndarray
    slopes: np.ndarray
    first: int
    first_energies: np.ndarray
    cumulative: np.ndarray
    log_hastings_down: np.ndarray
    branch: np.ndarray

    def propose(self, word: np.uint64) -> int:
        move = to_below(word, 3) - 1
        if self.state[0] > 0 or move == _UP:
            return move
        uniform, child = to_uniform(word * np.uint64(3)), 0
        for digit in range(self.first - 1, -1, -1):
            if self.cumulative[child + (1 << digit) - 1] < uniform:
                child += 1 << digit
        return child

    def change(self, move: int) -> float:
        level = self.state[0]
        if level == (0 if move == _UP else len(self.keys) - 1):
            return np.inf
        if move == _UP:
            return self.energies[0 if level == self.first else level - 1] - self.energies[level]
        if level == 0:
            return self.first_energies[move] - self.energies[0]
        gaussian = gaussian_of(child_of(self.keys[level], move))
        return self.rises[level + 1] + self.slopes[level + 1] * gaussian

    def log_hastings(self, move: int) -> float:
        if move == _UP:
            return -self.log_hastings_down[self.branch[0]] if self.state[0] == self.first else 0.0
        return self.log_hastings_down[move] if self.state[0] == 0 else 0.0

    def overlap_change(self, move: int) -> int:
        level = self.state[0]
        if move == _UP:
            return -level if level <= self.first else -1
        return self.first if level == 0 else int(level < len(self.keys) - 1)

    def apply(self, move: int) -> None:
        level = self.state[0]
        if move == _UP:
            self.state[0] = 0 if level == self.first else level - 1
            return
        target = self.first if level == 0 else level + 1
        for below in range(level + 1, target + 1):
            self.state[below] = (move >> (target - below)) & 1
            self.keys[below] = child_of(self.keys[below - 1], self.state[below])
        self.state[0] = target
        if level == 0:
            self.branch[0], self.energies[target] = move, self.first_energies[move]
        else:
            step = self.rises[target] + self.slopes[target] * gaussian_of(self.keys[target])
            self.energies[target] = self.energies[level] + step

    def move_count(self) -> int:
        return 1 + (len(self.cumulative) if self.state[0] == 0 else 2)

    def move(self, index: int) -> int:
        return index - 1


class Tree(Landscape):
    """The nodes v of a Gaussian tree, with the energy `offsets[level] - scale X_v`.

    A move goes to the parent or to either child, with chance 1/3 each. The overlap is the level.
    With `exact_levels` = m above 0, the levels above m become one root that weighs as much as
    level m does at beta = 1, and that proposes a node of level m in proportion to its weight.
    """

    def __init__(
        self,
        tree: GaussianTree,
        *,
        scale: float = 1.0,
        offsets: ArrayLike | None = None,
        exact_levels: int = 0,
    ) -> None:
        self.tree, self.scale = tree, coerce("scale", scale, float)
        self.largest_overlap = tree.depth
        offsets = np.zeros(tree.depth + 1) if offsets is None else np.ravel(offsets)
        self.offsets = as_values(offsets, tree.depth + 1).astype(float)
        exact_levels = min(coerce("exact_levels", exact_levels, Natural), tree.depth)
        self.first = max(exact_levels, 1)
        self.first_energies = self._energies(tree.level(self.first), self.first)
        if exact_levels:
            self.root_energy = -float(scipy.special.logsumexp(-self.first_energies))
            self.log_chances = self.root_energy - self.first_energies
        else:
            self.root_energy = float(self._energies(tree.height(()), 0))
            self.log_chances = np.log([0.5, 0.5])
        self._cumulative = np.cumsum(np.exp(self.log_chances))
        self._log_hastings_down = -np.log(2) - self.log_chances

    def _energies(self, heights: Any, levels: Any) -> np.ndarray:
        return self.offsets[levels] - self.scale * heights

    def default_start(self, rng: np.random.Generator) -> tuple[()]:
        return ()

    def checked(self, state: ArrayLike) -> np.ndarray:
        bits = self.tree.checked(state)
        if 0 < len(bits) < self.first:
            raise InputError(f"The levels between the root and level {self.first} have no states.")
        return bits

    def energy(self, state: ArrayLike) -> float:
        level = self.overlap(state)
        return float(self._energies(self.tree.height(state), level)) if level else self.root_energy

    def overlap(self, state: ArrayLike) -> int:
        return len(self.checked(state))

    def walker(self, state: np.ndarray) -> Climbs:
        keys, heights = self.tree.path(state)
        energies = self._energies(heights, np.arange(len(heights)))
        energies[0], room = self.root_energy, self.tree.depth + 1
        return Climbs(
            state=np.resize(np.r_[len(state), state], room),
            keys=np.resize(keys, room),
            energies=np.resize(energies, room),
            rises=np.diff(self.offsets, prepend=0),
            slopes=-self.scale * self.tree.deviations,
            first=self.first,
            first_energies=self.first_energies,
            cumulative=self._cumulative,
            log_hastings_down=self._log_hastings_down,
            branch=np.array([index_of(state[: self.first])]),
        )

    def decode(self, stored: np.ndarray) -> np.ndarray:
        return stored[1 : 1 + stored[0]].copy()

    def space(self) -> StateSpace:
        """The root, then each level in binary order. A state is listed as 2^level + its number."""
        depth, width = self.tree.depth, 2**self.first
        require_listable(2 ** (depth + 1) - 2, f"A tree of depth {depth}")
        nodes = self.tree.descendants(self.tree.path(), 0, self.first)
        energies = [np.array([self.root_energy]), self.first_energies]
        for level in range(self.first, depth):
            nodes = self.tree.descendants(nodes, level, 1)
            energies.append(self._energies(nodes[1], level + 1))
        states = np.r_[1, width : 2 ** (depth + 1)]
        levels = np.repeat(np.r_[0, self.first : depth + 1], [len(part) for part in energies])
        tails = np.maximum(states[1:] // 2 - width + 1, 0)
        forward = np.full(len(tails), 1 / 3)
        forward[:width] = 2 / 3 * np.exp(self.log_chances)
        heads = np.arange(1, len(states))
        return StateSpace(states, np.concatenate(energies), levels, tails, heads, forward, 1 / 3)
