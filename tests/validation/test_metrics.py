"""Every metric that is calculated for a whole population equals scikit-learn's scorer."""

import inspect
import pickle
import warnings
from functools import partial
from itertools import filterfalse

import numpy as np
import pytest
import sklearn
from sklearn import config_context
from sklearn import metrics as sk
from sklearn.datasets import make_classification, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import deap_fs as fs
from deap_fs._utils.versions import series_of
from deap_fs.validation.metrics import _REDEFINED
from deap_fs.validation.scorers import Replay, Scorer
from deap_fs.validation.truth import Truth

PROBABILITIES = {"response_method": "predict_proba"}
MARGINS = {"response_method": "decision_function"}
TWO = [np.array(labels) for labels in ([0, 1], [-1, 1], [1, 2], [False, True], ["M", "R"])]
MANY = [np.array(labels) for labels in ([0, 1, 2], [2, 3, 5, 9], list("abcde"))]
SIZES = np.array([12, 7])
CASES = 24
CV = StratifiedKFold(3)


def choose(rng, *options):
    return options[rng.integers(len(options))]


def some_labels(rng, classes):
    """None, or some of the classes in any order, perhaps with a label that no row has."""
    unknown = "z" if classes.dtype.kind == "U" else 77
    listed = rng.permutation(classes)[: rng.integers(1, len(classes) + 1)].tolist()
    if classes.dtype == bool:
        return choose(rng, None, listed)
    return choose(rng, None, None, listed, [listed[0], unknown, *listed[1:]])


def averaging(rng, classes, zeros=("warn", 0, 1, np.nan)):
    keywords = {"zero_division": choose(rng, *zeros)}
    if len(classes) == 2 and rng.random() < 0.6:
        return keywords | {"pos_label": choose(rng, *classes.tolist())}
    average = choose(rng, "micro", "macro", "weighted")
    return keywords | {"average": average, "labels": some_labels(rng, classes), "pos_label": None}


def area(rng, classes):
    if len(classes) == 2:
        method = choose(rng, "predict_proba", "decision_function", "predict")
        return {"response_method": method, "max_fpr": choose(rng, None, 0.1, 0.5, 1)}
    strategy = choose(rng, "ovr", "ovo")
    return PROBABILITIES | {"multi_class": strategy, "average": choose(rng, "macro", "weighted", "micro")}


def precision_area(rng, classes):
    if len(classes) == 2:
        return choose(rng, PROBABILITIES, MARGINS) | {"pos_label": choose(rng, *classes.tolist())}
    return choose(rng, PROBABILITIES, MARGINS) | {"average": choose(rng, "macro", "weighted", "micro")}


def normalize(rng, _):
    return {"normalize": choose(rng, True, False)}


def brier(rng, classes):
    return PROBABILITIES | {"pos_label": choose(rng, *classes.tolist())}


def outputs(rng, count):
    return {
        "multioutput": choose(rng, "uniform_average", rng.random(count) if count > 1 else "uniform_average")
    }


def explained(rng, count):
    weighting = choose(rng, outputs(rng, count), {"multioutput": "variance_weighted"})
    return weighting | {"force_finite": choose(rng, True, False)}


def quantile(rng, count):
    return outputs(rng, count) | {"alpha": choose(rng, 0.0, 0.1, 0.25, 0.5, 0.9, 1.0)}


def power(rng, _):
    return {"power": choose(rng, -1, 0, 1, 1.5, 2, 3)}


def nothing(*_):
    return {}


