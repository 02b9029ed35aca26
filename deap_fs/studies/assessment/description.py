"""What a methods paragraph needs to know of an assessment, as plain values."""

from collections.abc import Sequence
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from deap_fs._utils.plain import plain
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import name_of_model, searching, steps_around
from deap_fs.studies.core.fits import FitResult
from deap_fs.validation.folds import Folds

_CONSTRAINTS = (
    "min_features",
    "max_features",
    "required",
    "excluded",
    "feature_groups",
    "band_width",
    "costs",
)
#: Settings that have a key of their own, or that change no result.
_TOLD_ELSEWHERE = {*_CONSTRAINTS, "estimator", "strategy", "budget", "penalty", "cv", "scoring"}
_TOLD_ELSEWHERE |= {"random_state", "n_jobs"}


def design_of(
    data: StudyData, folds: Folds, results: Sequence[FitResult], targets: list[str], seed: int
) -> dict[str, Any]:
    search = searching(data.model)[1]
    logs: list[Any] = max((result.search_logs for result in results), key=len)
    ran = logs[0].parameters if logs else {}
    changed = _changed_settings(search)
    inner = getattr(search, "estimator", None)
    steps = [step for _, step in steps_around(data.model)[0]] + _steps_of(inner)
    if inner is None:
        predictor = search
    else:
        predictor = steps.pop()
        predictor = getattr(predictor, "regressor", None) or predictor
    return {
        "rows": data.columns.rows,
        "features": data.columns.count,
        "incomplete_features": len(data.columns.missing),
        "groups": None if data.groups is None else int(data.groups.max() + 1),
        "targets": targets,
        "is_weighted": data.target.weights is not None,
        "outer_folds": len(folds),
        "repeats": int(np.bincount(folds.rows).max()),
        "inner_folds": _fold_count(getattr(search, "cv", None)),
        "estimator": type(search).__name__,
        "estimator_settings": {name: changed[name] for name in changed if name not in _TOLD_ELSEWHERE},
        "model": name_of_model(data.model),
        "model_settings": {} if inner is None else _changed_settings(predictor),
        "preprocessing": [type(step).__name__ for step in steps if hasattr(step, "fit")],
        "layer_sizes": ran.get("layer_sizes"),
        "strategy": ran.get("strategy"),
        "population": ran.get("strategy.population_size"),
        "searches": len(logs),
        "budget": plain(search.budget) or ran.get("budget"),
        "penalty": plain(getattr(search, "penalty", None)),
        "constraints": {name: changed[name] for name in _CONSTRAINTS if changed.get(name)},
        "seed": seed,
    }


def _steps_of(model: Any) -> list[Any]:
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in _steps_of(step)]
    return [] if model is None else [model]


def _changed_settings(estimator: Any) -> dict[str, Any]:
    """Those that differ from the defaults."""
    defaults = {name: each.default for name, each in signature(type(estimator)).parameters.items()}
    settings = {name: plain(value) for name, value in estimator.get_params(deep=False).items()}
    return {name: value for name, value in settings.items() if repr(value) != repr(plain(defaults.get(name)))}


def _fold_count(cv: Any) -> int | None:
    count = getattr(cv, "n_splits", cv)
    return int(count) if isinstance(count, Integral) else None
