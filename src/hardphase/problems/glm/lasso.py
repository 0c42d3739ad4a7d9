"""The lasso, as the baseline that knows nothing of the prior."""

import functools
import warnings

import numpy as np

from hardphase._runtime.limits import Deadline, require_memory
from hardphase.core import channels
from hardphase.core.calling import algorithm
from hardphase.core.channels import ChannelLike, as_channel
from hardphase.core.results import Result
from hardphase.core.validation import Positive
from hardphase.errors import InputError
from hardphase.problems.glm.measurements import (
    CheckedRegression,
    Standardised,
    as_regression,
    outputs_of,
)

FOLDS = 5
#: The penalty falls by this factor a step, at most this many times.
_FALL, _MOST_STEPS = 0.8, 70
#: Cross-validation stops after this many steps without a gain.
_PATIENCE = 5
#: A penalty gets at most so many sweeps, in calls that read about so many cells.
_MOST_SWEEPS, _CELLS_AT_ONCE = 1000, 5 * 10**8


@algorithm(as_regression, answer="assignment")
def lasso(
    data: CheckedRegression,
    *,
    channel: ChannelLike | None = None,
    penalty: Positive | None = None,
    time_limit: Positive | None = None,
) -> Result:
    """The lasso, by scikit-learn's coordinate descent along a path of falling penalties.

    It minimises |y - intercept - B x|^2 / (2 rows) + penalty |x|_1 with the columns scaled to unit
    variance, and answers in the design's own units. Without a `penalty`, five-fold cross-validation
    chooses one. For the noiseless channel nothing is centred or scaled, and the path runs to its
    end: the least l1 norm that fits y, which is x above Donoho and Tanner's threshold
    (@donoho2009).
    """
    deadline, known = Deadline(time_limit), None if channel is None else as_channel(channel)
    y, noiseless = outputs_of(known, data.responses), known == channels.Gaussian(0)
    design, y = np.asarray(data.design)[~np.isnan(y)], y[~np.isnan(y)]
    folds = 0 if penalty or noiseless else FOLDS
    if len(y) < max(folds, 1):
        raise InputError(f"Cross-validation needs {FOLDS} rows or more. Give the option penalty.")
    # Single precision is kept where it can reach the tolerance, and hold the squares.
    dtype = design.dtype if 1e-20 < y @ y < 1e20 and not noiseless else np.dtype(float)
    require_memory(design.size * (dtype.itemsize * (folds + 2) + 8), "The lasso on this design")
    if noiseless:
        coefficients, chosen = _along_path(design, y.astype(dtype), penalty, folds, 1e-10, deadline)
        intercept = 0.0
    else:
        standard, centred = Standardised(design), (y - y.mean()).astype(dtype)
        slopes, chosen = _along_path(standard.columns, centred, penalty, folds, 1e-4, deadline)
        coefficients, intercept = standard.restored(slopes, y.mean())
    nonzero = int(np.count_nonzero(coefficients))
    metrics = {"intercept": intercept, "penalty": chosen, "nonzero": nonzero}
    return Result(coefficients, "time-limit" if deadline.passed else "ok", metrics)


def _along_path(
    design: np.ndarray,
    y: np.ndarray,
    penalty: float | None,
    folds: int,
    tolerance: float,
    deadline: Deadline,
) -> tuple[np.ndarray, float]:
    """The coefficients and the penalty of least held-out error; without folds, the last ones."""
    if not design.size:
        return np.zeros(0), penalty or 0.0
    design = np.asfortranarray(design, y.dtype)
    whole = _Descent(design, y, slice(0), tolerance)
    parts = [_Descent(design, y, slice(fold, None, folds), tolerance) for fold in range(folds)]
    path = (float(np.abs(y @ design).max()) / len(y) or 1) * _FALL ** np.arange(_MOST_STEPS)
    least, coefficients, chosen, waited = np.inf, np.zeros(design.shape[1]), path[0], 0
    for level in path[1:] if penalty is None else [*path[path > penalty], penalty]:
        if waited == _PATIENCE or not all(part.descend(level, deadline) for part in parts):
            break
        waited += 1
        if (error := sum(part.held_out_error() for part in parts)) <= least:
            if not whole.descend(level, deadline):
                break
            least, coefficients, chosen, waited = error, whole.fit.coef_.astype(float), level, 0
    return coefficients, float(chosen)


class _Descent:
    """Warm-started fits to all rows but those `held_out`, of a design in Fortran's order."""

    def __init__(
        self, design: np.ndarray, y: np.ndarray, held_out: slice, tolerance: float
    ) -> None:
        from sklearn.linear_model import Lasso

        self._design, self._y, self._held_out = design, y, held_out
        sweeps = int(np.clip(_CELLS_AT_ONCE // design.size, 5, _MOST_SWEEPS))
        self.fit = Lasso(
            fit_intercept=False, copy_X=False, warm_start=True, max_iter=sweeps, tol=tolerance
        )

    @functools.cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray]:
        rows = np.delete(np.arange(len(self._y)), self._held_out)
        return self._design.T.take(rows, axis=1).T, self._y[rows]

    def descend(self, penalty: float, deadline: Deadline) -> bool:
        """Fit at this penalty. False if the time ran out."""
        from sklearn.exceptions import ConvergenceWarning

        self.fit.alpha = penalty
        for _ in range(_MOST_SWEEPS // self.fit.max_iter):
            if deadline.passed:
                return False
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                if self.fit.fit(*self._sample, check_input=False).n_iter_ < self.fit.max_iter:
                    break
        return True

    def held_out_error(self) -> float:
        residuals = (self._y - self._design @ self.fit.coef_)[self._held_out]
        return float(residuals @ residuals)
