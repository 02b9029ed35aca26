"""Saved models."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from samples import classes, quantities
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from stored import RELEASE

import deap_fs as fs
from deap_fs.cli.models import MODELS, make_model
from deap_fs.tables.dataset import Dataset

STORED = Path(__file__).parents[1] / "stored"


def reloaded(model, **settings):
    fs.save(model, "saved.model", **settings)
    return fs.load("saved.model", **settings)


def rewrite(name, change):
    with ZipFile("saved.model") as old, ZipFile("changed.model", "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))


def doubled(X):
    return 2 * X


@pytest.fixture
def network():
    return fs.EvolvedMLPRegressor(strategy=fs.PSO(inertia=(0.6, 0.3)), budget=400).fit(*quantities(30, 3))


def test_a_network_comes_back_whole(network):
    loaded, X = reloaded(network), quantities(30, 3)[0]
    assert repr(loaded) == repr(network)
    assert loaded.predict(X).tolist() == network.predict(X).tolist()
    assert loaded.history_.equals(network.history_)


@pytest.mark.parametrize("name", ["regressor", "classifier"])
def test_models_of_format_1_still_open(name):
    model, expected = fs.load(STORED / f"{name}-1.model"), json.loads((STORED / "answers-1.json").read_text())
    X = pd.DataFrame(expected["X"])
    answers = model.predict(X) if name == "regressor" else model.predict_proba(X)
    assert answers == pytest.approx(np.array(expected[name]))
    assert model.to_sklearn().predict(X).tolist() == pytest.approx(model.predict(X).tolist())
    assert (len(model.history_), model.get_params()["budget"]) == (2, 100)


@pytest.mark.parametrize("name", MODELS)
def test_a_selector_around_each_model_of_the_command_line(name):
    X, y = classes(40, 3)
    X = pd.DataFrame(X, columns=list("abc")).assign(text=["p", "q"] * 20)
    X.loc[0, "a"], y = np.nan, np.array(["no", "yes"], dtype=object)[y]
    y, task = (y, "classification") if MODELS[name][0] else (X["b"] + X["c"], "regression")
    model = make_model(name, Dataset(X, y, task))
    model.set_params(**{key: 3 for key in model.get_params() if key.endswith("n_estimators")})
    selector = fs.EvolutionarySelector(model, budget=1, cv=2, min_features=4, random_state=0).fit(X, y)
    assert reloaded(selector).predict(X).tolist() == selector.predict(X).tolist()


def test_a_committee_with_a_splitter_and_a_scorer():
    X, y = classes(40, 5)
    settings = {"budget": 4, "n_searches": 2, "cv": KFold(2), "scoring": make_scorer(f1_score)}
    model = make_model("tree", Dataset(pd.DataFrame(X), y, "classification"))
    committee = fs.SubsetCommitteeClassifier(model, **settings).fit(X, y)
    assert reloaded(committee).predict_proba(X).tolist() == committee.predict_proba(X).tolist()


def test_a_users_function_needs_trust_and_a_refusal_keeps_the_old_file(network):
    X, y = quantities(30, 3)
    model = make_pipeline(FunctionTransformer(doubled), Ridge()).fit(X, y)
    fs.save(network, "saved.model")
    with pytest.raises(ValueError, match=r"could run any code: test_saving\.doubled"):
        fs.save(model, "saved.model")
    assert isinstance(fs.load("saved.model"), fs.EvolvedMLPRegressor)
    assert reloaded(model, trusted=[doubled]).predict(X).tolist() == model.predict(X).tolist()
    with pytest.raises(ValueError, match="could run any code"):
        fs.load("saved.model")


def test_no_code_from_a_file_runs(network):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("pickled.model").write_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises(ValueError, match="no model saved by deap_fs"):
        fs.load("pickled.model")
    fs.save(network, "saved.model")
    rewrite(
        "schema.json",
        lambda schema: json.dumps(json.loads(schema) | {"__module__": "os", "__class__": "mkdir"}),
    )
    with pytest.raises(ValueError, match=r"could run any code: os\.mkdir"):
        fs.load("changed.model")
    assert not Path("ran").exists()


def test_cut_later_and_unfitted_models_are_refused(network):
    fs.save(network, "saved.model")
    rewrite("deap_fs.json", lambda _: '{"format": 99}')
    with pytest.raises(ValueError, match="format 99, and needs a later deap_fs"):
        fs.load("changed.model")
    Path("cut.model").write_bytes(Path("saved.model").read_bytes()[:-200])
    with pytest.raises(ValueError, match="cut short"):
        fs.load("cut.model")
    with pytest.raises(NotFittedError):
        fs.save(fs.EvolvedMLPRegressor(), "unfitted.model")


def test_a_splitter_of_ours_is_saved_and_no_file_names_a_module_of_ours():
    X, y = quantities(30, 3)
    model = fs.EvolutionarySelector(Ridge(), fs.NSGA2(4), budget=4, cv=fs.OrderedFolds(2)).fit(X, y)
    assert repr(reloaded(model)) == repr(model)
    with ZipFile("saved.model") as archive:
        assert set(re.findall(r'"(deap_fs[\w.]*)"', archive.read("schema.json").decode())) == {"deap_fs"}


def test_models_load_after_their_classes_have_moved_and_been_renamed():
    old = RELEASE / "commands" / "select-text.model"
    model = fs.load(old)
    fs.save(model, "new.model")
    table = RELEASE / "commands" / "mixed.csv"
    encoder = type(model.estimator_[0])

    package = Path(shutil.copytree(Path(fs.__file__).parent, "deap_fs", ignore=lambda *_: ["__pycache__"]))
    replacements = {rf'(?<!"){encoder.__name__}\b': "RenamedEncoder"}
    for kind in (fs.EvolutionarySelector, fs.Front, encoder):
        path = Path(*kind.__module__.split(".")).with_suffix(".py")
        path.rename(path.with_stem(f"moved_{path.stem}"))
        replacements[rf"\.{path.parent.name}\.{path.stem}\b"] = f".{path.parent.name}.moved_{path.stem}"
    for path in package.rglob("*.py*"):
        source = path.read_text()
        for pattern, replacement in replacements.items():
            source = re.sub(pattern, replacement, source)
        path.write_text(source)

    code = f"""
import json, pandas, deap_fs
X = pandas.read_csv({str(table)!r}).drop(columns="label")
for model in map(deap_fs.load, [{str(old)!r}, "new.model"]):
    parts = model, model.front_, model.estimator_[0]
    kinds = [f"{{type(part).__module__}}.{{type(part).__name__}}" for part in parts]
    print(json.dumps([kinds, model.predict(X).tolist()]))
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert len(printed.stdout.splitlines()) == 2, printed.stderr
    for kinds, predicted in map(json.loads, printed.stdout.splitlines()):
        assert all(".moved_" in kind for kind in kinds)
        assert kinds[2].endswith(".RenamedEncoder")
        assert predicted == model.predict(pd.read_csv(table).drop(columns="label")).tolist()
