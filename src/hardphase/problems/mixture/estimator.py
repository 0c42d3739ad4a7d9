"""The clustering algorithms as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import call
from hardphase.core.validation import Rng
from hardphase.data.table import as_cells
from hardphase.errors import choose
from hardphase.methods.cluster.kmeans import group_means
from hardphase.methods.cluster.student import BLOCK, CovarianceFamily, Points, fit_mixture, rounded
from hardphase.methods.tables.filling import with_neighbours
from hardphase.methods.tables.units import standardised
from hardphase.problems.mixture import PROBLEM
from hardphase.problems.mixture.cloud import cleaned_as
from hardphase.problems.mixture.fitting.bic import MOST_ROWS

FAMILIES = (
    CovarianceFamily("spherical"), CovarianceFamily("spherical", True),
    CovarianceFamily("diagonal"), CovarianceFamily("diagonal", True),
    CovarianceFamily("tied"), CovarianceFamily("tied", True), CovarianceFamily("full"),
)  # fmt: skip


class MixtureClustering(ClusterMixin, BaseEstimator):
    """Clustering by any algorithm of `hardphase.mixture`.

    New rows are judged by a Student mixture on the cleaned columns, with a component for each part
    of a group that the result describes, and the covariances that best reproduce `labels_`.

    Args:
        n_clusters: The number of groups; `auto` chooses it if this is None.
        algorithm: The algorithm's name.
        random_state: A seed or generator.

    Attributes:
        labels_: Each point's group.
        cluster_centers_: Each group's mean, in the cleaned columns.
        n_clusters_: The number of groups found.
        inertia_: The sum of squared distances to the groups' means.
        result_: The algorithm's whole `Result`.
    """

    def __init__(
        self, n_clusters: int | None = None, *, algorithm: str = "auto", random_state: Rng = None
    ) -> None:
        self.n_clusters = n_clusters
        self.algorithm = algorithm
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X. y is ignored."""
        table = self._checked(X, reset=True, ensure_min_samples=2)
        function = choose("algorithm", self.algorithm, PROBLEM.algorithms)
        known = {} if self.n_clusters is None else {"groups": self.n_clusters}
        self.result_ = result = call(function, table, known | {"rng": self.random_state})
        self.labels_ = result.by_position
        self.n_clusters_, self.inertia_ = result.metrics["groups"], result.metrics["inertia"]

        self._cleaned = cleaned = cleaned_as(result, table)
        values, labels = with_neighbours(cleaned.values).astype(float), self.labels_[cleaned.kept]
        self.cluster_centers_ = group_means(values, labels)
        rows, units = standardised(values, alike=True)
        self._centre, self._units = values.mean(axis=0), np.where(units > 0, units, np.inf)
        parts = result.details.get("description", self.labels_)[cleaned.kept]
        codes = labels * (parts.max() + 1) + parts
        _, firsts, start = np.unique(codes, return_index=True, return_inverse=True)
        owners = labels[firsts]
        self._membership = np.eye(self.n_clusters_)[owners]
        some = np.union1d(firsts, np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS])
        points, size = rounded(rows[some]), (len(owners), rows.shape[1])
        points.blur[units == 0] = points.blur.max()
        usable = [family for family in FAMILIES if family.parameters(*size) < 2 * len(some)]
        fits = (
            fit_mixture(points, start[some], f, 1, Deadline(None)) for f in usable or FAMILIES[:1]
        )
        best = max(fits, key=lambda fit: (np.sum(owners[fit.labels] == labels[some]), fit.bic))
        self._mixture, self._blur = best.mixture, points.blur
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest group of each row."""
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each group, as (rows, groups)."""
        shares = self._posterior(X)[0].T @ self._membership
        return shares / shares.sum(axis=1, keepdims=True)

    def score(self, X: Any, y: Any = None) -> float:
        """The rows' mean log-density in the cleaned columns; larger is better. y is ignored."""
        return float(self._posterior(X)[1].mean() - np.log(self._units[self._units < np.inf]).sum())

    def _posterior(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        values = with_neighbours(
            self._cleaned.transform(self._checked(X, reset=False)), self._cleaned.values
        )
        blocks = np.array_split((values - self._centre) / self._units, 1 + len(values) // BLOCK)
        found = [self._mixture.posterior(Points(block, self._blur)) for block in blocks]
        return np.hstack([each[0] for each in found]), np.hstack([each[1] for each in found])

    def _checked(self, X: Any, **settings: Any) -> Any:
        """A DataFrame keeps its index and its text; anything else becomes an array of floats."""
        if hasattr(X, "iloc"):
            return as_cells(validate_data(self, X, reset=settings["reset"], skip_check_array=True))
        return validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", **settings)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
