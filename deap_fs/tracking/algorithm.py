"""Names the algorithm that really ran on a toolbox, which need not be the toolbox's strategy."""

from collections.abc import Collection, Mapping
from typing import Any

from deap_fs.evolution.search import Search
from deap_fs.evolution.strategies import breeding

#: The classes of `deap.cma`, by the names under which they are published.
_CMA_NAMES = {
    "Strategy": "CMA-ES",
    "StrategyOnePlusLambda": "(1+lambda)-CMA-ES",
    "StrategyMultiObjective": "MO-CMA-ES",
}
#: The name of an algorithm that the user wrote as a plain loop.
CUSTOM = "custom"


def is_about_algorithm(name: str) -> bool:
    """Whether a search's parameter describes its algorithm, and not its problem or seed."""
    return name.partition(".")[0] in ("strategy", "replaced_slots", "operators")


def without_strategy(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name.partition(".")[0] != "strategy"}


def own_generator(search: Search) -> str | None:
    """The name of the user's algorithm in the slot `generate`, if that has been replaced."""
    slot = getattr(search.toolbox, "generate", None)
    if slot is None or slot is search.installed["generate"]:
        return None
    # A decorator hides the object that a method belongs to, but `update` is seldom decorated too.
    owner = _owner_of(slot) or _owner_of(getattr(search.toolbox, "update", None))
    if owner is None:
        return CUSTOM
    kind = type(owner)
    if kind.__module__ == "deap.cma":
        return _CMA_NAMES.get(kind.__name__, kind.__name__)
    return kind.__name__


def _owner_of(slot: Any) -> object:
    return getattr(getattr(slot, "func", slot), "__self__", None)


def settings_of_operators(search: Search, ran: Collection[Any]) -> dict[str, Any]:
    """The strategy's name and those of its settings that took effect, where a loop used only its operators.

    It is empty unless the loop varied its individuals with the strategy's own operators.
    """
    installed = {
        slot.func: slot is getattr(search.toolbox, alias, None) for alias, slot in search.installed.items()
    }
    varying = [slot for slot in installed if getattr(slot, "alias", None) in ("mate", "mutate", "move")]
    is_any_used = any(operator in ran for operator in varying)
    is_any_ignored = any(installed[operator] and operator not in ran for operator in varying)
    if is_any_ignored or not is_any_used:
        return {}

    effective = {"horizon"}
    for operator in installed.keys() & ran:
        effective.add(type(operator).__name__.lower())
        effective.update(operator.settings)
        if type(operator) in breeding.OPERATORS:
            effective.update(breeding.OPERATORS[type(operator)][1])
    names = {"strategy", *(f"strategy.{name}" for name in effective)}
    return {name: value for name, value in search.parameters.items() if name in names}
