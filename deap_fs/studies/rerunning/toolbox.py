"""The toolbox of a logged search, built only from our own classes, scikit-learn's and the user's."""

from collections.abc import Iterator, Mapping
from typing import Any

from deap.base import Toolbox

from deap_fs._utils.blueprints import Builder
from deap_fs.estimators.trusted_types import trusted_by_name
from deap_fs.evolution.adoption import STRATEGY, Change, adopt, operators_of
from deap_fs.evolution.slots.operator import Operator
from deap_fs.evolution.toolbox import make_toolbox
from deap_fs.spaces import Problem
from deap_fs.tracking.recipe import SLOTS


def builder_with(code: Mapping[str, Any]) -> Builder:
    return Builder(trusted_by_name().get, code)


def lacking_code(recipe: dict[str, Any], builder: Builder) -> Iterator[tuple[str, str]]:
    """The user's code in the strategy and in the slots that the builder has not been given."""
    yield from builder.lacking(recipe["strategy"], "strategy")
    for alias, slot in recipe["slots"].items():
        for blueprints in slot.values():
            for name, blueprint in blueprints.items():
                yield from builder.lacking(blueprint, f"{alias}__{name}")


def toolbox_of(recipe: dict[str, Any], builder: Builder, problem: Problem) -> Toolbox:
    strategy = builder.build(recipe["strategy"], "strategy").set_params(horizon=recipe["horizon"])
    toolbox = make_toolbox(problem, strategy, recipe["seed"])
    search = toolbox.search

    # A setting that was None when the search ran must not take a default that has been added since.
    present = search.strategy.get_params()
    unset = [name for name, value in recipe["strategy"].get("settings", {}).items() if value is None]
    filled = [Change(STRATEGY + name, None, present[name]) for name in unset if present.get(name) is not None]
    adopt(search, filled, {})

    operators = operators_of(search)
    for alias, slot in recipe["slots"].items():
        built = {
            role: {name: builder.build(each, f"{alias}__{name}") for name, each in blueprints.items()}
            for role, blueprints in slot.items()
        }
        if "arguments" in built:
            toolbox.register(alias, _new_slot(alias, toolbox, built["arguments"]), **built["keywords"])
        elif alias in operators:
            operator = operators[alias]
            operator.settings = operator.spec.merged(operator.settings, built["settings"])
    return toolbox


def _new_slot(alias: str, toolbox: Toolbox, arguments: dict[str, Any]) -> Any:
    kind: Any = SLOTS[alias]
    if issubclass(kind, Operator):
        return kind(toolbox=toolbox, **arguments)
    return kind(toolbox.search, **arguments)
