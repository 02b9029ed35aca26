"""The data of a study of estimators."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from deap_fs._utils.arrays import Array
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.plain import plain
from deap_fs.studies.core.design import search_in
from deap_fs.tracking.fit_log import DataReference
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds, group_numbers
from deap_fs.validation.scorers import delegated_scoring, final_step
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target

RMSE = "neg_root_mean_squared_error"


class StudyData:
    """The data of a study, and how its fits are scored. Each worker gets it once."""

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any,
        groups: Any,
        scoring: Any,
        sample_weight: Any = None,
        fit_params: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.columns = Columns(X)
        self.X = self.columns.data
        self.target = Target.of(model, y, self.columns.rows, sample_weight)
        self.groups = group_numbers(groups, self.columns.rows)
        self.fingerprint = self.columns.fingerprint(self.target.y, self.groups, self.target.weights)
        #: More arguments for each fit of a model that searches.
        self.fit_params = dict(fit_params or {})
        #: The same by the name of the model, in a study of several.
        self.fit_params_by_model: dict[str, Mapping[str, Any]] = {}
        self.pools_few_groups = True
        #: Whether a score that is an RMSE is taken over all the folds' rows together, as every other RMSE is.
        self.pools_rmse = False
        self.scoring = scoring or getattr(search_in(model)[1], "scoring", None)
        if self.scoring is None:
            self.scoring = usual_scoring(model, self.target.y)

    @property
    def reference(self) -> DataReference:
        return DataReference(self.fingerprint, rows=self.columns.rows, features=self.columns.count)

    def folds(self, cv: Any, seed: int, order: Array | None = None) -> Folds:
        if cv is None:
            raise ValueError("cv=None holds no rows out.")
        folds = Folds(cv, self.X, self.shuffled(order), self.groups, seed)
        folds.pools_few_groups = self.pools_few_groups
        return folds

    def scoring_on(self, folds: Folds | None, order: Array | None = None) -> Scoring:
        return Scoring(self.model, self.scoring, self.shuffled(order), folds)

    def overall(self, scoring: Scoring) -> Scoring:
        """What gives the one score of all the folds."""
        if self.pools_rmse and scoring.name == RMSE and scoring.folds is not None:
            return scoring.with_folds(scoring.folds, pooled=True)
        return scoring

    def shuffled(self, order: Array | None) -> Target:
        """The target and its weights, with their rows in this `order` if there is one."""
        if order is None:
            return self.target
        return self.target.take(order)

    def settings(self) -> dict[str, Any]:
        """What a checkpoint must match."""
        settings = {"data_fingerprint": self.fingerprint, "scorer": plain(self.scoring)}
        if arguments := self.fit_params or self.fit_params_by_model:
            # It is part of the data, since a setting that a journal lacks may be taken for a new default.
            text = np.array([self.fingerprint, str(plain(arguments))])
            settings["data_fingerprint"] = fingerprint(text)
        return settings


def usual_scoring(model: Any, y: Array) -> str | None:
    """None stands for the model's own `score`, as of a clusterer or a survival model."""
    kind = get_tags(model).estimator_type
    if y.dtype.names is not None or kind not in ("classifier", "regressor", None):
        return None
    if kind == "classifier":
        return "accuracy"
    # Two columns may be an event and its time, of which the model predicts neither.
    predictor = getattr(final_step(model), "_model", model)
    has_own_score = hasattr(predictor, "score") and delegated_scoring(predictor) is None
    if y.ndim == 2 and has_own_score and not get_tags(predictor).target_tags.multi_output:
        return None
    return "r2"
