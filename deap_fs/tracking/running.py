"""`run`: a search with its checkpoint, and with the logger that `autolog` asks for."""

import os
from collections.abc import Iterable

from deap.base import Toolbox

from deap_fs.evolution.adoption import Preparer
from deap_fs.evolution.generation import Observer, Records
from deap_fs.evolution.result import Result
from deap_fs.evolution.run import Run, StoppingRules
from deap_fs.evolution.search import Search
from deap_fs.tracking.automatic import with_automatic_logger
from deap_fs.tracking.checkpoint import Checkpoint

DEFAULT_BUDGET = 3000


def run(
    toolbox: Toolbox,
    budget: int | None = None,
    *,
    generations: int | None = None,
    target: float | None = None,
    patience: int | None = None,
    max_seconds: float | None = None,
    observers: Iterable[Observer] = (),
    checkpoint: str | os.PathLike[str] | None = None,
) -> Result:
    """Run the toolbox's search from its seed until the first stopping rule is met.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        Filled by `make_toolbox` or `register`.
    budget : int, optional
        The exact number of candidates to evaluate, cached or not. It is 3000 unless `generations` or
        `max_seconds` is given.
    generations : int, optional
        Stop after this many, the start included.
    target : float, optional
        Stop once the fitness is at least this good.
    patience : int, optional
        Stop after this many generations without a new best, or a better front.
    max_seconds : float, optional
        Stop after the generation in which this time runs out.
    observers : iterable of callable
        Each is called with every `Generation`.
    checkpoint : path, optional
        A file in which to keep the search. If it exists, the search goes on from it, exactly as if it had
        never stopped; the budget and the generations count from the very start. A file of other settings
        or of another objective is refused: see `CheckpointPath`.

    Returns
    -------
    Result

    Examples
    --------
    >>> problem = fs.Objective(lambda bits: bits.sum(axis=1), fs.Bits(40))
    >>> result = fs.run(fs.make_toolbox(problem, fs.GA(), seed=0), budget=2000)
    >>> result.evaluations, result.fitness
    (2000, 40.0)
    """
    search = Search.of(toolbox)
    search.check_toolbox(toolbox)
    if budget is None and generations is None and max_seconds is None:
        budget = DEFAULT_BUDGET
    rules = StoppingRules(budget, generations, target, patience, max_seconds)
    observers = with_automatic_logger(list(observers))
    search.restart()
    search.plan_for(rules.budget)
    for observer in observers:
        if isinstance(observer, Preparer):
            observer.prepare(search)
    records: Records = []
    key = None
    if checkpoint is not None:
        keeper = Checkpoint(checkpoint, search, records)
        keeper.resume()
        observers.insert(0, keeper)
        key = keeper.key
    return Run(search, rules, observers, records).complete(key)
