"""Takes sample weights and groups to every part of a model that uses them.

Keywords of `fit` do it wherever they can, since kernels read those and every library knows them. Some
wrappers pass nothing on without scikit-learn's metadata routing, which `fit_model` then switches on for them.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from inspect import Parameter, signature
from typing import Any, Self

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_selection import RFE, RFECV, SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeCV
from sklearn.metrics import get_scorer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from deap_fs._utils.arrays import Array, Data
from deap_fs.models.tuned_pls import TunedPLSRegression
from deap_fs.validation.scorers import final_step, is_parameter_search
from deap_fs.validation.target import as_given

WEIGHTS = "sample_weight"
GROUPS = "groups"
#: The start of the name of an argument that no keyword delivers, and that `fit_model` must route.
_ROUTED = "routed "

_Metadata = dict[str, Array]
_Stack = StackingClassifier | StackingRegressor
_Vote = VotingClassifier | VotingRegressor


def fit_arguments(model: Any, weights: Array | None, groups: Any = None) -> dict[str, Any]:
    """The arguments of `fit_model` that bring weights and groups to the parts of `model` that take them."""
    metadata = {
        name: np.asarray(each) for name, each in ((WEIGHTS, weights), (GROUPS, groups)) if each is not None
    }
    if not metadata:
        return {}
    arguments = _as_keywords(model, metadata)
    if arguments and get_config()["enable_metadata_routing"] and _held_by(model):
        arguments = _as_requested(model, metadata)
    if arguments is None:
        return {_ROUTED + name: values for name, values in metadata.items()}
    return arguments


def search_arguments(model: Any, weights: Array | None, groups: Any) -> dict[str, Any]:
    """The same within a search, whose own folds choose the components of a tuned PLS."""
    if isinstance(final_step(model), TunedPLSRegression):
        groups = None
    return fit_arguments(model, weights, groups)


def stack_arguments(model: Any, groups: Any) -> dict[str, Any]:
    """The groups for a stack's own splitter, to which scikit-learn routes nothing."""
    if groups is None or not any(
        isinstance(part, _Stack) and splits_by_group(part) for part in parts_of(model)
    ):
        return {}
    return {_ROUTED + GROUPS: np.asarray(groups)}


def is_metadata(argument: str) -> bool:
    """Whether an argument of a fit holds weights or groups."""
    return argument.removeprefix(_ROUTED).rpartition("__")[2] in (WEIGHTS, GROUPS)


def fit_model(model: Any, X: Data, y: Array, arguments: Mapping[str, Any]) -> Any:
    """Fit `model` in place, and return it. To route an argument, it sets the requests of its parts."""
    others = {name: each for name, each in arguments.items() if not name.startswith(_ROUTED)}
    metadata = {name.removeprefix(_ROUTED): arguments[name] for name in arguments.keys() - others.keys()}
    if not metadata:
        model.fit(X, as_given(y), **others)
        return model

    # With routing switched on by the user, the other arguments count on it.
    others_are_routed = bool(others) and get_config()["enable_metadata_routing"]
    if type(model) is Pipeline and not others_are_routed:
        with config_context(enable_metadata_routing=False):
            return _fit_step_by_step(model, X, y, metadata, others)

    stacks = []
    if GROUPS in metadata:
        stacks = [stack for stack in stacks_on_all_rows(model) if splits_by_group(stack)]
    splitters = [stack.cv for stack in stacks]
    for stack in stacks:
        stack.cv = list(stack.cv.split(X, y, metadata[GROUPS]))
    keywords = _as_keywords(model, metadata)
    if keywords is None or others_are_routed:
        _fit_with_routing(model, X, as_given(y), metadata, others)
    else:
        with config_context(enable_metadata_routing=False):
            model.fit(X, as_given(y), **keywords | others)
    for stack, splitter in zip(stacks, splitters, strict=True):
        stack.cv = splitter
    return model


