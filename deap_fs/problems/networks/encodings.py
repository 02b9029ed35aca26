"""How weights are written as a genome."""

import math
from abc import ABC, abstractmethod

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_choice, check_float, check_int
from deap_fs.spaces import Space
from deap_fs.spaces.bit_weights import BitWeights
from deap_fs.spaces.network_inputs import InputMasks, InputsAndWeights, MaskedWeights
from deap_fs.spaces.real_weights import RealWeights

_REAL_LIMIT = 30.0
_DEFAULT_BITS = 16
_MOST_BITS = 24  # all that single precision tells apart


class Encoding(ABC):
    """Weights from `-limit` to `limit`. Its methods take and give a matrix with a network in each row."""

    space: Space
    limit: float
    bits: int | None = None

    @abstractmethod
    def decode(self, genomes: Array) -> Array: ...

    @abstractmethod
    def encode(self, weights: Array) -> Array: ...


class RealEncoding(Encoding):
    """A gene is a weight."""

    def __init__(self, neurons: Array, reach: Array, limit: float = _REAL_LIMIT) -> None:
        self.limit = limit
        self.space = RealWeights(len(neurons), -limit, limit, units=neurons, reach=reach)

    def decode(self, genomes: Array) -> Array:
        return genomes

    def encode(self, weights: Array) -> Array:
        return weights


class BitEncoding(Encoding):
    """`bits` genes a weight, in binary or Gray code."""

    def __init__(
        self, neurons: Array, reach: Array, gray: bool, bits: int, limit: float | None = None
    ) -> None:
        if check_int("bits_per_weight", bits) > _MOST_BITS:
            raise ValueError(f"bits_per_weight must be at most {_MOST_BITS}, not {bits}.")
        self.bits = int(bits)
        self.limit = limit or _default_limit(self.bits)
        self._coded = BitWeights(neurons, reach, self.bits, self.limit, gray)
        self.space = self._coded

    def decode(self, genomes: Array) -> Array:
        return self._coded.decode(genomes)

    def encode(self, weights: Array) -> Array:
        return self._coded.encode(weights)


class MaskedEncoding(Encoding):
    """A gene for each input, and then the genes of real `weights`. An unused input has weights of 0."""

    def __init__(self, masks: InputMasks, weights: Encoding, units: int, used: float) -> None:
        self.limit = weights.limit
        self._masks = masks
        self._joint = InputsAndWeights(
            masks, MaskedWeights(RealWeights.required_by(self, weights.space), used), units
        )
        self.space = self._joint

    def decode(self, genomes: Array) -> Array:
        genomes = genomes.copy()
        self._joint.input_weights(genomes)[~self._joint.read(genomes, "mask")] = 0.0
        return self._joint.read(genomes, "weights")

    def encode(self, weights: Array) -> Array:
        genomes = np.hstack([np.zeros((len(weights), self._masks.size)), weights])
        masks = np.asarray(self._joint.input_weights(genomes).any(axis=2))
        self._masks.repair(masks, np.random.default_rng(0))
        self._joint.write(genomes, "mask", masks)
        return genomes


def _default_limit(bits: int) -> float:
    """Of every three bits beyond ten, one doubles the range and two make the steps finer."""
    doublings = max(math.ceil((bits - 10) / 3), 0)
    return min(2.0 * 2.0**doublings, _REAL_LIMIT)


def encoding_of(name: str, neurons: Array, reach: Array, bits: int | None, limit: float | None) -> Encoding:
    """The named encoding of a weight for each entry of `neurons`. A setting of None takes its default."""
    gray = check_choice("encoding", name, {"real": None, "binary": False, "gray": True})
    if limit is not None and not check_float("weight_limit", limit):
        raise ValueError("weight_limit must be above 0.")
    limits = {} if limit is None else {"limit": float(limit)}
    if gray is not None:
        return BitEncoding(neurons, reach, gray, _DEFAULT_BITS if bits is None else bits, **limits)
    if bits is not None:
        raise ValueError('bits_per_weight has no effect with encoding="real". Use "binary" or "gray".')
    return RealEncoding(neurons, reach, **limits)


def left_open(name: str, bits: int | None, limit: float | None) -> frozenset[str]:
    """The parameters of the problem that follow from defaults here, so that a checkpoint's values hold."""
    if name == "real":
        return frozenset()
    names = {"space"}
    if bits is None:
        names |= {"bits_per_weight", "genes"}
    if limit is None:
        names.add("weight_limit")
    return frozenset(names)
