"""Which settings and fit arguments of known models refer to columns, and how. It imports no model."""

import json
import re
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from deap_fs.problems.narrowing.subset import ColumnSubset

Rule: TypeAlias = Callable[[ColumnSubset, Any], Any]

VALIDATION_SETS = ("X_val", "eval_X", "eval_set")
_KEYWORDS = ("auto", "from_dtype", "all", "")
_ABOUT_COLUMNS = re.compile(r"(^|_)(col(umn)?s?|feat(ure)?s?|var(iable)?s|categorical|idxs?|indices)(_|$)")


def _items(text: str) -> list[str]:
    """The boosting libraries also take a list as text, such as "(1,0,-1)"."""
    return [item.strip() for item in text.strip("()[] ").split(",") if item.strip()]


def _column(text: str) -> str | int:
    return int(text) if text.isdigit() else text


def _columns(subset: ColumnSubset, value: Any) -> Any:
    if isinstance(value, Integral):
        return subset.columns([value])
    if not isinstance(value, str):
        return subset.columns(value)
    if value in _KEYWORDS:
        return value
    return subset.columns([_column(item) for item in _items(value.removeprefix("name:"))])


def _each(subset: ColumnSubset, value: Any) -> Any:
    if not isinstance(value, str) or value in _KEYWORDS or not re.search(r"[,:(]", value):
        return subset.each(value)
    items = _items(value)
    if ":" in value:
        pairs = (item.rpartition(":") for item in items)
        return subset.each({_column(column): json.loads(number) for column, _, number in pairs})
    followed: Any = subset.each(items)
    if value.startswith("("):
        return f"({','.join(followed)})"
    return ",".join(followed)


def _groups(subset: ColumnSubset, value: Any) -> Any:
    if not (isinstance(value, str) and value.startswith("[")):
        return subset.groups(value)
    if re.match(r"\[\s*\[", value):
        return json.dumps(subset.groups(json.loads(value)))
    return json.dumps(subset.groups(json.loads(f"[{value}]")), separators=(",", ":"))[1:-1]


def _tables(subset: ColumnSubset, value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(subset.table, value))
    return subset.table(value)


def _validation_sets(subset: ColumnSubset, value: Any) -> Any:
    if isinstance(value, tuple) and not isinstance(value[0], tuple):
        return (subset.table(value[0]), *value[1:])
    if not isinstance(value, tuple | list) or not all(isinstance(pair, tuple | list) for pair in value):
        raise ValueError("it must hold pairs of X and y")
    return [(subset.table(X), *rest) for X, *rest in value]


def _square(subset: ColumnSubset, value: Any) -> Any:
    """A matrix with a row and a column for each column of X."""
    if len(getattr(value, "shape", ())) != 2 and not isinstance(value, list):
        return value
    rows: Any = subset.table(value)
    return rows[subset.kept]


def _metric_params(subset: ColumnSubset, value: Any) -> Any:
    followed = dict(value)
    for name in followed.keys() & {"w", "V"}:
        if np.ndim(value[name]) == 2:
            followed[name] = _square(subset, value[name])
        elif value[name] is not None:
            followed[name] = subset.each(value[name])
    if "VI" in followed:  # the inverse of a covariance matrix
        followed["VI"] = np.linalg.inv(_square(subset, np.linalg.inv(value["VI"])))
    return followed


def _length_scales(subset: ColumnSubset, value: Any) -> Any:
    if np.size(value) == 1:
        return value
    return subset.each(value)


def _length_scale_bounds(subset: ColumnSubset, value: Any) -> Any:
    if np.ndim(value) < 2 or len(value) == 1:
        return value
    return subset.each(value)


def _made_for_all_columns(subset: ColumnSubset, value: Any) -> Any:
    raise ValueError("it was made for all the columns")


def _undeclared(subset: ColumnSubset, value: Any) -> Any:
    raise ValueError(
        "it seems to hold positions of columns, but the model does not say so. Give the class the attribute "
        "column_settings, with a rule of ColumnSubset for this name, or with None if it holds something else"
    )


def _for_all(rule: Rule, names: str) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


