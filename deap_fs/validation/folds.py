"""Frozen cross-validation folds."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from copy import copy, deepcopy
from functools import cached_property
from itertools import chain
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, check_cv

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.checks import check_int
from deap_fs._utils.fingerprint import fingerprint_of_each
from deap_fs.validation.ordered_folds import are_forward
from deap_fs.validation.row_sample import RowSample, thinned
from deap_fs.validation.row_sets import RowSets
from deap_fs.validation.target import Target, per_row


class Folds:
    """The training and test rows of each fold. Out-of-fold predictions follow the order of `rows`.

    An integer `cv` shuffles, stratifies classes and keeps groups whole. None is a single fold that tests on
    its own training rows.
    """

    #: False in a study whose journal was begun before a few groups were a reason to pool the folds.
    pools_few_groups = True

    def __init__(self, cv: Any, X: Data, target: Target, groups: Any, seed: int) -> None:
        everything = np.arange(len(target.y))
        groups = group_numbers(groups, len(everything))
        #: The number of each row's group, or None.
        self.groups = groups
        splits: Iterable[tuple[Array, Array]]
        if isinstance(cv, RowSample):
            is_drawn = cv.draw(target, groups, seed)
            cv = cv.cv
            splits = _split_sample(cv, X, target, groups, seed, is_drawn)
        else:
            splits = _split(cv, X, target, groups, seed)
        self.trains = RowSets(len(everything))
        self.tests: list[Array] = []
        for train, test in splits:
            self.trains.append(everything[train])
            self.tests.append(everything[test])
        if not self.tests or not all(map(len, chain(self.trains, self.tests))):
            raise ValueError(f"cv={cv!r} gives no folds, or a fold without training or test rows.")
        # Without `cv`, the training rows are scored as they are.
        if cv is not None and groups is not None and self._splits_a_group(groups):
            raise ValueError(
                f"cv={cv!r} puts rows of one group on both sides of a fold. "
                "Use a number of folds, or a splitter that keeps groups whole, such as GroupKFold."
            )
        self._summarise()

    def _splits_a_group(self, groups: Array) -> bool:
        return any(np.isin(groups[test], groups[train]).any() for train, test in self)

    def _summarise(self) -> None:
        self.rows = np.concatenate(self.tests)
        self.sizes = np.array([len(test) for test in self.tests])
        #: Whether the folds follow the order of time: each trains only on rows before those that it tests.
        self.ordered = are_forward(self)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of_each(chain([self.rows, self.sizes], self.trains))

    def packed(self) -> dict[str, Array]:
        """The "trains" and the "tests", as a row of bits for each fold. The order of their rows is lost."""
        rows = 1 + max(part.max() for part in chain(self.trains, self.tests))
        return {
            name: np.array([np.packbits(np.bincount(part, minlength=rows) > 0) for part in parts])
            for name, parts in (("trains", self.trains), ("tests", self.tests))
        }

    def unpacked(self, packed: Mapping[str, Array]) -> Self:
        """A copy with the rows that `packed` gave."""
        folds = copy(self)
        vars(folds).pop("fingerprint", None)
        folds.trains = RowSets(8 * packed["trains"].shape[1])
        for bits in packed["trains"]:
            folds.trains.append(np.flatnonzero(np.unpackbits(bits)))
        folds.tests = [np.flatnonzero(np.unpackbits(bits)) for bits in packed["tests"]]
        folds._summarise()
        return folds

    def used_rows(self) -> Array:
        """The rows that some fold trains or tests on."""
        return np.unique(np.concatenate([*self.trains, self.rows]))

    def among(self, rows: Array) -> Self:
        """The same folds in a table of only these sorted `rows`, which include all the used ones."""
        folds = copy(self)
        vars(folds).pop("fingerprint", None)
        if self.groups is not None:
            folds.groups = group_numbers(self.groups[rows], len(rows))
        folds.trains = RowSets(len(rows))
        for train in self.trains:
            folds.trains.append(rows.searchsorted(train))
        folds.tests = [rows.searchsorted(test) for test in self.tests]
        folds._summarise()
        return folds

    def only(self, fold: int) -> Self:
        """A copy with this fold alone."""
        folds = copy(self)
        vars(folds).pop("fingerprint", None)
        folds.trains = RowSets(0)
        folds.trains.append(self.trains[fold])
        folds.tests = [self.tests[fold]]
        folds._summarise()
        return folds

    def __len__(self) -> int:
        return len(self.tests)

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        return zip(self.trains, self.tests, strict=True)


def group_numbers(groups: Any, rows: int) -> Array | None:
    if groups is None:
        return None
    numbers: Array = pd.factorize(per_row("groups", groups, rows).ravel(), sort=True)[0]
    if numbers.min() < 0:
        raise ValueError(f"groups has a missing value in row {numbers.argmin()}.")
    return numbers


def _split(
    cv: Any, X: Data, target: Target, groups: Array | None, seed: int
) -> Iterator[tuple[Array, Array]]:
    y = target.y
    if cv is None:
        yield np.arange(len(y)), np.arange(len(y))
        return
    if isinstance(cv, Integral):
        splitter = _shuffled(check_int("cv", cv, least=2), target, groups, seed)
        if target.classes is not None and target.values is not None:
            y = target.values  # the folds are the same, and scikit-learn checks numbers sooner than text
    else:
        splitter = deepcopy(check_cv(cv))
        if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
            splitter.random_state = seed
    limits.check_folds(splitter.get_n_splits(X, target.y, groups), len(target.y))
    with warnings.catch_warnings():
        # Scoring deals with a class too small for the folds, and `Folds` refuses split groups.
        warnings.filterwarnings("ignore", "The least populated class|The groups parameter is ignored")
        yield from splitter.split(X, y, groups)


def _split_sample(
    cv: Any, X: Data, target: Target, groups: Array | None, seed: int, is_drawn: Array
) -> Iterable[tuple[Array, Array]]:
    """A number of folds divides the sample. Any other `cv` may go by position, so it sees all the rows."""
    if not isinstance(cv, Integral):
        return thinned(_split(cv, X, target, groups, seed), is_drawn)
    rows = np.flatnonzero(is_drawn)
    if groups is not None:
        groups = group_numbers(groups[rows], len(rows))
    splits = _split(cv, rows, target.take(rows), groups, seed)
    return [(rows[train], rows[test]) for train, test in splits]


def _shuffled(count: int, target: Target, groups: Array | None, seed: int) -> Any:
    if groups is None:
        units = len(target.y)
        name = "sample(s)"
        plain, stratified = KFold, StratifiedKFold
    else:
        units = groups.max() + 1
        name = "group(s)"
        plain, stratified = GroupKFold, StratifiedGroupKFold
    if count > units:
        raise ValueError(f"cv={count} asks for more folds than the {units} {name} allow.")
    if target.classes is not None and np.bincount(target.values).max() >= count:  # type: ignore[arg-type]
        return stratified(count, shuffle=True, random_state=seed)
    return plain(count, shuffle=True, random_state=seed)
