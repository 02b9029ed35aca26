"""A bounded cache of the scores of masks."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.seen_genomes import keys_of


class ScoreCache:
    """Holds up to `capacity` scores, and drops the older half when it is full. Threads may share it."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._scores: dict[bytes, float] = {}

    def __len__(self) -> int:
        return len(self._scores)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.capacity,)  # a worker is sent no scores

    def scores(self, masks: Array, compute: Callable[[Array], Array]) -> Array:
        """The score of each mask. `compute` gets those that are not held, each once."""
        return self.by_key(keys_of(masks), lambda rows: compute(masks[rows]))

    def by_key(self, keys: list[bytes], compute: Callable[[list[int]], Array]) -> Array:
        """The score of each key. `compute` gets the positions of those that are not held, each once."""
        held = self._scores
        unknown = {key: row for row, key in enumerate(keys) if key not in held}
        if unknown:
            computed = compute(list(unknown.values()))
            held.update(zip(unknown, computed.tolist(), strict=True))
        if len(held) > self.capacity:
            self._scores = dict(islice(held.copy().items(), len(held) - self.capacity // 2, None))
        return np.array([held[key] for key in keys], dtype=float)
