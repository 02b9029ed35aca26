"""The kNN kernel against scikit-learn, and against a plain reference where distances tie."""

import os

import numpy as np
import pytest
from samples import classes, python, quantities, some_masks
from sklearn import model_selection as ms
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs
from deap_fs.kernels.knn import tree

SPLITTERS = [
    ms.KFold(4),
    ms.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
    ms.GroupKFold(3),
    ms.LeaveOneGroupOut(),
    ms.LeaveOneOut(),
    ms.ShuffleSplit(3, train_size=0.5, test_size=0.3, random_state=0),
    ms.TimeSeriesSplit(2),
]


@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
@pytest.mark.parametrize("case", range(8))
def test_scores_equal_scikit_learns(cv, case):
    rng = np.random.default_rng(case)
    rows, features, regress, scaled = (
        int(rng.integers(30, 75)),
        int(rng.integers(3, 40)),
        case % 2,
        case // 2 % 2,
    )
    X, y = quantities(rows, features, case) if regress else classes(rows, features, 3, case)
    X = X * 10 ** rng.uniform(-1, 1, features) + (1e6 if case >= 4 else 0)
    groups = np.arange(rows) % 11 if "Group" in type(cv).__name__ else None
    # scikit-learn's brute force loses digits to an offset; its tree does not.
    model = (KNeighborsRegressor if regress else KNeighborsClassifier)(
        int(rng.integers(1, 9)), algorithm="kd_tree"
    )
    model = make_pipeline(StandardScaler(), model) if scaled else model
    scoring = "neg_mean_squared_error" if regress else "accuracy"

    problem, masks = (
        fs.FeatureSubset(model, X, y, cv=cv, scoring=scoring, groups=groups),
        some_masks(features, 2, case),
    )
    expected = [
        ms.cross_val_score(model, X[:, mask], y, cv=cv, scoring=scoring, groups=groups).mean()
        for mask in masks
    ]
    assert problem.backend == "compiled"
    assert problem.score(masks) == pytest.approx(expected, abs=1e-9)


def plain_score(X, y, cv, k, regress):
    scores = []
    for train, test in cv.split(X):
        train = np.sort(train)
        nearest = y[train][
            ((X[test, None] - X[train]) ** 2).sum(axis=2).argsort(axis=1, kind="stable")[:, :k]
        ]
        if regress:
            scores.append(-np.abs(nearest.mean(axis=1) - y[test]).mean())
        else:
            scores.append(np.mean([np.bincount(votes).argmax() for votes in nearest] == y[test]))
    return np.mean(scores)


@pytest.mark.parametrize("cv", [ms.KFold(5, shuffle=True, random_state=0), ms.LeaveOneOut(), SPLITTERS[5]])
@pytest.mark.parametrize("regress", [False, True])
@pytest.mark.parametrize("data", ["discrete", "offset", "outlier", "near ties"])
def test_ties_go_to_the_lower_row_and_the_first_class(cv, regress, data):
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(150, 9)).astype(float), rng.integers(3, size=150)
    if data == "offset":
        X += 1e12
    elif data == "outlier":
        X[0] = 2.0**22
    elif data == "near ties":  # far below single precision
        X += rng.normal(size=X.shape) * 1e-9
    model, masks = (KNeighborsRegressor if regress else KNeighborsClassifier)(4), some_masks(9, 8)
    problem = fs.FeatureSubset(model, X, y, cv=cv, scoring="neg_mean_absolute_error" if regress else None)
    assert problem.score(masks) == pytest.approx(
        [plain_score(X[:, mask], y, cv, 4, regress) for mask in masks], abs=1e-12
    )


def exact_predictions(X, y, train, test, model):
    """By sorting all the distances, with the sums in the kernel's order."""
    train, distances = np.sort(train), 0.0
    for column in X.T:
        distances = distances + np.abs(column[test, None] - column[train]) ** model.p
    order = distances.argsort(axis=1, kind="stable")[:, : model.n_neighbors]
    near, weights = np.take_along_axis(distances, order, axis=1) ** (1 / model.p), None
    if model.weights == "distance":
        weights = np.where(near[:, :1] == 0, near == 0, 1 / np.where(near == 0, 1, near))
    return np.average(y[train][order], axis=1, weights=weights)


