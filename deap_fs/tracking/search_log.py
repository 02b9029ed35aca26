"""A finished search as plain values, which a worker can return and a journal can hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from deap_fs.evolution.generation import Generation


@dataclass
class SearchLog:
    parameters: dict[str, Any]
    records: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Any] = field(default_factory=dict)
    stop_reason: str | None = None


class SearchLogger:
    """An observer that keeps a transcript of each search that it is shown."""

    def __init__(self) -> None:
        self.transcripts: list[SearchLog] = []
        self._last: Generation | None = None

    def __call__(self, generation: Generation) -> None:
        if self._last is None:
            self.transcripts.append(SearchLog(settings_of(generation)))
        self.transcripts[-1].records.append(generation.statistics)
        self._last = generation

    def finish(self, reason: str | None, error: BaseException | None) -> None:
        if self._last:
            self.transcripts[-1].best, self.transcripts[-1].stop_reason = best_of(self._last), reason
        self._last = None


def settings_of(generation: Generation) -> dict[str, Any]:
    # A loop other than ours has rates and a population size of its own, which we cannot see.
    loop = {"loop": generation.course.loop}
    if search := generation.search:
        return search.parameters | loop
    return loop | {"genes": generation.space.size}


def name_of_search(settings: Mapping[str, Any]) -> str:
    if "strategy" in settings and "seed" in settings:
        return f"{settings['strategy']} seed {settings['seed']}"
    return "search"


def name_of_fit(labels: Mapping[str, Any]) -> str:
    return " ".join(f"{label}={value}" for label, value in labels.items())


def best_of(generation: Generation) -> dict[str, Any]:
    search = generation.search
    return search.problem.describe(generation.best) if search else {"genome": (generation.best * 1).tolist()}
