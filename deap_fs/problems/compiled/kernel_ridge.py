"""Sets up the kernel of `KernelRidge`."""

from typing import Any, ClassVar, Self

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.svm import ridge
from deap_fs.problems.compiled.adjustable import Adjustable, Settable, each
from deap_fs.problems.compiled.kernel_features import (
    KERNEL_SETTINGS,
    KINDS,
    features_of,
    gamma_number,
    is_degree,
    is_offset,
    with_kernel_settings,
)
from deap_fs.problems.compiled.layout import FoldLayout, leaves_one_out, shares, widest
from deap_fs.problems.compiled.preprocessing import NotCompiled, Preprocessed, is_positive, is_size, require
from deap_fs.problems.task import Task

#: A larger system takes nearly all of scikit-learn's time too, and LAPACK solves it sooner.
_MOST_UNKNOWNS = 1500
#: One system in place of one for each row is worth more, but its memory grows with the square of the rows.
_MOST_UNKNOWNS_LEFT_OUT = 5000
#: Likewise BLAS is quicker at a kernel matrix of many features and so many multiplications.
_WIDE = 400
_LARGE_PRODUCT = 50_000_000


class Predictor(Adjustable):
    takes_weights = True
    takes_scaled_targets = True
    settable: ClassVar[Settable] = KERNEL_SETTINGS | {"alpha": is_positive}
    per_mask = ("alpha", "gamma")

    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        require(
            model,
            alpha=is_positive,
            kernel=tuple(KINDS),
            gamma=is_size,
            degree=is_degree,
            coef0=is_offset,
            kernel_params=lambda value: isinstance(value, dict),  # only a callable kernel reads them
        )
        y = task.target.values
        assert y is not None
        weights = np.ones(len(y)) if data.weights is None else data.weights
        targets = y[None] if data.targets is None else data.targets
        layout = FoldLayout(data, task.folds)
        design = layout.design(data.scales)
        is_same_fit = not (data.is_scaled or data.has_missing) and data.targets is None and weights.all()
        is_one_fit = bool(is_same_fit and leaves_one_out(design))
        self._most_unknowns = _MOST_UNKNOWNS_LEFT_OUT if is_one_fit else _MOST_UNKNOWNS
        self._rows = int(data.trains.sum(axis=1).max())
        self._is_linear = model.kernel == "linear"
        if not self._is_linear and self._rows > self._most_unknowns:
            raise NotCompiled(f"KernelRidge trains on more than {self._most_unknowns:,} rows")

        self._features = features_of(model, data, task, layout, design)
        self.alpha = model.alpha
        self.gamma = gamma_number(model)
        self._ridge = ridge.Ridge(
            is_one_fit,
            weights[layout.order],
            np.ascontiguousarray(targets[:, layout.order], dtype=float),
            np.ones_like(design.trains[:1]) if is_one_fit else design.trains,
            design.tests,
            design.starts,
        )

    def with_settings(self, **values: Any) -> Self:
        predictor = super().with_settings(**values)
        predictor._features = with_kernel_settings(self._features, values)
        return predictor

    def __call__(self, masks: Array, out: Array) -> None:
        self.predict(masks, each(self.alpha, masks), each(self.gamma, masks), out)

    def predict(self, masks: Array, alphas: Array, gammas: Array, out: Array) -> None:
        """Each mask has its own alpha, and its own gamma, or factor of gamma if the model has none."""
        is_suited = self._suits(masks.sum(axis=1))
        if not is_suited.all():
            answers = out[is_suited]
            self.predict(masks[is_suited], alphas[is_suited], gammas[is_suited], answers)
            out[:, 0, 0] = np.nan
            out[is_suited] = answers
            return
        size = widest(masks)
        unknowns = min(size, self._rows) if self._is_linear else self._rows
        scratch = ridge.make_scratch(self._features, self._ridge, size, self._rows + 1)
        work = len(self._ridge.trains) * self._rows * unknowns * (unknowns + size)
        for run in shares(len(masks), work):
            ridge.predict(
                masks[run], alphas[run], gammas[run], self._features, self._ridge, scratch, out[run]
            )

    def _suits(self, sizes: Array) -> Array:
        """Which sizes of subset the kernel fits sooner than scikit-learn."""
        is_primal = self._is_linear & (sizes < self._rows)
        unknowns = np.where(is_primal, sizes, self._rows)
        is_product_large = (sizes > _WIDE) & (sizes * self._rows**2 > _LARGE_PRODUCT)
        is_product_large &= ~is_primal & (not self._ridge.leaves_one_out)
        return np.asarray((unknowns <= self._most_unknowns) & ~is_product_large)
