"""The command line's models give one score in any unit and in any order of the rows."""

import json
from dataclasses import replace
from functools import partial
from itertools import product
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score

import deap_fs as fs
from deap_fs.cli.models import MODELS, make_model, prepared
from deap_fs.cli.resuming import has_steps
from deap_fs.tables.dataset import Dataset

TASKS = ("classification", "regression")
CASES = [(name, task) for name in MODELS for task, kind in zip(TASKS, MODELS[name], strict=False) if kind]
FOLDS = KFold(3, shuffle=True, random_state=0)


def table(task, units=1.0, target_unit=1.0):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(60, 2)), rng.integers(4, size=60) / 10])
    y = X @ [1, 0.5, 5] + rng.normal(size=60) / 4
    y = y > 0.7 if task == "classification" else y * target_unit
    return Dataset(pd.DataFrame(X * units, columns=list("abc")), pd.Series(y), task)


@pytest.mark.parametrize(("name", "task"), CASES)
def test_scores_do_not_depend_on_units(name, task):
    def scores(dataset):
        model = make_model(name, dataset)
        model.set_params(**{key: 5 for key in model.get_params() if key.endswith("n_estimators")})
        problem = fs.FeatureSubset(model, dataset.X, dataset.y, cv=FOLDS)
        fitted = cross_val_score(problem.task.estimator, dataset.X, dataset.y, cv=FOLDS)
        return [*problem.score([[1, 1, 1], [1, 0, 1], [0, 0, 1]]), *fitted]

    expected = scores(table(task))
    for units, target_unit in [([1e-12, 1, 1e6], 1e-12), ([1e-6, 1e12, 1e-12], 1e12)]:
        assert scores(table(task, units, target_unit)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("task", TASKS)
def test_filters_do_not_depend_on_units(task):
    plain, scaled = table(task), table(task, [1e-12, 1e12, 1e-6], 1e-12)
    importance = fs.ImportanceFilter(n_repeats=2, n_estimators=5, task=task, random_state=0)
    expected = importance.fit(plain.X, plain.y).feature_importances_
    assert importance.fit(scaled.X, scaled.y).feature_importances_ == pytest.approx(expected)
    assert (fs.CorrelationFilter().fit(scaled.X).order_ == fs.CorrelationFilter().fit(plain.X).order_).all()


def titanic():
    """The passengers in R's table of the Titanic (Dawson 1995), those who died first."""
    died = [0, 0, 35, 0, 0, 17, 118, 154, 387, 4, 13, 89]
    survived = [5, 11, 13, 1, 13, 14, 57, 14, 75, 140, 80, 76]
    cells = product(["no", "yes"], ["child", "adult"], ["man", "woman"], ["1st", "2nd", "3rd"])
    frame = pd.DataFrame(cells, columns=["survived", "age", "sex", "class"]).iloc[:, ::-1]
    return frame.loc[frame.index.repeat(died + survived)]


@pytest.mark.parametrize(
    "rows", [slice(None), slice(None, None, -1), np.random.default_rng(0).permutation(1316)]
)
@pytest.mark.parametrize("name", ["auto", "knn"])
def test_the_titanic_in_any_order(deap_fs, rows, name):
    titanic().iloc[rows].to_csv("titanic.csv", index=False)
    report = json.loads(deap_fs("select", "titanic.csv", "--model", name, "--no-tracking", "--json").out)
    assert report["held_out_score"] == pytest.approx(0.78, abs=0.02)
    model = fs.load(report["model"])
    new = pd.DataFrame({"class": ["1st", "3rd"], "sex": ["woman", "man"], "age": "adult"})
    assert model.predict(new).tolist() == ["yes", "no"]
    if name == "knn":
        assert model.backend_ == "compiled"


@pytest.mark.parametrize("task", TASKS)
def test_a_discrete_column_of_a_mixed_table_predicts_alike_in_any_order(task):
    dataset = table(task)
    X, y = dataset.X[["c"]], dataset.y
    model, rows = make_model("knn", dataset), np.argsort(y.to_numpy())
    expected = model.fit(X, y).predict(X)
    assert model.fit(X.iloc[rows], y.iloc[rows]).predict(X) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "task"), [("knn", TASKS[0]), ("nb", TASKS[0]), ("svm", TASKS[1])])
def test_a_checkpoint_of_the_plain_model_goes_on_with_it(name, task, tmp_path):
    dataset = table(task)
    plain = prepared(resolve_name(MODELS[name][TASKS.index(task)])(), dataset, MODELS[name][2])
    for folder, model in [(tmp_path / "plain", plain), (tmp_path / "new", make_model(name, dataset))]:
        selector = fs.EvolutionarySelector(model, budget=5, random_state=0)
        selector.fit(dataset.X, dataset.y, checkpoint=folder / "search")
        fs.assess(selector, dataset.X, dataset.y, cv=2, progress=False, checkpoint=folder / "study")
        for kept in ("search", "study"):
            assert repr(make_model(name, dataset, partial(has_steps, folder / kept))) == repr(model)


def test_pls_chooses_its_components_in_the_order_of_time():
    dataset = replace(table("regression"), ordered=True)
    model = make_model("pls", dataset).fit(dataset.X, dataset.y)[-1]
    expected = fs.TunedPLSRegression(cv=TimeSeriesSplit()).fit(dataset.X, dataset.y)
    assert model.mse_path_ == pytest.approx(expected.mse_path_)
