"""Weights and groups reach every model that takes them, through any wrapper."""

import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostRegressor, BaggingRegressor, StackingRegressor, VotingRegressor
from sklearn.feature_selection import RFE, RFECV, SelectFromModel, SequentialFeatureSelector
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge, RidgeCV
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_fs as fs
from deap_fs.validation.routing import fit_arguments, fit_model

RNG = np.random.default_rng(0)
X = RNG.normal(size=(72, 3))
GROUPS = np.arange(72) // 6
# Half of the rows follow the opposite rule, and next to nothing is learnt without the weights.
WEIGHTS = np.tile([1.0, 1e-6], 36)
Y = 3 * X[:, 0] * np.tile([1, -1], 36) + 0.1 * RNG.normal(size=72)
SMALL = {"budget": 3, "cv": 2, "required": [0, 1], "random_state": 0, "backend": "sklearn"}


def scaled(model):
    return make_pipeline(StandardScaler(), model)


class Forwarding(RegressorMixin, BaseEstimator):
    def __init__(self, model):
        self.model = model

    def fit(self, X, y, **params):
        self.model_ = clone(self.model).fit(X, y, **params)
        return self

    def predict(self, X):
        return self.model_.predict(X)


BY_GROUP = GroupKFold(2)
REGRESSORS = {
    "target": TransformedTargetRegressor(Ridge(), transformer=StandardScaler()),
    "default target": TransformedTargetRegressor(),
    "target of pipeline": TransformedTargetRegressor(scaled(Ridge())),
    "nested pipeline": scaled(scaled(TransformedTargetRegressor(Ridge()))),
    "grid": GridSearchCV(Ridge(), {"alpha": [0.1, 1e4]}, cv=BY_GROUP),
    "grid of pipeline": GridSearchCV(
        scaled(Ridge()), {"ridge__alpha": [1e4, 0.1]}, cv=BY_GROUP, scoring="r2"
    ),
    "grid of boosting": GridSearchCV(
        scaled(AdaBoostRegressor(Ridge(1e-6), n_estimators=2)), {"standardscaler__copy": [True]}, cv=BY_GROUP
    ),
    "vote": VotingRegressor([("a", Ridge()), ("b", scaled(Ridge()))]),
    "stack": StackingRegressor([("a", Ridge())], cv=BY_GROUP),
    "stack of pipelines": scaled(
        StackingRegressor([("a", scaled(Ridge())), ("b", KNeighborsRegressor(2))], cv=BY_GROUP)
    ),
    "stack of grids": StackingRegressor([("a", GridSearchCV(Ridge(), {"alpha": [1]}, cv=BY_GROUP))], cv=2),
    "bagging": BaggingRegressor(scaled(Ridge()), n_estimators=2),
    "elimination": RFE(Ridge(), n_features_to_select=1),
    "tuned elimination": RFECV(Ridge(), cv=BY_GROUP),
    "lasso": LassoCV(cv=BY_GROUP),
    "ridge": scaled(RidgeCV(cv=BY_GROUP)),
    "selecting step": make_pipeline(SelectFromModel(LassoCV(cv=BY_GROUP), max_features=1), Ridge()),
    "stepwise": make_pipeline(
        SequentialFeatureSelector(Ridge(), n_features_to_select=1, cv=BY_GROUP), Ridge()
    ),
    "user's wrapper": Forwarding(scaled(Ridge())),
}


@pytest.mark.parametrize("name", REGRESSORS)
def test_the_search_and_the_final_fit_are_weighted(name):
    selector = fs.EvolutionarySelector(REGRESSORS[name], **SMALL)
    selector.fit(X, Y, sample_weight=WEIGHTS, groups=GROUPS)
    assert selector.search_score_ > 0.9
    assert selector.score(X[::2], Y[::2]) > 0.9


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(scaled(LogisticRegression()), cv=BY_GROUP),
        OneVsRestClassifier(LogisticRegression()),
        GridSearchCV(LogisticRegression(), {"C": [1]}, cv=BY_GROUP),
    ],
    ids=["calibrated", "one against the rest", "grid"],
)
def test_a_committees_members_are_weighted(model):
    committee = fs.SubsetCommitteeClassifier(model, n_searches=2, **SMALL)
    committee.fit(X, Y > 0, sample_weight=WEIGHTS, groups=GROUPS)
    assert committee.score(X[::2], Y[::2] > 0) > 0.85


