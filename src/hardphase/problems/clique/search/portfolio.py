"""The largest clique of any graph: local search, branch and bound, and both together.

Each searcher works in rounds of counted work, and learns of the others' finds only between
rounds. So the answer depends on the seed and the budget, and not on the number of threads.
"""

import functools
import math
from typing import Protocol

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase._runtime.threads import in_parallel
from hardphase.core.results import Result
from hardphase.core.validation import Rng
from hardphase.data.graphs.bitgraph import BitGraph
from hardphase.methods.ranking import top_k
from hardphase.problems.clique.algorithms.amp import amp_scores
from hardphase.problems.clique.algorithms.amp_guess import guessed_clique
from hardphase.problems.clique.graphs import (
    CliqueGraph,
    background_density,
    require_size,
)
from hardphase.problems.clique.rounding import clean_up, clique_result, greedy_clique
from hardphase.problems.clique.search.branch_and_bound import BranchAndBound
from hardphase.problems.clique.search.ordering import Ordering
from hardphase.problems.clique.search.partition import independent_sets
from hardphase.problems.clique.search.phased_walk import PhasedWalk
from hardphase.problems.clique.search.weighted_walk import VERTEX_BITS, WeightedWalk
from hardphase.problems.clique.theory import first_moment_clique_number, spectral_size

_SHORTEST_ROUND, _LONGEST_ROUND = 2**21, 2**26
#: A proof that takes less work than this is not worth sharing out.
_EASY_PROOF = 2**24
_BRANCHERS = 4
#: From these densities on, independent sets are cheap to find, and missing edges are few enough to
#: carry weights. Both take a matrix, and so a limited number of vertices.
_DENSITY_FOR_PARTITION, _DENSITY_FOR_WEIGHTS, _MATRIX_VERTICES = 0.6, 0.8, 2**VERTEX_BITS
#: Where it runs, the weighted walk has so many times the share of the other walk, or of a search
#: aimed at the bound.
_WEIGHTED_SHARE = 3
#: The partition into independent sets may cost so much work a pair of vertices.
_PARTITION_WORK = 64
#: A search aimed at the bound starts with so many times the share of the plain one. Each bound that
#: proves too high shrinks the share. The next is tried if the best clique is this near to it.
_AIMED_SHARE, _SHRINK, _NEAR_BOUND = 4, 0.7, 0.75
#: Local search keeps to this many vertices, from the densest part of the graph.
_DENSE_REGION, _SPARSE_REGION = 2**14, 2**11
#: The work spent on one neighbourhood of a sparse graph.
_WORK_PER_NEIGHBOURHOOD = 2**13
#: A guess seldom hits the clique, so a budget for fewer than this many is better spent on the walk.
_FEWEST_GUESSES = 16
#: When k is unknown, AMP and guesses look for these sizes, in units of the spectral threshold.
#: They are about the least within reach, and AMP finds any larger clique just as well.
_SOUGHT_SIZE, _GUESSED_SIZE = 0.68, 0.58


class _Searcher(Protocol):
    best: np.ndarray
    work: int

    @property
    def finished(self) -> bool: ...

    def advance(self, size: int, work: int) -> None: ...


