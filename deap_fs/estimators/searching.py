"""What every estimator that runs a search shares."""

import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from inspect import signature
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.checks import check_int
from deap_fs._utils.files import atomic_write
from deap_fs._utils.frames import labels_of
from deap_fs._utils.global_generators import seeded_globally
from deap_fs._utils.plain import plain, plain_settings
from deap_fs._utils.seeding import as_seed
from deap_fs._utils.typing import PathLike, RandomStateLike
from deap_fs.estimators.display import ShowsItsChoice
from deap_fs.estimators.domain.region import Domain
from deap_fs.estimators.inputs import full_width, needed_columns
from deap_fs.evolution.adoption import EarlierDefaults, same
from deap_fs.evolution.generation import Observer
from deap_fs.evolution.result import Result
from deap_fs.evolution.strategies.names import StrategyChoice, as_strategy
from deap_fs.evolution.strategy import Strategy
from deap_fs.evolution.toolbox import make_toolbox, runs_foreign_code
from deap_fs.spaces import Problem
from deap_fs.tracking.checkpoint import CheckpointPath, adopted_by, settings_in, tolerance_of
from deap_fs.tracking.defaults import DEFAULTS_OF_FORMAT_1, as_argument, defaults_of
from deap_fs.tracking.mlflow.logger import MLflowLogger
from deap_fs.tracking.running import run

Folder: TypeAlias = PathLike | None


class SearchingEstimator(ShowsItsChoice):
    """The base of the estimators that have a `strategy`, a `budget` and a `random_state`."""

    strategy: StrategyChoice
    budget: Any
    random_state: RandomStateLike
    #: A logged search has its own strategy and starting genomes, so `rerun` needs only the problem.
    _omitted_from_blueprint = ("strategy", "start_from", "initial_weights", "random_state")
    _was_loaded = False

    def set_params(self, **params: Any) -> Self:
        """Set parameters as in scikit-learn. `strategy__...` also works for a strategy given by name."""
        if any(name.startswith("strategy__") for name in params):
            strategy = as_strategy(params.get("strategy", self.strategy))
            params["strategy"] = copy(strategy)  # others may share the original
        super().set_params(**params)
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A model that an earlier release saved takes the defaults of the parameters added since."""
        parameters = signature(type(self)).parameters.values()
        defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
        super().__setstate__(defaults | state)
        if "feature_names_in_" in state:
            self._was_loaded = True

    def _needed_mask(self) -> Array:
        """The columns on which the answers depend."""
        return np.asarray(getattr(self, "support_", np.ones(self.n_features_in_, dtype=bool)))

    def _record_domain(self, X: Data, groups: Any) -> None:
        """The last step of a fit."""
        self.domain_ = Domain(X, self._needed_mask(), groups)

    def _full_width(self, X: Data) -> Data:
        """`X` with the columns of `fit`, if the model may take its own from it by name.

        scikit-learn requires a fitted estimator to refuse a frame whose columns have moved or are cut short.
        So until it is loaded, it takes no other frame than one of just the selected columns.
        """
        labels = labels_of(X)
        if labels is None or not hasattr(self, "feature_names_in_"):
            return X
        is_narrow = len(labels) < self.n_features_in_
        if self._was_loaded or (is_narrow and set(map(str, labels)) == set(needed_columns(self))):
            return full_width(self, X)
        return X

    @property
    def failures_(self) -> int:
        """The number of candidates that failed and ranked last, in all the searches of `history_`."""
        history = self.history_
        if "search" in history:
            return int(history.groupby("search")["failures"].max().sum())
        return int(history["failures"].max())

    def _seed(self, checkpoint: Folder) -> int:
        """`random_state` as a number. Without one, a fit with a checkpoint keeps the seed that it drew.

        A fit calls this first, so it is also here that the parameters go back to a checkpoint's defaults.
        """
        if checkpoint is not None:
            self._adopt_defaults(Path(checkpoint))
        seed = as_seed(self.random_state)
        if checkpoint is not None and self.random_state is None:
            seed = int(_read_or_create(Path(checkpoint, "seed"), str(seed)))
        self._fit_seed = seed
        return seed

    def _adopt_defaults(self, folder: Path) -> None:
        """Give each parameter that was left to its default, then and now, the default that it had then."""
        defaults = defaults_of(type(self))
        params = self.get_params(deep=False)
        left_open = {
            name: defaults.get(name)
            for name, value in params.items()
            if same(plain(value), defaults.get(name))
        }
        record = folder / "defaults.json"
        first_search = search_file(folder)
        kind = type(self).__name__
        earlier = left_open
        if first_search.exists() and not record.exists() and kind in DEFAULTS_OF_FORMAT_1:
            searched = settings_in(first_search)
            earlier = {
                name: value
                for name, value in DEFAULTS_OF_FORMAT_1[kind].items()
                if name in left_open and not same(searched.get(name), left_open[name])
            }
        if not first_search.exists():
            record.unlink(missing_ok=True)  # a fit that stored nothing has settled nothing
        for name, value in json.loads(_read_or_create(record, json.dumps(earlier))).items():
            if name in left_open and not same(value, left_open[name]):
                setattr(self, name, as_argument(value))

    @staticmethod
    def _family_key(checkpoint: Folder) -> str | None:
        """The key by which a resumed fit finds the parent run of its searches."""
        if checkpoint is None:
            return None
        return _read_or_create(Path(checkpoint, "key"), uuid.uuid4().hex)

    @contextmanager
    def _under_parent_run(self, observers: list[Observer], seed: int, checkpoint: Folder) -> Iterator[None]:
        """Within this block, MLflow logs the searches as the children of one run."""
        with ExitStack() as runs:
            for logger in observers:
                if isinstance(logger, MLflowLogger):
                    settings = plain_settings("model", self) | {"seed": seed}
                    key = self._family_key(checkpoint)
                    runs.enter_context(logger.parent_run(type(self).__name__, settings, key))
            yield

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
        """Run one search. `strategy` and `budget`, if given, take the place of the estimator's own."""
        file = None
        if checkpoint is not None:
            file = CheckpointPath(search_file(checkpoint, number), tolerance_of(checkpoint))
            if number and not Path(file).exists():
                observers = [EarlierDefaults(adopted_by(search_file(checkpoint))), *observers]
        toolbox = make_toolbox(problem, strategy or self.strategy, seed)
        toolbox.search.estimator = self
        toolbox.search.place_in_fit = self._fit_seed, number
        budget = check_int("budget", budget or self.budget)
        with ExitStack() as stack:
            if runs_foreign_code(toolbox.search):
                stack.enter_context(seeded_globally(seed))
            return run(toolbox, budget, observers=observers, checkpoint=file)


def search_file(folder: PathLike, number: int = 0) -> Path:
    """Where a fit keeps its search of this number."""
    return Path(folder, f"search-{number}.npz")


def _read_or_create(path: Path, text: str) -> str:
    """Return the text of the file, after writing `text` to it if it does not exist."""
    if not path.exists():
        with atomic_write(path) as file:
            file.write(text.encode())
    return path.read_text()
