"""Feature selection as a scikit-learn estimator."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.frames import as_pandas, is_frame, take_columns
from deap_fs._utils.typing import (
    TableLike,
    TargetLike,
)
from deap_fs.estimators.refinement import Refinement
from deap_fs.estimators.searching import Folder
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.result import Result
from deap_fs.evolution.strategies.names import as_strategy
from deap_fs.evolution.strategies.top_ranked import TopRanked
from deap_fs.problems.feature_subset import FeatureSubset
from deap_fs.problems.row_preprocessing import preprocessed
from deap_fs.tracking.automatic import with_automatic_logger
from deap_fs.tracking.mlflow.logger import MLflowLogger
from deap_fs.validation.columns import text_labelled
from deap_fs.validation.scorers import will_have

#: A feature is kept if at least this fraction of the searches, and at least two of them, chose it.
AGREEMENT = 0.15
#: The result of a search on a sample is refined on this many times its rows, with a fraction of its budget.
REFINING_ROWS = 8
_SEARCHED_PER_REFINED = 30


def _delegate(name: str) -> Callable[..., Any]:
    """The method `name` of the fitted estimator, on the selected columns."""

    def method(self: "EvolutionarySelector", X: TableLike) -> Any:
        selected = self._selected(X)
        return getattr(self.estimator_, name)(selected)

    method.__name__ = name
    method.__doc__ = f"Call the fitted estimator's `{name}` on the selected columns of X."

    def is_offered(self: "EvolutionarySelector") -> bool:
        return will_have(getattr(self, "estimator_", self._model), name)

    return available_if(is_offered)(method)  # type: ignore[no-any-return]


class EvolutionarySelector(SelectorMixin, SubsetSearch):
    """Chooses the features on which `estimator` cross-validates best, and fits it on them.

    It is both a feature selector, with `transform`, and a model, with `predict`.

    Parameters
    ----------
    estimator : estimator
        A scikit-learn estimator or pipeline. It is fitted anew on each fold of each subset, with its
        preprocessing.
    strategy : str or Strategy, default="ga"
        The search algorithm: a name such as "ga" or "pso", or a strategy such as `GA(population_size=20)`.
    budget : int, default=3000
        The evaluations of each search.
    n_searches : int, default=1
        With more than one, each search has its own shuffle of the folds, and the features that they agree
        on are kept.
    cv : int, splitter, iterable of splits or None, default=5
        The folds. A number shuffles the rows, stratifies classes and keeps groups whole. None scores the
        training rows.
    scoring : str or callable, optional
        The score, as for `cross_val_score`. The default is the estimator's own `score`.
    penalty : float or callable, default=0.01
        The price of all the features together. A function takes a boolean matrix of shape (n, features), and
        returns the n amounts to subtract.
    max_features : int, optional
        The most columns in a subset. By default there is no limit.
    random_state : int or generator, optional
        The seed of the folds, the searches and the estimator. By default each fit draws a new one.
    n_jobs : int, optional
        The threads of a compiled backend, by default all cores. For scikit-learn's backend it is the
        processes, by default one.
    min_features : int, default=1
        The fewest columns in a subset.
    required : column or list of columns, optional
        Columns that every subset has, by name, by position or as a boolean mask.
    excluded : column or list of columns, optional
        Columns that no subset has. Constant columns are excluded too, unless they are required.
    feature_groups : lists of columns, mapping, or a label for each column, optional
        Columns that go in and out together, as one gene. By default each column is a gene.
    band_width : int, optional
        Makes one gene of each run of this many columns, as suits a spectrum.
    costs : array-like of shape (features,) or mapping, optional
        The penalty is divided among the columns in proportion to these. A column that a mapping lacks
        costs 1. By default all columns cost the same.
    start_from : filter or other ranking, optional
        It is fitted on the same rows. Its subset, and shorter ones along its order, join generation 0.
    backend : {"auto", "sklearn"}, default="auto"
        "auto" uses a compiled kernel if one reproduces the estimator. "sklearn" always fits the estimator.
    search_rows : int, optional
        If the table is longer, each search runs on its own sample of about so many rows. The sample keeps the
        classes' proportions, the groups and the order of time. Up to `budget` / 30 further evaluations then
        refine the subset on eight times as many rows, unless the strategy is `TopRanked` or has a front. The
        model is fitted on all the rows. By default there is no sample.
    preprocessing : transformer, optional
        A transformer of whole rows that keeps the columns, such as SNV or a derivative of spectra. It comes
        before the mask. If it learns from rows, it is fitted on each fold's training rows.
    params : dict, optional
        Parameters that evolve with the mask. Each name, as `set_params` of the estimator takes it, has a list
        of values, a range, or a distribution of `scipy.stats`. A value may be a whole step of a pipeline. The
        name "preprocessing", and names such as "preprocessing__window_length", stand for `preprocessing`.

    Attributes
    ----------
    support_ : ndarray of bool, shape (features,)
        The selected columns.
    estimator_ : estimator
        The estimator, fitted on the selected columns of all the rows.
    best_params_ : dict
        The values of `params` that were chosen with the subset. `estimator_` and `preprocessing_` have them.
    preprocessing_ : transformer or None
        The preprocessing, fitted on all the rows.
    search_score_ : float
        The subset's cross-validated score. It is optimistic, since the search chose the subset for it.
        Report the held-out score of `assess`.
    front_ : Front or None
        The trade-off between score and size that a single `NSGA2` search found.
    frequencies_ : ndarray of shape (features,)
        The fraction of the searches that chose each feature.
    stability_ : float
        Nogueira's index of their agreement: 1 for equal subsets, near 0 for random ones, NaN for one search.
    failures_ : int
        The number of candidates that failed, and ranked last.
    history_ : DataFrame
        A row for each generation of each search.
    backend_ : {"compiled", "sklearn"}
        What calculated the scores.
    pooled_ : bool
        Whether the folds' predictions were scored together, because a fold cannot carry the metric.
    search_rows_ : int
        The number of rows that the first search used.
    domain_ : object
        The region that the training rows fill, for `is_outlier`.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if X was a DataFrame with names.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_wine(return_X_y=True)
    >>> selector = fs.EvolutionarySelector(GaussianNB(), budget=200, max_features=3, random_state=0)
    >>> selector.fit(X, y).transform(X).shape
    (178, 3)
    >>> selector.predict(X[:3])
    array([0, 0, 0])
    """

    __metadata_request__fit = {"observers": UNUSED, "checkpoint": UNUSED}  # noqa: RUF012 - scikit-learn's convention

    def fit(
        self,
        X: TableLike,
        y: TargetLike | None = None,
        *,
        observers: Iterable[Observer] = (),
        checkpoint: Folder = None,
        **params: Any,
    ) -> Self:
        """Search, and fit the estimator on the result.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (rows, features)
            The features.
        y : array-like of shape (rows,) or (rows, outputs)
            The target. A model that needs none, such as a clusterer, can go without.
        observers : iterable of callable, optional
            Each is called with every generation of every search.
        checkpoint : path, optional
            A folder in which the searches are kept, and from which an interrupted fit goes on.
        **params
            `groups`, `sample_weight`, and whatever else the estimator's `fit` takes.

        Returns
        -------
        self
        """
        observers = with_automatic_logger(list(observers))
        problem, results, _ = self._search(X, y, observers, checkpoint, params)
        genome = _consensus(problem, np.array([result.best for result in results]))
        if problem._sample and self._refines(results):
            larger = replace(problem._sample, rows=REFINING_ROWS * problem._sample.rows)
            problem = problem._with_folds(self._model, larger, problem.random_state)
            genome = Refinement(problem, self.budget // _SEARCHED_PER_REFINED).of(genome)
            _log_refined(observers, problem, genome)
        self.support_ = problem.support(genome)
        self.search_score_ = float(problem.score(genome)[0])
        self.estimator_, self.preprocessing_, self.best_params_ = self._fit_on(problem, genome)
        self._record_domain(X, params.get("groups"))
        return self

    def _needed_mask(self) -> Array:
        return np.asarray(self.support_ | (self.preprocessing_ is not None))

    def _refines(self, results: list[Result]) -> bool:
        """A filter must stay a filter, and a point of a front was picked by more than its fitness."""
        return results[0].front is None and not isinstance(as_strategy(self.strategy), TopRanked)

    def transform(self, X: TableLike) -> Data:
        """Return the selected columns of X, after the preprocessing if there is one."""
        check_is_fitted(self)
        if self.preprocessing_ is None:
            return super().transform(text_labelled(self._full_width(X)))
        selected = self._selected(X)
        if is_frame(selected):
            return as_pandas(selected).to_numpy()
        return selected

    def _selected(self, X: TableLike) -> Data:
        """What the fitted estimator gets."""
        X = self._checked(X)
        return take_columns(preprocessed(self.preprocessing_, X), self.support_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A selector that an earlier release saved has no preprocessing and no searched parameters."""
        if "estimator_" in state:
            state = {"preprocessing_": None, "best_params_": {}} | state
        super().__setstate__(state)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    @property
    def classes_(self) -> Any:
        """The classes of the fitted estimator."""
        return self.estimator_.classes_

    predict = _delegate("predict")
    predict_proba = _delegate("predict_proba")
    predict_log_proba = _delegate("predict_log_proba")
    decision_function = _delegate("decision_function")

    def score(self, X: TableLike, y: TargetLike | None = None, **params: Any) -> float:
        """The estimator's own score on the selected columns of X."""
        selected = self._selected(X)
        return float(self.estimator_.score(selected, y, **params))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _log_refined(observers: list[Observer], problem: FeatureSubset, genome: Array) -> None:
    """The run's own best genome is that of the sample."""
    facts = {"search_score": float(problem.score(genome)[0]), "rows": len(problem.task.folds.used_rows())}
    for observer in observers:
        if isinstance(observer, MLflowLogger):
            observer.log_artifact("refined.json", problem.describe(genome) | facts)


def _consensus(problem: FeatureSubset, bests: Array) -> Array:
    """The genes that enough searches chose: the most chosen first, and as many as the limits allow.

    Of the searches' settings, they get the one that suits them best.
    """
    genomes = problem._genomes
    space = genomes.masks
    shares = genomes.masks_of(bests).mean(axis=0)
    shares[space.required] = 2.0
    enough = max(AGREEMENT, min(2 / len(bests), 1.0))
    order = np.argsort(-shares, kind="stable")
    genome = np.zeros(space.size, dtype=bool)
    size = 0
    for gene in order[shares[order] > 0]:
        wanted = shares[gene] >= enough or size < space.min_features
        if wanted and size + space.widths[gene] <= space.max_features:
            genome[gene] = True
            size += space.widths[gene]
    if space.feasible(genome[None])[0]:
        candidates = genomes.joined(genome[None], genomes.codes_of(bests))
        scores = problem.score(candidates)
        if scores.max() > -np.inf:
            return np.asarray(candidates[scores.argmax()])
    return np.asarray(bests[0])