OF_CLASSES = {
    sk.accuracy_score: normalize,
    sk.zero_one_loss: normalize,
    sk.hamming_loss: nothing,
    sk.balanced_accuracy_score: lambda rng, _: {"adjusted": choose(rng, True, False)},
    sk.precision_score: averaging,
    sk.recall_score: averaging,
    sk.f1_score: averaging,
    sk.fbeta_score: lambda rng, classes: averaging(rng, classes) | {"beta": choose(rng, 0, 0.5, 2, np.inf)},
    sk.jaccard_score: partial(averaging, zeros=("warn", 0, 1)),
    sk.matthews_corrcoef: nothing,
    sk.cohen_kappa_score: lambda rng, classes: {
        "weights": choose(rng, None, "linear", "quadratic"),
        "labels": some_labels(rng, classes),
        "replace_undefined_by": choose(rng, np.nan, 0.0),
    },
    get_scorer("positive_likelihood_ratio")._score_func: nothing,
    get_scorer("neg_negative_likelihood_ratio")._score_func: nothing,
    sk.log_loss: lambda rng, classes: PROBABILITIES | normalize(rng, classes) | {"labels": classes},
    sk.brier_score_loss: lambda rng, classes: (
        brier(rng, classes) | {"scale_by_half": choose(rng, "auto", True, False)}
    ),
    sk.d2_log_loss_score: lambda *_: PROBABILITIES,
    sk.top_k_accuracy_score: lambda rng, classes: (
        choose(rng, PROBABILITIES, MARGINS) | normalize(rng, classes) | {"k": choose(rng, 1, 2, 3)}
    ),
    sk.hinge_loss: lambda *_: MARGINS,
    sk.roc_auc_score: area,
    sk.average_precision_score: precision_area,
}
if hasattr(sk, "d2_brier_score"):
    OF_CLASSES[sk.d2_brier_score] = brier
OF_NUMBERS = {
    sk.mean_squared_error: outputs,
    sk.root_mean_squared_error: outputs,
    sk.mean_absolute_error: outputs,
    sk.mean_absolute_percentage_error: outputs,
    sk.median_absolute_error: outputs,
    sk.max_error: nothing,
    sk.mean_squared_log_error: outputs,
    sk.root_mean_squared_log_error: outputs,
    sk.mean_pinball_loss: quantile,
    sk.mean_tweedie_deviance: power,
    sk.mean_poisson_deviance: nothing,
    sk.mean_gamma_deviance: nothing,
    sk.r2_score: explained,
    sk.explained_variance_score: explained,
    sk.d2_absolute_error_score: outputs,
    sk.d2_pinball_score: quantile,
    sk.d2_tweedie_score: power,
}


def weights_for(rng):
    """None, fractions, or whole numbers with zeros. The first rows of a segment keep their weight."""
    whole = rng.integers(4, size=SIZES.sum()).astype(float)
    whole[[*range(5), *range(SIZES[0], SIZES[0] + 2)]] += 1
    return choose(rng, None, None, 30 * rng.random(SIZES.sum()), whole)


def answers(rng, method, count):
    """Three members' output, with ties. The last member says the same of every row."""
    shape = 3, SIZES.sum()
    if method == "predict":
        predicted = rng.integers(rng.integers(1, count + 1, size=(3, 1, 1)), size=(*shape, 1))
    elif method == "predict_proba":
        votes = rng.multinomial(choose(rng, 3, 1000), np.full(count, 1 / count), size=shape)
        predicted = votes / votes.sum(axis=-1, keepdims=True)
    else:
        predicted = rng.normal(size=(*shape, 1 if count == 2 else count)).round(choose(rng, 0, 6))
    predicted[-1] = predicted[-1, 0]
    return predicted.astype(float)


def compare(call, classes, values, weights, predicted):
    """Return the number of scores that scikit-learn gave, each of which ours must equal."""
    method = call._response_method
    scorer = Scorer.of(LinearDiscriminantAnalysis(), call, classes)
    truth = Truth(values, np.ones(len(values)) if weights is None else weights, SIZES, classes)
    pairs = []
    for member, given in enumerate(predicted):
        given = given[:, 0] if given.shape[1] == 1 else given
        actual = values if classes is None else classes[values]
        if classes is not None and method == "predict":
            given = classes[given.astype(int)]
        for segment, span in enumerate(truth.spans):
            weighting = {} if weights is None else {"sample_weight": weights[span]}
            try:
                with warnings.catch_warnings(action="ignore"):
                    expected = call(Replay(method, classes), given[span], actual[span], **weighting)
            except (TypeError, ValueError, ZeroDivisionError):
                continue
            pairs.append((member, segment, expected))
    if pairs:
        with np.errstate(all="ignore"):
            ours = scorer.metric(truth, predicted)
            np.testing.assert_array_equal(scorer.metric(truth, predicted[1:2]), ours[1:2])
        for member, segment, expected in pairs:
            assert ours[member, segment] == pytest.approx(expected, rel=1e-9, abs=1e-9, nan_ok=True), call
    return len(pairs)


def name_of(function):
    return function.__name__


