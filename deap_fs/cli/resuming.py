"""A `--checkpoint` folder goes on with the table and the model as they were when its work began."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from deap_fs._utils.files import atomic_write
from deap_fs._utils.plain import plain
from deap_fs.cli.models import prepared
from deap_fs.cli.reading import announced, form_of, read_table, roles_of
from deap_fs.cli.status import stage
from deap_fs.studies.core.journal import Journal
from deap_fs.tables import earlier
from deap_fs.tables.dataset import Dataset, read_dataset
from deap_fs.tables.settings import NO_ORDER
from deap_fs.tables.structure.partitions import is_nested
from deap_fs.tracking.checkpoint import settings_in
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import group_numbers

_RECORD = "reading.json"
#: The record holds only while these are given as they were.
_OPTIONS = ("group", "group_pattern", "find_groups", "order", "drop", "numeric", "categorical")


@dataclass(frozen=True)
class Reading:
    """A table, as the work in a checkpoint needs it."""

    dataset: Dataset
    #: Why scores on the folds of `dataset` may be too high, if they may.
    flaw: str | None = None
    #: The same columns with today's groups and order, if that mends the flaw.
    mended: Dataset | None = None

    @property
    def assessed(self) -> Dataset:
        """For a held-out score that does not rest on the stored work."""
        return self.mended or self.dataset

    def assessment_in(self, folder: Path | None, budget: int | str) -> Path | None:
        """A larger budget continues the search, but is another model to assess."""
        suffix = "-anew" if self.mended else ""
        return folder and folder / f"assessment-{budget}{suffix}"

    def caution(self, is_assessed_anew: bool = False) -> str | None:
        if self.flaw is None:
            return None
        effect = "These scores may therefore be far too high."
        if is_assessed_anew and self.mended:
            effect = "That flatters the search score. The held-out scores are new, and free of this fault."
        return f"{self.flaw} {effect} Give --checkpoint a new folder to start again without it."


def read_for_checkpoint(file: Path, given: dict[str, Any]) -> Reading:
    """Read `file` as the work in `--checkpoint` did. Other data is read as usual, for that work to refuse."""
    folder = given["checkpoint"]
    stored = _stored_settings(folder)
    if not stored:
        dataset = read_table(file, given)
        if folder:
            with atomic_write(folder / _RECORD) as record:
                record.write(json.dumps(_options(given) | earlier.decisions_of(dataset)).encode())
        return Reading(dataset)

    stage(f"Reading {file.name}")
    fingerprints = {settings.get("data_fingerprint") for settings in stored}
    readings = _earlier_readings(file, given, folder)
    kept = next((each for each in readings if not fingerprints.isdisjoint(_fingerprints(each))), None)
    if kept is None:
        return Reading(read_table(file, given))
    try:
        today = read_dataset(file, roles_of(given), form_of(given))
    except ValueError as stop:
        return Reading(_announced_as_kept(kept), f"Without the checkpoint, the command would stop: {stop}")
    if earlier.decisions_of(today) == earlier.decisions_of(kept):
        return Reading(announced(today))
    flaw = _flaw(kept, today)
    mended = replace(today, X=kept.X.loc[today.X.index]) if flaw else None
    return Reading(_announced_as_kept(kept), flaw, mended)


def has_steps(folder: Path | None, pipeline: Any) -> bool:
    """Whether the folder holds a search or a study with the steps of this pipeline."""
    return any(_has_steps(settings, pipeline) for settings in _stored_settings(folder))


def _has_steps(settings: dict[str, Any], pipeline: Any) -> bool:
    """The steps go by their types alone, which do not tell how neighbours are sought."""
    name, model = pipeline.steps[-1]
    algorithms = {value for key, value in settings.items() if key.endswith(f"{name}__algorithm")}
    return plain(pipeline.steps) in settings.values() and algorithms <= {getattr(model, "algorithm", None)}


def has_named_model(folder: Path | None) -> bool:
    """Whether the folder holds a search or a study of a named model, as all did before `--model auto`."""
    return any(
        each.get("problem") == "FeatureSubset" or "model.estimator" in each
        for each in _stored_settings(folder)
    )


def stored_search_rows(folder: Path | None) -> list[int | None]:
    """The sample of each search or study in the folder. None stands for all the rows."""
    return [each.get("search_rows", each.get("model.search_rows")) for each in _stored_settings(folder)]


def _stored_settings(folder: Path | None) -> list[dict[str, Any]]:
    if folder is None:
        return []
    studies = filter(None, map(Journal.header, [folder, *folder.glob("assessment-*/")]))
    return [*(study["settings"] for study in studies), *map(settings_in, folder.glob("search-0.npz"))]


def _options(given: dict[str, Any]) -> dict[str, Any]:
    return {"options": plain([given[name] for name in _OPTIONS])}


def _earlier_readings(file: Path, given: dict[str, Any], folder: Path) -> Iterator[Dataset]:
    roles = roles_of(given)
    if (folder / _RECORD).exists():
        record = json.loads((folder / _RECORD).read_bytes())
        if _options(given).items() <= record.items():
            yield from earlier.as_decided(file, roles, form_of(given), record)
    elif (roles.order or NO_ORDER).lower() == NO_ORDER:
        yield from earlier.as_first_released(file, roles, form_of(given))
    else:
        raise ValueError(f"The checkpoint {folder} was made without --order. Use a new checkpoint.")


def _fingerprints(dataset: Dataset) -> Iterator[str]:
    """As a study, a search for a subset and a search for weights would store it."""
    columns = Columns(dataset.X)
    y = dataset.targets.to_numpy()
    yield columns.fingerprint(y, group_numbers(dataset.groups, len(y)))
    yield columns.fingerprint(y)
    yield Columns(prepared("passthrough", dataset, scaled=False).fit_transform(dataset.X)).fingerprint(y)


def _flaw(kept: Dataset, today: Dataset) -> str | None:
    if today.ordered and not kept.ordered:
        return "The checkpoint's folds ignore the order of time, although neighbours in time are alike."
    if today.groups is None:
        return None
    groups = np.arange(len(kept.y)) if kept.groups is None else kept.groups.sort_index().to_numpy()
    if is_nested(today.groups.sort_index().to_numpy(), groups):
        return None
    return "The checkpoint's folds divide rows that belong together, such as replicates."


def _announced_as_kept(dataset: Dataset) -> Dataset:
    note = "Kept the checkpoint's columns, groups and order of rows. A new folder would get others."
    return announced(replace(dataset, notes=(*dataset.notes, note)))
