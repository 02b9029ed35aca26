"""Differential evolution."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from deap.base import Toolbox
from numpy.random import Generator
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_choice, check_int
from deap_fs.evolution import steps
from deap_fs.evolution.context import Context
from deap_fs.evolution.population import Population
from deap_fs.evolution.schedules import Schedule, check_schedule
from deap_fs.evolution.slots.lifecycle import register_start
from deap_fs.evolution.strategies import common
from deap_fs.evolution.strategies.common import Start
from deap_fs.evolution.strategy import Strategy
from deap_fs.kernels import late_kernels
from deap_fs.spaces import Space

#: JADE's p, c and the spread of its draws.
_ELITE_SHARE = 0.1
_LEARNING_RATE = 0.1
_SPREAD = 0.1
_FIRST_MEAN = 0.5


def _random(fitness: Array, circle: Array, rng: Generator) -> Array:
    """The third after each member, which is neither that member nor part of its difference."""
    return np.concatenate([circle[3:], circle[:3]])


def _best(fitness: Array, circle: Array, rng: Generator) -> Array:
    return np.full(len(circle), fitness.argmax())


def _elite(fitness: Array, circle: Array, rng: Generator) -> Array:
    ranks = rng.random(len(circle)) * max(round(_ELITE_SHARE * len(circle)), 2)
    return (-fitness).argsort(kind="stable").take(ranks.astype(np.intp))


#: For each mutation, the guides of the members in a random circle.
_GUIDES = {"current_to_pbest": _elite, "rand": _random, "best": _best, "current_to_best": _best}


@dataclass(repr=False, eq=False)
class DE(Strategy):
    """Differential evolution (Storn and Price 1997). It is for real vectors, and rounds integers.

    Each member is challenged by a trial: a base point plus the weighted difference of two other members,
    crossed with the member gene by gene. The default is JADE without an archive (Zhang and Sanderson 2009),
    which learns the weight and the crossover rate from the trials that win. `DE.textbook()` is DE/rand/1/bin.
    A gene that leaves its bounds goes halfway from the member to the bound.

    Parameters
    ----------
    population_size : int, optional
        At least 4; 50 by default.
    mutation : {"current_to_pbest", "rand", "best", "current_to_best"}
        The base point: the member moved towards one of the best tenth; a random member; the best member; or
        the member moved towards the best.
    differential_weight : schedule or "adaptive"
        F, the factor of the difference, from 0 to 2. A schedule is a number, a pair `(first, last)`, or a
        function of the fraction of the horizon that has gone by.
    crossover_rate : schedule or "adaptive"
        CR, the chance that a gene comes from the mutant. One gene always does.
    start : "uniform" or callable, optional
        How random genomes are drawn. A function takes `(space, count, rng)`.
    initial : array-like of shape (n, genes), optional
        Genomes to put in generation 0.
    horizon : int or "budget", optional
        The generations over which schedules run; after those they hold their last value. The default is 200.
    restart_after : int, optional
        Start afresh after this many generations without progress. By default it never does.

    Examples
    --------
    >>> problem = fs.Objective(lambda x: (x**2).sum(axis=1), fs.Reals(5, -10, 10), minimize=True)
    >>> fs.run(fs.make_toolbox(problem, fs.DE(), seed=0), budget=5000).fitness < 1e-6
    True
    """

    population_size: int | None = None
    _: KW_ONLY
    mutation: Literal["current_to_pbest", "rand", "best", "current_to_best"] = "current_to_pbest"
    differential_weight: Schedule | Literal["adaptive"] = "adaptive"
    crossover_rate: Schedule | Literal["adaptive"] = "adaptive"
    start: Start | None = None
    initial: ArrayLike | None = None
    horizon: int | Literal["budget"] | None = None
    restart_after: int | None = None

    _schedules = frozenset({"differential_weight", "crossover_rate"})

    @classmethod
    def textbook(cls, **settings: Any) -> Self:
        """DE/rand/1/bin, with a weight of 0.5 and a crossover rate of 0.9."""
        return cls(mutation="rand", differential_weight=0.5, crossover_rate=0.9).set_params(**settings)

    def configure(self, space: Space) -> None:
        common.require_reals(self, space, takes_integers=True)
        common.fill_defaults(self, {"population_size": 50, "start": "uniform", "horizon": 200})
        check_int("population_size", self.population_size, least=4)
        common.check_start(self, space)
        check_choice("mutation", self.mutation, _GUIDES)
        if self.differential_weight != "adaptive":
            check_schedule('differential_weight, unless "adaptive",', self.differential_weight, high=2)
        if self.crossover_rate != "adaptive":
            check_schedule('crossover_rate, unless "adaptive",', self.crossover_rate, high=1)
        if self.restart_after is not None:
            check_int("restart_after", self.restart_after)

    def register(self, toolbox: Toolbox) -> None:
        register_start(toolbox, self.start, self.initial)

    def ask(self, context: Context) -> Array:
        steps.restart_if_stalled(context, self.restart_after)
        members = context.population
        if members is None:
            return common.random_generation(self, context)
        rng = context.rng
        count, genes = members.genomes.shape
        weights = context.memory["weights"] = self._weights(context, count)
        rates = context.memory["rates"] = self._rates(context, count)

        circle = rng.permutation(count)
        guides = _GUIDES[self.mutation](members.fitness, circle, rng)
        is_from_current = self.mutation.startswith("current")
        draws = rng.random((count, genes + 1))
        space = context.space.as_reals
        vectors = members.genomes.astype(float, copy=False)
        trials: Array = late_kernels("operators.landscape_steps").trials_of(
            vectors, circle, guides, is_from_current, weights, rates, draws, space.low, space.high
        )
        return trials

    def _weights(self, context: Context, count: int) -> Array:
        if self.differential_weight != "adaptive":
            return np.full(count, context.value(self.differential_weight))
        # A Cauchy distribution that is cut off at 0, drawn through its inverse.
        centre = context.memory.get("mean_weight", _FIRST_MEAN)
        angles = context.rng.uniform(math.atan(-centre / _SPREAD), math.pi / 2, count)
        return np.asarray(np.minimum(centre + _SPREAD * np.tan(angles), 1.0))

    def _rates(self, context: Context, count: int) -> Array:
        if self.crossover_rate != "adaptive":
            return np.full(count, context.value(self.crossover_rate))
        rates = context.rng.normal(context.memory.get("mean_rate", _FIRST_MEAN), _SPREAD, count)
        return np.minimum(np.maximum(rates, 0.0, out=rates), 1.0, out=rates)

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        if self.restart_after is not None:
            steps.track_best(context, genomes, fitness)
        members = context.population
        if members is None:
            return
        if len(members) != len(genomes):
            raise ValueError(f"`update` needs all {len(members)} trials; got {len(genomes)}.")
        _learn(context.memory, (fitness > members.fitness).nonzero()[0])
        # An equal trial wins, so that the search crosses plateaus.
        wins = fitness >= members.fitness
        survivors = np.where(wins[:, None], genomes, members.genomes)
        context.population = Population(survivors, np.maximum(fitness, members.fitness))


def _learn(memory: dict[str, Any], winners: Array) -> None:
    """Move the means towards those of the winners. The Lehmer mean favours large weights."""
    if not len(winners) or "weights" not in memory:
        return
    weights = memory["weights"][winners]
    observed = {"mean_rate": memory["rates"][winners].sum() / len(winners)}
    if total := weights.sum():
        observed["mean_weight"] = weights @ weights / total
    for name, value in observed.items():
        mean = memory.get(name, _FIRST_MEAN)
        memory[name] = mean + _LEARNING_RATE * (float(value) - mean)
