"""Preprocessing of whole rows, against a scikit-learn pipeline that takes the columns after it."""

import pkgutil

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, Normalizer, StandardScaler

import deap_fs as fs

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 12)).cumsum(axis=1) * RNG.uniform(1, 2, (60, 1)) + np.arange(12)
Y = X[:, 3] / X.std(axis=1) + RNG.normal(0, 0.1, 60)
FRAME = pd.DataFrame(X, columns=1000.0 + 2 * np.arange(12), index=np.arange(60)[::-1])
MASKS = RNG.random((4, 12)) < 0.6
FOLDS = KFold(4, shuffle=True, random_state=0)


class ScatterCorrection(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.mean_ = np.asarray(X).mean(axis=0)
        return self

    def transform(self, X):
        X = np.asarray(X)
        slopes, offsets = np.polyfit(self.mean_, X.T, 1)
        return (X - offsets[:, None]) / slopes[:, None]


def centre_batch(X):
    return X - X.mean(axis=0)


STEPS = {
    "normalizer": (Normalizer(), False),
    "function": (FunctionTransformer(np.tanh), False),
    "scatter": (ScatterCorrection(), True),
    "batch": (FunctionTransformer(centre_batch), True),
    "overwriting": (make_pipeline(StandardScaler(copy=False), Normalizer(copy=False)), True),
}


def reference(step, model, mask):
    return make_pipeline(clone(step), FunctionTransformer(lambda X: X[:, np.flatnonzero(mask)]), clone(model))


@pytest.mark.parametrize("backend", ["auto", "sklearn"])
@pytest.mark.parametrize("cv", [FOLDS, TimeSeriesSplit(3)], ids=["shuffled", "forward"])
@pytest.mark.parametrize("name", STEPS)
def test_scores_are_those_of_a_pipeline(name, cv, backend):
    step, learns = STEPS[name]
    for model in (Ridge(), PLSRegression(2), make_pipeline(StandardScaler(), KNeighborsRegressor(3))):
        problem = fs.FeatureSubset(model, X, Y, cv=cv, preprocessing=step, backend=backend)
        expected = [cross_val_score(reference(step, model, mask), X, Y, cv=cv).mean() for mask in MASKS]
        assert problem.score(MASKS) == pytest.approx(expected, rel=1e-7)
        assert problem.task.preprocessing.learns == learns
        assert problem.subsets_fitted == (len(MASKS) if backend == "sklearn" else 0)


@pytest.mark.parametrize("step", [Normalizer(), MaxAbsScaler()], ids=str)
def test_sparse_input(step):
    table = sparse.csr_array(np.where(X > 4, X, 0))
    model = KNeighborsRegressor(3)
    problem = fs.FeatureSubset(model, table, Y, cv=FOLDS, preprocessing=step)
    expected = cross_val_score(reference(step, model, np.ones(12)), table, Y, cv=FOLDS).mean()
    assert problem.score(np.ones(12)) == pytest.approx([expected])


@pytest.mark.parametrize("settings", [{}, {"n_searches": 3}, {"search_rows": 50}], ids=str)
def test_a_selector_applies_it_and_keeps_the_names(settings, tmp_path):
    step = ScatterCorrection()
    selector = fs.EvolutionarySelector(Ridge(), budget=60, preprocessing=step, random_state=0, **settings)
    selector.fit(FRAME, Y)
    expected = reference(step, Ridge(), selector.support_).fit(X, Y)
    assert selector.backend_ == "compiled"
    assert selector.transform(FRAME[:5]) == pytest.approx(expected[:2].transform(X[:5]))
    named = selector.set_output(transform="pandas").transform(FRAME)
    assert list(named.columns) == list(map(str, FRAME.columns[selector.support_]))
    assert named.index.equals(FRAME.index)
    fs.save(selector, tmp_path / "model", trusted=[ScatterCorrection])
    loaded = fs.load(tmp_path / "model", trusted=[ScatterCorrection])
    assert loaded.predict(FRAME[:5]) == pytest.approx(expected.predict(X[:5]))


def test_a_committee_applies_it():
    step = ScatterCorrection()
    committee = fs.SubsetCommitteeRegressor(Ridge(), budget=50, n_searches=3, preprocessing=step).fit(X, Y)
    members = [reference(step, Ridge(), support).fit(X, Y).predict(X) for support in committee.supports_]
    assert committee.predict(X) == pytest.approx(np.mean(members, axis=0))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (PCA(3), "must keep every row and column"),
        (make_column_transformer((StandardScaler(), [5]), remainder="passthrough"), "order of the columns"),
        ([Normalizer()], "must be a scikit-learn transformer"),
        (Normalizer, "must be a scikit-learn transformer"),
        (Ridge(), "must be a scikit-learn transformer"),
    ],
    ids=["narrower", "reordered", "list", "class", "model"],
)
def test_what_is_refused(step, message):
    with pytest.raises(ValueError, match=message):
        fs.EvolutionarySelector(Ridge(), preprocessing=step).fit(X, Y)


@pytest.mark.parametrize(
    "name", ["scatter.MultiplicativeScatterCorrection", "derivative.SavitzkyGolay", "baseline.AirPls"]
)
def test_the_steps_of_chemotools_are_saved_without_being_listed(name, tmp_path):
    pytest.importorskip("chemotools")
    step = pkgutil.resolve_name(f"chemotools.{name}")()
    selector = fs.EvolutionarySelector(Ridge(), budget=20, preprocessing=step).fit(X, Y)
    fs.save(selector, tmp_path / "model")
    assert fs.load(tmp_path / "model").predict(X).tolist() == selector.predict(X).tolist()
