"""Long arrays of numbers in JSON. As text of base 64 they are exact, half as long, and quick to write."""

import base64
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array


def packed(array: Array) -> dict[str, Any]:
    """Whole numbers take the smallest type that holds them."""
    if array.dtype.kind in "iu" and array.size:
        array = array.astype(np.result_type(*map(np.min_scalar_type, (array.min(), array.max()))))
    text = base64.b64encode(array.tobytes()).decode()
    return {"type": array.dtype.str, "shape": list(array.shape), "base64": text}


def unpacked(stored: dict[str, Any]) -> Array:
    """A read-only array."""
    return np.frombuffer(base64.b64decode(stored["base64"]), stored["type"]).reshape(stored["shape"])
