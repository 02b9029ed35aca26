"""What is done in another way for an older library. `.ci/run` runs this with the real old versions too."""

from pathlib import Path

import chardet
import numpy as np
import pytest
import sklearn
from samples import classes, quantities
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import make_scorer, top_k_accuracy_score
from sklearn.model_selection import KFold, cross_val_score

import deap_fs as fs
from deap_fs._utils.charsets import detect_charset
from deap_fs.tables.dataset import read_dataset


@pytest.fixture
def old_chardet(monkeypatch):
    monkeypatch.setattr(chardet, "__version__", "5.2.0")


@pytest.fixture
def old_sklearn(monkeypatch):
    monkeypatch.setattr(sklearn, "__version__", "1.6.1")


@pytest.mark.parametrize("name", ["±", "größe", "µg/m²", "€"])
@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_name_keeps_its_letters(old_chardet, name, charset):
    Path("t.csv").write_text(f"{name};y\n" + "0,5;a\n2,5;b\n" * 3, encoding=charset)
    assert list(read_dataset(Path("t.csv")).X) == [name]


def test_the_start_of_a_file_may_end_inside_a_character(old_chardet):
    data = "温度,y\n1,高".encode()
    assert data.decode(detect_charset(data[:-1])).startswith("温度")


def test_other_bytes_are_no_text(old_chardet):
    assert detect_charset(bytes(range(256)) * 2) is None


def test_a_weighted_forest_is_left_to_scikit_learn(old_sklearn):
    problem = fs.FeatureSubset(RandomForestClassifier(5, class_weight="balanced"), *classes(40, 3))
    assert problem.backend == "sklearn"
    assert "uses weights in another way" in problem.backend_reason


def test_least_squares_on_sparse_data_needs_no_tol():
    X, y = quantities(40, 3)
    X = sparse.csr_array(X)
    problem = fs.FeatureSubset(LinearRegression(), X, y, cv=KFold(3))
    assert problem.backend == "compiled", problem.backend_reason
    expected = cross_val_score(LinearRegression(), X, y, cv=KFold(3)).mean()
    assert problem.score(np.ones(3)) == pytest.approx(expected, rel=1e-4)


def test_the_check_of_a_kernel_takes_a_fold_that_lacks_a_class(old_sklearn):
    X, y = classes(40, 3, 3)
    y[-1] = 3
    scoring = make_scorer(top_k_accuracy_score, response_method="decision_function", labels=range(4))
    problem = fs.FeatureSubset(RidgeClassifier(), X, y, cv=KFold(3), scoring=scoring)
    assert problem.backend == "compiled", problem.backend_reason


def test_a_metric_that_has_changed_is_left_to_its_scorer(old_sklearn):
    X, y = quantities(40, 3)
    settings = {"cv": KFold(3), "scoring": "neg_median_absolute_error"}
    problem = fs.FeatureSubset(Ridge(), X, y, **settings)
    assert problem.task.scoring.scorer.metric is None
    assert problem.score(np.ones(3)) == pytest.approx(cross_val_score(Ridge(), X, y, **settings).mean())
