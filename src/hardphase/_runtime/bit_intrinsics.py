"""Machine instructions that Numba does not expose, for use inside kernels."""

import functools
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import intrinsic

#: `shuffle_sums` takes this many stripes of this many bytes at a time.
TILE_STRIPES = 8
TILE_COLUMNS = 64
#: With one limb, the entries of this many stripes add up within a byte. With two, those of one do.
ROUGH_STRIPES = 4


def _targets(feature: str) -> bool:
    chosen = numba.config.CPU_FEATURES
    features = codegen.get_host_cpu_features() if chosen is None else chosen
    return f"+{feature}" in features.split(",")


def targets_avx2() -> bool:
    """Whether Numba compiles for a processor with AVX2."""
    return _targets("avx2")


#: The bytes in the widest register, and its shuffle.
_WIDTH, _SHUFFLE = (64, "avx512.pshuf.b.512") if _targets("avx512bw") else (32, "avx2.pshuf.b")
_BYTES = ir.VectorType(ir.IntType(8), _WIDTH)
_SHORTS = ir.VectorType(ir.IntType(16), _WIDTH // 2)


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    """The number of set bits of a uint64, as an int64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@intrinsic
def byte_popcount(typing_context: Any, byte: Any) -> Any:
    """The number of set bits of a uint8, as a uint8, so that a loop takes a vector of them."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.uint8(types.uint8), emit


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """The position of the lowest set bit of a uint64 that is not zero, as a uint64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.uint64(types.uint64), emit


@intrinsic
def highest_bit(typing_context: Any, word: Any) -> Any:
    """The position of the highest set bit of a uint64 that is not zero, as a uint64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.xor(builder.ctlz(arguments[0], cgutils.true_bit), arguments[0].type(63))

    return types.uint64(types.uint64), emit


@intrinsic
def shuffle_sums(
    typing_context: Any, stripes: Any, limbs: Any, sums: Any, stripe: Any, column: Any
) -> Any:
    """Add the table entries of one tile of `stripes` to `sums`, by x86's byte shuffle.

    `limbs[stripe, limb, nibble]` is a table of 16 values, small enough that several entries
    add up within a byte. Bytes are then added in pairs, as 16-bit lanes: for each limb and each
    two columns, a row of `sums` holds `even + 256 odd` (modulo 2^16) and the next `odd` alone.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrix, tables, lanes = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args[:3], arguments, strict=False)
        )
        first, left = arguments[3:]
        width = builder.extract_value(matrix.shape, 1)
        source = builder.gep(matrix.data, [builder.add(builder.mul(first, width), left)])
        target = builder.gep(lanes.data, [builder.lshr(left, left.type(1))])
        rough = builder.icmp_signed("==", builder.extract_value(tables.shape, 1), first.type(1))
        with builder.if_else(rough) as branches:
            for limb_count, branch in enumerate(branches, 1):
                with branch:
                    table = builder.gep(
                        tables.data, [builder.mul(first, first.type(32 * limb_count))]
                    )
                    _add_tile(builder, source, width, table, limb_count, target)

    return types.void(stripes, limbs, sums, types.int64, types.int64), emit


def _add_tile(
    builder: Any, source: Any, width: Any, table: Any, limb_count: int, target: Any
) -> None:
    pairs, columns = builder.lshr(width, width.type(1)), range(0, TILE_COLUMNS, _WIDTH)
    slots = {
        left + term: _pointer(
            builder, builder.gep(target, [builder.mul(pairs, width.type(term))]), left // 2, _SHORTS
        )
        for left in columns
        for term in range(2 * limb_count)
    }
    totals = {slot: builder.load(address, align=2) for slot, address in slots.items()}
    together = ROUGH_STRIPES if limb_count == 1 else 1
    for first in range(0, TILE_STRIPES, together):
        entries: dict[int, list[Any]] = {slot: [] for slot in slots if slot % 2 == 0}
        for row in range(first, first + together):
            parts = range(2 * limb_count * row, 2 * limb_count * (row + 1))
            tables = [_in_every_lane(builder, table, 16 * part) for part in parts]
            for left in columns:
                packed = builder.load(_pointer(builder, source, left, _BYTES), align=1)
                for limb, found in enumerate(_look_up(builder, packed, tables)):
                    entries[left + 2 * limb].append(found)
            source = builder.gep(source, [width])
        for slot, terms in entries.items():
            mixed = builder.bitcast(functools.reduce(builder.add, terms), _SHORTS)
            totals[slot] = builder.add(totals[slot], mixed)
            totals[slot + 1] = builder.add(totals[slot + 1], builder.lshr(mixed, _SHORTS(8)))
    for slot, address in slots.items():
        builder.store(totals[slot], address, align=2)


def _pointer(builder: Any, base: Any, offset: int, kind: Any) -> Any:
    return builder.bitcast(builder.gep(base, [ir.IntType(64)(offset)]), kind.as_pointer())


def _in_every_lane(builder: Any, base: Any, offset: int) -> Any:
    table = builder.load(_pointer(builder, base, offset, ir.VectorType(ir.IntType(8), 16)), align=1)
    repeats = ir.VectorType(ir.IntType(32), _WIDTH)([i % 16 for i in range(_WIDTH)])
    return builder.shuffle_vector(table, table, repeats)


def _look_up(builder: Any, packed: Any, tables: list[Any]) -> list[Any]:
    """For each limb, the sums of the two nibbles' entries of a register of bytes."""
    shuffle = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_BYTES, [_BYTES, _BYTES]), f"llvm.x86.{_SHUFFLE}"
    )
    shifted = builder.lshr(builder.bitcast(packed, _SHORTS), _SHORTS(4))
    low = builder.and_(packed, _BYTES(15))
    high = builder.and_(builder.bitcast(shifted, _BYTES), _BYTES(15))
    return [
        builder.add(builder.call(shuffle, [for_low, low]), builder.call(shuffle, [for_high, high]))
        for for_low, for_high in zip(tables[::2], tables[1::2], strict=True)
    ]
