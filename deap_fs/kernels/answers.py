"""From a model's value for each output or class to what its `predict` or another method returns."""

import math

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import routine
from deap_fs.kernels.design import Design

# The three kinds of probability differ only in rounding, which decides the ties of an AUC near 0 and 1.
VALUES, MARGIN, LABEL, LOGISTIC, SOFTMAX, POSTERIOR = range(6)
#: The value of a class that a fold does not train on.
NO_CHANCE = -1e300


@routine
def write(design: Design, fold: int, values: Array, kind: int, out: Array) -> bool:
    """Answer for a fold's test rows from `values`: (rows, outputs). False if rounding picks a label."""
    sound = True
    count = values.shape[1]
    for position in range(design.starts[fold], design.starts[fold + 1]):
        place = np.uint64(position)
        row = design.tests[place]
        if kind == VALUES:
            for c in range(count):
                out[place, c] = values[row, c]
        elif kind == MARGIN:
            out[place, 0] = values[row, 1] - values[row, 0]
        elif kind == LOGISTIC:
            out[place, 1] = 1 / (1 + math.exp(values[row, 0] - values[row, 1]))
            out[place, 0] = 1 - out[place, 1]
        else:
            winner = 0
            best = values[row, 0]
            second = -np.inf
            for c in range(1, count):
                value = values[row, c]
                winner = c if value > best else winner
                best, second = max(best, value), max(second, min(best, value))
            if kind == LABEL:
                out[place, 0] = winner
                sound &= best - second > 1e-10 + 1e-14 * abs(best)
                continue
            rest = 0.0
            for c in range(count):
                out[place, c] = 1.0 if c == winner else math.exp(values[row, c] - best)
                rest += 0.0 if c == winner else out[place, c]
            evidence = best + math.log1p(rest) if kind == POSTERIOR else 0.0
            for c in range(count):
                out[place, c] = (
                    math.exp(values[row, c] - evidence) if kind == POSTERIOR else out[place, c] / (1 + rest)
                )
    return sound
