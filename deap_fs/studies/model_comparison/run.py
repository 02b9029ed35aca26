"""Any models side by side on the same folds, down to each held-out prediction."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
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
from deap_fs.studies.core.appraisal import Tested, appraise, run_baselines
from deap_fs.studies.core.baselines import standard_baselines
from deap_fs.studies.core.choices import spectrum_of, supports_of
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
    target_names,
)
from deap_fs.studies.core.options import Options, Progress, Tracking
from deap_fs.studies.core.seeds import fit_seed, seeded_study
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.core.statistics import (
    overlap_of,
)
from deap_fs.studies.core.tabulating import curves_of, table_of
from deap_fs.studies.core.uncertainty import count_units
from deap_fs.studies.model_comparison.result import ModelComparison
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring


def compare_models(
    models: Mapping[str, Estimator],
    X: TableLike,
    y: TargetLike | None,
    cv: CVLike = 5,
    groups: TargetLike | None = None,
    random_state: RandomStateLike = None,
    *,
    scoring: ScoringLike | None = None,
    sample_weight: ArrayLike | None = None,
    fit_params: Mapping[str, Mapping[str, object]] | None = None,
    n_jobs: int | None = None,
    client: ClientLike | None = None,
    checkpoint: PathLike | None = None,
    tracking: Tracking = True,
    progress: Progress = True,
) -> ModelComparison:
    """Fit each model on the same training folds, searches and filters included, and keep its predictions.

    Parameters
    ----------
    models : mapping of name to estimator
        Plain estimators, ours, pipelines, and scikit-learn's voting or stacking ensembles of any of them.
        Each is fitted exactly as it is given.
    X : array-like or DataFrame of shape (rows, features)
        The features.
    y : array-like of shape (rows,) or (rows, targets)
        The target.
    cv : int, splitter or iterable of splits, default=5
        The folds, made as for `FeatureSubset`.
    groups : array-like of shape (rows,), optional
        Rows with the same label stay together in these folds, in those of every search within a model, and
        in those of a stack.
    random_state : int or Generator, optional
        The seed of the folds, and of each part of a model that has no seed. By default it is a new one.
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
    ModelComparison
        The scores, their paired tests, and every held-out prediction.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> models = {"bayes": GaussianNB(), "guess": DummyClassifier()}
    >>> study = fs.compare_models(models, X, y, cv=2, random_state=0, tracking=False)
    >>> study.scores.idxmax()
    'bayes'
    """
    models = named_models(models)
    options = Options(
        n_jobs=n_jobs, client=client, checkpoint=checkpoint, tracking=tracking, progress=progress
    )
    with seeded_study(random_state, options, models, cv, scoring) as seed:
        data = data_of(models, X, y, groups, scoring, sample_weight, fit_params)
        data.pools_rmse = True
        splitting = Splitting.of(data, models.values(), options)
        folds = splitting.folds(cv, seed)
        baselines = standard_baselines(data, folds.ordered)
        scorings = {name: Scoring(model, data.scoring, data.target, folds) for name, model in models.items()}
        jobs = [
            FitJob({"model": name, "fold": fold}, model, *split, fit_seed(seed, fold))
            for name, model in models.items()
            for fold, split in enumerate(folds)
        ]
        scoring_name = plain(next(iter(scorings.values())).name)
        settings = settings_of(models, "models") | splitting.settings()
        settings |= {"scoring": scoring_name, "folds_fingerprint": folds.fingerprint, "random_state": seed}

        count = len(jobs) + len(baselines) * len(folds)
        with running_fits("models", data, settings, count, options) as runner:
            results = runner.run(jobs)
            remaining = iter(results)
            by_model = {name: list(islice(remaining, len(folds))) for name in models}
            facts = _facts(data, folds, scorings, by_model) | {
                "target": target_names(y, data)[0],
                "scoring": scoring_name,
                "scores": {
                    name: scores_of(data.overall(scorings[name]), by_model[name])[0] for name in models
                },
                "frozen": [name for name, model in models.items() if frozen_in(model)],
            }
            by_fold = np.concatenate([scores_of(scorings[name], by_model[name])[1] for name in models])
            table = table_of(jobs, results, {"held_out_score": by_fold})
            study = ModelComparison(table, curves_of(results), facts)
            if study.scores.notna().any():
                leader = study.scores.idxmax()
                tested = Tested.of(data, models[leader], folds, by_model[leader])
                facts["appraisal"] = appraise(data, tested, run_baselines(runner, baselines, folds, seed))
            return runner.conclude(study)


def _facts(
    data: StudyData, folds: Folds, scorings: dict[str, Scoring], results: dict[str, list[FitResult]]
) -> dict[str, Any]:
    """The held-out rows, and what each model predicted and chose."""
    labels = row_labels(data)
    weights = data.target.weights
    predicted = {}
    if predicts_one_value(next(iter(scorings.values()))):
        predicted = {name: _predicted(data, each, folds.sizes.tolist()) for name, each in results.items()}
    return {
        "overlap": overlap_of(list(folds)),
        "units": count_units(folds),
        "has_classes": data.target.classes is not None,
        "rows": [labels[row] for row in folds.rows],
        "measured": data.target.y[folds.rows].tolist(),
        "weights": None if weights is None else weights[folds.rows].tolist(),
        "predicted": predicted,
        "features": data.columns.names,
        "frequencies": _frequencies(results, data.columns.names),
        "spectrum": spectrum_of(data.columns),
    }


def _predicted(data: StudyData, results: list[FitResult], sizes: list[int]) -> list[Any]:
    """The predictions in the order of the folds' rows, with None for those of a fit that failed."""
    classes = data.target.classes
    values = []
    for result, size in zip(results, sizes, strict=True):
        if result.response is None:
            values += [None] * size
        elif classes is None:
            values += np.ravel(result.response).tolist()
        else:
            values += classes[np.ravel(result.response).astype(int)].tolist()
    return values


def _frequencies(results: dict[str, list[FitResult]], names: list[str]) -> dict[str, list[float]]:
    found = {name: supports_of(each, names) for name, each in results.items()}
    return {
        name: supports.mean(axis=0).tolist()
        for name, (features, supports) in found.items()
        if len(supports) and features == names
    }
