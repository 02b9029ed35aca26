"""A loaded model needs only its own columns, by name."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency

import deap_fs as fs
from deap_fs.estimators.inputs import by_name, needed_columns

X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 6)), columns=list("abcdef"))
Y = X["b"] + X["e"]
SELECTOR = fs.EvolutionarySelector(Ridge(), budget=60, max_features=2, random_state=0)
SOME = ["b", "e"]
MODELS = {
    "selector": (SELECTOR, SOME),
    "committee": (fs.SubsetCommitteeRegressor(Ridge(), "ga", 60, 2, max_features=2, random_state=0), SOME),
    "automatic": (fs.AutoSubsetRegressor(2, budget=20, random_state=0), SOME),
    "network": (fs.EvolvedMLPRegressor(budget=100, random_state=0), list(X)),
    "spectra": (fs.SpectraRegressor(n_searches=1, budget=20, preprocessings=[None]), list(X)),
    "preprocessing": (clone(SELECTOR).set_params(preprocessing=fs.StandardNormalVariate()), list(X)),
    "after a scaler": (make_pipeline(SimpleImputer(), StandardScaler(), SELECTOR), SOME),
    "before a model": (make_pipeline(SELECTOR, PCA(), Ridge()), SOME),
    "after a filter": (
        make_pipeline(StandardScaler(), fs.ImportanceFilter(random_state=0), PCA(), Ridge()),
        SOME,
    ),
    "in a grid search": (GridSearchCV(make_pipeline(StandardScaler(), SELECTOR), {}, cv=2), SOME),
    "after a rotation": (make_pipeline(PCA(), SELECTOR), list(X)),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_takes_its_columns_from_any_frame(name):
    model, needed = MODELS[name]
    model = clone(model).fit(X, Y)
    assert needed_columns(model) == needed
    fs.save(model, "saved.model")
    loaded = by_name(fs.load("saved.model"))
    own = X[needed[::-1]]
    others = dict.fromkeys({*X, "note"} - set(needed), "not measured")
    for frame in (X, own, own.assign(**others), own.rename(columns=" {}".format), pl.from_pandas(own)):
        assert loaded.predict(frame) == pytest.approx(model.predict(X), rel=1e-12)
    assert loaded.score(own, Y) == pytest.approx(model.score(X, Y))
    with pytest.raises(ValueError, match="lacks columns that the model needs: 'e'"):
        loaded.predict(X.drop(columns="e"))
    with pytest.raises(ValueError, match="more than one column for 'e'"):
        loaded.predict(X[[*needed, "e"]])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["selector", "committee", "automatic", "network", "spectra"])
def test_a_fitted_model_checks_the_names_as_scikit_learn_asks(name):
    check_dataframe_column_names_consistency(name, MODELS[name][0])


def test_a_fitted_selector_takes_just_its_selected_columns():
    model = clone(SELECTOR).fit(X, Y)
    assert (model.predict(X[["e", "b"]]) == model.predict(X)).all()
    assert (model.transform(X[["e", "b"]]) == X[SOME].to_numpy()).all()


def test_a_name_in_another_case_is_not_taken_from_another_column_of_the_model():
    table = X.rename(columns={"a": "B"})
    fs.save(clone(SELECTOR).fit(table, Y), "saved.model")
    with pytest.raises(ValueError, match="needs: 'b'"):
        fs.load("saved.model").predict(table.drop(columns="b"))
