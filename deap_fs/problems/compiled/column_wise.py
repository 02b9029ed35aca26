"""A ColumnTransformer whose parts treat each column alone.

It is fitted once for each fold. A subset's input is then some of the columns that it made.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC, SVR

from deap_fs._utils.arrays import Array
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.frames import take_rows
from deap_fs.problems.compiled.preprocessing import NotCompiled, require_room
from deap_fs.problems.narrowing.model import Narrowing, parts_with_positions
from deap_fs.problems.row_preprocessing import MOST_KEPT_CELLS
from deap_fs.problems.task import Task
from deap_fs.validation.columns import Columns

_ONE_TO_ONE = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, PowerTransformer, OrdinalEncoder)
#: These solve the same problem in the same way for sparse input.
_ALIKE_WHEN_SPARSE = (LogisticRegression, KNeighborsClassifier, KNeighborsRegressor, SVC, SVR)


class ColumnWise:
    """Raises `NotCompiled` unless each column of the output comes from one column of the input.

    `following` are the later steps of the pipeline, with the model.
    """

    def __init__(self, transformer: Any, following: list[Any], task: Task, usable: Array) -> None:
        if task.fold_tables is not None:
            raise NotCompiled("a ColumnTransformer stands behind a preprocessing that learns from rows")
        if sparse.issparse(task.columns.data):
            raise NotCompiled("a ColumnTransformer is given sparse X")
        for part in (transformer.remainder, *(part for _, part, _ in transformer.transformers)):
            for step in _steps(part):
                _check_step(step)
        self._takes_sparse = len(following) == 1 and type(following[0]) in _ALIKE_WHEN_SPARSE
        self._usable = np.flatnonzero(usable)
        self._X = task.columns.take(usable)
        self._transformer = Narrowing(transformer, {}, task.columns.data, task.target.y)(usable)[0]
        self._positions = parts_with_positions(self._transformer, self._X)
        #: Masks with one of these columns are left to scikit-learn.
        self.unusable = np.flatnonzero(~usable)

    def of_fold(self, task: Task, fold: int) -> tuple[Columns, Array]:
        """All the rows after a fit on the fold's training rows, and the source of each new column."""
        train = task.folds.trains[fold]
        try:
            with without_sklearn_autolog():
                fitted = clone(self._transformer).fit(take_rows(self._X, train), task.target.y[train])
                table = fitted.transform(self._X)
        except Exception as error:  # scikit-learn decides subset by subset
            raise NotCompiled(f"the ColumnTransformer fails on a fold: {error}") from error
        cells = table.shape[0] * table.shape[1]
        if len(task.folds) * cells > MOST_KEPT_CELLS:
            raise NotCompiled("the ColumnTransformer's table for each fold is too large")
        if sparse.issparse(table):
            if not self._takes_sparse:
                raise NotCompiled("the ColumnTransformer's output is sparse. Give it sparse_threshold=0")
            require_room(cells, table.size)
            table = table.toarray()
        sources = [
            _sources(part, self._usable[self._positions[name]])
            for name, part, _ in fitted.transformers_
            if name in self._positions
        ]
        if sum(map(len, sources)) != table.shape[1]:
            raise NotCompiled("an imputer drops a column that has no values")
        try:
            return Columns(table, keep_frame=False), np.concatenate(sources)
        except ValueError as error:
            raise NotCompiled(f"after the ColumnTransformer: {error}") from error


class FromSources:
    """A predictor on the new columns, which takes masks of the old ones."""

    def __init__(self, predictor: Any, sources: Array) -> None:
        self._predictor = predictor
        self._sources = sources
        self.variants = getattr(predictor, "variants", 1)

    def with_settings(self, **values: Any) -> "FromSources":
        return FromSources(self._predictor.with_settings(**values), self._sources)

    def __call__(self, masks: Array, out: Array) -> None:
        masks = masks.take(self._sources, axis=1)
        is_empty = ~masks.any(axis=1)
        masks[is_empty, 0] = True  # no kernel takes an empty mask
        self._predictor(masks, out)
        out[np.flatnonzero(is_empty) * self.variants, 0, 0] = np.nan


def _steps(part: Any) -> list[Any]:
    if type(part) is Pipeline:
        return [step for _, each in part.steps for step in _steps(each)]
    is_idle = type(part) is FunctionTransformer and part.func is None
    if part is None or isinstance(part, str) or is_idle:
        return []
    return [part]


def _check_step(step: Any) -> None:
    kind = type(step)
    if kind is OneHotEncoder:
        is_plain = step.min_frequency is None and step.max_categories is None
    elif kind is SimpleImputer:
        is_plain = not step.add_indicator
    elif kind is FunctionTransformer:
        is_plain = isinstance(step.func, np.ufunc) and step.func.signature is None
    else:
        is_plain = kind in _ONE_TO_ONE
    if not is_plain:
        raise NotCompiled(f"no kernel reproduces the step {step} of a ColumnTransformer")


def _sources(part: Any, sources: Array) -> Array:
    """Where each column that a fitted part makes comes from."""
    for step in _steps(part):
        if type(step) is OneHotEncoder:
            widths = np.array([len(categories) for categories in step.categories_])
            if step.drop_idx_ is not None:
                widths -= [place is not None for place in step.drop_idx_]
            if len(widths) != len(sources):
                raise NotCompiled("an imputer drops a column that has no values")
            sources = sources.repeat(widths)
    return sources