def test_each_of_several_outputs_is_weighted():
    both = np.column_stack([Y, -Y])
    selector = fs.EvolutionarySelector(MultiOutputRegressor(scaled(Ridge())), **SMALL)
    assert selector.fit(X, both, sample_weight=WEIGHTS).score(X[::2], both[::2]) > 0.9


def test_the_score_is_that_of_scikit_learn_with_routing():
    folds = list(GroupKFold(3).split(X, Y, GROUPS))
    weights = RNG.uniform(0.1, 2, len(Y))
    grid = {"ridge__alpha": [0.1, 30, 1000]}
    plain = GridSearchCV(scaled(Ridge()), grid, cv=BY_GROUP)
    with config_context(enable_metadata_routing=True):
        ridge = Ridge().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        r2 = get_scorer("r2").set_score_request(sample_weight=True)  # scikit-learn 1.6 needs the request
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), ridge)
        asking = GridSearchCV(pipeline, grid, cv=BY_GROUP, scoring=r2)
        metadata = {"sample_weight": weights, "groups": GROUPS}
        expected = cross_val_score(asking, X, Y, cv=folds, scoring=r2, params=metadata).mean()
        settings = SMALL | {"cv": GroupKFold(3), "required": [0, 1, 2]}
        selector = fs.EvolutionarySelector(asking, scoring=r2, **settings)
        scores = [selector.fit(X, Y, **metadata).search_score_]
        scores += [fs.FeatureSubset(plain, X, Y, cv=folds, **metadata).score(np.ones(3, bool))[0]]
    scores += [fs.EvolutionarySelector(plain, **settings).fit(X, Y, **metadata).search_score_]
    assert scores == pytest.approx([expected] * 3)


@pytest.mark.parametrize(
    "model",
    [
        REGRESSORS["target"],
        scaled(REGRESSORS["target"]),
        TransformedTargetRegressor(scaled(Ridge()), transformer=StandardScaler()),
    ],
    ids=["alone", "in a pipeline", "of a pipeline"],
)
def test_a_weighted_model_with_a_scaled_target_keeps_its_kernel(model):
    compiled, fitted = (
        fs.FeatureSubset(model, X, Y, sample_weight=WEIGHTS, backend=name) for name in ("auto", "sklearn")
    )
    assert compiled.backend == "compiled"
    assert compiled.score(np.eye(3, dtype=bool)) == pytest.approx(fitted.score(np.eye(3, dtype=bool)))


def test_with_routing_a_stack_gets_groups_for_its_folds():
    with config_context(enable_metadata_routing=True):
        stack = StackingRegressor([("a", Ridge().set_fit_request(sample_weight=True))], cv=BY_GROUP)
        stack.final_estimator = Ridge().set_fit_request(sample_weight=True)
        selector = fs.EvolutionarySelector(stack, **SMALL).fit(X, Y, sample_weight=WEIGHTS, groups=GROUPS)
    assert selector.score(X[::2], Y[::2]) > 0.9


def test_requests_count_even_without_routing():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        model = make_pipeline(scaler, Ridge().set_fit_request(sample_weight=False))
    assert list(fit_arguments(model, WEIGHTS)) == ["standardscaler__sample_weight"]


def test_a_searched_step_gets_what_it_takes():
    options = [KNeighborsRegressor(), REGRESSORS["lasso"]]
    selector = fs.EvolutionarySelector(scaled(Ridge()), params={"ridge": options}, **SMALL | {"budget": 10})
    selector.fit(X, Y, sample_weight=WEIGHTS, groups=GROUPS)
    assert selector.score(X[::2], Y[::2]) > 0.9


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (make_sampling_pipeline(RandomOverSampler(), LogisticRegression()), "changes the rows"),
        (VotingRegressor([("a", AdaBoostRegressor()), ("b", scaled(Ridge()))]), "AdaBoostRegressor does not"),
        (GridSearchCV(REGRESSORS["stack"], {"passthrough": [True]}), "Give the stack a number of folds"),
    ],
    ids=["sampler", "no routing", "inner stack"],
)
def test_what_cannot_arrive_is_refused(model, cause):
    with pytest.raises(ValueError, match=cause):
        fit_model(clone(model), X, (Y > 0).astype(int), fit_arguments(model, WEIGHTS, GROUPS))


def test_a_scorer_without_weights_is_refused():
    with pytest.raises(ValueError, match="takes no sample_weight"):
        fs.FeatureSubset(Ridge(), X, Y, scoring=lambda model, X, y: 0.0, sample_weight=WEIGHTS)
