"""The genetic algorithm."""

from dataclasses import KW_ONLY, dataclass
from functools import reduce
from operator import add
from typing import Any, Literal, Self

from deap.base import Toolbox
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int
from deap_fs.evolution import steps
from deap_fs.evolution.context import Context
from deap_fs.evolution.operators.landscape import MEMBERS_A_GENE, MOST_GENES_FOR_REX
from deap_fs.evolution.schedules import PartSchedule, Schedule, check_schedule
from deap_fs.evolution.slots.lifecycle import register_start
from deap_fs.evolution.strategies import breeding, common, joint
from deap_fs.evolution.strategies.breeding import CrossoverChoice, MutationChoice, SelectionChoice
from deap_fs.evolution.strategies.common import Start
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Space

#: The default crossovers widen a population without end, unless every parent competes with the children.
_FOR_FEW_ELITES: dict[str, dict[str, Any]] = {
    "bits": {},
    "whole_numbers": {},
    "reals": {"crossover": "blend"},
}
_JUMPS = {"mutation": "gaussian", "mutation_scale": 0.1}


def _defaults_with(crossover: object, space: Space) -> dict[str, Any]:
    if crossover == "rex_uniform":
        # REX makes the fine steps. Mutation makes only a few long jumps, since most of those spoil a child.
        return {"mutation_rate": 0.2, "population_size": min(max(MEMBERS_A_GENE * space.size, 50), 150)}
    if crossover == "uniform_rex":
        # Among many genes, a jump in one spoils little, and more generations count for more than members.
        return {"mutation_rate": 1.0, "population_size": 50}
    return {}


