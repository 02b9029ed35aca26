"""Feature selection as a scikit-learn estimator."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from deap_fs._utils.arrays import Array, Data
from deap_fs.estimators.searching import Folder
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.generation import Observer
from deap_fs.problems.feature_subset import FeatureSubset
from deap_fs.validation.columns import take_columns, text_labelled

#: The share of the searches that must choose a feature for it to be kept; and always more than one.
AGREEMENT = 0.15


def _delegate(name: str) -> Callable[..., Any]:
    """The method `name` of the fitted estimator, on the selected columns."""

    def method(self: "EvolutionarySelector", X: Data) -> Any:
        selected = take_columns(self._checked(X), self.support_)
        return getattr(self.estimator_, name)(selected)

    method.__name__ = name
    method.__doc__ = f"`{name}` of the estimator, on the selected columns of X."
    return available_if(lambda self: hasattr(self.estimator, name))(method)  # type: ignore[no-any-return]


class EvolutionarySelector(SelectorMixin, SubsetSearch):
    """Chooses the features on which `estimator` cross-validates best, and fits it on them.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
    strategy : "ga", "pso" or Strategy
    budget : int
        The evaluations of each search.
    n_searches : int
        With more than one, each search has its own shuffle of the folds, and the features that they agree
        on are kept.
    random_state : int, optional
        Seeds the folds, the searches and the estimator.
    start_from : filter or other ranking, optional
        Fitted on the same rows. Its subset, and shorter ones along its order, join generation 0.
    cv, scoring, penalty, max_features, n_jobs, and the other keyword-only parameters
        As for `FeatureSubset`.

    Attributes
    ----------
    support_ : ndarray of bool, shape (features,)
    search_score_ : float
        The subset's cross-validated score. It is optimistic, since the search chose the subset for it:
        report the held-out score of `assess`.
    frequencies_ : ndarray of shape (features,)
        The share of the searches that chose each feature.
    stability_ : float
        Nogueira's index of their agreement: 1 for equal subsets, near 0 for random ones, NaN for one search.
    front_ : Front or None
        The trade-off that a single `NSGA2` search found.
    history_ : DataFrame
    estimator_ : estimator
        Fitted on the selected columns of all the rows.
    backend_, pooled_
        As `backend` and `pooled` of `FeatureSubset`.
    """

    __metadata_request__fit = {"observers": UNUSED, "checkpoint": UNUSED}  # noqa: RUF012 - scikit-learn's convention

    def fit(
        self, X: Data, y: Any, *, observers: Iterable[Observer] = (), checkpoint: Folder = None, **params: Any
    ) -> Self:
        """Search, and fit the estimator on the result.

        `checkpoint` is a folder in which to keep the searches, and from which to go on.
        `params` are `groups`, `sample_weight`, and whatever else the estimator's `fit` takes.
        """
        problem, results = self._search(X, y, observers, checkpoint, params)
        genome = _consensus(problem, np.array([result.best for result in results]))
        self.support_ = problem.support(genome)
        self.search_score_ = float(problem.score(genome)[0])
        self.estimator_ = self._fit_on(problem, self.support_)
        return self

    def transform(self, X: Data) -> Data:
        """The selected columns."""
        return super().transform(text_labelled(X))

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    @property
    def classes_(self) -> Any:
        return self.estimator_.classes_

    predict = _delegate("predict")
    predict_proba = _delegate("predict_proba")
    predict_log_proba = _delegate("predict_log_proba")
    decision_function = _delegate("decision_function")

    def score(self, X: Data, y: Any, **params: Any) -> float:
        """The estimator's own score on the selected columns of X."""
        selected = take_columns(self._checked(X), self.support_)
        return float(self.estimator_.score(selected, y, **params))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _consensus(problem: FeatureSubset, bests: Array) -> Array:
    """The genes that enough searches chose: the most chosen first, and as many as the limits allow."""
    space = problem.space
    shares = bests.mean(axis=0)
    shares[space.required] = 2.0
    enough = max(AGREEMENT, min(2 / len(bests), 1.0))
    order = np.argsort(-shares, kind="stable")
    genome = np.zeros(space.size, dtype=bool)
    size = 0
    for gene in order[shares[order] > 0]:
        wanted = shares[gene] >= enough or size < space.min_features
        if wanted and size + space.widths[gene] <= space.max_features:
            genome[gene] = True
            size = size + space.widths[gene]
    return genome if space.feasible(genome[None])[0] and problem.score(genome)[0] > -np.inf else bests[0]
