"""What a fitted estimator shows in a notebook, above scikit-learn's diagram of it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from deap_fs._utils.notebook import card
from deap_fs._utils.text import in_words

_MOST_NAMED = 20


class ShowsItsChoice(BaseEstimator):
    """An estimator that names the features that it chose, when a notebook displays it."""

    @property
    def _repr_html_(self) -> Callable[[], str]:
        diagram = super()._repr_html_  # there is no such attribute if the user has turned diagrams off
        return lambda: _card_of(self) + str(diagram())

    def _repr_mimebundle_(self, **settings: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**settings)
        if "text/html" in bundle:
            bundle["text/html"] = _card_of(self) + bundle["text/html"]
        return bundle


def _card_of(model: Any) -> str:
    """It leaves out the search score, which must not stand without a held-out one."""
    if not hasattr(model, "n_features_in_") or not hasattr(model, "search_score_"):
        return ""
    lines = _layer_lines(model) + _feature_lines(model)
    return card(f"Fitted {type(model).__name__}", lines, footer="fs.assess gives its held-out score.")


def _layer_lines(model: Any) -> list[str]:
    if not hasattr(model, "hidden_layer_sizes"):
        return []
    sizes = "-".join(str(size) for size in [model.n_features_in_, *map(len, model.intercepts_)])
    return [f"A {sizes} network, evolved in {model.n_evaluations_:,} evaluations."]


def _feature_lines(model: Any) -> list[str]:
    total = model.n_features_in_
    if hasattr(model, "support_"):
        chosen = np.flatnonzero(model.support_)
        start = f"Selected {len(chosen):,} of {total:,} features"
    elif hasattr(model, "supports_"):
        chosen = np.argsort(-model.frequencies_, kind="stable")[: np.count_nonzero(model.frequencies_)]
        start = (
            f"A committee of {len(model.supports_)} uses {len(chosen):,} of {total:,} features, "
            "the most often chosen first"
        )
    else:
        return []
    if hasattr(model, "bands_"):
        bands = (f"{low:g} to {high:g}" for low, high in model.bands_)
        return [f"{start}, in the bands {in_words(bands, _MOST_NAMED)}."]
    names = [f"x{column}" for column in chosen]
    if hasattr(model, "feature_names_in_"):
        names = list(model.feature_names_in_[chosen])
    return [f"{start}: {in_words(names, _MOST_NAMED)}."]
