"""Reproduces `TiedNeighborsClassifier` and `TiedNeighborsRegressor`, with the plain models' searches."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsRegressor

from deap_fs._utils.arrays import Array
from deap_fs._utils.class_factors import class_factors
from deap_fs.kernels.knn import tree, vote
from deap_fs.models.tied_neighbors import TIE_FACTOR, weighted_votes
from deap_fs.problems.compiled import knn
from deap_fs.problems.compiled.classes import class_counts
from deap_fs.problems.compiled.preprocessing import Preprocessed
from deap_fs.problems.task import Task


class Predictor(knn.Predictor):
    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        super().__init__(KNeighborsRegressor(model.n_neighbors), data, task)  # only its settings are read
        self._model = self._model._replace(tie_factor=TIE_FACTOR)
        self._factors = None
        if getattr(model, "class_weight", None) is not None:
            classes = task.target.classes
            assert classes is not None
            factors = [class_factors(model.class_weight, classes, counts) for counts in class_counts(task)]
            #: The weight of a vote for each class, for each test row.
            self._factors = np.repeat(factors, task.folds.sizes, axis=0)
            self._model = self._model._replace(answer=vote.SHARES)

    def __call__(self, masks: Array, out: Array) -> None:
        if self._factors is None:
            super().__call__(masks, out)
            return
        shares = np.zeros((len(masks), *self._factors.shape))
        super().__call__(masks, shares)
        verdicts = shares[:, 0, 0].copy()
        with np.errstate(invalid="ignore"):
            shares = weighted_votes(shares, self._factors)
        out[:] = shares if out.shape[2] > 1 else shares.argmax(axis=2, keepdims=True)
        is_marked = ~np.isfinite(verdicts)
        out[is_marked, 0, 0] = verdicts[is_marked]

    def _by_tree(self, mask: Array, budget: float, out: Array) -> bool:
        """Equal test rows are searched for once, since each may tie with thousands of training rows."""
        model = self._model
        selected = np.flatnonzero(mask)
        best = vote.make_best(model)
        keys = pd.util.hash_pandas_object(pd.DataFrame(model.X[:, selected]), index=False).to_numpy()
        parts = np.split(out, np.cumsum(self._folds.sizes)[:-1])
        for fold, (train, test) in enumerate(self._folds):
            _, firsts, places = np.unique(keys[test], return_index=True, return_inverse=True)
            answers = np.zeros((len(firsts), out.shape[1]))
            allowed = budget * len(test) / len(firsts)
            if not tree.predict(model, selected, fold, train, test[firsts], allowed, best, None, answers):
                return False
            parts[fold][:] = answers[places]
        return True
