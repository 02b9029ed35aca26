"""Keeps replicates together in every split that a model of many parts makes inside its own fit."""

from typing import Any, Self

from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from deap_fs._utils.arrays import Array, Data
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.validation.folds import Folds
from deap_fs.validation.target import Target


def fit_with_groups(model: Any, X: Data, y: Array, groups: Array, seed: int) -> Any:
    """Fit `model`, and route `groups` to each part that takes them. It changes the model's settings."""
    parts = _parts(model)
    if not any(map(_splits_rows, parts)):
        return model.fit(X, y)  # some models, such as AdaBoost, refuse to run under routing
    with config_context(enable_metadata_routing=True):
        in_searches: set[int] = set()
        for part in parts:
            if isinstance(part, SubsetSearch):
                in_searches |= set(map(id, _parts(part.estimator)))
                if hasattr(part.cv, "split") and not _takes_groups(part.cv, "split"):
                    raise ValueError(f"cv={part.cv!r} ignores groups. Use a number of folds, or GroupKFold.")
            elif isinstance(part, StackingClassifier | StackingRegressor) and part.cv != "prefit":
                _give_own_folds(part, X, y, groups, seed)
            elif hasattr(part, "set_fit_request") and has_fit_parameter(part, "groups"):
                part.set_fit_request(groups=id(part) not in in_searches)  # a search has its own folds
        if _takes_groups(model, "fit"):
            return model.fit(X, y, groups=groups)
        return model.fit(X, y)


def _give_own_folds(stack: Any, X: Data, y: Array, groups: Array, seed: int) -> None:
    """A stack routes nothing to its own splitter, so its weights would be learnt on replicates."""
    cv = 5 if stack.cv is None else stack.cv
    folds = Folds(cv, X, Target.of(stack, y, len(y)), groups, seed)
    final = stack.final_estimator
    if final is None:
        final = LogisticRegression() if is_classifier(stack) else RidgeCV()
    stack.set_params(cv=list(folds), final_estimator=_WithoutGroups(final))


class _WithoutGroups(BaseEstimator):
    """A stack hands its final estimator all that it was given, whether that asks for it or not."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Data, y: Array, **unused: Any) -> Self:
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict", "predict_proba", "decision_function"):
            raise AttributeError(name)
        return getattr(vars(self).get("estimator_", self.estimator), name)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)


def _parts(model: Any) -> list[Any]:
    """The estimators that a fit of the model fits, each after the one that holds it."""
    settings = model.get_params()
    parts = [model, *(settings[name] for name in sorted(settings, key=lambda name: name.count("__")))]
    frozen = [part for part in parts if isinstance(part, FrozenEstimator)]
    fitted = set(map(id, frozen + [part.estimator for part in frozen]))
    return [part for part in parts if hasattr(part, "fit") and id(part) not in fitted]


def _splits_rows(part: Any) -> bool:
    return hasattr(part, "cv") or has_fit_parameter(part, "groups")


def _takes_groups(part: Any, method: str) -> bool:
    return bool(get_routing_for_object(part).consumes(method, ["groups"]))
