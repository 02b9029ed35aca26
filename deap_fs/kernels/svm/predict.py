"""Fits a support vector machine on each fold of each subset."""

import math

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import helper, inner, kernel
from deap_fs.kernels.design import select
from deap_fs.kernels.simd.tiles import index
from deap_fs.kernels.svm import points, strips
from deap_fs.kernels.svm.code_size import keep_small
from deap_fs.kernels.svm.interior import Interior
from deap_fs.kernels.svm.machine import (
    NO_LIMIT,
    Fit,
    Machine,
    Scratch,
)
from deap_fs.kernels.svm.points import RBF, Features, Function
from deap_fs.kernels.svm.smo import Rules
from deap_fs.kernels.svm.training import train
from deap_fs.kernels.svm.voting import answer

#: A call returns after about so many operations, so that Python can be interrupted.
_WORK_PER_CALL = 1e9
#: The error of a residual in single precision, for each unit of a coefficient and of a coordinate.
_SINGLE_ERROR = 5e-7
#: Points that are closer together than this have kernel values too near 1 for single precision.
_LEAST_REACH = 0.03


@kernel
def predict(
    masks: Array,
    costs: Array,
    gammas: Array,
    epsilons: Array,
    first: int,
    features: Features,
    shared: Machine,
    scratch: Scratch,
    shortcut: Interior | None,
    out: Array,
) -> int:
    """Do the fits from number `first` on, for a while, and return the number of the next.

    Each mask has its own C in `costs`, its own number for the rule of gamma, and its own epsilon.
    """
    keep_small()
    folds = len(shared.trains)
    number = first
    work = 0.0
    while number < len(masks) * folds and work < _WORK_PER_CALL:
        member, fold = divmod(number, folds)
        machine = _with_epsilon(shared, epsilons[member])
        selected = scratch.chosen[: select(masks, member, scratch.chosen)]
        function = _function(features, machine, selected, fold, costs[member], gammas[member])
        _list_rows(machine, fold, scratch.fit)
        work += train(features, machine, selected, fold, function, costs[member], scratch, shortcut)
        number += 1
        if math.isnan(work) or not answer(features, machine, selected, fold, function, scratch, out[member]):
            out[member, 0, 0] = np.nan
            return (member + 1) * folds
    return number


@helper  # the arrays that it returns must be counted
def _with_epsilon(machine: Machine, epsilon: float) -> Machine:
    return Machine(machine.answer, Rules(epsilon, *machine.rules[1:]), *machine[2:])


@inner
def _function(
    features: Features, machine: Machine, selected: Array, fold: int, cost: float, number: float
) -> Function:
    gamma = points.gamma_of(features, selected, fold, number)
    reach = 0.0
    for feature in selected:
        reach = max(reach, features.reaches[feature] * features.scales[fold, feature])
    reach *= math.sqrt(gamma)
    error = _SINGLE_ERROR * max(cost * machine.heaviest, 1.0) * (10 + reach)
    is_single = features.kind == RBF and reach > _LEAST_REACH and error < machine.rules.tol
    # A fit that is stopped early depends on every step.
    is_single &= machine.most_steps == NO_LIMIT
    size = len(selected)
    has_strips = size >= strips.LEAST_FEATURES and not is_single
    return Function(features.kind, features.degree, gamma, features.coef0, size, is_single, has_strips)


@inner
def _list_rows(machine: Machine, fold: int, fit: Fit) -> None:
    """The solver begins with the last row of a class, so that one stands where scikit-learn has it."""
    count = 0
    fit.starts[0] = 0
    for label in range(len(fit.starts) - 1):
        last = machine.lasts[fold, label]
        for row in machine.by_class[machine.class_starts[label] : machine.class_starts[label + 1]]:
            fit.rows[count] = row
            count += machine.trains[fold, row] and index(row) != last
        if last >= 0:
            fit.rows[count] = last
            count += 1
        fit.starts[label + 1] = count
