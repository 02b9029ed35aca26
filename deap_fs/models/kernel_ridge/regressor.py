"""Kernel ridge regression with no settings to choose, on any number of rows."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from deap_fs._utils.arrays import Array
from deap_fs.models.kernel_ridge.kernel import Kernel, Shape, add_to_diagonal
from deap_fs.models.kernel_ridge.leave_out import LeaveOut, inverse_factor
from deap_fs.models.kernel_ridge.sampling import Sampling, spaced_rows
from deap_fs.models.kernel_ridge.tuning import tuned_kernel

#: Up to so many rows, the fit is exact. On more, the function is built on a sample of centres.
MOST_EXACT_ROWS = 2000
_CENTRES = 800
_MOST_TUNING_ROWS = 400
_BATCH_ROWS = 2000
_JITTER = 1e-10


class TunedKernelRidge(BaseEstimator):
    """A member of a blend. It takes standardised columns and a matrix of targets, and checks neither.

    Parameters
    ----------
    shape : {"manhattan", "matern"}
    spread : float
        How far the columns' scales are expected to differ, as the deviation of their logarithms.
    steps : int
        The steps of the tuning.

    Attributes
    ----------
    left_out_ : ndarray of shape (rows, outputs)
        After an exact fit, the prediction for each row without its block.
    """

    def __init__(self, shape: Shape, spread: float, steps: int) -> None:
        self.shape = shape
        self.spread = spread
        self.steps = steps

    def fit(self, X: Array, Y: Array, sampling: Sampling) -> Self:
        self.mean_ = sampling.mean(Y)
        centred = Y - self.mean_
        rows = spaced_rows(len(X), _MOST_TUNING_ROWS)
        kernel = tuned_kernel(
            self.shape, X[rows], centred[rows], sampling.take(rows), self.spread, self.steps
        )
        self.scales_ = kernel.scales
        self.linear_ = kernel.linear
        self.alpha_ = kernel.alpha
        if len(X) > MOST_EXACT_ROWS:
            self._fit_on_centres(X, centred, sampling)
            return self
        factor = inverse_factor(kernel.with_ridge(X, sampling.weights))
        self.centres_ = X
        self.dual_ = factor.T @ (factor @ centred)
        self.left_out_ = Y - LeaveOut(sampling).errors(factor, centred)
        return self

    @property
    def _kernel(self) -> Kernel:
        return Kernel(self.shape, self.scales_, self.linear_, self.alpha_)

    def _fit_on_centres(self, X: Array, Y: Array, sampling: Sampling) -> None:
        """The subset of regressors (Rasmussen and Williams 2006, section 8.3.1)."""
        self.centres_ = X[spaced_rows(len(X), _CENTRES)]
        system = self.alpha_ * self._kernel.between(self.centres_, self.centres_)
        moments = np.zeros((len(system), Y.shape[1]))
        for batch in gen_batches(len(X), _BATCH_ROWS):
            rooted = sampling.take(batch).rooted
            values = rooted(self._kernel.between(X[batch], self.centres_))
            system += values.T @ values
            moments += values.T @ rooted(Y[batch])
        add_to_diagonal(system, _JITTER * system.diagonal().mean())
        factor = inverse_factor(system)
        self.dual_ = factor.T @ (factor @ moments)

    def predict(self, X: Array) -> Array:
        batches = gen_batches(len(X), _BATCH_ROWS)
        parts = [self._kernel.between(X[batch], self.centres_) @ self.dual_ for batch in batches]
        return np.asarray(self.mean_ + np.concatenate(parts))
