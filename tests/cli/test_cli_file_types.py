"""Every command gives one result for a table, however it is saved and wherever its labels are."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

RNG = np.random.default_rng(0)
NAMES = [f"column {place}" for place in range(1, 5)]
X = pd.DataFrame(RNG.normal(size=(40, 4)).round(2), columns=NAMES)
Y = (X["column 1"] + 2 * X["column 4"] + RNG.normal(size=40) / 9).round(2).rename("label")
TABLE = X.assign(label=Y)
IDS = [f"s{row}" for row in range(40)]

QUICK = "--budget 12 --no-tracking --json"
COMMANDS = {
    "select": f"{QUICK} --model ridge --folds 2 --no-output",
    "train": f"{QUICK} --hidden 1 --folds 2 --budget 120 -o t.model --force",
    "compare": f"{QUICK} --model ridge --strategy ga --strategy pso --repeats 2 --no-baselines",
    "sweep": f"{QUICK} --model ridge --vary population_size=4,6 --repeats 2",
    "curve": "--model ridge --ranking correlation --folds 2 --sizes 1,2 --no-tracking --json",
    "filter": "--json",
}
SELECT = "--model ridge --budget 30 --folds 2 --no-tracking --json"


@pytest.fixture
def run(deap_fs):
    return lambda line, *more: deap_fs(*line.split(), *more)


@pytest.fixture
def copies():
    """The file of each copy, and that of its labels."""
    TABLE.to_csv("t.csv", index=False)
    text = TABLE.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    Path("german.csv").write_bytes(f"Messwerte für 2024\r\n\r\n{text}\r\n".encode("cp1252"))
    TABLE.to_csv("t.txt.bz2", index=False, sep="\t")
    TABLE.to_parquet("t.parquet")
    head = "".join(f"@attribute '{name}' real\n" for name in TABLE)
    Path("t.arff").write_text(f"@relation t\n{head}@data\n{TABLE.to_csv(index=False, header=False)}")
    savemat("t.mat", {"X": X.to_numpy().T, "label": Y.to_numpy()})
    dump_svmlight_file(X, Y, "t.svm", zero_based=False)
    labels = pd.DataFrame({"id": IDS, "label": Y})[::-1]
    X.assign(id=IDS).to_csv("x.csv", index=False)
    labels.to_csv("y.csv", index=False, sep=";", decimal=",")
    with pd.ExcelWriter("t.xlsx") as book:
        X.to_excel(book, sheet_name="data", index=False)
        Y.to_excel(book, sheet_name="answers", index=False)
    alone = "t.csv", "german.csv", "t.txt.bz2", "t.parquet", "t.arff", "t.mat", "t.svm"
    return dict.fromkeys(alone) | {"x.csv": "y.csv", "t.xlsx": "answers"}


def result(done):
    assert done.status == 0, done.err
    return done.out


def without_times(done):
    def timeless(facts):
        if facts.get("measure") == "seconds":
            return None
        return facts | {"seconds": None, "test_seconds": None}

    return str(json.loads(result(done), object_hook=timeless))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_copy_gives_the_same_result(run, copies, command):
    if command != "filter":  # the others take longer
        copies = {file: copies[file] for file in ("t.csv", "german.csv", "t.mat", "x.csv")}
    results = {
        without_times(run(f"{command} {file} {COMMANDS[command]}" + f" --labels {labels}" * bool(labels)))
        for file, labels in copies.items()
    }
    assert len(results) == 1


def test_each_copy_is_the_same_problem_in_a_study_file(run, copies):
    results = set()
    for file, labels in copies.items():
        problem = f'file = "{file}"\nmodel = "ridge"\n' + f'labels = "{labels}"\n' * bool(labels)
        Path("s.toml").write_text(f'[strategies]\nGA = "ga"\nPSO = "pso"\n[problems.t]\n{problem}')
        results.add(without_times(run(f"benchmark s.toml --seeds 2 {QUICK}")))
    assert len(results) == 1


@pytest.mark.parametrize("source", ["t.csv", "t.mat", "t.svm", "x.csv --labels y.csv"])
def test_each_copy_gets_the_same_predictions(run, copies, source):
    result(run(f"select {source} {SELECT} --model-output m"))
    savemat("new.mat", {"Xtest": X.to_numpy().T})
    answers = {result(run(f"predict m {file}")) for file in [*copies, "new.mat"]}
    assert len(answers) == 1
    savemat("one.mat", {"X": X.to_numpy()[0]})
    assert float(result(run("predict m one.mat")).split()[1].split(",")[0]) == pytest.approx(
        float(answers.pop().split()[1].split(",")[0])
    )


@pytest.mark.parametrize("zero_based", [False, True])
def test_new_libsvm_rows_need_not_show_their_first_or_last_columns(run, zero_based):
    dump_svmlight_file(X, Y, "t", zero_based=zero_based)
    result(run(f"select t {SELECT} --require 1:4 --model-output m"))
    new = X[:3] * [0, 1, 1, 0]
    dump_svmlight_file(new, Y[:3], "new", zero_based=zero_based)
    names = [f"feature {place}" for place in range(4)] if zero_based else NAMES
    new.set_axis(names, axis=1).to_csv("new.csv", index=False)
    assert result(run("predict m new")) == result(run("predict m new.csv"))


def test_a_model_without_a_header_does_not_ask_for_the_columns_of_the_labels(run):
    X.to_csv("x.csv", index=False, header=False)
    pd.DataFrame({"batch": np.arange(40) // 4, "y": Y}).to_csv("y.csv", index=False)
    result(run(f"select x.csv --labels y.csv --target y --group batch {SELECT} --model-output m"))
    assert len(result(run("predict m x.csv")).split()) == 41


def test_a_checkpoint_refuses_other_labels(run, copies):
    pd.DataFrame({"id": IDS, "label": Y.to_numpy()[::-1]}).to_csv("other.csv", index=False)
    line = f"select x.csv {SELECT} --no-output --checkpoint kept --labels"
    assert result(run(line, "y.csv")) == result(run(line, "y.csv"))
    refused = run(line, "other.csv")
    assert refused.status == 1
    assert "checkpoint" in refused.err


@pytest.mark.parametrize(
    "line",
    [
        "select x.csv --labels y.csv -o y.csv",
        "select x.csv --report y.csv --labels y.csv",
        "train x.csv --labels y.csv -o y.csv",
        "filter x.csv --labels y.csv -o y.csv",
        "compare x.csv --labels y.csv --export y.csv",
        "curve x.csv --labels y.csv --report y.csv",
        "sweep x.csv --labels y.csv --vary elitism=1,2 --report y.csv",
        "benchmark s.toml --export y.csv",
        "benchmark s.toml --export x.csv",
    ],
)
def test_no_output_overwrites_the_labels(run, copies, line):
    Path("s.toml").write_text('[strategies]\nGA = "ga"\n[problems.t]\nfile = "x.csv"\nlabels = "y.csv"')
    assert "is an input of this command" in run(line, "--force").err


def test_constraints_take_lists_and_ranges_also_in_a_config_file(run):
    names = ["a, b", "t:1", "c", "d"]
    TABLE.set_axis([*names, "y"], axis=1).to_csv("t.csv", index=False)
    line = f"select t.csv {SELECT} --no-output"
    assert json.loads(run(line, "--require", "a, b:t:1", "--exclude", "3:-1").out)["selected"] == names[:2]
    keys = 'file = "t.csv"\ntogether = [["a, b", "t:1"]]\nexclude = ["c:d"]\ncost = [["1:2", 3]]\n'
    Path("s.toml").write_text(keys)
    table = json.loads(result(run(f"compare s.toml {COMMANDS['compare']}")))["table"]
    assert {row["size"] for row in table if row["strategy"] == "ga"} == {2}
    assert list(json.loads(result(run(line, "--target", "d:y")))["targets"]) == ["d", "y"]
    assert "--target takes one column" in run("filter t.csv --target d:y").err
    assert "takes only one" in run("filter t.csv --group c,d").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--min-features 3 --max-features 2", "--min-features 3 is above --max-features 2."),
        ("--folds 99", "--folds 99 asks for more folds"),
        ("--together 1,2 --band-width 2", "Give --together or --band-width, not both."),
        ("--require 1 --exclude 1", "both --require and --exclude"),
        ("--jobs 0", "'--jobs': it is at least 1"),
        ("--drop max_features", "no column 'max_features'"),
        ("--labels-id id", "--labels-id has no effect without --labels"),
        ("--labels nothing.csv", "nothing.csv of --labels does not exist"),
    ],
)
def test_messages_name_options_and_no_python_argument(run, options, message):
    TABLE.to_csv("t.csv", index=False)
    assert message in run(f"select t.csv {SELECT} {options}").err
