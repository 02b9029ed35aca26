"""The models that the command line offers by name. None depends on a unit or on the order of the rows."""

import warnings
from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from deap_fs.cli.model_settings import apply_settings, check_names

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

#: The classifier, the regressor, and whether they need scaled features by their nature.
MODELS = {
    "knn": ("sklearn.neighbors:KNeighborsClassifier", "sklearn.neighbors:KNeighborsRegressor", True),
    "ridge": ("sklearn.linear_model:RidgeClassifier", "sklearn.linear_model:Ridge", True),
    "linear": ("sklearn.linear_model:LogisticRegression", "sklearn.linear_model:LinearRegression", True),
    "logistic": ("sklearn.linear_model:LogisticRegression", None, True),
    "pls": (None, "deap_fs.models.tuned_pls:TunedPLSRegression", False),
    "lda": ("sklearn.discriminant_analysis:LinearDiscriminantAnalysis", None, False),
    "nb": ("sklearn.naive_bayes:GaussianNB", None, False),
    "svm": ("sklearn.svm:SVC", "sklearn.svm:SVR", True),
    "tree": ("sklearn.tree:DecisionTreeClassifier", "sklearn.tree:DecisionTreeRegressor", False),
    "forest": ("sklearn.ensemble:RandomForestClassifier", "sklearn.ensemble:RandomForestRegressor", False),
    "boosting": (
        "sklearn.ensemble:HistGradientBoostingClassifier",
        "sklearn.ensemble:HistGradientBoostingRegressor",
        False,
    ),
}
#: These compare the features or the target with a fixed number: a smoothing, a margin or a least gap.
_WITH_THRESHOLDS = ("nb", "svm", "tree", "forest")
#: A column has many ties if this fraction of its cells repeat a value for at least the fourth time.
_TIED_FRACTION = 0.1
_REPEATS = 4
#: A leaf of one row has one class, so that the weights of the classes would hardly matter.
_BALANCED_LEAF = 5


def make_model(
    name: str,
    dataset: "Dataset",
    is_stored: Callable[[Any], bool] | None = None,
    settings: dict[str, Any] | None = None,
    balanced: bool = False,
) -> Any:
    """The named model, behind whatever preprocessing the data needs, to be fitted inside each fold.

    It is scikit-learn's plain model if `is_stored` says that a checkpoint was made with that.
    """
    from sklearn.compose import TransformedTargetRegressor

    import deap_fs as fs
    from deap_fs.models.quantile_bins import QuantileBins

    settings = dict(settings or {})
    check_names(settings, setting_names(name, dataset), name)
    model = _plain_model(name, dataset)
    scaled = MODELS[name][2]
    if is_stored and not (settings or balanced):
        plain = prepared(model, dataset, scaled)
        if is_stored(plain):
            return plain
    if name == "knn":
        model = _neighbors(model, dataset, settings, balanced)
    is_calibrated = _needs_calibrator(model, settings)
    apply_settings(model, settings, dataset, name)
    if balanced:
        _balance(model, dataset, settings)
    if is_calibrated:
        model = resolve_name("sklearn.calibration:CalibratedClassifierCV")(model, ensemble=False)
    if name in _WITH_THRESHOLDS and dataset.task != "classification":
        model = TransformedTargetRegressor(model, transformer=fs.TargetScaler(), check_inverse=False)
    pipeline = prepared(model, dataset, scaled or name in _WITH_THRESHOLDS)
    if name == "boosting" and getattr(model, "class_weight", None) is not None:
        pipeline.steps.insert(-1, ("quantilebins", QuantileBins(model.max_bins)))
    return pipeline


def setting_names(name: str, dataset: "Dataset") -> list[str]:
    """What `--set` may give to the named model."""
    names = set(_plain_model(name, dataset).get_params())
    if dataset.task == "classification":
        names.update({"knn": ["class_weight"], "svm": ["probability"]}.get(name, []))
    return sorted(names)


def _plain_model(name: str, dataset: "Dataset") -> Any:
    import deap_fs as fs

    classifier, regressor, _ = MODELS[name]
    kind = classifier if dataset.task == "classification" else regressor
    if kind is None:
        raise ValueError(f"--model {name} does not do {dataset.task}. If the task is wrong, give --task.")
    model = resolve_name(kind)()
    if name == "pls" and dataset.ordered:
        model.set_params(cv=fs.OrderedFolds())  # outside a search, its own folds choose the components
    if name == "boosting":
        model.set_params(**_boosting_settings(len(dataset.X)))
    return model


