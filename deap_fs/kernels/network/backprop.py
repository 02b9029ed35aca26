"""Trains one tanh hidden layer by full-batch backpropagation with Nesterov's momentum.

Each layer's step is divided by an estimate of the curvature of the loss in that layer. So one learning rate
suits any data, and training is stable: rounding errors stay about as small as they start, where Adam's grow
until they change the score.

Matrices have a row for each unit or feature and a column for each sample, padded with zeros to whole tiles.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import helper, inner, kernel
from deap_fs.kernels.simd import doubles
from deap_fs.kernels.simd.tiles import WIDTH, load, multiply_add, padded, set_tile, splat, store, total

_EPSILON = float(np.finfo(float).eps)


class Training(NamedTuple):
    epochs: int
    learning_rate: float
    momentum: float
    alpha: float
    softmax: bool  # or else the loss is the squared error of standardised targets
    #: The start. The input weights start at zero.
    hidden_biases: Array  # (1, units)
    output_weights: Array  # (outputs, units + 1): the last column is the bias


class Network(NamedTuple):
    """Its outputs are `output_weights @ [*tanh(input_weights @ (x - centre) + hidden_biases), 1]`."""

    centre: Array
    input_weights: Array
    hidden_biases: Array
    output_weights: Array


@kernel
def fit(X: Array, Y: Array, training: Training) -> Network:
    """`X` has shape (rows, features). `Y`, of shape (rows, outputs), is one-hot for a softmax."""
    (rows, features), units = X.shape, training.hidden_biases.shape[1]
    inputs, centre, spreads = _standardised(X, np.bool_(True))
    targets, means, sizes = _standardised(Y, not training.softmax)
    whole = _zeros(rows, features)
    for row in range(rows):
        for feature in range(features):
            whole[row, feature] = inputs[feature, row]
    inputs, transposed = inputs[:features], whole[:rows]
    eigenvalue = _largest_eigenvalue(inputs, transposed)

    # The input weights stay a combination of the rows, so wide data trains sooner on its Gram matrix.
    passes = training.epochs * padded(units)
    dual = rows * (features + passes) < 2 * features * passes
    if dual:
        gram = _zeros(rows, rows)
        _multiply(whole, inputs, gram)
        inputs = gram[:rows]
    weights, biases, last = _descend(inputs, transposed, dual, targets, eigenvalue, training)
    if dual:
        shares, weights = weights, _zeros(units, features)
        _multiply(shares, transposed, weights)

    input_weights, output_weights = np.empty((units, features)), np.empty((Y.shape[1], units + 1))
    for unit in range(units):
        for feature in range(features):
            input_weights[unit, feature] = (
                weights[unit, feature] / spreads[feature] if spreads[feature] else 0
            )
    for output in range(len(output_weights)):
        for unit in range(units + 1):
            output_weights[output, unit] = last[output, unit] * sizes[output]
        output_weights[output, units] += means[output]
    return Network(centre, input_weights, biases, output_weights)


@helper
def _zeros(rows: int, columns: int) -> Array:
    """A padded matrix that starts on a cache line."""
    rows, columns = padded(rows), padded(columns)
    spare = np.zeros(rows * columns + WIDTH)
    start = -np.intp(spare.ctypes.data) % 64 // 8
    return spare[start : start + rows * columns].reshape(rows, columns)


@inner
def _multiply(left: Array, right: Array, out: Array) -> None:
    for column in range(0, out.shape[1], WIDTH):
        for row in range(0, len(out), WIDTH):
            set_tile(out, left, right, row, column, 0, len(right))


@helper
def _standardised(table: Array, wanted: Any) -> tuple[Array, Array, Array]:
    """The transpose, with each column's mean and spread. A constant column has no spread."""
    rows, count = table.shape
    values, means, spreads = _zeros(count, rows), np.empty(count), np.empty(count)
    for column in range(count):
        mean = variance = 0.0
        for row in range(rows):
            values[column, row] = table[row, column]
            mean += table[row, column] - table[0, column]  # so that an offset costs no digits
        mean = table[0, column] + mean / rows
        for row in range(rows):
            variance += (values[column, row] - mean) ** 2
        spread = math.sqrt(variance / rows)
        spread *= spread > rows * abs(mean) * _EPSILON
        means[column], spreads[column] = (mean, spread) if wanted else (0.0, 1.0)
        scale = 1 / spreads[column] if spreads[column] else 0.0
        for row in range(rows):
            values[column, row] = (values[column, row] - means[column]) * scale
    return values, means, spreads


@helper
def _largest_eigenvalue(inputs: Array, transposed: Array) -> float:
    """Of the correlation matrix, by power iteration from a start that favours no column."""
    rows = len(transposed)
    scores, loadings = _zeros(WIDTH, rows), _zeros(WIDTH, len(inputs))
    for row in range(rows):
        scores[0, row] = math.sin(row * row + 1.0)
    length = 0.0
    for _ in range(12):
        _multiply(scores, transposed, loadings)
        _multiply(loadings, inputs, scores)
        length = math.sqrt(_dot(scores, 0, scores, 0))
        for row in range(rows if length else 0):
            scores[0, row] /= length
    return max(length / rows, 1.0)


