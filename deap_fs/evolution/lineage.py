"""What our operators learn about a population that another loop hands them one individual at a time."""

from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array

#: DEAP's loops choose survivors with replacement, so their populations fill with copies, whose differences
#: are no steps. Parents of earlier generations make up for that.
_GENERATIONS_KEPT = {"mate": 6}
_MOST_GENES_KEPT = 5_000_000


class Lineage:
    """The descendants of one starting population. Each island, and each new run, has its own.

    DEAP's loops do not say when a generation ends, and may evaluate in other processes. But they always write
    the fitness back, so a generation has ended once the individual that was varied last has a new one.
    """

    def __init__(self, size: int) -> None:
        self.size = max(size, 1)
        #: The generations in which operators have run, before the present one.
        self.generations = 0.0
        #: The individuals that were cloned or varied in the present one.
        self.handled = 0
        #: The slots in which our own operators have run.
        self.slots: set[str] = set()
        self._last_varied: Any = None
        self._its_old_fitness: Any = None
        self._recent: dict[str, Array] = {}
        self._counts: dict[str, int] = {}

    def catch_up(self) -> None:
        """Count a generation if one has ended."""
        fitness = getattr(self._last_varied, "fitness", None)
        if fitness is not None and fitness.wvalues and fitness.wvalues is not self._its_old_fitness:
            # A steady-state loop evaluates after every few children, which are only part of a generation.
            self.generations += min(self.handled / self.size, 1.0)
            self.handled = 0
            self._last_varied = None

    def note_varied(self, slot: str, individual: Any, count: int) -> None:
        self.slots.add(slot)
        self.handled += count
        self._last_varied = individual
        self._its_old_fitness = getattr(getattr(individual, "fitness", None), "wvalues", None)

    def peers(self, slot: str, genomes: Array) -> Array:
        """The genomes that a slot was last given, with these added."""
        if slot not in self._recent:
            rows = min(_GENERATIONS_KEPT.get(slot, 1) * self.size, _MOST_GENES_KEPT // genomes.shape[1])
            self._recent[slot] = np.empty((max(rows, self.size), genomes.shape[1]), genomes.dtype)
        recent = self._recent[slot]
        count = self._counts.get(slot, 0)
        for genome in genomes:
            recent[count % len(recent)] = genome
            count += 1
        self._counts[slot] = count
        return recent[:count]
