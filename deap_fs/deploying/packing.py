"""Gathers all that MLflow stores of a model, without importing MLflow."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.deploying import environment
from deap_fs.deploying.columns import Columns
from deap_fs.deploying.examples import given_rows, has_numeric_labels, typical_row
from deap_fs.deploying.served import COLUMNS_FILE, MODEL_FILE, SWITCHES, ServedModel, table_in
from deap_fs.tracking.mlflow.entries import Model


def packed(
    model: Any,
    notes: Mapping[str, Any],
    archive: bytes,
    *,
    name: str = "model",
    input_example: Any = None,
    strict_types: bool = False,
    extra_requirements: Iterable[str] = (),
) -> Model:
    """`archive` is the saved file of the model. The example is tried, so that a fault shows now."""
    if not (isinstance(name, str) and re.fullmatch(r"""[^/:.%"']+""", name)):
        raise ValueError(f"""MLflow needs a name without any of / : . % " ', and not {name!r}.""")
    if not hasattr(model, "n_features_in_") or not any(
        hasattr(model, way) for way in ("predict", "transform")
    ):
        raise ValueError(f"This {type(model).__name__} neither predicts from a table nor transforms one.")
    if input_example is None:
        example = typical_row(model, table_in(notes).get("categories") or {})
        fault = "The model gives no answer for a row of typical values, so it needs an input_example"
    else:
        example = given_rows(model, input_example)
        fault = "The model gives no answer for the input_example"
    columns = Columns.of(example, hasattr(model, "feature_names_in_"))
    served = ServedModel(model, notes, columns)
    try:
        with np.errstate(all="ignore"):
            answer = served.predict(example)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{fault}: {error}") from error
    files = {
        MODEL_FILE: archive,
        COLUMNS_FILE: served.columns_file(),
        environment.WHEEL_FILE: environment.wheel(),
    }
    return Model(
        name=name,
        files=files,
        requirements=environment.requirements(archive, extra_requirements),
        inputs=columns.signature(strict_types, has_numeric_labels(model, input_example)),
        output=_output_of(answer),
        switches=list(SWITCHES) if hasattr(model, "predict") else [],
        example=columns.cells_of(example),
    )


def _output_of(answer: Any) -> dict[str, Any]:
    if isinstance(answer, pd.DataFrame):
        return {
            "columns": Columns.of(answer.rename(columns=str), has_names=True).signature(strict_types=True)
        }
    is_text = answer.dtype.kind in "OSU"
    return {"dtype": "str" if is_text else answer.dtype.name, "shape": [-1, *answer.shape[1:]]}
