"""What is done to a search's winner, in double precision: a gradient polish, and the scaling of logits."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from deap_fs._utils.arrays import Array
from deap_fs.problems.networks.layers import FUNCTIONS, WeightLayout, signals
from deap_fs.problems.networks.samples import Samples


@dataclass(frozen=True)
class Descent:
    """The penalised loss of a whole network on standardised samples."""

    layout: WeightLayout
    activation: str
    samples: Samples
    is_log_loss: bool
    penalty: float

    def value_and_gradient(self, network: Array) -> tuple[float, Array]:
        coefs, intercepts = self.layout.split(network)
        *values, outputs = signals(self.samples.inputs, coefs, intercepts, self.activation)
        targets = self.samples.targets
        shares = self.samples.shares[:, None]
        if self.is_log_loss:
            losses, slopes = log_loss(outputs, (targets + 1) / 2)
        else:
            errors = outputs - targets
            losses = errors**2 / errors.shape[1]
            slopes = 2 * errors / errors.shape[1]
        value = (shares * losses).sum() + self.penalty * sum(np.square(part).sum() for part in coefs)

        slopes = shares * slopes
        gradient = np.empty_like(network)
        layers = zip(values, coefs, *self.layout.split(gradient), strict=True)
        for inputs, weights, by_weight, by_bias in reversed(list(layers)):
            by_weight[:] = inputs.T @ slopes + 2 * self.penalty * weights
            by_bias[:] = slopes.sum(axis=0)
            slopes = slopes @ weights.T * FUNCTIONS[self.activation][1](inputs)
        return float(value), gradient

    def path(self, network: Array, iterations: int, support: Array) -> list[Array]:
        """`network`, and where each iteration of L-BFGS takes it. Only inputs in `support` gain weight."""

        def value_and_gradient(point: Array) -> tuple[float, Array]:
            value, gradient = self.value_and_gradient(point)
            self.layout.split(gradient)[0][0][~support] = 0.0
            return value, gradient

        path = [network]
        options = {"maxiter": iterations, "ftol": 1e-12, "gtol": 1e-8}
        minimize(
            value_and_gradient,
            network,
            jac=True,
            method="L-BFGS-B",
            callback=path.append,
            options=options,
        )
        return path

    def as_logits(self, network: Array) -> Array:
        """`network` with its outputs, which ridge regression fitted to +1 and -1, scaled to be logits.

        The one factor keeps every prediction. It minimises the log loss of labels that are smoothed by a row
        of each class (after Platt 1999), so that it is finite for separable classes.
        """
        network = network.copy()
        coefs, intercepts = self.layout.split(network)
        outputs = signals(self.samples.inputs, coefs, intercepts, self.activation)[-1]
        rows = len(outputs)
        classes = max(outputs.shape[1], 2)
        chances = ((self.samples.targets + 1) / 2 * rows + 1) / (rows + classes)

        def loss(factor: float) -> float:
            return float(self.samples.shares @ log_loss(factor * outputs, chances)[0].sum(axis=1))

        factor = minimize_scalar(loss, bounds=(0.1, 30.0), method="bounded").x
        coefs[-1] *= factor
        intercepts[-1] *= factor
        return network


def log_loss(logits: Array, chances: Array) -> tuple[Array, Array]:
    """Its terms and its slopes. A single column is the second of two classes."""
    width = logits.shape[1]
    if width == 1:
        logits = np.hstack([0 * logits, logits])
        chances = np.hstack([1 - chances, chances])
    logs = log_softmax(logits, axis=1)
    return -chances * logs, (np.exp(logs) - chances)[:, -width:]
