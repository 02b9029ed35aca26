"""The genome of a network that chooses its inputs."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from deap_fs._utils.arrays import Array
from deap_fs.spaces.bits import Masks
from deap_fs.spaces.joint import Joint
from deap_fs.spaces.real_weights import RealWeights

#: The weights of a new input have a deviation between these.
_LEAST_DEVIATION = 0.003
_MOST_DEVIATION = 0.3


class InputMasks(Masks):
    """Masks whose every change upsets the weights beside them, so that their operators change little."""

    kinds = ("input_masks", "masks", "bits")
    default_operators = Masks.default_operators | {"start": "promising"}

    def __init__(self, promising: Array, relevance: Array, **limits: Any) -> None:
        super().__init__(len(promising), relevance=relevance, **limits)
        #: The inputs with which every network starts.
        self.promising = promising

    @cached_property
    def weights(self) -> Array:
        """The chance of each input to be drawn. The nth best of those that are not promising has 1 / n."""
        places = np.cumsum(~self.promising[self.ranking])
        weights = np.zeros(self.size)
        weights[self.ranking] = np.where(self.promising[self.ranking], 0.1, 1 / places.clip(1))
        return np.asarray(weights / (weights.sum() or 1.0))

    def parameters(self) -> dict[str, Any]:
        """Those of `Masks`, and the positions of the promising inputs."""
        return super().parameters() | {"promising": np.flatnonzero(self.promising).tolist()}


class MaskedWeights(RealWeights):
    """Weights of which only about the fraction `used` counts, since the others are those of unused inputs."""

    kinds = ("masked_weights", "real_weights", "reals")

    def __init__(self, weights: RealWeights, used: float) -> None:
        super().__init__(weights.size, weights.low, weights.high, units=weights.units, reach=weights.reach)
        self.used = used


class InputsAndWeights(Joint):
    """A "mask" of the inputs, and the "weights", which begin with `units` weights for each input."""

    def __init__(self, mask: InputMasks, weights: MaskedWeights, units: int) -> None:
        super().__init__(mask=mask, weights=weights)
        self._shape = (mask.size, units)
        self._limit = weights.high.min()

    def compact(self, genomes: Array) -> Array:
        """The genomes as they are, since most of their genes are weights, which take no less room."""
        return genomes

    def input_weights(self, genomes: Array) -> Array:
        """A view of the first layer's weights, of shape (genomes, inputs, units)."""
        inputs, units = self._shape
        return genomes[:, inputs : inputs * (units + 1)].reshape(len(genomes), inputs, units)

    def repair(self, genomes: Array, rng: Generator) -> None:
        """Keep the limits, and give an unused input weights of 0 and a new one small weights, in place.

        Unused weights would drift far, since nothing selects them, and the input could never come back.
        """
        masks = self.read(genomes, "mask")
        self.parts["mask"].repair(masks, rng)
        self.write(genomes, "mask", masks)

        inputs, units = self._shape
        weights = self.input_weights(genomes)
        used = masks.nonzero()
        kept = weights[used]
        new = np.flatnonzero(~kept.any(axis=1))
        deviations = _LEAST_DEVIATION * (_MOST_DEVIATION / _LEAST_DEVIATION) ** rng.random((len(new), 1))
        kept[new] = deviations * rng.standard_normal((len(new), units))
        weights[:] = 0.0
        weights[used] = kept.clip(-self._limit, self._limit)
        later = genomes[:, inputs * (units + 1) :]
        later.clip(-self._limit, self._limit, out=later)
