"""Scores subsets by fitting the estimator itself on each fold: the backend for anything."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.blas import one_openmp_thread
from deap_fs._utils.frames import take_rows
from deap_fs._utils.workers import Workers
from deap_fs.models.tuned_pls import RANK_TOLERANCE, best_count
from deap_fs.problems import tuning
from deap_fs.problems.narrowing.model import refers_to_columns
from deap_fs.problems.narrowing.rules import VALIDATION_SETS
from deap_fs.problems.task import Task, take_params
from deap_fs.validation.routing import fit_model
from deap_fs.validation.scorers import final_step

_MOST_ROWS_OF_ONE_THREAD = 10_000


def _parts_of(estimator: Any) -> list[Any]:
    return [part for part in (estimator, *estimator.get_params().values()) if hasattr(part, "fit")]


def may_hold_users_code(estimator: Any) -> bool:
    return any(
        isinstance(part, FunctionTransformer)
        or not type(part).__module__.startswith(("sklearn.", "deap_fs."))
        for part in _parts_of(estimator)
    )


def may_read_names(estimator: Any, fit_params: dict[str, Any] | None = None) -> bool:
    """Whether some part of `estimator` may tell a DataFrame from an array."""
    return refers_to_columns(estimator, fit_params) or any(
        isinstance(part, FunctionTransformer)
        or not type(part).__module__.startswith(("sklearn.", "deap_fs.models"))
        for part in _parts_of(estimator)
    )


def cross_validate(task: Task, mask: Array) -> float:
    """The score of one subset. Whatever the estimator or the scorer raises goes on up."""
    if tuning.is_tuned(task.estimator):
        return float(np.fmax.reduce(_scores_by_count(task, mask)))
    return task.scoring.of_responses(responses_of(task, mask))


def final_model(task: Task, mask: Array) -> Any:
    """The estimator that earned a subset's score, fitted on all rows. A tuned PLS keeps its components."""
    estimator, fit_params = task.narrowing(mask)
    if tuning.is_tuned(estimator):
        estimator = tuning.with_components(estimator, best_count(_scores_by_count(task, mask)))
    return fit_model(clone(estimator), task.columns.take(mask), task.target.y, fit_params)


def _scores_by_count(task: Task, mask: Array) -> Array:
    fullest = replace(task, estimator=tuning.with_components(task.estimator))
    return tuning.scores_by_count(task.scoring, fits_of(fullest, mask))


def responses_of(task: Task, mask: Array) -> list[Array]:
    return [task.scoring.respond(*fit) for fit in fits_of(task, mask)]


def fits_of(task: Task, mask: Array) -> Iterator[tuple[Any, Data, Array]]:
    """Each fold's fitted model, test data and test rows."""
    X = task.columns.take(mask)
    estimator, fit_params = task.narrowing(mask)
    for fold, (train, test) in enumerate(task.folds):
        if task.fold_tables is not None:
            X = task.fold_tables[fold].take(mask)
        rows = take_rows(X, train)
        model = deepcopy(estimator)
        fit_model(model, rows, task.target.y[train], take_params(fit_params, train, task.columns.rows))
        last = final_step(model)
        if isinstance(last, PLSRegression):
            _refuse_noise_components(last)
        yield model, take_rows(X, test), test


def _refuse_noise_components(pls: Any) -> None:
    """Past the rank of its input, PLS silently fits rounding error with enormous coefficients."""
    lengths = np.linalg.norm(pls.x_scores_, axis=0)
    if ((lengths > 0) & (lengths < RANK_TOLERANCE * lengths[0])).any():
        raise ValueError(f"The subset's rank is below n_components={pls.n_components}.")


def _threads_for(task: Task) -> AbstractContextManager[None]:
    """On a short table, the threads of a boosted model spend their time waiting for each other."""
    is_boosted = any(
        type(part).__name__.startswith("HistGradientBoosting") for part in _parts_of(task.estimator)
    )
    if is_boosted and len(task.folds.rows) <= _MOST_ROWS_OF_ONE_THREAD:
        return one_openmp_thread()
    return nullcontext()


def score_each(task: Task, masks: Array, count_done: Callable[[int], None] | None = None) -> Array:
    """The score of each subset, with NaN for a failure."""
    scores = np.full(len(masks), np.nan)
    # The columns were checked once, but a pipeline's steps can make new NaN.
    finite = not len(task.columns.missing) and not any("__" in name for name in task.estimator.get_params())
    finite = finite and task.fold_tables is None
    validated = False
    with without_sklearn_autolog(), _threads_for(task):
        for row, mask in enumerate(masks):
            with (
                suppress(Exception),
                config_context(skip_parameter_validation=validated, assume_finite=finite),
            ):
                scores[row] = cross_validate(task, mask)
                validated = True
            if count_done:
                count_done(1)
    return scores


def score_in_workers(
    workers: Workers, score: Callable[..., Array], masks: Array, count_done: Callable[[int], None]
) -> Array:
    """Spread `score`, which is like `score_each`, over `workers`. They hold its first argument."""
    if not workers.are_elsewhere:
        return score(workers.shared, masks, count_done)
    count = 1
    if workers.count > 1:
        count = min(2 * workers.count, len(masks))
    scores = np.full(len(masks), np.nan)
    for share, values in workers.each(score, [masks[share::count] for share in range(count)]):
        if isinstance(values, Exception):
            raise values
        scores[share::count] = values
        count_done(len(values))
    return scores


def check_columns_follow(task: Task) -> None:
    """Refuse a setting or a fit argument that cannot follow its columns into the subsets."""
    task.narrowing.check()
    for key in task.fit_params:
        if task.preprocessing is not None and key.rpartition("__")[2] in VALIDATION_SETS:
            raise ValueError(
                f"{key} would not go through `preprocessing`. Preprocess X and {key} before the search."
            )


def check_input_suits(task: Task, usable: Array) -> None:
    """Refuse missing values, text or sparse input that the estimator cannot take.

    Only a fit can tell, since a pipeline's tags do not.
    """
    if get_tags(task.estimator).input_tags.pairwise:
        raise ValueError(
            "The model takes a precomputed kernel or distances, so the columns of X are no features. "
            "Give it the features, and a kernel or metric that it computes itself."
        )
    columns = task.columns
    doubts = {}
    missing = columns.missing[usable[columns.missing]]
    if len(missing):
        doubts["nan"] = (
            f"X contains NaN, in {columns.listed(missing)}. Put an imputer in a pipeline before the model"
        )
    text = np.flatnonzero(columns.is_text & usable)
    if len(text):
        doubts["convert"] = (
            f"X has text, in {columns.listed(text)}. Put an encoder in a pipeline before the model"
        )
    if sparse.issparse(columns.data):
        doubts["sparse"] = "X is sparse. Pass X.toarray(), or a model that takes sparse input"
    if not doubts:
        return
    try:
        with without_sklearn_autolog(), np.errstate(all="ignore"):  # the fit's numbers are not used
            estimator, fit_params = task.narrowing(usable)
            fit_model(deepcopy(estimator), columns.take(usable), task.target.y, fit_params)
    except (TypeError, ValueError) as error:
        if not sparse.issparse(columns.numbers):  # an overflow makes NaN too, which no imputer would cure
            limits.check_magnitudes("X", columns.numbers[:, usable])
        reason = str(error).partition("\n")[0]
        for word, advice in doubts.items():
            if word in reason.lower():
                raise ValueError(f"{advice}. The estimator says: {reason}") from error
