"""Vectors of eight double-precision numbers for numba, and the tile from which matrix products are made.

The width is the same on every machine, so the order of every sum is too. Indices are checked only under
`NUMBA_BOUNDSCHECK=1`. The last axis of whatever a vector is read from or written to must be contiguous.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import routine
from deap_fs.kernels.simd import singles

WIDTH = 8
_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INT = ir.IntType(32)
#: The rows of a tile that fit in the registers together.
_ROWS_AT_ONCE = singles.LANES // 2

#: A routine is compiled anew for each literal or unsigned argument, unless it passes through one of these.
index = cast(Callable[[Any], int], np.intp)
flag = cast(Callable[[Any], bool], np.bool_)


@routine
def padded(count: int) -> int:
    return (count + WIDTH - 1) & -WIDTH


def room(count: int) -> int:
    """A length for `count` numbers: an odd number of vectors, so that rows spread over the cache's sets."""
    return (-(-count // WIDTH) | 1) * WIDTH


def zeros(*shape: int) -> Array:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + WIDTH)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + size].reshape(shape)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="deap_fs.tile_row")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


Vector = _VectorType()


def _emit_multiply_add(builder: Any, *vectors: Any) -> Any:
    kind = ir.FunctionType(_DOUBLES, [_DOUBLES] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f64")
    return builder.call(function, vectors)


def _emit_shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, WIDTH)(lanes))


def _emit_splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_DOUBLES(ir.Undefined), number, _INT(0))
    return _emit_shuffle(builder, first, [0] * WIDTH)


def _cell(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any, span: int = 1) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    rows, columns = cgutils.unpack_tuple(builder, array.shape)
    singles.emit_bounds_check(context, builder, row, 1, rows)
    singles.emit_bounds_check(context, builder, column, span, columns)
    return cgutils.get_item_pointer(context, builder, kind, array, [row, column])


def _vector_at(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    return builder.bitcast(_cell(context, builder, kind, matrix, row, column, WIDTH), _DOUBLES.as_pointer())


def _load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_vector_at(context, builder, matrix, *values), align=8)

    return Vector(matrix, types.intp, types.intp), lower


def _store(typing: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[3], _vector_at(context, builder, matrix, *values[:3]), align=8)
        return context.get_dummy_value()

    return types.void(matrix, types.intp, types.intp, Vector), lower


load = intrinsic(_load)
store = intrinsic(_store)
splat = singles.instruction(Vector, types.float64)(_emit_splat)
multiply_add = singles.instruction(Vector, Vector, Vector, Vector)(_emit_multiply_add)


@singles.instruction(Vector, Vector, Vector)
def known_or(builder: Any, vector: Any, fill: Any) -> Any:
    """`vector`, with `fill` in the lanes that are NaN."""
    return builder.select(builder.fcmp_ordered("==", vector, vector), vector, fill)


@singles.instruction(types.float64, Vector)
def total(builder: Any, vector: Any) -> Any:
    for step in (4, 2, 1):
        vector = builder.fadd(vector, _emit_shuffle(builder, vector, [lane ^ step for lane in range(WIDTH)]))
    return builder.extract_element(vector, _INT(0))


singles.define_arithmetic(Vector)


def _tile(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """A function that combines `A[i : i + 8, start:stop] @ B[start:stop, j : j + 8]` into that tile of C.

    A may have any strides, so pass `A.T` for the transpose.
    """

    def typer(typing: Any, C: Any, A: Any, B: Any, i: Any, j: Any, start: Any, stop: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            c, a, b, top, left, first, last = values
            for offset in range(0, WIDTH, _ROWS_AT_ONCE):
                rows = [builder.add(top, top.type(offset + row)) for row in range(_ROWS_AT_ONCE)]
                sums = [cgutils.alloca_once_value(builder, _DOUBLES([0.0] * WIDTH)) for _ in rows]
                with cgutils.for_range(builder, last, start=first) as loop:
                    vector = builder.load(_vector_at(context, builder, B, b, loop.index, left), align=8)
                    for row, held in zip(rows, sums, strict=True):
                        number = builder.load(_cell(context, builder, A, a, row, loop.index))
                        terms = _emit_splat(builder, number), vector, builder.load(held)
                        builder.store(_emit_multiply_add(builder, *terms), held)
                for row, held in zip(rows, sums, strict=True):
                    place = _vector_at(context, builder, C, c, row, left)
                    result = combine(builder, builder.load(place, align=8), builder.load(held))
                    builder.store(result, place, align=8)
            return context.get_dummy_value()

        return types.void(C, A, B, *[types.intp] * 4), lower

    return intrinsic(typer)


set_tile = _tile(lambda builder, old, product: product)
add_tile = _tile(lambda builder, old, product: builder.fadd(old, product))
subtract_tile = _tile(lambda builder, old, product: builder.fsub(old, product))
