"""Keeps the columns that randomised trees find important."""

from typing import Any, Literal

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
from deap_fs._utils.typing import RandomStateLike
from deap_fs.estimators.filters.base import Filter
from deap_fs.models.target_scaler import TargetScaler

_FORESTS = {"classification": ExtraTreesClassifier, "regression": ExtraTreesRegressor}
_MOST_CLASSES = 30


class ImportanceFilter(Filter):
    """Averages the importances of extra-trees over bootstrap samples, and keeps those near the top one.

    Parameters
    ----------
    threshold : float, default=0.1
        A feature is kept if it has at least this fraction of the top feature's importance.
    n_repeats : int, default=10
        The number of bootstrap samples of the rows. Each has its own forest.
    n_estimators : int, default=30
        The number of trees in each forest.
    class_weight : "balanced" or dict, optional
        The weight of the rows of each class. "balanced" gives each class the same total weight. By default
        all rows weigh the same.
    task : {"classification", "regression"}, optional
        The default is classification if y is text, or if it has at most 30 values and all are whole numbers.
    random_state : int, Generator or RandomState, optional
        The seed of the samples and the trees. By default each fit draws a new seed.
    n_jobs : int, optional
        The number of trees that are grown at once; one by default.

    Attributes
    ----------
    feature_importances_, importances_std_ : ndarray of shape (features,)
        The mean decrease in impurity, and its standard deviation over the repeats.
    importances_ : ndarray of shape (n_repeats, features)
        The importances in each repeat.
    order_ : ndarray of shape (features,)
        The positions of all the columns, the most important first.
    n_features_ : int
        The number of columns that are kept.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> importance = fs.ImportanceFilter(0.5, n_repeats=2, random_state=0).fit(X, X[:, 2] > 0)
    >>> importance.get_support().tolist()
    [False, False, True, False]
    """

    def __init__(
        self,
        threshold: float = 0.1,
        *,
        n_repeats: int = 10,
        n_estimators: int = 30,
        class_weight: Literal["balanced"] | dict[Any, float] | None = None,
        task: Literal["classification", "regression"] | None = None,
        random_state: RandomStateLike = None,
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
        if y.shape[1:] == (1,):
            y = y[:, 0]
        task = _task_of(y) if self.task is None else self.task
        kind = check_choice("task", task, _FORESTS)
        if kind is ExtraTreesClassifier:
            check_classification_targets(y)
        elif self.class_weight is not None:
            raise ValueError("class_weight has no effect on a regression. If y has classes, give the task.")
        # The weights come from all the rows, since a sample may lack a rare class.
        weights = np.ones(len(y))
        if self.class_weight:
            weights = compute_sample_weight(self.class_weight, y)
        # Trees take small differences for none, and choose among equal splits by the target's last digits.
        X = StandardScaler().fit_transform(X)
        if kind is ExtraTreesRegressor:
            y = TargetScaler().fit_transform(y.reshape(len(y), -1)).reshape(y.shape)
        self.importances_ = self._bootstrap_importances(kind, X, y, weights)
        means = self.importances_.mean(axis=0)
        self.feature_importances_ = means
        self.importances_std_ = self.importances_.std(axis=0)
        return np.argsort(-means, kind="stable"), count_near_top(means, threshold)

    def _bootstrap_importances(self, kind: Any, X: Array, y: Array, weights: Array) -> Array:
        rng = np.random.default_rng(as_seed(self.random_state))
        repeats = check_int("n_repeats", self.n_repeats)
        trees = check_int("n_estimators", self.n_estimators)
        importances = np.empty((repeats, X.shape[1]))
        for repeat in range(repeats):
            draws = np.bincount(rng.integers(len(y), size=len(y)), minlength=len(y))
            forest = kind(trees, random_state=as_seed(rng), n_jobs=self.n_jobs)
            with without_sklearn_autolog():
                forest.fit(X, y, sample_weight=draws * weights)
            importances[repeat] = forest.feature_importances_
        return importances

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        return tags


def count_near_top(importances: Array, fraction: float) -> int:
    """How many importances are at least this fraction of the largest."""
    return int((importances >= fraction * importances.max()).sum())


def _task_of(y: Array) -> str:
    values = pd.Series(y.ravel()).infer_objects()
    if values.dtype.kind in "iuf" and (values.nunique() > _MOST_CLASSES or (values % 1).any()):
        return "regression"
    return "classification"
