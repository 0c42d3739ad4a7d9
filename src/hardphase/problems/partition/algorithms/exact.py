"""The exact search."""

from hardphase.core.calling import algorithm
from hardphase.core.results import Result
from hardphase.core.validation import NonNegative
from hardphase.errors import InputError
from hardphase.problems.partition.algorithms.auto import auto
from hardphase.problems.partition.algorithms.deepening import (
    MEETING_LIMIT,
    MODERATE_BUDGET,
    count_nonzero,
    deepen,
    fits_table,
)
from hardphase.problems.partition.complete import table_search
from hardphase.problems.partition.meeting import meet_in_the_middle
from hardphase.problems.partition.search import Allowance
from hardphase.problems.partition.weights import Weights, as_weights


@algorithm(as_weights)
def exact(numbers: Weights, *, time_limit: NonNegative | None = None) -> Result:
    """Find the optimum by meeting in the middle, for up to 72 numbers or a small sum.

    It takes about 2^(n/2) steps (@horowitz1974) in 2^(n/4) memory (@schroeppel1981).
    Lists of small integers go through dynamic programming over their sums.
    """
    small = fits_table(numbers)
    if not small and count_nonzero(numbers) > MEETING_LIMIT:
        result = auto(numbers, budget=MODERATE_BUDGET, time_limit=time_limit)
        if result.metrics["optimal"] or result.status == "time-limit":
            return result
        raise InputError(
            f"The exact search takes up to {MEETING_LIMIT} numbers of this size, not "
            f"{len(numbers):,}. The default algorithm returns the best that it finds in its time."
        )
    search = table_search if small else meet_in_the_middle
    return deepen(numbers, search, [len(numbers)], Allowance(None, time_limit))
