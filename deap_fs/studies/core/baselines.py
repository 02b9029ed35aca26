"""The plain models that a search must beat. Most are made from the model, so that all else is equal."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone, is_classifier, is_regressor
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_fs._utils.arrays import Data
from deap_fs._utils.class_factors import BALANCED
from deap_fs._utils.frames import copied
from deap_fs._utils.naming import parameter_names
from deap_fs.estimators.lasso import LassoClassifier, LassoRegressor
from deap_fs.estimators.plain_models import (
    LinearBaselineClassifier,
    LinearBaselineRegressor,
    RequiredColumns,
    required_columns,
)
from deap_fs.estimators.selector import REFINING_ROWS, EvolutionarySelector
from deap_fs.evolution.strategies.top_ranked import TopRanked
from deap_fs.models.tuned_pls import TunedPLSRegression
from deap_fs.problems.narrowing.model import refers_to_columns
from deap_fs.problems.row_preprocessing import preprocessed
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import search_in, steps_around
from deap_fs.studies.core.kinds import AUTOMATIC, NETWORK, SPECTRA, SUBSET, kind_of
from deap_fs.studies.core.tuned_ranking import SETTINGS_EACH, TunedRanking
from deap_fs.validation.columns import Columns
from deap_fs.validation.ordered_folds import OrderedFolds
from deap_fs.validation.routing import fit_arguments, fit_model
from deap_fs.validation.scorers import final_step
from deap_fs.validation.target import has_several_labels


def with_search(model: Any, replacement: Any) -> Any:
    """`model` with `replacement` for the estimator that searches."""
    prefix = search_in(model)[0]
    return clone(model).set_params(**{prefix.removesuffix("__"): replacement}) if prefix else replacement


def backpropagation_of(model: Any) -> Any:
    from deap_fs.estimators.backpropagation import Backpropagation  # it loads numba

    return with_search(model, Backpropagation(search_in(model)[1]))


def relatives_of(model: Any, ordered: bool) -> dict[str, Any]:
    """By name: "backpropagation" and "linear" for a network, and else "all_features" and "filter"."""
    return _RELATIVES[kind_of(search_in(model)[1])](model, ordered)


def _relatives_of_subset(model: Any, ordered: bool) -> dict[str, Any]:
    # The first subset that `TopRanked` tries is the largest.
    return {
        "all_features": _reselected(model, EvolutionarySelector, budget=1, max_features=None),
        "filter": _reselected(model, EvolutionarySelector, budget=100),
    }


def _relatives_of_network(model: Any, ordered: bool) -> dict[str, Any]:
    search = search_in(model)[1]
    linear = RidgeCV(np.logspace(-3, 3, 13))
    if is_classifier(search):
        linear = LogisticRegressionForLabels(class_weight_of(search))
    return {
        "backpropagation": backpropagation_of(model),
        "linear": with_search(model, make_pipeline(StandardScaler(), linear)),
    }


def _relatives_of_automatic(model: Any, ordered: bool) -> dict[str, Any]:
    search = search_in(model)[1]
    linear = LinearBaselineClassifier if is_classifier(search) else LinearBaselineRegressor
    excluded = getattr(search, "excluded", None)
    plain = linear(excluded, ordered, class_weight=class_weight_of(search))
    filtered = clone(plain).set_params(filters=True, most_columns=getattr(search, "max_features", None))
    return {
        "all_features": _after_preprocessing(model, plain),
        "filter": _after_preprocessing(model, filtered),
    }


def _relatives_of_spectra(model: Any, ordered: bool) -> dict[str, Any]:
    pls = TunedPLSRegression(cv=OrderedFolds() if ordered else 5, scale=False)
    return _relatives_of_automatic(model, ordered) | {"all_features": _after_preprocessing(model, pls)}


_RELATIVES = {
    SUBSET: _relatives_of_subset,
    NETWORK: _relatives_of_network,
    AUTOMATIC: _relatives_of_automatic,
    SPECTRA: _relatives_of_spectra,
}


def plain_model_names(model: Any) -> dict[str, str]:
    """What each of `relatives_of` is, if it is not made of the model's own parts."""
    search = search_in(model)[1]
    linear = "logistic regression" if is_classifier(search) else "ridge regression"
    names = {
        AUTOMATIC: {"all_features": linear, "filter": linear},
        SPECTRA: {"all_features": "full-spectrum PLS", "filter": linear},
    }
    return names.get(kind_of(search), {})


def standard_baselines(data: StudyData, ordered: bool, model: Any = None) -> dict[str, Any]:
    """What every study shows: the "lasso", and the "required" columns alone if `model` has any."""
    search = search_in(model)[1]
    baselines = {}
    has_usual_answers = data.scoring is not None and data.target.y.dtype.names is None
    if (is_classifier(data.model) or is_regressor(data.model)) and has_usual_answers:
        kind = LassoClassifier if is_classifier(data.model) else LassoRegressor
        lasso = kind(getattr(search, "excluded", None), ordered)
        if kind is LassoClassifier and data.target.y.ndim > 1:
            lasso = MultiOutputClassifier(lasso)
        elif kind is LassoClassifier:
            lasso.set_params(class_weight=class_weight_of(data.model if search is None else search))
        if getattr(search, "preprocessing", None) is not None:
            lasso = Pipeline([("preprocessing", KeepingLabels(search.preprocessing)), ("lasso", lasso)])
        baselines["lasso"] = _after_preprocessing(model, lasso)
    if (required := getattr(search, "required", None)) is not None and np.size(required):
        baselines["required"] = _on_required_columns(model)
    return baselines