@dataclass(repr=False, eq=False)
class GA(Strategy):
    """A genetic algorithm. It registers `select`, `mate` and `mutate`.

    A setting that is None takes the default for the space. A schedule is a number, a pair `(first, last)`, or
    a function of the fraction of the horizon that has gone by.

    Parameters
    ----------
    population_size : int, optional
        By default 50. For real vectors it is four for each gene, from 50 to 200; with the crossover
        "rex_uniform", eight for each gene, from 50 to 150; with "uniform_rex", 50.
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
        for masks and bit strings. The default is 4 for masks, and 1 for bit strings.
    crossover_rate : schedule, optional
        The chance that a pair of parents is crossed: 0.9, or 1 for real vectors.
    mutation_rate : schedule, optional
        The chance that a child is mutated, as DEAP's `mutpb`: 0.6. For real vectors it is 1, or 0.2 with
        the crossover "rex_uniform".
    mutation_strength : schedule, optional
        How many genes a mutation changes, on average. It goes to the mutation as `strength`.
    mutation_scale : schedule, optional
        The size of a real gene's step, as a fraction of its initial range. It goes to the mutation as
        `scale`.
    selection : str or callable, optional
        "tournament" by default; "rank", "roulette" or "best"; or a function as `Selection` takes it.
    tournament_size : int, optional
        The number of rivals in a tournament; 3 by default.
    crossover : str or callable, optional
        "uniform", "one_point", "two_point" or "neuron"; for bits also "half_uniform" or "size_preserving";
        for real vectors also "rex_uniform", "uniform_rex", "difference", "blend", "simulated_binary" or
        "genewise_sbx"; or a function as `Crossover` takes it. The default is "uniform" for bits,
        "rex_uniform" for up to 40 real genes, "uniform_rex" for more, and "difference" for network weights.
        The last three give way to "blend" unless `elitism` is "all".
    mutation : str or callable, optional
        For bits "balanced", "bit_flip", "swap", "shift" or "step"; for real vectors "multiscale", "gaussian",
        "polynomial", "self_adaptive" or "step"; or a function as `Mutation` takes it. The default is
        "balanced" for masks, "bit_flip" for bit strings, and "multiscale" for real vectors; with the
        crossovers "rex_uniform" and "uniform_rex" it is "gaussian", at a scale of 0.1.
    elitism : int or "all", optional
        How many of the best parents compete with the children for a place. 0 is generational replacement,
        and "all", the default, is (mu + lambda).

    Notes
    -----
    Network weights in bits have the operators and the defaults of real weights, which step in the decoded
    values, and the start "small_weights". With a crossover and a mutation for bits, they are plain bits.

    Integers have the crossover "blend" and the mutation "creep", at a rate of 0.3. A choice has "uniform" and
    "resample", at a rate of 0.2.

    For a `Joint`, each part has the defaults of its own space. The start, the crossover, the mutation, and
    their rates and settings may each be a dict with a value for some of the parts. A single value goes to all
    the parts that can take it, and a single function gets whole genomes.

    Examples
    --------
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(30))
    >>> strategy = fs.GA(population_size=20, mutation_strength=(3, 1))
    >>> fs.run(fs.make_toolbox(problem, strategy, seed=0), budget=1000).fitness
    30.0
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
    crossover_rate: PartSchedule | None = None
    mutation_rate: PartSchedule | None = None
    mutation_strength: PartSchedule | None = None
    mutation_scale: PartSchedule | None = None
    selection: SelectionChoice | None = None
    tournament_size: int | None = None
    crossover: CrossoverChoice | None = None
    mutation: MutationChoice | None = None
    elitism: int | Literal["all"] | None = None

    _schedules = breeding.SCHEDULES
    _keeps_candidates = False

    @classmethod
    def textbook(cls, **settings: Any) -> Self:
        """Uniform starts, one elite, tournaments of 3, uniform crossover, and one expected change a child."""
        operators = {"selection": "tournament", "crossover": "uniform", "mutation": "textbook"}
        rates = {"crossover_rate": 0.9, "mutation_rate": 1.0, "elitism": 1}
        return cls().set_params(**common.WITHOUT_STEPS | operators | rates | settings)

    def configure(self, space: Space) -> None:
        if space.parts:
            joint.configure_parts(self, space, breeding.OPERATORS, breeding.RATE_SETTINGS)
        else:
            self._configure_variation(space)
        common.check_steps(self, space)
        if self.elitism != "all" and check_int('elitism, unless "all",', self.elitism, 0) > self._size:
            raise ValueError(f"elitism={self.elitism} is above population_size={self.population_size}.")

    def _configure_variation(self, space: Space) -> None:
        own: dict[str, Any] = {"selection": "tournament", "elitism": "all"}
        varied = common.varied_space(self, space, self.crossover, self.mutation)
        if self.elitism not in (None, "all"):
            common.fill_defaults(self, varied.choose(_FOR_FEW_ELITES))
        crossover = varied.default_operators["crossover"]
        if crossover == "rex_uniform" and space.size > MOST_GENES_FOR_REX:
            crossover = "uniform_rex"
        common.fill_defaults(self, {"crossover": crossover})
        if for_rex := _defaults_with(self.crossover, space):
            own |= for_rex
            if self.mutation is None:
                own |= _JUMPS
        common.fill_defaults(self, own, varied.choose(breeding.RATES), common.defaults_for(varied))
        common.configure_operators(self, breeding.OPERATORS, space)
        check_schedule("crossover_rate", self.crossover_rate, high=1)
        check_schedule("mutation_rate", self.mutation_rate, high=1)

    def register(self, toolbox: Toolbox) -> None:
        register_start(toolbox, self.start, self.initial)
        common.register_operators(self, breeding.OPERATORS, toolbox)

    @property
    def _size(self) -> int:
        assert self.population_size is not None
        return self.population_size

    def ask(self, context: Context) -> Array:
        steps.restart_if_stalled(context, self.restart_after)
        if context.population is None:
            return common.random_generation(self, context)
        parents = common.for_variation(self, context, context.population)
        # One call for each screened generation, since a selection may draw without replacement.
        selected = [context.select(parents, self._size) for _ in range(self.screening or 1)]
        mutation_rate = breeding.rate_of(context, self.mutation_rate)
        children = breeding.breed(
            context, reduce(add, selected), breeding.rate_of(context, self.crossover_rate), mutation_rate
        )
        return common.refined(self, context, children, breeding.mutating(context, mutation_rate))

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        children = common.evaluated(self, context, genomes, fitness)
        parents = context.population
        if parents is None:
            return
        elite = parents if self.elitism in ("all", None) else parents.best(int(self.elitism))
        # Children come first, so that they replace equally fit parents and the search crosses plateaus.
        context.population = children.best_with(elite, self._size)
