"""The seeds of a study and of its jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from deap_fs._utils.global_generators import seeded_without_waiting
from deap_fs._utils.seeding import as_seed
from deap_fs._utils.typing import RandomStateLike
from deap_fs.studies.core.journal import Journal
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.users_code import may_draw_globally


@contextmanager
def seeded_study(random_state: RandomStateLike, options: Options, *settings: Any) -> Iterator[int]:
    """Gives the study's seed. It seeds the global generators too, if the `settings` may draw from them.

    Jobs seed for themselves. This covers what runs between them, such as a user's splitter or metric.
    """
    seed = _study_seed(random_state, options)
    if may_draw_globally(settings):
        with seeded_without_waiting(seed):
            yield seed
    else:
        yield seed


def _study_seed(random_state: RandomStateLike, options: Options) -> int:
    """The given seed; else that of the checkpoint, so that an unseeded study resumes; else a fresh one."""
    stored = Journal.stored_settings(options.get("checkpoint"))
    if random_state is None and stored:
        return int(stored["random_state"])
    return as_seed(random_state)


def fit_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])
