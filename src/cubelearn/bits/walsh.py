"""The fast Walsh-Hadamard transform."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cubelearn.arrays import Floats
from cubelearn.bits.jit import kernel
from cubelearn.errors import InputError

_LANES = 4
_SMALLEST = 2 * _LANES
# The most values taken level by level: they stay in the first-level cache.
_LEAF = 2048


def walsh(values: Any) -> Floats:
    """Give, at index S, the sum over x of values[x] * (-1)**popcount(S & x). Done twice, it multiplies by the size."""
    source = np.asarray(values, np.float64, order="C")
    size = source.size
    if source.ndim != 1 or size & (size - 1) or not size:
        raise InputError(f"Expected 2**n values in one dimension, but the input has shape {source.shape}.")
    if size < _SMALLEST:
        return walsh(np.pad(source, (0, _SMALLEST - size)))[:size]
    room = np.empty(size + 8)
    out = room[-room.ctypes.data % 64 // 8 :][:size]  # No vector then straddles two cache lines.
    spare_levels = (size.bit_length() - _SMALLEST.bit_length()) % 3  # The first pass takes them: the rest are radix 8.
    _transform(source, out, _SMALLEST << spare_levels)
    return out


def _butterflies(count: int, within: bool) -> Any:
    """Make the instructions that transform across `count` vectors in registers and, if `within`, inside each too.

    They are spelled out because LLVM does not vectorise a loop whose rows might overlap, nor across a vector's lanes.
    """
    vector, lanes = ir.VectorType(ir.DoubleType(), _LANES), range(_LANES)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def place(side: int, row: int) -> Any:
            data = context.make_array(signature.args[side])(context, builder, args[side]).data
            offset = builder.add(args[2], builder.mul(args[3], args[3].type(row)))
            return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())

        def across_lanes(row: Any, half: int) -> Any:
            swap = ir.VectorType(ir.IntType(32), _LANES)([lane ^ half for lane in lanes])
            signed = builder.fmul(row, vector([-1.0 if lane & half else 1.0 for lane in lanes]), flags=["contract"])
            return builder.fadd(signed, builder.shuffle_vector(row, row, swap), flags=["contract"])

        rows = [builder.load(place(0, row), align=1) for row in range(count)]
        if within:
            rows = [across_lanes(across_lanes(row, 1), 2) for row in rows]
        for half in (1 << level for level in range(count.bit_length() - 1)):
            rows = [(builder.fsub if k & half else builder.fadd)(rows[k & ~half], rows[k | half]) for k in range(count)]
        for row, value in enumerate(rows):
            builder.store(value, place(1, row), align=1)

    def typed(typing_context: Any, source: Any, out: Any, at: Any, stride: Any) -> Any:
        return types.void(source, out, types.int64, types.int64), generate

    return intrinsic(typed)


_first_8, _first_16, _first_32 = (_butterflies(count, within=True) for count in (2, 4, 8))
_radix_8 = _butterflies(8, within=False)


@kernel
def _transform(source: Floats, out: Floats, first: int) -> None:
    """Go depth first: eight finished blocks are joined at once, while they are still in a cache."""
    leaf = first
    while 8 * leaf <= min(_LEAF, out.size):
        leaf *= 8
    for start in range(0, out.size, leaf):
        end = start + leaf
        for at in range(start, end, first):
            if first == 8:
                _first_8(source, out, at, _LANES)
            elif first == 16:
                _first_16(source, out, at, _LANES)
            else:
                _first_32(source, out, at, _LANES)
        stride = first
        while not end & (8 * stride - 1):
            for block in range(end - max(leaf, 8 * stride), end, 8 * stride):
                for at in range(block, block + stride, _LANES):
                    _radix_8(out, out, at, stride)
            stride *= 8
