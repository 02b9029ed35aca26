"""What a network that chooses its inputs starts from, and what it pays for them."""

import math
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.problems.networks.gradients import log_loss
from deap_fs.problems.networks.samples import Samples
from deap_fs.problems.networks.screening import Screen, screen
from deap_fs.problems.networks.truth_tables import is_truth_table
from deap_fs.spaces.network_inputs import InputMasks

#: If the quick model finds nothing on up to this many rows, that says nothing about any input.
_FEW_ROWS = 24
_HIGHEST_PRICE = 0.1


class InputChoice:
    """The masks for standardised samples, and the cost of a network as a function of its loss and mask."""

    def __init__(self, samples: Samples, is_log_loss: bool) -> None:
        distinct = samples.distinct()
        observations = round(1 / np.square(distinct.shares).sum(), 6)  # Kish's effective number of rows
        if is_truth_table(distinct):  # here equal rows are separate observations
            observations = max(observations, distinct.weights.sum())
        found = screen(distinct, observations)
        self.masks = _masks(found, observations)
        #: The inputs that a good network is likely to have: the promising ones, or else the most relevant.
        self.expected = self.masks.promising.copy()
        self.expected[found.relevance.argmax()] = True
        #: The fraction of the targets' variance that the quick model leaves unexplained.
        self.noise = _loss_of(found, False) * samples.targets.shape[1] / (found.samples.variance or 1.0)
        self._is_log_loss = is_log_loss
        # Twice the log of the likelihood ratio that an input must gain: the BIC's, or more among many rivals.
        gain = max(math.log(observations), 1.4 * math.log(self.masks.size))
        # Two digits leave no trace of how BLAS rounds.
        self.price = float(f"{min(gain / observations, _HIGHEST_PRICE):.1e}")
        self.reference_loss = float(f"{_loss_of(found, is_log_loss):.1e}")

    def cost(self, losses: Array, masks: Array) -> Array:
        """The penalised losses with the price of the inputs. Lower is better.

        An input that acts only in a curve or a product does harm until the network has learnt its use. So a
        network that lacks a promising input pays again for as much as it falls short of the quick model.
        """
        lacks_some = ~masks[:, self.masks.promising].all(axis=1)
        losses = losses + np.where(lacks_some, (losses - self.reference_loss).clip(0), 0.0)
        prices = self.price * self.masks.sizes(masks)
        if self._is_log_loss:
            return np.asarray(losses + prices / 2)
        return np.asarray(losses * np.exp(prices))

    def parameters(self) -> dict[str, Any]:
        return {"select_features": True, "input_price": self.price, "reference_loss": self.reference_loss}


def _masks(found: Screen, observations: float) -> InputMasks:
    varies = np.asarray(found.samples.inputs.any(axis=0))
    if not varies.any():
        varies[0] = True  # a mask cannot be empty
    limits = {"excluded": np.flatnonzero(~varies)}
    promising = found.promising
    if not found.terms and observations <= _FEW_ROWS:
        promising = varies
        limits["required"] = np.flatnonzero(varies)
    return InputMasks(promising, found.relevance, **limits)


def _loss_of(found: Screen, is_log_loss: bool) -> float:
    """The quick model's loss on rows that it has not seen."""
    samples = found.samples
    if not is_log_loss:
        return float(samples.shares @ np.square(found.outputs - samples.targets).mean(axis=1))
    chances = (samples.targets + 1) / 2
    losses = [
        log_loss(factor * found.outputs, chances)[0].sum(axis=1) for factor in np.geomspace(0.5, 16, 21)
    ]
    return float((losses @ samples.shares).min())
