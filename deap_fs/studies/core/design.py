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
from deap_fs.validation.model_parts import parts_of
from deap_fs.validation.scorers import final_step

#: A step of a pipeline, under the name that `set_params` of the whole model knows it by.
Step = tuple[str, Any]


def search_in(model: Any) -> tuple[str, Any]:
    """The prefix of the parameters of the estimator that searches, and that estimator; or "" and None."""
    if isinstance(model, SearchingEstimator):
        return "", model
    if isinstance(model, Pipeline):
        for name, step in model.steps:
            prefix, search = search_in(step)
            if search is not None:
                return f"{name}__{prefix}", search
    return "", None


def steps_around(model: Any) -> tuple[list[Step], list[Step]]:
    """The steps before the search and those behind it, out of all the pipelines that hold it."""
    name = search_in(model)[0].partition("__")[0]
    if not name:
        return [], []
    place = list(model.named_steps).index(name)
    before, behind = (
        [(f"{name}__{path}", step) for path, step in steps] for steps in steps_around(model.steps[place][1])
    )
    return [*model.steps[:place], *before], [*behind, *model.steps[place + 1 :]]


def searching(model: Any) -> tuple[str, Any]:
    prefix, search = search_in(model)
    if search is None:
        holders = [
            part
            for part in parts_of(model)
            if search_in(part)[1] is None
            and any(isinstance(each, SearchingEstimator) for each in parts_of(part))
        ]
        if holders:
            raise TypeError(
                f"This study cannot follow a search inside {type(holders[-1]).__name__}. "
                "Put that wrapper inside our estimator, or use compare_models."
            )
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
