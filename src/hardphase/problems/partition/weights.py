"""The numbers to be partitioned, held exactly: whole multiples of one unit, of any width."""

import decimal
import functools
import math
import numbers
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from hardphase._runtime.jit import kernel
from hardphase._runtime.limits import require_memory
from hardphase.errors import InputError

DIGIT_LIMIT = 100_000
_LIMB = np.dtype("<u4")


@dataclass(frozen=True, eq=False)
class Weights:
    """Number i is `orientation[i] * unit` times the integer whose base-2^32 digits are `limbs[i]`.

    Algorithms work on the magnitudes; `orientation` turns their signs into the user's.
    """

    limbs: np.ndarray
    orientation: np.ndarray
    unit: Fraction

    def __len__(self) -> int:
        return len(self.limbs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """The numbers as floats, for an algorithm that needs no more."""
        sizes = [float(size * self.unit) for size in magnitudes(self.limbs)]
        return np.asarray(self.orientation * np.array(sizes), dtype)

    @functools.cached_property
    def nonzero(self) -> np.ndarray:
        """Whether each number is other than 0."""
        return np.any(self.limbs, axis=1)

    def signed_sum(self, signs: np.ndarray) -> int:
        """The sum of the magnitudes with these signs, in units."""
        if signs.shape != (len(self),):
            raise InputError(f"There must be a sign for each of the {len(self):,} numbers.")
        columns = _column_sums(self.limbs, signs.astype(np.int8, copy=False)).tolist()
        return sum(column << (32 * place) for place, column in enumerate(columns))

    def spelled(self, units: int) -> str:
        """That many units, exactly: in decimal where that ends, and else as a fraction."""
        top, bottom = (units * self.unit).as_integer_ratio()
        digits = top.bit_length() + bottom.bit_length() + 1
        with decimal.localcontext(decimal.Context(digits, Emin=-(10**9), Emax=10**9)) as context:
            quotient = Decimal(top) / bottom
            inexact = context.flags[decimal.Inexact]
        return f"{Decimal(top):f}/{Decimal(bottom):f}" if inexact else f"{quotient:f}"


@kernel
def _column_sums(limbs: np.ndarray, signs: np.ndarray) -> np.ndarray:
    sums = np.zeros(limbs.shape[1], np.int64)
    for row in range(len(limbs)):
        for place in range(limbs.shape[1]):
            sums[place] += signs[row] * np.int64(limbs[row, place])
    return sums


def magnitudes(limbs: np.ndarray) -> Iterator[int]:
    """Rows of limbs as Python integers."""
    for start in range(0, len(limbs), 1024):
        data, width = limbs[start : start + 1024].tobytes(), 4 * limbs.shape[1]
        for at in range(0, len(data), width):
            yield int.from_bytes(data[at : at + width], "little")


def as_weights(data: object) -> Weights:
    """`Weights` from a list, array or Series of integers, floats, Decimals, Fractions or text.

    A float counts as the binary fraction that it is: for one tenth, pass "0.1" or a Decimal.
    """
    if isinstance(data, Weights):
        return data
    if isinstance(data, str | bytes | dict) or not isinstance(data, Iterable):
        raise InputError("Partitioning needs a list of numbers. To read a file, use read_numbers.")
    if np.ma.is_masked(data):
        raise InputError("Some of the numbers are masked. Fill them in, or pass `compressed()`.")
    # A list goes through objects, since NumPy would turn integers past 2^63 into floats.
    array = np.asarray(data) if hasattr(data, "__array__") else np.fromiter(data, object)
    if not array.size or array.size != max(array.shape, default=0):
        raise InputError(f"Partitioning needs a flat list of numbers, not the shape {array.shape}.")
    array = array.ravel()
    if array.dtype.kind in "biu":
        return _from_integers(array)
    if array.dtype.kind == "f" and array.itemsize <= 8:
        return _from_floats(array.astype(float, copy=False))
    values = array.tolist()
    kinds = set(map(type, values))
    if kinds == {float}:
        return _from_floats(array.astype(float))
    if kinds == {int}:
        bits = max(map(int.bit_length, values))
        return _from_integers(array.astype(np.int64)) if bits < 64 else _from_wide(values, bits, 1)
    return _from_ratios([_ratio(position, value) for position, value in enumerate(values)])


def _orientation(negative: Any) -> np.ndarray:
    return 1 - 2 * np.asarray(negative, np.int8)


def _from_integers(array: np.ndarray) -> Weights:
    sizes = array if array.dtype.kind in "bu" else np.abs(array.astype(np.int64, copy=False))
    limbs = sizes.astype("<u8", order="C").view(_LIMB).reshape(-1, 2)
    return Weights(limbs, _orientation(array < 0), Fraction(1))


def _from_floats(array: np.ndarray) -> Weights:
    if not np.isfinite(array).all():
        raise _not_a_number(position := int(np.argmin(np.isfinite(array))), float(array[position]))
    words = np.abs(array).view(np.int64)
    lowest, highest = _bit_range(words)
    width = max((highest - lowest + 31) // 32, 1)
    require_memory(8 * len(array) * width, "Holding these numbers exactly")
    limbs = np.empty((len(array), width), _LIMB)
    _spread_bits(words, lowest, limbs)
    return Weights(limbs, _orientation(array < 0), Fraction(2) ** lowest)


@kernel(inline="always")
def _float_parts(word: int) -> tuple[int, int]:
    """The integers m and e of the positive float m 2^e that has these bits."""
    field = word >> 52
    return word & (2**52 - 1) | (field > 0) << 52, max(field, 1) - 1075


@kernel
def _bit_range(words: np.ndarray) -> tuple[int, int]:
    """The largest power of two that divides all the floats, and one that is above them all."""
    lowest, highest = 1023, -1074
    for word in words:
        mantissa, exponent = _float_parts(word)
        if mantissa:
            trailing_zeros = (np.float64(mantissa & -mantissa).view(np.int64) >> 52) - 1023
            lowest, highest = min(lowest, exponent + trailing_zeros), max(highest, exponent + 53)
    return lowest, highest


@kernel
def _spread_bits(words: np.ndarray, lowest: int, limbs: np.ndarray) -> None:
    for row in range(len(words)):
        mantissa, exponent = _float_parts(words[row])
        for place in range(limbs.shape[1]):
            shift = exponent - lowest - 32 * place
            moved = mantissa << min(shift, 32) if shift > 0 else mantissa >> min(-shift, 63)
            limbs[row, place] = moved & 0xFFFFFFFF


def _not_a_number(position: int, value: object) -> InputError:
    return InputError(f"Entry {position} is {value!r:.40}, which is not a finite number.")


def _ratio(position: int, value: Any) -> tuple[int, int]:
    if isinstance(value, numbers.Integral | np.bool_):
        return int(value), 1
    try:
        number = Decimal(value) if isinstance(value, str) else value
        if not (isinstance(number, Decimal) and abs(number.adjusted()) > DIGIT_LIMIT):
            return number.as_integer_ratio()
    except (AttributeError, ArithmeticError, ValueError):
        raise _not_a_number(position, value) from None
    raise InputError(f"Entry {position} has more than the limit of {DIGIT_LIMIT:,} digits.")


def _from_ratios(ratios: list[tuple[int, int]]) -> Weights:
    common = math.lcm(*{bottom for _, bottom in ratios})
    longest = max(top.bit_length() - bottom.bit_length() for top, bottom in ratios)
    bits = max(longest + common.bit_length(), 0) + 1
    _require_room(len(ratios), bits)
    return _from_wide([top * (common // bottom) for top, bottom in ratios], bits, common)


def _require_room(count: int, bits: int) -> None:
    require_memory(count * (bits / 2 + 12), "Holding these numbers exactly")


def _from_wide(values: list[int], bits: int, denominator: int) -> Weights:
    """From Python's integers of at most that many bits."""
    _require_room(len(values), bits)
    size = 4 * math.ceil(bits / 32)
    rows = [abs(value).to_bytes(size, "little") for value in values]
    limbs = np.frombuffer(bytearray().join(rows), _LIMB).reshape(len(values), -1)
    orientation = _orientation(np.frombuffer(bytes([value < 0 for value in values]), bool))
    return Weights(limbs, orientation, Fraction(1, denominator))
