"""The page of a benchmark."""

from deap_fs.plots.page import Page
from deap_fs.plots.picture import Picture
from deap_fs.studies.benchmark.pictures import pictures_of, pictures_of_problem
from deap_fs.studies.core.study import Study
from deap_fs.studies.pages.publication import FRIEDMAN_METHOD, WILCOXON_METHOD, paper_tables, rank_answer
from deap_fs.studies.pages.shared import appendix
from deap_fs.studies.publication.results import Results

#: Each problem adds two pictures, and a tracked study draws them all before it returns.
_MOST_PICTURED = 6


def page_of(study: Study, results: Results, design: str, findings: list[str]) -> Page:
    method = [f"The benchmark had {design}", WILCOXON_METHOD]
    if results.friedman:
        method.append(FRIEDMAN_METHOD)
    notes = []
    if len(results.rows) > _MOST_PICTURED:
        notes.append(
            f"The first {_MOST_PICTURED} problems have pictures here. In Python, "
            'study.plot("convergence", problem=name) and study.plot("box", problem=name) draw any other.'
        )
    tables = paper_tables(results, unfolded=1) + appendix(study)
    findings = rank_answer(results.friedman) + findings
    return Page("Benchmark of strategies", findings, tables, _pictures(results), method, notes)


def _pictures(results: Results) -> dict[str, Picture]:
    first, *others = (pictures_of_problem(results, row) for row in results.rows[:_MOST_PICTURED])
    pictures = {name: picture for name, picture in pictures_of(results).items() if name not in first} | first
    for number, own in enumerate(others, start=2):
        pictures |= {f"{name}_{number}": picture for name, picture in own.items()}
    return pictures
