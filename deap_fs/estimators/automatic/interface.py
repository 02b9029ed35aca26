"""The settings, the fitted attributes and the answers of the automatic estimators."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.frames import as_pandas, take_columns
from deap_fs._utils.naming import parameter_names
from deap_fs._utils.threads import checked_jobs
from deap_fs._utils.typing import ColumnsLike, CVLike, RandomStateLike, ScoringLike, TableLike
from deap_fs.estimators.automatic.blend import Blend
from deap_fs.estimators.automatic.check import Check, check_splits, rows_of_searches
from deap_fs.estimators.automatic.inputs import checked_columns, checked_target
from deap_fs.estimators.automatic.proposals import Proposals, Recipe
from deap_fs.estimators.automatic.search_table import SearchTable
from deap_fs.estimators.inherited_settings import InheritedSettings
from deap_fs.estimators.searching import Folder, SearchingEstimator
from deap_fs.estimators.side_by_side import threads_for
from deap_fs.estimators.subset_search import stability
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.strategies.names import StrategyChoice, as_strategy
from deap_fs.evolution.toolbox import has_foreign_code
from deap_fs.models.kernel_ridge.sampling import Sampling
from deap_fs.problems.genes import FeatureGroups, genes_of
from deap_fs.problems.subset_data import Costs, SubsetData
from deap_fs.tracking.mlflow.logger import MLflowLogger
from deap_fs.validation.columns import text_labelled
from deap_fs.validation.folds import Folds
from deap_fs.validation.target import Target


class SubsetModel(SelectorMixin, SearchingEstimator, InheritedSettings):
    """A model that needs only the features that it selects."""

    __metadata_request__fit = {  # noqa: RUF012 - scikit-learn's convention
        "groups": True,
        "sample_weight": None,
        "observers": UNUSED,
        "checkpoint": UNUSED,
    }

    support_: Array
    estimator_: Any

    def __init__(
        self,
        max_features: int | None = None,
        strategy: StrategyChoice = "ga",
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        *,
        budget: int = 240,
        cv: CVLike = 5,
        scoring: ScoringLike | None = None,
        penalty: float = 0.01,
        min_features: int = 1,
        required: ColumnsLike | None = None,
        excluded: ColumnsLike | None = None,
        feature_groups: FeatureGroups | None = None,
        band_width: int | None = None,
        costs: Costs | None = None,
    ) -> None:
        self.max_features = max_features
        self.strategy = strategy
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.budget = budget
        self.cv = cv
        self.scoring = scoring
        self.penalty = penalty
        self.min_features = min_features
        self.required = required
        self.excluded = excluded
        self.feature_groups = feature_groups
        self.band_width = band_width
        self.costs = costs
        self._inherit_keywords()

    @classmethod
    def _base_settings(cls) -> list[str]:
        return parameter_names(SubsetModel)

    def _blend(self) -> Blend:
        """The unfitted final model."""
        raise NotImplementedError

    def _checked_data(self, X: TableLike, y: Any, params: dict[str, Any]) -> SubsetData:
        checked_jobs(self.n_jobs)
        columns = checked_columns(X)
        validate_data(self, text_labelled(columns.data), skip_check_array=True)
        return SubsetData(
            columns,
            checked_target(self, y, columns.rows, params),
            genes_of(columns, self.feature_groups, self.band_width),
            min_features=self.min_features,
            max_features=self.max_features,
            required=self.required,
            excluded=self.excluded,
            costs=self.costs,
            raw=columns,
        )

    def _cv_for(self, rows: int, groups: Any) -> Any:
        """A number of folds gives way to a table that has fewer rows or groups."""
        if self.cv is None:
            raise ValueError(f"{type(self).__name__} chooses on held-out rows, so cv cannot be None.")
        if isinstance(self.cv, Iterator):
            return list(self.cv)
        if not isinstance(self.cv, Integral):
            return self.cv
        if groups is not None:
            rows = len(pd.unique(np.ravel(groups)))
        return min(int(self.cv), max(rows, 2))

    def _search_count(self, X: TableLike, y: Any, groups: Any) -> int:
        """How many searches a fit of this table runs, for a progress bar."""
        rows = len(y)
        folds = Folds(self._cv_for(rows, groups), X, Target.of(self, y, rows), groups, 0)
        sampling = Sampling.of(rows)
        return len(rows_of_searches(check_splits(folds, sampling), sampling))

    def _thread_count(self, table: SearchTable, observers: list[Observer], checkpoint: Folder) -> int:
        """How many searches run at once. A user's code need not be safe in threads."""
        if checkpoint is not None or has_foreign_code(as_strategy(self.strategy)):
            return 1
        return threads_for(self.n_jobs, table.X.size, observers)

    def _summarise(
        self, check: Check, winner: Recipe, proposals: Sequence[Proposals], observers: list[Observer]
    ) -> None:
        data = proposals[0].table.data
        supports = np.array([each.subset(winner)[data.genes] for each in proposals])
        self._is_free = np.isin(data.genes, data.space.free)
        self.method_ = winner.method
        self.frequencies_ = supports.mean(axis=0)
        self.stability_ = stability(supports[:, self._is_free])
        self.search_score_ = check.score(winner)
        self._candidates = check.summary()
        records = [{"search": number} | row for number, each in enumerate(proposals) for row in each.records]
        self._records = {name: column.to_numpy() for name, column in pd.DataFrame(records).items()}
        choice = {
            "selected": [data.columns.names[column] for column in np.flatnonzero(self.support_)],
            "method": self.method_,
            "weights": self.estimator_.weights_,
            "candidates": self._candidates,
        }
        for observer in observers:
            if isinstance(observer, MLflowLogger):
                observer.log_artifact("choice.json", choice)

    @property
    def candidates_(self) -> pd.DataFrame:
        """A row for each method and size that was checked, the best first."""
        check_is_fitted(self)
        return pd.DataFrame(self._candidates)

    @property
    def history_(self) -> pd.DataFrame:
        """A row for each generation of each search."""
        check_is_fitted(self)
        return pd.DataFrame(self._records)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def transform(self, X: TableLike) -> Data:
        """Return the selected columns of X."""
        return super().transform(text_labelled(self._full_width(X)))

    def _selected(self, X: TableLike) -> Data:
        """The selected columns, in the form that the final model was given. No other column is read."""
        check_is_fitted(self)
        X = text_labelled(self._full_width(as_pandas(X)))
        is_frame = isinstance(X, pd.DataFrame)
        checked = validate_data(
            self,
            X,
            reset=False,
            skip_check_array=is_frame,
            dtype=None,
            accept_sparse="csc",
            ensure_all_finite=False,
        )
        selected = take_columns(checked, self.support_)
        names = getattr(self.estimator_, "feature_names_in_", None)
        if names is not None:
            return selected if is_frame else pd.DataFrame(selected, columns=names)
        return selected.to_numpy() if is_frame else selected

    def predict(self, X: TableLike) -> Array:
        """Return the final model's prediction for each row."""
        selected = self._selected(X)
        return np.asarray(self.estimator_.predict(selected))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = self._blend().__sklearn_tags__().input_tags
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
