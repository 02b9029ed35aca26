"""Takes sample weights and groups to every part of a model that uses them.

Keywords of `fit` do it wherever they can, since kernels read those and every library knows them. Some
wrappers pass nothing on without scikit-learn's metadata routing, which `fit_model` then switches on for them.
"""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from inspect import signature
from typing import Any, Self

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from deap_fs._utils.arrays import Array, Data
from deap_fs.models.tuned_pls import TunedPLSRegression
from deap_fs.validation.fit_keywords import as_keywords
from deap_fs.validation.model_parts import (
    GROUPS,
    WEIGHTS,
    Metadata,
    Stack,
    can_route,
    held_by,
    is_given,
    is_router,
    is_search,
    parts_of,
    request_of,
    splits_by_group,
    stacks_on_all_rows,
    wants,
)
from deap_fs.validation.scorers import final_step
from deap_fs.validation.target import as_given

#: The start of the name of an argument that no keyword delivers, and that `fit_model` must route.
_ROUTED = "routed "


def fit_arguments(model: Any, weights: Array | None, groups: Any = None) -> dict[str, Any]:
    """The arguments of `fit_model` that bring weights and groups to the parts of `model` that take them."""
    metadata = {
        name: np.asarray(each) for name, each in ((WEIGHTS, weights), (GROUPS, groups)) if each is not None
    }
    if not metadata:
        return {}
    arguments = as_keywords(model, metadata)
    if arguments and get_config()["enable_metadata_routing"] and held_by(model):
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
        isinstance(part, Stack) and splits_by_group(part) for part in parts_of(model)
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
    keywords = as_keywords(model, metadata)
    if keywords is None or others_are_routed:
        _fit_with_routing(model, X, as_given(y), metadata, others)
    else:
        with config_context(enable_metadata_routing=False):
            model.fit(X, as_given(y), **keywords | others)
    for stack, splitter in zip(stacks, splitters, strict=True):
        stack.cv = splitter
    return model


def _fit_step_by_step(
    pipeline: Pipeline, X: Data, y: Array, metadata: Metadata, others: dict[str, Any]
) -> Any:
    """So only the steps that need routing run under it, and the others keep their own arguments."""
    steps = [(label, step) for label, step in pipeline.steps if hasattr(step, "fit")]
    if unknown := [name for name in others if name.partition("__")[0] not in dict(steps)]:
        raise ValueError(f"The argument {unknown[0]} of a pipeline's fit must begin with the name of a step.")
    for label, step in steps:
        prefix = f"{label}__"
        arguments = {name.removeprefix(prefix): others[name] for name in others if name.startswith(prefix)}
        is_last = step is pipeline.steps[-1][1]
        wanted = {name: each for name, each in metadata.items() if is_last or is_given(step, name)}
        arguments = fit_arguments(step, wanted.get(WEIGHTS), wanted.get(GROUPS)) | arguments
        if is_last:
            fit_model(step, X, y, arguments)
        elif hasattr(step, "fit_transform") and not any(name.startswith(_ROUTED) for name in arguments):
            X = step.fit_transform(X, as_given(y), **arguments)
        else:
            X = fit_model(step, X, y, arguments).transform(X)
    return pipeline


def _as_requested(model: Any, metadata: Metadata) -> dict[str, Array] | None:
    """The arguments of a fit with routing, or None if the user's requests leave some part undecided."""
    router = MetadataRouter(owner="fit").add(
        model=model, method_mapping=MethodMapping().add(caller="fit", callee="fit")
    )
    with suppress(UnsetMetadataPassedError):
        return dict(router.route_params(caller="fit", params=metadata).model.fit) or None
    return None


def _fit_with_routing(model: Any, X: Data, y: Any, metadata: Metadata, others: dict[str, Any]) -> None:
    parts = list(parts_of(model))
    names = " and ".join(sorted(metadata))
    for part in reversed(parts):
        if not can_route(part):
            raise ValueError(
                f"{names} can pass through {type(model).__name__} only by metadata routing, which "
                f"{type(part).__name__} does not support."
            )
    searched = {id(part) for each in parts if is_search(each) for part in parts_of(each)}
    with config_context(enable_metadata_routing=True):
        for part in parts:
            if isinstance(part, Stack) and id(part) not in searched:
                _prepare_stack(part, metadata)
            if isinstance(part, TunedPLSRegression) and id(part) in searched:
                part.set_fit_request(groups=False)
            for name in metadata:
                _request(part, name)
        consumed = get_routing_for_object(model).consumes("fit", list(metadata))
        model.fit(X, y, **{name: metadata[name] for name in consumed} | others)


def _prepare_stack(stack: Any, metadata: Metadata) -> None:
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
    if hasattr(part, "set_fit_request") and has_fit_parameter(part, name) and request_of(part, name) is None:
        part.set_fit_request(**{name: wants(part, name)})
    if name != WEIGHTS:
        return
    scores_by_weight = hasattr(part, "set_score_request") and WEIGHTS in signature(part.score).parameters
    if scores_by_weight and request_of(part, WEIGHTS, "score") is None:
        part.set_score_request(sample_weight=True)
    if isinstance(part, RFECV) and part.scoring is None:
        part.scoring = "accuracy" if is_classifier(part) else "r2"
    if getattr(part, "scoring", None) is not None and is_router(part):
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
    if hasattr(scoring, "set_score_request") and request_of(scoring, WEIGHTS, "score") is None:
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
