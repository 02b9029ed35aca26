"""Text features keep the compiled speed, and the scores of scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score

import deap_fs as fs
from deap_fs.cli.models import make_model
from deap_fs.models.one_hot import OneHotText
from deap_fs.tables.dataset import Dataset


def test_each_text_column_is_encoded_in_its_place():
    X = pd.DataFrame({"c": ["p", "q", None, "new"], "a": [1.0, 2.0, 3.0, 4.0]})
    encoder = OneHotText({"c": ["q", "p"], "absent": ["z"]})
    assert encoder.fit_transform(X).tolist() == [[0, 1, 1], [1, 0, 2], [0, 0, 3], [0, 0, 4]]


@pytest.mark.parametrize("name", ["knn", "ridge", "linear", "lda", "nb"])
def test_a_table_with_text_and_gaps_is_compiled_and_scores_as_scikit_learn_does(name):
    rng, task = np.random.default_rng(0), "classification" if name in ("lda", "nb") else "regression"
    X = pd.DataFrame({"a": rng.normal(size=80), "c": rng.choice(list("pqr"), 80), "b": rng.normal(size=80)})
    y = X["a"] + 2 * (X["c"] == "q") + rng.normal(size=80)
    y = y > 1 if task == "classification" else y
    X.loc[0, "c"], X.loc[1, "c"], X.loc[2, "b"] = "once", np.nan, np.nan
    model, folds = make_model(name, Dataset(X, y, task)), KFold(4)
    problem = fs.FeatureSubset(model, X, y, cv=folds)
    assert (problem.backend, problem.feature_names) == ("compiled", ["a", "c", "b"])
    for mask in np.array([[1, 1, 1], [1, 1, 0], [0, 1, 1], [1, 0, 1]], dtype=bool):
        expected = cross_val_score(model, X.loc[:, mask], y, cv=folds).mean()
        assert problem.score(mask)[0] == pytest.approx(expected)
