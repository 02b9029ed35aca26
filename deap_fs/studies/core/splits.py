"""How a study divides its rows: shuffled, by groups, or in the order of time."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle, islice
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit, ShuffleSplit, StratifiedShuffleSplit

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_float, check_int
from deap_fs._utils.frames import take_rows
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import search_in
from deap_fs.studies.core.fixed_folds import Split, check_fixed_folds
from deap_fs.studies.core.journal import Journal
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.seeds import fit_seed
from deap_fs.studies.core.statistics import overlap_of
from deap_fs.studies.core.time_order import mixes_neighbours, shuffles, time_gap
from deap_fs.studies.core.uncertainty import count_units
from deap_fs.validation.folds import Folds
from deap_fs.validation.ordered_folds import OrderedFolds, forward_splits, rows_to_learn_from

#: As in five ordered folds.
_BLOCK = 1 / 6
#: The earliest training rows must fill the model's own ordered folds.
_LEAST_TRAINING_ROWS = 40


def _least_training(rows: int) -> int:
    return min(_LEAST_TRAINING_ROWS, rows // 2)


def validation_of(folds: Folds) -> str:
    if folds.ordered:
        return "ordered"
    return "shuffled" if folds.groups is None else "grouped"


@dataclass(frozen=True)
class Plan:
    """The split of each repeat of a comparison or a sweep."""

    splits: list[Split]
    #: The distinct ones. Later repeats go through them again.
    folds: Folds
    settings: dict[str, Any]

    def facts(self) -> dict[str, Any]:
        """What a test of paired differences must know."""
        return {
            "overlap": overlap_of(self.splits),
            "distinct_splits": len(self.folds),
            "units": count_units(self.folds),
        }


@dataclass(frozen=True)
class Splitting:
    data: StudyData
    #: None unless the rows are in the order of time; then the rows to skip before a test.
    gap: int | None
    #: Whether a split of groups keeps their classes in proportion. In a journal of format 1 it does not.
    stratifies_groups: bool = True
    #: The estimators that search, whose own folds must suit the study's.
    searches: tuple[Any, ...] = ()

    @classmethod
    def of(cls, data: StudyData, models: Iterable[Any], options: Options) -> "Splitting":
        """Ordered if the folds of any of the `models` are. A resumed study keeps its own decision."""
        models = list(models)
        searches = tuple(search_in(model)[1] for model in models)
        folder = options.get("checkpoint")
        if folder is not None and (header := Journal.header(folder)):
            data.pools_few_groups = header["format"] > 1
            return cls(data, header["settings"].get("time_gap"), header["format"] > 1, searches)
        return cls(data, time_gap(models, data.X, data.target.y), searches=searches)

    def settings(self) -> dict[str, Any]:
        return {"time_gap": self.gap}

    def folds(self, cv: Any, seed: int, order: Array | None = None) -> Folds:
        """The folds of all the rows. `order` is a permutation of the target."""
        folds = self.data.folds(self._splitter(cv), seed, order)
        self._refuse_shuffling(cv, folds)
        self._check_own_folds(folds.trains)
        return folds

    def _check_own_folds(self, trains: Iterable[Array]) -> None:
        for search in self.searches:
            check_fixed_folds(search, trains, self.data.columns.rows)

    def _splitter(self, cv: Any) -> Any:
        if self.gap is not None and isinstance(cv, Integral):
            return OrderedFolds(
                check_int("cv", cv, least=2), self.gap, _least_training(self.data.columns.rows)
            )
        return cv

    def _refuse_shuffling(self, cv: Any, folds: Folds) -> None:
        if self.gap is None or folds.ordered:
            return
        if shuffles(cv) or (folds.groups is None and mixes_neighbours(folds)):
            raise ValueError(
                f"The model's own folds follow the order of time, but cv={cv!r:.80} would train on the "
                "neighbours of its test rows. Give a number of folds, or an ordered splitter."
            )

    def set_aside(self, test_size: float, seed: int) -> Split:
        """The rows that a sweep may use, and those that it keeps for its winner."""
        rows = np.arange(self.data.columns.rows)
        if self.gap is None:
            return self._holdout(rows, test_size, seed)
        return self._blocks(rows, test_size, most=1)[0]

    def plan(
        self,
        rows: Array,
        cv: Any,
        repeats: int | None,
        test_size: float | None,
        seed: int,
        usual: tuple[int, float],
    ) -> Plan:
        """Splits of `rows`. `usual` has the study's own `repeats` and `test_size` for shuffled splits.

        More repeats leave the earlier ones as they were.
        """
        if repeats is None:
            repeats = usual[0] if cv is None else 1
        count = check_int("repeats", repeats)
        seeds = [fit_seed(seed, repeat, 1) for repeat in range(count)]
        if cv is not None:
            rounds = [self._folds_within(rows, cv, each) for each in seeds]
            count *= len(rounds[0])
            is_fixed = rounds[0].fingerprint == rounds[-1].fingerprint
            distinct = [split for folds in (rounds[:1] if is_fixed else rounds) for split in folds]
            settings = {"test_size": test_size, "folds_fingerprint": rounds[0].fingerprint}
        elif self.gap is None:
            size = usual[1] if test_size is None else test_size
            distinct = [self._holdout(rows, size, each) for each in seeds]
            settings = {"test_size": size, "folds_fingerprint": None}
        else:
            distinct = self._blocks(rows, _BLOCK if test_size is None else test_size, most=count)
            settings = {"test_size": test_size, "folds_fingerprint": None}
        self._check_own_folds([train for train, _ in distinct])
        splits = list(islice(cycle(distinct), count))
        return Plan(splits, self.data.folds(distinct, seed), settings | self.settings())

    def _folds_within(self, rows: Array, cv: Any, seed: int) -> Folds:
        data = self.data
        if isinstance(cv, PredefinedSplit) or not (isinstance(cv, Integral) or hasattr(cv, "split")):
            # These name rows of the whole table.
            cut = [(np.intersect1d(a, rows), np.intersect1d(b, rows)) for a, b in data.folds(cv, seed)]
            splits = [(train, test) for train, test in cut if len(train) and len(test)]
        else:
            groups = None if data.groups is None else data.groups[rows]
            X = take_rows(data.X, rows)
            local = Folds(self._splitter(cv), X, data.shuffled(rows), groups, seed)
            splits = [(rows[train], rows[test]) for train, test in local]
        folds = data.folds(splits, seed)
        self._refuse_shuffling(cv, folds)
        return folds

    def _holdout(self, rows: Array, test_size: float, seed: int) -> Split:
        """A shuffled split that keeps groups whole, and the classes in proportion where it can."""
        share = check_float("test_size", test_size, high=1)
        y = self.data.target.y[rows]
        has_classes = self.data.target.classes is not None
        groups = np.arange(len(rows)) if self.data.groups is None else self.data.groups[rows]
        firsts, numbers = np.unique(groups, return_index=True, return_inverse=True)[1:]
        labels = y[firsts]
        may_stratify = has_classes and (self.data.groups is None or self.stratifies_groups)
        kind = ShuffleSplit
        if may_stratify and (labels[numbers] == y).all():
            counts = np.unique(labels, return_counts=True)[1]
            room = min(share, 1 - share) * len(labels)
            if counts.min() > 1 and len(counts) <= (room - 1 if self.data.groups is None else np.ceil(room)):
                kind = StratifiedShuffleSplit
        train, test = next(kind(1, test_size=share, random_state=seed).split(firsts, labels))
        return rows[np.isin(numbers, train)], rows[np.isin(numbers, test)]

    def _blocks(self, rows: Array, test_size: float, most: int) -> list[Split]:
        """Splits that test on consecutive blocks, the latest first."""
        length = max(int(check_float("test_size", test_size, high=1) * len(rows)), 1)
        start = max(length, _least_training(len(rows)), rows_to_learn_from(self.data.target.y[rows], length))
        count = max((len(rows) - start) // length, 1)
        groups = None if self.data.groups is None else self.data.groups[rows]
        splits = list(forward_splits(len(rows), count, length, groups, self.gap or 0))[::-1]
        return [(rows[train], rows[test]) for train, test in splits[:most]]
