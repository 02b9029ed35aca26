"""What a `LogisticRegression` minimises on each fold, and when it stops."""

from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.logistic.model import Model
from deap_fs.problems.compiled.classes import class_counts, class_masses, class_weights
from deap_fs.problems.compiled.linear_targets import answer_of
from deap_fs.problems.compiled.preprocessing import (
    EITHER,
    NotCompiled,
    anything,
    is_count,
    is_positive,
    is_size,
    require,
)
from deap_fs.problems.task import Task

#: No column of a well-scaled table has a greater mean square.
WELL_SCALED = 100.0
#: Two other solvers take Newton steps, and end much nearer to the minimum than `tol` demands. So do we.
_TIGHTENING = 0.01
_MOST_ITERATIONS = 1000
#: With these settings they converge, and end near enough to the minimum.
_LEAST_NEWTON_STEPS = 50
_LOOSEST_TOLERANCE = 1e-4


def inverse_penalty(model: Any) -> float:
    """C, which is infinite without a penalty. Raises `NotCompiled` for settings that no kernel has."""
    require(
        model,
        penalty=("l2", None),
        C=lambda C: is_positive(C) or (isinstance(C, float) and np.isposinf(C)),
        l1_ratio=(0, None),
        tol=is_size,
        fit_intercept=EITHER,
        intercept_scaling=is_positive,
        class_weight=anything,
        random_state=anything,
        solver=("newton-cholesky", "liblinear"),
        max_iter=is_count,
        warm_start=EITHER,
        n_jobs=anything,
    )
    if getattr(model, "penalty", "l2") is None:
        return np.inf
    return float(model.C)


def objective(model: Any, task: Task, weights: Array | None, order: Array, is_well_scaled: bool) -> Model:
    """The kernels' model, for rows in this `order`."""
    labels = task.target.values
    assert labels is not None
    counts = class_counts(task)
    classes = np.count_nonzero(counts, axis=1)
    if task.scoring.method == "decision_function" and classes.min() == 2 < counts.shape[1]:
        raise NotCompiled("a fold trains on only two of the classes")
    factors = class_weights(model.class_weight, task, weights)
    is_weighted = weights is not None or model.class_weight is not None
    if weights is None:
        weights = np.ones(len(labels))
    masses = factors * class_masses(task, weights)
    if np.count_nonzero(masses, axis=1).min() < 2:
        raise NotCompiled("only one class of a fold has any weight")

    plain = Model(
        answer=answer_of(task),
        intercept=float(model.fit_intercept),
        penalises_intercept=False,
        tolerance=float(model.tol),
        reductions=np.zeros(len(counts)),
        iterations=int(model.max_iter),
        must_converge=False,
        is_weighted=is_weighted,
        labels=labels[order].astype(np.uint64),
        weights=weights[order],
        class_weights=factors,
        masses=masses.sum(axis=1),
        codes=np.where(counts > 0, (counts > 0).cumsum(axis=1) - 1, -1),
        classes=classes,
    )
    if model.solver == "lbfgs":
        return plain
    if not is_well_scaled:
        raise NotCompiled(f"no kernel reproduces solver={model.solver!r} on columns that are not scaled")
    return _for_newton_solver(model, plain, counts)


def _for_newton_solver(model: Any, plain: Model, counts: Array) -> Model:
    is_loose = model.max_iter < _LEAST_NEWTON_STEPS or model.tol > _LOOSEST_TOLERANCE
    if is_loose or np.isinf(inverse_penalty(model)):
        raise NotCompiled(f"with these settings, solver={model.solver!r} may stop far from the minimum")
    tight = plain._replace(
        tolerance=_TIGHTENING * plain.tolerance, iterations=_MOST_ITERATIONS, must_converge=True
    )
    if model.solver != "liblinear":
        return tight
    if counts.shape[1] > 2:
        raise NotCompiled("solver='liblinear' takes only two classes")
    return tight._replace(
        intercept=plain.intercept * float(model.intercept_scaling),
        penalises_intercept=True,
        reductions=model.tol * counts.min(axis=1) / counts.sum(axis=1),
    )
