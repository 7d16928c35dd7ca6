"""What Numba cannot say by itself, in the portable terms of LLVM: vectors, prefetches, raw addresses."""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros as trailing_zeros
from numba.extending import intrinsic

from fpgasec.jit.kernels import inlined

LANES = 16
"""`greatest` reads this many values at once, so the array must go on that far beyond the last."""

_WIDTH = 4
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


@inlined
def greatest(values: Any, first: Any, count: Any, changed: Any, new: float) -> tuple[float, int, int]:
    """The greatest of one or more values, the position of the first that has it, and how many do.

    `new` stands in for the value at position `changed`. Storing it first would stall the wide read.
    """
    top, position, ties = _greatest_lane(values, first, count, changed, new)
    start = LANES
    while start < count:
        value, lane, equals = _greatest_lane(values, first + start, count - start, changed - start, new)
        if value > top:
            top, position, ties = value, start + lane, equals
        elif value == top:
            ties += equals
        start += LANES
    return top, position, ties


@inlined
def _greatest_lane(values: Any, first: Any, count: Any, changed: Any, new: float) -> tuple[float, int, int]:
    """The other values are compared among themselves first, so that this need not wait for `new`."""
    is_here = np.uint64(changed) < LANES
    own, new = np.int64(is_here) << (changed & 63), new if is_here else -np.inf
    top, equal = _greatest_among(values, first, (1 << min(count, LANES)) - 1 & ~own)
    equal = equal & -np.int64(top >= new) | own & -np.int64(new >= top)
    return max(top, new), trailing_zeros(equal), count_ones(equal)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the element at the second argument, in the array that is the first."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _lanes(numbers: Any) -> Any:
    return ir.Constant(ir.VectorType(_INT32, len(numbers)), list(numbers))


def _spread(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.Constant(ir.VectorType(value.type, _WIDTH), None), value, _INT32(0))
    return builder.shuffle_vector(vector, vector, _lanes([0] * _WIDTH))


@intrinsic  # type: ignore[untyped-decorator]
def _greatest_among(_typing: Any, values: Any, first: Any, lanes: Any) -> Any:
    """The greatest value in the lanes that have a bit here, and a bit for each lane that has it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats, integers = ir.VectorType(ir.DoubleType(), _WIDTH), ir.VectorType(_INT64, _WIDTH)
        address = builder.bitcast(_address(context, builder, signature, arguments), floats.as_pointer())
        bits, starts, vectors = _spread(builder, arguments[2]), range(0, LANES, _WIDTH), []
        for start in starts:
            as_signs = builder.shl(bits, integers([63 - lane for lane in range(start, start + _WIDTH)]))
            wanted = builder.icmp_signed("<", as_signs, integers(None))
            vector = builder.load(builder.gep(address, [_INT32(start // _WIDTH)]), align=8)
            vectors.append(builder.select(wanted, vector, floats([-np.inf] * _WIDTH)))

        def larger(one: Any, other: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", one, other), one, other)

        tops = larger(functools.reduce(larger, vectors[::2]), functools.reduce(larger, vectors[1::2]))
        for swap in (1, 2):
            tops = larger(
                tops, builder.shuffle_vector(tops, tops, _lanes([lane ^ swap for lane in range(_WIDTH)]))
            )
        mask = _INT64(0)
        for start, vector in zip(starts, vectors, strict=True):
            equal = builder.bitcast(builder.fcmp_ordered("==", vector, tops), ir.IntType(_WIDTH))
            mask = builder.or_(mask, builder.shl(builder.zext(equal, _INT64), _INT64(start)))
        return context.make_tuple(
            builder, signature.return_type, [builder.extract_element(tops, _INT32(0)), mask]
        )

    return types.Tuple([types.float64, types.int64])(values, types.int64, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_typing: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        for_reading, all_caches, of_data = _INT32(0), _INT32(3), _INT32(1)
        call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(call, [address, for_reading, all_caches, of_data])
        return context.get_dummy_value()

    return types.void(array, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def moved_to(_typing: Any, array: Any, address: Any) -> Any:
    """An array of the same type at this address. Its length is the first one's, and so means nothing."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        moved = context.make_array(array)(context, builder, arguments[0])
        moved.data = builder.inttoptr(arguments[1], moved.data.type)
        return moved._getvalue()

    return array(array, types.int64), emit


@intrinsic  # type: ignore[untyped-decorator]
def call_at(_typing: Any, address: Any, first: Any, second: Any) -> Any:
    """Call a kernel that returns a float, without compiling it in. A `Struct` may be given by its address."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = context.call_conv.get_function_type(types.float64, (first, second))
        callee = builder.inttoptr(arguments[0], kind.as_pointer())
        return context.call_conv.call_function(
            builder, callee, types.float64, (first, second), arguments[1:]
        )[1]

    return types.float64(types.int64, first, second), emit


@intrinsic  # type: ignore[untyped-decorator]
def folded_product(_typing: Any, one: Any, other: Any) -> Any:
    """The high half of the 128-bit product, xor the low half."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), _INT64)

    return types.uint64(types.uint64, types.uint64), emit


@intrinsic  # type: ignore[untyped-decorator]
def count_ones(_typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _context, builder, _signature, arguments: builder.ctpop(
        *arguments
    )
