"""The page of a subset curve."""

from functools import partial

import pandas as pd

from deap_fs.plots.curves import plot_subset_curve
from deap_fs.plots.page import Page, Table
from deap_fs.plots.picture import Picture
from deap_fs.studies.core.study import Study
from deap_fs.studies.pages.shared import appendix, appraisal_method, worded
from deap_fs.studies.pages.words import score_name

_HARDEST = 20
#: The title, the column of `means`, and its label.
_COSTS = {
    "training_time": ("Training time", "seconds", "median time to fit (s)"),
    "testing_time": ("Testing time", "test_seconds", "median time to predict a fold (s)"),
    "model_size": ("Model size", "model_bytes", "median pickled size (bytes)"),
}


def page_of(
    study: Study,
    findings: list[str],
    means: pd.DataFrame,
    best: pd.DataFrame,
    hardest_rows: pd.DataFrame | None,
) -> Page:
    along = study.facts["along"]
    score = f"held-out {score_name(study.scoring)}"
    step = {"step": "threshold" if along == "threshold" else "features asked for"}
    tables = [
        Table(
            "Best lengths",
            worded(best).rename(columns=step),
            "The 95% interval reaches at most the margin from the score.",
        )
    ]
    if hardest_rows is not None:
        note = "The fraction of misses, or the mean absolute error, over all the models and subsets."
        tables.append(Table("The hardest rows", hardest_rows.head(_HARDEST).reset_index(), note, folded=True))
    tables.append(Table("Every point", worded(means).rename(columns=step), folded=True))

    def picture(
        title: str, column: str, label: str, caption: str, x: str = "size", log: bool = False
    ) -> Picture:
        points = means.assign(x=means[x], y=means[column]).dropna(subset=["x", "y"])
        xlabel = "number of features" if x == "size" else "threshold, as a fraction of the top importance"
        return Picture(
            title, partial(plot_subset_curve, points, xlabel=xlabel, ylabel=label, log=log), caption
        )

    caption = "The mean over the folds. A selector's own subset is a single point, at its mean size."
    pictures = {"score": picture("Score against the number of features", "held_out_score", score, caption)}
    if along == "threshold":
        caption = "The mean over the folds. A higher threshold keeps fewer features."
        pictures["threshold"] = picture(
            "Score against the threshold", "held_out_score", score, caption, "step"
        )
    for key, (title, column, label) in _COSTS.items():
        if means[column].gt(0).any():
            caption = f"{title} of each model on a logarithmic axis, without that of the ranking."
            pictures[key] = picture(title, column, label, caption, log=True)
    method = [
        "Each ranking was fitted on the training rows of each fold. Each model was fitted on those rows "
        f"for each subset, and scored by {study.scoring} on the rows left out. All had the same folds, but "
        "a slow one may have had fewer repeats of them.",
        *appraisal_method(study),
    ]
    if len(best):
        top = best.iloc[0]
        answer = f"{top['model']} on {top['size']:.4g} features from {top['ranking']} has the highest {score}"
        findings = [f"{answer}: {top['held_out_score']:.4g}", *findings]
    return Page("Subset curve", findings, tables + appendix(study), pictures, method)
