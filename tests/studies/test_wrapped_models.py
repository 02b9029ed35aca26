"""Studies with weights, fit arguments, unusual targets and nested pipelines."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, silhouette_score
from sklearn.model_selection import KFold, PredefinedSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

import deap_fs as fs
from deap_fs.estimators.lasso import LassoClassifier, LassoRegressor
from deap_fs.estimators.plain_models import LinearBaselineClassifier, LinearBaselineRegressor, _RidgePath

RNG = np.random.default_rng(0)
X = RNG.normal(size=(80, 3))
# Half of the rows follow the opposite rule, and next to nothing is learnt without the weights.
WEIGHTS = np.tile([1.0, 1e-6], 40)
Y = 3 * X[:, 0] * np.tile([1, -1], 40) + 0.1 * RNG.normal(size=80)
QUIET = {"random_state": 0, "tracking": False, "progress": False}


def selector(model, **settings):
    settings = {"budget": 8, "cv": 2, "random_state": 0, "backend": "sklearn"} | settings
    return fs.EvolutionarySelector(model, **settings)


def test_the_held_out_score_is_that_of_the_weighted_fit():
    weights = RNG.uniform(0.1, 3, 80) * WEIGHTS
    model = selector(TransformedTargetRegressor(Ridge()), required=[0, 1, 2])
    study = fs.assess(model, X, Y, cv=KFold(2), sample_weight=weights, **QUIET)
    expected = [
        r2_score(Y[b], Ridge().fit(X[a], Y[a], weights[a]).predict(X[b]), sample_weight=weights[b])
        for a, b in KFold(2).split(X)
    ]
    assert study.held_out_score == pytest.approx(np.mean(expected))
    assert min(study.facts["appraisal"]["baselines"].values()) > 0.95


def test_every_study_takes_weights():
    model = make_pipeline(StandardScaler(), selector(Ridge()))
    weighted = {"sample_weight": WEIGHTS} | QUIET
    scores = [
        fs.compare(model, {"ga": "ga"}, X, Y, repeats=1, baselines=False, **weighted).means.iloc[0, 0],
        fs.sweep(selector(Ridge()), {"penalty": [0, 0.1]}, X, Y, repeats=1, **weighted).held_out_score,
        fs.compare_models({"ridge": Ridge()}, X, Y, cv=2, **weighted).scores.iloc[0],
        fs.subset_curve([0], {"r": Ridge()}, X, Y, [1], cv=2, **weighted).table["held_out_score"].min(),
    ]
    assert min(scores) > 0.95


def test_weights_pass_a_selector_to_a_wrapper_behind_it():
    model = make_pipeline(selector(GaussianNB()), OneVsRestClassifier(GaussianNB()))
    assert fs.assess(model, X, Y > 0, cv=2, sample_weight=WEIGHTS, **QUIET).held_out_score > 0.8


class Shifted(RegressorMixin, BaseEstimator):
    def fit(self, X, y, offset):
        self.model_ = Ridge().fit(X, y - offset)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def test_fit_arguments_are_cut_to_the_training_rows():
    given = {"offset": Y - 3 * X[:, 0]}
    settings = {"cv": 2, "sample_weight": WEIGHTS} | QUIET
    assert fs.assess(selector(Shifted()), X, Y, fit_params=given, **settings).held_out_score > 0.95
    models = {"shifted": Shifted(), "ridge": Ridge()}
    assert fs.compare_models(models, X, Y, fit_params={"shifted": given}, **settings).scores.min() > 0.95
    with pytest.raises(ValueError, match="names of models"):
        fs.compare_models(models, X, Y, fit_params=given, **settings)


@pytest.mark.parametrize(
    "change",
    [{"sample_weight": None}, {"sample_weight": WEIGHTS[::-1]}, {"fit_params": {"offset": X[:, 1]}}],
    ids=["no weights", "other weights", "other arguments"],
)
def test_a_journal_notices_other_weights(tmp_path, change):
    settings = {"cv": 2, "sample_weight": WEIGHTS, "fit_params": {"offset": Y}, "checkpoint": tmp_path}
    fs.assess(selector(Shifted(), budget=2), X, Y, **settings, **QUIET)
    with pytest.raises(ValueError, match="data"):
        fs.assess(selector(Shifted(), budget=2), X, Y, **settings | change, **QUIET)


@pytest.mark.parametrize(
    "model",
    [LassoRegressor(), LassoClassifier(), LinearBaselineRegressor(filters=True), LinearBaselineClassifier()],
    ids=repr,
)
def test_the_plain_baselines_are_weighted(model):
    y = Y > 0 if "Classifier" in repr(model) else Y
    assert model.fit(X, y, sample_weight=WEIGHTS).score(X[::2], y[::2]) > 0.9


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("columns", [3, 30])
def test_the_baselines_ridge_is_scikit_learns(columns, form):
    table = RNG.normal(size=(20, columns))
    weights = RNG.uniform(size=20)
    expected = Ridge(0.1 * weights.sum()).fit(table, Y[:20], weights).predict(table)
    path = _RidgePath(form(table), Y[:20, None], weights)
    assert path.predict(form(table), np.array([0.1])).ravel() == pytest.approx(expected)


def test_a_validation_set_is_narrowed_in_every_study():
    model = XGBRegressor(n_estimators=8, early_stopping_rounds=2, n_jobs=1)
    given = {"eval_set": [(X[:10], X[:10, 1])], "verbose": False}
    y = X[:, 1]
    assert fs.assess(selector(model), X, y, cv=2, fit_params=given, **QUIET).held_out_score > 0.7
    curve = fs.subset_curve([1], {"trees": model}, X, y, [1], cv=2, fit_params={"trees": given}, **QUIET)
    assert curve.table["held_out_score"].min(skipna=False) > 0.7


class Survival(BaseEstimator):
    def fit(self, X, y):
        self.model_ = Ridge().fit(X[y["event"]], y["time"][y["event"]])
        return self

    def predict(self, X):
        return -self.model_.predict(X)

    def score(self, X, y):
        risk = self.predict(X)
        is_earlier = y["event"][:, None] & (y["time"][:, None] < y["time"])
        return (risk[:, None] > risk)[is_earlier].mean()


def test_a_survival_target_is_scored_by_the_models_own_score():
    y = np.array(list(zip(WEIGHTS > 0.5, np.exp(X[:, 1]), strict=True)), [("event", bool), ("time", float)])
    study = fs.assess(selector(Survival()), X, y, cv=2, permutations=1, **QUIET)
    assert study.held_out_score > 0.8
    assert "nan" not in study.summary().lower()


class SurvivalOfColumns(RegressorMixin, Survival):
    def fit(self, X, y):
        return super().fit(X, {"event": y[:, 0] > 0, "time": y[:, 1]})

    def score(self, X, y):
        return Survival.score(self, X, {"event": y[:, 0] > 0, "time": y[:, 1]})


def test_a_survival_target_may_be_two_columns():
    y = np.column_stack([WEIGHTS > 0.5, np.exp(X[:, 1])])
    assert 0.8 < fs.assess(selector(SurvivalOfColumns()), X, y, cv=2, **QUIET).held_out_score <= 1


def test_clusters_are_held_against_known_classes():
    model = selector(KMeans(2, n_init=1), scoring="adjusted_rand_score")
    study = fs.assess(model, X + np.outer(WEIGHTS, [0, 20, 0]), WEIGHTS > 0.5, cv=2, **QUIET)
    assert (study.held_out_score, study.chance_score) == pytest.approx((1, 0), abs=0.05)


def test_the_baselines_keep_a_sampler():
    model = make_sampling_pipeline(SMOTE(), selector(GaussianNB()))
    assert fs.assess(model, X, X[:, 0] > 0.3, cv=2, **QUIET).facts["appraisal"]["baselines"]["lasso"] > 0.8


def test_a_clusterer_needs_no_target():
    def silhouette(model, X):
        return silhouette_score(X, model.predict(X))

    table = X + np.outer(WEIGHTS, [0, 20, 0])
    model = selector(KMeans(2, n_init=1), scoring=silhouette, budget=12)
    assert model.fit(table).support_.tolist() == [False, True, False]
    study = fs.assess(model, table, None, cv=2, **QUIET)
    assert study.held_out_score > 0.8
    assert "nan" not in study.summary().lower()


def test_a_searchs_fixed_folds_are_cut_to_the_training_rows():
    y = X[:, 0] + X[:, 2]
    for cv in PredefinedSplit(np.arange(80) % 3), list(KFold(3).split(X)):
        assert fs.assess(selector(Ridge(), cv=cv), X, y, cv=2, **QUIET).held_out_score > 0.9
    with pytest.raises(ValueError, match="names fixed rows"):
        fs.assess(selector(Ridge(), cv=PredefinedSplit([0] * 10 + [-1] * 70)), X, y, cv=KFold(2), **QUIET)


def test_a_nested_pipeline_is_assessed_as_the_flat_one():
    steps = StandardScaler(), SelectKBest(k=2), selector(GaussianNB()), GaussianNB()
    nested = make_pipeline(steps[0], make_pipeline(*steps[1:3]), steps[3])
    studies = [fs.assess(each, X, X[:, 1] > 0, cv=2, **QUIET) for each in (make_pipeline(*steps), nested)]
    assert studies[0].facts["appraisal"] == studies[1].facts["appraisal"]
    assert studies[0].facts["frequencies"] == studies[1].facts["frequencies"]


def test_a_search_inside_another_wrapper_is_refused():
    with pytest.raises(TypeError, match="inside TransformedTargetRegressor"):
        fs.assess(make_pipeline(TransformedTargetRegressor(selector(Ridge()))), X, Y)


@pytest.mark.parametrize(
    "model",
    [
        fs.SubsetCommitteeClassifier(OneVsRestClassifier(GaussianNB()), budget=8, n_searches=2, cv=2),
        fs.EvolvedMLPClassifier(3, budget=2000),
    ],
    ids=["committee", "network"],
)
def test_several_labels_a_row_are_assessed(model):
    study = fs.assess(model, X, (X[:, :2] > 0).astype(int), cv=2, **QUIET)
    assert study.held_out_score > 0.6
    assert not study.facts["appraisal"]["baseline_errors"]
