"""`deap-fs train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.assessing import Fitted, assessment_options, fit_and_assess
from deap_fs.cli.choice import Choice, choice_of_network
from deap_fs.cli.delivering import Delivery
from deap_fs.cli.output import Report, tracked
from deap_fs.cli.searcher import NETWORK, folds_of, make_searcher

if TYPE_CHECKING:
    from deap_fs.studies.assessment.result import Assessment

#: The name of the error, for each task.
_ERRORS = {"classification": "error", "regression": "RMSE"}


@click.command()
@options.table
@click.option(
    "--output",
    "--model-output",
    "-o",
    "output",
    type=options.OUTPUT,
    help="The model for `predict`.  [default: NAME.model]",
)
@options.network
@options.model_settings
@options.classes
@options.one_of("--strategy", "ga", "pso", "de", "cmaes")
@click.option("--budget", type=click.IntRange(min=1), help="Evaluations a search.  [default: by the size]")
@click.option("--penalty", type=click.FloatRange(min=0), help="The weight decay.  [default: by the noise]")
@options.running
@options.keeping
@assessment_options
def train(file: Path, **given: Any) -> None:
    """Evolve a network that predicts a table's target, and save it for `deap-fs predict`."""
    delivery = Delivery(file, given, {"model": given["output"]})
    report = Report(given["report"], given["force"], file)
    with tracked(given["tracking"], "train", file.name) as log:
        from deap_fs.cli.resuming import read_for_checkpoint

        reading = read_for_checkpoint(file, given)
        settings = {"strategy": given["strategy"], "random_state": given["seed"], "n_jobs": given["jobs"]}
        # Here --folds is for the assessment alone, and not for the readout.
        model = make_searcher(reading.dataset, given | {"model": NETWORK, "folds": None}, **settings)
        cv = folds_of(reading.assessed, given["folds"])
        fitted = fit_and_assess(model, file, reading, given, cv, 1, [log] if log else [])

        network = model[-1]
        choice = choice_of_network(model)
        fitted.note_answer(choice)
        metrics = {f"{name}_error": error for name, error in fitted.assessment.errors.items()}
        metrics["polished"] = int(network.polished_)
        facts = {"search_score": network.search_score_, "polished": network.polished_}
        delivery.deliver(fitted, log, _summary(fitted, choice), facts, metrics)
        if log:
            log.log_artifact("network.model", delivery.written["model"])
    report.write(fitted.assessment, f"An evolved network for {file.name}")


def _summary(fitted: Fitted, choice: Choice) -> list[str]:
    from deap_fs.studies.core.verdicts import interval_text, sample_lines, verdict_lines

    network = fitted.model[-1]
    assessment = fitted.assessment
    score = "R2" if assessment.scoring == "r2" else assessment.scoring.replace("_", " ")
    return [
        *choice.lines,
        *_score_table(network, assessment, _ERRORS[fitted.reading.dataset.task], score),
        f"The network's {score}: {interval_text(assessment.interval)}.",
        *verdict_lines(assessment.appraisal),
        *sample_lines(assessment.appraisal),
        *assessment.figure_lines("held_out"),
        *assessment.test_lines(),
        *assessment.figure_lines("test"),
        f"Search score (optimistic): {network.search_score_:.4g} for the final network",
    ]


def _score_table(network: Any, assessment: "Assessment", error: str, score: str) -> list[str]:
    """`error` and `score` are the headings of its columns."""
    labels = {
        "held_out": "evolved, gradient-polished" if network.polished_ else "evolved network",
        "backpropagation": "L-BFGS on all inputs" if network.select_features else "backpropagation (L-BFGS)",
        "linear": "linear model",
        "lasso": "lasso",
        "chance": "chance",
    }
    scores = {"held_out": assessment.held_out_score} | assessment.baselines
    scores["chance"] = assessment.chance_score
    width = max(10, len(score) + 2)
    errors = assessment.errors
    return [
        f"{f'Held-out, over {len(assessment.table)} folds':<28}{error:>10}{score:>{width}}",
        *(f"  {labels[name]:<26}{errors[name]:>10.4g}{scores[name]:>{width}.4g}" for name in scores),
    ]
