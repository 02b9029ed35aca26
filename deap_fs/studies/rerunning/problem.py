"""The problem that a logged search had, from the user's problem or data."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from deap_fs.evolution.adoption import changes_between
from deap_fs.spaces import Problem
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import searching
from deap_fs.studies.core.fits import FitJob
from deap_fs.studies.core.jobs import ProblemTaker, Pruned, execute
from deap_fs.studies.core.kinds import kind_of
from deap_fs.studies.rerunning.logged import LoggedSearch, refusal
from deap_fs.studies.subset_curve.jobs import SubsetJob
from deap_fs.tracking.automatic import autolog_suspended


def problem_of_fit(logged: LoggedSearch, model: Any, X: Any, y: Any, params: dict[str, Any]) -> Problem:
    """The problem that `model` makes of the data, with the seed of the logged search."""
    search = searching(model)[1]
    # A later search of a committee has the problem that a fit with its seed would start with.
    place = logged.recipe["seed"], 0
    if kind_of(search).own_fitness:  # each search has rows or bands of its own, so the fit must lead up to it
        place = logged.recipe["place_in_fit"]
    search.random_state, number = place
    taker = ProblemTaker(number)
    if "train" in logged.recipe:
        _fit_as_in_study(logged, model, X, y, params, taker)
    else:
        with suppress(Pruned), autolog_suspended():
            model.fit(X, y, observers=[taker], **params)
    if taker.problem is None:
        raise refusal(logged.run_id, "its data were different, and this fit has fewer searches")
    return taker.problem


def _fit_as_in_study(
    logged: LoggedSearch, model: Any, X: Any, y: Any, params: dict[str, Any], taker: ProblemTaker
) -> None:
    recipe = logged.recipe
    others = dict(params)
    groups = others.pop("groups", None)
    weights = others.pop("sample_weight", None)
    data = StudyData(model, X, y, groups, None, weights, others)
    if data.fingerprint != recipe["study_data"]:
        raise refusal(
            logged.run_id,
            "its study had other data. Pass the whole X, y and groups that the study was given, "
            "and its sample_weight",
        )
    train = np.array(recipe["train"])
    job = FitJob({}, model, train, train[:0], recipe["fit_seed"], observers=(taker,))
    if "columns" in recipe:
        job = SubsetJob(**vars(job), columns=tuple(recipe["columns"]), as_numbers=recipe["as_numbers"])
    result = execute(data, job)
    if taker.problem is None:
        raise refusal(logged.run_id, f"its fit now fails before the search ({result.error})")


def with_logged_decisions(problem: Problem, logged: LoggedSearch) -> Problem:
    """What the problem works out by itself, such as a penalty of "auto", takes the logged value."""
    changes = changes_between(logged.parameters, problem.parameters())
    decided = {change.name: change.stored for change in changes if change.name in problem.decisions}
    if decided:
        problem = deepcopy(problem)
        problem.adopt(decided, {})
    return problem
