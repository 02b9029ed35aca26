"""`deap-fs curve`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.classes import check_positive_is_scored, scoring_of
from deap_fs.cli.commands.filter import FILTERS, make_filters, ordering
from deap_fs.cli.model_settings import check_names, settings_of
from deap_fs.cli.models import MODELS, setting_names
from deap_fs.cli.output import Report, cautions, how_to_open, print_json, printable, tracked
from deap_fs.cli.searcher import BOOSTING_BUDGET, folds_of, model_of
from deap_fs.cli.status import echo
from deap_fs.cli.studying import held_out_facts, keep_caution, records

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

_SEARCHES = {"front": "NSGA2", "ga": "GA", "pso": "PSO"}


def _numbers(kind: type) -> Callable[[click.Context, click.Parameter, str | None], list[Any] | None]:
    def parse(context: click.Context, parameter: click.Parameter, text: str | None) -> list[Any] | None:
        try:
            if text is None:
                return None
            return [kind(part) for part in text.split(",")]
        except ValueError:
            what = "whole numbers" if kind is int else "numbers"
            raise click.BadParameter(f"it is {what} between commas; got {text!r}.") from None

    return parse


@click.command()
@options.table
@click.option(
    "--ranking",
    multiple=True,
    default=["importance"],
    type=click.Choice([*FILTERS, *_SEARCHES]),
    help="A filter, an evolved front, or one search's subset. Repeatable.  [default: importance]",
)
@click.option(
    "--model",
    multiple=True,
    default=["knn"],
    type=click.Choice(list(MODELS)),
    help="Repeatable. Searches go by the first.  [default: knn]",
)
@options.model_settings
@click.option("--sizes", callback=_numbers(int), metavar="N,N,...", help="[default: twelve, on a log scale]")
@click.option("--every", type=click.IntRange(min=1), help="Sizes from all the features down, this far apart.")
@click.option(
    "--thresholds",
    callback=_numbers(float),
    metavar="X,X,...",
    help="Shares of the top importance, not sizes.",
)
@ordering
@click.option("--repeats", type=click.IntRange(min=1), default=1, show_default=True, help="Of the folds.")
@click.option("--budget", type=click.IntRange(min=1), help="Evaluations a search.  [default: 3000]")
@options.scoring
@options.classes
@options.running
@options.keeping
def curve(file: Path, **given: Any) -> None:
    """Score models against the number of features, with the ranking fitted inside each fold."""
    report = Report(given["report"], given["force"], file)
    names = list(given["ranking"])
    if sum(given[name] is not None for name in ("sizes", "every", "thresholds")) > 1:
        raise ValueError("Give only one of --sizes, --every and --thresholds.")
    if given["budget"] and not _SEARCHES.keys() & names:
        raise ValueError(f"--budget has no effect without a --ranking that searches: {', '.join(_SEARCHES)}.")
    check_positive_is_scored(given)
    with tracked(given["tracking"], "curve", file.name) as log:
        import deap_fs as fs
        from deap_fs.cli.resuming import read_for_checkpoint

        reading = read_for_checkpoint(file, given)
        dataset = reading.dataset
        models = _models(dataset, given)
        rankings = make_filters(names, dataset, given)
        scoring = scoring_of(dataset, given)
        settings = {"scoring": scoring, "cv": folds_of(dataset, 5)}
        if given["budget"]:
            settings["budget"] = given["budget"]
        elif given["model"][0] == "boosting":
            settings["budget"] = BOOSTING_BUDGET
        for name in filter(_SEARCHES.__contains__, names):
            strategy = getattr(fs, _SEARCHES[name])()
            rankings[name] = fs.EvolutionarySelector(models[given["model"][0]], strategy, **settings)
        sizes = given["sizes"]
        if given["every"]:
            sizes = range(dataset.X.shape[1], 0, -given["every"])
        study = fs.subset_curve(
            rankings,
            models,
            dataset.X,
            dataset.y,
            sizes=sizes,
            scoring=scoring,
            cv=folds_of(dataset, given["folds"]),
            groups=dataset.groups,
            random_state=given["seed"],
            n_jobs=given["jobs"],
            tracking=log or False,
            **{name: given[name] for name in ("thresholds", "repeats", "checkpoint")},
        )
        keep_caution(study, reading, log)
    if given["as_json"]:
        tables = {"best": records(study.best), "means": records(study.means)}
        print_json(
            {"scoring": study.scoring, "run_id": study.run_id} | held_out_facts(study, reading) | tables
        )
    else:
        echo(printable(*study.summary().splitlines(), *cautions(reading.caution())))
        if log and study.run_id:
            echo(how_to_open(log))
    report.write(study, f"Subset curve on {file.name}")


def _models(dataset: "Dataset", given: dict[str, Any]) -> dict[str, Any]:
    """Each model gets those values of `--set` for which it has a setting."""
    settings = settings_of(dataset, given)
    known = {name: setting_names(name, dataset) for name in given["model"]}
    check_names(settings, sorted(set().union(*known.values())), " or ".join(known))
    return {
        name: model_of(name, dataset, given, {key: settings[key] for key in own if key in settings})
        for name, own in known.items()
    }
