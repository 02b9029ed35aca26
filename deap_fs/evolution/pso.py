"""Particle swarm optimisation."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from deap.base import Toolbox

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.evolution.operators.moves import MOVES
from deap_fs.evolution.operators.topologies import TOPOLOGIES
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Schedule, Strategy, check_schedule, pick
from deap_fs.evolution.variation import Move
from deap_fs.spaces import Space

_MOVE_SETTINGS = ("inertia", "cognitive", "social", "speed_limit")


@dataclass(repr=False, eq=False)
class PSO(Strategy):
    """A particle swarm. It registers `move`.

    Parameters
    ----------
    inertia : schedule, optional
        The share of its speed that a particle keeps.
    cognitive, social : schedule, optional
        The accelerations towards the particle's own best and towards its leader's.
    speed_limit : schedule, optional
    move : str, optional
        The rule that turns speed into a new position.
    topology : str, optional
        Whose bests a particle sees. The fittest of them is its leader.

    See `Strategy` for the settings that all strategies have.
    """

    _: KW_ONLY
    inertia: Schedule | None = None
    cognitive: Schedule | None = None
    social: Schedule | None = None
    speed_limit: Schedule | None = None
    move: str | None = None
    topology: str | None = None

    @classmethod
    def textbook(cls, **settings: Any) -> Self:
        """Kennedy and Eberhart's binary swarm: half-full starts, a global best and the sigmoid rule."""
        textbook: dict[str, Any] = {
            "start": "uniform",
            "unique": False,
            "inertia": (0.9, 0.4),
            "cognitive": 2.0,
            "social": 2.0,
            "speed_limit": 6.0,
            "move": "s2",
            "topology": "star",
        }
        return cls(**(textbook | settings))

    def _defaults(self, space: Space) -> dict[str, Any]:
        return super()._defaults(space) | {
            "inertia": 0.4,
            "cognitive": 2.0,
            "social": 2.0,
            "speed_limit": 4.0,
            "move": "directed",
            "topology": "random",
        }

    def _check(self, space: Space) -> None:
        super()._check(space)
        checks.choice("topology", self.topology, TOPOLOGIES)
        for name in _MOVE_SETTINGS:
            check_schedule(name, getattr(self, name))

    def register(self, toolbox: Toolbox, space: Space) -> None:
        settings = {name: getattr(self, name) for name in _MOVE_SETTINGS}
        toolbox.register("move", Move(pick("move", self.move, MOVES, space), toolbox, **settings))

    def propose(self, search: Search, population: Population) -> Population:
        bests = search.state.bests
        assert bests is not None
        leaders = checks.choice("topology", self.topology, TOPOLOGIES)(bests.fitness, search.rng)

        def move(swarm: Population, rows: Array) -> Population:
            moved: Population = Move.call(search, swarm[rows], bests[rows], bests[leaders[rows]])
            return moved

        swarm = move(population, np.arange(len(population)))
        return self.renew(search, swarm, lambda rows: move(swarm, rows))

    def accept(self, search: Search, candidates: Population) -> Population:
        bests = Population(candidates.genomes.copy(), candidates.fitness.copy())
        if (earlier := search.state.bests) is not None:
            if len(earlier) != len(candidates):
                raise ValueError(f"`update` needs all {len(earlier)} particles; got {len(candidates)}.")
            kept = np.flatnonzero(earlier.fitness > candidates.fitness)
            bests[kept] = earlier[kept]
        search.state.bests = bests
        if "speed" not in candidates.traits:
            candidates.traits = {"speed": np.zeros(candidates.genomes.shape)}
        return candidates
