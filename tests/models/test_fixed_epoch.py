"""The fixed-epoch networks against plain NumPy. `test_compiled.py` holds them to `cross_val_score`."""

import numpy as np
import pytest
from samples import classes, quantities, some_masks
from scipy.special import softmax
from sklearn import datasets
from sklearn import model_selection as ms
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs
from deap_fs.models.fixed_epoch import training_of

Regressor, Classifier = fs.FixedEpochMLPRegressor, fs.FixedEpochMLPClassifier


@parametrize_with_checks([Regressor(), Classifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def plain_outputs(model, X, Y, new):
    """Backpropagation as the manual states it."""
    classify, rows, start = is_classifier(model), len(X), training_of(model, Y.shape[1])
    X, new = (X - X.mean(axis=0)) / X.std(axis=0), (new - X.mean(axis=0)) / X.std(axis=0)
    mean, size = (0, 1) if classify else (Y.mean(axis=0), Y.std(axis=0))
    Y = (Y - mean) / size
    scores = np.sin(np.arange(rows) ** 2 + 1.0)
    for _ in range(12):
        scores = X @ X.T @ (scores / np.linalg.norm(scores))
    eigenvalue = max(np.linalg.norm(scores) / rows, 1)
    assert eigenvalue == pytest.approx(np.linalg.norm(X, 2) ** 2 / rows, rel=0.25)

    b, V, c = start.hidden_biases[0].copy(), start.output_weights[:, :-1].T.copy(), np.zeros(Y.shape[1])
    W = np.zeros((X.shape[1], len(b)))
    speeds = [np.zeros_like(part) for part in (W, b, V, c)]
    decay, steepness = model.alpha / rows, 0.5 if classify else 1
    for _ in range(model.epochs):
        H = np.tanh(X @ W + b)
        errors = ((softmax(H @ V + c, axis=1) if classify else H @ V + c) - Y) / rows
        deltas = errors @ V.T * (1 - H**2)
        inner, outer = steepness * (V**2).sum() + 0.1, steepness * (1 + (H**2).sum() / rows) + decay
        slopes = (
            (X.T @ deltas + decay * W) / (eigenvalue * inner + decay),
            deltas.sum(axis=0) / inner,
            (H.T @ errors + decay * V) / outer,
            errors.sum(axis=0) / outer,
        )
        for part, speed, slope in zip((W, b, V, c), speeds, slopes, strict=True):
            speed[:] = model.momentum * speed - model.learning_rate * slope
            part += model.momentum * speed - model.learning_rate * slope
    return (np.tanh(new @ W + b) @ V + c) * size + mean


SETTINGS = [
    {},
    {"hidden_layer_sizes": 1, "epochs": 1},
    {"hidden_layer_sizes": [8], "learning_rate": 0.2},
    {"hidden_layer_sizes": (11,), "momentum": 0.5, "alpha": 0, "random_state": 3},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("shape", [(67, 3), (32, 16), (21, 90)], ids=str)
def test_training_equals_plain_backpropagation(settings, shape):
    X, labels = classes(*shape, count=3)
    new, Y = 5 * np.random.default_rng(1).normal(size=(9, shape[1])), X[:, :2] ** 2 * [1, 1000]
    regressor, classifier = Regressor(**settings).fit(X, Y), Classifier(**settings).fit(X, labels)
    assert regressor.predict(new) == pytest.approx(plain_outputs(regressor, X, Y, new), rel=1e-9)
    expected = softmax(plain_outputs(classifier, X, np.eye(3)[labels], new), axis=1)
    assert classifier.predict_proba(new) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("model", "data", "least"),
    [
        (Classifier(), datasets.load_wine(return_X_y=True), 0.96),
        (Classifier(), datasets.load_breast_cancer(return_X_y=True), 0.96),
        (Classifier(), datasets.make_circles(300, noise=0.1, factor=0.4, random_state=0), 0.95),
        (Regressor(), datasets.load_diabetes(return_X_y=True, scaled=False), 0.45),
        (Regressor(), datasets.make_friedman1(300, random_state=0), 0.85),
    ],
)
def test_the_defaults_learn_from_raw_units(model, data, least):
    assert ms.cross_val_score(model, *data, cv=ms.KFold(5, shuffle=True, random_state=0)).mean() > least


def test_units_order_and_constant_columns_change_nothing():
    X, y = quantities()
    other = np.column_stack([X[:, ::-1] * np.logspace(-6, 6, 12) + 1, np.full(len(X), 0.1)])
    expected = Regressor().fit(X, y).predict(X)
    assert Regressor().fit(other, 1e6 * y).predict(other) / 1e6 == pytest.approx(expected, abs=1e-8)


def test_without_folds_the_score_is_the_training_error():
    (X, y), masks = quantities(), some_masks(12)
    expected = [Regressor().fit(X[:, mask], y).score(X[:, mask], y) for mask in masks]
    assert fs.FeatureSubset(Regressor(), X, y, cv=None).score(masks) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
def test_a_fold_may_lack_a_class(scoring):
    class Fitted(Classifier):
        """A subclass goes through scikit-learn."""

    (X, y), masks = classes(30), some_masks(12, 3)
    y = np.where(np.arange(30) == 4, 1, 2 * y)
    compiled, fitted = (
        fs.FeatureSubset(model, X, y, cv=3, scoring=scoring) for model in (Classifier(), Fitted())
    )
    assert (compiled.backend, fitted.backend) == ("compiled", "sklearn")
    assert compiled.score(masks) == pytest.approx(fitted.score(masks), abs=1e-12)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hidden_layer_sizes", (5, 5)),
        ("hidden_layer_sizes", 0),
        ("epochs", 2.5),
        ("learning_rate", 3),
        ("momentum", 1),
        ("alpha", -1),
        ("random_state", "a"),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        Regressor(**{name: value}).fit(*quantities())
    with pytest.raises(ValueError, match=name):
        fs.FeatureSubset(Regressor(**{name: value}), *quantities())
