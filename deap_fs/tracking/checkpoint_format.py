"""A search's state as a NumPy archive with a JSON header. It holds no pickle. See docs/formats.md."""

import json
import warnings
from array import array
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.files import atomic_write
from deap_fs.evolution.evaluation_stats import EvaluationStats
from deap_fs.evolution.population import Population
from deap_fs.evolution.state import Snapshot, State

FORMAT = 2

Header = dict[str, Any]
Arrays = dict[str, Array]


def write(path: Path, header: Header, arrays: Arrays) -> None:
    text = json.dumps({"format": FORMAT} | header)
    with atomic_write(path) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)  # type: ignore[arg-type]


def read(path: Path) -> tuple[Header, Arrays]:
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file))
        header = json.loads(arrays.pop("header").tobytes())
        version = header["format"]
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise ValueError(f"{path} is cut short, damaged or no checkpoint ({error}).") from error
    if version > FORMAT:
        raise ValueError(f"The checkpoint {path} has format {version}, and needs a later deap_fs.")
    if version == 1:
        _upgrade_format_1(header, arrays)
    return header, arrays


def _upgrade_format_1(header: Header, arrays: Arrays) -> None:
    """Personal bests and the progress of restarts stood outside the strategy's memory."""
    state = header["state"]
    state["generation"] = state.pop("generations")
    del state["updates"], state["handed"]
    header["stats"] = header.pop("tally")
    header["objects"] = {"memory/champion_fitness": state.pop("record"), "memory/stalled": state.pop("stale")}
    header["global_rng"] = header["python_rng"] and [header["python_rng"]]
    if "bests/genomes" in arrays:
        arrays["memory/bests"] = arrays["bests/genomes"]
        arrays["memory/best_fitness"] = arrays["bests/fitness"]
    # A restart took effect only once its generation was complete.
    after = header["settings"].get("strategy.restart_after")
    if "pending/genomes" in arrays and after and header["objects"]["memory/stalled"] >= after:
        header["objects"] = {}
        for name in [name for name in arrays if name.startswith(("memory/", "population/"))]:
            del arrays[name]


def under(folder: str, values: dict[str, Any]) -> dict[str, Any]:
    return {name.partition("/")[2]: each for name, each in values.items() if name.startswith(f"{folder}/")}


def _populations(state: State) -> list[tuple[str, object]]:
    return [("population", state), ("pending", state), ("front", state.stats)]


def _numbers(record: Any) -> dict[str, Any]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    return {name: value for name, value in values.items() if isinstance(value, int | float)}


def flatten(snapshot: Snapshot) -> tuple[Header, Arrays]:
    state = snapshot.state
    stats = state.stats
    seen = snapshot.seen[: snapshot.seen_count]
    values = {"best": stats.best, "seen": np.array(seen, dtype=f"V{len(seen[0]) if seen else 1}")}
    if stats.reference is not None:
        values["reference"] = stats.reference
    values |= {f"memory/{_checked_name(name)}": value for name, value in state.memory.items()}
    for name, owner in _populations(state):
        if population := getattr(owner, name):
            parts = {"genomes": population.genomes, "fitness": population.fitness}
            parts |= _storable(population.traits)
            values |= {f"{name}/{part}": matrix for part, matrix in parts.items()}
    arrays = {
        name: each for name, each in values.items() if isinstance(each, np.ndarray) and each.dtype != object
    }
    header = {
        "state": _numbers(state),
        "stats": _numbers(stats) | {"measures": stats.measures},
        "rng": snapshot.rng,
        "objects": {name: _as_json(name, value) for name, value in values.items() if name not in arrays},
    }
    return header, arrays


def _storable(traits: Arrays) -> Arrays:
    """Individuals may carry anything. Most of that is for the user's eyes, and must not stop the search."""
    kept = {}
    for name, values in traits.items():
        try:
            if values.dtype == object:
                _as_json(name, values)
            kept[name] = values
        except ValueError as error:
            warnings.warn(f"Resumed individuals will lack the attribute {name!r}. {error}", stacklevel=1)
    return kept


def _checked_name(name: Any) -> str:
    if not isinstance(name, str):
        raise ValueError(f"A checkpoint needs text as the keys of context.memory, not {name!r}.")
    return name


def _as_json(name: str, value: Any) -> Any:
    """Anything but a list stands under a tag that gives its type back."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": [_as_json(name, each) for each in value]}
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        return {"array": value.tolist(), "type": value.dtype.str, "shape": value.shape}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if type(value) is list:
        return [_as_json(name, each) for each in value]
    if type(value) is tuple:
        return {"tuple": _as_json(name, list(value))}
    if type(value) is array:
        return {"code": value.typecode, "values": value.tolist()}
    if type(value) is dict:
        return {"items": _as_json(name, list(value.items()))}
    raise ValueError(
        f"A checkpoint holds arrays, numbers, text, and lists, tuples and dicts of those. But {name} has a "
        f"{type(value).__name__}."
    )


def _from_json(value: Any) -> Any:
    match value:
        case list():
            return list(map(_from_json, value))
        case {"objects": items}:
            return np.fromiter(_from_json(items), dtype=object, count=len(items))
        case {"array": items, "type": kind, "shape": shape}:
            return np.array(items, dtype=kind).reshape(shape)[()]
        case {"tuple": items}:
            return tuple(_from_json(items))
        case {"code": code, "values": items}:
            return array(code, items)
        case {"items": items}:
            return dict(_from_json(items))
    return value


def unflatten(header: Header, arrays: Arrays) -> Snapshot:
    values = arrays | {name: _from_json(value) for name, value in header["objects"].items()}
    stats = EvaluationStats(**header["stats"], best=arrays["best"], reference=arrays.get("reference"))
    state = State(**header["state"], memory=under("memory", values), stats=stats)
    for name, owner in _populations(state):
        if parts := under(name, values):
            setattr(owner, name, Population(parts.pop("genomes"), parts.pop("fitness"), parts))
    return Snapshot(state, arrays["seen"].tolist(), len(arrays["seen"]), header["rng"])
