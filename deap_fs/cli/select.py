"""`deap-fs select` and `deap-fs demo`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli import options
from deap_fs.cli.models import MODELS
from deap_fs.cli.output import Report, how_to_open, print_json, printable, tracked
from deap_fs.cli.reading import announced, read_table
from deap_fs.cli.searcher import make_searcher

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

selection_options = options.together(
    options.one_of("--model", *MODELS),
    options.one_of("--strategy", "ga", "pso", "nsga2", "random", "forward"),
    options.objective,
    options.subsets,
    options.running,
    options.keeping,
)


@click.command()
@options.table
@selection_options
def select(file: Path, **given: Any) -> None:
    """Choose the columns of a table that best predict its target."""
    _select(file.name, lambda: read_table(file, given), given, file)


@click.command()
@selection_options
def demo(**given: Any) -> None:
    """Choose among the 30 features of scikit-learn's breast cancer data."""

    def read() -> "Dataset":
        from sklearn.datasets import load_breast_cancer

        from deap_fs.tables.dataset import Dataset

        X, y = load_breast_cancer(return_X_y=True, as_frame=True)
        return announced(Dataset(X, y, "classification"))

    _select("breast cancer", read, given)


def _select(name: str, read: Callable[[], "Dataset"], given: dict[str, Any], *inputs: Path) -> None:
    report, folder = Report(given["report"], given["force"], *inputs), given["checkpoint"]
    # The store opens while the libraries load and the search runs.
    with tracked(given["tracking"], f"select {name}") as log:
        import deap_fs as fs
        from deap_fs.studies.study import STORED

        dataset, folds, seed = read(), given["folds"], given["seed"]
        X, y, groups = dataset.X, dataset.y, dataset.groups
        selector = make_searcher(
            dataset, given, strategy=given["strategy"], random_state=seed, n_jobs=given["jobs"]
        )
        with fs.ProgressBar(selector.budget, searches=(1 + folds) * selector.n_searches) as bar:
            selector.fit(X, y, groups=groups, observers=[bar, log] if log else [bar], checkpoint=folder)
            assessment = fs.assess(
                selector,
                X,
                y,
                cv=folds,
                groups=groups,
                random_state=seed,
                observers=[bar],
                progress=False,
                # A larger budget continues the search, but is another model to assess.
                checkpoint=folder and folder / f"assessment-{selector.budget}",
            )
        scores = {
            "held_out_score": assessment.held_out_score,
            "all_features_score": assessment.all_features_score,
        }
        if log:
            log.log_metrics(scores)
            log.log_artifact(STORED, assessment.to_json())  # for `deap-fs report`

    selected = selector.get_feature_names_out().tolist()
    if given["as_json"]:
        facts = {
            "selected": selected,
            "n_rows": len(X),
            "n_features": X.shape[1],
            "task": dataset.task,
            "scoring": assessment.scoring,
            "search_score": selector.search_score_,
        }
        print_json(facts | scores | {"pooled": assessment.pooled, "run_id": log and log.run_id})
    else:
        click.echo(printable(f"Selected {len(selected)} of {X.shape[1]} features: {', '.join(selected)}"))
        click.echo(printable(*assessment.summary().splitlines()))
        if log and log.run_id:
            click.echo(how_to_open(log))
    report.write(assessment, f"Feature selection on {name}")
