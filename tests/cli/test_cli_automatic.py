"""`--model auto` and `--model spectra`."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import classes, python, spectra_table

import deap_fs as fs
from deap_fs.cli.choice import band_names
from deap_fs.tables.spectrum import holds_spectra

QUICK = "--budget", "30", "--folds", "2", "--no-tracking"


@pytest.fixture
def table():
    X, y = classes(80, 6)
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(label=np.array(["no", "yes"])[y])
    frame.to_csv("t.csv", index=False)
    return frame


@pytest.fixture
def spectra():
    frame = pd.concat(spectra_table(), axis=1)
    frame.to_csv("s.csv", index=False)
    return frame


@pytest.fixture
def select(deap_fs):
    def run(*arguments):
        done = deap_fs("select", *arguments, *QUICK, "--json")
        assert done.status == 0, done.err
        return json.loads(done.out)

    return run


def predicted(deap_fs, *arguments):
    done = deap_fs("predict", *arguments)
    assert done.status == 0, done.err
    return pd.read_csv(io.StringIO(done.out))


def test_the_default_is_the_automatic_model_and_says_what_it_chose(deap_fs, select, table):
    facts = select("t.csv")
    table = pd.read_csv("t.csv")
    X = table.drop(columns="label")
    model = fs.AutoSubsetClassifier(budget=30, cv=2, random_state=0).fit(X, table["label"])
    assert (facts["model_name"], facts["method"]) == ("auto", model.method_)
    assert facts["selected"] == list(model.get_feature_names_out())
    assert facts["model_parts"] == pytest.approx(model.estimator_.weights_)
    assert facts["held_out_score"] == fs.assess(model, X, table["label"], cv=2, random_state=0).held_out_score
    assert predicted(deap_fs, "t.model", "t.selected.csv")["predicted_label"].tolist() == list(
        model.predict(X)
    )
    out = deap_fs("select", "t.csv", *QUICK).out
    assert all(words in out for words in [model.method_, *facts["model_parts"], "The model is auto"])


@pytest.mark.parametrize(
    "options",
    [
        "--committee --searches 2",
        "--searches 2",
        "--search-rows 50",
        "--strategy nsga2",
        "--strategy forward",
    ],
)
def test_an_option_of_named_models_keeps_knn_and_is_refused_by_auto(deap_fs, select, table, options):
    assert select("t.csv", *options.split())["model_name"] == "knn"
    done = deap_fs("select", "t.csv", "--model", "auto", *options.split(), *QUICK)
    assert (done.status, options.split()[0] in done.err) == (1, True)


def test_the_constraints_take_effect(select, table):
    options = (
        "--require f --exclude a --together b,e --max-features 4 --min-features 3 --cost c 900 --penalty 1"
    )
    facts = select("t.csv", *options.split(), "--strategy", "pso", "--scoring", "roc_auc", "--jobs", "2")
    assert (facts["model_name"], facts["scoring"]) == ("auto", "roc_auc")
    assert {"b", "e", "f"} <= set(facts["selected"]) <= {"b", "d", "e", "f"}
    assert facts["required_score"] < facts["held_out_score"]


@pytest.mark.parametrize(("options", "name"), [([], "auto"), (["--model", "knn"], "knn")])
def test_a_checkpoint_goes_on_with_its_model(deap_fs, select, table, options, name):
    first = select("t.csv", "--no-output", "--checkpoint", "kept", *options)
    assert first["model_name"] == name
    assert select("t.csv", "--no-output", "--checkpoint", "kept") == first
    longer = deap_fs("select", "t.csv", "--checkpoint", "kept", *QUICK, "--budget", "60")
    assert longer.status == 0, longer.err
    table.assign(a=table["b"] ** 2).to_csv("t.csv", index=False)
    assert "other data" in deap_fs("select", "t.csv", "--checkpoint", "kept", *QUICK).err


def test_predict_needs_only_the_selected_columns_with_their_text_and_missing_cells(deap_fs, select):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=90), "kind": rng.choice(["p", "q", "r"], size=90)})
    frame["other"] = rng.choice(["u", "v"], size=90)
    frame["y"] = frame["a"] + 4 * (frame["kind"] == "q") + rng.normal(size=90) / 10
    usual_if_missing = frame.loc[::15, "a"].mean()
    frame.loc[::15, "a"] = np.nan
    frame.loc[1::30, "kind"] = np.nan
    frame.to_csv("t.csv", index=False)
    assert select("t.csv", "--max-features", "2")["selected"] == ["a", "kind"]
    Path("new.csv").write_text("kind,a\nq,1\np,-1\nq,\nnew,0\n")
    answers = predicted(deap_fs, "t.model", "new.csv")["predicted_y"]
    assert answers[:3].tolist() == pytest.approx([5, -1, 4 + usual_if_missing], abs=0.5)
    Path("new.csv").write_text("kind,a\n,1\n")
    assert np.isfinite(predicted(deap_fs, "t.model", "new.csv")["predicted_y"]).all()


def test_spectra_get_their_own_model_which_needs_them_whole(deap_fs, select, spectra):
    facts = select("s.csv", "--drop", "fat", "--missing", "-999")
    assert (facts["model_name"], facts["held_out_score"] > 0.9) == ("spectra", True)
    inside = [name for name in spectra.columns[:-2] if any(a <= int(name) <= b for a, b in facts["bands"])]
    assert facts["selected"] == inside
    assert list(pd.read_csv("s.selected.csv")) == [*inside, "water"]
    answers = predicted(deap_fs, "s.model", "s.csv")["predicted_water"]
    assert answers.tolist() == pytest.approx(spectra["water"].tolist(), abs=0.05)
    spectra.drop(columns="900").to_csv("part.csv", index=False)
    assert "lacks the column(s) '900'" in deap_fs("predict", "s.model", "part.csv").err


@pytest.mark.parametrize("options", ["--max-features 5", "--band-width 10", "--exclude 900", "--penalty 0.1"])
def test_a_limit_on_the_columns_needs_a_subset(deap_fs, select, spectra, options):
    assert select("s.csv", "--drop", "fat", *options.split())["model_name"] == "auto"
    done = deap_fs("select", "s.csv", "--model", "spectra", *options.split(), *QUICK)
    assert f"{options.split()[0]} has no effect with --model spectra" in done.err


@pytest.mark.parametrize("options", ["--model spectra --searches 2", "--max-features 6", "--model ridge"])
def test_several_analytes_get_a_figure_each(deap_fs, select, spectra, options):
    spectra.loc[3, "water"] = np.nan
    spectra.to_csv("s.csv", index=False)
    arguments = "s.csv", "--target", "water", "--target", "fat", *options.split()
    facts = select(*arguments)
    assert (facts["n_rows"], facts["n_features"], list(facts["targets"])) == (59, 40, ["water", "fat"])
    scores = [each["held_out_score"] for each in facts["targets"].values()]
    assert np.mean(scores) == pytest.approx(facts["held_out_score"])
    assert list(pd.read_csv("s.selected.csv"))[-2:] == ["water", "fat"]
    answers = predicted(deap_fs, "s.model", "s.csv")
    assert answers["predicted_fat"].corr(spectra["fat"]) > 0.9
    assert f"Held-out r2 of fat: {scores[1]:.4g}" in deap_fs("select", *arguments, *QUICK).out


def test_a_copy_of_any_target_stops_the_command(deap_fs, spectra):
    spectra.assign(percent=100 * spectra["fat"]).to_csv("s.csv", index=False)
    done = deap_fs("select", "s.csv", "--target", "water", "--target", "fat", *QUICK)
    assert (done.status, "'percent'" in done.err) == (1, True)


def test_what_a_model_cannot_take_is_refused_with_the_remedy(deap_fs, table, spectra):
    assert (
        "classes in 'label'" in deap_fs("select", "t.csv", "--target", "a", "--target", "label", *QUICK).err
    )
    assert "give --task" in deap_fs("select", "t.csv", "--model", "spectra", *QUICK).err
    assert "would take 'fat'" in deap_fs("select", "s.csv", "--model", "spectra", *QUICK).err
    spectra.loc[3, "900"] = np.nan
    spectra.drop(columns="fat").to_csv("s.csv", index=False)
    assert "--model auto" in deap_fs("select", "s.csv", "--model", "spectra", *QUICK).err


@pytest.mark.parametrize(
    ("names", "is_axis"),
    [
        (range(900, 980, 2), True),
        (np.linspace(4000, 400, 40).round(1), True),
        ([f"{place} nm" for place in range(1980, 2020)], True),
        (range(40), False),
        (range(1, 41), False),
        (range(1980, 2020), False),
        ([f"x{place}" for place in range(900, 940)], False),
    ],
)
def test_which_headers_are_an_axis(names, is_axis):
    assert holds_spectra(spectra_table()[0].set_axis(list(map(str, names)), axis=1)) == is_axis


def test_genes_in_the_order_of_their_numbers_are_no_spectrum():
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(30, 200)) + rng.normal(size=200) + 5 * rng.normal(size=(30, 1))
    assert not holds_spectra(pd.DataFrame(levels, columns=rng.integers(1, 99, size=200).cumsum().astype(str)))


def test_bands_are_named_by_their_ends():
    support = np.array([1, 1, 1, 0, 1], dtype=bool)
    assert band_names(support, np.array(["9 nm", "8 nm", "7 nm", "6 nm", "5 nm"])) == ["5 nm", "7 nm to 9 nm"]
    assert band_names(support, np.array(list("abcde"))) == ["a to c", "e"]


@pytest.mark.parametrize("command", ["compare", "sweep --vary population_size=6,10"])
def test_studies_keep_knn_and_take_the_automatic_models(deap_fs, table, spectra, command):
    for arguments, model in [
        ("t.csv", "KNeighborsClassifier"),
        ("t.csv --model auto", "AutoSubsetClassifier"),
        ("s.csv --drop fat --model spectra --searches 2", "SpectraRegressor"),
    ]:
        done = deap_fs(*command.split(), *arguments.split(), "--repeats", "2", *QUICK)
        assert f"The model is {model}" in done.out, done.err


def test_select_and_predict_load_no_library_that_they_do_not_need(table):
    code = f"""
import sys
from deap_fs.cli import commands
commands(["select", "t.csv", *{QUICK}], standalone_mode=False)
commands(["predict", "t.model", "t.csv"], standalone_mode=False)
print("loaded:", *{{"numba", "matplotlib", "dask", "mlflow"}} & set(sys.modules))
"""
    assert python(code).splitlines()[-1].strip() == "loaded:"
