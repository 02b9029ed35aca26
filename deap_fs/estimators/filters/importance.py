"""Keeps the columns that randomised trees find important."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from deap_fs._utils.arrays import Array
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.checks import check_choice, check_float, check_int
from deap_fs._utils.seeding import as_seed
from deap_fs.estimators.filters.base import Filter
from deap_fs.models.target_scaler import TargetScaler

_FORESTS = {"classification": ExtraTreesClassifier, "regression": ExtraTreesRegressor}
_MOST_CLASSES = 30


class ImportanceFilter(Filter):
    """Averages the importances of extra-trees over bootstrap samples, and keeps those near the top one.

    Parameters
    ----------
    threshold : float
        Keep the features with at least this share of the top feature's importance.
    n_repeats : int
        The bootstrap samples of the rows, each with its own forest.
    n_estimators : int
        The trees in each forest.
    class_weight : "balanced" or dict, optional
        "balanced" gives each class the same weight in all.
    task : "classification" or "regression", optional
        By default classification if y is text, or has at most 30 values and all are whole.
    random_state : int, optional
    n_jobs : int, optional

    Attributes
    ----------
    feature_importances_, importances_std_ : ndarray of shape (features,)
        The mean decrease in impurity, and its standard deviation over the repeats.
    importances_ : ndarray of shape (n_repeats, features)
    order_, ranking_, n_features_
    """

    def __init__(
        self,
        threshold: float = 0.1,
        *,
        n_repeats: int = 10,
        n_estimators: int = 30,
        class_weight: Any = None,
        task: str | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.n_repeats = n_repeats
        self.n_estimators = n_estimators
        self.class_weight = class_weight
        self.task = task
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _order(self, X: Array, y: Any) -> tuple[Array, int]:
        threshold = check_float("threshold", self.threshold, high=1)
        y = y[:, 0] if y.shape[1:] == (1,) else y
        kind = check_choice("task", _task_of(y) if self.task is None else self.task, _FORESTS)
        if kind is ExtraTreesClassifier:
            check_classification_targets(y)
        elif self.class_weight is not None:
            raise ValueError("class_weight has no effect on a regression. If y has classes, give the task.")
        # From all the rows, since a sample may lack a rare class.
        weights = compute_sample_weight(self.class_weight, y) if self.class_weight else np.ones(len(y))
        # Trees take small differences for none, and choose among equal splits by the target's last digits.
        X = StandardScaler().fit_transform(X)
        if kind is ExtraTreesRegressor:
            y = TargetScaler().fit_transform(y.reshape(len(y), -1)).reshape(y.shape)
        rng, trees = np.random.default_rng(as_seed(self.random_state)), self.n_estimators
        self.importances_ = np.empty((check_int("n_repeats", self.n_repeats), X.shape[1]))
        for importances in self.importances_:
            draws = np.bincount(rng.integers(len(y), size=len(y)), minlength=len(y))
            forest = kind(check_int("n_estimators", trees), random_state=as_seed(rng), n_jobs=self.n_jobs)
            with without_sklearn_autolog():
                importances[:] = forest.fit(X, y, sample_weight=draws * weights).feature_importances_
        self.feature_importances_ = means = self.importances_.mean(axis=0)
        self.importances_std_ = self.importances_.std(axis=0)
        return np.argsort(-means, kind="stable"), count_near_top(means, threshold)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


def count_near_top(importances: Array, share: float) -> int:
    """How many have at least this share of the largest."""
    return int((importances >= share * importances.max()).sum())


def _task_of(y: Array) -> str:
    values = pd.Series(y.ravel()).infer_objects()
    is_quantity = values.dtype.kind in "iuf" and (values.nunique() > _MOST_CLASSES or (values % 1).any())
    return "regression" if is_quantity else "classification"
