"""From a model's scores to what it answers, as far as held-out rows bear the scores out."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from deap_fs._utils.arrays import Array
from deap_fs.models.kernel_ridge.sampling import Sampling

#: These coefficients take the scores for probabilities as they are.
UNCHANGED = np.array([0.0, 1.0, 0.0])
#: The prior standard deviations of the coefficients.
_DEVIATIONS = np.array([3.0, 1.0, 0.3])
_SMALLEST_SCORE = 0.03
#: A model that finds nothing keeps the order of its scores.
_LEAST_SLOPE = 0.01


def priors_of(one_hot: Array, sampling: Sampling) -> Array:
    """The frequency of each class. One without any weight gets a tiny frequency, which has a logarithm."""
    return np.asarray(np.maximum(sampling.mean(one_hot), 1e-9))


def _terms(scores: Array, priors: Array) -> Array:
    """The score, its logarithm, and that of the class's frequency; of shape (rows, classes, 3)."""
    floor = _SMALLEST_SCORE * priors.min() * len(priors)
    logarithms = np.log(floor + np.maximum(scores, 0))
    return np.stack(np.broadcast_arrays(scores, logarithms, np.log(priors)), axis=-1)


def probabilities(scores: Array, priors: Array, coefficients: Array, balance: float) -> Array:
    """Of each class, from estimates of its one-hot column. A `balance` of 1 makes all equally common."""
    logits = _terms(scores, priors) @ coefficients - balance * np.log(priors)
    return np.asarray(softmax(logits, axis=1))


def fitted_coefficients(scores: Array, one_hot: Array, weights: Array, priors: Array) -> Array:
    """The coefficients of `probabilities` with the least log loss on held-out scores."""
    terms = _terms(scores, priors)
    # As in Platt's scaling, rows that are all right do not make the model certain.
    targets = (len(scores) * one_hot + priors) / (len(scores) + 1)

    def loss(coefficients: Array) -> tuple[float, Array]:
        logarithms = log_softmax(terms @ coefficients, axis=1)
        offsets = (coefficients - UNCHANGED) / _DEVIATIONS
        slopes = np.tensordot(weights[:, None] * (np.exp(logarithms) - targets), terms, axes=2)
        return float(
            offsets @ offsets / 2 - weights @ np.vecdot(targets, logarithms)
        ), slopes + offsets / _DEVIATIONS

    bounds = [(_LEAST_SLOPE, None), (0, None), (-1, 1)]
    return np.asarray(minimize(loss, UNCHANGED, jac=True, method="L-BFGS-B", bounds=bounds).x)


def supported_slopes(predictions: Array, Y: Array, weights: Array) -> Array:
    """For each centred output, the largest factor of its predictions, up to 1, that held-out rows allow."""
    spreads = weights @ np.square(predictions) + np.finfo(float).eps
    slopes = weights @ (predictions * Y) / spreads
    errors = np.sqrt(weights @ np.square(Y - slopes * predictions) / len(Y) / spreads)
    return np.asarray(np.clip(slopes + errors, _LEAST_SLOPE, 1))
