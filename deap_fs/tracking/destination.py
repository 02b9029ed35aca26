"""Where a run goes: its store, its experiment and its parent run."""

import os
import re
import sys
from dataclasses import dataclass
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


def sqlite_file(uri: str) -> Path | None:
    """The file of a SQLite store; None for any other kind."""
    match = _SQLITE.fullmatch(uri)
    if match and match["file"] in (None, "", ":memory:"):
        raise ValueError(f"tracking_uri={uri!r} names no file, so its runs would be lost.")
    return Path(unquote(match["file"])) if match else None


def sqlite_uri(file: Path) -> str:
    return "sqlite:///" + file.resolve().as_posix().replace("%", "%25").replace("?", "%3F")


def absolute_uri(location: str | os.PathLike[str]) -> str:
    """`location` as a URI that means the same in every working directory."""
    uri = os.fspath(location)
    if file := sqlite_file(uri):
        return sqlite_uri(file) + "".join(uri.partition("?")[1:])
    if uri == "databricks" or re.match(r"[A-Za-z][\w+.-]+:", uri):
        return uri
    path = Path(uri).expanduser()
    return sqlite_uri(path) if path.suffix in (".db", ".sqlite") else path.resolve().as_uri()


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def configured_uri() -> str:
    """The store that the user has set, or else `mlflow.db` in the working directory."""
    # Whoever has not imported MLflow has set nothing in it, and is spared the import.
    if "mlflow" in sys.modules:
        import mlflow

        if mlflow.is_tracking_uri_set():  # type: ignore[no-untyped-call]
            return absolute_uri(mlflow.get_tracking_uri())
    return absolute_uri(os.environ.get("MLFLOW_TRACKING_URI") or "mlflow.db")


def configured_experiment(uri: str) -> Destination:
    """The experiment that the user has set, which `mlflow.set_experiment` does in the environment too."""
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or DEFAULT_EXPERIMENT
    # An id means nothing in another store.
    experiment_id = os.environ.get("MLFLOW_EXPERIMENT_ID") if uri == configured_uri() else None
    return Destination(uri, name, experiment_id or None)


def under_active_run() -> Destination | None:
    """The place of a child of the run that the user has open in this thread."""
    if "mlflow" not in sys.modules:
        return None
    import mlflow

    if (run := mlflow.active_run()) is None:
        return None
    uri = absolute_uri(mlflow.get_tracking_uri())
    return Destination(uri, experiment_id=run.info.experiment_id, parent_run_id=run.info.run_id)
