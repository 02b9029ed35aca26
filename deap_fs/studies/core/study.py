"""What every study gives: typed tables and plain facts, from which all else is derived."""

import json
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from deap_fs.studies.core.packing import packed, unpacked
from deap_fs.studies.core.presenting import Presentable
from deap_fs.studies.core.verdicts import baseline_lines, sample_lines, verdict_lines
from deap_fs.validation.metrics import METRICS

if TYPE_CHECKING:
    from deap_fs.plots.page import Page

FORMAT = 3
STORED = "study.json"
S = TypeVar("S", bound="Study")


@dataclass(eq=False, repr=False)
class Study(Presentable):
    """The base of the results of studies.

    Attributes
    ----------
    table : DataFrame
        A row for each job.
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
    #: The attributes that hold further tables, with a row for each row of the data. Each may be None.
    _long_tables: ClassVar[tuple[str, ...]] = ()

    @property
    def scoring(self) -> str:
        """The name of the metric. Higher scores are better."""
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
        """The scores of chance and of the baselines, under the names that they have in MLflow and in JSON."""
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
        """The tables and facts as JSON text. It is the file "study.json" of its MLflow run."""
        return json.dumps(as_plain(self))

    def _trouble(self, jobs: str = "fits") -> list[str]:
        failed = self.table[self.table["status"] == "failed"]
        lines = []
        if not failed.empty:
            first = failed["error"].iloc[0]
            lines.append(f"{len(failed)} of {len(self.table)} {jobs} failed. The first: {first}")
        if {"failures", "evaluations"} <= set(self.table):
            failures, evaluations = self.table[["failures", "evaluations"]].sum().astype(int)
            lines.append(f"In the {jobs}, {failures} of {evaluations} candidates failed and ranked last.")
        return lines

    def _model_lines(self) -> list[str]:
        model = self.facts.get("model")
        if not model:  # a study of format 1 does not say
            return []
        return [f"The model is {model}."]

    def _shown_page(self) -> "Page":
        page = super()._shown_page()
        caution = self.facts.get("caution")
        if not caution:
            return page
        return replace(page, findings=[f"Caution: {caution}", *page.findings])


def as_text(table: pd.DataFrame, index: bool = True) -> str:
    """A table as a summary shows it."""
    return str(table.to_string(index=index, float_format="{:.4g}".format, na_rep=""))


def as_plain(study: Study) -> dict[str, Any]:
    tables = {"table": _typed(study.table), "curves": _typed(study.curves)}
    for name in study._long_tables:
        if (table := getattr(study, name)) is not None:
            tables[name] = {heading: _packed_column(column) for heading, column in table.items()}
    return {"format": FORMAT, "kind": study.kind, "facts": study.facts} | tables


def _typed(table: pd.DataFrame) -> dict[str, Any]:
    # Not `DataFrame.to_json`, which rounds floats.
    return {name: {"type": str(column.dtype), "values": column.tolist()} for name, column in table.items()}


def _packed_column(column: pd.Series) -> dict[str, Any]:
    """Any column but one of numbers is stored as the positions of its values among its `labels`."""
    if column.dtype.kind in "if":
        return {"type": str(column.dtype), "packed": packed(column.to_numpy())}
    positions, labels = column.factorize()
    return {"type": str(column.dtype), "packed": packed(positions), "labels": labels.tolist()}


def from_json(text: str | bytes, kinds: Sequence[type[Study]]) -> Study:
    stored = json.loads(text)
    if stored["format"] > FORMAT:
        raise ValueError(f"The study has format {stored['format']}, and needs a later deap_fs.")
    if stored["format"] == 1 and stored["kind"] == "assess":
        stored["facts"]["appraisal"] = _appraisal_of_format_1(stored["facts"])
    by_name = {kind.kind: kind for kind in kinds}
    return from_plain(stored, by_name[stored["kind"]])


def from_plain(stored: dict[str, Any], kind: type[S]) -> S:
    long_tables: dict[str, Any] = {name: _table(stored[name]) for name in kind._long_tables if name in stored}
    return kind(_table(stored["table"]), _table(stored["curves"]), stored["facts"], **long_tables)


def _table(typed: dict[str, Any]) -> pd.DataFrame:
    columns = {name: pd.Series(_values(column), dtype=column["type"]) for name, column in typed.items()}
    return pd.DataFrame(columns)


def _values(column: dict[str, Any]) -> Any:
    if "packed" not in column:
        return column["values"]
    values = unpacked(column["packed"])
    if "labels" in column:
        return np.array(column["labels"], dtype=object)[values]
    return values


def _appraisal_of_format_1(facts: dict[str, Any]) -> dict[str, Any]:
    """It had a margin for an interval, and neither chance nor verdicts."""
    score = facts["held_out_score"]
    name = facts["scoring"]
    ceiling = np.inf
    if name.startswith("neg_"):
        ceiling = 0.0
    elif name in METRICS:
        ceiling = 1.0
    interval = [score - facts["margin"], float(np.minimum(score + facts["margin"], ceiling))]
    return {
        "interval": interval,
        "baselines": facts["baselines"],
        "baseline_errors": facts["baseline_errors"],
    }