def _fit_step_by_step(
    pipeline: Pipeline, X: Data, y: Array, metadata: _Metadata, others: dict[str, Any]
) -> Any:
    """So only the steps that need routing run under it, and the others keep their own arguments."""
    steps = [(label, step) for label, step in pipeline.steps if hasattr(step, "fit")]
    if unknown := [name for name in others if name.partition("__")[0] not in dict(steps)]:
        raise ValueError(f"The argument {unknown[0]} of a pipeline's fit must begin with the name of a step.")
    for label, step in steps:
        prefix = f"{label}__"
        arguments = {name.removeprefix(prefix): others[name] for name in others if name.startswith(prefix)}
        is_last = step is pipeline.steps[-1][1]
        wanted = {name: each for name, each in metadata.items() if is_last or _is_given(step, name)}
        arguments = fit_arguments(step, wanted.get(WEIGHTS), wanted.get(GROUPS)) | arguments
        if is_last:
            fit_model(step, X, y, arguments)
        elif hasattr(step, "fit_transform") and not any(name.startswith(_ROUTED) for name in arguments):
            X = step.fit_transform(X, as_given(y), **arguments)
        else:
            X = fit_model(step, X, y, arguments).transform(X)
    return pipeline


def _is_given(transformer: Any, name: str) -> bool:
    """Whether a step before the last gets the metadata, for itself or for the models in it."""
    if isinstance(transformer, Pipeline | ColumnTransformer | FeatureUnion):
        return any(_is_given(part, name) for part in _held_by(transformer))
    return bool(_held_by(transformer)) or _wants(transformer, name)


def parts_of(model: Any) -> Iterator[Any]:
    """The model, and every estimator that its fit fits."""
    yield model
    for part in _held_by(model):
        yield from parts_of(part)


def stacks_on_all_rows(model: Any) -> Iterator[Any]:
    """The stacks that are fitted on all the model's rows, and so can be given their folds beforehand."""
    if isinstance(model, _Stack):
        yield model
    elif isinstance(model, Pipeline | TransformedTargetRegressor | _Vote):
        for part in _held_by(model):
            yield from stacks_on_all_rows(part)


def _held_by(model: Any) -> list[Any]:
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


def _as_keywords(model: Any, metadata: _Metadata) -> dict[str, Array] | None:
    """The arguments of a fit without routing, or None if those cannot reach every part that takes them."""
    arguments: dict[str, Array] = {}
    for name, values in metadata.items():
        keywords = _keywords(model, name)
        if keywords is None:
            return None
        arguments |= dict.fromkeys(keywords, values)
    return arguments


def _keywords(model: Any, name: str) -> list[str] | None:
    if not hasattr(model, "fit") or isinstance(model, FrozenEstimator):
        return []
    if isinstance(model, Pipeline):
        return _keywords_of_steps(model, name)
    if _is_search(model):  # it sees to its own parts
        takes_it = has_fit_parameter(model, name) or _takes_any_keyword(model)
        return [name] * (takes_it and (name == WEIGHTS or _wants(model, name)))
    if name == GROUPS:
        return _keywords_for_groups(model)
    return _keywords_for_weights(model)


def _keywords_of_steps(pipeline: Pipeline, name: str) -> list[str] | None:
    keywords = []
    resampler = None
    for label, step in pipeline.steps:
        of_step = _keywords(step, name)
        if step is not pipeline.steps[-1][1] and not _is_given(step, name):
            of_step = []
        if resampler is not None and of_step != []:
            raise ValueError(
                f"{name} cannot reach {type(step).__name__}, because {type(resampler).__name__} changes the "
                f"rows before it. Leave out {name} or that step."
            )
        if of_step is None:
            return None
        if hasattr(step, "fit_resample"):
            resampler = step
        keywords += [f"{label}__{keyword}" for keyword in of_step]
    return keywords


