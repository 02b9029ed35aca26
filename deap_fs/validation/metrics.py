"""Which of scikit-learn's metric functions we calculate for a whole population at once, and how."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn import metrics

from deap_fs._utils.arrays import Array
from deap_fs._utils.private_names import function_of_scorer
from deap_fs._utils.versions import series_of
from deap_fs.validation import label_metrics as labels
from deap_fs.validation import probability_metrics as probabilities
from deap_fs.validation import ranking_metrics as rankings
from deap_fs.validation import regression_metrics as regression
from deap_fs.validation.truth import Metric

_PLAIN_NAMES = (
    "accuracy", "balanced_accuracy", "f1", "f1_macro", "f1_micro", "f1_weighted", "matthews_corrcoef",
    "neg_log_loss", "roc_auc", "roc_auc_ovr",
    "neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error", "neg_max_error", "r2",
)  # fmt: skip
#: The scorers that checkpoints and journals record by their name alone, even if they were given as objects.
#: A change to this list would make stored files look as if they were of another scorer.
METRICS = {name: metrics.get_scorer(name) for name in _PLAIN_NAMES}


class _Entry(NamedTuple):
    metric: Callable[..., Array]
    #: The keywords that the metric takes.
    keywords: tuple[str, ...] = ()
    #: The estimator's methods whose output it can score.
    methods: tuple[str, ...] = ("predict",)
    #: Keywords that cannot change the value, once scikit-learn has accepted them for the target.
    ignored: tuple[str, ...] = ()


_AVERAGING = ("average", "labels", "pos_label", "zero_division")
_PROBABILITIES = ("predict_proba",)
_MARGINS = ("decision_function",)
_SCORES = _PROBABILITIES + _MARGINS
_OUTPUTS = ("multioutput",)
_POSITIVE_RATIO = function_of_scorer("positive_likelihood_ratio")
_NEGATIVE_RATIO = function_of_scorer("neg_negative_likelihood_ratio")

_OF_CLASSES = {
    metrics.accuracy_score: _Entry(labels.accuracy, ("normalize",)),
    metrics.zero_one_loss: _Entry(labels.error_rate, ("normalize",)),
    metrics.hamming_loss: _Entry(labels.error_rate),
    metrics.balanced_accuracy_score: _Entry(labels.balanced_accuracy, ("adjusted",)),
    metrics.precision_score: _Entry(partial(labels.f_beta, beta=0), _AVERAGING),
    metrics.recall_score: _Entry(partial(labels.f_beta, beta=np.inf), _AVERAGING),
    metrics.f1_score: _Entry(partial(labels.f_beta, beta=1), _AVERAGING),
    metrics.fbeta_score: _Entry(labels.f_beta, ("beta", *_AVERAGING)),
    metrics.jaccard_score: _Entry(labels.jaccard, _AVERAGING),
    metrics.matthews_corrcoef: _Entry(labels.matthews),
    metrics.cohen_kappa_score: _Entry(labels.kappa, ("labels", "weights", "replace_undefined_by")),
    _POSITIVE_RATIO: _Entry(partial(labels.likelihood_ratio, answer=1)),
    _NEGATIVE_RATIO: _Entry(partial(labels.likelihood_ratio, answer=0)),
    metrics.log_loss: _Entry(probabilities.log_loss, ("normalize",), _PROBABILITIES, ("labels",)),
    metrics.brier_score_loss: _Entry(
        probabilities.brier_score, ("scale_by_half",), _PROBABILITIES, ("labels", "pos_label")
    ),
    metrics.d2_log_loss_score: _Entry(
        partial(probabilities.skill, loss=probabilities.log_loss), (), _PROBABILITIES, ("labels",)
    ),
    metrics.top_k_accuracy_score: _Entry(
        probabilities.top_k_accuracy, ("k", "normalize"), _SCORES, ("labels",)
    ),
    metrics.hinge_loss: _Entry(probabilities.hinge_loss, (), _MARGINS, ("labels",)),
    metrics.roc_auc_score: _Entry(
        rankings.roc_auc, ("average", "max_fpr", "multi_class"), (*_SCORES, "predict"), ("labels",)
    ),
    metrics.average_precision_score: _Entry(rankings.average_precision, ("average", "pos_label"), _SCORES),
}
if hasattr(metrics, "d2_brier_score"):  # scikit-learn 1.6 lacks it
    _OF_CLASSES[metrics.d2_brier_score] = _Entry(
        partial(probabilities.skill, loss=probabilities.brier_score),
        (),
        _PROBABILITIES,
        ("labels", "pos_label"),
    )
_OF_NUMBERS = {
    metrics.mean_squared_error: _Entry(regression.mean_squared_error, _OUTPUTS),
    metrics.root_mean_squared_error: _Entry(regression.root_mean_squared_error, _OUTPUTS),
    metrics.mean_absolute_error: _Entry(regression.mean_absolute_error, _OUTPUTS),
    metrics.mean_absolute_percentage_error: _Entry(regression.percentage_error, _OUTPUTS),
    metrics.median_absolute_error: _Entry(regression.median_absolute_error, _OUTPUTS),
    metrics.max_error: _Entry(regression.max_error),
    metrics.mean_squared_log_error: _Entry(
        partial(regression.of_logarithms, error=regression.mean_squared_error), _OUTPUTS
    ),
    metrics.root_mean_squared_log_error: _Entry(
        partial(regression.of_logarithms, error=regression.root_mean_squared_error), _OUTPUTS
    ),
    metrics.mean_pinball_loss: _Entry(regression.pinball_loss, ("alpha", *_OUTPUTS)),
    metrics.mean_tweedie_deviance: _Entry(regression.tweedie_deviance, ("power",)),
    metrics.mean_poisson_deviance: _Entry(partial(regression.tweedie_deviance, power=1)),
    metrics.mean_gamma_deviance: _Entry(partial(regression.tweedie_deviance, power=2)),
    metrics.r2_score: _Entry(regression.r2, ("force_finite", *_OUTPUTS)),
    metrics.explained_variance_score: _Entry(regression.explained_variance, ("force_finite", *_OUTPUTS)),
    metrics.d2_absolute_error_score: _Entry(regression.d2_pinball, _OUTPUTS),
    metrics.d2_pinball_score: _Entry(regression.d2_pinball, ("alpha", *_OUTPUTS)),
    metrics.d2_tweedie_score: _Entry(regression.d2_tweedie, ("power",)),
}
#: Before 1.9, scikit-learn took other quantiles or left other values undefined, so its scorer must score.
_REDEFINED = (metrics.median_absolute_error, metrics.d2_pinball_score, _POSITIVE_RATIO, _NEGATIVE_RATIO)


def needs_classes(function: Any) -> bool:
    return any(function is known for known in _OF_CLASSES)


def metric_for(
    function: Any, keywords: Mapping[str, Any], method: str, classes: Array | None
) -> Metric | None:
    """Our form of a metric function with these keywords, or None if we do not reproduce it.

    The caller must let scikit-learn check once that the keywords suit the target.
    """
    entries = _OF_NUMBERS
    if classes is not None:
        entries = _OF_NUMBERS | _OF_CLASSES
    entry = next((entry for known, entry in entries.items() if known is function), None)
    if entry is None or method not in entry.methods or not _gives_one_number(keywords):
        return None
    if function in _REDEFINED and series_of(sklearn) < (1, 9):
        return None
    if keywords.keys() - {*entry.keywords, *entry.ignored}:
        return None
    metric = partial(entry.metric, **{name: keywords[name] for name in entry.keywords if name in keywords})
    if classes is None:
        return metric
    if function in _OF_NUMBERS:
        return partial(regression.of_numeric_classes, metric=metric)
    if function is metrics.roc_auc_score and len(classes) > 2 and method != "predict_proba":
        return None  # scikit-learn refuses margins, but only once it sees them
    return metric


def _gives_one_number(keywords: Mapping[str, Any]) -> bool:
    """Whether the score is an average over classes or outputs."""
    is_raw = isinstance(keywords.get("multioutput"), str) and keywords["multioutput"] == "raw_values"
    return not is_raw and keywords.get("average", "macro") not in (None, "samples")
