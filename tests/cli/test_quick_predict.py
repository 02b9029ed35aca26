"""`predict` imports only what the model needs, and trusts no more for that."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import deap_fs as fs
from deap_fs.estimators.trusted_types import _is_known_class

X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=list("abc"))
Y = (X["a"] > 0).astype(int)
PROGRAM = "import sys; from deap_fs.cli import main; main(); print(*sys.modules, file=sys.stderr)"
INNER = make_pipeline(SimpleImputer(), SVC())


@pytest.mark.parametrize(
    "model",
    [
        fs.EvolutionarySelector(INNER, budget=5, cv=2, backend="sklearn"),
        fs.SubsetCommitteeClassifier(INNER, budget=5, n_searches=2, backend="sklearn"),
        fs.EvolvedMLPClassifier(budget=100),
    ],
)
def test_it_answers_as_the_model_does_without_the_slow_libraries(model):
    fs.save(model.fit(X, Y), "saved.model")
    X.to_csv("rows.csv", index=False)
    command = [sys.executable, "-c", PROGRAM, "predict", "saved.model", "rows.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split()[1:] == [f"{label},False" for label in model.predict(X)]
    assert not {"numba", "matplotlib", "mlflow", "dask", "pytest"} & set(done.stderr.split())


def test_the_history_and_the_names_survive_saving():
    model = fs.EvolutionarySelector(INNER, budget=5, cv=2, backend="sklearn").fit(X, Y)
    fs.save(model, "saved.model")
    loaded = fs.load("saved.model")
    pd.testing.assert_frame_equal(loaded.history_, model.history_)
    np.testing.assert_array_equal(loaded.feature_names_in_, model.feature_names_in_, strict=True)


@pytest.mark.parametrize(
    "name",
    [
        "os.system",
        "sklearn.datasets._openml.fetch_openml",
        "sklearn.utils._bunch.Bunch",
        "sklearn.svm.elsewhere.SVC",
        "sklearn.clone.clone",
        "deap_fs.estimators.saving.save",
        "deap_fs.elsewhere.EvolutionarySelector",
    ],
)
def test_only_estimators_under_their_true_names_are_known(name):
    assert _is_known_class("sklearn.svm._classes.SVC")
    assert not _is_known_class(name)
