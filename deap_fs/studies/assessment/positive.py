"""Which class an assessment calls positive."""

from typing import Any

from sklearn.base import clone

from deap_fs._utils.private_names import scorer_parts
from deap_fs.studies.assessment.figures import default_positive
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import searching
from deap_fs.validation.positive_class import SPECIFICITY, label_named, with_positive


def settle_positive(data: StudyData, positive: Any) -> Any:
    """The label of the class that is given, that the scorer names, or that is positive by default.

    A given class also goes into any score of `data` and of its model that lacks one, such as "f1".
    """
    classes = data.target.classes
    if classes is None:
        if positive is not None:
            raise ValueError("positive names a class, but the target has no classes.")
        return None
    if positive is None:
        named = _named_by_scorer(data)
        return default_positive(classes.tolist()) if named is None else named

    label = label_named(str(positive), classes, "positive")
    data.scoring = with_positive(data.scoring, label)
    if _named_by_scorer(data) not in (None, label):
        raise ValueError(f"The positive class is {label!r}, but the scorer names {_named_by_scorer(data)!r}.")
    prefix, search = searching(data.model)
    scoring = getattr(search, "scoring", None)
    if (named := with_positive(scoring, label)) is not scoring:
        data.model = clone(data.model).set_params(**{f"{prefix}scoring": named})
    return label


def _named_by_scorer(data: StudyData) -> Any:
    if data.scoring == SPECIFICITY:  # its scorer names the negative class
        return None
    parts = scorer_parts(data.scoring_on(None).scorer.call)
    return None if parts is None else parts.keywords.get("pos_label")
