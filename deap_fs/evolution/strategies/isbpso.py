"""Improved sticky binary PSO."""

from dataclasses import dataclass

from deap.base import Toolbox

from deap_fs._utils.arrays import Array
from deap_fs.evolution import steps
from deap_fs.evolution.context import Context
from deap_fs.evolution.slots.variation import Crossover, Mutation, Selection
from deap_fs.evolution.strategies import breeding, common
from deap_fs.evolution.strategies.common import VaryAgain
from deap_fs.evolution.strategies.pso import PSO, PUBLISHED, personal_bests
from deap_fs.spaces import Bits, Space


@dataclass(repr=False, eq=False)
class ISBPSO(PSO):
    """Improved sticky binary PSO (Li, Xue and Zhang, Applied Soft Computing 106:107302, 2021).

    It starts from mutual information. After each quarter of the horizon it drops for good the features that
    are in no personal best. After 5% of the horizon without a new best, it breeds the personal bests for one
    generation, with `select`, `mate` and `mutate`.

    Parameters
    ----------
    population_size : int, default=30
        The number of particles.
    start : {"informed", "sparse", "uniform", "mutual_information"} or callable, optional
        How random genomes are drawn: by default "mutual_information". A function takes `(space, count, rng)`.
    initial : array-like of shape (n, genes), optional
        Genomes to put in generation 0.
    unique : bool, optional
        Whether to vary a candidate again if the search has evaluated it before. By default it does not.
    horizon : int or "budget", optional
        The generations over which schedules run; after those they hold their last value. The default is 100.
    restart_after : int, optional
        Start afresh after this many generations without progress. By default it never does.
    local_search : schedule, optional
        The fraction of each generation that is spent on neighbours of the best genome; 0 by default.
    screening : int, optional
        How many candidates are made for each one that is evaluated; a linear model picks among them. It is
        for masks and bit strings. The default is 1.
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
        function from "s1" to "s4" or "v1" to "v4"; for real vectors "differential" or "fly"; or it is a
        function as `Move` takes it. The default is "sticky".
    topology : {"random", "star", "ring", "von_neumann"}, optional
        Whose bests a particle sees. The fittest of them is its leader. The default is "star".
    turbulence : schedule, optional
        For the "directed" and "differential" moves: how many genes change at random, on average.
    stickiness : schedule, optional
        For the "sticky" move: the generations after which a bit that has flipped is fully loose again.
    boundary : {"clip", "reflect", "resample"}, optional
        What becomes of a real gene that leaves its bounds.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> problem = fs.FeatureSubset(GaussianNB(), *load_wine(return_X_y=True))
    >>> fs.run(fs.make_toolbox(problem, fs.ISBPSO(), seed=0), budget=300).score > 0.95
    True
    """

    population_size: int | None = 30

    def configure(self, space: Space) -> None:
        Bits.required_by(self, space)
        common.fill_defaults(
            self, {"start": "mutual_information", "move": "sticky", "horizon": 100}, PUBLISHED
        )
        super().configure(space)

    def register(self, toolbox: Toolbox) -> None:
        super().register(toolbox)
        toolbox.register("select", Selection("tournament", toolbox, size=2))
        toolbox.register("mate", Crossover("one_point", toolbox))
        toolbox.register("mutate", Mutation("bit_flip", toolbox))

    def ask(self, context: Context) -> Array:
        steps.restart_if_stalled(context, self.restart_after)
        swarm = context.population
        if swarm is None:
            return common.random_generation(self, context)
        stalled = context.memory["stalled"]
        context.memory["breeds"] = stalled > 0 and stalled % max(round(context.horizon / 20), 1) == 0
        again: VaryAgain | None
        if context.memory["breeds"]:
            parents = context.select(personal_bests(context), (self.screening or 1) * len(swarm))
            candidates = breeding.breed(context, parents, crossover_rate=0.9, mutation_rate=1.0)
            again = breeding.mutating(context, 1.0)
        else:
            candidates, again = self._moved(context, swarm)
        candidates.genomes &= context.memory.get("allowed", True)
        return common.refined(self, context, candidates, again)

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        memory = context.memory
        if memory.pop("breeds", False) and context.population:
            bests = personal_bests(context)
            bests = (bests + common.evaluated(self, context, genomes, fitness)).best(len(bests))
            memory.update(bests=bests.genomes, best_fitness=bests.fitness)
            context.population = context.population  # the particles stay where they are
        else:
            context.population = None
            super().tell(context, genomes, fitness)
        if context.generation + 1 in {context.horizon * quarter // 4 for quarter in (1, 2, 3)}:
            memory["allowed"] = memory["bests"].any(axis=0)
