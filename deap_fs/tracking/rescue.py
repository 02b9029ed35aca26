"""Keeps on disk a run that its store has missed, and says so."""

import tempfile
import time
import warnings
from pathlib import Path

from deap_fs.tracking.destination import without_password
from deap_fs.tracking.formats import write_files
from deap_fs.tracking.record import RunRecord

REFRESH_SECONDS = 30


class TrackingWarning(UserWarning):
    """MLflow did not get all of a run. The search is not affected."""


class Rescue:
    """Saves runs in folders under `root`. It works in the caller's thread, where warnings belong."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: dict[RunRecord, Path] = {}
        self._saved_lengths: dict[RunRecord, int] = {}
        self._saved_at = 0.0

    def keep(self, record: RunRecord) -> None:
        """Save `record` if it is in trouble, and warn the first time."""
        if record.trouble is None or self._saved_lengths.get(record) == record.length:
            return
        if record in self._folders:
            if record.status or time.monotonic() - self._saved_at > REFRESH_SECONDS:
                self._save(record)
            return
        self._folders[record] = self._new_folder()
        self._save(record)
        message = (
            f"Could not log to MLflow at {record.destination.uri} ({record.trouble}). The search is not "
            f"affected; its history and best genome are kept in {self._folders[record]}"
        )
        warnings.warn(without_password(message), TrackingWarning, stacklevel=3)

    def _new_folder(self) -> Path:
        prefix = time.strftime("%Y%m%d-%H%M%S-")
        try:
            self._root.mkdir(parents=True, exist_ok=True)
            return Path(tempfile.mkdtemp(prefix=prefix, dir=self._root))
        except OSError:  # a folder that cannot be written may be the very reason that the store failed
            return Path(tempfile.mkdtemp(prefix=f"deap_fs-{prefix}"))

    def _save(self, record: RunRecord) -> None:
        self._saved_at, self._saved_lengths[record] = time.monotonic(), record.length
        write_files(self._folders[record], record.files())
