"""All that is logged about one search, kept until the store has it."""

import math
import traceback
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from deap_fs._utils.versions import library_versions
from deap_fs.evolution.generation import Generation
from deap_fs.tracking.fit_log import FitLog
from deap_fs.tracking.mlflow.destination import Destination
from deap_fs.tracking.mlflow.entries import (
    FIT_STATUS,
    Artifact,
    Dataset,
    End,
    File,
    Metrics,
    Model,
    Name,
    Params,
    Plot,
    Start,
    Value,
)
from deap_fs.tracking.mlflow.formats import as_columns, as_compact_json, as_csv, as_json, short_text
from deap_fs.tracking.mlflow.outbox import Outbox
from deap_fs.tracking.recipe import RECIPE
from deap_fs.tracking.search_log import SearchLog, best_of

PARAMETERS = "parameters.json"
BEST = "best.json"
HISTORY = "history.csv"
FRONT = "front.csv"
_STATUS_OF_FIT = {"finished": "FINISHED", "failed": "FAILED", "pruned": "KILLED"}


class RunRecord(Outbox):
    """One run, as the search's thread adds to it."""

    def __init__(
        self,
        destination: Destination,
        start: Start,
        settings: Mapping[str, Any],
        parent: "RunRecord | None",
        *,
        plot: bool,
        resumable: bool,
    ) -> None:
        super().__init__(destination, start, parent, may_exist=resumable)
        self.name = start.name
        #: Adds what is known only when the search ends.
        self.before_end: Callable[[], None] | None = None
        self._wants_plot = plot
        self._resumable = resumable
        #: Every value and the plot, sent or not, for the local backup.
        self.entries: list[Value | Plot] = []
        #: How many entries and files there have been.
        self.length = 0
        self.last: Generation | None = None
        self._history: list[dict[str, float]] = []
        self.parameters: dict[str, Any] = {}
        self._files: dict[str, bytes] = {}
        self.added_models: list[Model] = []
        self.added_metrics: dict[str, float] = {}
        self._inputs: set[tuple[str, str]] = set()
        #: How to run the search again, if that is known.
        self.recipe: dict[str, Any] | None = None
        #: Whether nothing more can be added to it.
        self.is_complete = False
        versions = {f"version.{name}": number for name, number in library_versions().items()}
        self.add_params({**settings, **versions})

    def rename(self, name: str) -> None:
        if name != self.name:
            self.name = name
            self._append(Name(name))

    def reopen(self) -> None:
        """Let a run that has ended go on, since its search has turned out to take turns with others."""
        self.status = None
        for name in (BEST, HISTORY, FRONT, RECIPE):
            self._files.pop(name, None)
        self._append(End("RUNNING", {}))

    def add_generation(self, generation: Generation, statistics: dict[str, float]) -> None:
        self.last = generation
        if self._history and self._history[-1]["generation"] == generation.index:
            self._history.pop()  # the generation was interrupted by the budget, and has now gone on
        values = dict(statistics)
        if generation.is_partial and self._resumable and self._history:
            # MLflow cannot replace a value. What has not moved yet is logged when the search is resumed.
            before = self._history[-1]
            values = {name: value for name, value in values.items() if value != before.get(name)}
        self._history.append(dict(statistics))
        self._append(Metrics(values, generation.index))

    def add_history(self, records: Iterable[dict[str, float]]) -> None:
        for statistics in map(dict, records):
            self._history.append(statistics)
            self._append(Metrics(statistics, int(statistics["generation"])))

    def add_transcript(self, transcript: SearchLog) -> None:
        self.add_history(transcript.records)
        self.add_file(BEST, as_json(transcript.best))
        self.add_file(HISTORY, as_csv(transcript.records))

    def complete_fit(self, fit: FitLog, transcript: SearchLog | None) -> None:
        """Add all of a study's child, and end it. A fit that failed early has no transcript."""
        tags = {FIT_STATUS: fit.status}
        if transcript:
            self.add_transcript(transcript)
            reason = transcript.stop_reason
            if reason:
                tags["deap_fs.stop_reason"] = reason
            if transcript.recipe:
                self.add_file(RECIPE, _recipe_file(transcript.recipe | dict(fit.facts.recipe), reason))
        if fit.status == "failed":
            tags["deap_fs.error"] = fit.cause
        if fit.status == "pruned":
            tags["deap_fs.stop_reason"] = fit.cause
        self.add_metrics({name: score for name, score in fit.facts.scores.items() if not math.isnan(score)})
        self._append(End(_STATUS_OF_FIT[fit.status], tags))
        self.status = _STATUS_OF_FIT[fit.status]
        self.is_complete = True

    def release(self) -> None:
        """A study may have thousands of children. One that needs no backup is not kept in memory."""
        if self.is_complete and self.trouble is None:
            self.entries = []
            self._history = []
            self._files = {}

    def add_input(self, dataset: Dataset) -> None:
        if (dataset.name, dataset.digest) not in self._inputs:
            self._inputs.add((dataset.name, dataset.digest))
            self._append(dataset)

    def add_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        """By default at the step of the last generation."""
        values = {str(name): float(value) for name, value in metrics.items()}
        if step is None and self._history:
            step = int(self._history[-1]["generation"])
        self.added_metrics |= values
        self._append(Metrics(values, step or 0))

    def add_missing_params(self, params: Mapping[str, Any]) -> None:
        missing = {name: value for name, value in params.items() if name not in self.parameters}
        if missing:
            self.add_params(missing)

    def add_params(self, params: Mapping[str, Any]) -> None:
        values = {str(name): value for name, value in params.items()}
        for name in values.keys() & self.parameters.keys():
            if as_json(values.pop(name)) != as_json(self.parameters[name]):
                raise ValueError(f"The run has the parameter {name!r} already, and MLflow cannot change one.")
        self.parameters |= values
        self._append(Params({name: short_text(value, PARAMETERS) for name, value in values.items()}))
        self._append(File(PARAMETERS, as_json(self.parameters)))

    def add_file(self, name: str, content: bytes) -> None:
        self._files[name] = content
        self._append(File(name, content))

    def add_model(self, model: Model) -> None:
        self.added_models.append(model)
        self._append(model)

    def end(self, reason: str | None, error: BaseException | None) -> None:
        """End the run. An error after its search, while the caller adds to it, ends it once more."""
        status = _status_after(error)
        tags = {}
        if reason:
            tags["deap_fs.stop_reason"] = reason
        if error is not None:
            tags["deap_fs.error"] = "".join(traceback.format_exception_only(error)).strip()
        try:
            if self.before_end:
                self.before_end()
            for name, content in self._outcome(reason).items():
                self.add_file(name, content)
            if self.last and self._wants_plot:
                self._append(Plot(self.name, list(self._history), as_columns(_front_of(self.last))))
        finally:  # the run ends even if the user's `describe` raises
            self._append(End(status, tags))
            self.status = status
            # These hold the problem's data.
            self.last = None
            self.before_end = None

    def files(self) -> dict[str, bytes]:
        """The artifacts as they stand, by file name."""
        return {PARAMETERS: as_json(self.parameters)} | self._outcome() | self._files

    def _append(self, entry: Value | Artifact | Model) -> None:
        if not isinstance(entry, File | Model):
            self.entries.append(entry)
        self.put(entry)
        self.length += 1

    def _outcome(self, reason: str | None = None) -> dict[str, bytes]:
        if self.last is None:
            return {}
        files = {BEST: as_json(best_of(self.last)), HISTORY: as_csv(self._history)}
        if self.recipe:
            files[RECIPE] = _recipe_file(self.recipe, reason)
        if front := _front_of(self.last):
            files[FRONT] = as_csv(front)
        return files


def _recipe_file(recipe: dict[str, Any], reason: str | None) -> bytes:
    return as_compact_json(recipe | {"stop_reason": reason})


def _status_after(error: BaseException | None) -> str:
    if error is None:
        return "FINISHED"
    if isinstance(error, KeyboardInterrupt):
        return "KILLED"
    return "FAILED"


def _front_of(generation: Generation) -> list[dict[str, float]]:
    """A row for each point of the front, under the names of `Result.front.table`."""
    if generation.front is None:
        return []
    points = generation.front.tolist()
    if generation.search and generation.search.problem.trades_size:
        return [{"size": size, "search_score": score} for score, size in points]
    return [{f"objective_{number}": value for number, value in enumerate(point, 1)} for point in points]
