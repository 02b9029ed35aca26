"""The runner for studies whose jobs fit estimators."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.forecast import explain_slow_fits
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.resuming import FitResumption
from deap_fs.studies.core.runner import Runner, running


@contextmanager
def running_fits(
    kind: str, data: StudyData, settings: dict[str, Any], count: int, options: Options
) -> Iterator[Runner]:
    """As `running`. A checkpoint must also match the data, the scorer and the models' own answers."""
    with running(kind, data, data.settings() | settings, count, options, FitResumption) as runner:
        runner.forecast = explain_slow_fits
        yield runner