def left_to_the_scorer(function):
    return function in _REDEFINED and series_of(sklearn) < (1, 9)


def accepted(function, keywords):
    """Without the keywords that an older scikit-learn lacks."""
    known = {"response_method", *inspect.signature(function).parameters}
    return {name: value for name, value in keywords.items() if name in known}


@pytest.mark.parametrize("function", [*filterfalse(left_to_the_scorer, OF_CLASSES)], ids=name_of)
def test_a_metric_of_classes_equals_scikit_learns(function):
    rng = np.random.default_rng(0)
    compared = 0
    for _ in range(CASES):
        classes = choose(rng, *TWO, *MANY)
        call = make_scorer(function, **accepted(function, OF_CLASSES[function](rng, classes)))
        values = rng.integers(len(classes), size=SIZES.sum())
        if call._response_method == "predict" and function is not sk.roc_auc_score:
            values[SIZES[0] :] = values[SIZES[0] :] % choose(rng, 1, 2, 5) * choose(rng, 1, -1) % len(classes)
        else:  # a fold with scores has every class, or else it is pooled or left out
            values[: len(classes)] = values[SIZES[0] : SIZES[0] + len(classes)] = range(len(classes))
        predicted = answers(rng, call._response_method, len(classes))
        compared += compare(call, classes, values, weights_for(rng), predicted)
    assert compared > CASES


@pytest.mark.parametrize("function", [*filterfalse(left_to_the_scorer, OF_NUMBERS)], ids=name_of)
def test_a_metric_of_numbers_equals_scikit_learns(function):
    rng = np.random.default_rng(0)
    compared = 0
    for _ in range(CASES):
        count = choose(rng, 1, 1, 3)
        call = make_scorer(function, **OF_NUMBERS[function](rng, count))
        values = rng.gamma(4, size=(SIZES.sum(), count)).round(choose(rng, 0, 6))
        weights = weights_for(rng)
        if weights is None:
            values[0] = choose(rng, 0.0, 1.0)
            values[SIZES[0] :, 0] = choose(rng, 2.0, values[SIZES[0] :, 0])
        predicted = rng.gamma(4, size=(3, *values.shape)).round(choose(rng, 0, 6))
        predicted[-1] = values
        compared += compare(call, None, values, weights, predicted)
    assert compared > CASES


@pytest.fixture(scope="module")
def table():
    X, y = make_classification(90, 6, weights=[0.6], flip_y=0.2, random_state=0)
    return X, y, np.random.default_rng(0).random((3, 6)) < 0.7


def plain_scores(model, X, y, masks, scoring, cv=CV):
    return [cross_val_score(model, X[:, mask], y, cv=cv, scoring=scoring).mean() for mask in masks]


def test_every_named_scorer_of_one_label_is_ours_unless_it_is_for_clusters(table):
    X, y, masks = table
    for_clusters = ("mutual_info_score", "rand_score", "completeness_score", "homogeneity_score")
    left_out = (*for_clusters, "fowlkes_mallows_score", "v_measure_score", "_samples", "top_k_accuracy")
    for name in sk.get_scorer_names():
        if name.endswith(left_out):
            continue
        model, target, cv = LinearDiscriminantAnalysis(), y, CV
        if get_scorer(name)._score_func in OF_NUMBERS:
            model, target, cv = Ridge(), 9 + X[:, 0] + y, KFold(3)
        problem = fs.FeatureSubset(model, X, target, cv=cv, scoring=name)
        assert problem.task.scoring.scorer.metric or left_to_the_scorer(get_scorer(name)._score_func), name
        expected = plain_scores(model, X, target, masks[:1], name, cv)
        assert problem.score(masks[:1]) == pytest.approx(expected), name


@pytest.mark.parametrize(
    "scoring",
    [
        make_scorer(sk.f1_score, pos_label="ill"),
        make_scorer(partial(sk.fbeta_score, beta=2), pos_label="ill"),
        make_scorer(sk.average_precision_score, pos_label="ill", **MARGINS),
        make_scorer(sk.zero_one_loss, greater_is_better=False),
        make_scorer(sk.log_loss, **PROBABILITIES),
    ],
    ids=range(5),
)
def test_keywords_and_signs_reach_a_search(table, scoring):
    X, y, masks = table
    y = np.array(["well", "ill"])[y]
    model = LinearDiscriminantAnalysis()
    problem = pickle.loads(pickle.dumps(fs.FeatureSubset(model, X, y, cv=CV, scoring=scoring)))
    assert problem.task.scoring.scorer.metric
    # scikit-learn 1.6 prints its scorer in cross_val_score, and cannot print one that holds a partial.
    expected = plain_scores(model, X, y, masks, lambda *arguments: scoring(*arguments))
    assert problem.score(masks) == pytest.approx(expected)


