"""The models that the command line offers by name."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

#: The classifier, the regressor, and whether they need scaled features.
MODELS = {
    "knn": ("sklearn.neighbors:KNeighborsClassifier", "sklearn.neighbors:KNeighborsRegressor", True),
    "ridge": ("sklearn.linear_model:RidgeClassifier", "sklearn.linear_model:Ridge", True),
    "linear": ("sklearn.linear_model:LogisticRegression", "sklearn.linear_model:LinearRegression", True),
    "pls": (None, "deap_fs.models.tuned_pls:TunedPLSRegression", False),
    "lda": ("sklearn.discriminant_analysis:LinearDiscriminantAnalysis", None, False),
    "nb": ("sklearn.naive_bayes:GaussianNB", None, False),
    "svm": ("sklearn.svm:SVC", "sklearn.svm:SVR", True),
    "tree": ("sklearn.tree:DecisionTreeClassifier", "sklearn.tree:DecisionTreeRegressor", False),
    "forest": ("sklearn.ensemble:RandomForestClassifier", "sklearn.ensemble:RandomForestRegressor", False),
}


def make_model(name: str, dataset: "Dataset") -> Any:
    """The named model, behind whatever preprocessing the data needs, to be fitted inside each fold."""
    classifier, regressor, scaled = MODELS[name]
    model = classifier if dataset.task == "classification" else regressor
    if model is None:
        raise ValueError(f"--model {name} does not do {dataset.task}. If the task is wrong, give --task.")
    return prepared(resolve_name(model)(), dataset, scaled)


def prepared(model: Any, dataset: "Dataset", scaled: bool) -> Any:
    """A pipeline that encodes the data's text and fills its gaps, and ends in `model`."""
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from deap_fs.models.one_hot import OneHotText
    from deap_fs.tables.new_rows import categories_of

    steps: list[Any] = []
    if categories := categories_of(dataset.X):
        steps.append(OneHotText(categories))
    if dataset.X.isna().any(axis=None):
        steps.append(SimpleImputer(keep_empty_features=True))
    if scaled:
        steps.append(StandardScaler())
    return make_pipeline(*steps, model)
