"""The penalised cross-validation fitness of a subset of features."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from deap_fs._utils.arrays import Array
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.checks import check_choice, check_float, check_int
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.plain import plain, plain_settings
from deap_fs._utils.seeding import as_seed, seeded
from deap_fs._utils.seen_genomes import CAPACITY
from deap_fs._utils.threads import checked_jobs
from deap_fs._utils.typing import (
    ClientLike,
    ColumnsLike,
    CVLike,
    Estimator,
    RandomStateLike,
    ScoringLike,
    TableLike,
    TargetLike,
)
from deap_fs.problems import fitting
from deap_fs.problems.failures import ForcedGenes, are_most
from deap_fs.problems.genes import FeatureGroups, genes_of
from deap_fs.problems.param_genes import Params, param_genes
from deap_fs.problems.param_tasks import ParamTasks, estimators_among, may_name_columns, with_first_model
from deap_fs.problems.row_preprocessing import RowPreprocessing, check_transformer
from deap_fs.problems.subset_backend import BackendChooser
from deap_fs.problems.subset_data import Costs, Penalty, SubsetData
from deap_fs.problems.subset_genomes import SubsetGenomes
from deap_fs.problems.subset_scores import SubsetScores
from deap_fs.problems.task import Task
from deap_fs.spaces import Joint, Masks, Problem
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.metrics import METRICS
from deap_fs.validation.ordered_folds import OrderedFolds
from deap_fs.validation.routing import search_arguments
from deap_fs.validation.row_sample import RowSample
from deap_fs.validation.scoring import Scoring
from deap_fs.validation.target import Target

Backend = Literal["auto", "sklearn"]


def _checked_unread(task: Task, tasks: ParamTasks | None) -> Array:
    """The columns that no model reads. Raises `ValueError` if a setting cannot follow its columns."""
    variants = [task]
    if tasks:
        variants = tasks.variants()
    for variant in variants:
        fitting.check_columns_follow(variant)
    return np.asarray(np.all([variant.narrowing.unread() for variant in variants], axis=0))


class FeatureSubset(Problem):
    """The problem of choosing the features on which an estimator cross-validates best.

    A genome is a mask of the features. Its fitness is `score - penalty * scale * selected / total`, where the
    score is cross-validated on folds that never change.

    Parameters
    ----------
    estimator : estimator
        A scikit-learn estimator or pipeline. It is fitted anew on each fold of each subset, with its
        preprocessing.
    X : array, sparse matrix or DataFrame of shape (rows, features)
        The features. The problem keeps its own copy.
    y : array-like of shape (rows,) or (rows, outputs)
        The target.
    cv : int, splitter, iterable of splits or None, default=5
        The folds. A number shuffles the rows, stratifies classes and keeps groups whole. None scores the
        training rows.
    scoring : str or callable, optional
        The score, as for `cross_val_score`. The default is the estimator's own `score`.
    penalty : float or callable, default=0.01
        The price of all the features together. A function takes a boolean matrix of shape (n, features), and
        returns the n amounts to subtract.
    groups : array-like of shape (rows,), optional
        Rows of one group stay on one side of every fold.
    min_features : int, default=1
        The fewest columns in a subset.
    max_features : int, optional
        The most columns in a subset. By default there is no limit.
    required : column or list of columns, optional
        Columns that every subset has, by name, by position or as a boolean mask.
    excluded : column or list of columns, optional
        Columns that no subset has. Constant columns, and those that a `ColumnTransformer` drops, are
        excluded too, unless they are required.
    feature_groups : lists of columns, mapping, or a label for each column, optional
        Columns that go in and out together, as one gene. By default each column is a gene.
    band_width : int, optional
        Makes one gene of each run of this many columns, as suits a spectrum.
    random_state : int, generator or None, default=0
        The seed of the folds, and of the splitters and estimators that have no seed.
    n_jobs : int, optional
        The threads of a compiled backend, by default all cores. For scikit-learn's backend it is the
        processes, by default one.
    costs : array-like of shape (features,) or mapping, optional
        The penalty is divided among the columns in proportion to these. A column that a mapping lacks
        costs 1. By default all columns cost the same.
    sample_weight : array-like of shape (rows,), optional
        Weights of the rows in the score, and in the fit of a final step that takes weights.
    fit_params : dict, optional
        Arguments for the estimator's `fit`. They take the place of the weights there.
    cache_size : int, default=100000
        How many scores are remembered. 0 turns the cache off.
    client : distributed.Client or str, optional
        A Dask client or the address of a scheduler. The subsets that scikit-learn fits are spread over it.
    backend : {"auto", "sklearn"}, default="auto"
        "auto" uses a compiled kernel if one reproduces the estimator. "sklearn" always fits the estimator.
    preprocessing : transformer, optional
        A transformer of whole rows that keeps the columns, such as SNV or a derivative of spectra. It comes
        before the mask. If it learns from rows, it is fitted on each fold's training rows.
    params : dict, optional
        Parameters that evolve with the mask. Each name, as `set_params` of the estimator takes it, has a list
        of values, a range, or a distribution of `scipy.stats`. A value may be a whole step of a pipeline. The
        name "preprocessing", and names such as "preprocessing__window_length", stand for `preprocessing`.

    Attributes
    ----------
    space : Masks or Joint
        The subsets that the limits allow. With `params` it has the part "mask", and a part for each name.
        `settings` gives the values that a genome stands for.
    feature_names : list of str
        The name of each column.
    genes : ndarray of int
        The gene of each column.
    backend : {"compiled", "sklearn"}
        What calculates the scores. With `params`, it is "sklearn" if some settings have no kernel.
    backend_reason : str or None
        Why the backend is "sklearn".
    pooled : bool
        Whether the folds' predictions are scored together, because a fold cannot carry the metric.
    scale : float
        For a regression loss, the error of predicting the mean. Otherwise it is 1.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> problem = fs.FeatureSubset(GaussianNB(), *load_iris(return_X_y=True))
    >>> problem.score([[1, 1, 0, 0], [0, 0, 1, 1]]).round(2)
    array([0.79, 0.96])
    >>> result = fs.run(fs.make_toolbox(problem, "ga", seed=0), budget=15)
    >>> problem.describe(result.best)["selected"]
    ['x1', 'x2', 'x3']
    """

    caches = True
    decisions = frozenset({"backend", "pooled"})
    space: Masks | Joint
    _sample: RowSample | None = None

    def __init__(
        self,
        estimator: Estimator,
        X: TableLike,
        y: TargetLike | None,
        cv: CVLike | None = 5,
        scoring: ScoringLike | None = None,
        penalty: Penalty = 0.01,
        groups: TargetLike | None = None,
        min_features: int = 1,
        max_features: int | None = None,
        required: ColumnsLike | None = None,
        excluded: ColumnsLike | None = None,
        feature_groups: FeatureGroups | None = None,
        band_width: int | None = None,
        random_state: RandomStateLike = 0,
        n_jobs: int | None = None,
        *,
        costs: Costs | None = None,
        sample_weight: ArrayLike | None = None,
        fit_params: dict[str, Any] | None = None,
        cache_size: int = CAPACITY,
        client: ClientLike | None = None,
        backend: Backend = "auto",
        preprocessing: Estimator | None = None,
        params: Params | None = None,
    ) -> None:
        veto = check_choice("backend", backend, {"auto": None, "sklearn": 'backend="sklearn" was given'})
        self.n_jobs = checked_jobs(n_jobs)
        self.random_state = as_seed(random_state)
        self._cv = plain(cv)
        cache_size = check_int("cache_size", cache_size, least=0)
        self._scoring = scoring
        self._makes_folds = isinstance(cv, Integral | OrderedFolds | RowSample)
        self._sample = cv if isinstance(cv, RowSample) else None

        searched = param_genes(params)
        estimator = seeded(with_first_model(estimator, params), self.random_state)
        readers = [estimator, *estimators_among(searched)]
        if preprocessing is not None:
            check_transformer(preprocessing)
            readers.append(preprocessing)
        reads_names = any(fitting.may_read_names(reader, fit_params) for reader in readers)
        columns = Columns(X, keep_frame=callable(scoring) or reads_names or may_name_columns(searched))
        target = Target.of(estimator, y, columns.rows, sample_weight)
        folds = Folds(cv, columns.data, target, groups, self.random_state)
        if fit_params is None:
            fit_params = search_arguments(estimator, target.weights, groups)
        scores = Scoring(estimator, scoring, target, folds)
        task = Task(estimator, columns, target, folds, scores, fit_params)
        tasks = None
        if searched:
            tasks = ParamTasks(task, searched, scoring, preprocessing, self.random_state)
            tasks.check()
        self._preprocessing = preprocessing
        if preprocessing is not None:
            transformer = seeded(preprocessing, self.random_state)
            task = task.behind(RowPreprocessing(transformer, columns, target.y))
        unread = _checked_unread(task, tasks)
        self.feature_names = columns.names
        self.scale = scores.scale
        if scores.scorer.is_loss:
            self.floor = -self.scale

        self.penalty = penalty if callable(penalty) else check_float("penalty", penalty)
        if callable(penalty) and costs is not None:
            raise ValueError("costs have no effect with a callable penalty.")
        self.genes = genes_of(columns, feature_groups, band_width)
        self._data = SubsetData(
            task.columns, target, self.genes, min_features=min_features, max_features=max_features,
            required=required, excluded=excluded, costs=costs, raw=columns, unread=unread,
        )  # fmt: skip
        self._genomes = SubsetGenomes(self._data.space, self.genes, searched)
        self.space = self._genomes.space
        fitting.check_input_suits(tasks.task_of(tasks.lowest) if tasks else task, self._data.usable)
        chooser = BackendChooser(self._data.usable, self.n_jobs, bool(self._sample), veto)
        self._use(SubsetScores(task, tasks, chooser, cache_size, n_jobs, client))

    def _use(self, scores: SubsetScores) -> None:
        self._scores = scores
        self._forced = ForcedGenes(self._genomes)
        self.task = scores.task
        self.pooled = scores.task.scoring.pooled
        self.backend = "sklearn" if scores.reason else "compiled"
        self.backend_reason = scores.reason
        vars(self).pop("_parameters", None)

    def _with_folds(self, estimator: Estimator, cv: CVLike | RowSample | None, seed: int) -> Self:
        """The problem that the constructor would make with another seed, without preparing the data again.

        `estimator` and `cv` are those that the constructor got, but for a sample's size.
        The new problem has no Dask client.
        """
        task = self.task
        folds = Folds(cv, task.columns.data, task.target, task.folds.groups, seed)
        scoring = task.scoring.with_folds(folds)
        problem = copy(self)
        problem.random_state = seed
        if isinstance(cv, RowSample):
            problem._sample = cv
        estimator = seeded(estimator, seed)
        problem._use(
            self._scores.with_folds(replace(task, estimator=estimator, folds=folds, scoring=scoring), seed)
        )
        return problem

    @property
    def subsets_scored(self) -> int:
        """The cross-validations done so far, without those that the cache answered."""
        return self._scores.scored

    @property
    def subsets_fitted(self) -> int:
        """Those that scikit-learn has finished. It also grows during a batch."""
        return self._scores.fitted

    @property
    def is_cheap(self) -> bool:  # type: ignore[override]
        """Whether a kernel gives the fitness, so that a few spare evaluations do not matter."""
        return self.backend == "compiled" and not callable(self.penalty)

    def support(self, masks: ArrayLike) -> Array:
        """The columns that genomes select. The two differ only with `feature_groups` or `band_width`."""
        return self._genomes.support(masks)

    def settings(self, genome: ArrayLike) -> dict[str, Any]:
        """The values that a genome gives to `params`, without those of a step that it does not choose."""
        if self._scores.tasks is None:
            return {}
        return self._scores.tasks.settings_of(self._genomes.candidates(genome)[1][0].tolist())

    def _candidate(self, genome: Array) -> tuple[Task, Array]:
        """The task with the genome's settings, and the columns that it selects."""
        masks, codes = self._genomes.candidates(genome)
        return self._scores.task_of(codes[0]), masks[0]

    def score(self, masks: ArrayLike) -> Array:
        """The cross-validated score of each genome, without penalty or limits; minus infinity if it fails."""
        return self._scores(*self._genomes.candidates(masks))

    def fitness(self, genomes: ArrayLike) -> Array:
        """The penalised score of each mask; minus infinity if it fails or breaks the limits."""
        genomes = self.space.matrix(genomes)
        return np.asarray(self.unpenalised(genomes) - self.price(genomes))

    def unpenalised(self, genomes: ArrayLike) -> Array:
        """The score of each mask; minus infinity if it fails or breaks the limits."""
        genomes = self.space.matrix(genomes)
        scores = np.full(len(genomes), -np.inf)
        rows = self.space.feasible(genomes).nonzero()[0]
        scores[rows] = self.score(genomes[rows])
        return scores

    def price(self, genomes: Array) -> Array:
        """The amount that the fitness subtracts from the score of each mask."""
        return self._data.price(self.support(genomes), self.penalty, self.scale)

    def standard_error(self, genome: Array) -> float:
        """The standard error of a mask's score, from the variation between the folds."""
        task, mask = self._candidate(genome)
        with without_sklearn_autolog():
            return task.scoring.standard_error(fitting.responses_of(task, mask))

    def measures(self, best: Array) -> dict[str, float]:
        """The `search_score` of the best genome and its numeric settings, for the log."""
        numbers = {f"best.{name}": value for name, value in self._genomes.numbers_of(best).items()}
        return {"search_score": float(self.score(best)[0]), **numbers}

    def failure(self, genome: Array) -> Exception:
        """The error for which a mask ranks last."""
        if not self.space.feasible(genome[None])[0]:
            return ValueError("the subset breaks the limits on its size or its features")
        try:
            with without_sklearn_autolog():
                score = fitting.cross_validate(*self._candidate(genome))
        except Exception as error:
            return error
        if np.isfinite(score):
            return ValueError("the penalty is not finite")
        return ValueError(f"the scorer returned {score} (NaN or infinite)")

    def check_failures(
        self, genomes: Array, fitness: Array, failures: int, evaluations: int, is_exhaustive: bool
    ) -> None:
        """Raise `ValueError` if most candidates fail, or if all that lack some column do."""
        has_failed = fitness == -np.inf
        failed = genomes[has_failed]
        failed = failed[self.space.feasible(failed)]
        failed = failed[self.score(failed) == -np.inf]  # a limit or a penalty may rule subsets out
        if 2 * len(failed) <= has_failed.sum():
            return
        if are_most(failures, evaluations, is_exhaustive):
            raise self.failure_error(
                f"{failures} of {evaluations} candidates failed, so failures would decide the result. "
                "Leave out the subsets that cannot work, with min_features, max_features or excluded.",
                failed[0],
            )
        if has_failed.all():
            return
        with self.afresh():
            forced = self._forced.find(genomes[~has_failed], failed, self.score)
        if forced:
            columns = self.task.columns.listed(np.flatnonzero(self.genes == forced[0]))
            raise self.failure_error(
                f"Every candidate without {columns} failed, so failures would decide the result. "
                "List what the model cannot do without in `required`.",
                forced[1],
            )

    def describe(self, genome: Array) -> dict[str, Any]:
        """The names of the "selected" columns, the names of all the "features", and the "mask" of columns.

        With `params` there are also their values, as "params", and their genes, as "codes".
        """
        mask = self.support(genome)
        selected = [self.feature_names[column] for column in np.flatnonzero(mask)]
        facts = {"selected": selected, "features": self.feature_names, "mask": mask.astype(int).tolist()}
        if not self._genomes.params:
            return facts
        settings = {name: plain(value, whole=True) for name, value in self.settings(genome).items()}
        return facts | {"params": settings, "codes": self._genomes.codes_of(np.asarray(genome)).tolist()}

    def genome_of(self, description: Mapping[str, Any]) -> Array:
        """The genome that `describe` described."""
        return self._genomes.described(description)

    def arrays(self) -> dict[str, Array]:
        """The folds, if we made them: a later release may make others from the same settings."""
        if self._makes_folds:
            return self.task.folds.packed()
        return {}

    def adopt(self, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """Go on with the folds, the backend and the defaults that a checkpoint was written with."""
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
        estimator = task.estimator
        if params:
            estimator = clone(estimator).set_params(**params)
        self.pooled = settings.get("pooled", self.pooled)
        self.penalty = settings.get("penalty", self.penalty)
        scoring = Scoring(estimator, self._scoring, task.target, folds, self.pooled)

        task = replace(task, estimator=estimator, folds=folds, scoring=scoring)
        veto = None
        if settings.get("backend") == "sklearn":
            veto = "the search was stored with this backend"
        elif "backend" not in settings and not self._genomes.params:
            veto = self.backend_reason
        self._use(self._scores.resumed(task, self.random_state, veto))

    def afresh(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Within this block, the cache gives no answers, and no cross-validation is counted."""
        return self._scores.afresh()

    def parameters(self) -> dict[str, Any]:
        """Every setting that decides the fitness, with fingerprints of the data and the folds."""
        return super().parameters() | self._parameters

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        task = self.task
        optional = {}
        if self._preprocessing is not None:
            optional = plain_settings("preprocessing", self._preprocessing)
        optional |= {f"params.{gene.name}": gene.description for gene in self._genomes.params}
        if self._sample:
            optional["search_rows"] = self._sample.rows
        is_told_by_name = task.scoring.name in METRICS and task.scoring.scorer.positive is None
        return {
            **plain_settings("estimator", task.estimator),
            **optional,
            "scoring": plain(task.scoring.name),
            "scorer": None if is_told_by_name else plain(task.scoring.scorer.call),
            "fit_params": plain(task.fit_params),
            "pooled": self.pooled,
            "cv": self._cv,
            "penalty": plain(self.penalty),
            "random_state": self.random_state,
            "backend": self.backend,
            "rows": task.columns.rows,
            "features": task.columns.count,
            "data_fingerprint": self._data.fingerprint,
            "folds_fingerprint": task.folds.fingerprint,
            "groups_fingerprint": fingerprint(task.folds.groups),
            "genes_fingerprint": self._data.genes_fingerprint,
        }
