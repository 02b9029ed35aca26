"""The held-out score of a model that searches, and what to hold it against."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from deap_fs import checks
from deap_fs.arrays import Array, Data
from deap_fs.estimators.subset_search import stability
from deap_fs.evolution.generation import Observer
from deap_fs.problems.folds import Folds
from deap_fs.problems.metrics import METRICS
from deap_fs.problems.plain import plain
from deap_fs.problems.scoring import Scoring
from deap_fs.studies.baselines import baselines_of
from deap_fs.studies.choices import spectrum_of, supports_of
from deap_fs.studies.design import described, overlap_of, searching
from deap_fs.studies.fits import Fit, Material, Outcome, responses_of, scores_of
from deap_fs.studies.runner import Options, fit_seed, running, study_seed
from deap_fs.studies.statistics import corrected_error, margin
from deap_fs.studies.study import Study, tabulate

BASELINES = {
    "all_features": "With all features",
    "filter": "With a tuned univariate filter",
    "backpropagation": "By backpropagation",
    "linear": "By a linear model",
}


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
        """Its 95% interval, allowing for the overlap of the folds."""
        ceiling = 0.0 if self.scoring.startswith("neg_") else 1.0 if self.scoring in METRICS else np.inf
        low, high = self.held_out_score - self.facts["margin"], self.held_out_score + self.facts["margin"]
        return low, float(np.minimum(high, ceiling))

    @property
    def search_score(self) -> float:
        """The mean of the searches' own scores, which is optimistic."""
        return float(self.table["search_score"].mean())

    @property
    def gap(self) -> float:
        """By how much; NaN if the search goes by another score than the assessment."""
        return (
            self.search_score - self.held_out_score
            if self.facts["search_scoring"] == self.scoring
            else np.nan
        )

    @property
    def baselines(self) -> dict[str, float]:
        """The held-out scores of the baselines, on the same folds."""
        return dict(self.facts["baselines"])

    @property
    def all_features_score(self) -> float:
        return self.baselines.get("all_features", np.nan)

    @property
    def errors(self) -> dict[str, float]:
        """The RMSE, or the share of misses, of "held_out" and each baseline, if predictions were scored."""
        return dict(self.facts["errors"])

    @property
    def frequencies(self) -> pd.Series:
        """The share of the folds' subsets that hold each feature."""
        return pd.Series(self.facts["frequencies"], self.facts["features"], dtype=float, name="frequency")

    @property
    def stability(self) -> float:
        """Nogueira's index of those subsets: 1 if they are equal, near 0 if they are random."""
        return float(self.facts["stability"])

    @property
    def p_value(self) -> float:
        """The chance of so good a score from shuffled targets; NaN without `permutations`."""
        shuffled = np.array(self.facts["permutation_scores"])
        # A permutation that failed counts against the model.
        return (
            float((1 + (~(shuffled < self.held_out_score)).sum()) / (1 + len(shuffled)))
            if len(shuffled)
            else np.nan
        )

    def headline(self) -> dict[str, float]:
        scores = {"held_out_score": self.held_out_score, "search_score": self.search_score}
        return scores | {f"{name}_score": score for name, score in self.baselines.items()}

    def summary(self) -> str:
        folds = f"{'pooled over' if self.pooled else 'mean of'} {len(self.table)} outer folds"
        low, high = self.interval
        interval = f"95% interval {low:.3g} to {high:.3g}; " if np.isfinite(low) else ""
        lines = [f"Held-out {self.scoring}: {self.held_out_score:.4g} ({interval}{folds})"]
        lines += [f"{BASELINES[name]}: {score:.4g}" for name, score in self.baselines.items()]
        lines += [
            f"The baseline {name} failed: {error}" for name, error in self.facts["baseline_errors"].items()
        ]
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
        The outer folds, made as for `FeatureSubset`. Pass a repeated splitter to repeat them.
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
    seed, material = study_seed(random_state, options), Material(model, X, y, groups, scoring)
    folds = material.folds(cv, seed)
    judge = material.judge(folds)

    def fits_of(variant: Any, labels: dict[str, Any], **rest: Any) -> list[Fit]:
        return [
            Fit(labels | {"fold": fold}, variant, *split, fit_seed(seed, fold), **rest)
            for fold, split in enumerate(folds)
        ]

    own = fits_of(model, {}, observers=tuple(observers))
    others = {
        name: fits_of(baseline, {"baseline": name}, is_baseline=True)
        for name, baseline in baselines_of(model).items()
    }
    orders = [
        _permutation(material, fit_seed(seed, number, 2))
        for number in range(checks.whole("permutations", permutations, 0))
    ]
    shuffled = [
        fits_of(model, {"permutation": number}, order=order, is_baseline=True)
        for number, order in enumerate(orders)
    ]
    batches = [own, *others.values(), *shuffled]

    settings = described(model) | {
        "scoring": plain(judge.name),
        "folds_fingerprint": folds.fingerprint,
        "random_state": seed,
    }
    with running("assess", material, settings, len(batches) * len(folds), options) as runner:
        flat = runner.run([fit for batch in batches for fit in batch])
        outcomes, *rest = (flat[start : start + len(folds)] for start in range(0, len(flat), len(folds)))
        named = {"held_out": outcomes} | dict(zip(others, rest, strict=False))
        scores = {name: scores_of(judge, each) for name, each in named.items()}
        by_fold = {f"{name}_score": each for name, (_, each) in scores.items()}
        table, curves = tabulate(own, outcomes, by_fold)
        if table["status"].ne("finished").any():  # a mean of the folds that happened to work would flatter
            table["held_out_score"] = [material.score(*pair) for pair in zip(own, outcomes, strict=True)]
        facts = {
            "scoring": plain(judge.name),
            "pooled": judge.pooled,
            "search_scoring": next(_searched_by(outcomes), plain(judge.name)),
            "held_out_score": scores["held_out"][0],
            "margin": _margin(
                judge, outcomes, table["held_out_score"].dropna().to_numpy(), overlap_of(list(folds))
            ),
            "baselines": {name: scores[name][0] for name in others},
            "baseline_errors": {
                name: error for name in others if (error := max(each.error for each in named[name]))
            },
            "errors": _errors(material, folds, named) if judge.method == "predict" else {},
            "permutation_scores": [
                scores_of(material.judge(folds, order), each)[0]
                for order, each in zip(orders, rest[len(others) :], strict=True)
            ],
        }
        return runner.conclude(Assessment(table, curves, facts | _agreement(outcomes, material)))


