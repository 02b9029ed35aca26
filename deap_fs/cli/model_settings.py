"""`--set NAME=VALUE`: the settings of a named model, checked before any search."""

import warnings
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from deap_fs.cli import notation

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

#: The size of the table on which a model shows whether its settings go together.
_TRIAL_ROWS = 100
_TRIAL_COLUMNS = 20


def settings_of(dataset: "Dataset", given: dict[str, Any]) -> dict[str, Any]:
    """The values of `--set` by name. Several values between commas make one list."""
    texts = given.get("model_settings", ())
    if lone := [text for text in texts if "=" not in text[1:]]:
        raise ValueError(f"--set takes NAME=VALUE, as in C=10; got {lone[0]!r}.")
    settings: dict[str, Any] = {}
    for typed, text in notation.named(texts, "--set").items():
        name = typed.replace("-", "_")
        values = notation.parse(text)
        if name in settings:
            raise ValueError(f"--set has {name!r} twice.")
        if not values or any(hasattr(value, "rvs") for value in values):
            raise ValueError(f"--set {name} needs one value. `deap-fs sweep` tries several, with --vary.")
        settings[name] = values[0] if len(values) == 1 else tuple(values)
    if isinstance(weights := settings.get("class_weight"), dict) and dataset.task == "classification":
        settings["class_weight"] = _by_label(weights, dataset)
    return settings


def _by_label(weights: dict[Any, Any], dataset: "Dataset") -> dict[Any, Any]:
    import numpy as np

    from deap_fs.validation.positive_class import label_named

    classes = np.unique(dataset.y)
    return {label_named(str(name), classes, "In --set class_weight,"): each for name, each in weights.items()}


def check_names(settings: dict[str, Any], known: list[str], model: str) -> None:
    for name in settings:
        if name in known:
            continue
        by_lower_case = {each.lower(): each for each in known}
        similar = get_close_matches(name.lower(), by_lower_case, n=1)
        hint = f" Did you mean {by_lower_case[similar[0]]!r}?" if similar else ""
        raise ValueError(
            f"--model {model} has no setting {name!r}.{hint} --set takes {', '.join(map(repr, known))}."
        )


def apply_settings(model: Any, settings: dict[str, Any], dataset: "Dataset", name: str) -> None:
    """Give the settings to `model`, whose name is that of `--model`, if its `fit` accepts them."""
    import numpy as np
    from sklearn.base import clone

    if not settings:
        return
    model.set_params(**settings)
    neighbors = settings.get("n_neighbors")
    least = _TRIAL_ROWS + (neighbors if isinstance(neighbors, int) and neighbors > 0 else 0)
    y = dataset.y.head(least)
    if dataset.task == "classification":
        y = dataset.y.groupby(dataset.y).head(least)
    X = np.random.default_rng(0).random((len(y), _TRIAL_COLUMNS))
    try:
        with warnings.catch_warnings(action="ignore"):
            clone(model).fit(X, y.to_numpy()).predict(X[:1])
    except (ValueError, TypeError, NotImplementedError) as error:
        raise ValueError(f"--set does not suit --model {name}: {error}") from error
