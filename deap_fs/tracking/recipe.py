"""All that it takes to run a search again, as plain values. See docs/formats.md."""

from copy import copy
from typing import Any

from deap_fs._utils.blueprints import blueprint_of
from deap_fs.evolution.generation import Course
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.lifecycle import IndividualSlot, PopulationSlot
from deap_fs.evolution.slots.variation import OPERATOR_SLOTS
from deap_fs.evolution.strategies.own_loop import Loop

FORMAT = 1
#: The name of the artifact.
RECIPE = "rerun.json"
#: The slots that a user may fill with another object of ours.
SLOTS = {slot.alias: slot for slot in (*OPERATOR_SLOTS, IndividualSlot, PopulationSlot)}


def recipe_of(course: Course) -> dict[str, Any] | None:
    """None for a loop that we do not drive, since its own settings are unknown."""
    search = course.search
    if search is None or course.rules is None:
        return None
    strategy = search.strategy
    if isinstance(strategy, Loop):
        strategy = copy(strategy).set_params(strategy=strategy._inner)  # with its defaults filled in
    return {
        "format": FORMAT,
        "strategy": blueprint_of(strategy),
        "horizon": blueprint_of(strategy.horizon),
        "slots": _own_slots(search),
        "seed": search.seed,
        "place_in_fit": search.place_in_fit and list(search.place_in_fit),
        "rules": _blueprints(course.rules),
    }


def recipe_with_model(course: Course) -> dict[str, Any] | None:
    """The recipe, with the estimator whose fit runs the search, if there is one."""
    recipe = recipe_of(course)
    if recipe and course.search and course.search.estimator is not None:
        recipe["model"] = blueprint_of(course.search.estimator)
    return recipe


def _own_slots(search: Search) -> dict[str, dict[str, Any]]:
    """What each slot holds, if that is an object of ours without a decorator."""
    slots = {}
    for alias, kind in SLOTS.items():
        registered = getattr(search.toolbox, alias, None)
        batch: Any = kind.own(registered)
        if batch is None:
            continue
        slot = getattr(batch, "func", batch).__self__
        keywords = getattr(batch, "keywords", {})
        if registered is not search.installed.get(alias):
            slots[alias] = {
                "arguments": _blueprints(_arguments_of(slot)),
                "keywords": _blueprints(keywords),
            }
        elif hasattr(slot, "settings"):
            # The strategy holds the user's schedules. These are for the defaults that it does not name.
            constants = slot.spec.filtered(slot.settings, lambda value: not callable(value))
            slots[alias] = {"settings": _blueprints(constants)}
    return slots


def _blueprints(values: dict[str, Any]) -> dict[str, Any]:
    return {name: blueprint_of(value) for name, value in values.items()}


def _arguments_of(slot: Any) -> dict[str, Any]:
    """Those of its class that make this slot again."""
    if isinstance(slot, PopulationSlot):
        return {"initial": slot.initial}
    if isinstance(slot, IndividualSlot):
        return {"start": slot.start.choice}
    return {"operator": slot.spec.choice, **slot.settings}
