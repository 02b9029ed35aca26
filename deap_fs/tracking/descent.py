"""Tells which logged population another one descends from. DEAP's clones and pickles carry the mark along."""

import sys
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from deap_fs.evolution.slots.conversion import LOGGED_AS

#: The references to a mark that are no individual's: our attribute, and the argument that counts them.
_OWN_REFERENCES = 2


class Mark:
    """What the members of one population were marked with when it was last logged."""

    def __init__(self, individuals: Sequence[Any]) -> None:
        self.text = uuid.uuid4().hex
        self.size = len(individuals)
        with suppress(AttributeError):  # individuals with `__slots__` are told apart by their list alone
            for individual in individuals:
                setattr(individual, LOGGED_AS, self.text)

    @property
    def is_alive(self) -> bool:
        """Whether the program still holds most of that population, or as many of its descendants."""
        return sys.getrefcount(self.text) - _OWN_REFERENCES > self.size / 2


def marks_of(individuals: Sequence[Any]) -> Counter[str]:
    """How many individuals bear each mark."""
    marks = Counter(getattr(individual, LOGGED_AS, "") for individual in individuals)
    del marks[""]
    return marks
