"""A table as the algorithms see it: centred columns on a common scale, and their spectrum."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hardphase._runtime.limits import require_memory
from hardphase.core.results import Change
from hardphase.data.table import covariate_basis, residuals
from hardphase.errors import InputError
from hardphase.methods.amp.bipartite import Gram
from hardphase.methods.linalg.eigenpairs import some_eigenpairs
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.methods.tables.cleaning import Cleaned
from hardphase.methods.tables.filling import with_draws, with_means
from hardphase.methods.tables.repeats import without_copies
from hardphase.methods.tables.series import AUTOCORRELATION, is_series

#: Up to this shorter side, the whole spectrum of the Gram matrix is cheaper than Lanczos.
LARGEST_GRAM = 300
#: The longest table, in noise levels, whose sum of squares fits in single precision.
LOUDEST = 1e18
#: Lanczos's relative residual. The sampling error of a large table's loadings is far greater.
TOLERANCE = 3e-3
#: Fewer rows of counts cannot spare the degrees of freedom to regress out their depths.
FEWEST_FOR_DEPTH = 10

End = Literal["top", "bottom"]


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns that vary, one to a row of `values`.

    Attributes:
        varying: Which of the table's columns they are.
        basis: Orthonormal columns that span what was regressed out, the constant included.
        compositional: Whether the rows were scaled to one total, which lowers one variance.
        serial: Whether the rows were found to form a series, which only a test needs to know.
        copies: How many rows a test leaves out because they repeat earlier ones.
    """

    values: np.ndarray
    varying: np.ndarray
    basis: np.ndarray
    compositional: bool = False
    serial: bool = False
    copies: int = 0

    @property
    def changes(self) -> tuple[Change, ...]:
        """The notes on how a test treats the rows."""
        note = f"The test leaves out the rows that copy earlier ones, {self.copies:,} in all."
        return (Change("copies", note),) * bool(self.copies) + (AUTOCORRELATION,) * self.serial

    @property
    def dof(self) -> int:
        return len(self.basis) - self.basis.shape[1]

    @property
    def highest_rank(self) -> int:
        """One dimension must be left to show the noise."""
        return min(len(self.values), self.dof) - 1

    @property
    def aspect(self) -> float:
        return len(self.values) / self.dof


def standardise(
    cleaned: Cleaned, noise_level: float | None, rng: np.random.Generator | None = None
) -> Columns:
    """Centre, regress out covariates, and divide by the noise level or by each column's spread.

    For a test, copies of a row count once, and a missing cell gets its column's mean, which makes
    no correlation. Given `rng` it is drawn instead, which weakens none and so suits an estimate.
    """
    require_memory(6 * cleaned.values.nbytes, "Working on this table")
    array = with_means(cleaned.values) if rng is None else with_draws(cleaned.values, rng)
    # A table keeps its single precision, where its squares can be summed in that.
    if array.dtype == np.float32 and not math.isfinite(np.vdot(array, array)):
        array = array.astype(float)
    covariates = _with_depths(array, cleaned)
    if rng is None:
        array, covariates = without_copies(array, covariates)
    basis = covariate_basis(covariates, len(array))
    dof = len(array) - basis.shape[1]
    values = residuals(_as_contrasts(array, cleaned), covariates).T
    varying = values[:, 0] != 0
    varying[~varying] = values[~varying].any(axis=1)
    if varying.sum() < 2 or dof < 2:
        raise InputError(
            "Components need at least 2 columns that vary, and 3 rows beyond any covariates. "
            f"This table has {varying.sum()} and {dof + 1}."
        )
    values = values if varying.all() else values.T.compress(varying, axis=1).T
    if noise_level is None:
        values /= peaks_of(values)[:, None]
        values /= np.sqrt(sums_of_squares(values) / dof)[:, None]
    elif not math.sqrt(np.vdot(values.T, values.T)) < LOUDEST * noise_level:
        raise InputError("The table overflows at this noise level. Leave the level out.")
    elif noise_level != 1:
        values /= noise_level
    serial = rng is None and is_series(values.T, basis)
    copies = len(cleaned.values) - len(array)
    return Columns(values, varying, basis, cleaned.depths is not None, serial, copies)


def _with_depths(array: np.ndarray, cleaned: Cleaned) -> Any:
    """The covariates and, for counts, what depth still does to all of their logarithms.

    Those of small counts still depend on it, and its error shifts a whole row.
    """
    if cleaned.depths is None or len(array) < FEWEST_FOR_DEPTH:
        return cleaned.covariates
    logs, basis = np.log(cleaned.depths), covariate_basis(cleaned.covariates, len(array))
    return np.column_stack([basis, logs, logs**2, array.mean(axis=1)])


