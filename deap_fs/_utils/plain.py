"""Settings as plain values that are the same in every process, for logs and checkpoints."""

import re
from collections.abc import Mapping
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.naming import name_of
from deap_fs._utils.private_names import scorer_parts, scorer_text


def plain(value: Any, whole: bool = False) -> Any:
    """A number, text, or a list of them. An estimator is only named, unless it is wanted `whole`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float):
        return value
    if hasattr(value, "get_params") and not isinstance(value, type) and not whole:
        return type(value).__name__
    if isinstance(value, list | tuple):
        return [plain(item, whole) for item in value]
    if isinstance(value, Mapping):
        return [plain(item, whole) for item in value.items()]
    if hasattr(value, "__array__") and not isinstance(value, type):
        array = np.asarray(value)
        if array.size < 10:
            return plain(array.tolist())
        return f"array {fingerprint(array)}"
    if hasattr(value, "rvs") and hasattr(value, "dist"):
        return f"{value.dist.name}{plain([*value.args, value.kwds])}"
    if isinstance(value, FunctionType | partial):
        return name_of(value)
    if scorer_parts(value):
        value = scorer_text(value)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))


def plain_settings(name: str, estimator: Any) -> dict[str, Any]:
    """The estimator's type under `name`, and each nested parameter under `name.parameter`."""
    settings = {name: plain(estimator)}
    for key, value in estimator.get_params().items():
        settings[f"{name}.{key}"] = plain(
            value, whole=key.rpartition("__")[2] == "params"
        )  # its options are steps
    return settings
