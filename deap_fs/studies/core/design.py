"""What the studies share in setting themselves up."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from deap_fs._utils.plain import plain_settings
from deap_fs.estimators.searching import SearchingEstimator
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.strategy import Strategy
from deap_fs.validation.scorers import final_step


def search_in(model: Any) -> tuple[str, Any]:
    """The prefix of the parameters of the estimator that searches, and that estimator; or "" and None."""
    if isinstance(model, SearchingEstimator):
        return "", model
    if isinstance(model, Pipeline):
        for name, step in model.steps:
            if isinstance(step, SearchingEstimator):
                return f"{name}__", step
    return "", None


def searching(model: Any) -> tuple[str, Any]:
    prefix, search = search_in(model)
    if search is None:
        raise TypeError(
            f"A study takes one of our estimators, alone or in a pipeline; got {type(model).__name__}."
        )
    return prefix, search


def unseeded(model: Any, random_state: Any) -> tuple[Any, Any]:
    """A copy whose search takes each repeat's seed, and `random_state` or else the one that it had."""
    prefix, search = searching(model)
    if random_state is None:
        random_state = search.random_state
    return clone(model).set_params(**{f"{prefix}random_state": None}), random_state


def described(model: Any, name: str = "model") -> dict[str, Any]:
    """The settings that decide a model's fits, or a strategy's searches."""
    settings = plain_settings(name, model)
    if isinstance(model, Strategy):
        settings[f"{name}.horizon"] = model.horizon
    for key, value in model.get_params().items():
        if isinstance(value, Strategy):  # a strategy lists neither its horizon nor the strategy in a `Loop`
            for inner, setting in described(value, "").items():
                settings[f"{name}.{key}{inner.replace('.', '__')}"] = setting
    return {key: value for key, value in settings.items() if not key.endswith("n_jobs")}


def name_of_model(model: Any) -> str:
    """The type of the estimator that predicts."""
    last = final_step(model)
    if isinstance(last, SubsetSearch):
        return name_of_model(last._model)
    if isinstance(last, TransformedTargetRegressor) and last.regressor is not None:
        return name_of_model(last.regressor)
    return type(last).__name__


def listed(cv: Any) -> Any:
    """`cv` in a form that can be read more than once."""
    if isinstance(cv, Iterator):
        return list(cv)
    return cv
