"""Lets a decorated operator give what it gives undecorated, at nearly the same speed."""

from collections.abc import Callable, Sequence
from typing import Any

from deap_fs._utils.arrays import Array
from deap_fs.evolution.population import OBJECTIVES, Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.conversion import rows_as_bytes, to_individuals
from deap_fs.evolution.slots.individuals import Individual


class VariedAhead:
    """A batch whose rows our loop hands to a user's function, one by one.

    If that function calls our operator, the operator varies the whole batch at once, and hands out the
    present row. It does so only for individuals that the function has not changed, and only once for each
    row.
    """

    def __init__(self, search: Search, groups: Sequence[Population], varied: int, peers: Array) -> None:
        """The first `varied` of the `groups` are changed by the operator. The others guide it."""
        self.peers = peers
        self._search = search
        self._groups = groups
        self._varied = varied
        self._genes = list(zip(*(rows_as_bytes(group.genomes) for group in groups), strict=True))
        self._traits = [(name, rows_as_bytes(values)) for name, values in _matrices(groups[0])]
        self._results: dict[Any, list[Any]] = {}
        self._row: int | None = None

    def map(self, alias: str, function: Callable[..., Any]) -> list[Any]:
        """`function` of the individuals of each row."""
        rows = zip(*(to_individuals(group, self._search.origin) for group in self._groups), strict=True)
        results = []
        self._search.batches[alias] = self
        try:
            for row, individuals in enumerate(rows):
                self._row = row
                results.append(function(*individuals))
        finally:
            del self._search.batches[alias]
        return results

    def serve(self, operator: Any, individuals: tuple[Any, ...]) -> bool:
        """Write the present row's result into `individuals`, if they are still that row's."""
        row = self._row
        if row is None or not self._is_unchanged(individuals, row):
            return False
        self._row = None
        if operator not in self._results:
            self._results[operator] = self._vary(operator)
        for individual, (genes, traits) in zip(individuals, self._results[operator], strict=False):
            memoryview(individual).cast("B")[:] = genes[row]
            for name, values in traits:
                setattr(individual, name, values[row])
        return True

    def _is_unchanged(self, individuals: tuple[Any, ...], row: int) -> bool:
        try:
            for name, rows in self._traits:
                if getattr(individuals[0], name).tobytes() != rows[row]:
                    return False
            return tuple(map(Individual.tobytes, individuals)) == self._genes[row]
        except (AttributeError, TypeError):  # the function has made objects of another type
            return False

    def _vary(self, operator: Any) -> list[Any]:
        varied = [group.copy() for group in self._groups[: self._varied]]
        operator.batch(*varied, *self._groups[self._varied :])
        for group in varied:
            self._search.space.repair(group.genomes, self._search.rng)
        return [(rows_as_bytes(group.genomes), _matrices(group)) for group in varied]


def _matrices(population: Population) -> list[tuple[str, Array]]:
    traits = population.traits.items()
    return [(name, values) for name, values in traits if name != OBJECTIVES and values.ndim > 1]
