"""`deap-fs train`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.models import prepared
from deap_fs.cli.output import check_output, how_to_open, printable, tracked
from deap_fs.cli.reading import read_table

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset


@click.command()
@options.table
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to save the model.  [default: the file's name with .model, here]",
)
@options.force
@options.network
@options.one_of("--strategy", "ga", "pso")
@click.option("--budget", type=click.IntRange(min=1), help="Evaluations a search.  [default: by the size]")
@click.option("--penalty", type=click.FloatRange(min=0), help="The weight decay.  [default: by the noise]")
@options.running
def train(
    file: Path,
    target: str | None,
    task: str | None,
    group: str | None,
    output: Path | None,
    force: bool,
    folds: int,
    seed: int,
    jobs: int | None,
    tracking: bool,
    as_json: bool,
    penalty: float | None,
    **settings: Any,
) -> None:
    """Evolve a network that predicts a table's target, and save it for `deap-fs predict`."""
    output = output or Path(Path(file.name.removesuffix(".gz")).stem + ".model")
    check_output(output, force, file)
    with tracked(tracking, f"train {file.name}") as log:
        import deap_fs as fs
        from deap_fs.tables.new_rows import description

        dataset = read_table(file, {"target": target, "task": task, "group": group})
        X, y, groups = dataset.X, dataset.y, dataset.groups
        kind = fs.EvolvedMLPClassifier if dataset.task == "classification" else fs.EvolvedMLPRegressor
        network = kind(
            random_state=seed, n_jobs=jobs, penalty="auto" if penalty is None else penalty, **settings
        )
        model, bar = prepared(network, dataset, scaled=False), fs.ProgressBar(network.budget, 1 + folds)
        step = model.steps[-1][0]
        model.fit(X, y, **{f"{step}__groups": groups, f"{step}__observers": (bar, log) if log else (bar,)})
        assessment = fs.assess(model, X, y, folds, groups, seed, observers=[bar], progress=False)
        scores = {"held_out": assessment.held_out_score} | assessment.baselines
        found = {name: (score, assessment.errors[name]) for name, score in scores.items()}
        figures = {"polished": int(network.polished_)} | {
            f"{name}_{measure}": value
            for name, pair in found.items()
            for measure, value in zip(("score", "error"), pair, strict=True)
        }
        check_output(output, force, file)  # the search took a while
        fs.save(model, output, notes={"table": description(dataset)})
        if log:
            log.log_metrics(figures)
            log.log_artifact("network.model", output)

    if as_json:
        facts = {
            "model": str(output),
            "n_rows": len(X),
            "n_features": X.shape[1],
            "task": dataset.task,
            "scoring": "accuracy" if dataset.task == "classification" else "r2",
            "search_score": network.search_score_,
        }
        click.echo(
            json.dumps(facts | figures | {"polished": network.polished_, "run_id": log and log.run_id})
        )
        return
    click.echo(printable(*_summary(network, dataset, found, folds), f"Saved the model as {output}."))
    if log and log.run_id:
        click.echo(how_to_open(log))


def _summary(
    network: Any, dataset: "Dataset", found: dict[str, tuple[float, float]], folds: int
) -> list[str]:
    score, error = ("accuracy", "error") if dataset.task == "classification" else ("R2", "RMSE")
    labels = {
        "held_out": "evolved, gradient-polished" if network.polished_ else "evolved network",
        "backpropagation": "backpropagation (L-BFGS)",
        "linear": "linear model",
    }
    sizes = "-".join(map(str, [network.n_features_in_, *map(len, network.intercepts_)]))
    return [
        f"Evolved a {sizes} network in {network.n_evaluations_:,} evaluations.",
        f"{f'Held-out, over {folds} folds':<28}{error:>10}{score:>10}",
        *(f"  {labels[name]:<26}{pair[1]:>10.4g}{pair[0]:>10.4g}" for name, pair in found.items()),
        f"Search score (optimistic): {network.search_score_:.4g}",
    ]
