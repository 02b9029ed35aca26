"""Any DEAP loop as a contestant."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from typing import Any, Self

from deap.base import Toolbox

from deap_fs._utils.arrays import Array
from deap_fs._utils.global_generators import seeded_globally
from deap_fs.evolution.context import Context
from deap_fs.evolution.evaluation_stats import EvaluationStats
from deap_fs.evolution.generation import Course, Generation
from deap_fs.evolution.metering import STOPS, Meter
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.evaluation import Evaluator
from deap_fs.evolution.strategies.names import StrategyChoice, as_strategy
from deap_fs.evolution.strategy import Strategy, configured
from deap_fs.spaces import Space

_INNER = "strategy__"


class Loop(Strategy):
    """A DEAP loop of your own, wherever `run`, an estimator or a study takes a strategy.

    The budget ends the loop from inside `toolbox.evaluate`, so let it run for more generations than the
    budget allows. Every evaluation is counted, and the best one is the result. `random` and `numpy.random`
    are seeded for the run and restored afterwards, so it repeats exactly. It cannot be resumed in mid-search,
    but a study's checkpoint keeps the fits that have finished.

    Parameters
    ----------
    function : callable
        Takes the toolbox and runs any loop on it. It may register and decorate slots, but it must evaluate
        through the toolbox's `evaluate`, in this process.
    strategy : Strategy, or "ga", "pso", "de", "cmaes", "nsga2", "random" or "forward"
        The strategy whose operators fill the toolbox.

    Examples
    --------
    >>> from deap import algorithms
    >>> def simple(toolbox):
    ...     algorithms.eaSimple(toolbox.population(n=40), toolbox, 0.6, 0.3, ngen=10**6, verbose=False)
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(20))
    >>> result = fs.run(fs.make_toolbox(problem, fs.Loop(simple), seed=0), budget=1000)
    >>> result.evaluations, result.fitness
    (1000, 20.0)
    """

    def __init__(self, function: Callable[[Toolbox], object], strategy: StrategyChoice = "ga") -> None:
        self.function = function
        self.strategy = strategy

    def set_params(self, **params: Any) -> Self:
        """Change settings. Those of its strategy have names such as `strategy__mutation_strength`."""
        inner = {name: params.pop(name) for name in list(params) if name.startswith(_INNER)}
        super().set_params(**params)
        if inner:
            settings = {name.removeprefix(_INNER): value for name, value in inner.items()}
            self.strategy = copy(as_strategy(self.strategy)).set_params(**settings)
        return self

    @property
    def _is_ours(self) -> bool:
        return self._inner._is_ours

    @property
    def _generation_size(self) -> None:
        return None

    def configure(self, space: Space) -> None:
        if not callable(self.function):
            raise ValueError(f"Loop takes a function of the toolbox, not {self.function!r}.")
        inner = copy(as_strategy(self.strategy))
        if isinstance(inner, Loop):
            raise ValueError("The strategy of a Loop fills its toolbox, and cannot be another Loop.")
        inner.set_params(horizon=inner.horizon or self.horizon)
        self._inner = configured(inner, space)
        self.horizon = self._inner.horizon
        self.population_size = getattr(self._inner, "population_size", None)
        self.pick = getattr(self._inner, "pick", "fitness")
        vars(self)["multi_objective"] = self._inner.multi_objective

    def register(self, toolbox: Toolbox) -> None:
        self._inner.register(toolbox)

    def ask(self, context: Context) -> Array:
        """As its strategy does, for a loop that calls `generate`."""
        return self._inner.ask(context)

    def tell(self, context: Context, genomes: Array, fitness: Array) -> None:
        """As its strategy does, for a loop that calls `update`."""
        self._inner.tell(context, genomes, fitness)


@contextmanager
def driven(
    search: Search, course: Course, budget: int | None, observe: Callable[[Generation], bool]
) -> Iterator[EvaluationStats]:
    """Run the search's `Loop` to its end. What it registers stays in the toolbox until the block ends."""
    loop = search.strategy
    assert isinstance(loop, Loop)
    meter = Meter(search, course, budget, observe)
    evaluator = Evaluator.of(search)
    slots = dict(vars(search.toolbox))
    search.extra_parameters = {}
    search.operator_calls.clear()
    evaluator.listeners.add(meter)
    evaluator.is_metered = True
    search.spent_by_loop = lambda: meter.spent
    try:
        meter.install(search.toolbox)
        with seeded_globally(search.seed), suppress(*STOPS):
            loop.function(search.toolbox)
        search.extra_parameters = {"operators": search.describe_operators(search.operator_calls)}
        meter.show()
        if meter.stats.best is None:
            raise ValueError(
                "The loop evaluated nothing through the toolbox's `evaluate`, and so has no result."
            )
        yield meter.stats
    finally:
        evaluator.listeners.discard(meter)
        evaluator.is_metered = False
        search.spent_by_loop = None
        vars(search.toolbox).clear()
        vars(search.toolbox).update(slots)
