"""`deap-fs benchmark`."""

from pathlib import Path
from typing import Any

import click

from deap_fs.cli import options
from deap_fs.cli.config import defaults_of, read_toml
from deap_fs.cli.output import Exports, export_option, how_to_open, print_json, printable, tracked
from deap_fs.cli.status import echo, stage
from deap_fs.cli.studying import checked_report, records

_TABLES = ("problems", "strategies")


def _load(context: click.Context, own: click.Parameter, path: Path) -> Path:
    """The file's other keys are the defaults of the options."""
    content = {key: value for key, value in read_toml(path).items() if key not in _TABLES}
    parameters = [each for each in context.command.params if each is not own]
    context.default_map = defaults_of(content, parameters, path.parent, str(path))
    return path


@click.command()
@click.argument("config", metavar="STUDY.toml", type=options.EXISTING, is_eager=True, callback=_load)
@click.option("--seeds", type=click.IntRange(min=1), default=30, show_default=True, help="Searches a pair.")
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    default=3000,
    show_default=True,
    help="Evaluations a search, unless a problem has its own.",
)
@click.option("--versus", metavar="STRATEGY", help="Test the others against it.  [default: the first]")
@export_option
@options.execution
@options.scheduler
@options.keeping
def benchmark(config: Path, **given: Any) -> None:
    """Compare strategies on any problems, at equal budgets and from the same seeds.

    The file lists them, and may set these options too. The Python files that it names are run.

    \b
        [strategies]
        GA = "ga"
        PSO = { kind = "pso", population_size = 30 }
        mine = "algorithms.py:GreyWolf"

    \b
        [problems.rastrigin]
        function = "deap.benchmarks:rastrigin"
        vectorized = false
        minimize = true
        reals = 10
        low = -5.12
        high = 5.12

    \b
        [problems.yacht]
        file = "yacht.csv"
        model = "network"
    """
    stage("Preparing")
    import deap_fs as fs
    from deap_fs._utils.checks import check_choice
    from deap_fs.cli.study_file.reading import arguments_of

    arguments = arguments_of(config, read_toml(config), given["budget"], given["seed"])
    # Only now is it known which files the problems read.
    report = checked_report(given, config)
    exports = Exports(given["export"], None, given["force"], config)
    strategies = arguments["strategies"]
    versus = given["versus"] or next(iter(strategies))
    # The summary, the tables and the report test against the first strategy.
    arguments["strategies"] = {versus: check_choice("--versus", versus, strategies)} | strategies
    with tracked(given["tracking"], "benchmark", config.name) as log:
        study = fs.benchmark(
            **arguments,
            seeds=given["seeds"],
            random_state=given["seed"],
            n_jobs=given["jobs"],
            client=given["scheduler"],
            checkpoint=given["checkpoint"],
            tracking=log or False,
        )

    if given["as_json"]:
        facts = {name: study.facts[name] for name in ("budget", "minimize", "algorithms")}
        tables = {"table": records(study.table), "tests": records(study.versus(versus))}
        print_json(facts | tables | {"versus": versus, "run_id": study.run_id})
    else:
        echo(printable(*study.summary().splitlines()))
        if log and study.run_id:
            echo(how_to_open(log))
    report.write(study, f"Benchmark of {config.name}")
    exports.write(study)
