"""What one part of a model gets as X: with all the columns of the table, and with a subset of them."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse
from sklearn.feature_selection import SelectorMixin, VarianceThreshold

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.autolog_guard import without_sklearn_autolog
from deap_fs._utils.frames import as_pandas, copied, labels_of, take_columns
from deap_fs._utils.seeding import seeded
from deap_fs.validation.columns import Columns

T = TypeVar("T")
_MOST_KEPT = 32
_ROWS_COMPARED = 50


class UnknownColumns(ValueError):
    """Nothing tells which columns a part of the model gets. The message says why."""


class Table:
    """An input. Its `names` identify the columns of an array too, and are the same in every subset."""

    def __init__(self, X: Data, y: Any, names: list[str] | None = None) -> None:
        self.X = X
        self.y = y
        self.count: int = X.shape[1]
        self.labels = labels_of(X)
        self.names = names or list(map(str, self.labels or (f"x{place}" for place in range(self.count))))
        self._kept: dict[Hashable, tuple[Any, Any]] = {}

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    def remembered(self, owner: Any, what: str, make: Callable[[], T]) -> T:
        """The result of `make`, which runs once for each `owner`."""
        kept = self._kept.get((id(owner), what))
        if kept is None or kept[0] is not owner:
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            kept = self._kept[id(owner), what] = (owner, make())
        result: T = kept[1]
        return result

    def take(self, positions: Array) -> "Table":
        return Table(take_columns(self.X, positions), self.y, [self.names[place] for place in positions])

    def transformed(self, step: Any) -> tuple[Any, Data]:
        """A fitted copy of a step, and its output. They only tell about columns, and no model uses them."""
        fitted = seeded(step, 0)
        try:
            with without_sklearn_autolog():
                if hasattr(fitted, "fit_transform"):
                    return fitted, fitted.fit_transform(copied(self.X), self.y)
                return fitted, fitted.fit(copied(self.X), self.y).transform(copied(self.X))
        except Exception as error:
            raise UnknownColumns(f"{type(step).__name__} fails before it: {error}") from error

    def behind(self, step: Any) -> "Table":
        fitted, output = self.transformed(step)
        if not hasattr(output, "shape"):
            output = np.asarray(output)
        try:
            names = list(map(str, fitted.get_feature_names_out(self.names)))
        except (AttributeError, TypeError, ValueError):
            names = self._names_behind_unnamed(step, output)
        return Table(output, self.y, names)

    def _names_behind_unnamed(self, step: Any, output: Data) -> list[str]:
        labels = labels_of(output)
        if labels and self.labels and all(isinstance(label, str) for label in labels):
            return labels
        sources = dict(zip(column_texts(self.X), self.names, strict=True))
        texts = column_texts(output)
        if len(sources) == self.count and sorted(texts) == sorted(sources):  # it may change their order
            return [sources[text] for text in texts]
        if output.shape[1:] == (self.count,):
            return self.names
        raise UnknownColumns(
            f"{type(step).__name__} changes the columns before it, and has no get_feature_names_out"
        )


class Inputs(NamedTuple):
    whole: Table
    narrow: Table
    #: The position in `whole` of each column of `narrow`.
    kept: Array

    @classmethod
    def of(cls, whole: Table, kept: Array) -> "Inputs":
        return cls(whole, whole.take(kept), kept)

    def among(self, positions: Array) -> "Inputs":
        """For a part that takes these columns of `whole`, in this order."""
        places = self.new_places()[positions]
        is_kept = places >= 0
        return Inputs(self.whole.take(positions), self.narrow.take(places[is_kept]), np.flatnonzero(is_kept))

    def new_places(self) -> Array:
        """The position in `narrow` of each column of `whole`, or -1."""
        places = np.full(self.whole.count, -1)
        places[self.kept] = np.arange(len(self.kept))
        return places

    def behind(self, step: Any, narrowed_step: Any) -> "Inputs":
        """For the next step of a pipeline."""
        name = type(step).__name__
        for part in (step, *step.get_params().values()):
            if isinstance(part, SelectorMixin) and not isinstance(part, VarianceThreshold):
                raise UnknownColumns(f"{type(part).__name__} chooses other columns before it in each fit")
        whole = self.whole.remembered(step, "output", lambda: self.whole.behind(step))
        narrow = self.narrow.behind(narrowed_step)
        if len(whole.places) < whole.count or not whole.places.keys() >= set(narrow.names):
            raise UnknownColumns(f"the names of the columns that {name} makes do not identify them")
        return Inputs(whole, narrow, np.array([whole.places[each] for each in narrow.names], dtype=np.intp))

    def is_cut(self) -> bool:
        """Whether `narrow` has the cells of `whole`. That is not so behind a step that mixes columns."""
        cut = _dense_numbers(take_columns(self.whole.X, self.kept))
        return bool(np.allclose(cut, _dense_numbers(self.narrow.X), equal_nan=True))


def column_texts(X: Data) -> list[str]:
    """The first cells of each column as text, by which a column can be found again."""
    if sparse.issparse(X):
        X = X.tocsr()[:_ROWS_COMPARED].toarray()
    cells = np.asarray(as_pandas(X))[:_ROWS_COMPARED]
    return [repr(column) for column in cells.reshape(len(cells), -1).T.tolist()]


def _dense_numbers(X: Data) -> Array:
    numbers = Columns(X).numbers
    if sparse.issparse(numbers):
        numbers = numbers.toarray()
    return np.asarray(numbers)
