"""The competitive swarm optimiser."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

import numpy as np
from deap.base import Toolbox
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs.evolution import steps
from deap_fs.evolution.context import Context
from deap_fs.evolution.population import Population
from deap_fs.evolution.schedules import Schedule
from deap_fs.evolution.slots.lifecycle import register_start
from deap_fs.evolution.slots.variation import Move
from deap_fs.evolution.strategies import common
from deap_fs.evolution.strategies.common import OperatorSettings, Start
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Bits, Space

_OPERATORS: OperatorSettings = {Move: ("move", {"social": "social"})}


@dataclass(repr=False, eq=False)
class CompetitiveSwarm(Strategy):
    """Particles meet in pairs; each loser learns from its winner and from the centre (Cheng and Jin 2015).

    It is for masks and bit strings. Only the losers move and are evaluated. It registers `move(loser,
    winner)`.

    Parameters
    ----------
    population_size : int, optional
        By default 50.
    start : {"informed", "sparse", "uniform", "mutual_information"} or callable, optional
        How random genomes are drawn: by default "uniform". A function takes `(space, count, rng)`.
    initial : array-like of shape (n, genes), optional
        Genomes to put in generation 0.
    unique : bool, optional
        Whether to vary a candidate again if the search has evaluated it before. By default it does not.
    horizon : int or "budget", optional
        The generations over which schedules run; after those they hold their last value. The default is 60.
    restart_after : int, optional
        Start afresh after this many generations without progress. By default it never does.
    local_search : schedule, optional
        The fraction of each generation that is spent on neighbours of the best genome; 0 by default.
    screening : int, optional
        How many candidates are made for each one that is evaluated; a linear model picks among them. It is
        for masks and bit strings. The default is 1.
    social : schedule, optional
        The pull of the swarm's centre; 0.1 by default.

    Examples
    --------
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(30))
    >>> history = fs.run(fs.make_toolbox(problem, fs.CompetitiveSwarm(20), seed=0), generations=3).history
    >>> history["evaluations"].tolist()
    [20, 30, 40]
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
    social: Schedule | None = None

    move: ClassVar[str] = "competitive"
    _schedules = frozenset({"local_search", "social"})

    @property
    def _generation_size(self) -> int:
        return (self.population_size or 0) // 2

    def configure(self, space: Space) -> None:
        Bits.required_by(self, space)
        common.fill_defaults(self, common.WITHOUT_STEPS, common.defaults_for(space))
        common.check_steps(self, space)
        common.configure_operators(self, _OPERATORS, space)

    def register(self, toolbox: Toolbox) -> None:
        register_start(toolbox, self.start, self.initial)
        common.register_operators(self, _OPERATORS, toolbox)

    def ask(self, context: Context) -> Array:
        steps.restart_if_stalled(context, self.restart_after)
        swarm = context.population
        if swarm is None:
            return common.random_generation(self, context)
        pairs = context.rng.permutation(len(swarm))[: len(swarm) // 2 * 2].reshape(-1, 2)
        worse_first = swarm.fitness[pairs].argsort(axis=1, kind="stable")
        losers, winners = np.take_along_axis(pairs, worse_first, axis=1).T
        context.memory["losers"] = losers
        mean = np.tile(swarm.traits["position"].mean(axis=0), (len(losers), 1))
        centre = Population(mean > 0.5, np.full(len(losers), np.nan), {"position": mean})

        def move(particles: Population, places: Array) -> Population:
            return context.move(particles, centre[places], swarm[winners[places]])

        places = np.tile(np.arange(len(losers)), self.screening or 1)
        return common.refined(self, context, move(swarm[losers[places]], places), move)

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        moved = common.evaluated(self, context, genomes, fitness)
        if context.population is None:
            # A particle starts anywhere on the side of 1/2 that its bit tells.
            moved.traits = {"position": (genomes + context.rng.random(genomes.shape)) / 2}
            context.population = moved
        else:
            context.population = context.population.copy()
            context.population[context.memory["losers"]] = moved
