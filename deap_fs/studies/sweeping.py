"""Sweeps over settings: ranked on validation rows, with the winner assessed on rows kept from them all."""

from collections.abc import Mapping
from itertools import pairwise
from numbers import Real
from typing import Any, Unpack

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler

from deap_fs import checks
from deap_fs.arrays import Data
from deap_fs.evolution.generation import Observer
from deap_fs.problems.plain import plain
from deap_fs.studies.design import Split, described, holdout, repeated, searching, unseeded
from deap_fs.studies.fits import Fit, Material, Outcome
from deap_fs.studies.runner import Options, Runner, fit_seed, running, study_seed
from deap_fs.studies.study import Study, tabulate


class Sweep(Study):
    """What `sweep` found. Its table has a row for each candidate and repeat."""

    kind = "sweep"

    @property
    def parameters(self) -> list[str]:
        return list(self.facts["parameters"])

    @property
    def ranking(self) -> pd.DataFrame:
        """The candidates whose every repeat finished, the best validation score first."""
        return _ranking(self.table, self.parameters)

    @property
    def best_params(self) -> dict[str, Any]:
        """The winner's settings, for `set_params`. In a study loaded from MLflow, objects are text."""
        return dict(getattr(self, "_best_params", self.facts["best_params"]))

    @property
    def held_out_score(self) -> float:
        """The winner's score on the rows that were kept from the whole sweep."""
        return float(self.facts["held_out_score"])

    @property
    def levels(self) -> pd.DataFrame:
        """The parameters of `ranking`. One with more than eight numeric values is cut into quarters."""
        levels = self.ranking[self.parameters].copy()
        for name, values in levels.items():
            if pd.api.types.is_numeric_dtype(values) and values.nunique() > 8:
                quarters, edges = pd.qcut(values, 4, duplicates="drop", retbins=True)
                digits = next(n for n in range(3, 18) if len({f"{x:.{n}g}" for x in edges}) == len(edges))
                spans = [f"{low:.{digits}g} to {high:.{digits}g}" for low, high in pairwise(edges)]
                levels[name] = quarters.cat.rename_categories(spans)
        return levels

    @property
    def effects(self) -> pd.DataFrame:
        """For each of the `levels`, the mean validation score and its distance from the mean of all."""
        ranking, parts = self.ranking, {}
        for name, values in self.levels.items():
            means = ranking.groupby(values, observed=True)["validation_score"].agg(
                validation_score="mean", candidates="size"
            )
            parts[name] = means.rename(index=str).rename_axis("value")
        effects = pd.concat(parts, names=["parameter"]).reset_index()
        return effects.assign(effect=effects["validation_score"] - ranking["validation_score"].mean())

    def headline(self) -> dict[str, float]:
        return {
            "held_out_score": self.held_out_score,
            "validation_score": self.ranking["validation_score"].iloc[0],
        }

    def summary(self) -> str:
        spans = (
            self.effects.groupby("parameter", sort=False)["effect"].agg(np.ptp).sort_values(ascending=False)
        )
        pruned = self.table.loc[self.table["status"] == "pruned", "candidate"].nunique()
        count = f"{self.table['candidate'].nunique()} candidates" + (f" ({pruned} pruned)" if pruned else "")
        best = ", ".join(f"{name}={value!r}" for name, value in self.facts["best_params"].items())
        unseen = f"{self.facts['held_out_rows']} rows that the sweep never saw"
        lines = [
            f"Best of {count}: {best}",
            f"Held-out {self.scoring}: {self.held_out_score:.4g} on {unseen}",
            f"Validation score (optimistic: it chose the winner): {self.headline()['validation_score']:.4g}",
            "Each parameter moves the mean validation score by: "
            + ", ".join(f"{name} {span:.2g}" for name, span in spans.items()),
        ]
        return "\n".join(lines + self._trouble())


def _ranking(table: pd.DataFrame, parameters: list[str]) -> pd.DataFrame:
    whole = table[table["status"].eq("finished").groupby(table["candidate"]).transform("all")].groupby(
        "candidate"
    )
    means = whole[["validation_score", "size", "seconds"]].mean().dropna(axis=1, how="all")
    if means.empty or "validation_score" not in means:
        raise ValueError(f"No candidate finished all its repeats. One cause: {table['error'].max()}")
    ranking = whole[parameters].first().join(means).assign(deviation=whole["validation_score"].std())
    return ranking.sort_values("validation_score", ascending=False, kind="stable")


class Trials:
    """The candidates of a sweep so far, with their fits and outcomes."""

    def __init__(self, runner: Runner, model: Any, splits: list[Split], seed: int, as_text: set[str]) -> None:
        self._runner, self._model, self._splits, self._seed, self._as_text = (
            runner,
            model,
            splits,
            seed,
            as_text,
        )
        self.candidates: list[dict[str, Any]] = []
        self.fits: list[Fit] = []
        self.outcomes: list[Outcome] = []
        self.scores: list[float] = []

    def plan(self, params: dict[str, Any], watcher: Observer | None = None) -> list[Fit]:
        """A new candidate's fits. `watcher` observes the first."""
        values = {
            name: str(plain(value, whole=True)) if name in self._as_text else plain(value)
            for name, value in params.items()
        }
        labels, model = (
            {"candidate": len(self.candidates)} | values,
            clone(self._model).set_params(**clone(params, safe=False)),
        )
        self.candidates.append(params)
        return [
            Fit(
                labels | {"repeat": repeat},
                model,
                *split,
                fit_seed(self._seed, repeat),
                observers=(watcher,) if watcher and not repeat else (),
            )
            for repeat, split in enumerate(self._splits)
        ]

    def run(self, fits: list[Fit]) -> tuple[list[Outcome], list[float]]:
        outcomes = self._runner.run(fits)
        scores = list(map(self._runner.material.score, fits, outcomes))
        self.fits += fits
        self.outcomes += outcomes
        self.scores += scores
        return outcomes, scores

    def skip(self, fits: list[Fit]) -> None:
        self._runner.bar.advance(len(fits))


