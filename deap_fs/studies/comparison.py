"""Strategies against each other, at equal budgets, on paired splits and seeds."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd
from sklearn.base import clone

from deap_fs._utils.arrays import Data
from deap_fs._utils.fingerprint import fingerprint
from deap_fs._utils.plain import plain
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.strategies.names import as_strategy
from deap_fs.evolution.strategies.random_search import RandomSearch
from deap_fs.evolution.strategy import Strategy
from deap_fs.studies.core.appraisal import Tested, appraise, run_baselines
from deap_fs.studies.core.baselines import backpropagation_of, standard_baselines
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import described, name_of_model, search_in, searching, unseeded
from deap_fs.studies.core.fits import FitJob
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.runner import running
from deap_fs.studies.core.seeds import fit_seed, study_seed
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.core.statistics import ALPHA, paired_tests_of_repeats
from deap_fs.studies.core.study import Study, tabulate

MEASURES = ["held_out_score", "search_fitness", "size", "seconds"]
_WINS = {
    "held_out_score": "scores higher on held-out rows than",
    "search_fitness": "reaches a higher search fitness (optimistic) than",
}


class Comparison(Study):
    """What `compare` found. Its table has a row for each strategy and repeat."""

    kind = "compare"

    @property
    def means(self) -> pd.DataFrame:
        """Of each measure for each strategy, the best held-out score first."""
        means = (
            self.table[self.table["status"] == "finished"].groupby("strategy", sort=False)[MEASURES].mean()
        )
        return means.dropna(axis=1, how="all").sort_values("held_out_score", ascending=False, kind="stable")

    def paired(self, measure: str = "held_out_score") -> pd.DataFrame:
        """A row for each repeat and a column for each strategy."""
        finished = self.table[self.table["status"] == "finished"]
        return finished.pivot(index="repeat", columns="strategy", values=measure)[self.means.index].dropna(
            axis=1, how="all"
        )

    @cached_property
    def tests(self) -> pd.DataFrame:
        """For each measure and pair: the mean difference, its 95% interval, Cohen's d of the differences,
        and the corrected resampled t-test's p-value, before and after Holm's correction within the measure.
        """
        tests = {measure: paired_tests_of_repeats(self.paired(measure), self.facts) for measure in self.means}
        return pd.concat(tests, names=["measure"]).reset_index(0).reset_index(drop=True)

    @property
    def winner(self) -> str | None:
        """The strategy whose held-out score is better than every other's, if the data shows one."""
        leader, beaten = self.means.index[0], self._clear_wins("held_out_score")
        return (
            str(leader)
            if len(self.means) > 1 and sum(first == leader for first, _ in beaten) == len(self.means) - 1
            else None
        )

    def _clear_wins(self, measure: str) -> dict[tuple[str, str], Any]:
        tests = self.tests[(self.tests["measure"] == measure) & (self.tests["p_holm"] < ALPHA)]
        return {
            (test.first, test.second) if test.difference > 0 else (test.second, test.first): test
            for test in tests.itertuples()
        }

    def headline(self) -> dict[str, float]:
        return {
            f"{measure}.{name}": value
            for measure in self.means
            for name, value in self.means[measure].items()
        } | self.baseline_scores()

    def summary(self) -> str:
        lines = [
            "{repeats} paired splits, {budget} evaluations a search; held-out {scoring}.".format(
                **self.facts
            ),
            self.means.rename_axis(None).to_string(float_format="{:.4g}".format, na_rep=""),
        ]
        return "\n".join(lines + self.findings())

    def findings(self) -> list[str]:
        """The verdict, and then each clear difference."""
        verdict = f"{self.winner} wins" if self.winner else "The data cannot tell which strategy is best"
        lines = [f"{verdict} on held-out rows."]
        for measure, words in _WINS.items():
            for (first, second), test in self._clear_wins(measure).items():
                figures = (
                    f"by {abs(test.difference):.2g}, d = {abs(test.effect_size):.1f}, p = {test.p_holm:.2g}"
                )
                lines.append(f"{first} {words} {second}: {figures}.")
        lines += self._beside(f"The highest score, that of {self.means.index[0]},")
        if model := self.facts.get("model"):
            lines.append(f"The model is {model}.")
        return lines + self._trouble()


