"""Everything that changes during a search, in one object that can be exported and restored."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deap_fs.arrays import Array
from deap_fs.evolution.front import hypervolume
from deap_fs.evolution.pareto import non_dominated
from deap_fs.evolution.population import Population
from deap_fs.memory import Seen, keys_of
from deap_fs.spaces import Bits, Problem


@dataclass
class Tally:
    """What has been evaluated so far."""

    evaluations: int = 0
    cache_hits: int = 0
    failures: int = 0
    best: Array | None = None
    fitness: float = -math.inf
    #: `Problem.measures` of the best.
    measures: dict[str, float] = field(default_factory=dict)
    #: With two objectives, the genomes that none has dominated.
    front: Population | None = None
    seen: Seen = field(default_factory=Seen)

    def count(self, batch: Population, problem: Problem) -> None:
        failures = int(np.count_nonzero(batch.fitness == -np.inf))
        self.evaluations += len(batch)
        self.failures += failures
        if batch.genomes.dtype == bool:
            genomes = batch.genomes[problem.space.feasible(batch.genomes)] if failures else batch.genomes
            # Repeats within this search, so that other users of the same problem never show in its history.
            self.cache_hits += self.seen.add(keys_of(genomes)) * problem.caches

    def keep_best(self, batch: Population, problem: Problem | None) -> None:
        row = int(batch.fitness.argmax())
        if self.best is None or batch.fitness[row] > self.fitness:
            self.best, self.fitness = batch.genomes[row].copy(), float(batch.fitness[row])
            self.best.flags.writeable = False
            self.measures = problem.measures(self.best) if problem else {}
        if problem and "objectives" in batch.traits and isinstance(problem.space, Bits):
            scored = Population(batch.genomes, batch.fitness, {"objectives": batch.traits["objectives"]})
            merged = scored if self.front is None else self.front + scored
            self.front = merged[non_dominated(merged.traits["objectives"])]
            total = int(problem.space.sizes(np.ones(problem.space.size, dtype=bool)))
            area = hypervolume(self.front.traits["objectives"], problem, total)
            self.measures = self.measures | {"hypervolume": area, "front_size": len(self.front)}


@dataclass
class State:
    """The state of a search. Its matrices are replaced, never changed, so a shallow copy is a snapshot."""

    #: The generations that the strategy has taken in; its schedules run on this.
    updates: int = 0
    population: Population | None = None
    #: A swarm's personal bests.
    bests: Population | None = None
    #: Whatever else a strategy keeps between generations.
    memory: dict[str, Array] = field(default_factory=dict)
    #: The best fitness since the last restart, and the generations since it rose.
    record: float = -math.inf
    stale: int = 0
    #: Whether the strategy has nothing more to propose.
    finished: bool = False
    #: Evaluations by loops that never call `update`; schedules run on this there.
    handed: int = 0

    #: The generations that the loop has completed.
    generations: int = 0
    #: A generation that the budget cut short, with NaN for the fitness of its remainder.
    pending: Population | None = None
    tally: Tally = field(default_factory=Tally)
    seconds: float = 0.0


@dataclass(frozen=True)
class Snapshot:
    """A state at one moment, cheap enough to take in every generation."""

    state: State
    seen: list[bytes]
    seen_count: int
    rng: dict[str, Any]

    @classmethod
    def of(cls, state: State, rng: np.random.Generator) -> Snapshot:
        frozen = State(**vars(state))  # a third of the time of `replace`
        frozen.memory, frozen.tally = dict(state.memory), Tally(**vars(state.tally))
        return cls(frozen, state.tally.seen.log, len(state.tally.seen), dict(rng.bit_generator.state))

    def thaw(self, rng: np.random.Generator) -> State:
        """Set `rng` back, and return a state to go on from."""
        rng.bit_generator.state = self.rng
        tally = replace(self.state.tally, seen=Seen(self.seen[: self.seen_count]))
        return replace(self.state, memory=dict(self.state.memory), tally=tally)
