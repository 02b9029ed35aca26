"""A study's finished fits on disk, so that a study that was killed runs only the others."""

import json
import os
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from sklearn.base import clone

from deap_fs._utils.files import atomic_write
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.naming import NAME_WITH_CHECKSUM
from deap_fs._utils.plain import plain
from deap_fs.evolution.adoption import Change, changes_between, same
from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.tracking.checkpoint import tolerance_of
from deap_fs.tracking.defaults import (
    DEFAULTS_OF_FORMAT_1,
    as_argument,
    defaults_behind,
    is_changed_default,
    owner_of,
    refuse_changes,
)
from deap_fs.tracking.search_log import SearchLog

FORMAT = 2


@dataclass
class Entry:
    """What a journal holds of a fit."""

    result: FitResult
    #: The "genomes" and the "fitness" of some of generation 0, if the objective runs a user's code.
    probes: dict[str, list[Any]] | None = None


class Journal:
    """A folder with `study.json`, and a JSON file for each fit.

    Attributes
    ----------
    key : str
        Names the study's runs in MLflow, so that it goes on with them.
    settings : dict
        Those of the study, with the stored value wherever a default has since changed.
    """

    def __init__(self, folder: str | os.PathLike[str], settings: dict[str, Any]) -> None:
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
        self._changed_defaults = {owner_of(change.name, stored): change for change in changes}

        # A model or a strategy that joins the study is held to its settings from now on.
        if added := {name: value for name, value in settings.items() if "." in name and name not in stored}:
            self._write("study", header | {"settings": stored | added})
        self._checksums: dict[str, set[str]] = {}
        for name, checksum in NAME_WITH_CHECKSUM.findall(json.dumps(stored)):
            self._checksums.setdefault(name, set()).add(checksum)

    @staticmethod
    def header(folder: str | os.PathLike[str]) -> dict[str, Any] | None:
        header = _read(Path(folder, "study.json"))
        if header is not None and header.get("format") not in range(1, FORMAT + 1):
            raise ValueError(f"{Path(folder)} is not the checkpoint of a study, or needs a later deap_fs.")
        return header

    def with_stored_defaults(self, fit: FitJob) -> FitJob:
        """`fit`, with its model's parameters at the defaults that they had when the study began."""
        if not self._changed_defaults:
            return fit
        model = clone(fit.model)
        for part in (model, *model.get_params().values()):
            for (kind, parameter), change in self._changed_defaults.items():
                if type(part).__name__ == kind:
                    _set_back(part, parameter, change)
        return replace(fit, model=model)

    def key_of(self, fit: FitJob) -> str:
        """The name of the fit's file."""
        if not self._checksums:
            return fit.key
        spellings = product(*map(self._spellings, fit.labels.values()))
        keys = (replace(fit, labels=dict(zip(fit.labels, each, strict=True))).key for each in spellings)
        return next((key for key in keys if (self.folder / f"{key}.json").exists()), fit.key)

    def _spellings(self, label: Any) -> Iterator[Any]:
        """The label, and the forms with a function's checksum that it may have in a journal of format 1."""
        yield label
        if isinstance(label, str):
            # `sweep` numbers the functions that have the same name.
            parts = re.split(r"([\w.<>]+)", re.sub(r" #\d+$", "", label))
            choices = ([part, *(part + each for each in self._checksums.get(part, ()))] for part in parts)
            yield from map("".join, product(*choices))

    def read(self, fit: FitJob) -> Entry | None:
        """What is stored of the fit, if anything."""
        stored = _read(self.folder / f"{self.key_of(fit)}.json")
        if stored is None:
            return None
        rows = _rows_of(fit)
        if stored.pop("rows", rows) != rows:
            raise ValueError(
                f"The checkpoint {self.folder} is of other data or settings: "
                f"the fit {fit.labels} had other training or test rows."
            )
        probes = stored.pop("probes", None)
        transcripts = [SearchLog(**transcript) for transcript in stored.pop("transcripts")]
        return Entry(FitResult(**stored, transcripts=transcripts), probes)

    def write(self, fit: FitJob, entry: Entry) -> None:
        transcripts = [vars(each) for each in entry.result.transcripts]
        more = {"transcripts": transcripts, "rows": _rows_of(fit), "probes": entry.probes}
        self._write(self.key_of(fit), vars(entry.result) | more)

    def _write(self, name: str, content: dict[str, Any]) -> None:
        with atomic_write(self.folder / f"{name}.json") as file:
            file.write(json.dumps(content).encode())


def _set_back(part: Any, parameter: str, change: Change) -> None:
    if same(plain(getattr(part, parameter)), change.present):
        part.set_params(**{parameter: as_argument(change.stored)})


def _rows_of(fit: FitJob) -> str:
    return fingerprint(fit.train, fit.test)


def _read(path: Path) -> dict[str, Any] | None:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is cut short or damaged ({error}). Delete it to do that work again."
        ) from error
