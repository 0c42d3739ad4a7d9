"""Mixtures of Student laws, fitted by EM (@peel2000).

The degrees of freedom are fitted too. On Gaussian data they run to the top of their range; on real
tables they keep outliers from claiming components of their own.
"""

import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import Deadline
from hardphase.core.results import Status
from hardphase.methods.cluster.kmeans import squared_norms
from hardphase.methods.cluster.softmax import softmax
from hardphase.methods.fixed_point import iterate
from hardphase.methods.tables.repeats import smallest_steps

Shape = Literal["spherical", "diagonal", "tied", "full"]

#: The gain in log-likelihood per point at which EM stops.
TOLERANCE = 2e-4
#: Pseudo-points of the common scale that each component holds, so that none can collapse.
PRIOR_POINTS = 2
DOFS = 2.0 ** np.array([2, 3, 4, 5, 6, 8, 10, 12])
#: Rows that are classified at a time.
BLOCK = 4096


@dataclass(frozen=True)
class CovarianceFamily:
    """The shape of the covariances. If `unequal`, each component scales the common one."""

    shape: Shape = "spherical"
    unequal: bool = False
    least_dof: float = DOFS[0]

    def parameters(self, count: int, dim: int) -> int:
        """Free parameters of the weights and covariances of `count` components."""
        matrix = dim * (dim + 1) // 2
        sizes = {"spherical": 1, "diagonal": dim, "tied": matrix, "full": count * matrix}
        return sizes[self.shape] + (count - 1) * (1 + self.unequal)


class Points:
    """Rows to fit or classify, with the variance `blur` that rounding hid in each column."""

    def __init__(self, rows: np.ndarray, blur: np.ndarray) -> None:
        self.rows, self.blur = rows, blur

    @functools.cached_property
    def squares(self) -> np.ndarray:
        return self.rows**2

    @functools.cached_property
    def outer_products(self) -> np.ndarray:
        return np.einsum("ni,nj->nij", self.rows, self.rows).reshape(len(self.rows), -1)

    def distances(self, means: np.ndarray, root: np.ndarray) -> np.ndarray:
        """Expected squared Mahalanobis distances (components, n); `root` as in the mixture."""
        if root.ndim == 3:
            precisions = root.mT @ root
            pulled = np.matvec(precisions, means)
            products = pulled @ self.rows.T
            products -= precisions.reshape(len(means), -1) / 2 @ self.outer_products.T
            own = np.vecdot(pulled, means) + (root**2 @ self.blur).sum(axis=1)
            return _complete_squares(products, own, np.zeros(len(self.rows)))
        centres = sphered(means, root)
        own = squared_norms(centres) + np.sum(root**2 @ self.blur)
        if root.ndim == 1:
            return _complete_squares((centres * root) @ self.rows.T, own, self.squares @ root**2)
        white = sphered(self.rows, root)
        return _complete_squares(centres @ white.T, own, squared_norms(white))


def _complete_squares(
    products: np.ndarray, by_row: np.ndarray, by_column: np.ndarray
) -> np.ndarray:
    """|a|^2 + |b|^2 - 2 a.b, formed in double precision and kept in single."""
    distances = np.empty(products.shape, np.float32)
    _fill_squares(products, by_row, by_column, distances)
    return distances


@kernel
def _fill_squares(
    products: np.ndarray, by_row: np.ndarray, by_column: np.ndarray, distances: np.ndarray
) -> None:
    for k in range(products.shape[0]):
        own = by_row[k]
        for i in range(products.shape[1]):
            distances[k, i] = max(own + by_column[i] - 2 * products[k, i], 0.0)


def sphered(points: np.ndarray, root: np.ndarray) -> np.ndarray:
    """The points in coordinates that make a common covariance the identity."""
    return points * root if root.ndim == 1 else points @ root.T


def log_determinant(root: np.ndarray) -> np.ndarray:
    """That of an inverse root, or of each of several."""
    return np.log(root if root.ndim == 1 else root.diagonal(0, -2, -1)).sum(axis=-1)


