"""The spectra that ship with the package."""

from importlib.resources import files

import pandas as pd


def load_tecator() -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """Near-infrared spectra of 215 samples of meat, from a Tecator Infratec Food and Feed Analyzer.

    The data are in the public domain; their permission note is `deap_fs/tables/shipped/tecator.txt`.

    Returns
    -------
    X : DataFrame of shape (215, 100)
        Absorbances from 850 to 1050 nm.
    y : Series
        Fat, in percent.
    groups : Series
        Equal for rows with identical spectra, which would leak across folds.
    """
    with (files("deap_fs.tables") / "shipped" / "tecator.csv").open("rb") as file:
        X = pd.read_csv(file)
    y = X.pop("fat")
    return X, y, X.groupby(list(X), sort=False).ngroup().rename("group")
