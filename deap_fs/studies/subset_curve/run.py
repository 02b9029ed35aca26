"""Models on nested subsets of growing size, with the ranking fitted inside each fold."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any, Unpack

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Data
from deap_fs._utils.checks import check_choice, check_float, check_int
from deap_fs._utils.plain import plain
from deap_fs.problems.fitting import may_read_names
from deap_fs.studies.core import models as lineup
from deap_fs.studies.core.appraisal import Tested, appraise, run_baselines
from deap_fs.studies.core.baselines import standard_baselines
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.fits import FitJob, FitResult, scores_of
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.runner import Runner, running
from deap_fs.studies.core.seeds import fit_seed, study_seed
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.core.statistics import overlap_of
from deap_fs.studies.core.study import tabulate
from deap_fs.studies.subset_curve.jobs import GivenOrder, RankingJob, SubsetJob
from deap_fs.studies.subset_curve.result import SubsetCurve
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.scorers import final_step
from deap_fs.validation.scoring import Scoring

_SIZES = 12


def subset_curve(
    ranking: Any,
    models: Mapping[str, Any],
    X: Data,
    y: Any,
    sizes: Iterable[int] | None = None,
    cv: Any = 5,
    groups: Any = None,
    random_state: Any = None,
    *,
    thresholds: Iterable[float] | None = None,
    repeats: int = 1,
    fewer_repeats: Mapping[str, int] | None = None,
    scoring: Any = None,
    **options: Unpack[Options],
) -> SubsetCurve:
    """Cross-validate each model on the first k features of a ranking, for each k.

    Parameters
    ----------
    ranking : estimator, list of columns, or a mapping of names to several of those
        A filter; anything with `ranking_`, `feature_importances_`, `scores_` or `coef_`; or a selector with
        `NSGA2`, which gives its front. Any other selector gives one point: its own subset. Each is fitted
        once on each training fold, for all the sizes and models.
    models : mapping of name to estimator
    sizes : iterable of int, optional
        By default twelve, evenly spaced on a log scale.
    cv : int or splitter
        Made into folds as for `FeatureSubset`.
    groups : array-like of shape (rows,), optional
    thresholds : iterable of float, optional
        Instead of sizes: keep the features with at least each of these shares of the top importance.
    repeats : int
        Shuffles of the folds.
    fewer_repeats : mapping of name to int, optional
        For slow models or rankings, which then take only the first shuffles.
    scoring : str or callable, optional
        By default accuracy or R².
    **options
        n_jobs, client, checkpoint, tracking, progress: see `Options`. It logs unless `tracking=False`.
    """
    named, seed = lineup.named_models(models), study_seed(random_state, options)
    data = lineup.data_of(named, X, y, groups, scoring)
    rankings = _rankings(ranking, data.columns)
    steps = _steps(sizes, thresholds, rankings, data.columns.count)
    counts = _repeats(repeats, fewer_repeats or {}, [*rankings, *named])
    splitting = Splitting.of(data, [*rankings.values(), *named.values()], options)
    shuffles = _shuffles(splitting, cv, repeats, seed)
    baselines = standard_baselines(data, shuffles[0].ordered)
    judges = {
        (name, repeat): Scoring(model, data.scoring, data.target, folds)
        for name, model in named.items()
        for repeat, folds in enumerate(shuffles[: counts[name]])
    }
    first, judge = shuffles[0], next(iter(judges.values()))
    ranked = [
        RankingJob(
            {"ranking": name, "repeat": repeat, "fold": fold},
            each,
            *split,
            fit_seed(seed, repeat, fold),
            steps=steps,
            by_threshold=thresholds is not None,
        )
        for name, each in rankings.items()
        for repeat, folds in enumerate(shuffles[: min(counts[name], max(counts[model] for model in named))])
        for fold, split in enumerate(folds)
    ]
    along = "size" if thresholds is None else "threshold"
    settings = lineup.settings_of(rankings, "rankings") | lineup.settings_of(named, "models")
    settings |= splitting.settings() | {
        f"{along}s": list(steps),
        "scoring": plain(judge.name),
        "folds_fingerprint": first.fingerprint,
        "random_state": seed,
    }
    most = len(steps) * sum(fit.labels["repeat"] < counts[name] for fit in ranked for name in named)

    count = len(ranked) + most + len(baselines) * sum(map(len, shuffles))
    with running("curve", data, settings, count, Options(tracking=True) | options) as runner:
        families = runner.run(ranked)
        _, curves = tabulate(ranked, families, {})
        subsets = _subsets(ranked, families, steps)
        fits, results = _run_models(runner, named, counts, subsets)
        runner.bar.advance(most - sum(bool(fit.columns) for fit in fits))
        facts: dict[str, Any] = {
            "scoring": settings["scoring"],
            "along": along,
            "overlap": overlap_of(list(first)),
            "frozen": [
                name
                for name, each in [*rankings.items(), *named.items()]
                if isinstance(each, GivenOrder) or lineup.frozen_in(each)
            ],
            "features": data.columns.names,
            "used": _used(subsets, data.columns.count),
            "rows": _rows(data, fits, results) if lineup.predicts_one_value(judge) else None,
        }
        points = _points(data, fits, results)
        facts["intervals"] = [point.estimate.interval() for point in points]
        # The searches of the rankings are in MLflow. They are no rows of this table.
        study = SubsetCurve(_table(fits, results, judges), curves[:0], facts)
        if (scores := study.means["held_out_score"]).notna().any():
            best = points[scores.idxmax()]
            facts["appraisal"] = appraise(data, best, run_baselines(runner, baselines, best.folds, seed))
        return runner.conclude(study)


def _points(data: StudyData, fits: Sequence[FitJob], results: Sequence[FitResult]) -> list[Tested]:
    """Each ranking, model and step over all its repeats, in the order of `SubsetCurve.means`."""
    points = []
    folds: dict[int, Folds] = {}
    starts = [place for place, fit in enumerate(fits) if not (fit.labels["repeat"] or fit.labels["fold"])]
    for start, end in pairwise([*starts, len(fits)]):
        if end - start not in folds:  # points with equally many repeats have the same folds
            folds[end - start] = data.folds([(fit.train, fit.test) for fit in fits[start:end]], 0)
        points.append(Tested.of(data, fits[start].model, folds[end - start], results[start:end]))
    return points


def _rankings(ranking: Any, columns: Columns) -> dict[str, Any]:
    def estimator(given: Any) -> Any:
        if hasattr(given, "fit") and not isinstance(given, type):
            return given
        if not pd.api.types.is_list_like(given):
            raise TypeError(f"A ranking must be an estimator or a list of columns, not {given!r}.")
        order = columns.positions("The ranking", given)
        if not len(order) or len(set(order)) < len(order):
            raise ValueError("A ranking that is a list must name one or more columns, each once.")
        return GivenOrder(order)

    if not isinstance(ranking, Mapping):
        ranking = {type(final_step(ranking)).__name__ if hasattr(ranking, "fit") else "given": ranking}
    if not ranking:
        raise ValueError("ranking is empty.")
    return {str(name): estimator(each) for name, each in ranking.items()}


def _steps(sizes: Any, thresholds: Any, rankings: dict[str, Any], count: int) -> tuple[float, ...]:
    most = min(len(each.columns) if isinstance(each, GivenOrder) else count for each in rankings.values())
    for name, given in (("sizes", sizes), ("thresholds", thresholds)):
        if given is not None and not pd.api.types.is_list_like(given):
            raise ValueError(f"{name} must be a list of numbers, not {given!r}.")
    steps: set[float]
    if thresholds is not None:
        if sizes is not None:
            raise ValueError("Give sizes or thresholds, not both.")
        steps = {check_float("A threshold", share, high=1) for share in thresholds}
    else:
        default = np.geomspace(1, most, _SIZES).round().astype(int) if most > _SIZES else range(1, most + 1)
        steps = {check_int("A size", size) for size in (default if sizes is None else sizes)}
        if max(steps, default=0) > most:
            raise ValueError(f"A size of {max(steps)} is more than the {most} ranked features.")
    if not steps:
        raise ValueError("A curve needs at least one size or threshold.")
    return tuple(sorted(steps))


def _repeats(repeats: int, fewer: Mapping[str, int], names: list[str]) -> dict[str, int]:
    counts = dict.fromkeys(names, check_int("repeats", repeats))
    for name, count in fewer.items():
        check_choice("A name in fewer_repeats", name, counts)
        counts[name] = min(check_int(f"fewer_repeats[{name!r}]", count), repeats)
    return counts


def _shuffles(splitting: Splitting, cv: Any, repeats: int, seed: int) -> list[Folds]:
    shuffles = [splitting.folds(cv, fit_seed(seed, repeat, 1)) for repeat in range(repeats)]
    if repeats > 1 and len({folds.fingerprint for folds in shuffles}) == 1:
        remedy = "Rows in the order of time cannot be shuffled." if shuffles[0].ordered else "Use a number."
        raise ValueError(f"cv={cv!r} gives the same folds in every repeat. {remedy}")
    return shuffles


#: A ranking's fit, its step, the columns, and the error that left it without any.
Subset = tuple[FitJob, float, tuple[int, ...], str]


def _subsets(ranked: Sequence[FitJob], families: Sequence[FitResult], steps: Sequence[float]) -> list[Subset]:
    """In the order of ranking, step, repeat and fold."""
    subsets: list[Subset] = []
    for _, members in groupby(zip(ranked, families, strict=True), lambda pair: pair[0].labels["ranking"]):
        pairs = list(members)
        is_single = any("single" in family.measures for _, family in pairs)
        subsets += [
            (fit, step, tuple(family.subsets[number]) if family.subsets else (), family.error)
            for number, step in enumerate([np.nan] if is_single else map(float, steps))
            for fit, family in pairs
        ]
    return subsets


def _run_models(
    runner: Runner, models: dict[str, Any], counts: dict[str, int], subsets: list[Subset]
) -> tuple[list[SubsetJob], list[FitResult]]:
    fits, errors = [], []
    for name, model in models.items():
        as_numbers = not (runner.data.columns.is_text.any() or may_read_names(model))
        for fit, step, columns, error in subsets:
            if fit.labels["repeat"] < counts[name]:
                labels = {"ranking": fit.labels["ranking"], "model": name, "step": step} | fit.labels
                split = fit.train, fit.test
                fits.append(
                    SubsetJob(labels, model, *split, fit.seed, columns=columns, as_numbers=as_numbers)
                )
                errors.append(f"In the ranking: {error or 'it kept no feature.'}")
    # Fold by fold, so that a change in the machine's load does not pass for an effect of the size.
    places = [place for place, fit in enumerate(fits) if fit.columns]
    places.sort(key=lambda place: (fits[place].labels["repeat"], fits[place].labels["fold"]))
    done = dict(zip(places, runner.run([fits[place] for place in places]), strict=True))
    return fits, [done.get(place) or FitResult("failed", error) for place, error in enumerate(errors)]


def _table(fits: list[SubsetJob], results: list[FitResult], judges: dict[Any, Scoring]) -> pd.DataFrame:
    starts = [place for place, fit in enumerate(fits) if not fit.labels["fold"]]
    by_fold, by_repeat = np.empty((2, len(fits)))
    for start, end in zip(starts, [*starts[1:], len(fits)], strict=True):
        judge = judges[fits[start].labels["model"], fits[start].labels["repeat"]]
        by_repeat[start:end], by_fold[start:end] = scores_of(judge, results[start:end])
    table = tabulate(fits, results, {"held_out_score": by_fold, "repeat_score": by_repeat})[0]
    table["size"] = [len(fit.columns) for fit in fits]
    for name in ("model_bytes", "test_seconds"):
        values = [float(result.measures.get(name, np.nan)) for result in results]
        table.insert(table.columns.get_loc("seconds") + 1, name, values)
    return table.drop(columns=["search_score", "search_fitness", "evaluations"])


def _used(subsets: list[Subset], count: int) -> list[dict[str, Any]]:
    used = []
    for (name, step), members in groupby(subsets, lambda subset: (subset[0].labels["ranking"], subset[1])):
        if chosen := [columns for _, _, columns, _ in members if columns]:
            shares = np.bincount(np.concatenate(chosen), minlength=count) / len(chosen)
            used.append({"ranking": name, "step": step, "shares": shares.tolist()})
    return used


def _rows(data: StudyData, fits: Sequence[FitJob], results: Sequence[FitResult]) -> dict[str, list[Any]]:
    """Each row's mean error: first over a model's fits, since some have more of them."""
    target, errors = data.target, {}
    assert target.values is not None
    for name, pairs in groupby(zip(fits, results, strict=True), lambda pair: pair[0].labels["model"]):
        counts, sums = np.zeros((2, len(target.y)))
        for fit, result in pairs:
            if result.response is not None:
                misses = np.abs(np.ravel(result.response) - target.values[fit.test].ravel())
                counts[fit.test] += 1
                sums[fit.test] += misses if target.classes is None else misses > 0
        errors[name] = pd.Series(sums) / counts
    means = pd.DataFrame(errors).mean(axis=1).tolist()
    return {"row": lineup.row_labels(data), "target": target.y.tolist(), "error": means}
