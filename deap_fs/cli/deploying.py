"""Logs the model of `select` or `train` as an MLflow model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from deap_fs.cli.output import printable
from deap_fs.cli.quick_start import import_skops, without_collecting
from deap_fs.cli.status import echo, stage

if TYPE_CHECKING:
    from deap_fs.tracking.mlflow.logger import MLflowLogger


def log_saved_model(log: "MLflowLogger | None", model: Any, notes: Mapping[str, Any]) -> str | None:
    """Add a `deployable` model to the command's run, and return its URI.

    There is none without tracking, or if the store has failed. The model is then kept with the run.
    """
    if log is None:
        return None
    stage("Logging the model")
    with without_collecting():
        import_skops()
        from deap_fs.deploying.packing import packed
        from deap_fs.estimators.saving import archive_of

    try:
        entry = packed(model, notes, archive_of(model, notes))
    except ValueError as error:  # it must not cost the result of the search
        echo(printable(f"The model was not logged to MLflow. {error.__cause__ or error}"), err=True)
        return None
    return log._store_model(entry)
