"""Keeps a search in a file, and resumes it only under the same settings and objective."""

import math
import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs._utils.checks import check_float
from deap_fs._utils.global_generators import global_states, set_global_states
from deap_fs.evolution.adoption import Change, adopt, changes_between, operators_of
from deap_fs.evolution.generation import Generation, Records
from deap_fs.evolution.population import Population
from deap_fs.evolution.search import Search
from deap_fs.evolution.state import Snapshot
from deap_fs.evolution.strategies.own_loop import Loop
from deap_fs.evolution.toolbox import runs_foreign_code
from deap_fs.evolution.verification import PROBES, fitness_mismatch, sample_of
from deap_fs.tracking import checkpoint_format
from deap_fs.tracking.defaults import (
    DEFAULTS_OF_FORMAT_1,
    Defaults,
    defaults_behind,
    is_changed_default,
    refuse_changes,
)

_SECONDS_BETWEEN_WRITES = 1.0


@dataclass(frozen=True)
class CheckpointPath:
    """A `checkpoint` of a search, an estimator or a study, with a tolerance of your own.

    Before stored work is resumed, some of it is evaluated again. With a plain path, the results may differ
    by rounding, and by the noise that repeated evaluations show.

    Parameters
    ----------
    path : str or path
        The checkpoint's file, or the folder of a study's.
    tolerance : float, optional
        How far a fitness, or a prediction in a study, may lie from the stored one. With `math.inf`,
        nothing is evaluated again.

    Examples
    --------
    >>> toolbox = fs.make_toolbox(fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(40)), seed=0)
    >>> checkpoint = fs.CheckpointPath("search.npz", tolerance=0.05)
    >>> fs.run(toolbox, budget=100, checkpoint=checkpoint).evaluations
    100
    >>> fs.run(toolbox, budget=250, checkpoint=checkpoint).evaluations
    250
    """

    path: str | os.PathLike[str]
    tolerance: float | None = None

    def __post_init__(self) -> None:
        if self.tolerance not in (None, math.inf):
            check_float("tolerance, unless it is math.inf,", self.tolerance)

    def __fspath__(self) -> str:
        return os.fspath(self.path)


def tolerance_of(checkpoint: str | os.PathLike[str]) -> float | None:
    if isinstance(checkpoint, CheckpointPath):
        return checkpoint.tolerance
    return None


@dataclass(frozen=True)
class _Moment:
    snapshot: Snapshot
    generations: int
    #: The states of `random` and `numpy.random`, from which DEAP's code and the user's may draw.
    global_rng: Any


