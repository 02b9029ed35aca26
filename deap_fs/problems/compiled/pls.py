"""Sets up the kernel of `PLSRegression` and `TunedPLSRegression`."""

from copy import copy
from typing import Any, ClassVar, Self

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.linear import pls
from deap_fs.kernels.simd.tiles import WIDTH
from deap_fs.models import tuned_pls
from deap_fs.problems.compiled.adjustable import Adjustable, Settable, each
from deap_fs.problems.compiled.layout import FoldLayout, widest
from deap_fs.problems.compiled.moments import moments
from deap_fs.problems.compiled.preprocessing import (
    EITHER,
    NotCompiled,
    Preprocessed,
    anything,
    is_count,
    is_size,
    require,
    require_room,
)
from deap_fs.problems.task import Task

#: scikit-learn drops an unscaled target once what is left of it is below 2e-15, whatever its unit.
_LEAST_SPREAD = 1e-12


class Predictor(Adjustable):
    takes_scaled_targets = True
    ignores_target_scale = True
    settable: ClassVar[Settable] = {"n_components": is_count}
    per_mask = ("n_components",)
    _has_too_few_rows: Array | None = None

    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        fewest = min(map(len, task.folds.trains))
        if fewest < 2:
            raise NotCompiled("a fold has only one row to train on")
        is_tuned = type(model) is tuned_pls.TunedPLSRegression
        if is_tuned:
            require(model, max_components=is_count, n_components=is_count, cv=anything, scale=EITHER)
            components = min(model.n_components or model.max_components, *data.X.shape)
            self.variants = 1 if model.n_components else components
            strict = False
            self._most_components = min(data.X.shape)
            iteration = (tuned_pls.TOLERANCE, tuned_pls.ITERATIONS)
        else:
            require(model, n_components=is_count, scale=EITHER, max_iter=is_count, tol=is_size, copy=EITHER)
            if fewest < model.n_components:
                raise ValueError(
                    f"n_components={model.n_components}, but a fold has only {fewest} sample(s) to train on."
                )
            components = model.n_components
            self.variants = 1
            strict = True
            self._most_components = fewest
            iteration = (float(model.tol), int(model.max_iter))

        self._counts: Any = components
        layout = FoldLayout(data, task.folds)
        targets = task.target.values
        assert targets is not None
        if data.targets is not None and (is_tuned or not (model.scale or targets.shape[1] == 1)):
            raise NotCompiled("no kernel reproduces this PLS on a transformed target")
        require_room(WIDTH * targets.shape[1] ** 2, targets.size)  # the products of the outputs
        # Dividing by n or by n - 1 scales all the columns alike, which changes no prediction.
        scales = data.scales
        if model.scale:
            scales = 1 / _spreads(layout.variances)
        self._design = layout.design(scales)
        means, variances = moments(targets, data.trains)
        if strict and not model.scale and ((variances > 0) & (variances < _LEAST_SPREAD**2)).any():
            raise NotCompiled("PLSRegression(scale=False) takes so small a target for rounding error")
        self._model = pls.Model(
            int(components),
            strict,
            tuned_pls.RANK_TOLERANCE,
            *iteration,
            np.ascontiguousarray(targets[layout.order]),
            means,
            _spreads(variances * model.scale),
        )

    def with_settings(self, **values: Any) -> Self:
        counts = np.asarray(values["n_components"], dtype=np.intp)
        predictor = copy(self)
        predictor._counts = np.minimum(counts, self._most_components)
        predictor._model = self._model._replace(components=int(predictor._counts.max()))
        if self._model.strict:
            predictor._has_too_few_rows = counts > self._most_components
        return predictor

    def __call__(self, masks: Array, out: Array) -> None:
        scratch = pls.make_scratch(self._design, self._model, widest(masks))
        by_mask = out.reshape(-1, self.variants, *out.shape[1:])
        pls.predict(masks, each(self._counts, masks, np.intp), self._design, self._model, scratch, by_mask)
        if self._has_too_few_rows is not None:
            by_mask[self._has_too_few_rows, 0, 0, 0] = -np.inf


def _spreads(variances: Array) -> Array:
    return np.sqrt(np.where(variances > 0, variances, 1.0))
