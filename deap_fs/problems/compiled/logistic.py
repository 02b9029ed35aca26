"""Sets up the kernels of `LogisticRegression` on dense input."""

from typing import Any, ClassVar

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.logistic import dual, primal
from deap_fs.kernels.logistic.panel import Scaling
from deap_fs.problems.compiled.adjustable import Adjustable, Settable, each
from deap_fs.problems.compiled.layout import FoldLayout, shares
from deap_fs.problems.compiled.logistic_objective import WELL_SCALED, inverse_penalty, objective
from deap_fs.problems.compiled.preprocessing import Preprocessed, is_positive
from deap_fs.problems.task import Task

#: The passes over the training rows that a fit usually takes.
_PASSES = 30
#: With a greater sum of squares, the products of the rows lose the small columns' digits to the large ones.
_MOST_SQUARES = 1e10


class Predictor(Adjustable):
    takes_weights = True
    tolerance = 2e-3
    settable: ClassVar[Settable] = {"C": is_positive}
    per_mask = ("C",)

    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        self.C = inverse_penalty(model)
        if np.isinf(self.C):  # without a penalty, C has no effect
            self.ignored = ("C",)
        layout = FoldLayout(data, task.folds)
        means, variances = data.moments
        mean_squares = (variances + (means - data.shifts) ** 2) * data.scales**2
        is_well_scaled = bool(mean_squares.max() <= WELL_SCALED)
        self._model = objective(model, task, data.weights, layout.order, is_well_scaled)
        self._design = layout.design(data.scales)
        self._scaling = Scaling(data.shifts - layout.origin, data.scales)
        self._scores = int(self._model.classes.max()) - 1
        self._widest_primal = _widest_primal(len(data.X), self._scores)
        self._squares = len(data.X) * mean_squares.max(axis=0)

    def __call__(self, masks: Array, out: Array) -> None:
        design = self._design
        sizes = np.count_nonzero(masks, axis=1)
        is_wide = sizes > self._widest_primal
        is_wide[is_wide] = np.einsum("mj,j->m", masks[is_wide], self._squares) <= _MOST_SQUARES
        costs = each(self.C, masks)
        work = _PASSES * self._scores * design.trains.size
        for kernels, members in ((primal, np.flatnonzero(~is_wide)), (dual, np.flatnonzero(is_wide))):
            if not len(members):
                continue
            widest = int(sizes[members].max())
            room = kernels.make_room(design, self._model, widest)
            for share in shares(len(members), work * widest):
                rows = members[share]
                own = out[rows]
                kernels.predict(masks[rows], costs[rows], design, self._scaling, self._model, *room, own)
                out[rows] = own


def _widest_primal(rows: int, scores: int) -> float:
    """From this many columns on, the Gram matrix and the passes over it cost less than passes over X."""
    pass_cost = _PASSES * scores * rows / 5
    saving = 2 * pass_cost + _PASSES * scores * 12 - rows**2 / 16
    if saving <= 0:
        return np.inf
    return max(rows * (pass_cost + _PASSES * scores * 24) / saving, rows / 2)
