"""What can be known about a scikit-learn scorer."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, partial
from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression, RidgeCV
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
from sklearn.semi_supervised import SelfTrainingClassifier

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.private_names import ScorerParts, scorer_parts, scorer_text
from deap_fs.validation.metrics import METRICS, metric_for, needs_classes
from deap_fs.validation.positive_class import (
    OF_LABEL_ONE,
    SENSITIVITY,
    SPECIFICITY,
    SYMMETRIC,
    TWO_CLASSES,
    WITH_POSITIVE,
    against_rest,
    binary_parts,
    class_scorer,
    label_named,
    listed_classes,
    score_of_class,
)
from deap_fs.validation.truth import Metric

_PLAIN_SCORES = {"ClassifierMixin.score", "RegressorMixin.score", "KNeighborsClassifier.score"}

_ABBREVIATIONS = {
    "rmse": "root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "mean_absolute_error",
    "mcc": "matthews",
}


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
    #: The number of the class that it scores against the rest, if its name gives one.
    positive: int | None = None

    @classmethod
    def of(cls, estimator: Any, scoring: Any, classes: Array | None) -> "Scorer":
        if scoring is None:
            scoring = _plain_scoring(estimator)
        if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
            raise ValueError(
                f"A search needs one score: scoring must be a name or a callable, not {scoring!r}."
            )
        call = _of_name(scoring, classes) if isinstance(scoring, str) else check_scoring(estimator, scoring)
        parts = scorer_parts(call)
        if parts is None:
            if scoring is None:
                return cls(call, "score")
            return cls(call, getattr(call, "__qualname__", type(call).__qualname__))

        name = scoring
        positive = None
        if parts.function is score_of_class:
            name = parts.keywords["score"]
            positive = parts.keywords["column"]
            parts = binary_parts(name)._replace(response_method=parts.response_method)
            classes = TWO_CLASSES
        elif not isinstance(name, str):
            name = next(
                (known for known in METRICS if parts == scorer_parts(METRICS[known])), scorer_text(call)
            )
        wanted = parts.response_method
        if isinstance(wanted, str):
            wanted = [wanted]
        method = next((method for method in wanted if will_have(estimator, method)), None)
        if method is None:
            raise ValueError(f"scoring={name!r} needs {' or '.join(wanted)}, which the estimator lacks.")
        ranks = parts.function in (roc_auc_score, average_precision_score)
        is_named = isinstance(scoring, str) or name in METRICS
        function, keywords = _function_of(parts)
        if is_regressor(estimator) and is_named and needs_classes(function):
            raise ValueError(f"scoring={name!r} is for classes, but the model predicts a quantity.")
        is_loss = parts.sign < 0
        metric = metric_for(function, keywords, method, classes)
        kind = ""
        if metric and not is_loss and keywords.get("normalize", True) and not keywords.get("adjusted"):
            kind = function.__name__
        if metric and positive is not None:
            metric = partial(against_rest, metric=metric, column=positive, has_labels=method == "predict")
        return cls(call, name, method, is_loss, ranks, metric, kind, positive)

    def of_model(self, model: Any, X: Data, y: Array | None, **weights: Array) -> Any:
        """The score of a fitted model. Without a target, a scorer need not have an argument for one."""
        if y is None and _accepts(self.call, model, X, **weights):
            return self.call(model, X, **weights)
        return self.call(model, X, y, **weights)

    def check_takes_weights(self) -> None:
        if not any(_accepts(self.call, *[None] * count, sample_weight=None) for count in (2, 3)):
            raise ValueError(
                f"scoring={self.name!r} takes no sample_weight, so the weights cannot count in the score. "
                "Give the function an argument of that name."
            )


def _plain_scoring(estimator: Any) -> str | None:
    """The name of the model's own score, if that is the usual one."""
    score_method = getattr(final_step(estimator), "score", None)
    if getattr(score_method, "__qualname__", "") not in _PLAIN_SCORES:
        return None
    return "accuracy" if is_classifier(estimator) else "r2"


def is_parameter_search(model: Any) -> bool:
    """Whether it is like `GridSearchCV`, whose base class is not public."""
    return all(hasattr(model, name) for name in ("estimator", "cv", "refit", "error_score"))


