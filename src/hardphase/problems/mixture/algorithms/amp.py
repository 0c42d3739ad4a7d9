"""Approximate message passing for spherical clusters with Gaussian means."""

import math
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
import scipy
from numpy.typing import ArrayLike

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.results import Result, as_values
from hardphase.core.validation import Count, Positive, Rng
from hardphase.data.table import as_cells
from hardphase.errors import InputError
from hardphase.methods.cluster.kmeans import inertia, squared_norms
from hardphase.methods.cluster.softmax import softmax
from hardphase.methods.fixed_point import iterate
from hardphase.methods.tables.whitening import principal_axes, smaller_gram
from hardphase.problems.mixture.cloud import Cloud, Grouping, TableOptions
from hardphase.problems.mixture.fitting.starts import partition

#: By default there is a run for every two groups, up to this many.
RUNS = 4
STEPS = 200
#: The share of the old message that is kept.
DAMPING = 0.25
#: A run ends when its predictive score has moved by less than `TOLERANCE` over this many steps.
PATIENCE = 10
TOLERANCE = 1.5e-3
#: Runs whose predictive score is this close to the best are averaged with it.
RIVALRY = 0.02
#: The separation from which groups count as far apart.
CLEAR = 8
#: A run has diverged when a mean's squared length is this many times that of the whole table.
RUNAWAY = 1e6


@algorithm(as_cells, answer="labels")
def amp(
    table: Any,
    groups: Count,
    *,
    start: ArrayLike | None = None,
    starts: Count | None = None,
    steps: Count = STEPS,
    time_limit: Positive | None = None,
    rng: Rng = None,
    **options: Unpack[TableOptions],
) -> Result:
    """Approximate message passing, which learns the noise level and the groups' sizes.

    With R the (groups, n) responsibilities, noise variance v and prior variance t of the means:

        A = R R',  S = (A + v / t)^-1,  M = S (R Y - (diag(R 1) - A) M),
        R = softmax((M Y' - |M_k|^2 / 2) / v - d S R),

    where the last term of M and of R is Onsager's. This is the iteration of @lesieur2016, with
    damping. Many groups give many fixed points that fit alike, so several runs (`starts`) are
    matched and averaged. `start` gives the labels for a single run instead. A step costs
    O(n groups (d + groups)), and the spectral start O(n d min(n, d)).

    In very few dimensions it can diverge, and then answers with its start and that status.

    >>> amp([[0, 0], [0, 1], [9, 9], [9, 8]], 2, rng=0).answer.tolist()
    [0, 0, 1, 1]
    """
    deadline, cloud = Deadline(time_limit), Cloud.as_given(table, groups, **options)
    points, generator = cloud.points, np.random.default_rng(rng)
    if start is not None:
        labels = np.unique(as_values(start, len(table))[cloud.cleaned.kept], return_inverse=True)[1]
        if starts or labels.ndim != 1 or labels.max() >= groups:
            raise InputError(f"start takes one of {groups} labels for each row, and no starts.")
    if groups == 1:
        return cloud.result(np.zeros(len(points), dtype=int))
    if start is not None:
        found = _from_labels(points, labels, groups).finish(steps, deadline)
        return cloud.report(found.labelling(), deadline)
    found = averaged_runs(points, groups, generator, deadline, starts, steps)
    if _may_freeze(points, found.responsibilities) and not deadline.passed:
        labels = partition(points, groups, generator, most=1)
        warm = _from_labels(points, labels, groups).finish(steps, deadline)
        found = warm if warm.predictive > found.predictive + RIVALRY else found
    return cloud.report(found.labelling(), deadline)


def _from_labels(points: np.ndarray, labels: np.ndarray, groups: int) -> "_Run":
    """A run that starts at the partition's own noise; a larger one makes near groups collapse."""
    between = min(1 - inertia(points, labels) / points.size, 0.999)
    members = (labels == np.arange(groups)[:, None]).astype(np.float32)
    return _Run(points.astype(np.float32), members, between * groups / (groups - 1))


def _may_freeze(points: np.ndarray, responsibilities: np.ndarray) -> bool:
    """Whether k-means deserves a try, since a faint start can merge groups that are far apart."""
    within, dim = inertia(points, responsibilities.argmax(axis=0)), points.shape[1]
    return dim < 10 * len(responsibilities) or dim * (points.size - within) > CLEAR * within


def averaged_runs(
    points: np.ndarray,
    groups: int,
    rng: np.random.Generator,
    deadline: Deadline,
    runs: int | None = None,
    steps: int = STEPS,
    to_beat: float = -math.inf,
) -> Grouping:
    """The consensus of runs of AMP on centred points; it gives up if far below `to_beat`."""
    found: list[Grouping] = []
    for run in _faint_starts(points.astype(np.float32), groups, rng, runs):
        found.append(run.finish(steps, deadline))
        repeated = any(abs(other.predictive - found[-1].predictive) < 2e-5 for other in found[:-1])
        if repeated or found[0].predictive < to_beat - 5 * RIVALRY or deadline.passed:
            break
    best = max(found, key=lambda run: run.predictive)
    rivals = [run.responsibilities for run in found if run.predictive >= best.predictive - RIVALRY]
    consensus = best.responsibilities
    for _ in range(2 if len(rivals) > 1 else 0):
        consensus = np.mean(
            [_aligned(responsibilities, consensus) for responsibilities in rivals], axis=0
        )
    return Grouping("amp", consensus, best.predictive, best.status)


