"""Models on nested subsets of growing size, with the ranking fitted inside each fold."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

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
from deap_fs.problems.narrowing.model import Narrowing
from deap_fs.studies.core.appraisal import Tested, appraise, run_baselines
from deap_fs.studies.core.baselines import standard_baselines
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.fit_runner import running_fits
from deap_fs.studies.core.fits import FitJob, FitResult, scores_of
from deap_fs.studies.core.models import (
    data_of,
    frozen_in,
    named_models,
    predicts_one_value,
    row_labels,
    settings_of,
)
from deap_fs.studies.core.options import Options, Progress, Tracking
from deap_fs.studies.core.seeds import fit_seed, seeded_study
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.core.statistics import (
    overlap_of,
)
from deap_fs.studies.core.tabulating import check_any_finished, curves_of, table_of
from deap_fs.studies.subset_curve.arguments import named_rankings, repeats_by_name, shuffled_folds, steps_of
from deap_fs.studies.subset_curve.jobs import GivenOrder, RankingJob, SubsetJob
from deap_fs.studies.subset_curve.result import SubsetCurve
from deap_fs.studies.subset_curve.subsets import run_models, subsets_of, usage_of
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring

RankingLike: TypeAlias = Estimator | Iterable[str | int]


def subset_curve(
    ranking: RankingLike | Mapping[str, RankingLike],
    models: Mapping[str, Estimator],
    X: TableLike,
    y: TargetLike | None,
    sizes: Iterable[int] | None = None,
    cv: CVLike = 5,
    groups: TargetLike | None = None,
    random_state: RandomStateLike = None,
    *,
    thresholds: Iterable[float] | None = None,
    repeats: int = 1,
    fewer_repeats: Mapping[str, int] | None = None,
    scoring: ScoringLike | None = None,
    sample_weight: ArrayLike | None = None,
    fit_params: Mapping[str, Mapping[str, object]] | None = None,
    n_jobs: int | None = None,
    client: ClientLike | None = None,
    checkpoint: PathLike | None = None,
    tracking: Tracking = True,
    progress: Progress = True,
) -> SubsetCurve:
    """Cross-validate each model on the first k features of a ranking, for each k.

    Parameters
    ----------
    ranking : estimator, list of columns, or a mapping of names to several of those
        A filter; anything with `ranking_`, `feature_importances_`, `scores_` or `coef_`; or a selector with
        `NSGA2`, which gives its front. Any other selector gives one point: its own subset. Each is fitted
        once on each training fold, for all the sizes and models.
    models : mapping of name to estimator
        The models to fit on each subset.
    X : array-like or DataFrame of shape (rows, features)
        The features.
    y : array-like of shape (rows,) or (rows, targets)
        The target.
    sizes : iterable of int, optional
        The numbers of features. By default there are twelve, evenly spaced on a log scale.
    cv : int, splitter or iterable of splits, default=5
        The folds, made as for `FeatureSubset`.
    groups : array-like of shape (rows,), optional
        Rows with the same label stay together, in these folds and in those of any search.
    random_state : int or Generator, optional
        The seed of the folds, and of each ranking or model that has no seed. By default it is a new one.
    thresholds : iterable of float, optional
        In place of `sizes`: keep the features with at least each of these fractions of the top importance.
    repeats : int, default=1
        How often the folds are shuffled.
    fewer_repeats : mapping of name to int, optional
        The repeats of slow models or rankings, which then take only the first shuffles.
    scoring : str or callable, optional
        The metric of the held-out rows. By default it is accuracy or R².
    sample_weight : array-like of shape (rows,), optional
        The weight of each row in the held-out scores, and in every fit that takes weights, the baselines too.
    fit_params : mapping of name to mapping, optional
        For any of the models, more arguments of its `fit`. One with a value for each row is cut to the
        training rows.
    n_jobs : int, optional
        The number of fits that run at once, in processes; -1 uses all cores. By default there is one.
    client : distributed.Client or str, optional
        A Dask client, or the address of a scheduler, to run the fits on in place of `n_jobs`.
    checkpoint : str or path, optional
        A folder for the finished fits. If the study is started again, it runs only the missing fits and the
        failed ones. Other data, settings or objectives raise `ValueError`.
    tracking : bool or MLflowLogger, default=True
        Whether to log the study to MLflow, as a parent run with a child run for each search.
    progress : bool, default=True
        Whether to show a progress bar, if standard error is a terminal.

    Returns
    -------
    SubsetCurve
        The score and the costs at each size, and the best size for each model.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> models = {"bayes": GaussianNB()}
    >>> curve = fs.subset_curve([2, 0, 1], models, X, y, sizes=[1, 3], cv=2, random_state=0, tracking=False)
    >>> curve.means["size"].tolist()
    [1.0, 3.0]
    """
    models = named_models(models)
    options = Options(
        n_jobs=n_jobs, client=client, checkpoint=checkpoint, tracking=tracking, progress=progress
    )
    with seeded_study(random_state, options, ranking, models, cv, scoring) as seed:
        data = data_of(models, X, y, groups, scoring, sample_weight, fit_params)
        for name, model in models.items():
            Narrowing(model, dict(data.fit_params_by_model.get(name, {})), data.X, data.target.y).check()
        rankings = named_rankings(ranking, data.columns)
        steps = steps_of(sizes, thresholds, rankings, data.columns.count)
        counts = repeats_by_name(repeats, fewer_repeats or {}, [*rankings, *models])
        estimators = [*rankings.items(), *models.items()]
        splitting = Splitting.of(data, [each for _, each in estimators], options)
        shuffles = shuffled_folds(splitting, cv, repeats, seed)
        baselines = standard_baselines(data, shuffles[0].ordered)
        scorings = {
            (name, repeat): Scoring(model, data.scoring, data.target, folds)
            for name, model in models.items()
            for repeat, folds in enumerate(shuffles[: counts[name]])
        }
        first_scoring = next(iter(scorings.values()))
        along = "size" if thresholds is None else "threshold"
        needed_shuffles = shuffles[: max(counts[name] for name in models)]
        ranking_jobs = [
            RankingJob(
                {"ranking": name, "repeat": repeat, "fold": fold},
                estimator,
                *split,
                fit_seed(seed, repeat, fold),
                steps=steps,
                by_threshold=thresholds is not None,
            )
            for name, estimator in rankings.items()
            for repeat, folds in enumerate(needed_shuffles[: counts[name]])
            for fold, split in enumerate(folds)
        ]
        settings = settings_of(rankings, "rankings") | settings_of(models, "models")
        settings |= splitting.settings() | {
            f"{along}s": list(steps),
            "scoring": plain(first_scoring.name),
            "folds_fingerprint": shuffles[0].fingerprint,
            "random_state": seed,
        }

        most_fits = len(steps) * sum(
            job.labels["repeat"] < counts[name] for job in ranking_jobs for name in models
        )
        count = len(ranking_jobs) + most_fits + len(baselines) * sum(map(len, shuffles))
        with running_fits("curve", data, settings, count, options) as runner:
            ranked = runner.run(ranking_jobs)
            check_any_finished(ranked)
            subsets = subsets_of(ranking_jobs, ranked, steps)
            jobs, results = run_models(runner, models, counts, subsets)
            runner.bar.advance(most_fits - sum(bool(job.columns) for job in jobs))
            points = _points(data, jobs, results)
            facts: dict[str, Any] = {
                "scoring": settings["scoring"],
                "along": along,
                "overlap": overlap_of(list(shuffles[0])),
                "frozen": [
                    name for name, each in estimators if isinstance(each, GivenOrder) or frozen_in(each)
                ],
                "features": data.columns.names,
                "used": usage_of(subsets, data.columns.count),
                "rows": _rows(data, jobs, results) if predicts_one_value(first_scoring) else None,
                "intervals": [point.estimate.interval() for point in points],
            }
            # The searches of the rankings are in MLflow. They are no rows of this table.
            study = SubsetCurve(_table(jobs, results, scorings), curves_of([]), facts)
            scores = study.means["held_out_score"]
            if scores.notna().any():
                best = points[scores.idxmax()]
                facts["appraisal"] = appraise(data, best, run_baselines(runner, baselines, best.folds, seed))
            return runner.conclude(study)


def _points(data: StudyData, jobs: Sequence[FitJob], results: Sequence[FitResult]) -> list[Tested]:
    """Each ranking, model and step over all its repeats, in the order of `SubsetCurve.means`."""
    points = []
    folds: dict[int, Folds] = {}
    starts = [place for place, job in enumerate(jobs) if not (job.labels["repeat"] or job.labels["fold"])]
    for start, end in pairwise([*starts, len(jobs)]):
        if end - start not in folds:  # points with equally many repeats have the same folds
            folds[end - start] = data.folds([(job.train, job.test) for job in jobs[start:end]], 0)
        points.append(Tested.of(data, jobs[start].model, folds[end - start], results[start:end]))
    return points


def _table(jobs: list[SubsetJob], results: list[FitResult], scorings: dict[Any, Scoring]) -> pd.DataFrame:
    starts = [place for place, job in enumerate(jobs) if not job.labels["fold"]]
    by_fold, by_repeat = np.empty((2, len(jobs)))
    for start, end in pairwise([*starts, len(jobs)]):
        scoring = scorings[jobs[start].labels["model"], jobs[start].labels["repeat"]]
        by_repeat[start:end], by_fold[start:end] = scores_of(scoring, results[start:end])
    table = table_of(jobs, results, {"held_out_score": by_fold, "repeat_score": by_repeat})
    table["size"] = [len(job.columns) for job in jobs]
    for name in ("model_bytes", "test_seconds"):
        values = [float(result.measures.get(name, np.nan)) for result in results]
        table.insert(table.columns.get_loc("seconds") + 1, name, values)
    return table.drop(columns=["search_score", "search_fitness", "evaluations"])


def _rows(data: StudyData, jobs: Sequence[FitJob], results: Sequence[FitResult]) -> dict[str, list[Any]]:
    """Each row's mean error: first over a model's fits, since some have more of them."""
    target = data.target
    errors = {}
    assert target.values is not None
    for name, pairs in groupby(zip(jobs, results, strict=True), lambda pair: pair[0].labels["model"]):
        counts, sums = np.zeros((2, len(target.y)))
        for job, result in pairs:
            if result.response is not None:
                misses = np.abs(np.ravel(result.response) - target.values[job.test].ravel())
                counts[job.test] += 1
                sums[job.test] += misses if target.classes is None else misses > 0
        errors[name] = pd.Series(sums) / counts
    means = pd.DataFrame(errors).mean(axis=1).tolist()
    return {"row": row_labels(data), "target": target.y.tolist(), "error": means}
