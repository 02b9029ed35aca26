"""The runner for studies whose jobs fit estimators."""

from contextlib import AbstractContextManager
from typing import Any

from deap_fs._utils.plain import plain
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.resuming import FitResumption
from deap_fs.studies.core.runner import Runner, running


def running_fits(
    kind: str, data: StudyData, settings: dict[str, Any], count: int, options: Options
) -> AbstractContextManager[Runner]:
    """As `running`. A checkpoint must also match the data, the scorer and the models' own answers."""
    of_data = {"data_fingerprint": data.fingerprint, "scorer": plain(data.scoring)}
    return running(kind, data, of_data | settings, count, options, FitResumption)
