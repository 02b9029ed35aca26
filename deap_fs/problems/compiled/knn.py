"""Reproduces `KNeighborsClassifier` and `KNeighborsRegressor`, by comparing all pairs or with a tree."""

from copy import copy
from typing import Any, ClassVar, Self

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.knn import large, pick, tree, vote
from deap_fs.kernels.knn.pool import make_pool
from deap_fs.kernels.knn.predict import predict
from deap_fs.kernels.knn.screen import Scratch, Screen, make_scratch
from deap_fs.problems.compiled.adjustable import Adjustable, Settable, each
from deap_fs.problems.compiled.dense_table import Queries
from deap_fs.problems.compiled.knn_clusters import FarClusters, Part
from deap_fs.problems.compiled.knn_layout import Frame, frame_of, make_screen
from deap_fs.problems.compiled.preprocessing import (
    NotCompiled,
    Preprocessed,
    anything,
    is_count,
    require,
)
from deap_fs.problems.task import Task

_MANHATTAN = ("manhattan", "cityblock", "l1")
#: A tree is not worth building for fewer training or test rows a fold.
_TREE_TRAINS = 512
_TREE_TESTS = 64
#: Nor for more features, since its leaves grow with them.
_TREE_WIDTH = 256
#: The search for large problems is the quicker one from this many neighbours, features, or weights' terms.
_MANY_NEIGHBOURS = 24
_MANY_FEATURES = 1024
_MANY_TERMS = 512
#: In nanoseconds: near-ties must cost this much in all before it pays to look for far clusters.
_SPLITTING_COST = 1e6


