"""An observer that keeps every evaluation."""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.evolution.generation import Generation


class Archive:
    """An observer that keeps every candidate that is evaluated, in order, and its fitness.

    It holds all the searches that it is shown, which must have genomes of one length. Of a search that is
    resumed from a checkpoint, it holds what is evaluated from then on.

    Examples
    --------
    >>> archive = fs.Archive()
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20))
    >>> result = fs.run(fs.make_toolbox(problem, seed=0), budget=499, observers=[archive])
    >>> archive.genomes.shape, archive.fitness.shape
    ((499, 20), (499,))
    """

    def __init__(self) -> None:
        self._genomes: list[Array] = []
        self._fitness: list[Array] = []

    def __call__(self, generation: Generation) -> None:
        if len(generation.candidates):
            self._genomes.append(generation.candidates)
            self._fitness.append(generation.candidate_fitness)

    def __len__(self) -> int:
        return sum(map(len, self._genomes))

    @property
    def genomes(self) -> Array:
        """A row for each evaluation."""
        return np.concatenate(self._genomes) if self._genomes else np.empty((0, 0))

    @property
    def fitness(self) -> Array:
        """The fitness of each, with the problem's own sign; with several objectives, a row of those."""
        return np.concatenate(self._fitness) if self._fitness else np.empty(0)
