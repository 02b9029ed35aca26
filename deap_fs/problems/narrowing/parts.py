"""The parts of a model that wraps others, and which columns reach them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingClassifier, StackingRegressor

from deap_fs.problems.narrowing.inputs import Table, column_texts
from deap_fs.problems.narrowing.rules import class_names

#: The settings under which a search of parameters has their values.
GRIDS = ("param_grid", "param_distributions")
#: These fit their estimator on columns of their own choice.
_CHOOSERS = {"RFE", "SequentialFeatureSelector", "IterativeImputer", "ClassifierChain", "RegressorChain"}
_BEHIND_OTHER_PARTS = ("final_estimator", "meta_classifier", "meta_regressor", "categorical_encoder", "steps")


def is_model(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def holds_models(value: Any) -> bool:
    """Whether it is a model, or has one at any depth of lists and mappings."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(holds_models, value))
    return is_model(value)


def is_members(value: Any) -> bool:
    """Whether it is a list of names with their models."""
    if not isinstance(value, list | tuple):
        return False
    are_pairs = all(isinstance(each, tuple | list) and len(each) == 2 for each in value)
    return are_pairs and any(is_model(member) for _, member in value)


def grids_of(given: Any) -> list[Mapping[str, Any]]:
    if isinstance(given, Mapping):
        return [given]
    return list(given)


def gets_no_columns(model: Any, name: str) -> bool:
    """Whether the part under this name works on the target, or on the predictions of other parts."""
    if isinstance(model, StackingClassifier | StackingRegressor):
        return name == "final_estimator" and not model.passthrough
    return isinstance(model, TransformedTargetRegressor) and name == "transformer"


def why_other_input(model: Any, name: str) -> str | None:
    """Why the part under this name does not get the model's own columns, if that is so."""
    is_drawn = False
    if hasattr(model, "bootstrap_features"):
        takes_all = isinstance(model.max_features, float) and model.max_features == 1
        is_drawn = model.bootstrap_features or not takes_all
    if is_drawn or name in _BEHIND_OTHER_PARTS or _CHOOSERS & set(class_names(model)):
        return f"{type(model).__name__} gives other columns than its own to its {name}"
    return None


def picks_by_position(step: Any, table: Table) -> bool:
    """Whether a step returns some of its columns as they are, and other ones if their order changes."""
    given = set(column_texts(table.X))
    picked = set(column_texts(table.transformed(step)[1]))
    if not picked < given:
        return False
    shifted = table.take(np.roll(np.arange(table.count), 1))
    return picked != set(column_texts(shifted.transformed(step)[1]))