def _keywords_for_groups(model: Any) -> list[str] | None:
    if has_fit_parameter(model, GROUPS):
        return [GROUPS] * _wants(model, GROUPS)
    if _passes_keywords_on(model):
        return _keywords(_wrapped(model), GROUPS)
    if any(_keywords(part, GROUPS) != [] for part in _held_by(model)):
        return None
    if not splits_by_group(model):
        return []
    if is_parameter_search(model) or isinstance(model, RFECV) or not _is_router(model):
        return [GROUPS]
    return None


def _keywords_for_weights(model: Any) -> list[str] | None:
    if _passes_keywords_on(model) and not has_fit_parameter(model, WEIGHTS):
        return _keywords(_wrapped(model), WEIGHTS)
    held = _held_by(model)
    if not held or not _is_router(model):
        takes_them = has_fit_parameter(model, WEIGHTS) or (
            _takes_any_keyword(model) and not _is_router(model)
        )
        return [WEIGHTS] * (takes_them and _request_of(model, WEIGHTS) in (None, True))

    of_parts = [_keywords(part, WEIGHTS) for part in held]
    is_ensemble = isinstance(model, _Stack | _Vote)
    hands_them_on = is_ensemble or is_parameter_search(model) or has_fit_parameter(model, WEIGHTS)
    if hands_them_on and all(keywords == [WEIGHTS] for keywords in of_parts):
        return [WEIGHTS]
    if is_parameter_search(model) and not all(map(_can_route, parts_of(model))):
        return _keywords(model.estimator, WEIGHTS)
    return None


def _passes_keywords_on(model: Any) -> bool:
    """Whether a wrapper gives its one model the keywords that it gets, under the same names."""
    if isinstance(model, TransformedTargetRegressor | RFE | SelectFromModel):
        return not isinstance(model, RFECV) and not getattr(model, "prefit", False)
    is_plain_wrapper = len(_held_by(model)) == 1 and not hasattr(model, "cv")
    return is_plain_wrapper and _takes_any_keyword(model) and not _is_router(model)


def _wrapped(model: Any) -> Any:
    if not isinstance(model, TransformedTargetRegressor):
        return _held_by(model)[0]
    if model.regressor is None:
        return LinearRegression()
    return model.regressor


def _is_search(model: Any) -> bool:
    """Whether it is one of our estimators that search."""
    return bool(has_fit_parameter(model, "observers"))


def _takes_any_keyword(model: Any) -> bool:
    return any(each.kind is Parameter.VAR_KEYWORD for each in signature(model.fit).parameters.values())


def _routing_of(model: Any) -> Any:
    """None for a model that refuses to run under metadata routing, as AdaBoost does."""
    # RidgeCV can describe its routing only while that is on, and MultiTaskLasso fails to describe it.
    with suppress(NotImplementedError, ValueError), config_context(enable_metadata_routing=True):
        return get_routing_for_object(model)
    return None


def _can_route(model: Any) -> bool:
    return _routing_of(model) is not None


def _is_router(model: Any) -> bool:
    """Whether scikit-learn's routing goes through the model, to its parts or its splitter."""
    routing = _routing_of(model)
    if routing is None:  # it may be only a part that refuses
        return not all(map(_can_route, _held_by(model)))
    return isinstance(routing, MetadataRouter)


def _request_of(model: Any, name: str, method: str = "fit") -> bool | str | None:
    """What `set_fit_request` or its like has said about this metadata, if anything."""
    routing = _routing_of(model)
    if routing is None or isinstance(routing, MetadataRouter):
        return None
    request: bool | str | None = getattr(routing, method).requests.get(name)
    return request


def _wants(part: Any, name: str) -> bool:
    """A scaler or another plain transformer gets weights only if it has asked for them."""
    if not hasattr(part, "fit"):
        return False
    request = _request_of(part, name)
    if request is not None:
        return request is True
    if name == GROUPS:
        return bool(getattr(part, "_uses_groups", True))
    return is_classifier(part) or is_regressor(part) or not hasattr(part, "transform")


