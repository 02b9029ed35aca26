"""Vectors of `LANES` double-precision numbers for numba, and a product of small matrices made with them.

A vector is two machine registers wide, so that two chains of sums hide each other's latency. Arithmetic
takes plain numbers too. Positions are not checked.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from deap_fs.arrays import Array
from deap_fs.kernels.compiling import helper
from deap_fs.kernels.simd import LANES, instruction

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INT = ir.IntType(32)


class _DoublesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"deap_fs.float64x{LANES}")


@register_model(_DoublesType)
class _DoublesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


Doubles = _DoublesType()
_Matrix = types.float64[:, ::1]


def _emit_vector(builder: Any, value: Any) -> Any:
    if value.type == _DOUBLES:
        return value
    first = builder.insert_element(_DOUBLES(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)([0] * LANES))


def _address(builder: Any, data: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), _DOUBLES.as_pointer())


splat = instruction(Doubles, types.float64)(_emit_vector)


@instruction(Doubles, _Matrix, types.intp)
def load(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(_address(builder, data, offset), align=8)


@instruction(types.void, _Matrix, types.intp, Doubles)
def store(builder: Any, data: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, offset), align=8)


@instruction(Doubles, Doubles, Doubles)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@instruction(Doubles, Doubles, Doubles)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@instruction(types.float64, Doubles)
def total(builder: Any, vector: Any) -> Any:
    """The sum of the lanes."""
    kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _DOUBLES])
    add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f64")
    return builder.call(add, [ir.DoubleType()(-0.0), vector], fastmath=("reassoc",))


def _define_operator(python: Any, llvm: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, llvm)(_emit_vector(builder, a), _emit_vector(builder, b), flags=("contract",))

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba wants the signature of the lambda
        if Doubles not in (a, b):
            return None
        apply = instruction(Doubles, *(kind if kind == Doubles else types.float64 for kind in (a, b)))(emit)
        return lambda a, b: apply(a, b)

    overload(python)(choose)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@helper
def padded_zeros(rows: int, columns: int) -> Array:
    """A matrix whose rows are whole vectors, each starting on a cache line."""
    columns += -columns % LANES
    spare = np.zeros(rows * columns + 8)
    start = -np.intp(spare.ctypes.data) % 64 // 8
    return spare[start : start + rows * columns].reshape(rows, columns)


@helper
def multiply(left: Array, right: Array, out: Array) -> None:
    """out = left @ right, where `right` and `out` are padded, and any further columns of `left` are ignored.

    Five rows are summed at once. Past the end, the last row is repeated.
    """
    last, width = len(out) - 1, right.shape[1]
    for column in range(0, width, LANES):
        for a in range(0, last + 1, 5):
            b, c, d, e = min(a + 1, last), min(a + 2, last), min(a + 3, last), min(a + 4, last)
            sum_a = sum_b = sum_c = sum_d = sum_e = splat(0.0)
            for k in range(len(right)):
                vector = load(right, k * width + column)
                sum_a = sum_a + left[a, k] * vector
                sum_b = sum_b + left[b, k] * vector
                sum_c = sum_c + left[c, k] * vector
                sum_d = sum_d + left[d, k] * vector
                sum_e = sum_e + left[e, k] * vector
            store(out, a * width + column, sum_a)
            store(out, b * width + column, sum_b)
            store(out, c * width + column, sum_c)
            store(out, d * width + column, sum_d)
            store(out, e * width + column, sum_e)


@helper
def _tanh_fraction(x: Any) -> tuple[Any, Any]:
    """The numerator and denominator of Lambert's continued fraction: exact to rounding for |x| <= 1."""
    s = x * x
    return (
        x * ((((s + 990.0) * s + 135135.0) * s + 4729725.0) * s + 34459425.0),
        (((s * 45.0 + 13860.0) * s + 945945.0) * s + 16216200.0) * s + 34459425.0,
    )


@helper
def tanh(x: Any) -> Any:
    # Doubling the argument twice shrinks the fraction's error, since tanh flattens out.
    p, q = _tanh_fraction(minimum(maximum(x, splat(-20.0)), splat(20.0)) * 0.25)
    p, q = p * q * 2.0, p * p + q * q
    return p * q * 2.0 / (p * p + q * q)


@helper
def exp_of_negative(x: Any) -> Any:
    """exp(x) for x <= 0, to within 1e-14."""
    p, q = _tanh_fraction(maximum(x, splat(-40.0)) * (1 / 32))
    power = (q + p) / (q - p)
    for _ in range(4):
        power = power * power
    return power
