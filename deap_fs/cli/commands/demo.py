"""`deap-fs demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs._utils.files import atomic_write
from deap_fs.cli import options
from deap_fs.cli.choice import band_names
from deap_fs.cli.commands.select import run_selection, selection_options
from deap_fs.cli.given import flag_of, was_given
from deap_fs.cli.output import how_to_open, printable, tracked
from deap_fs.cli.quick_start import without_collecting
from deap_fs.cli.reading import announced
from deap_fs.cli.status import echo
from deap_fs.cli.writing import Outputs

if TYPE_CHECKING:
    from deap_fs.cli.resuming import Reading

_FOLDS = 5


@click.group(invoke_without_command=True, subcommand_metavar="[cancer]")
@click.option("--budget", type=click.IntRange(min=1), default=400, show_default=True, help="Of each search.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--output", "-o", type=options.OUTPUT, help="The picture.  [default: tecator-bands.png]")
@options.force
@click.option(
    "--tracking/--no-tracking", default=True, help="Log to mlflow.db here, or to MLFLOW_TRACKING_URI."
)
@click.pass_context
def demo(context: click.Context, /, **given: Any) -> None:
    """Choose bands of near-infrared spectra that predict the fat in meat, and draw them."""
    if not context.invoked_subcommand:
        _spectra(**given)
    elif misplaced := next(filter(was_given, given), None):
        raise ValueError(f"{flag_of(misplaced)} has no effect before {context.invoked_subcommand}.")


def _spectra(budget: int, seed: int, output: Path | None, force: bool, tracking: bool) -> None:
    # The store opens while the libraries load.
    with tracked(tracking, "demo", "tecator") as log:
        with without_collecting():
            import deap_fs as fs
            from deap_fs.plots.picture import as_png
            from deap_fs.studies.core.verdicts import verdict_lines
            from deap_fs.tables.tecator import FILE

        if output and output.suffix.lower() != ".png":
            raise ValueError(f"The picture is a PNG, so --output must end in .png; got {output.name!r}.")
        outputs = Outputs(FILE, {"-bands.png": output}, force)
        X, y, groups = fs.load_tecator()
        model = fs.SpectraRegressor(budget=budget, scoring="neg_root_mean_squared_error")
        echo(
            f"Tecator: {len(X)} near-infrared spectra of meat, {X.shape[1]} channels, and the fat in %.\n"
            f"In each of {_FOLDS} folds, {model.n_searches} searches pick bands of differently preprocessed "
            "spectra; their models are averaged.\n"
            f"{len(X) - groups.nunique()} rows repeat an earlier spectrum, and stay in its fold."
        )
        with fs.ProgressBar(budget, searches=_FOLDS * model.n_searches) as bar:
            study = fs.assess(
                model, X, y, _FOLDS, groups, seed, observers=[bar], tracking=log or False, progress=False
            )
        high, low = study.interval
        errors = study.errors
        interval = f"95% interval {-low:.2f} to {-high:.2f}"
        bands = band_names(study.frequencies.to_numpy() > 0.5, X.columns.to_numpy())
        lines = [
            "",
            f"Held-out RMSE with chosen bands:  {errors['held_out']:.2f} ({interval})",
            f"By PLS on the whole spectrum:     {errors['all_features']:.2f}",
            f"With a tuned univariate filter:   {errors['filter']:.2f}",
            f"By the lasso:                     {errors['lasso']:.2f}",
            f"By chance:                        {errors['chance']:.2f}",
            *verdict_lines(study.appraisal),
            f"Searches' own RMSE (optimistic):  {-study.search_score:.2f}",
            f"Chosen most often: {', '.join(bands)}",
        ]
        echo(printable(*lines))
        image = as_png(study.plot("spectrum").figure)  # type: ignore[arg-type]
        (path,) = outputs.claim()
        with atomic_write(path) as file:
            file.write(image)
        echo(printable(f"Wrote the picture to {path}."))
    if log and study.run_id:
        echo(how_to_open(log))


@demo.command()
@selection_options
def cancer(**given: Any) -> None:
    """Choose among the 30 features of scikit-learn's breast cancer data."""

    def read() -> "Reading":
        from sklearn.datasets import load_breast_cancer

        from deap_fs.cli.resuming import Reading
        from deap_fs.tables.dataset import Dataset

        X, y = load_breast_cancer(return_X_y=True, as_frame=True)
        return Reading(announced(Dataset(X, y, "classification")))

    run_selection("breast cancer", read, given)
