"""The command line, run as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from samples import classes, python


def deap_fs(*arguments):
    command = [Path(sys.executable).with_name("deap-fs"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.fixture
def table():
    X, y = classes(120, 8)
    frame = pd.DataFrame(X, columns=list("abcdefgh")).assign(label=np.array(["no", "yes"])[y])
    frame.to_csv("table.csv", index=False)
    return frame


def test_importing_and_help_load_no_heavy_library():
    code = "import sys, deap_fs.cli; print(*{'mlflow', 'numba', 'pandas', 'sklearn'} & set(sys.modules))"
    assert python(code).strip() == ""
    assert "select" in deap_fs("--help").stdout


def test_select_reports_and_leaves_one_run(table):
    options = "--model", "knn", "--budget", "150", "--strategy", "pso", "--json"
    done = deap_fs("select", "table.csv", "--target", "label", *options)
    report = json.loads(done.stdout)
    assert {"a", "b", "c"} <= set(report["selected"])
    assert (report["n_rows"], report["n_features"]) == (120, 8)
    assert min(report["held_out_score"], report["all_features_score"], report["search_score"]) > 0.7

    client = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    (run,) = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    assert (run.info.run_id, run.info.status, run.data.params["strategy"]) == (
        report["run_id"],
        "FINISHED",
        "PSO",
    )
    assert run.data.metrics["held_out_score"] == report["held_out_score"]
    assert [metric.step for metric in client.get_metric_history(run.info.run_id, "fitness_mean")] == [0, 1, 2]


def test_the_demo_shows_both_scores_and_can_leave_nothing_behind():
    done = deap_fs("demo", "cancer", "--budget", "100", "--no-tracking")
    assert all(
        words in done.stdout
        for words in ("of 30 features", "Held-out accuracy: 0.9", "all features: 0.9", "optimistic")
    )
    assert not list(Path().iterdir())


def test_text_gaps_and_identifiers_are_dealt_with_and_names_stay_text(table):
    table = table.assign(id=[f"row {row}" for row in range(120)], d=np.nan, h=table["label"].str.upper())
    table.loc[:11, "h"] = "MAYBE"  # an exact copy of the target would stop the command
    table.loc[12:17, "h"] = table.loc[12:17, "h"].map({"YES": "NO", "NO": "YES"})
    table.rename(columns={"h": "\x1b[31m[bold]h"}).to_csv("table.csv", index=False)
    done = deap_fs(
        "select",
        "table.csv",
        "--target",
        "label",
        "--budget",
        "8",
        "--folds",
        "2",
        "--model",
        "tree",
        "--no-tracking",
    )
    assert "identifiers: 'id'" in done.stderr
    assert r"\x1b[31m[bold]h" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["table.csv", "--target", "lable"], "no column 'lable'. Did you mean 'label'?"),
        (["table.csv", "--min-features", "9"], "only 8"),
        (["absent.csv"], "does not exist"),
    ],
)
def test_bad_input_ends_in_one_line_that_names_the_cause(table, arguments, message):
    done = deap_fs("select", *arguments, "--json", "--no-tracking")
    assert done.returncode
    assert not done.stdout
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_constraints_by_name_and_by_position(table):
    constraints = [
        "--require",
        "h",
        "--exclude",
        "1",
        "--together",
        "b,g",
        "--cost",
        "e",
        "900",
        "--penalty",
        "1",
    ]
    done = deap_fs("select", "table.csv", *constraints, "--searches", "2", "--json", "--no-tracking")
    selected = set(json.loads(done.stdout)["selected"])
    assert selected >= {"b", "g", "h"}
    assert not selected & {"a", "e"}
