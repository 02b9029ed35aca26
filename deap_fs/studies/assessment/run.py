"""Nested cross-validation of a model that searches, with baselines to hold it against."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import PredefinedSplit
from sklearn.utils.validation import check_is_fitted

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int
from deap_fs._utils.plain import plain
from deap_fs._utils.typing import (
    ClientLike,
    CVLike,
    Estimator,
    PathLike,
    RandomStateLike,
    ScoringLike,
    TableLike,
    TargetLike,
)
from deap_fs._utils.versions import library_versions
from deap_fs.estimators.subset_search import stability
from deap_fs.evolution.generation import Observer
from deap_fs.studies.assessment.description import design_of
from deap_fs.studies.assessment.external import ExternalSet
from deap_fs.studies.assessment.findings import Naming, errors_of, findings_of
from deap_fs.studies.assessment.positive import settle_positive
from deap_fs.studies.assessment.result import Assessment
from deap_fs.studies.assessment.threads import execute_in_threads
from deap_fs.studies.core.appraisal import Tested, baseline_fits, tested_baselines
from deap_fs.studies.core.baselines import plain_model_names, relatives_of, standard_baselines
from deap_fs.studies.core.choices import free_among, spectrum_of, supports_of
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import described, listed, name_of_model, searching
from deap_fs.studies.core.fit_runner import running_fits
from deap_fs.studies.core.fits import FitJob, FitResult, own_scores, scores_of
from deap_fs.studies.core.kinds import kind_of
from deap_fs.studies.core.models import target_names
from deap_fs.studies.core.options import Options, Progress, Tracking
from deap_fs.studies.core.permutations import permutation
from deap_fs.studies.core.runner import Runner
from deap_fs.studies.core.seeds import fit_seed, seeded_study
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.core.tabulating import curves_of, table_of
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring

#: With fewer, no p-value can reach 0.05.
_ENOUGH_PERMUTATIONS = 19


def assess(
    model: Estimator,
    X: TableLike,
    y: TargetLike | None,
    cv: CVLike = 5,
    groups: TargetLike | None = None,
    random_state: RandomStateLike = None,
    *,
    test: tuple[TableLike, TargetLike] | tuple[TableLike, TargetLike, TargetLike | None] | None = None,
    final_model: Estimator | None = None,
    positive: object = None,
    scoring: ScoringLike | None = None,
    sample_weight: ArrayLike | None = None,
    fit_params: Mapping[str, object] | None = None,
    permutations: int = 0,
    observers: Iterable[Observer] = (),
    n_jobs: int | None = None,
    client: ClientLike | None = None,
    checkpoint: PathLike | None = None,
    tracking: Tracking = None,
    progress: Progress = True,
) -> Assessment:
    """Nested cross-validation: repeat the whole search on each training fold, and score the rows left out.

    The model is fitted exactly as it is given, so the score holds for the model that its own `fit` makes.

    Parameters
    ----------
    model : estimator
        One of our estimators that search, alone or as a step of a pipeline.
    X : array-like or DataFrame of shape (rows, features)
        The features.
    y : array-like of shape (rows,) or (rows, targets)
        The target.
    cv : int, splitter or iterable of splits, default=5
        The outer folds, made as for `FeatureSubset`. Pass a repeated splitter to repeat them. If the model's
        own folds follow the order of time, so does a number of outer folds, and a `cv` that shuffles raises
        `ValueError`.
    groups : array-like of shape (rows,), optional
        Rows with the same label stay together, in the outer folds and in those of the searches.
    random_state : int or Generator, optional
        The seed of the folds, and of each part of the model that has no seed. By default it is a new one.
    test : tuple, optional
        An external test set, as `(X_test, y_test)` or `(X_test, y_test, groups_test)`. The model and the
        baselines are fitted on all the rows of `X`, and scored once on it. The columns of a DataFrame are
        matched by name. The summary warns if it repeats rows or groups of the training data.
    final_model : estimator, optional
        `model`, already fitted on `X` and `y`. It is scored on `test` in place of a new fit.
    positive : label, optional
        The class that sensitivity, specificity and a score such as "f1" refer to. Of two classes, it is by
        default 1, or else the later one in sorted order.
    scoring : str or callable, optional
        The metric of the held-out rows. By default it is that of the search.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row in the held-out scores, and in every fit that takes weights, the baselines too.
    fit_params : mapping, optional
        More arguments for the model's `fit`. One with a value for each row is cut to the training rows.
    permutations : int, default=0
        How often to do it all again with shuffled targets, for `p_value`.
    observers : iterable of callable, default=()
        They are shown each generation of the model's searches, which then run in this process.
    n_jobs : int, optional
        The number of fits that run at once, in processes; -1 uses all cores. By default there is one.
    client : distributed.Client or str, optional
        A Dask client, or the address of a scheduler, to run the fits on in place of `n_jobs`.
    checkpoint : str or path, optional
        A folder for the finished fits. If the study is started again, it runs only the missing fits and the
        failed ones. Other data, settings or objectives raise `ValueError`.
    tracking : bool or MLflowLogger, optional
        Whether to log the study to MLflow, as a parent run with a child run for each search. By default it
        logs only if `autolog` is on.
    progress : bool, default=True
        Whether to show a progress bar, if standard error is a terminal.

    Returns
    -------
    Assessment
        The held-out score with its interval, the baselines, the predictions and their figures, and how often
        each feature was chosen.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> model = fs.EvolutionarySelector(GaussianNB(), budget=15, cv=2)
    >>> study = fs.assess(model, X, y, cv=2, random_state=0)
    >>> study.held_out_score > study.chance_score
    True
    >>> study = fs.assess(model, X[:40], y[:40], cv=2, random_state=0, test=(X[40:], y[40:]))
    >>> study.test_score > 0.8
    True
    """
    searching(model)
    _check_final_model(final_model, model, test)
    options = Options(
        n_jobs=n_jobs, client=client, checkpoint=checkpoint, tracking=tracking, progress=progress
    )
    observers = tuple(observers)
    with seeded_study(random_state, options, model, cv, scoring) as seed:
        data = StudyData(model, X, y, groups, scoring, sample_weight, fit_params)
        data.pools_rmse = True
        naming = Naming(target_names(y, data), data.target.classes, settle_positive(data, positive))
        model = data.model
        cv = listed(cv)
        splitting = Splitting.of(data, [model], options)
        folds = splitting.folds(cv, seed)
        scoring_name = plain(data.scoring_on(folds).name)
        external = None if test is None else ExternalSet.of(test, data, y, groups, folds.ordered)
        baselines = relatives_of(model, folds.ordered) | standard_baselines(data, folds.ordered, model)
        shuffles = _shuffles(splitting, cv, folds, check_int("permutations", permutations, 0), seed)

        own_jobs = _jobs(model, folds, seed, {}, observers=observers, keeps_answers=True)
        batches = [
            own_jobs,
            baseline_fits(baselines, folds, seed, keeps_answers=True),
            external.baseline_jobs(baselines, data, seed) if external else [],
            *(
                _jobs(model, each, seed, {"shuffle": number}, order=order, is_baseline=True)
                for number, (order, each) in enumerate(shuffles)
            ),
        ]
        count = sum(map(len, batches)) + (external is not None)
        settings = described(model) | splitting.settings()
        settings |= {"scoring": scoring_name, "folds_fingerprint": folds.fingerprint, "random_state": seed}

        with running_fits("assess", data, settings, count, options) as runner:
            if external:  # first, so that a test set which the model cannot read costs the least
                final_model, final = external.test_final(runner, final_model, seed, observers, checkpoint)
            own_results, baseline_results, test_results, *shuffled = _run_together(runner, batches)
            own = Tested.of(data, model, folds, own_results)
            rivals = tested_baselines(data, baselines, folds, baseline_results)
            study = _assessment(data, own_jobs, own, rivals, naming)
            study.facts["design"] = design_of(data, folds, own_results, naming.targets, seed)
            _add_permutations(study, data, shuffles, shuffled)
            if external:
                study.final_model = final_model
                rivals = tested_baselines(external.data, baselines, external.folds, test_results)
                _add_test(study, external, final, rivals, naming)
            return runner.conclude(study)


def _check_final_model(final_model: Any, model: Any, test: Any) -> None:
    if final_model is None:
        return
    if test is None:
        raise ValueError("final_model has no effect without test.")
    if type(searching(final_model)[1]) is not type(searching(model)[1]):
        raise ValueError("final_model must be a fitted form of model, but it is another kind of estimator.")
    check_is_fitted(final_model)


def _run_together(runner: Runner, batches: Sequence[Sequence[FitJob]]) -> list[list[FitResult]]:
    """The results of each batch. They run as one list, so that no worker waits for a batch to end."""
    results = iter(runner.run([job for batch in batches for job in batch], execute_in_threads))
    return [list(islice(results, len(batch))) for batch in batches]


def _assessment(
    data: StudyData, jobs: list[FitJob], own: Tested, rivals: dict[str, Tested], naming: Naming
) -> Assessment:
    tested = {"held_out": own} | rivals
    by_fold = {f"{name}_score": each.estimate.by_fold for name, each in tested.items()}
    table = table_of(jobs, own.results, by_fold)
    if table["status"].ne("finished").any():  # a mean of the folds that happened to work would flatter
        table["held_out_score"] = own_scores(data, jobs, own.results)
    scoring = data.overall(data.scoring_on(own.folds))
    findings, predictions = findings_of(data, own, rivals, naming)
    facts = findings | {
        "model": name_of_model(data.model),
        "scoring": plain(scoring.name),
        "pooled": scoring.pooled,
        "search_scoring": _search_scoring(data, own.results) or plain(scoring.name),
        "fitness": kind_of(searching(data.model)[1]).own_fitness,
        "plain_models": plain_model_names(data.model),
        "held_out_score": own.estimate.score,
        "errors": errors_of(data, tested),
        "positive": plain(naming.positive),
        "versions": dict(library_versions()),
    }
    if rows := _sampled_rows(own.results):
        facts["search_rows"] = rows
    facts |= _agreement(own.results, data)
    return Assessment(table, curves_of(own.results), facts, predictions=predictions)


def _add_permutations(
    study: Assessment, data: StudyData, shuffles: list[tuple[Array, Folds]], results: list[list[FitResult]]
) -> None:
    study.facts["permutation_scores"] = [
        _shuffled_score(data, *shuffle, each) for shuffle, each in zip(shuffles, results, strict=True)
    ]
    if len(shuffles) >= _ENOUGH_PERMUTATIONS:  # the summary must not contradict its own p-value
        is_higher = study.held_out_score > study.chance_score
        study.facts["appraisal"]["beats_chance"] = is_higher and study.p_value <= 0.05


def _add_test(
    study: Assessment, external: ExternalSet, final: FitResult, rivals: dict[str, Tested], naming: Naming
) -> None:
    data = external.data
    own = Tested.of(data, study.final_model, external.folds, [final])
    findings, predictions = findings_of(data, own, rivals, naming)
    study.facts["test"] = findings | {
        "errors": errors_of(data, {"test": own} | rivals),
        "groups": None if data.groups is None else int(data.groups.max() + 1),
        "cautions": external.cautions_for(study.final_model),
    }
    if predictions is not None:
        study.test_predictions = predictions.drop(columns="fold")
    if len(final.subsets) == 1:
        study.facts["selected"] = [final.features[column] for column in final.subsets[0]]


def _jobs(model: Any, folds: Folds, seed: int, labels: dict[str, Any], **rest: Any) -> list[FitJob]:
    return [
        FitJob(labels | {"fold": fold}, model, *split, fit_seed(seed, fold), **rest)
        for fold, split in enumerate(folds)
    ]


def _shuffles(
    splitting: Splitting, cv: Any, folds: Folds, count: int, seed: int
) -> list[tuple[Array, Folds]]:
    """Each permutation with folds of its own, since those of the true target are stratified by it."""
    is_fixed = isinstance(cv, PredefinedSplit) or not (isinstance(cv, Integral) or hasattr(cv, "split"))
    target = splitting.data.target
    orders = [permutation(target, folds, is_fixed, fit_seed(seed, number, 2)) for number in range(count)]
    return [(order, splitting.folds(cv, seed, order)) for order in orders]


def _shuffled_score(data: StudyData, order: Array, folds: Folds, results: list[FitResult]) -> float:
    with suppress(ValueError):  # no fold of this shuffle can carry the metric
        return scores_of(data.overall(data.scoring_on(folds, order)), results)[0]
    return np.nan


def _search_scoring(data: StudyData, results: Sequence[FitResult]) -> str | None:
    """The metric of the estimator's `search_score_`. A network's goes by its task."""
    search = searching(data.model)[1]
    if kind_of(search).own_fitness:
        return str(plain(Scoring(search, search.scoring, data.target, None).name))
    logs = [log for result in results for log in result.search_logs]
    if not logs:
        return None
    settings = logs[0].parameters
    usual = "accuracy" if settings.get("task") == "classification" else "r2"
    return str(settings.get("scoring") or usual)


def _sampled_rows(results: Sequence[FitResult]) -> int | None:
    """The size of the searches' samples, if they used any."""
    sizes = (log.parameters.get("search_rows") for result in results for log in result.search_logs)
    return next(filter(None, sizes), None)


def _agreement(results: Sequence[FitResult], data: StudyData) -> dict[str, Any]:
    names, supports = supports_of(results, data.columns.names)
    if not len(supports):
        return {"features": [], "frequencies": [], "stability": np.nan}
    return {
        "features": names,
        "frequencies": supports.mean(axis=0).tolist(),
        "stability": stability(supports[:, free_among(results, names)]),
        "spectrum": spectrum_of(data.columns) if names == data.columns.names else None,
    }