def _faint_starts(
    points: np.ndarray, groups: int, rng: np.random.Generator, runs: int | None
) -> Iterator["_Run"]:
    """A faint pull towards random points lets the groups form gradually."""
    gram = smaller_gram(points)
    scores = points @ principal_axes(points, groups - 1, gram)[1]
    share = min(_signal_share(gram, points.shape, groups), 0.5)
    for _ in range(runs or min(groups // 2, RUNS)):
        responsibilities = scores[rng.choice(len(points), groups, replace=False)] @ scores.T
        responsibilities *= 0.7 / (responsibilities.std() or 1.0)
        softmax(responsibilities, np.zeros(groups))
        yield _Run(points, responsibilities, share)


def _aligned(responsibilities: np.ndarray, reference: np.ndarray) -> np.ndarray:
    return responsibilities[
        scipy.optimize.linear_sum_assignment(reference @ responsibilities.T, maximize=True)[1]
    ]


class _Run:
    """The state of one run, on float32 points.

    `share` is the part of the variance that the means are first taken to carry.
    """

    def __init__(self, points: np.ndarray, start: np.ndarray, share: float) -> None:
        self.points, (self.rows, self.dim), groups = points, points.shape, len(start)
        self.start, self.responsibilities, self.damped = start, start.copy(), start.copy()
        self.variance = float(squared_norms(points).mean()) / self.dim
        # With a prior below AMP's threshold every group would fade into one.
        self.faintest = min(1.1 * groups / math.sqrt(points.size), 0.3) * self.variance
        self.prior = max(share * self.variance, self.faintest)
        self.noise = self.variance - self.prior * (1 - 1 / groups)
        self.means = np.zeros((groups, self.dim))
        self.gram, self.field = self._messages()
        self.history: list[float] = []

    def finish(self, steps: int, deadline: Deadline) -> Grouping:
        """Where the run ends; or its start if it diverges, as it can in very few dimensions."""
        ended = iterate(_Run._step, self, tolerance=TOLERANCE, max_steps=steps, deadline=deadline)
        if ended.status == "diverged":
            return Grouping("amp", self.start, self.history[0], ended.status)
        return Grouping("amp", self.responsibilities, self.history[-1], ended.status)

    def _messages(self) -> tuple[np.ndarray, np.ndarray]:
        shares = self.responsibilities
        gram, field = (shares @ shares.T).astype(float), shares @ self.points
        return gram, field - (np.diag(gram.sum(axis=1)) - gram) @ self.means

    def _step(self) -> tuple["_Run", float]:
        noise, sizes = self.noise, self.gram.sum(axis=1)
        posterior_covariance = np.linalg.inv(self.gram + noise / self.prior * np.eye(len(sizes)))
        self.means = posterior_covariance @ self.field
        lengths = squared_norms(self.means)
        if lengths.max() > RUNAWAY * self.rows * self.dim * self.variance:
            return self, math.inf
        # Halfway to equal weights: following the sizes fully lets large groups feed on the noise.
        offsets = np.log((sizes / self.rows + 1 / len(sizes)) / 2) - lengths / (2 * noise)
        logits = self.responsibilities
        np.matmul((self.means / noise).astype(np.float32), self.points.T, out=logits)
        logits -= (self.dim * posterior_covariance).astype(np.float32) @ self.damped
        # Onsager's term leaves each point's own influence out, so this fit is a fresh point's.
        fit = float(softmax(logits, offsets).mean())
        self.damped *= DAMPING
        self.damped += (1 - DAMPING) * self.responsibilities
        constant = self.variance / noise + math.log(2 * math.pi * noise)
        self.history.append(fit - self.dim / 2 * constant)

        gram, field = self._messages()
        self.gram += (1 - DAMPING) * (gram - self.gram)
        self.field += (1 - DAMPING) * (field - self.field)
        if len(self.history) <= PATIENCE:
            return self, 1.0
        # The points are centred, so the means' common part says nothing of their prior.
        moments = lengths / self.dim + noise * (
            posterior_covariance.diagonal() - posterior_covariance.mean()
        )
        self.prior = max(moments.sum() / (len(sizes) - 1), self.faintest)
        self.noise = max(self.variance - sizes @ moments / self.rows, 1e-3 * self.variance)
        return self, abs(self.history[-1] - self.history[-1 - PATIENCE])


def _signal_share(gram: np.ndarray, shape: tuple[int, ...], groups: int) -> float:
    """A first guess at the means' share s of the variance.

    Gaussian means add s^2 d / groups to the relative variance d / n of the covariance's spectrum.
    """
    rows, dim = shape
    excess = dim * float(np.sum((gram / np.trace(gram)) ** 2)) - 1 - dim / rows
    return math.sqrt(max(excess, 0) * groups / dim)
