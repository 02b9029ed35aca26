"""Where strategies compete at one budget, their schedules all end with that budget."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import clone

from deap_fs.evolution.strategies.names import as_strategy
from deap_fs.evolution.strategy import with_horizon_of_budget
from deap_fs.studies.core.design import search_in
from deap_fs.studies.core.journal import Journal
from deap_fs.studies.core.options import Options

_SETTING = "horizon_from_budget"


@dataclass(frozen=True)
class Horizons:
    """Whether a study gives the horizon of the budget to the strategies that have none."""

    follow_budget: bool

    @classmethod
    def of(cls, options: Options) -> Self:
        """It does, unless it resumes a journal whose searches had their strategies' default horizons."""
        stored = Journal.stored_settings(options.get("checkpoint"))
        return cls(stored is None or stored.get(_SETTING, False))

    def settings(self) -> dict[str, Any]:
        return {_SETTING: self.follow_budget}

    def given_to(self, model: Any) -> Any:
        """`model` as it takes part in the study."""
        prefix, search = search_in(model)
        if search is None or not self.follow_budget:
            return model
        strategy = with_horizon_of_budget(as_strategy(search.strategy))
        return clone(model).set_params(**{f"{prefix}strategy": strategy})