HARD_DATA = {
    "few levels": lambda rng: rng.integers(3, size=(900, 3)) * 0.1,
    "whole numbers": lambda rng: rng.integers(3, size=(300, 40)) * 1.0,
    "largest exact numbers": lambda rng: (
        rng.integers(2, size=(300, 4)) * 1000.0 + rng.integers(2, size=(300, 4))
    ),
    "rare ones": lambda rng: (rng.random((900, 20)) < 0.02) * 0.3,
    "sparse and wide": lambda rng: (rng.random((200, 150)) < 0.01) * 0.3 + 1,
    "far clusters": lambda rng: rng.normal(size=(900, 4)) + 1e5 * rng.integers(2, size=(900, 1)),
    "heavy tails": lambda rng: np.exp(20 * rng.normal(size=(900, 2))),
    "sorted": lambda rng: np.sort(rng.normal(size=(900, 2)), axis=0),
    "wide": lambda rng: rng.normal(size=(203, 50)),
}


@pytest.mark.parametrize("data", HARD_DATA)
@pytest.mark.parametrize(
    "settings",
    [{"n_neighbors": 1}, {"weights": "distance"}, {"p": 1, "weights": "distance"}, {"n_neighbors": 70}],
    ids=str,
)
def test_the_neighbours_are_exact_on_hard_data(data, settings):
    rng = np.random.default_rng(0)
    X, model, cv = HARD_DATA[data](rng), KNeighborsRegressor(**settings), ms.KFold(3)
    y, masks = rng.normal(size=len(X)), [np.arange(X.shape[1]) < width for width in (1, X.shape[1])]
    folds = list(cv.split(X))
    expected = [
        -np.mean(
            [np.mean((exact_predictions(X[:, mask], y, *fold, model) - y[fold[1]]) ** 2) for fold in folds]
        )
        for mask in masks
    ]
    problem = fs.FeatureSubset(model, X, y, cv=cv, scoring="neg_mean_squared_error")
    assert problem.score(masks) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
def test_many_rows_in_few_dimensions_go_through_a_tree(weights, scoring, monkeypatch):
    X, y = classes(30_000, 3, count=4)
    X[::7, 1] = np.nan
    model = make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier(weights=weights))
    finished, predict = [], tree.predict
    monkeypatch.setattr(tree, "predict", lambda *given: finished.append(predict(*given)) or finished[-1])
    score = fs.FeatureSubset(model, X, y, cv=ms.KFold(2), scoring=scoring).score([1, 1, 0])[0]
    expected = ms.cross_val_score(model, X[:, :2], y, cv=ms.KFold(2), scoring=scoring).mean()
    assert finished == [True, True]
    assert score == pytest.approx(expected, abs=1e-9)


def test_equal_weights_tie_the_vote_in_any_order():
    gaps, folds = np.sqrt([2.0, 3, 5, 7, 11, 13]), [(np.arange(1, 13), np.array([0]))]
    X, y = np.r_[0, gaps, -gaps][:, None], np.r_[0, np.repeat([1, 0], 6)]
    for seed in range(10):
        rows = np.r_[0, 1 + np.random.default_rng(seed).permutation(12)]
        problem = fs.FeatureSubset(KNeighborsClassifier(12, weights="distance"), X[rows], y[rows], cv=folds)
        assert problem.score([1])[0] == 1


def test_a_score_depends_on_neither_its_batch_nor_the_threads():
    X, y = quantities(300, 30)
    masks = some_masks(30, 60)
    alone = fs.FeatureSubset(KNeighborsRegressor(), X, y, n_jobs=1)
    assert fs.FeatureSubset(KNeighborsRegressor(), X, y, n_jobs=3).score(masks).tolist() == [
        alone.score(mask)[0] for mask in masks
    ]


def test_a_machine_with_narrow_vectors_gets_the_same_scores(tmp_path):
    code = (
        "import deap_fs as fs, numpy as np; from sklearn.neighbors import KNeighborsClassifier as K;"
        "X = np.random.default_rng(0).normal(size=(90, 20));"
        "print(fs.FeatureSubset(K(), X, X[:, 0] > 0).score(np.tri(20)).tolist())"
    )
    assert python(
        code, env=os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    ) == python(code)


class Subclass(KNeighborsClassifier):
    pass


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (Subclass(), "Subclass"),
        (KNeighborsClassifier(p=3), "p=3"),
        (KNeighborsClassifier(metric="cosine"), "cosine"),
    ],
)
def test_what_the_kernel_does_not_reproduce_goes_through_scikit_learn(model, reason):
    X, y = classes()
    problem = fs.FeatureSubset(model, X, y, cv=ms.KFold(3))
    assert problem.backend == "sklearn"
    assert reason in problem.backend_reason
    assert problem.score(np.ones(12))[0] == pytest.approx(
        ms.cross_val_score(model, X, y, cv=ms.KFold(3)).mean()
    )
