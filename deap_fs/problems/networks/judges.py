"""Samples laid out for the kernels, which measure a matrix of networks on them."""

from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.network.activations import ACTIVATIONS
from deap_fs.kernels.network.chosen_inputs import losses_on_chosen, solved_losses_on_chosen
from deap_fs.kernels.network.forward import BLOCK, SQUARED_ERROR, in_blocks, losses
from deap_fs.kernels.network.readout import solved_losses
from deap_fs.problems.networks.layers import WeightLayout
from deap_fs.problems.networks.samples import Samples
from deap_fs.validation.folds import Folds

_Spans = tuple[Array, Array, Array]
_NOTHING = np.empty(0, np.float32)


def _flat(values: Array) -> Array:
    return in_blocks(values.reshape(len(values), -1)).ravel()


class Judge:
    """Measures whole networks."""

    def __init__(self, layout: WeightLayout, activation: str, samples: Samples) -> None:
        self._arguments: tuple[Any, ...] = layout, activation, samples
        self._rows, self._width = samples.targets.shape
        self._shares = _flat(samples.shares)
        blocks = _flat(samples.inputs), _flat(samples.targets), self._shares
        self._setting = (np.array(layout.sizes, dtype=np.intp), ACTIVATIONS[activation], *blocks)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments  # the blocks suit only this processor's vectors

    def __call__(self, weights: Array, measure: int, penalty: float = 0.0) -> Array:
        return self._losses(weights, measure, penalty, _NOTHING)

    def on_chosen(self, genomes: Array, measure: int, penalty: float = 0.0) -> Array:
        """The same for genomes that begin with a mask of the inputs."""
        results = np.empty(len(genomes))
        losses_on_chosen(genomes, *self._setting, measure, penalty, _NOTHING, results)
        return results

    def _losses(self, weights: Array, measure: int, penalty: float, outputs: Array) -> Array:
        results = np.empty(len(weights))  # numba takes longer to return an array than to fill one
        losses(weights, *self._setting, measure, penalty, outputs, results)
        return results

    def outputs(self, weights: Array) -> Array:
        """The outputs, of shape (networks, rows, outputs)."""
        blocks = np.empty((len(weights), len(self._shares) // BLOCK, self._width, BLOCK), np.float32)
        self._losses(weights, SQUARED_ERROR, 0.0, blocks.ravel())
        return blocks.swapaxes(2, 3).reshape(len(weights), len(self._shares), self._width)[:, : self._rows]


class SolvingJudge(Judge):
    """Measures hidden layers, under an output layer that is solved on the training rows of each fold."""

    def __init__(
        self, layout: WeightLayout, activation: str, samples: Samples, ridge: float, folds: Folds | None
    ) -> None:
        # With each fold's test rows side by side, a fold changes the sums of only a few blocks.
        first_tested = np.zeros(len(samples), dtype=np.intp)
        if folds:
            for number, test in enumerate(folds.tests):
                first_tested[test] = number
        order = np.argsort(first_tested, kind="stable")
        super().__init__(layout, activation, samples[order])
        self._arguments = layout, activation, samples, ridge, folds
        self._ridge = ridge
        self._readout_shape = (layout.sizes[-2] + 1, self._width)
        self._all_rows = np.array([[0, len(self._shares) // BLOCK, 0]], np.intp), _NOTHING, self._shares
        self._folds = self._all_rows
        if folds:
            self._folds = _spans(folds, samples.shares, order)

    def __call__(self, weights: Array, measure: int, penalty: float = 0.0) -> Array:
        return self._solve(weights, measure, penalty, self._folds)[0]

    def on_chosen(self, genomes: Array, measure: int, penalty: float = 0.0) -> Array:
        readouts = np.empty((len(genomes), *self._readout_shape))
        return solved_losses_on_chosen(
            genomes, *self._setting, measure, penalty, self._ridge, *self._folds, readouts
        )

    def readouts(self, weights: Array) -> Array:
        """The output layers solved on all the rows, a flat one in each row."""
        return self._solve(weights, SQUARED_ERROR, 0.0, self._all_rows)[1]

    def _solve(self, weights: Array, measure: int, penalty: float, folds: _Spans) -> tuple[Array, Array]:
        readouts = np.empty((len(weights), *self._readout_shape))
        values = solved_losses(weights, *self._setting, measure, penalty, self._ridge, *folds, readouts)
        return values, readouts.reshape(len(weights), self._readout_shape[0] * self._width)


def _spans(folds: Folds, shares: Array, order: Array) -> _Spans:
    """The `spans`, `changes` and `tests` of `solved_losses`, for rows in this order."""
    spans = []
    changes = []
    tests = []
    start = 0
    for fold in folds:
        trained, tested = ((np.bincount(rows, minlength=len(shares)) * shares)[order] for rows in fold)
        if not (trained.any() and tested.any()):
            raise ValueError("sample_weight is zero on all the training or test rows of a fold.")
        change = trained - shares[order]
        touched = np.flatnonzero((change != 0) | (tested != 0))
        first = touched[0] // BLOCK
        last = touched[-1] // BLOCK + 1
        rows = slice(first * BLOCK, last * BLOCK)
        spans.append((first, last, start))
        changes.append(_flat(change[rows]))
        # Folds count equally, but single rows are pooled, so that their weights count.
        if folds.sizes.max() > 1:
            tested = tested / tested.sum()
        tests.append(_flat(tested[rows]))
        start += len(tests[-1])
    pooled = np.concatenate(tests)
    return np.array(spans, np.intp), np.concatenate(changes), pooled / np.float32(pooled.sum(dtype=float))
