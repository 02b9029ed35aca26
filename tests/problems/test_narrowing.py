"""Settings that refer to columns follow them. The reference is a model written by hand for the subset."""

import pickle
from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.over_sampling import SMOTE, SMOTENC
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from lightgbm import LGBMRegressor
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    BaggingRegressor,
    HistGradientBoostingRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

import deap_fs as fs

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(rng.normal(size=(120, 5)), columns=list("abcde")).assign(c=rng.integers(4, size=120))
ARRAY = FRAME.to_numpy()
amount = (FRAME["b"] + 2 * (FRAME["c"] % 2) - FRAME["e"]).to_numpy() + rng.normal(0, 0.3, 120)
label = (amount > 1.8).astype(int)
FOLDS = KFold(2)
#: It keeps b, c and e.
MASK = np.array([0, 1, 1, 0, 1], dtype=bool)


def boost(**settings):
    return HistGradientBoostingRegressor(max_iter=4, min_samples_leaf=4, random_state=0, **settings)


def xgb(**settings):
    return XGBRegressor(n_estimators=4, n_jobs=1, random_state=0, **settings)


def lgbm(**settings):
    return LGBMRegressor(n_estimators=4, min_child_samples=4, verbose=-1, n_jobs=1, **settings)


def tree(signs):
    return DecisionTreeRegressor(monotonic_cst=signs, max_depth=4, random_state=0)


def split(scaled, encoded, model=None, remainder="drop"):
    parts = [("scaled", StandardScaler(), scaled), ("encoded", OneHotEncoder(), encoded)]
    steps = [("split", ColumnTransformer(parts, remainder=remainder)), ("model", model or Ridge(30))]
    return Pipeline(steps)


class Mean(RegressorMixin, BaseEstimator):
    def __init__(self, models):
        self.models = models

    def fit(self, X, y):
        self.models_ = [clone(model).fit(X, y) for model in self.models]
        return self

    def predict(self, X):
        return np.mean([model.predict(X) for model in self.models_], axis=0)


def both(make, whole, narrow, X=ARRAY):
    return make(whole), make(narrow), X


def bins(counts):
    return KBinsDiscretizer(counts, strategy="uniform", encode="ordinal")


SIGNS = [1, -1, 0, 1, 0], [-1, 0, 0]
CASES = {
    "names": (split(["a", "b", "e"], ["c"]), split(["b", "e"], ["c"]), FRAME),
    "positions": (split([0, 1, -1], [2]), split([0, 2], [1]), ARRAY),
    "slice": (split(slice(0, 2), [2]), split([0], [1]), ARRAY),
    "slice of names": (split(slice("a", "b"), ["c"]), split(["b"], ["c"]), FRAME),
    "mask": (split(np.arange(5) > 2, [2]), split([2], [1]), ARRAY),
    "function": (split(lambda X: [0, 1], [2]), split([0], [1]), ARRAY),
    "selector": (split(make_column_selector(dtype_include=float), ["c"]), split([0, 2], [1]), FRAME),
    "empty part": (split([0, 3], [2], None, RobustScaler()), split([], [1], None, RobustScaler()), ARRAY),
    "inside a part": (
        split([0], [2], None, bins([2, 3, 9])),
        split([], [1], None, bins([2, 9])),
        ARRAY,
    ),
    "behind an encoder": (
        split([4, 0, 1], [2], tree([1, 1, -1, 0, -1, 0, 0])),
        split([2, 0], [1], tree([1, -1, 0, -1, 0, 0])),
        ARRAY,
    ),
    "behind a function": both(lambda s: make_pipeline(FunctionTransformer(np.tanh), tree(s)), *SIGNS),
    "behind a reversal": both(
        lambda s: make_pipeline(FunctionTransformer(np.fliplr), tree(s)), [1, 0, 0, -1, 1], [1, 0, -1]
    ),
    "in a list": both(lambda s: Mean([tree(s), Ridge()]), *SIGNS),
    "behind components": both(lambda _: make_pipeline(PCA(2), tree([1, -1])), *SIGNS),
    "categories": both(lambda at: boost(categorical_features=at), [2], [1]),
    "signs by name": both(lambda s: boost(monotonic_cst=s), {"a": 1, "b": -1}, {"b": -1}, FRAME),
    "interactions": both(lambda at: boost(interaction_cst=at), [{0, 1}, {3}], [{0}]),
    "xgboost": both(lambda s: xgb(monotone_constraints=tuple(s)), *SIGNS),
    "xgboost text": both(lambda s: xgb(monotone_constraints=s), "(1,-1,0,1,0)", "(-1,0,0)"),
    "xgboost groups": both(lambda at: xgb(interaction_constraints=at), "[[0],[1,4],[2]]", "[[0,2],[1]]"),
    "xgboost types": both(lambda t: xgb(feature_types=list(t), enable_categorical=True), "qqcqq", "qcq"),
    "lightgbm": both(lambda s: lgbm(monotone_constraints=s), *SIGNS, FRAME),
    "lightgbm groups": both(lambda at: lgbm(interaction_constraints=at), [[0], [1, 2]], [[0, 1]], FRAME),
    "kernel": both(
        lambda s: GaussianProcessRegressor(RBF(s) + WhiteKernel(), optimizer=None), [1, 2, 3, 4, 5], [2, 3, 5]
    ),
    "metric": both(
        lambda w: KNeighborsRegressor(metric_params={"w": np.array(w)}), [9, 1, 2, 9, 3], [1, 2, 3]
    ),
    "target": both(lambda s: TransformedTargetRegressor(tree(s), transformer=StandardScaler()), *SIGNS),
    "stack": both(lambda s: StackingRegressor([("t", tree(s)), ("r", Ridge())], tree([1, 1]), cv=2), *SIGNS),
    "idle member": (
        VotingRegressor([("idle", split([0], [])), ("tree", tree(SIGNS[0]))]),
        tree(SIGNS[1]),
        ARRAY,
    ),
    "grid": both(lambda s: GridSearchCV(tree(None), {"monotonic_cst": [s]}, cv=2), *SIGNS),
    "grid of steps": both(
        lambda s: GridSearchCV(Pipeline([("m", Ridge())]), {"m": [tree(s)], "m__max_depth": [2]}, cv=2),
        *SIGNS,
    ),
}


