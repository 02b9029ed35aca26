"""The plain models that an evolved network is measured against, and their scores on the same folds."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler

from deap_fs.estimators.networks import EvolvedMLP
from deap_fs.problems.autolog_guard import without_sklearn_autolog
from deap_fs.problems.fitting import take_params
from deap_fs.problems.folds import Folds
from deap_fs.problems.scoring import Scoring
from deap_fs.problems.target import Target


def rivals_of(network: EvolvedMLP, rows: int) -> dict[str, Any]:
    """For standardised inputs: the fitted network's twin, trained by L-BFGS, and a linear model."""
    twin = {
        "hidden_layer_sizes": network.hidden_layer_sizes,
        "activation": network.activation,
        "solver": "lbfgs",
        "max_iter": 2000,
        "random_state": network.random_state,
    }
    decay = network.penalty_ * rows  # scikit-learn divides by twice the rows, and halves a squared error
    if is_classifier(network):
        return {
            "backpropagation": MLPClassifier(alpha=2 * decay, **twin),
            "linear": LogisticRegression(max_iter=2000),
        }
    backpropagation = TransformedTargetRegressor(
        MLPRegressor(alpha=decay, **twin), transformer=StandardScaler()
    )
    return {"backpropagation": backpropagation, "linear": RidgeCV(np.logspace(-3, 3, 13))}


def side_by_side(
    models: Mapping[str, tuple[Any, dict[str, Any]]], X: pd.DataFrame, y: Any, cv: int, groups: Any, seed: int
) -> dict[str, tuple[float, float]]:
    """The held-out score and error of each model, given with its arguments for `fit`.

    They are R² and the root mean squared error, or accuracy and the share of misses.
    """
    first = next(iter(models.values()))[0]
    target = Target.of(first, y, len(X))
    folds, classify = Folds(cv, X, target, groups, seed), is_classifier(first)
    scoring = Scoring(first, "accuracy" if classify else "r2", target, folds)
    erring = None if classify else Scoring(first, "neg_root_mean_squared_error", target, folds)
    found = {}
    for name, (model, params) in models.items():
        responses = []
        for train, test in folds:
            with (
                warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
                without_sklearn_autolog(),
            ):
                fitted = clone(model).fit(
                    X.iloc[train], target.y[train], **take_params(params, train, len(X))
                )
            responses.append(scoring.respond(fitted, X.iloc[test], test))
        score = scoring.of_responses(responses)
        found[name] = score, -erring.of_responses(responses) if erring else 1 - score
    return found
