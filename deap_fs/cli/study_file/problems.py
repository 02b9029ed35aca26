"""The entries of a study file's table `problems`."""

from pathlib import Path
from typing import Any

import click

from deap_fs._utils.checks import check_choice
from deap_fs.cli import options
from deap_fs.cli.classes import check_positive_is_scored
from deap_fs.cli.config import defaults_of
from deap_fs.cli.given import add_input
from deap_fs.cli.models import MODELS
from deap_fs.cli.reading import read_table
from deap_fs.cli.searcher import NETWORK, make_searcher
from deap_fs.cli.study_file.importing import imported
from deap_fs.problems.feature_subset import FeatureSubset
from deap_fs.problems.objective import Objective
from deap_fs.spaces import Bits, Problem, Reals

#: The keys of a problem that belong to the study, with their names in `benchmark`.
OF_STUDY = {"budget": "budget", "optimum": "optimum", "target_fitness": "target"}
_SPACES = ("reals", "bits")
#: The options of `compare` that do not change a problem.
_NOT_OF_PROBLEMS = ("budget", "n_searches", "polish")


def problem_of(entry: dict[str, Any], folder: Path, seed: int) -> Problem:
    kinds = [kind for kind in ("function", "file", "problem") if kind in entry]
    if len(kinds) != 1:
        raise ValueError("It needs exactly one of the keys function, file and problem.")
    settings = dict(entry)
    if "function" in entry:
        return _objective(imported(settings.pop("function"), folder), settings)
    if "problem" in entry:
        return _made(imported(settings.pop("problem"), folder), settings)

    parameters = [each for each in _of_table.params if each.name not in _NOT_OF_PROBLEMS]
    defaults = defaults_of(entry, parameters, folder, "It")
    command = click.get_current_context(silent=True)
    with _of_table.make_context("problem", [], command, default_map=defaults, obj=seed) as context:
        problem: Problem = _of_table.invoke(context)
    return problem


def _objective(function: Any, settings: dict[str, Any]) -> Objective:
    kinds = [kind for kind in _SPACES if kind in settings]
    if len(kinds) != 1:
        raise ValueError("It needs the number of genes, as either reals = 10 or bits = 100.")
    size = settings.pop(kinds[0])
    space: Bits | Reals
    if kinds == ["bits"]:
        space = Bits(size)
    elif "low" in settings and "high" in settings:
        space = Reals(size, settings.pop("low"), settings.pop("high"))
    else:
        raise ValueError("Real genes need their bounds, as in low = -5 and high = 5.")
    for key in settings:
        check_choice("A further key of a function", key, dict.fromkeys(["minimize", "vectorized", *OF_STUDY]))
    if "minimize" not in settings:
        raise ValueError("It needs minimize = true or minimize = false.")
    if not all(isinstance(value, bool) for value in settings.values()):
        raise ValueError("minimize and vectorized are true or false, without quotes.")
    return Objective(function, space, **settings)


def _made(found: Any, arguments: dict[str, Any]) -> Problem:
    """The user's problem, or the one that the user's function or class makes of the other keys."""
    if callable(found):
        found = found(**arguments)
    elif arguments:
        raise ValueError(f"{min(arguments)} has no effect, since the problem is already made.")
    if not isinstance(found, Problem):
        raise ValueError(f"problem must be a Problem or return one, and not a {type(found).__name__}.")
    return found


@click.command()
@options.table
@options.one_of("--model", *MODELS, NETWORK)
@options.model_settings
@options.objective
@options.classes
@options.subsets
@options.network
@options.folds
@click.pass_obj
def _of_table(seed: int, /, file: Path, **given: Any) -> Problem:
    """The problem that `compare` would search, on all the rows. Its keys are that command's options."""
    add_input(file)
    check_positive_is_scored(given)
    dataset = read_table(file, given)
    model = make_searcher(dataset, given | {"checkpoint": None})
    if given["model"] != NETWORK:
        settings = model._problem_settings() | {
            "cv": model.cv,
            "groups": dataset.groups,
            "random_state": seed,
        }
        return FeatureSubset(model.estimator, dataset.X, dataset.y, **settings)

    if given["scoring"]:
        raise ValueError("scoring has no effect with a network, whose fitness is its loss.")
    X = dataset.X
    for _, step in model.steps[:-1]:
        X = step.fit_transform(X)
    network = model[-1]
    groups = dataset.groups if network.readout_cv else None
    problem: Problem = network.set_params(validation_fraction=None)._problem(X, dataset.y, None, groups, seed)
    return problem