@helper
def _descend(
    inputs: Array, transposed: Array, dual: bool, targets: Array, eigenvalue: float, training: Training
) -> tuple[Array, Array, Array]:
    """The input weights, or in the dual each row's share in them; the biases; the output weights."""
    rows, rate, momentum = len(transposed), training.learning_rate, training.momentum
    outputs, units = len(training.output_weights), training.hidden_biases.shape[1]
    weights, speeds = _zeros(units, len(inputs)), _zeros(units, len(inputs))
    biases, bias_speeds = training.hidden_biases.copy(), _zeros(WIDTH, units)
    output_weights, output_speeds = _zeros(outputs, units + 1), _zeros(outputs, units + 1)
    for output in range(outputs):
        for unit in range(units + 1):
            output_weights[output, unit] = training.output_weights[output, unit]
    errors, deltas, hidden = _zeros(outputs, rows), _zeros(units, rows), _zeros(units + 1, rows)[: units + 1]
    gradient = deltas if dual else _zeros(units, len(inputs))
    for row in range(rows):  # the last row feeds the output biases, and marks what is not padding
        hidden[units, row] = 1.0
    decay, steepness = training.alpha / rows, 0.5 if training.softmax else 1.0

    for _ in range(training.epochs):
        _multiply(weights, inputs, deltas)
        activity = _activate(deltas, biases, hidden)
        _multiply(output_weights, hidden, errors)
        if training.softmax:
            _softmax(errors[:outputs])
        for output in range(outputs):
            for at in range(0, rows, WIDTH):
                error = load(errors, output, at) - load(targets, output, at)
                store(errors, output, at, error * load(hidden, units, at) * splat(1 / rows))
        gain = _propagate(errors[:outputs], output_weights, hidden, deltas)
        if not dual:
            _multiply(deltas, transposed, gradient)

        hidden_curvature, output_curvature = steepness * gain + 0.1, steepness * (1 + activity / rows)
        step, bias_step = splat(rate / (eigenvalue * hidden_curvature + decay)), rate / hidden_curvature
        for unit in range(units):
            for at in range(0, len(inputs), WIDTH):
                move = multiply_add(load(weights, unit, at), splat(decay), load(gradient, unit, at)) * step
                speed = load(speeds, unit, at) * splat(momentum) - move
                store(speeds, unit, at, speed)
                store(weights, unit, at, load(weights, unit, at) + speed * splat(momentum) - move)
            _move(biases, bias_speeds, 0, unit, bias_step * _dot(deltas, unit, hidden, units), momentum)
        output_step = rate / (output_curvature + decay)
        for output in range(outputs):
            for unit in range(units + 1):
                slope = (
                    _dot(errors, output, hidden, unit) + (unit < units) * decay * output_weights[output, unit]
                )
                _move(output_weights, output_speeds, output, unit, output_step * slope, momentum)
    return weights, biases, output_weights


@inner
def _activate(sums: Array, biases: Array, hidden: Array) -> float:
    """Fill the units' rows of `hidden`, and return their sum of squares."""
    units, squares = len(hidden) - 1, splat(0.0)
    for unit in range(units):
        for at in range(0, hidden.shape[1], WIDTH):
            value = doubles.tanh(load(sums, unit, at) + splat(biases[0, unit])) * load(hidden, units, at)
            store(hidden, unit, at, value)
            squares = multiply_add(value, value, squares)
    return float(total(squares))


@inner
def _softmax(scores: Array) -> None:
    for at in range(0, scores.shape[1], WIDTH):
        top, mass = load(scores, 0, at), splat(0.0)
        for output in range(len(scores)):
            top = doubles.maximum(top, load(scores, output, at))
        for output in range(len(scores)):
            store(scores, output, at, doubles.exp_of_negative(load(scores, output, at) - top))
            mass = mass + load(scores, output, at)
        for output in range(len(scores)):
            store(scores, output, at, load(scores, output, at) / mass)


@inner
def _propagate(errors: Array, output_weights: Array, hidden: Array, deltas: Array) -> float:
    """Fill `deltas` with the errors at the hidden units, and return the output weights' sum of squares."""
    gain = 0.0
    for unit in range(len(hidden) - 1):
        for output in range(len(errors)):
            gain += output_weights[output, unit] ** 2
        for at in range(0, hidden.shape[1], WIDTH):
            error, value = splat(0.0), load(hidden, unit, at)
            for output in range(len(errors)):
                error = multiply_add(load(errors, output, at), splat(output_weights[output, unit]), error)
            store(deltas, unit, at, error * (splat(1.0) - value * value))
    return gain


@inner
def _dot(first: Array, first_row: int, second: Array, second_row: int) -> float:
    products = splat(0.0)
    for at in range(0, first.shape[1], WIDTH):
        products = multiply_add(load(first, first_row, at), load(second, second_row, at), products)
    return float(total(products))


@inner
def _move(values: Array, speeds: Array, row: int, column: int, move: float, momentum: float) -> None:
    speeds[row, column] = speeds[row, column] * momentum - move
    values[row, column] += speeds[row, column] * momentum - move
