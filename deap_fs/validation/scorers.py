"""What can be known about a scikit-learn scorer."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.metrics import (
    accuracy_score,
    average_precision_score,
    check_scoring,
    get_scorer,
    get_scorer_names,
    make_scorer,
    r2_score,
    recall_score,
    roc_auc_score,
)
from sklearn.pipeline import Pipeline

from deap_fs._utils.arrays import Array
from deap_fs._utils.private_names import ScorerParts, scorer_parts, scorer_text
from deap_fs.validation.metrics import METRICS, metric_for, needs_classes
from deap_fs.validation.truth import Metric

_PLAIN_SCORES = {"ClassifierMixin.score", "RegressorMixin.score", "KNeighborsClassifier.score"}
_SPECIFICITY = "specificity"


@dataclass(frozen=True)
class Scorer:
    call: Any
    name: str
    #: The method whose output is all that the scorer reads; None if it needs the fitted model itself.
    method: str | None = None
    is_loss: bool = False
    #: Whether it judges the order of the predictions, which differs in meaning from one model to the next.
    ranks: bool = False
    #: Our form of its function, for a whole population and without the sign; None if only `call` can score.
    metric: Metric | None = None
    #: The name of that function, if the score has the function's usual sign and range. Otherwise it is empty.
    kind: str = ""

    @classmethod
    def of(cls, estimator: Any, scoring: Any, classes: Array | None) -> "Scorer":
        score_method = getattr(final_step(estimator), "score", None)
        if scoring is None and getattr(score_method, "__qualname__", "") in _PLAIN_SCORES:
            scoring = "accuracy" if is_classifier(estimator) else "r2"
        if isinstance(scoring, str) and scoring not in (*get_scorer_names(), _SPECIFICITY):
            raise ValueError(
                f"scoring={scoring!r} is unknown. See sklearn.metrics.get_scorer_names(); "
                f"{_SPECIFICITY!r} is known too."
            )
        if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
            raise ValueError(
                f"A search needs one score: scoring must be a name or a callable, not {scoring!r}."
            )
        if scoring == _SPECIFICITY:
            call = _specificity(classes)
        elif isinstance(scoring, str):
            call = _named(scoring)
        else:
            call = check_scoring(estimator, scoring)
        parts = scorer_parts(call)
        if parts is None:
            if scoring is None:
                return cls(call, "score")
            return cls(call, getattr(call, "__qualname__", type(call).__qualname__))

        name = scoring
        if not isinstance(name, str):
            name = next(
                (known for known in METRICS if parts == scorer_parts(METRICS[known])), scorer_text(call)
            )
        wanted = parts.response_method
        if isinstance(wanted, str):
            wanted = [wanted]
        method = next((method for method in wanted if hasattr(estimator, method)), None)
        if method is None:
            raise ValueError(f"scoring={name!r} needs {' or '.join(wanted)}, which the estimator lacks.")
        ranks = parts.function in (roc_auc_score, average_precision_score)
        function, keywords = _function_of(parts)
        if is_regressor(estimator) and name in METRICS and needs_classes(function):
            raise ValueError(f"scoring={name!r} is for classes, but the model predicts a quantity.")
        is_loss = parts.sign < 0
        metric = metric_for(function, keywords, method, classes)
        kind = ""
        if metric and not is_loss and keywords.get("normalize", True) and not keywords.get("adjusted"):
            kind = function.__name__
        return cls(call, name, method, is_loss, ranks, metric, kind)


_named = cache(get_scorer)


def _specificity(classes: Array | None) -> Any:
    """The recall of the negative class. The positive one is 1, as for `"recall"`, or else the later one."""
    if classes is None or len(classes) != 2:
        raise ValueError(
            f"scoring={_SPECIFICITY!r} needs a classifier and a target with two classes. "
            "For more classes, 'balanced_accuracy' gives each the same weight."
        )
    negative, positive = classes.tolist()
    if negative == 1:
        negative = positive
    return make_scorer(recall_score, pos_label=negative)


def scorer_for_routing(estimator: Any, scoring: Any) -> Any:
    """A scikit-learn scorer that asks for the same metadata as `scoring`."""
    if scoring == _SPECIFICITY:
        scoring = "recall"
    return check_scoring(estimator, scoring)


def _function_of(parts: ScorerParts) -> tuple[Any, dict[str, Any]]:
    """A scorer's metric function, and all the keywords that it is given."""
    function = parts.function
    if isinstance(function, partial) and not function.args:
        return function.func, function.keywords | parts.keywords
    return function, parts.keywords


def final_step(estimator: Any) -> Any:
    """The model at the end of a pipeline, or the estimator itself if it is no pipeline."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    return estimator


class Replay(BaseEstimator):
    """A stand-in model whose answer is its input, so that a scorer can judge predictions made elsewhere."""

    def __init__(self, method: str, classes: Array | None) -> None:
        self.method = method
        self.classes = classes
        if classes is not None:
            self.classes_ = classes
        setattr(self, method, _Echo(method))

    def score(self, predictions: Array, y: Array, sample_weight: Array | None = None) -> float:
        """For a scorer that calls the model's own `score`."""
        metric = r2_score if self.classes is None else accuracy_score
        return float(metric(y, predictions, sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes is None else "classifier"
        return tags


class _Echo:
    def __init__(self, method: str) -> None:
        self.__name__ = method

    def __call__(self, predictions: Array) -> Array:
        return predictions
