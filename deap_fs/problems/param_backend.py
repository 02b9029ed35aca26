"""Scores subsets that each have their own setting of the searched parameters.

A kernel takes some parameters as it runs, such as C or k. Each setting of the others has its own layout.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from deap_fs._utils.arrays import Array
from deap_fs.problems import fitting
from deap_fs.problems.param_tasks import Codes, ParamTasks, keep, with_code
from deap_fs.problems.subset_backend import BackendChoice, BackendChooser

if TYPE_CHECKING:
    from deap_fs.problems.compiled.backend import CompiledBackend

#: Before the search, so many values of one parameter are tried for a kernel.
_MOST_PROBES = 8


class _Roles(NamedTuple):
    """What the genes do, once the steps are chosen. A gene that is in neither has no effect."""

    #: The positions of the genes that the kernel takes as it runs, under their names in the model.
    settable: dict[str, int]
    #: Which genes need a layout for each value.
    is_laid_out: Array


class ParamBackend:
    """`sharing` is a backend for the same data and genes, whose tables are used again."""

    def __init__(self, tasks: ParamTasks, chooser: BackendChooser, sharing: "ParamBackend | None") -> None:
        self._tasks = tasks
        self._chooser = chooser
        self._layouts: dict[Codes, BackendChoice] = {}
        self._shared_layouts = self._layouts
        self._roles: dict[Codes, _Roles] = {}
        #: Why some settings go through scikit-learn, or None if all those that were tried are compiled.
        self.reason: str | None
        if sharing:
            self._shared_layouts = sharing._shared_layouts
            self._roles = sharing._roles
            self.reason = sharing.reason
        else:
            self.reason = chooser.veto or self._first_reason()

    def _first_reason(self) -> str | None:
        tasks = self._tasks
        for codes in tasks.step_choices():
            trials = [codes]
            for place in np.flatnonzero(self._roles_of(codes).is_laid_out).tolist():
                if place not in tasks.step_genes:
                    probes = tasks.genes[place].probes[1:_MOST_PROBES]
                    trials += [with_code(codes, place, code) for code in probes]
            for trial in trials:
                with suppress(ValueError):  # no backend can fit this setting
                    if reason := self._layout(trial).reason:
                        return reason
        return None

    def _roles_of(self, codes: Codes) -> _Roles:
        key = tuple(codes[place] for place in self._tasks.step_genes)
        if key not in self._roles:
            self._roles[key] = self._find_roles(codes)
        return self._roles[key]

    def _find_roles(self, codes: Codes) -> _Roles:
        from deap_fs.problems.compiled.backend import predictor_class
        from deap_fs.problems.compiled.fit_inputs import steps_of
        from deap_fs.problems.compiled.preprocessing import NotCompiled

        tasks = self._tasks
        parts = tasks.parts_of(codes)
        model = steps_of(parts.estimator)[-1]
        tests = {}
        with suppress(NotCompiled):
            tests = predictor_class(model, tasks.task.columns).settable
        roles = _Roles({}, np.zeros(len(codes), dtype=bool))
        for place, owner in parts.owners.items():
            gene = tasks.genes[place]
            name = gene.name.rpartition("__")[2]
            if owner is model and name in tests and all(map(tests[name], gene.options())):
                roles.settable[name] = place
            else:
                roles.is_laid_out[place] = True
        return roles

    def _layout(self, codes: Codes) -> BackendChoice:
        choice = self._layouts.get(codes)
        if choice is None:
            shared = self._shared_layouts.get(codes, BackendChoice())
            task = self._tasks.task_of(codes)
            sharing = None
            if shared.compiled and shared.compiled.preprocessing is task.preprocessing:
                sharing = shared.compiled
            choice = self._chooser.choose(task, sharing)
            keep(self._layouts, codes, choice, self._tasks.capacity)
        return choice

    def score(self, masks: Array, codes: Array) -> Array:
        """The score of each mask with its row of `codes`, or NaN for one that scikit-learn must decide."""
        scores = np.full(len(masks), np.nan)
        if self._chooser.veto:
            return scores
        genes = self._tasks.genes
        for rows in _equal_rows(codes[:, self._tasks.step_genes]):
            roles = self._roles_of(codes[rows[0]].tolist())
            layouts = np.where(roles.is_laid_out, codes[rows], self._tasks.lowest)
            for members in _equal_rows(layouts):
                compiled = self._compiled(tuple(layouts[members[0]].tolist()))
                own = rows[members]
                if compiled:
                    settings = {name: genes[at].values(codes[own, at]) for name, at in roles.settable.items()}
                    scores[own] = compiled.score(masks[own], settings)
        return scores

    def _compiled(self, codes: Codes) -> "CompiledBackend | None":
        try:
            return self._layout(codes).compiled
        except Exception:  # scikit-learn fails on this setting too, and then it ranks last
            return None


def _equal_rows(matrix: Array) -> list[Array]:
    """The positions of each distinct row."""
    if not len(matrix):
        return []
    if (matrix == matrix[0]).all():
        return [np.arange(len(matrix))]
    groups: dict[tuple[float, ...], list[int]] = {}
    for position, row in enumerate(matrix.tolist()):
        groups.setdefault(tuple(row), []).append(position)
    return [np.array(positions) for positions in groups.values()]


def score_each(tasks: ParamTasks, rows: Array, count_done: Callable[[int], None] | None = None) -> Array:
    """As `fitting.score_each`, for rows that have a mask of the columns and then the codes."""
    scores = np.full(len(rows), np.nan)
    masks, codes = np.hsplit(rows, [tasks.task.columns.count])
    for members in _equal_rows(codes):
        with suppress(Exception):
            task = tasks.task_of(codes[members[0]].tolist())
            scores[members] = fitting.score_each(task, masks[members] > 0)
        if count_done:
            count_done(len(members))
    return scores
