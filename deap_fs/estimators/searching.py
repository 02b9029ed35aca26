"""What every estimator that runs a search shares."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from deap_fs.evolution.strategy import Strategy
from deap_fs.evolution.toolbox import as_strategy


class SearchingEstimator(BaseEstimator):
    strategy: Strategy | str
    budget: int
    random_state: Any

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn; `strategy__...` also works when the strategy is given by name."""
        if any(name.startswith("strategy__") for name in params):
            strategy = as_strategy(params.get("strategy", self.strategy))
            params["strategy"] = type(strategy)(**strategy.get_params())  # others may share the original
        super().set_params(**params)
        return self
