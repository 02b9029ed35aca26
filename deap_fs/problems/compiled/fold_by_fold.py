"""Runs any kernel on folds that each have a table of their own."""

from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array


class FoldByFold:
    """A predictor that is made of one for each fold. `sizes` are the folds' numbers of test rows."""

    def __init__(self, predictors: list[Any], sizes: Array) -> None:
        self._predictors = predictors
        self._sizes = sizes
        self.variants = getattr(predictors[0], "variants", 1)

    def with_settings(self, **values: Any) -> "FoldByFold":
        return FoldByFold([predictor.with_settings(**values) for predictor in self._predictors], self._sizes)

    def __call__(self, masks: Array, out: Array) -> None:
        parts = [np.zeros((len(out), size, out.shape[2])) for size in self._sizes]
        for predictor, part in zip(self._predictors, parts, strict=True):
            predictor(masks, part)
        np.concatenate(parts, axis=1, out=out)
        # The first cell carries the verdict of any fold. NaN wins, since it leaves the mask to scikit-learn.
        verdicts = np.min([part[:, 0, 0] for part in parts], axis=0)
        np.copyto(out[:, 0, 0], verdicts, where=~np.isfinite(verdicts))
