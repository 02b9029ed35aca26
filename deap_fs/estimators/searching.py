"""What every estimator that runs a search shares."""

import os
import uuid
from collections.abc import Iterable
from inspect import signature
from pathlib import Path
from typing import Any, Self, TypeAlias

from sklearn.base import BaseEstimator

from deap_fs import checks
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.strategy import Strategy
from deap_fs.evolution.toolbox import as_strategy, make_toolbox
from deap_fs.files import replacing
from deap_fs.problems.seeding import as_seed
from deap_fs.running import Result, run
from deap_fs.spaces import Problem

Folder: TypeAlias = str | os.PathLike[str] | None


class SearchingEstimator(BaseEstimator):
    strategy: Strategy | str
    budget: Any
    random_state: Any

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn; `strategy__...` also works when the strategy is given by name."""
        if any(name.startswith("strategy__") for name in params):
            strategy = as_strategy(params.get("strategy", self.strategy))
            params["strategy"] = type(strategy)(**strategy.get_params())  # others may share the original
        super().set_params(**params)
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A model that an earlier release saved takes the defaults of the parameters added since."""
        parameters = signature(type(self)).parameters.values()
        super().__setstate__({p.name: p.default for p in parameters if p.default is not p.empty} | state)

    def _seed(self, checkpoint: Folder) -> int:
        """`random_state` as a number. Without one, a fit with a checkpoint keeps the seed that it drew."""
        seed = as_seed(self.random_state)
        if checkpoint is None or self.random_state is not None:
            return seed
        return int(_kept(Path(checkpoint, "seed"), str(seed)))

    @staticmethod
    def _family_key(checkpoint: Folder) -> str | None:
        return None if checkpoint is None else _kept(Path(checkpoint, "key"), uuid.uuid4().hex)

    def _run(
        self,
        problem: Problem,
        seed: int,
        observers: Iterable[Observer],
        checkpoint: Folder,
        number: int = 0,
        *,
        strategy: Strategy | None = None,
        budget: int | None = None,
    ) -> Result:
        """`strategy` and `budget` take the place of the estimator's own."""
        file = None if checkpoint is None else Path(checkpoint, f"search-{number}.npz")
        return run(
            make_toolbox(problem, strategy or self.strategy, seed),
            checks.whole("budget", budget or self.budget),
            observers=observers,
            checkpoint=file,
        )


def _kept(path: Path, text: str) -> str:
    """What `path` holds, which is `text` if it is new."""
    if not path.exists():
        with replacing(path) as file:
            file.write(text.encode())
    return path.read_text()
