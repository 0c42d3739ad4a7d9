"""The top of a matrix's spectrum, and the noise level and strengths that it implies."""

import dataclasses
import math
from typing import Any

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.results import Change, Result, Status
from hardphase.data.operator import Operator, as_dense_symmetric
from hardphase.errors import InputError
from hardphase.methods.ensembles.lazy_goe import LazyGOE
from hardphase.methods.linalg.lanczos import lanczos
from hardphase.methods.linalg.products import entry_error, fast_operator, known_moments
from hardphase.methods.matrices.moments import residual_noise
from hardphase.theory.bbp import snr_from_eigenvalue

#: A lazy matrix stores two vectors for each product, so a search within the bulk is cut short.
LAZY_PRODUCTS = 120
#: An eigenvalue of more noise levels than this leaves the entries no digits for that noise.
LOUDEST = 1e15
#: Noise with less of the entries' variance than this is float32's rounding.
ROUNDING = 1e-10
#: The log-likelihood ratio that shows a signal to grow with its row's noise.
SCALED_EVIDENCE = 3.0

Matrix = np.ndarray | LazyGOE


def as_matrix(data: Any) -> Matrix:
    """A lazily drawn matrix as it is, and anything else as a dense symmetric array."""
    return data if isinstance(data, LazyGOE) else as_dense_symmetric(data)


@dataclasses.dataclass(frozen=True, eq=False)
class Spectrum:
    """The leading eigenpairs of `operator`, which is the user's matrix after the `changes`.

    Attributes:
        values: In units of the `noise_level`, in which the bulk ends at 2.
        irregular: Whether the noise that the pairs leave is heavy-tailed or unequal.
        offset: The constant that was taken from the entries.
        scales: None, or the factors s by which entry (i, j) became s_i s_j Y_ij.
    """

    operator: Operator
    values: np.ndarray
    vectors: np.ndarray
    noise_level: float
    status: Status
    irregular: bool = False
    offset: float = 0.0
    scales: np.ndarray | None = None
    changes: tuple[Change, ...] = ()

    @property
    def snrs(self) -> np.ndarray:
        """The strength behind each eigenvalue; 1 for one within the bulk."""
        return np.array([snr_from_eigenvalue(value) for value in self.values])

    @property
    def overlaps(self) -> np.ndarray:
        """The squared cosine that each eigenvector is expected to have with the signal."""
        return 1 - 1 / self.snrs

    @property
    def outliers(self) -> int:
        """How many eigenvalues lie further out than noise puts one in about 1% of matrices."""
        return int((self.values > 2 + 2 * len(self.vectors) ** (-2 / 3)).sum())

    @property
    def variance_shares(self) -> np.ndarray:
        """Each component's share of the sum of the squared entries, to which the noise adds n."""
        return self.values**2 / (self.values @ self.values + len(self.vectors))

    def shrunk(self) -> np.ndarray:
        """The multiples of the eigenvectors with the least error, as estimates of x."""
        # The floor is the overlap of a random direction, and keeps the answer from vanishing.
        return self.vectors * np.sqrt(np.maximum(len(self.vectors) * self.overlaps, 1))

    def metrics(self) -> dict[str, Any]:
        """What a result reports. An eigenvalue within the bulk leaves the snr unknown."""
        typical = 1.0 if self.scales is None else float(np.median(self.scales)) ** -2
        return {
            "snr": float(self.snrs.mean()) if self.values[0] > 2 else None,
            "noise_level": self.noise_level * typical,
            "eigenvalue": float(self.values[0]),
            "variance_share": float(self.variance_shares.sum()),
            "outliers": self.outliers,
            "offset": self.offset,
            "equalised": self.scales is not None,
        }

    def result(self, estimate: np.ndarray, status: Status, **metrics: Any) -> Result:
        """An (n, k) estimate for `operator`, as an answer about the user's matrix."""
        answer = estimate if self.scales is None else self._unscaled(estimate, self.scales)
        expected = {"expected_overlap": min(float(np.mean(estimate**2)), 1.0)}
        details: dict[str, Any] = {"variance_shares": self.variance_shares.tolist()}
        if self.scales is not None:
            details["noise_scale"] = np.median(self.scales) / self.scales
        return Result(
            answer[:, 0] if answer.shape[1] == 1 else answer,
            status,
            metrics=self.metrics() | expected | metrics,
            details=details,
            changes=self.changes,
        )

    def _unscaled(self, estimate: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """Undo the scaling of the rows, keeping each column's length.

        If the signal is alike in all rows, a loud row holds little but noise, and Wiener's filter
        shrinks it. That is assumed, unless the eigenvector shows the signal to grow with the noise.
        """
        n, gains = len(scales), (scales / scales.max())[:, None]
        overlaps = np.clip(self.overlaps, 1 / n, 1 - 1e-12)
        signal = overlaps * gains**2 / np.mean(gains**2)
        variances, squares = signal + 1 - overlaps, n * self.vectors**2
        evidence = np.sum(np.log(variances) + squares / variances - squares, axis=0) / 2
        kept = np.where(evidence > SCALED_EVIDENCE, 1, signal / variances)
        restored = estimate * kept * (gains.min() / gains)
        lengths = np.linalg.norm(restored, axis=0)
        return restored * np.linalg.norm(estimate, axis=0) / np.where(lengths > 0, lengths, 1)


@dataclasses.dataclass(frozen=True)
class Eigensolver:
    """Lanczos to a `tolerance`, on products that round entries by `precision` of their noise."""

    rng: np.random.Generator
    tolerance: float
    precision: float
    deadline: Deadline | None = None

    def spectrum(self, matrix: Matrix, rank: int, noise_level: float | None = None) -> Spectrum:
        """The top `rank` eigenpairs. An unknown noise level is read from what they leave."""
        if isinstance(matrix, LazyGOE):
            return self._solve(matrix, matrix, rank, noise_level or 1.0, LAZY_PRODUCTS + 4 * rank)
        operator = fast_operator(matrix, self.precision)
        found = self._solve(matrix, operator, rank, noise_level)
        # A signal that dwarfs the noise sets the entries' range, and rounding would bury the noise.
        if entry_error(operator) > self.precision * found.noise_level / math.sqrt(len(matrix)):
            return self._solve(matrix, fast_operator(matrix, 0), rank, noise_level)
        return found

    def _solve(
        self, matrix: Matrix, operator: Operator, rank: int, level: float | None, steps: int = 1000
    ) -> Spectrum:
        pairs = lanczos(
            operator,
            rank,
            rng=self.rng,
            tolerance=self.tolerance,
            max_steps=steps,
            deadline=self.deadline,
        )
        if pairs.status == "diverged":
            raise InputError("The matrix's products overflow. Divide it by a constant.")
        vectors, irregular = pairs.vectors.astype(float), False
        if level is None:
            level, irregular = residual_noise(
                np.asarray(matrix),
                pairs.values,
                vectors,
                known_moments(operator),
                negligible=ROUNDING,
            )
        if float(np.abs(pairs.values).max()) > LOUDEST * level:
            raise InputError("The matrix dwarfs this noise level. Leave the level out.")
        return Spectrum(operator, pairs.values / level, vectors, level, pairs.status, irregular)
