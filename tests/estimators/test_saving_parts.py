"""Saved models with unusual parts and settings, and the trust that others need."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import DotProduct, Matern
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from xgboost import XGBClassifier

import deap_fs as fs
from deap_fs.cli.commands.predict import predict

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(40, 3)), columns=list("abc"))
Y = (X["a"] > 0).to_numpy(int)
SMALL = {"budget": 2, "cv": 2, "random_state": 0, "backend": "sklearn"}


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(model, trusted=()):
        fs.save(model, tmp_path / "saved.model", trusted=trusted)
        return fs.load(tmp_path / "saved.model", trusted=trusted)

    return save_and_load


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(GaussianNB(), method="isotonic", cv=2),
        GaussianProcessClassifier(Matern() + DotProduct() ** 2, optimizer=None),
        GridSearchCV(GaussianNB(), {}, scoring=["f1", "recall"], refit="f1", cv=list(KFold(2).split(X))),
        KNeighborsClassifier(p=3),
    ],
    ids=["isotonic", "kernels", "several scores", "distance"],
)
def test_a_model_with_plain_parts(model, reloaded):
    model = clone(model).fit(X, Y)
    assert reloaded(model).predict_proba(X) == pytest.approx(model.predict_proba(X))


@pytest.mark.parametrize(
    "value",
    [
        pd.Series([1.0, 2.0, 3.0], list("cba"), name="price"),
        pd.Series(["x", None, "y"], dtype="category"),
        pd.Series([1, None, 3], pd.RangeIndex(2, 8, 2), dtype="Int64"),
        X.assign(d="text"),
        X.columns[:2],
        pl.Series("price", [1.0, 2.0]),
    ],
    ids=["series", "categories", "nullable", "frame", "index", "polars"],
)
def test_a_labelled_setting_comes_back_as_it_was(value, reloaded):
    model = GaussianNB().fit(X, Y)
    model.priors = value
    loaded = reloaded(model).priors
    assert loaded.equals(value)
    assert repr(loaded) == repr(value)
    assert model.priors is value


def test_a_selector_with_a_range_and_a_series(reloaded):
    costs = pd.Series({"c": 1, "b": 5, "a": 2})
    selector = fs.EvolutionarySelector(GaussianNB(), required=range(1), costs=costs, **SMALL).fit(X, Y)
    again = clone(reloaded(selector)).fit(X, Y)
    assert again.costs.equals(costs)
    assert again.required == range(1)
    assert again.search_score_ == selector.search_score_


def test_requests_for_metadata_are_kept(reloaded):
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight="mass").fit(X, Y)
        assert clone(reloaded(model)).get_metadata_routing().fit.requests == {"sample_weight": "mass"}


def test_a_stack_that_was_routed_weights(reloaded):
    stack = StackingClassifier([("scaled", make_pipeline(StandardScaler(), GaussianNB()))], cv=2)
    selector = fs.EvolutionarySelector(stack, **SMALL).fit(X, Y, sample_weight=RNG.uniform(size=40))
    assert reloaded(selector).predict_proba(X) == pytest.approx(selector.predict_proba(X))


@pytest.mark.parametrize(
    ("model", "trusted"),
    [
        (HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2), []),
        (XGBClassifier(n_estimators=2, enable_categorical=True, n_jobs=1), ["xgboost.XGBClassifier"]),
        (LGBMClassifier(n_estimators=2, min_child_samples=2, verbose=-1, n_jobs=1), [LGBMClassifier]),
    ],
    ids=["scikit-learn", "xgboost", "lightgbm"],
)
def test_boosted_trees_with_categories(model, trusted, reloaded):
    table = X.assign(a=pd.Categorical(np.where(Y, "high", "low")))
    selector = fs.EvolutionarySelector(model, required="a", **SMALL).fit(table, Y)
    assert reloaded(selector, trusted).predict_proba(table) == pytest.approx(selector.predict_proba(table))


def test_a_partial_is_trusted_no_more_than_its_function(reloaded):
    model = make_pipeline(FunctionTransformer(partial(np.round, decimals=1)), GaussianNB()).fit(X, Y)
    with pytest.raises(ValueError, match=r"could run any code: numpy\.round\."):
        reloaded(model)


def test_predict_trusts_a_named_type(tmp_path):
    model = XGBClassifier(n_estimators=2, n_jobs=1).fit(X, Y)
    fs.save(model, tmp_path / "boosted.model", trusted=[XGBClassifier])
    X.to_csv(tmp_path / "rows.csv", index=False)
    arguments = [str(tmp_path / "boosted.model"), str(tmp_path / "rows.csv")]

    refusal = str(CliRunner().invoke(predict, arguments).exception)
    assert "--trust xgboost.sklearn.XGBClassifier" in refusal
    assert "deap_fs.load" not in refusal
    answer = CliRunner().invoke(predict, [*arguments, "--trust", "xgboost.XGBClassifier"])
    assert answer.stdout.split()[1:] == list(map(str, model.predict(X)))
