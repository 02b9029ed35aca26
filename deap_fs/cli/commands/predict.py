"""`deap-fs predict`."""

from pathlib import Path
from typing import Any

import click

from deap_fs.cli import options, table_options
from deap_fs.cli.output import check_output, printable
from deap_fs.cli.quick_start import import_skops, without_collecting
from deap_fs.cli.reading import form_of
from deap_fs.cli.writing import as_csv, check_csv_name, write_csv


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.EXISTING)
@click.argument("file", type=options.EXISTING)
@click.option("--output", "-o", type=options.OUTPUT, help="[default: standard output]")
@click.option("--keep", multiple=True, metavar="COLUMNS", help="Copy these beside the predictions.")
@click.option("--probabilities", is_flag=True, help="Add a column for each class.")
@click.option("--trust", multiple=True, metavar="NAME", help="Let the model use this class or function.")
@options.force
@options.together(*table_options.FORM)
def predict(
    model_file: Path,
    file: Path,
    output: Path | None,
    keep: tuple[str, ...],
    probabilities: bool,
    trust: tuple[str, ...],
    force: bool,
    **given: Any,
) -> None:
    """Apply a saved model to the rows of a table, and write the predictions as CSV."""
    if output:
        check_output(output, force, model_file, file)
        check_csv_name(output)
    with without_collecting():
        import_skops()
        from deap_fs.estimators.inputs import full_width, needed_columns
        from deap_fs.tables.new_rows import read_new_rows

        model, known = _loaded(model_file, trust)
    if not (hasattr(model, "predict") and hasattr(model, "feature_names_in_")):
        raise ValueError(f"{model_file} must hold a model that predicts, fitted on columns with names.")
    if probabilities and not hasattr(model, "predict_proba"):
        raise ValueError(f"--probabilities needs a classifier that gives them, which {model_file} is not.")
    table = known.get("table", {})
    form = form_of(given | {"model_columns": known.get("columns") or list(model.feature_names_in_)})
    rows = read_new_rows(file, form, needed_columns(model), table, keep)
    for note in rows.notes:
        click.echo(printable(note), err=True)

    X = full_width(model, rows.X)
    columns = [*rows.kept.items(), *_answers(model, X, table, probabilities)]
    if output:
        write_csv(output, columns)
        click.echo(printable(f"Wrote {len(X)} predictions to {output}."), err=True)
    else:
        click.echo(as_csv(columns, printable), nl=False)


def _loaded(model_file: Path, trust: tuple[str, ...]) -> tuple[Any, dict[str, Any]]:
    from deap_fs.estimators.saving import load_with_notes
    from deap_fs.estimators.trusted_types import UntrustedError

    try:
        return load_with_notes(model_file, trust)
    except UntrustedError as error:
        more = " ".join(f"--trust {name}" for name in error.names)
        raise ValueError(f"{error.finding} If you trust them, add {more}") from None


def _answers(model: Any, X: Any, table: dict[str, Any], probabilities: bool) -> list[tuple[str, list[Any]]]:
    target = table.get("target")
    heading = "prediction" if target is None else f"predicted_{target}"
    outputs = model.predict(X).reshape(len(X), -1).T.tolist()
    headings = [heading]
    if "targets" in table:
        headings = [f"predicted_{name}" for name in table["targets"]]
    elif len(outputs) > 1:
        headings = [f"{heading}_{place + 1}" for place in range(len(outputs))]
    if probabilities:
        headings += [f"probability_{label}" for label in model.classes_]
        outputs += model.predict_proba(X).T.tolist()
    return list(zip(headings, outputs, strict=True))