def class_weight_of(model: Any) -> Any:
    """How the model, or the one that its search fits, weighs the classes. The baselines must do the same."""
    while hasattr(last := final_step(model), "estimator") and getattr(last, "class_weight", None) is None:
        model = last.estimator
    priors = getattr(last, "priors", None)
    if priors is not None and not np.ptp(priors):
        return BALANCED
    class_weight = getattr(last, "class_weight", None)
    if isinstance(class_weight, str):  # a forest may balance each of its samples
        return BALANCED
    if isinstance(class_weight, dict) and min(class_weight.values(), default=0) > 0:
        return class_weight
    return None


def _on_required_columns(model: Any) -> Any:
    search = search_in(model)[1]
    if kind_of(search) is SUBSET:
        return _reselected(model, RequiredAlone, budget=1, min_features=1, max_features=None)
    columns = RequiredColumns(search.required, search.feature_groups, search.band_width)
    return _after_preprocessing(model, make_pipeline(columns, search._blend()))


def _reselected(model: Any, kind: type, **changes: Any) -> Any:
    """`model` with a selector of this `kind` that ranks the features, in place of its search."""
    search = search_in(model)[1]
    settings = {name: getattr(search, name) for name in parameter_names(EvolutionarySelector)}
    settings |= {"strategy": TopRanked(), "n_searches": 1, "penalty": 0.0, "costs": None, "start_from": None}
    if settings["max_features"] == "auto":
        settings["max_features"] = None
    if settings["search_rows"] and changes["budget"] > 1:  # it must choose on as many rows as a selector does
        settings["search_rows"] *= REFINING_ROWS
    if settings["params"]:
        changes |= {"strategy": TunedRanking(), "budget": SETTINGS_EACH * changes["budget"]}
    return with_search(_without_filters(model), kind(**settings | changes))


def _without_filters(model: Any) -> Any:
    """A filter before the search is part of the selection, so the baselines go without it.

    It stays if the search or its model names columns by their positions, which are those behind the filter.
    """
    search = search_in(model)[1]
    if refers_to_columns(getattr(search, "estimator", None)) or any(
        _has_positions(getattr(search, name, None)) for name in ("required", "excluded", "feature_groups")
    ):
        return clone(model)
    filters = [name for name, step in chain(*steps_around(model)) if isinstance(step, SelectorMixin)]
    return clone(model).set_params(**dict.fromkeys(filters, "passthrough"))


def _has_positions(columns: Any) -> bool:
    if columns is None or isinstance(columns, str):
        return False
    return any(map(_has_positions, columns)) if isinstance(columns, Iterable) else True


def _after_preprocessing(model: Any, predictor: Any) -> Any:
    """`predictor` behind the steps that come before the model's search."""
    name = search_in(model)[0].removesuffix("__")
    if not name:
        return predictor
    steps = [*steps_around(_without_filters(model))[0], (name, predictor)]
    # The class may be that of imbalanced-learn, which alone runs samplers.
    return type(model)([(path.replace("__", "."), step) for path, step in steps])


class KeepingLabels(TransformerMixin, BaseEstimator):
    """A selector's `preprocessing` as a step of a pipeline, behind which the columns still have names."""

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def fit(self, X: Data, y: Any) -> Self:
        self.transformer_ = clone(self.transformer).fit(copied(X), y)
        return self

    def transform(self, X: Data) -> Data:
        return preprocessed(self.transformer_, X)


class LogisticRegressionForLabels(ClassifierMixin, BaseEstimator):
    """Logistic regression, or one for each label if a row may have several."""

    def __init__(self, class_weight: Any = None) -> None:
        self.class_weight = class_weight

    def fit(self, X: Data, y: Any, sample_weight: Any = None) -> Self:
        model = LogisticRegression(max_iter=2000, class_weight=self.class_weight)
        if has_several_labels(y):
            model = OneVsRestClassifier(model)
        self.model_ = fit_model(model, X, y, fit_arguments(model, sample_weight))
        self.classes_ = model.classes_
        return self

    def predict(self, X: Data) -> Any:
        return self.model_.predict(X)

    def predict_proba(self, X: Data) -> Any:
        return self.model_.predict_proba(X)

    def decision_function(self, X: Data) -> Any:
        return self.model_.decision_function(X)


class RequiredAlone(EvolutionarySelector):
    """A selector that may add nothing to its required columns."""

    def fit(self, X: Data, y: Any = None, **params: Any) -> Self:
        self._others = ~required_columns(self, Columns(X))
        return super().fit(X, y, **params)

    def _problem_settings(self) -> dict[str, Any]:
        return super()._problem_settings() | {"excluded": self._others}
