"""`deap-fs select` and `deap-fs demo`."""

import csv
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.models import MODELS, make_model
from deap_fs.cli.output import how_to_open, printable, tracked

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

selection_options = options.together(
    click.option("--model", type=click.Choice(list(MODELS)), default="knn", show_default=True),
    click.option(
        "--budget", type=click.IntRange(min=1), default=3000, show_default=True, help="Evaluations a search."
    ),
    click.option("--scoring", help="A scikit-learn scorer.  [default: accuracy or r2]"),
    click.option(
        "--penalty",
        type=click.FloatRange(min=0),
        default=0.01,
        show_default=True,
        help="The price of all the features.",
    ),
    click.option("--min-features", type=int, default=1),
    click.option("--max-features", type=int),
    click.option("--require", "required", multiple=True, help="A column that is always chosen. Repeatable."),
    click.option("--exclude", "excluded", multiple=True, help="A column that is never chosen. Repeatable."),
    click.option(
        "--together",
        "feature_groups",
        multiple=True,
        metavar="A,B,...",
        help="Columns that go in or out as one. Repeatable.",
    ),
    click.option("--band-width", type=int, help="Choose bands of this many neighbouring columns."),
    click.option(
        "--cost",
        "costs",
        type=(str, float),
        multiple=True,
        metavar="COLUMN COST",
        help="Others cost 1. Repeatable.",
    ),
    click.option(
        "--searches",
        "n_searches",
        type=click.IntRange(min=1),
        default=1,
        help="Keep the columns that this many searches agree on.",
    ),
    options.search,
)


@click.command()
@options.table
@selection_options
def select(file: Path, target: str | None, task: str | None, group: str | None, **settings: Any) -> None:
    """Choose the columns of a table that best predict its target."""

    def read() -> "Dataset":
        from deap_fs.tables.dataset import read_dataset

        return read_dataset(file, target, task, group)

    _select(file.name, read, **settings)


@click.command()
@selection_options
def demo(**settings: Any) -> None:
    """Choose among the 30 features of scikit-learn's breast cancer data."""

    def read() -> "Dataset":
        from sklearn.datasets import load_breast_cancer

        from deap_fs.tables.dataset import Dataset

        X, y = load_breast_cancer(return_X_y=True, as_frame=True)
        return Dataset(X, y, "classification")

    _select("breast cancer", read, **settings)


def _constraints(names: list[str], given: dict[str, Any]) -> dict[str, Any]:
    """The selector's constraints, from columns typed as names or as positions that count from 1."""

    def column(text: str) -> str:
        return (
            names[int(text) - 1]
            if text not in names and text.isdecimal() and 0 < int(text) <= len(names)
            else text
        )

    return {
        "required": [column(text) for text in given["required"]],
        "excluded": [column(text) for text in given["excluded"]],
        "feature_groups": [[column(text) for text in group] for group in csv.reader(given["feature_groups"])]
        or None,
        "costs": {column(text): cost for text, cost in given["costs"]} or None,
    }


def _select(
    name: str,
    read: Callable[[], "Dataset"],
    model: str,
    folds: int,
    seed: int,
    jobs: int | None,
    tracking: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    # The store opens while the libraries load and the search runs.
    with tracked(tracking, f"select {name}") as log:
        import deap_fs as fs

        dataset = read()
        X, y, groups = dataset.X, dataset.y, dataset.groups
        click.echo(
            printable(
                f"Read {len(X)} rows and {X.shape[1]} features; {dataset.task} of {y.name!r}.", *dataset.notes
            ),
            err=True,
        )
        settings |= _constraints(list(X.columns), settings)
        selector = fs.EvolutionarySelector(
            make_model(model, dataset), cv=folds, random_state=seed, n_jobs=jobs, **settings
        )
        bar = fs.ProgressBar(selector.budget, searches=(1 + folds) * selector.n_searches)
        selector.fit(X, y, groups=groups, observers=[bar, log] if log else [bar])
        assessment = fs.assess(
            selector, X, y, cv=folds, groups=groups, random_state=seed, observers=[bar], progress=False
        )
        scores = {
            "held_out_score": assessment.held_out_score,
            "all_features_score": assessment.all_features_score,
        }
        if log:
            log.log_metrics(scores)

    selected = selector.get_feature_names_out().tolist()
    if as_json:
        facts = {
            "selected": selected,
            "n_rows": len(X),
            "n_features": X.shape[1],
            "task": dataset.task,
            "scoring": assessment.scoring,
        }
        click.echo(
            json.dumps(
                facts
                | {"search_score": selector.search_score_}
                | scores
                | {"pooled": assessment.pooled, "run_id": log and log.run_id}
            )
        )
        return
    click.echo(printable(f"Selected {len(selected)} of {X.shape[1]} features: {', '.join(selected)}"))
    click.echo(assessment.summary())
    if log and log.run_id:
        click.echo(how_to_open(log))
