"""`deap-fs select`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.assessing import Fitted, assessment_options, fit_and_assess
from deap_fs.cli.automatic import AUTOMATIC_MODELS, model_name
from deap_fs.cli.choice import Choice, choice_of
from deap_fs.cli.delivering import Delivery
from deap_fs.cli.long_tables import outer_folds, search_rows, search_rows_option
from deap_fs.cli.models import MODELS
from deap_fs.cli.output import Report, tracked
from deap_fs.cli.quick_start import without_collecting
from deap_fs.cli.searcher import make_searcher
from deap_fs.cli.writing import check_csv_name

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
    options.model_settings,
    options.one_of("--strategy", "ga", "pso", "nsga2", "random", "forward"),
    click.option(
        "--committee",
        is_flag=True,
        help="Average the models of many short searches.  [default --searches: 40]",
    ),
    options.objective,
    options.classes,
    options.subsets,
    search_rows_option,
    options.running,
    options.keeping,
)


@click.command()
@options.table_with_targets
@selection_options
@assessment_options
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
    named = {} if no_output else {"table": table, "model": model}

    def read() -> "Reading":
        from deap_fs.cli.resuming import read_for_checkpoint

        return read_for_checkpoint(file, given)

    run_selection(file.name, read, given, file, named)


def run_selection(
    name: str,
    read: Callable[[], "Reading"],
    given: dict[str, Any],
    file: Path | None = None,
    named: dict[str, Path | None] | None = None,
) -> None:
    """`named` are the files to write, as for `Delivery`. The demo has no `file`, and writes none."""
    delivery = Delivery(file, given, named or {})
    report = Report(given["report"], given["force"], *filter(None, [file]))
    # The store opens while the libraries load and the search runs.
    with tracked(given["tracking"], "select", name) as log:
        with without_collecting():
            import deap_fs.cli.resuming
            import deap_fs.studies.assessment.run  # noqa: F401
            from deap_fs.tracking.search_log import SearchLogger

        reading = read()
        dataset = reading.dataset
        given = given | {"model": model_name(dataset, given)}
        selector = _selector(dataset, given)
        cv, sampling = outer_folds(selector, reading.assessed, given)
        searches = SearchLogger()
        observers: list[Any] = [searches] if given["model"] in AUTOMATIC_MODELS else []
        if log:
            observers.append(log)
        fitted = fit_and_assess(
            selector, file, reading, given, cv, _search_count(selector, dataset), observers
        )

        assessment = fitted.assessment
        assessment.facts["model"] = f"{given['model']} ({assessment.facts['model']})"
        choice = choice_of(selector, given["model"], dataset.target_names)
        fitted.note_answer(choice)
        summary = [*choice.lines, *assessment.summary().splitlines(), *sampling]
        delivery.deliver(fitted, log, summary, _facts(fitted, given["model"], choice, searches))
    report.write(assessment, f"Feature selection on {name}")


def _selector(dataset: "Dataset", given: dict[str, Any]) -> Any:
    settings = {"strategy": given["strategy"], "random_state": given["seed"], "n_jobs": given["jobs"]}
    if given["model"] not in AUTOMATIC_MODELS:
        settings["search_rows"] = search_rows(dataset, given)
    return make_searcher(dataset, given, **settings)


def _facts(fitted: Fitted, name: str, choice: Choice, searches: "SearchLogger") -> dict[str, Any]:
    """The keys of `--json` that only this command has."""
    selector = fitted.model
    facts = {
        "model_name": name,
        "search_rows": _rows_searched(selector, searches),
        "search_score": selector.search_score_,
        "failures": getattr(selector, "failures_", 0),
        "table": None,
    }
    return facts | choice.facts | _target_facts(fitted.assessment, choice)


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
    # The searches in the inner folds have fewer.
    return max((each.parameters.get("rows", 0) for each in searches.transcripts), default=0) or None


def _target_facts(assessment: "Assessment", choice: Choice) -> dict[str, Any]:
    """The key `targets`, if there are several."""
    scores = assessment.outputs.to_dict("index")
    if not scores:
        return {}
    chosen = choice.facts.get("targets", {})
    return {"targets": {name: each | chosen.get(str(name), {}) for name, each in scores.items()}}
