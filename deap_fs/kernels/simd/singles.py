"""Vectors of single-precision numbers for numba, one machine register wide.

LLVM vectorises plain loops, but will not keep a block of sums in registers, which is where the speed of a
matrix product comes from. Offsets count elements of a C-contiguous array. They are checked only under
`NUMBA_BOUNDSCHECK=1`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, models, overload, register_model

from deap_fs._utils.arrays import Array

_FEATURES = config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = codegen.get_host_cpu_features()
LANES = 16 if "+avx512f" in _FEATURES else 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"deap_fs.float32x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


Vector = _VectorType()
#: `LANES` vectors: a square block that stays in registers.
Tile = types.UniTuple(Vector, LANES)
Singles = types.float32[::1]


def emit_bounds_check(context: Any, builder: Any, first: Any, span: int, length: Any) -> None:
    """If numba checks bounds, raise `IndexError` unless `span` elements from `first` lie within `length`."""
    if config.BOUNDSCHECK:
        for index in (first, builder.add(first, first.type(span - 1))):
            cgutils.do_boundscheck(context, builder, index, length)


def instruction(result: Any, *parameters: Any, span: int = LANES) -> Callable[[Callable[..., Any]], Any]:
    """Make a numba function of `emit(builder, *values)`.

    An array arrives as a pointer to its data. The next parameter is the offset of the `span` elements in use.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            values = list(values)
            for place, kind in enumerate(signature.args):
                if isinstance(kind, types.Array):
                    array = context.make_array(kind)(context, builder, values[place])
                    emit_bounds_check(context, builder, values[place + 1], span, array.nitems)
                    values[place] = array.data
            emitted = emit(builder, *values)
            if result is Tile:
                return context.make_tuple(builder, Tile, emitted)
            if result is types.void:
                return context.get_dummy_value()
            return emitted

        def typer(*given: Any) -> Any:
            # Arrays keep their own shape; everything else is converted to the declared type.
            pairs = list(zip(parameters, given, strict=True))
            if all(
                kind.dtype == types.float32 and kind.is_c_contig for want, kind in pairs if want is Singles
            ):
                return result(*(kind if want is Singles else want for want, kind in pairs)), lower
            return None

        # numba reads an intrinsic's arity from its Python signature.
        typers = (
            lambda context: typer(),
            lambda context, a: typer(a),
            lambda context, a, b: typer(a, b),
            lambda context, a, b, c: typer(a, b, c),
            lambda context, a, b, c, d: typer(a, b, c, d),
            lambda context, a, b, c, d, e: typer(a, b, c, d, e),
        )
        return intrinsic(typers[len(parameters)])

    return decorate


def emit_call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), vectors
    )


def emit_splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)([0] * LANES))


def emit_rows(builder: Any, tile: Any, data: Any, offset: Any) -> list[tuple[Any, Any]]:
    """Each vector of a tile, with the number at its place after `offset` in every lane."""
    numbers = builder.gep(data, [offset])
    return [
        (
            builder.extract_value(tile, row),
            emit_splat(builder, builder.load(builder.gep(numbers, [_INT(row)]))),
        )
        for row in range(LANES)
    ]


def _address(builder: Any, data: Any, offset: Any, vectors_on: int = 0) -> Any:
    return builder.gep(builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer()), [_INT(vectors_on)])


@instruction(Vector, Singles, types.intp)
def load(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(_address(builder, data, offset), align=4)


@instruction(types.void, Singles, types.intp, Vector)
def store(builder: Any, data: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, offset), align=4)


splat = instruction(Vector, types.float32)(emit_splat)


@instruction(Vector, Vector, Vector, Vector)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return emit_call(builder, "fmuladd", a, b, c)


@instruction(Vector, Vector)
def absolute(builder: Any, vector: Any) -> Any:
    return emit_call(builder, "fabs", vector)


def emit_minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


minimum, maximum = map(instruction(Vector, Vector, Vector), (emit_minimum, emit_maximum))


@instruction(types.uint64, Vector, Vector)
def lanes_below(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which a < b."""
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES)), ir.IntType(64))


@instruction(Vector, types.uint64, Vector, Vector)
def choose(builder: Any, lanes: Any, a: Any, b: Any) -> Any:
    """`a` in the lanes whose bit is set, and `b` in the others."""
    bits = builder.trunc(lanes, ir.IntType(LANES))
    return builder.select(builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES)), a, b)


@instruction(types.float32, Vector)
def lane_sum(builder: Any, vector: Any) -> Any:
    """Adds halves, in the same order on every call."""
    for step in range(1, LANES.bit_length()):
        swapped = ir.VectorType(_INT, LANES)([lane ^ (LANES >> step) for lane in range(LANES)])
        vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, swapped))
    return builder.extract_element(vector, _INT(0))


@instruction(types.intp, types.uint64)
def lowest_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, ir.IntType(1)(1))


@instruction(Tile)
def zero_tile(builder: Any) -> Any:
    return [_FLOATS([0.0] * LANES)] * LANES


@instruction(Tile, Tile, Vector, Singles, types.intp)
def add_products(builder: Any, tile: Any, vector: Any, data: Any, offset: Any) -> Any:
    """tile[row] + data[offset + row] * vector"""
    rows = emit_rows(builder, tile, data, offset)
    return [emit_call(builder, "fmuladd", number, vector, total) for total, number in rows]


@instruction(types.void, Singles, types.intp, Tile, span=LANES * LANES)
def store_tile(builder: Any, data: Any, offset: Any, tile: Any) -> None:
    for row in range(LANES):
        builder.store(builder.extract_value(tile, row), _address(builder, data, offset, row), align=4)


def define_arithmetic(kind: Any) -> None:
    """Make + - * / work lane by lane on vectors of this type."""

    def define(python: Any, llvm: str) -> None:
        apply = instruction(kind, kind, kind)(lambda builder, a, b: getattr(builder, llvm)(a, b))
        overload(python)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == kind else None)

    for python, llvm in zip(
        (operator.add, operator.sub, operator.mul, operator.truediv),
        ("fadd", "fsub", "fmul", "fdiv"),
        strict=True,
    ):
        define(python, llvm)


define_arithmetic(Vector)


def aligned(*shape: int) -> Array:
    """An empty single-precision array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.empty(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)
