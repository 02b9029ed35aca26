"""No finite input crashes a kernel: the result is scikit-learn's, or a clear error."""

import re
import warnings

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from test_compiled import MODELS, each_model, finest_metric, sample

import deap_fs as fs
from deap_fs.kernels.operators import real_steps
from deap_fs.problems import fitting

HUGE = np.finfo(float).max
BEYOND = [5e-324, 1e-310, 1e-200, 1e-155, 1e-100, 1e-45, 1e45, 1e100, 1e155, 1e200, 1e308, HUGE]
WITHIN = [1e-39, 1e-20, 1e-8, 1e8, 1e20, 1e39]
STEPS = [[], [StandardScaler()], [MinMaxScaler()], [SimpleImputer(), StandardScaler()]]
FOLDS = KFold(3, shuffle=True, random_state=0)


def distorted(table, rng, magnitudes):
    """A copy in which a cell, a row, a column, each column, each cell or the whole has another magnitude."""
    table = table / np.abs(table).max()
    row, column = rng.integers(table.shape)
    magnitude = rng.choice(magnitudes)
    kind = rng.integers(6)
    if kind == 0:
        table[row, column] = magnitude * rng.choice([-1, 1])
    elif kind == 1:
        table[row] *= magnitude
    elif kind == 2:
        table[:, column] *= magnitude
    elif kind == 3:
        table *= rng.choice([1.0, *magnitudes], table.shape[1])
    elif kind == 4:
        table *= rng.choice([1.0, *magnitudes], table.shape)
    else:
        table *= magnitude
    return table


