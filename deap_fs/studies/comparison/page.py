"""The page of a comparison."""

from functools import partial

import pandas as pd

from deap_fs.plots.comparisons import plot_differences, plot_paired
from deap_fs.plots.page import Page, Table
from deap_fs.plots.picture import Picture
from deap_fs.plots.subsets import plot_score_size
from deap_fs.studies.comparison.questions import SUBJECTS
from deap_fs.studies.core.statistics import ALPHA
from deap_fs.studies.core.study import Study
from deap_fs.studies.pages.courses import COURSES, course_pictures
from deap_fs.studies.pages.publication import WILCOXON_METHOD, paper_tables
from deap_fs.studies.pages.shared import appendix, appraisal_method, worded
from deap_fs.studies.pages.words import score_name
from deap_fs.studies.publication.results import Results


def page_of(
    study: Study,
    findings: list[str],
    results: Results,
    means: pd.DataFrame,
    tests: pd.DataFrame,
    paired: pd.DataFrame,
) -> Page:
    is_main = tests["measure"] == "held_out_score"
    shown = tests.drop(columns=["question", "test"]).fillna({"better": ""})
    shown["measure"] = shown["measure"].map(SUBJECTS)
    overview, *details = paper_tables(results, unfolded=1)
    reading = "The first minus the second, with the 95% interval (low, high). Holm covers a measure's pairs."
    tables = [
        overview,
        Table(
            "Which predicts better on new rows?",
            worded(shown[is_main].drop(columns="measure")),
            f"The corrected resampled t-test of the held-out {study.scoring}. {reading}",
        ),
        Table(
            "Which searches better on this data?",
            worded(shown[~is_main]),
            f"Wilcoxon's signed-rank test. {reading}",
            folded=True,
        ),
        *details,
    ]
    method = [
        "Each strategy was fitted on the same {repeats} splits of the rows, with a budget of "
        "{budget:,} evaluations a search, and scored by {scoring} on the rows that its search never "
        "saw.".format(**study.facts),
        "The splits share training rows, so their held-out scores are not independent. These have the "
        "corrected resampled t-test (Nadeau and Bengio 2003), with a ratio of test to training rows of "
        f"{study.facts['overlap']:.2f}. Holm's correction covers the pairs within each measure; the "
        f"intervals are not widened for it. A strategy wins if it beats every other at p < {ALPHA}. Where "
        "the data cannot tell, the strategies need not be equal: the interval shows how far they may differ.",
        "Search fitness is optimistic, because the search chose its result for it. It shows which strategy "
        "optimises better, and not which predicts better. That question takes the data as given, so search "
        "fitness, size and time need no correction for shared rows.",
        WILCOXON_METHOD,
        *appraisal_method(study),
    ]
    pictures = _pictures(study, means, tests[is_main], paired)
    scores = (f"{name} {score:.4g}" for name, score in means["held_out_score"].items())
    verdict, *others = findings
    findings = [verdict, f"Mean held-out {score_name(study.scoring)}: {', '.join(scores)}", *others]
    return Page("Comparison of strategies", findings, tables + appendix(study), pictures, method)


def _pictures(
    study: Study, means: pd.DataFrame, tests: pd.DataFrame, paired: pd.DataFrame
) -> dict[str, Picture]:
    score = f"held-out {score_name(study.scoring)}"
    finished = study.table[study.table["status"] == "finished"]
    # One order gives a strategy one colour everywhere. Those without a search, and so a curve, come last.
    searched = finished.groupby("strategy", sort=False)["evaluations"].max() > 0
    order = list(searched.sort_values(ascending=False, kind="stable").index)
    fits = finished.sort_values("strategy", key=lambda names: names.map(order.index), kind="stable")

    pictures = {
        "paired": Picture(
            "Held-out scores",
            partial(
                plot_paired,
                paired.reindex(columns=order),
                means=means["held_out_score"],
                xlabel=score,
            ),
            "A dot for each split, joined across the strategies. The bar is the mean.",
            rows=3 * len(order),
        )
    }
    if len(tests):
        pictures["differences"] = Picture(
            "Paired differences",
            partial(plot_differences, tests, xlabel=f"difference in {score}", alpha=ALPHA),
            "The mean difference and its 95% interval. A filled dot is significant after Holm's correction.",
            rows=2 * len(tests) + 2,
        )
    if fits["size"].notna().any():
        points = fits.rename(columns={"strategy": "name", "held_out_score": "score"})
        pictures["score_size"] = Picture(
            "Score against size",
            partial(plot_score_size, points, ylabel=score),
            "A point for each fit. Up and to the left is better.",
        )
    courses = COURSES
    if len(study.facts.get("fitness_groups", [])) > 1:  # their fitness does not belong on one axis
        courses = {"diversity": COURSES["diversity"]}
    return pictures | course_pictures(study, fits["strategy"], courses)
