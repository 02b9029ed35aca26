"""The baselines that need no search: a univariate filter, and no selection at all."""

from dataclasses import dataclass

import numpy as np

from deap_fs.arrays import Array
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Masks, Space


@dataclass(repr=False, eq=False)
class TopRanked(Strategy):
    """A univariate filter with a tuned size: the k most relevant features, for several k.

    Up to `population_size` sizes are tried, evenly spaced on a log scale from the most that the limits allow.
    """

    population_size: int = 12

    def _complete(self, space: Space) -> None:
        super()._complete(space)
        if not isinstance(space, Masks):
            raise ValueError(f"{type(self).__name__} needs a space of masks.")

    def generate(self, search: Search) -> Population:
        space = search.space
        assert isinstance(space, Masks)
        order = np.r_[space.required, space.ranking]
        sizes = space.widths[order].cumsum()
        least, most = (
            max(sizes.searchsorted(space.min_features) + 1, len(space.required)),
            sizes.searchsorted(space.max_features, "right"),
        )
        counts = np.unique(np.geomspace(max(most, 1), least, self.population_size).round())[::-1]
        return Population.of(_prefixes(order, counts, space.size))

    def accept(self, search: Search, candidates: Population) -> Population:
        search.state.finished = True
        return candidates


def _prefixes(order: Array, counts: Array, size: int) -> Array:
    masks = np.zeros((len(counts), size), dtype=bool)
    masks[:, order] = np.arange(len(order)) < counts[:, None]
    return masks
