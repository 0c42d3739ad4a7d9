"""The linear half of VAMP: ridge regression towards any centre, by singular vectors."""

from typing import NamedTuple

import numpy as np

from hardphase._runtime.limits import require_memory

#: Smaller eigenvalues of the Gram matrix, relative to the largest, are lost in its rounding.
_RANK_TOLERANCE = 1e-12
#: The floor of every variance, for responses of variance 1.
LEAST = 1e-12
_TUNING_STEPS = 3


class Projected(NamedTuple):
    """Responses along the left singular vectors, and the sum of squares of the rest."""

    along: np.ndarray
    rest: float


class RidgeFit(NamedTuple):
    """The posterior of x from N(centre, variance), given y = B x + N(0, noise).

    Attributes:
        variance: The posterior variance, averaged over the entries.
        dof: The effective number of parameters, the trace of the hat matrix.
    """

    mean: np.ndarray
    variance: float
    dof: float
    squared_residual: float


class LinearStage:
    """The singular value decomposition of a design, from its smaller Gram matrix.

    `rows` is the number of independent observations: one fewer if the columns are centred.
    """

    def __init__(self, design: np.ndarray, rows: int) -> None:
        wide = len(design) < design.shape[1]
        require_memory(16 * design.size + 32 * min(design.shape) ** 2, "VAMP on this design")
        gram = design @ design.T if wide else design.T @ design
        squares, vectors = np.linalg.eigh(gram)
        kept = squares > _RANK_TOLERANCE * squares[-1]
        self.design, self.rows, self.n = design, rows, design.shape[1]
        self.squares, self.values = squares[kept], np.sqrt(squares[kept])
        self.right = (vectors[:, kept] / self.values).T @ design if wide else vectors[:, kept].T

    def project(self, y: np.ndarray) -> Projected:
        along = self.right @ (y @ self.design) / self.values
        return Projected(along, max(float(y @ y - along @ along), 0.0))

    def residuals(self, y: Projected, centre: np.ndarray) -> Projected:
        """y - B centre."""
        return Projected(y.along - self.values * (self.right @ centre), y.rest)

    def fit(
        self, residuals: Projected, centre: np.ndarray, variance: float, noise: float
    ) -> RidgeFit:
        shares = variance * self.squares / (variance * self.squares + noise)
        dof, left = shares.sum(), (1 - shares) * residuals.along
        mean = centre + (shares * residuals.along / self.values) @ self.right
        return RidgeFit(mean, variance * (1 - dof / self.n), dof, left @ left + residuals.rest)

    def tuned(
        self, residuals: Projected, variance: float, noise: float, learn_noise: bool
    ) -> tuple[float, float]:
        """The variance and noise after MacKay's steps towards the greatest marginal likelihood."""
        squares = residuals.along**2
        for _ in range(_TUNING_STEPS):
            shares = variance * self.squares / (variance * self.squares + noise)
            dof = shares.sum()
            variance = max((shares**2 / self.squares) @ squares / dof, LEAST)
            if learn_noise:
                left = (1 - shares) ** 2 @ squares + residuals.rest
                noise = max(left / max(self.rows - dof, LEAST), LEAST)
        return variance, noise