@pytest.mark.parametrize(
    "scoring",
    [
        "neg_mean_absolute_error",
        make_scorer(sk.roc_auc_score),
        make_scorer(sk.average_precision_score, pos_label=3),
        make_scorer(sk.accuracy_score, sample_weight=np.arange(30)),
        make_scorer(sk.mean_squared_error, **PROBABILITIES),
    ],
    ids=range(5),
)
def test_an_unusual_use_of_a_metric_has_scikit_learns_value(table, scoring):
    X, y, masks = table
    y = np.array([3, 7])[y]
    problem = fs.FeatureSubset(KNeighborsClassifier(), X, y, cv=CV, scoring=scoring)
    assert problem.score(masks) == pytest.approx(plain_scores(KNeighborsClassifier(), X, y, masks, scoring))


@pytest.mark.parametrize(
    ("labels", "negative"),
    [([0, 1], 0), ([-1, 1], -1), ([1, 2], 2), ([False, True], False), (["a", "b"], "a")],
)
def test_specificity_is_the_recall_of_the_negative_class(table, labels, negative):
    X, y, masks = table
    y = np.array(labels)[y]
    problem = fs.FeatureSubset(KNeighborsClassifier(), X, y, cv=CV, scoring="specificity")
    recall = make_scorer(sk.recall_score, pos_label=negative)
    assert problem.score(masks) == pytest.approx(plain_scores(KNeighborsClassifier(), X, y, masks, recall))


def test_specificity_serves_a_selector_and_a_study(table):
    X, y, _ = table
    selector = fs.EvolutionarySelector(
        KNeighborsClassifier(), scoring="specificity", budget=60, random_state=0
    )
    with config_context(enable_metadata_routing=True):
        assert selector.fit(X, y).support_.any()
    study = fs.assess(selector, X, y, cv=3, random_state=0)
    assert study.scoring == "specificity"
    assert 0 <= study.interval[0] < study.held_out_score < study.interval[1] <= 1


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        ("specificity", "two classes"),
        (make_scorer(sk.precision_score), "average='binary'"),
        (make_scorer(sk.fbeta_score, average="macro"), "beta"),
        (make_scorer(sk.cohen_kappa_score, weights="cubic"), "weights"),
    ],
)
def test_a_scorer_that_does_not_suit_is_refused_at_once(table, scoring, message):
    with pytest.raises(ValueError, match=message):
        fs.FeatureSubset(KNeighborsClassifier(), table[0], np.arange(90) % 3, scoring=scoring)


@pytest.mark.parametrize("scoring", ["neg_mean_poisson_deviance", "neg_mean_squared_log_error"])
def test_a_prediction_outside_the_domain_ranks_last_and_the_cause_is_named(scoring):
    X, y = make_regression(60, 3, random_state=0)
    y = np.exp(y / 30)
    problem = fs.FeatureSubset(Ridge(), X, y, scoring=scoring, min_features=3)
    assert problem.score(np.ones(3)) == -np.inf
    assert np.isfinite(fs.FeatureSubset(KNeighborsRegressor(), X, y, scoring=scoring).score(np.ones(3)))
    with pytest.raises(ValueError, match=r"strictly positive|less than or equal to -1"):
        fs.run(fs.make_toolbox(problem, fs.GA(), seed=0), budget=10)


def test_a_scorer_is_recorded_as_earlier_releases_did(table):
    def recorded(scoring):
        parameters = fs.FeatureSubset(KNeighborsClassifier(), *table[:2], scoring=scoring).parameters()
        return parameters["scoring"], parameters["scorer"]

    text = "make_scorer(recall_score, response_method='predict', average=binary)"
    assert recorded("recall") == ("recall", text)
    assert recorded(get_scorer("recall")) == (text, text)
    assert recorded(get_scorer("f1")) == ("f1", None)
