"""EvolvedMLPRegressor and EvolvedMLPClassifier."""

import numpy as np
import pandas as pd
import pytest
from samples import classes, quantities
from sklearn.datasets import load_diabetes, make_moons
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_fs as fs


def regressor(**settings):
    return fs.EvolvedMLPRegressor(
        **{"hidden_layer_sizes": (4,), "budget": 4000, "random_state": 0} | settings
    )


@parametrize_with_checks(
    [
        fs.EvolvedMLPRegressor((3,), budget=4000),
        fs.EvolvedMLPClassifier((3,), strategy="pso", budget=2000),
        fs.EvolvedMLPClassifier((4,), readout="solve", budget=400),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("readout", ["evolve", "solve"])
def test_defaults_fit_a_curved_surface(kind, readout):
    X = np.random.default_rng(0).uniform(-2, 2, (400, 2))
    y = np.sin(2 * X[:, 0]) + X[:, 0] * X[:, 1]
    model = fs.EvolvedMLPRegressor(strategy=kind(), readout=readout, random_state=0, n_jobs=1)
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.99
    assert model.search_score_ == pytest.approx(model.score(X[:200], y[:200]), abs=1e-5)
    assert model.history_["evaluations"].iloc[-1] == model.n_evaluations_


@pytest.mark.parametrize("readout", ["evolve", "solve"])
def test_the_default_decay_keeps_noisy_data_from_being_overfitted(readout):
    X, X_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), random_state=0)
    model = fs.EvolvedMLPRegressor(strategy="pso", readout=readout, budget=60_000, random_state=0, n_jobs=1)
    guarded = model.fit(X, y).score(X_test, y_test)
    assert guarded > RidgeCV().fit(X, y).score(X_test, y_test) - 0.05
    assert guarded > model.set_params(penalty=0).fit(X, y).score(X_test, y_test) + 0.05


def test_large_data_keeps_the_best_weights_on_a_validation_split():
    X, y = quantities(1000, 30)
    y, seen = y + np.random.default_rng(1).normal(scale=8, size=1000), []
    model = regressor(penalty=0, budget=30_000).fit(X, y, observers=[seen.append])
    losses = model.history_["validation_loss"]
    assert model.validation_loss_ == losses.min() < losses.iloc[-1]
    assert model.search_score_ == seen[losses.argmin()].measures["search_score"]
    regressor(penalty=0, budget=29_000).fit(X, y, checkpoint="kept")
    resumed = regressor(penalty=0, budget=30_000).fit(X, y, checkpoint="kept")
    assert resumed.predict(X).tolist() == model.predict(X).tolist()
    assert regressor(budget=50).fit(X[:999], y[:999]).validation_loss_ is None


@pytest.mark.parametrize("readout", ["evolve", "solve"])
@pytest.mark.parametrize("labels", [["yes", "no"], [7, -1, 3], [True, False]])
def test_classifiers_give_own_labels_and_sound_probabilities_and_convert(readout, labels):
    X, y = classes(400, 4, len(labels))
    X, y = pd.DataFrame(X * 100 + 5, columns=list("abcd")), np.array(labels)[y]
    model = fs.EvolvedMLPClassifier((4,), readout=readout, budget=20_000, random_state=0).fit(
        X[:300], y[:300]
    )
    assert model.predict(X).dtype == y.dtype
    assert model.score(X[300:], y[300:]) > 0.8
    linear = LogisticRegression().fit(X[:300] / 100, y[:300]).predict_proba(X[300:] / 100)
    assert log_loss(y[300:], model.predict_proba(X[300:])) < log_loss(y[300:], linear) + 0.15
    mlp = model.to_sklearn()
    assert mlp.predict_proba(X) == pytest.approx(model.predict_proba(X), abs=1e-12)
    assert mlp.predict(X).tolist() == model.predict(X).tolist()


def test_a_classifier_bends_its_boundary():
    X, y = make_moons(400, noise=0.15, random_state=0)
    assert (
        fs.EvolvedMLPClassifier(budget=40_000, random_state=0).fit(X[:200], y[:200]).score(X[200:], y[200:])
        > 0.95
    )


@pytest.mark.parametrize("outputs", [1, 3])
def test_a_regressor_converts_and_predicts_in_double_precision(outputs):
    X, y = quantities(60, 3)
    y = (y[:, None] * np.arange(1, outputs + 1)).squeeze() + 1e9
    model = regressor(hidden_layer_sizes=(5, 2), activation="relu", budget=20_000).fit(X, y)
    assert [part.shape for part in model.coefs_] == [(3, 5), (5, 2), (2, outputs)]
    assert model.score(X, y) > 0.9
    assert model.to_sklearn().predict(X) == pytest.approx(model.predict(X), rel=1e-14)


def test_a_constant_column_has_no_say_in_predictions():
    X, y = quantities(60, 3)
    model = regressor().fit(np.c_[X, np.full(60, 0.1)], y)
    assert model.predict(np.c_[X, np.full(60, 1e6)]) == pytest.approx(
        model.predict(np.c_[X, np.full(60, 0.1)])
    )


@pytest.mark.parametrize("settings", [{}, {"encoding": "gray", "bits_per_weight": 16, "weight_limit": 8}])
def test_a_search_starts_from_given_weights(kind, settings):
    X, y = quantities(80, 3)
    mlp = MLPRegressor(
        hidden_layer_sizes=(4,), activation="tanh", solver="lbfgs", tol=0.01, random_state=0
    ).fit(X, y)
    model = regressor(strategy=kind(), initial_weights=(mlp.coefs_, mlp.intercepts_), penalty=0, **settings)
    assert model.set_params(budget=1).fit(X, y).predict(X) == pytest.approx(mlp.predict(X), abs=0.01)
    assert model.set_params(budget=5000).fit(X, y).score(X, y) > mlp.score(X, y)
    assert model.strategy.initial is None


@pytest.mark.parametrize("settings", [{}, {"readout": "solve", "budget": 20}, {"validation_fraction": 0.2}])
def test_a_polish_is_reported_beside_the_searchs_own_score(settings):
    X, y = quantities(80, 3)
    plain, polished = (
        regressor(**{"budget": 200} | settings, polish=polish).fit(X, y) for polish in (False, True)
    )
    assert (plain.polished_, plain.polished_score_, polished.polished_) == (False, None, True)
    assert polished.search_score_ == plain.search_score_ < polished.polished_score_
    assert polished.score(X, y) == pytest.approx(polished.polished_score_, abs=0.005)


def test_one_seed_gives_one_network_and_settings_reach_the_search():
    X, y = quantities(60, 3)
    first, second = (regressor(n_jobs=jobs).fit(X, y).predict(X).tolist() for jobs in (1, 2))
    assert first == second != regressor(random_state=1).fit(X, y).predict(X).tolist()
    grid = GridSearchCV(regressor(budget=500), {"strategy__crossover": ["neuron", "blend"]}, cv=2).fit(X, y)
    assert len(set(grid.cv_results_["mean_test_score"])) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"initial_weights": ([np.ones((3, 5))], [np.ones(5)])}, r"A 3-4-1 network has coefs of shapes"),
        (
            {"initial_weights": ([np.full((3, 4), 99), np.ones((4, 1))], [np.ones(4), [0]])},
            "raise weight_limit",
        ),
        ({"initial_weights": MLPRegressor()}, "must be a pair"),
        ({"polish": "yes"}, "polish must be"),
        ({"budget": 0}, "budget must be"),
        ({"readout_cv": 3}, "validation split"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        regressor(**settings).fit(*quantities(30, 3))
