"""The keywords of `fit` that bring weights and groups to a model's parts, without metadata routing."""

from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE, RFECV, SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from deap_fs._utils.arrays import Array
from deap_fs.validation.model_parts import (
    GROUPS,
    WEIGHTS,
    Metadata,
    Stack,
    Vote,
    can_route,
    held_by,
    is_given,
    is_router,
    is_search,
    parts_of,
    request_of,
    splits_by_group,
    takes_any_keyword,
    wants,
)
from deap_fs.validation.scorers import is_parameter_search


def as_keywords(model: Any, metadata: Metadata) -> dict[str, Array] | None:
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
    if is_search(model):  # it sees to its own parts
        takes_it = has_fit_parameter(model, name) or takes_any_keyword(model)
        return [name] * (takes_it and (name == WEIGHTS or wants(model, name)))
    if name == GROUPS:
        return _keywords_for_groups(model)
    return _keywords_for_weights(model)


def _keywords_of_steps(pipeline: Pipeline, name: str) -> list[str] | None:
    keywords = []
    resampler = None
    for label, step in pipeline.steps:
        of_step = _keywords(step, name)
        if step is not pipeline.steps[-1][1] and not is_given(step, name):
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
        return [GROUPS] * wants(model, GROUPS)
    if _passes_keywords_on(model):
        return _keywords(_wrapped(model), GROUPS)
    if any(_keywords(part, GROUPS) != [] for part in held_by(model)):
        return None
    if not splits_by_group(model):
        return []
    if is_parameter_search(model) or isinstance(model, RFECV) or not is_router(model):
        return [GROUPS]
    return None


def _keywords_for_weights(model: Any) -> list[str] | None:
    if _passes_keywords_on(model) and not has_fit_parameter(model, WEIGHTS):
        return _keywords(_wrapped(model), WEIGHTS)
    held = held_by(model)
    if not held or not is_router(model):
        takes_them = has_fit_parameter(model, WEIGHTS) or (takes_any_keyword(model) and not is_router(model))
        return [WEIGHTS] * (takes_them and request_of(model, WEIGHTS) in (None, True))

    of_parts = [_keywords(part, WEIGHTS) for part in held]
    is_ensemble = isinstance(model, Stack | Vote)
    hands_them_on = is_ensemble or is_parameter_search(model) or has_fit_parameter(model, WEIGHTS)
    if hands_them_on and all(keywords == [WEIGHTS] for keywords in of_parts):
        return [WEIGHTS]
    if is_parameter_search(model) and not all(map(can_route, parts_of(model))):
        return _keywords(model.estimator, WEIGHTS)
    return None


def _passes_keywords_on(model: Any) -> bool:
    """Whether a wrapper gives its one model the keywords that it gets, under the same names."""
    if isinstance(model, TransformedTargetRegressor | RFE | SelectFromModel):
        return not isinstance(model, RFECV) and not getattr(model, "prefit", False)
    is_plain_wrapper = len(held_by(model)) == 1 and not hasattr(model, "cv")
    return is_plain_wrapper and takes_any_keyword(model) and not is_router(model)


def _wrapped(model: Any) -> Any:
    if not isinstance(model, TransformedTargetRegressor):
        return held_by(model)[0]
    if model.regressor is None:
        return LinearRegression()
    return model.regressor