@dataclass(frozen=True, eq=False)
class StudentMixture:
    """A mixture of Student laws.

    Attributes:
        root: The inverse Cholesky factor of the common covariance, only its diagonal if that is
            all, or one for each component.
        scales: Each component's multiple of that covariance.
    """

    weights: np.ndarray
    means: np.ndarray
    root: np.ndarray
    scales: np.ndarray
    dof: float

    @property
    def log_peaks(self) -> np.ndarray:
        """The log of each component's weighted density at its mean."""
        dim = self.means.shape[1]
        volumes = dim / 2 * np.log(self.scales) - log_determinant(self.root)
        return np.log(self.weights) - volumes + _log_student_peak(self.dof, dim)

    def e_step(self, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The responsibilities and the log-densities. Distances become 1 + distance / dof."""
        distances *= (1 / (self.dof * self.scales)).astype(np.float32)[:, None]
        distances += 1
        logits, peaks = np.log(distances), self.log_peaks
        logits *= -(self.dof + self.means.shape[1]) / 2
        return logits, softmax(logits, peaks - peaks.max()) + peaks.max()

    def posterior(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The responsibilities (components, n) and the log-densities of any points."""
        return self.e_step(points.distances(self.means, self.root))

    def classify(
        self, rows: np.ndarray, blur: np.ndarray, owners: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's likeliest component, or group that `owners` joins, and its probability."""
        labels, confidence = np.empty(len(rows), np.intp), np.empty(len(rows))
        for first in range(0, len(rows), BLOCK):
            block = slice(first, first + BLOCK)
            shares = self.posterior(Points(rows[block], blur))[0]
            if owners is not None:
                shares = np.eye(owners.max() + 1, dtype=np.float32)[:, owners] @ shares
            # NumPy's argmax down the columns would take longer than the posterior.
            confidence[block] = highest = shares.max(axis=0)
            numbers = np.arange(len(shares), dtype=np.int32)[:, None]
            labels[block] = ((shares == highest) * numbers).max(axis=0)
        return labels, confidence


@dataclass(frozen=True, eq=False)
class MixtureFit:
    """A mixture with its E step. `weighted` is the responsibilities times Student's weights."""

    family: CovarianceFamily
    mixture: StudentMixture
    responsibilities: np.ndarray
    weighted: np.ndarray
    log_likelihood: float
    status: Status = "ok"

    @property
    def labels(self) -> np.ndarray:
        return self.responsibilities.argmax(axis=0)

    @property
    def method(self) -> str:
        spreads = "unequal" if self.family.unequal or self.family.shape == "full" else "equal"
        return f"em ({self.family.shape}, {spreads} spreads)"

    @property
    def bic(self) -> float:
        """The log-likelihood less log(n) / 2 for each parameter; larger is better."""
        means = self.mixture.means
        parameters = means.size + self.family.parameters(*means.shape)
        return self.log_likelihood - parameters * math.log(self.weighted.shape[1]) / 2

    @property
    def signal(self) -> float:
        """The sum of squares between the groups, in units of noise, for each entry of the means."""
        means, root = self.mixture.means, self.mixture.root
        white = np.matvec(root, means) if root.ndim == 3 else sphered(means, root)
        return float(self.responsibilities.sum(axis=1) @ squared_norms(white)) / means.size

    @property
    def log_evidence(self) -> float:
        """Like BIC, but the means have a fitted Gaussian prior, which suits wide tables too."""
        (count, rows), dim = self.weighted.shape, self.mixture.means.shape[1]
        free = (count - 1) * dim
        means = free * (1 + math.log(max(self.signal * count * dim / max(free, 1), 1)))
        others = (self.family.parameters(count, dim) + count - 1) * math.log(rows)
        return self.log_likelihood - (means + others) / 2


def rounded(rows: np.ndarray) -> Points:
    """Centred rows, blurred by the variance h^2 / 12 of rounding to each column's least step h.

    No component may be tighter, or counts and flags would have infinite likelihood.
    """
    floor = 1e-12 * squared_norms(rows.T) / len(rows) + 1e-200
    return Points(rows, np.maximum(smallest_steps(rows) ** 2 / 12, floor))


def fit_mixture(
    points: Points,
    start: np.ndarray | MixtureFit,
    family: CovarianceFamily,
    steps: int,
    deadline: Deadline,
) -> MixtureFit:
    """EM from another fit, or from labels."""
    if isinstance(start, MixtureFit):
        first = _step(points, family, start.responsibilities, start.weighted, start.mixture.scales)
    else:
        members = (start == np.unique(start)[:, None]).astype(np.float32)
        first = _step(points, family, members, members, np.ones(len(members)))

    def step(fit: MixtureFit) -> tuple[MixtureFit, float]:
        following = _step(points, family, fit.responsibilities, fit.weighted, fit.mixture.scales)
        return following, abs(following.log_likelihood - fit.log_likelihood) / len(points.rows)

    steps = 0 if deadline.passed else steps - 1
    ended = iterate(step, first, tolerance=TOLERANCE, max_steps=steps, deadline=deadline)
    return dataclasses.replace(ended.state, status=ended.status)


def _step(
    points: Points,
    family: CovarianceFamily,
    shares: np.ndarray,
    weighted: np.ndarray,
    scales: np.ndarray,
) -> MixtureFit:
    dim = points.rows.shape[1]
    sizes = shares.sum(axis=1).astype(float)
    means, root = _means_and_root(points, family.shape, weighted.astype(float), scales)
    distances = points.distances(means, root)
    if family.unequal:
        scales = (np.vecdot(weighted, distances) / dim + PRIOR_POINTS) / (sizes + PRIOR_POINTS)
    dof = _best_dof((distances / scales.astype(np.float32)[:, None]).min(axis=0), dim)
    dof = max(dof, family.least_dof)
    mixture = StudentMixture(sizes / sizes.sum(), means, root, scales, dof)
    shares, log_densities = mixture.e_step(distances)
    weighted = np.divide(shares, distances, out=distances)
    weighted *= 1 + dim / dof
    return MixtureFit(family, mixture, shares, weighted, float(log_densities.sum()))


def _means_and_root(
    points: Points, shape: Shape, weighted: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    (rows, dim), totals = points.rows.shape, weighted.sum(axis=1)
    means = weighted @ points.rows / totals[:, None]
    by_point, by_component = (1 / scales) @ weighted, totals / scales
    by_point, by_component = by_point / by_component.sum(), by_component / by_component.sum()
    variances = np.maximum(by_point @ points.squares - by_component @ means**2, 0) + points.blur
    if shape in ("spherical", "diagonal"):
        return means, (variances if shape == "diagonal" else np.full(dim, variances.mean())) ** -0.5
    scatter = (points.rows.T * by_point) @ points.rows - (means.T * by_component) @ means
    # Shrink the correlations by the share of their size that sampling noise would explain.
    squares = (scatter**2 / variances / variances[:, None])[~np.eye(dim, dtype=bool)]
    noise = np.sum((1 - squares) ** 2) / rows
    scatter *= 1 - max(noise / (noise + squares.sum() + 1e-300), 1e-6)
    np.fill_diagonal(scatter, variances)
    if shape == "full":
        own = (weighted @ points.outer_products / totals[:, None]).reshape(-1, dim, dim)
        own += np.diag(points.blur) - means[:, :, None] * means[:, None, :]
        # The posterior mean under an inverse Wishart prior around the common covariance.
        trust = (totals / (totals + dim + PRIOR_POINTS))[:, None, None]
        scatter = trust * own + (1 - trust) * scatter
    return means, np.linalg.inv(np.linalg.cholesky(scatter))


@functools.cache
def _log_student_peak(dof: float, dim: int) -> float:
    return math.lgamma((dof + dim) / 2) - math.lgamma(dof / 2) - dim / 2 * math.log(dof * math.pi)


def _best_dof(distances: np.ndarray, dim: int) -> float:
    """The likeliest of `DOFS`, from each point's squared distance to its nearest component."""
    tails = np.log(1 + np.multiply.outer((1 / DOFS).astype(np.float32), distances)).mean(axis=1)
    peaks = [_log_student_peak(dof, dim) for dof in DOFS.tolist()]
    return float(DOFS[np.argmax(peaks - (DOFS + dim) / 2 * tails)])
