"""The programs in benchmarks/studies, each on a small generated table."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from samples import classes, quantities
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from deap_fs.plots.picture import Picture

PROGRAMS = Path(__file__).parents[2] / "benchmarks" / "studies"


@pytest.fixture
def run(monkeypatch):
    """Runs a program here, and gives a reader of the tables that it wrote."""
    monkeypatch.syspath_prepend(PROGRAMS)
    monkeypatch.setattr(Picture, "png", lambda self: b"")  # the reports would draw each figure again

    def run(program, X, y, options):
        pd.DataFrame(X).assign(target=y).to_csv("data.csv", index=False)
        monkeypatch.setattr(sys, "argv", [program, "data.csv", *options.split()])
        runpy.run_path(str(PROGRAMS / program))
        return lambda name, **settings: pd.read_csv(f"data-results/{name}.csv", **settings)

    return run


def figures():
    return {path.stem for path in Path("data-results").glob("*.png")}


def test_raman(run):
    rng, axis = np.random.default_rng(0), np.arange(40)
    amounts = rng.uniform(1, 2, (20, 2)).repeat(2, axis=0)
    X = amounts @ np.exp(-(((axis - np.array([[10], [28]])) / 3) ** 2)) + rng.normal(0, 0.003, (40, 40))
    pd.DataFrame({"group": np.arange(40) // 2}).to_csv("groups.csv", index=False)
    options = "--groups groups.csv --budget 6 --folds 2 --settings 1 --without 0 1 --jobs 1 --no-tracking"
    table = run("raman.py", pd.DataFrame(X, columns=500 + 2 * axis), amounts[:, 0], options)
    errors = table("errors", header=[0, 1], index_col=0)
    # The original study has no SpectraRegressor.
    assert errors.loc[:, (["original", "nested"], "rmsep")].count().tolist() == [12, 13]
    assert errors.loc["ensemble, weighted", ("nested", "rmsep")] < 0.2 * amounts[:, 0].std()
    assert figures() == {"spectrum", "spectrum_original", "predicted"}


def test_the_anchor_is_scikit_learns_pls(run, capsys):
    X, y = quantities()
    run("pls_anchor.py", X, y, "")
    predicted = cross_val_predict(PLSRegression(3, scale=False), X[:50], y[:50], cv=LeaveOneOut())
    assert (
        f"3 components, compiled: {np.sqrt(np.mean((predicted - y[:50]) ** 2)):.4f}"
        in capsys.readouterr().out
    )


def test_machining(run):
    X, y = quantities(40, 3)
    X[2] = X[0]  # replicates
    X = pd.DataFrame(X).assign(tool=["new", "worn"] * 20)
    table = run("machining.py", X, y, "--budget 200 --repeats 2 --hidden 2 --jobs 1")
    trainers = {f"{name} on {genes}" for name in ("GA", "PSO") for genes in ("bits", "reals")}
    trainers |= {"textbook GA on bits", "random", "backpropagation"}
    assert set(table("means").dropna(subset="held_out_score")["strategy"]) == trainers
    client = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    runs = client.search_runs([client.get_experiment_by_name("data").experiment_id])
    (parent,) = (each.info.run_id for each in runs if "mlflow.parentRunId" not in each.data.tags)
    assert len(runs) == 1 + 6 * 2
    assert "results/convergence.png" in [file.path for file in client.list_artifacts(parent, "results")]


def test_odour(run):
    pd.DataFrame({"group": np.arange(50) // 2}).to_csv("groups.csv", index=False)
    options = "--groups groups.csv --folds 2 --repeats 2 --step 4 --budget 10 --jobs 1 --no-tracking"
    table = run("odour.py", *classes(50, 6), options)
    best = table("best_lengths")
    assert best.groupby("ranking").size().to_dict() == {"correlation": 9, "GA": 9, "PSO": 9}
    assert len(table("hardest_rows")) == 10
    assert figures() == {"score", "training_time", "testing_time", "model_size"}


def test_ecoli(run):
    options = "--shares 0.3 0.7 --folds 2 --trees 1 --seeds 2 --jobs 1 --no-tracking"
    table = run("ecoli.py", *classes(60, 4), options)
    assert table("thresholds")["size"].is_monotonic_decreasing
    assert table("searches", index_col=0).loc[["GA", "PSO"], "found_the_best"].tolist() == [2, 2]
    assert figures() == {"thresholds", "holdout", "stratified"}
    with pytest.raises(SystemExit, match="exists"):
        run("ecoli.py", *classes(60, 4), options)
