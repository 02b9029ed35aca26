"""Checkpoints: a NumPy archive of the state's matrices, and a JSON header. They hold no pickle."""

import json
import os
import random
import uuid
from dataclasses import dataclass, fields
from pathlib import Path
from time import perf_counter
from typing import Any
from zipfile import BadZipFile

import numpy as np

from deap_fs.arrays import Array
from deap_fs.evolution.generation import Generation
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.state import Snapshot, State, Tally
from deap_fs.evolution.toolbox import runs_foreign_code
from deap_fs.files import replacing

FORMAT = 1
_SECONDS_BETWEEN_WRITES = 1.0

Records = list[dict[str, float]]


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
        self._foreign = runs_foreign_code(search.toolbox)
        self._unwritten: _Moment | None = None
        self._due = 0.0
        search.key = uuid.uuid4().hex

    def __call__(self, generation: Generation) -> None:
        assert generation.snapshot is not None
        if generation.snapshot.state.updates != generation.snapshot.state.generations:
            raise ValueError("A checkpoint cannot hold the state of a replaced `update`.")
        self._unwritten = _Moment(
            generation.snapshot, len(self._records), random.getstate() if self._foreign else None
        )
        if perf_counter() >= self._due:
            self.finish(None, None)

    def finish(self, reason: str | None, error: BaseException | None) -> None:
        if moment := self._unwritten:
            counters, arrays = _flatten(moment.snapshot)
            header = {
                "format": FORMAT,
                "key": self._search.key,
                "settings": self._search.parameters,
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
        header, arrays = self._read()
        stored, search = header["settings"], self._search
        if not search.is_seeded:
            stored.pop("seed")
        refuse_other_settings(self._path, stored, self._search.parameters)
        search.seed, search.key = header["seed"], header["key"]
        search.state = _unflatten(header, arrays).thaw(search.rng)
        self._records[:] = header["records"]
        if python_rng := header["python_rng"]:
            random.setstate((python_rng[0], tuple(python_rng[1]), python_rng[2]))

    def _read(self) -> tuple[dict[str, Any], dict[str, Array]]:
        try:
            with self._path.open("rb") as file:
                arrays = dict(np.lib.npyio.NpzFile(file))
            header = json.loads(arrays.pop("header").tobytes())
            version = header["format"]
        except (BadZipFile, EOFError, KeyError, ValueError) as error:
            raise ValueError(f"{self._path} is cut short, damaged or no checkpoint ({error}).") from error
        if version > FORMAT:
            raise ValueError(f"The checkpoint {self._path} has format {version}, and needs a later deap_fs.")
        return header | {"seed": header["settings"]["seed"]}, arrays


def refuse_other_settings(path: Path, stored: dict[str, Any], present: dict[str, Any]) -> None:
    # Only what both know: a later release may have more settings.
    differences = [
        f"{name} was {stored[name]!r:.60} and is now {value!r:.60}"
        for name, value in present.items()
        if name in stored and json.dumps(stored[name]) != json.dumps(value)
    ]
    if differences:
        raise ValueError(f"The checkpoint {path} is of other data or settings: {'; '.join(differences)}.")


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
    def under(folder: str) -> dict[str, Array]:
        return {
            name.partition("/")[2]: values for name, values in arrays.items() if name.startswith(f"{folder}/")
        }

    state = State(
        **header["state"], memory=under("memory"), tally=Tally(**header["tally"], best=arrays["best"])
    )
    for name, owner in _populations(state):
        if parts := under(name):
            setattr(owner, name, Population(parts.pop("genomes"), parts.pop("fitness"), parts))
    return Snapshot(state, arrays["seen"].tolist(), len(arrays["seen"]), header["rng"])
