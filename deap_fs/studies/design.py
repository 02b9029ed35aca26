"""What the studies share in setting themselves up."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, StratifiedShuffleSplit

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.problems.plain import plain_settings
from deap_fs.studies.fits import Material, search_in
from deap_fs.studies.runner import fit_seed

Split = tuple[Array, Array]


def searching(model: Any) -> tuple[str, Any]:
    prefix, search = search_in(model)
    if search is None:
        raise TypeError(
            f"A study takes one of our estimators, alone or in a pipeline; got {type(model).__name__}."
        )
    return prefix, search


def unseeded(model: Any) -> tuple[Any, Any]:
    """A copy whose search takes each repeat's seed, and the seed that it had."""
    prefix, search = searching(model)
    return clone(model).set_params(**{f"{prefix}random_state": None}), search.random_state


def described(model: Any, name: str = "model") -> dict[str, Any]:
    """The settings that decide a model's fits."""
    return {key: value for key, value in plain_settings(name, model).items() if not key.endswith("n_jobs")}


def holdout(material: Material, rows: Array, test_size: float, seed: int) -> Split:
    """A shuffled split of `rows` that keeps groups whole, or else the classes in proportion where it can."""
    share, target = checks.number("test_size", test_size, high=1), material.target
    groups = None if material.groups is None else material.groups[rows]
    kind = ShuffleSplit if groups is None else GroupShuffleSplit
    if groups is None and target.classes is not None:
        counts = np.unique(target.y[rows], return_counts=True)[1]
        if counts.min() > 1 and len(counts) <= min(share, 1 - share) * len(rows) - 1:
            kind = StratifiedShuffleSplit
    train, test = next(kind(1, test_size=share, random_state=seed).split(rows, target.y[rows], groups))
    return np.sort(rows[train]), np.sort(rows[test])


def repeated(material: Material, rows: Array, repeats: int, test_size: float, seed: int) -> list[Split]:
    """A split for each repeat. More repeats leave the earlier ones as they were."""
    return [
        holdout(material, rows, test_size, fit_seed(seed, repeat, 1))
        for repeat in range(checks.whole("repeats", repeats))
    ]


def overlap_of(splits: list[Split]) -> float:
    return sum(len(test) for _, test in splits) / sum(len(train) for train, _ in splits)
