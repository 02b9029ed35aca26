"""The input example of a model: the user's rows, or a row of typical values that the model has kept."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from deap_fs._utils.frames import as_pandas
from deap_fs.estimators.inputs import columns_named, has_names, needed_columns, needed_mask, steps_of
from deap_fs.models.one_hot import OneHotText
from deap_fs.models.table_cells import TableCells

#: The attributes in which scikit-learn's imputers and scalers keep a typical value of each column.
_CENTRES = ("statistics_", "mean_", "center_")
#: As Python writes an ordinary integer or float.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.0|\.[0-9]*[1-9])?")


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
    """`categories` are those in the model's notes.

    The columns of which the model has kept nothing get values from 0.25 to 0.75. A logarithm, a logit and a
    correction of scatter all accept those.
    """
    labels = _labels_of(model)
    known = _commonest(categories)
    for part, own in _parts_on_raw_columns(model, labels):
        known = _typical_values(part, own) | known
        if isinstance(part, OneHotEncoder | OrdinalEncoder):  # a median need not be a category
            for label, allowed in zip(own, part.categories_, strict=True):
                if known.get(label) not in allowed.tolist():
                    known[label] = allowed[0]
    if hasattr(model, "feature_names_in_"):
        labels = needed_columns(model)
    stand_ins = np.linspace(0.25, 0.75, len(labels))
    cells = [_plain(known.get(label, other)) for label, other in zip(labels, stand_ins, strict=True)]
    return pd.DataFrame([cells], columns=labels)


def has_numeric_labels(model: Any, X: Any) -> bool:
    """Whether the user's frames may have numbers as labels, by the example `X` or by the training table."""
    if not hasattr(model, "feature_names_in_") or not all(map(_NUMBER.fullmatch, model.feature_names_in_)):
        return False
    if isinstance(X, pd.DataFrame) and has_names(X):
        return bool(X.columns.dtype.kind in "iuf")
    for part, _ in _parts_on_raw_columns(model, _labels_of(model)):
        if "domain_" in vars(part):
            return bool(getattr(part.domain_, "has_numeric_labels", True))
    return True


def _labels_of(model: Any) -> list[Any]:
    return list(getattr(model, "feature_names_in_", range(model.n_features_in_)))


def _parts_on_raw_columns(model: Any, labels: list[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """The model, and then the parts to which it hands columns unchanged, each with the labels of those."""
    yield model, labels
    for part, columns in _direct_parts(model):
        if not hasattr(part, "n_features_in_"):
            continue
        if hasattr(part, "feature_names_in_"):
            yield from _parts_on_raw_columns(part, _labels_of(part))
            continue
        with suppress(IndexError):  # the part got the columns in another form
            own = np.atleast_1d(np.array(labels, dtype=object)[columns]).tolist()
            if len(own) == part.n_features_in_:
                yield from _parts_on_raw_columns(part, own)


def _direct_parts(model: Any) -> list[tuple[Any, Any]]:
    """Each with an index of the columns that it gets."""
    every = slice(None)
    if isinstance(model, Pipeline):
        return [(step, every) for step in steps_of(model)[:1]]
    if isinstance(model, ColumnTransformer):
        return [(step, columns) for _, step, columns in model.transformers_]
    if isinstance(model, FeatureUnion):
        return [(step, every) for _, step in model.transformer_list]
    if hasattr(model, "best_estimator_"):
        return [(model.best_estimator_, every)]
    if hasattr(model, "support_") and getattr(model, "preprocessing_", None) is None:
        return [(getattr(model, "estimator_", None), model.support_)]
    return []


def _typical_values(part: Any, labels: list[Any]) -> dict[Any, Any]:
    if "domain_" in vars(part):
        values = part.domain_.example().to_numpy(object)[0]
        return dict(zip(compress(labels, needed_mask(part)), values, strict=True))
    if isinstance(part, OneHotText | TableCells):
        return _commonest(part.categories or {})
    for name in _CENTRES:
        if np.shape(values := vars(part).get(name)) == (len(labels),):
            return dict(zip(labels, np.asarray(values), strict=True))
    return {}


def _commonest(categories: Mapping[str, Sequence[str]]) -> dict[Any, Any]:
    return {name: values[0] for name, values in categories.items() if values}


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, float):
        return cell if cell.is_integer() else float(f"{np.nan_to_num(cell):.4g}")
    return cell
