"""Takes sample weights and groups to the models that use them."""

from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from deap_fs._utils.arrays import Array
from deap_fs.validation.scorers import final_step


def weights_for_fit(estimator: Any, weights: Array | None) -> dict[str, Any]:
    """The argument that takes sample weights to the final step; none if that step has no use for them."""
    if weights is None or not has_fit_parameter(final_step(estimator), "sample_weight"):
        return {}
    path = ""
    while isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, estimator = estimator.steps[-1]
        path += f"{name}__"
    return {f"{path}sample_weight": weights}
