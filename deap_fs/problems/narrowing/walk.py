"""Goes through the parts of a model, and narrows each to the columns that it gets."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from deap_fs._utils.arrays import Array
from deap_fs._utils.frames import as_pandas
from deap_fs.problems.narrowing.inputs import Inputs, UnknownColumns
from deap_fs.problems.narrowing.parts import (
    GRIDS,
    gets_no_columns,
    grids_of,
    holds_models,
    is_members,
    is_model,
    picks_by_position,
    why_other_input,
)
from deap_fs.problems.narrowing.rules import class_names, rule_for
from deap_fs.problems.narrowing.subset import ColumnSubset


class NoColumns(ValueError):
    """A subset has none of the columns that a part of the model reads."""


class Walk:
    """One narrowing of a model. `arguments` are those of its fit, and they are narrowed along the way.

    A part that needs no change is returned itself. A `path` has the names of the pipeline steps that lead to
    a part, as in the names of the arguments.
    """

    def __init__(self, arguments: Mapping[str, Any], is_trial: bool = False) -> None:
        self._given = arguments
        self.arguments = dict(arguments)
        self._is_trial = is_trial
        #: The arguments that a pipeline passes through its own steps, and that are narrowed already.
        self._transformed: set[str] = set()

    def narrowed(self, model: Any, subset: ColumnSubset, path: str = "") -> Any:
        if not is_model(model) or "FrozenEstimator" in class_names(model):
            return model
        if isinstance(model, Pipeline):
            return self._pipeline(model, subset, path)
        if isinstance(model, ColumnTransformer):
            return self._column_transformer(model, subset, path)
        if self._is_trial and isinstance(model, FunctionTransformer):
            _check_function(model, subset)
        settings = model.get_params(deep=False)
        new = {name: self._setting(model, name, value, subset, path) for name, value in settings.items()}
        is_wrapper = any(map(holds_models, settings.values()))
        self._narrow_arguments(model, subset, path, is_wrapper)
        narrowed = _with(model, new)
        if "SMOTENC" in class_names(model):
            return _smote_for(narrowed, subset)
        return narrowed

    def _setting(self, model: Any, name: str, value: Any, subset: ColumnSubset, path: str) -> Any:
        if rule := rule_for(model, name, value):
            return _followed(rule, model, name, value, subset)
        if name in GRIDS and hasattr(model, "estimator"):
            return self._grid(model.estimator, value, subset)
        is_declared = name in getattr(model, "column_settings", ())
        if is_declared or not holds_models(value) or gets_no_columns(model, name):
            return value
        if reason := why_other_input(model, name):
            subset = ColumnSubset(partial(_unknown, reason))
        if is_members(value):
            return self._members(value, subset, path)
        return self._held(value, subset, path)

    def _held(self, value: Any, subset: ColumnSubset, path: str) -> Any:
        """A model, or a list or a mapping with models in it."""
        if is_model(value) or not holds_models(value):
            return self.narrowed(value, subset, path)
        if isinstance(value, dict):
            return {key: self._held(each, subset, path) for key, each in value.items()}
        return type(value)(self._held(each, subset, path) for each in value)

    def _narrow_arguments(self, model: Any, subset: ColumnSubset, path: str, is_wrapper: bool) -> None:
        if not self._given or not hasattr(model, "fit"):
            return
        parameters = signature(model.fit).parameters
        takes_any = not is_wrapper and any(each.kind == each.VAR_KEYWORD for each in parameters.values())
        for key, value in self._given.items():
            name = key.removeprefix(path)  # under metadata routing it has no path
            is_taken = name in parameters or (takes_any and "__" not in name)
            if is_taken and key not in self._transformed and (rule := rule_for(model, name, value)):
                self.arguments[key] = _followed(rule, model, name, value, subset)

    def _pipeline(self, pipeline: Any, subset: ColumnSubset, path: str) -> Any:
        for key in set(getattr(pipeline, "transform_input", None) or ()) & self._given.keys():
            if key not in self._transformed:
                rule = rule_for(pipeline, key, self._given[key]) or ColumnSubset.table
                self.arguments[key] = _followed(rule, pipeline, key, self._given[key], subset)
                self._transformed.add(key)
        steps = []
        for name, step in pipeline.steps:
            narrowed = self.narrowed(step, subset, f"{path}{name}__")
            steps.append((name, narrowed))
            if is_model(step) and not hasattr(step, "fit_resample"):  # a sampler changes only rows
                subset = ColumnSubset(partial(_behind, subset, step, narrowed))
        return _with(pipeline, {"steps": _unless_same(steps, pipeline.steps)})

    def _members(self, members: Any, subset: ColumnSubset, path: str) -> Any:
        """Those of a vote, a stack or a union. One that is left without columns is dropped."""
        narrowed = []
        for name, member in members:
            try:
                narrowed.append((name, self.narrowed(member, subset, path)))
            except NoColumns:
                narrowed.append((name, "drop"))
        if all(member == "drop" for _, member in narrowed):
            raise NoColumns("The subset has none of the columns that the members read.")
        return _unless_same(narrowed, members)

    def _column_transformer(self, model: Any, subset: ColumnSubset, path: str) -> Any:
        try:
            whole = subset._inputs.whole
        except UnknownColumns as error:
            if not all(callable(columns) for *_, columns in model.transformers):
                raise _refusal(model, "transformers", error) from error
            for _, part, _ in model.transformers:  # they find their own columns, unless these refer to any
                self.narrowed(part, subset, path)
            return model
        parts: list[tuple[str, Any, Any]] = []
        is_rest = np.ones(whole.count, dtype=bool)
        for name, part, columns in model.transformers:
            if callable(columns):
                columns = whole.remembered(columns, "columns", partial(columns, whole.X))
            positions = _followed(ColumnSubset._positions, model, f"transformers[{name!r}]", columns, subset)
            is_rest[positions] = False
            parts.append((name, self._part(part, positions, subset, path), subset.columns(columns)))
        remainder = self._part(model.remainder, np.flatnonzero(is_rest), subset, path)
        if all(part == "drop" for part in (remainder, *(part for _, part, _ in parts))):
            raise NoColumns("The subset has none of the columns that the ColumnTransformer reads.")
        # An empty part stays, since a grid may name its parameters.
        for place, (name, part, columns) in enumerate(parts):
            if part == "drop" and not np.size(columns):
                parts[place] = (name, model.transformers[place][1], [])
        if not is_rest[subset.kept].any():
            remainder = model.remainder
        new = {"transformers": parts, "remainder": remainder}
        # Otherwise a subset of one-hot columns alone would be sparse, which the next step may not take.
        if model.sparse_threshold and whole.remembered(model, "dense", partial(_is_dense, model, subset)):
            new["sparse_threshold"] = 0.0
        return _with(model, new)

    def _part(self, part: Any, positions: Array, subset: ColumnSubset, path: str) -> Any:
        """The part of a ColumnTransformer that reads these columns, or "drop" if it gets none."""
        if np.isin(positions, subset.kept).any():
            with suppress(NoColumns):
                return self.narrowed(part, ColumnSubset(partial(subset._inputs.among, positions)), path)
        return "drop"

    def _grid(self, model: Any, given: Any, subset: ColumnSubset) -> Any:
        """A grid's values are narrowed as if they were set. Each choice of steps gets a grid of its own."""
        grids = []
        is_changed = False
        for grid in grids_of(given):
            steps = {key: values for key, values in grid.items() if _lists(values, is_model)}
            for choice in ParameterGrid(steps):
                chosen = _set(model, choice)
                narrowed = self.narrowed(chosen, subset)
                own = dict(grid)
                if choice:
                    own |= {key: [narrowed.get_params()[key]] for key in choice}
                if choice and narrowed is not chosen:  # other steps may depend on the choice
                    own |= _parts_as_grid(narrowed)
                    is_changed = True
                for key in grid.keys() - steps:
                    if _lists(grid[key], _may_refer):
                        own[key] = [self._value(chosen, key, value, subset) for value in grid[key]]
                        is_changed |= any(
                            new is not old for new, old in zip(own[key], grid[key], strict=True)
                        )
                grids.append(own)
        if is_changed:
            return grids
        return given

    def _value(self, model: Any, key: str, value: Any, subset: ColumnSubset) -> Any:
        chosen = _set(model, {key: value})
        narrowed = self.narrowed(chosen, subset)
        if narrowed is chosen:
            return value
        return narrowed.get_params().get(key, value)


