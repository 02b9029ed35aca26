"""Sets up the kernel of `SVC` and `SVR`."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.svm import SVC

from deap_fs._utils.arrays import Array
from deap_fs.kernels.svm import machine as svm
from deap_fs.kernels.svm.interior import make_interior
from deap_fs.kernels.svm.predict import predict
from deap_fs.kernels.svm.smo import Rules
from deap_fs.problems.compiled.adjustable import Adjustable, Settable, each
from deap_fs.problems.compiled.classes import class_weights
from deap_fs.problems.compiled.kernel_features import (
    KERNEL_SETTINGS,
    features_of,
    gamma_number,
    is_degree,
    is_offset,
    with_kernel_settings,
)
from deap_fs.problems.compiled.layout import FoldLayout, widest
from deap_fs.problems.compiled.preprocessing import (
    NotCompiled,
    Preprocessed,
    anything,
    is_count,
    is_positive,
    is_size,
    require,
)
from deap_fs.problems.task import Task


class Predictor(Adjustable):
    takes_weights = True
    takes_scaled_targets = True
    #: Two solvers that stop at `tol` may differ by a few times as much.
    tolerance = 0.01
    settable: ClassVar[Settable] = KERNEL_SETTINGS | {
        "C": is_positive,
        "epsilon": is_size,
        "tol": is_positive,
    }
    per_mask = ("C", "gamma", "epsilon")

    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        _require_reproduced(model)
        answer = _answer_of(model, task)
        layout = FoldLayout(data, task.folds)
        design = layout.design(data.scales)
        self._features = features_of(model, data, task, layout, design)
        self.C = model.C
        self.gamma = gamma_number(model)
        self.epsilon = getattr(model, "epsilon", 0.0)
        self._megabytes = float(model.cache_size)
        self._has_shortcut = model.kernel == "linear" and answer != svm.VALUE and model.max_iter < 0
        self.tolerance = max(self.tolerance, 10 * model.tol)

        y = task.target.values
        assert y is not None
        weights = np.ones(len(y)) if data.weights is None else data.weights
        if answer == svm.VALUE:
            labels = np.zeros(len(y), np.intp)
            factors = np.ones((len(task.folds), 1))
            targets = y[None] if data.targets is None else data.targets
            targets = np.ascontiguousarray(targets[:, layout.order, 0], dtype=float)
            rules = Rules(float(model.epsilon), float(model.tol), bool(model.shrinking), 2)
        else:
            labels = y
            factors = class_weights(model.class_weight, task, None)  # SVC balances counts, not weights
            targets = np.empty((0, 0))
            rules = Rules(0.0, float(model.tol), bool(model.shrinking), 1)

        classes = factors.shape[1]
        weighted = np.flatnonzero(weights[layout.order])
        own_labels = labels[layout.order][weighted]
        lasts = _last_rows(task, labels, weights, layout.order, classes)
        if not factors[lasts >= 0].all():
            raise NotCompiled("a class has the weight 0")
        self._machine = svm.Machine(
            answer,
            rules,
            svm.NO_LIMIT if model.max_iter < 0 else min(int(model.max_iter), svm.NO_LIMIT),
            weighted[own_labels.argsort(kind="stable")].astype(np.uint64),
            np.concatenate([[0], np.bincount(own_labels, minlength=classes).cumsum()]),
            lasts,
            weights[layout.order],
            factors,
            float(weights.max() * factors.max()),
            targets,
            design.trains,
            design.tests,
            design.starts,
        )

    def with_settings(self, **values: Any) -> Self:
        predictor = super().with_settings(**values)
        predictor._features = with_kernel_settings(self._features, values)
        if "tol" in values:
            rules = self._machine.rules._replace(tol=float(values["tol"]))
            predictor._machine = self._machine._replace(rules=rules)
        return predictor

    def __call__(self, masks: Array, out: Array) -> None:
        settings = each(self.C, masks), each(self.gamma, masks), each(self.epsilon, masks)
        machine = self._machine
        scratch = svm.make_scratch(machine, masks.shape[1], widest(masks), self._megabytes)
        shortcut = None
        if self._has_shortcut:
            shortcut = make_interior(len(scratch.fit.rows), widest(masks), len(scratch.fit.intercepts))
        done = 0
        while done < len(masks) * len(machine.trains):
            done = predict(masks, *settings, done, self._features, machine, scratch, shortcut, out)


def _require_reproduced(model: Any) -> None:
    require(
        model,
        C=is_positive,
        kernel=("linear", "poly"),
        gamma=lambda value: is_size(value) or (isinstance(value, str) and value == "auto"),
        degree=is_degree,
        coef0=is_offset,
        tol=is_positive,
        epsilon=is_size,
        max_iter=is_count,
        shrinking=_is_flag,
        cache_size=is_positive,
        probability=_is_flag,
        break_ties=_is_flag,
        decision_function_shape=("ovo",),
        class_weight=anything,
        random_state=_is_seed,
    )


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_seed(value: Any) -> bool:
    """The seed matters only for probabilities."""
    return isinstance(value, np.random.RandomState) or (
        isinstance(value, Integral) and 0 <= int(value) < 2**32
    )


def _answer_of(model: Any, task: Task) -> int:
    method = task.scoring.method
    classes = task.target.classes
    if type(model) is not SVC:
        if task.scoring.width > 1:
            raise NotCompiled("SVR takes one output")
        return svm.VALUE
    assert classes is not None
    is_by_pair = model.decision_function_shape == "ovo"
    if method == "predict" and not model.break_ties:
        return svm.VOTE
    if method == "predict" and not is_by_pair:
        return svm.BROKEN_TIE
    if method == "decision_function" and len(classes) == 2:
        return svm.MARGIN
    if method == "decision_function" and not is_by_pair:
        return svm.STANDINGS
    raise NotCompiled(f"no kernel reproduces the {method} of this SVC")


def _last_rows(task: Task, labels: Array, weights: Array, order: Array, classes: int) -> Array:
    """The place in `order` of each fold's last training row of each class, or -1 if it has none."""
    places = np.argsort(order)
    lasts = np.full((len(task.folds), classes), -1, np.intp)
    for own, train in zip(lasts, task.folds.trains, strict=True):
        rows = train[weights[train] > 0][::-1]
        present, firsts = np.unique(labels[rows], return_index=True)
        own[present] = places[rows[firsts]]
        if (own[labels[train]] < 0).any():
            raise NotCompiled("all of a fold's training rows of a class have the weight 0")
    return lasts
