"""Studies back from MLflow."""

from typing import Any

from deap_fs._utils.typing import PathLike
from deap_fs.studies.assessment.result import Assessment
from deap_fs.studies.benchmark.result import Benchmark
from deap_fs.studies.comparison.result import Comparison
from deap_fs.studies.core.study import STORED, Study, from_json
from deap_fs.studies.model_comparison.result import ModelComparison
from deap_fs.studies.subset_curve.result import SubsetCurve
from deap_fs.studies.sweep.problem_result import ProblemSweep
from deap_fs.studies.sweep.result import Sweep
from deap_fs.tracking.mlflow.reading import read_artifact


def load_study(run_id: str, tracking_uri: PathLike | None = None) -> Any:
    """The study, of whatever kind, that was logged as this parent run.

    Parameters
    ----------
    run_id : str
        The `run_id` of the study.
    tracking_uri : str or path, optional
        The MLflow store. By default it is the one to which studies log.

    Returns
    -------
    Assessment, Benchmark, Comparison, ModelComparison, SubsetCurve or Sweep
        The study with its tables and facts, and so with its summary, pictures and report.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> study = fs.compare_models({"bayes": GaussianNB()}, X, y, cv=2)
    >>> fs.load_study(study.run_id).table.equals(study.table)
    True
    """
    kinds: list[type[Study]] = [
        Assessment,
        Benchmark,
        Comparison,
        ModelComparison,
        ProblemSweep,
        SubsetCurve,
        Sweep,
    ]
    study = from_json(read_artifact(run_id, STORED, tracking_uri), kinds)
    study.run_id = run_id
    return study
