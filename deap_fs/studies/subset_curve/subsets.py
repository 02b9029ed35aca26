"""The subsets that the rankings gave, and the fits of the models on them."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from deap_fs.problems.fitting import may_read_names
from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.studies.core.runner import Runner
from deap_fs.studies.subset_curve.jobs import SubsetJob


class Subset(NamedTuple):
    """The columns at one step of a ranking on one fold."""

    ranking_job: FitJob
    step: float
    columns: tuple[int, ...]
    #: The error that left it without columns, if there was one.
    error: str


def subsets_of(jobs: Sequence[FitJob], results: Sequence[FitResult], steps: Sequence[float]) -> list[Subset]:
    """The subsets in the order of ranking, step, repeat and fold."""
    subsets = []
    for _, members in groupby(zip(jobs, results, strict=True), lambda pair: pair[0].labels["ranking"]):
        pairs = list(members)
        own_steps = list(map(float, steps))
        if any("single" in result.measures for _, result in pairs):
            own_steps = [np.nan]
        for number, step in enumerate(own_steps):
            for job, result in pairs:
                columns = result.subsets[number] if result.subsets else []
                subsets.append(Subset(job, step, tuple(columns), result.error))
    return subsets


def run_models(
    runner: Runner, models: Mapping[str, Any], repeats: dict[str, int], subsets: list[Subset]
) -> tuple[list[SubsetJob], list[FitResult]]:
    """Each model on each subset of its repeats. A subset without columns counts as a failed fit."""
    jobs = []
    errors = []
    for name, model in models.items():
        arguments = dict(runner.data.fit_params_by_model.get(name, {}))
        as_numbers = not (runner.data.columns.is_text.any() or may_read_names(model, arguments))
        for ranked, step, columns, error in subsets:
            if ranked.labels["repeat"] < repeats[name]:
                labels = {"ranking": ranked.labels["ranking"], "model": name, "step": step} | ranked.labels
                job = SubsetJob(
                    labels,
                    model,
                    ranked.train,
                    ranked.test,
                    ranked.seed,
                    columns=columns,
                    as_numbers=as_numbers,
                )
                jobs.append(job)
                errors.append(f"In the ranking: {error or 'it kept no feature.'}")
    # They run fold by fold, so that a change in the machine's load does not pass for an effect of the size.
    places = [place for place, job in enumerate(jobs) if job.columns]
    places.sort(key=lambda place: (jobs[place].labels["repeat"], jobs[place].labels["fold"]))
    done = dict(zip(places, runner.run([jobs[place] for place in places]), strict=True))
    return jobs, [done.get(place) or FitResult("failed", error) for place, error in enumerate(errors)]


def usage_of(subsets: list[Subset], features: int) -> list[dict[str, Any]]:
    """For each ranking and step, the fraction of the folds that used each feature."""
    usage = []
    for (name, step), members in groupby(
        subsets, lambda each: (each.ranking_job.labels["ranking"], each.step)
    ):
        chosen = [subset.columns for subset in members if subset.columns]
        if chosen:
            fractions = np.bincount(np.concatenate(chosen), minlength=features) / len(chosen)
            usage.append({"ranking": name, "step": step, "shares": fractions.tolist()})
    return usage
