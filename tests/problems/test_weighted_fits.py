"""Holds the exact kernels to scikit-learn when their fit has weights, or a scaled target."""

import numpy as np
import pytest
import test_compiled
from sklearn import model_selection as ms
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from test_compiled import FOLDS, first, sample

import deap_fs as fs
from deap_fs.problems import fitting

no_fallback = test_compiled.no_fallback
each_model = pytest.mark.parametrize(
    "model",
    [
        Ridge(2.5),
        LinearRegression(),
        RidgeClassifier(),
        RidgeClassifier(class_weight="balanced"),
        RidgeClassifier(class_weight={0: 4, 1: 0.5}),
        GaussianNB(),
    ],
    ids=str,
)


def some_weights(rows, zeros=True):
    weights = np.random.default_rng(5).lognormal(size=rows)
    if zeros:
        weights[::7] = 0
    return weights


def check(model, X, y, masks, weights, cv=FOLDS):
    """Every answer is compared, also those for rows without weight, which no score would show."""
    scoring = "neg_mean_squared_error"
    if y.dtype.kind == "i":
        scoring = "neg_log_loss" if hasattr(model, "predict_proba") else "accuracy"
        if scoring == "accuracy" and y.max() == 1 and not isinstance(cv, ms.LeaveOneOut):
            scoring = "roc_auc"
    problem = fs.FeatureSubset(model, X, y, cv=cv, scoring=scoring, sample_weight=weights)
    assert problem.backend == "compiled", problem.backend_reason
    with np.errstate(divide="ignore"):  # naive Bayes takes the logarithm of a prior of 0
        expected = np.array([np.concatenate(fitting.responses_of(problem.task, mask)) for mask in masks])
    assert problem._scores.compiled._predictions(masks) == pytest.approx(expected, rel=1e-7, abs=1e-8)


@each_model
@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize("cv", [FOLDS, ms.LeaveOneOut(), ms.TimeSeriesSplit(2)], ids=["3", "one", "time"])
def test_under_splitters(model, cv, zeros):
    rows = 21 if isinstance(cv, ms.LeaveOneOut) else 45
    check(model, *sample(model, rows, count=2), first(), some_weights(rows, zeros), cv)


@each_model
def test_behind_an_imputer_and_a_scaler(model):
    X, y = sample(model)
    X[np.random.default_rng(2).random(X.shape) < 0.08] = np.nan
    check(make_pipeline(SimpleImputer(), StandardScaler(), model), X, y, first(), some_weights(45))


@each_model
@pytest.mark.parametrize("unit", [1e-5, 1e3])
def test_the_unit_of_the_weights(model, unit):
    check(model, *sample(model, features=9), first(7, of=9), unit * some_weights(45))


@each_model
@pytest.mark.parametrize("flaw", ["duplicate", "low rank", "varies without weight"])
def test_on_awkward_columns(model, flaw):
    X, y = sample(model)
    if flaw == "duplicate":
        X[:, 3] = X[:, 0]
    elif flaw == "low rank":
        X = X[:, :4] @ np.random.default_rng(2).normal(size=(4, 50))
    else:
        X[:, 3] = np.arange(45) == 7
    check(model, X, y, first(), some_weights(45))


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3}, {1: 0}], ids=str)
@pytest.mark.parametrize("cv", [FOLDS, ms.LeaveOneOut()], ids=["3", "one"])
def test_class_weights_alone(class_weight, cv):
    model = RidgeClassifier(class_weight=class_weight)
    X, y = sample(model, rows=24, count=4)
    check(model, X, np.minimum(y, 2), first(), None, cv)


def test_naive_bayes_gives_no_chance_to_a_class_without_weight():
    X, y = sample(GaussianNB())
    check(GaussianNB(), X, y, first(), some_weights(45) * (y != 0))


@pytest.mark.parametrize("model", [Ridge(), LinearRegression(), PLSRegression(2)], ids=str)
@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler()], ids=str)
def test_with_a_scaled_target(model, scaler):
    X, y = sample(model)
    outputs = np.column_stack([100 * y + 7, X[:, 4] + y])
    check(TransformedTargetRegressor(model, transformer=scaler), X, outputs, first(), None)
