"""The tables that several pages have."""

import pandas as pd

from deap_fs.report.page import Table
from deap_fs.studies.study import Study

_MOST_FITS = 2000
_HEADINGS = {
    "held_out_score": "held-out score",
    "search_score": "search score (optimistic)",
    "search_fitness": "search fitness (optimistic)",
    "validation_score": "validation score",
    "size": "features",
    "effect_size": "Cohen's d",
    "p_value": "p",
    "p_holm": "p, Holm",
}


def worded(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.rename(columns=_HEADINGS)


def appendix(study: Study) -> list[Table]:
    fits = study.table.dropna(axis=1, how="all")
    if not fits["error"].str.len().any():
        fits = fits.drop(columns="error")
    cut = f"The first {_MOST_FITS:,} of {len(fits):,}." if len(fits) > _MOST_FITS else ""
    settings = [(name, str(value)) for name, value in study.facts.get("settings", {}).items()]
    return [
        Table("Settings", pd.DataFrame(settings, columns=["setting", "value"]), folded=True),
        Table("Every fit", worded(fits.head(_MOST_FITS)), cut, folded=True),
    ]
