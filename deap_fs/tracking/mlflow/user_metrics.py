"""The user's own statistics and metrics of each generation."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from deap.tools import MultiStatistics, Statistics

from deap_fs.evolution.generation import Generation

MetricFunctions: TypeAlias = (
    Callable[[Generation], Mapping[str, float]] | Mapping[str, Callable[[Generation], float]]
)


class UserMetrics:
    def __init__(self, stats: Statistics | MultiStatistics | None, metrics: MetricFunctions | None) -> None:
        if stats is not None and not hasattr(stats, "compile"):
            raise TypeError(f"stats must be DEAP's Statistics or MultiStatistics, not {stats!r}.")
        functions: list[object] = [metrics]
        if isinstance(metrics, Mapping):
            functions = list(metrics.values())
        if metrics is not None and not all(map(callable, functions)):
            raise TypeError(
                f"metrics must be a function of a generation, or such functions by name, not {metrics!r}."
            )
        self._stats = stats
        self._metrics = metrics

    @property
    def fields(self) -> list[str]:
        """Their columns in a logbook, as far as those are known before the first generation."""
        fields = list(getattr(self._stats, "fields", []))
        if isinstance(self._metrics, Mapping):
            fields += self._metrics
        return fields

    def of(self, generation: Generation, individuals: Sequence[Any] | None = None) -> dict[str, Any]:
        """Their values, as the user's functions return them. DEAP's loops have `individuals` of their own."""
        values: dict[str, Any] = {}
        if self._stats is not None:
            if individuals is None:
                individuals = generation.individuals()
            values |= self._stats.compile(individuals)
        if isinstance(self._metrics, Mapping):
            values |= {name: function(generation) for name, function in self._metrics.items()}
        elif self._metrics is not None:
            values |= self._metrics(generation)
        return values


def with_user_values(ours: dict[str, float], theirs: Mapping[str, Any]) -> dict[str, float]:
    """Both as metrics. A name of theirs that we use too goes behind `user/`."""
    metrics = dict(ours)
    for name, value in theirs.items():
        if name in ours:
            name = f"user/{name}"
        metrics |= _as_metrics(str(name), value)
    return metrics


def _as_metrics(name: str, value: Any) -> dict[str, float]:
    """A metric for each number in a chapter or a vector. MLflow has no place for anything but numbers."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Real):
        return {name: float(value)}
    if isinstance(value, list | tuple):
        if len(value) == 1:  # DEAP's fitness is a tuple even if it has one value
            return _as_metrics(name, value[0])
        value = dict(enumerate(value))
    metrics: dict[str, float] = {}
    if isinstance(value, Mapping):
        for key, part in value.items():
            metrics |= _as_metrics(f"{name}/{key}", part)
    return metrics
