"""Strategies against each other, at equal budgets, on paired splits and seeds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_fs._utils.fingerprint import fingerprint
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
from deap_fs.evolution.strategies.names import StrategyChoice
from deap_fs.studies.comparison.entries import algorithms_of, entries_of, fitness_groups
from deap_fs.studies.comparison.result import Comparison
from deap_fs.studies.core.appraisal import Tested, appraise, run_baselines
from deap_fs.studies.core.baselines import backpropagation_of, standard_baselines
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import described, listed, name_of_model, search_in, unseeded
from deap_fs.studies.core.fit_runner import running_fits
from deap_fs.studies.core.fits import FitJob, own_scores
from deap_fs.studies.core.horizons import Horizons
from deap_fs.studies.core.kinds import NETWORK, kind_of
from deap_fs.studies.core.options import Options, Progress, Tracking
from deap_fs.studies.core.seeds import fit_seed, seeded_study
from deap_fs.studies.core.splits import Plan, Splitting
from deap_fs.studies.core.tabulating import curves_of, table_of


def compare(
    model: Estimator,
    strategies: Mapping[str, StrategyChoice | Mapping[str, object]],
    X: TableLike,
    y: TargetLike | None,
    repeats: int | None = None,
    random_state: RandomStateLike = None,
    *,
    groups: TargetLike | None = None,
    cv: CVLike | None = None,
    test_size: float | None = None,
    scoring: ScoringLike | None = None,
    sample_weight: ArrayLike | None = None,
    fit_params: Mapping[str, object] | None = None,
    baselines: bool = True,
    paired_seeds: bool = True,
    n_jobs: int | None = None,
    client: ClientLike | None = None,
    checkpoint: PathLike | None = None,
    tracking: Tracking = True,
    progress: Progress = True,
) -> Comparison:
    """Fit `model` with each strategy on the same splits, and test the differences.

    Every strategy has the model's budget. One with no `horizon` of its own ends its schedules there.

    Parameters
    ----------
    model : estimator
        One of our estimators that search, alone or as a step of a pipeline.
    strategies : mapping of name to strategy
        The entries. An entry may also be settings of the estimator that searches, such as
        `{"strategy": "ga", "encoding": "gray"}`.
    X : array-like or DataFrame of shape (rows, features)
        The features.
    y : array-like of shape (rows,) or (rows, targets)
        The target.
    repeats : int, optional
        The number of shuffled splits; 30 by default. If the model's own folds follow the order of time, the
        repeats take turns on consecutive blocks of rows. With `cv`, it is how often those folds are run with
        new seeds; once by default.
    random_state : int or Generator, optional
        The seed of the splits and of every fit. By default it is the model's.
    groups : array-like of shape (rows,), optional
        Rows with the same label stay together, in the splits and in the folds of the searches.
    cv : int, splitter or iterable of splits, optional
        Folds to use as the splits, as in `assess`.
    test_size : float, optional
        The fraction of the rows that a split tests: 0.3 by default, or a sixth in the order of time.
    scoring : str or callable, optional
        The metric of the held-out rows. By default it is that of the search.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row in the held-out scores, and in every fit that takes weights, the baselines too.
    fit_params : mapping, optional
        More arguments for the model's `fit`. One with a value for each row is cut to the training rows.
    baselines : bool, default=True
        Whether to add "random" search, for a network "backpropagation" too, and the score of the lasso.
    paired_seeds : bool, default=True
        Whether all strategies have the same seed in a repeat, and so the same inner folds.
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
    Comparison
        The scores, and the tests of two questions: which strategy predicts better on new rows, and which
        searches better on this data.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> model = fs.EvolutionarySelector(GaussianNB(), budget=15, cv=2)
    >>> study = fs.compare(model, {"ga": fs.GA(6), "pso": fs.PSO(6)}, X, y, repeats=2, tracking=False)
    >>> sorted(study.means.index)
    ['ga', 'pso', 'random']
    """
    model, random_state = unseeded(model, random_state)
    search = search_in(model)[1]
    entries = entries_of(strategies, search, adds_random=baselines)
    if cv is not None and test_size is not None:
        raise ValueError("test_size has no effect with cv, whose folds are the splits.")
    options = Options(
        n_jobs=n_jobs, client=client, checkpoint=checkpoint, tracking=tracking, progress=progress
    )
    horizons = Horizons.of(options)
    variants = {name: horizons.given_to(entry.applied_to(model)) for name, entry in entries.items()}
    model_names = dict.fromkeys(map(name_of_model, variants.values()))
    if baselines and kind_of(search) is NETWORK:
        variants.setdefault("backpropagation", backpropagation_of(model))

    with seeded_study(random_state, options, variants, cv, scoring) as seed:
        data = StudyData(model, X, y, groups, scoring, sample_weight, fit_params)
        splitting = Splitting.of(data, variants.values(), options)
        rows = np.arange(data.columns.rows)
        plan = splitting.plan(rows, listed(cv), repeats, test_size, seed, usual=(30, 0.3))
        scoring_name = plain(data.scoring_on(plan.folds).name)
        plain_models = standard_baselines(data, plan.folds.ordered, model) if baselines else {}
        jobs = _jobs(variants, plan, seed, paired_seeds)
        settings = described(model) | plan.settings | horizons.settings()
        settings |= {"scoring": scoring_name, "paired_seeds": paired_seeds, "random_state": seed}
        for name, entry in entries.items():
            settings |= entry.settings(name)

        count = len(jobs) + len(plain_models) * len(plan.folds)
        with running_fits("compare", data, settings, count, options) as runner:
            results = runner.run(jobs)
            table = table_of(jobs, results, {"held_out_score": own_scores(data, jobs, results)})
            curves = curves_of(results)
            facts = plan.facts() | {
                "model": " or ".join(model_names),
                "scoring": scoring_name,
                "repeats": len(plan.splits),
                "budget": int(max(curves["evaluations"], default=0)),
                "fitness": kind_of(search).own_fitness,
                "fitness_groups": fitness_groups(variants),
                "algorithms": algorithms_of(jobs, results),
            }
            study = Comparison(table, curves, facts)
            leader = study.means.index[0]
            first_round = table.index[table["strategy"] == leader][: len(plan.folds)]
            tested = Tested.of(data, variants[leader], plan.folds, [results[row] for row in first_round])
            facts["appraisal"] = appraise(data, tested, run_baselines(runner, plain_models, plan.folds, seed))
            return runner.conclude(study)


def _jobs(variants: dict[str, Any], plan: Plan, seed: int, paired_seeds: bool) -> list[FitJob]:
    streams = dict.fromkeys(variants, 0)
    if not paired_seeds:
        streams = {name: int(fingerprint(np.array([name]))[:7], 16) for name in variants}
    return [
        FitJob({"strategy": name, "repeat": repeat}, variant, *split, fit_seed(seed, repeat, streams[name]))
        for repeat, split in enumerate(plan.splits)
        for name, variant in variants.items()
    ]
