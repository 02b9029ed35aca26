"""The held-out score of a model that searches."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from deap_fs.arrays import Data
from deap_fs.estimators.subset_search import SubsetSearch
from deap_fs.evolution.generation import Observer
from deap_fs.problems.autolog_guard import without_sklearn_autolog
from deap_fs.problems.columns import Columns
from deap_fs.problems.fitting import take_params, take_rows
from deap_fs.problems.folds import Folds
from deap_fs.problems.scoring import Scoring
from deap_fs.problems.seeding import as_seed, seeded
from deap_fs.problems.target import Target


@dataclass(frozen=True, eq=False)
class Assessment:
    """What `assess` found.

    Attributes
    ----------
    held_out_score : float
        The score on rows that no search saw.
    all_features_score : float
        That of the same estimator without selection, on the same folds.
    search_score : float
        The mean of the searches' own scores, which is optimistic.
    pooled : bool
        Whether the outer folds' predictions were scored together.
    table : DataFrame
        A row for each fit.
    """

    held_out_score: float
    all_features_score: float
    search_score: float
    scoring: str
    pooled: bool
    table: pd.DataFrame = field(repr=False)

    def summary(self) -> str:
        """The findings in a few lines."""
        how = "pooled over" if self.pooled else "mean of"
        return (
            f"Held-out {self.scoring}: {self.held_out_score:.4g} ({how} {len(self.table)} outer folds)\n"
            f"With all features: {self.all_features_score:.4g}\n"
            f"Search score (optimistic): {self.search_score:.4g}"
        )


def assess(
    model: Any,
    X: Data,
    y: Any,
    cv: Any = 5,
    groups: Any = None,
    random_state: Any = None,
    *,
    scoring: Any = None,
    observers: Iterable[Observer] = (),
) -> Assessment:
    """Nested cross-validation: repeat the whole search on each training fold, and score the rows left out.

    Parameters
    ----------
    model : estimator
        One of ours, or a pipeline with one as a step.
    cv : int or splitter
        The outer folds, made as for `FeatureSubset`.
    groups : array-like of shape (rows,), optional
        Kept whole in the outer folds and in the searches' own.
    scoring : str or callable, optional
        By default that of the search.
    """
    if cv is None:
        raise ValueError("cv=None holds no rows out.")
    seed, columns = as_seed(random_state), Columns(X)
    model = seeded(model, seed)
    prefix, search = _search_in(model)
    target = Target.of(model, y, columns.rows)
    folds = Folds(cv, columns.data, target, groups, seed)
    scoring = scoring or search.scoring or ("accuracy" if is_classifier(model) else "r2")
    judge = Scoring(model, scoring, target, folds)

    fit_params = {f"{prefix}observers": list(observers)}
    row_params = {} if groups is None else {f"{prefix}groups": groups}
    baseline = (
        search.estimator
        if search is model
        else seeded(model, seed).set_params(
            **{prefix[:-2]: search.estimator if search is model.steps[-1][1] else "passthrough"}
        )
    )
    usable = np.ones(columns.count, dtype=bool)
    if search is model:
        usable[columns.positions("excluded", search.excluded)] = False
    everything = columns.take(usable)

    rows, responses, plain_responses = [], [], []
    for fold, (train, test) in enumerate(folds):
        started = perf_counter()
        with without_sklearn_autolog():
            fitted = seeded(model, seed).fit(
                take_rows(columns.data, train),
                target.y[train],
                **fit_params,
                **take_params(row_params, train, columns.rows),
            )
            seconds = perf_counter() - started
            plain = seeded(baseline, seed).fit(take_rows(everything, train), target.y[train])
            responses.append(judge.respond(fitted, take_rows(columns.data, test), test))
            plain_responses.append(judge.respond(plain, take_rows(everything, test), test))
        found = _search_in(fitted)[1]
        rows.append(
            {
                "fold": fold,
                "search_score": found.search_score_,
                "size": int(found.support_.sum()),
                "seconds": seconds,
            }
        )

    table = pd.DataFrame(rows)
    table.insert(1, "held_out_score", judge.by_fold(responses))
    table.insert(2, "all_features_score", judge.by_fold(plain_responses))
    scores = (
        judge.of_responses(responses),
        judge.of_responses(plain_responses),
        float(table["search_score"].mean()),
    )
    return Assessment(*scores, judge.name, judge.pooled, table)


def _search_in(model: Any) -> tuple[str, Any]:
    """The estimator that searches, and the prefix of its parameters."""
    for name, step in model.steps if isinstance(model, Pipeline) else [("", model)]:
        if isinstance(step, SubsetSearch):
            return name and f"{name}__", step
    raise TypeError(f"assess takes a selector, or a pipeline with one as a step; got {type(model).__name__}.")
