"""Several searches prepare their data once, and each gets the problem that it would have made alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import ExtraTreeClassifier

import deap_fs as fs
from deap_fs.models.one_hot import OneHotText
from deap_fs.problems.compiled.dense_table import DenseTable
from deap_fs.validation.columns import Columns

RNG = np.random.default_rng(0)
X = RNG.normal(size=(48, 9))
QUANTITY = X[:, 0] + RNG.normal(size=48)
CLASSES = np.where(QUANTITY > 0, "high", "low")
GAPS = np.where(RNG.random(X.shape) < 0.1, np.nan, X)
GAPS[2:, 8] = np.nan  # some folds have no value to impute from
TEXT = pd.DataFrame(X, columns=list("abcdefghi")).assign(b=RNG.choice(["u", "v", "w"], 48))
#: Some shuffles leave a fold without the rare class, and so are pooled.
RARE = np.where(np.arange(48) < 8, "rare", CLASSES)
KNN = KNeighborsClassifier(3)

CASES = {
    "scaled": (make_pipeline(StandardScaler(), KNN), X, CLASSES, {}),
    "imputed": (
        make_pipeline(SimpleImputer(keep_empty_features=True), MinMaxScaler(), KNN),
        GAPS,
        CLASSES,
        {},
    ),
    "text": (make_pipeline(OneHotText({"b": ["u", "v", "w"]}), GaussianNB()), TEXT, CLASSES, {}),
    "groups": (LinearDiscriminantAnalysis(), X, CLASSES, {"groups": np.arange(48) // 3}),
    "pooled": (KNN, X, RARE, {"cv": ShuffleSplit(2, test_size=8), "scoring": "balanced_accuracy"}),
    "bands": (PLSRegression(1), X, QUANTITY, {"band_width": 2, "scoring": "neg_mean_squared_error"}),
    "costs": (make_pipeline(StandardScaler(), Ridge()), X, QUANTITY, {"costs": np.arange(9)}),
    "seeded model": (ExtraTreeClassifier(), X, CLASSES, {}),
}


@pytest.mark.parametrize("case", CASES)
def test_other_folds_give_the_problem_that_the_constructor_gives(case):
    model, X, y, settings = CASES[case]
    settings = {"cv": 3} | settings
    first = fs.FeatureSubset(model, X, y, random_state=0, **settings)
    masks = first.space.sample(6, np.random.default_rng(0))
    before = first.fitness(masks), first.parameters()
    for seed in range(1, 6):
        shared = first._with_folds(model, settings["cv"], seed)
        alone = fs.FeatureSubset(model, X, y, random_state=seed, **settings)
        np.testing.assert_array_equal(shared.fitness(masks), alone.fitness(masks))
        assert shared.parameters() == alone.parameters()
        assert shared.subsets_scored == alone.subsets_scored
    with first.afresh():
        np.testing.assert_equal((first.fitness(masks), first.parameters()), before)


@pytest.mark.parametrize("kind", [fs.EvolutionarySelector, fs.SubsetCommitteeClassifier])
def test_the_data_is_prepared_once(kind, monkeypatch):
    calls = []

    def count(owner, name):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, **more: calls.append(name) or method(*given, **more))

    count(Columns, "_as_numbers")
    count(Columns, "relevance")
    count(DenseTable, "of")
    kind(KNN, budget=20, n_searches=4).fit(X, CLASSES)
    assert calls == ["_as_numbers", "relevance", "of"]


@pytest.mark.parametrize("table", [X, pd.DataFrame(X)])
def test_a_problem_keeps_its_own_copy(table):
    table = table.copy()
    problem = fs.FeatureSubset(KNN, table, CLASSES, cache_size=0)
    before = problem.score(np.eye(9))
    table[:] = 0.0
    np.testing.assert_array_equal(problem.score(np.eye(9)), before)
    np.testing.assert_array_equal(problem.task.columns.data, X)
