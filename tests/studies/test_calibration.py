"""Seeded simulations in which the truth is known: intervals cover it, and noise is not called a finding."""

import numpy as np
import pytest
from sklearn import model_selection as ms
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import deap_fs as fs
from deap_fs.studies.core.appraisal import Tested as HeldOut
from deap_fs.studies.core.appraisal import appraise
from deap_fs.studies.core.association import are_associated
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.fits import FitResult
from deap_fs.studies.core.permutations import permutation


def subjects(rng, count, replicates, features, noise):
    """Replicates are near twins with one target, which follows from two features."""
    centres = rng.normal(size=(count, features))
    targets = centres[:, 0] + 0.7 * centres[:, 1] + noise * rng.normal(size=count)
    groups = np.repeat(np.arange(count), replicates)
    return centres[groups] + 0.1 * rng.normal(size=(len(groups), features)), targets[groups], groups


def select_and_fit(X, y):
    """Ridge on the two best columns: as unstable as a search, and quick enough for thousands of fits."""
    centre = X.mean(axis=0)
    best = np.argsort(-np.abs((X - centre).T @ y) / X.std(axis=0))[:2]
    chosen = (X - centre)[:, best]
    weights = np.linalg.solve(chosen.T @ chosen + np.eye(2), chosen.T @ y)
    return lambda new: (new - centre)[:, best] @ weights + y.mean()


def simulate(seed, scoring, splitter, count, replicates, features, noise):
    """The appraisal of one sample, and the score on new subjects of the model fitted on all of it."""
    rng = np.random.default_rng(seed)
    X, y, groups = subjects(rng, count, replicates, features, noise)
    new_X, new_y, _ = subjects(rng, 2000, 1, features, noise)
    is_classes = scoring == "accuracy"
    if is_classes:
        y = (y > np.sort(y)[1 + (len(y) - 2) // 2].clip(-0.1, 0.1)).astype(int)
    model = RidgeClassifier() if is_classes else Ridge()
    data = StudyData(model, X, y, groups if replicates > 1 else None, scoring)
    cv = {
        "plain": lambda: 5,
        "repeated": lambda: [split for repeat in range(4) for split in data.folds(5, repeat)],
        "leave-one-out": lambda: ms.LeaveOneGroupOut() if replicates > 1 else ms.LeaveOneOut(),
    }[splitter]()
    folds = data.folds(cv, seed)
    answers = [select_and_fit(X[train], y[train])(X[test])[:, None] for train, test in folds]
    results = [FitResult(response=each > 0.5 if is_classes else each) for each in answers]
    predicted = select_and_fit(X, y)(new_X)
    truth = {
        "accuracy": lambda: np.mean((predicted > 0.5) == (new_y > 0)),
        "r2": lambda: 1 - np.mean((predicted - new_y) ** 2) / new_y.var(),
        "neg_root_mean_squared_error": lambda: -(np.mean((predicted - new_y) ** 2) ** 0.5),
    }[scoring]()
    return data, HeldOut.of(data, model, folds, results), truth


@pytest.mark.parametrize("splitter", ["plain", "repeated", "leave-one-out"])
@pytest.mark.parametrize(
    ("scoring", "sample"),
    [
        ("r2", (8, 10, 3, 0.5)),
        ("r2", (40, 1, 10, 1.0)),
        ("accuracy", (16, 4, 5, 0.7)),
        ("accuracy", (40, 1, 30, 30.0)),
        ("neg_root_mean_squared_error", (12, 5, 5, 0.5)),
    ],
)
def test_intervals_cover_the_score_on_new_subjects(scoring, sample, splitter):
    covered = []
    for seed in range(80):
        _, held_out, truth = simulate(seed, scoring, splitter, *sample)
        low, high = held_out.estimate.interval()
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("scoring", ["accuracy", "r2"])
def test_intervals_are_narrow_enough_to_tell_signal_from_noise(scoring):
    def found(noise):
        runs = [simulate(seed, scoring, "plain", 120, 1, 20, noise) for seed in range(40)]
        return np.mean([appraise(data, held_out, {})["beats_chance"] for data, held_out, _ in runs])

    assert found(noise=100.0) <= 0.05
    assert found(noise=0.6) >= 0.9


@pytest.mark.parametrize("splitter", ["plain", "repeated", "leave-one-out"])
@pytest.mark.parametrize("scoring", ["accuracy", "r2"])
def test_noise_is_rarely_said_to_beat_chance(scoring, splitter):
    runs = [simulate(seed, scoring, splitter, 15, 3, 20, 100.0) for seed in range(60)]
    assert np.mean([appraise(data, held_out, {})["beats_chance"] for data, held_out, _ in runs]) <= 0.05


@pytest.mark.parametrize("target", ["weak", "outlier", "skewed"])
def test_a_plain_signal_beats_chance_however_wide_its_interval(target):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, 3))
        y = X[:, 0] + rng.normal(size=200) * (1.6 if target == "weak" else 0.3)
        y[0] += 10 * (target == "outlier")
        y = np.exp(0.7 * y) if target == "skewed" else y
        assert "than chance" not in fs.compare_models({"ridge": Ridge()}, X, y, tracking=False).summary()


