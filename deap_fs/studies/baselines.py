"""What a model must beat, made from the model itself so that all else is equal."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from deap_fs.estimators.backpropagation import Backpropagation
from deap_fs.estimators.selector import EvolutionarySelector
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.ranked import TopRanked
from deap_fs.studies.fits import search_in


def with_search(model: Any, replacement: Any) -> Any:
    """`model` with `replacement` for the estimator that searches."""
    prefix = search_in(model)[0]
    return clone(model).set_params(**{prefix.removesuffix("__"): replacement}) if prefix else replacement


def baselines_of(model: Any) -> dict[str, Any]:
    """By name: "all_features" and "filter" for subsets; "backpropagation" and "linear" for a network."""
    search = search_in(model)[1]
    if not isinstance(search, SubsetSearch):
        linear = (
            LogisticRegression(max_iter=2000) if is_classifier(search) else RidgeCV(np.logspace(-3, 3, 13))
        )
        return {
            "backpropagation": with_search(model, Backpropagation(search)),
            "linear": with_search(model, make_pipeline(StandardScaler(), linear)),
        }
    own = search.get_params(deep=False) | {
        "strategy": TopRanked(),
        "n_searches": 1,
        "penalty": 0.0,
        "costs": None,
        "start_from": None,
    }
    steps = model.steps if isinstance(model, Pipeline) else []
    # A filter before the search is part of the selection, so the baselines go without it.
    model = clone(model).set_params(
        **{
            name: "passthrough"
            for name, step in steps
            if isinstance(step, SelectorMixin) and step is not search
        }
    )
    if own["max_features"] == "auto":
        own["max_features"] = None
    # The first subset that `TopRanked` tries is the largest.
    everything = EvolutionarySelector(**own | {"budget": 1, "max_features": None})
    return {
        "all_features": with_search(model, everything),
        "filter": with_search(model, EvolutionarySelector(**own | {"budget": 100})),
    }
