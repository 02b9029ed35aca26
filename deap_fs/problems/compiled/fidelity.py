"""Checks a kernel against an untested version of scikit-learn, which may have other defaults."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import numpy as np
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer

from deap_fs._utils.arrays import Array
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.versions import series_of
from deap_fs.models.one_hot import OneHotText
from deap_fs.problems import fitting
from deap_fs.problems.compiled.fit_inputs import steps_of
from deap_fs.problems.compiled.magnitudes import LARGEST
from deap_fs.problems.compiled.preprocessing import NotCompiled
from deap_fs.problems.task import Task
from deap_fs.validation.columns import Columns

#: The series of releases against which the tests hold every kernel.
TESTED_SERIES = ((1, 9),)
_LEAST_COLUMNS = 6
#: Folds are fitted until they have tested so many rows, or until there are so many of them.
_ENOUGH_ROWS = 100
_MOST_FOLDS = 30
_OTHER_SEEDS = 2


def needs_check(task: Task) -> bool:
    """Our own models have defaults that only we can change."""
    is_sklearns = type(steps_of(task.estimator)[-1]).__module__.startswith("sklearn.")
    return is_sklearns and series_of(sklearn) not in TESTED_SERIES


def probe_of(task: Task) -> Task:
    """The task with a few made-up columns in place of its own, whose ties would hide a real difference."""
    y = task.target.values
    assert y is not None
    rng = np.random.default_rng(0)
    count = max(_LEAST_COLUMNS, getattr(steps_of(task.estimator)[-1], "n_components", None) or 0)
    if task.target.classes is None:
        signal = np.outer(y[:, 0].argsort().argsort() / len(y), rng.normal(0, 2, count))
    else:
        signal = rng.normal(0, 0.5, (len(task.target.classes), count))[y]
    X = (signal + rng.normal(size=signal.shape)) * rng.uniform(0.5, 2, count)
    if sparse.issparse(task.columns.data):
        X = sparse.csr_array(X)
    estimator = task.estimator
    first = steps_of(estimator)[0]
    if type(first) in (OneHotText, ColumnTransformer):  # the probe has no text, and other columns
        name = next(name for name, part in estimator.get_params().items() if part is first)
        estimator = clone(estimator).set_params(**{name: "passthrough"})
    return replace(task, estimator=estimator, columns=Columns(X), preprocessing=None, fold_tables=None)


def check(probe: Task, predict: Callable[[Array], Array], tolerance: float, is_random: bool) -> None:
    """Raise `NotCompiled` unless `predict` answers for all the probe's columns as scikit-learn does.

    The two may differ by `tolerance` of the answers' spread. If the model `is_random`, they may also differ
    by twice as much as two of its seeds do.
    """
    mask = np.ones(probe.columns.count, dtype=bool)
    version = sklearn.__version__
    try:
        expected = _answers(probe, mask)
        others = [_answers(_reseeded(probe, seed), mask) for seed in range(_OTHER_SEEDS * is_random)]
    except Exception as error:
        raise NotCompiled(
            f"the kernel could not be checked against scikit-learn {version}: {error}"
        ) from error

    ours = _bounded(predict(mask[None])[0, : len(expected)])
    noise = max((np.abs(other - expected).mean() for other in others), default=0.0)
    if not np.abs(ours - expected).mean() <= tolerance * expected.std() + 2 * noise:
        raise NotCompiled(f"the kernel does not reproduce scikit-learn {version}")


def _answers(probe: Task, mask: Array) -> Array:
    count = min(int(np.searchsorted(probe.folds.sizes.cumsum(), _ENOUGH_ROWS)) + 1, _MOST_FOLDS)
    with without_sklearn_autolog(), warnings.catch_warnings(action="ignore"):
        fits = islice(fitting.fits_of(probe, mask), count)
        return _bounded(np.concatenate([probe.scoring.respond(*fit) for fit in fits]).astype(float))


def _bounded(answers: Array) -> Array:
    """A class that a fold lacks has a huge negative margin, beside which no difference would show."""
    return np.where(answers < -LARGEST, 0.0, answers)


def _reseeded(probe: Task, seed: int) -> Task:
    estimator = clone(probe.estimator)
    model = steps_of(estimator)[-1]
    model.set_params(random_state=np.random.RandomState([seed, 1]))
    return replace(probe, estimator=estimator)
