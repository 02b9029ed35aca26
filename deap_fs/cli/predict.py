"""`deap-fs predict`."""

import csv
import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.output import check_output, printable
from deap_fs.files import replacing

if TYPE_CHECKING:
    from deap_fs.tables.new_rows import NewRows

_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("model_file", metavar="MODEL", type=_EXISTING)
@click.argument("file", type=_EXISTING)
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]"
)
@click.option("--keep", multiple=True, help="A column to copy beside the predictions. Repeatable.")
@click.option("--probabilities", is_flag=True, help="Add a column for each class.")
@options.force
def predict(
    model_file: Path, file: Path, output: Path | None, keep: tuple[str, ...], probabilities: bool, force: bool
) -> None:
    """Apply a saved model to the rows of a table, and write the predictions as CSV."""
    if output:
        check_output(output, force, model_file, file)
    from deap_fs.estimators.saving import load_with_notes
    from deap_fs.tables.new_rows import read_new_rows
    from deap_fs.tracking.formats import as_cell

    model, known = load_with_notes(model_file)
    if not (hasattr(model, "predict") and hasattr(model, "feature_names_in_")):
        raise ValueError(f"{model_file} must hold a model that predicts, fitted on columns with names.")
    if probabilities and not hasattr(model, "predict_proba"):
        raise ValueError(f"--probabilities needs a classifier that gives them, which {model_file} is not.")
    table = known.get("table", {})
    rows = read_new_rows(file, list(model.feature_names_in_), table, keep)
    for note in rows.notes:
        click.echo(printable(note), err=True)

    text = io.StringIO()
    for line in zip(*_columns(model, rows, table.get("target"), probabilities), strict=True):
        cells = [as_cell(str(value)) for value in line]
        csv.writer(text, lineterminator="\n").writerow(cells if output else map(printable, cells))
    if output:
        with replacing(output) as written:
            written.write(text.getvalue().encode())
        click.echo(printable(f"Wrote {len(rows.X)} predictions to {output}."), err=True)
    else:
        click.echo(text.getvalue(), nl=False)


def _columns(model: Any, rows: "NewRows", target: str | None, probabilities: bool) -> list[list[Any]]:
    """Each with its heading first."""
    heading = "prediction" if target is None else f"predicted_{target}"
    outputs = model.predict(rows.X).reshape(len(rows.X), -1).T.tolist()
    headings = [heading] if len(outputs) == 1 else [f"{heading}_{place + 1}" for place in range(len(outputs))]
    if probabilities:
        headings += [f"probability_{label}" for label in model.classes_]
        outputs += model.predict_proba(rows.X).T.tolist()
    return [[name, *values] for name, values in (*rows.kept.items(), *zip(headings, outputs, strict=True))]
