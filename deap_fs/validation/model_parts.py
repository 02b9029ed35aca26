"""The estimators inside a model, and what each of them wants of weights and groups."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from inspect import Parameter, signature
from typing import Any

from sklearn import config_context
from sklearn.base import is_classifier, is_regressor
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from deap_fs._utils.arrays import Array

WEIGHTS = "sample_weight"
GROUPS = "groups"

#: The weights and the groups that were given, under those names.
Metadata = dict[str, Array]
Stack = StackingClassifier | StackingRegressor
Vote = VotingClassifier | VotingRegressor


def parts_of(model: Any) -> Iterator[Any]:
    """The model, and every estimator that its fit fits."""
    yield model
    for part in held_by(model):
        yield from parts_of(part)


def stacks_on_all_rows(model: Any) -> Iterator[Any]:
    """The stacks that are fitted on all the model's rows, and so can be given their folds beforehand."""
    if isinstance(model, Stack):
        yield model
    elif isinstance(model, Pipeline | TransformedTargetRegressor | Vote):
        for part in held_by(model):
            yield from stacks_on_all_rows(part)


def held_by(model: Any) -> list[Any]:
    if isinstance(model, FrozenEstimator) or not hasattr(model, "get_params"):
        return []
    return list(_estimators_in(model.get_params(deep=False)))


def _estimators_in(setting: Any) -> Iterator[Any]:
    if hasattr(setting, "fit") and not isinstance(setting, type):
        yield setting
    elif isinstance(setting, Mapping):
        yield from _estimators_in(list(setting.values()))
    elif isinstance(setting, list | tuple):
        for item in setting:
            yield from _estimators_in(item)


def splits_by_group(model: Any) -> bool:
    splitter = getattr(model, "cv", None)
    if not hasattr(splitter, "get_n_splits"):
        return False
    return bool(get_routing_for_object(splitter).consumes("split", [GROUPS]))


def is_search(model: Any) -> bool:
    """Whether it is one of our estimators that search."""
    return bool(has_fit_parameter(model, "observers"))


def takes_any_keyword(model: Any) -> bool:
    return any(each.kind is Parameter.VAR_KEYWORD for each in signature(model.fit).parameters.values())


def _routing_of(model: Any) -> Any:
    """None for a model that refuses to run under metadata routing, as AdaBoost does."""
    # RidgeCV can describe its routing only while that is on, and MultiTaskLasso fails to describe it.
    with suppress(NotImplementedError, ValueError), config_context(enable_metadata_routing=True):
        return get_routing_for_object(model)
    return None


def can_route(model: Any) -> bool:
    return _routing_of(model) is not None


def is_router(model: Any) -> bool:
    """Whether scikit-learn's routing goes through the model, to its parts or its splitter."""
    routing = _routing_of(model)
    if routing is None:  # it may be only a part that refuses
        return not all(map(can_route, held_by(model)))
    return isinstance(routing, MetadataRouter)


def request_of(model: Any, name: str, method: str = "fit") -> bool | str | None:
    """What `set_fit_request` or its like has said about this metadata, if anything."""
    routing = _routing_of(model)
    if routing is None or isinstance(routing, MetadataRouter):
        return None
    request: bool | str | None = getattr(routing, method).requests.get(name)
    return request


def wants(part: Any, name: str) -> bool:
    """A scaler or another plain transformer gets weights only if it has asked for them."""
    if not hasattr(part, "fit"):
        return False
    request = request_of(part, name)
    if request is not None:
        return request is True
    if name == GROUPS:
        return bool(getattr(part, "_uses_groups", True))
    return is_classifier(part) or is_regressor(part) or not hasattr(part, "transform")


def is_given(transformer: Any, name: str) -> bool:
    """Whether a step before the last gets the metadata, for itself or for the models in it."""
    if isinstance(transformer, Pipeline | ColumnTransformer | FeatureUnion):
        return any(is_given(part, name) for part in held_by(transformer))
    return bool(held_by(transformer)) or wants(transformer, name)
