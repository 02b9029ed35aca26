"""The options that say how a study is run."""

import os
from typing import Any, TypedDict

from deap_fs.tracking.mlflow.logger import MLflowLogger
from deap_fs.tracking.progress import SeriesBar


class Options(TypedDict, total=False):
    """How a study is run. None of it changes the table.

    Attributes
    ----------
    n_jobs : int
        Fits at once, under joblib.
    client : distributed.Client or str
        A Dask client, or a scheduler's address, instead.
    checkpoint : path
        A folder for the finished fits. Started again, the study runs only the others, and those that
        failed. It refuses other settings or another objective: see `CheckpointPath`.
    tracking : bool or MLflowLogger
        Log a parent run, and a child for each search.
    progress : bool
        Show a bar if standard error is a terminal, as by default.
    """

    n_jobs: int | None
    client: Any
    checkpoint: str | os.PathLike[str] | None
    tracking: bool | MLflowLogger | None
    progress: bool | SeriesBar
