"""The contract that every strategy must keep, as checks that you can run on your own."""

import pickle
from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import numpy as np
from deap import algorithms, tools
from deap.base import Toolbox

from deap_fs._utils.arrays import Array
from deap_fs._utils.global_generators import global_states, seeded_globally
from deap_fs.evolution.archive import Archive
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.result import Result
from deap_fs.evolution.strategies.own_loop import Loop
from deap_fs.evolution.strategy import Strategy
from deap_fs.evolution.toolbox import make_toolbox
from deap_fs.problems.objective import Objective
from deap_fs.spaces import Bits, Masks, Reals, Space
from deap_fs.tracking.automatic import autolog_suspended
from deap_fs.tracking.running import run

__all__ = ["check_strategy"]

#: A prime, so that it interrupts a generation of any usual size.
_BUDGET = 431


def check_strategy(strategy: Strategy, spaces: Iterable[Space] | None = None) -> None:
    """Check that a strategy works wherever ours do. It raises `AssertionError` at the first broken rule.

    The rules are these. It stores its arguments, and a search leaves it unchanged. It meets the budget, and
    its result is the best genome evaluated. One seed gives one result, without `random` or `numpy.random`. It
    takes the same course in `eaGenerateUpdate`, after pickling, and when resumed from a checkpoint. It bears
    failures.

    Parameters
    ----------
    strategy : Strategy
        The object to check.
    spaces : iterable of Space, optional
        The spaces that it is meant for. By default it is tried on masks, bit strings and real vectors, and is
        checked on each of those on which it runs at all.

    Examples
    --------
    >>> fs.testing.check_strategy(fs.GA(20))
    """
    if not isinstance(strategy, Strategy):
        raise AssertionError(f"{strategy!r} must be an object of a subclass of deap_fs.Strategy.")
    with autolog_suspended(), seeded_globally(0):
        _check_settings(strategy)
        for space in _suitable(strategy) if spaces is None else spaces:
            trial = _Trial(strategy, space)
            for check in (_check_result, _check_seed, _check_pickling, _check_failures):
                check(trial)
            # With the budget as the horizon, another budget or none is another search.
            if not isinstance(strategy, Loop) and strategy.horizon != "budget":
                _check_deaps_loop(trial)
                _check_checkpoint(trial)


class _Trial:
    """A strategy on a smooth problem over one space."""

    def __init__(self, strategy: Strategy, space: Space) -> None:
        self.strategy = strategy
        self.space = space
        self._worth = np.sin(np.arange(space.size) + 1.0)

    def function(self, genomes: Array) -> Array:
        values = (genomes * self._worth).sum(axis=1) - 0.1 * np.square(genomes, dtype=float).sum(axis=1)
        if self.strategy.multi_objective:
            return np.column_stack([values, genomes.sum(axis=1)])
        return np.asarray(values)

    def toolbox(
        self, strategy: Strategy | None = None, function: Callable[[Array], Array] | None = None
    ) -> Toolbox:
        return make_toolbox(
            Objective(function or self.function, self.space), strategy or self.strategy, seed=0
        )

    def run(
        self, toolbox: Toolbox | None = None, budget: int = _BUDGET, *observers: Observer, **rest: Any
    ) -> Result:
        return run(toolbox or self.toolbox(), budget, observers=observers, **rest)

    def require(self, holds: Any, rule: str) -> None:
        if not holds:
            raise AssertionError(f"{self.strategy!r} over {type(self.space).__name__}: {rule}")


def _course(result: Result) -> str:
    """The history without its times, as text in which NaN equals itself."""
    rows = [
        {name: value for name, value in row.items() if name != "elapsed_seconds"} for row in result.records
    ]
    return repr((rows, result.best.tolist()))


