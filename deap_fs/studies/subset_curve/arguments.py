"""Checks the arguments of a subset curve, and fills in their defaults."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._utils.checks import check_choice, check_float, check_int
from deap_fs.studies.core.seeds import fit_seed
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.subset_curve.jobs import GivenOrder
from deap_fs.validation.columns import Columns
from deap_fs.validation.folds import Folds
from deap_fs.validation.scorers import final_step

_SIZES = 12


def named_rankings(ranking: Any, columns: Columns) -> dict[str, Any]:
    """An estimator for each ranking, by name."""
    if not isinstance(ranking, Mapping):
        name = type(final_step(ranking)).__name__ if hasattr(ranking, "fit") else "given"
        ranking = {name: ranking}
    if not ranking:
        raise ValueError("ranking is empty.")
    return {str(name): _as_estimator(each, columns) for name, each in ranking.items()}


def _as_estimator(ranking: Any, columns: Columns) -> Any:
    if hasattr(ranking, "fit") and not isinstance(ranking, type):
        return ranking
    if not pd.api.types.is_list_like(ranking):
        raise TypeError(f"A ranking must be an estimator or a list of columns, not {ranking!r}.")
    order = columns.positions("The ranking", ranking)
    if not len(order) or len(set(order)) < len(order):
        raise ValueError("A ranking that is a list must name one or more columns, each once.")
    return GivenOrder(order)


def steps_of(sizes: Any, thresholds: Any, rankings: dict[str, Any], features: int) -> tuple[float, ...]:
    """The sizes or the thresholds, in rising order."""
    for name, given in (("sizes", sizes), ("thresholds", thresholds)):
        if given is not None and not pd.api.types.is_list_like(given):
            raise ValueError(f"{name} must be a list of numbers, not {given!r}.")
    if sizes is not None and thresholds is not None:
        raise ValueError("Give sizes or thresholds, not both.")
    if thresholds is None:
        lengths = [len(each.columns) for each in rankings.values() if isinstance(each, GivenOrder)]
        steps = _sizes(sizes, most=min(lengths, default=features))
    else:
        steps = {check_float("A threshold", threshold, high=1) for threshold in thresholds}
    if not steps:
        raise ValueError("A curve needs at least one size or threshold.")
    return tuple(sorted(steps))


def _sizes(sizes: Any, most: int) -> set[float]:
    if sizes is None and most > _SIZES:
        sizes = np.geomspace(1, most, _SIZES).round().astype(int)
    elif sizes is None:
        sizes = range(1, most + 1)
    checked: set[float] = {check_int("A size", size) for size in sizes}
    if max(checked, default=0) > most:
        raise ValueError(f"A size of {max(checked)} is more than the {most} ranked features.")
    return checked


def repeats_by_name(repeats: int, fewer: Mapping[str, int], names: list[str]) -> dict[str, int]:
    counts = dict.fromkeys(names, check_int("repeats", repeats))
    for name, count in fewer.items():
        check_choice("A name in fewer_repeats", name, counts)
        counts[name] = min(check_int(f"fewer_repeats[{name!r}]", count), repeats)
    return counts


def shuffled_folds(splitting: Splitting, cv: Any, repeats: int, seed: int) -> list[Folds]:
    """The folds of each repeat."""
    shuffles = [splitting.folds(cv, fit_seed(seed, repeat, 1)) for repeat in range(repeats)]
    if repeats > 1 and len({folds.fingerprint for folds in shuffles}) == 1:
        remedy = "Rows in the order of time cannot be shuffled." if shuffles[0].ordered else "Use a number."
        raise ValueError(f"cv={cv!r} gives the same folds in every repeat. {remedy}")
    return shuffles
