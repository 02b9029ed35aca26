"""The page of a comparison of models."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from deap_fs._utils.checks import check_choice
from deap_fs.plots.comparisons import plot_paired
from deap_fs.plots.page import Page, Table
from deap_fs.plots.picture import Picture
from deap_fs.plots.regression import plot_predicted
from deap_fs.studies.core.study import Study
from deap_fs.studies.pages.shared import appendix, appraisal_method, interval_note, worded
from deap_fs.studies.pages.spectra import spectrum_pictures
from deap_fs.studies.pages.words import score_name

_LEADERS = 4


class Answers(NamedTuple):
    """The held-out predictions, where a study has kept them."""

    predictions: pd.DataFrame
    measured: pd.Series
    error_correlations: pd.DataFrame


def page_of(
    study: Study,
    findings: list[str],
    means: pd.DataFrame,
    tests: pd.DataFrame,
    paired: pd.DataFrame,
    frequencies: pd.DataFrame,
    answers: Answers | None,
) -> Page:
    scores = means["held_out_score"]
    tables = [Table("Models", worded(means.reset_index()), f"The score is {study.scoring}.")]
    pictures = {}
    if paired.notna().any(axis=None):
        pictures["paired"] = Picture(
            "Held-out scores",
            partial(plot_paired, paired, means=scores, xlabel=f"held-out {score_name(study.scoring)}"),
            "A dot for each fold, joined across the models. The bar and the figure are the overall score.",
            rows=max(2 * paired.shape[1], 6),
        )
        tables.append(Table("Paired tests", worded(tests), "The first minus the second.", folded=True))
    if answers:
        correlations = answers.error_correlations.rename_axis("").reset_index(allow_duplicates=True)
        tables.append(Table("Correlations of the errors", correlations, folded=True))
        if not study.facts["has_classes"]:
            caption = f"Held-out predictions of the best models, at most {_LEADERS}."
            pictures["predicted"] = Picture(
                "Predicted against measured",
                partial(_predicted, answers, scores, target=study.facts.get("target")),
                caption,
                18,
            )
    method = [
        "Each model was fitted on the training rows of the same folds, with its filters and searches, and "
        f"scored by {study.scoring} on the rows left out. Errors are over all those predictions together.",
        "Pairs are compared by the corrected resampled t-test (Nadeau and Bengio 2003) and Holm's method.",
        *appraisal_method(study),
    ]
    pictures |= spectrum_pictures(study.facts["spectrum"], frequencies)
    if scores.notna().any():
        best = f"{score_name(study.scoring)}: {scores.max():.4g}{interval_note(study)}"
        findings = [f"{scores.idxmax()} has the highest held-out {best}", *findings]
    return Page("Comparison of models", findings, tables + appendix(study), pictures, method)


def _predicted(
    answers: Answers,
    scores: pd.Series,
    ax: Axes,
    models: Iterable[str] | None = None,
    target: str | None = None,
) -> Axes:
    known = {name: name for name in scores.index}
    if models is None:
        models = scores.nlargest(_LEADERS).index
    shown = answers.predictions[[check_choice("A model", name, known) for name in models]]
    return plot_predicted(shown.astype(float), ax, answers.measured, target)
