"""Particle swarm optimisation."""

from dataclasses import KW_ONLY, dataclass
from math import sqrt
from typing import Any, ClassVar, Self

import numpy as np

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.evolution.evolving import Evolving
from deap_fs.evolution.operators.reals import BOUNDARIES
from deap_fs.evolution.operators.topologies import TOPOLOGIES
from deap_fs.evolution.population import Population
from deap_fs.evolution.real_defaults import PSO_DEFAULTS, for_reals
from deap_fs.evolution.sampling import Again
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Schedule
from deap_fs.evolution.variation import Move, Operator
from deap_fs.spaces import Masks, Reals, Space

#: What the published swarms have in common.
PLAIN: dict[str, Any] = {
    "start": "uniform",
    "unique": False,
    "local_search": 0.0,
    "screening": 1,
    "topology": "star",
}
_MOVE_SETTINGS = "inertia", "cognitive", "social", "speed_limit", "turbulence", "stickiness", "boundary"


@dataclass(repr=False, eq=False)
class PSO(Evolving):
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
    topology : {"star", "ring", "von_neumann", "random"}, optional
        Whose bests a particle sees. The fittest of them is its leader.
    turbulence : schedule, optional
        For the "directed" move: the bits that change at random, on average.
    stickiness : schedule, optional
        For the "sticky" move: the generations in which a bit comes loose.
    boundary : {"clip", "reflect", "resample"}, optional
        What becomes of a real gene that leaves its bounds.

    See `Evolving` for schedules, restarts and local search.
    """

    _: KW_ONLY
    inertia: Schedule | None = None
    cognitive: Schedule | None = None
    social: Schedule | None = None
    speed_limit: Schedule | None = None
    move: str | None = None
    topology: str | None = None
    turbulence: Schedule | None = None
    stickiness: Schedule | None = None
    boundary: str | None = None

    operators: ClassVar[dict[type[Operator], tuple[str, dict[str, str]]]] = {
        Move: ("move", {name: name for name in _MOVE_SETTINGS})
    }

    @classmethod
    def textbook(cls, **settings: Any) -> Self:
        """Uniform starts, a global best and inertia from 0.9 to 0.4; for bits, the sigmoid rule."""
        return cls(move="textbook", **PLAIN).set_params(**settings)

    @classmethod
    def sticky(cls, **settings: Any) -> Self:
        """Sticky binary PSO as published: 30 particles, uniform starts and a global best."""
        return cls(30, move="sticky", **PLAIN).set_params(**settings)

    @classmethod
    def constricted(cls, phi: float = 4.1, **settings: Any) -> Self:
        """The inertia and accelerations with which a swarm converges (Clerc and Kennedy 2002)."""
        chi = 2 / (checks.number("phi", phi, low=4) - 2 + sqrt(phi**2 - 4 * phi))
        return cls(inertia=chi, cognitive=chi * phi / 2, social=chi * phi / 2, **settings)

    def _defaults(self, space: Space) -> dict[str, Any]:
        if isinstance(space, Reals):
            return for_reals(PSO_DEFAULTS, space, self.topology)
        defaults = super()._defaults(space) | {"move": "directed", "topology": "random"}
        return defaults | {"screening": 6} if isinstance(space, Masks) else defaults

    def _complete(self, space: Space) -> None:
        super()._complete(space)
        checks.choice("topology", self.topology, TOPOLOGIES)
        if self.boundary is not None:
            checks.choice("boundary", self.boundary, BOUNDARIES)

    def propose(self, search: Search, population: Population, copies: int) -> tuple[Population, Again]:
        bests = search.state.bests
        assert bests is not None
        leaders = TOPOLOGIES[str(self.topology)](bests.fitness, search.rng)

        def move(particles: Population, places: Array) -> Population:
            own = bests if places is everyone and copies == 1 else bests[places]
            moved: Population = Move.call(search, particles, own, bests[leaders[places]])
            return moved

        everyone = np.arange(copies * len(population)) % len(population)
        return move(population[everyone], everyone), move

    def survive(self, search: Search, candidates: Population) -> Population:
        earlier = search.state.bests or candidates
        if len(earlier) != len(candidates):
            raise ValueError(f"`update` needs all {len(earlier)} particles; got {len(candidates)}.")
        bests = Population(earlier.genomes.copy(), earlier.fitness.copy())
        improved = np.flatnonzero(candidates.fitness >= earlier.fitness)
        bests[improved] = Population(candidates.genomes, candidates.fitness)[improved]
        search.state.bests = bests
        return candidates
