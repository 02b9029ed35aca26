"""Random choices of cells that cost less than a float for each cell."""

import numpy as np
from numpy.random import Generator

from deap_fs._utils.arrays import Array


def coin_flips(shape: tuple[int, ...], rng: Generator) -> Array:
    """Fair booleans, 64 from each number drawn."""
    count = shape[0] * shape[1]
    words = rng.bit_generator.random_raw((count + 63) // 64)
    return np.unpackbits(words.view(np.uint8), count=count).view(bool).reshape(shape)


def scattered(shape: tuple[int, ...], strength: float, rng: Generator) -> Array:
    """Flat positions, each taken with probability `strength` / genes, without a draw for every gene."""
    cells = shape[0] * shape[1]
    return rng.choice(cells, rng.binomial(cells, min(strength / shape[1], 1.0)), replace=False, shuffle=False)


def some_of(cells: Array, counts: Array, rng: Generator) -> Array:
    """Of the true cells in each row, `counts[row]` at random."""
    positions = cells.ravel().nonzero()[0]
    rows = positions // cells.shape[1]
    shuffled = positions[np.argsort(rows + rng.random(len(rows)))]
    chosen = np.zeros(cells.shape, dtype=bool)
    chosen.put(shuffled[np.arange(len(rows)) - rows.searchsorted(rows) < counts[rows]], True)
    return chosen
