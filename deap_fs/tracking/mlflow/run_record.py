"""All that is logged about one search, kept until the store has it."""

import platform
import traceback
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

from deap_fs import __version__
from deap_fs.evolution.generation import Generation
from deap_fs.tracking.mlflow.destination import Destination
from deap_fs.tracking.mlflow.entries import Artifact, End, File, Metrics, Params, Plot, Start, Value
from deap_fs.tracking.mlflow.formats import as_csv, as_json, short_text
from deap_fs.tracking.mlflow.outbox import Outbox
from deap_fs.tracking.search_log import SearchLog, best_of

PARAMETERS, BEST, HISTORY = "parameters.json", "best.json", "history.csv"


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
        self._wants_plot = plot
        self._resumable = resumable
        #: Every value and the plot, sent or not, for the local backup.
        self.entries: list[Value | Plot] = []
        #: How many entries and files there have been.
        self.length = 0
        self.last: Generation | None = None
        self._history: list[dict[str, float]] = []
        self._parameters: dict[str, Any] = {}
        self._files: dict[str, bytes] = {}
        self.added_metrics: dict[str, float] = {}
        self.add_params({**settings, **_versions()})

    def goes_on_with(self, generation: Generation) -> bool:
        """Whether `generation` is of this run's search."""
        last = self.last
        return self.status is None and last is not None and generation.course.identity is last.course.identity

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

    def add_metrics(self, metrics: Mapping[str, float]) -> None:
        values = {str(name): float(value) for name, value in metrics.items()}
        self.added_metrics |= values
        self._append(Metrics(values, int(self._history[-1]["generation"]) if self._history else 0))

    def add_params(self, params: Mapping[str, Any]) -> None:
        values = {str(name): value for name, value in params.items()}
        for name in values.keys() & self._parameters.keys():
            if as_json(values.pop(name)) != as_json(self._parameters[name]):
                raise ValueError(f"The run has the parameter {name!r} already, and MLflow cannot change one.")
        self._parameters |= values
        self._append(Params({name: short_text(value, PARAMETERS) for name, value in values.items()}))
        self._append(File(PARAMETERS, as_json(self._parameters)))

    def add_file(self, name: str, content: bytes) -> None:
        self._files[name] = content
        self._append(File(name, content))

    def end(self, reason: str | None, error: BaseException | None) -> None:
        """End the run. An error after its search, while the caller adds to it, ends it once more."""
        tags = {"deap_fs.stop_reason": reason} if reason else {}
        if error is None:
            status = "FINISHED"
        else:
            status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
            tags["deap_fs.error"] = "".join(traceback.format_exception_only(error)).strip()
        try:
            for name, content in self._outcome().items():
                self.add_file(name, content)
            if self.last and self._wants_plot:
                self._append(Plot(self.start.name, self._history, _front_of(self.last)))
        finally:  # the run ends even if the user's `describe` raises
            self._append(End(status, tags))
            self.status = status
            self.last = None  # it holds the problem's data

    def files(self) -> dict[str, bytes]:
        """The artifacts as they stand, by file name."""
        return {PARAMETERS: as_json(self._parameters)} | self._outcome() | self._files

    def _append(self, entry: Value | Artifact) -> None:
        if not isinstance(entry, File):
            self.entries.append(entry)
        self.put(entry)
        self.length += 1

    def _outcome(self) -> dict[str, bytes]:
        if self.last is None:
            return {}
        return {BEST: as_json(best_of(self.last)), HISTORY: as_csv(self._history)}


def _front_of(generation: Generation) -> dict[str, list[float]] | None:
    if generation.front is None or not (generation.search and generation.search.problem.trades_size):
        return None
    scores, sizes = generation.front.T
    return {"size": sizes.tolist(), "search_score": scores.tolist()}


@cache
def _versions() -> dict[str, str]:
    libraries = "deap", "mlflow", "numba", "numpy", "scikit-learn"
    versions = {"deap_fs": __version__, "python": platform.python_version()}
    versions |= {library: version(library) for library in libraries}
    return {f"version.{name}": number for name, number in versions.items()}
