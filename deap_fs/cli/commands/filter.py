"""`deap-fs filter`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.classes import class_weight_of
from deap_fs.cli.given import flag_of, was_given
from deap_fs.cli.output import check_output, print_json, printable
from deap_fs.cli.reading import read_table
from deap_fs.cli.status import echo, stage
from deap_fs.cli.writing import check_csv_name, reduced, write_csv

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

_FRACTION = click.FloatRange(0, 1)
#: The options that belong to each filter.
FILTERS = {
    "correlation": ("n_features_to_select",),
    "importance": ("threshold",),
    "peaks": ("share", "prominence", "max_peaks", "reference"),
}

#: What changes a filter's order, and not only how much of it is kept.
ordering = options.together(
    click.option("--prominence", type=_FRACTION, help="peaks: ignore those under this share of the range."),
    click.option("--max-peaks", type=click.IntRange(min=1), help="peaks: only the most prominent."),
)


def make_filters(names: list[str], dataset: "Dataset", given: dict[str, Any]) -> dict[str, Any]:
    """Those of the `names` that are filters. An option that none of them takes is refused."""
    import deap_fs as fs

    text = dataset.X.select_dtypes(exclude=["number", "bool"]).columns
    if FILTERS.keys() & set(names) and len(text):
        raise ValueError(
            f"A filter needs numbers, but there is text in {', '.join(map(repr, text[:8]))}. "
            "Give those to --drop; or search instead, with `select` or `curve --ranking ga`."
        )
    task: Any = dataset.task
    kinds = {
        "correlation": fs.CorrelationFilter(),
        "importance": fs.ImportanceFilter(
            task=task, class_weight=class_weight_of(dataset, given), random_state=given["seed"]
        ),
        "peaks": fs.PeakFilter(),
    }
    for name, settings in FILTERS.items():
        for setting in filter(was_given, settings):
            if name not in names:
                raise ValueError(f"{flag_of(setting)} has no effect without the filter {name}.")
            kinds[name].set_params(**{setting: given[setting]})
    return {name: kinds[name] for name in names if name in kinds}


@click.command("filter")
@options.table
@options.one_of("--by", *FILTERS)
@click.option(
    "--keep",
    "n_features_to_select",
    type=click.IntRange(min=1),
    help="correlation: columns.  [default: half]",
)
@click.option(
    "--threshold", type=_FRACTION, help="importance: the least share of the top one.  [default: 0.1]"
)
@click.option(
    "--share", type=_FRACTION, help="peaks: this share of the spectrum, with minima and points between."
)
@click.option(
    "--reference",
    type=click.IntRange(min=1),
    metavar="ROW",
    help="peaks: of this row, from 1.  [default: the mean]",
)
@click.option("--balanced", is_flag=True, help="importance: give all classes the same weight.")
@ordering
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option(
    "--output", "-o", type=options.OUTPUT, help="Write the table with only the kept features, as CSV."
)
@options.force
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def filter_columns(file: Path, by: str, output: Path | None, force: bool, **given: Any) -> None:
    """Keep the least redundant columns, the most important ones, or a spectrum's peaks."""
    if given["balanced"] and by != "importance":
        raise ValueError("--balanced has no effect without the filter importance.")
    check_csv_name(output)
    if output:
        check_output(output, force, file)
    dataset = read_table(file, given)
    X = dataset.X
    y = dataset.y
    if (row := given["reference"]) is not None:
        if row > len(X):
            raise ValueError(f"--reference is row {row}, but the table has {len(X)}.")
        given["reference"] = X.iloc[row - 1]
    stage("Ranking the features")
    fitted = make_filters([by], dataset, given)[by].fit(X, y)
    order = X.columns[fitted.order_].tolist()
    count = fitted.n_features_
    facts = {"selected": order[:count], "order": order, "n_rows": len(X), "n_features": len(order)}
    lines = [f"Kept {count} of {len(order)} features, the most wanted first: {', '.join(order[:count])}"]
    if by == "importance":
        means = fitted.feature_importances_[fitted.order_]
        spreads = fitted.importances_std_[fitted.order_]
        facts |= {"importances": means.tolist(), "importances_std": spreads.tolist()}
        lines += [f"{means[place]:.3f} ± {spreads[place]:.3f}  {order[place]}" for place in range(count)]
        lines.append("This choice saw every row's target, so scores on these rows will be optimistic.")
        lines.append("`deap-fs curve --ranking importance` repeats it inside each fold.")
    if given["as_json"]:
        print_json(facts)
    else:
        echo(printable(*lines))
    if output:
        check_output(output, force, file)
        write_csv(output, reduced(dataset, fitted.transform(X).columns))
        echo(printable(f"Wrote the table to {output}."), err=True)
