"""Checkpoints: a NumPy archive of the state's matrices, and a JSON header. They hold no pickle."""

import json
import math
import os
import random
import uuid
from dataclasses import dataclass, fields
from pathlib import Path
from time import perf_counter
from typing import Any
from zipfile import BadZipFile

import numpy as np

from deap_fs import checks
from deap_fs.arrays import Array
from deap_fs.evolution.adoption import Change, adopt, changes_between, operators_of
from deap_fs.evolution.generation import Generation
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.state import Snapshot, State, Tally
from deap_fs.evolution.toolbox import runs_foreign_code
from deap_fs.evolution.verification import PROBES, fitness_mismatch, sample_of
from deap_fs.files import replacing
from deap_fs.tracking.defaults import (
    DEFAULTS_OF_FORMAT_1,
    Defaults,
    defaults_behind,
    is_changed_default,
    refuse_changes,
)

FORMAT = 2
_SECONDS_BETWEEN_WRITES = 1.0

Records = list[dict[str, float]]


@dataclass(frozen=True)
class CheckpointPath:
    """A `checkpoint` of a search, an estimator or a study, with a tolerance of your own.

    Before stored work is resumed, some of it is evaluated again. With a plain path, the results may differ
    by rounding, and by the noise that repeated evaluations show.

    Parameters
    ----------
    path : path
    tolerance : float, optional
        How far a fitness, or a prediction in a study, may lie from the stored one. With `math.inf`,
        nothing is evaluated again.

    Examples
    --------
    >>> checkpoint = CheckpointPath("search.npz", tolerance=0.05)
    """

    path: str | os.PathLike[str]
    tolerance: float | None = None

    def __post_init__(self) -> None:
        if self.tolerance not in (None, math.inf):
            checks.number("tolerance, unless it is math.inf,", self.tolerance)

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def tolerance_of(checkpoint: str | os.PathLike[str]) -> float | None:
    return checkpoint.tolerance if isinstance(checkpoint, CheckpointPath) else None


@dataclass(frozen=True)
class _Moment:
    snapshot: Snapshot
    generations: int
    #: The state of Python's `random`, from which DEAP's own operators draw.
    python_rng: Any


class Checkpoint:
    """An observer that keeps a search in a file: at most once a second, and at its end, however it ends."""

    def __init__(self, path: str | os.PathLike[str], search: Search, records: Records) -> None:
        self._path, self._search, self._records = Path(path), search, records
        self._tolerance = tolerance_of(path)
        self._probes: Population | None = None
        self._adopted: list[Change] = []
        self._defaults: Defaults | None = None
        self._foreign = runs_foreign_code(search.toolbox)
        self._unwritten: _Moment | None = None
        self._due = 0.0
        search.key = uuid.uuid4().hex

    def __call__(self, generation: Generation) -> None:
        assert generation.snapshot is not None
        if generation.snapshot.state.updates != generation.snapshot.state.generations:
            raise ValueError("A checkpoint cannot hold the state of a replaced `update`.")
        if self._probes is None:
            self._probes = sample_of(Population(generation.population, generation.population_fitness), PROBES)
        self._unwritten = _Moment(
            generation.snapshot, len(self._records), random.getstate() if self._foreign else None
        )
        if perf_counter() >= self._due:
            self.finish(None, None)

    def finish(self, reason: str | None, error: BaseException | None) -> None:
        if moment := self._unwritten:
            counters, arrays = _flatten(moment.snapshot)
            assert self._probes is not None
            arrays |= {"probes/genomes": self._probes.genomes, "probes/fitness": self._probes.fitness}
            arrays |= {f"problem/{name}": values for name, values in self._search.problem.arrays().items()}
            settings = self._search.parameters
            header = {
                "format": FORMAT,
                "key": self._search.key,
                "settings": settings,
                "unset": sorted(self._search.unset),
                "defaults": self._defaults or defaults_behind(settings),
                "operators": _operator_settings(self._search),
                "adopted": self._adopted,
                "python_rng": moment.python_rng,
            }
            text = json.dumps(header | counters | {"records": self._records[: moment.generations]})
            with replacing(self._path) as file:
                np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)  # type: ignore[arg-type]
            self._unwritten, self._due = None, perf_counter() + _SECONDS_BETWEEN_WRITES

    def resume(self) -> None:
        """Bring the search and its records to where the file has them, if there is a file."""
        if not self._path.exists():
            return
        search = self._search
        header, arrays = _read(self._path)
        snapshot = _unflatten(header, arrays)
        if probes := _under("probes", arrays):
            self._probes = Population(**probes)  # type: ignore[arg-type]
        self._adopt_settings(header, _under("problem", arrays))
        if reason := fitness_mismatch(search, self._evaluated(snapshot), header["records"], self._tolerance):
            raise other_objective(self._path, reason)

        search.seed = header["settings"]["seed"]
        search.key = header["key"]
        search.state = snapshot.thaw(search.rng)
        self._records[:] = header["records"]
        if python_rng := header["python_rng"]:
            random.setstate((python_rng[0], tuple(python_rng[1]), python_rng[2]))

    def _adopt_settings(self, header: dict[str, Any], problem_arrays: dict[str, Array]) -> None:
        """Go back to the stored value of all that the user left open, and refuse any other difference."""
        search = self._search
        stored = dict(header["settings"])
        if not search.is_seeded:
            del stored["seed"]
        changes = changes_between(stored, search.parameters)
        earlier = header.get("defaults", DEFAULTS_OF_FORMAT_1)
        # Format 1 does not say which of the strategy's settings were given.
        left_open = search.unset.intersection(header.get("unset", search.unset)) | search.problem.decisions
        left_open |= {each.name for each in changes if is_changed_default(each, stored, earlier)}
        if problem_arrays or "cv" in left_open:
            left_open.add("folds_fingerprint")
        if any(each.name == "strategy.population_size" for each in changes):
            left_open.add("strategy.initial")  # an estimator makes these to suit the population's size
        refuse_changes(self._path, [each for each in changes if each.name not in left_open])

        adopt(search, changes, problem_arrays)
        for alias, operator in operators_of(search).items():
            then = header.get("operators", {}).get(alias, {})
            operator.settings = {name: then.get(name, value) for name, value in operator.settings.items()}
        remaining = changes_between(stored, search.parameters)
        # A kernel that no longer takes the problem leaves it to scikit-learn, whose scores it reproduced.
        refuse_changes(self._path, [each for each in remaining if each.name != "backend"])
        self._adopted = changes
        if changes:
            self._defaults = earlier

    def _evaluated(self, snapshot: Snapshot) -> Population:
        """The best genome, and some of the first and of the last."""
        state = snapshot.state
        assert state.tally.best is not None
        sample = Population(state.tally.best[None], np.array([state.tally.fitness]))
        for population in (self._probes, state.population, state.pending):
            if population:
                sample = sample + sample_of(population, PROBES)
        return sample


