"""The sequential sampler: one bit at a time, each by the weights some levels further down."""

import functools
import math

import numpy as np
import scipy

from hardphase._runtime.limits import Deadline
from hardphase._runtime.threads import in_parallel
from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import Count, Positive, Rng
from hardphase.methods.ensembles.gaussian_tree import bits_of
from hardphase.problems.crem.algorithms.kernels import (
    Frontier,
    choose_by_weight,
    step_half,
    step_levels,
    weigh_half,
)
from hardphase.problems.crem.tree import Beta, EnergyTree, Levels, as_tree
from hardphase.problems.crem.weights import repeated

_NODES_A_CALL = 2**22
#: From this many nodes on, each half of the frontier is worth a thread.
_WIDE = 2**17


@algorithm(as_tree)
def sequential(
    tree: EnergyTree,
    beta: Beta | None = None,
    *,
    look_ahead: Levels = 12,
    samples: Count = 1,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """Step to a child in proportion to the weight of its descendants `look_ahead` levels down.

    In this sampler of @lee2024, the child v has a chance proportional to the sum of exp(beta X_u)
    over the nodes u under v that lie m = `look_ahead` levels ahead. It takes O(2^m depth) time and
    O(2^m + depth) memory, and is exact once m reaches the depth.

    `log_weight` is log(exp(beta X) / q), for the chance q of the leaf. With several `samples`, the
    first is the answer, and the effective sample size of their weights says how far to trust it.
    `predicted_effective_fraction` estimates that from one draw, as exp(-sum of the squared changes
    in the estimate of log Z on the way).

    The weights also estimate `log_partition`, and the Gibbs measure's mean as `weighted_energy`.

    >>> tree = EnergyTree(depth=40, beta=0.5, covariance="brw", key=1)
    >>> sequential(tree, look_ahead=6, rng=0).answer.shape
    (40,)
    """
    tree = tree.at(beta)
    return repeated(
        functools.partial(_draw, tree, min(look_ahead, tree.depth)), samples, time_limit, rng
    )


def _draw(
    tree: EnergyTree, look_ahead: int, deadline: Deadline, rng: np.random.Generator
) -> Result:
    steps, width = tree.depth - look_ahead, 2**look_ahead
    keys, logs = np.empty((2, width), np.uint64), np.empty((2, width))
    keys[0], heights = tree.descendants(tree.path(), 0, look_ahead)
    logs[0] = tree.beta * heights
    bits, halves = np.empty(steps, np.int64), np.empty((steps + 1, 2))
    slopes = tree.beta * tree.deviations[look_ahead + 1 :]
    frontier = Frontier(keys, logs, np.empty(width), slopes, rng.random(steps), halves, bits)
    if (done := _descend(frontier, deadline)) < steps:
        return tree.cut_short(bits[:done], rng)
    # The last frontier is of leaves, so the remaining bits are one exact draw.
    last, _ = choose_by_weight(logs[steps % 2], 1.0, rng.random())
    log_sums = np.logaddexp(*halves.T)
    growth = log_sums[1:] - halves[np.arange(steps), bits]
    increments = growth - np.diff(tree.annealed()[look_ahead:])
    return tree.result(
        np.concatenate([bits, bits_of(last, look_ahead)]),
        functools.partial(sequential_law, tree, look_ahead=look_ahead),
        log_weight=float(log_sums[0] + growth.sum()),
        predicted_effective_fraction=math.exp(-increments @ increments),
    )


def _descend(frontier: Frontier, deadline: Deadline) -> int:
    """Choose the bits, and say how many were chosen in time."""
    steps, width = len(frontier.bits), len(frontier.weights)
    for side in range(2):
        weigh_half(frontier, 0, side)
    stride = 1 if width >= _WIDE else _NODES_A_CALL // width
    for first in range(0, steps, stride):
        if deadline.passed:
            return first
        if width >= _WIDE:
            in_parallel(functools.partial(step_half, frontier, first), range(2))
        else:
            step_levels(frontier, first, min(first + stride, steps))
    return steps


@algorithm(as_tree)
def sequential_law(
    tree: EnergyTree, beta: Beta | None = None, *, look_ahead: Levels = 12
) -> np.ndarray:
    """The log chance that `sequential` gives each leaf, in binary order, in O(2^depth) time."""
    tree, look_ahead = tree.at(beta), min(look_ahead, tree.depth)
    tree.require_listable()
    nodes, law = tree.descendants(tree.path(), 0, look_ahead), np.zeros(1)
    for level in range(look_ahead, tree.depth):
        halves = _log_sums(tree.beta * nodes[1].reshape(2 * len(law), -1))
        law, nodes = extended(law, halves), tree.descendants(nodes, level, 1)
    return extended(law, tree.beta * nodes[1])


def _log_sums(logs: np.ndarray) -> np.ndarray:
    """log sum exp of each row of finite numbers, without the extra passes of SciPy's."""
    peaks = logs.max(axis=1)
    weights = logs - peaks[:, None]
    return peaks + np.log(np.exp(weights, out=weights).sum(axis=1))


def extended(law: np.ndarray, log_weights: np.ndarray) -> np.ndarray:
    """The log law after each node has chosen among its own share of `log_weights`."""
    choices = scipy.special.log_softmax(log_weights.reshape(len(law), -1), axis=1)
    return (law[:, None] + choices).ravel()
