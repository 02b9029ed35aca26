"""Optuna proposes a sweep's candidates, and prunes them by the search score of each generation."""

from dataclasses import replace
from typing import Any

import numpy as np

from deap_fs._utils.checks import import_extra
from deap_fs.evolution.generation import Generation
from deap_fs.studies.core.jobs import Pruned
from deap_fs.studies.sweep.trials import Trials

optuna = import_extra("optuna", "optuna")
#: Steps count evaluations, so that populations of different sizes are compared at equal cost.
STEP = 100


class _Watcher:
    """Reports the score without the penalty, which alone is comparable across candidates."""

    def __init__(self, trial: Any) -> None:
        self._trial = trial
        self._step = 0

    def report(self, record: dict[str, float]) -> bool:
        step = int(record["evaluations"]) // STEP
        if step <= self._step:
            return False
        self._step = step
        self._trial.report(record.get("search_score", record["fitness_best_so_far"]), step)
        return True

    def __call__(self, generation: Generation) -> None:
        if self.report(generation.statistics) and self._trial.should_prune():
            raise Pruned(f"its search score lagged after {generation.evaluations} evaluations")


def optimise(trials: Trials, space: dict[str, Any], samples: int, seed: int) -> None:
    """One candidate after the other, so that the seed decides them and a resumed sweep meets them again."""
    # A search score is only a hint of the validation score, so only the worst quarter is pruned.
    pruner = optuna.pruners.PercentilePruner(75.0, n_startup_trials=5, n_warmup_steps=3)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed), pruner=pruner
    )
    optuna.logging.set_verbosity(verbosity)

    for _ in range(samples):
        _try(trials, study, space)


def _try(trials: Trials, study: Any, space: dict[str, Any]) -> None:
    """Run Optuna's next candidate. Its first repeat is watched, and the others run only if that finishes."""
    trial = study.ask()
    watcher = _Watcher(trial)
    params = {name: _suggest(trial, name, values) for name, values in space.items()}
    first, *others = trials.plan(params)
    (result,), scores = trials.run([replace(first, observers=(watcher,))])
    for log in result.search_logs:  # a fit from the checkpoint has not been watched
        for record in log.records:
            watcher.report(record)
    if result.status == "finished":
        scores += trials.run(others)[1]
    else:
        trials.skip(others)

    if np.isfinite(scores).all():
        study.tell(trial, float(np.mean(scores)))
    elif result.status == "pruned":
        study.tell(trial, state=optuna.trial.TrialState.PRUNED)
    else:
        study.tell(trial, state=optuna.trial.TrialState.FAIL)


def _suggest(trial: Any, name: str, values: Any) -> Any:
    if isinstance(values, list):
        return values[trial.suggest_categorical(name, list(range(len(values))))]
    quantile = trial.suggest_float(name, 1e-6, 1 - 1e-6)  # any distribution is uniform in its quantiles
    if hasattr(values, "pmf"):
        return int(values.ppf(quantile))
    return float(values.ppf(quantile))
