"""The two kinds of fit in a subset curve: a ranking on a fold, and a model on one of its subsets."""

import pickle
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.frames import take_columns, take_rows
from deap_fs.estimators.filters.importance import count_near_top
from deap_fs.estimators.ordering import importances_of, one_each, order_of
from deap_fs.problems.genes import genes_of
from deap_fs.problems.narrowing.model import Narrowing
from deap_fs.studies.core.choices import chosen_by, has_one_subset
from deap_fs.studies.core.clock import working_time
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import search_in
from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.tracking.search_log import SearchLogger
from deap_fs.validation.scorers import final_step


class GivenOrder(BaseEstimator):
    """A ranking that the user brought. Columns that it lacks come last."""

    def __init__(self, columns: Array) -> None:
        self.columns = columns

    def fit(self, X: Data, y: Any = None) -> Self:
        self.ranking_ = np.full(X.shape[1], X.shape[1])
        self.ranking_[self.columns] = np.arange(1, len(self.columns) + 1)
        return self


@dataclass(frozen=True)
class RankingJob(FitJob):
    """Its result has a subset for each of the `steps`; or, if the measure "single" is set, only its own."""

    steps: tuple[float, ...] = ()
    by_threshold: bool = False

    def examine(self, model: Any, data: StudyData, result: FitResult) -> None:
        last = final_step(model)
        count = data.columns.count
        order = order_of(model, count)
        front = getattr(last, "front_", None)
        if order is not None:
            subsets = [order[:size] for size in self._sizes(model, count)]
        elif front is not None:
            one_each(last.support_, model, count)
            masks = front.masks[:, genes_of(data.columns, last.feature_groups, last.band_width)]
            # The best that is no larger; a front need not have every size.
            places = (front.sizes.searchsorted(self._sizes(model, count), "right") - 1).clip(0)
            subsets = [np.flatnonzero(mask) for mask in masks[places]]
        elif has_one_subset(last):
            shown, (chosen,) = chosen_by(model, data.columns.names)  # a filter may have come first
            subsets = [data.columns.positions("The subset", [shown[column] for column in chosen])]
            result.measures["single"] = 1
        else:
            raise ValueError(f"{type(last).__name__} neither ranks nor selects features.")
        result.subsets = [np.sort(subset).tolist() for subset in subsets]
        if search_in(model)[1] is not None:
            result.measures["held_out_score"] = self._own_score(model, data)

    def score(self, data: StudyData, result: FitResult) -> float:
        return result.measures.get("held_out_score", np.nan)

    def _own_score(self, model: Any, data: StudyData) -> float:
        """That of a selector's own model, for its run in MLflow. It is NaN if that cannot be scored."""
        answer = FitResult()
        with suppress(AttributeError, ValueError):
            super().examine(model, data, answer)
        return super().score(data, answer)

    def _sizes(self, model: Any, count: int) -> list[int]:
        if not self.by_threshold:
            return list(map(int, self.steps))
        importances = importances_of(model, count)
        if importances is None or not importances.max() >= 0:
            raise ValueError(f"thresholds need importances, which {type(final_step(model)).__name__} lacks.")
        return [count_near_top(importances, step) for step in self.steps]


@dataclass(frozen=True)
class SubsetJob(FitJob):
    columns: tuple[int, ...] = ()
    #: scikit-learn checks an array much sooner than a frame, and that would count as training time.
    as_numbers: bool = False

    def recipe(self, data: StudyData) -> dict[str, Any]:
        return super().recipe(data) | {"columns": self.columns, "as_numbers": self.as_numbers}

    def run(self, data: StudyData, logger: SearchLogger) -> FitResult:
        narrowing = Narrowing(self.model, self.own_arguments(data), data.X, data.target.y)
        model, arguments = narrowing(self._mask(data))
        return FitJob.run(replace(self, model=model, fit_params=arguments), data, logger)

    def _mask(self, data: StudyData) -> Array:
        mask = np.zeros(data.columns.count, dtype=bool)
        mask[list(self.columns)] = True
        return mask

    def inputs(self, data: StudyData, rows: Array) -> Data:
        X = data.columns.numbers if self.as_numbers else data.X
        return take_rows(take_columns(X, self._mask(data)), rows)

    def examine(self, model: Any, data: StudyData, result: FitResult) -> None:
        scoring = self.own_scoring(data)
        X = self.inputs(data, self.test)
        started = working_time()
        response = scoring.respond(model, X, self.test)
        result.measures["test_seconds"] = working_time() - started
        result.measures["model_bytes"] = _bytes_of(model)
        result.response = response.astype(float).tolist()


def _bytes_of(model: Any) -> float:
    try:
        return len(pickle.dumps(model))
    except (pickle.PicklingError, AttributeError, TypeError):  # it holds a lambda, say
        return np.nan
