"""`--model auto` and `--model spectra`, which need no named model."""

from typing import TYPE_CHECKING, Any

from deap_fs.cli.given import flag_of, was_given
from deap_fs.tables.wording import listed

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

AUTO = "auto"
SPECTRA = "spectra"
AUTOMATIC_MODELS = (AUTO, SPECTRA)
_FORMER_DEFAULT = "knn"

#: These options limit the columns or give them a price, while a model for spectra needs them all.
_LIMITS = (
    "penalty", "min_features", "max_features", "required", "excluded",
    "feature_groups", "band_width", "costs",
)  # fmt: skip
_WITHOUT_EFFECT = {AUTO: ("committee", "n_searches", "search_rows"), SPECTRA: (*_LIMITS, "search_rows")}
#: These strategies give a front or a path of subsets of all the columns, for a named model.
_STRATEGIES_OF_NAMED = ("nsga2", "forward")


def model_name(dataset: "Dataset", given: dict[str, Any]) -> str:
    """What `--model` stands for with this table, these options and this checkpoint."""
    from deap_fs.tables.spectrum import holds_spectra

    name: str = given["model"]
    if name != AUTO:
        return name
    if not was_given("model") and _needs_named_model(given):
        return _FORMER_DEFAULT
    if dataset.task == "regression" and not any(map(was_given, _LIMITS)) and holds_spectra(dataset.X):
        return SPECTRA
    return AUTO


def _needs_named_model(given: dict[str, Any]) -> bool:
    from deap_fs.cli.resuming import has_named_model

    if any(map(was_given, _WITHOUT_EFFECT[AUTO])) or given["strategy"] in _STRATEGIES_OF_NAMED:
        return True
    return has_named_model(given["checkpoint"])


def automatic_class(name: str, dataset: "Dataset", given: dict[str, Any]) -> Any:
    """The estimator of this name, if the table and the options suit it."""
    import deap_fs as fs
    from deap_fs.tables.spectrum import beside_the_axis, is_complete

    advice = f"Name a model for it, such as --model {_FORMER_DEFAULT}."
    for option in filter(was_given, _WITHOUT_EFFECT[name]):
        raise ValueError(f"{flag_of(option)} has no effect with --model {name}. {advice}")
    if given.get("model_settings"):
        raise ValueError(f"--set has no effect with --model {name}, which tunes its own models. {advice}")
    if given["strategy"] in _STRATEGIES_OF_NAMED:
        raise ValueError(f"--strategy {given['strategy']} does not work with --model {name}. {advice}")
    is_classifier = dataset.task == "classification"
    if name == AUTO:
        return fs.AutoSubsetClassifier if is_classifier else fs.AutoSubsetRegressor
    if is_classifier:
        raise ValueError(f"--model {name} does not do classification. If the task is wrong, give --task.")
    if others := beside_the_axis(dataset.X):
        raise ValueError(
            f"--model {name} would take {listed(others)} for a part of the spectrum. "
            "Give such columns to --drop or --target."
        )
    if not is_complete(dataset.X):
        raise ValueError(
            f"--model {name} needs a number in every cell of a spectrum. "
            f"Give the columns that have text or missing cells to --drop, or use --model {AUTO}."
        )
    return fs.SpectraRegressor
