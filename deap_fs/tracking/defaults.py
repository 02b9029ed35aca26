"""The defaults under which a file was written, which tell a changed default from a user's change."""

import re
from collections.abc import Iterable, Mapping
from inspect import signature
from pathlib import Path
from typing import Any

import deap_fs
from deap_fs.evolution.adoption import Change, same

#: For each of our public classes by name, the defaults of its parameters. Those that are None are left out.
Defaults = Mapping[str, Mapping[str, Any]]

_SUBSETS = {"penalty": 0.01, "min_features": 1}
_COMMITTEE = _SUBSETS | {"strategy": "ga", "budget": 400, "n_searches": 40, "cv": 3, "max_features": "auto"}
_NETWORK = {
    "hidden_layer_sizes": [10],
    "activation": "tanh",
    "encoding": "real",
    "readout": "evolve",
    "penalty": "auto",
}
_EVOLVED = _NETWORK | {"strategy": "ga", "validation_fraction": "auto", "polish": False}
_FIXED_EPOCH = {
    "hidden_layer_sizes": [5],
    "epochs": 200,
    "learning_rate": 0.5,
    "momentum": 0.95,
    "alpha": 1.0,
    "random_state": 0,
}
#: Files of format 1 do not hold their defaults, which were these.
DEFAULTS_OF_FORMAT_1: Defaults = {
    "CorrelationFilter": {"n_features_to_select": 0.5},
    "EvolutionarySelector": _SUBSETS | {"strategy": "ga", "budget": 3000, "n_searches": 1, "cv": 5},
    "EvolvedMLPClassifier": _EVOLVED,
    "EvolvedMLPRegressor": _EVOLVED,
    "FeatureSubset": _SUBSETS | {"cv": 5, "random_state": 0},
    "FixedEpochMLPClassifier": _FIXED_EPOCH,
    "FixedEpochMLPRegressor": _FIXED_EPOCH,
    "ISBPSO": {"population_size": 30},
    "ImportanceFilter": {"threshold": 0.1, "n_repeats": 10, "n_estimators": 30},
    "NSGA2": {"pick": "fitness"},
    "NetworkWeights": _NETWORK | {"task": "regression", "random_state": 0},
    "PeakFilter": {"prominence": 0.0},
    "SubsetCommitteeClassifier": _COMMITTEE,
    "SubsetCommitteeRegressor": _COMMITTEE,
    "TopRanked": {"population_size": 12},
    "TunedPLSRegression": {"max_components": 15, "cv": 5, "scale": True},
}


def defaults_of(kind: type) -> dict[str, Any]:
    """Those in its signature that are numbers, text or tuples."""
    parameters = signature(kind).parameters.values()
    return {
        each.name: each.default for each in parameters if isinstance(each.default, int | float | str | tuple)
    }


def defaults_behind(settings: Mapping[str, Any]) -> Defaults:
    """Of each of our classes that `settings` name."""
    names = {value for value in settings.values() if isinstance(value, str)}.intersection(dir(deap_fs))
    kinds = {name: getattr(deap_fs, name) for name in sorted(names)}
    return {name: defaults_of(kind) for name, kind in kinds.items() if isinstance(kind, type)}


def owner_of(name: str, settings: Mapping[str, Any]) -> tuple[str, str]:
    """The class and the parameter that a setting such as `model.estimator__cv` or `penalty` belongs to."""
    if nested := re.fullmatch(r"(.+)(?:\.|__)(.+)", name):
        return str(settings.get(nested[1])), nested[2]
    return str(settings.get("problem")), name


def is_changed_default(change: Change, settings: Mapping[str, Any], earlier: Defaults) -> bool:
    """Whether the setting stood at its default when it was stored, and stands at its default today."""
    kind, parameter = owner_of(change.name, settings)
    defaults = defaults_behind({"kind": kind})
    return (
        kind in defaults
        and same(change.stored, earlier.get(kind, {}).get(parameter))
        and same(change.present, defaults[kind].get(parameter))
    )


def as_argument(stored: Any) -> Any:
    """A default as it was before JSON made a list of it."""
    if isinstance(stored, list):
        return tuple(stored)
    return stored


def refuse_changes(path: Path, changes: Iterable[Change]) -> None:
    differences = [f"{name} was {stored!r:.60} and is now {now!r:.60}" for name, stored, now in changes]
    if differences:
        raise ValueError(f"The checkpoint {path} is of other data or settings: {'; '.join(differences)}.")
