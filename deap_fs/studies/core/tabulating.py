"""A study's table and curves, made from the results of its jobs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.studies.core.fits import FitJob, FitResult
from deap_fs.studies.core.jobs import JobResult

CURVES = ("evaluations", "elapsed_seconds", "fitness_best_so_far", "search_score", "diversity")


def table_of(jobs: Sequence[FitJob], results: Sequence[FitResult], scores: dict[str, Any]) -> pd.DataFrame:
    """A row for each fit: its labels, the `scores`, and what it found and cost."""
    check_any_finished(results)
    table = pd.DataFrame([job.labels for job in jobs]).assign(**scores)
    table["search_score"] = [result.search_score for result in results]
    table["search_fitness"] = [_mean(_last_values(result, "fitness_best_so_far")) for result in results]
    table["size"] = [_mean(list(map(len, result.subsets))) for result in results]
    table["evaluations"] = [int(sum(_last_values(result, "evaluations"))) for result in results]
    table["seed"] = [job.seed for job in jobs]
    for name in ("seconds", "status", "error"):
        table[name] = [getattr(result, name) for result in results]
    return with_failures(table, results)


def with_failures(table: pd.DataFrame, results: Sequence[JobResult]) -> pd.DataFrame:
    """If any candidate failed, the table gains the column "failures", with their number in each job."""
    failures = []
    for result in results:
        last_records = [record for log in result.search_logs for record in log.records[-1:]]
        failures.append(int(sum(record.get("failures", 0) for record in last_records)))
    if any(failures):
        return table.assign(failures=failures)
    return table


def curves_of(results: Sequence[JobResult]) -> pd.DataFrame:
    """A row for each generation of each search."""
    rows = [
        (position, search, *(record.get(name, np.nan) for name in CURVES))
        for position, result in enumerate(results)
        for search, log in enumerate(result.search_logs)
        for record in log.records
    ]
    return pd.DataFrame(rows, columns=["fit", "search", *CURVES])


def check_any_finished(results: Sequence[JobResult]) -> None:
    if not any(result.status == "finished" for result in results):
        raise ValueError(f"All {len(results)} fits failed. The first: {results[0].error}")


def _last_values(result: JobResult, name: str) -> list[float]:
    return [log.records[-1][name] for log in result.search_logs]


def _mean(values: list[float]) -> float:
    if not values:
        return np.nan
    return float(np.mean(values))
