"""`deap-fs train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.assessing import assess
from deap_fs.cli.models import prepared
from deap_fs.cli.output import cautions, how_to_open, print_json, printable, tracked
from deap_fs.cli.searcher import folds_of, used_features
from deap_fs.cli.status import echo
from deap_fs.cli.writing import Outputs, save_model

if TYPE_CHECKING:
    from deap_fs.studies.assessment.result import Assessment
    from deap_fs.tables.dataset import Dataset

#: The names of the score and of the error, for each task.
_HEADINGS = {"classification": ("accuracy", "error"), "regression": ("R2", "RMSE")}


@click.command()
@options.table
@click.option("--output", "-o", type=options.OUTPUT, help="The model for `predict`.  [default: NAME.model]")
@options.force
@options.network
@options.one_of("--strategy", "ga", "pso", "de", "cmaes")
@click.option("--budget", type=click.IntRange(min=1), help="Evaluations a search.  [default: by the size]")
@click.option("--penalty", type=click.FloatRange(min=0), help="The weight decay.  [default: by the noise]")
@options.running
@options.checkpoint
def train(file: Path, folds: int, seed: int, checkpoint: Path | None, **given: Any) -> None:
    """Evolve a network that predicts a table's target, and save it for `deap-fs predict`."""
    outputs = Outputs(file, {".model": given["output"]}, given["force"])
    with tracked(given["tracking"], "train", file.name) as log:
        import deap_fs as fs
        from deap_fs.cli.resuming import read_for_checkpoint

        reading = read_for_checkpoint(file, given | {"checkpoint": checkpoint})
        dataset = reading.dataset
        caution = reading.caution(is_assessed_anew=True)
        X = dataset.X
        y = dataset.y
        groups = dataset.groups
        kind = fs.EvolvedMLPClassifier if dataset.task == "classification" else fs.EvolvedMLPRegressor
        settings = {name: given[name] for name in ("strategy", "budget", *options.names(options.network))}
        if given["penalty"] is not None:
            settings["penalty"] = given["penalty"]
        network = kind(random_state=seed, n_jobs=given["jobs"], shuffle=not dataset.ordered, **settings)
        model = prepared(network, dataset, scaled=False)
        with fs.ProgressBar(network.budget, 1 + folds) as bar:
            observers = (bar, log) if log else (bar,)
            arguments = {"groups": groups, "observers": observers, "checkpoint": checkpoint}
            model.fit(X, y, **{f"{model.steps[-1][0]}__{name}": value for name, value in arguments.items()})
            kept_in = reading.assessment_in(checkpoint, network.budget or "default")
            assessment = assess(model, reading, folds_of(reading.assessed, folds), seed, bar, kept_in)
        scores = {"held_out": assessment.held_out_score} | assessment.baselines
        scores["chance"] = assessment.chance_score
        figures: dict[str, float] = {"polished": int(network.polished_)}
        for name, score in scores.items():
            figures |= {f"{name}_score": score, f"{name}_error": assessment.errors[name]}
        selected = used_features(model)
        if log:
            log.log_metrics(figures)
        if not given["as_json"]:
            echo(printable(*_summary(network, dataset, assessment, scores, selected), *cautions(caution)))
        saved = None
        try:
            (output,) = outputs.claim()
            save_model(output, model, dataset)
            saved = str(output)
            if log:
                log.log_artifact("network.model", output)
        finally:  # a file that cannot be written must not cost the result
            if given["as_json"]:
                facts = _facts(network, dataset, assessment) | {"model": saved, "run_id": log and log.run_id}
                print_json(figures | facts | {"selected": selected, "caution": caution})
    if not given["as_json"]:
        echo(printable(f"Saved the model as {saved}."))
        if log and log.run_id:
            echo(how_to_open(log))


def _facts(network: Any, dataset: "Dataset", assessment: "Assessment") -> dict[str, Any]:
    return {
        "n_rows": len(dataset.X),
        "n_features": dataset.X.shape[1],
        "task": dataset.task,
        "scoring": assessment.scoring,
        "validation": assessment.validation,
        "search_score": network.search_score_,
        "interval": assessment.interval,
        "polished": network.polished_,
    }


def _summary(
    network: Any, dataset: "Dataset", assessment: "Assessment", scores: dict[str, float], selected: list[str]
) -> list[str]:
    from deap_fs.studies.core.verdicts import interval_text, sample_lines, verdict_lines

    score, error = _HEADINGS[dataset.task]
    labels = {
        "held_out": "evolved, gradient-polished" if network.polished_ else "evolved network",
        "backpropagation": "backpropagation (L-BFGS)",
        "linear": "linear model",
        "lasso": "lasso",
        "chance": "chance",
    }
    inputs = network.n_features_in_
    choice = []
    if network.select_features:
        inputs = network.support_.sum()
        choice = [f"It uses {len(selected)} of {dataset.X.shape[1]} features: {', '.join(selected)}."]
        labels["backpropagation"] = "L-BFGS on all inputs"
    sizes = "-".join(map(str, [inputs, *map(len, network.intercepts_)]))
    return [
        f"Evolved a {sizes} network in {network.n_evaluations_:,} evaluations.",
        *choice,
        f"{f'Held-out, over {len(assessment.table)} folds':<28}{error:>10}{score:>10}",
        *(f"  {labels[name]:<26}{assessment.errors[name]:>10.4g}{scores[name]:>10.4g}" for name in scores),
        f"The network's {score}: {interval_text(assessment.interval)}.",
        *verdict_lines(assessment.appraisal),
        *sample_lines(assessment.appraisal),
        f"Search score (optimistic): {network.search_score_:.4g}",
    ]