def _suitable(strategy: Strategy) -> list[Space]:
    masks = Masks(24, 2, 12, required=[0], excluded=[1], information=_information)
    suitable: list[Space] = []
    errors = []
    for space in (masks, Bits(24), Reals(6, -2.0, 3.0)):
        try:
            _Trial(deepcopy(strategy), space).run()
        except (AttributeError, TypeError, ValueError) as error:
            errors.append(error)
        else:
            suitable.append(space)
    if not suitable:
        causes = "; ".join(dict.fromkeys(map(str, errors)))
        raise AssertionError(
            f"{strategy!r} runs on none of masks, bit strings and real vectors: {causes}"
        ) from errors[0]
    return suitable


def _information() -> Array:
    return np.linspace(0, 1, 24)


def _check_settings(strategy: Strategy) -> None:
    code = getattr(type(strategy).__init__, "__code__", None)
    for name in code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount] if code else ():
        if not hasattr(strategy, name):
            raise AssertionError(
                f"{type(strategy).__name__} must store its argument as self.{name}, for logs and sweeps."
            )


def _check_result(trial: _Trial) -> None:
    before = cloudpickle.dumps(vars(trial.strategy))
    archive = Archive()
    result = trial.run(None, _BUDGET, archive)
    trial.require(
        cloudpickle.dumps(vars(trial.strategy)) == before,
        "a search changes the strategy's own attributes. Keep what changes in context.memory.",
    )
    is_complete = result.evaluations == _BUDGET or result.stop_reason == "exhausted"
    trial.require(is_complete and len(archive) == result.evaluations, "it does not meet the budget.")
    trial.require(
        not result.failures or isinstance(trial.strategy, Loop), "it asks for genomes that hold NaN."
    )
    again = np.ravel(trial.function(result.best[None]))[0]
    trial.require(np.isclose(again, result.fitness), "the result does not have the reported fitness.")


def _check_seed(trial: _Trial) -> None:
    before = global_states()
    first = trial.run()
    trial.require(global_states() == before, "it draws from `random` or `numpy.random`. Use context.rng.")
    trial.require(
        _course(trial.run()) == _course(first), "one seed gives two results. Draw only from context.rng."
    )


def _check_pickling(trial: _Trial) -> None:
    try:
        twin = pickle.loads(cloudpickle.dumps(trial.strategy))
    except (AttributeError, TypeError, pickle.PicklingError) as error:
        raise AssertionError(f"{trial.strategy!r} cannot be sent to a worker process: {error}") from error
    trial.require(_course(trial.run(trial.toolbox(twin))) == _course(trial.run()), "pickling changes it.")


def _check_failures(trial: _Trial) -> None:
    def failing(genomes: Array) -> Array:
        values = trial.function(genomes)
        fails = (np.ravel(values[..., 0] if values.ndim > 1 else values) * 1000).round() % 5 == 0
        values[fails] = np.nan
        return values

    archive = Archive()
    with np.errstate(all="ignore"):
        trial.run(trial.toolbox(function=failing), _BUDGET, archive)
    trial.require(
        not np.isnan(archive.genomes.astype(float)).any(),
        "after a failure, whose fitness is minus infinity, it asks for genomes that hold NaN.",
    )


def _check_deaps_loop(trial: _Trial) -> None:
    toolbox = trial.toolbox()
    archive = Archive()
    whole = trial.run(None, _BUDGET, archive).records[:-1][:4]
    if not whole:
        return
    evaluated: list[Array] = []
    statistics = tools.Statistics(np.array)
    statistics.register("genomes", evaluated.extend)
    algorithms.eaGenerateUpdate(toolbox, len(whole), stats=statistics, verbose=False)
    is_same = np.array_equal(evaluated, archive.genomes[: int(whole[-1]["evaluations"])])
    trial.require(is_same, "it takes another course in eaGenerateUpdate.")


def _check_checkpoint(trial: _Trial) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "search.npz")
        try:
            trial.run(None, _BUDGET // 2, checkpoint=path)
            resumed = trial.run(checkpoint=path)
        except (AttributeError, KeyError, ValueError) as error:
            raise AssertionError(
                f"{trial.strategy!r} cannot be resumed from a checkpoint: {error}"
            ) from error
    trial.require(
        _course(resumed) == _course(trial.run()),
        "a search that is resumed from a checkpoint takes another course. Keep all state in context.memory.",
    )
