"""The one score: how much a partition shortens a code for the network that knows about closure.

Vertices arrive at random, in proportion to their degrees, and name their earlier neighbours. With
chance s a name is a friend of one already named, and otherwise a free stub, drawn with a preference
between groups. For a name u of v, of kind t,

    P(u) = s closure(u) + (1 - s) free[u, t] w[t, g_v, g_u] / sum_x free[x, t] w[t, g_v, g_x].

With one group and s = 0 this is the configuration model. The score is the log likelihood ratio
against one group, in nats, less the length of the labels and BIC's price of the preferences w.
`constants` explains the allowances that are made for closure and for strata of degree.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
import scipy

from hardphase.data.graphs.graph import SparseGraph
from hardphase.problems.sbm.blocks import Form
from hardphase.problems.sbm.degrees import DegreeModel
from hardphase.problems.sbm.networks import code_kernels, constants
from hardphase.problems.sbm.networks.layers import Layers


@dataclass(frozen=True, eq=False)
class _Arrivals:
    """The network in several orders of arrival, as one copy after another.

    `code_kernels` describes the `lists`. `order` holds the vertex of each arrival, and `namers` the
    arrival that gives each name. `closure`, like all that the methods return, has a row an order.
    """

    order: np.ndarray
    namers: np.ndarray
    lists: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
    closure: np.ndarray

    @classmethod
    def draw(cls, layers: Layers, orders: int, rng: np.random.Generator) -> "_Arrivals":
        graph, matrix = layers.graph, layers.matrix(layers.kinds)
        order = np.argsort(rng.exponential(size=(orders, graph.n)) / graph.degrees)
        if layers.sides is not None:
            order = np.take_along_axis(order, np.argsort(layers.sides[order], kind="stable"), 1)
        copies = scipy.sparse.block_diag([matrix] * orders, "csr") if orders > 1 else matrix
        rows = (order + graph.n * np.arange(orders)[:, None]).ravel()
        # Transposing sorts each row, so two permutations of rows give sorted lists in O(m).
        whole = copies[rows].T.tocsr()[rows]
        owners = np.repeat(np.arange(order.size, dtype=np.int32), np.diff(whole.indptr))
        earlier = whole.indices < owners
        starts = np.append(0, np.cumsum(earlier))[whole.indptr]
        names, kinds, count = whole.indices[earlier], whole.data[earlier], len(layers.reverse)
        stubs = np.bincount(names * np.int64(count) + kinds, minlength=order.size * count)
        lists = starts, names, kinds, stubs.reshape(-1, count).astype(np.int32)
        reach = constants.CLOSURE_REACH if layers.sides is None else 0
        closure = code_kernels.closure_chances(*lists, whole.indptr, whole.indices, reach)
        return cls(order.ravel(), owners[earlier], lists, closure.reshape(orders, -1))

    def shuffled(self, rng: np.random.Generator) -> "_Arrivals":
        """The same arrivals without closure, each of which lists its names in a random order."""
        starts, names, kinds, stubs = self.lists
        turns = np.argsort(self.namers + rng.random(len(names)) / 2)
        lists = starts, names[turns], kinds[turns], stubs
        return _Arrivals(self.order, self.namers, lists, np.full_like(self.closure, -1))

    def fit(self, labels: np.ndarray, form: Form) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each name's chance as a free stub, the share of closure, and BIC's price."""
        labels, groups, (_, names, kinds, _) = labels[self.order], labels.max() + 1, self.lists
        own, offers = code_kernels.free_stubs(*self.lists, labels, form == "full")
        ours, theirs, shape = labels.take(self.namers), labels.take(names), self.closure.shape
        rows = kinds.astype(np.int32) if form == "uniform" else kinds * groups + ours
        columns = theirs if form == "full" else (ours == theirs).astype(np.int32)
        direct, share = code_kernels.fit_mixture(
            self.closure, own.reshape(shape), offers.reshape(*shape, -1), rows.reshape(shape),
            columns.reshape(shape), constants.TOLL, constants.STEPS,
        )  # fmt: skip
        cells = self.lists[3].shape[1] * groups
        uses = [np.bincount(each, minlength=cells) for each in rows.reshape(shape)]
        return direct, share, (offers.shape[1] - 1) * np.log1p(uses).sum(axis=1) / 2

    def log_likelihood(self, direct: np.ndarray, share: np.ndarray | None = None) -> np.ndarray:
        """That of all names, given their chances as free stubs and any share of closure."""
        if share is not None:
            direct = np.where(self.closure < 0, direct, (1 - share) * direct + share * self.closure)
        return np.log(direct).sum(axis=1, dtype=float)


