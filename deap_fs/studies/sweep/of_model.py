"""A model's settings: ranked on validation rows, with the winner assessed on rows kept from them all."""

from typing import Any

import numpy as np
from sklearn.base import clone

from deap_fs._utils.plain import plain
from deap_fs._utils.typing import RandomStateLike
from deap_fs.studies.core.appraisal import Tested, appraise, run_baselines
from deap_fs.studies.core.baselines import standard_baselines
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import described, listed, name_of_model, search_in
from deap_fs.studies.core.fit_runner import running_fits
from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.studies.core.fixed_folds import Split
from deap_fs.studies.core.horizons import Horizons
from deap_fs.studies.core.intervals import Estimate
from deap_fs.studies.core.kinds import kind_of
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.runner import Runner
from deap_fs.studies.core.seeds import fit_seed, seeded_study
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.core.tabulating import curves_of, table_of
from deap_fs.studies.sweep.result import Sweep
from deap_fs.studies.sweep.space import Params, SweepSpace
from deap_fs.studies.sweep.trials import Trials
from deap_fs.studies.sweep.trying import try_candidates
from deap_fs.validation.folds import Folds

_TEST_SIZE = 0.25


class ModelTrials(Trials[FitJob, FitResult]):
    def __init__(
        self,
        runner: Runner,
        space: SweepSpace,
        model: Any,
        splits: list[Split],
        seed: int,
        horizons: Horizons,
    ) -> None:
        super().__init__(runner, space)
        self.model = model
        self.splits = splits
        self.seed = seed
        self.horizons = horizons

    def jobs_of(self, labels: dict[str, Any], params: Params) -> list[FitJob]:
        model = self.horizons.given_to(with_params(self.model, params))
        return [
            FitJob(
                labels | {"repeat": repeat},
                model,
                *split,
                fit_seed(self.seed, repeat),
                score_name="validation_score",
            )
            for repeat, split in enumerate(self.splits)
        ]

    def score(self, job: FitJob, result: FitResult) -> float:
        return job.score(self.runner.data, result)

    def progress(self, record: dict[str, float]) -> float:
        """The score without the penalty, which alone is comparable across candidates."""
        return record.get("search_score", record["fitness_best_so_far"])


def with_params(model: Any, params: Params) -> Any:
    return clone(model).set_params(**clone(params, safe=False))


def sweep_model(
    model: Any,
    space: SweepSpace,
    repeats: int | None,
    random_state: RandomStateLike,
    options: Options,
    *,
    X: Any,
    y: Any,
    groups: Any,
    cv: Any,
    test_size: float | None,
    scoring: Any,
    sample_weight: Any,
    fit_params: Any,
) -> Sweep:
    values = space.values_of(space.parameters)
    with seeded_study(random_state, options, model, values, cv, scoring) as seed:
        for params in space.candidates(seed):
            with_params(model, params)  # an unknown name raises before any work

        data = StudyData(model, X, y, groups, scoring, sample_weight, fit_params)
        cv = listed(cv)
        splitting = Splitting.of(data, [model, cv, *values], options)
        open_rows, kept_rows = splitting.set_aside(_TEST_SIZE if test_size is None else test_size, seed)
        plan = splitting.plan(open_rows, cv, repeats, test_size, seed, usual=(5, _TEST_SIZE))
        last_fold = data.folds([(open_rows, kept_rows)], seed)
        baselines = standard_baselines(data, last_fold.ordered, model)
        scoring_name = plain(data.scoring_on(plan.folds).name)
        horizons = Horizons.of(options)
        settings = described(model) | plan.settings | horizons.settings() | space.settings()
        settings |= {"scoring": scoring_name, "random_state": seed}

        count = space.count(seed) * len(plan.splits) + space.algorithm_count + len(baselines)
        with running_fits("sweep", data, settings, count, options) as runner:
            trials = ModelTrials(runner, space, model, plan.splits, seed, horizons)
            try_candidates(trials, seed)
            table = table_of(trials.jobs, trials.results, {"validation_score": trials.scores})
            facts = plan.facts() | {"scoring": scoring_name, "parameters": space.parameters}
            facts["fitness"] = kind_of(search_in(model)[1]).own_fitness
            study = Sweep(trials.in_order(table), curves_of(trials.results), facts)
            finalists = trials.finalists(study.ranking)
            facts |= _held_out(trials, finalists, last_fold, baselines)
            vars(study)["_best_params"] = trials.candidates[finalists[0]["candidate"]]
            return runner.conclude(study)


def _held_out(
    trials: ModelTrials, finalists: list[dict[str, Any]], fold: Folds, baselines: dict[str, Any]
) -> dict[str, Any]:
    """Fit each finalist as its params give it to the user, and score it on the rows that were kept back."""
    runner = trials.runner
    ((open_rows, kept_rows),) = fold
    jobs = []
    for finalist in finalists:
        model = with_params(trials.model, trials.candidates[finalist["candidate"]])
        labels = {"winner": finalist["candidate"]} | finalist["params"]
        jobs.append(FitJob(labels, model, open_rows, kept_rows, trials.seed))
    results = runner.run(jobs)

    tested = [
        Tested.of(runner.data, job.model, fold, [each]) for job, each in zip(jobs, results, strict=True)
    ]
    for finalist, job, result, each in zip(finalists, jobs, results, tested, strict=True):
        finalist["held_out_score"] = job.score(runner.data, result)
        finalist["verdict"] = _verdict(each.estimate, tested[0].estimate)
    facts = {
        "model": name_of_model(jobs[0].model),
        "best_params": finalists[0]["params"],
        "held_out_score": finalists[0]["held_out_score"],
        "held_out_rows": len(kept_rows),
        "finalists": finalists,
    }
    if np.isfinite(facts["held_out_score"]):
        facts["appraisal"] = appraise(
            runner.data, tested[0], run_baselines(runner, baselines, fold, trials.seed)
        )
    return facts


def _verdict(finalist: Estimate, winner: Estimate) -> str:
    if finalist.is_clearly_above(winner):
        return "+"
    if winner.is_clearly_above(finalist):
        return "-"
    return "="