def compare(
    model: Any,
    strategies: Mapping[str, Strategy | str | Mapping[str, Any]],
    X: Data,
    y: Any,
    repeats: int | None = None,
    random_state: Any = None,
    *,
    groups: Any = None,
    cv: Any = None,
    test_size: float | None = None,
    scoring: Any = None,
    baselines: bool = True,
    paired_seeds: bool = True,
    **options: Unpack[Options],
) -> Comparison:
    """Fit `model` with each strategy on the same splits, and test the differences.

    Parameters
    ----------
    model : estimator
        One of ours, or a pipeline with one as a step. Its budget holds for every strategy, and each repeat
        has its own seed, drawn from `random_state` or else from the model's.
    strategies : mapping of name to strategy
        Or to settings of the estimator that searches, as `{"strategy": "ga", "encoding": "gray"}`.
    repeats : int, optional
        The number of shuffled splits; 30 by default. If the model's own folds follow the order of time, the
        repeats take turns on consecutive blocks of rows. With `cv`, it is how often those folds are run with
        new seeds; once by default.
    groups : array-like of shape (rows,), optional
        Kept whole in the splits and in the searches' folds.
    cv : int or splitter, optional
        Folds to use as the splits, as in `assess`.
    test_size : float, optional
        The fraction of the rows that a split tests: 0.3 by default, or a sixth in the order of time.
    scoring : str or callable, optional
        By default that of the search.
    baselines : bool
        Add "random" search, and for a network "backpropagation"; and score the lasso on the same splits.
    paired_seeds : bool
        Whether all strategies have the same seed in a repeat, and so the same inner folds.
    **options
        n_jobs, client, checkpoint, tracking, progress: see `Options`. It logs unless `tracking=False`.
    """
    if not isinstance(strategies, Mapping) or not strategies:
        raise ValueError('strategies must map names to strategies, such as {"ga": GA(), "pso": PSO()}.')
    (prefix, search), (model, own_seed) = searching(model), unseeded(model)
    seed = study_seed(own_seed if random_state is None else random_state, options)
    changes: dict[str, dict[str, Any]] = {
        str(name): dict(each) if isinstance(each, Mapping) else {"strategy": each}
        for name, each in strategies.items()
    }
    named = {name: as_strategy(change.pop("strategy", search.strategy)) for name, change in changes.items()}
    if baselines and not any(type(strategy) is RandomSearch for strategy in named.values()):
        named["random search" if "random" in named else "random"] = RandomSearch()
    variants = {
        name: clone(model).set_params(**{f"{prefix}strategy": strategy}) for name, strategy in named.items()
    }
    for name, change in changes.items():
        if fixed := change.keys() & {"budget", "n_searches", "random_state"}:
            raise ValueError(f"{name!r} sets {min(fixed)}, which a comparison keeps equal for all.")
        search_in(variants[name])[1].set_params(**change)
    if baselines and not isinstance(search, SubsetSearch):
        variants.setdefault("backpropagation", backpropagation_of(model))

    data = StudyData(model, X, y, groups, scoring)
    if cv is not None and test_size is not None:
        raise ValueError("test_size has no effect with cv, whose folds are the splits.")
    splitting = Splitting.of(data, variants.values(), options)
    plan = splitting.plan(np.arange(data.columns.rows), cv, repeats, test_size, seed, usual=(30, 0.3))
    scoring_name = plain(data.scoring_on(plan.folds).name)
    plain_models = standard_baselines(data, plan.folds.ordered, model) if baselines else {}
    fits = [
        FitJob(
            {"strategy": name, "repeat": repeat},
            variant,
            *split,
            fit_seed(seed, repeat, 0 if paired_seeds else int(fingerprint(np.array([name]))[:7], 16)),
            is_timed=True,
        )
        for repeat, split in enumerate(plan.splits)
        for name, variant in variants.items()
    ]
    settings = described(model) | plan.settings
    settings |= {
        "scoring": scoring_name,
        "paired_seeds": paired_seeds,
        "random_state": seed,
    }
    for name, strategy in named.items():
        settings |= described(strategy, f"strategies.{name}")
        settings[f"strategies.{name}.model"] = plain(dict(sorted(changes.get(name, {}).items())), whole=True)

    count = len(fits) + len(plain_models) * len(plan.folds)
    with running("compare", data, settings, count, Options(tracking=True) | options) as runner:
        results = runner.run(fits)
        table, curves = tabulate(
            fits,
            results,
            {"held_out_score": [fit.score(data, each) for fit, each in zip(fits, results, strict=True)]},
        )
        facts = plan.facts() | {
            "model": name_of_model(model),
            "scoring": scoring_name,
            "repeats": len(plan.splits),
            "budget": int(table["evaluations"].max() / getattr(search, "n_searches", 1)),
        }
        study = Comparison(table, curves, facts)
        leader = study.means.index[0]
        best = [each for fit, each in zip(fits, results, strict=True) if fit.labels["strategy"] == leader]
        tested = Tested.of(data, variants[leader], plan.folds, best[: len(plan.folds)])
        facts["appraisal"] = appraise(data, tested, run_baselines(runner, plain_models, plan.folds, seed))
        return runner.conclude(study)
