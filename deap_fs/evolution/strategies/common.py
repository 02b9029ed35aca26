"""The settings and the steps that our GAs and swarms have in common, as functions."""

from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from deap.base import Toolbox

from deap_fs._utils import limits
from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int
from deap_fs.evolution import steps
from deap_fs.evolution.context import Context
from deap_fs.evolution.operators.decoded import DECODED_NAMES
from deap_fs.evolution.operators.partwise import operator_for
from deap_fs.evolution.operators.spec import FunctionSpec, find
from deap_fs.evolution.operators.starts import STARTS
from deap_fs.evolution.population import Population
from deap_fs.evolution.schedules import Schedule, check_schedule
from deap_fs.evolution.screening import check_screening
from deap_fs.evolution.search import Search
from deap_fs.evolution.slots.operator import Operator
from deap_fs.evolution.strategy import DEFAULT_HORIZON
from deap_fs.spaces import Space

Start: TypeAlias = (
    Literal["informed", "sparse", "uniform", "mutual_information", "small_weights"]
    | Callable[..., Array]
    | Mapping[str, Any]
)
#: For each slot: the setting that names its operator, and the settings that go to that by its own names.
OperatorSettings: TypeAlias = Mapping[type[Operator], tuple[str, Mapping[str, str]]]
#: Given some candidates and their places in the generation, it varies them again.
VaryAgain: TypeAlias = Callable[[Population, Array], Population]

#: By the kind of space.
DEFAULTS: dict[str, dict[str, Any]] = {
    "masks": {"unique": True, "horizon": DEFAULT_HORIZON, "local_search": 0.0, "screening": 4},
    "bits": {"unique": True, "horizon": DEFAULT_HORIZON, "local_search": 0.0, "screening": 1},
    "whole_numbers": {"unique": True, "horizon": DEFAULT_HORIZON, "local_search": 0.0},
    "reals": {"unique": False, "horizon": 200, "local_search": 0.0},
}
#: The published algorithms use none of the steps.
WITHOUT_STEPS: dict[str, Any] = {"start": "uniform", "unique": False, "local_search": 0.0, "screening": 1}


class Sampling(Protocol):
    population_size: Any
    start: Any
    initial: Any


class Evolving(Sampling, Protocol):
    unique: bool | None
    restart_after: int | None
    local_search: Schedule | None
    screening: int | None


def fill_defaults(strategy: Any, *defaults: Mapping[str, Any]) -> None:
    """Give each setting that is None its value in the first of `defaults` that has it."""
    for each in defaults:
        for name, value in each.items():
            if getattr(strategy, name, False) is None:
                setattr(strategy, name, value)


def defaults_for(space: Space) -> dict[str, Any]:
    return {"population_size": space.population_size} | space.default_operators | space.choose(DEFAULTS)


