"""Which columns a fitted model needs, and how it takes them by name from any frame that has them."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.frames import as_kind_of, as_pandas, labels_of

#: These steps give one column for each that they get, and no column depends on another.
_COLUMN_WISE = (
    "MaxAbsScaler", "MinMaxScaler", "QuantileTransformer", "RobustScaler", "StandardScaler", "TableCells",
)  # fmt: skip
_MOST_NAMED = 8


def needed_columns(model: Any) -> list[str]:
    """The names of the columns on which the answers of a fitted model depend, in the order of `fit`.

    They are the selected ones, or those of any member of a committee, or all if rows are preprocessed.
    """
    return list(model.feature_names_in_[needed_mask(model)])


def needed_mask(model: Any) -> Array:
    """`needed_columns` as a mask, which a model without names has too."""
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        return _needed_by_steps(model)
    if hasattr(model, "_needed_mask"):
        return np.asarray(model._needed_mask())
    return np.ones(model.n_features_in_, dtype=bool)


def _needed_by_steps(pipeline: Pipeline) -> Array:
    """The columns that the filters and the search keep, up to the first step that may mix the columns."""
    columns = np.arange(pipeline.n_features_in_)
    sources = columns
    for step in steps_of(pipeline):
        kind = type(step).__name__
        if hasattr(step, "_needed_mask"):
            sources = sources[step._needed_mask()]
            break
        if type(step).__module__.partition(".")[0] not in ("sklearn", "deap_fs"):
            break
        if kind == "OneHotText" and hasattr(step, "feature_names_in_"):
            sources = sources.repeat(step.widths(step.feature_names_in_))
        elif kind == "SimpleImputer" and not step.add_indicator and _fills_numbers(step):
            sources = sources[step.keep_empty_features | ~np.isnan(step.statistics_)]
        elif isinstance(step, SelectorMixin):
            sources = sources[step.get_support()]
        elif kind not in _COLUMN_WISE:
            break
    return np.isin(columns, sources)


def _fills_numbers(imputer: Any) -> bool:
    return bool(imputer.statistics_.dtype.kind == "f")


def steps_of(pipeline: Pipeline) -> list[Any]:
    """The steps that act on new rows, with those of any pipeline inside."""
    steps = []
    for _, step in pipeline.steps:
        if isinstance(step, Pipeline):
            steps += steps_of(step)
        elif step not in (None, "passthrough") and not hasattr(step, "fit_resample"):
            steps.append(step)
    return steps


def full_width(model: Any, X: Data) -> Data:
    """`X` with the columns that `fit` saw, from a frame that has at least the needed ones, in any order.

    The model asks for all the columns that it chose from, but looks only at its own, so the others are 0.
    A table without names stays as it is, and so does any table for a model without names.
    """
    names = getattr(model, "feature_names_in_", None)
    if names is None or not has_names(X):
        return X
    needed = needed_columns(model)
    if len(needed) == len(names) and labels_of(X) == needed:
        return X
    return as_kind_of(X, columns_named(X, needed, names).reindex(columns=names, fill_value=0.0))


def has_names(X: Data) -> bool:
    """The default labels of pandas are positions, and no names."""
    labels = labels_of(X)
    return labels is not None and labels != list(range(len(labels)))


def columns_named(X: Data, needed: Sequence[str], known: Sequence[str] | Array = ()) -> pd.DataFrame:
    """The `needed` columns of a frame. As in a file, a name may differ in letter case and in spaces.

    A label that is one of the `known` names stands only for itself.
    """
    frame = as_pandas(X)
    exact: dict[str, list[int]] = {}
    for place, label in enumerate(frame.columns):
        exact.setdefault(str(label), []).append(place)
    loose: dict[str, list[int]] = {}
    if not exact.keys() >= set(needed):
        for label in exact.keys() - {*known, *needed}:
            loose.setdefault(_spelling(label), []).extend(exact[label])
    found = {name: exact.get(name) or loose.pop(_spelling(name), []) for name in needed}
    if lacking := [name for name, places in found.items() if not places]:
        raise ValueError(f"The table lacks columns that the model needs: {_listed(lacking)}.")
    if repeated := [name for name, places in found.items() if len(places) > 1]:
        raise ValueError(f"The table has more than one column for {_listed(repeated)}.")
    return frame.iloc[:, [place for (place,) in found.values()]].set_axis(list(needed), axis=1)


def _spelling(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split()).removeprefix("'").casefold()


def _listed(names: list[str]) -> str:
    text = ", ".join(map(repr, names[:_MOST_NAMED]))
    if len(names) > _MOST_NAMED:
        text += f" and {len(names) - _MOST_NAMED:,} more"
    return text


def _taking_names(name: str) -> Callable[..., Any]:
    """The method of `Pipeline`, on the full-width table."""

    @wraps(getattr(Pipeline, name))
    def method(self: Pipeline, X: Data, *args: Any, **params: Any) -> Any:
        return getattr(super(NamedInputPipeline, self), name)(full_width(self, X), *args, **params)

    return available_if(lambda self: hasattr(super(NamedInputPipeline, self), name))(method)  # type: ignore[no-any-return]


class NamedInputPipeline(Pipeline):
    """A fitted pipeline that takes the columns that it needs by name, and ignores the others."""

    predict = _taking_names("predict")
    predict_proba = _taking_names("predict_proba")
    predict_log_proba = _taking_names("predict_log_proba")
    decision_function = _taking_names("decision_function")
    transform = _taking_names("transform")
    score = _taking_names("score")


def by_name(model: Any) -> Any:
    """A model that answers as `model` does, from any frame with its `needed_columns`. It is for loading.

    Our own estimators do so once they are loaded, so only a pipeline that selects columns changes.
    """
    if "best_estimator_" in getattr(model, "__dict__", ()):
        model.best_estimator_ = by_name(model.best_estimator_)
    if type(model) is not Pipeline or not hasattr(model, "feature_names_in_"):
        return model
    if not any(hasattr(step, "_needed_mask") or isinstance(step, SelectorMixin) for step in steps_of(model)):
        return model
    pipeline = NamedInputPipeline(model.steps)
    pipeline.__dict__.update(model.__dict__)
    return pipeline
