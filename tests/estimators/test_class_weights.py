"""`class_weight` in our own classifiers and in the baselines, and the scores of a committee of SVMs."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

import deap_fs as fs
from deap_fs.studies.core.baselines import relatives_of, standard_baselines
from deap_fs.studies.core.data import StudyData


def panel(rows=200, seed=0):
    """One row in eight is a case."""
    X = np.random.default_rng(seed).normal(size=(rows, 4))
    is_case = np.arange(rows) % 8 == 0
    X[is_case, :2] += 0.8
    return X, np.where(is_case, "case", "control")


def sensitivity(model):
    X, y = panel(2000, seed=1)
    return recall_score(y, clone(model).fit(*panel()).predict(X), pos_label="case")


OURS = [
    fs.AutoSubsetClassifier(budget=20, random_state=0),
    fs.BlendClassifier(),
    fs.EvolvedMLPClassifier((2,), budget=1500, random_state=0),
    fs.TiedNeighborsClassifier(),
]


@pytest.mark.parametrize("model", OURS, ids=lambda model: type(model).__name__)
def test_balancing_raises_the_sensitivity(model):
    assert sensitivity(clone(model).set_params(class_weight="balanced")) > sensitivity(model) + 0.25


@pytest.mark.parametrize("model", OURS[1:3], ids=lambda model: type(model).__name__)
def test_weights_of_classes_are_weights_of_their_rows(model):
    X, y = panel()
    by_class = clone(model).set_params(class_weight={"case": 4}).fit(X, y)
    by_row = clone(model).fit(X, y, sample_weight=compute_sample_weight({"case": 4, "control": 1}, y))
    fs.save(by_class, "m.model")
    assert fs.load("m.model").predict_proba(X) == pytest.approx(by_row.predict_proba(X))


@pytest.mark.parametrize("class_weight", ["even", {"cases": 2}, {"case": -1}])
def test_bad_weights_are_refused(class_weight):
    for model in OURS:
        with pytest.raises(ValueError, match="class_weight"):
            clone(model).set_params(class_weight=class_weight).fit(*panel())


def test_balanced_neighbours_divide_the_votes_by_the_frequencies():
    X, y = panel()
    new = panel(50, seed=1)[0]
    votes = KNeighborsClassifier().fit(X, y).predict_proba(new) / [1, 7]
    found = fs.TiedNeighborsClassifier(class_weight="balanced").fit(X, y).predict_proba(new)
    assert found == pytest.approx(votes / votes.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "roc_auc", "neg_log_loss"])
@pytest.mark.parametrize("class_weight", ["balanced", {"case": 4}], ids=str)
def test_the_kernel_reproduces_weighted_neighbours(scoring, class_weight):
    X, y = panel()
    X = X.round()
    model = fs.TiedNeighborsClassifier(class_weight=class_weight)
    problem = fs.FeatureSubset(model, X, y, cv=StratifiedKFold(3), scoring=scoring)
    masks = np.tri(4, dtype=bool)
    expected = [cross_val_score(model, X[:, mask], y, cv=3, scoring=scoring).mean() for mask in masks]
    assert problem.backend != "sklearn"
    assert problem.score(masks) == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        fs.AutoSubsetClassifier(class_weight="balanced", required=[0]),
        fs.EvolvedMLPClassifier((2,), class_weight="balanced", random_state=0),
        fs.EvolutionarySelector(LogisticRegression(class_weight="balanced"), scoring="balanced_accuracy"),
        fs.EvolutionarySelector(LinearDiscriminantAnalysis(priors=[0.5, 0.5]), scoring="balanced_accuracy"),
    ],
    ids=["auto", "network", "logistic", "lda"],
)
def test_the_baselines_are_balanced_with_the_model(model):
    data = StudyData(model, *panel(), None, None)
    baselines = relatives_of(model, False) | standard_baselines(data, False, model)
    found = {name: sensitivity(each) for name, each in baselines.items()}
    assert len(found) >= 3
    assert min(found.values()) > 0.45, found


def test_a_committee_of_svms_has_scores_that_agree_with_its_votes():
    X, y = panel()
    svm = SVC(class_weight="balanced")
    committee = fs.SubsetCommitteeClassifier(svm, budget=4, n_searches=4, scoring="roc_auc", random_state=0)
    scores = committee.fit(X, y).decision_function(X)
    assert len(np.unique(scores)) == len(X)
    assert committee.classes_[(scores > 0).astype(int)].tolist() == committee.predict(X).tolist()
    assert not hasattr(fs.SubsetCommitteeClassifier(LogisticRegression()), "decision_function")
