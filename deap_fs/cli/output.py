"""What commands print and log."""

import json
import shlex
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs._utils.checks import check_choice
from deap_fs._utils.text import spelled_out
from deap_fs.cli import options
from deap_fs.cli.given import input_files
from deap_fs.cli.messages import with_cause_explained
from deap_fs.cli.status import echo, stage

if TYPE_CHECKING:
    from deap_fs.studies.core.presenting import Presentable
    from deap_fs.studies.publication.exporting import Exportable
    from deap_fs.tracking.mlflow.logger import MLflowLogger

_EXPORTERS = {".tex": "to_latex", ".md": "to_markdown", ".csv": "to_csv"}

export_option = click.option(
    "--export",
    multiple=True,
    type=options.OUTPUT,
    help="Write all the tables to this .tex, .md or .csv file. Repeatable.",
)
export_options = options.together(
    export_option,
    click.option(
        "--versus", metavar="NAME", help="The strategy that --export tests against.  [default: the first]"
    ),
)


def printable(*lines: str) -> str:
    """The lines with control characters spelled out, so that a column's name cannot steer the terminal."""
    return "\n".join(spelled_out(with_cause_explained(line)) for line in lines)


def cautions(caution: str | None) -> list[str]:
    """The line that stands beside scores which a checkpoint's folds may flatter."""
    if caution:
        return [f"Caution: {caution}"]
    return []


def print_json(facts: dict[str, Any]) -> None:
    """NaN and infinity, which JSON lacks, become null."""
    echo(json.dumps(json.loads(json.dumps(facts), parse_constant=lambda _: None)))


def check_output(path: Path, force: bool, *inputs: Path) -> None:
    """Refuse to overwrite a file unasked, or an input at all."""
    inputs = (*inputs, *input_files())
    if path.exists() and any(path.samefile(read) for read in inputs):
        raise ValueError(f"{path} is an input of this command. Name another file.")
    if path.exists() and not force:
        raise ValueError(f"{path} exists. Name another file, or give --force to overwrite it.")


class Report:
    """The HTML file that a command was asked for, if any. It is checked before the work, and again after."""

    def __init__(self, path: Path | None, force: bool, *inputs: Path) -> None:
        self.path = path
        self._force = force
        self._inputs = inputs
        if path:
            check_output(path, force, *inputs)

    def write(self, study: "Presentable", title: str | None = None) -> None:
        if self.path:
            check_output(self.path, self._force, *self._inputs)
            stage("Writing the report")
            study.report(self.path, title)
            echo(printable(f"Wrote the report to {self.path}."), err=True)


class Exports:
    """The files of tables that `export_options` asked for. They are checked before and after the work."""

    def __init__(self, paths: Sequence[Path], versus: str | None, force: bool, *inputs: Path) -> None:
        self.paths = list(dict.fromkeys(paths))
        self._versus = versus
        self._force = force
        self._inputs = inputs
        if versus is not None and not paths:
            raise ValueError("--versus has no effect without --export.")
        for path in self.paths:
            check_choice(f"The ending of --export {path}", path.suffix.lower(), _EXPORTERS)
            check_output(path, force, *inputs)

    def check_versus(self, strategies: Iterable[str]) -> None:
        if self._versus is not None:
            check_choice("--versus", self._versus, dict.fromkeys(strategies))

    def write(self, study: "Exportable") -> None:
        for path in self.paths:
            check_output(path, self._force, *self._inputs)
            getattr(study, _EXPORTERS[path.suffix.lower()])("all", path, self._versus)
            echo(printable(f"Wrote the tables to {path}."), err=True)


def tracked(tracking: bool, command: str, dataset: str) -> "AbstractContextManager[MLflowLogger | None]":
    stage(f"Preparing {dataset}")
    if not tracking:
        return nullcontext()
    from deap_fs.tracking.mlflow.logger import MLflowLogger

    return MLflowLogger(run_name=f"{command} {dataset}", dataset=dataset)


def how_to_open(log: "MLflowLogger") -> str:
    return how_to_open_run(log.run_id, log.tracking_uri)


def how_to_open_run(run_id: str | None, tracking_uri: str) -> str:
    """The command names the store, since `mlflow ui` alone prefers an old `mlruns`."""
    from deap_fs.tracking.mlflow.destination import is_databricks, without_password

    uri = without_password(tracking_uri)
    if uri.startswith(("http:", "https:")) or is_databricks(uri):
        return f"MLflow run {run_id} is on {uri}"
    return f"MLflow run {run_id}. Open it with:\n  mlflow ui --backend-store-uri {shlex.quote(uri)}"
