"""One fold's outputs of the fixed-epoch network, for many subsets of the features."""

import math

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import kernel
from deap_fs.kernels.network.backprop import Training, fit


@kernel
def predict(masks: Array, X: Array, Y: Array, training: Training, out: Array) -> None:
    """Train on the first `len(Y)` rows of `X`, and fill in `out`: (masks, other rows, outputs)."""
    rows = len(Y)
    selected = np.empty(masks.shape[1], np.intp)
    for m in range(len(masks)):
        width = 0
        for feature in range(masks.shape[1]):
            selected[width] = feature
            width += masks[m, feature]
        table = np.empty((rows, width))
        for row in range(rows):
            for j in range(width):
                table[row, j] = X[row, selected[j]]
        centre, input_weights, biases, output_weights = fit(table, Y, training)

        units = len(input_weights)
        for row in range(out.shape[1]):
            for output in range(out.shape[2]):
                out[m, row, output] = output_weights[output, units]
            for unit in range(units):
                value = biases[0, unit]
                for j in range(width):
                    value += (X[rows + row, selected[j]] - centre[j]) * input_weights[unit, j]
                value = math.tanh(value)
                for output in range(out.shape[2]):
                    out[m, row, output] += output_weights[output, unit] * value
