"""`deap-fs select`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.assessing import assess
from deap_fs.cli.automatic import AUTOMATIC_MODELS, SPECTRA, model_name
from deap_fs.cli.choice import Choice, choice_of
from deap_fs.cli.long_tables import outer_folds, search_rows, search_rows_option
from deap_fs.cli.models import MODELS
from deap_fs.cli.output import Report, cautions, how_to_open, print_json, printable, tracked
from deap_fs.cli.quick_start import without_collecting
from deap_fs.cli.searcher import make_searcher
from deap_fs.cli.status import echo, stage
from deap_fs.cli.writing import Outputs, check_csv_name, reduced, save_model, write_csv

if TYPE_CHECKING:
    from deap_fs.cli.resuming import Reading
    from deap_fs.studies.assessment.result import Assessment
    from deap_fs.tables.dataset import Dataset
    from deap_fs.tracking.search_log import SearchLogger

selection_options = options.together(
    options.one_of(
        "--model",
        *AUTOMATIC_MODELS,
        *MODELS,
        help="auto chooses the model too. The default is knn with --committee, --searches, --search-rows, "
        "nsga2 and forward.",
    ),
    options.one_of("--strategy", "ga", "pso", "nsga2", "random", "forward"),
    click.option(
        "--committee",
        is_flag=True,
        help="Average the models of many short searches.  [default --searches: 40]",
    ),
    options.objective,
    options.subsets,
    search_rows_option,
    options.running,
    options.keeping,
)


@click.command()
@options.table_with_targets
@selection_options
@click.option("--output", "-o", type=options.OUTPUT, help="The reduced table.  [default: NAME.selected.csv]")
@click.option("--model-output", type=options.OUTPUT, help="The model for `predict`.  [default: NAME.model]")
@click.option("--no-output", is_flag=True, help="Write neither.")
def select(file: Path, no_output: bool, **given: Any) -> None:
    """Choose the columns of a table that best predict its target.

    It writes the reduced table and the model here, under names that are free.
    """
    table = given["output"]
    model = given["model_output"]
    if no_output and (table or model):
        raise ValueError("--output and --model-output have no effect with --no-output.")
    check_csv_name(table)
    named = {".selected.csv": table, ".model": model}
    outputs = None
    if not no_output:
        outputs = Outputs(file, named, given["force"], given["report"])

    def read() -> "Reading":
        from deap_fs.cli.resuming import read_for_checkpoint

        return read_for_checkpoint(file, given)

    run_selection(file.name, read, given, file, outputs=outputs)


def run_selection(
    name: str,
    read: Callable[[], "Reading"],
    given: dict[str, Any],
    *inputs: Path,
    outputs: Outputs | None = None,
) -> None:
    report = Report(given["report"], given["force"], *inputs)
    folder = given["checkpoint"]
    # The store opens while the libraries load and the search runs.
    with tracked(given["tracking"], "select", name) as log:
        with without_collecting():
            import deap_fs as fs
            import deap_fs.cli.resuming
            import deap_fs.studies.assessment.run
            from deap_fs.studies.core.study import STORED
            from deap_fs.tracking.search_log import SearchLogger

        reading = read()
        folds = given["folds"]
        seed = given["seed"]
        dataset = reading.dataset
        caution = reading.caution(is_assessed_anew=True)
        X = dataset.X
        y = dataset.targets
        groups = dataset.groups
        settings = {"strategy": given["strategy"], "random_state": seed, "n_jobs": given["jobs"]}
        given = given | {"model": model_name(dataset, given)}
        is_automatic = given["model"] in AUTOMATIC_MODELS
        if not is_automatic:
            settings["search_rows"] = search_rows(dataset, given)
        selector = make_searcher(dataset, given, **settings)
        searches = SearchLogger()
        with fs.ProgressBar(selector.budget, searches=(1 + folds) * _search_count(selector, dataset)) as bar:
            observers: list[Any] = [bar]
            if is_automatic:
                observers.append(searches)
            if log:
                observers.append(log)
            selector.fit(X, y, groups=groups, observers=observers, checkpoint=folder)
            kept_in = reading.assessment_in(folder, selector.budget)
            cv, sampling = outer_folds(selector, reading.assessed, given)
            assessment = assess(selector, reading, cv, seed, bar, kept_in)
        stage("Writing the results")
        assessment.facts["model"] = f"{given['model']} ({assessment.facts['model']})"
        assessment.facts["caution"] = caution
        choice = choice_of(selector, given["model"], dataset.target_names)
        selected = choice.selected
        if is_automatic:
            assessment.facts["answer"] = choice.lines
        assessment.facts["selected"] = selected
        scores = {"held_out_score": assessment.held_out_score} | assessment.baseline_scores()
        if log:
            log.log_metrics(scores)
            log.log_artifact(STORED, assessment.to_json())  # for `deap-fs report`

    if not given["as_json"]:
        echo(printable(*choice.lines, *assessment.summary().splitlines(), *sampling, *cautions(caution)))
        if log and log.run_id:
            echo(how_to_open(log))
    written: dict[str, str | None] = {"table": None, "model": None}
    try:
        if outputs:
            table, model = outputs.claim()
            write_csv(table, reduced(dataset, selected))
            written["table"] = str(table)
            save_model(model, selector, dataset)
            written["model"] = str(model)
            note = f"Wrote the reduced table to {table}, and the model for `deap-fs predict` to {model}."
            if given["model"] == SPECTRA:
                note += " The table has only the bands, but the model needs whole spectra."
            echo(printable(note), err=given["as_json"])
    finally:  # a file that cannot be written must not cost the result
        if given["as_json"]:
            facts = {
                "selected": selected,
                "n_rows": len(X),
                "n_features": X.shape[1],
                "search_rows": _rows_searched(selector, searches),
                "task": dataset.task,
                "model_name": given["model"],
                "scoring": assessment.scoring,
                "validation": assessment.validation,
                "caution": caution,
                "search_score": selector.search_score_,
                "failures": getattr(selector, "failures_", 0),
                "interval": assessment.interval,
                "pooled": assessment.pooled,
            }
            facts |= choice.facts | _target_facts(assessment, choice)
            print_json(facts | scores | written | {"run_id": log and log.run_id})
    report.write(assessment, f"Feature selection on {name}")


def _search_count(selector: Any, dataset: "Dataset") -> int:
    """Of one fit."""
    if hasattr(selector, "_search_count"):
        return int(selector._search_count(dataset.X, dataset.targets, dataset.groups))
    if hasattr(selector, "preprocessings"):
        return int(selector.n_searches * len(dataset.target_names))
    return int(selector.n_searches)


def _rows_searched(selector: Any, searches: "SearchLogger") -> int | None:
    if hasattr(selector, "search_rows_"):
        return int(selector.search_rows_)
    return searches.transcripts[0].parameters.get("rows")


def _target_facts(assessment: "Assessment", choice: Choice) -> dict[str, Any]:
    """The key `targets`, if there are several."""
    scores = assessment.outputs.to_dict("index")
    if not scores:
        return {}
    chosen = choice.facts.get("targets", {})
    return {"targets": {name: each | chosen.get(str(name), {}) for name, each in scores.items()}}
