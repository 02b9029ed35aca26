"""Operators for joint genomes, which run an operator of its own on each part."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from deap_fs._utils.arrays import Array
from deap_fs.evolution.operators.spec import START_ARGUMENTS, FunctionSpec, OperatorSpec, find, suited
from deap_fs.evolution.population import Population
from deap_fs.spaces import Joint, Space

Rows = Array | slice
_ALL = slice(None)


def check_part_names(setting: str, value: Any, space: Space) -> None:
    """Refuse a dict of values by part that names something else."""
    if not isinstance(value, Mapping):
        return
    if unknown := [name for name in value if name not in space.parts]:
        raise ValueError(f"{setting} names the part {unknown[0]!r}, but the parts are {list(space.parts)}.")


def choices_by_part(
    setting: str, operator: Any, catalogue: Iterable[OperatorSpec], space: Space
) -> dict[str, Any]:
    """The operator that was asked for each part that has one. A name goes to all the parts that it suits."""
    check_part_names(setting, operator, space)
    if isinstance(operator, Mapping):
        return {name: each for name, each in operator.items() if each is not None}
    names = {name: _names_for(part, catalogue) for name, part in space.parts.items()}
    choices = {name: operator for name in space.parts if operator in names[name]}
    if not choices:
        raise ValueError(f"{setting}={operator!r} suits no part. The parts can have {names}.")
    return choices


def _names_for(part: Space, catalogue: Iterable[OperatorSpec]) -> list[str]:
    return [name for name in suited(catalogue, part) if name != "neuron" or part.units is not None]


class PartwiseSpec(OperatorSpec):
    """An operator for each part. A setting is a dict by part, or one value for all the parts that have it."""

    is_partwise = True
    apply: Callable[..., Any]

    def __init__(self, specs: dict[str, OperatorSpec]) -> None:
        super().__init__(", ".join(f"{name}: {spec.name}" for name, spec in specs.items()), self.apply)
        self.specs = specs
        self.needs_peers = any(spec.needs_peers for spec in specs.values())
        self.needs_memory = any(spec.needs_memory for spec in specs.values())
        self.takes_any = any(spec.takes_any for spec in specs.values())
        self.trait = next((spec.trait for spec in specs.values() if spec.trait), None)
        self.trait_width = len(specs)
        self._bound: dict[str, dict[str, Any]] = {}
        for name, spec in specs.items():
            for setting, value in spec.defaults.items():
                self.defaults.setdefault(setting, {})[name] = value
            for setting, value in spec.bound_defaults.items():
                self._bound.setdefault(setting, {})[name] = value

    @property
    def choice(self) -> dict[str, Any]:
        return {name: spec.choice for name, spec in self.specs.items()}

    @property
    def bound_defaults(self) -> dict[str, Any]:
        return self._bound

    @property
    def functions(self) -> list[Callable[..., Any]]:
        return [spec.function for spec in self.specs.values()]

    def merged(self, settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
        merged = dict(settings)
        for setting, value in overrides.items():
            if setting == "peers":
                merged[setting] = value
            else:
                merged[setting] = settings.get(setting, {}) | self._by_part(setting, value)
        return merged

    def _by_part(self, setting: str, value: Any) -> dict[str, Any]:
        takers = [name for name, spec in self.specs.items() if spec.takes_any or setting in spec.defaults]
        if not takers:
            raise ValueError(f"{setting} is a setting of none of these operators: {self.name}.")
        if not isinstance(value, Mapping):
            return dict.fromkeys(takers, value)
        if others := [name for name in value if name not in takers]:
            raise ValueError(f"{setting} is a setting of the parts {takers}, and not of {others[0]!r}.")
        return dict(value)

    def filtered(self, settings: dict[str, Any], is_kept: Callable[[Any], bool]) -> dict[str, Any]:
        return {setting: OperatorSpec.filtered(self, values, is_kept) for setting, values in settings.items()}

    def evaluated(self, settings: dict[str, Any], progress: Callable[[], float]) -> dict[str, Any]:
        own = {name: spec.evaluated(_of_part(name, settings), progress) for name, spec in self.specs.items()}
        return {"settings": own, "peers": settings.get("peers")}

    def damped(self, settings: dict[str, Any], damping: float) -> dict[str, Any]:
        damped: dict[str, Any] = {}
        for name, spec in self.specs.items():
            for setting, value in spec.damped(_of_part(name, settings), damping).items():
                damped.setdefault(setting, {})[name] = value
        return damped

    def described(self, settings: dict[str, Any]) -> str:
        parts = [f"{name}: {spec.described(_of_part(name, settings))}" for name, spec in self.specs.items()]
        return "; ".join(parts)

    def _bound_operators(
        self,
        space: Joint,
        count: int,
        rng: Generator,
        settings: dict[str, dict[str, Any]],
        peers: Array | None = None,
        memory: dict[str, Any] | None = None,
        members: int = 0,
        rates: Mapping[str, float] | None = None,
    ) -> Iterator[tuple[str, Rows, Callable[..., None]]]:
        """For each part: which of `count` rows vary, and its operator with the space and the settings."""
        chances = [(rates or {}).get(name, 1.0) for name in self.specs]
        for (name, spec), rows in zip(self.specs.items(), _varied_rows(chances, count, rng), strict=True):
            if rows is None:
                continue
            own = settings[name]
            if spec.needs_peers and peers is not None:
                own["peers"] = space.read(peers, name)
            if spec.needs_memory and memory is not None:
                own["memory"] = memory.setdefault(f"parts.{name}", {})
                own["members"] = members
            yield name, rows, partial(spec.function, **own)


def _varied_rows(chances: list[float], count: int, rng: Generator) -> Iterator[Rows | None]:
    """For each part, the rows in which it varies, if any. Parts vary independently, but each row has one."""
    if min(chances) >= 1 or max(chances) <= 0:
        yield from [_ALL] * len(chances)
        return
    is_varied = np.zeros(count, dtype=bool)
    for position, draws in enumerate(rng.random((len(chances), count))):
        chance = chances[position]
        of_any = 1 - math.prod(1 - each for each in chances[position:])
        is_chosen = np.where(is_varied, draws, draws * of_any) < chance
        is_varied |= is_chosen
        rows = is_chosen.nonzero()[0]
        if len(rows) == count:
            yield _ALL
        else:
            yield rows if len(rows) else None


def _of_part(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    return {key: values[name] for key, values in settings.items() if key != "peers" and name in values}


class _Start(PartwiseSpec):
    def apply(self, space: Joint, count: int, rng: Generator) -> Array:
        genomes = np.empty((count, space.size))
        for name, part in space.parts.items():
            space.write(genomes, name, part.matrix(self.specs[name].function(part, count, rng)))
        return genomes


class _Crossover(PartwiseSpec):
    def apply(self, first: Array, second: Array, space: Joint, rng: Generator, **settings: Any) -> None:
        for name, rows, cross in self._bound_operators(space, len(first), rng, **settings):
            left = space.read(first, name)[rows]
            right = space.read(second, name)[rows]
            cross(left, right, space.parts[name], rng)
            space.write(first, name, left, rows)
            space.write(second, name, right, rows)


class _Mutation(PartwiseSpec):
    def apply(self, genomes: Array, *arguments: Any, **settings: Any) -> None:
        *traits, space, rng = arguments
        for name, rows, mutate in self._bound_operators(space, len(genomes), rng, **settings):
            genes = space.read(genomes, name)[rows]
            if self.specs[name].trait:
                column = list(self.specs).index(name)
                own_trait = traits[0][rows, column : column + 1]
                mutate(genes, own_trait, space.parts[name], rng)
                traits[0][rows, column : column + 1] = own_trait
            else:
                mutate(genes, space.parts[name], rng)
            space.write(genomes, name, genes, rows)


class _Move(PartwiseSpec):
    def apply(
        self,
        swarm: Population,
        bests: Population,
        leaders: Population,
        space: Joint,
        rng: Generator,
        **settings: Any,
    ) -> None:
        speeds = swarm.trait("speed", space.size)
        for name, _, move in self._bound_operators(space, len(swarm), rng, **settings):
            groups = [
                Population(space.read(each.genomes, name), each.fitness) for each in (swarm, bests, leaders)
            ]
            moved = groups[0]
            view = moved.traits["speed"] = speeds[:, space.columns[name]]
            # The speeds of a wide mask are too many to copy, and our own moves for bits need no copy.
            if isinstance(self.specs[name], FunctionSpec) or not space.parts[name].has_bits:
                moved.traits["speed"] = view.copy()
            move(*groups, space.parts[name], rng)
            if moved.traits["speed"] is not view:
                view[:] = moved.traits["speed"]
            space.write(swarm.genomes, name, moved.genomes)


_PARTWISE: dict[str, type[PartwiseSpec]] = {
    "start": _Start,
    "crossover": _Crossover,
    "mutation": _Mutation,
    "move": _Move,
}


def operator_for(
    setting: str,
    operator: Any,
    catalogue: Iterable[OperatorSpec],
    space: Space,
    arguments: tuple[str, ...] = START_ARGUMENTS,
) -> OperatorSpec:
    """As `find`; but where the space has parts, a name or a dict gives an operator for each of them."""
    if not space.parts or callable(operator) or setting not in _PARTWISE:
        return find(setting, operator, catalogue, space, arguments)
    choices = choices_by_part(setting, operator, catalogue, space)
    specs = {
        name: find(
            f"{setting}[{name!r}]",
            choices.get(name, part.default_operators[setting]),
            catalogue,
            part,
            arguments,
        )
        for name, part in space.parts.items()
    }
    return _PARTWISE[setting](specs)
