"""What was chosen, and how often: single features, or the bands of a spectrum."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._utils.spectral_axis import ranges_of
from deap_fs._utils.text import counted, in_words
from deap_fs.plots.page import Table

_MOST_LISTED = 500
_MOST_NAMED = 30
_MOST_WITH_FREQUENCY = 10
_LONGEST_LINE = 600
#: Without a final model, a feature counts as chosen if this fraction of the folds' subsets hold it.
_USUALLY = 0.5


@dataclass(frozen=True)
class Chosen:
    """The answer of an assessment. It is empty for a model that uses all the features."""

    lines: list[str]
    tables: list[Table]

    @classmethod
    def of(cls, facts: dict[str, Any], frequencies: pd.Series) -> "Chosen":
        lines = [_shortened(line) for line in facts.get("answer", [])]
        if not frequencies.any():
            return cls(lines, [])
        ranked = _most_often_first(frequencies[frequencies > 0])
        selected = facts.get("selected")
        names = selected or list(ranked.index[ranked >= _USUALLY]) or list(ranked.index[:_MOST_NAMED])
        noun = "band"
        shares = _bands(names, frequencies, facts.get("spectrum"))
        if shares is None:
            noun = "feature"
            shares = _most_often_first(frequencies[~frequencies.index.duplicated()].reindex(names))

        leaders = _most_often_first(shares.dropna())
        often = in_words((f"{name} ({share:.0%})" for name, share in leaders.items()), _MOST_WITH_FREQUENCY)
        if not selected:
            lines.insert(0, f"The {noun}s that the outer folds chose most often: {often}")
            title = f"The {noun}s chosen most often"
            note = "Each outer fold made its own choice."
        else:
            lines = lines or [_answer(selected, len(frequencies))]
            if often:
                lines.insert(1, f"How often the outer folds chose them: {often}")
            title = f"The chosen {noun}s"
            note = "These were chosen on all the rows."
            if shares.eq(0).any():
                note += f" A {noun} that no fold chose is weak, or stands in for a similar one."
        note += f" The frequency is the fraction of the outer folds' subsets that hold the {noun}"
        note += ", averaged over its points." if noun == "band" else "."
        everything = f"{len(ranked):,} of {len(frequencies):,} features were chosen at least once."
        tables = [
            _table(title, shares, noun, note),
            _table("Features chosen in the outer folds", ranked, "feature", everything, folded=True),
        ]
        return cls(lines, tables)


def _most_often_first(frequencies: pd.Series) -> pd.Series:
    return frequencies.sort_values(ascending=False, kind="stable")


def _answer(selected: list[str], total: int) -> str:
    names = ", ".join(selected[:_MOST_NAMED])
    if len(selected) > _MOST_NAMED:
        names += f", and {len(selected) - _MOST_NAMED:,} more"
    return f"Selected {len(selected):,} of {counted(total, 'feature')}: {names}"


def _shortened(line: str) -> str:
    """A command's own line may name thousands of features, which the table has too."""
    if len(line) <= _LONGEST_LINE:
        return line
    start = line[:_LONGEST_LINE].rsplit(", ", 1)[0]
    return f"{start}, and more"


def _bands(names: list[str], frequencies: pd.Series, spectrum: dict[str, Any] | None) -> pd.Series | None:
    """The mean frequency of each run of these points of a spectrum, if most of them lie in runs."""
    if not spectrum or len(spectrum["axis"]) != len(frequencies):
        return None
    axis = np.array(spectrum["axis"])
    ranges = ranges_of(frequencies.index.isin(names), axis)
    if not 0 < 2 * len(ranges) <= len(names):
        return None
    bands = {}
    for low, high in ranges:
        ends = " to ".join(dict.fromkeys(f"{end:.10g}" for end in (low, high)))
        bands[f"{ends} {spectrum['unit']}".strip()] = frequencies[(axis >= low) & (axis <= high)].mean()
    return pd.Series(bands)


def _table(title: str, frequencies: pd.Series, noun: str, note: str, folded: bool = False) -> Table:
    if len(frequencies) > _MOST_LISTED:
        note += f" The first {_MOST_LISTED} of {len(frequencies):,} are listed."
    percentages = (100 * frequencies.head(_MOST_LISTED)).round()
    frame = percentages.rename("frequency (%)").rename_axis(noun).reset_index()
    return Table(title, frame, note, folded)
