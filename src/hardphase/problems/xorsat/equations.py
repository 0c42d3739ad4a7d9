"""Parity constraints as equations modulo 2, and the orders in which they can be solved."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from hardphase._runtime.jit import kernel
from hardphase.data.formula import Formula


class Equations(NamedTuple):
    """In equation e, `variables[starts[e]:starts[e + 1]]`, all distinct, sum to `sides[e]`."""

    n: int
    starts: np.ndarray
    variables: np.ndarray
    sides: np.ndarray


class Order(NamedTuple):
    """Equations, each with the variable that it is solved for."""

    equations: np.ndarray
    pivots: np.ndarray


def equations_of(formula: Formula) -> Equations:
    """A negation moves to the right-hand side, and a variable that stands twice cancels."""
    starts, sides = (
        np.zeros(len(formula.starts), np.uint32),
        np.ones(formula.clause_count, np.uint8),
    )
    variables, odd = np.empty(len(formula.literals) + 1, np.uint32), np.zeros(formula.n, np.uint8)
    _reduce(formula.starts, formula.literals, odd, starts, variables, sides)
    return Equations(formula.n, starts, variables[: starts[-1]], sides)


@kernel
def _reduce(
    starts: np.ndarray,
    literals: np.ndarray,
    odd: np.ndarray,
    kept: np.ndarray,
    variables: np.ndarray,
    sides: np.ndarray,
) -> None:
    end = uint64(0)
    for equation in range(len(sides)):
        span = range(uint64(starts[equation]), uint64(starts[equation + 1]))
        for place in span:
            odd[uint64(abs(literals[place]) - 1)] ^= 1
            sides[equation] ^= literals[place] < 0
        for place in span:
            variables[end] = variable = uint64(abs(literals[place]) - 1)
            end += uint64(odd[variable])
            odd[variable] = 0
        kept[equation + 1] = end


def peel(system: Equations) -> tuple[Order, np.ndarray]:
    """Remove equations that hold a variable of their own, for as long as there are any.

    Returns them, last removed first, and each variable's number of equations in the core.
    """
    degrees, sums, equations, pivots = np.zeros((4, system.n), np.uint32)
    first = _peel(system, degrees, sums, np.empty(system.n + 1, np.uint32), equations, pivots)
    return Order(equations[first:], pivots[first:]), degrees


@kernel
def _peel(
    system: Equations,
    degrees: np.ndarray,
    sums: np.ndarray,
    leaves: np.ndarray,
    equations: np.ndarray,
    pivots: np.ndarray,
) -> int:
    """Fill `equations` and `pivots` from their ends, and return the first place that is filled."""
    n, starts, variables, sides = system
    for equation in range(len(sides)):
        for place in range(starts[equation], starts[equation + 1]):
            degrees[variables[place]] += 1
            sums[variables[place]] ^= equation
    size = uint64(0)
    for variable in range(n):
        leaves[size] = variable
        size += uint64(degrees[variable] == 1)
    done, first = uint64(0), n
    while done < size:
        leaf, done = leaves[done], done + uint64(1)
        if degrees[leaf] == 1:
            equation, first = sums[leaf], first - 1
            equations[first], pivots[first] = equation, leaf
            for place in range(starts[equation], starts[equation + 1]):
                leaves[size] = variable = variables[place]
                degrees[variable] -= 1
                sums[variable] ^= equation
                size += uint64(degrees[variable] == 1)
    return first


@kernel
def substitute(system: Equations, order: Order, values: np.ndarray) -> None:
    """Set each pivot, in turn, so that its equation holds."""
    for place in range(len(order.pivots)):
        equation = order.equations[place]
        total = system.sides[equation]
        for entry in range(system.starts[equation], system.starts[equation + 1]):
            total ^= values[system.variables[entry]]
        values[order.pivots[place]] ^= total