def _searched_by(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """The score that each search reports; a network's goes by its task."""
    for outcome in outcomes:
        for settings in (transcript.parameters for transcript in outcome.transcripts):
            yield settings.get("scoring") or (
                "accuracy" if settings.get("task") == "classification" else "r2"
            )


def _errors(material: Material, folds: Folds, named: dict[str, list[Outcome]]) -> dict[str, float]:
    perfect, scoring = (
        (0, "neg_root_mean_squared_error") if material.target.classes is None else (1, "accuracy")
    )
    judge = Scoring(material.model, scoring, material.target, folds)
    return {name: perfect - scores_of(judge, outcomes)[0] for name, outcomes in named.items()}


def _margin(judge: Scoring, outcomes: Sequence[Outcome], by_fold: Array, overlap: float) -> float:
    if judge.pooled and (responses := responses_of(outcomes)):
        return margin(judge.standard_error(responses), min(10, sum(map(len, responses))))
    return margin(corrected_error(by_fold, overlap), len(by_fold))


def _agreement(outcomes: Sequence[Outcome], material: Material) -> dict[str, Any]:
    names, supports = supports_of(outcomes, material.columns.names)
    if not len(supports):
        return {"features": [], "frequencies": [], "stability": np.nan}
    return {
        "features": names,
        "frequencies": supports.mean(axis=0).tolist(),
        "stability": stability(supports),
        "spectrum": spectrum_of(material.columns) if names == material.columns.names else None,
    }


def _permutation(material: Material, seed: int) -> Array:
    """Shuffles targets among the rows; among the groups if each has one target; else within each group."""
    rng, groups, y = np.random.default_rng(seed), material.groups, material.target.y
    if groups is None:
        return rng.permutation(len(y))
    firsts = np.unique(groups, return_index=True)[1]
    if (y == y[firsts][groups]).all():
        return np.asarray(rng.permutation(firsts)[groups])
    order = np.empty(len(y), dtype=np.intp)
    order[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(len(y)), groups))
    return order
