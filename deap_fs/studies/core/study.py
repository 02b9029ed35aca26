"""What every study gives: typed tables and plain facts, from which all else is derived."""

import json
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.studies.core.presenting import Presentable
from deap_fs.studies.core.verdicts import baseline_lines, sample_lines, verdict_lines
from deap_fs.validation.metrics import METRICS

FORMAT = 2
STORED = "study.json"
CURVES = ("evaluations", "elapsed_seconds", "fitness_best_so_far", "search_score", "diversity")


@dataclass(eq=False)
class Study(Presentable):
    """
    Attributes
    ----------
    table : DataFrame
        A row for each fit.
    curves : DataFrame
        A row for each generation of each search; `fit` is the row of `table`.
    facts : dict
        The settings, and what does not fit a table.
    run_id : str or None
        Its parent run in MLflow.
    """

    table: pd.DataFrame = field(repr=False)
    curves: pd.DataFrame = field(repr=False)
    facts: dict[str, Any] = field(repr=False)
    run_id: str | None = None

    @property
    def scoring(self) -> str:
        return str(self.facts["scoring"])

    @property
    def appraisal(self) -> dict[str, Any]:
        """The facts that set the main score against chance and the baselines."""
        return dict(self.facts.get("appraisal", {}))

    @property
    def validation(self) -> str | None:
        """How the rows were split: "shuffled", "grouped" or "ordered"."""
        return self.appraisal.get("validation")

    @property
    def chance_score(self) -> float:
        """The best score on the same folds that needs no knowledge of the features."""
        return float(self.appraisal.get("chance_score", np.nan))

    @property
    def baselines(self) -> dict[str, float]:
        """The held-out scores of the baselines, on the same folds."""
        return dict(self.appraisal.get("baselines", {}))

    def baseline_scores(self) -> dict[str, float]:
        """Those and chance, under the names that they have in MLflow and in JSON."""
        scores = {"chance": self.chance_score} | self.baselines
        return {f"{name}_score": score for name, score in scores.items()}

    def _beside(self, subject: str) -> list[str]:
        """The lines that go with the main score, which is that of `subject`."""
        facts = self.appraisal
        return baseline_lines(facts) + verdict_lines(facts, subject) + sample_lines(facts)

    @abstractmethod
    def headline(self) -> dict[str, float]:
        """The figures that its MLflow run shows."""

    def artifacts(self) -> dict[str, bytes]:
        """The files of its MLflow run."""
        texts = {STORED: self.to_json().encode(), "summary.txt": self.summary().encode()}
        try:
            return texts | self._presentation()
        except Exception as error:  # hours of fits must not be lost to a picture
            warnings.warn(f"The study's pictures could not be drawn: {error!r}", stacklevel=2)
            return texts

    def to_json(self) -> str:
        tables = {name: _typed(getattr(self, name)) for name in ("table", "curves")}
        return json.dumps({"format": FORMAT, "kind": self.kind, "facts": self.facts} | tables)

    def _trouble(self) -> list[str]:
        failed = self.table[self.table["status"] == "failed"]
        return (
            [f"{len(failed)} of {len(self.table)} fits failed. The first: {failed['error'].iloc[0]}"]
            if len(failed)
            else []
        )


def _typed(table: pd.DataFrame) -> dict[str, Any]:
    # Not `DataFrame.to_json`, which rounds floats.
    return {name: {"type": str(column.dtype), "values": column.tolist()} for name, column in table.items()}


def from_json(text: str | bytes, kinds: Sequence[type[Study]]) -> Study:
    stored = json.loads(text)
    if stored["format"] > FORMAT:
        raise ValueError(f"The study has format {stored['format']}, and needs a later deap_fs.")
    if stored["format"] == 1 and stored["kind"] == "assess":
        stored["facts"]["appraisal"] = _appraisal_of_format_1(stored["facts"])
    table, curves = (
        pd.DataFrame(
            {name: pd.Series(column["values"], dtype=column["type"]) for name, column in stored[part].items()}
        )
        for part in ("table", "curves")
    )
    return {kind.kind: kind for kind in kinds}[stored["kind"]](table, curves, stored["facts"])


def _appraisal_of_format_1(facts: dict[str, Any]) -> dict[str, Any]:
    """It had a margin for an interval, and neither chance nor verdicts."""
    score = facts["held_out_score"]
    name = facts["scoring"]
    ceiling = 0.0 if name.startswith("neg_") else 1.0 if name in METRICS else np.inf
    interval = [score - facts["margin"], float(np.minimum(score + facts["margin"], ceiling))]
    return {
        "interval": interval,
        "baselines": facts["baselines"],
        "baseline_errors": facts["baseline_errors"],
    }


def tabulate(
    fits: Sequence[FitJob], results: Sequence[FitResult], scores: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table and the curves. If no fit finished, raise with the first one's cause."""
    if not any(result.status == "finished" for result in results):
        raise ValueError(f"All {len(results)} fits failed. The first: {results[0].error}")
    table = pd.DataFrame([fit.labels for fit in fits]).assign(**scores)
    lasts = [[transcript.records[-1] for transcript in result.transcripts] for result in results]
    table["search_score"] = [result.search_score for result in results]
    table["search_fitness"] = [_mean([last["fitness_best_so_far"] for last in each]) for each in lasts]
    table["size"] = [_mean(list(map(len, result.subsets))) for result in results]
    table["evaluations"] = [sum(int(last["evaluations"]) for last in each) for each in lasts]
    table["seed"] = [fit.seed for fit in fits]
    for name in ("seconds", "status", "error"):
        table[name] = [getattr(result, name) for result in results]
    curves = [
        (fit, search, *(record.get(name, np.nan) for name in CURVES))
        for fit, result in enumerate(results)
        for search, transcript in enumerate(result.transcripts)
        for record in transcript.records
    ]
    return table, pd.DataFrame(curves, columns=["fit", "search", *CURVES])


def _mean(values: list[float]) -> float:
    return float(np.mean(values)) if values else np.nan
