"""Chooses among the recipes for a subset, by their errors on rows that they did not see."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._utils.arrays import Array
from deap_fs.estimators.automatic.blend import Blend
from deap_fs.estimators.automatic.held_out_scorer import HeldOutScorer
from deap_fs.estimators.automatic.members import FEW_ROWS
from deap_fs.estimators.automatic.proposals import SEARCH, Proposals, Recipe, sizes_within
from deap_fs.estimators.automatic.rankings import RANKINGS
from deap_fs.models.kernel_ridge.regressor import MOST_EXACT_ROWS
from deap_fs.models.kernel_ridge.sampling import Sampling, spaced_rows
from deap_fs.validation.folds import Folds

#: So many held-out rows tell the recipes apart well enough, so a long table needs fewer folds.
_ENOUGH_ROWS = 180
_MOST_FOLDS = 10
_MOST_TRAINING_ROWS = 40_000
_MOST_TEST_ROWS = 4000
#: The standard errors by which a method must beat a steadier one, and for a quantity a subset a smaller one.
_MARGIN = 0.5
#: On few rows of classes, the best of many candidates is often just the luckiest. So the margin is wider, and
#: a smaller subset must beat a larger one, whose errors vary less.
_MARGIN_ON_FEW_ROWS = 1.25
#: The margin for a subset beyond the usual sizes, and for a loss at which smaller subsets are not tried.
_CLEARLY = 2.0
_LARGEST = 1500
#: On a long table, the winner may grow by these fractions of its size, if it gains so many standard errors.
_ADDED_SHARES = (0.15, 0.5, 1.0, 2.0, 5.0)
_TO_GROW = 1.0
#: Before that, it may lose these fractions.
_DROPPED_SHARES = (0.3, 0.6, 0.75, 0.85, 0.92)


def check_splits(folds: Folds, sampling: Sampling) -> list[tuple[Array, Array]]:
    """The last folds, as many as are needed. In time order, those train on the most rows."""
    splits: list[tuple[Array, Array]] = []
    tested = 0
    # A fold that trains on a small part of the rows says little about the final model.
    least = max(map(len, folds.trains)) / 3
    for fold in reversed(range(len(folds))):
        train = _counted(folds.trains[fold], sampling)
        test = _counted(folds.tests[fold], sampling, _MOST_TEST_ROWS)
        if len(train) and len(test) and len(folds.trains[fold]) >= least:
            splits.insert(0, (train, test))
            tested += len(test)
        if tested >= _ENOUGH_ROWS or len(splits) == _MOST_FOLDS:
            break
    if not splits:
        raise ValueError("sample_weight is zero on all the training rows or all the test rows of every fold.")
    return splits


def rows_of_searches(splits: Sequence[tuple[Array, Array]], sampling: Sampling) -> list[Array]:
    """The training rows of each fold, and then all the rows. The last of these give the result.

    In a long table a fold has rows enough, so the result is the very subset that was checked.
    """
    trains = [train for train, _ in splits]
    if _is_long(trains[-1]):
        return trains
    return [*trains, _counted(np.arange(len(sampling.weights)), sampling)]


def _is_long(train: Array) -> bool:
    return len(train) > MOST_EXACT_ROWS


def _counted(rows: Array, sampling: Sampling, most: int = _MOST_TRAINING_ROWS) -> Array:
    """Up to `most` of those of the rows that have a weight."""
    rows = rows[sampling.weights[rows] > 0]
    return np.asarray(rows[spaced_rows(len(rows), most)])


def _are_within(losses: Array, others: Array, errors: float) -> bool:
    """Whether `losses` exceed the `others` by at most so many standard errors of their difference."""
    differences = losses - others
    return bool(differences.mean() <= errors * differences.std() / np.sqrt(max(len(differences) - 1, 1)))


def _gains(losses: Array, earlier: Array) -> bool:
    return not all(_are_within(old, new, _TO_GROW) for new, old in zip(losses, earlier, strict=True))


def _is_no_worse(losses: Array, earlier: Array) -> bool:
    return _are_within(losses[1], earlier[1], 0)


class Check:
    """Follows recipes on the training rows of each fold, and predicts its test rows.

    Attributes
    ----------
    predictions : dict
        For each recipe that was tried, its predictions for the test rows of all the folds.
    """

    def __init__(self, folds: Sequence[Proposals], tests: Sequence[Array], scorer: HeldOutScorer) -> None:
        self._folds = folds
        self._tests = tests
        self._scorer = scorer
        self._table = folds[0].table
        self._has_few_rows = self._table.has_classes and len(self._table.Y) < FEW_ROWS
        self._margin = _MARGIN_ON_FEW_ROWS if self._has_few_rows else _MARGIN
        self._losses: dict[Recipe, Array] = {}
        self._sizes: dict[Recipe, float] = {}
        self._known: dict[tuple[int, bytes], Array] = {}
        self.predictions: dict[Recipe, Array] = {}

    def winner(self) -> Recipe:
        """The steadiest method that the held-out rows cannot tell from the best. The search comes last."""
        finalists = [*map(self._best_size, RANKINGS), Recipe(SEARCH)]
        best = min(finalists, key=self._mean_loss)
        winner = next(each for each in finalists if self._is_within(each, best, self._margin))
        if _is_long(self._folds[-1].rows):
            return self._resized(winner)
        return winner

    def _resized(self, recipe: Recipe) -> Recipe:
        """The recipe without the features that a boosted model can spare, and with those that help it."""
        size = self._sizes[recipe]
        smaller = [replace(recipe, dropped=int(share * size)) for share in _DROPPED_SHARES]
        recipe = self._stepped(recipe, smaller, _is_no_worse)
        size -= recipe.dropped
        larger = [replace(recipe, added=int(np.ceil(share * size))) for share in _ADDED_SHARES]
        recipe = self._stepped(recipe, larger, _gains)
        self.losses(recipe)
        return recipe

    def _stepped(
        self, recipe: Recipe, steps: list[Recipe], is_taken: Callable[[Array, Array], bool]
    ) -> Recipe:
        """Goes through the steps as long as each is taken, by its losses and the earlier ones."""
        losses = self._grown_losses(recipe)
        for step in steps:
            if np.array_equal(self.subsets(step), self.subsets(recipe)):
                continue
            new_losses = self._grown_losses(step)
            if not is_taken(new_losses, losses):
                break
            recipe = step
            losses = new_losses
        return recipe

    def _grown_losses(self, recipe: Recipe) -> Array:
        """A row for each of the two models of `Growth`."""
        genomes = np.array(self.subsets(recipe))
        parts = [
            fold.grown_predictions(recipe, test) for fold, test in zip(self._folds, self._tests, strict=True)
        ]
        return np.array([self._priced_losses(each, genomes) for each in np.concatenate(parts, axis=1)])

    def _best_size(self, method: str) -> Recipe:
        tried: list[Recipe] = []
        for size in reversed(sizes_within(self._table)):
            tried.append(Recipe(method, size))
            best = min(tried, key=self._mean_loss)
            if not self._is_within(tried[-1], best, _CLEARLY):
                break
        as_good = [each for each in tried if self._is_within(each, best, self._margin)]
        chosen = best
        if self._has_few_rows:
            chosen = as_good[0]
        elif not self._table.has_classes:
            chosen = as_good[-1]
        if chosen == tried[0]:
            for larger in self._larger(chosen):
                if self._is_within(chosen, larger, _CLEARLY):
                    break
                chosen = larger
        return chosen

    def _larger(self, recipe: Recipe) -> Iterator[Recipe]:
        size = recipe.size
        most = min(self._table.space.max_features, _LARGEST)
        while size < most:
            size = min(3 * size, most)
            yield Recipe(recipe.method, size)

    def _is_within(self, recipe: Recipe, other: Recipe, errors: float) -> bool:
        return _are_within(self.losses(recipe), self.losses(other), errors)

    def _mean_loss(self, recipe: Recipe) -> float:
        return float(self.losses(recipe).mean())

    def losses(self, recipe: Recipe) -> Array:
        """With the price of the features, for each of the parts that vary independently."""
        if recipe not in self._losses:
            genomes = np.array(self.subsets(recipe))
            self.predictions[recipe] = np.concatenate(list(map(self._predict, range(len(genomes)), genomes)))
            self._sizes[recipe] = float(self._table.space.sizes(genomes).mean())
            self._losses[recipe] = self._priced_losses(self.predictions[recipe], genomes)
        return self._losses[recipe]

    def _priced_losses(self, predictions: Array, genomes: Array) -> Array:
        return self._scorer.losses(predictions, genomes) + self._price(genomes, predictions)

    def _price(self, genomes: Array, predictions: Array) -> float:
        """The user's penalty. For a quantity, each gene also pays one row's error, for tuning its scale."""
        table = self._table
        parsimony = 0.0
        if not table.has_classes:
            unexplained = np.square(predictions - self._scorer.Y).mean()
            parsimony = unexplained * genomes.sum(axis=1).mean() / len(table.Y)
        return float(self._scorer.scale * ((genomes @ table.prices).mean() + parsimony))

    def subsets(self, recipe: Recipe) -> list[Array]:
        """What the recipe gives on each fold."""
        return [fold.subset(recipe) for fold in self._folds]

    def _predict(self, fold: int, genome: Array) -> Array:
        key = fold, np.packbits(genome).tobytes()
        if key not in self._known:
            self._known[key] = self._folds[fold].predictions(genome, self._tests[fold])
        return self._known[key]

    def calibrate(self, blend: Blend, recipe: Recipe) -> None:
        """Make the blend as sure of itself as the recipe's held-out predictions allow."""
        predictions = self.predictions[recipe]
        balance = self._scorer.balance(predictions, np.array(self.subsets(recipe)))
        blend._calibrate(predictions, self._scorer.Y, self._scorer.weights, balance)
        if not self._table.has_classes:
            blend.floor_ = self._scorer.floor

    def score(self, recipe: Recipe) -> float:
        """The user's score of the recipe's held-out predictions."""
        return self._scorer.score(self.predictions[recipe], np.array(self.subsets(recipe)))

    def summary(self) -> dict[str, Any]:
        """The columns of a table with a row for each recipe that was tried, the best first."""
        rows = [
            {"method": recipe.method, "features": self._sizes[recipe], "loss": self._mean_loss(recipe)}
            for recipe in sorted(self._losses, key=self._mean_loss)
        ]
        return {name: column.tolist() for name, column in pd.DataFrame(rows).items()}
