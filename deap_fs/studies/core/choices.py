"""Which of a study's columns its fitted models chose, through whatever steps came before."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from deap_fs._utils.arrays import Array
from deap_fs._utils.spectral_axis import axis_of
from deap_fs.estimators.filters.base import known_means
from deap_fs.validation.columns import Columns


def chosen_by(model: Any, names: Sequence[str]) -> tuple[list[str], list[list[int]]]:
    """The features that the last step that selects was shown, and the positions of each of its subsets."""
    steps = list(_steps(model))
    last = max((place for place, step in enumerate(steps) if _selects(step)), default=None)
    if last is None:
        return [], []
    step = steps[last]
    supports = _supports_of(step)
    shown = getattr(step, "feature_names_in_", None)
    if shown is None:
        shown = _names_after(steps[:last], names, len(supports[0]))
    return list(map(str, shown)), [np.flatnonzero(support).tolist() for support in supports]


def _supports_of(step: Any) -> Any:
    """A committee has a subset for each member, unless it sums them up in one."""
    if hasattr(step, "get_support"):
        return [step.get_support()]
    if hasattr(step, "support_"):
        return [step.support_]
    return step.supports_


def _names_after(steps: list[Any], names: Sequence[str], count: int) -> Sequence[str]:
    """The names of the `count` columns that come out of these steps."""
    try:
        for step in steps:
            names = step.get_feature_names_out(getattr(step, "feature_names_in_", names))
    except AttributeError:  # a step cannot name its output
        return [f"x{column}" for column in range(count)]
    return names


def fixed_in(model: Any) -> list[int]:
    """The positions, among the features of `chosen_by`, of those that were required or excluded."""
    selecting = [step for step in _steps(model) if _selects(step)]
    if not selecting or getattr(selecting[-1], "_is_free", None) is None:
        return []
    return list(np.flatnonzero(~selecting[-1]._is_free).tolist())


def free_among(results: Sequence[Any], features: list[str]) -> Array:
    """Which of the `features` some search was free to choose or to leave out."""
    fixed = [{each.features[column] for column in each.fixed} for each in results if each.subsets]
    always = set.intersection(*fixed)
    return np.array([name not in always for name in features])


def has_one_subset(step: Any) -> bool:
    """Whether a fitted step selects, and sums its choice up in one subset. An SVM's `support_` is of rows."""
    return hasattr(step, "get_support") or (_selects(step) and hasattr(step, "support_"))


def _selects(step: Any) -> bool:
    return (
        hasattr(step, "supports_") or hasattr(step, "get_support") or getattr(step, "select_features", False)
    )


def _steps(model: Any) -> Iterator[Any]:
    if isinstance(model, FrozenEstimator):
        yield from _steps(model.estimator)
    elif isinstance(model, Pipeline):
        for _, step in model.steps:
            yield from _steps(step)
    elif model is not None and not isinstance(model, str):
        yield model


def supports_of(results: Sequence[Any], names: list[str]) -> tuple[list[str], Array]:
    """Features, and a row of them for each subset. They are `names`, unless a step made others of those."""
    shown = dict.fromkeys(name for result in results for name in result.features)
    features = names if shown.keys() <= set(names) else list(shown)
    place = {name: column for column, name in enumerate(features)}
    subsets = [
        [place[result.features[column]] for column in subset]
        for result in results
        for subset in result.subsets
    ]
    supports = np.zeros((len(subsets), len(features)), dtype=bool)
    for support, subset in zip(supports, subsets, strict=True):
        support[subset] = True
    return features, supports


def spectrum_of(columns: Columns) -> dict[str, Any] | None:
    """The mean row along its `axis`, if the header is one: numbers that only rise or only fall."""
    found = axis_of(columns.names)
    if found is None or columns.count < 3 or columns.is_text.any() or hasattr(columns.numbers, "nnz"):
        return None
    axis, unit = found
    if np.array_equal(axis, np.arange(columns.count)):  # the header of a table that had none
        return None
    return {"axis": axis.tolist(), "mean": known_means(columns.numbers).tolist(), "unit": unit}
