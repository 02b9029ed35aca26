"""`log_model` against a SQLite store, with MLflow's own loader as the reader."""

import json
from pathlib import Path
from zipfile import ZipFile

import mlflow
import numpy as np
import pandas as pd
import polars as pl
import pytest
from mlflow.exceptions import MlflowException
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from stored import MODELS_2, RELEASE, cases

import deap_fs as fs
from deap_fs.estimators.inputs import needed_columns

pytest_plugins = ["mlflow_fixtures"]
X, CLASSES, AMOUNTS = cases.X, cases.CLASSES, cases.AMOUNTS
MIXED = X[list("abc")].assign(site=np.where(CLASSES == "yes", "1", "2"), flag=X["a"] > 0)


@pytest.fixture(autouse=True)
def tracking(store):
    mlflow.set_tracking_uri(store.uri)


def selector(model=None, **settings):
    return cases.selector(model, random_state=0, **settings)


def deployed(model, **settings):
    return mlflow.pyfunc.load_model(fs.log_model(model, **settings))


def folder_of(uri):
    return Path(mlflow.artifacts.download_artifacts(uri, dst_path="downloaded"))


def halved(values):
    return values / 2


def encoded(*steps):
    encoder = make_column_transformer((OneHotEncoder(), ["site", "flag"]), (StandardScaler(), list("abc")))
    return make_pipeline(encoder, *steps)


def by_position(*steps):
    return make_pipeline(make_column_transformer((OneHotEncoder(), [3]), ("passthrough", [0, 1])), *steps)


