"""Notices when failing candidates, and not their scores, decide which subset a search finds."""

import math
from collections.abc import Callable

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.problems.subset_genomes import SubsetGenomes

#: In each batch with failures, so many genes are tested, each with so many others in its place.
_MOST_SUSPECTS = 4
_SUBSTITUTES = 3


def are_most(failures: int, evaluations: int, is_exhaustive: bool) -> bool:
    """Whether clearly more than half fail. One bad column fails half of the first subsets, and no more."""
    if is_exhaustive and failures > 0.7 * evaluations:
        return True
    return failures > evaluations / 2 + 1.5 * math.sqrt(evaluations)  # three standard deviations


class ForcedGenes:
    """Finds a gene without which every subset fails. It remembers the genes that it has cleared."""

    def __init__(self, genomes: SubsetGenomes) -> None:
        self._genomes = genomes
        self._is_suspect = np.zeros(genomes.masks.size, dtype=bool)
        self._is_suspect[genomes.masks.free] = True

    def find(
        self, working: Array, failed: Array, score: Callable[[Array], Array]
    ) -> tuple[int, Array] | None:
        """Such a gene, and a genome that fails for the lack of it."""
        masks = self._genomes.masks_of(working)
        self._is_suspect &= masks.all(axis=0)
        is_lacked = ~self._genomes.masks_of(failed).all(axis=0)
        for gene in np.flatnonzero(self._is_suspect & is_lacked)[:_MOST_SUSPECTS].tolist():
            trials = self._genomes.joined(self._without(gene, masks), self._genomes.codes_of(working[:1]))
            if len(trials) and not np.isfinite(score(trials)).any():
                return gene, trials[0]
            self._is_suspect[gene] = False
        return None

    def _without(self, gene: int, masks: Array) -> Array:
        """Working masks without the gene. Most have another in its place, since the size may be the cause."""
        free = self._genomes.masks.free
        absent = free[~masks[0, free]]
        substitutes = absent[np.argsort(-masks[:, absent].sum(axis=0), kind="stable")[:_SUBSTITUTES]]
        trials = np.tile(masks[0], (len(substitutes) + 2, 1))
        trials[np.arange(len(substitutes)), substitutes] = True
        trials[-1] = masks.any(axis=0)
        trials[:, gene] = False
        return np.asarray(trials[trials.any(axis=1)])
