"""The losses of networks that each use only some of the inputs, at the cost of those alone.

A genome is a gene for each input, which is 0 if the network leaves it out, and then the weights for all.
"""

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.kernels.compiling import kernel, routine
from deap_fs.kernels.network.forward import BLOCK, losses, scratch
from deap_fs.kernels.network.readout import solved_losses
from deap_fs.kernels.simd.singles import LANES, load, store


@routine
def _narrow(genome: Array, sizes: Array, inputs: Array, held: Array, chosen: Array, network: Array) -> int:
    """Put the chosen inputs into `chosen` and their network into `network`. Returns the number of weights.

    `held` is the number of the inputs that are in `chosen` already, and then their positions.
    """
    columns = sizes[0]
    units = sizes[1]
    count = 0
    is_new = False
    for column in range(columns):
        if genome[column]:
            for unit in range(units):
                network[count * units + unit] = genome[columns + column * units + unit]
            count += 1
            is_new |= held[count] != column
            held[count] = column
    later = columns + columns * units
    for gene in range(later, len(genome)):
        network[count * units + gene - later] = genome[gene]
    if is_new or held[0] != count:
        held[0] = count
        for block in range(len(inputs) // (columns * BLOCK)):
            for place in range(count):
                source = (block * columns + held[place + 1]) * BLOCK
                target = (block * count + place) * BLOCK
                for part in range(0, BLOCK, LANES):
                    store(chosen, target + part, load(inputs, source + part))
    return int(count * units + len(genome) - later)


@kernel
def losses_on_chosen(
    genomes: Array, sizes: Array, activation: int, inputs: Array, targets: Array, shares: Array,
    measure: int, penalty: float, outputs: Array, results: Array,
) -> None:  # fmt: skip
    """As `losses`, with empty `outputs`."""
    held = np.full(sizes[0] + 1, -1)
    chosen = scratch(len(inputs))
    network = np.empty(genomes.shape[1])
    narrow = sizes.copy()
    for member in range(len(genomes)):
        count = _narrow(genomes[member], sizes, inputs, held, chosen, network)
        narrow[0] = held[0]
        alone = network[:count].reshape(1, count)
        losses(
            alone, narrow, activation, chosen, targets, shares, measure, penalty, outputs, results[member:]
        )


@kernel
def solved_losses_on_chosen(
    genomes: Array, sizes: Array, activation: int, inputs: Array, targets: Array, shares: Array,
    measure: int, penalty: float, ridge: float, spans: Array, changes: Array, tests: Array, readouts: Array,
) -> Array:  # fmt: skip
    """As `solved_losses`."""
    results = np.empty(len(genomes))
    held = np.full(sizes[0] + 1, -1)
    chosen = scratch(len(inputs))
    network = np.empty(genomes.shape[1])
    narrow = sizes.copy()
    for member in range(len(genomes)):
        count = _narrow(genomes[member], sizes, inputs, held, chosen, network)
        narrow[0] = held[0]
        alone = network[:count].reshape(1, count)
        results[member] = solved_losses(
            alone, narrow, activation, chosen, targets, shares,
            measure, penalty, ridge, spans, changes, tests, readouts[member:],
        )[0]  # fmt: skip
    return results
