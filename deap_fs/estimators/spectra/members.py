"""The members of a committee for spectra: how they are fitted, how they predict, and what each weighs."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from deap_fs._utils.arrays import Array
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.checks import check_int
from deap_fs._utils.plain import plain
from deap_fs.models.band_process import BandProcess
from deap_fs.problems.row_preprocessing import preprocessed
from deap_fs.validation.folds import Folds
from deap_fs.validation.row_sample import RowSample
from deap_fs.validation.target import Target

#: A process costs the cube of its rows. In a longer table, each member draws its own.
_MOST_ROWS = 1200
_WEIGHING_ROWS = 500
#: A member weighs as its loss to the minus of this power.
_SHARPNESS = 3


@dataclass
class SpectraMember:
    """A process behind the committee's preprocessing of this number."""

    preprocessing: int
    process: BandProcess
    seed: int


class FittedMembers:
    """Members that are fitted on the same spectra, and share their preprocessings.

    Attributes
    ----------
    preprocessings : list of transformer or None
        Each is fitted on these spectra.
    """

    def __init__(self, preprocessings: Sequence[Any], names: Array | None, X: Array, y: Array) -> None:
        self._names = names
        self._X = X
        self._y = y
        with without_sklearn_autolog():
            self.preprocessings = list(map(self._fitted, preprocessings))

    def _fitted(self, transformer: Any) -> Any:
        if transformer is None:
            return None
        return clone(transformer).fit(self._table(self._X), self._y)

    def _table(self, X: Array) -> Any:
        """A copy, since a step may overwrite its input. The names tell a step the axis."""
        if self._names is None:
            return X.copy()
        return pd.DataFrame(X, columns=self._names, copy=True)

    def preprocessed(self, number: int, X: Array) -> Array:
        """`X` after the preprocessing of this number."""
        transformer = self.preprocessings[number]
        if transformer is None:
            return X
        result = np.ascontiguousarray(preprocessed(transformer, self._table(X)), dtype=float)
        if not np.isfinite(result).all():
            raise ValueError(f"The preprocessing {name_of_steps(transformer)} gives NaN or infinity.")
        return result

    def fit(self, members: Sequence[SpectraMember], samples: Array) -> "FittedMembers":
        """`samples` gives replicates the same number."""
        self.members = list(members)
        self._mean = float(self._y.mean())
        self._rows = [self._rows_of(member) for member in members]
        self._duals = [np.empty(0)] * len(members)
        for number in {member.preprocessing for member in members}:
            spectra = self.preprocessed(number, self._X)
            for place in self._behind(number):
                rows = self._rows[place]
                replicates = np.bincount(samples[rows])[samples[rows]]
                deviations = self._y[rows] - self._mean
                self._duals[place] = members[place].process.solve(spectra[rows], deviations, replicates)
        return self

    def _rows_of(self, member: SpectraMember) -> Array:
        return np.sort(np.random.default_rng(member.seed).permutation(len(self._y))[:_MOST_ROWS])

    def _behind(self, number: int) -> list[int]:
        return [place for place, member in enumerate(self.members) if member.preprocessing == number]

    def predict(self, X: Array) -> Array:
        """The prediction of each member, of shape (members, rows)."""
        predictions = np.empty((len(self.members), len(X)))
        for number in {member.preprocessing for member in self.members}:
            known = self.preprocessed(number, self._X)
            new = self.preprocessed(number, X)
            for place in self._behind(number):
                process = self.members[place].process
                predictions[place] = process.predict(new, known[self._rows[place]], self._duals[place])
        return predictions + self._mean


def folds_for_weights(
    cv: Any, X: Array, target: Target, groups: Array | None, samples: Array, seed: int
) -> Folds:
    """A number of folds keeps replicates together too, and is lowered to what the rows allow."""
    if isinstance(cv, Integral):
        if groups is None and samples.any():
            groups = samples
        units = len(X) if groups is None else groups.max() + 1
        cv = min(check_int("cv", cv, least=2), max(units, 2))
    if len(X) > _WEIGHING_ROWS:
        cv = RowSample(cv, _WEIGHING_ROWS)
    return Folds(cv, X, target, groups, seed)


def weights_by_loss(losses: Array) -> Array:
    """A loss is what a member's score lacks of a perfect one. Averaging so beats choosing the best."""
    losses = np.nan_to_num(losses, nan=np.finfo(float).max).clip(min=np.finfo(float).tiny)
    weights = (losses.min() / losses) ** _SHARPNESS
    return np.asarray(weights / weights.sum())


def name_of_steps(preprocessing: Any) -> str:
    """Such as "StandardNormalVariate() + SavitzkyGolay(derivative=1)"."""
    if preprocessing is None:
        return "raw"
    if isinstance(preprocessing, Pipeline):
        return " + ".join(name_of_steps(step) for _, step in preprocessing.steps)
    return " ".join(plain(preprocessing, whole=True).split())
