"""What the studies of several named models share."""

from collections.abc import Mapping
from typing import Any

import joblib
import pandas as pd
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator

from deap_fs.studies.core.data import StudyData, usual_scoring
from deap_fs.studies.core.design import described
from deap_fs.validation.scoring import Scoring

FROZEN = "Fitted beforehand, and so optimistic if that was on these rows: {}."


def named_models(models: Any) -> dict[str, Any]:
    if not isinstance(models, Mapping) or not models:
        raise ValueError('models must map names to estimators, such as {"knn": KNeighborsClassifier()}.')
    for name, model in models.items():
        if not hasattr(model, "get_params") or isinstance(model, type) or not hasattr(model, "fit"):
            raise TypeError(f"The model {name!r} must be an estimator, not {model!r}.")
    if len({is_classifier(model) for model in models.values()}) > 1:
        raise ValueError("The models must be all classifiers or all regressors.")
    return {str(name): model for name, model in models.items()}


def settings_of(models: Mapping[str, Any], heading: str) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, model in models.items():
        settings |= described(model, f"{heading}.{name}")
        frozen = frozen_in(model)
        if frozen:  # what it learnt decides the fits, and no parameter tells of that
            settings[f"{heading}.{name}.frozen"] = joblib.hash(frozen)
    return settings


def frozen_in(model: Any) -> list[Any]:
    return [part for part in (model, *model.get_params().values()) if isinstance(part, FrozenEstimator)]


def row_labels(data: StudyData) -> list[int | str]:
    """The index of a DataFrame, or else positions."""
    if not isinstance(data.X, pd.DataFrame):
        return list(range(data.X.shape[0]))
    if data.X.index.dtype.kind in "iu":
        return list(data.X.index.tolist())
    return list(map(str, data.X.index))


def target_names(y: Any, data: StudyData) -> list[str]:
    """Those of a Series or a DataFrame; else "y", or "y0", "y1" and so on."""
    if hasattr(y, "columns"):
        return list(map(str, y.columns))
    if data.target.y.ndim == 2:
        return [f"y{output}" for output in range(data.target.y.shape[1])]
    name = getattr(y, "name", None)
    return ["y" if name in (None, "") else str(name)]


def predicts_one_value(scoring: Scoring) -> bool:
    return scoring.method == "predict" and scoring.width == 1


def data_of(
    models: Mapping[str, Any],
    X: Any,
    y: Any,
    groups: Any,
    scoring: Any,
    sample_weight: Any,
    fit_params: Mapping[str, Mapping[str, Any]] | None,
) -> StudyData:
    """Without `scoring` it is accuracy or R², since the models' searches may each go by another."""
    first = next(iter(models.values()))
    data = StudyData(first, X, y, groups, scoring, sample_weight)
    if scoring is None and data.scoring is not None:
        data.scoring = usual_scoring(first, data.target.y)
    for name, arguments in (fit_params or {}).items():
        if str(name) not in models or not isinstance(arguments, Mapping):
            raise ValueError(
                f"fit_params must map the names of models ({', '.join(models)}) to the arguments of their "
                f"fits, but it has {name!r}."
            )
        data.fit_params_by_model[str(name)] = arguments
    return data
