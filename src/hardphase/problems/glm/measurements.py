"""A user's design and responses, checked, and what all the algorithms share."""

import functools
from typing import Any

import numpy as np

from hardphase.core.channels import OutputChannel
from hardphase.data.objects import filled_in, plain
from hardphase.data.regression import Regression
from hardphase.errors import InputError
from hardphase.methods.ensembles.lazy_gaussian import LazyGaussian


class CheckedRegression(Regression):
    """Arrays, beside which the names of the columns are kept."""

    names: np.ndarray | None = None

    @functools.cached_property
    def column_squares(self) -> np.ndarray:
        """A stored design's sums of squares. This one pass serves all checks of its entries."""
        with np.errstate(over="ignore"):
            return np.einsum("ij,ij->j", self.design, self.design)


def as_regression(data: Any) -> CheckedRegression:
    """A finite float design, or a lazily drawn one, with one float response for each row."""
    if isinstance(data, CheckedRegression):
        return data
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise InputError("A regression's data are a pair: (design, responses).")
    design, responses = filled_in(plain(data[0])), plain(data[1])
    if hasattr(design, "iloc") and hasattr(responses, "iloc"):
        rows = design.index
        if (
            not rows.equals(responses.index)
            and rows.is_unique
            and set(rows) == set(responses.index)
        ):
            responses = responses.loc[rows]
    names = Regression(design, responses).names
    responses = _numbers(responses, "responses").astype(float, copy=False)
    responses = responses[:, 0] if responses.shape[1:] == (1,) else responses
    if names is not None and len(set(names)) < len(names):
        raise InputError("Two columns of the design have the same name. Rename one.")
    stored = not isinstance(design, LazyGaussian)
    values = _numbers(design, "design") if stored else design
    if len(values.shape) != 2 or 0 in values.shape:
        raise InputError(f"The design must have rows and columns, not the shape {values.shape}.")
    checked = CheckedRegression(values, responses)
    checked.names = names
    if stored and not np.isfinite(checked.column_squares).all() and not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        name = design.columns[column] if hasattr(design, "columns") else column
        raise InputError(
            f"The design holds {values[row, column]} in row {row} (from 0), column {name}. "
            "Fill it in, or drop that row."
        )
    if responses.shape != values.shape[:1]:
        raise InputError(
            f"The design has {values.shape[0]:,} rows, and needs one response for each, "
            f"not an array of shape {responses.shape}."
        )
    return checked


def _numbers(values: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c" or np.ma.is_masked(values):
            raise TypeError
        return array if array.dtype == np.float32 else array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise InputError(
            f"The {what} must hold real numbers only. Code categories as columns of 0 and 1."
        ) from None


class Standardised:
    """The `columns` of a design that vary, centred and scaled to one mean square."""

    def __init__(self, design: np.ndarray, mean_square: float = 1.0) -> None:
        # Dividing by the largest entry first keeps the squares from overflowing.
        sizes = np.abs(design).max(axis=0).astype(float)
        self.varies = np.ptp(design, axis=0) > 1e-12 * sizes
        self._sizes = sizes[self.varies]
        self.columns = columns = design[:, self.varies] / self._sizes
        self._centres = columns.mean(axis=0)
        columns -= self._centres
        self._scales = np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(design) / mean_square)
        columns /= self._scales

    def restored(self, slopes: np.ndarray, intercept: float) -> tuple[np.ndarray, float]:
        """A fit to these columns, as the coefficients and the intercept of the design's own."""
        slopes, coefficients = slopes / self._scales, np.zeros(len(self.varies))
        coefficients[self.varies] = slopes / self._sizes
        return coefficients, float(intercept - slopes @ self._centres)


def require_moderate(data: CheckedRegression) -> None:
    """Refuse numbers that a prior with E x^2 = 1 cannot meet without overflow."""
    stored = isinstance(data.design, np.ndarray)
    if (np.abs(data.responses) > 1e15).any() or (stored and data.column_squares.max() > 1e30):
        raise InputError("The data are too large for a prior with E x^2 = 1. Rescale them.")


def outputs_of(channel: OutputChannel | None, responses: np.ndarray) -> np.ndarray:
    """The responses as outputs of the channel: labels 0 and 1 may stand for -1 and 1."""
    if channel is None:
        if not np.isfinite(responses).all():
            row = np.isfinite(responses).argmin()
            raise InputError(f"The responses hold {responses[row]} in row {row} (from 0). Drop it.")
        return responses
    channel.require_domain(-np.inf, np.inf)
    if channel.values == (-1, 1) and np.isin(responses, (0, 1)).all():
        return 2 * responses - 1
    channel.require_outputs(responses)
    return responses
