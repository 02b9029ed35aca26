"""Small networks that train for a fixed number of epochs, so that subsets of features can be compared."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.checks import check_float, check_int
from deap_fs._utils.typing import TableLike
from deap_fs.kernels.network import backprop


class FixedEpochMLP(BaseEstimator):
    """What the regressor and the classifier share. Their docstrings explain the parameters."""

    def __init__(
        self,
        hidden_layer_sizes: int | tuple[int] = (5,),
        epochs: int = 200,
        *,
        learning_rate: float = 0.5,
        momentum: float = 0.95,
        alpha: float = 1.0,
        random_state: int | None = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.alpha = alpha
        self.random_state = random_state

    def _fit(self, X: Array, Y: Array) -> Self:
        # Copies, since numba would compile again for arrays that are read-only or in another order.
        X = np.array(X, order="C")
        Y = np.array(Y, dtype=float, order="C")
        limits.check_magnitudes("X", X)
        limits.check_magnitudes("y", Y)
        self.centre_, inputs, biases, outputs = backprop.fit(X, Y, training_of(self, Y.shape[1]))
        self.coefs_ = [inputs.T, outputs[:, :-1].T]
        self.intercepts_ = [biases[0], outputs[:, -1]]
        return self

    def _outputs(self, X: Data) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        hidden = np.tanh((X - self.centre_) @ self.coefs_[0] + self.intercepts_[0])
        return np.asarray(hidden @ self.coefs_[1] + self.intercepts_[1])


class FixedEpochMLPRegressor(RegressorMixin, FixedEpochMLP):
    """A regressor with one tanh hidden layer, trained by backpropagation for exactly `epochs` epochs.

    Each epoch is one step on all the rows. The input weights start at zero and the others depend on the seed
    alone, so every subset of features starts from the same function. The data is standardised inside, so
    neither the units nor the order of the columns matters.

    Parameters
    ----------
    hidden_layer_sizes : int or tuple of one int, default=(5,)
        The number of hidden units.
    epochs : int, default=200
        The number of steps of gradient descent.
    learning_rate : float, default=0.5
        The size of a step, as a fraction of the inverse of each layer's curvature. It is at most 1.
    momentum : float, default=0.95
        The coefficient of Nesterov's momentum.
    alpha : float, default=1.0
        The L2 penalty on the standardised weights. It is divided by the number of rows, as in scikit-learn.
    random_state : int or None, default=0
        The seed of the initial output weights.

    Attributes
    ----------
    coefs_ : list of ndarray
        The weights, of the shapes (features, units) and (units, outputs).
    intercepts_ : list of ndarray
        The biases, of the shapes (units,) and (outputs,).
    centre_ : ndarray of shape (features,)
        The outputs are `tanh((X - centre_) @ coefs_[0] + intercepts_[0]) @ coefs_[1] + intercepts_[1]`.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 50).reshape(-1, 1)
    >>> y = X[:, 0] ** 3
    >>> fs.FixedEpochMLPRegressor(alpha=0.01).fit(X, y).score(X, y) > 0.9
    True
    """

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Train the network on the squared error. y has one column or several."""
        inputs, Y = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        return self._fit(inputs, Y.reshape(len(Y), -1))

    def predict(self, X: TableLike) -> Array:
        """Predict the target of each row, with a column for each output if there are several."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class FixedEpochMLPClassifier(ClassifierMixin, FixedEpochMLP):
    """A classifier with one tanh hidden layer, trained by backpropagation for exactly `epochs` epochs.

    Each epoch is one step on all the rows. The input weights start at zero and the others depend on the seed
    alone, so every subset of features starts from the same function. The data is standardised inside, so
    neither the units nor the order of the columns matters.

    Parameters
    ----------
    hidden_layer_sizes : int or tuple of one int, default=(5,)
        The number of hidden units.
    epochs : int, default=200
        The number of steps of gradient descent.
    learning_rate : float, default=0.5
        The size of a step, as a fraction of the inverse of each layer's curvature. It is at most 1.
    momentum : float, default=0.95
        The coefficient of Nesterov's momentum.
    alpha : float, default=1.0
        The L2 penalty on the standardised weights. It is divided by the number of rows, as in scikit-learn.
    random_state : int or None, default=0
        The seed of the initial output weights.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The class labels, in the order of the columns of `predict_proba`.
    coefs_ : list of ndarray
        The weights, of the shapes (features, units) and (units, outputs).
    intercepts_ : list of ndarray
        The biases, of the shapes (units,) and (outputs,).
    centre_ : ndarray of shape (features,)
        The outputs are `tanh((X - centre_) @ coefs_[0] + intercepts_[0]) @ coefs_[1] + intercepts_[1]`.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 50).reshape(-1, 1)
    >>> model = fs.FixedEpochMLPClassifier().fit(X, X[:, 0] > 0)
    >>> model.predict([[-0.5], [0.5]]).tolist()
    [False, True]
    """

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Train the network on the log loss."""
        inputs, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return self._fit(inputs, labels[:, None] == np.arange(len(self.classes_)))

    def predict_proba(self, X: TableLike) -> Array:
        """Return the probability of each class for each row, which is the softmax of the outputs."""
        return np.asarray(softmax(self._outputs(X), axis=1))

    def predict(self, X: TableLike) -> Array:
        """Predict the most probable class of each row."""
        winners = self._outputs(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])


def training_of(model: FixedEpochMLP, outputs: int) -> backprop.Training:
    """The model's checked settings and its start."""
    sizes = np.ravel(np.array(model.hidden_layer_sizes, dtype=object))
    if len(sizes) != 1:
        raise ValueError(
            f"hidden_layer_sizes must give one hidden layer, such as (5,), not {model.hidden_layer_sizes!r}."
        )
    units = check_int("hidden_layer_sizes", sizes[0])
    seed = model.random_state
    if seed is not None:
        seed = check_int("random_state", seed, least=0)
    rng = np.random.default_rng(seed)
    # With input weights of zero, only their biases and output weights tell the units apart.
    biases = np.linspace(-1, 1, units) if units > 1 else np.zeros(1)
    output_weights = np.zeros((outputs, units + 1))
    output_weights[:, :-1] = rng.choice([-1, 1], (outputs, units)) * rng.uniform(0.5, 1, (outputs, units))
    return backprop.Training(
        check_int("epochs", model.epochs),
        check_float("learning_rate", model.learning_rate, 1e-6, 1.0),
        check_float("momentum", model.momentum, 0.0, 0.999),
        check_float("alpha", model.alpha),
        is_classifier(model),
        biases[None],
        output_weights / np.sqrt(units),
    )
