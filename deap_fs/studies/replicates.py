"""Keeps replicates together in every split that a model of many parts makes inside its own fit."""

from collections.abc import Iterator
from typing import Any, Self

from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from deap_fs.arrays import Array, Data
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.problems.folds import Folds
from deap_fs.problems.target import Target


def fit_with_groups(model: Any, X: Data, y: Array, groups: Array, seed: int) -> Any:
    """Fit `model`, and route `groups` to each part that takes them. It changes the model's settings."""
    with config_context(enable_metadata_routing=True):
        in_searches: set[int] = set()
        for part in _parts(model):
            if isinstance(part, SubsetSearch):
                in_searches |= set(map(id, _parts(part.estimator)))
                if hasattr(part.cv, "split") and not _takes_groups(part.cv, "split"):
                    raise ValueError(f"cv={part.cv!r} ignores groups. Use a number of folds, or GroupKFold.")
            elif isinstance(part, StackingClassifier | StackingRegressor) and part.cv != "prefit":
                # A stack routes nothing to its own splitter, so its weights would be learnt on replicates.
                folds = Folds(5 if part.cv is None else part.cv, X, Target.of(part, y, len(y)), groups, seed)
                default = LogisticRegression() if is_classifier(part) else RidgeCV()
                final = default if part.final_estimator is None else part.final_estimator
                part.set_params(cv=list(folds), final_estimator=_WithoutGroups(final))
            elif hasattr(part, "set_fit_request") and has_fit_parameter(part, "groups"):
                part.set_fit_request(groups=id(part) not in in_searches)  # a search has its own folds
        return model.fit(X, y, groups=groups) if _takes_groups(model, "fit") else model.fit(X, y)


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


def _parts(model: Any) -> Iterator[Any]:
    """The model, and then the estimators within it, each after the one that holds it."""
    yield model
    settings = model.get_params()
    for name in sorted(settings, key=lambda name: name.count("__")):
        if hasattr(settings[name], "fit"):
            yield settings[name]


def _takes_groups(part: Any, method: str) -> bool:
    return bool(get_routing_for_object(part).consumes(method, ["groups"]))