def delegated_scoring(estimator: Any) -> Any:
    """The scoring behind a wrapper's `score`, which itself takes no weights. None if it is not known."""
    model = final_step(estimator)
    if is_parameter_search(model) and model.scoring is not None:
        if isinstance(model.scoring, dict):
            return model.scoring.get(model.refit)
        if isinstance(model.scoring, list | tuple | set):
            return model.refit
        return model.scoring
    if is_parameter_search(model) or isinstance(model, RFE | SelfTrainingClassifier):
        return delegated_scoring(model.estimator)
    return _plain_scoring(model)


def _accepts(function: Any, *arguments: Any, **keywords: Any) -> bool:
    try:
        signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


_named = cache(get_scorer)


def _of_name(scoring: str, classes: Array | None) -> Any:
    """The scorer of a name, which may end in a colon and the positive class."""
    name, colon, label = scoring.partition(":")
    _check_known(name)
    if colon and name not in WITH_POSITIVE:
        raise ValueError(
            f"scoring={name!r} has no positive class. These have one: {', '.join(WITH_POSITIVE)}."
        )
    if classes is None:
        if colon or name in (SENSITIVITY, SPECIFICITY):
            raise ValueError(f"scoring={name!r} needs a classifier and a target with two classes or more.")
        return _named(name)
    if colon:
        return class_scorer(name, label_named(label, classes), classes)
    _check_needs_no_label(name, classes)
    if name == SPECIFICITY:
        return _specificity(classes)
    if name in SYMMETRIC and name != "roc_auc" and len(classes) == 2 and 1 not in classes.tolist():
        return class_scorer(name, classes.tolist()[1], classes)
    return _named("recall" if name == SENSITIVITY else name)


def _check_known(name: str) -> None:
    known = [*get_scorer_names(), SENSITIVITY, SPECIFICITY]
    if name in known:
        return
    hint = f"The names are {', '.join(known)}."
    spelled_out = _ABBREVIATIONS.get(name.lower(), name.lower())
    containing = sorted((each for each in known if spelled_out in each), key=len)
    if similar := containing[:3] or get_close_matches(name, known):
        hint = f"Did you mean {' or '.join(map(repr, similar))}?"
    raise ValueError(f"scoring={name!r} is unknown. {hint}")


def _check_needs_no_label(name: str, classes: Array) -> None:
    """Refuse a score of one class if nothing tells which."""
    labels = classes.tolist()
    if len(labels) == 2:
        is_open = name in OF_LABEL_ONE and 1 not in labels
    else:  # these have a meaning for all the classes together
        is_open = name in WITH_POSITIVE and name != "average_precision" and "brier" not in name
    if not is_open:
        return
    message = (
        f"scoring={name!r} does not suit this target until one of {listed_classes(classes)} is named as the "
        f"positive class. Name it as in scoring='{name}:CLASS'."
    )
    if len(labels) > 2:
        of_all = "roc_auc_ovr" if name == "roc_auc" else "balanced_accuracy"
        message += f" With more than two classes, the others count as negative. {of_all!r} scores all."
    raise ValueError(message)


def _specificity(classes: Array) -> Any:
    """The recall of the negative class. The positive one is 1, as for `"recall"`, or else the later one."""
    negative, positive = classes.tolist()
    if negative == 1:
        negative = positive
    return make_scorer(recall_score, pos_label=negative)


def scorer_for_routing(estimator: Any, scoring: Any) -> Any:
    """A scikit-learn scorer that asks for the same metadata as `scoring`."""
    if isinstance(scoring, str):
        scoring = scoring.partition(":")[0]
        if scoring in (SENSITIVITY, SPECIFICITY):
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


def will_have(estimator: Any, method: str) -> bool:
    """Whether the model has this method once it is fitted, when a stack gets its default final estimator."""
    if hasattr(estimator, method):
        return True
    settings = estimator.get_params()
    finals = {
        name: LogisticRegression() if is_classifier(estimator) else RidgeCV()
        for name, value in settings.items()
        if name.rpartition("__")[2] == "final_estimator" and value is None
    }
    return bool(finals) and hasattr(clone(estimator).set_params(**finals), method)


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
