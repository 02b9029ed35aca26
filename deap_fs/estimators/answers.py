"""The answers of a fitted model as named columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array, Data

#: The start of the headings for each method that answers for each class.
_HEADINGS = {"predict_proba": "probability", "decision_function": "score"}


def prediction_columns(predictions: Array, table: Mapping[str, Any]) -> dict[str, Array]:
    """A column for each target. `table` is the description of the training table in the notes, or empty."""
    outputs = np.asarray(predictions).reshape(len(predictions), -1).T
    heading = f"predicted_{table['target']}" if "target" in table else "prediction"
    headings = [heading]
    if "targets" in table:
        headings = [f"predicted_{name}" for name in table["targets"]]
    elif len(outputs) > 1:
        headings = [f"{heading}_{number}" for number in range(1, len(outputs) + 1)]
    return dict(zip(headings, outputs, strict=True))


def class_method(model: Any) -> str | None:
    """The method that gives probabilities, or else scores."""
    return next((method for method in _HEADINGS if hasattr(model, method)), None)


def class_columns(model: Any, method: str, X: Data) -> dict[str, Array]:
    """A column for each class. Two classes have one `score`, which rises with the later class."""
    heading = _HEADINGS[method]
    values = getattr(model, method)(X)
    if isinstance(values, list):  # an array for each target
        targets = enumerate(zip(model.classes_, values, strict=True), 1)
        return {
            f"{heading}_{number}_{label}": column
            for number, (labels, each) in targets
            for label, column in zip(labels, each.T, strict=True)
        }
    if values.ndim == 1:
        return {heading: values}
    labels: Any = getattr(model, "classes_", ())
    if len(labels) != values.shape[1] or np.ndim(labels[0]):  # for each target, or each pair of classes
        labels = range(1, values.shape[1] + 1)
    return {f"{heading}_{label}": column for label, column in zip(labels, values.T, strict=True)}
