"""Everything that changes during a search, in one object that can be exported and restored."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deap_fs._utils.seen_genomes import SeenGenomes
from deap_fs.evolution.evaluation_stats import EvaluationStats
from deap_fs.evolution.population import Population


@dataclass
class State:
    """The state of a search. Only the strategy's `memory` is changed in place; all else is replaced."""

    #: The generations that have been completed.
    generation: int = 0
    population: Population | None = None
    #: Whether the strategy has set it. If not, it is the last evaluated genomes.
    is_population_set: bool = False
    memory: dict[str, Any] = field(default_factory=dict)
    #: Whether the strategy has nothing more to propose.
    finished: bool = False
    #: A generation that the budget interrupted. The candidates that it did not reach have a fitness of NaN.
    pending: Population | None = None
    stats: EvaluationStats = field(default_factory=EvaluationStats)
    seconds: float = 0.0
    #: False once a user's own `update` has run, since that keeps its state to itself.
    is_whole: bool = True
    #: Tells this search from the next one on the same toolbox.
    identity: object = field(default_factory=object)


@dataclass(frozen=True)
class Snapshot:
    """A state at one moment, cheap enough to take in every generation."""

    state: State
    seen: list[bytes]
    seen_count: int
    rng: dict[str, Any]

    @classmethod
    def of(cls, state: State, rng: np.random.Generator) -> Snapshot:
        frozen = replace(state, memory=deepcopy(state.memory), stats=replace(state.stats))
        return cls(frozen, state.stats.seen.log, len(state.stats.seen), dict(rng.bit_generator.state))

    def restore(self, rng: np.random.Generator) -> State:
        """Set `rng` back, and return a state to go on from."""
        rng.bit_generator.state = self.rng
        stats = replace(self.state.stats, seen=SeenGenomes(self.seen[: self.seen_count]))
        return replace(self.state, memory=deepcopy(self.state.memory), stats=stats)
