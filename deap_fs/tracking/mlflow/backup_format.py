"""The folder of one run in the local backup: its artifacts, and a manifest with everything else."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from deap_fs._utils.files import atomic_write
from deap_fs.tracking.mlflow.destination import Destination, without_password
from deap_fs.tracking.mlflow.entries import (
    Artifact,
    Dataset,
    End,
    File,
    Metrics,
    Model,
    Name,
    Params,
    Plot,
    Start,
    Value,
    now,
)
from deap_fs.tracking.mlflow.formats import as_json
from deap_fs.tracking.mlflow.outbox import Outbox
from deap_fs.tracking.mlflow.run_record import RunRecord

FORMAT = 3
MANIFEST = "deap_fs-run.json"
#: The stores that have all of the run, with its id in each.
RECEIPTS = "deap_fs-sent.json"
#: For people to read: what was added with `log_metrics`.
METRICS = "metrics.json"
#: It has a folder of files for each model, named by the model's key.
MODELS = "deap_fs-models"
_ENTRY_TYPES: dict[str, type[Value | Plot]] = {
    "params": Params,
    "metrics": Metrics,
    "name": Name,
    "dataset": Dataset,
    "plot": Plot,
    "end": End,
}
_ENTRY_NAMES = {entry_type: name for name, entry_type in _ENTRY_TYPES.items()}


@dataclass(frozen=True)
class RunHeader:
    """What it takes to find or create a run. A folder without a manifest names no destination."""

    destination: Destination | None
    start: Start
    parent: "RunHeader | None" = None


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    header: RunHeader
    entries: Sequence[Value | Artifact | Model]


def write_backup(folder: Path, record: RunRecord) -> None:
    artifacts = record.files()
    models = list(record.added_models)
    manifest = {
        "format": FORMAT,
        "saved_at": now(),
        "run": asdict(_header_of(record)),
        "artifacts": list(artifacts),
        "entries": [{"type": _ENTRY_NAMES[type(entry)], **vars(entry)} for entry in list(record.entries)],
        "models": [vars(model) | {"files": list(model.files)} for model in models],
    }
    files = {MANIFEST: json.dumps(manifest).encode()}  # first, since it alone makes the folder a whole run
    if record.added_metrics:
        files[METRICS] = as_json(record.added_metrics)
    for model in models:
        files |= {f"{MODELS}/{model.key}/{name}": content for name, content in model.files.items()}
    (folder / RECEIPTS).unlink(missing_ok=True)
    for name, content in (files | artifacts).items():
        with atomic_write(folder / name) as file:
            file.write(content)
    if record.status and record.run_id and not record.has_unsent:  # the store came back
        add_receipt(folder, record.destination.uri, record.run_id)


def read_backup(folder: Path) -> SavedRun:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format"] > FORMAT:
        raise ValueError("a later version of deap_fs wrote it")
    saved_at = manifest["saved_at"]
    entries: list[Value | Artifact | Model] = []
    for fields in manifest["entries"]:
        entries.append(_ENTRY_TYPES[fields.pop("type")](**fields))
    statuses = [entry.status for entry in entries if isinstance(entry, End)]
    if not statuses or statuses[-1] == "RUNNING":  # the process died during the search
        entries.append(End("KILLED", {}, saved_at))
    files = files_in(folder)
    entries += [file for file in files if file.name in manifest["artifacts"]]
    entries += _whole_models(manifest.get("models", []), files)
    return SavedRun(folder, _parse_header(manifest["run"], saved_at), entries)


def _whole_models(described: list[dict[str, Any]], files: list[File]) -> list[Model]:
    """A process that died while it saved a model has left only some of its files."""
    contents = {file.name: file.content for file in files}
    models = []
    for fields in described:
        paths = {name: f"{MODELS}/{fields['key']}/{name}" for name in fields["files"]}
        if contents.keys() >= set(paths.values()):
            fields["files"] = {name: contents[path] for name, path in paths.items()}
            models.append(Model(**fields))
    return models


def files_in(folder: Path) -> list[File]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [File(path.relative_to(folder).as_posix(), path.read_bytes()) for path in paths]


def receipts(folder: Path) -> dict[str, str]:
    file = folder / RECEIPTS
    if file.exists():
        return dict(json.loads(file.read_bytes()))
    return {}


def add_receipt(folder: Path, uri: str, run_id: str) -> None:
    content = as_json(receipts(folder) | {without_password(uri): run_id})
    with atomic_write(folder / RECEIPTS) as file:
        file.write(content)


def _header_of(run: Outbox) -> RunHeader:
    destination = replace(
        run.destination,
        uri=without_password(run.destination.uri),
        run_id=run.run_id or run.destination.run_id,
    )
    return RunHeader(destination, run.start, _header_of(run.parent) if run.parent else None)


def _parse_header(fields: dict[str, Any], saved_at: int) -> RunHeader:
    start = replace(Start(**fields["start"]), saved_at=saved_at)
    parent = _parse_header(fields["parent"], saved_at) if fields["parent"] else None
    return RunHeader(Destination(**fields["destination"]), start, parent)
