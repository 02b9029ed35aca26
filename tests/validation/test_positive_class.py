"""Scores that name their positive class, such as "recall:cancer"."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer, make_scorer, recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold

import deap_fs as fs
from deap_fs.validation.positive_class import WITH_POSITIVE
from deap_fs.validation.scorers import Replay

LABELS = [["ill", "well"], [0, 1], [1, 2], ["a", "b: c", "d"]]


def table(labels):
    rng = np.random.default_rng(0)
    numbers = rng.integers(len(labels), size=150)
    X = rng.normal(size=(150, 3))
    X[:, 0] += 0.7 * numbers
    return X, np.array(labels)[numbers]


def reference(name, model, X, y, positive, splits, weights=None):
    """scikit-learn's own scorer, on answers that are recoded to 0 and 1."""
    own = {"sensitivity": "recall", "specificity": make_scorer(recall_score, pos_label=0)}
    scorer = get_scorer(own.get(name, name))
    scores = []
    for train, test in splits:
        model.fit(X[train], y[train], None if weights is None else weights[train])
        column = model.classes_.tolist().index(positive)
        if "brier" in name:
            method = "predict_proba"
            chances = model.predict_proba(X[test])[:, column]
            answers = np.column_stack([1 - chances, chances])
        elif name in ("roc_auc", "average_precision"):
            method = "decision_function"
            margins = model.decision_function(X[test])
            answers = (margins if margins.ndim == 2 else np.column_stack([-margins, margins]))[:, column]
        else:
            method = "predict"
            answers = (model.predict(X[test]) == positive).astype(int)
        keywords = {} if weights is None else {"sample_weight": weights[test]}
        actual = (y[test] == positive).astype(int)
        scores.append(scorer(Replay(method, np.array([0, 1])), answers, actual, **keywords))
    return np.mean(scores)


@pytest.mark.parametrize("labels", LABELS, ids=str)
@pytest.mark.parametrize("name", WITH_POSITIVE)
def test_each_class_is_scored_against_the_rest_by_a_kernel(name, labels):
    X, y = table(labels)
    splits = list(StratifiedKFold(3).split(X, y))
    model = LogisticRegression(tol=1e-8) if "brier" in name else RidgeClassifier()
    for positive in labels[:2]:
        problem = fs.FeatureSubset(model, X, y, cv=splits, scoring=f"{name}:{positive}")
        expected = reference(name, model, X, y, positive, splits)
        assert problem.backend != "sklearn"
        assert problem.score(np.ones((1, 3), bool))[0] == pytest.approx(expected, abs=1e-4)

        # The scorer itself serves for constant guesses, and wherever a metric is undefined.
        scorer = problem.task.scoring.scorer.call
        scores = [scorer(model.fit(X[train], y[train]), X[test], y[test]) for train, test in splits]
        assert np.mean(scores) == pytest.approx(expected)


def test_among_many_classes_the_probability_ranks_the_rows():
    X, y = table(LABELS[3])
    split = np.arange(100), np.arange(100, 150)
    model = LogisticRegression(tol=1e-8)
    problem = fs.FeatureSubset(model, X, y, cv=[split], scoring="roc_auc:b: c")
    expected = roc_auc_score(y[100:] == "b: c", model.fit(X[:100], y[:100]).predict_proba(X[100:])[:, 1])
    assert problem.score(np.ones((1, 3), bool))[0] == pytest.approx(expected)


def test_weights_of_rows_count():
    X, y = table(LABELS[3])
    weights = np.random.default_rng(0).random(len(y))
    splits = list(StratifiedKFold(3).split(X, y))
    problem = fs.FeatureSubset(RidgeClassifier(), X, y, cv=splits, scoring="f1:a", sample_weight=weights)
    expected = reference("f1", RidgeClassifier(), X, y, "a", splits, weights)
    assert problem.score(np.ones((1, 3), bool))[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "scoring", "message"),
    [
        (LABELS[0], "recall", "scoring='recall:CLASS'"),
        (LABELS[3], "specificity", "scoring='specificity:CLASS'"),
        (LABELS[0], "recall:sick", "'sick' is not a class of the target, which has 'ill', 'well'"),
        (LABELS[0], "accuracy:ill", "has no positive class"),
        (LABELS[0], "auc", "Did you mean 'roc_auc'"),
    ],
)
def test_an_unclear_class_is_refused(labels, scoring, message):
    with pytest.raises(ValueError, match=message):
        fs.FeatureSubset(RidgeClassifier(), *table(labels), scoring=scoring)


def test_a_model_saves_and_its_checkpoint_knows_the_class():
    X, y = table(LABELS[0])
    selector = fs.EvolutionarySelector(RidgeClassifier(), budget=7, scoring="f1:ill", random_state=0)
    fs.save(selector.fit(X, y, checkpoint="work"), "m.model")
    assert fs.load("m.model").predict(X).tolist() == selector.predict(X).tolist()
    with pytest.raises(ValueError, match="other data or settings"):
        selector.set_params(scoring="f1:well").fit(X, y, checkpoint="work")
