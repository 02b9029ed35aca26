"""Committees: one model for each of many short searches, averaged."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier, is_regressor
from sklearn.utils import column_or_1d
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.frames import take_columns
from deap_fs._utils.typing import (
    ColumnsLike,
    CVLike,
    Estimator,
    RandomStateLike,
    ScoringLike,
    TableLike,
    TargetLike,
)
from deap_fs.estimators.searching import Folder
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.result import Result
from deap_fs.evolution.strategies.names import StrategyChoice
from deap_fs.problems.feature_subset import Backend, FeatureSubset
from deap_fs.problems.genes import FeatureGroups
from deap_fs.problems.param_genes import Params, param_genes
from deap_fs.problems.param_tasks import estimators_among
from deap_fs.problems.row_preprocessing import preprocessed
from deap_fs.problems.subset_data import Costs, Penalty
from deap_fs.validation.scorers import will_have
from deap_fs.validation.target import dense, has_several_labels

MEMBER_SIZE = 50


class SubsetCommittee(SubsetSearch):
    """What the classifier and the regressor share: their defaults, and the fit of their members."""

    __metadata_request__fit = {"observers": UNUSED, "checkpoint": UNUSED}  # noqa: RUF012 - scikit-learn's convention
    _has_several_labels = False

    def __init__(
        self,
        estimator: Estimator,
        strategy: StrategyChoice = "ga",
        budget: int = 400,
        n_searches: int = 40,
        cv: CVLike | None = 3,
        scoring: ScoringLike | None = None,
        penalty: Penalty = 0.01,
        max_features: int | Literal["auto"] | None = "auto",
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        *,
        min_features: int = 1,
        required: ColumnsLike | None = None,
        excluded: ColumnsLike | None = None,
        feature_groups: FeatureGroups | None = None,
        band_width: int | None = None,
        costs: Costs | None = None,
        start_from: Estimator | None = None,
        backend: Backend = "auto",
        search_rows: int | None = None,
        preprocessing: Estimator | None = None,
        params: Params | None = None,
    ) -> None:
        # scikit-learn reads the defaults, which differ from the selector's, from this signature.
        super().__init__(
            estimator=estimator,
            strategy=strategy,
            budget=budget,
            n_searches=n_searches,
            cv=cv,
            scoring=scoring,
            penalty=penalty,
            max_features=max_features,  # type: ignore[arg-type]
            random_state=random_state,
            n_jobs=n_jobs,
            min_features=min_features,
            required=required,
            excluded=excluded,
            feature_groups=feature_groups,
            band_width=band_width,
            costs=costs,
            start_from=start_from,
            backend=backend,
            search_rows=search_rows,
            preprocessing=preprocessing,
            params=params,
        )

    def fit(
        self,
        X: TableLike,
        y: TargetLike,
        *,
        observers: Iterable[Observer] = (),
        checkpoint: Folder = None,
        **params: Any,
    ) -> Self:
        """Run the searches, and fit the estimator on the result of each.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (rows, features)
            The features.
        y : array-like of shape (rows,) or (rows, outputs)
            The target.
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
        estimator = self._model
        if is_classifier(self) != is_classifier(estimator) or is_regressor(self) != is_regressor(estimator):
            raise ValueError(f"{type(self).__name__} cannot be made of {type(estimator).__name__}.")
        self._has_several_labels = is_classifier(self) and has_several_labels(y)
        if is_classifier(self) and y is not None and not self._has_several_labels:
            y = column_or_1d(y, warn=True)
        problem, results, members = self._search(X, y, observers, checkpoint, params)
        self.estimators_ = [member.estimator for member in members]
        self.best_params_ = [member.settings for member in members]
        self.supports_ = problem.support([result.best for result in results])
        self.preprocessings_ = [member.preprocessing for member in members]
        if self._has_several_labels:
            self._label_classes = [np.unique(column) for column in problem.task.target.y.T]
        self.search_score_ = float(np.mean([result.score for result in results]))
        self._record_domain(X, params.get("groups"))
        return self

    def _needed_mask(self) -> Array:
        takes_whole_rows = any(each is not None for each in self.preprocessings_)
        return np.asarray(self.supports_.any(axis=0) | takes_whole_rows)

    def _member(self, problem: FeatureSubset, result: Result) -> Any:
        return self._fit_on(problem, result.best)

    def _problem_settings(self) -> dict[str, Any]:
        settings = super()._problem_settings()
        if self.max_features == "auto":
            requires = self.required is not None and np.size(self.required)
            constrained = requires or self.feature_groups is not None or self.min_features != 1
            settings["max_features"] = None
            if not constrained:
                settings["max_features"] = MEMBER_SIZE * (self.band_width or 1)
        has_one_label = is_classifier(self) and not self._has_several_labels
        if self.scoring is None and has_one_label and self._all_have_probabilities():
            settings["scoring"] = "neg_log_loss"
        return settings

    def _all_have_probabilities(self) -> bool:
        options = [each for each in estimators_among(param_genes(self.params)) if is_classifier(each)]
        return all(will_have(model, "predict_proba") for model in (self._model, *options))

    def _answers(self, method: str, X: Data) -> list[Array]:
        X = self._checked(X)
        tables: dict[int, Data] = {}  # members share their preprocessings
        answers = []
        for model, support, fitted in zip(
            self.estimators_, self.supports_, self.preprocessings_, strict=True
        ):
            if id(fitted) not in tables:
                tables[id(fitted)] = preprocessed(fitted, X)
            answers.append(getattr(model, method)(take_columns(tables[id(fitted)], support)))
        return answers

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A committee that an earlier release saved has no preprocessing and no searched parameters."""
        if "estimators_" in state:
            members = state["estimators_"]
            state = {"preprocessings_": [None] * len(members), "best_params_": [{} for _ in members]} | state
        super().__setstate__(state)


class SubsetCommitteeClassifier(ClassifierMixin, SubsetCommittee):
    """A committee of classifiers, each on its own subset. It averages their probabilities, or their votes.

    One search overfits its folds. Many short searches, each on its own shuffle of the folds, err in different
    ways, so their average predicts better.

    Parameters
    ----------
    estimator : estimator
        A scikit-learn estimator or pipeline. It is fitted anew on each fold of each subset, with its
        preprocessing.
    strategy : str or Strategy, default="ga"
        The search algorithm: a name such as "ga" or "pso", or a strategy such as `GA(population_size=20)`.
    budget : int, default=400
        The evaluations of each search.
    n_searches : int, default=40
        The number of members. Each comes from its own search.
    cv : int, splitter, iterable of splits or None, default=3
        The folds. A number shuffles the rows, stratifies classes and keeps groups whole. None scores the
        training rows.
    scoring : str or callable, optional
        The score, as for `cross_val_score`. For an estimator with probabilities the default is the log
        loss, since those are averaged. Otherwise, or for several labels a row, it is its own `score`.
    penalty : float or callable, default=0.01
        The price of all the features together. A function takes a boolean matrix of shape (n, features), and
        returns the n amounts to subtract.
    max_features : int, None or "auto", default="auto"
        The most columns of a member. "auto" is 50 features or bands, or no limit if `min_features`,
        `required` or `feature_groups` is given. Small members differ more, so their average is better.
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
        classes' proportions, the groups and the order of time. The members are fitted on all the rows. By
        default there is no sample.
    preprocessing : transformer, optional
        A transformer of whole rows that keeps the columns, such as SNV or a derivative of spectra. It comes
        before the mask. If it learns from rows, it is fitted on each fold's training rows.
    params : dict, optional
        Parameters that evolve with the mask. Each name, as `set_params` of the estimator takes it, has a list
        of values, a range, or a distribution of `scipy.stats`. A value may be a whole step of a pipeline. The
        name "preprocessing", and names such as "preprocessing__window_length", stand for `preprocessing`.

    Attributes
    ----------
    supports_ : ndarray of bool, shape (n_searches, features)
        The columns of each member.
    estimators_ : list of estimator
        The members, each fitted on its columns of all the rows.
    best_params_ : list of dict
        The values of `params` that each member has.
    preprocessings_ : list of transformer or None
        The preprocessing of each member, fitted on all the rows.
    search_score_ : float
        The mean of the members' own scores. It is optimistic, and not the committee's. Use `assess`.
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
    >>> committee = fs.SubsetCommitteeClassifier(GaussianNB(), budget=100, n_searches=4, random_state=0)
    >>> committee.fit(X, y).supports_.shape
    (4, 13)
    >>> committee.predict(X[:3])
    array([0, 0, 0])
    """

    @property
    def classes_(self) -> Any:
        """The classes, in the order of the columns of `predict_proba`, as the members have them."""
        classes = self.estimators_[0].classes_
        if self._has_several_labels:
            return classes
        return np.asarray(classes)

    def predict_proba(self, X: TableLike) -> Any:
        """The mean of the members' probabilities. If they have none, the fraction of their votes.

        For several labels a row it has the members' form: a list with an array for each label, or one array
        with the probability of each label.
        """
        check_is_fitted(self)
        if all(hasattr(model, "predict_proba") for model in self.estimators_):
            answers = self._answers("predict_proba", X)
            if isinstance(answers[0], list):
                return [np.mean(of_label, axis=0) for of_label in zip(*answers, strict=True)]
            return np.mean(answers, axis=0)
        votes = np.array([dense(labels) for labels in self._answers("predict", X)])
        if not self._has_several_labels:
            return (votes[..., None] == self.classes_).mean(axis=0)
        return [
            (votes[..., label, None] == classes).mean(axis=0)
            for label, classes in enumerate(self._label_classes)
        ]

    def _has_only_scores(self) -> bool:
        has_scores = will_have(self._model, "decision_function") and not self._has_several_labels
        return has_scores and not will_have(self._model, "predict_proba") and not self.params

    @available_if(_has_only_scores)  # type: ignore[untyped-decorator]
    def decision_function(self, X: TableLike) -> Array:
        """The median of the members' scores, if they have no probabilities, as for an SVM.

        Of two classes, it is above 0 exactly where most members vote for the second.
        """
        check_is_fitted(self)
        return np.asarray(np.quantile(self._answers("decision_function", X), 0.5, axis=0, method="lower"))

    def predict(self, X: TableLike) -> Array:
        """The class with the highest mean probability, for each row and label."""
        probabilities = self.predict_proba(X)
        if not self._has_several_labels:
            return np.asarray(self.classes_[probabilities.argmax(axis=1)])
        if not isinstance(probabilities, list):
            return np.asarray(probabilities > 0.5, dtype=self._label_classes[0].dtype)
        by_label = zip(self._label_classes, probabilities, strict=True)
        return np.column_stack([classes[each.argmax(axis=1)] for classes, each in by_label])


class SubsetCommitteeRegressor(RegressorMixin, SubsetCommittee):
    """A committee of regressors, each on its own subset. It averages their predictions.

    One search overfits its folds. Many short searches, each on its own shuffle of the folds, err in different
    ways, so their average predicts better.

    Parameters
    ----------
    estimator : estimator
        A scikit-learn estimator or pipeline. It is fitted anew on each fold of each subset, with its
        preprocessing.
    strategy : str or Strategy, default="ga"
        The search algorithm: a name such as "ga" or "pso", or a strategy such as `GA(population_size=20)`.
    budget : int, default=400
        The evaluations of each search.
    n_searches : int, default=40
        The number of members. Each comes from its own search.
    cv : int, splitter, iterable of splits or None, default=3
        The folds. A number shuffles the rows, stratifies classes and keeps groups whole. None scores the
        training rows.
    scoring : str or callable, optional
        The score, as for `cross_val_score`. The default is the estimator's own `score`.
    penalty : float or callable, default=0.01
        The price of all the features together. A function takes a boolean matrix of shape (n, features), and
        returns the n amounts to subtract.
    max_features : int, None or "auto", default="auto"
        The most columns of a member. "auto" is 50 features or bands, or no limit if `min_features`,
        `required` or `feature_groups` is given. Small members differ more, so their average is better.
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
        classes' proportions, the groups and the order of time. The members are fitted on all the rows. By
        default there is no sample.
    preprocessing : transformer, optional
        A transformer of whole rows that keeps the columns, such as SNV or a derivative of spectra. It comes
        before the mask. If it learns from rows, it is fitted on each fold's training rows.
    params : dict, optional
        Parameters that evolve with the mask. Each name, as `set_params` of the estimator takes it, has a list
        of values, a range, or a distribution of `scipy.stats`. A value may be a whole step of a pipeline. The
        name "preprocessing", and names such as "preprocessing__window_length", stand for `preprocessing`.

    Attributes
    ----------
    supports_ : ndarray of bool, shape (n_searches, features)
        The columns of each member.
    estimators_ : list of estimator
        The members, each fitted on its columns of all the rows.
    best_params_ : list of dict
        The values of `params` that each member has.
    preprocessings_ : list of transformer or None
        The preprocessing of each member, fitted on all the rows.
    search_score_ : float
        The mean of the members' own scores. It is optimistic, and not the committee's. Use `assess`.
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
    >>> from sklearn.linear_model import Ridge
    >>> X = np.random.default_rng(0).normal(size=(60, 8))
    >>> y = X[:, 2] - X[:, 5]
    >>> committee = fs.SubsetCommitteeRegressor(Ridge(), budget=100, n_searches=4, random_state=0)
    >>> np.flatnonzero(committee.fit(X, y).frequencies_ == 1)
    array([2, 5])
    """

    def predict(self, X: TableLike) -> Array:
        """The mean of the members' predictions."""
        return np.asarray(np.mean(self._answers("predict", X), axis=0))
