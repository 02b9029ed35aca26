"""Metrics against scikit-learn's, and the folds that cannot carry them."""

import numpy as np
import pytest
from samples import classes, quantities, search, some_masks
from sklearn import metrics
from sklearn import model_selection as ms
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

import deap_fs as fs

CV = ms.KFold(3, shuffle=True, random_state=0)
EVERYTHING = np.ones(12)
ANY_CLASSES = [
    "accuracy",
    "balanced_accuracy",
    "f1_macro",
    "f1_micro",
    "f1_weighted",
    "matthews_corrcoef",
    "neg_log_loss",
    "roc_auc_ovr",
    "roc_auc_ovr_weighted",
]
TWO_CLASSES = [
    "f1",
    "roc_auc",
    "average_precision",
    "neg_brier_score",
    metrics.make_scorer(metrics.fbeta_score, beta=2, pos_label=0),
]
ERRORS = [
    "neg_mean_squared_error",
    "neg_root_mean_squared_error",
    "neg_mean_absolute_error",
    "neg_median_absolute_error",
]


def assert_agrees(model, X, y, scoring, weights=None):
    scorer, masks = metrics.get_scorer(scoring), some_masks(12, 3)

    def expected(mask):
        for train, test in CV.split(X):
            model.fit(X[train][:, mask], y[train])
            yield scorer(
                model,
                X[test][:, mask],
                y[test],
                **({} if weights is None else {"sample_weight": weights[test]}),
            )

    problem = fs.FeatureSubset(model, X, y, cv=CV, scoring=scoring, sample_weight=weights)
    assert problem.score(masks) == pytest.approx([np.mean(list(expected(mask))) for mask in masks], abs=1e-10)


@pytest.mark.parametrize(
    "weights", [None, np.random.default_rng(0).uniform(0.1, 3, 80)], ids=["plain", "weighted"]
)
class TestAgainstScikitLearn:
    @pytest.mark.parametrize(
        ("scoring", "count"),
        [(name, 2) for name in ANY_CLASSES + TWO_CLASSES] + [(name, 4) for name in ANY_CLASSES],
    )
    def test_classification(self, scoring, count, weights):
        assert_agrees(KNeighborsClassifier(), *classes(count=count), scoring, weights)

    @pytest.mark.parametrize("scoring", [*ERRORS, "r2"])
    @pytest.mark.parametrize("outputs", [1, 2])
    def test_regression(self, scoring, outputs, weights):
        X, y = quantities(80)
        assert_agrees(
            KNeighborsRegressor(), X, y if outputs == 1 else np.c_[y, 9 * X[:, 4]], scoring, weights
        )


def test_other_responses_and_text_labels():
    X, y = classes()
    assert_agrees(KNeighborsRegressor(), *quantities(), "neg_max_error")
    for model, scoring in [
        (SVC(), "roc_auc"),
        (SVC(), "balanced_accuracy"),
        (LogisticRegression(), "neg_log_loss"),
    ]:
        assert_agrees(model, X, np.array(["yes", "no"])[y], scoring)


@pytest.mark.parametrize("model", [KNeighborsRegressor(), Ridge()])
@pytest.mark.parametrize(
    ("scoring", "metric", "sign"),
    [("neg_root_mean_squared_error", metrics.root_mean_squared_error, -1), (None, metrics.r2_score, 1)],
)
def test_leave_one_out_is_pooled(model, scoring, metric, sign):
    X, y = quantities(25)
    problem = fs.FeatureSubset(model, X, y, cv=ms.LeaveOneOut(), scoring=scoring)
    assert problem.score(EVERYTHING)[0] == pytest.approx(
        sign * metric(y, ms.cross_val_predict(model, X, y, cv=ms.LeaveOneOut()))
    )
    assert search(problem, "ga", 5).parameters["pooled"]


def test_r2_over_groups_of_replicates_is_pooled():
    X, y = quantities(30)
    groups = np.arange(30) // 3
    y, cv = y[groups * 3], ms.LeaveOneGroupOut()
    expected = metrics.r2_score(y, ms.cross_val_predict(Ridge(), X, y, cv=cv, groups=groups))
    assert fs.FeatureSubset(Ridge(), X, y, cv=cv, groups=groups).score(EVERYTHING)[0] == pytest.approx(
        expected
    )


@pytest.mark.filterwarnings("ignore:The least populated", "ignore:Number of classes in training")
@pytest.mark.parametrize("model", [KNeighborsClassifier(), LogisticRegression()])
@pytest.mark.parametrize("rare", [1, 2])
def test_log_loss_with_a_rare_class_is_pooled(model, rare):
    X, y = classes()
    y[:rare] = 2
    chances = ms.cross_val_predict(
        model, X, y, cv=ms.StratifiedKFold(5, shuffle=True, random_state=0), method="predict_proba"
    )
    problem = fs.FeatureSubset(model, X, y, scoring="neg_log_loss")
    assert problem.pooled
    assert problem.score(EVERYTHING)[0] == pytest.approx(-metrics.log_loss(y, chances))


@pytest.mark.parametrize("model", [KNeighborsClassifier(), LogisticRegression()])
def test_auc_counts_only_the_folds_with_both_classes(model):
    X, y = classes()[0], np.arange(80) < 2
    problem = fs.FeatureSubset(model, X, y, scoring="roc_auc")
    folds = [(train, test) for train, test in problem.task.folds if y[test].any()]
    assert len(folds) == 2
    assert problem.score(EVERYTHING)[0] == pytest.approx(
        ms.cross_val_score(model, X, y, cv=folds, scoring="roc_auc").mean()
    )
    with pytest.raises(ValueError, match="leave-one-out"):
        fs.FeatureSubset(model, X, y, scoring="roc_auc", cv=ms.LeaveOneOut())


@pytest.mark.parametrize("scoring", [*ERRORS, "neg_max_error", "r2"])
def test_the_unit_of_the_target_never_changes_the_subset(kind, scoring):
    X, y = quantities()
    small, large = (
        search(
            fs.FeatureSubset(KNeighborsRegressor(), X, y * unit, scoring=scoring, penalty=0.3), kind(), 150
        )
        for unit in (2.0**-10, 2.0**10)
    )
    assert small.history["size_mean"].equals(large.history["size_mean"])
    assert (small.best == large.best).all()


def test_the_scale_is_the_error_of_predicting_the_mean():
    X, y = quantities()
    scales = [fs.FeatureSubset(Ridge(), X, y, scoring=name).scale for name in [*ERRORS[:3], "r2"]]
    assert scales == pytest.approx([y.var(), y.std(), np.abs(y - y.mean()).mean(), 1])
