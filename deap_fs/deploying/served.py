"""A fitted model behind the one method that MLflow calls."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from deap_fs._utils.frames import as_pandas, is_frame
from deap_fs.deploying.columns import Columns
from deap_fs.estimators.answers import class_columns, prediction_columns
from deap_fs.estimators.domain.outliers import is_outlier
from deap_fs.estimators.inputs import full_width
from deap_fs.estimators.saving import load_with_notes
from deap_fs.estimators.trusted_types import Trusted
from deap_fs.tables.new_rows import missing_cells

#: Stored models have these paths, so they never change.
MODEL_FILE = "data/deap_fs.model"
COLUMNS_FILE = "data/columns.json"
FORMAT = 1
#: What a request may ask for besides the predictions.
SWITCHES = ("probabilities", "scores", "outliers")


def table_in(notes: Mapping[str, Any]) -> dict[str, Any]:
    """What a command has noted of its training table. A user's own notes may have any form."""
    table = notes.get("table")
    if isinstance(table, dict):
        return table
    return {}


class ServedModel:
    """`notes` are those of the model's file."""

    def __init__(self, model: Any, notes: Mapping[str, Any], columns: Columns) -> None:
        self.model = model
        self.columns = columns
        self._table = table_in(notes)
        self._missing = missing_cells(self._table) if self._table.get("missing") else []

    @classmethod
    def load(cls, folder: Path, trusted: Trusted) -> Self:
        fields = json.loads((folder / COLUMNS_FILE).read_bytes())
        if (number := fields.pop("format")) > FORMAT:
            raise ValueError(f"This MLflow model has format {number}, and needs a later deap_fs.")
        return cls(*load_with_notes(folder / MODEL_FILE, trusted), Columns(**fields))

    def columns_file(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self.columns)}).encode()

    def predict(self, request: pd.DataFrame, params: Mapping[str, bool] | None = None) -> Any:
        """The predictions as an array; or a table of them, beside what `params` ask for.

        A model that does not predict, such as a filter, answers with the columns that it keeps.
        """
        asked = [name for name in SWITCHES if (params or {}).get(name)]
        X = self._rows_of(request)
        if not hasattr(self.model, "predict"):
            return self._transformed(X)
        predictions = np.asarray(self.model.predict(X))
        if not asked:
            return predictions
        answers = prediction_columns(predictions, self._table)
        if "probabilities" in asked:
            answers |= self._for_each_class("predict_proba", X)
        if "scores" in asked:
            answers |= self._for_each_class("decision_function", X)
        if "outliers" in asked:
            answers["outlier"] = is_outlier(self.model, X)
        return pd.DataFrame(answers)

    def _rows_of(self, request: pd.DataFrame) -> Any:
        rows = self.columns.rows_of(request, self._missing)
        if self.columns.names is None:
            return rows.to_numpy()
        return full_width(self.model, rows)

    def _transformed(self, X: Any) -> Any:
        kept = self.model.transform(X)
        if is_frame(kept):
            return as_pandas(kept)
        if sparse.issparse(kept):
            kept = kept.toarray()
        if self.columns.names is None:
            return kept
        try:
            return pd.DataFrame(kept, columns=self.model.get_feature_names_out()).infer_objects()
        except AttributeError:  # a step does not name its columns
            return kept

    def _for_each_class(self, method: str, X: Any) -> dict[str, Any]:
        if not hasattr(self.model, method):
            raise ValueError(f"This model cannot give what the params ask for, because it has no {method}.")
        return class_columns(self.model, method, X)