def _as_requested(model: Any, metadata: _Metadata) -> dict[str, Array] | None:
    """The arguments of a fit with routing, or None if the user's requests leave some part undecided."""
    router = MetadataRouter(owner="fit").add(
        model=model, method_mapping=MethodMapping().add(caller="fit", callee="fit")
    )
    with suppress(UnsetMetadataPassedError):
        return dict(router.route_params(caller="fit", params=metadata).model.fit) or None
    return None


def _fit_with_routing(model: Any, X: Data, y: Any, metadata: _Metadata, others: dict[str, Any]) -> None:
    parts = list(parts_of(model))
    names = " and ".join(sorted(metadata))
    for part in reversed(parts):
        if not _can_route(part):
            raise ValueError(
                f"{names} can pass through {type(model).__name__} only by metadata routing, which "
                f"{type(part).__name__} does not support."
            )
    searched = {id(part) for each in parts if _is_search(each) for part in parts_of(each)}
    with config_context(enable_metadata_routing=True):
        for part in parts:
            if isinstance(part, _Stack) and id(part) not in searched:
                _prepare_stack(part, metadata)
            if isinstance(part, TunedPLSRegression) and id(part) in searched:
                part.set_fit_request(groups=False)
            for name in metadata:
                _request(part, name)
        consumed = get_routing_for_object(model).consumes("fit", list(metadata))
        model.fit(X, y, **{name: metadata[name] for name in consumed} | others)


def _prepare_stack(stack: Any, metadata: _Metadata) -> None:
    if GROUPS in metadata and splits_by_group(stack):
        raise ValueError(
            f"groups cannot reach cv={stack.cv!r} of a {type(stack).__name__} inside another model that "
            "divides the rows. Give the stack a number of folds."
        )
    final = stack.final_estimator
    if final is None:
        final = LogisticRegression() if is_classifier(stack) else RidgeCV()
    stack.final_estimator = FinalEstimator(final)


def _request(part: Any, name: str) -> None:
    """Make the requests that the user has left open."""
    if hasattr(part, "set_fit_request") and has_fit_parameter(part, name) and _request_of(part, name) is None:
        part.set_fit_request(**{name: _wants(part, name)})
    if name != WEIGHTS:
        return
    scores_by_weight = hasattr(part, "set_score_request") and WEIGHTS in signature(part.score).parameters
    if scores_by_weight and _request_of(part, WEIGHTS, "score") is None:
        part.set_score_request(sample_weight=True)
    if isinstance(part, RFECV) and part.scoring is None:
        part.scoring = "accuracy" if is_classifier(part) else "r2"
    if getattr(part, "scoring", None) is not None and _is_router(part):
        part.scoring = _weighted(part.scoring)


def _weighted(scoring: Any) -> Any:
    """The same scorers, with a request for the weights."""
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in scoring}
    if isinstance(scoring, dict):
        return {name: _weighted(each) for name, each in scoring.items()}
    if isinstance(scoring, str):
        with suppress(ValueError):  # a name that only our searches know
            scoring = get_scorer(scoring)
    if hasattr(scoring, "set_score_request") and _request_of(scoring, WEIGHTS, "score") is None:
        return deepcopy(scoring).set_score_request(sample_weight=True)
    return scoring


class FinalEstimator(BaseEstimator):
    """A stack hands its final estimator all that it was given, whether that takes it or not."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Data, y: Array, **metadata: Any) -> Self:
        with config_context(enable_metadata_routing=False):
            arguments = fit_arguments(self.estimator, metadata.get(WEIGHTS), metadata.get(GROUPS))
            self.estimator_ = fit_model(clone(self.estimator), X, y, arguments)
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict", "predict_proba", "decision_function", "classes_", "coef_", "intercept_"):
            raise AttributeError(name)
        return getattr(vars(self).get("estimator_", self.estimator), name)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)