class Code:
    """Scores for partitions of one network, each in O(m) time.

    The likelihood ratio is averaged over some `orders` of arrival. They are part of the code, and
    the same for every seed. `closure` is the share s that fits one group.
    """

    def __init__(self, layers: Layers, orders: int) -> None:
        self._arrivals = _Arrivals.draw(layers, orders, np.random.default_rng(0))
        self._one_group = np.zeros(layers.graph.n, np.int32)
        self._null, self._null_share, _ = self._arrivals.fit(self._one_group, "uniform")
        self._null_without_closure = self._arrivals.log_likelihood(self._null)
        self._degrees = DegreeModel.fit(layers.graph.degrees)
        self.closure = float(self._null_share.mean())

    def score(self, labels: np.ndarray, form: Form) -> float:
        """The nats that these labels, int32 and without gaps, save against one group."""
        arrivals, sizes, null_share = self._arrivals, np.bincount(labels), self._null_share
        direct, share, price = arrivals.fit(labels, form)
        if form != "full":
            null_share = np.minimum(null_share, constants.CLOSURE_ALLOWANCE * share)
        one_group = arrivals.log_likelihood(self._null, null_share)
        by_closure = np.maximum(one_group - self._null_without_closure, 0)
        doublings = math.log2(min(len(sizes), constants.MANY_GROUPS))
        price += label_length(sizes) + constants.MISFIT * by_closure * doublings
        gains = arrivals.log_likelihood(direct, share) - one_group - price
        # A full table fits any real network somewhat better, since it also absorbs how the
        # degrees correlate. It is trusted as far as it leaves nothing to closure.
        if form == "full":
            gains = np.minimum(gains, gains * (1 - share[:, 0]))
        return self.beyond_strata(_log_mean_exp(gains), labels)

    def score_without_order(self, labels: np.ndarray, form: Form) -> float:
        """The score without closure, for names in a random order. Evidence must stand here too.

        `score` lists names by arrival. Where a vertex names much of the network, that order can be
        foretold from any group of early arrivals, which then saves nats although it is no group.
        """
        arrivals, one_group = self._shuffled
        direct, _, price = arrivals.fit(labels, form)
        gains = arrivals.log_likelihood(direct) - one_group - price
        return _log_mean_exp(gains) - label_length(np.bincount(labels))

    @functools.cached_property
    def _shuffled(self) -> tuple[_Arrivals, np.ndarray]:
        """The arrivals with their names shuffled, and the log likelihood of one group."""
        arrivals = self._arrivals.shuffled(np.random.default_rng(1))
        return arrivals, arrivals.log_likelihood(arrivals.fit(self._one_group, "uniform")[0])

    def beyond_strata(self, score: float, labels: np.ndarray) -> float:
        """The score, or a negative one if the degrees alone explain much of it."""
        if score <= 0 or labels.max() >= constants.MANY_GROUPS:
            return float(score)
        bar = constants.STRATA * self._degrees.gain_of_strata(labels)
        return float(score if score > bar else score - bar)

    def without_closure(self, share: float, kept: np.ndarray) -> SparseGraph:
        """The edges among the `kept` vertices that are likelier free than closed, at this share."""
        arrivals, direct = self._arrivals, self._null[0]
        ends = arrivals.order[[arrivals.namers[: len(direct)], arrivals.lists[1][: len(direct)]]]
        free = (share * arrivals.closure[0] < (1 - share) * direct) & kept[ends].all(axis=0)
        return SparseGraph.from_edges(len(kept), *ends[:, free])


def label_length(sizes: np.ndarray) -> float:
    """The nats that name a partition with these sizes, all sizes being equally likely."""
    n, groups = sizes.sum(), len(sizes)
    labellings = math.lgamma(n + groups) - math.lgamma(groups)
    return float(labellings - scipy.special.gammaln(sizes + 1).sum() - math.lgamma(groups + 1))


def _log_mean_exp(values: np.ndarray) -> float:
    return float(np.logaddexp.reduce(values)) - math.log(len(values))
