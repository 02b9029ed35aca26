"""`deap-fs sweep`."""

from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import notation, options
from deap_fs.cli.config import Configurable
from deap_fs.cli.given import flag_of, was_given
from deap_fs.cli.model_settings import settings_of
from deap_fs.cli.output import cautions, how_to_open, print_json, printable, tracked
from deap_fs.cli.searcher import make_searcher
from deap_fs.cli.status import echo
from deap_fs.cli.studying import (
    checked_report,
    held_out_facts,
    keep_caution,
    records,
    study_arguments,
    study_options,
)

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset


@click.command(cls=Configurable)
@click.argument("file", type=options.EXISTING)
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="PARAMETER=VALUES",
    help="Such as population_size=20,50,100 or 'penalty=loguniform(0.001, 1)'. Repeatable.",
)
@click.option("--samples", type=click.IntRange(min=1), help="Draw this many candidates.  [default: the grid]")
@click.option("--adaptive", is_flag=True, help="Let Optuna propose the samples, and prune those that lag.")
@click.option("--strategy", default="ga", show_default=True, help="Such as pso, or 'ga(elitism=2)'.")
@study_options(repeats=5, test_size=0.25)
def sweep(file: Path, **given: Any) -> None:
    """Try settings of the search or the model, and score the best on rows that the sweep never saw."""
    report = checked_report(given, file)
    with tracked(given["tracking"], "sweep", file.name) as log:
        import deap_fs as fs
        from deap_fs.cli.resuming import read_for_checkpoint

        reading = read_for_checkpoint(file, given)
        dataset = reading.dataset
        model = make_searcher(dataset, given, strategy=notation.strategy_of(given["strategy"]))
        study = fs.sweep(
            model,
            _space(model, given["vary"], _fixed(dataset, given)),
            samples=given["samples"],
            adaptive=given["adaptive"],
            tracking=log or False,
            **study_arguments(dataset, given),
        )
        keep_caution(study, reading, log)

    if given["as_json"]:
        facts = {name: study.facts[name] for name in ("scoring", "best_params", "held_out_rows")}
        facts["tied"] = study.tied
        tables = {"ranking": study.ranking.reset_index(), "effects": study.effects, "table": study.table}
        tables["finalists"] = study.finalists.reset_index()
        rows = {name: records(table) for name, table in tables.items()}
        print_json(
            facts | held_out_facts(study, reading) | study.headline() | rows | {"run_id": study.run_id}
        )
    else:
        echo(printable(*study.summary().splitlines(), *cautions(reading.caution())))
        if log and study.run_id:
            echo(how_to_open(log))
    report.write(study, f"Sweep of settings on {file.name}")


def _fixed(dataset: "Dataset", given: dict[str, Any]) -> dict[str, str]:
    """The option that has given a value to each setting of the model."""
    fixed = {name: f"--set {name}" for name in settings_of(dataset, given)}
    if given["balanced"]:
        fixed |= dict.fromkeys(("class_weight", "priors"), "--balanced")
    return fixed


def _space(
    model: Any, texts: tuple[str, ...], fixed: dict[str, str]
) -> dict[str, Any] | list[dict[str, Any]]:
    from deap_fs.evolution.strategies.names import as_strategy
    from deap_fs.studies.core.design import search_in

    if lone := [text for text in texts if "=" not in text]:
        raise ValueError(f"--vary takes PARAMETER=VALUES, as in penalty=0,0.1; got {lone[0]!r}.")
    typed = {name: notation.parse(text) for name, text in notation.named(texts, "--vary").items()}
    prefix, search = search_in(model)
    key = f"{prefix}strategy"
    strategies = typed.get("strategy", [search.strategy])
    settings = [{f"{key}__{name}" for name in as_strategy(each).get_params()} for each in strategies]
    known = set(model.get_params()).union(*settings)

    space = {}
    for name, values in typed.items():
        full = _full_name(name, known)
        if full in space:
            raise ValueError(f"--vary has {full!r} twice.")
        option = full.removeprefix(prefix)
        if option in ("cv", "readout_cv"):
            option = "folds"
        if was_given(option):
            raise ValueError(f"{flag_of(option)} has no effect, since --vary has {name}.")
        is_of_model = full.startswith("estimator__") or bool(prefix)
        if is_of_model and (flag := fixed.get(full.rpartition("__")[2])):
            raise ValueError(f"{flag} has no effect, since --vary has {name}.")
        is_distribution = len(values) == 1 and hasattr(values[0], "rvs")
        space[full] = values[0] if is_distribution else values

    varied = space.keys() & set().union(*settings)
    if all(varied <= own for own in settings):
        return space
    # Each strategy gets a grid of its own, without the settings that only the others have.
    return [
        {name: values for name, values in space.items() if name not in varied - own} | {key: [strategy]}
        for strategy, own in zip(strategies, settings, strict=True)
    ]


def _full_name(name: str, known: set[str]) -> str:
    """The least nested parameter whose name ends so: `penalty` is the search's, and not the model's."""
    name = name.replace("-", "_")
    matches = sorted(each for each in known if f"__{each}".endswith(f"__{name}"))
    if not matches:
        similar = get_close_matches(name, {each.rpartition("__")[2] for each in known})
        hint = f" Did you mean {' or '.join(map(repr, similar))}?" if similar else ""
        raise ValueError(f"The model and its strategy have no parameter {name!r}.{hint}")
    depth = min(each.count("__") for each in matches)
    first, *others = (each for each in matches if each.count("__") == depth)
    if others:
        raise ValueError(f"{name!r} may be {' or '.join([first, *others])}. Give the whole name.")
    return first
