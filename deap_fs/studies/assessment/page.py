"""The page of an assessment: the answer, its pictures, the methods, and last the course of the searches."""

from functools import partial
from typing import Any

import pandas as pd

from deap_fs.plots.comparisons import plot_paired
from deap_fs.plots.page import Page
from deap_fs.plots.picture import Picture
from deap_fs.plots.subsets import NAMED, plot_frequencies, plot_frequency_profile
from deap_fs.studies.assessment.figure_text import SELECTED, format_of, labelled_rows, with_interval
from deap_fs.studies.assessment.report.chosen import Chosen
from deap_fs.studies.assessment.report.figure_tables import figure_tables
from deap_fs.studies.assessment.report.methods import methods_of
from deap_fs.studies.assessment.report.prediction_pictures import MOST_TARGETS, PredictionPictures
from deap_fs.studies.core.study import Study
from deap_fs.studies.core.verdicts import BASELINES
from deap_fs.studies.pages.courses import course_pictures
from deap_fs.studies.pages.shared import appendix
from deap_fs.studies.pages.spectra import spectrum_pictures
from deap_fs.studies.pages.words import score_name

#: How the findings start that concern the searches, and not their result.
_DIAGNOSTIC = ("Search score", "Each search ran")


def page_of(
    study: Study,
    findings: list[str],
    frequencies: pd.Series,
    figures: pd.DataFrame,
    predictions: dict[str, pd.DataFrame | None],
) -> Page:
    """`predictions` has those of the "held_out" rows and of the "test" set."""
    chosen = Chosen.of(study.facts, frequencies)
    results = [line for line in findings if not line.startswith(_DIAGNOSTIC)]
    if main_figures := _main_figures(figures, study.facts.get("positive")):
        results.insert(0, main_figures)  # not between the score and its baselines
    finished = study.table.index[study.table["status"] == "finished"]
    pictures = _score_pictures(study) | _choice_pictures(study, frequencies)
    for rows, table in predictions.items():
        # The predictions of the folds that happened to work would flatter.
        if table is not None and (rows == "test" or len(finished) == len(study.table)):
            pictures |= PredictionPictures(table, rows, study.facts).all()
    return Page(
        "Held-out assessment",
        chosen.lines[:2] + results + chosen.lines[2:],
        figure_tables(figures, study.facts.get("positive"), study.scoring) + chosen.tables + appendix(study),
        pictures | course_pictures(study, pd.Series("", finished)),
        [methods_of(study, predictions["held_out"])],
        _notes(study),
        diagnostics=[line for line in findings if line.startswith(_DIAGNOSTIC)],
        stressed=[line for line in results if line.startswith((f"Held-out {study.scoring}:", "Test "))],
    )


def _main_figures(figures: pd.DataFrame, positive: Any) -> str:
    """The held-out RMSE or AUC, for which a reader looks first."""
    own = figures[(figures["rows"] == "held_out") & (figures["model"] == SELECTED)]
    shown = [
        f"{label} {with_interval(row, format_of(row.figure, row.value))}"
        for label, row in labelled_rows(own, positive)
        if row.figure in ("rmse", "auc")
    ]
    return f"On the held-out rows: {'; '.join(shown[:MOST_TARGETS])}" if shown else ""


def _notes(study: Study) -> list[str]:
    scored = "pooled and scored together" if study.facts["pooled"] else "scored fold by fold"
    notes = [
        f"The predictions for the held-out rows were {scored}. Report that score: the search score is "
        "optimistic, since the search chose its result for it."
    ]
    if study.scoring == "r2" and not study.facts["pooled"] and study.facts.get("figures"):
        notes.append(
            "The held-out R² is the mean of the folds' own values. The pooled R² is that of all their "
            "predictions together, so the two differ."
        )
    if study.validation:
        notes.append(
            "A score counts as better than a baseline only if the 95% interval of their paired difference "
            "lies above 0."
        )
    if len(study.facts.get("design", {}).get("targets", [])) > MOST_TARGETS:
        notes.append(f"Only the first {MOST_TARGETS} targets have pictures here.")
    return notes


def _score_pictures(study: Study) -> dict[str, Picture]:
    names = {"held_out": "With the search"} | {name: BASELINES[name][0] for name in study.baselines}
    scores = pd.DataFrame({label: study.table[f"{name}_score"] for name, label in names.items()})
    if scores.isna().all(axis=None):  # a fold of one row may have no score of its own
        return {}
    overall = pd.Series([study.facts["held_out_score"], *study.baselines.values()], scores.columns)
    picture = Picture(
        "Held-out scores",
        partial(plot_paired, scores, means=overall, xlabel=f"held-out {score_name(study.scoring)}"),
        "The model beside its baselines. The dots of one outer fold are joined. The bar and the number are "
        "the overall score.",
        rows=3 * len(names) + 2,
    )
    return {"paired": picture}


def _choice_pictures(study: Study, frequencies: pd.Series) -> dict[str, Picture]:
    strips = frequencies.to_frame("outer folds")
    if selected := study.facts.get("selected"):
        strips.insert(0, "final model", frequencies.index.isin(selected))
    pictures = spectrum_pictures(study.facts.get("spectrum"), strips, shaded=True)
    if count := min(int(frequencies.gt(0).sum()), NAMED):
        pictures["frequencies"] = Picture(
            "Selection frequency",
            partial(plot_frequencies, frequencies, top=count),
            "How often the searches in the outer folds chose each of the leading features.",
            rows=count,
        )
    if len(frequencies) > NAMED:
        pictures["frequency_profile"] = Picture(
            "Selection frequency of all features",
            partial(plot_frequency_profile, frequencies),
            "How often every feature was chosen. Features that carry the same information share their "
            "frequency between them.",
        )
    return pictures
