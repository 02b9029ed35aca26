"""Frames of pandas, polars and pyarrow give the same results, and reach a model as what they were."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

import deap_fs as fs

rng = np.random.default_rng(0)
NUMBERS = pd.DataFrame(rng.normal(size=(60, 6)), columns=list("abcdef"))
MIXED = NUMBERS.assign(kind=pd.Categorical(rng.choice(["u", "v"], 60)))
amount = (NUMBERS["b"] + NUMBERS["e"]).to_numpy()
label = (amount > 0).astype(int)
KINDS = {"polars": pl.from_pandas, "pyarrow": pa.Table.from_pandas}
each_kind = pytest.mark.parametrize("convert", KINDS.values(), ids=KINDS)
SMALL = {"budget": 30, "random_state": 0}


class Spy(GaussianNB):
    """Fails on another kind of table than the expected one, or on other types of column."""

    def __init__(self, schema=None):
        super().__init__()
        self.schema = schema

    def _numbers(self, X):
        kind, types = self.schema
        assert type(X).__module__.startswith(kind)
        frame = pl.DataFrame(X)
        assert all(types[name] == str(frame[name].dtype) for name in frame.columns)
        return frame.select(pl.all().to_physical()).to_numpy().astype(float)

    def fit(self, X, y):
        return super().fit(self._numbers(X), y)

    def predict(self, X):
        return super().predict(self._numbers(X))


def spy_on(X):
    types = {name: str(kind) for name, kind in pl.DataFrame(X).schema.items()}
    return Spy((type(X).__module__.partition(".")[0], types))


@each_kind
@pytest.mark.parametrize("preprocessing", [None, StandardScaler()], ids=["raw", "preprocessed"])
def test_a_model_gets_the_kind_of_frame_that_was_given(convert, preprocessing):
    X = convert(NUMBERS if preprocessing else MIXED)
    selector = fs.EvolutionarySelector(spy_on(X), required="a", preprocessing=preprocessing, **SMALL)
    selector.fit(X, label)
    assert not selector.history_["failures"].any()
    assert {"a", "b", "e"} <= set(selector.get_feature_names_out())
    assert selector.score(X, label) > 0.8


ESTIMATORS = {
    "selector": (fs.EvolutionarySelector(Ridge(), excluded="c", **SMALL), NUMBERS, amount),
    "start": (fs.EvolutionarySelector(Ridge(), start_from=fs.CorrelationFilter(), **SMALL), NUMBERS, amount),
    "committee": (fs.SubsetCommitteeRegressor(Ridge(), n_searches=2, **SMALL), NUMBERS, amount),
    "automatic": (fs.AutoSubsetRegressor(**SMALL), MIXED, amount),
    "blend": (fs.BlendRegressor(), MIXED, amount),
    "network": (fs.EvolvedMLPRegressor(select_features=True, **SMALL), NUMBERS, amount),
    "spectra": (fs.SpectraRegressor(n_searches=2, preprocessings=[None], **SMALL), NUMBERS, amount),
    "filter": (fs.ImportanceFilter(n_repeats=1, random_state=0), NUMBERS, label),
    "correction": (fs.StandardNormalVariate(), NUMBERS, None),
}


@pytest.mark.parametrize(("estimator", "X", "y"), ESTIMATORS.values(), ids=ESTIMATORS)
def test_every_estimator_answers_as_for_pandas(estimator, X, y):
    method = "predict" if hasattr(estimator, "predict") else "transform"
    expected = getattr(clone(estimator).fit(X, y), method)(X)
    for convert in KINDS.values():
        fitted = clone(estimator).fit(convert(X), y)
        assert fitted.feature_names_in_.tolist() == list(X.columns)
        assert np.allclose(np.asarray(getattr(fitted, method)(convert(X))), expected)


@pytest.mark.parametrize("preprocessing", [None, StandardScaler()], ids=["raw", "preprocessed"])
def test_transform_follows_set_output(preprocessing):
    X = pl.from_pandas(NUMBERS)
    selector = fs.EvolutionarySelector(Ridge(), preprocessing=preprocessing, **SMALL).fit(X, amount)
    assert isinstance(selector.transform(X), np.ndarray)
    for name, kind in {"polars": pl.DataFrame, "pandas": pd.DataFrame}.items():
        table = selector.set_output(transform=name).transform(X)
        assert isinstance(table, kind)
        assert list(table.columns) == selector.get_feature_names_out().tolist()


@each_kind
def test_studies_answer_as_for_pandas(convert):
    selector = fs.EvolutionarySelector(LogisticRegression(), excluded="kind", required="a", **SMALL)
    expected = fs.assess(selector, MIXED, label, cv=2, random_state=0)
    found = fs.assess(selector, convert(MIXED), label, cv=2, random_state=0)
    assert found.held_out_score == expected.held_out_score
    assert found.baselines == expected.baselines
    assert found.frequencies.equals(expected.frequencies)


@each_kind
def test_the_cells_of_a_saved_table_model_are_corrected_in_any_frame(convert):
    X = convert(pd.DataFrame({"a": [1.0, -200.0], "kind": ["u", "w"]}))
    cells = fs.TableCells(missing=[-200], categories={"kind": ["u"]}).fit_transform(X)
    assert isinstance(cells, type(X))
    assert pl.DataFrame(cells).rows() == [(1.0, "u"), (None, None)]


def test_a_lazy_frame_is_refused():
    with pytest.raises(TypeError, match="collect"):
        fs.EvolutionarySelector(Ridge()).fit(pl.from_pandas(NUMBERS).lazy(), amount)
