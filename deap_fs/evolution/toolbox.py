"""Fills a plain DEAP toolbox."""

from deap.base import Toolbox

from deap_fs import checks
from deap_fs.evolution.breeding import Founders, Generate, Newborn, Update
from deap_fs.evolution.evaluation import Evaluator, map_population
from deap_fs.evolution.forward import ForwardSelection
from deap_fs.evolution.ga import GA, NSGA2
from deap_fs.evolution.individuals import clone
from deap_fs.evolution.pso import PSO
from deap_fs.evolution.sampling import RandomSearch
from deap_fs.evolution.search import Search
from deap_fs.evolution.strategy import Strategy
from deap_fs.evolution.variation import Crossover, Move, Mutation, Selection
from deap_fs.spaces import Problem

STRATEGIES: dict[str, type[Strategy]] = {
    "ga": GA,
    "pso": PSO,
    "nsga2": NSGA2,
    "random": RandomSearch,
    "forward": ForwardSelection,
}
OPERATOR_SLOTS = (Selection, Crossover, Mutation, Move)
LIFE_CYCLE_SLOTS = (Newborn, Founders, Generate, Update)
_SLOTS = (*LIFE_CYCLE_SLOTS, *OPERATOR_SLOTS, Evaluator)


def as_strategy(strategy: Strategy | str) -> Strategy:
    return strategy if isinstance(strategy, Strategy) else checks.choice("strategy", strategy, STRATEGIES)()


def register(
    toolbox: Toolbox, problem: Problem, strategy: Strategy | str = "ga", seed: int | None = None
) -> Toolbox:
    """Register a search of `problem` in `toolbox`, and return the toolbox.

    The slots are `individual`, `population`, `clone`, `evaluate`, `map`, `generate`, `update` and the
    strategy's operators. As always in DEAP, the last registration holds: change slots after this call.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
    problem : Problem
    strategy : Strategy, or "ga", "pso", "nsga2", "random" or "forward"
    seed : int, optional
        Without one a seed is drawn, which is logged and can be read as `toolbox.search.seed`.
    """
    if not isinstance(problem, Problem):
        raise TypeError(
            f"Expected a problem, such as FeatureSubset or Objective; got {type(problem).__name__}."
        )
    staged = Toolbox()  # a refused setting leaves the user's toolbox as it was
    staged.search = search = Search(toolbox, problem, as_strategy(strategy), seed)
    search.strategy.register(staged)
    staged.register("evaluate", Evaluator(problem, search.origin, search.strategy.trades_off))
    staged.register("map", map_population)
    for slot in LIFE_CYCLE_SLOTS:
        staged.register(slot.alias, slot(search))
    staged.register("clone", clone)

    for operator in OPERATOR_SLOTS:  # those of an earlier search would still use its space and seed
        if operator.own(getattr(toolbox, operator.alias, None)):
            toolbox.unregister(operator.alias)
    vars(toolbox).update(vars(staged))
    search.installed = {
        slot.alias: getattr(staged, slot.alias) for slot in _SLOTS if hasattr(staged, slot.alias)
    }
    return toolbox


def make_toolbox(problem: Problem, strategy: Strategy | str = "ga", seed: int | None = None) -> Toolbox:
    """A new `deap.base.Toolbox`, filled as by `register`."""
    return register(Toolbox(), problem, strategy, seed)


def runs_foreign_code(toolbox: Toolbox) -> bool:
    """Whether a slot holds a function with DEAP's signature, which may draw from `random`."""
    return any(hasattr(toolbox, slot.alias) and not slot.own(getattr(toolbox, slot.alias)) for slot in _SLOTS)
