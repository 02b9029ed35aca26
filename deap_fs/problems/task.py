"""Everything that a backend needs in order to score a subset."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from deap_fs._utils.arrays import Array
from deap_fs._utils.frames import is_frame, take_rows
from deap_fs.problems.narrowing.model import Narrowing
from deap_fs.problems.row_preprocessing import FoldTables, RowPreprocessing
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target


@dataclass(frozen=True)
class Task:
    estimator: Any
    #: The features, after the preprocessing if there is one.
    columns: Columns
    target: Target
    folds: Folds
    scoring: Scoring
    fit_params: dict[str, Any]
    preprocessing: RowPreprocessing | None = None
    #: What the folds use in place of `columns`, if the preprocessing learns from rows.
    fold_tables: FoldTables | None = None

    @cached_property
    def narrowing(self) -> Narrowing:
        """Gives the estimator and the arguments of its fit for a mask."""
        return Narrowing(self.estimator, self.fit_params, self.columns.data, self.target.y)

    def behind(self, preprocessing: RowPreprocessing | None) -> Self:
        """The task on the rows that `preprocessing` makes."""
        if preprocessing is None:
            return self
        tables = None
        if preprocessing.learns:
            tables = FoldTables(preprocessing, self.folds)
        return replace(self, columns=preprocessing.columns, preprocessing=preprocessing, fold_tables=tables)

    def of_fold(self, fold: int) -> Self:
        """One fold alone, on its own table. Its scoring tells what to predict, and cannot score that."""
        assert self.fold_tables is not None
        return replace(self, columns=self.fold_tables[fold], folds=self.folds.only(fold), fold_tables=None)

    def on_used_rows(self) -> Self:
        """The task without the rows that no fold uses, which a kernel would still have to step over."""
        rows = self.folds.used_rows()
        columns = Columns(take_rows(self.columns.data, rows))
        columns.names = self.columns.names
        target = self.target.take(rows)
        folds = self.folds.among(rows)
        tables = None
        if self.preprocessing is not None and self.preprocessing.learns:
            tables = FoldTables(self.preprocessing, self.folds, rows)
        return replace(
            self,
            fold_tables=tables,
            columns=columns,
            target=target,
            folds=folds,
            scoring=self.scoring.with_folds(folds, target, self.scoring.pooled),
            fit_params=take_params(self.fit_params, rows, self.columns.rows),
        )


def take_params(params: dict[str, Any], rows: Array, total: int) -> dict[str, Any]:
    """`params` with those that have a value for each row cut to `rows`."""
    return {name: _cut(value, rows, total) for name, value in params.items()}


def _cut(value: Any, rows: Array, total: int) -> Any:
    if isinstance(value, list | tuple) and len(value) == total:
        return np.asarray(value)[rows]
    if getattr(value, "shape", ())[:1] != (total,):
        return value
    if is_frame(value) or sparse.issparse(value):
        return take_rows(value, rows)
    return np.asarray(value)[rows]
