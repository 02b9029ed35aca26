"""Parameters that evolve with the mask, against `cross_val_score` with the same settings."""

import pickle

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.stats import loguniform, randint, uniform
from sklearn.base import clone, is_classifier
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Binarizer, FunctionTransformer, MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeRegressor
from test_row_preprocessing import ScatterCorrection

import deap_fs as fs

RNG = np.random.default_rng(0)
X = RNG.normal(size=(64, 90))
AMOUNTS = X[:, :3].sum(axis=1) + RNG.normal(0, 0.3, 64)
CLASSES = (AMOUNTS > 0).astype(int)
FOLDS = KFold(4, shuffle=True, random_state=0)
WIDE = loguniform(0.01, 100)


def target_of(model):
    return CLASSES if is_classifier(model) else AMOUNTS


def genomes_of(problem, count=8):
    """Subsets from narrow to wider than tall, which kernels solve in different ways."""
    rng = np.random.default_rng(1)
    genomes = problem.space.sample(count, rng)
    genomes[:, :90] = rng.random((count, 90)) < np.linspace(0.1, 0.9, count)[:, None]
    return genomes


def expected_score(problem, genome, model, table=X, cv=FOLDS, scoring=None):
    columns = np.flatnonzero(problem.support(genome))
    mask = FunctionTransformer(lambda X: X[:, columns])
    whole = Pipeline([("preprocessing", None), ("mask", mask), ("model", clone(model))])
    for name, value in problem.settings(genome).items():
        whole.set_params(**{name if name.startswith("preprocessing") else f"model__{name}": value})
    return cross_val_score(whole, table, target_of(model), cv=cv, scoring=scoring).mean()