class Predictor(Adjustable):
    settable: ClassVar[Settable] = {
        "n_neighbors": is_count,
        "weights": lambda value: isinstance(value, str) and value in ("uniform", "distance"),
    }
    per_mask = ("n_neighbors", "weights")
    _has_too_few_rows: Any = None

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
        self._fewest_rows = fewest
        if fewest < model.n_neighbors:
            raise ValueError(
                f"n_neighbors={model.n_neighbors}, but a fold has only {fewest} sample(s) to train on."
            )
        if len(data.X) > pick.MOST_ROWS:
            raise NotCompiled(f"X has more than {pick.MOST_ROWS} rows")

        manhattan = model.metric in _MANHATTAN or (model.metric == "minkowski" and model.p == 1)
        self._data = data
        self._queries = Queries(folds.rows, folds.sizes)
        self._frame = frame_of(data)
        self._screen = make_screen(data, self._queries, manhattan, self._frame, data.table.unusual)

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
        self._use(self._model.k, self._model.weighted)

    def _use(self, k: Any, weighted: Any) -> None:
        """Take these settings. Each is one value for all the masks, or an array with a value for each."""
        self._k = k
        self._weighted = weighted
        self._model = self._model._replace(k=int(np.max(k)), weighted=bool(np.any(weighted)))
        # Many neighbours have many near-ties, and weights need the rows in double precision anyway.
        is_worth_packing = self._model.weighted or self._model.k >= _MANY_NEIGHBOURS
        self._sharpens = bool(is_worth_packing and not self._screen.exact and self._busy_share > 0.5)
        is_many = k >= _MANY_NEIGHBOURS
        #: From this many features on, the search for large problems is used.
        self._large_width = np.where(is_many, 0, np.where(weighted, _MANY_TERMS // k, _MANY_FEATURES))[()]
        rows = self._trains
        from_many = rows / 8 + 1.5 * np.minimum(rows, 10 * k)
        self._picking_cost = np.where(is_many, from_many, np.minimum(rows, 24 * k) * k / 120)[()]

    def with_settings(self, **values: Any) -> Self:
        k = values.get("n_neighbors", self._k)
        weighted = self._weighted
        if "weights" in values:
            weighted = values["weights"] == "distance"
        predictor = copy(self)
        predictor._use(np.minimum(np.asarray(k, np.intp), self._fewest_rows), weighted)
        predictor._has_too_few_rows = k > self._fewest_rows
        return predictor

    def _for_mask(self, place: int, masks: Array) -> Self:
        """A predictor with the settings of one of the masks."""
        if not np.ndim(self._k) and not np.ndim(self._weighted):
            return self
        predictor = copy(self)
        predictor._use(each(self._k, masks, np.intp)[place], each(self._weighted, masks, bool)[place])
        return predictor

    def __call__(self, masks: Array, out: Array) -> None:
        # Which search is quickest depends on the ties and the true dimension of the subset. All find the same
        # neighbours, so they take turns under a growing budget of nanoseconds a query, estimated from counts.
        widths = np.count_nonzero(masks, axis=1)
        budgets = 1.5 * self._screening_cost(widths) + _SPLITTING_COST / len(self._queries.rows)
        may_use_tree = np.zeros(len(masks), bool)
        first_budgets = budgets
        if self._trains >= _TREE_TRAINS and self._tests >= _TREE_TESTS:
            may_use_tree = widths <= _TREE_WIDTH
            building_costs = tree.building_cost(self._trains, widths) / self._tests
            first_budgets = np.where(may_use_tree, 2 * building_costs, budgets)
        for m in np.flatnonzero(~self._by_screen(masks, widths, first_budgets, out)):
            own = self._for_mask(int(m), masks)
            if may_use_tree[m]:
                own._take_turns(masks[m], max(first_budgets[m], own._screening_cost(widths[m])), out[m])
            elif not own._by_clusters(masks[m], out[m]):
                own._screen_one(masks[m], np.inf, out[m])
        if self._has_too_few_rows is not None:
            out[each(self._has_too_few_rows, masks, bool), 0, 0] = -np.inf

    def _take_turns(self, mask: Array, budget: float, out: Array) -> None:
        if self._by_tree(mask, budget, out) or self._screen_one(mask, 1.5 * budget, out):
            return
        if self._by_clusters(mask, out):
            return
        budget *= 4
        while not (self._screen_one(mask, budget, out) or self._by_tree(mask, budget, out)):
            budget *= 4

    def _screening_cost(self, widths: Any) -> Any:
        """The cost of comparing all pairs, and of picking from the shortlist. Near-ties come on top."""
        return self._trains * (widths + 3) / 120 + self._picking_cost

    def _screen_one(self, mask: Array, budget: float, out: Array) -> bool:
        return bool(self._by_screen(mask[None], mask.sum(keepdims=True), np.array([budget]), out[None])[0])

    def _by_screen(self, masks: Array, widths: Array, budgets: Array, out: Array) -> Array:
        """Screen each mask whose budget allows it, and return which masks are done."""
        settling: Any = 4
        if not self._screen.exact:
            settling = 4 + masks.shape[1] / 64 + self._busy_share * widths
        allowances = (budgets - self._screening_cost(widths)) / settling
        # Rows lie denser at the distance of a late neighbour, so that some near-ties are normal there.
        is_tried = allowances > 0
        allowances += is_tried * (self._k // 4)
        widest = widths.max(initial=0, where=is_tried)
        model = self._model
        given = self._arguments(masks, model, self._screen, widest)
        is_large = is_tried & (widths >= self._large_width)
        if not is_large.any():
            return predict(masks, allowances, *given, out)
        room = large.make_room(model, self._screen, widest, self._sharpens)
        done = large.predict(masks, np.where(is_large, allowances, 0.0), *given, room, out)
        if not is_large.all():
            done |= predict(masks, np.where(is_large, 0.0, allowances), *given, out)
        return done

    def _arguments(
        self, masks: Array, model: vote.Neighbours, screen: Screen, widest: int
    ) -> tuple[Array, Array, vote.Neighbours, Screen, Scratch, vote.Best]:
        """What both screening kernels take."""
        ks = each(self._k, masks, np.intp)
        weighted = each(self._weighted, masks, bool)
        return ks, weighted, model, screen, make_scratch(screen, widest, model.k), vote.make_best(model)

    def _by_clusters(self, mask: Array, out: Array) -> bool:
        """Search each far cluster alone. False if the near-ties have another cause."""
        model = self._model
        if self._screen.exact:
            return False
        clusters = FarClusters(self._data, mask, model.k, model.manhattan)
        if not clusters.is_blurred:
            return False
        if not clusters.members:
            self._to_the_end(model, self._screen, mask, out, is_blurred=True)
            return True
        for part in clusters.parts(self._queries, self._frame.centre[mask]):
            out[part.places] = self._of_part(part, self._frame.unit[mask], out.shape[1])
        return True

    def _of_part(self, part: Part, unit: Array, values: int) -> Array:
        data = part.data
        rows, width = data.X.shape
        model = self._model._replace(X=data.X, scales=data.scales, fills=data.fills)
        if model.answer == vote.MEAN:
            model = model._replace(targets=model.targets[part.rows])
        else:
            model = model._replace(labels=model.labels[part.rows])
        every_cell = ~np.zeros((rows, -(-width // 64)), np.uint64)
        frame = Frame(part.centre, unit, exact=False)
        screen = make_screen(data, part.tests, model.manhattan, frame, every_cell)
        answers = np.zeros((len(part.places), values))
        self._to_the_end(model, screen, np.ones(width, bool), answers, part.is_blurred)
        return answers

    def _to_the_end(
        self, model: vote.Neighbours, screen: Screen, mask: Array, out: Array, is_blurred: bool
    ) -> None:
        """Screen one mask without a budget. Only the search for large problems can sharpen a blur."""
        width = int(mask.sum())
        masks = mask[None]
        given = (masks, np.array([np.inf]), *self._arguments(masks, model, screen, width))
        if is_blurred or width >= self._large_width:
            large.predict(
                *given, large.make_room(model, screen, width, is_blurred or self._sharpens), out[None]
            )
        else:
            predict(*given, out[None])

    def _by_tree(self, mask: Array, budget: float, out: Array) -> bool:
        model = self._model
        selected = np.flatnonzero(mask)
        best = vote.make_best(model)
        pool = None
        if model.k >= _MANY_NEIGHBOURS:
            pool = make_pool(len(model.X))
        parts = np.split(out, np.cumsum(self._folds.sizes)[:-1])
        return all(
            tree.predict(model, selected, fold, train, test, budget, best, pool, parts[fold])
            for fold, (train, test) in enumerate(self._folds)
        )