def sweep(
    model: Any,
    space: Mapping[str, Any],
    X: Data,
    y: Any,
    repeats: int = 5,
    random_state: Any = None,
    *,
    samples: int | None = None,
    adaptive: bool = False,
    groups: Any = None,
    test_size: float = 0.25,
    scoring: Any = None,
    **options: Unpack[Options],
) -> Sweep:
    """Try settings of `model`, each on the same shuffled splits, and rank them by validation score.

    Fitness is no basis for a ranking, since it is not comparable across penalties.

    Parameters
    ----------
    model : estimator
        One of ours, or a pipeline with one as a step.
    space : mapping
        For each nested parameter a list of values; with `samples`, a SciPy distribution too.
    samples : int, optional
        Draw this many candidates, instead of taking the whole grid.
    adaptive : bool
        Let Optuna propose the `samples`, and prune those whose search score lags.
    groups : array-like of shape (rows,), optional
    test_size : float
        The share of the rows that is kept back for the winner, and of the rest that validates a repeat.
    scoring : str or callable, optional
        By default that of the search.
    **options
        n_jobs, client, checkpoint, tracking, progress: see `Options`. It logs unless `tracking=False`.
    """
    searching(model)
    model, own_seed = unseeded(model)
    seed, space = (
        study_seed(own_seed if random_state is None else random_state, options),
        _checked(space, samples, adaptive),
    )
    candidates = (
        []
        if adaptive
        else list(
            ParameterGrid(space)
            if samples is None
            else ParameterSampler(space, _at_most(samples, space), random_state=seed)
        )
    )
    for params in candidates or [next(iter(ParameterSampler(space, 1, random_state=0)))]:
        clone(model).set_params(**clone(params, safe=False))  # an unknown name is refused before any work

    material = Material(model, X, y, groups, scoring)
    open_rows, kept_rows = holdout(material, np.arange(len(material.target.y)), test_size, seed)
    splits = repeated(material, open_rows, repeats, test_size, seed)
    scoring_name = plain(material.judge(material.folds(splits, seed)).name)
    settings = described(model) | {
        "scoring": scoring_name,
        "test_size": test_size,
        "adaptive": adaptive,
        "random_state": seed,
    }
    settings |= {f"space.{name}": plain(values, whole=True) for name, values in space.items()}
    as_text = {
        name
        for name, values in space.items()
        if isinstance(values, list) and not all(isinstance(value, Real) for value in values)
    }

    count = (len(candidates) or samples or 0) * len(splits) + 1
    with running("sweep", material, settings, count, Options(tracking=True) | options) as runner:
        trials = Trials(runner, model, splits, seed, as_text)
        if adaptive:
            from deap_fs.studies.adaptive import optimise

            optimise(trials, space, samples or 0, seed)
        else:
            trials.run(
                [fit for params in candidates for fit in trials.plan({name: params[name] for name in space})]
            )
        table, curves = tabulate(trials.fits, trials.outcomes, {"validation_score": trials.scores})

        winner = int(_ranking(table, list(space)).index[0])
        best = trials.candidates[winner]
        final = Fit(
            {"winner": winner} | {name: plain(value, whole=True) for name, value in best.items()},
            clone(model).set_params(**clone(best, safe=False)),
            open_rows,
            kept_rows,
            seed,
        )
        facts = {
            "scoring": scoring_name,
            "parameters": list(space),
            "best_params": {name: plain(value, whole=True) for name, value in best.items()},
            "held_out_score": material.score(final, runner.run([final])[0]),
            "held_out_rows": len(kept_rows),
        }
        study = Sweep(table, curves, facts)
        vars(study)["_best_params"] = best
        return runner.conclude(study)


def _checked(space: Mapping[str, Any], samples: int | None, adaptive: bool) -> dict[str, Any]:
    if not isinstance(space, Mapping) or not space:
        raise ValueError('space must map parameters to values, such as {"penalty": [0.01, 0.1]}.')
    checked = {}
    for name, values in space.items():
        if not hasattr(values, "rvs") and not (
            pd.api.types.is_list_like(values) and len(values := list(values))
        ):
            raise ValueError(f"The values of {name} must be a list or a SciPy distribution, not {values!r}.")
        checked[name] = values
    if samples is not None:
        checks.whole("samples", samples)
    elif adaptive or not all(isinstance(values, list) for values in checked.values()):
        raise ValueError("An adaptive sweep, or one over distributions, needs the number of samples.")
    return checked


def _at_most(samples: int, space: dict[str, Any]) -> int:
    return (
        min(samples, len(ParameterGrid(space)))
        if all(isinstance(values, list) for values in space.values())
        else samples
    )
