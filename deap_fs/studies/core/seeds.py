"""The seeds of a study and of its jobs."""

from typing import Any

import numpy as np

from deap_fs._utils.seeding import as_seed
from deap_fs.studies.core.journal import Journal
from deap_fs.studies.core.options import Options


def study_seed(random_state: Any, options: Options) -> int:
    """The given seed; else that of the checkpoint, so that an unseeded study resumes; else a fresh one."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"A study takes no argument {min(unknown)!r}.")
    folder = options.get("checkpoint")
    if random_state is None and folder is not None and (header := Journal.header(folder)):
        return int(header["settings"]["random_state"])
    return as_seed(random_state)


def fit_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
