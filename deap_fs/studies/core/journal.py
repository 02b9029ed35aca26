"""A study's finished jobs on disk, so that a study that was killed runs only the others."""

import json
import re
import uuid
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from deap_fs._utils.files import atomic_write
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.naming import NAME_WITH_CHECKSUM
from deap_fs._utils.typing import PathLike
from deap_fs.evolution.adoption import changes_between
from deap_fs.studies.core.jobs import Job, R
from deap_fs.tracking.checkpoint import tolerance_of
from deap_fs.tracking.defaults import (
    DEFAULTS_OF_FORMAT_1,
    defaults_behind,
    is_changed_default,
    owner_of,
    refuse_changes,
)
from deap_fs.tracking.search_log import SearchLog

FORMAT = 4


class Journal:
    """A folder with `study.json`, and a JSON file for each job.

    Attributes
    ----------
    key : str
        Names the study's runs in MLflow, so that it goes on with them.
    settings : dict
        Those of the study, with the stored value wherever a default has since changed.
    changed_defaults : dict
        Those changes, by the names of their class and parameter.
    """

    def __init__(self, folder: PathLike, settings: dict[str, Any]) -> None:
        self.folder = Path(folder)
        self.tolerance = tolerance_of(folder)
        header = self.header(folder)
        if header is None:
            header = {"format": FORMAT, "key": uuid.uuid4().hex, "settings": settings}
            header["defaults"] = defaults_behind(settings)
            self._write("study", header)
        self.key: str = header["key"]

        stored = header["settings"]
        earlier = header.get("defaults", DEFAULTS_OF_FORMAT_1)
        changes = changes_between(stored, settings)
        refuse_changes(
            self.folder, [each for each in changes if not is_changed_default(each, stored, earlier)]
        )
        self.settings = settings | {change.name: change.stored for change in changes}
        self.changed_defaults = {owner_of(change.name, stored): change for change in changes}

        # A model or a strategy that joins the study is held to its settings from now on.
        added = {name: value for name, value in settings.items() if "." in name and name not in stored}
        if added:
            self._write("study", header | {"settings": stored | added})
        self._checksums: dict[str, set[str]] = {}
        for name, checksum in NAME_WITH_CHECKSUM.findall(json.dumps(stored)):
            self._checksums.setdefault(name, set()).add(checksum)

    @staticmethod
    def header(folder: PathLike) -> dict[str, Any] | None:
        header = _read(Path(folder, "study.json"))
        if header is not None and header.get("format") not in range(1, FORMAT + 1):
            raise ValueError(f"{Path(folder)} is not the checkpoint of a study, or needs a later deap_fs.")
        return header

    @staticmethod
    def stored_settings(folder: PathLike | None) -> dict[str, Any] | None:
        """The settings of the study that is being resumed, or None for a new study."""
        if folder is None:
            return None
        header = Journal.header(folder)
        return header and dict(header["settings"])

    def key_of(self, job: Job[Any]) -> str:
        """The name of the job's file."""
        if self._checksums:
            for spelling in product(*map(self._spellings, job.labels.values())):
                key = _key(dict(zip(job.labels, spelling, strict=True)))
                if (self.folder / f"{key}.json").exists():
                    return key
        return _key(job.labels)

    def _spellings(self, label: Any) -> Iterator[Any]:
        """The label, and the forms with a function's checksum that it may have in a journal of format 1."""
        yield label
        if isinstance(label, str):
            # `sweep` numbers the functions that have the same name.
            parts = re.split(r"([\w.<>]+)", re.sub(r" #\d+$", "", label))
            choices = ([part, *(part + each for each in self._checksums.get(part, ()))] for part in parts)
            yield from map("".join, product(*choices))

    def read(self, job: Job[R]) -> R | None:
        """The stored result of the job, if there is one."""
        stored = _read(self.folder / f"{self.key_of(job)}.json")
        if stored is None:
            return None
        rows = job.rows_fingerprint()
        if stored.pop("rows", rows) != rows:
            raise ValueError(
                f"The checkpoint {self.folder} is of other data or settings: "
                f"the fit {job.labels} had other training or test rows."
            )
        search_logs = [SearchLog(**each) for each in stored.pop("transcripts")]
        return replace(job.new_result(), **stored, search_logs=search_logs)

    def write(self, job: Job[R], result: R) -> None:
        content = dict(vars(result))
        content["transcripts"] = list(map(vars, content.pop("search_logs")))
        content["rows"] = job.rows_fingerprint()
        self._write(self.key_of(job), content)

    def _write(self, name: str, content: dict[str, Any]) -> None:
        with atomic_write(self.folder / f"{name}.json") as file:
            file.write(json.dumps(content).encode())


def _key(labels: dict[str, Any]) -> str:
    return fingerprint(np.array([repr(labels)]))


def _read(path: Path) -> dict[str, Any] | None:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is cut short or damaged ({error}). Delete it to do that work again."
        ) from error
