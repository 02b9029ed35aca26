"""The held-out assessment that `select` and `train` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from deap_fs.cli.status import stage

if TYPE_CHECKING:
    from deap_fs.cli.resuming import Reading
    from deap_fs.evolution.generation import Observer
    from deap_fs.studies.assessment.result import Assessment


def assess(
    model: Any, reading: "Reading", cv: Any, seed: int, bar: "Observer", checkpoint: Path | None
) -> "Assessment":
    import deap_fs as fs

    stage("Fitting the baselines")  # it shows once the bar of the searches has gone
    dataset = reading.assessed
    return fs.assess(
        model,
        dataset.X,
        dataset.targets,
        cv=cv,
        groups=dataset.groups,
        random_state=seed,
        observers=[bar],
        progress=False,
        checkpoint=checkpoint,
    )
