"""Everything that a backend needs in order to score a subset."""

from dataclasses import dataclass
from typing import Any

from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target


@dataclass(frozen=True)
class Task:
    estimator: Any
    columns: Columns
    target: Target
    folds: Folds
    scoring: Scoring
    fit_params: dict[str, Any]
