"""Every name of another library that we use although it is private, or is missing from its documentation.

Any release of a library may change such a name. So tests/utils/test_private_names.py tries each of them, and
fails if other code uses one that is not listed here. Importing this module imports none of the libraries.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

#: The attribute that scikit-learn's `set_output` leaves on an estimator.
OUTPUT_SETTING = "_sklearn_output_config"
#: These draw from `random` in Dask's background threads, for example at each heartbeat of a worker.
DASK_MODULES_THAT_DRAW = (
    "dask.sizeof",
    "distributed.utils_comm",
    "distributed.comm.core",
    "distributed.scheduler",
)
#: The member of a skops archive that describes the model. Each object in it has `__module__` and `__class__`.
SKOPS_SCHEMA = "schema.json"
#: The name of the class of what `make_scorer` returns. Stored studies hold it.
SCORER_CLASS = "_Scorer"

#: The uses that cannot move here, by the module or package that has them. Only `tracking` may import MLflow.
USED_IN_PLACE = {
    "_utils.autolog_guard": ("mlflow.utils.autologging_utils.disable_autologging",),
    "_utils.compile_clock": ("numba.core.event",),
    # skops asks this function for its list of trusted estimators while it is imported, and we swap it.
    "cli.quick_start": ("sklearn.utils.all_estimators",),
    "estimators": ("sklearn.feature_selection.SelectorMixin._get_support_mask",),  # selectors override it
    # Saved models name these classes, and the others of `_PARTS` there, by their private modules.
    "estimators.trusted_types": ("sklearn.calibration._SigmoidCalibration", "sklearn.tree._tree.Tree"),
    # A search keeps all the attributes of the optimiser, so that a checkpoint holds them.
    "evolution.strategies.cmaes": (
        "cmaes.CMA._eigen_decomposition",
        "cmaes.CMA._mean",
        "cmaes.CMA._rng",
        "cmaes.CMA._sigma",
        "cmaes.CMA._tolfun",
    ),
    "kernels": (
        "numba.core.cgutils",
        "numba.core.codegen.get_host_cpu_features",
        "numba.core.config.CPU_FEATURES",
    ),
    "kernels.compiling": (
        "numba.core.compiler.Flags.nrt",  # the option `_nrt` of `njit`
        "numba.core.dispatcher.Dispatcher._cache",
    ),
    "kernels.disk_cache": (
        "numba.core.caching.FunctionCache._cache_file",
        "numba.core.caching.FunctionCache._impl",
        "numba.core.caching.IndexDataCacheFile._dump",
        "numba.core.caching.IndexDataCacheFile._load_index",
    ),
    "tracking.mlflow.client": (
        "mlflow.store.artifact.artifact_repository_registry.get_artifact_repository",
        "mlflow.tracking.context.registry.resolve_tags",
    ),
    "tracking.mlflow.http_retries": ("urllib3.Retry.increment", "urllib3.Retry.is_retry"),  # we wrap both
    "tracking.mlflow.opening": ("mlflow.tracking.context.default_context.DefaultRunContext",),
    "tracking.mlflow.sql_stores": (
        "mlflow.store.db.db_types.DATABASE_ENGINES",
        "mlflow.store.db.utils._get_latest_schema_revision",
        "mlflow.store.db.utils.create_sqlalchemy_engine",
        "mlflow.store.tracking.sqlalchemy_store.SqlAlchemyStore",
    ),
    "tracking.mlflow.whole_runs": (
        "mlflow.store.tracking.dbmodels.models",  # the tables, in the schemas of `TESTED_SCHEMAS` alone
        "mlflow.utils.file_utils.local_file_uri_to_path",
        "mlflow.utils.uri.append_to_uri_path",
        "mlflow.utils.uri.is_local_uri",
    ),
}


class ScorerParts(NamedTuple):
    """What `make_scorer` was given."""

    function: Callable[..., Any]
    keywords: dict[str, Any]
    sign: int
    #: The name of the estimator's method that it calls, or several names in the order of preference.
    response_method: Any


def scorer_parts(scorer: Any) -> ScorerParts | None:
    """None unless `make_scorer` made the scorer."""
    if not hasattr(scorer, "_score_func"):
        return None
    return ScorerParts(scorer._score_func, scorer._kwargs, scorer._sign, scorer._response_method)


def scorer_text(scorer: Any) -> str:
    """Its `repr`, which in scikit-learn 1.6 fails for a function without a name, such as a `partial`."""
    try:
        return repr(scorer)
    except AttributeError:
        return repr(scorer_parts(scorer))


def function_of_scorer(name: str) -> Callable[..., Any]:
    """The metric behind one of scikit-learn's named scorers. Some have no public name of their own."""
    from sklearn.metrics import get_scorer

    function: Callable[..., Any] = get_scorer(name)._score_func
    return function


def check_parameter(estimator: Any, name: str, value: Any) -> None:
    """Raise the `ValueError` that scikit-learn's `fit` would raise for this value of a parameter."""
    from sklearn.utils._param_validation import validate_parameter_constraints

    constraints = getattr(estimator, "_parameter_constraints", {})
    validate_parameter_constraints(constraints, {name: value}, type(estimator).__name__)
