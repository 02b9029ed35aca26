"""From a command's options to the estimator that searches."""

from functools import partial
from typing import TYPE_CHECKING, Any

from deap_fs.cli import options
from deap_fs.cli.automatic import AUTO, AUTOMATIC_MODELS, SPECTRA, automatic_class, model_name
from deap_fs.cli.classes import class_weight_of, scoring_of
from deap_fs.cli.given import flag_of, was_given
from deap_fs.cli.model_settings import check_names, settings_of
from deap_fs.cli.models import make_model, prepared

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

NETWORK = "network"
#: No kernel reproduces boosting, so that one evaluation takes as long as hundreds of another model.
BOOSTING_BUDGET = 100
_BOOSTING_MEMBERS = 5
#: The settings of a network that have no option of their own.
_NETWORK_SETTINGS = ["bits_per_weight", "validation_fraction", "weight_limit"]
_NETWORK_OPTIONS = {
    "hidden": "--hidden",
    "hidden_layer_sizes": "--hidden",
    "activation": "--activation",
    "penalty": "--penalty",
}


def make_searcher(dataset: "Dataset", given: dict[str, Any], **settings: Any) -> Any:
    """The estimator that `--model` names, with `settings` as they are. A network ends a pipeline."""
    import deap_fs as fs

    model = model_name(dataset, given)
    is_network = model == NETWORK
    is_classifier = dataset.task == "classification"
    if is_network:
        own_options = options.network
        other_options = options.subsets
        cv_name = "readout_cv"
    else:
        own_options = options.subsets
        other_options = options.network
        cv_name = "cv"
    for name in options.names(other_options):
        if was_given(name):
            raise ValueError(f"{flag_of(name)} has no effect with --model {given['model']}.")
    # What the user leaves out is left to the estimator, whose defaults differ for subsets and networks.
    names = ["budget", "penalty", *options.names(own_options)]
    settings |= {name: given[name] for name in names if was_given(name)}
    if was_given("folds"):
        settings[cv_name] = given["folds"]
    if dataset.ordered and not is_network:
        default_folds = 3 if given.get("committee") and model != SPECTRA else 5
        settings["cv"] = folds_of(dataset, settings.get("cv", default_folds))
    scoring = scoring_of(dataset, given)
    if (is_network or model == AUTO) and class_weight_of(dataset, given):
        settings["class_weight"] = class_weight_of(dataset, given)
    if is_network:
        return _network(dataset, settings, settings_of(dataset, given))
    settings["scoring"] = scoring
    if model != SPECTRA:
        settings |= _constraints(dataset, given)
    if model in AUTOMATIC_MODELS:
        return automatic_class(model, dataset, given)(**settings)
    searcher: Any = fs.EvolutionarySelector
    if given.get("committee"):
        searcher = fs.SubsetCommitteeClassifier if is_classifier else fs.SubsetCommitteeRegressor
    if model == "boosting":
        settings.setdefault("budget", BOOSTING_BUDGET)
        if given.get("committee"):
            settings.setdefault("n_searches", _BOOSTING_MEMBERS)
    return searcher(model_of(model, dataset, given, settings_of(dataset, given)), **settings)


def _network(dataset: "Dataset", settings: dict[str, Any], typed: dict[str, Any]) -> Any:
    """`typed` are the values of `--set`."""
    import numpy as np
    from sklearn.base import clone

    import deap_fs as fs

    kind: Any = fs.EvolvedMLPRegressor
    known = _NETWORK_SETTINGS
    if dataset.task == "classification":
        kind = fs.EvolvedMLPClassifier
        known = [*known, "class_weight"]
    for name in typed.keys() & _NETWORK_OPTIONS.keys():
        raise ValueError(f"A network takes {name!r} from {_NETWORK_OPTIONS[name]}, and not from --set.")
    check_names(typed, known, NETWORK)
    if "class_weight" in typed.keys() & settings.keys():
        raise ValueError("Give --balanced or --set class_weight, not both.")
    network = kind(shuffle=not dataset.ordered, **settings | typed)
    if typed or "readout_cv" in settings:  # a study would learn of a bad setting only from its failed fits
        inputs = np.random.default_rng(0).random((len(dataset.y), 2))
        clone(network)._problem(inputs, dataset.y, None, None, 0)
    return prepared(network, dataset, scaled=False)


def model_of(name: str, dataset: "Dataset", given: dict[str, Any], settings: dict[str, Any]) -> Any:
    """The named model, in the form that `--checkpoint` holds if it holds one."""
    from deap_fs.cli.resuming import has_steps

    balanced = bool(class_weight_of(dataset, given))
    if balanced and settings.get("probability") and given.get("committee"):
        raise ValueError(
            "A committee of SVMs cannot have both --balanced and --set probability. It would average "
            "probabilities that ignore the weights of the classes."
        )
    return make_model(name, dataset, partial(has_steps, given["checkpoint"]), settings, balanced)


def folds_of(dataset: "Dataset", count: int) -> Any:
    """The `cv` for so many folds of this table."""
    import deap_fs as fs

    if dataset.ordered:
        return fs.OrderedFolds(count)
    return count


def _constraints(dataset: "Dataset", given: dict[str, Any]) -> dict[str, Any]:
    """The selector's constraints, from columns as the user typed them."""
    features = dataset.features
    return {
        "required": list(dict.fromkeys(name for text in given["required"] for name in features(text))),
        "excluded": list(dict.fromkeys(name for text in given["excluded"] for name in features(text))),
        "feature_groups": [features(text) for text in given["feature_groups"]] or None,
        "costs": {name: cost for text, cost in given["costs"] for name in features(text)} or None,
    }
