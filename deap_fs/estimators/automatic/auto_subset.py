"""How the automatic estimators choose their features.

1. On some training rows, three rankings propose subsets, and a GA or PSO improves on them.
2. That is done in each fold, and the held-out rows tell which method and size does best.
3. The winner's subset of all the rows is the result, and a blend of models is fitted on it.
"""

from collections.abc import Iterable
from copy import copy
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.blas import one_blas_thread
from deap_fs._utils.checks import check_float
from deap_fs._utils.typing import TableLike, TargetLike
from deap_fs.estimators.automatic.blocks import blocks_of
from deap_fs.estimators.automatic.check import Check, check_splits, rows_of_searches
from deap_fs.estimators.automatic.held_out_scorer import HeldOutScorer
from deap_fs.estimators.automatic.interface import SubsetModel
from deap_fs.estimators.automatic.proposals import Proposals
from deap_fs.estimators.automatic.search_table import SearchTable
from deap_fs.estimators.searching import Folder
from deap_fs.estimators.side_by_side import side_by_side
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.strategies.names import as_strategy
from deap_fs.evolution.strategy import Strategy
from deap_fs.models.kernel_ridge.sampling import Sampling
from deap_fs.problems.kernel_subset import KernelSubset
from deap_fs.tracking.automatic import with_automatic_logger
from deap_fs.validation.folds import Folds

#: A small population makes more generations of a small budget. Half of it comes from the rankings.
_POPULATION_SIZE = 20


class AutoSubset(SubsetModel):
    """What the classifier and the regressor share."""

    def fit(
        self,
        X: TableLike,
        y: TargetLike,
        *,
        groups: TargetLike | None = None,
        observers: Iterable[Observer] = (),
        checkpoint: Folder = None,
        **params: Any,
    ) -> Self:
        """Choose the features, and fit the model on them.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (rows, features)
            The features. They may have missing values and text.
        y : array-like of shape (rows,), or for a regressor also (rows, outputs)
            The target.
        groups : array-like of shape (rows,), optional
            Rows of one group stay on one side of every fold.
        observers : iterable of callable, optional
            Each is called with every generation of every search.
        checkpoint : path, optional
            A folder in which the searches are kept, and from which an interrupted fit goes on.
        **params
            `sample_weight`, with a non-negative number for each row.

        Returns
        -------
        self
        """
        seed = self._seed(checkpoint)
        observers = with_automatic_logger(list(observers))
        data = self._checked_data(X, y, params)
        rows = data.columns.rows
        folds = Folds(self._cv_for(rows, groups), data.columns.data, data.target, groups, seed)
        blocks = blocks_of(folds, rows, is_shuffled=isinstance(self.cv, Integral))
        sampling = Sampling.of(rows, data.target.weights, blocks)
        splits = check_splits(folds, sampling)

        with one_blas_thread(), self._under_parent_run(observers, seed, checkpoint):
            table = SearchTable(data, sampling, check_float("penalty", self.penalty))
            scorer = HeldOutScorer(
                self, self.scoring, table, splits, folds.groups, params.get("sample_weight")
            )
            trains = rows_of_searches(splits, sampling)
            propose = partial(self._propose, table, seed, checkpoint)
            tasks = [(partial(propose, number, train), observers) for number, train in enumerate(trains)]
            proposals = list(side_by_side(tasks, self._thread_count(table, observers, checkpoint)))

            check = Check(proposals[: len(splits)], [test for _, test in splits], scorer)
            winner = check.winner()
            genome = proposals[-1].subset(winner)
            self.support_ = genome[data.genes]
            selected = data.columns.take(self.support_)
            self.estimator_ = self._blend().fit(selected, data.target.y, blocks, **params)
            # The blend's own held-out rows have helped to choose its features, and the check's have not.
            check.calibrate(self.estimator_, winner)
            self._summarise(check, winner, proposals, observers)
        self._record_domain(X, groups)
        return self

    def _propose(
        self,
        table: SearchTable,
        seed: int,
        folder: Folder,
        number: int,
        rows: Array,
        observers: list[Observer],
    ) -> Proposals:
        """Rank the features on these rows, and search from the rankings' subsets."""
        proposals = Proposals(table, rows)
        problem, starts = proposals.problem()
        strategy = self._strategy_from(starts, problem)
        proposals.add(self._run(problem, seed + number, observers, folder, number, strategy=strategy))
        return proposals

    def _strategy_from(self, starts: Array, problem: KernelSubset) -> Strategy:
        """The strategy, with the fittest of these subsets in generation 0 if it takes any."""
        strategy = copy(as_strategy(self.strategy))
        settings = strategy.get_params()
        if "initial" not in settings:
            return strategy
        if settings["initial"] is not None:
            raise ValueError(
                f"{type(self).__name__} starts from its own subsets, so `initial` has no effect."
            )
        size = settings.get("population_size") or _POPULATION_SIZE
        starts = np.unique(starts[problem.space.feasible(starts)], axis=0)
        fittest = starts[np.argsort(-problem.fitness(starts), kind="stable")]
        return strategy.set_params(population_size=size, initial=fittest[: max(size // 2, 1)])
