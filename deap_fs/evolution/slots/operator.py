"""What the slots of `mate`, `mutate`, `select` and `move` share."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from deap.base import Toolbox

from deap_fs._utils.checks import check_choice
from deap_fs.evolution.lineage import Lineage
from deap_fs.evolution.operators.partwise import operator_for
from deap_fs.evolution.operators.spec import OperatorSpec
from deap_fs.evolution.population import OBJECTIVES, Population
from deap_fs.evolution.search import Origin, Search
from deap_fs.evolution.slots.base import SearchSlot
from deap_fs.evolution.slots.conversion import write_trait
from deap_fs.evolution.slots.individuals import write_genes


class Operator(SearchSlot):
    """A matrix operator, bound to the space and the generator of a toolbox."""

    __slots__ = ("settings", "spec")
    catalogue: ClassVar[list[OperatorSpec]]
    #: What its function is called with, before any settings.
    arguments: ClassVar[tuple[str, ...]]
    #: The strategy's setting for how often it runs.
    rate: ClassVar[str] = ""

    def __init__(
        self, operator: str | Callable[..., Any] | Mapping[str, Any], toolbox: Toolbox, **settings: Any
    ) -> None:
        super().__init__(Search.of(toolbox))
        name = type(self).__name__.lower()
        self.spec = operator_for(name, operator, self.catalogue, self.search.space, self.arguments)
        for setting in () if self.spec.takes_any else settings:
            check_choice(f"A setting of {self.spec.name!r}", setting, self.spec.defaults)
        self.settings = self.spec.merged(self.spec.bound_defaults, settings)

    def _apply(
        self, arguments: tuple[Any, ...], overrides: dict[str, Any], lineage: Lineage | None = None
    ) -> Any:
        self.search.operator_calls[self] += 1
        settings = self.spec.merged(self.settings, overrides)
        progress = partial(self.search.progress, lineage)
        settings = self.spec.evaluated(settings, progress)
        if self.spec.is_partwise:
            schedules = dict(self.search.part_rates.get(self.alias, {}))
            settings["rates"] = self.spec.present_values(schedules, progress)
        if self.spec.needs_memory:
            settings |= self._memory(lineage)
        return self.spec.function(*arguments, self.search.rng, **settings)

    def _memory(self, lineage: Lineage | None) -> dict[str, Any]:
        if lineage is None or self.alias in self.search.batches:
            return {"memory": self.search.state.memory, "members": self.search.population_size}
        return {"memory": lineage.memory, "members": lineage.size}

    def _lineage_of(self, individual: Any) -> Lineage | None:
        """None for an individual of our own loop."""
        origin = getattr(individual, "_origin", None)
        if type(origin) is not Origin or origin.search is not self.search:
            origin = self.search.foreign_origin
        if origin.lineage:
            origin.lineage.catch_up()
        return origin.lineage

    def _peers(self, members: Population, lineage: Lineage | None) -> dict[str, Any]:
        """Two other members, for an operator that steps along differences and is given only one or two."""
        if not self.spec.needs_peers:
            return {}
        if batch := self.search.batches.get(self.alias):
            pool = batch.peers
        else:
            lineage = lineage or self.search.foreign_origin.lineage
            assert lineage is not None
            pool = lineage.peers(self.alias, members.genomes)
        # One draw gives both rows.
        rows = divmod(int(self.search.rng.random() * len(pool) ** 2), len(pool))
        return {"peers": pool.take(rows, axis=0)}

    def _write(self, individuals: Sequence[Any], varied: Population, lineage: Lineage | None) -> None:
        self.search.space.repair(varied.genomes, self.search.rng)
        for row, individual in enumerate(individuals):
            write_genes(individual, varied.genomes[row])
        for name, values in varied.traits.items():
            if name != OBJECTIVES and values.dtype != object:
                write_trait(individuals, name, values)
        if lineage:
            lineage.note_varied(self.alias, individuals[0], len(individuals))
