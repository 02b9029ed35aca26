"""Sweeps over settings: ranked on validation rows, with the winner assessed on rows kept from them all."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from numbers import Real
from typing import Any, Unpack

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler

from deap_fs._utils.arrays import Data
from deap_fs._utils.checks import check_int
from deap_fs._utils.plain import plain
from deap_fs.evolution.generation import Observer
from deap_fs.studies.core.appraisal import Tested, appraise, run_baselines
from deap_fs.studies.core.baselines import standard_baselines
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import described, name_of_model, searching, unseeded
from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.runner import Runner, running
from deap_fs.studies.core.seeds import fit_seed, study_seed
from deap_fs.studies.core.splits import Split, Splitting
from deap_fs.studies.core.statistics import ALPHA, paired_tests_of_repeats
from deap_fs.studies.core.study import Study, tabulate
from deap_fs.studies.core.verdicts import interval_text

_TEST_SIZE = 0.25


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
    def tied(self) -> list[int]:
        """The candidates that the data cannot tell from the winner, by their numbers in `ranking`."""
        ranked = self.ranking.index
        scores = self.table.pivot(index="repeat", columns="candidate", values="validation_score")[ranked]
        # A study of format 1 did not keep its overlap.
        share = self.facts.get("settings", {}).get("test_size") or 0.25
        tests = paired_tests_of_repeats(
            scores, {"overlap": share / (1 - share)} | self.facts, first=ranked[0]
        )
        return [int(number) for number in tests.loc[~(tests["p_holm"] < ALPHA), "second"]]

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
        } | self.baseline_scores()

    def summary(self) -> str:
        spans = (
            self.effects.groupby("parameter", sort=False)["effect"].agg(np.ptp).sort_values(ascending=False)
        )
        pruned = self.table.loc[self.table["status"] == "pruned", "candidate"].nunique()
        count = f"{self.table['candidate'].nunique()} candidates" + (f" ({pruned} pruned)" if pruned else "")
        best = ", ".join(f"{name}={value!r}" for name, value in self.facts["best_params"].items())
        unseen = f"{self.facts['held_out_rows']} rows that the sweep never saw"
        interval = f" ({interval_text(self.appraisal['interval'])})" if self.appraisal else ""
        tied = self.tied
        doubt = f", but the data cannot tell it from {len(tied)} of the others" if tied else ""
        lines = [
            f"Best of {count}{doubt}: {best}",
            f"Held-out {self.scoring}: {self.held_out_score:.4g} on {unseen}{interval}",
            *self._beside("The result"),
            f"Validation score (optimistic: it chose the winner): {self.headline()['validation_score']:.4g}",
            "Each parameter moves the mean validation score by: "
            + ", ".join(f"{name} {span:.2g}" for name, span in spans.items()),
        ]
        if model := self.facts.get("model"):
            lines.append(f"The model is {model}.")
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
        self._functions: dict[tuple[str, str], list[Any]] = {}
        self.candidates: list[dict[str, Any]] = []
        self.fits: list[FitJob] = []
        self.results: list[FitResult] = []
        self.scores: list[float] = []

    def plan(self, params: dict[str, Any], watcher: Observer | None = None) -> list[FitJob]:
        """A new candidate's fits. `watcher` observes the first."""
        values = {name: self._label(name, value) for name, value in params.items()}
        labels, model = (
            {"candidate": len(self.candidates)} | values,
            clone(self._model).set_params(**clone(params, safe=False)),
        )
        self.candidates.append(params)
        return [
            FitJob(
                labels | {"repeat": repeat},
                model,
                *split,
                fit_seed(self._seed, repeat),
                observers=(watcher,) if watcher and not repeat else (),
            )
            for repeat, split in enumerate(self._splits)
        ]

    def _label(self, name: str, value: Any) -> Any:
        """Functions of one name, such as two lambdas, are numbered in the order of their first use."""
        if name not in self._as_text:
            return plain(value)
        text = str(plain(value, whole=True))
        if not callable(value):
            return text
        namesakes = self._functions.setdefault((name, text), [])
        if value not in namesakes:
            namesakes.append(value)
        number = 1 + namesakes.index(value)
        return text if number == 1 else f"{text} #{number}"

    def run(self, fits: list[FitJob]) -> tuple[list[FitResult], list[float]]:
        results = self._runner.run(fits)
        scores = [fit.score(self._runner.data, each) for fit, each in zip(fits, results, strict=True)]
        self.fits += fits
        self.results += results
        self.scores += scores
        return results, scores

    def skip(self, fits: list[FitJob]) -> None:
        self._runner.bar.advance(len(fits))