def _boosting_settings(rows: int) -> dict[str, Any]:
    """Few and small trees, since a search fits thousands. The usual leaf of 20 rows is for long tables."""
    return {
        "max_iter": 30,
        "learning_rate": 0.25,
        "max_leaf_nodes": min(max(rows // 100, 4), 16),
        "min_samples_leaf": min(max(rows // 20, 2), 20),
        "l2_regularization": 1.0,
        "max_bins": 63,
        "early_stopping": False,
    }


def _neighbors(plain: Any, dataset: "Dataset", settings: dict[str, Any], balanced: bool) -> Any:
    """Our own nearest neighbours if the table has ties or the classes have weights, and else `plain`."""
    import deap_fs as fs
    from deap_fs.models.tied_neighbors import MOST_ROWS_OF_TREE

    own = fs.TiedNeighborsClassifier() if dataset.task == "classification" else fs.TiedNeighborsRegressor()
    foreign = sorted(settings.keys() - own.get_params())
    is_weighted = balanced or "class_weight" in settings
    if is_weighted and foreign:
        raise ValueError(f"--model knn cannot weigh the classes together with --set {foreign[0]}.")
    if is_weighted or (not foreign and _has_many_ties(dataset.X)):
        return own
    if len(dataset.X) > MOST_ROWS_OF_TREE:
        plain.set_params(algorithm="brute")
    return plain


def _needs_calibrator(model: Any, settings: dict[str, Any]) -> bool:
    """scikit-learn is replacing an SVM's `probability` with a wrapper, which no kernel reproduces.

    So the setting is used for as long as it exists, and after that it is taken out of `settings`.
    """
    if "probability" not in settings:
        return False
    if "probability" not in model.get_params():
        return bool(settings.pop("probability"))
    warnings.filterwarnings("ignore", ".*(`probability`|`prob[AB]_`).* deprecated", FutureWarning)
    return False


def _balance(model: Any, dataset: "Dataset", settings: dict[str, Any]) -> None:
    for name in settings.keys() & {"class_weight", "priors"}:
        raise ValueError(f"Give --balanced or --set {name}, not both.")
    if "priors" in model.get_params():
        _check_every_fold_has_every_class(dataset)
        count = dataset.y.nunique()
        model.set_params(priors=[1 / count] * count)
    else:
        model.set_params(class_weight="balanced")
    if model.get_params().get("min_samples_leaf") == 1 and "min_samples_leaf" not in settings:
        model.set_params(min_samples_leaf=_BALANCED_LEAF)


def _check_every_fold_has_every_class(dataset: "Dataset") -> None:
    """Priors need that. An outer and an inner fold may each hold out one of a class's rows or groups."""
    counts = dataset.y.value_counts()
    unit = "row(s)"
    if dataset.groups is not None:
        counts = dataset.groups.groupby(dataset.y).nunique()
        unit = "group(s)"
    if counts.min() < 3:
        raise ValueError(
            f"The class {str(counts.idxmin())!r} has only {counts.min()} {unit}. With this model, --balanced "
            "needs 3 of each class. --model logistic can do with fewer."
        )


def _has_many_ties(X: Any) -> bool:
    """Whether some subset of the columns would leave many rows at equal distances."""
    import numpy as np

    if not X.select_dtypes(exclude=["number", "bool"]).columns.empty:
        return True
    values = np.sort(X.to_numpy(float, na_value=np.inf), axis=0)  # missing cells are filled alike
    repeats = np.count_nonzero(values[_REPEATS:] == values[:-_REPEATS], axis=0)
    return bool(repeats.max() > _TIED_FRACTION * len(X))


def prepared(model: Any, dataset: "Dataset", scaled: bool) -> Any:
    """A pipeline that encodes the data's text and fills its gaps, and ends in `model`."""
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from deap_fs._utils import limits
    from deap_fs.models.one_hot import OneHotText
    from deap_fs.tables.new_rows import categories_of

    # A scaler would silently take such a column for a constant.
    limits.check_magnitudes("The table", dataset.X.select_dtypes("number").to_numpy(float, na_value=0.0))
    steps: list[Any] = []
    if categories := categories_of(dataset.X):
        steps.append(OneHotText(categories))
    if dataset.X.isna().any(axis=None):
        steps.append(SimpleImputer(keep_empty_features=True))
    if scaled:
        steps.append(StandardScaler())
    return make_pipeline(*steps, model)
