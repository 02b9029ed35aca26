"""Sweeps over settings, of a model on data or of a strategy on a problem."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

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
from deap_fs.evolution.strategies.names import StrategyChoice
from deap_fs.spaces import Problem
from deap_fs.studies.core.design import search_in, unseeded
from deap_fs.studies.core.options import Options, Progress, Tracking
from deap_fs.studies.sweep.of_model import sweep_model
from deap_fs.studies.sweep.of_problem import sweep_problem
from deap_fs.studies.sweep.result import Sweep
from deap_fs.studies.sweep.space import SweepSpace
from deap_fs.validation.target import needs_target


def sweep(
    model: Estimator | Problem,
    space: Mapping[str, object] | Sequence[Mapping[str, object]],
    X: TableLike | None = None,
    y: TargetLike | None = None,
    repeats: int | None = None,
    random_state: RandomStateLike = None,
    *,
    samples: int | None = None,
    adaptive: bool = False,
    budget: int | None = None,
    strategy: StrategyChoice | None = None,
    fresh_seeds: int | None = None,
    groups: TargetLike | None = None,
    cv: CVLike | None = None,
    test_size: float | None = None,
    scoring: ScoringLike | None = None,
    sample_weight: ArrayLike | None = None,
    fit_params: Mapping[str, object] | None = None,
    n_jobs: int | None = None,
    client: ClientLike | None = None,
    checkpoint: PathLike | None = None,
    tracking: Tracking = True,
    progress: Progress = True,
) -> Sweep:
    """Try settings of a model on data, or of a strategy on a problem, and rank them.

    A model's candidates are ranked by their validation score on the same splits, since fitness is not
    comparable across penalties. The held-out score is that of `model.set_params(**best_params)`, exactly as
    you would fit it. A problem's candidates are ranked by their mean fitness from the same seeds, and the
    winner runs again from new seeds. If the sweep has several algorithms, the best candidate of each gets
    this final test. A strategy with no `horizon` of its own ends its schedules with the budget.

    Parameters
    ----------
    model : estimator or Problem
        One of our estimators that search, alone or as a step of a pipeline; or any problem.
    space : mapping, or list of mappings
        For each parameter, a list of values. With `samples` it may also be a SciPy distribution. A model's
        parameters are named as in its `set_params`. For a problem they are the strategy's own, such as
        "population_size", and "strategy" lists strategies. A list holds several such grids, for example one
        for a GA and one for a PSO.
    X : array-like or DataFrame of shape (rows, features), optional
        The features, which a model needs.
    y : array-like of shape (rows,) or (rows, targets), optional
        The target, which a model needs.
    repeats : int, optional
        The number of validation splits; 5 by default. With `cv`, it is how often those folds are run with new
        seeds; once by default. For a problem it is the number of seeds; 10 by default.
    random_state : int or Generator, optional
        The seed of the splits and of every fit. By default it is the model's.
    samples : int, optional
        The number of candidates to draw, in equal parts from the grids. By default all are tried.
    adaptive : bool, default=False
        Whether Optuna proposes the `samples`, and prunes those whose search score lags.
    budget : int, optional
        For a problem, the evaluations of each search; 3000 by default.
    strategy : Strategy or str, optional
        For a problem, the strategy whose settings are varied where a grid names none; "ga" by default.
    fresh_seeds : int, optional
        For a problem, the number of new seeds for the final test. By default it is `repeats`.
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
    sample_weight : array-like of shape (rows,), optional
        The weight of each row in the held-out scores, and in every fit that takes weights, the baselines too.
    fit_params : mapping, optional
        More arguments for the model's `fit`. One with a value for each row is cut to the training rows.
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
        The ranking, the effect of each parameter, and the winner with its held-out score. For a problem it
        is a `ProblemSweep`.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> model = fs.EvolutionarySelector(GaussianNB(), budget=15, cv=2)
    >>> study = fs.sweep(model, {"penalty": [0.01, 0.1]}, X, y, repeats=2, random_state=0, tracking=False)
    >>> list(study.best_params)
    ['penalty']

    A tuned GA against a tuned PSO:

    >>> sphere = fs.Objective(lambda x: (x**2).sum(axis=1), fs.Reals(5, -5, 5), minimize=True)
    >>> grids = [{"strategy": ["ga"], "population_size": [10, 30]}, {"strategy": ["pso"], "social": [1, 2]}]
    >>> study = fs.sweep(sphere, grids, budget=300, repeats=3, random_state=0, tracking=False)
    >>> sorted(study.best_strategies)
    ['tuned GA', 'tuned PSO']
    """
    options = Options(
        n_jobs=n_jobs, client=client, checkpoint=checkpoint, tracking=tracking, progress=progress
    )
    of_problem: dict[str, Any] = {"budget": budget, "strategy": strategy, "fresh_seeds": fresh_seeds}
    of_model: dict[str, Any] = {"X": X, "y": y, "groups": groups, "cv": cv, "test_size": test_size}
    of_model |= {"scoring": scoring, "sample_weight": sample_weight, "fit_params": fit_params}
    if isinstance(model, Problem):
        _refuse(of_model, "a problem, which holds its own data and score")
        strategy = "ga" if strategy is None else strategy
        grids = SweepSpace(space, samples, adaptive, "strategy", strategy)
        return sweep_problem(model, grids, repeats, random_state, options, budget, fresh_seeds)

    model, random_state = unseeded(model, random_state)
    _refuse(of_problem, "a model, which has its own settings")
    if X is None or (y is None and needs_target(model)):
        raise ValueError("A sweep of a model needs X and y.")
    prefix, search = search_in(model)
    grids = SweepSpace(space, samples, adaptive, f"{prefix}strategy", search.strategy)
    return sweep_model(model, grids, repeats, random_state, options, **of_model)


def _refuse(arguments: dict[str, Any], subject: str) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"{name} has no effect in a sweep of {subject}.")
