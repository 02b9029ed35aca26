"""`--test`, `--predictions` and the figures of `select` and `train`."""

import html
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from sklearn import metrics

import deap_fs as fs

SELECT = "select", "train.csv", "--model", "nb", "--budget", "10", "--folds", "2"
TRAIN = "train", "train.csv", "--budget", "300", "--hidden", "2", "--folds", "2"
TESTED = "--test", "test.csv", "--no-tracking"


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(100, 3)), columns=list("abc"))
    frame.insert(0, "sample", [f"=S{row}" for row in range(100)])
    frame["state"] = np.where(frame["a"] + rng.normal(0, 0.6, 100) > 0.3, "ill", "well")
    write(frame[:60], frame[60:])
    return frame


def write(training, test):
    training.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)


def printed(done):
    assert done.status == 0, done.err
    return json.loads(done.out)


@pytest.mark.parametrize("command", [SELECT, TRAIN], ids=["select", "train"])
def test_the_saved_model_is_the_one_that_is_tested(deap_fs, table, command):
    table.loc[[1, 61], "state"] = None
    write(table[:60], table[60:].iloc[:, ::-1].assign(extra=1))
    options = "--positive", "ill", "--balanced", "--predictions", "p.csv", "--json"
    facts = printed(deap_fs(*command, *TESTED, *options))
    has_target = table["state"][60:].notna().to_numpy()
    answers = pd.read_csv(io.StringIO(deap_fs("predict", facts["model"], "test.csv", "--probabilities").out))
    answers = answers[has_target]
    observed = table["state"][60:][has_target]
    assert facts["test_score"] == pytest.approx(
        metrics.balanced_accuracy_score(observed, answers["predicted_state"])
    )
    assert facts["test_auc"] == pytest.approx(
        metrics.roc_auc_score(observed == "ill", answers["probability_ill"])
    )
    assert (facts["positive"], facts["n_test_rows"], facts["test_cautions"]) == ("ill", 39, [])
    assert facts["test_lasso_score"] > facts["test_chance_score"]

    written = pd.read_csv("p.csv")
    known = table.dropna()
    assert written["sample"].tolist() == ("'" + known["sample"]).tolist()
    assert written["row"].tolist() == (known.index % 60 + 1).tolist()
    assert written["observed"].tolist() == known["state"].tolist()
    assert written["probability_ill"][59:].tolist() == pytest.approx(answers["probability_ill"].tolist())
    held_out = written[written["set"] == "held_out"]
    assert facts["held_out_sensitivity"] == pytest.approx(
        metrics.recall_score(held_out["observed"], held_out["predicted"], pos_label="ill")
    )


def test_the_run_has_the_test_scores_the_predictions_and_the_model(deap_fs, table):
    facts = printed(deap_fs(*TRAIN, "--test", "test.csv", "--json", "--report", "first.html"))
    logged = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}").get_run(facts["run_id"]).data.metrics
    for name in ("test_score", "test_linear_score", "test_auc", "held_out_specificity"):
        assert logged[name] == facts[name]
    assert facts["model_uri"].startswith("models:/")
    study = fs.load_study(facts["run_id"])
    assert (len(study.predictions), len(study.test_predictions)) == (60, 40)
    assert study.figures.to_dict("records") == facts["figures"]
    assert "Evolved a 3-2-" in Path("first.html").read_text()


def test_rows_in_the_order_of_time_are_written_in_the_order_of_the_file(deap_fs, table):
    days = np.random.default_rng(1).permutation(100)
    frame = table.drop(columns="state").assign(
        day=days, fat=table["a"] * 2 + table["b"] ** 2, ash=table["c"] ** 3
    )
    write(frame[:70], frame[70:])
    options = "--model", "ridge", "--order", "day", "--target", "fat", "--target", "ash", "--no-output"
    done = deap_fs(*SELECT, *TESTED, *options, "--predictions", "p.csv")
    assert "RPD of ash" in done.out.partition("Test figures")[2]
    written = pd.read_csv("p.csv").query("set == 'held_out'")
    assert written["row"].is_monotonic_increasing
    expected = frame.iloc[written["row"] - 1]
    assert written[["day", "observed_ash"]].to_numpy() == pytest.approx(expected[["day", "ash"]].to_numpy())


def test_subjects_in_both_files_are_called_a_leak(deap_fs, table):
    table["sample"] = [f"P{row // 4}_{row % 4}" for row in range(100)]
    write(table[:62], table[62:])
    done = deap_fs(*SELECT, *TESTED, "--group", "sample", "--group-pattern", "(.*)_", "--no-output")
    line = done.out.partition("Test accuracy")[2].splitlines()[1]
    assert (
        "2 of the 38 test rows are in a group of 'sample' that also has training rows. This is a leak" in line
    )


def test_a_sample_that_is_measured_again_is_pointed_out(deap_fs, table):
    table.loc[70, "sample"] = "=S3"
    write(table[:60], table[60:])
    (caution,) = printed(deap_fs(*SELECT, *TESTED, "--json"))["test_cautions"]
    assert "1 of the 40 test rows have the 'sample' of a training row, such as '=S3'" in caution


