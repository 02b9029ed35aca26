"""Configures a strategy for a joint space, by configuring a copy of it for each part."""

from collections import Counter
from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any

from deap_fs._utils import limits
from deap_fs.evolution.operators.partwise import check_part_names, choices_by_part
from deap_fs.evolution.operators.spec import find
from deap_fs.evolution.operators.starts import STARTS
from deap_fs.evolution.strategies import common
from deap_fs.evolution.strategies.common import OperatorSettings
from deap_fs.spaces import Joint, Space

#: These are about whole genomes, and a part alone might refuse them.
_OF_WHOLE_GENOMES = ("initial", "unique", "screening")
_RANDOM_CHANGES = ("mutation_rate", "turbulence")
_MOST_PARTS_AT_FULL_RATE = 3


def configure_parts(
    strategy: Any, space: Space, operators: OperatorSettings, rates: Mapping[str, str] | None = None
) -> None:
    """Turn the settings of the start, the operators and their `rates` into dicts with a value for each part.

    The population has the largest size that a part asks for. The other settings, which the parts share, have
    the defaults of the part with the most genes.
    """
    space = Joint.required_by(strategy, space)
    rates = rates or {}
    # A function that the user gave for whole genomes keeps its settings as they are.
    whole = {slot: entry for slot, entry in operators.items() if callable(getattr(strategy, entry[0]))}
    partwise = {slot: entry for slot, entry in operators.items() if slot not in whole}
    partwise = {slot: entry for slot, entry in partwise.items() if entry[0] in space.default_operators}

    copies = {name: _bare_copy(strategy, whole) for name in space.parts}
    _deal_choice(strategy, copies, "start", STARTS, space)
    for slot, (naming, _) in partwise.items():
        _deal_choice(strategy, copies, naming, slot.catalogue, space)
    for rate in rates.values():
        _deal(strategy, copies, rate, space.parts, space)
    _deal_operator_settings(strategy, copies, partwise, space)
    copies = _configured_together(copies, space)

    if not callable(strategy.start):
        _gather(strategy, copies, "start")
    for naming, settings in partwise.values():
        for setting in (naming, *settings):
            _gather(strategy, copies, setting)
    for naming, rate in rates.items():
        _gather_rate(strategy, copies, naming, rate)
    common.configure_operators(strategy, whole, space)

    wanted = max(each.population_size for each in copies.values())
    common.fill_defaults(strategy, {"population_size": min(wanted, limits.POPULATION_GENES // space.size)})
    shared = copies[space.largest_part].get_params()
    for naming, settings in (*whole.values(), *partwise.values()):
        for setting in (naming, *settings):
            del shared[setting]
    common.fill_defaults(strategy, shared)


def _bare_copy(strategy: Any, whole: OperatorSettings) -> Any:
    names = [name for name in _OF_WHOLE_GENOMES if hasattr(strategy, name)]
    for naming, settings in whole.values():
        names += [naming, *settings]
    return copy(strategy).set_params(**dict.fromkeys(names))


def _deal_choice(strategy: Any, copies: dict[str, Any], naming: str, catalogue: Any, space: Space) -> None:
    given = getattr(strategy, naming)
    choices = {}
    if given is not None and not callable(given):
        choices = choices_by_part(naming, given, catalogue, space)
    for name, each in copies.items():
        setattr(each, naming, choices.get(name))


def _deal(strategy: Any, copies: dict[str, Any], setting: str, takers: Iterable[str], space: Space) -> None:
    """Give each part its entry of a dict. A single value goes to the `takers`."""
    given = getattr(strategy, setting)
    check_part_names(setting, given, space)
    if not isinstance(given, Mapping):
        given = dict.fromkeys(takers, given)
    for name, each in copies.items():
        setattr(each, setting, given.get(name))


def _deal_operator_settings(
    strategy: Any, copies: dict[str, Any], operators: OperatorSettings, space: Space
) -> None:
    """Which parts have a setting shows only once their operators are chosen."""
    unset = {setting: None for _, settings in operators.values() for setting in settings}
    if all(getattr(strategy, setting) is None for setting in unset):
        return
    trials = {name: _configured(copy(each).set_params(**unset), name, space) for name, each in copies.items()}
    for slot, (naming, settings) in operators.items():
        specs = {
            name: find(naming, getattr(trials[name], naming), slot.catalogue, part, slot.arguments)
            for name, part in space.parts.items()
        }
        for ours, its in settings.items():
            takers = [name for name, spec in specs.items() if spec.takes_any or its in spec.defaults]
            if not takers and getattr(strategy, ours) is not None:
                names = {name: spec.name for name, spec in specs.items()}
                raise ValueError(f"{ours} has no effect with {naming}={names}.")
            _deal(strategy, copies, ours, takers, space)


def _configured(strategy: Any, name: str, space: Space) -> Any:
    try:
        strategy.configure(space.parts[name])
    except ValueError as error:
        raise ValueError(f"In the part {name!r}: {error}") from None
    return strategy


def _configured_together(copies: dict[str, Any], space: Space) -> dict[str, Any]:
    """If each of many small parts varied as often as it does alone, no child would keep their good values."""
    kinds = Counter(part.kinds for part in space.parts.values() if "whole_numbers" in part.kinds)
    for name, each in copies.items():
        unset = [setting for setting in _RANDOM_CHANGES if getattr(each, setting, False) is None]
        _configured(each, name, space)
        alike = kinds[space.parts[name].kinds]
        for setting in unset:
            if alike > _MOST_PARTS_AT_FULL_RATE and getattr(each, setting):
                setattr(each, setting, round(getattr(each, setting) * _MOST_PARTS_AT_FULL_RATE / alike, 6))
    return copies


def _gather(strategy: Any, copies: dict[str, Any], setting: str) -> None:
    values = {name: getattr(each, setting) for name, each in copies.items()}
    setattr(strategy, setting, {name: value for name, value in values.items() if value is not None} or None)


def _gather_rate(strategy: Any, copies: dict[str, Any], naming: str, rate: str) -> None:
    given = getattr(strategy, rate)
    if not callable(getattr(strategy, naming)):
        _gather(strategy, copies, rate)
    elif isinstance(given, Mapping):
        raise ValueError(
            f"{rate} cannot differ between the parts, since {naming} is a function of whole genomes. "
            f"Give one rate, or a dict with a {naming} for each part."
        )
