"""What the studies share in setting themselves up."""

from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from deap_fs._utils.plain import plain_settings
from deap_fs.estimators.searching import SearchingEstimator
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.validation.scorers import final_step


def search_in(model: Any) -> tuple[str, Any]:
    """The prefix of the parameters of the estimator that searches, and that estimator; or "" and None."""
    for name, step in model.steps if isinstance(model, Pipeline) else [("", model)]:
        if isinstance(step, SearchingEstimator):
            return name and f"{name}__", step
    return "", None


def searching(model: Any) -> tuple[str, Any]:
    prefix, search = search_in(model)
    if search is None:
        raise TypeError(
            f"A study takes one of our estimators, alone or in a pipeline; got {type(model).__name__}."
        )
    return prefix, search


def unseeded(model: Any) -> tuple[Any, Any]:
    """A copy whose search takes each repeat's seed, and the seed that it had."""
    prefix, search = searching(model)
    return clone(model).set_params(**{f"{prefix}random_state": None}), search.random_state


def described(model: Any, name: str = "model") -> dict[str, Any]:
    """The settings that decide a model's fits."""
    return {key: value for key, value in plain_settings(name, model).items() if not key.endswith("n_jobs")}


def name_of_model(model: Any) -> str:
    """The type of the estimator that predicts."""
    last = final_step(model)
    return name_of_model(last.estimator) if isinstance(last, SubsetSearch) else type(last).__name__
