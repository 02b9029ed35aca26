"""The held-out score of a model that searches, and what to hold it against."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit

from deap_fs._utils.arrays import Array, Data
from deap_fs._utils.checks import check_int
from deap_fs._utils.plain import plain
from deap_fs.estimators.subset_search import stability
from deap_fs.evolution.generation import Observer
from deap_fs.studies.core.appraisal import Tested, appraise, baseline_fits, tested_baselines
from deap_fs.studies.core.baselines import relatives_of, standard_baselines
from deap_fs.studies.core.chance import chance_score
from deap_fs.studies.core.choices import free_among, spectrum_of, supports_of
from deap_fs.studies.core.data import StudyData
from deap_fs.studies.core.design import described, name_of_model, searching
from deap_fs.studies.core.fits import FitJob, FitResult, scores_of
from deap_fs.studies.core.options import Options
from deap_fs.studies.core.permutations import permutation
from deap_fs.studies.core.runner import running
from deap_fs.studies.core.seeds import fit_seed, study_seed
from deap_fs.studies.core.splits import Splitting
from deap_fs.studies.core.study import Study, tabulate
from deap_fs.studies.core.verdicts import interval_text
from deap_fs.validation.folds import Folds
from deap_fs.validation.scoring import Scoring


class Assessment(Study):
    """What `assess` found. Its table has a row for each outer fold, with the baselines' scores beside."""

    kind = "assess"

    @property
    def held_out_score(self) -> float:
        """The score on rows that no search saw."""
        return float(self.facts["held_out_score"])

    @property
    def pooled(self) -> bool:
        """Whether the outer folds' predictions were scored together."""
        return bool(self.facts["pooled"])

    @property
    def interval(self) -> tuple[float, float]:
        """Its 95% interval, which allows for the overlap of the folds and for groups."""
        low, high = self.appraisal["interval"]
        return low, high

    @property
    def search_score(self) -> float:
        """The mean of the searches' own scores, which is optimistic."""
        return float(self.table["search_score"].mean())

    @property
    def gap(self) -> float:
        """The search score minus the held-out score; NaN if the two are different metrics."""
        if self.facts["search_scoring"] != self.scoring:
            return np.nan
        return self.search_score - self.held_out_score

    @property
    def all_features_score(self) -> float:
        return self.baselines.get("all_features", np.nan)

    @property
    def errors(self) -> dict[str, float]:
        """The RMSE or error rate of "held_out", "chance" and each baseline, if predictions were scored."""
        return dict(self.facts["errors"])

    @property
    def frequencies(self) -> pd.Series:
        """The share of the folds' subsets that hold each feature."""
        return pd.Series(self.facts["frequencies"], self.facts["features"], dtype=float, name="frequency")

    @property
    def stability(self) -> float:
        """Nogueira's index over the free features: 1 if the subsets agree, near 0 if they are random."""
        return float(self.facts["stability"])

    @property
    def p_value(self) -> float:
        """The chance of so good a score from shuffled targets; NaN without `permutations`."""
        shuffled = np.array(self.facts["permutation_scores"])
        if not len(shuffled):
            return np.nan
        # A permutation that failed, or that ties but for rounding, counts against the model.
        beaten = (shuffled < self.held_out_score - 1e-12 * abs(self.held_out_score)).sum()
        return float((1 + len(shuffled) - beaten) / (1 + len(shuffled)))

    def headline(self) -> dict[str, float]:
        return {
            "held_out_score": self.held_out_score,
            "search_score": self.search_score,
        } | self.baseline_scores()

    def summary(self) -> str:
        folds = f"{'pooled over' if self.pooled else 'mean of'} {len(self.table)} outer folds"
        lines = [
            f"Held-out {self.scoring}: {self.held_out_score:.4g} ({interval_text(self.interval)}; {folds})"
        ]
        lines += self._beside("The result")
        if model := self.facts.get("model"):
            lines.append(f"The model is {model}.")
        gap = f", which is {self.gap:+.2g} from the held-out one" if np.isfinite(self.gap) else ""
        note = gap or f" in {self.facts['search_scoring']}"
        lines.append(f"Search score (optimistic): {self.search_score:.4g}{note}")
        if np.isfinite(self.stability):
            lines.append(
                f"Stability of the subsets: {self.stability:.2f} (1 is always the same, 0 is random)"
            )
        if count := len(self.facts["permutation_scores"]):
            lines.append(f"Permutation test: p = {self.p_value:.3g} from {count} shuffles")
        return "\n".join(lines + self._trouble())