def _as_contrasts(array: np.ndarray, cleaned: Cleaned) -> np.ndarray:
    """Each category against those after it, since one column's indicators exclude each other."""
    sources = np.array([column.source for column in cleaned.columns])
    repeated = np.unique(sources[1:][np.diff(sources) == 0])
    contrasts = array.copy() if repeated.size else array
    for source in repeated:
        indicators = array[:, sources == source]
        onwards = indicators[:, ::-1].cumsum(axis=1)[:, ::-1]
        shares = indicators.sum(axis=0) / np.maximum(onwards.sum(axis=0), 1)
        contrasts[:, sources == source] = indicators - shares * onwards
    return contrasts


def peaks_of(rows: np.ndarray) -> np.ndarray:
    return np.maximum(rows.max(axis=1), -rows.min(axis=1))


def sums_of_squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows, dtype=float)


def gram(values: np.ndarray) -> np.ndarray:
    """X X^T or X^T X, whichever is smaller. They share their nonzero eigenvalues."""
    return values @ values.T if len(values) <= values.shape[1] else values.T @ values


def eigenpairs(
    values: np.ndarray,
    count: int,
    end: End,
    rng: np.random.Generator,
    near: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The most extreme eigenvalues of X X^T, and unit vectors whose largest entry is positive.

    `near` holds guesses at the vectors, which shorten the search.
    """
    size = min(values.shape)
    # The low end of a covariance is too crowded for Lanczos.
    if size > LARGEST_GRAM and end == "top":
        start = None if near is None else near.sum(axis=1)
        pairs = lanczos(Gram(values.T), count, rng=rng, tolerance=TOLERANCE, start=start)
        return pairs.values, pairs.vectors.astype(float)
    first = 0 if end == "bottom" else size - count
    roots, vectors = some_eigenpairs(gram(values).astype(float), first, first + count)
    if len(values) > size:
        vectors = values @ vectors.astype(values.dtype)
    peaks = vectors[np.abs(vectors).argmax(axis=0), np.arange(count)]
    vectors = vectors * np.sign(peaks) / np.maximum(np.linalg.norm(vectors, axis=0), 1e-30)
    order = slice(None, None, 1 if end == "bottom" else -1)
    return np.maximum(roots, 0)[order], vectors[:, order]


def noise_variances(columns: Columns, vectors: np.ndarray) -> np.ndarray:
    """Each column's variance apart from the components `vectors`.

    With P the projection off the vectors, independent noise of variances s leaves residuals of
    variances (P * P) s, entrywise squared. Multiplicative steps solve for s and keep it positive.
    """
    leverage = sums_of_squares(vectors)
    left = sums_of_squares(without(columns.values, vectors))
    left /= max(columns.dof - vectors.shape[1], 1)
    variances = np.ones_like(left)
    for _ in range(10):
        spilled = np.sum(vectors @ ((vectors.T * variances) @ vectors) * vectors, axis=1)
        expected = variances * (1 - 2 * leverage) + spilled
        variances = variances * (left + 1e-12) / (np.maximum(expected, 0) + 1e-12)
    # A column cannot hold more noise than variance, except by chance or under a negative spike.
    return np.minimum(variances, 4 * sums_of_squares(columns.values) / columns.dof)


def without(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The columns with the components `vectors` projected out."""
    vectors = vectors.astype(values.dtype)
    scores = vectors.T @ values
    # In the table's own order, so that the subtraction reads both in step.
    fitted = np.dot(vectors, scores) if values.flags.c_contiguous else np.dot(scores.T, vectors.T).T
    return np.subtract(values, fitted, out=fitted)


def bulk_edge(columns: Columns, end: End) -> tuple[float, float]:
    """Where the noise's eigenvalues of X X^T end, and the Tracy-Widom scale of the last one."""
    side = 1 if end == "top" else -1
    rows, dim = math.sqrt(columns.dof), math.sqrt(len(columns.values))
    root = rows + side * dim
    return root**2, root * (1 / dim + side / rows) ** (1 / 3)


def edge_score(value: float, columns: Columns, end: End) -> float:
    """How far an eigenvalue of X X^T lies outside the bulk, on the Tracy-Widom scale."""
    edge, scale = bulk_edge(columns, end)
    return (value - edge if end == "top" else edge - value) / scale
