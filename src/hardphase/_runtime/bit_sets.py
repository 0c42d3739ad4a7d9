"""Sets of small integers as values in a kernel, with the operators &, |, ^ and ~.

The number of words is part of a set's type, so it stays in registers and has no loops, whose ends
the processor would mispredict. A kernel is compiled once for each length of set that it meets.
Nothing here checks an index.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

_WORD = ir.IntType(64)
#: Up to this many words, a set is one long integer. A longer one is a vector of words.
_SHORT = 10


def empty_sets(count: int, capacity: int) -> np.ndarray:
    """An array of sets for the integers below `capacity`."""
    needed = max(-(-capacity // 64), 2)
    # A vector whose length is no power of two is slower than the next one that is.
    words = needed if needed <= _SHORT else 1 << (needed - 1).bit_length()
    dtype = np.dtype([("words", np.uint64, (words,))])
    memory = np.zeros(count * dtype.itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start - 64].view(dtype)


class BitSet(types.Type):
    """The Numba type of a set in so many 64-bit words."""

    def __init__(self, words: int) -> None:
        self.words = words
        self.layout = ir.IntType(64 * words) if words <= _SHORT else ir.VectorType(_WORD, words)
        super().__init__(f"BitSet({words})")

    @property
    def key(self) -> int:
        return self.words


@register_model(BitSet)
class _BitSetModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: BitSet) -> None:
        super().__init__(manager, kind, kind.layout)


def _operator(function: Any, count: int, emit: Callable[..., Any], result: Any = None) -> None:
    class Typing(AbstractTemplate):
        def generic(self, arguments: Any, _: Any) -> Any:
            if isinstance(arguments[0], BitSet) and arguments == arguments[:1] * count:
                return (result or arguments[0])(*arguments)
            return None

    infer_global(function)(Typing)
    lower_builtin(function, *[BitSet] * count)(lambda _, builder, __, sets: emit(builder, *sets))


def _is_vector(bits: Any) -> bool:
    return isinstance(bits.type, ir.VectorType)


def _occupied(builder: Any, bits: Any) -> Any:
    """An integer that is 0 only for the empty set; of a vector, a bit for each word in use."""
    if not _is_vector(bits):
        return bits
    used = builder.icmp_unsigned("!=", bits, bits.type(None))
    return builder.bitcast(used, ir.IntType(bits.type.count))


for _name, _emit in ("and", ir.IRBuilder.and_), ("or", ir.IRBuilder.or_), ("xor", ir.IRBuilder.xor):
    _operator(getattr(operator, f"__{_name}__"), 2, _emit)
    _operator(getattr(operator, f"__i{_name}__"), 2, _emit)
_operator(operator.invert, 1, ir.IRBuilder.not_)
_operator(bool, 1, lambda b, bits: cgutils.is_true(b, _occupied(b, bits)), types.boolean)


def _address(context: Any, builder: Any, sets: Any, values: Any) -> Any:
    data = context.make_array(sets)(context, builder, values[0]).data
    pointer = builder.gep(data, [values[1]])
    return builder.bitcast(pointer, BitSet(sets.dtype.size // 8).layout.as_pointer())


@intrinsic
def load(_: Any, sets: Any, index: Any) -> Any:
    """One set of an array from `empty_sets`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, sets, values), align=8)

    return BitSet(sets.dtype.size // 8)(sets, types.intp), emit


@intrinsic
def store(_: Any, sets: Any, index: Any, bits: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, sets, values), align=8)
        return context.get_dummy_value()

    return types.void(sets, types.intp, BitSet(sets.dtype.size // 8)), emit


def _as_word(builder: Any, number: Any) -> Any:
    return builder.trunc(number, _WORD) if number.type.width > 64 else builder.zext(number, _WORD)


def _lowest(builder: Any, number: Any) -> Any:
    return _as_word(builder, builder.cttz(number, cgutils.true_bit))


def _highest(builder: Any, number: Any) -> Any:
    zeros = _as_word(builder, builder.ctlz(number, cgutils.true_bit))
    return builder.sub(_WORD(number.type.width - 1), zeros)


def _end(find: Callable[[Any, Any], Any], direction: int) -> Any:
    @intrinsic
    def end(_: Any, bits: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            (value,) = values
            if _is_vector(value):
                place = find(builder, _occupied(builder, value))
                within = find(builder, builder.extract_element(value, place))
                return builder.or_(builder.shl(place, _WORD(6)), within)
            # Word by word, since LLVM's own count of a long integer's zeros is half as fast.
            member = None
            for base in range(0, value.type.width, 64)[::-direction]:
                word = _as_word(builder, builder.lshr(value, value.type(base)))
                here = builder.or_(find(builder, word), _WORD(base))
                member = builder.select(cgutils.is_true(builder, word), here, member or here)
                member.set_metadata("unpredictable", builder.module.add_metadata([]))
            return member

        return types.uint64(bits), emit

    return end


#: The least and the greatest member of a set that is not empty.
first, last = _end(_lowest, 1), _end(_highest, -1)


def _first_word(builder: Any, vector: Any) -> Any:
    """All ones in the first word in use, and zeros in the others."""
    used = _occupied(builder, vector)
    lowest = builder.and_(used, builder.neg(used))
    flags = builder.bitcast(lowest, ir.VectorType(ir.IntType(1), vector.type.count))
    return builder.sext(flags, vector.type)


@intrinsic
def without_first(_: Any, bits: Any) -> Any:
    """A set that is not empty, less its least member."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        (value,) = values
        minus_one = _first_word(builder, value) if _is_vector(value) else value.type(-1)
        return builder.and_(value, builder.add(value, minus_one))

    return bits(bits), emit


@intrinsic
def split(_: Any, bits: Any) -> Any:
    """Of a set that is not empty: a base, a short set of first members less that base, the rest.

    Going through a long set in such parts is several times as fast as by `without_first` alone.
    """
    result = types.Tuple((types.uint64, bits if bits.words <= _SHORT else BitSet(1), bits))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        (value,) = values
        if not _is_vector(value):
            return context.make_tuple(builder, result, (_WORD(0), value, value.type(0)))
        place = _lowest(builder, _occupied(builder, value))
        rest = builder.and_(value, builder.not_(_first_word(builder, value)))
        parts = builder.shl(place, _WORD(6)), builder.extract_element(value, place), rest
        return context.make_tuple(builder, result, parts)

    return result(bits), emit


@intrinsic
def size_of(_: Any, bits: Any) -> Any:
    """The number of members."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        if not _is_vector(values[0]):
            return _as_word(builder, builder.ctpop(values[0]))
        for name, result in ("ctpop", bits.layout), ("vector.reduce.add", _WORD):
            kind = ir.FunctionType(result, [bits.layout])
            full_name = f"llvm.{name}.v{bits.words}i64"
            values = [
                builder.call(
                    cgutils.get_or_insert_function(builder.module, kind, full_name), values
                )
            ]
        return values[0]

    return types.int64(bits), emit


@intrinsic
def toggled(_: Any, bits: Any, member: Any) -> Any:
    """A set with one number added if it was absent, or taken out if it was there."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        words = ir.VectorType(_WORD, bits.words)
        alone = builder.insert_element(words(None), values[1], _WORD(0))
        everywhere = builder.shuffle_vector(
            alone, alone, ir.VectorType(ir.IntType(32), bits.words)(None)
        )
        shifts = builder.sub(everywhere, words(list(range(0, 64 * bits.words, 64))))
        here = builder.icmp_unsigned("<", shifts, words(64))
        single = builder.select(here, builder.shl(words(1), shifts), words(None))
        return builder.xor(values[0], builder.bitcast(single, bits.layout))

    return bits(bits, types.uint64), emit
