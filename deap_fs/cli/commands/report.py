"""`deap-fs report`."""

from pathlib import Path

import click

from deap_fs.cli import notation, options
from deap_fs.cli.output import Report, printable


@click.command()
@click.argument("runs", metavar="[NAME=]RUN...", nargs=-1, required=True)
@click.option("--output", "-o", type=options.OUTPUT, default="report.html", show_default=True)
@click.option("--title", help="The heading of the page.")
@options.force
def report(runs: tuple[str, ...], output: Path, title: str | None, force: bool) -> None:
    """Write a study's HTML report from its MLflow run. Several comparisons give their ranking.

    The store is mlflow.db here, or MLFLOW_TRACKING_URI.
    """
    file = Report(output, force)
    import deap_fs as fs

    studies = {name: fs.load_study(run) for name, run in notation.named(runs, "RUN").items()}
    first, *others = studies.values()
    if others and not all(isinstance(study, fs.Comparison) for study in studies.values()):
        raise ValueError("Several runs are ranked, so each must be one of `compare`.")
    study = fs.rank(studies) if others else first
    click.echo(printable(*study.summary().splitlines()))
    file.write(study, title)
