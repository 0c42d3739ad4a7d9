"""The default: GAMP where the model is known and the design suits it, and otherwise VAMP."""

import dataclasses

import numpy as np

from hardphase._runtime.limits import Deadline
from hardphase.core.calling import algorithm
from hardphase.core.channels import ChannelLike
from hardphase.core.priors import PriorLike
from hardphase.core.results import Result
from hardphase.core.validation import Positive, Rng
from hardphase.methods.tables.record import Record
from hardphase.methods.tables.wild import wild_cells
from hardphase.problems.glm.gamp import gamp
from hardphase.problems.glm.measurements import CheckedRegression, as_regression, outputs_of
from hardphase.problems.glm.vamp import vamp


@algorithm(as_regression, answer="assignment")
def auto(
    data: CheckedRegression,
    prior: PriorLike | None = None,
    channel: ChannelLike | None = None,
    *,
    keep_wild: bool = False,
    time_limit: Positive | None = None,
    rng: Rng = None,
) -> Result:
    """VAMP with a learned prior and noise; or GAMP, given a prior, a channel and a design for it.

    GAMP needs entries of variance 1 / n, and gives way to VAMP if it does not converge. Without
    a prior or a channel, rows whose response is wild, such as -9999, are set aside unless
    `keep_wild` is set.

    >>> rng = np.random.default_rng(0)
    >>> table = rng.standard_normal((100, 200))
    >>> result = auto((table, 5 + 3 * table[:, 7] + 0.1 * rng.standard_normal(100)))
    >>> np.flatnonzero(result.details["probability"] > 0.5).tolist()
    [7]
    """
    deadline, generator = Deadline(time_limit), np.random.default_rng(rng)
    lazy = not isinstance(data.design, np.ndarray)
    if prior is not None and channel is not None and (lazy or _has_unit_rows(data)):
        result = gamp(data, prior, channel, time_limit=time_limit, rng=generator)
        if lazy or result.status in ("ok", "time-limit"):
            return result
    record = Record(data.design)
    if prior is None and channel is None and not (keep_wild or lazy):
        data = _without_wild_responses(data, record)
    seconds = time_limit and max(deadline.remaining, 1e-9)
    result = vamp(data, prior, channel, time_limit=seconds, rng=generator)
    return dataclasses.replace(result, changes=tuple(record.changes))


def _without_wild_responses(data: CheckedRegression, record: Record) -> CheckedRegression:
    wild = wild_cells(outputs_of(None, data.responses)[:, None])[:, 0]
    if not wild.any():
        return data
    note = "Set aside {} whose response is far from all others: {}."
    record.rows("wild-rows", f"{note} The option keep_wild=true keeps them.", np.flatnonzero(wild))
    kept = CheckedRegression(data.design[~wild], data.responses[~wild])
    kept.names = data.names
    return kept


def _has_unit_rows(data: CheckedRegression) -> bool:
    """Whether the columns have the mean square 1 / n, with no more scatter than chance gives."""
    rows, n = data.design.shape
    squares = np.minimum(data.column_squares, 1e30).astype(float) * (n / rows)
    spread = np.sqrt(2 / rows)
    return bool(abs(squares.mean() - 1) < 5 * spread / n**0.5 and squares.std() < 2 * spread)