def steps(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


NEIGHBOURS = {"n_neighbors": range(1, 40), "weights": ["uniform", "distance"], "p": [1, 2]}
KERNELS = {"gamma": loguniform(1e-3, 0.1), "kernel": ["rbf", "poly", "linear"], "coef0": uniform(0, 1)}
#: The model, its parameters, the score, and the tolerance.
CASES = {
    "knn": (KNeighborsRegressor(), NEIGHBOURS, None, 1e-8),
    "knn-classes": (KNeighborsClassifier(), NEIGHBOURS, "neg_brier_score", 1e-8),
    "tied": (fs.TiedNeighborsRegressor(), {"n_neighbors": randint(1, 30)}, None, 1e-8),
    "ridge": (steps(Ridge()), {"model__alpha": WIDE, "scale": [None, MinMaxScaler()]}, None, 1e-8),
    "ridge-classes": (RidgeClassifier(), {"alpha": [10, 0.1, 1]}, "roc_auc", 1e-8),
    "logistic": (LogisticRegression(), {"C": loguniform(0.01, 1)}, "neg_log_loss", 1e-5),
    "bayes": (GaussianNB(), {"var_smoothing": loguniform(1e-3, 10)}, "neg_brier_score", 1e-8),
    "pls": (PLSRegression(), {"n_components": [1, 2, 3, 4], "scale": [True, False]}, None, 1e-8),
    "tuned-pls": (fs.TunedPLSRegression(), {"n_components": range(1, 5)}, None, 1e-8),
    "kernel-ridge": (KernelRidge(), KERNELS | {"alpha": WIDE, "degree": [2, 3]}, None, 1e-8),
    "svr": (SVR(tol=1e-6), KERNELS | {"C": loguniform(0.01, 1), "epsilon": uniform(0, 1)}, None, 1e-4),
    "svc": (SVC(tol=1e-6), {"C": WIDE, "gamma": ["scale", 0.001, 0.1]}, "roc_auc", 1e-8),
    "network": (fs.FixedEpochMLPRegressor(), {"alpha": WIDE, "epochs": stats.poisson(20)}, None, 1e-7),
    "models": (
        steps(SVC()),
        {"model": [SVC(tol=1e-6), GaussianNB(), KNeighborsClassifier()], "model__C": WIDE},
        "roc_auc",
        1e-8,
    ),
    "preprocessings": (
        Ridge(),
        {
            "preprocessing": [None, Normalizer(), ScatterCorrection()],
            "preprocessing__norm": ["l1", "max"],
            "alpha": WIDE,
        },
        None,
        1e-7,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_kernels_give_the_scores_of_scikit_learn(name):
    model, params, scoring, tolerance = CASES[name]
    problem = fs.FeatureSubset(model, X, target_of(model), cv=FOLDS, scoring=scoring, params=params)
    genomes = genomes_of(problem)
    expected = [expected_score(problem, genome, model, scoring=scoring) for genome in genomes]
    assert problem.score(genomes) == pytest.approx(expected, rel=tolerance, abs=tolerance)
    assert problem.backend == "compiled"
    assert problem.subsets_fitted == 0


def test_leave_one_out_in_closed_form():
    settings = {"cv": LeaveOneOut(), "scoring": "neg_mean_squared_error"}
    problem = fs.FeatureSubset(Ridge(), X, AMOUNTS, params={"alpha": WIDE}, **settings)
    genomes = genomes_of(problem, 3)
    expected = [expected_score(problem, genome, Ridge(), **settings) for genome in genomes]
    assert problem.score(genomes) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "params", "table"),
    [
        (DecisionTreeRegressor(), {"max_depth": [1, 3, None], "max_features": [1, 1.0, "sqrt"]}, X),
        (RandomForestClassifier(), {"n_estimators": randint(2, 9), "min_samples_leaf": uniform(0, 0.3)}, X),
        (Ridge(), {"alpha": WIDE}, sparse.csr_array(X)),
        (LogisticRegression(), {"C": WIDE}, sparse.csr_array(X)),
    ],
    ids=["tree", "forest", "sparse-ridge", "sparse-logistic"],
)
def test_inexact_kernels_score_as_with_fixed_settings(model, params, table):
    problem = fs.FeatureSubset(model, table, target_of(model), params=params)
    genomes = genomes_of(problem)
    expected = []
    for genome in genomes:
        fixed = fs.FeatureSubset(clone(model).set_params(**problem.settings(genome)), table, target_of(model))
        expected += fixed.score(problem.support(genome)).tolist()
    assert problem.score(genomes).tolist() == expected
    assert problem.subsets_fitted == 0


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_model_without_a_kernel_goes_through_scikit_learn(n_jobs):
    params = {
        "model": [Ridge(), Lasso()],
        "model__alpha": loguniform(0.1, 1),
        "preprocessing": [None, Binarizer()],
    }
    model = steps(Ridge())
    problem = fs.FeatureSubset(model, X, AMOUNTS, cv=FOLDS, params=params, n_jobs=n_jobs)
    genomes = genomes_of(problem)
    expected = [expected_score(problem, genome, model) for genome in genomes]
    assert pickle.loads(pickle.dumps(problem)).score(genomes) == pytest.approx(expected)
    assert problem.score(genomes) == pytest.approx(expected)
    assert "Lasso" in problem.backend_reason
    assert (
        0 < problem.subsets_fitted == sum(type(problem.settings(each)["model"]) is Lasso for each in genomes)
    )


@pytest.mark.parametrize("backend", ["auto", "sklearn"])
@pytest.mark.parametrize(
    ("model", "name"), [(KNeighborsRegressor(), "n_neighbors"), (PLSRegression(), "n_components")], ids=str
)
def test_a_value_that_the_folds_cannot_carry_ranks_last(model, name, backend):
    problem = fs.FeatureSubset(model, X, AMOUNTS, cv=FOLDS, params={name: [2, 49]}, backend=backend)
    genomes = problem.space.join(mask=np.ones(90), **{name: [[0], [1]]})
    assert np.isfinite(problem.score(genomes)).tolist() == [True, False]


def test_only_the_models_that_take_weights_get_them():
    weights = np.linspace(0.1, 2, 64)
    options = [Ridge(), KNeighborsRegressor()]
    problem = fs.FeatureSubset(steps(Ridge()), X, AMOUNTS, sample_weight=weights, params={"model": options})
    expected = [
        fs.FeatureSubset(steps(each), X, AMOUNTS, sample_weight=weights).score(np.ones(90))[0]
        for each in options
    ]
    assert problem.score(problem.space.join(mask=np.ones(90), model=options)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"C": [1, 2]}, "Did you mean 'model__C'"),
        ({"model__gama": [1, 2]}, "model__gamma"),
        ({"preprocessing__norm": ["l1"]}, "no parameter"),
        ({"model__C": [1, -1]}, "not allowed"),
        ({"model__C": stats.norm()}, "not allowed"),
        ({"model__degree": uniform(1, 3)}, "not allowed"),
        ({"model__kernel": ["rbf", "round"]}, "not allowed"),
        ({"model__kernel": "rbf"}, "must be a list"),
        ({"model__C": 1.0}, "must be a list"),
        ({"model__C": []}, "must be a list"),
        ({"model__C": loguniform}, "lacks its arguments"),
        ({"model__C": loguniform(0, 1)}, "invalid ones"),
        ([{"model__C": [1]}], "one dict"),
        ({"model": [SVC(), Ridge()]}, "all classifiers or all regressors"),
        ({"model": [SVC(), SVC]}, "chooses a step"),
        ({"scale": [StandardScaler(), "none"]}, "chooses a step"),
        ({"scale": [StandardScaler(), SVC()]}, "chooses a step"),
        ({"preprocessing": [None, "snv"]}, "must be a scikit-learn transformer"),
        ({"preprocessing": [None, PCA(2)]}, "must keep every row and column"),
    ],
    ids=range(19),
)
def test_bad_names_and_values_are_refused_before_the_search(params, message):
    with pytest.raises(ValueError, match=message):
        fs.FeatureSubset(steps(SVC()), X, CLASSES, params=params)