def _followed(rule: Any, model: Any, name: str, value: Any, subset: ColumnSubset) -> Any:
    try:
        return rule(subset, value)
    except (TypeError, ValueError) as error:
        raise _refusal(model, name, error) from error


def _refusal(model: Any, name: str, error: Exception) -> ValueError:
    return ValueError(f"{name} of {type(model).__name__} cannot follow its columns into a subset: {error}.")


def _unknown(reason: str) -> Inputs:
    raise UnknownColumns(reason)


def _behind(subset: ColumnSubset, step: Any, narrowed: Any) -> Inputs:
    return subset._inputs.behind(step, narrowed)


def _with(model: Any, settings: Mapping[str, Any]) -> Any:
    """A copy with these settings, or the model itself if it has them."""
    present = model.get_params(deep=False)
    changes = {name: value for name, value in settings.items() if value is not present[name]}
    if not changes:
        return model
    return _set(model, changes)


def _set(model: Any, settings: Mapping[str, Any]) -> Any:
    if not settings:
        return model
    model = clone(model)
    model.set_params(**{name: clone(value, safe=False) for name, value in settings.items()})
    return model


def _parts_as_grid(narrowed: Any) -> dict[str, list[Any]]:
    settings = narrowed.get_params(deep=False).items()
    return {name: [value] for name, value in settings if is_model(value) or is_members(value)}


