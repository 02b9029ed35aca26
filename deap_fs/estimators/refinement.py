"""A short local search on more rows, which mends what a search on a sample of the rows could not see.

A sample shows the strong features and their interactions, but cannot tell weak features from useless ones.
"""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.problems.feature_subset import FeatureSubset

#: The numbers of top-ranked genes, and of changes made together, grow by this factor.
_GROWTH = 1.5
#: So many of the top-ranked genes that a subset lacks are tried in each round.
_ADDITIONS = 8


class Refinement:
    """Keeps the fittest mask that it has tried, and tries no more than `budget` of them."""

    def __init__(self, problem: FeatureSubset, budget: int) -> None:
        self._problem = problem
        self._space = problem._genomes.masks
        self._genomes = problem._genomes
        self._left = budget
        self._known: dict[bytes, float] = {}
        self._fitness = -np.inf

    def of(self, genome: Array) -> Array:
        """A genome with the same settings that is at least as fit."""
        self._codes = self._genomes.codes_of(genome)
        self._best = self._genomes.masks_of(genome)
        self._try(self._best[None])
        self._try_ranking()
        while self._left and self._try_changes():
            pass
        return self._genomes.joined(self._best, self._codes)

    def _try(self, genomes: Array) -> Array:
        """The fitness of each mask; minus infinity for those that the budget does not reach."""
        keys = self._space.keys(genomes)
        is_allowed = self._space.feasible(genomes)
        unknown = {key: at for at, key in enumerate(keys) if is_allowed[at] and key not in self._known}
        places = list(unknown.values())[: self._left]
        self._left -= len(places)
        candidates = self._genomes.joined(genomes[places], self._codes)
        for at, fitness in zip(places, self._problem.fitness(candidates), strict=True):
            self._known[keys[at]] = fitness
            if fitness > self._fitness:
                self._fitness = fitness
                self._best = genomes[at]
        return np.array([self._known.get(key, -np.inf) for key in keys])

    def _try_ranking(self) -> None:
        """The top-ranked genes, alone and added to the subset. The ranking comes from all the rows."""
        found = self._best
        ranking = self._space.ranking
        bare = np.zeros_like(found)
        bare[self._space.required] = True
        counts = _growing_counts(min(len(ranking), 3 * found.sum() + _ADDITIONS))[-7:]
        self._try(_flipped(bare, ranking, counts))
        lacking = ranking[~found[ranking]]
        self._try(_flipped(found, lacking, _growing_counts(min(len(lacking), found.sum()))))

    def _try_changes(self) -> bool:
        """Try single changes, and then the helpful ones together. Returns whether the subset improved."""
        start = self._best
        start_fitness = self._fitness
        ranking = self._space.ranking
        additions = ranking[~start[ranking]][:_ADDITIONS]
        removals = ranking[start[ranking]][::-1]
        genes = np.r_[additions, removals][: max(self._left - _ADDITIONS, self._left // 2, 1)]
        neighbours = np.tile(start, (len(genes), 1))
        neighbours[np.arange(len(genes)), genes] ^= True
        gains = self._try(neighbours) - start_fitness
        helpful = genes[np.argsort(-gains, kind="stable")][: np.count_nonzero(gains > 0)]
        self._try(_flipped(start, helpful, _growing_counts(len(helpful))))
        return bool(self._fitness > start_fitness)


def _growing_counts(most: int) -> Array:
    """From 1 to `most`, evenly spaced on a log scale."""
    if most < 1:
        return np.empty(0, dtype=int)
    steps = 1 + int(np.ceil(np.log(most) / np.log(_GROWTH)))
    return np.unique(np.geomspace(1, most, steps).round().astype(int))


def _flipped(genome: Array, genes: Array, counts: Array) -> Array:
    """For each count, the mask with so many of the first `genes` flipped."""
    masks = np.tile(genome, (len(counts), 1))
    masks[:, genes] ^= np.arange(len(genes)) < counts[:, None]
    return masks
