"""Guesses which candidates are worth an evaluation, from a linear model of the latest ones.

Breeding costs far less than cross-validation, so it pays to breed several and evaluate the most promising
of them. No BLAS is used: its threads could change the order of near-ties.
"""

import numpy as np

from deap_fs._utils.arrays import Array, rows_as_bytes
from deap_fs.spaces import Space

#: The evaluations that the model is fitted to; older ones tell of a region that the search has left.
WINDOW = 150
_RIDGE, _STEPS = 3.0, 3


def check_screening(space: Space) -> None:
    if not space.has_bits:
        raise ValueError("screening is for masks and bit strings, not real vectors, integers or choices.")


def predict_rank(candidates: Array, genomes: Array, fitness: Array) -> Array:
    """A guess at the order of the `candidates`' fitness, from evaluated `genomes`."""
    rows, genes = _set_bits(candidates)
    return np.bincount(rows, _effects(genomes, fitness)[genes], len(candidates))


def share_places(guesses: Array, candidates: Array, latest: Array, places: int) -> None:
    """Change the guesses, so that the places are shared between new masks and the other parts of a genome.

    The model sees only the masks, and so would pick the best known one everywhere. Instead, a known mask gets
    a place only if it was bred first for it.
    """
    known = set(_packed_rows(latest))
    is_known = np.array([row in known for row in _packed_rows(candidates)])
    guesses[is_known] = np.finfo(float).min
    guesses[:places][is_known[:places]] = np.inf


def _packed_rows(bits: Array) -> list[bytes]:
    return rows_as_bytes(np.packbits(bits, axis=1))


def _set_bits(genomes: Array) -> tuple[Array, Array]:
    cells = genomes.ravel().nonzero()[0]
    rows = cells // genomes.shape[1]
    return rows, cells - rows * genomes.shape[1]


def _effects(genomes: Array, fitness: Array) -> Array:
    """Ridge regression of fitness ranks on the bits, by a few steps of conjugate gradients."""
    (rows, genes), (count, size) = _set_bits(genomes), genomes.shape

    def onto_genes(values: Array) -> Array:
        return np.bincount(genes, (values - values.sum() / count)[rows], size)

    ones = np.bincount(genes, minlength=size)
    scaling = 1 / (ones - ones**2 / count + _RIDGE)
    residual = onto_genes(np.sort(fitness).searchsorted(fitness).astype(float))
    effects, direction, previous = np.zeros(size), np.zeros(size), np.inf
    for _ in range(_STEPS):
        if not (progress := (scaling * residual**2).sum()):
            break
        direction = scaling * residual + progress / previous * direction
        change = onto_genes(np.bincount(rows, direction[genes], count)) + _RIDGE * direction
        length = progress / (direction * change).sum()
        effects, residual, previous = effects + length * direction, residual - length * change, progress
    return effects
