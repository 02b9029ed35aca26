"""Activations, the exponential and the logarithm of single-precision vectors, each good to about 3e-7.

They are polynomials without branches or calls, written as instructions so that they cost no compile time.
"""

import math
from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from deap_fs.kernels.compiling import helper
from deap_fs.kernels.simd import LANES, Vector, emit_call, instruction, maximum, multiply_add, splat

IDENTITY, TANH, LOGISTIC, RELU = range(4)
#: The codes that `activate` takes, by scikit-learn's names.
ACTIVATIONS = {"identity": IDENTITY, "tanh": TANH, "logistic": LOGISTIC, "relu": RELU}

# Minimax fits, highest power first: tanh x = x P(x²) / Q(x²) up to 8.5, and 2^x up to 1/2.
_TANH_P = (1.40990283e-08, 2.11214123e-05, 0.00352580948, 0.134061977, 0.999999945)
_TANH_Q = (8.07353007e-07, 0.000333567445, 0.025991098, 0.467395091, 1.0)
_POWER_OF_TWO = (0.00134100085, 0.00967604171, 0.0555029729, 0.240221073, 0.693147225, 1.00000008)
_MANTISSA_BITS, _BITS_OF_ROOT_HALF = 23, 0x3F3504F3

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


def _floats(number: float) -> Any:
    return _FLOATS([number] * LANES)


def _integers(number: int) -> Any:
    return _INTEGERS([number] * LANES)


def _polynomial(builder: Any, coefficients: Sequence[float], x: Any) -> Any:
    total = _floats(coefficients[0])
    for coefficient in coefficients[1:]:
        total = emit_call(builder, "fmuladd", total, x, _floats(coefficient))
    return total


def _clip(builder: Any, x: Any, limit: float) -> Any:
    """NaN stays NaN."""
    for comparison, bound in (("<", _floats(limit)), (">", _floats(-limit))):
        x = builder.select(builder.fcmp_ordered(comparison, bound, x), bound, x)
    return x


@instruction(Vector, Vector)
def tanh(builder: Any, x: Any) -> Any:
    x = _clip(builder, x, 8.5)
    square = builder.fmul(x, x)
    numerator = builder.fmul(x, _polynomial(builder, _TANH_P, square))
    return builder.fdiv(numerator, _polynomial(builder, _TANH_Q, square))


@instruction(Vector, Vector)
def exp(builder: Any, x: Any) -> Any:
    """Held at its values for ±60, so that neither it nor a product of it is subnormal, which is slow."""
    power = builder.fmul(_clip(builder, x, 60.0), _floats(1 / math.log(2)))
    whole = emit_call(builder, "rint", power)
    mantissa = _polynomial(builder, _POWER_OF_TWO, builder.fsub(power, whole))
    exponent = builder.shl(builder.fptosi(whole, _INTEGERS), _integers(_MANTISSA_BITS))
    return builder.bitcast(builder.add(builder.bitcast(mantissa, _INTEGERS), exponent), _FLOATS)


@instruction(Vector, Vector)
def log(builder: Any, x: Any) -> Any:
    """Of positive, finite numbers: x = m 2^e with m near 1, and log m = 2 artanh((m - 1) / (m + 1))."""
    bits, shift = builder.bitcast(x, _INTEGERS), _integers(_MANTISSA_BITS)
    exponent = builder.ashr(builder.sub(bits, _integers(_BITS_OF_ROOT_HALF)), shift)
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _FLOATS)
    ratio = builder.fdiv(builder.fsub(mantissa, _floats(1.0)), builder.fadd(mantissa, _floats(1.0)))
    series = _polynomial(builder, (2 / 7, 2 / 5, 2 / 3, 2.0), builder.fmul(ratio, ratio))
    whole = builder.fmul(builder.sitofp(exponent, _FLOATS), _floats(math.log(2)))
    return emit_call(builder, "fmuladd", ratio, series, whole)


@helper
def activate(x: Any, activation: int) -> Any:
    if activation == TANH:
        return tanh(x)
    if activation == LOGISTIC:
        half = splat(0.5)
        return multiply_add(half, tanh(half * x), half)
    if activation == RELU:
        return maximum(splat(0.0), x)
    return x
