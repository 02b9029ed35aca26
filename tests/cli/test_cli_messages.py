"""A message on the command line never tells the user to pass a Python argument."""

import re
import shlex
import warnings

import numpy as np
import pandas as pd
import pytest

from deap_fs.cli import commands
from deap_fs.cli.messages import with_options
from deap_fs.tracking.mlflow.backup import TrackingWarning

PYTHON = re.compile(
    r"(?<!--set )\b[a-z_]+=|`[a-z_]+`|\b(fs|deap_fs|sklearn)\.\w|\b[Pp]ass\b|\b(X|y|None|ValueError)\b|\w\(\)"
    r"|\b(cv|n_jobs|random_state|predict_proba|pos_label|(min|max)_features|feature_groups|band_width)\b"
)
MISTAKES = {
    "select two.csv --scoring recall": "--positive",
    "select three.csv --scoring roc_auc": "--positive",
    "select two.csv --scoring RMSE": "Did you mean 'neg_root_mean_squared_error'?",
    "select two.csv --scoring nothing": "--scoring nothing is unknown",
    "select two.csv --target m0 --scoring recall": "--scoring recall is for classes",
    "select two.csv --scoring neg_log_loss --model svm": "--set probability=true",
    "select two.csv --min-features 9": "--min-features 9",
    "select two.csv --min-features 4 --max-features 2": "--max-features 2",
    "select two.csv --jobs 0": "--jobs",
    "select two.csv --folds 100 --model lda": "--folds 100",
    "select two.csv --folds 40 --scoring roc_auc --model lda": "--scoring roc_auc",
    "select two.csv --together m0,m1 --band-width 2": "--together or --band-width",
    "select two.csv --band-width 0": "--band-width",
    "select two.csv --require m0 --exclude m0": "--require and --exclude",
    "select two.csv --cost m0 -1": "--cost",
    "select six.csv --model knn": "--set n_neighbors=5",
    "select short.csv": "The table has 3",
    "demo cancer --min-features 40": "--min-features 40",
    "train two.csv --select-features --encoding gray": "--select-features needs --encoding real",
    "train two.csv --strategy cmaes --encoding gray": "--encoding real",
    "curve two.csv --repeats 2 --order rows": "--folds gives the same folds",
    "compare two.csv --model network --folds 3": "--folds needs --readout solve",
    "compare two.csv --test-size 0.99": "--test-size 0.99",
    "compare two.csv --strategy cmaes --repeats 2 --budget 5": "--encoding real",  # a line of the summary
    "sweep two.csv --vary penalty=0,1 --adaptive": "--samples",
}


@pytest.fixture
def tables():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5))).add_prefix("m")
    two = table.assign(label=["ill", "well"] * 20)
    two.to_csv("two.csv", index=False)
    two.head(6).to_csv("six.csv", index=False)
    two.head(3).to_csv("short.csv", index=False)
    table.assign(label=list("abca") * 10).to_csv("three.csv", index=False)


@pytest.mark.parametrize("command", MISTAKES)
def test_a_mistake_is_explained_by_options(deap_fs, tables, command):
    done = deap_fs(*shlex.split(command), "--no-tracking")
    shown = done.out if done.status == 0 else done.err
    (line,) = [line for line in shown.splitlines() if MISTAKES[command] in line]
    assert not PYTHON.search(line)


def test_a_warning_is_reworded_too(deap_fs, monkeypatch):
    def warn(**given):
        warnings.simplefilter("always")
        warnings.warn("n_jobs=3 is too many. Pass client=Client() instead.", TrackingWarning, stacklevel=1)

    monkeypatch.delenv("PYTHONWARNINGS", raising=False)
    monkeypatch.setattr(commands.commands["demo"].commands["cancer"], "callback", warn)
    assert deap_fs("demo", "cancer").err == "deap-fs: --jobs 3 is too many.\n"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("X is sparse. Pass X.toarray(), or another model.", "The table is sparse."),
        ("It failed. If you trust them, list them in `trusted` of deap_fs.load.", "It failed."),
        ("It is too large. Use a smaller population_size.", "It is too large."),
        ("It mixes groups. Use GroupKFold.", "It mixes groups."),
        ("It failed. List what it needs in `required`.", "It failed. List what it needs in --require."),
        ("y has one class only (a).", "The target has one class only (a)."),
    ],
)
def test_advice_becomes_an_option_or_is_left_out(message, expected):
    assert with_options(message, commands.commands["select"], []) == expected


@pytest.mark.parametrize(
    "message",
    [
        "There is no column 'max_features'. Use 'X has' or \"it's n_jobs\" instead.",
        "cv/my_table.csv exists. Use data/old_runs or my_table.csv, or a later deap_fs.",
        "It is odd. Give the column body_mass to --drop.",
        "It is unknown. Set MLFLOW_TRACKING_URI, and run `deap-fs upload`.",
    ],
)
def test_the_users_own_names_stay(message):
    assert with_options(message, commands.commands["select"], []) == message
