"""The axis that the names of a spectrum's columns make, and ranges along it."""

import re
from collections.abc import Collection

import numpy as np

from deap_fs._utils.arrays import Array

#: Such as "1204", "1204.5 nm" or "675 cm-1".
_POSITION = re.compile(r"\s*(-?\d+(?:\.\d*)?)\s*(nm|[µμu]m|cm-1|cm\^-1|cm⁻¹|1/cm|ppm|eV|Hz)?\s*")
#: A step this many times longer than the steps on both sides of it leaves out a part of the spectrum.
_GAP = 4


def position_of(name: str) -> tuple[float, str] | None:
    """The number and its unit, if the name is a place on an axis."""
    match = _POSITION.fullmatch(name)
    if match is None:
        return None
    return float(match[1]), match[2] or ""


def axis_of(names: Collection[str]) -> tuple[Array, str] | None:
    """The positions and their unit, if the names are numbers that only rise or only fall."""
    matches = list(filter(None, map(_POSITION.fullmatch, names)))
    if not matches or len(matches) < len(names):
        return None
    axis = np.array([float(match[1]) for match in matches])
    if abs(np.sign(np.diff(axis)).sum()) < len(axis) - 1:
        return None
    return axis, matches[0][2] or ""


def positions_of(names: Collection[str] | None, count: int) -> Array:
    """The axis, or the numbers of the columns if their names make none."""
    found = None
    if names is not None:
        found = axis_of(names)
    if found is None:
        return np.arange(count, dtype=float)
    return found[0]


def gaps_in(axis: Array) -> Array:
    """The columns that come right after a gap, as where a noisy region was cut out."""
    steps = np.abs(np.diff(axis))
    if len(steps) < 2:
        return np.array([], dtype=int)
    padded = np.pad(steps, 1, mode="reflect")
    return np.flatnonzero(steps > _GAP * np.maximum(padded[:-2], padded[2:])) + 1


def ranges_of(support: Array, axis: Array) -> list[tuple[float, float]]:
    """The lowest and the highest position of each run of chosen columns, in ascending order."""
    edges = np.union1d(np.flatnonzero(np.diff(support)) + 1, gaps_in(axis))
    runs = np.split(np.arange(len(axis)), edges)
    return sorted((float(axis[run].min()), float(axis[run].max())) for run in runs if support[run[0]])
