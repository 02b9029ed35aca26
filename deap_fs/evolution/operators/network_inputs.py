"""The start and the mutations of a network that chooses its inputs."""

from numpy.random import Generator

from deap_fs._utils.arrays import Array
from deap_fs.evolution.operators.mutation import balanced
from deap_fs.evolution.operators.reals import multiscale
from deap_fs.evolution.operators.spec import OperatorSpec
from deap_fs.spaces.network_inputs import InputMasks, MaskedWeights

_MOST_OTHERS = 4


def promising(space: InputMasks, count: int, rng: Generator) -> Array:
    """The promising inputs, and a few others that are drawn by their relevance."""
    genomes = space.promising[None].repeat(count, axis=0)
    for genome, others in zip(genomes, rng.integers(_MOST_OTHERS + 1, size=count), strict=True):
        genome[space.draw(others, rng)] = True
    return genomes


def multiscale_of_used(
    genomes: Array, space: MaskedWeights, rng: Generator, strength: float, scale: float
) -> None:
    """As `multiscale`, but `strength` counts only the weights of the inputs that are used."""
    multiscale(genomes, space, rng, strength / space.used, scale)


NETWORK_INPUT_MUTATIONS = [
    OperatorSpec("balanced", balanced, "input_masks", strength=0.2),
    OperatorSpec("multiscale", multiscale_of_used, "masked_weights", strength=3.0, scale=0.1),
]
