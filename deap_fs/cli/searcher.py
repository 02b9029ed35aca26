"""From a command's options to the estimator that searches."""

import csv
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from deap_fs.cli import options
from deap_fs.cli.models import make_model, prepared

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

NETWORK = "network"


def make_searcher(dataset: "Dataset", given: dict[str, Any], **settings: Any) -> Any:
    """A selector, or a pipeline that ends in an evolved network. `settings` go to it as they are."""
    import deap_fs as fs

    is_network = given["model"] == NETWORK
    for name in options.names(options.subsets if is_network else options.network):
        if was_given(name):
            raise ValueError(f"{flag_of(name)} has no effect with --model {given['model']}.")
    # What the user leaves out is left to the estimator, whose defaults differ for subsets and networks.
    names = ["budget", "penalty", *options.names(options.network if is_network else options.subsets)]
    settings |= {name: given[name] for name in names if was_given(name)}
    if was_given("folds"):
        settings["cv"] = given["folds"]
    if is_network:
        kind = fs.EvolvedMLPClassifier if dataset.task == "classification" else fs.EvolvedMLPRegressor
        return prepared(kind(**settings), dataset, scaled=False)
    settings |= _constraints(list(dataset.X.columns), given)
    return fs.EvolutionarySelector(make_model(given["model"], dataset), scoring=given["scoring"], **settings)


def was_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) not in (None, ParameterSource.DEFAULT)


def flag_of(name: str) -> str:
    return next(each.opts[0] for each in click.get_current_context().command.params if each.name == name)


def _constraints(names: list[str], given: dict[str, Any]) -> dict[str, Any]:
    """The selector's constraints, from columns typed as names or as positions that count from 1."""

    def column(text: str) -> str:
        is_position = text not in names and text.isdecimal() and 0 < int(text) <= len(names)
        return names[int(text) - 1] if is_position else text

    return {
        "required": [column(text) for text in given["required"]],
        "excluded": [column(text) for text in given["excluded"]],
        "feature_groups": [[column(text) for text in group] for group in csv.reader(given["feature_groups"])]
        or None,
        "costs": {column(text): cost for text, cost in given["costs"]} or None,
    }