def test_twenty_of_twenty_right_is_not_certainty():
    y = np.arange(20) % 2
    X = np.column_stack([y + np.linspace(0, 0.1, 20), np.linspace(0, 1, 20)])
    found = fs.assess(fs.EvolutionarySelector(GaussianNB(), budget=5), X, y, random_state=0)
    assert found.held_out_score == 1
    assert found.interval == pytest.approx((0.025 ** (1 / 20), 1))


def test_r2_of_a_few_subjects_is_that_of_all_their_predictions():
    rng = np.random.default_rng(0)
    X, y, groups = subjects(rng, 8, 10, 2, 0.1)
    model = fs.EvolutionarySelector(Ridge(), budget=5)
    found = fs.assess(model, X, y + 0.05 * rng.normal(size=80), groups=groups, random_state=0)
    assert found.pooled
    assert min(found.held_out_score, found.search_score) > 0.9
    assert found.validation == "grouped"


@pytest.mark.parametrize("folds", ["made anew", "fixed"])
def test_the_permutation_test_rarely_rejects_noise(folds):
    """So strong a penalty predicts the training rows' majority, which stratified folds flatter."""
    model = fs.EvolutionarySelector(RidgeClassifier(alpha=1e6), fs.TopRanked(), budget=1, cv=2)
    p_values = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(40, 2))
        y = rng.permutation(40) % 2
        cv = 4 if folds == "made anew" else list(ms.StratifiedKFold(4).split(X, y))
        p_values.append(fs.assess(model, X, y, cv=cv, permutations=9, random_state=seed).p_value)
    assert np.mean(np.array(p_values) <= 0.1) <= 0.25
    assert 0.35 < np.mean(p_values) < 0.8


def test_permutations_keep_what_noise_has_too():
    rng = np.random.default_rng(0)
    X, y, groups = subjects(rng, 10, 4, 2, 1.0)
    data = StudyData(Ridge(), X, y + 0.01 * rng.normal(size=40), groups, None)
    order = permutation(data.target, data.folds(5, 0), False, 0)
    assert sorted(order) == list(range(40))
    assert np.ptp(groups[order].reshape(10, 4), axis=1).max() == 0  # subjects trade their targets as wholes
    assert (groups[order] != groups).mean() > 0.5

    order = permutation(data.target, data.folds(fs.OrderedFolds(3), 0), False, 0)
    assert order[0] > 0
    assert (np.diff(order) % 40 == 1).all()  # neighbours in time stay neighbours


def test_a_sweep_names_a_winner_only_if_the_data_shows_one():
    def sweep(space, seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, 8))
        model = fs.EvolutionarySelector(GaussianNB(), fs.GA(6), budget=30, cv=2)
        return fs.sweep(model, space, X, X[:, :5].sum(axis=1) > 0, random_state=seed, tracking=False)

    alike = [sweep({"strategy__mutation_rate": [0.5, 0.6, 0.7]}, seed) for seed in range(6)]
    assert all("but the data cannot tell it from" in study.summary() for study in alike)
    clear = sweep({"max_features": [1, 8]}, 0)
    assert clear.tied == []
    assert clear.summary().startswith("Best of 2 candidates: max_features=8")


def test_a_score_of_one_class_is_judged_by_that_class_alone():
    y = np.tile([0, 1, 2], 100)
    predicted = y.copy()
    predicted[::3] = np.tile([1, 2], 50)  # the first class is never found,
    predicted[1::15] = 0  # and its name goes to others
    beats = {}
    for label in (0, 2):
        data = StudyData(GaussianNB(), np.zeros((300, 1)), y, None, f"recall:{label}")
        folds = data.folds(5, 0)
        responses = [predicted[test, None] for test in folds.tests]
        beats[label] = are_associated(data.scoring_on(folds), responses)
    assert beats == {0: False, 2: True}
