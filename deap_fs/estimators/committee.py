"""Committees: one model for each of many short searches, averaged."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier, is_regressor
from sklearn.utils import column_or_1d
from sklearn.utils.metadata_routing import UNUSED

from deap_fs._utils.arrays import Array, Data
from deap_fs.estimators.searching import Folder
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.strategies.names import StrategyChoice
from deap_fs.validation.columns import take_columns

MEMBER_SIZE = 50


class SubsetCommittee(SubsetSearch):
    """One search overfits its folds; many short ones, each on its own shuffle, err in different ways.

    The parameters are those of `EvolutionarySelector`, with two other defaults.

    Parameters
    ----------
    max_features : int, "auto" or None
        "auto" is 50 features or bands a member, unless `min_features`, `required` or `feature_groups` is
        given. On wide data, small members differ more, and their average is better.
    scoring : str or callable, optional
        By default the log loss for a classifier with probabilities, since those are what is averaged.

    Attributes
    ----------
    supports_ : ndarray of bool, shape (n_searches, features)
    estimators_ : list
        The estimator, fitted on each subset.
    search_score_ : float
        The mean of the members' own scores. It is optimistic, and not the committee's: use `assess`.
    frequencies_, stability_, history_
        As for `EvolutionarySelector`.
    """

    __metadata_request__fit = {"observers": UNUSED, "checkpoint": UNUSED}  # noqa: RUF012 - scikit-learn's convention

    def __init__(
        self,
        estimator: Any,
        strategy: StrategyChoice = "ga",
        budget: int = 400,
        n_searches: int = 40,
        cv: Any = 3,
        scoring: Any = None,
        penalty: Any = 0.01,
        max_features: int | Literal["auto"] | None = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
        *,
        min_features: int = 1,
        required: Any = None,
        excluded: Any = None,
        feature_groups: Any = None,
        band_width: int | None = None,
        costs: Any = None,
        start_from: Any = None,
    ) -> None:
        # scikit-learn reads the defaults, which differ from the selector's, from this signature.
        super().__init__(
            **{name: value for name, value in locals().items() if name in self._get_param_names()}
        )

    def fit(
        self, X: Data, y: Any, *, observers: Iterable[Observer] = (), checkpoint: Folder = None, **params: Any
    ) -> Self:
        """Search, and fit the estimator on each result. `params` are as for `EvolutionarySelector`."""
        if (is_classifier(self), is_regressor(self)) != (
            is_classifier(self.estimator),
            is_regressor(self.estimator),
        ):
            raise ValueError(f"{type(self).__name__} cannot be made of {type(self.estimator).__name__}.")
        if is_classifier(self) and y is not None:
            y = column_or_1d(y, warn=True)
        problem, results = self._search(X, y, observers, checkpoint, params)
        self.supports_ = problem.support([result.best for result in results])
        self.estimators_ = [self._fit_on(problem, support) for support in self.supports_]
        self.search_score_ = float(np.mean([result.score for result in results]))
        return self

    def _problem_settings(self) -> dict[str, Any]:
        settings = super()._problem_settings()
        if self.max_features == "auto":
            requires = self.required is not None and np.size(self.required)
            constrained = requires or self.feature_groups is not None or self.min_features != 1
            settings["max_features"] = None if constrained else MEMBER_SIZE * (self.band_width or 1)
        if self.scoring is None and is_classifier(self) and hasattr(self.estimator, "predict_proba"):
            settings["scoring"] = "neg_log_loss"
        return settings

    def _answers(self, method: str, X: Data) -> list[Array]:
        X = self._checked(X)
        members = zip(self.estimators_, self.supports_, strict=True)
        return [getattr(model, method)(take_columns(X, support)) for model, support in members]


class SubsetCommitteeClassifier(ClassifierMixin, SubsetCommittee):
    """Averages its members' probabilities, or their votes if they have none. See `SubsetCommittee`."""

    @property
    def classes_(self) -> Array:
        return np.asarray(self.estimators_[0].classes_)

    def predict_proba(self, X: Data) -> Array:
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(np.mean(self._answers("predict_proba", X), axis=0))
        return np.asarray(
            np.mean([votes[:, None] == self.classes_ for votes in self._answers("predict", X)], axis=0)
        )

    def predict(self, X: Data) -> Array:
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags


class SubsetCommitteeRegressor(RegressorMixin, SubsetCommittee):
    """Averages its members' predictions. See `SubsetCommittee`."""

    def predict(self, X: Data) -> Array:
        return np.asarray(np.mean(self._answers("predict", X), axis=0))
