"""Lets a decorated operator give what it gives undecorated, at nearly the same speed."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array, rows_as_bytes
from deap_fs.evolution.population import OBJECTIVES, Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.conversion import to_individuals
from deap_fs.evolution.slots.individuals import Individual, kind_of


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
        self._genes_by_group = [rows_as_bytes(group.genomes) for group in groups]
        self._genes = list(zip(*self._genes_by_group, strict=True))
        self._traits = [(name, rows_as_bytes(values)) for name, values in _matrices(groups[0])]
        self._results: dict[Any, list[Any]] = {}
        self._row: int | None = None

    def map(self, alias: str, function: Callable[..., Any]) -> list[Any]:
        """`function` of the individuals of each row."""
        origin = self._search.origin
        varied = [to_individuals(group, origin) for group in self._groups[: self._varied]]
        rows = zip(*varied, *self._guides(), strict=True)
        results = []
        self._search.batches[alias] = self
        try:
            for row, individuals in enumerate(rows):
                self._row = row
                results.append(function(*individuals))
        finally:
            del self._search.batches[alias]
        return results

    def _guides(self) -> list[list[Any]]:
        """Individuals for the groups that are only read. Equal genomes share one, as a leader is in DEAP."""
        made: dict[bytes, Any] = {}
        guides = []
        for group, genes in list(zip(self._groups, self._genes_by_group, strict=True))[self._varied :]:
            new = {each: row for row, each in enumerate(genes) if each not in made}
            if new:
                rows = np.fromiter(new.values(), np.intp)
                made.update(zip(new, to_individuals(group[rows], self._search.origin), strict=True))
            guides.append([made[each] for each in genes])
        return guides

    def serve(self, operator: Any, individuals: tuple[Any, ...]) -> bool:
        """Write the present row's result into `individuals`, if they are still that row's."""
        row = self._row
        if row is None or not self._is_unchanged(individuals, row):
            return False
        self._row = None
        results = self._results.get(operator)
        if results is None:
            results = self._results[operator] = self._vary(operator)
        for individual, (genes, traits) in zip(individuals, results, strict=False):
            individual[:] = genes[row]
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
        code = kind_of(varied[0].genomes).code
        results = []
        for group in varied:
            genes = [array(code, each) for each in rows_as_bytes(group.genomes)]
            results.append((genes, [(name, list(values)) for name, values in _matrices(group)]))
        return results


def _matrices(population: Population) -> list[tuple[str, Array]]:
    traits = population.traits.items()
    return [(name, values) for name, values in traits if name != OBJECTIVES and values.ndim > 1]