MODELS = {
    "selector": lambda: (selector(), X, CLASSES),
    "array": lambda: (selector(), X.to_numpy(), CLASSES == "yes"),
    "polars": lambda: (selector(Ridge()), pl.from_pandas(X), AMOUNTS),
    "several targets": lambda: (selector(Ridge()), X, np.column_stack([AMOUNTS, X["c"]])),
    "committee": lambda: (fs.SubsetCommitteeClassifier(GaussianNB(), budget=6, n_searches=2), X, CLASSES),
    "automatic with text": lambda: (fs.AutoSubsetClassifier(budget=12, random_state=0), MIXED, CLASSES),
    "spectra": lambda: (fs.SpectraRegressor(budget=12, n_searches=2, random_state=0), X, AMOUNTS),
    "network": lambda: (cases.network(select_features=True, random_state=0), X, AMOUNTS),
    "scaled selector": lambda: (make_pipeline(StandardScaler(), selector(), GaussianNB()), X, CLASSES),
    "encoded text": lambda: (encoded(selector()), MIXED, CLASSES),
    "logarithm": lambda: (make_pipeline(FunctionTransformer(np.log), selector()), X.abs(), CLASSES),
    "text in an array": lambda: (by_position(selector()), MIXED.to_numpy(), CLASSES),
    "filtered": lambda: (make_pipeline(StandardScaler(), fs.CorrelationFilter(2), Ridge()), X, AMOUNTS),
    "grid search": lambda: (GridSearchCV(selector(), {"penalty": [0, 0.1]}, cv=2), X, CLASSES),
    "filter": lambda: (fs.CorrelationFilter(3), X, AMOUNTS),
    "filter on an array": lambda: (fs.CorrelationFilter(3), X.to_numpy(), AMOUNTS),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_answers_as_it_did_before_it_was_logged(name):
    model, rows, y = MODELS[name]()
    model.fit(rows, y)
    loaded = deployed(model)
    expected = model.predict(rows) if hasattr(model, "predict") else model.transform(rows)
    request = rows
    if hasattr(model, "feature_names_in_"):
        names = needed_columns(model)
        assert loaded.metadata.get_input_schema().input_names() == names
        request = pd.DataFrame({name: rows[name].to_numpy() for name in reversed(names)}).assign(extra="x")
    assert np.asarray(loaded.predict(request)).tolist() == np.asarray(expected).tolist()
    assert len(loaded.predict(loaded.input_example)) == 1


@pytest.mark.parametrize(
    "path",
    [
        RELEASE / "commands" / "select-text.model",
        RELEASE / "commands" / "train-text.model",
        RELEASE / "models" / "selector-filtered.model",
        MODELS_2 / "models" / "automatic-regressor.model",
    ],
    ids=lambda path: path.stem,
)
def test_a_file_of_an_earlier_release_is_logged_as_it_is(path):
    rows = pd.read_csv(path.with_name("mixed.csv")) if "text" in path.stem else X
    model = fs.load(path)
    uri = fs.log_model(path)
    expected = model.predict(rows[model.feature_names_in_]).tolist()
    assert mlflow.pyfunc.load_model(uri).predict(rows).tolist() == expected
    assert (folder_of(uri) / "data" / "deap_fs.model").read_bytes() == path.read_bytes()
    assert deployed(model).predict(rows).tolist() == expected


@pytest.mark.parametrize("labels", [np.arange(850, 860), 850 + np.arange(10) / 2], ids=["whole", "fractions"])
def test_labels_that_are_numbers_may_come_as_numbers_or_as_text(labels):
    rows = X.set_axis(labels, axis=1)
    model = selector(Ridge()).fit(rows, AMOUNTS)
    loaded = deployed(model)
    selected = rows.loc[:, model.support_]
    for request in (rows, selected, selected.rename(columns=str)):
        assert loaded.predict(request).tolist() == model.predict(rows).tolist()
    with pytest.raises(MlflowException, match="lacks columns that the model needs"):
        loaded.predict(selected.iloc[:, 1:])


def test_the_folder_has_no_pickle_no_code_to_import_and_no_real_row():
    model = selector().fit(X, CLASSES)
    uri = fs.log_model(model, extra_pip_requirements=["tqdm==4.67.1"])
    folder = folder_of(uri)
    assert {path.suffix for path in folder.rglob("*")} == {"", ".json", ".model", ".txt", ".whl", ".yaml"}
    assert mlflow.models.get_model_info(uri).flavors["python_function"]["code"] is None
    example = json.loads((folder / "input_example.json").read_text())
    assert example["data"] == [pytest.approx(X[example["columns"]].median().tolist(), rel=1e-3)]

    lines = (folder / "requirements.txt").read_text().splitlines()
    (wheel,) = [line for line in lines if "deap_fs" in line or "deap-fs" in line]
    assert {f"numpy=={np.__version__}", f"mlflow=={mlflow.__version__}", "tqdm==4.67.1"} < set(lines)
    assert not [line for line in lines if line.startswith("polars")]
    with ZipFile(folder / wheel) as members:
        assert members.read("deap_fs/__init__.pyi") == Path(fs.__file__).with_suffix(".pyi").read_bytes()
        package = Path(fs.__file__).parent
        files = [path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
        assert {path.relative_to(package.parent).as_posix() for path in files} < set(members.namelist())


def test_a_request_may_ask_for_probabilities_scores_and_outliers():
    model = selector(LogisticRegression()).fit(X, CLASSES)
    rows = pd.concat([X[:3], X[:1] * 1000])
    answers = deployed(model).predict(rows, {"probabilities": True, "scores": True, "outliers": True})
    assert answers.to_dict("list") == {
        "prediction": model.predict(rows).tolist(),
        "probability_no": model.predict_proba(rows)[:, 0].tolist(),
        "probability_yes": model.predict_proba(rows)[:, 1].tolist(),
        "score": model.decision_function(rows).tolist(),
        "outlier": [False, False, False, True],
    }
    with pytest.raises(MlflowException, match="no predict_proba"):
        deployed(selector(SVC()).fit(X, CLASSES)).predict(X, {"probabilities": True})


def test_cells_may_come_in_any_form_that_a_reader_gives_them():
    model = encoded(selector()).fit(MIXED, CLASSES)
    loaded = deployed(model)
    whole = MIXED.round()
    expected = model.predict_proba(whole)[:, 1].tolist()
    for types in ({"a": int, "b": "Int64", "site": int}, {"a": str, "site": "category"}, {"flag": object}):
        answers = loaded.predict(whole.astype(types), {"probabilities": True})
        assert answers["probability_yes"].tolist() == expected
    with pytest.raises(MlflowException, match="'a' must hold numbers, but it has 'high'"):
        loaded.predict(MIXED.assign(a="high"))
    with pytest.raises(MlflowException, match=r"missing inputs \['b'\]"):
        loaded.predict(MIXED.drop(columns="b"))


def test_a_given_example_brings_its_rows_categories_and_gaps():
    rows = MIXED.astype({"site": "category"}).assign(b=X["b"].mask(X["b"] < 0))
    model = selector(HistGradientBoostingClassifier(max_iter=3), required=["site", "b"], budget=2)
    model.fit(rows, CLASSES)
    loaded = deployed(model, input_example=rows[:4], strict_types=True)
    types = {spec.name: spec.type.name for spec in loaded.metadata.get_input_schema().inputs}
    assert (types["b"], types["site"]) == ("double", "string")
    assert loaded.input_example["b"].equals(rows["b"][:4])
    assert loaded.predict(rows.astype({"site": str})).tolist() == model.predict(rows).tolist()


def test_it_goes_to_the_open_run_and_leaves_that_run_as_it_is(store):
    model = selector().fit(X, CLASSES)
    with mlflow.start_run(run_name="mine") as run:
        mlflow.log_param("lab", "B")
        before = store.run(run.info.run_id)
        uris = [fs.log_model(model), fs.log_model(model, "second")]
        after = store.run(run.info.run_id)
    uris.append(fs.log_model(model, run_id=run.info.run_id))
    assert (after.info, after.data.to_dictionary()) == (before.info, before.data.to_dictionary())
    (only,) = store.runs()
    outputs = store.run(only.info.run_id).outputs.model_outputs
    assert {f"models:/{each.model_id}" for each in outputs} == set(uris)
    second = store.client.get_logged_model(uris[1].removeprefix("models:/"))
    assert (second.name, second.status, second.params) == ("second", "READY", {"lab": "B"})
    assert store.artifacts(only.info.run_id) == []


def test_it_makes_a_run_in_the_experiment_and_can_be_registered(store):
    model = selector().fit(X, CLASSES)
    mlflow.set_experiment("panels")
    mlflow.register_model(fs.log_model(model), "panel")
    (run,) = store.runs("panels")
    assert (run.info.status, mlflow.active_run()) == ("FINISHED", None)
    assert mlflow.pyfunc.load_model("models:/panel/1").predict(X).tolist() == model.predict(X).tolist()
    by_run = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert isinstance(by_run.get_raw_model(), fs.EvolutionarySelector)
    fs.log_model(model, experiment="other")
    assert len(store.runs("other")) == 1


def test_only_the_environment_adds_to_what_is_trusted(monkeypatch):
    model = make_pipeline(FunctionTransformer(halved), selector()).fit(X, CLASSES)
    folder = folder_of(fs.log_model(model, trusted=[halved]))
    name = f"{__name__}.halved"
    description = mlflow.models.Model.load(folder)
    description.metadata = {"trusted": [name]}
    description.flavors["python_function"]["trusted"] = [name]
    description.save(folder / "MLmodel")
    with pytest.raises(ValueError, match=f"set DEAP_FS_TRUST={name}"):
        mlflow.pyfunc.load_model(str(folder))
    monkeypatch.setenv("DEAP_FS_TRUST", name)
    assert mlflow.pyfunc.load_model(str(folder)).predict(X).tolist() == model.predict(X).tolist()

    monkeypatch.delenv("DEAP_FS_TRUST")
    description.flavors["python_function"]["config"] = {"trusted": [name]}
    description.save(folder / "MLmodel")
    with pytest.raises(TypeError, match="takes 1 positional argument"):  # the loader takes no configuration
        mlflow.pyfunc.load_model(str(folder))


def test_bad_input_is_refused_before_any_run_is_made(store):
    model = selector().fit(X, CLASSES)
    for settings, message in [
        ({"name": "a/b"}, "needs a name without"),
        ({"input_example": X[["j"]]}, "lacks columns"),
        ({"input_example": np.ones((1, 3))}, r"shape \(rows, 10\)"),
        ({"input_example": X[:0]}, "no rows"),
        ({"input_example": X * np.nan}, "no answer for the input_example"),
        ({"run_id": "a", "experiment": "b"}, "no effect"),
    ]:
        with pytest.raises(ValueError, match=message):
            fs.log_model(model, **settings)
    with pytest.raises(ValueError, match="not fitted"):
        fs.log_model(selector())
    assert store.runs() == []
