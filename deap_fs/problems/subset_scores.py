"""The cross-validated scores of a problem's candidates: from the cache, a kernel, or scikit-learn.

A candidate is a mask of the columns, and a row of codes with one for each searched parameter.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.seen_genomes import keys_of
from deap_fs._utils.typing import ClientLike
from deap_fs._utils.workers import Workers
from deap_fs.problems import fitting, param_backend
from deap_fs.problems.cache import ScoreCache
from deap_fs.problems.param_backend import ParamBackend
from deap_fs.problems.param_tasks import ParamTasks
from deap_fs.problems.subset_backend import BackendChooser
from deap_fs.problems.task import Task


class SubsetScores:
    """`tasks` makes the task of each setting, if parameters are searched."""

    def __init__(
        self,
        task: Task,
        tasks: ParamTasks | None,
        chooser: BackendChooser,
        cache_size: int,
        n_jobs: int | None,
        client: ClientLike | None,
    ) -> None:
        self.task = task
        self.tasks = tasks
        self._chooser = chooser
        self._cache = ScoreCache(cache_size)
        self._workers = Workers(tasks or task, n_jobs, client)
        self.scored = 0
        self.fitted = 0
        self._choose_backend(chooser)

    def _choose_backend(self, chooser: BackendChooser, sharing: "SubsetScores | None" = None) -> None:
        self.compiled = None
        self._by_setting: ParamBackend | None = None
        if self.tasks:
            self._by_setting = ParamBackend(self.tasks, chooser, getattr(sharing, "_by_setting", None))
            self.reason = self._by_setting.reason
        else:
            choice = chooser.choose(self.task, getattr(sharing, "compiled", None))
            self.compiled = choice.compiled
            self.reason = choice.reason

    def _for(self, task: Task, seed: int) -> Self:
        scores = copy(self)
        scores.task = task.behind(task.preprocessing)
        scores.tasks = self.tasks and self.tasks.with_task(task, seed)
        scores._cache = ScoreCache(self._cache.capacity)
        return scores

    def with_folds(self, task: Task, seed: int) -> Self:
        """New scores for a task that differs only in its folds and seeds. They have no Dask client."""
        scores = self._for(task, seed)
        scores.scored = 0
        scores.fitted = 0
        scores._workers = Workers(scores.tasks or scores.task, self._workers.n_jobs)
        scores._choose_backend(self._chooser, sharing=self)
        return scores

    def resumed(self, task: Task, seed: int, veto: str | None) -> Self:
        """The scores for the task of a checkpoint. `veto` is a reason to use no kernel."""
        scores = self._for(task, seed)
        scores._workers.share(scores.tasks or scores.task)
        scores._choose_backend(replace(self._chooser, veto=self._chooser.veto or veto))
        return scores

    def task_of(self, codes: Array) -> Task:
        if self.tasks is None:
            return self.task
        return self.tasks.task_of(codes.tolist())

    def __call__(self, masks: Array, codes: Array) -> Array:
        """The score of each candidate; minus infinity if it fails."""
        keys = keys_of(masks)
        if self.tasks:
            keys = [key + row.tobytes() for key, row in zip(keys, codes, strict=True)]
        return self._cache.by_key(keys, lambda rows: self._compute(masks[rows], codes[rows]))

    def _compute(self, masks: Array, codes: Array) -> Array:
        self.scored += len(masks)
        scores = np.where(masks.any(axis=1), np.nan, -np.inf)
        rows = np.isnan(scores).nonzero()[0]
        if self.compiled:
            scores[rows] = self.compiled.score(masks[rows])
        elif self._by_setting:
            scores[rows] = self._by_setting.score(masks[rows], codes[rows])
        rows = np.isnan(scores).nonzero()[0]
        if len(rows):
            scores[rows] = self._by_sklearn(masks[rows], codes[rows])
        return np.where(np.isfinite(scores), scores, -np.inf)

    def _by_sklearn(self, masks: Array, codes: Array) -> Array:
        if self.tasks is None:
            return fitting.score_in_workers(self._workers, fitting.score_each, masks, self._count_fitted)
        rows = np.hstack([masks, codes])
        return fitting.score_in_workers(self._workers, param_backend.score_each, rows, self._count_fitted)

    def _count_fitted(self, subsets: int) -> None:
        self.fitted += subsets

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Within this block, the cache gives no answers, and no cross-validation is counted."""
        cache = self._cache
        scored = self.scored
        self._cache = ScoreCache(cache.capacity)
        try:
            yield
        finally:
            self._cache = cache
            self.scored = scored