def test_replicates_without_a_column_are_found_across_the_files(deap_fs):
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(40, 6)).repeat(3, axis=0)
    frame = pd.DataFrame(samples + rng.normal(0, 0.01, samples.shape), columns=list("abcdef"))
    frame["state"] = np.where(samples[:, 0] > 0, "ill", "well")
    write(frame[:79], frame[79:])
    (caution,) = printed(deap_fs(*SELECT, *TESTED, "--json"))["test_cautions"]
    assert "2 of the 41 test rows look like replicates of training rows" in caution


def test_a_bad_test_file_or_name_is_refused_before_the_search(deap_fs, table):
    test = table[60:]
    shutil.copy("train.csv", "copy.csv")
    for frame, options, message in [
        (test.drop(columns="b"), (), "lacks the column(s) 'b'"),
        (test.drop(columns="state"), (), "lacks the target 'state'"),
        (test.assign(state="ill"), ("--scoring", "roc_auc"), "no row of the class 'well'"),
        (test[:1], (), "at least 2 rows"),
        (test, ("--test", "copy.csv"), "is the training table, or a copy"),
        (test, ("--predictions", "test.csv", "--force"), "is an input"),
        (test, ("--predictions", "p.xlsx"), "must end in .csv"),
        (test, ("--predictions", "p.csv", "-o", "p.csv"), "the same name"),
    ]:
        frame.to_csv("test.csv", index=False)
        done = deap_fs(*SELECT, *TESTED, "--checkpoint", "work", *options)
        assert done.status
        assert message in done.err
        assert not list(Path().glob("work/*.npz"))


def test_a_test_file_can_be_added_to_finished_work(deap_fs, table):
    command = *SELECT, "--no-output", "--json"
    without = printed(deap_fs(*command, "--no-tracking", "--checkpoint", "work"))
    resumed = printed(deap_fs(*command, *TESTED, "--checkpoint", "work"))
    assert without["test_score"] is None
    assert resumed == printed(deap_fs(*command, *TESTED))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%Y-%m-%d", "%Y%m%d"])
def test_a_test_file_from_the_period_of_training_is_pointed_out(deap_fs, table, spelling):
    frame = table.drop(columns="sample").assign(
        day=pd.date_range("2024-01-05", periods=100).strftime(spelling)
    )
    command = *SELECT, *TESTED, "--order", "day", "--target", "state", "--no-output", "--json"
    write(frame[:70], frame[70:])
    assert printed(deap_fs(*command))["test_cautions"] == []
    write(frame[frame.index % 4 > 0], frame[::4])
    (caution,) = printed(deap_fs(*command))["test_cautions"]
    assert "24 of the 25 test rows lie between training rows in 'day'" in caution


def test_outages_in_both_files_are_outside_the_training_data_and_no_leak(deap_fs, table):
    table.loc[[5, 6, 7, 70, 71], list("abc")] = np.nan
    table.loc[80, list("abc")] = 500
    write(table[:60], table[60:])
    (caution,) = printed(deap_fs(*SELECT, *TESTED, "--json"))["test_cautions"]
    assert "3 of the 40 test rows lie far outside the training data" in caution


def test_a_test_file_of_one_class_gets_no_verdict(deap_fs, table):
    write(table[:60], table[60:].query("state == 'ill'"))
    test = deap_fs(*SELECT, *TESTED, "--no-output").out.partition("Test accuracy")[2]
    assert "All the test rows have the class 'ill'" in test
    assert "specificity" in test
    for absent in ("nan", "chance", "balanced accuracy"):
        assert absent not in test


def test_a_rare_class_that_is_ranked_well_is_not_called_nothing(deap_fs):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 2)), columns=list("ab"))
    frame["state"] = np.where(frame["a"] + rng.normal(0, 2, 1500) > 3.6, "ill", "well")
    frame.to_csv("train.csv", index=False)
    done = deap_fs("select", "train.csv", "--model", "logistic", "--require", "a", "--no-tracking")
    assert "no better than chance in this score, although its AUC is" in done.out


def test_the_methods_say_what_the_file_showed_in_the_words_of_a_paper(deap_fs, table):
    table["sample"] = [f"P{row // 2}" for row in range(100)]
    table.loc[[3, 4], "state"] = None
    write(table[:60], table[60:])
    done = deap_fs(*SELECT, *TESTED, "--group", "sample", "--balanced", "--report", "r.html")
    assert "Took 'well' for the positive class; --positive" in done.err
    page = html.unescape(Path("r.html").read_text("utf-8"))
    for part in (
        "The samples with the same sample were in one group.",
        "This excludes 2 samples without a value of the target.",
        "GaussianNB with equal prior probabilities",
        f"The test set had 2 classes: 'ill' (n = {table['state'][60:].eq('ill').sum()})",
        "On the held-out rows: AUC 0.",
    ):
        assert part in page
    assert page.index("On the held-out rows: AUC") < page.index("95% interval")


def test_train_takes_the_name_of_the_model_as_select_does(deap_fs, table):
    assert "from --hidden" in deap_fs(*TRAIN, "--set", "hidden=3").err
    facts = printed(deap_fs(*TRAIN, "--model-output", "n.model", "--no-tracking", "--json"))
    assert facts["model"] == "n.model"
