"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from deap_fs.cli import table_options

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def names(options: Decorator) -> list[str]:
    """Under which the values of `options` are passed to a command."""
    return [str(option.name) for option in options(click.Command(None)).params]


def _layers(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, ...]:
    sizes = [size.strip() for size in text.split(",")]
    if not all(size.isdecimal() and int(size) for size in sizes):
        raise click.BadParameter(f"each layer needs at least 1 unit, as in 10 or 8,4; got {text!r}.")
    return tuple(map(int, sizes))


def _jobs(context: click.Context, parameter: click.Parameter, count: int | None) -> int | None:
    if count == 0:
        raise click.BadParameter("it is at least 1, or -1 for all cores.")
    return count


def one_of(name: str, *choices: str, help: str | None = None) -> Decorator:
    return click.option(name, type=click.Choice(choices), default=choices[0], show_default=True, help=help)


EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)

columns = together(*table_options.ROLES, *table_options.LABELS, *table_options.FORM)

table = together(click.argument("file", type=EXISTING), columns)

table_with_targets = together(
    click.argument("file", type=EXISTING),
    table_options.TARGETS,
    *table_options.ROLES[1:],
    *table_options.LABELS,
    *table_options.FORM,
)

scoring = click.option(
    "--scoring",
    help="A scikit-learn scorer, sensitivity or specificity.  [default: accuracy or r2]",
)

classes = together(
    click.option("--positive", metavar="CLASS", help="The class that counts as positive."),
    click.option(
        "--balanced",
        is_flag=True,
        help="Give all classes the same weight in every fit, and score by balanced accuracy.",
    ),
)

model_settings = click.option(
    "--set",
    "model_settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="A setting of the model, such as C=10 or kernel=linear. Repeatable.",
)

objective = together(
    click.option(
        "--budget",
        type=click.IntRange(min=1),
        help="Evaluations a search.  [default: 3000 subsets; auto 240; boosting 100]",
    ),
    scoring,
    click.option(
        "--penalty", type=click.FloatRange(min=0), help="The price of all the features.  [default: 0.01]"
    ),
)

subsets = together(
    click.option("--min-features", type=int, default=1),
    click.option("--max-features", type=int),
    click.option(
        "--require", "required", multiple=True, metavar="COLUMNS", help="Always chosen. Repeatable."
    ),
    click.option("--exclude", "excluded", multiple=True, metavar="COLUMNS", help="Never chosen. Repeatable."),
    click.option(
        "--together",
        "feature_groups",
        multiple=True,
        metavar="COLUMNS",
        help="Columns that go in or out as one. Repeatable.",
    ),
    click.option("--band-width", type=int, help="Choose bands of this many neighbouring columns."),
    click.option(
        "--cost",
        "costs",
        type=(str, float),
        multiple=True,
        metavar="COLUMNS COST",
        help="The cost of each. Others cost 1. Repeatable.",
    ),
    click.option(
        "--searches",
        "n_searches",
        type=click.IntRange(min=1),
        default=1,
        help="Keep the columns that this many searches agree on.",
    ),
)

network = together(
    click.option(
        "--hidden",
        "hidden_layer_sizes",
        default="10",
        callback=_layers,
        help="Units a layer, as 8,4.  [default: 10]",
    ),
    one_of("--activation", "tanh", "logistic", "relu", "identity"),
    one_of(
        "--readout", "evolve", "solve", help="Evolve the output layer too, or solve it by ridge regression."
    ),
    one_of("--encoding", "real", "binary", "gray"),
    click.option("--select-features", is_flag=True, help="Evolve the choice of inputs with the weights."),
    click.option("--polish", is_flag=True, help="Finish with gradient descent."),
)

folds = click.option("--folds", type=click.IntRange(min=2), default=5, show_default=True)

execution = together(
    click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True),
    click.option("--jobs", type=int, callback=_jobs, help="Threads or processes; -1 for all cores."),
    click.option(
        "--tracking/--no-tracking", default=True, help="Log to mlflow.db here, or to MLFLOW_TRACKING_URI."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)

running = together(folds, execution)

scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")

force = click.option("--force", is_flag=True, help="Overwrite output files that exist.")

checkpoint = click.option(
    "--checkpoint",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder that keeps the work done. Run the command again to go on.",
)

keeping = together(
    checkpoint, click.option("--report", type=OUTPUT, help="Write an HTML report to this file."), force
)
