"""What the fit of a network keeps in a checkpoint folder, and takes from it."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.files import atomic_write
from deap_fs.estimators.searching import Folder, search_file
from deap_fs.evolution.adoption import EarlierDefaults
from deap_fs.evolution.generation import Generation, Observer
from deap_fs.tracking.checkpoint import settings_in

if TYPE_CHECKING:
    from deap_fs.problems.networks.problem import NetworkWeights


def adopt_stored_encoding(
    problem: "NetworkWeights", checkpoint: Folder, observers: Iterable[Observer]
) -> None:
    """Follow a stored search before this one is set up, since its budget and start depend on the encoding."""
    stored: dict[str, Any] = {}
    for observer in observers:
        if isinstance(observer, EarlierDefaults):
            stored |= {change.name: change.stored for change in observer.changes_to(problem.parameters())}
    if checkpoint is not None and search_file(checkpoint).exists():
        stored |= settings_in(search_file(checkpoint))
    problem.adopt_encoding(stored)


class ValidatedBest:
    """An observer that keeps, of a search's successive bests, the best on the validation rows.

    With a checkpoint, it also keeps that network in a file beside the search.
    """

    def __init__(self, checkpoint: Folder) -> None:
        self.best: Array | None = None
        self.loss = math.inf
        self._path = None if checkpoint is None else Path(checkpoint, "validated.npz")
        if self._path and self._path.exists():
            with np.load(self._path) as kept:
                self.best = kept["best"]
                self.loss = float(kept["loss"])

    def __call__(self, generation: Generation) -> None:
        loss = generation.measures.get("validation_loss", math.inf)
        if loss < self.loss:
            self.best = generation.best
            self.loss = loss
            if self._path:
                with atomic_write(self._path) as file:
                    np.savez(file, best=self.best, loss=loss)
