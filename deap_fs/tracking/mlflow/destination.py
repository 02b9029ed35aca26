"""Where a run goes: its store, its experiment and its parent run."""

import multiprocessing
import os
import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

DEFAULT_EXPERIMENT = "deap_fs"
_SQLITE = re.compile(r"sqlite(?:\+\w+)?://(?:/(?P<file>[^?]*))?(?P<query>\?.*)?")


@dataclass(frozen=True)
class Destination:
    """A store and an experiment in it, by id if there is one and else by name."""

    uri: str
    experiment: str = DEFAULT_EXPERIMENT
    experiment_id: str | None = None
    parent_run_id: str | None = None
    #: A run that exists already, and is logged to in place of a new one.
    run_id: str | None = None
    #: Whether the ids of runs come from another address, which may or may not be the same store.
    is_redirected: bool = False
    #: Whether `run_id` is a run of the user's, which gets our models and is otherwise left as it is.
    is_borrowed: bool = False


def is_databricks(uri: str) -> bool:
    return uri.partition(":")[0] == "databricks"


def default_experiment(uri: str) -> str:
    """On Databricks, an experiment's name is a path in the workspace."""
    if is_databricks(uri):
        return f"/Shared/{DEFAULT_EXPERIMENT}"
    return DEFAULT_EXPERIMENT


def has_file_store(folder: Path) -> bool:
    """Whether `mlruns` in `folder` is a store of its own, as MLflow made them before it chose SQLite."""
    return any(folder.glob("mlruns/[0-9]*/meta.yaml"))


def sqlite_file(uri: str) -> Path | None:
    """The file of a SQLite store; None for any other kind."""
    match = _SQLITE.fullmatch(uri)
    if match and match["file"] in (None, "", ":memory:"):
        raise ValueError(f"tracking_uri={uri!r} names no file, so its runs would be lost.")
    if match:
        return Path(unquote(match["file"]))
    return None


def sqlite_uri(file: Path) -> str:
    return "sqlite:///" + file.resolve().as_posix().replace("%", "%25").replace("?", "%3F")


def absolute_uri(location: str | os.PathLike[str]) -> str:
    """`location` as a URI that means the same in every working directory."""
    uri = os.fspath(location)
    if file := sqlite_file(uri):
        return sqlite_uri(file) + "".join(uri.partition("?")[1:])
    if is_databricks(uri) or re.match(r"[A-Za-z][\w+.-]+:", uri):
        return uri
    path = Path(uri).expanduser()
    if path.suffix in (".db", ".sqlite"):
        return sqlite_uri(path)
    return path.resolve().as_uri()


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def configured_uri() -> str:
    """The store that the user has set, or else `mlflow.db` in the working directory."""
    # Whoever has not imported MLflow has set nothing in it, and is spared the import.
    if "mlflow" in sys.modules:
        import mlflow

        if mlflow.is_tracking_uri_set():  # type: ignore[no-untyped-call]
            return absolute_uri(mlflow.get_tracking_uri())
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        return absolute_uri(uri)
    # MLflow prefers an old `mlruns` store, but opens it only with this permission.
    allows_file_store = os.environ.get("MLFLOW_ALLOW_FILE_STORE", "").lower() in ("true", "1")
    if allows_file_store and has_file_store(Path()):
        return absolute_uri("mlruns")
    return absolute_uri("mlflow.db")


def configured_experiment(uri: str) -> Destination:
    """The experiment that the user has set, which `mlflow.set_experiment` does in the environment too."""
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or default_experiment(uri)
    if uri != configured_uri():  # an id means nothing in another store
        return Destination(uri, name)
    return Destination(uri, name, os.environ.get("MLFLOW_EXPERIMENT_ID") or None)


def in_assigned_run(destination: Destination) -> Destination:
    """`destination`, within the run that `MLFLOW_RUN_ID` names, as it does under `mlflow run`."""
    if destination.parent_run_id or "MLFLOW_RUN_ID" not in os.environ or destination.uri != configured_uri():
        return destination
    if multiprocessing.parent_process():  # every worker has inherited the variable
        return replace(destination, parent_run_id=os.environ.get("MLFLOW_RUN_ID") or None)
    # As in `mlflow.start_run`, the first run uses the variable up.
    return replace(destination, run_id=os.environ.pop("MLFLOW_RUN_ID", None) or None)


def under_active_run() -> Destination | None:
    """The place of a child of the run that the user has open in this thread."""
    if "mlflow" not in sys.modules:
        return None
    import mlflow

    run = mlflow.active_run()
    if run is None:
        return None
    uri = absolute_uri(mlflow.get_tracking_uri())
    return Destination(uri, experiment_id=run.info.experiment_id, parent_run_id=run.info.run_id)
