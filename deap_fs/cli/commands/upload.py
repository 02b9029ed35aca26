"""`deap-fs upload`."""

from collections import Counter
from pathlib import Path

import click

from deap_fs.cli.output import how_to_open_run, printable


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), required=False)
@click.option(
    "--tracking-uri",
    metavar="URI",
    help="The store. By default MLFLOW_TRACKING_URI, or else the store that each run was meant for.",
)
@click.option("--experiment", metavar="NAME", help="By default the one that each run was meant for.")
def upload(folder: Path | None, tracking_uri: str | None, experiment: str | None) -> None:
    """Send to MLflow the runs that were kept in FOLDER when their store failed.

    FOLDER is mlflow-unsent by default. It is safe to run this twice: the store gets only what it lacks.
    """
    from deap_fs.tracking.mlflow.upload import upload_backups

    root = (folder or Path("mlflow-unsent")).resolve()
    uploads = upload_backups(root, tracking_uri, experiment) if root.exists() else []
    if not uploads:
        if folder:
            raise ValueError(f"There are no kept runs in {root}.")
        click.echo(printable(f"Nothing to send: there are no kept runs in {root}."))

    arrived = [each for each in uploads if not each.error]
    for uri, count in Counter(each.uri for each in arrived).items():
        before = sum(each.was_sent_before for each in arrived if each.uri == uri)
        click.echo(f"Runs sent now: {count - before}. Runs sent before: {before}.")
        run_id = next(each.run_id for each in arrived if each.uri == uri)
        click.echo(printable(*how_to_open_run(run_id, str(uri)).splitlines()))
    for model in (model for each in arrived for model in each.models):
        click.echo(printable(f"The MLflow model is {model}"))

    if failed := [each for each in uploads if each.error]:
        first = failed[0]
        raise ValueError(
            f"{len(failed)} of {len(uploads)} runs were not sent. The first is {first.folder}, "
            f"for {first.uri or 'MLflow'} ({first.error}). Run this command again, "
            "or name another place with --tracking-uri or --experiment."
        )
