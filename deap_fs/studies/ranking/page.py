"""The page of a ranking over data sets or problems."""

from deap_fs.plots.page import Page
from deap_fs.studies.pages.publication import FRIEDMAN_METHOD, paper_tables, rank_answer, rank_pictures
from deap_fs.studies.publication.results import Results


def page_of(findings: list[str], results: Results) -> Page:
    method = [
        f"On each of {len(results.rows)} {results.unit} the strategies were ranked by their mean "
        f"{results.subject}. {FRIEDMAN_METHOD}"
    ]
    tables = paper_tables(results, unfolded=1)
    findings = rank_answer(results.friedman) + findings
    return Page(f"Ranking over {results.unit}", findings, tables, rank_pictures(results.friedman), method)