@pytest.mark.parametrize(("whole", "narrow", "X"), CASES.values(), ids=CASES)
def test_a_subset_scores_as_the_model_written_for_it(whole, narrow, X):
    problem = fs.FeatureSubset(whole, X, amount, cv=FOLDS, backend="sklearn")
    cut = X.loc[:, MASK] if X is FRAME else X[:, MASK]
    expected = cross_val_score(narrow, cut, amount, cv=FOLDS, error_score="raise").mean()
    assert problem.score(MASK)[0] == pytest.approx(expected)


def test_smotenc_follows_and_gives_way_when_no_category_is_left():
    def model(sampler):
        return CalibratedClassifierCV(make_sampling_pipeline(sampler, GaussianNB()), cv=2)

    problem = fs.FeatureSubset(model(SMOTENC([2], k_neighbors=2)), ARRAY, label, cv=FOLDS)
    for columns, sampler in [([1, 2, 4], SMOTENC([1])), ([1, 4], SMOTE())]:
        narrow = model(sampler.set_params(k_neighbors=2, random_state=0))
        expected = cross_val_score(narrow, ARRAY[:, columns], label, cv=FOLDS).mean()
        assert problem.score(np.isin(range(5), columns))[0] == pytest.approx(expected)


@pytest.mark.parametrize("X", [ARRAY, FRAME, pl.from_pandas(FRAME)], ids=["numpy", "pandas", "polars"])
@pytest.mark.parametrize("key", ["eval_set", "model__eval_set"])
def test_a_validation_set_has_the_selected_columns(X, key):
    model = xgb(early_stopping_rounds=1)
    if "__" in key:
        model = Pipeline([("idle", "passthrough"), ("model", model)])
    selector = fs.EvolutionarySelector(model, budget=8, cv=2, max_features=3, random_state=0)
    selector.fit(X, amount, **{key: [(X[:30], amount[:30])], key.replace("eval_set", "verbose"): False})
    assert selector.failures_ == 0


def test_a_validation_set_follows_under_metadata_routing():
    with config_context(enable_metadata_routing=True):
        model = xgb().set_fit_request(eval_set=True)
        arguments = {"eval_set": [(ARRAY, amount)]}
        _, narrowed = fs.narrow(make_pipeline(StandardScaler(), model), ARRAY, MASK, fit_params=arguments)
    assert np.array_equal(narrowed["eval_set"][0][0], ARRAY[:, MASK])


def test_a_validation_set_follows_in_studies():
    arguments = {"eval_set": [(FRAME[:30], amount[:30])], "verbose": False}
    selector = fs.EvolutionarySelector(xgb(), budget=4, cv=2)
    settings = {"cv": 2, "random_state": 0}
    study = fs.assess(selector, FRAME, amount, fit_params=arguments, **settings)
    assert np.isfinite([study.held_out_score, *study.baselines.values()]).all()
    settings |= {"sizes": [2], "fit_params": {"boosted": arguments}}
    curve = fs.subset_curve([1, 4, 2], {"boosted": xgb()}, FRAME, amount, **settings)
    assert (curve.table["status"] == "finished").all()


def test_constraints_by_name_work_with_polars():
    selector = fs.EvolutionarySelector(boost(monotonic_cst={"a": 1, "e": -1}), budget=12, cv=2, required="e")
    selector.set_params(excluded="a", random_state=0).fit(pl.from_pandas(FRAME), amount)
    assert selector.estimator_.monotonic_cst == {"e": -1}
    assert selector.failures_ == 0


class Logs(RegressorMixin, BaseEstimator):
    def __init__(self, log_columns=None):
        self.log_columns = log_columns

    def fit(self, X, y):
        self.model_ = Ridge().fit(X[:, self.log_columns or slice(None)], y)
        return self

    def predict(self, X):
        return self.model_.predict(X[:, self.log_columns or slice(None)])


