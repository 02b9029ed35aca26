"""The penalised cross-validation fitness of a subset of features."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.checks import check_float, check_int
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.plain import plain, plain_settings
from deap_fs._utils.seeding import as_seed, seeded
from deap_fs._utils.seen_genomes import CAPACITY
from deap_fs._utils.threads import checked_jobs
from deap_fs._utils.workers import Workers
from deap_fs.problems import fitting
from deap_fs.problems.cache import ScoreCache
from deap_fs.problems.compiled.backend import CompiledBackend
from deap_fs.problems.compiled.preprocessing import NotCompiled
from deap_fs.problems.genes import genes_of
from deap_fs.problems.information import information_of_genes
from deap_fs.problems.task import Task
from deap_fs.spaces import Bits, Masks, Problem
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.metrics import METRICS
from deap_fs.validation.ordered_folds import OrderedFolds
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target


class FeatureSubset(Problem):
    """Fitness is `score - penalty * scale * selected / total`, where the score is cross-validated.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
        Fitted anew on each fold of each subset, preprocessing included.
    X : array, sparse matrix or DataFrame of shape (rows, features)
    y : array-like of shape (rows,) or (rows, outputs)
    cv : int, splitter, iterable of splits, or None
        An integer shuffles, stratifies classes and keeps groups whole. None scores the training rows.
    scoring : str or callable, optional
        As for `cross_val_score`.
    penalty : float or callable
        The price of all the features. A callable takes a boolean matrix of shape (n, features) and returns
        the n amounts to subtract.
    groups : array-like of shape (rows,), optional
        Rows of one group stay on one side of every fold.
    min_features, max_features : int, optional
    required, excluded : columns, by name or position, optional
        Constant columns are excluded too, unless they are required.
    feature_groups : lists of columns, or a label for each column, optional
        Columns that go in and out together, as one gene.
    band_width : int, optional
        Makes one gene of each run of this many columns.
    random_state : int or None
        Freezes the folds, and seeds the splitters and estimators that have no seed.
    n_jobs : int, optional
        Threads of a compiled backend, by default all cores; processes of scikit-learn's, by default one.
    costs : array-like of shape (features,) or mapping, optional
        The penalty is shared out in proportion to these. A column that a mapping lacks costs 1.
    sample_weight : array-like of shape (rows,), optional
        Weighs the score, and the fit of a final step that takes weights.
    fit_params : dict, optional
        Passed to the estimator's `fit`, in place of the weights.
    cache_size : int
    client : distributed.Client or str, optional
        A Dask client or a scheduler's address, over which to spread the subsets that scikit-learn fits.

    Attributes
    ----------
    backend : {"compiled", "sklearn"}
    backend_reason : str or None
        Why the backend is "sklearn".
    pooled : bool
        Whether the folds' predictions are scored together, because a fold cannot carry the metric.
    scale : float
        The error of predicting the mean, for a regression loss; otherwise 1.
    subsets_scored : int
        The cross-validations done so far, which leaves out what the cache answered.
    """

    caches = True
    decisions = frozenset({"backend", "pooled"})
    space: Masks

    def __init__(
        self,
        estimator: Any,
        X: Data,
        y: ArrayLike,
        cv: Any = 5,
        scoring: Any = None,
        penalty: float | Callable[[Array], ArrayLike] = 0.01,
        groups: ArrayLike | None = None,
        min_features: int = 1,
        max_features: int | None = None,
        required: Any = None,
        excluded: Any = None,
        feature_groups: Any = None,
        band_width: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        *,
        costs: ArrayLike | Mapping[Any, float] | None = None,
        sample_weight: ArrayLike | None = None,
        fit_params: dict[str, Any] | None = None,
        cache_size: int = CAPACITY,
        client: Any = None,
    ) -> None:
        self.n_jobs = checked_jobs(n_jobs)
        self.random_state = as_seed(random_state)
        self._cv = plain(cv)
        self._cache = ScoreCache(check_int("cache_size", cache_size, least=0))
        self.subsets_scored = 0
        self._scoring = scoring
        self._makes_folds = isinstance(cv, Integral | OrderedFolds)

        estimator = seeded(estimator, self.random_state)
        columns = Columns(X, keep_frame=callable(scoring) or fitting.may_read_names(estimator))
        target = Target.of(estimator, y, columns.rows, sample_weight)
        folds = Folds(cv, columns.data, target, groups, self.random_state)
        if fit_params is None:
            fit_params = fitting.weights_for_fit(estimator, target.weights)
        self.task = Task(
            estimator, columns, target, folds, Scoring(estimator, scoring, target, folds), fit_params
        )
        self.feature_names = columns.names
        self.pooled = self.task.scoring.pooled
        self.scale = self.task.scoring.scale

        self.floor = -self.scale if self.task.scoring.scorer.is_loss else 0.0

        self.genes = genes_of(columns, feature_groups, band_width)
        self.space = self._make_space(min_features, max_features, required, excluded)
        self.penalty = penalty if callable(penalty) else check_float("penalty", penalty)
        self._costs = None if costs is None else self._checked_costs(costs)

        self._usable = ~np.isin(self.genes, self.space.excluded)
        fitting.check_input_suits(self.task, self._usable)
        self._workers = Workers(self.task, n_jobs, client)
        self._choose_backend(may_compile=True)

    def _choose_backend(self, may_compile: bool) -> None:
        self._compiled: CompiledBackend | None = None
        self.backend_reason: str | None = None
        if may_compile:
            try:
                self._compiled = CompiledBackend(self.task, self._usable, self.n_jobs)
            except NotCompiled as reason:
                self.backend_reason = str(reason)
        else:
            self.backend_reason = "the search was stored with this backend"
        self.backend = "compiled" if self._compiled else "sklearn"

    def _make_space(self, least: int, most: int | None, required: Any, excluded: Any) -> Masks:
        columns = self.task.columns
        genes = self.genes
        required, excluded = (
            genes[columns.positions(*named)] for named in (("required", required), ("excluded", excluded))
        )
        if len(clash := np.flatnonzero(np.isin(genes, np.intersect1d(required, excluded)))):
            raise ValueError(f"Both required and excluded: {columns.listed(clash)}.")
        widths = np.bincount(genes)
        constant = np.setdiff1d(np.flatnonzero(np.bincount(genes, ~columns.constant) == 0), required)
        relevance = columns.relevance(self.task.target)
        return Masks(
            len(widths),
            least,
            most,
            required=required,
            excluded=np.union1d(excluded, constant),
            relevance=None if relevance is None else np.bincount(genes, relevance) / widths,
            widths=widths,
            information=partial(information_of_genes, columns, self.task.target, genes),
        )

    def _checked_costs(self, costs: Any) -> Array:
        if isinstance(costs, pd.Series) and not isinstance(costs.index, pd.RangeIndex):
            costs = costs.to_dict()
        if isinstance(costs, Mapping):
            named = costs
            costs = np.ones(len(self.genes))
            costs[self.task.columns.positions("costs", list(named))] = list(named.values())
        shares = np.asarray(costs, dtype=float)
        if callable(self.penalty):
            raise ValueError("costs have no effect with a callable penalty.")
        if (
            shares.shape != self.genes.shape
            or not np.isfinite(shares).all()
            or shares.min() < 0
            or not shares.any()
        ):
            raise ValueError(
                f"costs must be {len(self.genes)} non-negative numbers, one a feature, and not all zero."
            )
        return np.asarray(shares / shares.sum())

    @property
    def is_cheap(self) -> bool:  # type: ignore[override]
        return self.backend == "compiled" and not callable(self.penalty)

    def support(self, masks: ArrayLike) -> Array:
        """The columns that genomes select. The two differ only with `feature_groups` or `band_width`."""
        masks = np.asarray(masks)
        if masks.shape[-1:] == self.genes.shape:
            return Bits(len(self.genes)).matrix(masks).reshape(masks.shape)
        columns = self.space.matrix(masks).take(self.genes, axis=1)
        return columns[0] if masks.ndim == 1 and masks.size else columns

    def score(self, masks: ArrayLike) -> Array:
        """The cross-validated score of each mask, without penalty or limits; minus infinity if it fails."""
        return self._cache.scores(np.atleast_2d(self.support(masks)), self._compute)

    def _compute(self, masks: Array) -> Array:
        self.subsets_scored += len(masks)
        scores = np.where(masks.any(axis=1), np.nan, -np.inf)
        if self._compiled:
            rows = np.isnan(scores).nonzero()[0]
            scores[rows] = self._compiled.score(masks[rows])
        if len(rows := np.isnan(scores).nonzero()[0]):
            scores[rows] = fitting.score_in_workers(self._workers, masks[rows])
        return np.where(np.isfinite(scores), scores, -np.inf)

    def fitness(self, genomes: ArrayLike) -> Array:
        """The penalised score of each mask; minus infinity if it fails or breaks the limits."""
        genomes = self.space.matrix(genomes)
        return np.asarray(self.unpenalised(genomes) - self.price(genomes))

    def unpenalised(self, genomes: ArrayLike) -> Array:
        genomes = self.space.matrix(genomes)
        scores = np.full(len(genomes), -np.inf)
        rows = self.space.feasible(genomes).nonzero()[0]
        scores[rows] = self.score(genomes[rows])
        return scores

    def price(self, genomes: Array) -> Array:
        masks = self.support(genomes)
        if not callable(self.penalty):
            if self._costs is None:
                return np.asarray(self.penalty * self.scale * Bits.sizes(self.space, masks) / masks.shape[1])
            return np.asarray(self.penalty * self.scale * (masks * self._costs).sum(axis=1))
        prices = np.asarray(self.penalty(masks), dtype=float)
        if prices.shape != (len(masks),):
            raise ValueError(
                f"penalty takes a matrix with a mask in each row, and must return a value for each; "
                f"for {len(masks)} masks it returned shape {prices.shape}."
            )
        return np.where(np.isfinite(prices), prices, np.inf)

    def standard_error(self, genome: Array) -> float:
        with without_sklearn_autolog():
            return self.task.scoring.standard_error(fitting.responses_of(self.task, self.support(genome)))

    def measures(self, best: Array) -> dict[str, float]:
        return {"search_score": float(self.score(best)[0])}

    def failure(self, genome: Array) -> Exception:
        if not self.space.feasible(genome[None])[0]:
            return ValueError("the subset breaks the limits on its size or its features")
        try:
            with without_sklearn_autolog():
                score = fitting.cross_validate(self.task, self.support(genome))
        except Exception as error:
            return error
        return ValueError(
            "the penalty is not finite"
            if np.isfinite(score)
            else f"the scorer returned {score} (NaN or infinite)"
        )

    def describe(self, genome: Array) -> dict[str, Any]:
        mask = self.support(genome)
        selected = [self.feature_names[column] for column in np.flatnonzero(mask)]
        return {"selected": selected, "features": self.feature_names, "mask": mask.astype(int).tolist()}

    def genome_of(self, description: Mapping[str, Any]) -> Array:
        return np.bincount(self.genes, description["mask"]) > 0

    def arrays(self) -> dict[str, Array]:
        """The folds, if we made them: a later release may make others from the same settings."""
        return self.task.folds.packed() if self._makes_folds else {}

    def adopt(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        task = self.task
        folds = task.folds
        self._cv = settings.get("cv", self._cv)
        if arrays:
            folds = folds.unpacked(arrays)
        elif "cv" in settings:
            folds = Folds(self._cv, task.columns.data, task.target, folds.groups, self.random_state)
        params = {
            name.removeprefix("estimator."): value
            for name, value in settings.items()
            if name.startswith("estimator.")
        }
        estimator = clone(task.estimator).set_params(**params) if params else task.estimator
        self.pooled = settings.get("pooled", self.pooled)
        self.penalty = settings.get("penalty", self.penalty)
        scoring = Scoring(estimator, self._scoring, task.target, folds, self.pooled)

        self.task = replace(task, estimator=estimator, folds=folds, scoring=scoring)
        self._workers.share(self.task)
        if "backend" in settings or self._compiled:
            self._choose_backend(may_compile=settings.get("backend") != "sklearn")
        self._cache = ScoreCache(self._cache.capacity)
        vars(self).pop("_parameters", None)

    @contextmanager
    def afresh(self) -> Iterator[None]:
        cache = self._cache
        scored = self.subsets_scored
        self._cache = ScoreCache(cache.capacity)
        try:
            yield
        finally:
            self._cache = cache
            self.subsets_scored = scored

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | self._parameters

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        task = self.task
        return {
            **plain_settings("estimator", task.estimator),
            "scoring": plain(task.scoring.name),
            "scorer": plain(task.scoring.scorer.call) if task.scoring.name not in METRICS else None,
            "fit_params": plain(task.fit_params),
            "pooled": self.pooled,
            "cv": self._cv,
            "penalty": plain(self.penalty),
            "random_state": self.random_state,
            "backend": self.backend,
            "rows": task.columns.rows,
            "features": task.columns.count,
            "data_fingerprint": task.columns.fingerprint(task.target.y, task.target.weights),
            "folds_fingerprint": task.folds.fingerprint,
            "groups_fingerprint": fingerprint(task.folds.groups),
            "genes_fingerprint": fingerprint(self.genes, self._costs),
        }
