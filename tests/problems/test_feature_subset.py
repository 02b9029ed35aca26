"""`FeatureSubset`: its fitness, its inputs, and what it does with failures."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import algorithms
from samples import classes, course, knn_problem, quantities, search, some_masks
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_info

import deap_fs as fs

X, y = classes()
NAMES = list("abcdefghijkl")
FRAME = pd.DataFrame(X, columns=NAMES)
HOLED = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
SHUFFLED = ms.StratifiedKFold(5, shuffle=True, random_state=0)


def test_fitness_is_the_score_less_the_penalty():
    masks, costs = some_masks(12), np.arange(12.0)
    score = knn_problem(12).score(masks)
    assert knn_problem(12, penalty=0.2).fitness(masks) == pytest.approx(score - 0.2 * masks.mean(axis=1))
    assert knn_problem(12, penalty=0.2, costs=costs).fitness(masks) == pytest.approx(
        score - 0.2 * masks @ costs / 66
    )
    assert knn_problem(12, penalty=lambda masks: masks[:, 0]).fitness(masks) == pytest.approx(
        score - masks[:, 0]
    )


@pytest.mark.parametrize(("penalty", "winner"), [(0.01, 0), (0.02, 1)])
def test_the_penalty_decides_between_a_better_and_a_smaller_subset(penalty, winner):
    problem = knn_problem(50, penalty=penalty, scoring=lambda model, X, y: 0.90 if X.shape[1] == 50 else 0.89)
    assert problem.fitness([np.ones(50), np.arange(50) < 2]).argmax() == winner


@pytest.mark.parametrize("features", [1, 3])
def test_the_empty_mask_never_wins(kind, features):
    toolbox = fs.make_toolbox(
        fs.FeatureSubset(KNeighborsClassifier(), X[:, -features:], y, penalty=100), kind(), seed=0
    )
    assert toolbox.evaluate([0] * features) == (-np.inf,)
    assert fs.run(toolbox).best.sum() == 1


def test_constant_columns_are_never_selected(kind):
    problem = fs.FeatureSubset(KNeighborsClassifier(), np.c_[X, np.full((80, 5), 7.0)], y, penalty=0)
    assert not any(
        generation.population[:, 12:].any()
        for generation in fs.evolve(fs.make_toolbox(problem, kind.textbook(), seed=0), 200)
    )


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier()), HOLED),
        (make_pipeline(SimpleImputer(), LogisticRegression()), HOLED),
        (DecisionTreeClassifier(random_state=0, ccp_alpha=0.001), HOLED),
        (GaussianNB(), FRAME),
        (GaussianNB(), X.tolist()),
        *(
            (model, form(X))
            for model in (KNeighborsClassifier(), LogisticRegression())
            for form in (sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix)
        ),
    ],
)
def test_each_kind_of_input_scores_as_in_scikit_learn(kind, model, data):
    result = search(fs.FeatureSubset(model, data, y, penalty=0), kind(population_size=4), 8)
    dense = data.toarray() if sparse.issparse(data) else np.asarray(data)
    assert result.fitness == pytest.approx(
        ms.cross_val_score(model, dense[:, result.best], y, cv=SHUFFLED).mean()
    )


def test_weights_reach_the_fit_and_the_score():
    weights = np.random.default_rng(0).uniform(0, 3, 80) ** 3
    expected = [
        GaussianNB().fit(X[train], y[train], weights[train]).score(X[test], y[test], weights[test])
        for train, test in SHUFFLED.split(X, y)
    ]
    problem = fs.FeatureSubset(make_pipeline(GaussianNB()), X, y, sample_weight=weights)
    assert problem.score(np.ones(12))[0] == pytest.approx(np.mean(expected))


def test_an_integer_cv_keeps_groups_whole():
    groups = np.array(list("abcdefghij"))[np.arange(80) % 10]
    for model, target in ((GaussianNB(), y), (Ridge(), X[:, 0])):
        folds = list(fs.FeatureSubset(model, X, target, groups=groups).task.folds)
        assert len(folds) == 5
        assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)


def test_random_state_seeds_splitters_and_estimators_without_changing_them():
    model, cv = ExtraTreesClassifier(2), ms.KFold(3, shuffle=True)
    first, again, other = (
        fs.FeatureSubset(model, X, y, cv=cv, random_state=seed).score(some_masks(12)).tolist()
        for seed in (0, 0, 1)
    )
    assert first == again != other
    assert model.random_state is cv.random_state is None


def test_later_changes_to_the_callers_data_change_nothing():
    data = X.copy()
    problem = fs.FeatureSubset(LogisticRegression(), data, y)
    data[:] = 0
    assert problem.score(np.ones(12))[0] > 0.8


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_no_subset_is_cross_validated_twice(kind, n_jobs):
    calls = Path("calls").resolve()

    def scorer(model, X, y):
        with calls.open("a") as file:
            file.write(".")
        return model.score(X, y)

    result = search(fs.FeatureSubset(GaussianNB(), X[:, :4], y, scoring=scorer, n_jobs=n_jobs), kind(), 500)
    assert len(calls.read_text()) == 15 * 5
    assert result.cache_hits == result.evaluations - 15


def test_workers_change_nothing_and_keep_their_threads_bounded(kind):
    parent, share = os.getpid(), max(os.cpu_count() // 2, 1)

    def scorer(model, X, y):
        crowded = os.getpid() != parent and any(pool["num_threads"] > share for pool in threadpool_info())
        return np.nan if crowded else model.score(X, y)

    one, two = (
        search(
            fs.FeatureSubset(GaussianNB(), X, y, cv=2, scoring=scorer, n_jobs=jobs),
            kind(population_size=6),
            18,
        )
        for jobs in (1, 2)
    )
    assert course(one) == course(two)


def raises(model, X, y):
    raise ZeroDivisionError("no luck")


@pytest.mark.parametrize(
    ("fail", "cause"),
    [(raises, "ZeroDivisionError: no luck"), (lambda model, X, y: np.nan, "scorer returned nan")],
)
def test_failures_rank_last_and_only_all_of_them_raise(kind, fail, cause):
    def on_one_fold_of_large_subsets(model, X, y):
        return fail(model, X, y) if X.shape[1] > 3 and len(y) == 26 else model.score(X, y)

    result = search(
        fs.FeatureSubset(GaussianNB(), X, y, cv=3, scoring=on_one_fold_of_large_subsets), kind(), 100
    )
    assert 0 < result.failures < 100
    assert result.best.sum() <= 3
    assert np.isfinite(result.history.to_numpy()).all()
    with pytest.raises(ValueError, match=cause):
        search(fs.FeatureSubset(GaussianNB(), X, y, scoring=fail), kind())


def test_deaps_loops_raise_too_when_all_fail():
    toolbox = fs.make_toolbox(fs.FeatureSubset(GaussianNB(), X, y, scoring=raises), seed=0)
    with pytest.raises(ValueError, match="no luck"):
        algorithms.eaSimple(toolbox.population(n=50), toolbox, 0.6, 0.3, 2, verbose=False)


def test_pls_never_wins_with_too_few_independent_columns(kind):
    data, target = quantities(features=6)
    data = np.c_[data, data[:, :3], data[:, :3] * 2]
    problem = fs.FeatureSubset(PLSRegression(5), data, target)
    assert problem.fitness([np.arange(12) < 3, np.arange(12) >= 6]).tolist() == [-np.inf, -np.inf]
    best = search(problem, kind(), 150).best
    assert np.abs(PLSRegression(5).fit(data[:, best], target).coef_).max() < 10


@pytest.mark.parametrize(
    "grouping",
    [
        {"band_width": 5},
        {"feature_groups": [list("abcde"), range(5, 10), ["k", 11]]},
        {"feature_groups": list("xxxxxyyyyyzz")},
    ],
)
def test_grouped_columns_go_in_and_out_together(kind, grouping):
    problem = fs.FeatureSubset(KNeighborsClassifier(), FRAME, y, max_features=7, required="k", **grouping)
    result = search(problem, kind())
    assert problem.describe(result.best)["selected"] == list("abcdekl")
    assert result.fitness == knn_problem(12).fitness(problem.support(result.best))[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": y[:70]}, "X has 80 rows, but y has 70"),
        ({"groups": [1, 2]}, "X has 80 rows, but groups has 2"),
        ({"sample_weight": -np.ones(80)}, "non-negative"),
        ({"y": np.ones(80)}, "one class"),
        ({"y": X[:, 0]}, "continuous"),
        ({"y": HOLED[:, 0]}, "y contains NaN"),
        ({"X": HOLED}, "X contains NaN, in columns 'x0'.*imputer"),
        ({"X": HOLED, "estimator": make_pipeline(StandardScaler(), LogisticRegression())}, "X contains NaN"),
        ({"X": FRAME.assign(c=np.inf)}, "infinity, in column 'c'"),
        ({"X": FRAME.assign(c=["u", "v"] * 40)}, "text, in column 'c'"),
        ({"X": sparse.csr_array(X), "estimator": GaussianNB()}, "X is sparse"),
        ({"X": np.ones((80, 3))}, "constant"),
        ({"min_features": 5, "max_features": 3}, "min_features=5 is above max_features=3"),
        ({"min_features": 13}, "only 12"),
        ({"required": ["a", "b"], "max_features": 1}, "2 features are required"),
        ({"required": ["a"], "excluded": [0]}, "required and excluded: column 'a'"),
        ({"required": ["z"]}, "unknown column 'z'"),
        ({"band_width": 6, "max_features": 4}, "whole groups"),
        ({"scoring": "f1", "y": np.array(["no", "yes"])[y]}, "'f1' does not suit.*f1:CLASS"),
        ({"scoring": "acuracy"}, "'acuracy' is unknown"),
        ({"cv": 81}, "more folds than the 80"),
        ({"cv": ms.KFold(3), "groups": np.arange(80) % 7}, "both sides"),
        ({"estimator": KNeighborsClassifier(70)}, "only 64"),
        ({"estimator": KNeighborsClassifier(metric="precomputed"), "X": abs(X @ X.T)}, "precomputed kernel"),
        ({"penalty": -1}, "penalty must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, message):
    with pytest.raises(ValueError, match=message):
        fs.FeatureSubset(**{"estimator": KNeighborsClassifier(), "X": FRAME, "y": y} | change)


def test_a_mask_of_the_wrong_kind_is_refused():
    with pytest.raises(ValueError, match="12 genes"):
        knn_problem(12).score(np.ones(5))
    with pytest.raises(ValueError, match="0 or 1"):
        knn_problem(12).fitness(np.arange(12))


@pytest.mark.parametrize(("columns", "largest"), [(10_000, 10_000), (40_000, 2500)])
def test_a_very_wide_table_starts_from_smaller_subsets(columns, largest):
    X = np.random.default_rng(0).normal(size=(20, columns))
    problem = fs.FeatureSubset(KNeighborsClassifier(), X, np.arange(20) % 2)
    sizes = np.sum(fs.make_toolbox(problem, seed=0).population(n=100), axis=1)
    assert largest / 2 < sizes.max() <= largest
    assert problem.space.max_features == columns