def sweep(
    model: Any,
    space: Mapping[str, Any],
    X: Data,
    y: Any,
    repeats: int | None = None,
    random_state: Any = None,
    *,
    samples: int | None = None,
    adaptive: bool = False,
    groups: Any = None,
    cv: Any = None,
    test_size: float | None = None,
    scoring: Any = None,
    **options: Unpack[Options],
) -> Sweep:
    """Try settings of `model`, each on the same splits, and rank them by validation score.

    Fitness is no basis for a ranking, since it is not comparable across penalties.

    Parameters
    ----------
    model : estimator
        One of ours, or a pipeline with one as a step.
    space : mapping
        For each nested parameter a list of values; with `samples`, a SciPy distribution too.
    repeats : int, optional
        The number of validation splits; 5 by default. With `cv`, it is how often those folds are run with new
        seeds; once by default.
    samples : int, optional
        Draw this many candidates, instead of taking the whole grid.
    adaptive : bool
        Let Optuna propose the `samples`, and prune those whose search score lags.
    groups : array-like of shape (rows,), optional
    cv : int or splitter, optional
        Folds of the rows that are not kept back, to use as the validation splits.
    test_size : float, optional
        The fraction of the rows that is kept back for the winner, and of the rest that validates a repeat;
        0.25 by default. If `cv` or the model's own folds follow the order of time, the last rows are kept
        back, and a repeat validates on a block, by default a sixth.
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

    data = StudyData(model, X, y, groups, scoring)
    cv = list(cv) if isinstance(cv, Iterator) else cv
    varied = [value for values in space.values() if isinstance(values, list) for value in values]
    splitting = Splitting.of(data, [model, cv, *varied], options)
    open_rows, kept_rows = splitting.set_aside(_TEST_SIZE if test_size is None else test_size, seed)
    plan = splitting.plan(open_rows, cv, repeats, test_size, seed, usual=(5, _TEST_SIZE))
    last = data.folds([(open_rows, kept_rows)], seed)
    scoring_name = plain(data.scoring_on(plan.folds).name)
    settings = described(model) | plan.settings
    settings |= {"scoring": scoring_name, "adaptive": adaptive, "random_state": seed}
    settings |= {f"space.{name}": plain(values, whole=True) for name, values in space.items()}
    as_text = {
        name
        for name, values in space.items()
        if isinstance(values, list) and not all(isinstance(value, Real) for value in values)
    }

    count = (
        (len(candidates) or samples or 0) * len(plan.splits)
        + 1
        + len(standard_baselines(data, last.ordered, model))
    )
    with running("sweep", data, settings, count, Options(tracking=True) | options) as runner:
        trials = Trials(runner, model, plan.splits, seed, as_text)
        if adaptive:
            from deap_fs.studies.sweep.adaptive import optimise

            optimise(trials, space, samples or 0, seed)
        else:
            trials.run(
                [fit for params in candidates for fit in trials.plan({name: params[name] for name in space})]
            )
        table, curves = tabulate(trials.fits, trials.results, {"validation_score": trials.scores})

        winner = int(_ranking(table, list(space)).index[0])
        best = trials.candidates[winner]
        final = FitJob(
            {"winner": winner} | {name: plain(value, whole=True) for name, value in best.items()},
            clone(model).set_params(**clone(best, safe=False)),
            open_rows,
            kept_rows,
            seed,
        )
        (result,) = runner.run([final])
        facts: dict[str, Any] = plan.facts() | {
            "model": name_of_model(final.model),
            "scoring": scoring_name,
            "parameters": list(space),
            "best_params": {name: plain(value, whole=True) for name, value in best.items()},
            "held_out_score": final.score(data, result),
            "held_out_rows": len(kept_rows),
        }
        if np.isfinite(facts["held_out_score"]):
            baselines = run_baselines(runner, standard_baselines(data, last.ordered, model), last, seed)
            facts["appraisal"] = appraise(data, Tested.of(data, final.model, last, [result]), baselines)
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
        check_int("samples", samples)
    elif adaptive or not all(isinstance(values, list) for values in checked.values()):
        raise ValueError("An adaptive sweep, or one over distributions, needs the number of samples.")
    return checked


def _at_most(samples: int, space: dict[str, Any]) -> int:
    return (
        min(samples, len(ParameterGrid(space)))
        if all(isinstance(values, list) for values in space.values())
        else samples
    )
