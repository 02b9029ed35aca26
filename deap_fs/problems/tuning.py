"""Lets a problem's own folds and scoring choose the number of components of a `TunedPLSRegression`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone

from deap_fs._utils.arrays import Array, Data
from deap_fs.models.tuned_pls import TunedPLSRegression
from deap_fs.validation.scorers import final_step
from deap_fs.validation.scoring import Scoring


def is_tuned(estimator: Any) -> bool:
    model = final_step(estimator)
    return isinstance(model, TunedPLSRegression) and model.n_components is None


def with_components(estimator: Any, count: int | None = None) -> Any:
    """An unfitted copy that takes `count` components instead of choosing; by default, the most allowed."""
    estimator = clone(estimator)
    model = final_step(estimator)
    model.n_components = count or model.max_components
    return estimator


def scores_by_count(scoring: Scoring, fits: Iterable[tuple[Any, Data, Array]]) -> Array:
    """The scores with 1, 2, ... components, from each fold's fullest model, its test data and test rows."""
    folds = []
    for estimator, X, test in fits:
        model = final_step(estimator)
        responses = []
        for count in range(1, model.n_components_ + 1):
            model.n_components_ = count
            responses.append(scoring.respond(estimator, X, test))
        folds.append(responses)
    return np.array(
        [
            scoring.of_responses([responses[min(index, len(responses) - 1)] for responses in folds])
            for index in range(max(map(len, folds)))
        ]
    )
