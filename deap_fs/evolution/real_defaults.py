"""What GA and PSO choose for real vectors. Each operator's own settings are in `operators.reals`."""

from typing import Any

from deap_fs.spaces import Reals

_SHARED: dict[str, Any] = {"start": "uniform", "unique": False, "horizon": 200, "local_search": 0.0}

GA_DEFAULTS = _SHARED | {
    "crossover": "difference",
    "mutation": "multiscale",
    "crossover_rate": 1.0,
    "mutation_rate": 1.0,
    "selection": "tournament",
    "elitism": "all",
}
PSO_DEFAULTS = _SHARED | {"move": "differential", "topology": "random"}
#: Fixed neighbourhoods settle in different basins, and a difference between basins is no useful step.
_MOVE_OF_TOPOLOGY = {"ring": "fly", "von_neumann": "fly"}


def for_reals(defaults: dict[str, Any], space: Reals, topology: str | None = None) -> dict[str, Any]:
    """Steps are differences between members, so more genes need more members to span them."""
    move = {"move": _MOVE_OF_TOPOLOGY[topology]} if topology in _MOVE_OF_TOPOLOGY else {}
    return defaults | move | {"population_size": min(max(4 * space.size, 50), 200)}
