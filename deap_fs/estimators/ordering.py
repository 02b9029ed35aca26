"""The order of the columns that any fitted ranking gives, and the start of a search from it."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from deap_fs._utils.arrays import Array
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.frames import copied
from deap_fs._utils.seeding import seeded
from deap_fs.evolution.strategies.names import StrategyChoice, as_strategy
from deap_fs.evolution.strategy import Strategy, configured, population_size_of
from deap_fs.problems.feature_subset import FeatureSubset
from deap_fs.spaces import Masks
from deap_fs.validation.scorers import final_step

#: The fraction of generation 0 that a ranking may fill. The rest keeps the search from being trapped there.
_SEEDED_FRACTION = 0.25


def importances_of(ranking: Any, count: int) -> Array | None:
    """How much a fitted estimator values each of the `count` columns, if it says."""
    last = final_step(ranking)
    for name in ("feature_importances_", "scores_", "coef_"):
        values = getattr(last, name, None)
        if values is None:
            continue
        if name == "coef_":
            values = np.linalg.norm(np.atleast_2d(values), axis=0)
        values = one_each(np.asarray(values), ranking, count)
        return np.asarray(np.nan_to_num(values, nan=-np.inf))
    return None


def order_of(ranking: Any, count: int) -> Array | None:
    """The columns, the most wanted first; None if the fitted estimator does not rank them."""
    places = getattr(final_step(ranking), "ranking_", None)
    if places is not None:
        return np.argsort(one_each(places, ranking, count), kind="stable")
    importances = importances_of(ranking, count)
    if importances is None:
        return None
    return np.argsort(-importances, kind="stable")


def one_each(values: Array, ranking: Any, count: int) -> Array:
    """Return `values`, after checking that there is one for each column."""
    if values.shape == (count,):
        return values
    message = f"{type(final_step(ranking)).__name__} gives {values.size} values for {count} columns."
    if isinstance(ranking, Pipeline):
        message += " The steps before it must keep every column."
    raise ValueError(message)


def started_from(ranking: Any, strategy: StrategyChoice, problem: FeatureSubset) -> Strategy:
    """`strategy` with nested subsets in generation 0, from `ranking` fitted on the problem's own rows."""
    strategy = as_strategy(strategy)
    task = problem.task
    space = problem._genomes.masks
    settings = strategy.get_params()
    if settings.get("initial", True) is not None:
        raise ValueError("start_from needs a strategy that takes `initial` genomes, and has none of its own.")
    with without_sklearn_autolog():
        # A step with copy=False would overwrite the data that the searches share.
        fitted = seeded(ranking, problem.random_state).fit(copied(task.columns.data), task.target.y)
    order = order_of(fitted, task.columns.count)
    if order is None:
        raise ValueError(f"start_from needs a filter or another ranking, not {type(ranking).__name__}.")
    genes = problem.genes[order]
    last = final_step(fitted)
    own = space.size
    if hasattr(last, "get_support"):
        own = len(set(genes[: last.get_support().sum()]))
    most = max(int(_SEEDED_FRACTION * population_size_of(configured(strategy, problem.space))), 1)
    rng = np.random.default_rng(problem.random_state)
    initial = problem._genomes.with_random_codes(_nested(genes, own, most, space), rng)
    return copy(strategy).set_params(initial=initial)


def _nested(genes: Array, own: int, most: int, space: Masks) -> Array:
    """Up to `most` feasible beginnings of the order: of the ranking's `own` length first, then shorter."""
    firsts = genes[np.sort(np.unique(genes, return_index=True)[1])]
    order = firsts[np.isin(firsts, space.free)]
    sizes = space.widths[space.required].sum() + np.r_[0, space.widths[order].cumsum()]
    allowed = np.flatnonzero((sizes >= space.min_features) & (sizes <= space.max_features))
    if not len(allowed):
        raise ValueError("No beginning of the order of start_from lies within the limits on the size.")
    wanted = np.geomspace(max(min(own, allowed[-1]), 1), max(allowed[0], 1), most).round()
    counts = np.unique(wanted.clip(allowed[0], allowed[-1]))[::-1]
    genomes = np.zeros((len(counts), space.size), dtype=bool)
    genomes[:, order] = np.arange(len(order)) < counts[:, None]
    genomes[:, space.required] = True
    return genomes
