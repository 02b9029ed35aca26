"""The test for rows that lie far outside the training data of a model."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.typing import Estimator, TableLike
from deap_fs.estimators.inputs import full_width, steps_of


def is_outlier(model: Estimator, X: TableLike) -> Array:
    """Flag the rows that lie far outside the training data, where a prediction cannot be trusted.

    Only the columns that the model needs are tested: by their ranges, and by Hotelling's T² and the Q
    residuals of a principal component analysis. The limits come from held-out training rows.

    Parameters
    ----------
    model : estimator
        A fitted selector, committee, automatic model, model for spectra or evolved network. It may be a step
        of a pipeline, or the best estimator of a grid search.
    X : array, sparse matrix or DataFrame of shape (rows, features)
        The new rows. A DataFrame needs only the columns that the model needs, in any order.

    Returns
    -------
    ndarray of bool, shape (rows,)
        True for each row that `deap-fs predict` flags.

    Raises
    ------
    ValueError
        If the model has no `domain_`, as is true of one that an earlier release saved.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> model = fs.EvolvedMLPRegressor(budget=200, random_state=0).fit(X, X[:, 0])
    >>> fs.is_outlier(model, [[0.5, -1, 0.2, 1], [0.5, -1, 200, 1]]).tolist()
    [False, True]
    """
    check_is_fitted(model)
    reasons = outlier_reasons(model, X)
    if reasons is None:
        raise ValueError(
            f"This {type(model).__name__} has no record of its training data. Only the searching estimators "
            "of deap_fs keep one. If an earlier release saved it, fit it again."
        )
    return np.asarray(reasons != "")


def outlier_reasons(model: Any, X: Data) -> Array | None:
    """The reason for each row, which is empty for an ordinary one. None if the model has no domain."""
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "domain_"):
        return np.asarray(model.domain_.reasons(X))
    if not isinstance(model, Pipeline):
        return None
    steps = steps_of(model)
    place = next((place for place, step in enumerate(steps) if hasattr(step, "domain_")), None)
    if place is None:
        return None
    X = full_width(model, X)
    for step in steps[:place]:
        X = step.transform(X)
    return outlier_reasons(steps[place], X)
