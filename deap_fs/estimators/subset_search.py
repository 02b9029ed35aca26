"""The searches behind the estimators that choose subsets of features."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.model_selection import GroupKFold
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.checks import check_int
from deap_fs._utils.frames import is_frame, labels_of
from deap_fs._utils.naming import parameter_names
from deap_fs._utils.typing import (
    ColumnsLike,
    CVLike,
    Estimator,
    RandomStateLike,
    ScoringLike,
)
from deap_fs.estimators.inherited_settings import InheritedSettings
from deap_fs.estimators.ordering import started_from
from deap_fs.estimators.searching import Folder, SearchingEstimator
from deap_fs.estimators.side_by_side import side_by_side, threads_for
from deap_fs.estimators.stored_params import params_as_data, params_from_data
from deap_fs.evolution.front import Front
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.result import Result
from deap_fs.evolution.strategies.forward import ForwardSelection
from deap_fs.evolution.strategies.isbpso import ISBPSO
from deap_fs.evolution.strategies.names import StrategyChoice, as_strategy
from deap_fs.evolution.strategies.top_ranked import TopRanked
from deap_fs.evolution.toolbox import make_toolbox, runs_foreign_code
from deap_fs.problems.feature_subset import Backend, FeatureSubset
from deap_fs.problems.fitting import final_model, may_hold_users_code
from deap_fs.problems.genes import FeatureGroups
from deap_fs.problems.param_genes import Params
from deap_fs.problems.param_tasks import estimators_among, with_first_model
from deap_fs.problems.subset_data import Costs, Penalty
from deap_fs.tracking.automatic import with_automatic_logger
from deap_fs.validation.columns import text_labelled
from deap_fs.validation.routing import search_arguments, stack_arguments
from deap_fs.validation.row_sample import RowSample
from deap_fs.validation.scorers import final_step, scorer_for_routing
from deap_fs.validation.target import needs_target

#: The parameters that go to `FeatureSubset` as they are.
_PROBLEM_SETTINGS = (
    "scoring", "penalty", "costs", "min_features", "max_features",
    "required", "excluded", "feature_groups", "band_width", "n_jobs", "backend", "preprocessing", "params",
)  # fmt: skip
_FEWEST_SEARCH_ROWS = 50


def stability(supports: Array) -> float:
    """The index of Nogueira, Sechidis and Brown (2018): 1 for equal subsets, near 0 for random ones.

    `supports` has only the features that were free to choose. If none of them was chosen, the index is NaN.
    """
    if len(supports) < 2 or not supports.any():
        return np.nan
    by_chance = supports.mean() * (1 - supports.mean())
    if not by_chance:
        return 1.0
    return float(1 - supports.var(axis=0, ddof=1).mean() / by_chance)


class FittedSubset(NamedTuple):
    """What a genome stands for, fitted on all the rows."""

    estimator: Any
    preprocessing: Any
    settings: dict[str, Any]


class SubsetSearch(MetaEstimatorMixin, SearchingEstimator, InheritedSettings):
    """The settings and the searches that the selector and the committees share."""

    #: The labels of the frame in `fit` if they were numbers, such as wavelengths.
    _number_labels: list[float] | None = None

    def __init__(
        self,
        estimator: Estimator,
        strategy: StrategyChoice = "ga",
        budget: int = 3000,
        n_searches: int = 1,
        cv: CVLike | None = 5,
        scoring: ScoringLike | None = None,
        penalty: Penalty = 0.01,
        max_features: int | None = None,
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        *,
        min_features: int = 1,
        required: ColumnsLike | None = None,
        excluded: ColumnsLike | None = None,
        feature_groups: FeatureGroups | None = None,
        band_width: int | None = None,
        costs: Costs | None = None,
        start_from: Estimator | None = None,
        backend: Backend = "auto",
        search_rows: int | None = None,
        preprocessing: Estimator | None = None,
        params: Params | None = None,
    ) -> None:
        self.estimator: Any = estimator
        self.strategy = strategy
        self.budget = budget
        self.n_searches = n_searches
        self.cv = cv
        self.scoring = scoring
        self.penalty = penalty
        self.max_features: Any = max_features
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.min_features = min_features
        self.required: Any = required
        self.excluded: Any = excluded
        self.feature_groups = feature_groups
        self.band_width = band_width
        self.costs = costs
        self.start_from = start_from
        self.backend = backend
        self.search_rows = search_rows
        self.preprocessing = preprocessing
        self.params = params
        self._inherit_keywords()

    @classmethod
    def _base_settings(cls) -> list[str]:
        return parameter_names(SubsetSearch)

    @property
    def _model(self) -> Any:
        """The estimator, with a real model in place of a placeholder that `params` fills."""
        return with_first_model(self.estimator, self.params)

    def _problem_settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PROBLEM_SETTINGS}

    def _search(
        self, X: Data, y: Any, observers: Iterable[Observer], checkpoint: Folder, params: dict[str, Any]
    ) -> tuple[FeatureSubset, list[Result], list[Any]]:
        """Run the searches, each on its own shuffle of the folds.

        Returns the first one's problem, and each one's result and `_member`.
        """
        observers = with_automatic_logger(list(observers))
        seed = self._seed(checkpoint)
        count = check_int("n_searches", self.n_searches)
        seeds = [seed, *np.random.SeedSequence(seed).generate_state(count - 1).tolist()]
        settings = self._problem_settings() | self._routed(params)
        cv: Any = self.cv
        if isinstance(cv, Iterator):
            cv = list(cv)
        if self.search_rows is not None:
            cv = RowSample(cv, check_int("search_rows", self.search_rows, least=_FEWEST_SEARCH_ROWS))
            if cv.rows >= np.shape(X)[0]:
                cv = cv.cv

        first = FeatureSubset(self.estimator, X, y, cv=cv, random_state=seed, **settings)
        self._check_strategy()
        if not hasattr(X, "shape"):
            X = np.asarray(X)
        validate_data(self, text_labelled(X), skip_check_array=True)
        strategy = None
        if self.start_from is not None:
            strategy = started_from(self.start_from, self.strategy, first)
        # A search that resumes changes its problem to the checkpoint's, which the others must not inherit.
        original = copy(first)

        def search(number: int, observers: list[Observer]) -> tuple[Result, Any]:
            problem = first
            if number:
                problem = original._with_folds(self._model, cv, seeds[number])
            result = self._run(problem, seeds[number], observers, checkpoint, number, strategy=strategy)
            return result, self._member(first, result)

        tasks = [(partial(search, number), observers) for number in range(count)]
        threads = 1
        if count > 1 and checkpoint is None:  # later searches follow what the first one has stored
            threads = self._thread_count(first, observers)
        with self._parent_runs(observers, seed, checkpoint):
            results, members = map(list, zip(*side_by_side(tasks, threads), strict=True))
        self._summarise(first, results)
        return first, results, members

    def _check_strategy(self) -> None:
        kind = type(as_strategy(self.strategy))
        if self.params and kind in (ForwardSelection, TopRanked, ISBPSO):
            raise ValueError(
                f'{kind.__name__} searches only masks, so it cannot evolve params. Use "ga" or "pso".'
            )

    def _member(self, problem: FeatureSubset, result: Result) -> Any:
        """The model that one search contributes, if any. It is fitted while other searches run."""

    def _thread_count(self, problem: FeatureSubset, observers: list[Observer]) -> int:
        """How many searches run at once. A user's code need not be safe in threads."""
        is_ours = not runs_foreign_code(make_toolbox(problem, self.strategy, seed=0).search)
        # A splitter with a generator of its own gives folds that depend on the order of the calls.
        is_stateless = isinstance(getattr(self.cv, "random_state", None), Integral | None)
        is_known = type(self.cv).__module__.partition(".")[0] in ("builtins", "numpy", "sklearn", "deap_fs")
        steps = [self.preprocessing, *estimators_among(problem._genomes.params)]
        is_plain = not any(step is not None and may_hold_users_code(step) for step in steps)
        if not (is_ours and is_stateless and is_known and is_plain and problem.is_cheap):
            return 1
        columns = problem.task.columns
        return threads_for(self.n_jobs, columns.rows * columns.count, observers)

    def _parent_runs(
        self, observers: list[Observer], seed: int, checkpoint: Folder
    ) -> AbstractContextManager[None]:
        """A single search needs no parent run."""
        if self.n_searches == 1:
            return nullcontext()
        return self._under_parent_run(observers, seed, checkpoint)

    def _summarise(self, first: FeatureSubset, results: list[Result]) -> None:
        self._takes_frame = is_frame(first.task.columns.data)
        labels = labels_of(first.task.columns.data) or []
        are_numbers = hasattr(self, "feature_names_in_") and all(isinstance(x, int | float) for x in labels)
        self._number_labels = labels if labels and are_numbers else None
        self._saw_missing = bool(len(first.task.columns.missing))
        self.backend_ = first.backend
        self.pooled_ = first.pooled
        self.search_rows_ = first.task.columns.rows
        if first._sample:
            self.search_rows_ = len(first.task.folds.used_rows())
        supports = first.support([result.best for result in results])
        self._is_free = np.isin(first.genes, first._genomes.masks.free)
        self.frequencies_ = supports.mean(axis=0)
        self.stability_ = stability(supports[:, self._is_free])
        self.front_ = results[0].front if len(results) == 1 else None
        if isinstance(self.front_, Front):
            self.front_ = replace(self.front_, masks=first._genomes.masks_of(self.front_.masks))
        self._records = [
            {"search": number} | row for number, result in enumerate(results) for row in result.records
        ]

    @property
    def history_(self) -> pd.DataFrame:
        """A row for each generation of each search."""
        check_is_fitted(self)
        return pd.DataFrame(self._records)

    def __getstate__(self) -> dict[str, Any]:
        """A saved model opens in a time that grows with its objects, so long lists become arrays."""
        state = dict(super().__getstate__())
        if "_records" in state:
            state["_records"] = {
                name: column.to_numpy() for name, column in pd.DataFrame(self._records).items()
            }
        if "feature_names_in_" in state:
            state["_feature_names"] = json.dumps(state.pop("feature_names_in_").tolist())
        if isinstance(state.get("params"), dict):
            state["params"], state["_params_as_data"] = params_as_data(state["params"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if "_params_as_data" in state:
            state["params"] = params_from_data(state["params"], state.pop("_params_as_data"))
        if "_feature_names" in state:
            state["feature_names_in_"] = np.array(json.loads(state.pop("_feature_names")), dtype=object)
        super().__setstate__(state)

    def _routed(self, params: dict[str, Any]) -> dict[str, Any]:
        """The arguments of `FeatureSubset` for the metadata passed to `fit`."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            fit_params = dict(routed.estimator.fit)
            weights = routed.get("scorer", {}).get("score", fit_params).get("sample_weight")
            groups = routed.splitter.split.get("groups")
            if of_stacks := stack_arguments(self._model, groups):
                fit_params.pop("groups", None)
            return {
                "groups": groups,
                "sample_weight": weights,
                "fit_params": fit_params | of_stacks,
            }
        rest = dict(params)
        groups = rest.pop("groups", None)
        weights = rest.pop("sample_weight", None)
        return {
            "groups": groups,
            "sample_weight": weights,
            "fit_params": search_arguments(self._model, weights, groups) | rest,
        }

    def get_metadata_routing(self) -> MetadataRouter:
        """Tell scikit-learn how `fit` passes metadata to the estimator, the splitter and the scorer."""
        router = MetadataRouter(owner=type(self).__name__)
        router.add(
            estimator=self.estimator, method_mapping=_from_fit("fit").add(caller="score", callee="score")
        )
        # A number of folds keeps groups whole, so it asks for them as GroupKFold does.
        splitter = self.cv if hasattr(self.cv, "split") else GroupKFold()
        router.add(splitter=splitter, method_mapping=_from_fit("split"))
        scorer = scorer_for_routing(self._model, self.scoring)
        mapping = _from_fit("score")
        # A scorer that has said nothing about weights takes those of the fit.
        with suppress(UnsetMetadataPassedError):
            MetadataRouter(owner=type(self).__name__).add(scorer=scorer, method_mapping=mapping).route_params(
                caller="fit", params={"sample_weight": 1.0}
            )
            router.add(scorer=scorer, method_mapping=mapping)
        return router

    @staticmethod
    def _fit_on(problem: FeatureSubset, genome: Array) -> FittedSubset:
        task, support = problem._candidate(genome)
        with without_sklearn_autolog():
            model = final_model(task, support)
        return FittedSubset(model, getattr(task.preprocessing, "fitted", None), problem.settings(genome))

    def _checked(self, X: Data) -> Data:
        """`X` in the form that the fitted models were given, if its columns are those of `fit`."""
        check_is_fitted(self)
        X = self._full_width(X)
        keep = self._takes_frame and is_frame(X)
        checked = validate_data(
            self,
            text_labelled(X),
            reset=False,
            skip_check_array=keep,
            dtype=None,
            accept_sparse="csr",
            ensure_all_finite=not get_tags(self).input_tags.allow_nan,
        )
        if not keep:
            return checked
        if self._number_labels and isinstance(X, pd.DataFrame):
            return X.set_axis(self._number_labels, axis=1)  # columns that were taken by name have text labels
        return X

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = get_tags(self._model)
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags = deepcopy(inner.classifier_tags)
        tags.regressor_tags = deepcopy(inner.regressor_tags)
        tags.target_tags.required = needs_target(self._model)
        tags.target_tags.multi_output = inner.target_tags.multi_output
        tags.input_tags.sparse = inner.input_tags.sparse
        # A pipeline's own tags do not tell of its imputer.
        imputes = any(
            type(part).__module__.startswith("sklearn.impute")
            for part in self.estimator.get_params().values()
        )
        takes_nan = get_tags(final_step(self._model)).input_tags.allow_nan
        ignores = self.excluded is not None and bool(np.size(self.excluded))  # the model checks the rest
        imputes = imputes or self.preprocessing is not None  # it checks its own input
        tags.input_tags.allow_nan = imputes or takes_nan or ignores or getattr(self, "_saw_missing", False)
        return tags


def _from_fit(callee: str) -> MethodMapping:
    """A pipeline calls `fit_transform`, which scikit-learn 1.6 does not route as it routes `fit`."""
    return MethodMapping().add(caller="fit", callee=callee).add(caller="fit_transform", callee=callee)
