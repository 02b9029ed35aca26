"""`deap-fs train`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.models import prepared
from deap_fs.cli.output import check_output, how_to_open, printable, tracked

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset


def _layers(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, ...]:
    sizes = [size.strip() for size in text.split(",")]
    if not all(size.isdecimal() and int(size) for size in sizes):
        raise click.BadParameter(f"each layer needs at least 1 unit, as in 10 or 8,4; got {text!r}.")
    return tuple(map(int, sizes))


def _one_of(name: str, *choices: str, help: str | None = None) -> options.Decorator:
    return click.option(name, type=click.Choice(choices), default=choices[0], show_default=True, help=help)


@click.command()
@options.table
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to save the model.  [default: the file's name with .model, here]",
)
@options.force
@click.option(
    "--hidden",
    "hidden_layer_sizes",
    default="10",
    callback=_layers,
    help="Units a layer, as 8,4.  [default: 10]",
)
@_one_of("--activation", "tanh", "logistic", "relu", "identity")
@_one_of("--readout", "evolve", "solve", help="Evolve the output layer too, or solve it by ridge regression.")
@_one_of("--encoding", "real", "binary", "gray")
@_one_of("--strategy", "ga", "pso")
@click.option("--budget", type=click.IntRange(min=1), help="Evaluations a search.  [default: by the size]")
@click.option("--penalty", type=click.FloatRange(min=0), help="The weight decay.  [default: by the noise]")
@click.option("--polish", is_flag=True, help="Finish with gradient descent.")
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
        from deap_fs.studies.rivals import rivals_of, side_by_side
        from deap_fs.tables.dataset import read_dataset
        from deap_fs.tables.new_rows import description

        dataset = read_dataset(file, target, task, group)
        X, y, groups = dataset.X, dataset.y, dataset.groups
        read = f"Read {len(X)} rows and {X.shape[1]} features; {dataset.task} of {y.name!r}."
        click.echo(printable(read, *dataset.notes), err=True)
        kind = fs.EvolvedMLPClassifier if dataset.task == "classification" else fs.EvolvedMLPRegressor
        network = kind(
            random_state=seed, n_jobs=jobs, penalty="auto" if penalty is None else penalty, **settings
        )
        model, bar = prepared(network, dataset, scaled=False), fs.ProgressBar(network.budget, 1 + folds)

        def arguments(*observers: Any) -> dict[str, Any]:
            step = model.steps[-1][0]
            return {f"{step}__groups": groups, f"{step}__observers": tuple(filter(None, observers))}

        model.fit(X, y, **arguments(bar, log))
        rivals: dict[str, Any] = {
            name: (prepared(rival, dataset, scaled=True), {})
            for name, rival in rivals_of(network, len(X)).items()
        }
        found = side_by_side({"held_out": (model, arguments(bar))} | rivals, X, y, folds, groups, seed)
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
