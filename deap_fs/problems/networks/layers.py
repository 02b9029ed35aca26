"""Networks in double precision. A layer is a matrix of shape (inputs + 1, units), with the biases last."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_int

#: scikit-learn's `coefs_` and `intercepts_`.
Weights: TypeAlias = tuple[list[Array], list[Array]]

#: Each activation, and its slope as a function of its value.
FUNCTIONS: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Any]]] = {
    "tanh": (np.tanh, lambda value: 1 - value**2),
    "logistic": (expit, lambda value: value * (1 - value)),
    "relu": (lambda x: np.maximum(x, 0.0), lambda value: value > 0),
    "identity": (lambda x: x, lambda value: 1.0),
}


def hidden_sizes(sizes: Any) -> tuple[int, ...]:
    """`hidden_layer_sizes`, checked."""
    if isinstance(sizes, str) or not isinstance(sizes, Integral | Iterable):
        raise ValueError(f"hidden_layer_sizes must be whole numbers, such as (10,) or (8, 4), not {sizes!r}.")
    listed = list(sizes) if isinstance(sizes, Iterable) else [sizes]
    return tuple(check_int("Each layer of hidden_layer_sizes", size) for size in listed)


def signals(X: Array, coefs: Sequence[Array], intercepts: Sequence[Array], activation: str) -> list[Array]:
    """The inputs, the values of each hidden layer, and the outputs before any softmax."""
    values = [X]
    for depth, (weights, biases) in enumerate(zip(coefs, intercepts, strict=True), start=1):
        sums = values[-1] @ weights + biases
        values.append(sums if depth == len(coefs) else FUNCTIONS[activation][0](sums))
    return values


@dataclass(frozen=True)
class WeightLayout:
    """Where the layers between these numbers of units lie in a vector."""

    sizes: tuple[int, ...]

    @property
    def count(self) -> int:
        return sum((inputs + 1) * units for inputs, units in pairwise(self.sizes))

    @property
    def neurons(self) -> Array:
        """The neuron of each weight: the one it feeds, or for an output weight the hidden one it reads."""
        neurons = np.empty(self.count, dtype=np.intp)
        coefs, intercepts = self.split(neurons)
        starts = np.cumsum((0, *self.sizes[1:]))
        for weights, biases, start in zip(coefs, intercepts, starts, strict=False):
            weights[:] = biases[:] = start + np.arange(len(biases))
        if len(coefs) > 1:
            coefs[-1][:] = intercepts[-2][:, None]
        return neurons

    def reach(self, used_inputs: int) -> Array:
        """The width of the range in which each weight starts, so that no unit is saturated."""
        widths = [(12 / (inputs + 1)) ** 0.5 for inputs in (used_inputs, *self.sizes[1:-1])]
        return np.repeat(widths, [(inputs + 1) * units for inputs, units in pairwise(self.sizes)])

    def split(self, vector: Array) -> Weights:
        """Views of `vector`."""
        coefs = []
        intercepts = []
        first = 0
        for inputs, units in pairwise(self.sizes):
            size = (inputs + 1) * units
            layer = vector[first : first + size].reshape(inputs + 1, units)
            first += size
            coefs.append(layer[:-1])
            intercepts.append(layer[-1])
        return coefs, intercepts

    def join(self, coefs: Sequence[ArrayLike], intercepts: Sequence[ArrayLike]) -> Array:
        shapes = [np.shape(part) for part in coefs], [np.shape(part) for part in intercepts]
        wanted = list(pairwise(self.sizes)), [(units,) for units in self.sizes[1:]]
        if shapes != wanted:
            raise ValueError(
                f"A {'-'.join(map(str, self.sizes))} network has coefs of shapes {wanted[0]} and intercepts "
                f"of shapes {wanted[1]}; got {shapes[0]} and {shapes[1]}."
            )
        parts = [np.ravel(part) for layer in zip(coefs, intercepts, strict=True) for part in layer]
        return np.concatenate(parts, dtype=float)
