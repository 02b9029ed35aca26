"""The input example of a model: the user's rows, or a row of typical values that the model has kept."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline

from deap_fs._utils.frames import as_pandas
from deap_fs.estimators.inputs import columns_named, has_names, needed_columns
from deap_fs.models.one_hot import OneHotText
from deap_fs.models.table_cells import TableCells

#: The attributes in which scikit-learn's imputers and scalers keep a typical value of each column.
_CENTRES = ("statistics_", "mean_", "center_")


def given_rows(model: Any, X: Any) -> pd.DataFrame:
    """Those columns of the user's rows that the deployed model takes."""
    if sparse.issparse(X):
        X = X.toarray()
    if isinstance(X, Mapping | pd.Series) and all(np.ndim(cell) == 0 for cell in dict(X).values()):
        X = [dict(X)]
    rows = pd.DataFrame(as_pandas(X))
    if rows.empty:
        raise ValueError("input_example has no rows.")
    is_named = hasattr(model, "feature_names_in_")
    if is_named and has_names(rows):
        return columns_named(rows, needed_columns(model), model.feature_names_in_)
    if rows.shape[1] != model.n_features_in_:
        raise ValueError(
            f"input_example must have the shape (rows, {model.n_features_in_}), but it has {rows.shape}."
        )
    if is_named:
        return rows.set_axis(model.feature_names_in_, axis=1)[needed_columns(model)]
    return rows


def typical_row(model: Any, categories: Mapping[str, list[str]]) -> pd.DataFrame:
    """A column of which the model has kept nothing is 0. `categories` are those in the model's notes."""
    labels: Any = range(model.n_features_in_)
    if hasattr(model, "feature_names_in_"):
        labels = needed_columns(model)
    known = _commonest(categories)
    for part in _parts_on_raw_columns(model):
        if part is model or hasattr(part, "feature_names_in_") == hasattr(model, "feature_names_in_"):
            known = _typical_values(part) | known
    return pd.DataFrame([[_plain(known.get(label, 0.0)) for label in labels]], columns=labels)


def has_numeric_labels(model: Any, X: Any) -> bool:
    """Whether the user's frames have numbers as labels, by the example `X` or by the training table."""
    if isinstance(X, pd.DataFrame) and has_names(X):
        return bool(X.columns.dtype.kind in "iuf")
    domains = [part.domain_ for part in _parts_on_raw_columns(model) if "domain_" in vars(part)]
    return any(getattr(domain, "has_numeric_labels", False) for domain in domains)


def _parts_on_raw_columns(model: Any) -> Iterator[Any]:
    """The model, and then the parts to which it hands its columns unchanged."""
    yield model
    parts = []
    if isinstance(model, Pipeline):
        parts = [step for _, step in model.steps if step not in (None, "passthrough")][:1]
    elif isinstance(model, ColumnTransformer):
        parts = [step for _, step, _ in model.transformers_]
    elif isinstance(model, FeatureUnion):
        parts = [step for _, step in model.transformer_list]
    elif getattr(model, "preprocessing_", None) is None:
        parts = [getattr(model, name, None) for name in ("best_estimator_", "estimator_")]
    for part in filter(lambda part: hasattr(part, "fit"), parts):
        if hasattr(part, "feature_names_in_") or getattr(part, "n_features_in_", 0) == model.n_features_in_:
            yield from _parts_on_raw_columns(part)


def _typical_values(part: Any) -> dict[Any, Any]:
    """By the name of the column, or else by its position."""
    if "domain_" in vars(part):
        return dict(part.domain_.example().astype(object).iloc[0])
    if isinstance(part, OneHotText | TableCells):
        return _commonest(part.categories or {})
    labels = getattr(part, "feature_names_in_", range(getattr(part, "n_features_in_", 0)))
    candidates = [vars(part).get(name) for name in _CENTRES]
    if isinstance(vars(part).get("categories_"), list):
        candidates.append([each[0] for each in part.categories_])
    for values in candidates:
        if np.ndim(values) == 1 and len(values) == len(labels):
            return dict(zip(labels, values, strict=True))
    return {}


def _commonest(categories: Mapping[str, Sequence[str]]) -> dict[Any, Any]:
    return {name: values[0] for name, values in categories.items() if values}


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, float):
        return float(f"{np.nan_to_num(cell):.4g}")
    return cell