def assess(
    model: Any,
    X: Data,
    y: Any,
    cv: Any = 5,
    groups: Any = None,
    random_state: Any = None,
    *,
    scoring: Any = None,
    permutations: int = 0,
    observers: Iterable[Observer] = (),
    **options: Unpack[Options],
) -> Assessment:
    """Nested cross-validation: repeat the whole search on each training fold, and score the rows left out.

    Parameters
    ----------
    model : estimator
        One of ours, or a pipeline with one as a step.
    cv : int or splitter
        The outer folds, made as for `FeatureSubset`. Pass a repeated splitter to repeat them. If the model's
        own folds follow the order of time, so does a number of outer folds, and shuffling is refused.
    groups : array-like of shape (rows,), optional
        Kept whole in the outer folds and in the searches' own.
    scoring : str or callable, optional
        By default that of the search.
    permutations : int
        How often to do it all again with shuffled targets, for `p_value`.
    observers : iterable of callable
        Shown the model's searches, which then run in this process.
    **options
        n_jobs, client, checkpoint, tracking, progress: see `Options`. It logs if `autolog` is on.
    """
    searching(model)
    seed = study_seed(random_state, options)
    data = StudyData(model, X, y, groups, scoring)
    cv = list(cv) if isinstance(cv, Iterator) else cv
    splitting = Splitting.of(data, [model], options)
    folds = splitting.folds(cv, seed)
    judge = data.scoring_on(folds)
    baselines = relatives_of(model) | standard_baselines(data, folds.ordered, model)
    shuffles = _shuffles(splitting, cv, folds, check_int("permutations", permutations, 0), seed)

    own = _fits(model, folds, seed, {}, observers=tuple(observers))
    others = baseline_fits(baselines, folds, seed)
    shuffled = [
        fit
        for number, (order, each) in enumerate(shuffles)
        for fit in _fits(model, each, seed, {"shuffle": number}, order=order, is_baseline=True)
    ]
    settings = described(model) | splitting.settings()
    settings |= {"scoring": plain(judge.name), "folds_fingerprint": folds.fingerprint, "random_state": seed}
    with running("assess", data, settings, len(own + others + shuffled), options) as runner:
        done = iter(runner.run(own + others + shuffled))
        results = list(islice(done, len(own)))
        tested = {"held_out": Tested.of(data, model, folds, results)}
        rivals = tested_baselines(data, baselines, folds, list(islice(done, len(others))))
        tested |= rivals
        by_fold = {f"{name}_score": each.estimate.by_fold for name, each in tested.items()}
        table, curves = tabulate(own, results, by_fold)
        if table["status"].ne("finished").any():  # a mean of the folds that happened to work would flatter
            table["held_out_score"] = [fit.score(data, each) for fit, each in zip(own, results, strict=True)]
        facts = {
            "model": name_of_model(model),
            "scoring": plain(judge.name),
            "pooled": judge.pooled,
            "search_scoring": next(_searched_by(results), plain(judge.name)),
            "held_out_score": tested["held_out"].estimate.score,
            "appraisal": appraise(data, tested["held_out"], rivals),
            "errors": _errors(data, folds, tested) if judge.method == "predict" else {},
            "permutation_scores": [
                _shuffled_score(data, order, each, list(islice(done, len(each)))) for order, each in shuffles
            ],
        }
        return runner.conclude(Assessment(table, curves, facts | _agreement(results, data)))


def _fits(model: Any, folds: Folds, seed: int, labels: dict[str, Any], **rest: Any) -> list[FitJob]:
    return [
        FitJob(labels | {"fold": fold}, model, *split, fit_seed(seed, fold), **rest)
        for fold, split in enumerate(folds)
    ]


def _shuffles(
    splitting: Splitting, cv: Any, folds: Folds, count: int, seed: int
) -> list[tuple[Array, Folds]]:
    """Each permutation with folds of its own, since those of the true target are stratified by it."""
    is_fixed = isinstance(cv, PredefinedSplit) or not (isinstance(cv, Integral) or hasattr(cv, "split"))
    target = splitting.data.target
    orders = [permutation(target, folds, is_fixed, fit_seed(seed, number, 2)) for number in range(count)]
    return [(order, splitting.folds(cv, seed, order)) for order in orders]


def _shuffled_score(data: StudyData, order: Array, folds: Folds, results: list[FitResult]) -> float:
    with suppress(ValueError):  # no fold of this shuffle can carry the metric
        return scores_of(data.scoring_on(folds, order), results)[0]
    return np.nan


def _searched_by(results: Sequence[FitResult]) -> Iterator[str]:
    """The score that each search reports; a network's goes by its task."""
    for result in results:
        for settings in (transcript.parameters for transcript in result.transcripts):
            yield settings.get("scoring") or (
                "accuracy" if settings.get("task") == "classification" else "r2"
            )


def _errors(data: StudyData, folds: Folds, tested: dict[str, Tested]) -> dict[str, float]:
    is_regression = data.target.classes is None
    perfect = 0 if is_regression else 1
    scoring = "neg_root_mean_squared_error" if is_regression else "accuracy"
    judge = Scoring(data.model, scoring, data.target, folds)
    scores = {name: scores_of(judge, each.results)[0] for name, each in tested.items()}
    scores["chance"] = chance_score(data, judge, None)
    return {name: perfect - score for name, score in scores.items()}


def _agreement(results: Sequence[FitResult], data: StudyData) -> dict[str, Any]:
    names, supports = supports_of(results, data.columns.names)
    if not len(supports):
        return {"features": [], "frequencies": [], "stability": np.nan}
    return {
        "features": names,
        "frequencies": supports.mean(axis=0).tolist(),
        "stability": stability(supports[:, free_among(results, names)]),
        "spectrum": spectrum_of(data.columns) if names == data.columns.names else None,
    }
