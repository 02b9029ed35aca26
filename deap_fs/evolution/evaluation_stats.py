"""What a search has evaluated so far."""

import math
from dataclasses import dataclass, field

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.seen_genomes import SeenGenomes
from deap_fs.evolution.pareto import crowding, hypervolume, non_dominated
from deap_fs.evolution.population import OBJECTIVES, Population
from deap_fs.spaces import Problem

#: A front of real vectors grows without end. Past this size, its most crowded points are dropped.
_LARGEST_FRONT = 2000


@dataclass
class EvaluationStats:
    """Counts, the best genome and the front. Higher fitness is better here, whatever the problem's sign."""

    evaluations: int = 0
    cache_hits: int = 0
    failures: int = 0
    best: Array | None = None
    fitness: float = -math.inf
    #: `Problem.measures` of the best, and those of the front.
    measures: dict[str, float] = field(default_factory=dict)
    #: With several objectives: the genomes that none has dominated, and the corner of their hypervolume.
    front: Population | None = None
    reference: Array | None = None
    seen: SeenGenomes = field(default_factory=SeenGenomes)

    def count(self, batch: Population, problem: Problem, remembers: bool = True) -> None:
        fitness = batch.fitness
        failures = 0
        if len(fitness) and not math.isfinite(fitness.item(fitness.argmin())):  # quicker than counting
            failures = int(np.count_nonzero(fitness == -np.inf))
        self.evaluations += len(fitness)
        self.failures += failures
        space = problem.space
        if remembers and space.is_discrete:
            genomes = batch.genomes[space.feasible(batch.genomes)] if failures else batch.genomes
            # Repeats within this search, so that other users of the same problem never show in its history.
            repeats = self.seen.add(space.keys(genomes))
            self.cache_hits += repeats * problem.caches
        if failures and self.failures < self.evaluations:
            is_exhaustive = len(self.seen) >= space.count
            problem.check_failures(batch.genomes, fitness, self.failures, self.evaluations, is_exhaustive)

    def keep_best(self, batch: Population, problem: Problem | None) -> None:
        row = int(batch.fitness.argmax())
        fitness = float(batch.fitness[row])
        if self.best is None or fitness > self.fitness:
            self.best = batch.genomes[row].copy()
            self.best.setflags(write=False)
            self.fitness = fitness
            self.measures = problem.measures(self.best) if problem else {}
        if OBJECTIVES in batch.traits:
            self._extend_front(batch, problem)

    def _extend_front(self, batch: Population, problem: Problem | None) -> None:
        objectives = batch.traits[OBJECTIVES]
        scored = Population(batch.genomes, batch.fitness, {OBJECTIVES: objectives})
        merged = scored if self.front is None else self.front + scored
        front = merged[non_dominated(merged.traits[OBJECTIVES])]
        if len(front) > _LARGEST_FRONT:
            roomiest = np.argsort(-crowding(front.traits[OBJECTIVES]), kind="stable")[:_LARGEST_FRONT]
            front = front[np.sort(roomiest)]
        self.front = front
        if self.reference is None:
            self.reference = problem.reference_point() if problem else None
        if self.reference is None:
            self.reference = _beyond_worst(objectives)
        volume = 0.0
        if self.reference is not None:
            volume = hypervolume(front.traits[OBJECTIVES], self.reference)
        unit = problem.unit_of_volume if problem else 1.0
        self.measures = self.measures | {"hypervolume": volume / unit, "front_size": len(front)}


def _beyond_worst(objectives: Array) -> Array | None:
    """A tenth of their range below the worst value of each objective."""
    scored = objectives[np.isfinite(objectives).all(axis=1)]
    if not len(scored):
        return None
    spans = np.ptp(scored, axis=0)
    return np.asarray(scored.min(axis=0) - 0.1 * np.where(spans > 0, spans, 1.0))
