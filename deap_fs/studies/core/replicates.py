"""Keeps replicates together in every split that a model of many parts makes inside its own fit."""

from typing import Any

from deap_fs._utils.arrays import Array, Data
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.validation.folds import Folds
from deap_fs.validation.model_parts import parts_of, splits_by_group, stacks_on_all_rows
from deap_fs.validation.target import Target


def keep_groups_whole(model: Any, X: Data, y: Array, groups: Array, seed: int) -> None:
    """Give each stack in `model` folds of whole groups, or its weights would be learnt on replicates."""
    for part in parts_of(model):
        if isinstance(part, SubsetSearch) and hasattr(part.cv, "split") and not splits_by_group(part):
            raise ValueError(f"cv={part.cv!r} ignores groups. Use a number of folds, or GroupKFold.")
    for stack in stacks_on_all_rows(model):
        if stack.cv != "prefit":
            cv = 5 if stack.cv is None else stack.cv
            stack.cv = list(Folds(cv, X, Target.of(stack, y, len(y)), groups, seed))
