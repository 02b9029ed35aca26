"""The files that commands write: under names that are free, and as CSV that a spreadsheet shows as it is."""

import csv
import io
import os
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs._utils.files import atomic_write
from deap_fs.cli.given import input_files
from deap_fs.cli.output import check_output
from deap_fs.cli.quick_start import import_skops, without_collecting
from deap_fs.tables.compression import uncompressed_name

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

Columns = Iterable[tuple[str, Iterable[Any]]]


class Outputs:
    """Files that belong together, by the endings of their default names, with any name that the user gave.

    A given name must be free, or forced. Default names take a number until all are free, unless forced.
    All is checked before the work, and again by `claim` after it.
    """

    def __init__(
        self, source: Path, named: dict[str, Path | None], force: bool, *others: Path | None
    ) -> None:
        self._source = source
        self._named = named
        self._force = force
        self._stem = uncompressed_name(source).stem
        paths = self._free()
        written = [*paths, *filter(None, others)]
        if len({path.resolve() for path in written}) < len(written):
            raise ValueError("Two of the files to write have the same name.")
        for path in paths:
            folder = next(each for each in path.resolve().parents if each.exists())
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise ValueError(f"Cannot write {path} in {folder}. Name a file somewhere else.")

    def _free(self) -> list[Path]:
        for path in filter(None, self._named.values()):
            check_output(path, self._force, self._source)
        for number in count(1):
            stem = self._stem if number == 1 else f"{self._stem}-{number}"
            defaults = {ending: Path(stem + ending) for ending, path in self._named.items() if not path}
            if not any(map(self._is_taken, defaults.values())):
                break
        return [path or defaults[ending] for ending, path in self._named.items()]

    def _is_taken(self, path: Path) -> bool:
        inputs = [self._source, *input_files()]
        may_overwrite = self._force and path.is_file() and not any(map(path.samefile, inputs))
        return os.path.lexists(path) and not may_overwrite

    def claim(self) -> list[Path]:
        """The names to write now. Each is held by an empty file, against a command that runs beside this.

        Those that are still empty when the command ends are removed.
        """
        held: list[Path] = []
        if command := click.get_current_context(silent=True):
            command.call_on_close(partial(_release, held))
        while True:
            paths = self._free()
            try:
                for path in paths:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    if not (self._force or path.is_symlink()):
                        path.touch(exist_ok=False)
                        held.append(path)
            except FileExistsError:
                _release(held)
            else:
                return paths


def _release(held: list[Path]) -> None:
    while held:
        path = held.pop()
        if path.is_file() and not path.stat().st_size:
            path.unlink()


def check_csv_name(path: Path | None) -> None:
    if path and path.suffix.lower() != ".csv":
        raise ValueError(f"The table is CSV, so --output must end in .csv; got {path.name!r}.")


def as_csv(columns: Columns, shown: Callable[[str], str] = str) -> str:
    """`columns` are pairs of a heading and values. NaN is an empty cell."""
    from deap_fs.tracking.mlflow.formats import as_cell

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return _number(value)
        return shown(as_cell(str(value)))

    cells = [[cell(value) for value in (heading, *values)] for heading, values in columns]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*cells, strict=True))
    return text.getvalue()


def _number(value: float) -> str:
    if value != value:
        return ""
    return str(value).removesuffix(".0")


def reduced(dataset: "Dataset", features: Sequence[str]) -> Columns:
    """What tells the rows apart, the `features`, and the targets, in the order of the file's rows."""
    import pandas as pd

    labels = () if dataset.labels is None else dataset.labels.items()
    columns = [*labels, *dataset.X[list(features)].items(), *pd.DataFrame(dataset.targets).items()]
    return [(str(name), values.sort_index()) for name, values in columns]


def save_model(
    path: Path, model: Any, dataset: "Dataset", positive: Any = None
) -> tuple[Any, dict[str, Any]]:
    """Write the `deployable` model and its notes, and return both."""
    with without_collecting():
        import_skops()
        from deap_fs.estimators.saving import save

    model, notes = deployable(model, dataset, positive)
    save(model, path, notes=notes)
    return model, notes


def deployable(model: Any, dataset: "Dataset", positive: Any = None) -> tuple[Any, dict[str, Any]]:
    """A copy of the fitted model that answers for a frame as `predict` does for a file, and its notes.

    The notes say how the table was read, and which class is `positive`. The copy's `domain_` is of the raw
    columns, also if it is a pipeline.
    """
    from sklearn.pipeline import Pipeline

    from deap_fs.estimators.domain.region import Domain
    from deap_fs.estimators.inputs import by_name, needed_mask
    from deap_fs.tables.new_rows import description, missing_cells

    table = description(dataset)
    missing = missing_cells(table)
    domain = Domain(dataset.X, needed_mask(model), dataset.groups, missing)
    model = deepcopy(model)
    if isinstance(model, Pipeline):
        vars(model[-1]).pop("domain_", None)  # it is of the encoded columns
    if missing or table["categories"]:
        model = _reading_cells(model, missing, table["categories"])
    model = by_name(model)
    model.domain_ = domain
    notes = {"table": table, "columns": list(dataset.positions.values())}
    if positive is not None:
        notes["positive"] = str(positive)
    return model, notes


def _reading_cells(model: Any, missing: list[float | str], categories: dict[str, list[str]]) -> Any:
    """Put a step before the final models, so that cells from Python mean what they mean in a file."""
    import pandas as pd
    from sklearn.pipeline import Pipeline, make_pipeline

    from deap_fs.models.table_cells import TableCells

    if isinstance(model, Pipeline):
        pipelines = [model]
    elif hasattr(model, "estimators_"):
        pipelines = model.estimators_
    elif hasattr(model, "estimator_"):
        if not isinstance(model.estimator_, Pipeline):  # a blend reads text and missing cells by itself
            model.estimator_ = make_pipeline(model.estimator_)
        pipelines = [model.estimator_]
    else:
        model = make_pipeline(model)
        pipelines = [model]
    for pipeline in pipelines:
        columns = getattr(pipeline, "feature_names_in_", range(pipeline.n_features_in_))
        step = TableCells(missing, categories).fit(pd.DataFrame(columns=columns))
        pipeline.steps.insert(0, ("tablecells", step))
    return model


def write_csv(path: Path, columns: Columns) -> None:
    text = as_csv(columns)
    encoding = "ascii" if text.isascii() else "utf-8-sig"  # Excel needs the byte order mark
    with atomic_write(path) as file:
        file.write(text.encode(encoding))
