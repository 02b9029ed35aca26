"""Studies back from MLflow."""

import os
from typing import Any

from deap_fs.studies.assessment import Assessment
from deap_fs.studies.comparison import Comparison
from deap_fs.studies.core.study import STORED, from_json
from deap_fs.studies.model_comparison import ModelComparison
from deap_fs.studies.subset_curve.result import SubsetCurve
from deap_fs.studies.sweep.run import Sweep
from deap_fs.tracking.mlflow.reading import read_artifact


def load_study(run_id: str, tracking_uri: str | os.PathLike[str] | None = None) -> Any:
    """The study, of whatever kind, that was logged as this parent run."""
    kinds = [Assessment, Comparison, ModelComparison, SubsetCurve, Sweep]
    study = from_json(read_artifact(run_id, STORED, tracking_uri), kinds)
    study.run_id = run_id
    return study
