"""The page of an assessment."""

from functools import partial

import pandas as pd

from deap_fs.plots.comparisons import plot_paired
from deap_fs.plots.page import Page, Table
from deap_fs.plots.picture import Picture
from deap_fs.plots.subsets import NAMED, plot_frequencies, plot_frequency_profile
from deap_fs.studies.core.study import Study
from deap_fs.studies.core.verdicts import BASELINES
from deap_fs.studies.pages.courses import course_pictures
from deap_fs.studies.pages.shared import appendix, appraisal_method
from deap_fs.studies.pages.spectra import spectrum_pictures

_MOST_FEATURES = 500
_MOST_NAMED = 30


def page_of(study: Study, frequencies: pd.Series) -> Page:
    chosen = frequencies[frequencies > 0].sort_values(ascending=False, kind="stable")
    note = f"{len(chosen):,} of {len(frequencies):,} features were chosen at least once."
    if len(chosen) > _MOST_FEATURES:
        note += f" The first {_MOST_FEATURES} are listed."
    features = Table(
        "Features chosen in the outer folds",
        chosen.head(_MOST_FEATURES).rename_axis("feature").reset_index(),
        note,
        folded=True,
    )
    scored = "pooled and scored together" if study.facts["pooled"] else "scored fold by fold"
    method = [
        f"Nested cross-validation: the whole search was repeated on the training rows of each of "
        f"{len(study.table)} outer folds. The predictions for the rows left out were {scored} by "
        f"{study.scoring}. The baselines had the same folds.",
        *appraisal_method(study),
        "The search score is optimistic, since the search chose its result for it. Report the held-out one.",
    ]
    if len(frequencies):
        method.append(
            "Stability is the index of Nogueira, Sechidis and Brown (2018) over the folds' subsets. "
            "It counts only the features that were free to choose."
        )
    findings = study.summary().splitlines()
    tables = [features, *appendix(study)]
    selected = study.facts.get("selected")
    if selected:
        findings = study.facts.get("answer", [_answer(selected, len(frequencies))]) + findings
        tables.insert(0, _chosen(selected, frequencies))
    return Page("Held-out assessment", findings, tables, _pictures(study, frequencies), method)


def _answer(selected: list[str], total: int) -> str:
    names = ", ".join(selected[:_MOST_NAMED])
    if len(selected) > _MOST_NAMED:
        names += f", and {len(selected) - _MOST_NAMED:,} more"
    return f"Selected {len(selected):,} of {total:,} features: {names}"


def _chosen(selected: list[str], frequencies: pd.Series) -> Table:
    frame = frequencies.reindex(selected).sort_values(ascending=False, kind="stable")
    note = "These were chosen on all the rows. The frequency is how often the outer folds chose each."
    return Table("The chosen features", frame.rename_axis("feature").reset_index(), note)


def _pictures(study: Study, frequencies: pd.Series) -> dict[str, Picture]:
    pictures = {}
    names = {"held_out": "With the search"} | {name: BASELINES[name][0] for name in study.baselines}
    scores = pd.DataFrame({label: study.table[f"{name}_score"] for name, label in names.items()})
    if scores.notna().any(axis=None):  # a fold of one row may have no score of its own
        overall = pd.Series([study.facts["held_out_score"], *study.baselines.values()], scores.columns)
        pictures["paired"] = Picture(
            "Held-out scores",
            partial(plot_paired, scores, means=overall, xlabel=f"held-out {study.scoring}"),
            "A dot for each outer fold, joined across the models. The bar is the overall score.",
            rows=3 * len(names),
        )
    pictures |= spectrum_pictures(study.facts.get("spectrum"), frequencies.to_frame("chosen"))
    if len(frequencies):
        pictures["frequencies"] = Picture(
            "Selection frequency",
            partial(plot_frequencies, frequencies),
            "How often the outer folds' searches chose each feature.",
            rows=min(len(frequencies), NAMED),
        )
    if len(frequencies) > NAMED:
        pictures["frequency_profile"] = Picture(
            "Selection frequency of all features",
            partial(plot_frequency_profile, frequencies),
            "Neighbours that carry the same information share their frequency between them.",
        )
    finished = study.table.index[study.table["status"] == "finished"]
    return pictures | course_pictures(study, pd.Series("", finished))