def _unless_same(new: list[tuple[str, Any]], old: Any) -> Any:
    if all(first[1] is second[1] for first, second in zip(new, old, strict=True)):
        return old
    return new


def _lists(values: Any, test: Any) -> bool:
    """Whether some value of a grid's entry passes a test. The entry may also be a distribution."""
    return not hasattr(values, "rvs") and any(map(test, values))


def _may_refer(value: Any) -> bool:
    if isinstance(value, str):
        return any(mark in value for mark in ",:([")
    return value is not None and not np.isscalar(value)


def _is_dense(model: Any, subset: ColumnSubset) -> bool:
    try:
        return not sparse.issparse(subset._inputs.whole.transformed(model)[1])
    except UnknownColumns:  # perhaps for a column that is excluded
        return False


def _check_function(step: Any, subset: ColumnSubset) -> None:
    if step.func is None or isinstance(step.func, np.ufunc):
        return
    with suppress(UnknownColumns):
        if picks_by_position(step, subset._inputs.whole):
            cause = ValueError("it picks columns by their positions. Use a ColumnTransformer for that")
            raise _refusal(step, "func", cause)


def _smote_for(sampler: Any, subset: ColumnSubset) -> Any:
    """SMOTENC needs both kinds of column. For one kind alone, its library has other samplers."""
    from imblearn.over_sampling import SMOTE, SMOTEN

    narrow = subset._inputs.narrow
    categorical = sampler.categorical_features
    if isinstance(categorical, str):
        count = int((pd.DataFrame(as_pandas(narrow.X)).dtypes == "category").sum())
    elif np.asarray(categorical).dtype == bool:
        count = int(np.count_nonzero(categorical))
    else:
        count = len(categorical)
    if 0 < count < narrow.count:
        return sampler
    kind = SMOTEN if count else SMOTE
    return kind(
        **{name: getattr(sampler, name) for name in ("sampling_strategy", "random_state", "k_neighbors")}
    )
