"""The parameters of a block model, and their estimate from counts of edges."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

MOST_GROUPS = 1024

#: The forms of an affinity matrix: one value inside groups and one across; a value inside each
#: group and one across; or any. The last costs groups^2 an edge, and the others groups.
Form = Literal["uniform", "diagonal", "full"]


@dataclass(frozen=True, eq=False)
class Blocks:
    """A model in which i and j are joined with chance w_i w_j affinity[a, b] / n."""

    affinity: np.ndarray
    fractions: np.ndarray

    @classmethod
    def symmetric(cls, groups: int, mean_degree: float, eta: float) -> "Blocks":
        """Equal groups, with affinity d (1 + (k - 1) eta) inside and d (1 - eta) across."""
        affinity = mean_degree * np.maximum(1 - eta + groups * eta * np.eye(groups), 0)
        return cls(affinity, np.full(groups, 1 / groups))

    @property
    def snrs(self) -> np.ndarray:
        """Those of the contrasts between groups, rising. The Kesten-Stigum bound of each is 1."""
        strengths = np.sort(np.abs(np.linalg.eigvals(self.affinity * self.fractions)))
        return strengths[:-1] ** 2 / (strengths[-1] or 1)

    @property
    def form(self) -> Form:
        """The cheapest form that the affinity matrix has."""
        same = np.eye(len(self.affinity), dtype=bool)
        if np.ptp(self.affinity[~same]):
            return "full"
        return "diagonal" if np.ptp(self.affinity[same]) else "uniform"


def estimate_blocks(
    pair_counts: np.ndarray, masses: np.ndarray, fractions: np.ndarray, ends: int, form: Form
) -> Blocks:
    """The affinities that explain these counts of edges' ends, given the groups' total weights.

    Each count gains one imagined edge at the mean rate, which keeps empty groups defined.
    """
    n = masses.sum()
    extra = n / ends
    if form == "full":
        counts = (pair_counts + pair_counts.T) / 2
        return Blocks((counts + 1) / (np.outer(masses, masses) / n + extra), fractions)
    within, alike = min(np.trace(pair_counts), ends), min(masses @ masses / n, n)
    inside, across = (within + 1) / (alike + extra), (ends - within + 1) / (n - alike + extra)
    if form == "diagonal":
        own = (pair_counts.diagonal() + 1) / (masses**2 / n + 1 / inside)
        # Halfway to the common value, lest one loose group collect every doubtful vertex.
        inside = np.sqrt(own * inside)
    return Blocks(np.where(np.eye(len(masses), dtype=bool), inside, across), fractions)