class DeclaredLogs(Logs):
    column_settings: ClassVar = {"log_columns": fs.ColumnSubset.columns}


def test_a_model_of_ones_own_declares_its_settings():
    problem = fs.FeatureSubset(DeclaredLogs([0, 1, 4]), ARRAY, amount, cv=FOLDS, n_jobs=2)
    expected = cross_val_score(Ridge(), ARRAY[:, [1, 4]], amount, cv=FOLDS).mean()
    assert problem.score(MASK)[0] == pytest.approx(expected)


REFUSED = {
    "undeclared": (Logs([0, 1]), "column_settings"),
    "filter": (make_pipeline(SelectKBest(f_regression, k=2), tree([1, 0])), "SelectKBest chooses"),
    "elimination": (RFE(tree(SIGNS[0])), "RFE gives other columns"),
    "bagging": (BaggingRegressor(tree([1, 0]), max_features=2), "BaggingRegressor gives other"),
    "length": (tree([1, 0]), "has 2 values"),
    "name": (split(["z"], []), "'z'"),
    "picking": (make_pipeline(FunctionTransformer(lambda X: X[:, :2]), Ridge()), "by their positions"),
}


@pytest.mark.parametrize(("model", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_follow_is_refused_before_the_search(model, cause):
    with pytest.raises(ValueError, match=cause):
        fs.FeatureSubset(model, ARRAY, amount)


def test_a_validation_set_behind_mixed_columns_is_refused():
    arguments = {"xgbregressor__eval_set": [(ARRAY[:, :2], amount)]}
    with pytest.raises(ValueError, match="mixes the columns"):
        fs.FeatureSubset(make_pipeline(PCA(2), xgb()), ARRAY, amount, fit_params=arguments)


TEXT = FRAME.assign(c=FRAME["c"].map("wxyz".__getitem__), b=FRAME["b"].mask(np.arange(120) % 9 == 0), id="r")
TEXT.loc[0, "c"] = "once"


def usual(model, encoder):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    parts = [("text", encoder, ["c"]), ("numbers", numbers, ["e", "b", "a"]), ("raw", "passthrough", ["d"])]
    return make_pipeline(ColumnTransformer(parts), model)


@pytest.mark.parametrize(
    ("model", "y", "encoder"),
    [
        (Ridge(), amount, OneHotEncoder(handle_unknown="ignore")),
        (SVR(tol=1e-8), amount, OneHotEncoder(handle_unknown="ignore")),
        (KNeighborsRegressor(), amount, OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)),
        (LogisticRegression(), label, OneHotEncoder(categories=[["once", *"wxyz"]], drop="first")),
    ],
    ids=["ridge", "svr", "knn", "logistic"],
)
def test_the_usual_column_transformer_is_compiled(model, y, encoder):
    X = pl.from_pandas(TEXT)
    masks = np.array([[1, 1, 1, 1, 1, 0], [0, 1, 1, 0, 1, 0], [1, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 1]], bool)
    compiled = fs.FeatureSubset(usual(model, encoder), X, y, cv=3)
    fitted = fs.FeatureSubset(usual(model, encoder), X, y, cv=3, backend="sklearn")
    assert compiled.backend == "compiled"
    assert pickle.loads(pickle.dumps(compiled)).score(masks) == pytest.approx(fitted.score(masks), abs=1e-4)


def test_the_kernel_behind_a_column_transformer_is_checked_on_other_releases(monkeypatch):
    monkeypatch.setattr("deap_fs.problems.compiled.fidelity.TESTED_SERIES", ())
    assert fs.FeatureSubset(split(["b", "e"], ["c"]), FRAME, amount).backend == "compiled"


def test_a_column_that_the_model_drops_is_never_selected():
    selector = fs.EvolutionarySelector(split(["b", "e"], ["c"]), penalty=0, budget=20, random_state=0)
    assert selector.fit(FRAME, amount).get_feature_names_out().tolist() == ["b", "c", "e"]


def test_a_subset_of_categories_alone_stays_dense():
    X = FRAME.assign(c=np.arange(120) % 6)
    problem = fs.FeatureSubset(split(list("abde"), ["c"], GaussianNB()), X, label, backend="sklearn")
    assert np.isfinite(problem.score([0, 0, 1, 0, 0])).all()


def test_committees_params_and_studies_follow_too():
    model = split(["a", "b", "d", "e"], ["c"], Ridge())
    small = {"budget": 30, "cv": 2, "random_state": 0}
    committee = fs.SubsetCommitteeRegressor(model, n_searches=2, **small).fit(FRAME, amount)
    assert committee.score(FRAME, amount) > 0.9
    selector = fs.EvolutionarySelector(model, params={"model__alpha": [0.1, 1.0]}, **small)
    assert clone(selector).fit(FRAME, amount).backend_ == "compiled"
    study = fs.assess(selector, FRAME, amount, cv=2, random_state=0)
    assert min(study.held_out_score, study.baselines["all_features"]) > 0.9
    curve = fs.subset_curve([1, 4, 2], {"model": model}, FRAME, amount, sizes=[1, 3], cv=2, random_state=0)
    assert (curve.table["status"] == "finished").all()
