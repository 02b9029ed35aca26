"""`deap-fs predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs._utils.text import counted
from deap_fs.cli import options, table_options
from deap_fs.cli.output import check_output, print_json, printable
from deap_fs.cli.quick_start import import_skops, without_collecting
from deap_fs.cli.reading import form_of
from deap_fs.cli.writing import as_csv, check_csv_name, write_csv
from deap_fs.tables.wording import quoted

if TYPE_CHECKING:
    from deap_fs._utils.arrays import Array
    from deap_fs.tables.new_rows import NewRows

_MOST_OUTLIERS_NAMED = 10


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.EXISTING)
@click.argument("file", type=options.EXISTING)
@click.option("--output", "-o", type=options.OUTPUT, help="[default: standard output]")
@click.option("--keep", multiple=True, metavar="COLUMNS", help="Copy these beside the predictions.")
@click.option("--probabilities", is_flag=True, help="Add those of the classes, or else the model's scores.")
@click.option("--outliers/--no-outliers", default=True, help="Flag the rows far outside the training data.")
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="COLUMNS",
    help="To score against.  [default: as in training]",
)
@click.option("--positive", metavar="CLASS", help="The positive class.  [default: as in training]")
@click.option("--group", metavar="COLUMN", help="Replicates, for the intervals.  [default: as in training]")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--trust", multiple=True, metavar="NAME", help="Let the model use this class or function.")
@options.force
@options.together(*table_options.FORM, *table_options.LABELS)
def predict(model_file: Path, file: Path, output: Path | None, **given: Any) -> None:
    """Apply a saved model to the rows of a table, and write the predictions as CSV.

    It flags rows that lie far outside the training data. If the table has the target, it scores the model.
    """
    if output:
        check_output(output, given["force"], model_file, file)
        check_csv_name(output)
    with without_collecting():
        import_skops()
        from deap_fs.cli.scoring_rows import score_of, truth_of
        from deap_fs.estimators.answers import class_columns, class_method, prediction_columns
        from deap_fs.estimators.domain.outliers import outlier_reasons
        from deap_fs.estimators.inputs import full_width, needed_columns
        from deap_fs.tables.new_rows import read_new_rows

        model, notes = _loaded(model_file, given["trust"])
    method = class_method(model)
    if given["probabilities"] and method is None:
        raise ValueError(f"--probabilities needs a classifier that gives them, which {model_file} is not.")
    table = notes.get("table", {})
    form = form_of(given | {"model_columns": notes.get("columns") or list(model.feature_names_in_)})
    rows = read_new_rows(file, form, needed_columns(model), table, given["keep"])
    _tell(*rows.notes)
    truth = truth_of(rows.table, model, notes, given, _tell)

    X = full_width(model, rows.X)
    answers = prediction_columns(model.predict(X), table)
    of_classes = {}
    if method and (given["probabilities"] or truth):
        of_classes = class_columns(model, method, X)
    score = truth and score_of(truth, list(answers.values()), of_classes)
    if given["probabilities"]:
        answers |= of_classes
        if method != "predict_proba":
            _tell("The model gives no probabilities, so its decision scores stand in their place.")
    reasons = outlier_reasons(model, X) if given["outliers"] else None
    outliers = None
    if reasons is not None:
        answers["outlier"] = reasons != ""
        outliers = _outliers(reasons, rows)

    columns = [*rows.kept.items(), *((name, values.tolist()) for name, values in answers.items())]
    if output:
        write_csv(output, columns)
        _tell(f"Wrote {len(X)} predictions to {output}.")
    elif not given["as_json"]:
        click.echo(as_csv(columns, printable), nl=False)
    _tell(*_outlier_lines(outliers or [], rows))
    if given["as_json"]:
        facts = {"n_rows": len(X), "n_scored": 0, "positive": None, "figures": None, "outliers": outliers}
        facts |= score.facts if score else {}
        print_json(
            facts | {"output": output and str(output), "predictions": None if output else dict(columns)}
        )
    elif score:
        click.echo(printable(*score.lines), err=not output)


def _tell(*lines: str) -> None:
    if lines:
        click.echo(printable(*lines), err=True)


def _loaded(model_file: Path, trust: tuple[str, ...]) -> tuple[Any, dict[str, Any]]:
    """The model, and its notes if a command wrote them. A user's own notes may have any form."""
    from deap_fs.estimators.saving import load_with_notes
    from deap_fs.estimators.trusted_types import UntrustedError

    try:
        model, notes = load_with_notes(model_file, trust)
    except UntrustedError as error:
        more = " ".join(f"--trust {name}" for name in error.names)
        raise ValueError(f"{error.finding} If you trust them, add {more}") from None
    if not (hasattr(model, "predict") and hasattr(model, "feature_names_in_")):
        raise ValueError(f"{model_file} must hold a model that predicts, fitted on columns with names.")
    return model, notes if isinstance(notes.get("table"), dict) else {}


def _outliers(reasons: "Array", rows: "NewRows") -> list[dict[str, Any]]:
    """`row` counts the predictions from 1, and `place` is where the file has that row."""
    where = rows.table.body.where
    return [
        {"row": row + 1, "place": where(row), "reason": reason}
        for row, reason in enumerate(reasons)
        if reason
    ]


def _outlier_lines(outliers: list[dict[str, Any]], rows: "NewRows") -> list[str]:
    if not outliers:
        return []
    lines = [
        f"Flagged {len(outliers)} of {counted(len(rows.X), 'row')} as far outside the training data, "
        "where a prediction cannot be trusted:"
    ]
    ids = next(iter(rows.kept.values()), None)
    for each in outliers[:_MOST_OUTLIERS_NAMED]:
        name = f" ({quoted(ids[each['row'] - 1])})" if ids else ""
        lines.append(f"  {each['place']}{name}: {each['reason']}")
    if len(outliers) > _MOST_OUTLIERS_NAMED:
        lines.append(
            f"  and {len(outliers) - _MOST_OUTLIERS_NAMED:,} more; the column 'outlier' marks them all"
        )
    return lines