#: These names mean the same in every library.
_OF_ANY_MODEL = {
    **_for_all(_columns, "categorical_features categorical_feature cat_features text_features"),
    **_for_all(_columns, "embedding_features ignored_features"),
    **_for_all(_each, "monotonic_cst monotone_constraints feature_types feature_weights"),
    **_for_all(_groups, "interaction_cst interaction_constraints"),
    **_for_all(_tables, "X_val eval_X"),
    "eval_set": _validation_sets,
}

#: By the name of a class, or of one of its bases.
_OF_CLASSES: dict[str, dict[str, Rule]] = {
    "OneHotEncoder": _for_all(ColumnSubset.each, "categories drop"),
    "OrdinalEncoder": {"categories": ColumnSubset.each},
    "TargetEncoder": {"categories": ColumnSubset.each},
    "KBinsDiscretizer": {"n_bins": ColumnSubset.each},
    "SplineTransformer": {"knots": ColumnSubset.table},
    "IterativeImputer": _for_all(ColumnSubset.each, "min_value max_value"),
    "CategoricalNB": {"min_categories": ColumnSubset.each},
    **{name: {"alpha": ColumnSubset.each} for name in ("MultinomialNB", "BernoulliNB", "ComplementNB")},
    **{name: {"init": ColumnSubset.table} for name in ("KMeans", "MiniBatchKMeans")},
    "GaussianMixture": {"means_init": ColumnSubset.table},
    "FactorAnalysis": {"noise_variance_init": ColumnSubset.each},
    "FeatureAgglomeration": {"connectivity": _square},
    "SparseCoder": {"dictionary": ColumnSubset.table},
    "BaseEstimator": {"metric_params": _metric_params, "coef_init": ColumnSubset.table},
    "Kernel": {"length_scale": _length_scales, "length_scale_bounds": _length_scale_bounds},
    "XGBModel": {"xgb_model": _made_for_all_columns},
    "LGBMModel": {
        **_for_all(_columns, "cat_feature cat_column categorical_column"),
        **_for_all(_each, "mc monotone_constraint feature_name max_bin_by_feature"),
        **_for_all(_each, "feature_contri feature_contrib feature_penalty fc fp"),
        **_for_all(_each, "cegb_penalty_feature_lazy cegb_penalty_feature_coupled"),
        **_for_all(_made_for_all_columns, "init_model forcedbins_filename forcedsplits_filename"),
        **_for_all(_made_for_all_columns, "fs forced_splits forced_splits_file forced_splits_filename"),
    },
    "CatBoost": {
        **_for_all(_each, "first_feature_use_penalties per_object_feature_penalties"),
        **_for_all(_made_for_all_columns, "init_model per_float_feature_quantization"),
    },
    "SubsetSearch": _for_all(ColumnSubset.columns, "required excluded") | {"costs": ColumnSubset.each},
    "PeakFilter": {"reference": ColumnSubset.each},
}


def class_names(model: Any) -> list[str]:
    return [kind.__name__ for kind in type(model).__mro__]


def rule_for(model: Any, name: str, value: Any) -> Rule | None:
    """How a setting or a fit argument follows its columns; None if it does not refer to any."""
    if value is None:
        return None
    for kind in type(model).__mro__:
        rules: Mapping[str, Rule | None] = vars(kind).get("column_settings", {})
        if name not in rules:
            rules = _OF_CLASSES.get(kind.__name__, {})
        if name in rules:
            return rules[name]
    if name in _OF_ANY_MODEL:
        return _OF_ANY_MODEL[name]
    is_known = type(model).__module__.startswith(("sklearn.", "deap_fs."))
    if not is_known and _ABOUT_COLUMNS.search(name) and _holds_positions(value):
        return _undeclared
    return None


def _holds_positions(value: Any) -> bool:
    """Names need no such care: with one that a subset lacks, the fit fails."""
    if isinstance(value, np.ndarray):
        return value.ndim == 1 and value.size > 0 and value.dtype.kind in "biu"
    if isinstance(value, list | tuple | set | range):
        return len(value) > 0 and all(isinstance(each, Integral) for each in value)
    return isinstance(value, slice)
