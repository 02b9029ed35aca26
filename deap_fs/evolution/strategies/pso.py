"""Particle swarm optimisation."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from math import sqrt
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from deap.base import Toolbox
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_choice, check_float
from deap_fs.evolution import steps
from deap_fs.evolution.context import Context
from deap_fs.evolution.operators.reals import BOUNDARIES
from deap_fs.evolution.operators.topologies import TOPOLOGIES
from deap_fs.evolution.population import Population
from deap_fs.evolution.schedules import PartSchedule, Schedule
from deap_fs.evolution.slots.lifecycle import register_start
from deap_fs.evolution.slots.variation import Move
from deap_fs.evolution.strategies import common, joint
from deap_fs.evolution.strategies.common import OperatorSettings, Start, VaryAgain
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Space

MoveChoice: TypeAlias = (
    Literal[
        "directed", "sticky", "s1", "s2", "s3", "s4", "v1", "v2", "v3", "v4",
        "eigen", "differential", "fly", "imitate", "textbook",
    ]
    | Callable[..., None]
    | dict[str, Any]
)  # fmt: skip
#: What the published swarms have in common.
PUBLISHED = common.WITHOUT_STEPS | {"topology": "star"}

_SCHEDULED = ("inertia", "cognitive", "social", "speed_limit", "turbulence", "stickiness")
_OPERATORS: OperatorSettings = {Move: ("move", {name: name for name in (*_SCHEDULED, "boundary")})}
#: By the kind of space.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "masks": {"screening": 6},
    "bits": {},
    "whole_numbers": {},
    "reals": {},
}
#: Fixed neighbourhoods settle in different basins, and a difference between basins is no useful step.
_FOR_FIXED_NEIGHBOURS: dict[str, dict[str, Any]] = {"bits": {}, "whole_numbers": {}, "reals": {"move": "fly"}}


@dataclass(repr=False, eq=False)
class PSO(Strategy):
    """A particle swarm. It registers `move`.

    Each particle moves towards its own best position and that of its leader.

    A setting that is None takes the default for the space. A schedule is a number, a pair `(first, last)`, or
    a function of the fraction of the horizon that has gone by.

    Parameters
    ----------
    population_size : int, optional
        By default 50; for real vectors, four for each gene, from 50 to 200.
    start : {"informed", "sparse", "uniform", "mutual_information"} or callable, optional
        How random genomes are drawn: by default "informed" for masks, and else "uniform". A function takes
        `(space, count, rng)`.
    initial : array-like of shape (n, genes), optional
        Genomes to put in generation 0.
    unique : bool, optional
        Whether to vary a candidate again if the search has evaluated it before. This is the default for masks
        and bit strings.
    horizon : int or "budget", optional
        The generations over which schedules run; after those they hold their last value. The default is 60,
        or 200 for real vectors.
    restart_after : int, optional
        Start afresh after this many generations without progress. By default it never does.
    local_search : schedule, optional
        The fraction of each generation that is spent on neighbours of the best genome; 0 by default.
    screening : int, optional
        How many candidates are made for each one that is evaluated; a linear model picks among them. It is
        for masks and bit strings. The default is 6 for masks, and 1 for bit strings.
    inertia : schedule, optional
        The fraction of its speed that a particle keeps. Each move has its own default for this and the next.
    cognitive : schedule, optional
        The pull towards the particle's own best position.
    social : schedule, optional
        The pull towards its leader's best position.
    speed_limit : schedule, optional
        The largest speed of a gene.
    move : str or callable, optional
        The rule that turns speed into a new position. For bits it is "directed", "sticky", or a transfer
        function from "s1" to "s4" or "v1" to "v4"; for real vectors "eigen", "differential" or "fly"; or it
        is a function as `Move` takes it. The first of each kind is the default, but network weights have
        "differential". With the topology "ring" or "von_neumann", real vectors have "fly".
    topology : {"random", "star", "ring", "von_neumann"}, optional
        Whose bests a particle sees. The fittest of them is its leader. The default is "random".
    turbulence : schedule, optional
        For the "directed" and "differential" moves: how many genes change at random, on average. For
        "eigen": the fraction of the swarm, at most a half, that tries its leader with one gene changed.
    stickiness : schedule, optional
        For the "sticky" move: the generations after which a bit that has flipped is fully loose again.
    boundary : {"clip", "reflect", "resample"}, optional
        What becomes of a real gene that leaves its bounds.

    Notes
    -----
    Network weights in bits have the operators and the defaults of real weights, which step in the decoded
    values, and the start "small_weights". With a move for bits, they are plain bits.

    Integers have the move "fly", which rounds, and a choice has "imitate". With both, `turbulence` is the
    number of genes that change at random.

    For a `Joint`, each part has the defaults of its own space. The start, the move and the move's settings
    may each be a dict with a value for some of the parts. A single value goes to all the parts that can take
    it, and a single function gets whole genomes.

    Examples
    --------
    >>> problem = fs.Objective(lambda x: (x**2).sum(axis=1), fs.Reals(5, -10, 10), minimize=True)
    >>> swarm = fs.PSO(30, move="fly", topology="ring")
    >>> fs.run(fs.make_toolbox(problem, swarm, seed=0), generations=200).fitness < 1e-6
    True
    """

    population_size: int | None = None
    _: KW_ONLY
    start: Start | None = None
    initial: ArrayLike | None = None
    unique: bool | None = None
    horizon: int | Literal["budget"] | None = None
    restart_after: int | None = None
    local_search: Schedule | None = None
    screening: int | None = None
    inertia: PartSchedule | None = None
    cognitive: PartSchedule | None = None
    social: PartSchedule | None = None
    speed_limit: PartSchedule | None = None
    move: MoveChoice | None = None
    topology: Literal["random", "star", "ring", "von_neumann"] | None = None
    turbulence: PartSchedule | None = None
    stickiness: PartSchedule | None = None
    boundary: Literal["clip", "reflect", "resample"] | dict[str, str] | None = None

    _schedules = frozenset({"local_search", *_SCHEDULED})
    _keeps_candidates = False

    @classmethod
    def textbook(cls, **settings: Any) -> Self:
        """Uniform starts and a global best. Bits have the sigmoid rule; reals, inertia from 0.9 to 0.4."""
        return cls().set_params(**PUBLISHED | {"move": "textbook"} | settings)

    @classmethod
    def sticky(cls, **settings: Any) -> Self:
        """Sticky binary PSO as published: 30 particles, uniform starts and a global best."""
        return cls().set_params(**PUBLISHED | {"population_size": 30, "move": "sticky"} | settings)

    @classmethod
    def constricted(cls, phi: float = 4.1, **settings: Any) -> Self:
        """The inertia and accelerations with which a swarm converges (Clerc and Kennedy 2002)."""
        chi = 2 / (check_float("phi", phi, low=4) - 2 + sqrt(phi**2 - 4 * phi))
        return cls(inertia=chi, cognitive=chi * phi / 2, social=chi * phi / 2, **settings)

    def configure(self, space: Space) -> None:
        if space.parts:
            joint.configure_parts(self, space, _OPERATORS)
            common.check_steps(self, space)
            return
        varied = common.varied_space(self, space, self.move)
        if self.topology in ("ring", "von_neumann"):
            common.fill_defaults(self, varied.choose(_FOR_FIXED_NEIGHBOURS))
        common.fill_defaults(
            self, {"topology": "random"}, varied.choose(_DEFAULTS), common.defaults_for(varied)
        )
        common.check_steps(self, space)
        common.configure_operators(self, _OPERATORS, space)
        check_choice("topology", self.topology, TOPOLOGIES)
        if self.boundary is not None:
            check_choice("boundary", self.boundary, BOUNDARIES)

    def register(self, toolbox: Toolbox) -> None:
        register_start(toolbox, self.start, self.initial)
        common.register_operators(self, _OPERATORS, toolbox)

    def ask(self, context: Context) -> Array:
        steps.restart_if_stalled(context, self.restart_after)
        if context.population is None:
            return common.random_generation(self, context)
        return common.refined(self, context, *self._moved(context, context.population))

    def _moved(self, context: Context, swarm: Population) -> tuple[Population, VaryAgain]:
        """`screening` moves of each particle, and how to move some of them again."""
        swarm = common.for_variation(self, context, swarm)
        bests = common.for_variation(self, context, personal_bests(context))
        leaders = TOPOLOGIES[str(self.topology)](bests.fitness, context.rng)

        def move(particles: Population, places: Array) -> Population:
            return context.move(particles, bests[places], bests[leaders[places]])

        if (self.screening or 1) == 1:
            return context.move(swarm.copy(), bests, bests[leaders]), move
        places = np.tile(np.arange(len(swarm)), self.screening or 1)
        return move(swarm[places], places), move

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        common.evaluated(self, context, genomes, fitness)
        if "bests" not in context.memory:
            context.memory.update(bests=genomes.copy(), best_fitness=fitness.copy())
        bests = context.memory["bests"]
        best_fitness = context.memory["best_fitness"]
        if len(bests) != len(genomes):
            raise ValueError(f"`update` needs all {len(bests)} particles; got {len(genomes)}.")
        improved = (fitness >= best_fitness).nonzero()[0]
        bests[improved] = genomes.take(improved, axis=0)
        np.maximum(best_fitness, fitness, out=best_fitness)


def personal_bests(context: Context) -> Population:
    return Population(context.memory["bests"], context.memory["best_fitness"])