class Checkpoint:
    """An observer that keeps a search in a file: at most once a second, and at its end, however it ends."""

    def __init__(self, path: str | os.PathLike[str], search: Search, records: Records) -> None:
        if isinstance(search.strategy, Loop):
            raise ValueError("A Loop keeps its state to itself, so its search cannot have a checkpoint.")
        #: The name under which loggers find the search's run again.
        self.key = uuid.uuid4().hex
        self._path = Path(path)
        self._search = search
        self._records = records
        self._tolerance = tolerance_of(path)
        self._probes: Population | None = None
        self._adopted: list[Change] = []
        self._defaults: Defaults | None = None
        self._foreign = runs_foreign_code(search)
        self._attributes = dict(vars(search.strategy))
        self._unwritten: _Moment | None = None
        self._due = 0.0

    def __call__(self, generation: Generation) -> None:
        search = self._search
        self._refuse_hidden_state()
        if self._probes is None:
            fitness = search.problem.sign * generation.population_fitness
            self._probes = sample_of(Population(generation.population, fitness), PROBES)
        global_rng = global_states() if self._foreign else None
        self._unwritten = _Moment(Snapshot.of(search.state, search.rng), len(self._records), global_rng)
        if perf_counter() >= self._due:
            self.finish(None, None)

    def _refuse_hidden_state(self) -> None:
        search = self._search
        if not search.state.is_whole:
            raise ValueError("A checkpoint cannot hold the state of a replaced `update`.")
        for name, value in vars(search.strategy).items():
            if value is not self._attributes.get(name):
                raise ValueError(
                    f"{type(search.strategy).__name__} changes self.{name} during the search, which a "
                    "checkpoint cannot hold. Keep it in context.memory."
                )

    def finish(self, reason: str | None, error: BaseException | None) -> None:
        moment = self._unwritten
        if moment is None:
            return
        self._unwritten = None
        header, arrays = checkpoint_format.flatten(moment.snapshot)
        assert self._probes is not None
        arrays |= {"probes/genomes": self._probes.genomes, "probes/fitness": self._probes.fitness}
        arrays |= {f"problem/{name}": values for name, values in self._search.problem.arrays().items()}
        settings = self._search.parameters
        header |= {
            "key": self.key,
            "settings": settings,
            "unset": sorted(self._search.unset),
            "defaults": self._defaults or defaults_behind(settings),
            "operators": _operator_settings(self._search),
            "adopted": self._adopted,
            "global_rng": moment.global_rng,
            "records": self._records[: moment.generations],
        }
        self._unwritten = moment  # an interrupted write is tried again at the end
        checkpoint_format.write(self._path, header, arrays)
        self._unwritten = None
        self._due = perf_counter() + _SECONDS_BETWEEN_WRITES

    def resume(self) -> None:
        """Bring the search and its records to where the file has them, if there is a file."""
        if not self._path.exists():
            return
        search = self._search
        header, arrays = checkpoint_format.read(self._path)
        snapshot = checkpoint_format.unflatten(header, arrays)
        if probes := checkpoint_format.under("probes", arrays):
            self._probes = Population(**probes)
        self._adopt_settings(header, checkpoint_format.under("problem", arrays))
        if reason := fitness_mismatch(search, self._evaluated(snapshot), header["records"], self._tolerance):
            raise other_objective(self._path, reason)

        self.key = header["key"]
        self._attributes = dict(vars(search.strategy))
        search.seed = header["settings"]["seed"]
        search.state = snapshot.restore(search.rng)
        self._records[:] = header["records"]
        if header["global_rng"]:
            set_global_states(header["global_rng"])

    def _adopt_settings(self, header: dict[str, Any], problem_arrays: dict[str, Array]) -> None:
        """Go back to the stored value of all that the user left open, and refuse any other difference."""
        search = self._search
        stored = dict(header["settings"])
        if not search.is_seeded:
            del stored["seed"]
        changes = changes_between(stored, search.parameters)
        earlier = header.get("defaults", DEFAULTS_OF_FORMAT_1)
        # Format 1 does not say which of the strategy's settings were given.
        left_open = search.unset.intersection(header.get("unset", search.unset)) | search.problem.decisions
        left_open |= {each.name for each in changes if is_changed_default(each, stored, earlier)}
        if problem_arrays or "cv" in left_open:
            left_open.add("folds_fingerprint")
        if any(each.name == "strategy.population_size" for each in changes):
            left_open.add("strategy.initial")  # an estimator makes these to suit the population's size
        refuse_changes(self._path, [each for each in changes if each.name not in left_open])

        adopt(search, changes, problem_arrays)
        for alias, operator in operators_of(search).items():
            then = header.get("operators", {}).get(alias, {})
            known = {name: value for name, value in then.items() if name in operator.settings}
            operator.settings = operator.spec.merged(operator.settings, known)
        remaining = changes_between(stored, search.parameters)
        # A kernel that no longer takes the problem leaves it to scikit-learn, whose scores it reproduced.
        refuse_changes(self._path, [each for each in remaining if each.name != "backend"])
        self._adopted = changes
        if changes:
            self._defaults = earlier

    def _evaluated(self, snapshot: Snapshot) -> Population:
        """The best genome, and some of the first and of the last."""
        state = snapshot.state
        assert state.stats.best is not None
        sample = Population(state.stats.best[None], np.array([state.stats.fitness]))
        for population in (self._probes, state.population, state.pending):
            if population:
                sample = sample + sample_of(population, PROBES)
        return sample


def adopted_by(path: Path) -> list[Change]:
    """The defaults that had changed when the search in `path` was last resumed."""
    return [Change(*change) for change in checkpoint_format.read(path)[0].get("adopted", [])]


def settings_in(path: Path) -> dict[str, Any]:
    return dict(checkpoint_format.read(path)[0]["settings"])


def other_objective(path: Path, reason: str) -> ValueError:
    return ValueError(
        f"The checkpoint {path} is of another objective: {reason}. Use a new checkpoint. If only noise is "
        "the cause, pass checkpoint=deap_fs.CheckpointPath(path, tolerance=...)."
    )


def _operator_settings(search: Search) -> dict[str, dict[str, Any]]:
    """Some of these, such as the spread of a crossover, are no setting of the strategy."""
    return {
        alias: operator.spec.filtered(operator.settings, lambda value: type(value) in (int, float, str))
        for alias, operator in operators_of(search).items()
    }
