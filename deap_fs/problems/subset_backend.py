"""Chooses what calculates the scores of subsets: a compiled kernel, or else scikit-learn."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from deap_fs._utils.arrays import Array
from deap_fs.problems.task import Task

if TYPE_CHECKING:
    from deap_fs.problems.compiled.backend import CompiledBackend


@dataclass(frozen=True)
class BackendChoice:
    """A compiled backend, or the reason why there is none."""

    compiled: "CompiledBackend | None" = None
    reason: str | None = None


@dataclass(frozen=True)
class BackendChooser:
    """The settings of a problem that decide its backend."""

    #: The columns that a search may choose.
    usable: Array
    n_jobs: int | None
    #: Whether the folds use only a sample of the rows.
    is_sample: bool
    #: Why no kernel may be used, if that is so.
    veto: str | None = None

    def choose(self, task: Task, sharing: "CompiledBackend | None" = None) -> BackendChoice:
        """`sharing` is a backend for the same data and model, whose tables are used again."""
        # A saved model imports this file too, and must predict without the wait for numba.
        from deap_fs.problems.compiled.backend import CompiledBackend
        from deap_fs.problems.compiled.preprocessing import NotCompiled

        if self.veto:
            return BackendChoice(reason=self.veto)
        try:
            if self.is_sample:
                return BackendChoice(CompiledBackend(task.on_used_rows(), self.usable, self.n_jobs))
            if sharing:
                return BackendChoice(sharing.with_task(task))
            return BackendChoice(CompiledBackend(task, self.usable, self.n_jobs))
        except NotCompiled as reason:
            return BackendChoice(reason=str(reason))