def scores_of(problem, masks):
    """scikit-learn's own warnings of overflow are its answer too."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return problem.score(masks), fitting.score_each(problem.task, masks)


@each_model
def test_any_magnitudes_give_a_score_or_a_clear_error(model):
    rng = np.random.default_rng(0)
    for _ in range(25):
        X, y = sample(model, rows=18, features=rng.choice([3, 20]))
        X = distorted(X, rng, BEYOND + WITHIN)
        if not is_classifier(model) and rng.random() < 0.4:
            y = distorted(y[:, None], rng, BEYOND + WITHIN)[:, 0]
        weights = distorted(np.ones((18, 1)), rng, BEYOND)[:, 0] if rng.random() < 0.15 else None
        steps = STEPS[rng.integers(len(STEPS))]
        if len(steps) == 2:
            X[rng.integers(18), 0] = np.nan
        cv = LeaveOneOut() if rng.random() < 0.15 else FOLDS
        try:
            problem = fs.FeatureSubset(
                make_pipeline(*steps, model), X, y, cv, finest_metric(model), sample_weight=weights
            )
        except ValueError as error:
            assert re.search("largest magnitude|nothing to predict|sample_weight", str(error))  # noqa: PT017
            continue
        assert np.isfinite(problem.space.relevance).all()
        assert np.isfinite(problem.space.information()).all()
        masks = np.arange(X.shape[1]) < np.array([[2], [20]])
        scores, expected = scores_of(problem, masks)
        assert (scores <= 1).all()
        has_huge_cell = (masks & (np.abs(X) > 1e40).any(axis=0)).any(axis=1)
        expected[~np.isfinite(expected)] = -np.inf
        np.testing.assert_array_equal(scores[has_huge_cell], expected[has_huge_cell])


@each_model
@pytest.mark.parametrize("unit", [1e-310, 1e-155, 1e-45, 1e-38, 1e38, 1e45, 1e155, 1e307])
def test_a_table_in_any_unit_scores_as_in_scikit_learn(model, unit):
    X, y = sample(model, rows=24, features=4)
    problem = fs.FeatureSubset(model, X / np.abs(X).max() * unit, y, FOLDS, finest_metric(model))
    scores, expected = scores_of(problem, np.ones((1, 4), bool))
    np.testing.assert_allclose(scores, np.nan_to_num(expected, nan=-np.inf, neginf=-np.inf), rtol=1e-7)


@pytest.mark.parametrize("model", [model for model in MODELS if not is_classifier(model)], ids=repr)
@pytest.mark.parametrize("unit", [1e-140, 1e-38, 1e-20, 1e-9, 1e38, 1e140])
def test_a_target_in_any_unit_scores_as_in_scikit_learn(model, unit):
    X, y = sample(model, rows=24, features=4)
    scores, expected = scores_of(fs.FeatureSubset(model, X, y * unit, FOLDS), np.ones((1, 4), bool))
    np.testing.assert_allclose(scores, np.nan_to_num(expected, nan=-np.inf), rtol=1e-7)


@pytest.mark.parametrize("magnitude", BEYOND + WITHIN)
def test_the_tree_of_neighbours_takes_any_magnitude(magnitude):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (900, 3))
    y = X[:, 1].copy()
    X[:, 0] *= magnitude
    model = KNeighborsRegressor(algorithm="kd_tree", weights="distance")
    scores, expected = scores_of(fs.FeatureSubset(model, X, y, FOLDS), np.array([[1, 0, 0], [1, 1, 1]], bool))
    np.testing.assert_allclose(scores, np.nan_to_num(expected, nan=-np.inf), rtol=1e-7)


def test_an_extreme_cell_costs_only_the_subsets_that_hold_it_their_kernel(monkeypatch):
    model = KNeighborsClassifier()
    X, y = sample(model, features=4)
    X[3, 0] = 1e155
    X[::2, 1] = 1e-300  # as in the tail of a peak
    monkeypatch.setattr(fitting, "score_in_workers", lambda *_: pytest.fail("left to scikit-learn"))
    score = fs.FeatureSubset(model, X, y, FOLDS).score([0, 1, 1, 1])[0]
    assert score == pytest.approx(cross_val_score(model, X[:, 1:], y, cv=FOLDS).mean())


@pytest.mark.parametrize("scoring", ["accuracy", "matthews_corrcoef", "roc_auc", "neg_log_loss"])
@pytest.mark.parametrize("unit", [1e-140, 1e140])
def test_the_unit_of_the_weights_changes_no_score(scoring, unit):
    model = KNeighborsClassifier()
    X, y = sample(model, features=4, count=2)
    weights = np.random.default_rng(0).uniform(1, 3, len(y))
    usual, extreme = (
        fs.FeatureSubset(model, X, y, scoring=scoring, sample_weight=own).score(np.ones(4))
        for own in (weights, weights * unit)
    )
    assert extreme == pytest.approx(usual)


@pytest.mark.parametrize("model", [fs.TunedPLSRegression(), fs.FixedEpochMLPRegressor()])
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_our_own_models_refuse_what_they_cannot_square(model, unit):
    X, y = sample(model, features=4)
    with pytest.raises(
        ValueError, match=r"X has a column whose largest magnitude .* change the column's unit"
    ):
        model.fit(X * unit, y)
    with pytest.raises(ValueError, match="y has a column whose largest magnitude"):
        model.fit(X, y * unit)


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("settings", [{}, {"readout": "solve"}, {"readout": "solve", "cv": 3}], ids=str)
def test_networks_take_any_magnitudes(task, settings):
    rng = np.random.default_rng(0)
    magnitudes = [magnitude for magnitude in BEYOND + WITHIN if 1e-300 < magnitude < 1e300]
    for _ in range(30):
        X = distorted(rng.normal(size=(40, 3)), rng, magnitudes)
        y = np.arange(40) % 3
        if task == "regression":
            y = distorted(rng.normal(size=(40, 2)), rng, magnitudes)
        weights = np.abs(distorted(np.ones((40, 1)), rng, WITHIN)[:, 0])
        activation = rng.choice(["tanh", "logistic", "relu", "identity"])
        problem = fs.NetworkWeights(X, y, task, (4,), activation, sample_weight=weights, **settings)
        genomes = rng.normal(size=(3, problem.space.size))
        fitness = problem.fitness(genomes)
        # A row of almost no weight can lie too far out for single precision, and then the network ranks last.
        assert np.isfinite(fitness).all() or weights.min() < 1e-12 * weights.max()
        assert (fitness <= 0).all()
        assert (problem.fitness(distorted(genomes, rng, BEYOND + WITHIN)) <= 0).all()


@pytest.mark.parametrize("unit", [5e-324, 1e-310, 1e308, HUGE])
def test_networks_refuse_what_they_cannot_standardise(unit):
    X = np.random.default_rng(0).uniform(-1, 1, (40, 3))
    with pytest.raises(ValueError, match="X has a column whose largest magnitude"):
        fs.NetworkWeights(X * unit, X[:, 0])
    with pytest.raises(ValueError, match="y has a column whose largest magnitude"):
        fs.NetworkWeights(X, X[:, 0] * unit)


@pytest.mark.parametrize("unit", [1e-310, 1e155])
def test_the_command_stops_at_a_table_that_cannot_be_scaled(deap_fs, unit):
    X, y = sample(KNeighborsClassifier(), features=3)
    np.savetxt("data.csv", np.c_[X * unit, y], delimiter=",", header="a,b,c,y", comments="")
    done = deap_fs("select", "data.csv", "--target", "y", "--no-tracking")
    assert done.status == 1
    assert "change the column's unit" in done.err


def test_the_steps_of_real_vectors_agree_with_numpy_at_any_magnitude():
    rng = np.random.default_rng(0)
    for _ in range(30):
        first, second, bests = (distorted(rng.normal(size=(4, 5)), rng, BEYOND) for _ in range(3))
        limits = np.abs(bests[0])
        with np.errstate(all="ignore"):
            gaps = first - second
            expected = first + (0.5 * np.roll(gaps, 1, axis=0) - 0.25 * gaps)
        real_steps.cross(first, second, gaps[-1].copy(), 0.5, 0.25)
        np.testing.assert_array_equal(first, expected)

        speeds = np.zeros((4, 5))
        draws = rng.choice([0.0, np.nextafter(1, 0)], (4, real_steps.DRAWS))
        real_steps.steer(second, speeds, bests, bests, bests, draws, limits, 0.7, 1.5, 1.5, 0.5)
        assert not (np.abs(speeds) > limits).any()

        nudged = np.zeros((4, 5))
        real_steps.nudge(nudged, limits, np.array([[np.nextafter(1, 0), 0.0]]), 1.0)
        assert nudged[-1, -1] == -limits[-1]
