"""The baseline for an evolved network: the same network, trained by gradient."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from deap_fs._utils.arrays import Array, Data
from deap_fs.estimators.networks.base import task_of
from deap_fs.problems.networks.problem import NetworkWeights
from deap_fs.validation.class_weights import row_weights
from deap_fs.validation.ordered_folds import is_ordered
from deap_fs.validation.routing import fit_arguments, fit_model
from deap_fs.validation.target import has_several_labels


class Backpropagation(BaseEstimator):
    """scikit-learn's MLP with the layers, scaling and weight decay of `network`, trained by L-BFGS."""

    def __init__(self, network: Any) -> None:
        self.network = network

    def fit(self, X: Data, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        network = self.network
        classify = is_classifier(network)
        layers = {"hidden_layer_sizes": network.hidden_layer_sizes, "activation": network.activation}
        splitting: dict[str, Any] = {"shuffle": network.shuffle and not is_ordered(network.readout_cv)}
        if groups is not None:  # without them, the automatic penalty would take replicates for structure
            splitting |= {"groups": groups, "validation_fraction": "auto"}
        task = "regression" if has_several_labels(y) else task_of(network)
        sample_weight = row_weights(network, getattr(network, "class_weight", None), y, sample_weight)
        problem = NetworkWeights(
            X, y, task, penalty=network.penalty, sample_weight=sample_weight, **splitting, **layers
        )
        if sample_weight is not None:
            sample_weight = sample_weight / np.mean(sample_weight)
        # scikit-learn divides the decay by twice the rows, and halves a squared error.
        decay = problem.penalty * len(y)
        settings = layers | {"solver": "lbfgs", "max_iter": 2000, "random_state": network.random_state}
        if classify:
            mlp = MLPClassifier(alpha=2 * decay, **settings)
        else:
            regressor = MLPRegressor(alpha=decay, **settings)
            mlp = TransformedTargetRegressor(regressor, transformer=StandardScaler())
        model = make_pipeline(StandardScaler(), mlp)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.model_ = fit_model(model, X, y, fit_arguments(model, sample_weight))
        if classify:
            self.classes_ = self.model_.classes_
        return self

    def predict(self, X: Data) -> Array:
        return np.asarray(self.model_.predict(X))

    def predict_proba(self, X: Data) -> Array:
        return np.asarray(self.model_.predict_proba(X))

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.network)
