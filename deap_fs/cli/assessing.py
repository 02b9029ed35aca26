"""The work that `select` and `train` share: the final fit, its assessment, and the score on a test file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.choice import Choice
from deap_fs.cli.classes import point_out_default_positive, positive_of, scoring_of
from deap_fs.cli.given import add_input
from deap_fs.cli.status import stage

if TYPE_CHECKING:
    from deap_fs.cli.external_file import ExternalFile
    from deap_fs.cli.resuming import Reading
    from deap_fs.evolution.generation import Observer
    from deap_fs.studies.assessment.result import Assessment


def _test_file(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path:
        add_input(path)
    return path


def _csv_file(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() != ".csv":
        raise click.BadParameter(f"the predictions are CSV, so the name must end in .csv; got {path.name!r}.")
    return path


assessment_options = options.together(
    click.option(
        "--test",
        type=options.EXISTING,
        callback=_test_file,
        help="Score the final model and the baselines once on the rows of this file.",
    ),
    click.option(
        "--predictions",
        type=options.OUTPUT,
        callback=_csv_file,
        help="Write the predictions for the held-out rows and the test rows to this CSV file.",
    ),
)


@dataclass(frozen=True)
class Fitted:
    """A command's final model, and what is known about it."""

    #: The file of the training table. The demo has none.
    file: Path | None
    reading: "Reading"
    test: "ExternalFile | None"
    model: Any
    assessment: "Assessment"

    @property
    def caution(self) -> str | None:
        return self.reading.caution(is_assessed_anew=True)

    def note_answer(self, choice: Choice) -> None:
        """For the report, which is made from the assessment alone."""
        from deap_fs.tables.new_rows import group_column

        dataset = self.reading.assessed
        self.assessment.facts |= {
            "file": {
                "group": group_column(dataset),
                "group_pattern": dataset.group_pattern,
                "rows_without_target": dataset.rows_without_target,
            },
            "method": choice.facts.get("method"),
            "selected": choice.selected,
            "answer": choice.lines,
            "bands": choice.facts.get("bands"),
            "caution": self.caution,
        }


def fit_and_assess(
    model: Any,
    file: Path | None,
    reading: "Reading",
    given: dict[str, Any],
    cv: Any,
    searches: int,
    observers: Sequence["Observer"],
) -> Fitted:
    """Fit `model` on all the rows, which takes so many `searches` and is shown to the `observers`."""
    import deap_fs as fs
    from deap_fs.studies.core.design import searching

    dataset = reading.dataset
    assessed = reading.assessed
    folder = given["checkpoint"]
    scored = {"scoring": scoring_of(dataset, given), "positive": positive_of(dataset, given)}
    test = _checked_test(model, file, reading, given, scored)
    prefix, search = searching(model)
    with fs.ProgressBar(search.budget, searches=(1 + given["folds"]) * searches) as bar:
        arguments = {"groups": dataset.groups, "observers": [bar, *observers], "checkpoint": folder}
        model.fit(dataset.X, dataset.targets, **{prefix + name: value for name, value in arguments.items()})
        stage("Fitting the baselines")  # it shows once the bar of the searches has gone
        assessment = fs.assess(
            model,
            assessed.X,
            assessed.targets,
            cv=cv,
            groups=assessed.groups,
            random_state=given["seed"],
            test=test.argument if test else None,
            final_model=model if test else None,
            observers=[bar],
            progress=False,
            checkpoint=reading.assessment_in(folder, search.budget or "default"),
            **scored,
        )
    point_out_default_positive(dataset, given)
    stage("Writing the results")
    if test:
        assessment.facts["test"]["cautions"] += test.cautions
    return Fitted(file, reading, test, model, assessment)


def _checked_test(
    model: Any, file: Path | None, reading: "Reading", given: dict[str, Any], scored: dict[str, Any]
) -> "ExternalFile | None":
    """The file of `--test`, which is refused now if `assess` would refuse it after the search."""
    if file is None or given["test"] is None:
        return None
    from deap_fs.cli.external_file import read_external_file
    from deap_fs.studies.assessment.external import check_test_set

    dataset = reading.assessed
    test = read_external_file(given["test"], file, dataset, given)
    check_test_set(test.argument, model, dataset.X, dataset.targets, **scored)
    return test
