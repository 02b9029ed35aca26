"""Strategies ranked over the comparisons on several data sets."""

from collections.abc import Mapping

import pandas as pd

from deap_fs.studies.comparison.result import Comparison
from deap_fs.studies.ranking.result import Ranking


def rank(comparisons: Mapping[str, Comparison]) -> Ranking:
    """Friedman's test and Nemenyi's critical difference, from one `compare` for each named data set.

    Parameters
    ----------
    comparisons : mapping of name to Comparison
        The results of `compare` for two or more data sets, each with the same two or more strategies.

    Returns
    -------
    Ranking
        The mean ranks and their test.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X = np.random.default_rng(0).normal(size=(60, 4))
    >>> y = X[:, 2] > 0
    >>> model = fs.EvolutionarySelector(GaussianNB(), budget=15, cv=2)
    >>> def compare(X):
    ...     return fs.compare(model, {"ga": fs.GA(6)}, X, y, repeats=1, tracking=False)
    >>> fs.rank({"all": compare(X), "fewer": compare(X[:, 1:])}).table.shape
    (2, 2)
    """
    table = pd.DataFrame({name: study.means["held_out_score"] for name, study in comparisons.items()}).T
    if min(table.shape) < 2 or table.isna().any(axis=None):
        raise ValueError(
            "A ranking needs two or more data sets, each with scores of the same two or more strategies."
        )
    return Ranking(table)
