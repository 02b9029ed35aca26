"""Reproduces `KNeighborsClassifier` and `KNeighborsRegressor`, by comparing all pairs or with a tree."""

from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.knn import pick, tree, vote
from deap_fs.kernels.knn.predict import predict
from deap_fs.kernels.knn.screen import make_scratch
from deap_fs.problems.compiled.knn_layout import make_screen
from deap_fs.problems.compiled.preprocessing import NotCompiled, Preprocessed, anything, is_count, require
from deap_fs.problems.task import Task

_MANHATTAN = ("manhattan", "cityblock", "l1")
#: A tree is not worth building for fewer training or test rows a fold.
_TREE_TRAINS = 512
_TREE_TESTS = 64


class Predictor:
    def __init__(self, model: Any, data: Preprocessed, task: Task) -> None:
        require(
            model,
            n_neighbors=is_count,
            weights=("distance",),
            metric=("euclidean", "l2", *_MANHATTAN),
            p=(1,),
            algorithm=("brute", "kd_tree", "ball_tree"),
            leaf_size=anything,
            n_jobs=anything,
        )
        folds = task.folds
        target = task.target
        fewest = min(map(len, folds.trains))
        if fewest < model.n_neighbors:
            raise ValueError(
                f"n_neighbors={model.n_neighbors}, but a fold has only {fewest} sample(s) to train on."
            )
        if len(data.X) > pick.MOST_ROWS:
            raise NotCompiled(f"X has more than {pick.MOST_ROWS} rows")

        manhattan = model.metric in _MANHATTAN or (model.metric == "minkowski" and model.p == 1)
        self._screen = make_screen(data, folds, manhattan)

        assert target.values is not None
        labels = np.empty(0, np.uint32)
        targets = np.empty((0, 0))
        if target.classes is None:
            answer = vote.MEAN
            targets = np.ascontiguousarray(target.values)
            width = target.values.shape[1]
        else:
            answer = vote.LABEL if task.scoring.method == "predict" else vote.SHARES
            labels = target.values.astype(np.uint32)
            width = len(target.classes)
        settings = int(model.n_neighbors), bool(manhattan), model.weights == "distance", answer
        self._model = vote.Neighbours(*settings, data.X, data.scales, data.fills, labels, targets, width)
        self._folds = folds
        self._trains = sum(map(len, folds.trains)) / len(folds)
        self._tests = float(folds.sizes.mean())
        # About this fraction of the columns has to be read in order to settle a near-tie.
        self._busy_share = min(1.0, 2 * np.bitwise_count(self._screen.unusual).sum() / data.X.size)

    def __call__(self, masks: Array, out: Array) -> None:
        if self._trains < _TREE_TRAINS or self._tests < _TREE_TESTS:
            self._by_screen(masks, np.full(len(masks), np.inf), out)
            return
        # Which search is quicker depends on the ties and the true dimension of the subset. Both find the same
        # neighbours, so they take turns under a growing budget of nanoseconds a query, estimated from counts.
        widths = masks.sum(axis=1)
        budgets = 2 * tree.building_cost(self._trains, widths) / self._tests
        for m in np.flatnonzero(~self._by_screen(masks, budgets, out)):
            one = slice(m, m + 1)
            budget = max(budgets[m], self._screening_cost(widths[m]))
            while not self._by_tree(masks[m], budget, out[m]):
                budget *= 4
                if self._by_screen(masks[one], np.array([budget]), out[one])[0]:
                    break

    def _screening_cost(self, widths: Any) -> Any:
        """The cost of comparing all pairs, and of picking from the shortlist. Near-ties come on top."""
        rows = self._trains
        k = self._model.k
        return (rows * (widths + 3) + min(rows, 24 * k) * k) / 120

    def _by_screen(self, masks: Array, budgets: Array, out: Array) -> Array:
        model = self._model
        widths = np.count_nonzero(masks, axis=1)
        settling: Any = 4
        if not self._screen.exact:
            settling = 4 + masks.shape[1] / 64 + self._busy_share * widths
        allowances = (budgets - self._screening_cost(widths)) / settling
        scratch = make_scratch(self._screen, widths[allowances > 0].max(initial=0), model.k)
        return predict(masks, allowances, model, self._screen, scratch, vote.make_best(model), out)

    def _by_tree(self, mask: Array, budget: float, out: Array) -> bool:
        selected = np.flatnonzero(mask)
        best = vote.make_best(self._model)
        parts = np.split(out, np.cumsum(self._folds.sizes)[:-1])
        return all(
            tree.predict(self._model, selected, fold, train, test, budget, best, parts[fold])
            for fold, (train, test) in enumerate(self._folds)
        )