def adopted_by(path: Path) -> list[Change]:
    """The defaults that had changed when the search in `path` was last resumed."""
    return [Change(*change) for change in _read(path)[0].get("adopted", [])]


def settings_in(path: Path) -> dict[str, Any]:
    return dict(_read(path)[0]["settings"])


def other_objective(path: Path, reason: str) -> ValueError:
    return ValueError(
        f"The checkpoint {path} is of another objective: {reason}. Use a new checkpoint. If only noise is "
        "the cause, pass checkpoint=deap_fs.CheckpointPath(path, tolerance=...)."
    )


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file))
        header = json.loads(arrays.pop("header").tobytes())
        version = header["format"]
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise ValueError(f"{path} is cut short, damaged or no checkpoint ({error}).") from error
    if version > FORMAT:
        raise ValueError(f"The checkpoint {path} has format {version}, and needs a later deap_fs.")
    return header, arrays


def _operator_settings(search: Search) -> dict[str, dict[str, Any]]:
    """Some of these, such as the spread of a crossover, are no setting of the strategy."""
    return {
        alias: {name: value for name, value in operator.settings.items() if type(value) in (int, float, str)}
        for alias, operator in operators_of(search).items()
    }


def _under(folder: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {
        name.partition("/")[2]: values for name, values in arrays.items() if name.startswith(f"{folder}/")
    }


def _populations(state: State) -> list[tuple[str, object]]:
    return [("population", state), ("bests", state), ("pending", state), ("front", state.tally)]


def _numbers(record: Any) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if isinstance(value, int | float)}


def _flatten(snapshot: Snapshot) -> tuple[dict[str, Any], dict[str, Array]]:
    state, tally = snapshot.state, snapshot.state.tally
    assert tally.best is not None
    seen = snapshot.seen[: snapshot.seen_count]
    arrays = {"best": tally.best, "seen": np.array(seen, dtype=f"V{len(seen[0]) if seen else 1}")}
    arrays |= {f"memory/{name}": values for name, values in state.memory.items()}
    for name, owner in _populations(state):
        if population := getattr(owner, name):
            parts = {"genomes": population.genomes, "fitness": population.fitness} | population.traits
            arrays |= {f"{name}/{part}": values for part, values in parts.items()}
    counters = {
        "state": _numbers(state),
        "tally": _numbers(tally) | {"measures": tally.measures},
        "rng": snapshot.rng,
    }
    return counters, arrays


def _unflatten(header: dict[str, Any], arrays: dict[str, Array]) -> Snapshot:
    state = State(
        **header["state"],
        memory=_under("memory", arrays),
        tally=Tally(**header["tally"], best=arrays["best"]),
    )
    for name, owner in _populations(state):
        if parts := _under(name, arrays):
            setattr(owner, name, Population(parts.pop("genomes"), parts.pop("fitness"), parts))
    return Snapshot(state, arrays["seen"].tolist(), len(arrays["seen"]), header["rng"])