class Portfolio:
    """The best clique so far, a bound on all cliques, and the searchers with their shares."""

    def __init__(
        self,
        graph: CliqueGraph,
        k: int | None,
        budget: int | None,
        time_limit: float | None,
        usual: int,
    ) -> None:
        require_size(graph, k or 0)
        self.graph, self.k = graph, k or 0
        self.deadline = Deadline(time_limit)
        self.budget = budget or (math.inf if time_limit else usual)
        self.best = np.arange(1)
        # A clique of s vertices needs s degrees of s - 1 or more.
        at_least = np.bincount(graph.degrees)[::-1].cumsum()[::-1]
        self.bound = int(np.count_nonzero(at_least > np.arange(len(at_least))))
        self.planted = False
        self.searchers: dict[_Searcher, float] = {}
        #: The branchers of one team share all the roots of one ordering.
        self.teams: list[list[BranchAndBound]] = []
        self._tightest: Ordering | None = None
        self._aimed_share = 0.0
        self._weighted: WeightedWalk | None = None

    @functools.cached_property
    def ordering(self) -> Ordering | None:
        """None if the time ran out."""
        ordering = Ordering.of(self.graph, self.deadline, len(self.best))
        if ordering is not None:
            self.offer(ordering.head)
            self.bound = min(self.bound, max(len(self.best), int(ordering.bounds.max())))
        return ordering

    @property
    def spent(self) -> int:
        return sum(searcher.work for searcher in self.searchers)

    @property
    def enough(self) -> int:
        return min(self.k or self.bound, self.bound)

    @property
    def going(self) -> bool:
        in_time = self.spent < self.budget and not self.deadline.passed
        return len(self.best) < self.enough and in_time

    def offer(self, clique: np.ndarray) -> None:
        self.best = max(self.best, clique, key=len)

    def run_greedy(self) -> None:
        if self.going:
            self.offer(greedy_clique(self.graph, self.graph.degrees))

    def look_for_planted(self, p: float | None) -> None:
        """Run AMP, and keep guessing neighbourhoods, at sizes that chance does not explain."""
        graph, p = self.graph, background_density(self.graph, self.k, p)
        scale, natural = spectral_size(graph.n, p), first_moment_clique_number(graph.n, p)
        size = self.k or max(round(_SOUGHT_SIZE * scale), natural + 2)
        if self.going and natural < size <= self.bound:
            found = clean_up(graph, amp_scores(graph, size, p, 60, self.deadline)[0], size)
            self.planted = len(found) >= size
            self.offer(found)
        size = self.k or round(_GUESSED_SIZE * scale)
        if self.going and max(natural + 3, len(self.best)) < size <= self.bound:
            guesser = _Guesser(graph, size, p, self.deadline)
            if self.budget >= _FEWEST_GUESSES * guesser.work_per_guess:
                self.searchers[guesser] = 1.0

    def add_proof(self, share: float) -> None:
        """Branch and bound alone while it is easy, which settles many graphs; then share it out."""
        if not self.going or (ordering := self.ordering) is None or not self.going:
            return
        first = BranchAndBound(ordering, np.flatnonzero(ordering.bounds > len(self.best)))
        alone = min(_EASY_PROOF, self.budget / 2)
        while self.going and first.work < alone and not first.finished and not first.strong:
            first.advance(len(self.best), int(min(_SHORTEST_ROUND / 8, alone)) + 1)
            self.offer(first.best)
        if first.finished:
            self.bound = len(self.best)
            return
        self._share_roots(first, share)
        if (
            self.going
            and isinstance(self.graph, BitGraph)
            and self.has_density(_DENSITY_FOR_PARTITION)
        ):
            work = int(min(_PARTITION_WORK * self.graph.n**2, self.budget / 4))
            sets = independent_sets(self.graph, work, self.deadline)
            if sets and len(sets) <= self.bound:
                self.bound = len(sets)
                ordering = Ordering.along(self.graph, np.concatenate(sets), self.deadline)
            self._tightest, self._aimed_share = ordering, _AIMED_SHARE * share
            self._aim_at_bound()

    def has_density(self, least: float) -> bool:
        """Whether the graph is so dense, and small enough for a matrix of numbers."""
        return self.graph.n <= _MATRIX_VERTICES and self.graph.density >= least

    def _share_roots(self, first: BranchAndBound, share: float) -> None:
        own, *others = (first.roots[i::_BRANCHERS] for i in range(_BRANCHERS))
        first.assign(own)
        like = functools.partial(BranchAndBound, first.ordering, strong=first.strong)
        team = [first, *(like(roots, first.floor) for roots in others)]
        self.teams.append(team)
        self.searchers |= dict.fromkeys(team, share / _BRANCHERS)

    def _aim_at_bound(self) -> None:
        """Start a second team, which seeks only a clique as large as the bound, so prunes more."""
        if self._tightest and self.going:
            roots = np.flatnonzero(self._tightest.bounds >= self.bound)
            first = BranchAndBound(self._tightest, roots, floor=self.bound - 1, strong=True)
            self._share_roots(first, self._aimed_share)

    def _review_proofs(self) -> None:
        """Lower the bound by the teams that have ended; aim at it again if it is within reach."""
        for team in [team for team in self.teams if all(each.finished for each in team)]:
            self.teams.remove(team)
            self.bound = min(self.bound, max(len(self.best), team[0].floor))
        if len(self.teams) == 1 and len(self.best) >= _NEAR_BOUND * self.bound:
            self._aimed_share *= _SHRINK
            self._aim_at_bound()

    def add_walks(self, share: float, rng: Rng) -> None:
        if not self.going:
            return
        graph = self.graph
        if not isinstance(graph, BitGraph) and self.ordering is not None:
            region = np.sort(self.ordering.vertices[:_SPARSE_REGION]).astype(np.int64)
        elif graph.n > _DENSE_REGION:
            region = top_k(graph.degrees, _DENSE_REGION)
        else:
            region = np.arange(graph.n)
        inside = BitGraph.from_graph(graph if len(region) == graph.n else graph.subgraph(region))
        generator = np.random.default_rng(rng)
        self.searchers[PhasedWalk(inside, region, self.enough, generator)] = share
        if len(region) == graph.n and self.has_density(_DENSITY_FOR_WEIGHTS):
            self._weighted = WeightedWalk(inside, self.enough, generator)
            self.searchers[self._weighted] = _WEIGHTED_SHARE * share

    def search_each_neighbourhood(self) -> None:
        """Search a little among each vertex's neighbours, as no walk covers a sparse graph."""
        if not self.going or self.ordering is None:
            return
        search = BranchAndBound(self.ordering, np.arange(len(self.ordering.vertices)))
        while self.going and not search.finished and search.work < self.budget:
            search.advance(len(self.best), _LONGEST_ROUND, _WORK_PER_NEIGHBOURHOOD)
            self.offer(search.best)

    def run(self) -> None:
        while self.going:
            active = {each: share for each, share in self.searchers.items() if not each.finished}
            # A clique as large as the bound needs no proof, and the walk tends to find it first.
            if self._weighted and len(self.teams) > 1:
                share = _WEIGHTED_SHARE * self._aimed_share
                active[self._weighted] = max(active[self._weighted], share)
            # Rounds grow with the work done, so that little is lost when one searcher settles it.
            work = min(
                max(self.spent / 4, _SHORTEST_ROUND), _LONGEST_ROUND, self.budget - self.spent
            )
            unit, size = work / sum(active.values()), len(self.best)
            turns = [
                functools.partial(searcher.advance, size, int(unit * share) + 1)
                for searcher, share in active.items()
            ]
            in_parallel(lambda turn: turn(), turns)
            for searcher in active:
                self.offer(searcher.best)
            self._review_proofs()

    def result(self, *, must_prove: bool = False) -> Result:
        if len(self.best) >= self.bound:
            return clique_result(self.graph, self.best, optimal=True)
        best = greedy_clique(self.graph, self.graph.degrees, self.best)
        wanted = self.enough if must_prove or self.deadline.passed else self.k
        optimal = len(best) >= self.bound
        return clique_result(self.graph, best, wanted, deadline=self.deadline, optimal=optimal)


class _Guesser:
    """`amp-guess`, a few guesses at a time."""

    def __init__(self, graph: CliqueGraph, k: int, p: float, deadline: Deadline) -> None:
        self.best, self.work = np.arange(0), 0
        self._guess = functools.partial(
            guessed_clique, graph, k=k, p=p, steps=30, deadline=deadline
        )
        self._graph, self._k, self._deadline = graph, k, deadline
        self._waiting = np.argsort(graph.degrees, kind="stable").tolist()
        self.work_per_guess = 2**19 + int((graph.n * p) ** 2 / 2)
        self._credit = 0

    @property
    def finished(self) -> bool:
        return not self._waiting or len(self.best) >= self._k

    def advance(self, size: int, work: int) -> None:
        self._credit += work
        if size >= self._k:
            self._waiting.clear()
        while self.work + self.work_per_guess <= self._credit and not self.finished:
            self.work += self.work_per_guess
            start = self._guess(self._waiting.pop())
            self.best = max(
                self.best, greedy_clique(self._graph, self._graph.degrees, start), key=len
            )
