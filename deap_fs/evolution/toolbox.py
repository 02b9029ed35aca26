"""Fills a plain DEAP toolbox."""

from deap.base import Toolbox

from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.evaluation import Evaluator, map_population
from deap_fs.evolution.slots.individuals import clone
from deap_fs.evolution.slots.lifecycle import GenerateSlot, IndividualSlot, PopulationSlot, UpdateSlot
from deap_fs.evolution.slots.variation import OPERATOR_SLOTS
from deap_fs.evolution.strategies.names import StrategyChoice, as_strategy
from deap_fs.evolution.strategies.own_loop import Loop
from deap_fs.evolution.strategy import Strategy, is_ours
from deap_fs.spaces import Problem

_LIFECYCLE_SLOTS = (IndividualSlot, PopulationSlot, GenerateSlot, UpdateSlot)
_SLOTS = (*_LIFECYCLE_SLOTS, *OPERATOR_SLOTS, Evaluator)


def register(
    toolbox: Toolbox, problem: Problem, strategy: StrategyChoice = "ga", seed: int | None = None
) -> Toolbox:
    """Register a search of `problem` in a toolbox of your own.

    The slots are `individual`, `population`, `clone`, `evaluate`, `map`, `generate`, `update` and the
    strategy's operators. As always in DEAP, the last registration holds: change slots after this call.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        Its other slots stay as they are.
    problem : Problem
        The space and the fitness.
    strategy : Strategy, or "ga", "pso", "de", "cmaes", "nsga2", "random" or "forward"
        The algorithm.
    seed : int, optional
        Without one a seed is drawn, which is logged and can be read as `toolbox.search.seed`.

    Returns
    -------
    deap.base.Toolbox
        The same toolbox.

    Examples
    --------
    >>> from deap import base
    >>> toolbox = fs.register(base.Toolbox(), fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(3)))
    >>> toolbox.evaluate([1, 0, 1])
    (2.0,)
    """
    if not isinstance(problem, Problem):
        raise TypeError(
            f"Expected a problem, such as FeatureSubset or Objective; got {type(problem).__name__}."
        )
    search = Search(toolbox, problem, as_strategy(strategy), seed)
    staged = staged_slots(search)  # a refused setting leaves the user's toolbox as it was
    for operator in OPERATOR_SLOTS:  # those of an earlier search would still use its space and seed
        if operator.own(getattr(toolbox, operator.alias, None)):
            toolbox.unregister(operator.alias)
    vars(toolbox).update(vars(staged))
    search.installed = {
        slot.alias: getattr(staged, slot.alias) for slot in _SLOTS if hasattr(staged, slot.alias)
    }
    return toolbox


def staged_slots(search: Search) -> Toolbox:
    """A toolbox with all that the search registers."""
    staged = Toolbox()
    staged.search = search
    staged.register("evaluate", Evaluator(search.problem, search.origin, search.strategy.multi_objective))
    staged.register("map", map_population)
    staged.register("clone", clone)
    for slot in _LIFECYCLE_SLOTS:
        staged.register(slot.alias, slot(search))
    search.evaluator = search.evaluator or staged.evaluate.func
    search.generate_slot = search.generate_slot or staged.generate.func
    search.strategy.register(staged)
    return staged


def make_toolbox(problem: Problem, strategy: StrategyChoice = "ga", seed: int | None = None) -> Toolbox:
    """A new `deap.base.Toolbox`, filled as by `register`.

    Parameters
    ----------
    problem : Problem
        The space and the fitness.
    strategy : Strategy, or "ga", "pso", "de", "cmaes", "nsga2", "random" or "forward"
        The algorithm.
    seed : int, optional
        Without one a seed is drawn, which is logged and can be read as `toolbox.search.seed`.

    Returns
    -------
    deap.base.Toolbox

    Examples
    --------
    >>> toolbox = fs.make_toolbox(fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(8)), "ga", seed=0)
    >>> len(toolbox.population(n=5))
    5
    """
    return register(Toolbox(), problem, strategy, seed)


def has_foreign_code(strategy: Strategy) -> bool:
    """Whether the strategy, or a function among its settings, is the user's or DEAP's."""
    if isinstance(strategy, Loop) or not is_ours(type(strategy)):
        return True
    return any(
        callable(value) or (isinstance(value, dict) and any(map(callable, value.values())))
        for value in strategy.get_params().values()
    )


def runs_foreign_code(search: Search) -> bool:
    """Whether any part of the search is the user's or DEAP's, and so may draw from the global generators."""
    if has_foreign_code(search.strategy):
        return True
    if not is_ours(type(search.problem)) or hasattr(search.problem, "function"):
        return True
    toolbox = search.toolbox
    for slot in OPERATOR_SLOTS:
        operator = getattr(slot.own(getattr(toolbox, slot.alias, None)), "__self__", None)
        if operator and not all(map(is_ours, operator.spec.functions)):
            return True
    return any(hasattr(toolbox, slot.alias) and not slot.own(getattr(toolbox, slot.alias)) for slot in _SLOTS)
