"""The tables that several pages have."""

import pandas as pd

from deap_fs.plots.page import Table
from deap_fs.studies.core.study import Study
from deap_fs.studies.core.verdicts import interval_text

_MOST_FITS = 2000
_HEADINGS = {
    "held_out_score": "held-out score",
    "search_score": "search score (optimistic)",
    "search_fitness": "search fitness (optimistic)",
    "validation_score": "validation score",
    "size": "features",
    "test_seconds": "seconds to predict",
    "model_bytes": "bytes of the model",
    "max_error": "largest error",
    "effect_size": "Cohen's d",
    "p_value": "p",
    "p_holm": "p, Holm",
}


def worded(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.rename(columns=_HEADINGS)


def interval_note(study: Study) -> str:
    """The interval of the main score in brackets, if the study has one."""
    if "interval" not in study.appraisal:
        return ""
    return f" ({interval_text(study.appraisal['interval'])})"


def appraisal_method(study: Study) -> list[str]:
    if not study.validation:
        return []
    baselines = "Chance is the best score of one answer for all rows, or of the answers in random order."
    if "lasso" in study.baselines:
        baselines += (
            " The lasso, which for classes is L1 logistic regression, had its penalty tuned on the training"
            " rows."
        )
    return [
        baselines,
        "An interval is the wider of two: one from the spread of the folds, corrected for their overlap "
        "(Nadeau and Bengio 2003), and one from a jackknife over independent rows or groups. A score counts "
        "as better than a baseline only if the 95% interval of their paired difference lies above 0.",
    ]


def appendix(study: Study) -> list[Table]:
    fits = study.table.dropna(axis=1, how="all")
    if not fits["error"].str.len().any():
        fits = fits.drop(columns="error")
    note = ""
    if len(fits) > _MOST_FITS:
        note = f"The first {_MOST_FITS:,} of {len(fits):,}."
    settings = [(name, str(value)) for name, value in study.facts.get("settings", {}).items()]
    return [
        Table("Settings", pd.DataFrame(settings, columns=["setting", "value"]), folded=True),
        Table("Every fit", worded(fits.head(_MOST_FITS)), note, folded=True),
    ]
