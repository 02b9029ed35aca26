"""The data of a study of estimators."""

from dataclasses import replace
from typing import Any

from sklearn.base import is_classifier

from deap_fs._utils.arrays import Array, Data
from deap_fs.studies.core.design import search_in
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds, group_numbers
from deap_fs.validation.ordered_folds import are_forward
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target


class StudyData:
    """The data of a study, and how its fits are scored. Each worker gets it once."""

    def __init__(self, model: Any, X: Data, y: Any, groups: Any, scoring: Any) -> None:
        self.columns = columns = Columns(X)
        self.model, self.X = model, columns.data
        self.target = Target.of(model, y, columns.rows)
        self.groups = group_numbers(groups, columns.rows)
        self.fingerprint = columns.fingerprint(self.target.y, self.groups)
        self.pools_few_groups = True
        own = getattr(search_in(model)[1], "scoring", None)
        self.scoring = scoring or own or ("accuracy" if is_classifier(model) else "r2")

    def folds(self, cv: Any, seed: int, order: Array | None = None) -> Folds:
        if cv is None:
            raise ValueError("cv=None holds no rows out.")
        folds = Folds(cv, self.X, self.shuffled(order), self.groups, seed)
        folds.ordered = are_forward(folds)
        folds.pools_few_groups = self.pools_few_groups
        return folds

    def scoring_on(self, folds: Folds | None, order: Array | None = None) -> Scoring:
        return Scoring(self.model, self.scoring, self.shuffled(order), folds)

    def shuffled(self, order: Array | None) -> Target:
        target = self.target
        if order is None:
            return target
        return replace(
            target, y=target.y[order], values=None if target.values is None else target.values[order]
        )
