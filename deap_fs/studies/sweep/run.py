"""Sweeps over settings: ranked on validation rows, with the winner assessed on rows kept from them all."""

from collections.abc import Mapping
from typing import Any

import numpy as np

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
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import described, listed, name_of_model, unseeded
from deap_fs.studies.core.fit_runner import running_fits
from deap_fs.studies.core.fits import FitJob
from deap_fs.studies.core.horizons import Horizons
from deap_fs.studies.core.options import Options, Progress, Tracking
from deap_fs.studies.core.seeds import seeded_study
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.core.tabulating import curves_of, table_of
from deap_fs.studies.sweep.result import Sweep, ranking_of
from deap_fs.studies.sweep.space import Labeller, candidates_of, checked_space, listed_values, with_params
from deap_fs.studies.sweep.trials import Trials
from deap_fs.validation.folds import Folds

_TEST_SIZE = 0.25


def sweep(
    model: Estimator,
    space: Mapping[str, object],
    X: TableLike,
    y: TargetLike,
    repeats: int | None = None,
    random_state: RandomStateLike = None,
    *,
    samples: int | None = None,
    adaptive: bool = False,
    groups: TargetLike | None = None,
    cv: CVLike | None = None,
    test_size: float | None = None,
    scoring: ScoringLike | None = None,
    n_jobs: int | None = None,
    client: ClientLike | None = None,
    checkpoint: PathLike | None = None,
    tracking: Tracking = True,
    progress: Progress = True,
) -> Sweep:
    """Try settings of `model`, each on the same splits, and rank them by validation score.

    Fitness is no basis for a ranking, since it is not comparable across penalties. A candidate whose strategy
    has no `horizon` of its own ends its schedules with its budget. The held-out score is that of
    `model.set_params(**best_params)`, exactly as you would fit it.

    Parameters
    ----------
    model : estimator
        A selector, a committee or an evolved network, alone or as a step of a pipeline.
    space : mapping
        For each parameter, named as in `set_params`, a list of values. With `samples` it may also be a SciPy
        distribution.
    X : array-like or DataFrame of shape (rows, features)
        The features.
    y : array-like of shape (rows,) or (rows, targets)
        The target.
    repeats : int, optional
        The number of validation splits; 5 by default. With `cv`, it is how often those folds are run with new
        seeds; once by default.
    random_state : int or Generator, optional
        The seed of the splits and of every fit. By default it is the model's.
    samples : int, optional
        The number of candidates to draw. By default the whole grid is tried.
    adaptive : bool, default=False
        Whether Optuna proposes the `samples`, and prunes those whose search score lags.
    groups : array-like of shape (rows,), optional
        Rows with the same label stay together, in the splits and in the folds of the searches.
    cv : int, splitter or iterable of splits, optional
        Folds of the rows that are not kept back, to use as the validation splits.
    test_size : float, optional
        The fraction of the rows that is kept back for the winner, and of the rest that validates a repeat;
        0.25 by default. If `cv` or the model's own folds follow the order of time, the last rows are kept
        back, and a repeat validates on a block, by default a sixth.
    scoring : str or callable, optional
        The metric of the validation rows and the held-out rows. By default it is that of the search.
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
    Sweep
        The ranking, the effect of each parameter, and the winner with its held-out score.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> model = fs.EvolutionarySelector(GaussianNB(), budget=15, cv=2)
    >>> study = fs.sweep(model, {"penalty": [0.01, 0.1]}, X, y, repeats=2, random_state=0, tracking=False)
    >>> list(study.best_params)
    ['penalty']
    """
    model, random_state = unseeded(model, random_state)
    space = checked_space(space, samples, adaptive)
    options = Options(
        n_jobs=n_jobs, client=client, checkpoint=checkpoint, tracking=tracking, progress=progress
    )
    with seeded_study(random_state, options, model, listed_values(space), cv, scoring) as seed:
        # Optuna proposes its own candidates, so one is enough to check the names of the parameters.
        candidates = candidates_of(space, 1 if adaptive else samples, seed)
        for params in candidates:
            with_params(model, params)  # an unknown name raises before any work

        data = StudyData(model, X, y, groups, scoring)
        cv = listed(cv)
        splitting = Splitting.of(data, [model, cv, *listed_values(space)], options)
        open_rows, kept_rows = splitting.set_aside(_TEST_SIZE if test_size is None else test_size, seed)
        plan = splitting.plan(open_rows, cv, repeats, test_size, seed, usual=(5, _TEST_SIZE))
        last_fold = data.folds([(open_rows, kept_rows)], seed)
        baselines = standard_baselines(data, last_fold.ordered, model)
        scoring_name = plain(data.scoring_on(plan.folds).name)
        horizons = Horizons.of(options)
        settings = described(model) | plan.settings | horizons.settings()
        settings |= {"scoring": scoring_name, "adaptive": adaptive, "random_state": seed}
        settings |= {f"space.{name}": plain(values, whole=True) for name, values in space.items()}

        tried = samples if samples and adaptive else len(candidates)
        count = tried * len(plan.splits) + 1 + len(baselines)
        with running_fits("sweep", data, settings, count, options) as runner:
            trials = Trials(runner, model, plan.splits, seed, Labeller(space), horizons)
            if adaptive:
                from deap_fs.studies.sweep.adaptive import optimise

                optimise(trials, space, tried, seed)
            else:
                trials.run([job for params in candidates for job in trials.plan(params)])
            table = table_of(trials.jobs, trials.results, {"validation_score": trials.scores})
            winner = int(ranking_of(table, list(space)).index[0])
            facts = plan.facts() | {"scoring": scoring_name, "parameters": list(space)}
            facts |= _held_out(trials, winner, last_fold, baselines)
            study = Sweep(table, curves_of(trials.results), facts)
            vars(study)["_best_params"] = trials.candidates[winner]
            return runner.conclude(study)


def _held_out(trials: Trials, winner: int, fold: Folds, baselines: dict[str, Any]) -> dict[str, Any]:
    """Fit the model that `best_params` gives the user, and score it on the rows that were kept back."""
    runner = trials.runner
    params = trials.candidates[winner]
    plain_params = {name: plain(value, whole=True) for name, value in params.items()}
    model = with_params(trials.model, params)
    ((open_rows, kept_rows),) = fold
    job = FitJob({"winner": winner} | plain_params, model, open_rows, kept_rows, trials.seed)
    (result,) = runner.run([job])
    score = job.score(runner.data, result)
    facts = {
        "model": name_of_model(model),
        "best_params": plain_params,
        "held_out_score": score,
        "held_out_rows": len(kept_rows),
    }
    if np.isfinite(score):
        rivals = run_baselines(runner, baselines, fold, trials.seed)
        facts["appraisal"] = appraise(runner.data, Tested.of(runner.data, model, fold, [result]), rivals)
    return facts
