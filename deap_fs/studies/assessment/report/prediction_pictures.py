"""The pictures of an assessment's predictions, for the held-out rows or for the test set."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from deap_fs._utils.checks import check_choice
from deap_fs.plots import style
from deap_fs.plots.classes import MOST_COLOURED, WEAKEST, plot_calibration, plot_precision_recall, plot_roc
from deap_fs.plots.confusion_matrix import plot_confusion
from deap_fs.plots.held_out import PROBABILITY, suffixes
from deap_fs.plots.picture import Picture
from deap_fs.plots.regression import plot_predicted, plot_residuals

#: Each target adds pictures, and a tracked study draws them all before it returns.
MOST_TARGETS = 12


@dataclass(frozen=True)
class PredictionPictures:
    """`facts` are those of the assessment, and `rows` is "held_out" or "test"."""

    predictions: pd.DataFrame
    rows: str
    facts: dict[str, Any]

    def all(self) -> dict[str, Picture]:
        if self.facts["appraisal"]["class_counts"]:
            pictures = self._of_classes()
        elif any(figure["figure"] == "rmse" for figure in self.facts["figures"]):
            pictures = self._of_targets(self._of_continuous_target)
        elif self.predictions.filter(regex="^(observed|predicted)_").isin([0, 1]).all(axis=None):
            pictures = self._of_targets(self._of_label) if suffixes(self.predictions, "observed_") else {}
        else:
            pictures = {}
        prefix = "test_" if self.rows == "test" else ""
        return {prefix + name: picture for name, picture in pictures.items()}

    @property
    def _where(self) -> str:
        return "test set" if self.rows == "test" else "held-out rows"

    def _picture(self, title: str, draw: Callable[..., Axes], caption: str, rows: int = 17) -> Picture:
        return Picture(f"{title}, {self._where}", draw, caption, rows)

    def _of_classes(self) -> dict[str, Picture]:
        predictions = self.predictions
        count = len(self.facts["appraisal"]["class_counts"])
        caption = (
            f"The confusion matrix of the {len(predictions):,} predictions for the {self._where}. "
            "The diagonal holds the correct ones."
        )
        size = 13 + min(count, 30) // 2
        confusion = self._picture("Confusion matrix", partial(plot_confusion, predictions), caption, size)
        has_scores = suffixes(predictions, "score") or suffixes(predictions, PROBABILITY)
        if not has_scores or not self._has_both_sides():
            return {"confusion": confusion}
        return self._curves(count) | {"confusion": confusion}

    def _has_both_sides(self) -> bool:
        """Whether the positive class, or any, has rows and lacks others. A test set may have one class."""
        observed = set(self.predictions["observed"].astype(str).unique())
        positive = self.facts["positive"]
        return len(observed) > 1 and (positive is None or str(positive) in observed)

    def _curves(self, count: int) -> dict[str, Picture]:
        predictions = self.predictions
        positive = self.facts["positive"]
        subject = f"of the class {str(positive)!r} on the {self._where}."
        diagonal = "A curve on the dashed line would be no better than chance."
        level = "The dashed line is the precision of guessing."
        calibration = f"The calibration {subject}"
        if positive is None:
            subject = f"of each class against the others, on the {self._where}."
            if count > MOST_COLOURED:
                subject += f" The {WEAKEST} weakest classes have a colour."
            level = ""
            calibration = f"The calibration of the most probable class on the {self._where}."
        if "fold" in predictions and predictions.groupby("fold")["observed"].nunique().max() > 1:
            diagonal = f"A curve is the mean over the outer folds. {diagonal}"

        def picture(title: str, plot: Callable[..., Axes], caption: str) -> Picture:
            return self._picture(title, partial(plot, predictions, positive=positive), caption)

        pictures = {
            "roc": picture("ROC curve", plot_roc, f"The ROC curve {subject} {diagonal}"),
            "precision_recall": picture(
                "Precision and recall",
                plot_precision_recall,
                f"Precision against recall {subject} AP is the average precision of all the rows. {level}",
            ),
        }
        if suffixes(predictions, PROBABILITY):
            calibration += " A point sums up rows with similar probabilities. The dashed line is the ideal."
            pictures["calibration"] = picture("Calibration", plot_calibration, calibration)
        return pictures

    def _of_targets(self, pictures_of: Callable[[str], dict[str, Picture]]) -> dict[str, Picture]:
        pictures: dict[str, Picture] = {}
        for number, target in enumerate(self.facts["design"]["targets"][:MOST_TARGETS], start=1):
            suffix = f"_{number}" if number > 1 else ""
            pictures |= {name + suffix: picture for name, picture in pictures_of(target).items()}
        return pictures

    def _of_continuous_target(self, target: str) -> dict[str, Picture]:
        return {
            "predicted": self._picture(
                "Predictions",
                partial(self._draw_target, plot_predicted, target=target),
                f"Predicted against measured {target} on the {self._where}. "
                "On the dashed line, the two are equal.",
            ),
            "residuals": self._picture(
                "Residuals",
                partial(self._draw_target, plot_residuals, target=target),
                f"The residuals of {target} on the {self._where}. "
                "A curve or a funnel shows errors that depend on the level.",
            ),
        }

    def _draw_target(self, plot: Callable[..., Axes], ax: Axes, target: str) -> Axes:
        known = {name: name for name in self.facts["design"]["targets"]}
        return plot(self.predictions, ax, target=check_choice("target", str(target), known))

    def _of_label(self, target: str) -> dict[str, Picture]:
        caption = f"The confusion matrix of the label {target} on the {self._where}."
        return {"confusion": Picture("", partial(self._draw_label, target=target), caption, 13)}

    def _draw_label(self, ax: Axes, target: str) -> Axes:
        style.entitle(ax, f"{target}, {self._where}")
        return plot_confusion(self.predictions, ax, target)
