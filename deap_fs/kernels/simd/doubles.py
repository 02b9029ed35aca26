"""Comparisons, tanh and exp on the double-precision vectors of `tiles`."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from deap_fs.kernels.compiling import inner
from deap_fs.kernels.simd.singles import emit_maximum, emit_minimum, instruction
from deap_fs.kernels.simd.tiles import WIDTH, Vector, multiply_add, splat

#: Lambert's continued fraction for tanh(x) is x P(x^2) / Q(x^2), and exact to rounding for |x| <= 1.
_P = (1.0, 990.0, 135135.0, 4729725.0, 34459425.0)
_Q = (45.0, 13860.0, 945945.0, 16216200.0, 34459425.0)


minimum, maximum = map(instruction(Vector, Vector, Vector), (emit_minimum, emit_maximum))


@instruction(types.intp, Vector, Vector)
def lanes_at_most(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which a <= b."""
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(WIDTH)), ir.IntType(64))


def _across_lanes(name: str) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [vector.type])
        reduce = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.vector.reduce.{name}.v{WIDTH}f64"
        )
        return builder.call(reduce, [vector], fastmath=("nnan",))

    return instruction(types.float64, Vector)(emit)


least = _across_lanes("fmin")
greatest = _across_lanes("fmax")


@inner
def _tanh_fraction(x: Any) -> tuple[Any, Any]:
    square = x * x
    p = splat(_P[0])
    q = splat(_Q[0])
    for term in range(1, len(_P)):
        p = multiply_add(p, square, splat(_P[term]))
        q = multiply_add(q, square, splat(_Q[term]))
    return x * p, q


@inner
def tanh(x: Any) -> Any:
    p, q = _tanh_fraction(minimum(maximum(x, splat(-20.0)), splat(20.0)) * splat(0.25))
    for _ in range(2):  # doubling the argument shrinks the fraction's error, since tanh flattens out
        p, q = (p + p) * q, multiply_add(p, p, q * q)
    return p / q


@inner
def exp_of_negative(x: Any) -> Any:
    """exp(x) for x <= 0, to within 1e-14."""
    p, q = _tanh_fraction(maximum(x, splat(-40.0)) * splat(1 / 32))
    power = (q + p) / (q - p)
    for _ in range(4):
        power = power * power
    return power
