"""Names the algorithm that really ran on a toolbox, which need not be the toolbox's strategy."""

from collections.abc import Collection
from typing import Any

from deap_fs.evolution.search import Search
from deap_fs.evolution.what_ran import settings_behind


def is_about_algorithm(name: str) -> bool:
    """Whether a search's parameter describes its algorithm, and not its problem or seed."""
    return name.partition(".")[0] in ("strategy", "replaced_slots", "operators")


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
        effective |= settings_behind(operator)
        if operator.spec.is_partwise:  # its rates say which parts a call varies
            effective.add(operator.rate)
    names = {"strategy", *(f"strategy.{name}" for name in effective)}
    return {name: value for name, value in search.parameters.items() if name in names}
