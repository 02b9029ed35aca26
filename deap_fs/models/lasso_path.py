"""The path of the lasso, and of L1 logistic regression, for several sets of training rows at once.

scikit-learn has no path for the logistic loss, and tuning it one fit at a time would take longer than the
search that it is compared with. The method is FISTA with backtracking (Beck and Teboulle 2009) and restarts
(O'Donoghue and Candès 2015), on a working set of columns.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp, softmax

from deap_fs._utils.arrays import Array, Data

#: Each penalty is this fraction of the one before.
_DECAY = 0.65
_PENALTIES = 20
#: The conditions for an optimum must hold to within this fraction of the penalty.
_TOLERANCE = 0.03
_MOST_ITERATIONS = 400
_MOST_ENLARGEMENTS = 6
_SMALLEST_WORKING_SET = 100


@dataclass(frozen=True)
class Loss:
    """Squared error, or log loss. Outputs have the shape (fits, outputs, rows)."""

    #: Of shape (outputs, rows): numbers; or one-hot classes, of which two classes need only the second.
    targets: Array
    is_logistic: bool

    def slopes(self, outputs: Array) -> Array:
        """The derivative of each row's loss by its outputs."""
        predicted = probabilities_of(outputs) if self.is_logistic else outputs
        return np.asarray(predicted - self.targets)

    def values(self, outputs: Array) -> Array:
        """The loss of each fit on each row."""
        if not self.is_logistic:
            return np.asarray(((outputs - self.targets) ** 2).sum(axis=1) / 2)
        log_total = np.logaddexp(0, outputs[:, 0]) if outputs.shape[1] == 1 else logsumexp(outputs, axis=1)
        return np.asarray(log_total - (outputs * self.targets).sum(axis=1))


def probabilities_of(logits: Array) -> Array:
    """Of the classes along axis 1. A single logit is that of the second of two classes."""
    return np.asarray(expit(logits) if logits.shape[1] == 1 else softmax(logits, axis=1))


def lasso_path(X: Data, loss: Loss, row_weights: Array) -> Iterator[tuple[float, Array, Array]]:
    """For falling penalties: the penalty, the coefficients (fits, outputs, columns), and the outputs.

    The first column of X is the intercept's, which is not penalised. `row_weights` has a row for each fit,
    which sums to 1.
    """
    coefficients = np.zeros((len(row_weights), len(loss.targets), X.shape[1]), dtype=X.dtype)
    means = (row_weights @ loss.targets.T)[..., None]
    gradient = _times((means - loss.targets) * row_weights[:, None], X)
    largest = float(np.abs(gradient[..., 1:]).max(initial=1e-6))
    for penalty in largest * _DECAY ** np.arange(_PENALTIES, dtype=X.dtype):
        for _ in range(_MOST_ENLARGEMENTS):
            columns = _working_set(coefficients, gradient, penalty)
            fitted, outputs = _descend(X[:, columns], loss, row_weights, coefficients[..., columns], penalty)
            coefficients[..., columns] = fitted
            gradient = _times(loss.slopes(outputs) * row_weights[:, None], X)
            if np.abs(np.delete(gradient, columns, axis=2)).max(initial=0) <= penalty * (1 + _TOLERANCE):
                break
        yield float(penalty), coefficients.copy(), outputs


def _times(stack: Array, matrix: Data) -> Array:
    """All the fits in one matrix product."""
    return np.asarray(stack.reshape(-1, stack.shape[2]) @ matrix).reshape(*stack.shape[:2], -1)


def _working_set(coefficients: Array, gradient: Array, penalty: float) -> Array:
    """The columns in use, and up to as many of those that would lower the loss most."""
    in_use = np.asarray(coefficients.any(axis=(0, 1)))
    in_use[0] = True
    gains = np.where(in_use, np.inf, np.abs(gradient).max(axis=(0, 1)))
    size = min(max(2 * in_use.sum(), _SMALLEST_WORKING_SET), (gains > penalty * _DECAY).sum())
    return np.sort(np.argsort(-gains, kind="stable")[:size])


def _descend(X: Data, loss: Loss, row_weights: Array, start: Array, penalty: float) -> tuple[Array, Array]:
    """The coefficients that minimise the penalised loss, and their outputs."""
    thresholds = np.full(X.shape[1], penalty, dtype=X.dtype)
    thresholds[0] = 0
    point = ahead = start
    outputs = outputs_ahead = _times(start, X.T)
    step = 1.0
    since_restart = 0
    for _ in range(_MOST_ITERATIONS):
        slopes = loss.slopes(outputs_ahead)
        gradient = _times(slopes * row_weights[:, None], X)
        step *= 1.25
        while True:
            moved = ahead - step * gradient
            moved -= moved.clip(-step * thresholds, step * thresholds)
            change = moved - ahead
            moved_outputs = _times(moved, X.T)
            # The curvature along the step comes from slopes, since losses differ by less than their rounding.
            bend = (loss.slopes(moved_outputs) - slopes) * row_weights[:, None]
            if not step * np.vdot(bend, moved_outputs - outputs_ahead) > np.vdot(change, change) > 0:
                break
            step /= 2
        if np.abs(change).max() <= _TOLERANCE * penalty * step:
            break
        since_restart = 0 if np.vdot(change, moved - point) < 0 else since_restart + 1
        momentum = since_restart / (since_restart + 3)
        ahead = moved + momentum * (moved - point)
        outputs_ahead = moved_outputs + momentum * (moved_outputs - outputs)
        point = moved
        outputs = moved_outputs
    return moved, moved_outputs
