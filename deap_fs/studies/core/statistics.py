"""Tests and intervals for scores on splits whose training rows overlap."""

from collections.abc import Mapping
from functools import cache
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from deap_fs._utils.arrays import Array

ALPHA = 0.05


def overlap_of(splits: list[tuple[Array, Array]]) -> float:
    return sum(len(test) for _, test in splits) / sum(len(train) for train, _ in splits)


def corrected_error(values: Array, overlap: float) -> float:
    """The standard error of a mean over splits (Nadeau and Bengio 2003).

    `overlap` is test rows / training rows; 0 gives the plain error of independent values.
    """
    return float(np.sqrt((1 / len(values) + overlap) * values.var(ddof=1))) if len(values) > 1 else np.nan


def margin(error: float, count: int) -> float:
    """Half the width of the 95% interval."""
    return float(special.stdtrit(max(count - 1, 1), 1 - ALPHA / 2) * error)


def paired_tests(
    scores: pd.DataFrame, overlap: float, units: float = np.inf, first: Any = None
) -> pd.DataFrame:
    """The corrected resampled t-test for each pair of columns, with Holm's correction over the pairs.

    `units` counts the independent rows or groups, which limit what more splits can tell. Given `first`, only
    its pairs are tested.
    """
    columns = ["first", "second", "difference", "low", "high", "effect_size", "p_value"]
    pairs = combinations(scores, 2) if first is None else product([first], scores.columns.drop(first))
    rows = [
        (one, other, *_test((scores[one] - scores[other]).dropna().to_numpy(), overlap, units))
        for one, other in pairs
    ]
    tests = pd.DataFrame(rows, columns=columns)
    return tests.assign(p_holm=holm(tests["p_value"].tolist()))


def holm(p_values: list[float]) -> Array:
    """The p-values after Holm's correction.

    statsmodels has it too, but collects garbage at each call, which is slow for a table of many problems.
    """
    order = np.argsort(p_values, kind="stable")
    stepped = np.take(p_values, order) * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return corrected


def _test(differences: Array, overlap: float, units: float) -> tuple[Any, ...]:
    if len(differences) < 2:
        return differences.mean() if len(differences) else np.nan, np.nan, np.nan, np.nan, 1.0
    mean, error = differences.mean(), corrected_error(differences, overlap)
    count = int(min(len(differences), units))
    if error < 1e-12 * np.abs(differences).max() or not error:
        # With no spread the t-test says nothing; the sign test still holds.
        return (
            mean,
            mean,
            mean,
            np.sign(mean) * np.inf if mean else 0.0,
            2.0 ** (1 - count) if mean else 1.0,
        )
    half = margin(error, count)
    return (
        mean,
        mean - half,
        mean + half,
        mean / differences.std(ddof=1),
        2 * stats.t.sf(abs(mean) / error, max(count - 1, 1)),
    )


@cache
def critical_difference(methods: int, data_sets: int) -> float:
    """The gap in mean rank beyond which two methods differ, by Nemenyi's test (Demsar 2006)."""
    q = stats.studentized_range.isf(ALPHA, methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(methods * (methods + 1) / (6 * data_sets)))


def paired_tests_of_repeats(
    scores: pd.DataFrame, facts: Mapping[str, Any], first: Any = None
) -> pd.DataFrame:
    """`paired_tests` on a row for each repeat of a study. Repeats that had the same split count as one."""
    if distinct := facts.get("distinct_splits"):
        scores = scores.groupby(scores.index % distinct).mean()
    return paired_tests(scores, facts["overlap"], facts.get("units", np.inf), first)
