"""The loader that MLflow imports for a model of `log_model`. Stored models name this module."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException

from deap_fs.deploying.served import ServedModel
from deap_fs.estimators.trusted_types import UntrustedError

#: Only this variable adds to the trusted names. MLflow's `model_config` would let the model's files do so.
TRUST = "DEAP_FS_TRUST"


class _PythonFunction:
    def __init__(self, served: ServedModel) -> None:
        self._served = served

    def predict(self, model_input: Any, params: Mapping[str, bool] | None = None) -> Any:
        try:
            return self._served.predict(model_input, params)
        except ValueError as error:  # the server tells its client the cause of no other error
            raise MlflowException.invalid_parameter_value(str(error)) from error

    def get_raw_model(self) -> Any:
        return self._served.model


def _load_pyfunc(folder: str) -> _PythonFunction:
    trusted = os.environ.get(TRUST, "").replace(",", " ").split()
    try:
        return _PythonFunction(ServedModel.load(Path(folder), trusted))
    except UntrustedError as error:
        names = ",".join([*trusted, *error.names])
        raise ValueError(f"{error.finding} If you trust them, set {TRUST}={names}") from None
