"""How `select` keeps its time within bounds on a table of many rows."""

from typing import TYPE_CHECKING, Any

import click

from deap_fs.cli.searcher import folds_of

if TYPE_CHECKING:
    from deap_fs.tables.dataset import Dataset

#: The rows that a search uses by default, if the table has more than twice as many.
SEARCH_ROWS = 1250
#: For these models, the time of a subset hardly grows faster than the rows, and is short.
_QUICK_MODELS = ("ridge", "lda", "nb", "pls")
_SEARCH_ROWS_OF_QUICK = 10_000
#: Nearest neighbours compare each test row with each training row. A fold makes at most so many comparisons,
#: but the folds together test at least so many rows, which give an accuracy to within a point.
_MOST_COMPARISONS = 500_000_000
_FEWEST_TESTED = 10_000
_ALL = "all"
_FEWEST = 50


def _rows(context: click.Context, parameter: click.Parameter, text: str | None) -> int | str | None:
    if text is None or text == _ALL:
        return text
    if not text.isdecimal() or int(text) < _FEWEST:
        raise click.BadParameter(f"it is {_ALL}, or a number of at least {_FEWEST}; got {text!r}.")
    return int(text)


search_rows_option = click.option(
    "--search-rows",
    callback=_rows,
    metavar=f"N|{_ALL}",
    help="Search on a sample of so many rows.  [default: a sample only if the table is long]",
)


def search_rows(dataset: "Dataset", given: dict[str, Any]) -> int | None:
    """The estimator's `search_rows`. Work in `--checkpoint` goes on with the rows that it began with."""
    from deap_fs.cli.resuming import stored_search_rows

    asked = given["search_rows"]
    if asked == _ALL:
        return None
    if asked:
        return int(asked)
    if stored := stored_search_rows(given["checkpoint"]):
        return stored[0]
    is_quick = given["model"] in _QUICK_MODELS or (given["model"], dataset.task) == ("linear", "regression")
    rows = _SEARCH_ROWS_OF_QUICK if is_quick else SEARCH_ROWS
    if len(dataset.X) <= 2 * rows:
        return None
    return rows


def outer_folds(searcher: Any, dataset: "Dataset", given: dict[str, Any]) -> tuple[Any, list[str]]:
    """The `cv` of the assessment, and a line that tells if it tests only a sample of the held-out rows."""
    from deap_fs.studies.core.data import StudyData
    from deap_fs.validation.row_sample import RowSample, drawn_among

    cv = folds_of(dataset, given["folds"])
    rows = len(dataset.X)
    tested = max(given["folds"] ** 2 * _MOST_COMPARISONS // ((given["folds"] - 1) * rows), _FEWEST_TESTED)
    if given["model"] != "knn" or searcher.search_rows is None or tested >= rows:
        return cv, []
    data = StudyData(searcher, dataset.X, dataset.targets, dataset.groups, None)
    is_drawn = RowSample(cv, tested).draw(data.target, None, given["seed"])
    splits = [(train, drawn_among(test, is_drawn)) for train, test in data.folds(cv, given["seed"])]
    count = sum(len(test) for _, test in splits)
    return splits, [f"The held-out scores are those of a sample of {count:,} rows."]
