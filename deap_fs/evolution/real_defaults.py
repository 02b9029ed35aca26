"""What GA and PSO choose for real vectors. An operator's own settings stand beside it, in `operators.reals`."""

from typing import Any

_SHARED: dict[str, Any] = {"start": "uniform", "unique": False, "horizon": 200, "local_search": 0.0}

GA_DEFAULTS = _SHARED | {
    "crossover": "blend",
    "mutation": "gaussian",
    "crossover_rate": 0.9,
    "mutation_rate": 0.6,
    "selection": "tournament",
    "elitism": "all",
}
PSO_DEFAULTS = _SHARED | {"move": "fly", "topology": "ring"}