def varied_space(strategy: Sampling, space: Space, *operators: Any) -> Space:
    """The space in which `operators` take their steps, and whose defaults therefore suit the strategy.

    For weights in bits it is that of real weights, unless all the operators work on the bits themselves.
    The start and the population's size are filled in here then, since they depend on the bits too.
    """
    is_decoding = [each is None or (isinstance(each, str) and each in DECODED_NAMES) for each in operators]
    if space.decoded is space or not any(is_decoding):
        return space
    population_size = min(space.decoded.population_size, limits.POPULATION_GENES // space.size)
    fill_defaults(strategy, {"start": space.default_operators["start"], "population_size": population_size})
    return space.decoded


def require_reals(strategy: object, space: Space, takes_integers: bool = False) -> None:
    for name, part in (space.parts or {"": space}).items():
        if part.as_reals is not None and (takes_integers or not part.is_discrete):
            continue
        subject = "this problem's genomes"
        if name:
            subject = f"the genes of the part {name!r}"
        advice = 'Use the strategy "ga" or "pso"'
        if part.has_bits:
            advice += '; or, for a network, encoding="real"'
        searched = "real vectors" + " and integers" * (takes_integers and not part.has_bits)
        genes = part.choose({kind: kind for kind in ("bits", "integers", "choices")})
        raise ValueError(
            f"{type(strategy).__name__} searches {searched}, and {subject} are {genes}. {advice}."
        )


def check_population_size(size: Any, space: Space) -> None:
    limits.check_population(check_int("population_size", size, least=2), space.size)


def check_start(strategy: Sampling, space: Space) -> None:
    check_population_size(strategy.population_size, space)
    operator_for("start", strategy.start, STARTS, space)
    if getattr(strategy, "unique", False) and not space.is_discrete:
        raise ValueError("unique=True is for masks and bit strings, not real vectors.")
    given = space.matrix([] if strategy.initial is None else strategy.initial)
    if len(given) > strategy.population_size:
        raise ValueError(f"initial has {len(given)} genomes, but population_size={strategy.population_size}.")
    if len(given) and (outside := np.flatnonzero(~space.feasible(given)).tolist()):
        raise ValueError(f"The initial genomes in rows {outside} break the problem's limits.")


def check_steps(strategy: Evolving, space: Space) -> None:
    check_start(strategy, space)
    check_schedule("local_search", strategy.local_search, high=1)
    copies = 1 if strategy.screening is None else check_int("screening", strategy.screening)
    if copies > 1:
        check_screening(space)
    if strategy.restart_after is not None:
        check_int("restart_after", strategy.restart_after)


def configure_operators(strategy: Any, operators: OperatorSettings, space: Space) -> None:
    """Fill in each operator's defaults, and refuse a setting that the chosen operator does not have."""
    for slot, (naming, settings) in operators.items():
        spec = find(naming, getattr(strategy, naming), slot.catalogue, space, slot.arguments)
        for ours, its in settings.items():
            value = getattr(strategy, ours)
            if value is None:
                setattr(strategy, ours, spec.bound_defaults.get(its))
            elif its not in spec.defaults and not spec.takes_any:
                raise ValueError(f"{ours} has no effect with {naming}={spec.name!r}.")
            elif ours in strategy._schedules:
                check_schedule(ours, value)
            elif isinstance(spec.bound_defaults.get(its), int):
                check_int(ours, value)
        if isinstance(spec, FunctionSpec):
            given = _settings_for(strategy, settings)
            if lacking := [
                name for name in spec.defaults if spec.defaults[name] is Parameter.empty and name not in given
            ]:
                raise ValueError(
                    f"{naming}={spec.name} needs {lacking[0]!r}. Give it a default, or use partial."
                )


def register_operators(strategy: Any, operators: OperatorSettings, toolbox: Toolbox) -> None:
    for slot, (naming, settings) in operators.items():
        toolbox.register(
            slot.alias, slot(getattr(strategy, naming), toolbox, **_settings_for(strategy, settings))
        )
        if isinstance(rates := getattr(strategy, slot.rate, None), dict):
            Search.of(toolbox).part_rates[slot.alias] = rates


def _settings_for(strategy: Any, settings: Mapping[str, str]) -> dict[str, Any]:
    return {
        its: getattr(strategy, ours) for ours, its in settings.items() if getattr(strategy, ours) is not None
    }


def random_generation(strategy: Sampling, context: Context) -> Array:
    """Generation 0, or the first one after a restart."""
    if strategy.population_size is None:
        raise ValueError(
            f"This {type(strategy).__name__} has not been configured. A strategy that holds another must "
            "pass on `configure` and `register`."
        )
    candidates = context.sample_population(strategy.population_size)
    is_as_given = context.has_own_population or (context.generation == 0 and strategy.initial is not None)
    if getattr(strategy, "unique", False) and not is_as_given:
        _replace_duplicates(context, candidates, lambda _, rows: context.sample_population(len(rows)))
    context.traits = candidates.traits
    return candidates.genomes


def for_variation(strategy: Evolving, context: Context, population: Population) -> Population:
    """The population in the form that is quickest to vary. The loop expands the candidates again."""
    # Local search, and the search of a space that can be exhausted, put ordinary genomes among them.
    if not context._may_compact or strategy.local_search or context.space.count < np.inf:
        return population
    return Population(context.space.compact(population.genomes), population.fitness, population.traits)


def refined(strategy: Evolving, context: Context, candidates: Population, again: VaryAgain | None) -> Array:
    """What to evaluate of `screening` generations of candidates, after the steps that are switched on."""
    copies = strategy.screening or 1
    places = len(candidates) // copies
    if count := round(context.value(strategy.local_search) * places):
        rows = np.flatnonzero(np.arange(len(candidates)) % places >= places - count)
        candidates.genomes[rows] = steps.local_search(context, len(rows))
    if copies > 1:
        candidates = candidates[steps.screen(context, candidates.genomes, copies, bool(strategy.unique))]
    if strategy.unique and again:
        _replace_duplicates(context, candidates, again)
    context.traits = candidates.traits
    return candidates.genomes


def _replace_duplicates(context: Context, candidates: Population, again: VaryAgain) -> None:
    def resample(rows: Array) -> Array:
        candidates[rows] = varied = again(candidates[rows], rows)
        return varied.genomes

    steps.replace_duplicates(context, candidates.genomes, resample)


def evaluated(strategy: Evolving, context: Context, genomes: Array, fitness: Array) -> Population:
    """The candidates as a population, once the steps have learnt from them."""
    steps.track_best(context, genomes, fitness)
    if (strategy.screening or 1) > 1:
        steps.track_recent(context, genomes, fitness)
    return Population(genomes, fitness, context.traits)
