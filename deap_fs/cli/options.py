"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


table = together(
    click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
    click.option("--target", help="The column to predict.  [default: the last]"),
    click.option(
        "--task", type=click.Choice(["classification", "regression"]), help="By default told from the target."
    ),
    click.option("--group", help="A column whose equal values mark replicates, which no fold may split."),
)

running = together(
    click.option("--folds", type=click.IntRange(min=2), default=5, show_default=True),
    click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True),
    click.option("--jobs", type=int, help="Threads or processes; -1 for all cores."),
    click.option(
        "--tracking/--no-tracking", default=True, help="Log to mlflow.db here, or to MLFLOW_TRACKING_URI."
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)

search = together(
    click.option(
        "--strategy",
        type=click.Choice(["ga", "pso", "nsga2", "random", "forward"]),
        default="ga",
        show_default=True,
    ),
    running,
)

force = click.option("--force", is_flag=True, help="Overwrite the output file if it exists.")
