"""What `compare` and `sweep` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.automatic import AUTOMATIC_MODELS
from deap_fs.cli.classes import check_positive_is_scored, scoring_of
from deap_fs.cli.config import config
from deap_fs.cli.models import MODELS
from deap_fs.cli.output import Report
from deap_fs.cli.searcher import NETWORK

if TYPE_CHECKING:
    from deap_fs.cli.resuming import Reading
    from deap_fs.studies.core.study import Study
    from deap_fs.tables.dataset import Dataset
    from deap_fs.tracking.mlflow.logger import MLflowLogger


def study_options(repeats: int, test_size: float) -> options.Decorator:
    return options.together(
        click.option(
            "--repeats",
            type=click.IntRange(min=1),
            default=repeats,
            show_default=True,
            help="Splits of the rows.",
        ),
        click.option(
            "--test-size",
            type=click.FloatRange(0, 1, min_open=True, max_open=True),
            help=f"The fraction of the rows that a split holds out.  [default: {test_size}; in time, 1/6]",
        ),
        config,
        options.columns,
        options.one_of(
            "--model",
            *MODELS,
            *AUTOMATIC_MODELS,
            NETWORK,
            help="With network, weights are evolved, and not subsets.",
        ),
        options.model_settings,
        options.objective,
        options.classes,
        options.subsets,
        options.network,
        options.running,
        options.scheduler,
        options.keeping,
    )


def checked_report(given: dict[str, Any], *files: Path) -> Report:
    """Refuse what can be refused before any work."""
    if given["scheduler"] and given["jobs"] is not None:
        raise ValueError("Give --jobs or --scheduler, not both.")
    check_positive_is_scored(given)
    return Report(given["report"], given["force"], *files)


def study_arguments(dataset: "Dataset", given: dict[str, Any]) -> dict[str, Any]:
    rows = len(dataset.y)
    if given["test_size"] and (1 - given["test_size"]) * rows < 1:
        raise ValueError(f"--test-size {given['test_size']} leaves none of the {rows:,} rows to train on.")
    return {name: given[name] for name in ("repeats", "test_size", "checkpoint")} | {
        "scoring": scoring_of(dataset, given),
        "X": dataset.X,
        "y": dataset.y,
        "groups": dataset.groups,
        "random_state": given["seed"],
        "n_jobs": given["jobs"],
        "client": given["scheduler"],
    }


def held_out_facts(study: "Study", reading: "Reading") -> dict[str, Any]:
    """The keys of `--json` that go with any held-out score."""
    return {"validation": study.validation, "caution": reading.caution()} | study.baseline_scores()


def keep_caution(study: "Study", reading: "Reading", log: "MLflowLogger | None") -> None:
    """Put the reading's caution, if it has one, in the study's report and in the files of its run."""
    study.facts["caution"] = reading.caution()
    if log and study.facts["caution"]:
        for name, content in study.artifacts().items():
            log.log_artifact(name, content)


def records(table: Any) -> Any:
    return table.to_dict("records")
