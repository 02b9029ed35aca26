"""`log_model`, as users call it."""

import os
from collections.abc import Iterable
from pathlib import Path

from deap_fs._utils.typing import Estimator, PathLike, TableLike
from deap_fs.deploying.packing import packed
from deap_fs.estimators.saving import archive_of, load_with_notes
from deap_fs.estimators.trusted_types import Trusted
from deap_fs.tracking.mlflow.model_run import store_model


def log_model(
    model: Estimator | PathLike,
    name: str = "model",
    *,
    input_example: TableLike | None = None,
    strict_types: bool = False,
    extra_pip_requirements: Iterable[str] = (),
    trusted: Trusted = (),
    run_id: str | None = None,
    experiment: str | None = None,
    tracking_uri: PathLike | None = None,
) -> str:
    """Log a fitted model to MLflow, with a signature, an input example and its requirements.

    The model is stored as `save` writes it, without pickle. It goes to the run that you have open, or else
    to a new run. A model that was fitted on named columns needs only those that it has selected.

    Parameters
    ----------
    model : estimator, str or path
        A fitted model that `save` accepts, or the file that `save` or the command line wrote.
    name : str, default="model"
        The model's name in MLflow.
    input_example : array or DataFrame, optional
        A few rows, which are stored with the model. By default it is one row of typical values.
    strict_types : bool, default=False
        Whether the signature gives each column a type, such as `double`. MLflow then refuses a frame that
        has integers in such a column. By default the type is `any`, and the model checks the cells.
    extra_pip_requirements : iterable of str, default=()
        More lines for the model's `requirements.txt`, such as the package that holds your own classes.
    trusted : iterable of classes, functions or their full names, default=()
        As in `save`. Whoever loads the model must name them in the environment variable `DEAP_FS_TRUST`.
    run_id : str, optional
        The run that gets the model, such as the `run_id` of an `MLflowLogger`. It is not otherwise changed.
    experiment : str, optional
        The experiment of a new run. By default it is the one set in MLflow, or else "deap_fs".
    tracking_uri : str or path, optional
        By default it is the store set in MLflow, or else `mlflow.db` in the working directory.

    Returns
    -------
    str
        The model's URI, for `mlflow.pyfunc.load_model`, `mlflow.register_model` and `mlflow models serve`.

    Raises
    ------
    ValueError
        If the model cannot be saved, or gives no answer for the input example.
    ConnectionError
        If the store has not taken the model. The model is then kept for `deap-fs upload`.

    Examples
    --------
    >>> model = fs.TiedNeighborsClassifier(1).fit([[0], [1]], ["low", "high"])
    >>> fs.log_model(model).startswith("models:/")
    True
    """
    if run_id is not None and experiment is not None:
        raise ValueError("experiment has no effect with run_id, because that run has its experiment.")
    if isinstance(extra_pip_requirements, str):
        extra_pip_requirements = [extra_pip_requirements]
    if isinstance(model, str | os.PathLike):
        archive = Path(model).read_bytes()
        model, notes = load_with_notes(model, trusted)
    else:
        archive = archive_of(model, trusted=trusted)
        notes = {}
    entry = packed(
        model,
        notes,
        archive,
        name=name,
        input_example=input_example,
        strict_types=strict_types,
        extra_requirements=extra_pip_requirements,
    )
    return store_model(entry, run_id, experiment, tracking_uri)
