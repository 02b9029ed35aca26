"""Sends the runs of a local backup to a store."""

import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from deap_fs.tracking.mlflow.backup_format import (
    MANIFEST,
    RunHeader,
    SavedRun,
    add_receipt,
    read_backup,
    receipts,
)
from deap_fs.tracking.mlflow.delivery import model_uri
from deap_fs.tracking.mlflow.destination import (
    Destination,
    absolute_uri,
    configured_experiment,
    configured_uri,
    default_experiment,
    without_password,
)
from deap_fs.tracking.mlflow.entries import End
from deap_fs.tracking.mlflow.outbox import Outbox
from deap_fs.tracking.mlflow.plain_backups import is_plain_backup, read_plain_backup, with_parents
from deap_fs.tracking.mlflow.sender import BackgroundSender


@dataclass(frozen=True)
class Upload:
    """What became of one folder. Its store is named without a password."""

    folder: Path
    uri: str | None = None
    run_id: str | None = None
    was_sent_before: bool = False
    error: str | None = None
    #: The URIs of the models that were sent now.
    models: tuple[str, ...] = ()


def upload_backups(root: Path, tracking_uri: str | None, experiment: str | None) -> list[Upload]:
    """Send the run in `root`, or all the runs in its folders. The store gets only what it lacks."""
    chosen_uri = tracking_uri or os.environ.get("MLFLOW_TRACKING_URI")
    outboxes = _Outboxes(absolute_uri(chosen_uri) if chosen_uri else None, experiment)
    runs, uploads = _read_all(root)
    pending: dict[Path, Outbox] = {}
    for run in runs:
        if earlier := _earlier_upload(run.folder, outboxes.chosen_uri):
            uploads.append(earlier)
        else:
            pending[run.folder] = outboxes.filled(run)

    sender = BackgroundSender()
    for outbox in pending.values():
        sender.send(outbox)
    sender.wait(list(pending.values()))
    return uploads + [_conclude(folder, outbox) for folder, outbox in pending.items()]


def _read_all(root: Path) -> tuple[list[SavedRun], list[Upload]]:
    """The runs, oldest first, and the folders that are damaged."""
    folders = [root] if _is_backup(root) else sorted(filter(_is_backup, root.iterdir()))
    runs = []
    plain_runs = []
    damaged = []
    for folder in folders:
        try:
            receipts(folder)
            if (folder / MANIFEST).exists():
                runs.append(read_backup(folder))
            else:
                plain_runs.append(read_plain_backup(folder))
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            damaged.append(Upload(folder, error=f"the folder cannot be read: {error!r}"))
    return sorted(runs + with_parents(plain_runs), key=lambda run: run.header.start.time), damaged


def _is_backup(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or is_plain_backup(folder)


def _earlier_upload(folder: Path, chosen_uri: str | None) -> Upload | None:
    for uri, run_id in receipts(folder).items():
        if chosen_uri is None or uri == without_password(chosen_uri):
            return Upload(folder, uri, run_id, was_sent_before=True)
    return None


def _conclude(folder: Path, outbox: Outbox) -> Upload:
    uri = without_password(outbox.destination.uri)
    if outbox.has_unsent or outbox.run_id is None:
        return Upload(folder, uri, outbox.run_id, error=without_password(str(outbox.trouble)))
    with contextlib.suppress(OSError):  # without a receipt, the next upload finds the run by its key
        add_receipt(folder, uri, outbox.run_id)
    return Upload(folder, uri, outbox.run_id, models=tuple(map(model_uri, outbox.model_ids.values())))


class _Outboxes:
    """One outbox for each run, which its children share as their parent."""

    def __init__(self, chosen_uri: str | None, experiment: str | None) -> None:
        self.chosen_uri = chosen_uri
        self._experiment = experiment
        self._made: dict[tuple[str, int], Outbox] = {}

    def filled(self, run: SavedRun) -> Outbox:
        outbox = self._outbox(run.header)
        outbox.start = run.header.start
        for entry in run.entries:
            outbox.put(entry)
            if isinstance(entry, End):
                outbox.status = entry.status
        return outbox

    def _outbox(self, header: RunHeader) -> Outbox:
        identity = header.start.key, header.start.time
        if identity not in self._made:
            parent = self._outbox(header.parent) if header.parent else None
            destination = self._destination(header.destination)
            self._made[identity] = Outbox(destination, header.start, parent, may_exist=True)
        return self._made[identity]

    def _destination(self, original: Destination | None) -> Destination:
        if original is None:
            destination = configured_experiment(self.chosen_uri or configured_uri())
        elif self.chosen_uri is None or without_password(self.chosen_uri) == original.uri:
            destination = replace(original, uri=self.chosen_uri or original.uri)
        else:
            destination = replace(original, uri=self.chosen_uri, experiment_id=None, is_redirected=True)
            if original.experiment == default_experiment(original.uri):
                destination = replace(destination, experiment=default_experiment(self.chosen_uri))
        if self._experiment:
            return replace(destination, experiment=self._experiment, experiment_id=None, run_id=None)
        return destination
