"""NSGA-II."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

from deap.base import Toolbox
from numpy.typing import ArrayLike

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_choice
from deap_fs.evolution import steps
from deap_fs.evolution.context import Context
from deap_fs.evolution.front import PICKS, Pick
from deap_fs.evolution.operators.selection import tournament
from deap_fs.evolution.schedules import PartSchedule, Schedule, check_schedule
from deap_fs.evolution.slots.lifecycle import register_start
from deap_fs.evolution.strategies import breeding, common, joint
from deap_fs.evolution.strategies.breeding import CrossoverChoice, MutationChoice, SelectionChoice
from deap_fs.evolution.strategies.common import Start
from deap_fs.evolution.strategy import Strategy
from deap_fs.spaces import Space

#: For real vectors, the operators of the paper.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "bits": {"screening": 1},
    "whole_numbers": {},
    "reals": {
        "population_size": 100,
        "crossover": "genewise_sbx",
        "mutation": "polynomial",
        "crossover_rate": 0.9,
    },
}


@dataclass(repr=False, eq=False)
class NSGA2(Strategy):
    """The whole trade-off between several objectives, by NSGA-II (Deb et al. 2002).

    The objectives are those of an `Objective` that returns several values. For a problem with one value, over
    masks or bit strings, they are its score and the genome's size. The result has a `front`. As in DEAP,
    `select` chooses the survivors; parents come from crowded tournaments of two.

    A setting that is None takes the default for the space. A schedule is a number, a pair `(first, last)`, or
    a
    function of the fraction of the horizon that has gone by.

    Parameters
    ----------
    population_size : int, optional
        By default 50, or 100 for real vectors.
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
        for masks and bit strings. The default is 1.
    crossover_rate : schedule, optional
        The chance that a pair of parents is crossed: 0.9 by default.
    mutation_rate : schedule, optional
        The chance that a child is mutated, as DEAP's `mutpb`: 0.6, or 1 for real vectors.
    mutation_strength : schedule, optional
        How many genes a mutation changes, on average. It goes to the mutation as `strength`.
    mutation_scale : schedule, optional
        The size of a real gene's step, as a fraction of its initial range. It goes to the mutation as
        `scale`.
    selection : str or callable, optional
        How the survivors are chosen from their order by front and crowding: "best" by default; "tournament",
        "rank" or "roulette"; or a function as `Selection` takes it.
    tournament_size : int, optional
        The number of rivals in a tournament; 3 by default.
    crossover : str or callable, optional
        "uniform", "one_point", "two_point" or "neuron"; for bits also "half_uniform" or "size_preserving";
        for
        real vectors also "difference", "blend", "simulated_binary" or "genewise_sbx"; or a function as
        `Crossover` takes it. The default is "uniform", or "genewise_sbx" for real vectors.
    mutation : str or callable, optional
        For bits "balanced", "bit_flip", "swap", "shift" or "step"; for real vectors "multiscale", "gaussian",
        "polynomial", "self_adaptive" or "step"; or a function as `Mutation` takes it. The default is
        "balanced" for masks, "bit_flip" for bit strings, and "polynomial" for real vectors.
    pick : {"fitness", "best", "knee", "one_se"}
        Which genome of the front is the result: see `Front.pick`.

    Notes
    -----
    For a `Joint`, each part has the defaults of its own space. The start, the crossover, the mutation, and
    their rates and settings may each be a dict with a value for some of the parts. A single value goes to all
    the parts that can take it, and a single function gets whole genomes.

    Examples
    --------
    >>> from deap import benchmarks
    >>> problem = fs.Objective(benchmarks.zdt1, fs.Reals(5, 0, 1), minimize=True, vectorized=False)
    >>> result = fs.run(fs.make_toolbox(problem, fs.NSGA2(), seed=0), budget=2000)
    >>> result.front.table.columns.tolist()
    ['objective_1', 'objective_2']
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
    pick: Pick = "fitness"

    multi_objective: ClassVar[bool] = True
    _schedules = breeding.SCHEDULES

    def configure(self, space: Space) -> None:
        if space.parts:
            joint.configure_parts(self, space, breeding.OPERATORS, breeding.RATE_SETTINGS)
            common.check_steps(self, space)
            return
        own = {"selection": "best"} | space.choose(_DEFAULTS)
        common.fill_defaults(self, own, space.choose(breeding.RATES), common.defaults_for(space))
        common.check_steps(self, space)
        common.configure_operators(self, breeding.OPERATORS, space)
        check_schedule("crossover_rate", self.crossover_rate, high=1)
        check_schedule("mutation_rate", self.mutation_rate, high=1)
        check_choice("pick", self.pick, PICKS)

    def register(self, toolbox: Toolbox) -> None:
        register_start(toolbox, self.start, self.initial)
        common.register_operators(self, breeding.OPERATORS, toolbox)

    def ask(self, context: Context) -> Array:
        steps.restart_if_stalled(context, self.restart_after)
        population = context.population
        if population is None:
            return common.random_generation(self, context)
        assert self.population_size is not None
        count = (self.screening or 1) * self.population_size
        population = common.for_variation(self, context, population)
        parents = population[tournament(population.merit, count, context.rng, size=2)]
        mutation_rate = breeding.rate_of(context, self.mutation_rate)
        children = breeding.breed(
            context, parents, breeding.rate_of(context, self.crossover_rate), mutation_rate
        )
        return common.refined(self, context, children, breeding.mutating(context, mutation_rate))

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        children = common.evaluated(self, context, genomes, fitness)
        if context.population is not None:
            assert self.population_size is not None
            context.population = context.select(children + context.population, self.population_size)
